"""SQLite databases, with their declared keys."""

import sqlite3
from collections import defaultdict
from contextlib import closing

from askfacts.facts import InputError
from askfacts.formats.content import Cell, Link, Table
from askfacts.formats.headers import unique_headers
from askfacts.formats.limits import MAX_CELL, check_cells, too_long
from askfacts.formats.source import Source

MAGIC = b"SQLite format 3\0"
_MEMORY_ID = b"askf"  # the application id that the store gives its files
_APPLICATION_ID = slice(68, 72)
# Views and virtual tables are left out: they run the file's own code and repeat its data.
_TABLES = """
    SELECT name, wr FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY name
"""


def is_memory(start: bytes) -> bool:
    """Whether a file that starts with these bytes is an askfacts memory."""
    return start.startswith(MAGIC) and start[_APPLICATION_ID] == _MEMORY_ID


def read_sqlite(source: Source) -> list[Table]:
    if is_memory(source.bytes(100)):
        raise InputError(f"{source}: this is an askfacts memory; use it with --db, or export it")
    try:
        with closing(_open(source)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * MAX_CELL)  # bytes
            database.execute("PRAGMA trusted_schema = OFF")
            database.text_factory = lambda data: data.decode(source.encoding or "utf-8", "replace")
            listed = database.execute(_TABLES).fetchall()
            tables = [_read_table(database, name, not keyed) for name, keyed in listed]
            for table in tables:
                table.links = _read_links(database, table, tables)
    except sqlite3.DataError:
        raise too_long(str(source)) from None
    except (sqlite3.Error, LookupError) as error:
        raise InputError(
            f"{source}: not readable as SQLite ({error}); close other programs or get a fresh copy"
        ) from None
    for table in tables:
        for column in table.columns:
            check_cells(f"{source} table {table.name}", column, table.rows)
        if any("\ufffd" in c for column in table.columns for c in column if isinstance(c, str)):
            table.skipped.append((None, "characters that cannot be decoded; try --encoding"))
    return tables


def _open(source: Source) -> sqlite3.Connection:
    if not source.gzipped:
        return sqlite3.connect(f"{source.path.resolve().as_uri()}?mode=ro", uri=True)
    data = bytearray(source.bytes())
    data[18:20] = b"\1\1"  # an image in memory cannot be in write-ahead mode
    database = sqlite3.connect(":memory:")
    database.deserialize(data)
    return database


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _read_table(database: sqlite3.Connection, name: str, has_rowid: bool) -> Table:
    fields = database.execute("SELECT name, type, pk FROM pragma_table_xinfo(?)", [name]).fetchall()
    headers = unique_headers(field for field, _, _ in fields)
    taken = {field.lower() for field, _, _ in fields}
    rowid = next((n for n in ("rowid", "_rowid_", "oid") if has_rowid and n not in taken), "NULL")
    # Asking for a value's type does not load it, so pictures cost nothing.
    values = [f"iif(typeof({q}) = 'blob', NULL, {q})" for q in (_quoted(f[0]) for f in fields)]
    order = f" ORDER BY {rowid}" if rowid != "NULL" else ""
    query = f"SELECT {rowid}, {', '.join(values)} FROM {_quoted(name)}{order}"
    records = database.execute(query).fetchall()
    columns: list[list[Cell]] = [[row[i] for row in records] for i in range(1, len(fields) + 1)]
    table = Table(name, headers, columns, [row[0] for row in records], sheet=name)
    ranks = {header: rank for header, (_, _, rank) in zip(headers, fields, strict=True) if rank}
    table.key = tuple(sorted(ranks, key=ranks.__getitem__))
    # SQLite does not enforce types, and people keep numbers in TEXT, so the cells decide the rest.
    for header, (_, declared, _) in zip(headers, fields, strict=True):
        if declared.upper().startswith("BOOL"):
            table.types[header] = "boolean"
    return table


def _read_links(database: sqlite3.Connection, table: Table, tables: list[Table]) -> list[Link]:
    """The foreign keys whose tables and columns exist, spelled as those spell themselves."""
    query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
    groups = defaultdict(list)
    for number, parent, column, target in database.execute(query, [table.name]):
        groups[number, parent.lower()].append((column, target))
    by_name = {other.name.lower(): other for other in tables}
    links = []
    for (_, name), pairs in groups.items():
        if parent := by_name.get(name):
            columns = _respell([column for column, _ in pairs], table)
            targets = _respell([target for _, target in pairs if target], parent)
            if columns and targets is not None and len(targets or parent.key) == len(columns):
                links.append(Link(columns, parent.name, targets or parent.key))
    return links


def _respell(names: list[str], table: Table) -> tuple[str, ...] | None:
    headers = {header.lower(): header for header in table.headers}
    found = tuple(headers[name.lower()] for name in names if name.lower() in headers)
    return found if len(found) == len(names) else None
