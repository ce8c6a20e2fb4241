"""A memory in one SQLite file: keeping sources, and replacing what is derived from them."""

import hashlib
import json
import secrets
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Self

from askfacts.facts import InputError, Kind, Relation, Schema
from askfacts.formats.content import Content, Graph, Table
from askfacts.store.build import build
from askfacts.store.codec import pack, to_json, unpack
from askfacts.store.database import damaged, explained, upgrade, verify
from askfacts.store.derived import Derived, Patch
from askfacts.store.interface import KeysOf, Source
from askfacts.store.patches import Patcher
from askfacts.store.reading import SqliteReader
from askfacts.store.summary import KIND, RELATION, Summary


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
        try:
            return unpack(rows.pop(0)[0] for _ in range(len(rows)))
        except (
            OSError,
            EOFError,
            zlib.error,
            ValueError,
            TypeError,
            KeyError,
            StopIteration,
        ) as error:
            raise damaged(self.path, f"the cells of {source} cannot be read") from error

    def mapping(self) -> str:
        """The remembered mapping as TOML; empty if there is none."""
        with self.snapshot():
            return self._setting("mapping") or ""

    def keep(self, source: str, contents: Sequence[Content]) -> bool:
        try:
            source.encode()
            pieces = list(pack(contents))
        except UnicodeEncodeError as error:
            raise InputError(
                f"{source!r} has broken Unicode in its name or text; save it again as UTF-8"
            ) from error
        tables = [content for content in contents if isinstance(content, Table)]
        rows = sum(len(table.rows) for table in tables)
        triples = sum(len(content.triples) for content in contents if isinstance(content, Graph))
        added = datetime.now(UTC).isoformat(timespec="seconds")
        hashed = hashlib.sha256()
        for piece in pieces:
            hashed.update(piece)
        digest = hashed.hexdigest()
        with self.transaction():
            if self._rows("SELECT digest FROM sources WHERE name = ?", (source,)) == [(digest,)]:
                return False
            self.forget(source)
            self._rows(
                "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)",
                (source, len(tables), rows, triples, added, digest, pieces[0]),
            )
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

    def kept(self, topic: str) -> dict[str, bytes]:
        with self.snapshot():
            if not self.kept_revision(topic):
                return {}
            query = "SELECT key, CAST(value AS BLOB) FROM kept WHERE topic = ? ORDER BY key"
            return dict(self._rows(query, (topic,)))

    def kept_revision(self, topic: str) -> str:
        with self.snapshot():
            return self._setting(f"kept {topic}") or ""

    def put(self, topic: str, values: Mapping[str, bytes | None]) -> None:
        """Keep these values under a topic, beside its others. `None` deletes one."""
        with self.transaction():
            for key, value in values.items():
                self._rows("DELETE FROM kept WHERE topic = ? AND key = ?", (topic, key))
                if value is not None:
                    self._rows("INSERT INTO kept VALUES (?, ?, ?)", (topic, key, value))
            self._set(f"kept {topic}", secrets.token_hex(8))

    def drop(self, topic: str) -> None:
        with self.transaction():
            self._rows("DELETE FROM kept WHERE topic = ?", (topic,))
            self._rows("DELETE FROM settings WHERE key = ?", (f"kept {topic}",))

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

    def notes(self, keys: Collection[str]) -> dict[str, str]:
        query = "SELECT key, value FROM notes WHERE key IN ({})"
        with self.transaction():
            return dict(row for rows in self._rows_for(query, keys) for row in rows)

    def patch(self, patch: Patch, keys_of: KeysOf) -> None:
        with self.transaction():
            things = self.totals(None, (), None).pairs + patch.growth
            Patcher(self._connection, self._summary, keys_of).apply(patch)
            # The numbers of things now depend on the history, so the revision must too.
            history = f"{self._summary.revision} {self._digest()}"
            self._settle(hashlib.sha256(history.encode()).hexdigest(), things)

    def _settle(self, revision: str, things: int) -> None:
        self._set("digest", self._digest())
        self._set("revision", revision)
        self._set("things", str(things))
        self._refresh()

    def _set(self, key: str, value: str) -> None:
        self._rows("REPLACE INTO settings VALUES (?, ?)", (key, value))

    def _digest(self) -> str:
        given = [self.mapping(), self._rows("SELECT name, digest FROM sources ORDER BY name")]
        return hashlib.sha256(json.dumps(given).encode()).hexdigest()
