"""The second part of a fact's score: what its step is worth to the question."""

from typing import NamedTuple

import faiss
import numpy as np

from askfacts.search.vectors import Floats, Ints

_MOST_EXACT = 4096  # steps; reading more of them whole would be a fifth of a search
_BITS = 4


class Steps:
    """The vectors of all steps, and a scan for the likeliest."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors = np.ascontiguousarray(vectors)
        is_exact = len(vectors) <= _MOST_EXACT
        self.scan = faiss.IndexFlatIP(vectors.shape[1]) if is_exact else _rounded(self.vectors)
        self.scan.add(self.vectors)


class Worths(NamedTuple):
    """The steps, to one question."""

    steps: Steps
    asked: Floats  # the question's `Probe.step`

    def likeliest(self, most: int) -> list[tuple[float, int]]:
        """Steps after what they are about worth, best first."""
        worths, steps = (own[0].tolist() for own in self.steps.scan.search(self.asked[None], most))
        return [pair for pair in zip(worths, steps, strict=True) if pair[1] >= 0]

    def of(self, steps: Ints) -> Floats:
        """Exactly."""
        worths: Floats = self.steps.vectors.take(steps, axis=0).dot(self.asked)
        return worths


def _rounded(vectors: Floats) -> faiss.Index:
    """FAISS's fast scan over even levels of each dimension, which need no training."""
    width = vectors.shape[1]
    index = faiss.IndexPQFastScan(width, width, _BITS, faiss.METRIC_INNER_PRODUCT)
    levels = np.linspace(vectors.min(axis=0), vectors.max(axis=0), 1 << _BITS, axis=1)
    faiss.copy_array_to_vector(levels.astype(np.float32).ravel(), index.pq.centroids)
    index.is_trained = True
    return index
