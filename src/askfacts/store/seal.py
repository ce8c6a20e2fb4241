"""A checksum of a small memory's derived tables and mapping, as SQLite's pages have none.

It is a note, and names the revision that it was made for. So a write by a release that knows
nothing of it leaves it void, not wrong. It is over rows, not pages, so that a VACUUM keeps it.
"""

import sqlite3
import zlib

_KEY = "seal"
_COVERED = (
    "SELECT value FROM settings WHERE key IN ('mapping', 'things') ORDER BY key",
    # The rest of a fact is in an index too, and SQLite compares the two.
    "SELECT sum(place), sum(row) FROM facts",
    "SELECT sum(place), sum(row) FROM repeats",
    # The large tables are folded in SQL, which is quicker. Some versions cut a text at a NUL.
    "SELECT sum(shape), group_concat(hex(name)) FROM (SELECT * FROM things ORDER BY thing)",
    "SELECT sum(spelling), sum(rank), sum(target), group_concat(hex(text))"
    " FROM (SELECT * FROM names ORDER BY spelling, rank, target)",
    "SELECT sum(spelling), group_concat(hex(key)) FROM (SELECT * FROM postings ORDER BY key)",
    "SELECT * FROM kindsets ORDER BY kindset",
    "SELECT * FROM shapes ORDER BY shape",
    "SELECT * FROM places ORDER BY place",
    "SELECT * FROM summary ORDER BY part, number",
)


def seal(connection: sqlite3.Connection) -> None:
    sealed = f"{_revision(connection)} {_checksum(connection)}"
    connection.execute("REPLACE INTO notes VALUES (?, ?)", (_KEY, sealed))


def unseal(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM notes WHERE key = ?", (_KEY,))


def is_broken(connection: sqlite3.Connection) -> bool:
    """A memory with no seal, or a void one, is not."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchall():
        return False  # format 1
    found = connection.execute("SELECT value FROM notes WHERE key = ?", (_KEY,)).fetchone()
    revision, _, checksum = str(found[0] if found else None).partition(" ")
    return revision == _revision(connection) and checksum != _checksum(connection)


def _revision(connection: sqlite3.Connection) -> str:
    found = connection.execute("SELECT value FROM settings WHERE key = 'revision'").fetchone()
    return str(found[0]) if found else ""


def _checksum(connection: sqlite3.Connection) -> str:
    checksum = 0
    for query in _COVERED:
        # Unlike `repr`, `ascii` does not vary with Python's version of Unicode.
        checksum = zlib.crc32(ascii(connection.execute(query).fetchall()).encode(), checksum)
    return str(checksum)
