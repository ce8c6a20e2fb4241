"""Other ways to search whole-fact vectors. Each yields (name, bytes, settings, search)."""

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


def inverted_files(keys, lists):
    """They share one k-means, and one assignment of the keys."""
    width, sample = keys.shape[1], sample_of(keys, 30 * lists)
    means = faiss.Kmeans(width, lists, niter=6, min_points_per_centroid=1)
    means.train(sample)
    homes = means.index.search(keys, 1)[1].ravel()
    coarse = faiss.IndexFlatIP(width)
    coarse.add(means.centroids)

    def filled(index):
        index.by_residual = False
        index.train(sample[:20_000])
        index.add_core(len(keys), faiss.swig_ptr(keys), None, faiss.swig_ptr(homes))
        return index

    def searching(index, inner, factor=None):
        def search(query, probes):
            inner.nprobe = probes
            if factor:
                index.k_factor = factor
            return index.search(query[None], K)[1][0]

        return search

    probes = steps(8, lists)
    index = filled(faiss.IndexIVFScalarQuantizer(coarse, width, lists, SQ8, INNER))
    yield f"IVF{lists},SQ8", size_of(index), probes, searching(index, index)
    index = faiss.IndexScalarQuantizer(width, SQ8, INNER)
    index.train(sample)
    index.add(keys)
    for parts, factors in ((width // 4, (40, 160)), (width // 2, (5, 10, 20, 40))):
        plain = filled(faiss.IndexIVFPQ(coarse, width, lists, parts, 4, INNER))
        fast = faiss.IndexIVFPQFastScan(plain)
        refined = faiss.IndexRefine(fast, index)
        for factor in factors:
            name = f"IVF{lists},PQ{parts}x4fs,Refine(SQ8) x{factor}"
            yield name, size_of(fast) + size_of(index), probes, searching(refined, fast, factor)


def graph(keys, links, effort):
    index = faiss.IndexHNSWSQ(keys.shape[1], SQ8, links, INNER)
    index.hnsw.efConstruction = effort
    index.train(sample_of(keys, 100_000))
    index.add(keys)

    def search(query, breadth):
        index.hnsw.efSearch = breadth
        return index.search(query[None], K)[1][0]

    yield f"HNSW{links},SQ8", size_of(index), steps(32, 4096), search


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
