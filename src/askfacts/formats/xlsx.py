"""Excel workbooks. A formula gives the value that was saved with it."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape

from askfacts.facts import InputError
from askfacts.formats.content import Cell, Table
from askfacts.formats.grid import tables_in
from askfacts.formats.headers import Row, text_of
from askfacts.formats.limits import check_cell_count, check_cells, check_expanded, check_padding
from askfacts.formats.records import scalar
from askfacts.formats.source import Source
from askfacts.formats.words import WORDS

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNSAVED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_LAST_ROW = 2**20  # Excel's own limit
_LAST_DAY = 2_958_466  # after 9999-12-31
_HEADER_ROWS = 10
# Built-in formats that a file gives by number alone (ECMA-376 §18.8.30). openpyxl lacks them.
_ASIAN_DATE_FORMATS = {*range(27, 37), *range(50, 59)}
_YEAR_AND_MONTH = 57
_MONTH_FORMAT = re.compile(r"(?:\[[^\]]*\])*(?=.*y)(?=.*m)[^dh\[]*", re.IGNORECASE)


def read_xlsx(source: Source) -> list[Table]:
    data = source.bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            expanded = sum(member.file_size for member in archive.infolist())
            check_expanded(str(source), expanded, source.path.stat().st_size)
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            with closing(book):
                grids = [(s.title, *_read_sheet(source, s, archive)) for s in book.worksheets]
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in whichever layer meets the damage
        raise InputError(
            f"{source}: not a readable workbook ({' '.join(str(error).split())[:100]}); "
            "save it again as .xlsx, with no password"
        ) from None
    tables: list[Table] = []
    prose = [title for title, rows, _, _ in grids if _is_prose(title, rows)]
    if len(prose) == sum(bool(rows) for _, rows, _, _ in grids):
        prose = []
    for title, rows, numbers, unsaved in grids:
        if title in prose:
            continue
        unnamed = WORDS.pattern("default_sheet").fullmatch(title.lower())
        found = tables_in(
            source.stem if unnamed and not tables else title.strip(), rows, numbers, title
        )
        if found and unsaved:
            reason = f"{unsaved} formulas have no saved value; open and save the workbook"
            found[0].skipped.append((None, reason))
        tables += found
    if not tables:
        raise InputError(f"{source}: every sheet is empty; add rows, or leave it out")
    tables[0].skipped += [(None, f'the sheet "{title}" holds notes') for title in prose]
    return tables


def _is_prose(title: str, rows: list[Row]) -> bool:
    narrow = bool(rows) and all(sum(cell is not None for cell in row) == 1 for row in rows)
    return narrow and WORDS.pattern("notes_sheet").fullmatch(title.lower()) is not None


def _read_sheet(
    source: Source, sheet: Any, archive: zipfile.ZipFile
) -> tuple[list[Row], list[int], int]:
    """The rows that are not empty, their numbers, and how many formulas lack a value."""
    where = f"{source} sheet {sheet.title}"
    sheet.reset_dimensions()  # some writers state a wrong size, and the rest would be lost
    grid: dict[int, list[Cell]] = {}
    # The streaming reader skips merged ranges and formulas, so they are found in the sheet's XML.
    xml = archive.read(sheet._worksheet_path)
    held = xml.count(b"c r=") or len(xml)
    width = spanned = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise InputError(f"{where}: has more rows than Excel allows; save it as CSV")
        spanned += len(cells)
        check_padding(where, max(spanned, width * len(grid)), held)
        row: list[Cell] = [None if cell.value is None else _shown(cell) for cell in cells]
        while row and (row[-1] is None or not text_of(row[-1])):
            row.pop()
        if row:
            check_cells(where, [row], [number])
            grid[number] = row
            width = max(width, len(row))
            check_cell_count(where, width * len(grid))
    # An order's total, merged down its lines, must count once.
    summed = {
        column
        for row in islice(grid.values(), _HEADER_ROWS)
        for column, cell in enumerate(row)
        if isinstance(cell, str) and WORDS.pattern("summed").search(cell.lower())
    }
    for column, top, bottom in _merged_down(xml):
        first = grid.get(top, [])
        if column >= len(first) or (column in summed and isinstance(first[column], int | float)):
            continue
        for number in range(top + 1, bottom + 1):
            if (below := grid.get(number)) is None:
                break
            below.extend([None] * (column + 1 - len(below)))
            below[column] = first[column]
    rows: list[Row] = [row + [None] * (width - len(row)) for row in grid.values()]
    return rows, list(grid), len(_UNSAVED_FORMULA.findall(xml))


def _merged_down(xml: bytes) -> Iterator[tuple[int, int, int]]:
    """(column index, first row, last row) of each merged cell."""
    for found in _MERGED.finditer(xml):
        left, top, _, bottom = range_boundaries(found[1].decode())
        yield left - 1, top, bottom


def _shown(cell: Any) -> Cell:
    """The value, or its text where the cell's format changes what the user sees it to be."""
    value = cell.value
    if isinstance(value, str):  # Excel escapes control characters, as in _x000D_
        return str(unescape(value)) if "_x00" in value else value
    builtin = cell.style_array.numFmtId
    if builtin in _ASIAN_DATE_FORMATS and type(value) in (int, float) and 0 <= value < _LAST_DAY:
        value = from_excel(value, cell.parent.parent.epoch)
    if isinstance(value, datetime) and value.day == 1:
        monthly = builtin == _YEAR_AND_MONTH or _MONTH_FORMAT.fullmatch(cell.number_format)
        return f"{value.year:04}-{value.month:02}" if monthly else scalar(value)
    if type(value) not in (int, float):
        return scalar(value)
    if isinstance(value, float):
        value = float(f"{value:.15g}")  # Excel's own precision: 0.1 + 0.2 is 0.3
    style = cell.number_format
    if re.search(r"[0#] ?%", style):
        return f"{value * 100:.13g}%"
    if re.fullmatch("00+", style) and value == int(value):
        return f"{int(value):0{len(style)}d}"
    return int(value) if value == int(value) and abs(value) < 2**53 else float(value)
