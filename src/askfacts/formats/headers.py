"""Tell a header from a row of data, and make headers usable."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from askfacts.formats.content import Cell
from askfacts.formats.words import WORDS, plain_header

type Row = Sequence[Cell]

_NUMBER = re.compile(r"[-+−(]?[$€£¥￥]? ?[-+−]?[.,]?\d[\d.,' \u00a0]*(?:[eE][-+]?\d+)? ?[%€元)]?")
_DATE = re.compile(r"\d{1,4}(?:[-/.年]\d\d?[-/.月]\d{0,4}日?|[-/]\d\d?)(?:[T ]\d.*)?")
_YEAR = re.compile(r"(?:1[89]|20)\d\d")
_CODE = re.compile(r"[A-Z\d][A-Z\d_.-]*|[a-z/]+[._:/-]?\d\w*|[^\s@]+@\S+|https?://\S+")
_PADDED = re.compile(r"[\u4e00-\u9fff][ \u3000]+[\u4e00-\u9fff]")
_USUAL_SHARE = 0.8


def text_of(cell: Cell) -> str:
    return "" if cell is None else str(cell).strip()


def texts_of(cells: Sequence[Cell]) -> list[str]:
    try:
        return list(map(str.strip, cells))  # type: ignore[arg-type]
    except TypeError:
        return list(map(text_of, cells))


def filled_in(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if text_of(cell)]


def unpadded(text: str) -> str:
    """Without the spaces that pad a two-character Chinese word to the width of three."""
    return text[0] + text[-1] if _PADDED.fullmatch(text) else text


def shape_of(cell: Cell) -> str | None:
    """Roughly what a cell is: "number", "date", "flag", "text", or None for a gap."""
    text = text_of(cell)
    if not text or text.lower() in WORDS.set("gap"):
        return None
    if text.lower() in ("true", "false"):
        return "flag"
    if _DATE.fullmatch(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) else "text"


def column_of(rows: Iterable[Row], index: int) -> list[Cell]:
    return [row[index] for row in rows if index < len(row)]


def usual_shape(cells: Iterable[Cell]) -> str | None:
    shapes = Counter(filter(None, map(shape_of, cells)))
    if not shapes:
        return None
    shape, count = shapes.most_common(1)[0]
    return shape if count >= _USUAL_SHARE * shapes.total() else "text"


def type_votes(row: Row, below: Sequence[Row]) -> tuple[int, int]:
    """Of the columns of numbers or dates below, how many this row differs from, and matches."""
    differs = matches = 0
    for index, cell in enumerate(row):
        column = column_of(below, index)
        usual, own = usual_shape(column), shape_of(cell)
        if own is None or usual in (None, "text"):
            continue
        # Years head the columns of a wide table.
        lone_year = _YEAR.fullmatch(text_of(cell)) and not any(
            _YEAR.fullmatch(text_of(other)) for other in column
        )
        if own != usual or (lone_year and _count_years(row) > 1):
            differs += 1
        else:
            matches += 1
    return differs, matches


def _count_years(row: Row) -> int:
    return sum(bool(_YEAR.fullmatch(text_of(cell))) for cell in row)


def has_header_word(cell: Cell) -> bool:
    words = plain_header(text_of(cell)).split()
    return 0 < len(words) <= 2 and words[-1] in WORDS.set("header")


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Weigh whether a row is unlike those below it. With no evidence either way, it is a header."""
    below = [other for other in below if other != row]
    if _numbers_its_columns(row, below):
        return True
    differs, matches = type_votes(row, below)
    score = 2 * (differs - matches)
    for index, cell in enumerate(row):
        if shape_of(cell) != "text":
            continue
        text = text_of(cell)
        column = [text_of(other) for other in column_of(below, index) if shape_of(other)]
        if text in column:
            score -= 2
        elif has_header_word(text):
            score += 2
        elif len(column) > 2 and all(map(_CODE.fullmatch, column)):
            alike = _CODE.fullmatch(text) and len(text) in map(len, column)
            score += -1 if alike else 1
    if score == 0 and len(row) > 1:
        # In a list of edges, the first row's names come back in the other column.
        elsewhere = {text_of(cell) for other in below for cell in other}
        return not any(shape_of(cell) and text_of(cell) in elsewhere for cell in row)
    return score >= 0


def _numbers_its_columns(row: Row, below: Sequence[Row]) -> bool:
    """As in "Student, 1, 2, 3, 4"."""
    count = list(map(str, range(1, len(row))))
    counting = [list(map(text_of, other[1:])) == count for other in (row, *below[:1])]
    return len(row) > 3 and shape_of(row[0]) == "text" and counting == [True, False]


def unique_headers(cells: Iterable[Cell]) -> list[str]:
    """Headers on one line each, with blank ones named by position and repeats numbered."""
    headers: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, cell in enumerate(cells, 1):
        base = header = unpadded(" ".join(text_of(cell).split())) or f"column {position}"
        while header in headers:
            repeats[base] += 1
            header = f"{base} {repeats[base] + 1}"
        headers[header] = None
    return list(headers)
