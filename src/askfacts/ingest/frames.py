"""A frame: the typed rows of one kind, gathered from one or more tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from askfacts.facts import Value, ValueType
from askfacts.formats.content import Cell, Table
from askfacts.formats.headers import unique_headers
from askfacts.ingest.cells import Typed, type_column
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.words import ends_with, period_of
from askfacts.text import words_of
from askfacts.text.clocks import is_clock

type Entry = Value | list[Value] | None

ENDS, SOURCE = "ends", "source"  # of an undirected edge, and of a row of one of several series
_SAMPLE = 300
# Each splits at the first digit or "@". Trying every one takes minutes on a long cell.
_CODE = re.compile(r"[A-Z\d][A-Z\d_./-]{0,15}|[A-Za-z_./-]*\d[\w./-]*", re.ASCII)
ADDRESS = re.compile(r"\w+://\S+|\S[^\s@]*@\S+\.\w+|0x[\dA-Fa-f]{16,}")


class Part(NamedTuple):
    source: str
    table: Table


def items_of(entry: Entry) -> Sequence[Value]:
    return () if entry is None else entry if isinstance(entry, list) else (entry,)


def token(value: Value) -> str:
    """What two cells must share to refer to the same row, however each was typed."""
    return value.casefold() if isinstance(value, str) else str(value + 0)


def field_of(header: str) -> str:
    """What two headers must share to be the same field."""
    return words_of(header).replace(" ", "") or header


@dataclass(eq=False)
class Column:
    header: str
    type: ValueType
    values: list[Entry]
    unit: str | None = None
    undecided: str | None = None

    @cached_property
    def has_lists(self) -> bool:
        return list in set(map(type, self.values))

    @cached_property
    def filled(self) -> int:
        return len(self.values) - self.values.count(None)

    def items(self) -> Iterator[Value]:
        return chain.from_iterable(map(items_of, self.values))

    @cached_property
    def sample(self) -> list[Value]:
        """Distinct values from all over the column."""
        spread = self.values[:: max(1, self.filled // (10 * _SAMPLE))]
        distinct = list(dict.fromkeys(chain.from_iterable(map(items_of, spread))))
        return distinct[:: max(1, len(distinct) // _SAMPLE)] or list(islice(self.items(), 1))

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(map(token, self.items()))

    @cached_property
    def sample_tokens(self) -> frozenset[str]:
        return frozenset(map(token, self.sample))

    @cached_property
    def digits(self) -> bool:
        """Whether the values are whole numbers, even if kept as text for their leading zeros."""
        return self.whole_numbers or all(str(value).isdecimal() for value in self.sample)

    @cached_property
    def whole_numbers(self) -> bool:
        return self.type is ValueType.NUMBER and not any(isinstance(v, float) for v in self.sample)

    @cached_property
    def codes(self) -> bool:
        return self.type is ValueType.TEXT and self._share(_CODE) >= 0.9

    @cached_property
    def wording(self) -> bool:
        """Whether this is short text of a sort that people call things by."""
        lengths = sorted(len(str(value)) for value in self.sample)
        short = bool(lengths) and lengths[len(lengths) // 2] <= 60
        return self.type is ValueType.TEXT and short and self._share(ADDRESS) < 0.5

    def _share(self, pattern: re.Pattern[str]) -> float:
        return sum(bool(pattern.fullmatch(str(v))) for v in self.sample) / max(1, len(self.sample))


class Reference(NamedTuple):
    """The values of `columns` are those of some frame's columns, for one of the targets."""

    columns: tuple[str, ...]
    # None at all: the values are the identifiers of things that no table lists.
    targets: tuple[tuple[Frame, tuple[str, ...]], ...]

    def leads_to(self, frame: Frame) -> bool:
        return any(target is frame for target, _ in self.targets)


@dataclass(eq=False)
class Frame:
    name: str
    parts: list[Part]
    columns: dict[str, Column]
    key: tuple[str, ...] = ()
    shared_key: bool = True  # equal keys in different parts are the same thing
    names: tuple[str, ...] = ()
    links: dict[str, Reference] = field(default_factory=dict)  # by the header that carries each
    things: Sequence[int] = ()  # for each row, once things are made
    _uniqueness: dict[str, float] = field(default_factory=dict)

    @cached_property
    def spans(self) -> list[slice]:
        """The rows of each part."""
        spans, start = [], 0
        for part in self.parts:
            spans.append(slice(start, start := start + len(part.table.rows)))
        return spans

    def __len__(self) -> int:
        return int(self.spans[-1].stop)

    @property
    def role(self) -> str:
        return self.parts[0].table.role

    @property
    def headless(self) -> bool:
        return self.parts[0].table.headless

    @cached_property
    def amounts(self) -> list[Column]:
        """The columns of numbers that a question might add up."""
        numbers = (c for c in self.columns.values() if c.type is ValueType.NUMBER)
        return [c for c in numbers if not ends_with(c.header, "id")]

    def recurs(self, one: int, other: int) -> bool:
        """Whether two parts give amounts for different periods, as two months' payrolls do."""
        first, second = (period_of(self.parts[n].table.name) for n in (one, other))
        return bool(self.amounts and first and second) and first != second

    def relation(self, header: str) -> str:
        return f"{self.name}.{header}"

    def added_relation(self, header: str) -> str:
        """The key of a relation that is no column, apart from those that are."""
        return self.relation(unique_headers([*self.columns, header])[-1])

    @property
    def added_relations(self) -> list[str]:
        """The keys that such relations would have."""
        return [self.added_relation(ENDS if self.role == "edges" else SOURCE)]

    def header_for(self, spelling: str) -> str | None:
        """This frame's header for a field as one of its parts spells it."""
        if spelling in self.columns:
            return spelling
        return next((h for h in self.columns if field_of(h) == field_of(spelling)), None)

    def uniqueness(self, header: str) -> float:
        """The share of a column's values that are distinct within their own part."""
        if header not in self._uniqueness:
            column = self.columns[header]
            if column.has_lists:
                cells = [tuple(v) if isinstance(v, list) else v for v in column.values]
                share = min(0.99, len(set(cells) - {None}) / column.filled)
            else:
                distinct = sum(len(set(column.values[span]) - {None}) for span in self.spans)
                share = distinct / max(1, column.filled)
            self._uniqueness[header] = share
        return self._uniqueness[header]

    def texts(self, headers: Sequence[str]) -> list[str]:
        """For each row, its values in these columns joined as a name is; "" if it has none."""
        columns = [self.columns[header].values for header in headers]
        if len(columns) == 1:
            return [v if type(v) is str else ", ".join(map(str, items_of(v))) for v in columns[0]]
        rows = zip(*(self.texts([header]) for header in headers), strict=True)
        return [join_name(row) for row in rows] if columns else [""] * len(self)


def join_name(parts: Sequence[str]) -> str:
    unspaced = all("\u3400" <= char <= "\u9fff" for part in parts for char in part)
    return ("" if unspaced else " ").join(filter(None, parts))


def make_frame(name: str, parts: list[Part], mapping: Mapping) -> Frame:
    """Line up the parts' columns, and type each."""
    found: dict[str, dict[int, int]] = {}  # header → part → position
    by_field: dict[str, str] = {}
    for number, (_, table) in enumerate(parts):
        for position, header in enumerate(table.headers):
            same = header if header in found else by_field.setdefault(field_of(header), header)
            same = header if number in found.get(same, ()) else same
            found.setdefault(same, {})[number] = position
    columns = {}
    for header, positions in found.items():
        if not mapping.relation(f"{name}.{header}").ignore:
            typed = _type(name, header, parts, positions, mapping)
            columns[header] = Column(header, typed.type, typed.values, typed.unit, typed.undecided)
    return Frame(name, parts, columns)


def _type(
    name: str, header: str, parts: list[Part], positions: dict[int, int], mapping: Mapping
) -> Typed:
    """Type each part alone, as each file has its own spelling; together if they then differ."""
    settings = mapping.relation(f"{name}.{header}")
    tables = [part.table for part in parts]
    stated = (tables[n].types.get(tables[n].headers[at]) for n, at in positions.items())
    declared = settings.type or next(filter(None, stated), None)
    order = settings.date_order or mapping.date_order

    def typed(cells: Sequence[Cell], decimal: str | None) -> Typed:
        decimal = settings.decimal or mapping.decimal or decimal
        result = type_column(header, cells, declared, order, decimal)
        if result.type is ValueType.BOOLEAN and not declared and ends_with(header, "sure_id"):
            rows = type_column(header, cells, ValueType.NUMBER, order, decimal)  # rows 0 and 1
            return result if any(isinstance(value, str) for value in rows.values) else rows
        return result

    cells: list[Sequence[Cell]] = [
        table.columns[positions[n]] if n in positions else [None] * len(table.rows)
        for n, table in enumerate(tables)
    ]
    alone = [typed(column, table.decimal) for column, table in zip(cells, tables, strict=True)]
    filled = [one for one in alone if any(value is not None for value in one.values)]
    if len(alone) == 1:
        return alone[0]
    units = sorted({one.unit for one in filled if one.unit})
    differ = len({one.type for one in filled}) != 1 or (len(units) > 1 and is_clock(units[0]))
    if differ or any(one.undecided for one in filled):
        marks = {table.decimal for table in tables}
        return typed(list(chain.from_iterable(cells)), marks.pop() if len(marks) == 1 else None)
    undecided = None
    if len(units) > 1 and not settings.unit:
        undecided = (
            f'"{header}" is in {units[0]} in one file and {units[1]} in another; '
            "set separate = true for one of the tables in a mapping (--mapping)"
        )
    values = [value for one in alone for value in one.values]
    return Typed(filled[0].type, values, units[0] if units else None, undecided)
