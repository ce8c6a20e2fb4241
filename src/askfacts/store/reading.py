"""`FactReader` over SQLite."""

import json
import sqlite3
import threading
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

from askfacts.facts import (
    Fact,
    Name,
    Node,
    Origin,
    Schema,
    Step,
    StoreError,
    Thing,
    ThingId,
    ValueType,
)
from askfacts.store import reads
from askfacts.store.database import VALUE, connect, damaged, explain
from askfacts.store.derived import Outline
from askfacts.store.interface import Test, Totals
from askfacts.store.summary import KIND, RELATION, Summary

_MOST_SHAPES = 50_000  # kept in memory
_OPERATORS = {operator: operator for operator in ("=", "<", "<=", ">", ">=")}


class SqliteReader:
    """Reads a memory. Threads may share one: they take turns."""

    def __init__(self, path: Path | None, create: bool = False) -> None:
        self.path = None if path is None else Path(path)
        self._connection = connect(self.path, create)
        self._lock = threading.RLock()
        self._depth = 0
        self._summary = Summary()
        self._shapes: dict[int, Sequence[int]] = {}  # the numbers of each one's steps

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Hold the memory still. Thing numbers change with a write, so read a question in one."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock:
            self._depth += 1
            try:
                if self._depth > 1:
                    # After some errors SQLite rolls back by itself. If the caller went on, each
                    # later statement would be committed alone.
                    if not self._connection.in_transaction:
                        raise StoreError(f"{self.path}: the disk failed; check it and try again")
                    yield
                else:
                    with self._connection:  # commits, or rolls back on any exception
                        self._connection.execute(begin)
                        self._refresh()
                        yield
            except sqlite3.Error as error:
                raise explain(error, self.path) from error
            finally:
                self._depth -= 1

    def _setting(self, key: str) -> str | None:
        rows = self._rows("SELECT value FROM settings WHERE key = ?", (key,))
        return rows[0][0] if rows else None

    def _refresh(self) -> None:
        revision = self._setting("revision") or ""
        if revision == self._summary.revision:
            return
        serial = self._patched_since(self._summary.revision)
        known = self._summary if serial else Summary()
        query = "SELECT kinds FROM kindsets WHERE kindset >= ? ORDER BY kindset"
        try:
            kindsets = [tuple(json.loads(k)) for (k,) in self._rows(query, (len(known.kindsets),))]
            self._summary = known.updated(revision, self._entries(serial or 0), kindsets)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise damaged(self.path, "its summary cannot be read") from error
        self._shapes.clear()

    def _entries(self, serial: int) -> Iterator[tuple[int, int, dict[str, Any]]]:
        if whole := self._setting("schema"):  # as format 1 keeps it, until its first rebuild
            for part, name in ((KIND, "kinds"), (RELATION, "relations")):
                yield from ((part, *entry) for entry in enumerate(json.loads(whole)[name]))
        elif self._setting("digest"):
            query = "SELECT part, number, about FROM summary WHERE serial >= ?"
            for part, number, about in sorted(self._rows(query, (serial,))):
                yield part, number, json.loads(about)

    def _patched_since(self, revision: str) -> int | None:
        """The serial number of the patch that followed a revision."""
        if not self._setting("digest"):  # format 1
            return None
        rows = self._rows("SELECT serial FROM changes WHERE since = ?", (revision,))
        return rows[0][0] if rows else None

    def _rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        return self._connection.execute(query, parameters).fetchall()

    def _rows_for(self, query: str, items: Iterable[Node], *before: object) -> Iterator[list[Any]]:
        """Run a query whose `IN ({})` takes the items, a chunk at a time."""
        for chunk in reads.chunks(items):
            yield self._rows(query.replace("{}", ",".join("?" * len(chunk))), (*before, *chunk))

    def revision(self) -> str:
        with self.snapshot():
            return self._summary.revision

    def changes(self, since: str) -> set[ThingId] | None:
        with self.snapshot():
            if since == self._summary.revision:
                return set()
            if not (serial := self._patched_since(since)):
                return None
            rows = self._rows("SELECT things FROM changes WHERE serial >= ?", (serial,))
        try:
            return {int(thing) for (things,) in rows for thing in json.loads(things)}
        except ValueError, TypeError:
            return None

    def schema(self) -> Schema:
        with self.snapshot():
            return self._summary.schema

    def select(
        self, kind: str | None, tests: Sequence[Test] = (), limit: int | None = None
    ) -> list[ThingId]:
        with self.snapshot():
            query, parameters = self._selection(kind, tests)
            rows = self._rows(f"{query} LIMIT ?", (*parameters, _most(limit)))
        return sorted(thing for (thing,) in rows)

    def totals(self, kind: str | None, tests: Sequence[Test], relation: str | None) -> Totals:
        with self.snapshot():
            query, parameters = self._selection(kind, tests)
            if relation is None and not tests and (pairs := self._members(kind)) is not None:
                return Totals(pairs, None, None, None)
            if relation is None:
                return Totals(
                    self._rows(f"SELECT count(*) FROM ({query})", parameters)[0][0], *[None] * 3
                )
            about = self._summary.schema.relations.get(relation)
            if about is None:
                return Totals(0, None, None, None)
            # Stray text ("about 5") in a column of numbers or dates takes no part.
            fits = {
                ValueType.NUMBER: "AND object < ''",
                ValueType.DATE: "AND object GLOB '[0-9][0-9][0-9][0-9]*'"
                " AND substr(object, 5, 1) IN ('', '-')",
            }.get(about.type, "")
            everyone = not tests and (kind is None or about.subjects.get(kind) == about.count)
            among, parameters = ("", []) if everyone else (f"AND subject IN ({query})", parameters)
            ((pairs, total, low, high),) = self._rows(
                "SELECT count(*), total(object), min(object), max(object) FROM facts"
                f" WHERE relation = ? {fits} {among}",
                (self._summary.numbers[relation], *parameters),
            )
        return reads.totals_of(about, pairs, total, low, high)

    def _members(self, kind: str | None) -> int | None:
        """How many there are, if that is known without counting."""
        if kind is None:
            stored = self._setting("things")
            return int(stored) if isinstance(stored, str) and stored.isdecimal() else None
        known = self._summary.schema.kinds.get(kind)
        return known.count if known else 0

    def _selection(self, kind: str | None, tests: Sequence[Test]) -> tuple[str, list[object]]:
        """A query for distinct things, driven by the test or kind that promises the fewest."""
        summary = self._summary
        schema = summary.schema
        known = kind is None or (kind in schema.kinds and kind in summary.kindsets_with)
        if not known or any(test.relation not in summary.numbers for test in tests):
            return "SELECT thing FROM things WHERE 0", []
        of_kind = "1"
        if kind is not None:
            of_kind = f"kindset IN ({','.join(map(str, summary.kindsets_with[kind]))})"

        first, others = reads.driven(kind, tests, schema)
        parameters: list[object] = []
        if first:
            query = (
                "SELECT DISTINCT thing FROM facts INDEXED BY facts_back"
                f" CROSS JOIN things ON thing = subject WHERE {self._passes(first, parameters)}"
                f" AND {of_kind}"
            )
        else:
            query = f"SELECT thing FROM things WHERE {of_kind}"
        for test in others:
            passes = self._passes(test, parameters)
            query += f" AND EXISTS (SELECT 1 FROM facts WHERE subject = thing AND {passes})"
        return query, parameters

    def _passes(self, test: Test, parameters: list[object]) -> str:
        terms = [f"relation = {self._summary.numbers[test.relation]}"]
        for operator, bound in test.bounds:
            terms.append(f"object {_OPERATORS[operator]} ?")
            parameters.append(reads.storable(bound))
            # SQLite sorts every number before every text, so '' parts the two.
            terms.append("+object >= ''" if isinstance(bound, str) else "+object < ''")
        return " AND ".join(terms)

    def follow(
        self, nodes: Collection[Node] | None, step: Step, limit: int | None = None
    ) -> list[tuple[Node, Node]]:
        start, end = ("object", "subject") if step.inverse else ("subject", "object")
        index = "INDEXED BY facts_back" if step.inverse or nodes is None else ""
        query = f"SELECT {start}, {end} FROM facts {index} WHERE relation = ?"
        with self.snapshot():
            number = self._summary.numbers.get(step.relation)
            if number is None:
                return []
            most = f"LIMIT {_most(limit)}"
            if nodes is None:
                pairs = self._rows(f"{query} {most}", (number,))
            else:
                pairs = []
                for rows in self._rows_for(f"{query} AND {start} IN ({{}}) {most}", nodes, number):
                    pairs += rows
                    if limit is not None and len(pairs) >= limit:
                        del pairs[limit:]
                        break
            if self._summary.schema.relations[step.relation].type is not ValueType.BOOLEAN:
                return pairs
        return [(reads.flag(a), b) if step.inverse else (a, reads.flag(b)) for a, b in pairs]

    def steps(self, things: Collection[ThingId]) -> dict[Step, int]:
        query = "SELECT shape, count(*) FROM things WHERE thing IN ({}) GROUP BY shape"
        counts: Counter[int] = Counter()
        with self.snapshot():
            for rows in self._rows_for(query, things):
                reads.count_steps(counts, rows, self._steps_of(shape for shape, _ in rows))
            steps = self._summary.steps
        return {steps[number]: size for number, size in counts.items()}

    def _steps_of(self, shapes: Iterable[int]) -> dict[int, Sequence[int]]:
        """The steps of these shapes, among others."""
        known = self._shapes
        if len(known) > _MOST_SHAPES:
            known.clear()
        missing = [shape for shape in shapes if shape not in known]
        for rows in self._rows_for("SELECT shape, steps FROM shapes WHERE shape IN ({})", missing):
            parsed = json.loads(f"[{','.join(steps for _, steps in rows)}]")
            for (shape, _), steps in zip(rows, parsed, strict=True):
                known[shape] = array("i", steps)
        return known

    def things(self, things: Collection[ThingId]) -> dict[ThingId, Thing]:
        query = "SELECT thing, id, name, kindset FROM things WHERE thing IN ({})"
        with self.snapshot():
            kindsets = self._summary.kindsets
            return {
                thing: Thing(identity, name, kindsets[kindset])
                for rows in self._rows_for(query, things)
                for thing, identity, name, kindset in rows
            }

    def outlines(
        self, things: Collection[ThingId] | None = None, batch: int = 10_000
    ) -> Iterator[list[Outline]]:
        query = "SELECT thing, id, name, kindset, shape FROM things WHERE thing"
        wanted, last = sorted(set(things or ())), -1
        for start in count(0, batch) if things is None else range(0, len(wanted), batch):
            with self.snapshot():
                if things is not None:
                    chunks = self._rows_for(f"{query} IN ({{}})", wanted[start : start + batch])
                    rows = sorted(chain.from_iterable(chunks))
                elif not (rows := self._rows(f"{query} > ? ORDER BY 1 LIMIT ?", (last, batch))):
                    return
                kindsets, step = self._summary.kindsets, self._summary.steps.__getitem__
                own = {row[4] for row in rows}
                numbers = self._steps_of(own)
                shapes = {shape: tuple(map(step, numbers[shape])) for shape in own}
                found = [Outline(t, i, n, kindsets[k], shapes[s]) for t, i, n, k, s in rows]
            if found:
                last = found[-1].thing
                yield found

    def identify(self, ids: Collection[str]) -> dict[str, ThingId]:
        """The things that have these `Thing.id`s."""
        query = "SELECT id, thing FROM things WHERE id IN ({})"
        with self.snapshot():
            return dict(row for rows in self._rows_for(query, ids) for row in rows)

    def origins(self, facts: Sequence[Fact]) -> list[list[Origin]]:
        query = " UNION ALL ".join(
            f"SELECT source, sheet, row FROM {table} CROSS JOIN places USING (place)"
            " WHERE relation = :relation AND subject = :subject AND object = :object"
            for table in ("facts", "repeats")
        )
        with self.snapshot():
            numbers = self._summary.numbers
            found = (
                self._connection.execute(
                    query, {"relation": numbers.get(r), "subject": s, "object": reads.storable(o)}
                )
                for s, r, o in facts
            )
            return [[Origin(*row) for row in rows] for rows in found]

    def lookup(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        """Keys under which nothing is filed are left out."""
        filed = (
            "SELECT column1 FROM (VALUES {})"
            " WHERE EXISTS (SELECT 1 FROM postings WHERE key = column1)"
        )
        query = (
            "SELECT text, rank, target FROM postings CROSS JOIN names USING (spelling)"
            " WHERE key = ? LIMIT ?"
        )
        # A lone surrogate, as from a terminal in another encoding, is in no stored name.
        wanted = [key for key in dict.fromkeys(keys) if reads.storable(key) is key]
        found = {}
        with self.snapshot():
            for chunk in reads.chunks(wanted):
                for (key,) in self._rows(filed.format(",".join(["(?)"] * len(chunk))), chunk):
                    found[key] = [self._name(*row) for row in self._rows(query, (key, limit))]
        return found

    def _name(self, text: str, rank: int, target: int) -> Name:
        return reads.name_from(text, rank, target, self._summary.steps)

    def names(self) -> Iterator[Name]:
        query = (
            "SELECT text, spelling, rank, target FROM names"
            f" WHERE (spelling, rank, target) > (?, ?, ?) AND rank != {VALUE}"
            " ORDER BY spelling, rank, target LIMIT 10000"
        )
        last = (-1, 0, 0)
        while True:
            with self.snapshot():
                rows = self._rows(query, last)
            if not rows:
                return
            last = rows[-1][1:]
            yield from (self._name(text, rank, target) for text, _, rank, target in rows)

    def facts(self) -> Iterator[Fact]:
        """Every fact, a relation at a time. Wrap the loop in `snapshot` if others may write."""
        for relation in self.schema().relations:
            for subject, node in self.follow(None, Step(relation)):
                yield Fact(int(subject), relation, node)


def _most(limit: int | None) -> int:
    return -1 if limit is None else max(0, int(limit))
