"""Read what a damaged file still holds of all that was given, taught or learned."""

import sqlite3
from collections import Counter, defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from askfacts.facts import StoreError
from askfacts.store import given
from askfacts.store.database import check_file, check_header, foreign_statements
from askfacts.store.sqlite import SqliteStore

# Each table's columns, the first of which names a row. Damage can change a value's type.
_COLUMNS = {
    "settings": {"key": "TEXT", "value": "TEXT"},
    "sources": {"name": "TEXT", "added": "TEXT", "digest": "TEXT", "cells": "BLOB"},
    "pieces": {"source": "TEXT", "piece": "INTEGER", "cells": "BLOB"},
    "kept": {"topic": "TEXT", "key": "TEXT", "value": "BLOB"},
}
_UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)  # the last: a wild length


def salvaged(path: Path) -> tuple[SqliteStore, list[str]]:
    """A store in RAM, with nothing derived yet, and a sentence on each loss."""
    check_file(path)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            wreck = _Wreck(connection, path)
    except _UNREADABLE as error:
        raise _hopeless(path, error) from error
    store = SqliteStore(None)
    with store.transaction():
        losses = [*_sources(wreck, store), *_mapping(wreck, store), *_kept(wreck, store)]
    return store, losses


class _Wreck:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._run = connection.execute
        self.rows: dict[str, list[Any]] = defaultdict(list)
        self.lost: dict[str, list[str]] = defaultdict(list)  # the names of rows, by table
        self.unlisted: set[str] = set()  # tables that may have had other rows too
        self._run("PRAGMA writable_schema = ON")  # SQLite then reads a file whose end is missing
        self._run("PRAGMA trusted_schema = OFF")
        self._run("PRAGMA cell_size_check = ON")
        self._run("BEGIN")
        version = check_header(connection, path)
        # Only the tables read here can run someone else's SQL.
        foreign = " ".join(foreign_statements(connection)).lower()
        if any(table in foreign for table in _COLUMNS):
            raise _hopeless(path, "its tables have been changed")
        for table in list(_COLUMNS)[: 2 if version == 1 else None]:
            self._read(table)

    def _read(self, table: str) -> None:
        """Row by row, so that a bad page costs only its own. The index lists the rows too."""
        columns = [f"CAST({name} AS {type_})" for name, type_ in _COLUMNS[table].items()]
        names: dict[int, str] = {}
        self.unlisted.add(table)
        for way in (f"INDEXED BY sqlite_autoindex_{table}_1", "NOT INDEXED"):
            with suppress(*_UNREADABLE):
                names.update(self._run(f"SELECT rowid, {columns[0]} FROM {table} {way}"))
                self.unlisted.discard(table)
        for rowid, name in names.items():
            row = None
            with suppress(*_UNREADABLE):
                query = f"SELECT {', '.join(columns)} FROM {table} WHERE rowid = ?"
                row = self._run(query, (rowid,)).fetchone()
            if row and None not in row:
                self.rows[table].append(row)
            else:
                self.lost[table].append(name)


def _sources(wreck: _Wreck, store: SqliteStore) -> list[str]:
    lost = wreck.lost["sources"]
    for name, added, _, cells in wreck.rows["sources"]:
        pieces = [piece for source, _, piece in sorted(wreck.rows["pieces"]) if source == name]
        try:
            store.keep(name, given.unpacked([cells, *pieces], StoreError()), added)
        except StoreError:
            lost.append(name)
    unlisted = ["other sources may be lost"] * ("sources" in wreck.unlisted)
    return [f'"{name}" is lost; add it again' for name in lost] + unlisted


def _mapping(wreck: _Wreck, store: SqliteStore) -> list[str]:
    settings = dict(wreck.rows["settings"])
    store.remember_mapping(mapping := settings.get("mapping", ""))
    sources = sorted((name, digest) for name, _, digest, _ in wreck.rows["sources"])
    if given.digest_of(mapping, sources) == settings.get("digest", settings.get("revision")):
        return []
    if mapping:
        return ["the mapping may have been changed; read it with `askfacts schema --toml`"]
    is_lost = "settings" in wreck.unlisted or "mapping" in wreck.lost["settings"]
    return ["the mapping is lost, if there was one"] * is_lost


def _kept(wreck: _Wreck, store: SqliteStore) -> list[str]:
    """Each value has a checksum of its own, which is checked when it is used."""
    for topic, key, value in wreck.rows["kept"]:
        store.put(topic, {key: value})
    held = Counter(topic for topic, _, _ in wreck.rows["kept"])
    unlisted = ["other examples, corrections or clicks may be lost"] * ("kept" in wreck.unlisted)
    return [
        f'of the {lost + held[topic]:,} records learned as "{topic}", {lost:,} cannot be read'
        for topic, lost in Counter(wreck.lost["kept"]).items()
    ] + unlisted


def _hopeless(path: Path, cause: object) -> StoreError:
    return StoreError(
        f"nothing can be read from {path} ({cause}); restore a copy or add the files to a new one"
    )
