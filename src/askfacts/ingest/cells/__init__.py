"""Work out what a column's cells are: numbers, dates, flags, text, lists or gaps."""

from askfacts.ingest.cells.column import Typed, type_column
from askfacts.ingest.cells.literals import type_literal

__all__ = ["Typed", "type_column", "type_literal"]
