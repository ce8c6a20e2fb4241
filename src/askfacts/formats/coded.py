"""Columns as numbers into a list of values, so that work is done for each value and not each cell.

Touching millions of Python objects in a file's order misses the processor's cache every time.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

_RUN = 2**16  # cells made at once
_FEW = 100_000  # distinct texts, up to which a dict is quicker than importing Arrow
_BATCHES_AT_ONCE = 256


def objects(items: Sequence[object]) -> NDArray[np.object_]:
    return np.fromiter(items, object, len(items))


class Coded(Sequence[Any]):
    """Cell n is `values[codes[n]]`. Columns may share their values, and use only some."""

    def __init__(self, values: NDArray[np.object_], codes: NDArray[Any]) -> None:
        self.values, self.codes = values, codes

    @classmethod
    def of(cls, cells: Sequence[object]) -> Coded:
        """With a value for each cell, unless they are coded already."""
        if isinstance(cells, Coded):
            return cells
        return cls(objects(cells), np.arange(len(cells), dtype=np.int32))

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, at: int) -> Any: ...
    @overload
    def __getitem__(self, at: slice | NDArray[Any]) -> Coded: ...
    def __getitem__(self, at: int | slice | NDArray[Any]) -> Any:
        found = self.codes[at]
        return Coded(self.values, found) if found.ndim else self.values[found]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(
            self[at : at + _RUN].tolist() for at in range(0, len(self), _RUN)
        )

    def __contains__(self, value: object) -> bool:
        return value in self.compact().values.tolist()

    def tolist(self) -> list[Any]:
        cells: list[Any] = self.values[self.codes].tolist()
        return cells

    def compact(self) -> Coded:
        """Without the values that it does not use."""
        used = np.zeros(len(self.values), bool)
        used[self.codes] = True
        if used.all():
            return self
        return Coded(self.values[used], (used.cumsum(dtype=np.int32) - 1)[self.codes])

    def edited(self, edit: Callable[[list[Any]], list[Any]]) -> Coded:
        """`edit` gives a new value for each of a list of them."""
        own = self.compact()
        return Coded(objects(edit(own.values.tolist())), own.codes)

    def where(self, test: Callable[[Any], object]) -> NDArray[np.bool_]:
        own = self.compact()
        passing: NDArray[np.bool_] = np.fromiter(map(test, own.values), bool)[own.codes]
        return passing


def coded(batches: Iterable[Iterable[str | None]]) -> Coded:
    """All the cells of these batches as one column, whose values are distinct."""
    known: dict[str | None, int] = defaultdict(count().__next__)
    codes, batches = [np.zeros(0, np.int32)], iter(batches)
    for cells in batches:
        codes.append(np.fromiter(map(known.__getitem__, cells), np.int32))
        if len(known) > _FEW:
            return _coded_by_arrow(list(known), np.concatenate(codes), batches)
    return Coded(objects(list(known)), np.concatenate(codes))


def _coded_by_arrow(
    values: list[str | None], codes: NDArray[np.int32], batches: Iterator[Iterable[str | None]]
) -> Coded:
    """Code the further batches in groups, to hold less text, and then merge the groups' values."""
    import pyarrow as pa
    import pyarrow.compute as pc

    pool = pa.system_memory_pool()  # which gives back what is freed
    texts = partial(pa.array, type=pa.large_string(), from_pandas=False, memory_pool=pool)

    def encoded(arrays: list[Any]) -> tuple[Any, list[NDArray[np.int32]]]:
        """The distinct values, and the codes of each array that is not empty."""
        whole = pa.chunked_array(arrays)
        chunks = pc.dictionary_encode(whole, null_encoding="encode", memory_pool=pool).chunks
        return chunks[-1].dictionary, [chunk.indices.to_numpy() for chunk in chunks]

    groups, parts = [texts(values)], [codes]
    filled = filter(len, (texts(list(cells)) for cells in batches))
    while arrays := list(islice(filled, _BATCHES_AT_ONCE)):
        distinct, own = encoded(arrays)
        groups.append(distinct)
        parts.append(np.concatenate(own))
    distinct, merged = encoded(groups)
    groups.clear()
    parts = [recode[part] for recode, part in zip(merged, parts, strict=True)]
    return Coded(objects(distinct.to_pylist()), np.concatenate(parts))
