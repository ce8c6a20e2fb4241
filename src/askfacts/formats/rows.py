"""The rows of a grid, held as columns so that millions of them take little room."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from askfacts.formats.coded import Coded, coded, objects
from askfacts.formats.content import Cell
from askfacts.formats.headers import Row


class Rows(Sequence[Row]):
    """A row is made when it is asked for, so a slice should be short. See `part` for long ones."""

    def __init__(self, rows: Sequence[Row] = ()) -> None:
        self.width = 0  # of every row that is not ragged
        self.ragged: dict[int, Row] = {}
        self._length = 0
        self._values = objects(list(chain.from_iterable(self._evened(rows))))
        self._codes = np.arange(len(self._values)).reshape(self._length, self.width)

    def read(self, batches: Iterable[Sequence[Sequence[str]]]) -> None:
        """Fill an empty grid with text. Equal cells share one string."""
        cells = coded(chain.from_iterable(self._evened(batch)) for batch in batches)
        self._values, self._codes = cells.values, cells.codes.reshape(self._length, self.width)

    def _evened(self, rows: Sequence[Row]) -> Sequence[Sequence[Any]]:
        """These further rows, cut or padded to the usual width, which the first ones set."""
        widths = Counter(map(len, rows))
        if rows and not self._length:
            self.width = widths.most_common(1)[0][0]
        if widths.keys() != {self.width}:
            rows = list(rows)
            for index, row in enumerate(rows):
                if len(row) != self.width:
                    self.ragged[self._length + index] = tuple(row)
                    rows[index] = [*row[: self.width], *[None] * (self.width - len(row))]
        self._length += len(rows)
        return rows

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        at, even = range(self._length)[index], self._values[self._codes[index]].tolist()
        if isinstance(at, range):
            return [self.ragged.get(n) or tuple(row) for n, row in zip(at, even, strict=True)]
        return self.ragged.get(at) or tuple(even)

    def widest(self, start: int = 0) -> int:
        widths = [len(row) for index, row in self.ragged.items() if index >= start]
        return max(widths + [self.width] * (len(widths) < self._length - start), default=0)

    def column(self, index: int) -> Coded:
        """A cell for each row, and None where the row is too short."""
        if index < self.width:
            return Coded(self._values, self._codes[:, index])
        wide = {at: row[index] for at, row in self.ragged.items() if index < len(row)}
        codes = np.zeros(self._length, np.int32)
        codes[list(wide)] = range(1, len(wide) + 1)
        cells: list[Cell] = [None, *wide.values()]
        return Coded(objects(cells), codes)

    def part(self, span: range, dropped: Collection[int] = ()) -> Rows:
        gone, part = sorted(dropped), Rows()
        part._values, part._codes = self._values, without(self._codes, span, gone)
        part._length, part.width = part._codes.shape
        part.ragged = {
            index - span.start - bisect_left(gone, index): row
            for index, row in self.ragged.items()
            if index in span and index not in dropped
        }
        return part


def without(items: Any, span: range, dropped: Collection[int]) -> NDArray[Any]:
    """The items of an array that are in a span, less those at some indexes within it."""
    kept = np.asarray(items)[span.start : span.stop]
    return np.delete(kept, [at - span.start for at in dropped], axis=0) if dropped else kept
