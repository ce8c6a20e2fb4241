"""A memory in one SQLite file: keeping sources, and replacing what is derived from them."""

import hashlib
import json
import secrets
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Self

from askfacts.facts import InputError, Schema
from askfacts.formats.content import Content, Graph, Table
from askfacts.store.codec import pack, schema_to_json, unpack
from askfacts.store.database import damaged, explained, upgrade, verify
from askfacts.store.derived import Derived
from askfacts.store.interface import KeysOf, Source
from askfacts.store.reading import SqliteReader


class SqliteStore(SqliteReader):
    """Change one through `askfacts.ingest`, which calls the writing methods in a `transaction`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside happen, or none does. Readers wait only for the commit."""
        with self._lock:
            if not self._depth:
                # Spilling changed pages to the file locks readers out, so they stay in RAM
                # unless there is nothing to read yet.
                spill = "OFF" if self.schema().relations else "ON"
                with explained(self.path):
                    self._rows(f"PRAGMA cache_spill = {spill}")
            with self._transaction("BEGIN IMMEDIATE"):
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
        try:
            return unpack(rows[0][0]) if rows else []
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

    def keep(self, source: str, contents: Sequence[Content]) -> None:
        """Store a source's cells in place of any it gave before."""
        try:
            source.encode()
            cells = pack(contents)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{source!r} has broken Unicode in its name or text; save it again as UTF-8"
            ) from error
        tables = [content for content in contents if isinstance(content, Table)]
        rows = sum(len(table.rows) for table in tables)
        triples = sum(len(content.triples) for content in contents if isinstance(content, Graph))
        added = datetime.now(UTC).isoformat(timespec="seconds")
        digest = hashlib.sha256(cells).hexdigest()
        with self.transaction():
            if self._rows("SELECT digest FROM sources WHERE name = ?", (source,)) != [(digest,)]:
                self._rows(
                    "REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)",
                    (source, len(tables), rows, triples, added, digest, cells),
                )

    def forget(self, source: str) -> None:
        with self.transaction():
            self._rows("DELETE FROM sources WHERE name = ?", (source,))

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
        """Whether the sources or the mapping have changed since the last `rebuild`."""
        with self.snapshot():
            return self._digest() != self._summary.revision

    def rebuild(self, derived: Derived, keys_of: KeysOf) -> Schema:
        """Replace all things, facts and names."""
        from askfacts.store.build import build  # NumPy is not needed to read

        with self.transaction():
            verify(self._connection, self.path)  # writing to a damaged file spreads the damage
            self._set("schema", schema_to_json(build(self._connection, derived, keys_of)))
            self._set("revision", self._digest())
            self._summary.revision = "?"
            self._refresh()
            return self._summary.schema

    def _set(self, key: str, value: str) -> None:
        self._rows("REPLACE INTO settings VALUES (?, ?)", (key, value))

    def _digest(self) -> str:
        given = [self.mapping(), self._rows("SELECT name, digest FROM sources ORDER BY name")]
        return hashlib.sha256(json.dumps(given).encode()).hexdigest()
