"""Find the tables in a grid of cells, among titles, notes, totals and empty rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from askfacts.formats.content import Cell, Table
from askfacts.formats.headers import (
    Row,
    column_of,
    has_header_word,
    is_header,
    shape_of,
    text_of,
    type_votes,
    unique_headers,
    usual_shape,
)
from askfacts.formats.triples import triple_columns
from askfacts.formats.words import WORDS

_MARGIN = 30  # rows above or below a table that may be titles or notes
_SAMPLE = 500  # rows that show what a column holds
_MOST_TABLES = 50  # in one grid
_RULE = re.compile(r"[-=_+:| ]{3,}|```\w*")
_DECIMAL_MARKS = {
    ",": re.compile(r"[-(]?(?:€ ?)?\d[\d. ]*,(?:\d{1,2}|\d{4,})\)? ?[%€]?"),
    ".": re.compile(r"[-(]?[$£]?\d[\d, ]*\.(?:\d{1,2}|\d{4,})\)? ?%?"),
}
_UNIT = re.compile(r"[(\[（]?([^\d()\[\]（）][^()\[\]（）]{0,11})[)\]）]?")


def tables_in(
    name: str, rows: list[Row], numbers: list[int], sheet: str | None = None
) -> list[Table]:
    """The tables in these rows, which must not be empty ones. `numbers` are their row numbers."""
    bounds = [0, *_later_tables(rows, numbers), len(rows)] if rows else []
    return [
        _table(f"{name} {count}" if start else name, rows[start:end], numbers[start:end], sheet)
        for count, (start, end) in enumerate(pairwise(bounds), 1)
    ]


def _filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if text_of(cell)]


def _first_text(row: Row) -> str:
    return next(filter(None, map(text_of, row)), "")


def _later_tables(rows: list[Row], numbers: list[int]) -> list[int]:
    """Where another table starts: after an empty row, with a header of its own over numbers."""
    gaps = [index for index in range(1, len(rows)) if numbers[index] > numbers[index - 1] + 1]
    if len(gaps) > _MOST_TABLES:
        return []
    starts = [0]
    for gap, end in pairwise([*gaps, len(rows)]):
        above = rows[starts[-1] : gap][:_SAMPLE]
        top = gap + (len(_filled(rows[gap])) == 1)
        if end - top < 3 or len(above) < 3 or rows[top] in above:
            continue
        first = _first_full_row(above)
        if len(above) - first < 3 or not type_votes(above[first], above[first + 1 :])[0]:
            continue
        differs, matches = type_votes(rows[top], rows[top + 1 : end][:_SAMPLE])
        named = all(shape_of(rows[top][index]) == "text" for index in _filled(rows[top]))
        if differs and not matches and named and len(_filled(rows[top])) > 1:
            starts.append(gap)
    return starts[1:]


def _first_full_row(rows: Sequence[Row]) -> int:
    counts = [0 if _is_remark(row) else len(_filled(row)) for row in rows[: 2 * _MARGIN]]
    # The second largest, so that one row with a stray separator does not set the width.
    full = sorted(counts)[-2 if len(counts) > 2 else -1]
    if full < 2 <= counts[0]:
        return 0
    return next(index for index, count in enumerate(counts) if count >= full)


def _is_remark(row: Row) -> bool:
    """A comment line or a ruled line."""
    return bool(
        re.match(r"# \w", text_of(row[0])) and not re.match(r"# of\b", text_of(row[0]))
    ) or (all(_RULE.fullmatch(text_of(row[index])) for index in _filled(row)))


def _find_top(rows: list[Row], numbers: list[int]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    top = _first_full_row(rows)
    # Lines of "label, value" above a narrow table are as wide as it; an empty row ends them.
    for index in range(top + 1, min(len(rows) - 1, top + 8)):
        if numbers[index] > numbers[index - 1] + 1:
            differs, matches = type_votes(rows[index], rows[index + 1 : _SAMPLE])
            full = len(_filled(rows[index])) >= len(_filled(rows[top]))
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
        nearly_full = len(_filled(above)) >= max(2, len(_filled(rows[top])) - 1)
        if nearly_full and not _is_remark(above) and not type_votes(rows[top], body)[0]:
            return top - 1, True
        return top, True
    while top and len(_filled(rows[top - 1])) > 1 and not _is_remark(rows[top - 1]):
        top -= 1
        if is_header(rows[top], rows[top + 1 : _SAMPLE]):
            return top, True
    return top, False


def _is_title(row: Row, second: Row, body: Sequence[Row]) -> bool:
    """Whether a row as wide as the table is a title with a comma in it, and the next the header."""
    if any(map(has_header_word, row)) or not any(map(has_header_word, second)):
        return False
    differs, matches = type_votes(second, body)
    return differs > 0 and not matches and len(_filled(second)) == len(_filled(row))


def _read_header(rows: list[Row], numbers: list[int], top: int) -> tuple[list[str], int, int]:
    """The headers, with the index of their first row and of the first row of data."""
    names = [text_of(cell) for cell in rows[top]]
    given = list(filter(None, names))
    above = rows[top - 1] if top and numbers[top - 1] + 1 == numbers[top] else ()
    if len(_filled(above)) > 1 and (len(set(given)) < len(given) or len(given) < len(names)):
        return _stacked(above, names), top - 1, top + 1
    body = rows[top + 2 : _SAMPLE]
    if len(body) < 2:
        return names, top, top + 1
    second = rows[top + 1]
    differs, matches = type_votes(second, body)
    filled = _filled(second)
    if all(text_of(second[index]) == "-" for index in filled):  # a row of units, with none to give
        return names, top, top + 2
    filled = [index for index in filled if text_of(second[index]) != "-"]
    if not differs or matches or any(shape_of(second[index]) != "text" for index in filled):
        return names, top, top + 1
    units = [_UNIT.fullmatch(text_of(cell).strip("-")) for cell in second]
    if differs == len(filled) and all(units[index] for index in filled) and all(names):
        pairs = zip_longest(names, units[: len(names)])
        return [f"{name} ({unit[1]})" if unit else name for name, unit in pairs], top, top + 2
    if differs > 1 and (len(set(given)) < len(given) or len(given) < len(second)):
        return _stacked(names, second), top, top + 2
    return names, top, top + 1


def _stacked(upper: Row, lower: Row) -> list[str]:
    """Join two header rows. An upper cell spans the blank ones to its right."""
    names, group = [], ""
    for high, low in zip_longest(map(text_of, upper), map(text_of, lower), fillvalue=""):
        group = high or group
        names.append(high if low in ("", high) else f"{group} {low}".strip())
    return names


def _find_bottom(rows: list[Row], numbers: list[int], start: int, width: int) -> int:
    """The index of the first note below the table. A sparse row alone is still data."""
    end = len(rows)
    while end > max(start + 1, len(rows) - _MARGIN) and (
        len(_filled(rows[end - 1])) <= max(1, width // 2) or _is_note(rows[end - 1])
    ):
        end -= 1
    if width < 2 or end == len(rows):
        return len(rows)
    body = rows[start:end][-_SAMPLE:]
    shapes = [usual_shape(column_of(body, index)) for index in range(width)]
    sparsest = min(len(_filled(row)) for row in body)
    unbroken = numbers[end - 1] - numbers[start] == end - 1 - start
    lead = _filled(body[0])[0]
    always_led = all(lead in _filled(row) for row in body)
    for index in range(end, len(rows)):
        row, filled = rows[index], _filled(rows[index])
        if _is_note(row):
            return index
        if len(filled) >= sparsest:
            continue
        words = all(shape_of(row[column]) == "text" for column in filled)
        if words and always_led and lead not in filled:
            return end if index - end < 2 else index
        misfit = any(shapes[c] not in (None, "text") for c in filled if c < width)
        apart = unbroken and numbers[index] > numbers[index - 1] + 1
        if words and (misfit or apart):
            return index
    return len(rows)


def _is_note(row: Row) -> bool:
    return len(_filled(row)) <= 2 and bool(WORDS.pattern("note").match(_first_text(row).lower()))


def _is_total(row: Row, last: bool) -> bool:
    """A label such as "Total" beside nothing but numbers. A company may be called Total too."""
    label = _first_text(row).lower().rstrip(":： ")
    named = WORDS.pattern("subtotal").fullmatch(label) or (
        last and WORDS.pattern("total").fullmatch(label)
    )
    figures = [shape_of(row[index]) for index in _filled(row)[1:]] if named else []
    return bool(figures) and "text" not in figures


def _table(name: str, rows: list[Row], numbers: list[int], sheet: str | None) -> Table:
    top, headed = _find_top(rows, numbers)
    names: list[str] = []
    start = top
    if headed:
        names, top, start = _read_header(rows, numbers, top)
    widths = Counter(map(len, rows[start : start + _SAMPLE]))
    usual = widths.most_common(1)[0][0] if widths else 0
    if headed and sheet is None and set(widths) == {len(names) + 1} and _has_row_names(rows, start):
        names.insert(0, "")
    width = max(len(names), usual) if sheet is None else max(map(len, rows[top:]))
    end = _find_bottom(rows, numbers, start, width)

    skipped: list[tuple[int | None, str]] = [(n, "above the table") for n in numbers[:top]]
    odd = _odd_rows(rows, range(start, end), rows[top] if headed else None, width)
    skipped += [(numbers[index], reason) for index, reason in odd.items()]
    skipped += [(number, "a note below the table") for number in numbers[end:]]
    kept = [index for index in range(start, end) if index not in odd] if odd else range(start, end)
    body = [rows[index] for index in kept]

    names += [""] * (width - len(names))
    headers, columns = [], []
    for index, header in enumerate(unique_headers(names)):
        column: list[Cell] = [row[index] if index < len(row) else None for row in body]
        if names[index] or any(map(text_of, column)):
            headers.append(header)
            columns.append(column)
    row_numbers = [numbers[index] for index in kept]
    table = Table(name, headers, columns, row_numbers, sheet, not headed, skipped=skipped)
    table.decimal = _decimal_mark(body[:_SAMPLE])
    return table


def _decimal_mark(rows: Sequence[Row]) -> str | None:
    """What the table as a whole says of numbers like 1.250."""
    texts = {cell.strip() for row in rows for cell in row if isinstance(cell, str)}
    seen = [mark for mark, number in _DECIMAL_MARKS.items() if any(map(number.fullmatch, texts))]
    return "either" if len(seen) > 1 else next(iter(seen), None)


def _has_row_names(rows: list[Row], start: int) -> bool:
    """R leaves the header one cell short, over a first column of distinct row names."""
    sample = rows[start : start + _SAMPLE]
    return len({row[0] for row in sample}) == len(sample) and any(row[-1] for row in sample)


def _odd_rows(rows: list[Row], span: range, header: Row | None, width: int) -> dict[int, str]:
    """The rows inside a table that are not data, with the reason."""
    odd: dict[int, str] = {}
    # Most rows are cleared by their first cell, and each distinct one is looked at once.
    suspects = {
        cell
        for cell in {rows[index][0] for index in span}
        if not (text := text_of(cell)).isdecimal() and _may_start_odd_row(text)
    }
    for index in span:
        row = rows[index]
        if len(row) > width and _filled(row[width:]):
            odd[index] = f"{len(row)} cells for {width} columns; quote cells that hold a separator"
        elif row == header:
            odd[index] = "repeats the header"
        elif row[0] not in suspects:
            continue
        elif _is_total(row, last=index >= span.stop - 2):
            odd[index] = "a total of other rows"
        elif _is_remark(row) and (len(row) < width or _RULE.fullmatch(_first_text(row))):
            odd[index] = "a comment or ruled line"
    return odd


def _may_start_odd_row(text: str) -> bool:
    label = text.lower().rstrip(":： ")
    return bool(
        text[:1] in "#-=_+:|`"
        or WORDS.pattern("total").fullmatch(label)
        or WORDS.pattern("subtotal").fullmatch(label)
    )
