"""The SQLite file: its layout, and opening it without harming what is not ours."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from askfacts.facts import StoreError
from askfacts.store import seal

APPLICATION_ID = int.from_bytes(b"askf")
FORMAT_VERSION = 2
BUSY_SECONDS = 10
CHECKED_ON_OPENING = 4_000_000  # bytes; a larger memory is checked only before a rebuild
# A journal ends so only if it names a super-journal: `readSuperJournal` in SQLite's pager.c.
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")

# What the user gave. Everything else can be worked out again from these two tables.
_GIVEN = (
    "CREATE TABLE settings(key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE sources(name TEXT PRIMARY KEY, tables INTEGER NOT NULL, rows INTEGER NOT NULL,
        triples INTEGER NOT NULL, added TEXT NOT NULL, digest TEXT NOT NULL,
        cells BLOB NOT NULL)""",
)
# Format 2 adds these tables. A source's cells run on in `pieces`, and `kept` holds what was learned
# or taught, which no source can give back.
_ADDED = (
    """CREATE TABLE pieces(source TEXT NOT NULL, piece INTEGER NOT NULL, cells BLOB NOT NULL,
        PRIMARY KEY(source, piece))""",
    """CREATE TABLE kept(topic TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY(topic, key))""",
)
# `object` has no declared type, so that SQLite never turns the text "0230" into a number.
_FIRST_DERIVED = {
    "things": "(thing INTEGER PRIMARY KEY, id TEXT, name TEXT, kindset INTEGER, shape INTEGER)",
    "kindsets": "(kindset INTEGER PRIMARY KEY, kinds TEXT)",
    "shapes": "(shape INTEGER PRIMARY KEY, steps TEXT)",
    "places": "(place INTEGER PRIMARY KEY, source TEXT, sheet TEXT)",
    "facts": """(relation INTEGER, subject INTEGER, object, place INTEGER, row INTEGER,
        PRIMARY KEY(relation, subject, object)) WITHOUT ROWID""",
    "repeats": "(relation INTEGER, subject INTEGER, object, place INTEGER, row INTEGER)",
    "names": """(spelling INTEGER, rank INTEGER, target INTEGER, text TEXT,
        PRIMARY KEY(spelling, rank, target)) WITHOUT ROWID""",
    "postings": "(key TEXT, spelling INTEGER, PRIMARY KEY(key, spelling)) WITHOUT ROWID",
}
_ADDED_DERIVED = {
    # `serial` is that of the patch which last changed a kind or relation, or 0.
    "summary": """(part INTEGER, number INTEGER, serial INTEGER, about TEXT,
        PRIMARY KEY(part, number))""",
    "changes": "(serial INTEGER PRIMARY KEY, since TEXT UNIQUE, things TEXT)",
    "notes": "(key TEXT PRIMARY KEY, value TEXT)",
}
_FIRST_INDEXES = (
    "CREATE INDEX facts_back ON facts(relation, object)",
    "CREATE INDEX repeats_of ON repeats(relation, subject, object)",
    "CREATE INDEX things_by_kind ON things(kindset)",
    "CREATE INDEX things_by_id ON things(id)",
)
DERIVED = _FIRST_DERIVED | _ADDED_DERIVED
INDEXES = (*_FIRST_INDEXES, "CREATE INDEX summary_since ON summary(serial)")


def _layout(given: Iterable[str], derived: dict[str, str], indexes: Iterable[str]) -> list[str]:
    tables = (f"CREATE TABLE {name}{body}" for name, body in derived.items())
    return [" ".join(sql.split()) for sql in (*given, *tables, *indexes)]


_FIRST_LAYOUT = _layout(_GIVEN, _FIRST_DERIVED, _FIRST_INDEXES)
_LAYOUT = _layout((*_GIVEN, *_ADDED), DERIVED, INDEXES)
_STATISTICS = (  # what SQLite's own ANALYZE adds
    "CREATE TABLE sqlite_stat1(tbl,idx,stat)",
    "CREATE TABLE sqlite_stat4(tbl,idx,neq,nlt,ndlt,sample)",
)
# `names.rank`. `target` is a relation for a value and a thing for the others.
VALUE, OWN_NAME, ALIAS = range(3)


def connect(path: Path | None, create: bool) -> sqlite3.Connection:
    """Open a memory. A file that is not a memory of this format is refused and left as it is."""
    if path is None:
        address, create = ":memory:", True
    else:
        check_file(path, create)
        address = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    with explained(path):
        connection = sqlite3.connect(
            address,
            uri=True,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=512,
        )
        try:
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute("PRAGMA cache_size = -65536")  # KiB
            connection.execute("PRAGMA cell_size_check = ON")  # of each page as it is read
            # Removed cells must not linger in the file's free pages.
            connection.execute("PRAGMA secure_delete = ON")
            if create and not _pragma(connection, "page_count"):
                _lay_out(connection)
            with connection:
                connection.execute("BEGIN")
                _check(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def check_file(path: Path, create: bool = False) -> None:
    """Refuse what must not be handed to SQLite."""
    if path.is_dir():
        raise StoreError(f"{path} is a folder; give --db the path of a file")
    if path.exists():
        _peek(path)
        _peek_at_journal(Path(f"{path.resolve()}-journal"))
    elif not create:
        raise _missing(path)
    elif not path.resolve().parent.is_dir():
        raise StoreError(f"the folder {path.parent} does not exist; create it first")


def reseal(connection: sqlite3.Connection, path: Path | None) -> None:
    """Call it in any write that changes the mapping or the derived tables."""
    if path and _size(connection) <= CHECKED_ON_OPENING:
        seal.seal(connection)
    else:
        seal.unseal(connection)


def verify(connection: sqlite3.Connection, path: Path | None, indexes: bool = False) -> None:
    """Read every page for damage. With `indexes`, also compare each index with its table."""
    (verdict,) = connection.execute(f"PRAGMA {'integrity' if indexes else 'quick'}_check(1)")
    if verdict[0] != "ok":
        raise damaged(path, verdict[0].splitlines()[-1])


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """Turn what SQLite says about the file into a `StoreError`."""
    try:
        yield
    except sqlite3.Error as error:
        raise explain(error, path) from error
    except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged bytes
        raise damaged(path, "its tables cannot be read") from error


def explain(error: sqlite3.Error, path: Path | None) -> StoreError:
    where = path or "the memory"
    if isinstance(error, sqlite3.ProgrammingError):
        return StoreError(f"{where} cannot be used ({error}); open it again")
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:  # the low byte is the primary code
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return StoreError(f"{where} is busy; try again when the other program has finished")
        case sqlite3.SQLITE_NOTADB:
            return _foreign(path)
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return StoreError(f"{where}: {error}; check its permissions and its folder's")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return StoreError(f"{where}: {error}; free some disk space and try again")
        case sqlite3.SQLITE_TOOBIG:
            return StoreError("a single value is over 1 GB; store less at once")
    return damaged(path, error)


def damaged(path: object, cause: object) -> StoreError:
    remedy = "add the files to a new one"
    if isinstance(path, Path):
        remedy = "save what is left with `askfacts copy --salvage`"
    return StoreError(f"{path or 'the memory'} is damaged ({cause}); restore a copy or {remedy}")


def _foreign(path: Path | None) -> StoreError:
    return StoreError(
        f"{path} is not an askfacts memory; choose another --db, and `add` this file if it is data"
    )


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _size(connection: sqlite3.Connection) -> int:
    return _pragma(connection, "page_count") * _pragma(connection, "page_size")


def _missing(path: Path | None) -> StoreError:
    return StoreError(f"there is no memory at {path}; make one with `askfacts add`")


def _peek(path: Path) -> None:
    """Refuse another program's file before SQLite can recover it, which would write to it.

    The header is read through SQLite: closing a file of our own would drop this process's locks.
    """
    if not path.is_file() or path.stat().st_size == 1:  # SQLite takes one byte for an empty file
        raise _foreign(path)
    if not path.stat().st_size:  # asked first: a connection that saw it empty goes on seeing that
        return
    # Read without locks, a memory may look damaged in mid-commit; `_check` has the last word.
    address = f"{path.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        check_header(connection, path)


def _peek_at_journal(journal: Path) -> None:
    """SQLite deletes the file that a journal names. Ours name none, but a stranger's may."""
    with suppress(OSError), journal.open("rb") as file:
        file.seek(-len(_JOURNAL_MAGIC), os.SEEK_END)
        if file.read() == _JOURNAL_MAGIC:
            raise StoreError(f"{journal} was not written by askfacts; move it away")


def _lay_out(connection: sqlite3.Connection) -> None:
    """In one transaction, so that neither a kill nor a second writer meets half a layout."""
    with connection:
        # Not IMMEDIATE, which would write the first page and so fix `auto_vacuum` as off.
        connection.execute("BEGIN")
        connection.execute("PRAGMA auto_vacuum = FULL")  # takes the write lock
        if not _pragma(connection, "application_id"):  # another process may have come first
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for statement in _LAYOUT:
                connection.execute(statement)


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring an older memory to this format, inside a write. Reading leaves it as it is."""
    found = _statements(connection)
    if missing := [statement for statement in _LAYOUT if statement not in found]:
        for statement in missing:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _statements(connection: sqlite3.Connection) -> set[str]:
    listed = connection.execute("SELECT CAST(sql AS TEXT) FROM sqlite_master WHERE sql NOT NULL")
    return {" ".join(sql.split()) for (sql,) in listed}.difference(_STATISTICS)


def foreign_statements(connection: sqlite3.Connection) -> set[str]:
    return _statements(connection).difference(_LAYOUT)


def check_header(connection: sqlite3.Connection, path: Path | None) -> int:
    """Returns the format's version."""
    if _pragma(connection, "application_id") != APPLICATION_ID:
        raise _foreign(path)
    if (version := _pragma(connection, "user_version")) > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format {version}, and this release reads {FORMAT_VERSION}; "
            "upgrade askfacts"
        )
    return version


def _check(connection: sqlite3.Connection, path: Path | None) -> None:
    if not (size := _size(connection)):  # its first `add` has not got far, or was killed
        raise _missing(path)
    check_header(connection, path)
    # A view, trigger, virtual table or computed column would run someone else's SQL.
    if not set(_FIRST_LAYOUT) <= _statements(connection) <= set(_LAYOUT):
        raise damaged(path, "its tables have been changed")
    if path and path.stat().st_size < size:  # SQLite fills a short last page with zeros
        raise damaged(path, "its end is missing")
    if path and size <= CHECKED_ON_OPENING:
        verify(connection, path, indexes=True)
        if seal.is_broken(connection):
            raise damaged(path, "its checksum fails")
