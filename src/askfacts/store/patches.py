"""Apply a patch to SQLite's derived tables."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any

from askfacts.facts import Fact, Kind, Name, Origin, Relation, ThingId
from askfacts.store.codec import to_json
from askfacts.store.derived import Outline, Patch
from askfacts.store.interface import KeysOf
from askfacts.store.reads import numbered, rank_and_target
from askfacts.store.summary import KIND, RELATION, Summary

REMEMBERED = 1000  # patches, for `changes`


class Patcher:
    def __init__(self, connection: sqlite3.Connection, summary: Summary, keys_of: KeysOf) -> None:
        self._run = connection.execute
        self._summary = summary
        self._keys_of = keys_of
        self._numbers = dict(summary.numbers)
        self._kindsets = {kinds: number for number, kinds in enumerate(summary.kindsets)}
        self._places: dict[tuple[str, str | None], int] = {}

    def apply(self, patch: Patch) -> None:
        touched = json.dumps(sorted(patch.touched))
        serial = self._next("serial", "changes") or 1
        self._run("INSERT INTO changes VALUES (?, ?, ?)", (serial, self._summary.revision, touched))
        self._run("DELETE FROM changes WHERE serial <= ?", (serial - REMEMBERED,))
        self._describe(KIND, dict(self._summary.kind_numbers), patch.kinds, serial)
        self._describe(RELATION, self._numbers, patch.relations, serial)
        for thing, outline in patch.things.items():
            self._thing(thing, outline)
        for fact, origins in patch.facts.items():
            self._fact(fact, origins)
        self._run("DELETE FROM places WHERE source NOT IN (SELECT name FROM sources)")
        for name, comes in patch.names.items():
            self._name(name, comes)
        for key, value in patch.notes.items():
            self._run("DELETE FROM notes WHERE key = ?", (key,))
            if value is not None:
                self._run("INSERT INTO notes VALUES (?, ?)", (key, value))

    def _first(self, query: str, *parameters: object) -> Any:
        return next((row[0] for row in self._run(query, parameters).fetchall()), None)

    def _next(self, column: str, table: str) -> int:
        return int(self._first(f"SELECT max({column}) + 1 FROM {table}") or 0)

    def _describe(
        self,
        part: int,
        numbers: dict[str, int],
        entries: Mapping[str, Kind | Relation | None],
        serial: int,
    ) -> None:
        for key, entry in entries.items():
            if key not in numbers:  # a deleted entry keeps its row, so no number is used twice
                numbers[key] = self._next("number", f"summary WHERE part = {part}")
            row = part, numbers[key], serial, to_json(entry) if entry else "{}"
            self._run("REPLACE INTO summary VALUES (?, ?, ?, ?)", row)

    def _thing(self, thing: ThingId, outline: Outline | None) -> None:
        """A patched thing has a shape of its own, ~thing, as finding an equal one takes a scan."""
        if outline is None:
            self._run("DELETE FROM things WHERE thing = ?", (thing,))
            self._run("DELETE FROM shapes WHERE shape = ?", (~thing,))
            return
        if outline.kinds not in self._kindsets:
            row = len(self._kindsets), json.dumps(outline.kinds)
            self._run("INSERT INTO kindsets VALUES (?, ?)", row)
            self._kindsets[outline.kinds] = row[0]
        steps = numbered(outline.steps, self._numbers)
        self._run("REPLACE INTO shapes VALUES (?, ?)", (~thing, json.dumps(steps)))
        self._run(
            "REPLACE INTO things VALUES (?, ?, ?, ?, ?)",
            (thing, outline.id, outline.name, self._kindsets[outline.kinds], ~thing),
        )

    def _fact(self, fact: Fact, origins: list[Origin]) -> None:
        stored = self._numbers[fact.relation], fact.subject, fact.object
        for table in ("facts", "repeats"):
            self._run(
                f"DELETE FROM {table} WHERE relation = ? AND subject = ? AND object = ?", stored
            )
        for position, (source, sheet, row) in enumerate(origins):
            self._run(
                f"INSERT INTO {'repeats' if position else 'facts'} VALUES (?, ?, ?, ?, ?)",
                (*stored, self._place(source, sheet), row),
            )

    def _place(self, source: str, sheet: str | None) -> int:
        if (source, sheet) not in self._places:
            query = "SELECT place FROM places WHERE source = ? AND sheet IS ?"
            if (place := self._first(query, source, sheet)) is None:
                place = self._next("place", "places")
                self._run("INSERT INTO places VALUES (?, ?, ?)", (place, source, sheet))
            self._places[source, sheet] = place
        return self._places[source, sheet]

    def _name(self, name: Name, comes: bool) -> None:
        keys = self._keys_of(name.text)
        spelling = self._spelling(name.text, keys)
        if spelling is None:
            spelling = self._next("spelling", "names")
        row = (spelling, *rank_and_target(name, self._numbers))
        if comes:
            self._run("REPLACE INTO names VALUES (?, ?, ?, ?)", (*row, name.text))
        else:
            self._run("DELETE FROM names WHERE spelling = ? AND rank = ? AND target = ?", row)
        is_used = self._first("SELECT 1 FROM names WHERE spelling = ? LIMIT 1", spelling)
        for key in keys:
            if is_used:
                self._run("INSERT OR IGNORE INTO postings VALUES (?, ?)", (key, spelling))
            else:
                self._run("DELETE FROM postings WHERE key = ? AND spelling = ?", (key, spelling))

    def _spelling(self, text: str, keys: list[str]) -> Any:
        if not keys:  # prose or bare punctuation, which is rare enough to scan for
            return self._first("SELECT spelling FROM names WHERE text = ? LIMIT 1", text)
        return self._first(
            "SELECT spelling FROM postings WHERE key = ? AND ? ="
            " (SELECT text FROM names WHERE names.spelling = postings.spelling LIMIT 1)",
            keys[0],
            text,
        )
