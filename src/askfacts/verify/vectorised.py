"""Small array routines that the kinds of evidence share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse as sparse  # type: ignore[import-untyped]

from askfacts.arrays import digests as digests

type Ints = NDArray[Any]
type Floats = NDArray[Any]
type Flags = NDArray[np.bool_]
type Sparse = Any  # a SciPy CSR array
type Features = dict[str, Floats]  # by name, one number for each case


def mix(keys: Ints, others: Ints) -> Ints:
    """One key for each ordered pair of keys: the finaliser of SplitMix64."""
    mixed: Ints = keys * np.uint64(0x9E3779B97F4A7C15) + others.astype(np.uint64)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> 31))


def find(ordered: Ints, keys: Ints) -> Ints:
    """Where each key is in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    at = np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)
    return np.where(ordered[at] == keys, at, -1)


def pick(table: Floats, at: Ints) -> Floats:
    """The rows that `find` found, and zeros for the others."""
    picked = np.zeros((len(at), *table.shape[1:]), table.dtype)
    picked[at >= 0] = table[at[at >= 0]]
    return picked


def ranges(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every position in every range, as (which range, position)."""
    sizes = ends - starts
    owners = np.repeat(np.arange(len(starts)), sizes)
    return owners, np.arange(len(owners)) + (starts - sizes.cumsum() + sizes)[owners]


def runs(ordered: Ints) -> tuple[Ints, Ints]:
    """For each item of a sorted array, its rank among its equals and how many those are."""
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    sizes = np.diff(np.r_[starts, len(ordered)])
    return np.arange(len(ordered)) - np.repeat(starts, sizes), np.repeat(sizes, sizes)


def turns_of(owners: Ints, order: Ints | None = None) -> Ints:
    """For each item, how many of its owner's come before it in an `order` that sorts by owner."""
    order = owners.argsort(kind="stable") if order is None else order
    turns = np.empty(len(order), np.int64)
    turns[order] = runs(owners[order])[0]
    return turns


def batches(size: int, most: int) -> Iterator[slice]:
    return (slice(at, at + most) for at in range(0, size, most))


def total(owners: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(owners, values, size).astype(np.float64)


def highest(owners: Ints, values: Floats, size: int) -> Floats:
    """The largest of each owner's values, and at least zero."""
    most = np.zeros(size)
    np.maximum.at(most, owners, values.astype(np.float64))
    return most


def damped(values: Floats) -> Floats:
    return np.asarray(np.sign(values) * np.log1p(np.abs(values)))


def table(rows: Ints, columns: Ints, shape: tuple[int, int], values: Any = 1.0) -> Sparse:
    """A sparse matrix. Values at one place are summed."""
    cells = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return sparse.csr_array((cells, (rows, columns)), shape=shape)


def dots(left: Any, right: Any) -> Floats:
    """The dot product of each pair of rows, dense or sparse."""
    return np.asarray((left * right).sum(axis=1))


def prefixed(prefix: str, features: Features) -> Features:
    return {f"{prefix} {name}": values for name, values in features.items()}


class Cells:
    """A sparse matrix whose cells are read many at a time."""

    def __init__(self, matrix: Sparse) -> None:
        matrix.sort_indices()
        self._matrix = matrix
        self._width = matrix.shape[1]
        rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        self._keys = rows * self._width + matrix.indices

    def at(self, rows: Ints, columns: Ints) -> Floats:
        """A row of -1 is empty."""
        return pick(self._matrix.data, find(self._keys, rows * self._width + columns))
