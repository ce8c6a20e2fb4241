"""Load the derived tables into SQLite."""

import sqlite3
from functools import partial
from typing import Any

from askfacts.facts import Schema
from askfacts.facts.progress import report
from askfacts.store.batches import Batches
from askfacts.store.columns import write_column
from askfacts.store.database import DERIVED, INDEXES
from askfacts.store.derived import Derived
from askfacts.store.interface import KeysOf

_ROWS_PER_INSERT = 256


def build(connection: sqlite3.Connection, derived: Derived, keys_of: KeysOf) -> Schema:
    """Replace every derived table."""
    for name, layout in DERIVED.items():
        connection.execute(f"DROP TABLE {name}")
        connection.execute(f"CREATE TABLE {name}{layout}")
    # SQLite's sorter spills to disk, and a sorted insert never has to revisit a page.
    connection.execute("CREATE TEMP TABLE unsorted(key TEXT, spelling INTEGER)")
    batches = Batches(derived, keys_of, partial(write_column, connection))
    for table, columns in batches:
        _insert(connection, "unsorted" if table == "postings" else table, columns)
    sorts = (
        "INSERT OR IGNORE INTO postings SELECT * FROM unsorted ORDER BY key, spelling",
        "DROP TABLE unsorted",
        *INDEXES,
    )
    for done, statement in enumerate(sorts):
        report("indexing", done, len(sorts))
        connection.execute(statement)
    report("indexing", len(sorts), len(sorts))
    return batches.schema()


def _insert(connection: sqlite3.Connection, table: str, columns: list[list[Any]]) -> None:
    """Many rows to a statement, which takes half the time of a statement for each."""
    width = len(columns)
    cells = [None] * (width * len(columns[0]))
    for position, column in enumerate(columns):
        cells[position::width] = column
    row, start = f"({','.join('?' * width)})", 0
    for rows in (_ROWS_PER_INSERT, 16, 1):  # few sizes, so that each is prepared only once
        starts = range(start, len(cells) - rows * width + 1, rows * width)
        connection.executemany(
            f"INSERT OR IGNORE INTO {table} VALUES {','.join([row] * rows)}",
            (cells[at : at + starts.step] for at in starts),
        )
        start += len(starts) * starts.step
