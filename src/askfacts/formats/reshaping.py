"""Undo what people do to a table for the eye: ditto marks, tables side by side, rows as columns."""

from dataclasses import replace
from itertools import pairwise

from askfacts.formats.content import Cell, Table
from askfacts.formats.headers import has_header_word, shape_of, text_of, unique_headers, usual_shape
from askfacts.formats.words import WORDS

_SAMPLE = 500
_MOST_FIELDS = 100  # rows of a table that lies on its side


def fill_dittos(table: Table) -> None:
    marks = WORDS.set("ditto")
    for column in table.columns:
        if not marks.isdisjoint(column):
            for index in range(1, len(column)):
                if column[index] in marks:
                    column[index] = column[index - 1]


def fill_groups(table: Table, starts: set[int | None]) -> None:
    """Repeat the label that a report gives only on the first row of each subtotalled group.

    `starts` are the rows that begin a group.
    """
    for column in table.columns[:2]:
        labelled = {row for row, cell in zip(table.rows, column, strict=True) if text_of(cell)}
        if labelled == starts and len(starts) > 1 and usual_shape(column[:_SAMPLE]) == "text":
            for index in range(1, len(column)):
                column[index] = column[index] if text_of(column[index]) else column[index - 1]


def side_by_side(table: Table, names: list[str], positions: list[int]) -> list[Table]:
    """Split at empty columns, if the parts are of different lengths or repeat one header.

    `positions` are the places of the table's columns in the grid, and `names` the grid's headers.
    """
    cuts = [i for i in range(1, len(positions)) if positions[i] > positions[i - 1] + 1]
    spans = [slice(*ends) for ends in pairwise([0, *cuts, len(positions)])]
    if not cuts or table.headless or any(span.stop - span.start < 2 for span in spans):
        return [table]
    parts: list[Table] = []
    for span in spans:
        columns = table.columns[span]
        kept = [i for i, row in enumerate(zip(*columns, strict=True)) if any(map(text_of, row))]
        headers = unique_headers(names[position] for position in positions[span])
        cells = [[column[index] for index in kept] for column in columns]
        rows = [table.rows[index] for index in kept]
        skipped = [] if parts else table.skipped
        parts.append(replace(table, headers=headers, columns=cells, rows=rows, skipped=skipped))
    repeated = all(part.headers == parts[0].headers for part in parts)
    uneven = len({len(part.rows) for part in parts}) > 1 and all(
        list(part.rows) == list(table.rows[: len(part.rows)])
        and usual_shape(part.columns[0][:_SAMPLE]) == "text"
        and len(set(part.columns[0])) == len(part.rows) > 1
        for part in parts
    )
    return parts if repeated or uneven else [table]


def upright(table: Table) -> Table:
    """Turn a table that has a column for each thing and a row for each field."""
    if len(table.headers) < 3 or not 2 <= len(table.rows) <= _MOST_FIELDS or table.headless:
        return table
    fields = list(zip(*table.columns, strict=True))
    shapes = [set(filter(None, map(shape_of, field[1:]))) for field in fields]
    worded = [field for field, found in zip(fields, shapes, strict=True) if found != {"number"}]
    # "Ben, absent, absent" among rows of marks is no field.
    telling = sum(has_header_word(field[0]) + (len(set(field[1:])) > 1) for field in worded)
    if (
        any(len(found) != 1 for found in shapes)
        or telling < 2
        or not len(fields) / 4 <= len(worded) < len(fields)
        or any(shape_of(header) != "text" for header in table.headers)
        or any(map(has_header_word, table.headers[1:]))
        or any(shape_of(cell) != "text" for cell in table.columns[0])
        or len(set(table.columns[0])) < len(fields)
    ):
        return table
    columns: list[list[Cell]] = [list(row[1:]) for row in (table.headers, *fields)]
    headers = unique_headers([table.headers[0], *table.columns[0]])
    return replace(table, headers=headers, columns=columns, rows=[None] * len(columns[0]))
