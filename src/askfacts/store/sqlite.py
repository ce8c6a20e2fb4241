"""A memory in one SQLite file: keeping sources, and replacing what is derived from them."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from askfacts.facts import Fact, Kind, Relation, Schema, ThingId
from askfacts.formats.content import Content
from askfacts.store import given, reads
from askfacts.store.build import build
from askfacts.store.codec import to_json
from askfacts.store.columns import Column, Columns
from askfacts.store.database import damaged, explained, reseal, upgrade, verify
from askfacts.store.derived import Derived, Patch
from askfacts.store.interface import KeysOf, Source
from askfacts.store.patches import Patcher
from askfacts.store.reading import SqliteReader
from askfacts.store.summary import KIND, RELATION, Summary

_KEPT = "kept "  # with a topic, the setting that holds its revision


class SqliteStore(SqliteReader):
    """`Store` over SQLite."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside happen, or none does. Readers wait only for the commit."""
        with self._lock:
            outermost = not self._depth
            if outermost:
                # Spilling changed pages to the file locks readers out, so they stay in RAM
                # unless there is nothing to read yet.
                spill = "OFF" if self.schema().relations else "ON"
                with explained(self.path):
                    self._rows(f"PRAGMA cache_spill = {spill}")
            with self._transaction("BEGIN IMMEDIATE"):
                if outermost:
                    upgrade(self._connection)
                yield

    def sources(self) -> list[Source]:
        with self.snapshot():
            query = f"SELECT {', '.join(Source._fields)} FROM sources ORDER BY name"
            return [Source(*row) for row in self._rows(query)]

    def contents(self, source: str) -> list[Content]:
        """A source's cells as they were read; nothing if there is no such source."""
        with self.snapshot():
            rows = self._rows("SELECT cells FROM sources WHERE name = ?", (source,))
            if rows and self._rows("SELECT 1 FROM sqlite_master WHERE name = 'pieces'"):
                query = "SELECT cells FROM pieces WHERE source = ? ORDER BY piece"
                rows += self._rows(query, (source,))
        pieces = (rows.pop(0)[0] for _ in range(len(rows)))
        return given.unpacked(pieces, damaged(self.path, f"the cells of {source} cannot be read"))

    def about(self, thing: ThingId, limit: int | None = None) -> list[Fact]:
        return reads.facts_about(self, thing, limit)

    def keys(self, prefix: str, limit: int) -> list[str]:
        found = [prefix]
        with self.snapshot():
            # One seek for each key, as a common word may be filed a million times.
            query = "SELECT min(key) FROM postings WHERE key > ?"
            while len(found) < limit:
                ((key,),) = self._rows(query, (found[-1],))
                if key is None or not key.startswith(prefix):
                    break
                found.append(key)
        return found

    def mapping(self) -> str:
        """The remembered mapping as TOML; empty if there is none."""
        with self.snapshot():
            return self._setting("mapping") or ""

    def keep(self, source: str, contents: Sequence[Content], added: str | None = None) -> bool:
        about, digest, pieces = given.packed(source, contents, added)
        with self.transaction():
            if self._rows("SELECT digest FROM sources WHERE name = ?", (source,)) == [(digest,)]:
                return False
            self.forget(source)
            row = (*about, digest, pieces[0])
            self._rows("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for number, piece in enumerate(pieces[1:], 1):
                self._rows("INSERT INTO pieces VALUES (?, ?, ?)", (source, number, piece))
        return True

    def forget(self, source: str) -> None:
        with self.transaction():
            self._rows("DELETE FROM sources WHERE name = ?", (source,))
            self._rows("DELETE FROM pieces WHERE source = ?", (source,))

    def remember_mapping(self, toml: str) -> None:
        with self.transaction():
            self._set("mapping", toml)
            reseal(self._connection, self.path)

    def topics(self) -> list[str]:
        with self.snapshot():
            keys = self._rows("SELECT key FROM settings WHERE key GLOB ? ORDER BY 1", [f"{_KEPT}*"])
        return [key.removeprefix(_KEPT) for (key,) in keys]

    def kept(self, topic: str) -> dict[str, bytes]:
        with self.snapshot():
            if not self.kept_revision(topic):
                return {}
            query = "SELECT key, CAST(value AS BLOB) FROM kept WHERE topic = ? ORDER BY key"
            return dict(self._rows(query, (topic,)))

    def kept_revision(self, topic: str) -> str:
        with self.snapshot():
            return self._setting(_KEPT + topic) or ""

    def put(self, topic: str, values: Mapping[str, bytes | None]) -> None:
        """Keep these values under a topic, beside its others. `None` deletes one."""
        with self.transaction():
            for key, value in values.items():
                self._rows("DELETE FROM kept WHERE topic = ? AND key = ?", (topic, key))
                if value is not None:
                    self._rows("INSERT INTO kept VALUES (?, ?, ?)", (topic, key, value))
            self._set(_KEPT + topic, secrets.token_hex(8))

    def drop(self, topic: str) -> None:
        with self.transaction():
            self._rows("DELETE FROM kept WHERE topic = ?", (topic,))
            self._rows("DELETE FROM settings WHERE key = ?", (_KEPT + topic,))

    def stale(self) -> bool:
        with self.snapshot():
            return self._digest() != (self._setting("digest") or self._summary.revision)

    def rebuild(self, derived: Derived, keys_of: KeysOf) -> Schema:
        with self.transaction():
            verify(self._connection, self.path)  # writing to a damaged file spreads the damage
            schema = build(self._connection, derived, keys_of)
            entries: dict[int, Iterable[Kind | Relation]]
            entries = {KIND: schema.kinds.values(), RELATION: schema.relations.values()}
            self._connection.executemany(
                "INSERT INTO summary VALUES (?, ?, 0, ?)",
                ((p, n, to_json(e)) for p in entries for n, e in enumerate(entries[p])),
            )
            self._rows("DELETE FROM settings WHERE key = 'schema'")
            self._summary = Summary("?")
            self._settle(self._digest(), len(derived.ids))
            return self._summary.schema

    def column(self, relation: str) -> Column | None:
        with self.snapshot():
            return self._columns.get(self._summary, relation)

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self._connection)

    def notes(self, keys: Collection[str]) -> dict[str, str]:
        query = "SELECT key, value FROM notes WHERE key IN ({})"
        with self.transaction():
            return dict(row for rows in self._rows_for(query, keys) for row in rows)

    def patch(self, patch: Patch, keys_of: KeysOf) -> None:
        with self.transaction():
            things = self.totals(None, (), None).pairs + patch.growth
            Patcher(self._connection, self._summary, keys_of).apply(patch)
            self._columns.blank_patched()
            self._settle(given.patched_revision(self._summary.revision, self._digest()), things)

    def _settle(self, revision: str, things: int) -> None:
        self._set("digest", self._digest())
        self._set("revision", revision)
        self._set("things", str(things))
        reseal(self._connection, self.path)
        self._refresh()

    def _set(self, key: str, value: str) -> None:
        self._rows("REPLACE INTO settings VALUES (?, ?)", (key, value))

    def _digest(self) -> str:
        sources = self._rows("SELECT name, digest FROM sources ORDER BY name")
        return given.digest_of(self.mapping(), sources)
