"""Small operations on arrays that the package shares."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Ints = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]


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

    @classmethod
    def joined(cls, parts: Sequence[Lists]) -> Self:
        sizes = end_to_end([np.diff(part.starts) for part in parts], np.int64)
        return cls(starts_of(sizes), end_to_end([part.items for part in parts], np.int16))

    def at(self, number: int) -> Ints:
        return self.items[self.starts[number] : self.starts[number + 1]]

    def take(self, numbers: Ints) -> Lists:
        ends = self.starts[1:].take(numbers)
        sizes = ends - self.starts.take(numbers)
        starts = starts_of(sizes)
        return Lists(starts, self.items.take(ranges(ends, sizes, starts[1:])))

    def owners(self) -> Ints:
        """For each item, the number of its list."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def batches(rows: Ints, size: int = 8192) -> list[Ints]:
    return [rows[first : first + size] for first in range(0, len(rows), size)]


def end_to_end(arrays: Sequence[NDArray[Any]], narrowest: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, narrowest), *arrays])


def starts_of(sizes: Ints | Flags) -> Ints:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=starts[1:])
    return starts


def ranges(ends: Ints, sizes: Ints, totals: Ints) -> Ints:
    """`range(end - size, end)` for each, end to end. `totals` is the running sum of the sizes."""
    places = (ends - totals).repeat(sizes)
    places += np.arange(len(places))
    return places


def best(scores: Floats, most: int) -> Ints:
    """The positions of the highest scores, highest first."""
    if len(scores) <= most:
        return (-scores).argsort(kind="stable")
    chosen = scores.argpartition(-most)[-most:]
    return chosen.take((-scores.take(chosen)).argsort(kind="stable"))
