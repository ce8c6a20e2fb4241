"""The memory: facts indexed both ways, their origins, names, and each source's cells as read."""

from askfacts.store.derived import Derived, Statements
from askfacts.store.interface import FactReader, Outline, Source, Store, Test, Totals
from askfacts.store.sqlite import SqliteStore

__all__ = [
    "Derived",
    "FactReader",
    "Outline",
    "Source",
    "SqliteStore",
    "Statements",
    "Store",
    "Test",
    "Totals",
]
