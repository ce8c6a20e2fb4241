"""Two levels of clusters: branches, and the leaves of each.

Every name's vector has one length, so the largest inner products are the largest cosines, and
spherical k-means needs none of the padding that vectors of several lengths would.
"""

from functools import cache
from typing import NamedTuple, Self

import faiss
import numpy as np

from askfacts.search.keys import Keys
from askfacts.search.rows import Rows
from askfacts.search.vectors import Floats, Ints, Lists, batches

_LEAVES = 4  # times the square root of the rows
_SAMPLED = 40  # rows for each leaf, to place the centres
_ROUNDS = 8
_SPREAD = 2  # times the branches that would do if leaves lay evenly
_CHOICES = 3  # the branches in which a row's leaf is sought


class Centres(NamedTuple):
    """Leaf `j` of branch `i` has the number `i * width + j`."""

    branches: Floats  # (width, 128)
    leaves: Floats  # (width, width, 128)

    @classmethod
    def of(cls, rows: Rows, keys: Keys) -> Self:
        size = len(rows.things)
        width = max(1, round((_LEAVES * size**0.5) ** 0.5))
        sample = np.random.default_rng(0).choice(size, min(size, _SAMPLED * width**2), False)
        parts = batches(np.sort(sample)) or [sample]
        vectors = np.concatenate([rows.vectors(keys, own) for own in parts])
        branches = _means(vectors, width)
        homes = (vectors @ branches.T).argmax(axis=1)
        return cls(branches, np.stack([_means(vectors[homes == n], width) for n in range(width)]))

    def homes(self, vectors: Floats) -> Ints:
        """The leaf of each."""
        width = len(self.branches)
        _, near = faiss.knn(
            vectors, self.branches, min(_CHOICES, width), faiss.METRIC_INNER_PRODUCT
        )
        seekers = Lists.grouped(near.ravel(), np.indices(near.shape)[0].ravel(), width)
        homes, cosines = np.zeros(len(vectors), np.int32), np.full(len(vectors), -np.inf)
        for branch, leaves in enumerate(self.leaves):
            rows = seekers.at(branch)
            scores = vectors[rows] @ leaves.T
            leaf = scores.argmax(axis=1)
            top = scores[np.arange(len(rows)), leaf]
            better = top > cosines[rows]
            homes[rows[better]], cosines[rows[better]] = branch * width + leaf[better], top[better]
        return homes

    def nearest(self, vector: Floats, share: float) -> Ints:
        """Leaves, nearest first, from enough branches to choose about this share of all."""
        width = len(self.branches)
        away = -vector
        branches = self.branches.dot(away).argsort()[: 1 + int(_SPREAD * share**0.5 * width)]
        scores = np.concatenate([self.leaves[branch].dot(away) for branch in branches.tolist()])
        leaves: Ints = _numbers(width).take(branches, axis=0).take(scores.argsort())
        return leaves


@cache
def _numbers(width: int) -> Ints:
    return np.arange(width**2).reshape(width, width)


def _means(vectors: Floats, count: int) -> Floats:
    if len(vectors) <= count:
        return np.pad(vectors, ((0, count - len(vectors)), (0, 0)))
    means = faiss.Kmeans(
        vectors.shape[1], count, niter=_ROUNDS, spherical=True, min_points_per_centroid=1
    )
    means.train(vectors)
    return np.asarray(means.centroids, np.float32)
