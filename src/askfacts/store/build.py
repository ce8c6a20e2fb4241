"""Write the derived tables, and profile each relation on the way."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Node, Relation, Schema, ValueType
from askfacts.facts.progress import report
from askfacts.store.database import ALIAS, DERIVED, INDEXES, OWN_NAME, VALUE
from askfacts.store.derived import Derived, Statements
from askfacts.store.interface import KeysOf

Ints: TypeAlias = NDArray[np.int64]

EXAMPLES = 5
LONGEST_VALUE = 80  # characters: longer text is prose, which nobody types into a question
LONGEST_NAME = 300
_ROWS_PER_INSERT = 200


def build(connection: sqlite3.Connection, derived: Derived, keys_of: KeysOf) -> Schema:
    """Replace every derived table. A relation's number is its position in the schema."""
    for name, layout in DERIVED.items():
        connection.execute(f"DROP TABLE {name}")
        connection.execute(f"CREATE TABLE {name}{layout}")
    kindsets = _Kindsets(derived.kinds_of)
    shapes = _Shapes(len(derived.ids))
    names = _Names(connection)
    names.add(
        (text, OWN_NAME if own else ALIAS, thing)
        for text, thing, own in derived.calls
        if len(text) <= LONGEST_NAME
    )
    relations: dict[str, Relation] = {}
    for statements in derived.statements:
        if statements.subjects:
            number = len(relations)
            subjects, objects = _write_facts(connection, number, statements)
            values = Counter(objects)
            relation = _profile(statements.relation, subjects, values, derived.names)
            relation = replace(relation, subjects=kindsets.count(subjects))
            shapes.add(subjects, number)
            if relation.type is ValueType.THING:
                linked = np.array(objects, dtype=np.int64)
                relation = replace(relation, objects=kindsets.count(linked))
                shapes.add(linked, ~number)
            elif relation.type is ValueType.TEXT:
                short = (v for v in values if isinstance(v, str) and len(v) <= LONGEST_VALUE)
                names.add((text, VALUE, number) for text in short)
            relations[relation.key] = relation
    report("indexing", 0, 1)
    names.post(keys_of)

    things = range(len(derived.ids))
    columns = (derived.ids, derived.names, kindsets.of.tolist(), shapes.of.tolist())
    _insert(connection, "things", 5, zip(things, *columns, strict=True))
    _insert(connection, "kindsets", 2, enumerate(map(json.dumps, kindsets.sets)))
    _insert(connection, "shapes", 2, shapes.rows())
    _insert(connection, "places", 3, ((n, *place) for n, place in enumerate(derived.places)))
    for statement in INDEXES:
        connection.execute(statement)
    report("indexing", 1, 1)
    counts = kindsets.count(np.arange(len(things)))
    kinds = {k.key: replace(k, count=counts.get(k.key, 0)) for k in derived.kinds}
    return Schema(kinds, relations)


def _insert(
    connection: sqlite3.Connection, table: str, width: int, rows: Iterable[Sequence[object]]
) -> None:
    """Many rows to a statement, which takes half the time of `executemany`."""
    cells = chain.from_iterable(rows)
    row = f"({','.join('?' * width)})"
    while chunk := tuple(islice(cells, width * _ROWS_PER_INSERT)):
        marks = ",".join([row] * (len(chunk) // width))
        connection.execute(f"INSERT OR IGNORE INTO {table} VALUES {marks}", chunk)


def _write_facts(
    connection: sqlite3.Connection, number: int, stated: Statements
) -> tuple[Ints, list[Node]]:
    """Store each fact with its first origin, and other origins as repeats; return the facts."""
    rows = zip(repeat(number), stated.subjects, stated.objects, stated.places, stated.rows)
    subjects = np.array(stated.subjects, dtype=np.int64)
    if (np.diff(subjects) > 0).all():  # the usual column: in order, and no fact can recur
        _insert(connection, "facts", 5, rows)
        return subjects, stated.objects
    first: dict[tuple[int, Node], tuple[int, int, Node, int, int | None]] = {}
    repeats = []
    for row in rows:
        if first.setdefault(row[1:3], row) != row:
            repeats.append(row)
    facts = sorted(first.values(), key=lambda row: row[1])
    _insert(connection, "facts", 5, facts)
    _insert(connection, "repeats", 5, dict.fromkeys(repeats))
    return np.array([row[1] for row in facts], dtype=np.int64), [row[2] for row in facts]


def _profile(
    relation: Relation, subjects: Ints, values: Counter[Node], names: Sequence[str]
) -> Relation:
    """`subjects` holds one entry for each fact, in order."""
    examples: list[Node] = [value for value, _ in values.most_common(EXAMPLES)]
    ranged: list[float] | list[str] = []
    if relation.type is ValueType.THING:
        examples = [names[int(thing)] for thing in examples]
    elif relation.type is ValueType.NUMBER:
        ranged = [value for value in values if not isinstance(value, str)]
    elif relation.type is ValueType.DATE:
        ranged = [v for v in values if isinstance(v, str) and v[:4].isdigit() and v[4:5] in "-"]
    return replace(
        relation,
        count=len(subjects),
        subject_count=1 + int(np.count_nonzero(np.diff(subjects))),
        object_count=len(values),
        examples=tuple(v[:LONGEST_NAME] if isinstance(v, str) else v for v in examples),
        low=min(ranged, default=None),
        high=max(ranged, default=None),
    )


class _Kindsets:
    """The distinct tuples of kinds, and which one each thing has."""

    def __init__(self, kinds_of: Sequence[tuple[str, ...]]) -> None:
        self.sets = list(dict.fromkeys(kinds_of))
        numbers = {kinds: number for number, kinds in enumerate(self.sets)}
        self.of = np.fromiter(map(numbers.__getitem__, kinds_of), np.int64, len(kinds_of))

    def count(self, things: Ints) -> dict[str, int]:
        """How many of these are of each kind, commonest first."""
        counts: Counter[str] = Counter()
        numbers, sizes = np.unique(self.of[things], return_counts=True)
        for number, size in zip(numbers.tolist(), sizes.tolist(), strict=True):
            for kind in self.sets[number]:
                counts[kind] += size
        return dict(counts.most_common())


class _Shapes:
    """The set of steps that lead from each thing, so that a hub costs no more to probe than a leaf.

    Things with equal sets share a shape. A step is a relation's number, or ~number going back.
    """

    def __init__(self, things: int) -> None:
        self.of = np.zeros(things, dtype=np.int64)
        # Each shape is an earlier one and one more step. Shape 0 is empty.
        self._earlier = [0]
        self._step = [0]

    def add(self, things: Ints, step: int) -> None:
        old, position = np.unique(self.of[things], return_inverse=True)
        self.of[things] = len(self._earlier) + position
        self._earlier += old.tolist()
        self._step += [step] * len(old)

    def rows(self) -> Iterator[tuple[int, str]]:
        for shape in np.unique(self.of).tolist():
            steps, part = [], shape
            while part:
                steps.append(self._step[part])
                part = self._earlier[part]
            yield shape, json.dumps(steps[::-1], separators=(",", ":"))


class _Names:
    """Names and values. Equal texts share a spelling, which is filed under its keys only once."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._spellings: dict[str, int] = {}

    def add(self, names: Iterable[tuple[str, int, int]]) -> None:
        spellings = self._spellings
        rows = (
            (spellings.setdefault(text, len(spellings)), rank, target, text)
            for text, rank, target in names
        )
        _insert(self._connection, "names", 4, rows)

    def post(self, keys_of: KeysOf) -> None:
        # SQLite's sorter spills to disk, and a sorted insert never has to revisit a page.
        self._connection.execute("CREATE TEMP TABLE unsorted(key TEXT, spelling INTEGER)")
        postings = (zip(keys_of(text), repeat(n)) for text, n in self._spellings.items())
        _insert(self._connection, "unsorted", 2, chain.from_iterable(postings))
        self._spellings.clear()
        self._connection.execute(
            "INSERT OR IGNORE INTO postings SELECT * FROM unsorted ORDER BY key, spelling"
        )
        self._connection.execute("DROP TABLE unsorted")
