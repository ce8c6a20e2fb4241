"""The rows of a grid, held as columns so that millions of them take little room."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, MutableSequence, Sequence
from itertools import compress, count
from typing import TypeVar, overload

from askfacts.formats.content import Cell
from askfacts.formats.headers import Row

Items = TypeVar("Items", bound=MutableSequence[int] | MutableSequence[Cell])


class Rows(Sequence[Row]):
    """A row is made when it is asked for, so a slice should be short. See `part` for long ones."""

    def __init__(self, rows: Sequence[Row] = ()) -> None:
        self._columns: list[list[Cell]] = []
        self.ragged: dict[int, Row] = {}  # the rows that are wider or narrower than the columns
        self._length = 0
        self.extend(rows)

    def extend(self, rows: Sequence[Row], pool: dict[Cell, Cell] | None = None) -> None:
        """With a `pool`, equal cells share one object. The first rows set the usual width."""
        if not rows:
            return
        widths = Counter(map(len, rows))
        if not self._length:
            self._columns = [[] for _ in range(widths.most_common(1)[0][0])]
        width = self.width
        if widths.keys() != {width}:
            rows = list(rows)
            for index, row in enumerate(rows):
                if len(row) != width:
                    self.ragged[self._length + index] = tuple(row)
                    rows[index] = [*row[:width], *[None] * (width - len(row))]
        for column, cells in zip(self._columns, zip(*rows, strict=True), strict=True):
            column += cells if pool is None else map(pool.setdefault, cells, cells)
        self._length += len(rows)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        at = range(self._length)[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        return self.ragged[at] if at in self.ragged else tuple([c[at] for c in self._columns])

    @property
    def width(self) -> int:
        """That of every row which is not ragged."""
        return len(self._columns)

    def widest(self, start: int = 0) -> int:
        widths = [len(row) for index, row in self.ragged.items() if index >= start]
        return max(widths + [self.width] * (len(widths) < self._length - start), default=0)

    def column(self, index: int) -> list[Cell]:
        """A cell for each row, and None where the row is too short. It is not a copy."""
        if index < self.width:
            return self._columns[index]
        cells: list[Cell] = [None] * self._length
        for at, row in self.ragged.items():
            if index < len(row):
                cells[at] = row[index]
        return cells

    def starting_with(self, cells: set[Cell]) -> Iterator[int]:
        return compress(count(), map(cells.__contains__, self.column(0)))

    def part(self, span: range, dropped: Collection[int] = ()) -> "Rows":
        if len(span) == self._length and not dropped:
            return self
        gone = sorted(dropped)
        part = Rows()
        part._columns = [without(column, span, gone) for column in self._columns]
        part._length = len(span) - len(gone)
        part.ragged = {
            index - span.start - bisect_left(gone, index): row
            for index, row in self.ragged.items()
            if index in span and index not in dropped
        }
        return part


def without(items: Items, span: range, dropped: Collection[int]) -> Items:
    """The items in a span, less those at some indexes within it."""
    gone = sorted(dropped)
    stops = [*gone, span.stop]
    kept = items[span.start : stops[0]]
    for index, stop in zip(gone, stops[1:], strict=True):
        kept.extend(items[index + 1 : stop])  # type: ignore[arg-type]
    return kept  # type: ignore[return-value]
