"""Other ways to search whole-fact vectors. Each yields (name, bytes, settings, search)."""

import zlib

import faiss
import numpy as np

K = 10
INNER = faiss.METRIC_INNER_PRODUCT
SQ8 = faiss.ScalarQuantizer.QT_8bit


def steps(first, last, ratio=2):
    return [round(first * ratio**n) for n in range(99) if first * ratio**n <= last]


def size_of(index):
    sizes = []
    faiss.write_index(index, faiss.PyCallbackIOWriter(lambda b: sizes.append(len(b)) or len(b)))
    return sum(sizes)


def sample_of(keys, size):
    return keys[np.random.default_rng(0).choice(len(keys), min(size, len(keys)), replace=False)]


def exact(keys):
    yield "exact scan", keys.nbytes, [0], lambda q, _: faiss.knn(q[None], keys, K, INNER)[1][0]


def cached(folder, name, keys, make):
    """The arrays that `make` gives, kept in `folder` for the next run on the same keys."""
    if folder is None:
        return make()
    path = folder / f"{name} {zlib.crc32(keys[::1000].round(2).tobytes()):x}.npz"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        np.savez(path, *make())
    return list(np.load(path).values())


def clustered(keys, lists, cache):
    def make():
        means = faiss.Kmeans(keys.shape[1], lists, niter=6, min_points_per_centroid=1)
        means.train(sample_of(keys, 30 * lists))
        return means.centroids, means.index.search(keys, 1)[1].ravel()

    return cached(cache, f"IVF{lists}", keys, make)


def inverted_files(keys, lists, cache):
    """They share one k-means, and one assignment of the keys."""
    width, sample = keys.shape[1], sample_of(keys, 30 * lists)
    centroids, homes = clustered(keys, lists, cache)
    coarse = faiss.IndexFlatIP(width)
    coarse.add(centroids)

    def filled(index):
        index.by_residual = False
        index.train(sample[:20_000])
        index.add_core(len(keys), faiss.swig_ptr(keys), None, faiss.swig_ptr(homes))
        return index

    # Reading every centre whole is a good part of a search, so they may be scanned as codes too.
    quick = faiss.index_factory(width, f"PQ{width // 2}x4fs,RFlat", INNER)
    quick.train(sample[:20_000])
    quick.add(centroids)
    quick.k_factor = 2

    def searching(index, inner, factor=None, quantizer=coarse):
        def search(query, probes):
            inner.nprobe, inner.quantizer = probes, quantizer
            if factor:
                index.k_factor = factor
            return index.search(query[None], K)[1][0]

        return search

    probes = steps(lists // 256, lists // 2, 2**0.5)
    index = filled(faiss.IndexIVFScalarQuantizer(coarse, width, lists, SQ8, INNER))
    yield f"IVF{lists},SQ8", size_of(index), probes, searching(index, index)
    index = faiss.IndexScalarQuantizer(width, SQ8, INNER)
    index.train(sample)
    index.add(keys)
    for parts, factors in ((width // 4, (160,)), (width // 2, (10, 20, 40))):
        plain = filled(faiss.IndexIVFPQ(coarse, width, lists, parts, 4, INNER))
        fast = faiss.IndexIVFPQFastScan(plain)
        refined, size = faiss.IndexRefine(fast, index), size_of(fast) + size_of(index)
        for factor in factors:
            for inside, quantizer in (("", coarse), ("(fast scan)", quick)):
                name = f"IVF{lists}{inside},PQ{parts}x4fs,Refine(SQ8) x{factor}"
                yield name, size, probes, searching(refined, fast, factor, quantizer)


def graph(keys, links, effort, cache):
    def make():
        index = faiss.IndexHNSWSQ(keys.shape[1], SQ8, links, INNER)
        index.hnsw.efConstruction = effort
        index.train(sample_of(keys, 100_000))
        index.add(keys)
        return [faiss.serialize_index(index)]

    index = faiss.deserialize_index(*cached(cache, f"HNSW{links},{effort}", keys, make))

    def search(query, breadth):
        index.hnsw.efSearch = breadth
        return index.search(query[None], K)[1][0]

    yield f"HNSW{links},SQ8", size_of(index), steps(64, 16384), search


def _projected(keys, axes):
    """Keys padded to one length, so that cosine stands for inner product, then projected."""
    squares = np.einsum("ij,ij->i", keys, keys)
    for first in range(0, len(keys), 100_000):
        part = slice(first, first + 100_000)
        yield keys[part] @ axes[:-1] + np.sqrt(squares.max() - squares[part, None]) * axes[-1]


def _rescored(keys, query, rows):
    return rows[np.argsort(-(keys[rows] @ query))[:K]]


def hashing(keys, bits=256):
    axes = np.random.default_rng(0).standard_normal((keys.shape[1] + 1, bits), np.float32)
    centre = next(_projected(sample_of(keys, 100_000), axes)).mean(axis=0)
    codes = np.concatenate([np.packbits(own > centre, axis=1) for own in _projected(keys, axes)])

    def search(query, kept):
        code = np.packbits(query @ axes[:-1] > 0)[None]
        return _rescored(keys, query, faiss.knn_hamming(code, codes, kept, "mc")[1][0])

    yield "hashing", codes.nbytes + keys.nbytes, steps(100, 100_000, 8), search


def tree(keys, depth=11):
    """Each level splits at the median of one principal axis; leaves are read best first."""
    axes = np.linalg.eigh(np.cov(sample_of(keys, 50_000), rowvar=False))[1][:, ::-1][:, :depth]
    points, leaves = keys @ axes.astype(np.float32), [np.arange(len(keys))]
    for level in range(depth):
        ordered = (own[np.argsort(points[own, level])] for own in leaves)
        leaves = [half for own in ordered for half in np.array_split(own, 2)]
    centres = np.array([points[own].mean(axis=0) for own in leaves])

    def search(query, read):
        order = np.argsort(-(centres @ (query @ axes)))[:read]
        return _rescored(keys, query, np.concatenate([leaves[at] for at in order]))

    yield "PCA tree", keys.nbytes + 8 * len(keys), steps(2, 512, 4), search
