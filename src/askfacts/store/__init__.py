"""The memory: facts indexed both ways, their origins, names, and each source's cells as read."""

from askfacts.store.derived import Derived, Statements
from askfacts.store.interface import FactReader, Test, Totals
from askfacts.store.sqlite import Source, SqliteStore

__all__ = ["Derived", "FactReader", "Source", "SqliteStore", "Statements", "Test", "Totals"]
