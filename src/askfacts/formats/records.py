"""Nested records as tables: objects become columns, and lists of objects become linked tables."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from askfacts.formats.content import Cell, Link, Scalar, Table
from askfacts.formats.headers import unique_headers
from askfacts.formats.limits import MAX_DEPTH, check_cells, check_padding, too_deep
from askfacts.formats.words import WORDS, plain_header

Fields = dict[str, list[Any]]  # each field's value in every record

_SCALARS = {str, int, float, bool, type(None)}
_SPARSE = 0.3  # objects that fill less of their keys than this are keyed by data
_DATA_KEY = re.compile(r"\d[\d./:T -]*")


def scalar(value: Any) -> Scalar | None:
    """A cell for any single Python value. Binary data and non-numbers are gaps."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return None
    if isinstance(value, datetime):
        if value != value:  # pandas' NaT
            return None
        return value.replace(tzinfo=None).isoformat(timespec="seconds").removesuffix("T00:00:00")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta) and value >= timedelta():
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, Decimal):
        return scalar(float(value))
    if hasattr(value, "dtype") and not value.shape:  # a NumPy scalar
        return scalar(
            value.astype("datetime64[us]").item() if value.dtype.kind == "M" else value.item()
        )
    return str(value)


def fields_of(where: str, records: Iterable[Mapping[Any, Any] | None]) -> tuple[Fields, int]:
    """Turn records into columns, and count them."""
    fields: dict[Any, list[Any]] = {}
    pool: dict[str, str] = {}  # equal texts share one string
    count = held = 0
    for count, record in enumerate(records, 1):
        held += len(record or ())
        for key, value in (record or {}).items():
            column = fields.get(key)
            if column is None:
                column = fields[key] = []
                check_padding(where, len(fields) * count, held)
            if len(column) < count - 1:
                column.extend([None] * (count - 1 - len(column)))
            column.append(pool.setdefault(value, value) if type(value) is str else value)
    check_padding(where, len(fields) * count, held)
    for column in fields.values():
        column.extend([None] * (count - len(column)))
    return dict(zip(unique_headers(fields), fields.values(), strict=True)), count


def keyed_record(key: str, value: Any) -> dict[str, Any]:
    """The record for one entry of an object whose keys are data."""
    record = value if isinstance(value, Mapping) else {"value": value}
    if key in record.values():
        return dict(record)
    named = any(str(field).lower() in WORDS.set("identifying") for field in record)
    header = "key" if named or _DATA_KEY.fullmatch(key) or record is not value else "name"
    return {header if header not in record else "entry": key, **record}


class Flattener:
    """Collects the tables of one file, and keeps their names apart."""

    def __init__(self, where: str) -> None:
        self._where = where
        self.tables: list[Table] = []

    def add_records(self, name: str, records: Iterable[Mapping[Any, Any] | None]) -> None:
        fields, count = fields_of(self._where, records)
        self.add(name, fields, range(1, count + 1))

    def add(self, name: str, fields: Fields, rows: Sequence[int | None], depth: int = 1) -> Table:
        taken = [table.name for table in self.tables]
        table = Table(unique_headers([*taken, name])[-1], [], [], rows)
        self.tables.append(table)
        children: list[tuple[str, list[list[Any]], int]] = []
        for header, values in fields.items():
            self._expand(table, header, values, depth, children)
        table.headers = unique_headers(table.headers)
        check_cells(self._where, [table.name, *table.headers], [None] * (1 + len(table.headers)))
        for header, groups, level in children:
            self._add_child(table, header, groups, level)
        return table

    def _expand(
        self,
        table: Table,
        header: str,
        values: list[Any],
        depth: int,
        children: list[tuple[str, list[list[Any]], int]],
    ) -> None:
        if depth > MAX_DEPTH:
            raise too_deep(self._where)
        if set(map(type, values)) <= _SCALARS:
            self._add_column(table, header, values)
            return
        groups = [self._items(value, depth) for value in values]
        objects = [[item for item in items if isinstance(item, Mapping)] for items in groups]
        cells = [
            _cell(value, [item for item in items if not isinstance(item, Mapping)])
            for value, items in zip(values, groups, strict=True)
        ]
        if not any(objects) or any(cell is not None for cell in cells):
            self._add_column(table, header, cells)
        if not any(objects):
            return
        if any(
            found and not isinstance(v, Mapping) for v, found in zip(values, objects, strict=True)
        ):
            children.append((header, objects, depth + 2))
        elif _keys_are_data([found[0] for found in objects if found]):
            entries = [
                [keyed_record(str(key), value) for one in found for key, value in one.items()]
                for found in objects
            ]
            children.append((header, entries, depth + 1))
        else:
            inner, _ = fields_of(self._where, (found[0] if found else None for found in objects))
            for key, column in inner.items():
                # MongoDB wraps single values: {"$oid": …}, {"$date": …}.
                name = header if key.startswith("$") and len(inner) == 1 else f"{header}.{key}"
                self._expand(table, name, column, depth + 1, children)

    def _items(self, value: Any, depth: int) -> list[Any]:
        """The value itself, or the items of a list and of the lists within it."""
        if getattr(value, "ndim", 0):
            value = value.tolist()
        if not isinstance(value, list | tuple | set | frozenset):
            return [value]
        if depth >= MAX_DEPTH:
            raise too_deep(self._where)
        return [item for part in value for item in self._items(part, depth + 1)]

    def _add_column(self, table: Table, header: str, cells: list[Any]) -> None:
        check_cells(self._where, cells, table.rows)
        table.headers.append(header)
        table.columns.append(
            [None if type(cell) is float and not math.isfinite(cell) else cell for cell in cells]
        )

    def _add_child(self, parent: Table, header: str, groups: list[list[Any]], depth: int) -> None:
        target = _identifying_header(parent)
        keys = parent.columns[parent.headers.index(target)]
        owners = [index for index, items in enumerate(groups) for _ in items]
        fields, _ = fields_of(self._where, (item for items in groups for item in items))
        rows = [parent.rows[index] for index in owners]
        child = self.add(header, fields, rows, depth)
        link = unique_headers([*child.headers, parent.name])[-1]
        child.headers.append(link)
        child.columns.append([keys[index] for index in owners])
        child.links.append(Link((link,), parent.name, (target,)))


def _cell(value: Any, items: list[Any]) -> Cell:
    found = [cell for cell in map(scalar, items) if cell is not None]
    return (found[0] if items[0] is value else found) if found else None


def _keys_are_data(objects: list[Mapping[Any, Any]]) -> bool:
    """Field names recur from record to record; dates, codes and names used as keys do not."""
    keys = Counter(str(key) for one in objects for key in one)
    if len(keys) > 1 and all(map(_DATA_KEY.fullmatch, keys)):
        return True
    classes = {type(v) for one in objects for v in one.values()} - {type(None)}
    alike = len(classes) == 1 or classes == {int, float}
    return alike and len(keys) > 3 and keys.total() < _SPARSE * len(keys) * len(objects)


def _identifying_header(table: Table) -> str:
    """A column by which children can name their parent, added if there is none."""
    words = WORDS.list("identifying")

    def rank(header: str) -> int:
        last = plain_header(header).rpartition(" ")[2]
        return words.index(last) + len(words) * ("." in header) if last in words else 2 * len(words)

    for header in sorted(table.headers, key=rank):
        column = table.columns[table.headers.index(header)]
        if set(map(type, column)) in ({str}, {int}):
            distinct = {str(cell).strip().lower() for cell in column}
            if len(distinct - {""} - WORDS.set("gap")) == len(column):
                return header
    table.headers.append(unique_headers([*table.headers, "record"])[-1])
    table.columns.append(list(range(1, len(table.rows) + 1)))
    return table.headers[-1]
