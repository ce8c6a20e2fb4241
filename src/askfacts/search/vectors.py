"""Small operations on arrays that the package shares."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


class Lists(NamedTuple):
    """Lists of numbers, end to end: list `i` is `items[starts[i] : starts[i + 1]]`."""

    starts: Ints
    items: Ints

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Self:
        starts = starts_of(np.fromiter(map(len, lists), np.int64, len(lists)))
        return cls(starts, np.fromiter(chain.from_iterable(lists), np.int64, starts[-1]))

    @classmethod
    def grouped(cls, keys: Ints, items: Ints, size: int) -> Self:
        """For each key below `size`, the items that stand beside it."""
        order = np.argsort(keys, kind="stable")
        return cls(starts_of(np.bincount(keys, minlength=size)), items[order])

    def at(self, number: int) -> Ints:
        return self.items[self.starts[number] : self.starts[number + 1]]

    def take(self, numbers: Ints) -> "Lists":
        firsts = self.starts[numbers]
        sizes = self.starts[numbers + 1] - firsts
        return Lists(starts_of(sizes), self.items[ranges(firsts, sizes)])

    def owners(self) -> Ints:
        """For each item, the number of its list."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def starts_of(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """`range(first, first + size)` for each pair, end to end."""
    ends = sizes.cumsum(dtype=np.int64)
    joined: Ints = (firsts - ends + sizes).repeat(sizes) + np.arange(ends[-1] if len(ends) else 0)
    return joined


def best(scores: Floats, most: int) -> Ints:
    """The positions of the highest scores, highest first."""
    if len(scores) <= most:
        return (-scores).argsort(kind="stable")
    chosen = scores.argpartition(-most)[-most:]
    return chosen[(-scores[chosen]).argsort(kind="stable")]


def unit_length(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-6)
    return scaled
