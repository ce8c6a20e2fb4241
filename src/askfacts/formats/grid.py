"""Find the tables in a grid of cells, among titles, notes, totals and empty rows."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import cast

from askfacts.formats.content import Cell, Table
from askfacts.formats.headers import (
    Row,
    column_of,
    filled_in,
    has_header_word,
    is_header,
    shape_of,
    text_of,
    type_votes,
    unique_headers,
    usual_shape,
)
from askfacts.formats.reshaping import fill_dittos, fill_groups, side_by_side, upright
from askfacts.formats.rows import Rows, without
from askfacts.formats.totals import find_totals
from askfacts.formats.triples import triple_columns
from askfacts.formats.words import WORDS

_MARGIN = 30  # rows above or below a table that may be titles or notes
_SAMPLE = 500  # rows that show what a column holds
_LONGEST_TITLE = 40  # characters, for it to name a table
_MOST_TABLES = 50  # in one grid
RULE = re.compile(r"[-=_+:| ]{3,}|```\w*")
_DECIMAL_MARKS = {
    ",": re.compile(r"[-(]?(?:€ ?)?\d[\d. ]*,(?:\d{1,2}|\d{4,})\)? ?[%€]?"),
    ".": re.compile(r"[-(]?[$£]?\d[\d, ]*\.(?:\d{1,2}|\d{4,})\)? ?%?"),
}
_UNIT = re.compile(r"[(\[（]?([^\d()\[\]（）][^()\[\]（）]{0,11})[)\]）]?")


def tables_in(
    name: str, given: Sequence[Row], numbered: Sequence[int], sheet: str | None = None
) -> list[Table]:
    """The tables in these rows, which must not be empty ones. `numbered` has their numbers."""
    rows, numbers = given if isinstance(given, Rows) else Rows(given), array("q", numbered)
    bounds = [0, *_later_tables(rows, numbers), len(rows)] if rows else []
    tables: list[Table] = []
    names: list[str] = []
    for start, end in pairwise(bounds):
        title = _first_text(rows[start])
        titled = start and len(filled_in(rows[start])) == 1 and len(title) <= _LONGEST_TITLE
        tables += _tables(rows.part(range(start, end)), numbers[start:end], sheet)
        names += [title if titled else name] * (len(tables) - len(names))
    for table, unique in zip(tables, unique_headers(names), strict=True):
        table.name = unique
    return tables


def _first_text(row: Row) -> str:
    return next(filter(None, map(text_of, row)), "")


def _later_tables(rows: Rows, numbers: Sequence[int]) -> list[int]:
    """Where another table starts: after an empty row, with a header of its own."""
    if numbers[-1] - numbers[0] == len(rows) - 1:
        return []
    gaps = [index for index in range(1, len(rows)) if numbers[index] > numbers[index - 1] + 1]
    if len(gaps) > _MOST_TABLES:
        return []
    starts = [0]
    for gap, end in pairwise([*gaps, len(rows)]):
        above = rows[starts[-1] : min(gap, starts[-1] + _SAMPLE)]
        top = gap + (len(filled_in(rows[gap])) == 1)
        if end - top < 3 or len(above) < 3 or rows[top] in above:
            continue
        first = _first_full_row(above)
        if len(above) - first < 3 or not _heads(above[first], above[first + 1 :]):
            continue
        named = all(shape_of(rows[top][index]) == "text" for index in filled_in(rows[top]))
        if named and _heads(rows[top], rows[top + 1 : min(end, top + 1 + _SAMPLE)]):
            starts.append(gap)
    return starts[1:]


def _heads(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row is plainly a header: it stands over numbers, or has words that they lack."""
    differs, matches = type_votes(row, body)
    worded = any(map(has_header_word, row)) and not any(has_header_word(r[0]) for r in body)
    labels = text_of(row[0]).endswith((":", "："))
    return len(filled_in(row)) > 1 and not matches and (differs > 0 or (worded and not labels))


def _first_full_row(rows: Sequence[Row]) -> int:
    counts = [0 if _is_remark(row) else len(filled_in(row)) for row in rows[: 2 * _MARGIN]]
    # The second largest, so that one row with a stray separator does not set the width.
    full = sorted(counts)[-2 if len(counts) > 2 else -1]
    if full < 2 <= counts[0]:
        return 0
    first = next(index for index, count in enumerate(counts) if count >= full)
    # A header with a blank corner is one cell short, and so may be the first rows under it.
    start = first
    while start and counts[start - 1] > 1:
        start -= 1
    cornered = (
        counts[start] == full - 1 and filled_in(rows[start])[-1:] == filled_in(rows[first])[-1:]
    )
    return start if cornered and not _heads(rows[first], rows[first + 1 : _SAMPLE]) else first


def _is_remark(row: Row) -> bool:
    """A comment line or a ruled line."""
    return bool(
        re.match(r"# \w", text_of(row[0])) and not re.match(r"# of\b", text_of(row[0]))
    ) or (all(RULE.fullmatch(text_of(row[index])) for index in filled_in(row)))


def _find_top(rows: Rows, numbers: Sequence[int]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    top = _first_full_row(rows)
    # Lines of "label, value" above a narrow table are as wide as it; an empty row ends them.
    for index in range(top + 1, min(len(rows) - 1, top + 8)):
        if numbers[index] > numbers[index - 1] + 1:
            differs, matches = type_votes(rows[index], rows[index + 1 : _SAMPLE])
            full = len(filled_in(rows[index])) >= len(filled_in(rows[top]))
            if differs and not matches and full and index - top > 1:
                return index, True
            break
    if triple_columns([text_of(cell) for cell in rows[top]]):
        return top, True
    body = rows[top + 1 : _SAMPLE]
    if len(body) > 2 and _is_title(rows[top], body[0], body[1:]):
        return top + 1, True
    if is_header(rows[top], body):
        # Among text alone, a full row under a header with one blank cell passes for the header.
        above = rows[top - 1] if top and numbers[top - 1] + 1 == numbers[top] else ()
        nearly_full = len(filled_in(above)) >= max(2, len(filled_in(rows[top])) - 1)
        if nearly_full and not _is_remark(above) and not type_votes(rows[top], body)[0]:
            return top - 1, True
        return top, True
    while top and len(filled_in(rows[top - 1])) > 1 and not _is_remark(rows[top - 1]):
        top -= 1
        if is_header(rows[top], rows[top + 1 : _SAMPLE]):
            return top, True
    # Programs often write the header as the last comment line.
    commented = top > 0 and _is_remark(rows[top - 1]) and text_of(rows[top - 1][0])[:1] == "#"
    if commented and len(filled_in(rows[top - 1])) == len(rows[top]) > 1:
        return top - 1, True
    return top, False


def _is_title(row: Row, second: Row, body: Sequence[Row]) -> bool:
    """Whether a row as wide as the table is a title with a comma in it, and the next the header."""
    if any(map(has_header_word, row)) or not any(map(has_header_word, second)):
        return False
    differs, matches = type_votes(second, body)
    return differs > 0 and not matches and len(filled_in(second)) == len(filled_in(row))


def _read_header(rows: Rows, numbers: Sequence[int], top: int) -> tuple[list[str], int, int]:
    """The headers, with the index of their first row and of the first row of data."""
    names = [text_of(cell) for cell in rows[top]]
    names[0] = names[0].removeprefix("# ") if _is_remark(rows[top]) else names[0]
    first = top
    while first > max(0, top - 2) and numbers[first - 1] + 1 == numbers[first]:
        above = rows[first - 1]
        merged_down = text_of(above[0]) == names[0] != "" and above != rows[first]
        if (_are_distinct(names) and not merged_down) or len(filled_in(above)) < 2:
            break
        names, first = _stacked(above, names), first - 1
    if first < top:
        return names, first, top + 1
    body = rows[top + 2 : _SAMPLE]
    if len(body) < 2:
        return names, top, top + 1
    second = rows[top + 1]
    differs, matches = type_votes(second, body)
    filled = filled_in(second)
    if _interlock(names, second) and all(text_of(row[0]) for row in body):
        return _stacked(names, second), top, top + 2
    if all(text_of(second[index]) == "-" for index in filled):  # a row of units, with none to give
        return names, top, top + 2
    filled = [index for index in filled if text_of(second[index]) != "-"]
    if not differs or matches or any(shape_of(second[index]) != "text" for index in filled):
        return names, top, top + 1
    units = [_UNIT.fullmatch(text_of(cell).strip("-")) for cell in second]
    if differs == len(filled) and all(units[index] for index in filled) and all(names):
        pairs = zip_longest(names, units[: len(names)])
        return [f"{name} ({unit[1]})" if unit else name for name, unit in pairs], top, top + 2
    if differs > 1 and (not _are_distinct(names) or len(names) < len(second)):
        return _stacked(names, second), top, top + 2
    return names, top, top + 1


def _interlock(names: list[str], second: Row) -> bool:
    """Whether words fill a header's blanks, while its first cell reaches down both rows."""
    blanks = {index for index, name in enumerate(names) if not name}
    filled = filled_in(second)
    worded = all(shape_of(second[index]) == "text" for index in filled)
    tall = names[0] != "" and text_of(second[0]) in ("", names[0])
    return tall and worded and bool(blanks) and blanks <= set(filled)


def _are_distinct(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _stacked(upper: Row, lower: Row) -> list[str]:
    """Join two header rows. An upper cell spans the blank ones to its right."""
    names, group = [], ""
    for high, low in zip_longest(map(text_of, upper), map(text_of, lower), fillvalue=""):
        group = high or group
        names.append(high if low in ("", high) else f"{group} {low}".strip())
    return names


def _find_bottom(rows: Rows, numbers: Sequence[int], start: int, width: int) -> int:
    """The index of the first note below the table. A sparse row alone is still data."""
    end = len(rows)
    sample = _last(rows, start, max(start + 1, end - 2))
    shapes = [usual_shape(column_of(sample, index)) for index in range(width)]
    while end > max(start + 1, len(rows) - _MARGIN) and (
        len(filled_in(rows[end - 1])) <= max(1, width // 2) or _is_note(rows[end - 1], shapes)
    ):
        end -= 1
    if width < 2 or end == len(rows):
        return len(rows)
    body = _last(rows, start, end)
    shapes = [usual_shape(column_of(body, index)) for index in range(width)]
    sparsest = min(len(filled_in(row)) for row in body)
    unbroken = numbers[end - 1] - numbers[start] == end - 1 - start
    lead = filled_in(body[0])[0]
    always_led = all(lead in filled_in(row) for row in body)
    for index in range(end, len(rows)):
        row, filled = rows[index], filled_in(rows[index])
        if _is_note(row, shapes):
            return index
        if len(filled) >= sparsest:
            continue
        words = all(shape_of(row[column]) == "text" for column in filled)
        if words and always_led and lead not in filled and len(filled) <= 2:
            return end if index - end < 2 and shape_of(rows[end][0]) in (None, "text") else index
        misfit = any(shapes[c] not in (None, "text") for c in filled if c < width)
        apart = unbroken and numbers[index] > numbers[index - 1] + 1
        if words and (misfit or apart):
            return index
    return len(rows)


def _last(rows: Rows, start: int, end: int) -> list[Row]:
    return rows[max(start, end - _SAMPLE) : end]


def _is_note(row: Row, shapes: list[str | None]) -> bool:
    """A row that starts as notes do, unless it has figures where the table does: "Note 10, 599"."""
    label = _first_text(row).lower()
    if not WORDS.pattern("note").match(label):
        return False
    fits = any(
        shape_of(cell) == shape != "text" for cell, shape in zip(row, shapes, strict=False) if shape
    )
    return not fits and (len(filled_in(row)) <= 2 or bool(re.search("[:：]", label)))


def _tables(rows: Rows, numbers: Sequence[int], sheet: str | None) -> list[Table]:
    top, headed = _find_top(rows, numbers)
    names: list[str] = []
    start = top
    if headed:
        names, top, start = _read_header(rows, numbers, top)
    widths = Counter(map(len, rows[start : start + _SAMPLE]))
    usual = widths.most_common(1)[0][0] if widths else 0
    if headed and sheet is None and set(widths) == {len(names) + 1} and _has_row_names(rows, start):
        names.insert(0, "")
    width = max(len(names), usual) if sheet is None else rows.widest(top)
    end = _find_bottom(rows, numbers, start, width)

    span = range(start, end)
    odd = _odd_rows(rows, span, rows[top] if headed else None, width)
    body, kept = rows.part(span, odd), without(numbers, span, odd)
    decimal = _decimal_mark(body[:_SAMPLE])
    totals = set()
    if not triple_columns(names):
        totals = {bisect_left(numbers, kept[at]) for at in find_totals(body, decimal)}
    if totals:
        odd |= dict.fromkeys(totals, "a total of other rows")
        body, kept = rows.part(span, odd), without(numbers, span, odd)

    unbroken = len(kept) and kept[-1] - kept[0] == len(kept) - 1
    numbered = range(kept[0], kept[-1] + 1) if unbroken else array("q", kept.tobytes())
    table = Table("", [], [], numbered, sheet, not headed)
    table.decimal = decimal
    table.skipped += [(number, "above the table") for number in numbers[:top]]
    table.skipped += [(numbers[index], reason) for index, reason in sorted(odd.items())]
    table.skipped += [(number, "a note below the table") for number in numbers[end:]]
    names += [""] * (width - len(names))
    positions = []
    for index, header in enumerate(unique_headers(names)):
        column = body.column(index)
        if names[index] or any(map(text_of, column)):
            table.headers.append(header)
            # Triples stay coded, as they may be many millions and nothing edits them.
            table.columns.append(
                cast(list[Cell], column) if triple_columns(names) else column.tolist()
            )
            positions.append(index)
    if triple_columns(names):
        return [table]
    fill_dittos(table)
    if totals:
        after = (index + 1 for index in totals if index + 1 < end and index + 1 not in odd)
        fill_groups(table, {numbered[0], *(numbers[index] for index in after)})
    return [upright(part) for part in side_by_side(table, names, positions)]


def _decimal_mark(rows: Sequence[Row]) -> str | None:
    """What the table as a whole says of numbers like 1.250."""
    texts = {cell.strip() for row in rows for cell in row if isinstance(cell, str)}
    seen = [mark for mark, number in _DECIMAL_MARKS.items() if any(map(number.fullmatch, texts))]
    return "either" if len(seen) > 1 else next(iter(seen), None)


def _has_row_names(rows: Rows, start: int) -> bool:
    """R leaves the header one cell short, over a first column of distinct row names."""
    sample = rows[start : start + _SAMPLE]
    return len({row[0] for row in sample}) == len(sample) and any(row[-1] for row in sample)


def _odd_rows(rows: Rows, span: range, header: Row | None, width: int) -> dict[int, str]:
    """The rows inside a table that are not data, with the reason."""
    odd: dict[int, str] = {}
    # Most rows are cleared by their first cell, and each distinct one is looked at once.
    lead, page = header[0] if header else None, WORDS.pattern("page").match
    suspects = set()

    def is_unusual(cell: Cell) -> bool:
        if (text := text_of(cell))[:1] in "#-=_+:|`" or page(text.lower()):
            suspects.add(cell)
            return True
        return cell == lead

    unusual = {*rows.ragged, *rows.column(0).where(is_unusual).nonzero()[0].tolist()}
    for index in span if rows.width > width else filter(span.__contains__, unusual):
        row = rows[index]
        if len(row) > width and filled_in(row[width:]):
            odd[index] = f"{len(row)} cells for {width} columns; quote cells that hold a separator"
        elif row == header:
            odd[index] = "repeats the header"
        elif row[0] not in suspects:
            continue
        elif _is_remark(row) and (len(row) < width or RULE.fullmatch(_first_text(row))):
            odd[index] = "a comment or ruled line"
        elif len(filled_in(row)) == 1 < width and WORDS.pattern("page").match(
            _first_text(row).lower()
        ):
            odd[index] = "a page number"
    # Survey tools write each column's question under its code.
    second, body = rows[span.start : span.start + 1], rows[span.start + 1 : span.start + _SAMPLE]
    if header and len(body) > 2 and len(set(second[0])) == width:
        worded = all(shape_of(cell) == "text" for cell in second[0])
        if worded and type_votes(second[0], body)[0] > 1:
            odd[span.start] = "describes the columns"
    return odd
