"""Work out what a column's cells are: numbers, dates, flags, text, lists or gaps."""

from askfacts.ingest.cells.column import Typed, is_wording, type_column, type_values
from askfacts.ingest.cells.literals import type_literal
from askfacts.ingest.cells.units import header_unit, with_whole_units

__all__ = [
    "Typed",
    "header_unit",
    "is_wording",
    "type_column",
    "type_literal",
    "type_values",
    "with_whole_units",
]
