"""A second copy of each large table's columns, as arrays, so that a scan takes milliseconds.

The copy is a note, written with the facts. It is blanked when a patch changes its relation, and
is then read from the facts by each process that needs it, as it is if it has been damaged.
"""

import io
import json
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Node, Relation, ValueType
from askfacts.store.summary import RELATION, Summary

type Ints = NDArray[np.integer[Any]]

LEAST_FACTS = 5000
_SPARSEST = 8  # things between the first subject and the last, for each fact
_LEAST_REPEATS = 2  # of the average text; names and prose are better found through the index
_MOST_LOADED = 32
_NOTE = "column "  # and the relation's number


@dataclass(frozen=True, eq=False)
class Column:
    """A relation's facts in order of subject and then of value, numbers before texts."""

    type: ValueType
    first: int  # the lowest subject
    sizes: Ints  # how many facts each thing has, from `first` on
    codes: Ints  # each fact's position in `values`
    numbers: NDArray[np.float64]  # the values that are not texts: also things and flags
    spelt: bytes  # the others, as JSON

    @cached_property
    def texts(self) -> list[str]:
        return list(map(str, json.loads(self.spelt)))

    @cached_property
    def values(self) -> list[Node]:
        return [*map(self._typed, self.numbers.tolist()), *self.texts]

    def value(self, code: int) -> Node:
        """One of `values`, without listing them all."""
        is_text = code >= len(self.numbers)
        return self.texts[code - len(self.numbers)] if is_text else self._typed(self.numbers[code])

    def _typed(self, number: float) -> Node:
        if self.type is ValueType.BOOLEAN:
            return bool(number)
        return int(number) if number.is_integer() else float(number)

    @cached_property
    def subjects(self) -> Ints:
        return np.flatnonzero(self.sizes) + self.first

    @cached_property
    def is_single(self) -> bool:
        return bool(self.sizes.max() == 1)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self.sizes, dtype=np.int32) - self.sizes.astype(np.int32)

    def facts_of(self, things: Ints) -> tuple[Ints, Ints]:
        """The subject and the position of each fact about these things, in their order."""
        places = things - self.first
        if len(places) and (places.min() < 0 or places.max() >= len(self.sizes)):
            inside = (places >= 0) & (places < len(self.sizes))
            things, places = things[inside], places[inside]
        if self.is_single and len(self.codes) == len(self.sizes):  # no cell is blank
            return things, places
        sizes = self.sizes[places].astype(np.intp)
        offsets = np.repeat(self._starts[places] - (np.cumsum(sizes) - sizes), sizes)
        return np.repeat(things, sizes), offsets + np.arange(len(offsets))


@runtime_checkable
class Columnar(Protocol):
    """A store that is near enough to hand over whole columns."""

    def column(self, relation: str) -> Column | None: ...


class Columns:
    """The columns of one SQLite memory. Use it within a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._revision = ""
        self._loaded: dict[str, Column | None] = {}

    def get(self, summary: Summary, key: str) -> Column | None:
        relation = summary.schema.relations[key]
        if not _suits(relation):
            return None
        if summary.revision != self._revision or len(self._loaded) > _MOST_LOADED:
            self._revision, self._loaded = summary.revision, {}
        if key not in self._loaded:
            self._loaded[key] = self._load(summary, relation)
        return self._loaded[key]

    def blank_patched(self) -> None:
        """So that no removed value lingers in the file."""
        self._connection.execute(
            "UPDATE notes SET value = '' WHERE length(value) AND key IN"
            " (SELECT ? || number FROM summary WHERE part = ? AND serial > 0)",
            (_NOTE, RELATION),
        )

    def _load(self, summary: Summary, relation: Relation) -> Column | None:
        number, run = summary.numbers[relation.key], self._connection.execute
        if not run("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchall():  # format 1
            return None
        # An earlier release patches without blanking, so only the serial can vouch for the copy.
        rows = run(
            "SELECT serial, CAST(value AS BLOB) FROM notes, summary"
            " WHERE key = ? AND part = ? AND number = ?",
            (f"{_NOTE}{number}", RELATION, number),
        ).fetchall()
        if not rows:
            return None
        ((serial, packed),) = rows
        if not serial:
            with suppress(Exception):  # damage fails in whichever layer meets it; the facts remain
                return _unpacked(packed, relation)
        return self._read(number, relation)

    def _read(self, number: int, relation: Relation) -> Column | None:
        coded: dict[Node, int] = defaultdict(count().__next__)
        query = "SELECT subject, object FROM facts WHERE relation = ? ORDER BY subject"
        pairs = (
            (subject, coded[end]) for subject, end in self._connection.execute(query, [number])
        )
        subjects, codes = np.fromiter(pairs, (np.int32, 2)).T
        return _column(relation, subjects, codes, list(coded))


def write_column(
    connection: sqlite3.Connection,
    number: int,
    relation: Relation,
    subjects: Ints,
    codes: Ints,
    values: NDArray[Any],
) -> None:
    """Note the relation's column, if it is worth one. The subjects are in order."""
    if _suits(relation) and (column := _column(relation, subjects, codes, values.tolist())):
        connection.execute("INSERT INTO notes VALUES (?, ?)", (f"{_NOTE}{number}", _packed(column)))


def _column(relation: Relation, subjects: Ints, codes: Ints, values: list[Node]) -> Column | None:
    """None if the subjects lie far apart, or a float cannot stand for one of the numbers."""
    if subjects[-1] - subjects[0] > _SPARSEST * len(subjects):
        return None
    listed = sorted(value for value in values if not isinstance(value, str))
    texts = sorted(value for value in values if isinstance(value, str))
    numbers, are_whole = np.array(listed, np.float64), [isinstance(n, int) for n in listed]
    if not (np.abs(numbers) < 2**53).all() or not np.array_equal(numbers % 1 == 0, are_whole):
        return None
    positions = dict(zip([*listed, *texts], count()))
    codes = _narrowed(np.array([positions[value] for value in values]))[codes]
    sizes = _narrowed(np.bincount(subjects - subjects[0]))
    if sizes.max() > 1:
        codes = codes[np.lexsort((codes, subjects))]
    spelt = json.dumps(texts).encode()
    return Column(relation.type, int(subjects[0]), sizes, codes, numbers, spelt)


def _suits(relation: Relation) -> bool:
    is_worded = relation.type in (ValueType.TEXT, ValueType.DATE)
    recurs = relation.count >= _LEAST_REPEATS * relation.object_count
    return relation.count >= LEAST_FACTS and (recurs or not is_worded)


def _narrowed(numbers: Ints) -> Ints:
    return numbers.astype(np.min_scalar_type(numbers.max()))


def _packed(column: Column) -> bytes:
    file, spelt = io.BytesIO(), np.frombuffer(column.spelt, np.uint8)
    arrays = {name: getattr(column, name) for name in ("first", "sizes", "codes", "numbers")}
    np.savez(file, spelt=spelt, **arrays)
    return file.getvalue()


def _unpacked(packed: bytes, relation: Relation) -> Column:
    with np.load(io.BytesIO(packed)) as arrays:  # a zip file, whose checksums show damage
        sizes, codes, numbers = arrays["sizes"], arrays["codes"], arrays["numbers"]
        spelt = arrays["spelt"].tobytes()
        column = Column(relation.type, int(arrays["first"]), sizes, codes, numbers, spelt)
    if not (
        [(a.ndim, a.dtype.kind) for a in (sizes, codes, numbers)] == [(1, "u"), (1, "u"), (1, "f")]
        and sizes.sum() == len(codes) == relation.count
        and codes.max() < len(numbers) + len(column.texts)
    ):
        raise ValueError("the arrays do not fit the relation")
    return column
