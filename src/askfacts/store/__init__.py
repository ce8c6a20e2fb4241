"""The memory: facts indexed both ways, their origins, names, and each source's cells as read."""

from askfacts.store.derived import Derived, Outline, Patch, Statements
from askfacts.store.interface import FactReader, Source, Store, Test, Totals
from askfacts.store.opening import open_store
from askfacts.store.sqlite import SqliteStore

__all__ = [
    "Derived",
    "FactReader",
    "Outline",
    "Patch",
    "Source",
    "SqliteStore",
    "Statements",
    "Store",
    "Test",
    "Totals",
    "open_store",
]
