"""CSV, TSV and other delimited text."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any

from askfacts.facts import InputError
from askfacts.formats.content import Table
from askfacts.formats.grid import RULE, tables_in
from askfacts.formats.headers import has_header_word, shape_of
from askfacts.formats.limits import MAX_CELL, check_padding, too_long
from askfacts.formats.rows import Rows
from askfacts.formats.source import Blocks, Source, blocks_of

_SEPARATORS = "\t;|,，"  # the first wins a tie, for a comma is the likeliest inside a cell
_NO_SEPARATOR = "\x1f"
_SAMPLE_CHARACTERS = 2**17
_SAMPLE_ROWS = 200
_BATCH = 1024  # rows
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?(?:\r\n?|\n)')  # Excel's own hint, which it hides
_WEB_PAGE = re.compile(r"\s*<(?:!doctype html|html)\b", re.IGNORECASE)
_COLONS = re.compile("::")
_ALIGNING = re.compile(r"(?<=\S) {2,}(?=\S)")
_DECIMAL = re.compile(r"-?\d[\d. \u00a0]*(?:,\d+)?(?: ?[%€])?")


def read_delimited(source: Source) -> list[Table]:
    blocks = source.blocks()
    text = next(blocks(), "")
    if gap := _odd_separator(text):
        blocks, text = _edited(blocks, partial(gap.sub, "\t")), gap.sub("\t", text)
    if _WEB_PAGE.match(text):  # as a download gives when it wants a sign-in
        raise InputError(f"{source}: this is a web page, not a table; download the data again")
    if hint := _SEPARATOR_LINE.match(text):
        separator, blocks = hint[1], _restarted(blocks, text[hint.end() :])
    elif found := find_separator(text, certain=source.suffix in (".csv", ".tsv", ".tab")):
        separator = found
    else:
        raise InputError(
            f"{source}: its lines do not split into columns; if it is a table, name it .csv"
        )
    rows, numbers = _read_rows(str(source), blocks, separator)
    if inner := _separator_within(rows):
        lines = blocks_of("\n".join(map(str, rows.column(0))))
        rows, found_at = _read_rows(str(source), lines, inner)
        separator, numbers = inner, [numbers[number - 1] for number in found_at]
    elif separator == "," and _is_one_column(rows, numbers):
        rows, numbers = _read_rows(str(source), blocks, _NO_SEPARATOR)
    if not rows:
        raise InputError(f"{source}: the file is empty; add a header and rows, or leave it out")
    held = rows.width * (len(rows) - len(rows.ragged)) + sum(map(len, rows.ragged.values()))
    check_padding(str(source), rows.widest() * len(rows), held)
    tables = tables_in(source.stem, rows, numbers)
    for table in tables:
        # Semicolons hint at decimal commas; between commas, "1,5" may as well be a list.
        if (separator, table.decimal) in ((";", None), (",", ",")):
            table.decimal = "either"
    return tables


def _edited(blocks: Blocks, edit: Callable[[str], str]) -> Blocks:
    return lambda: map(edit, blocks())


def _restarted(blocks: Blocks, first: str) -> Blocks:
    return lambda: chain([first], islice(blocks(), 1, None))


def _odd_separator(text: str) -> re.Pattern[str] | None:
    """Double colons or aligning spaces, if these split every line alike."""
    sample = text[:_SAMPLE_CHARACTERS]
    whole = sample.splitlines()[: -1 if len(sample) < len(text) else None]
    lines = [line for line in whole[:_SAMPLE_ROWS] if line.strip() and not RULE.fullmatch(line)]
    if "\t" in sample or len(lines) < 3:
        return None
    for gap in (_COLONS, _ALIGNING):
        counts = {len(gap.findall(line)) for line in lines}
        # Another separator before the first gap, or anywhere among spaces, is the real one.
        rival = re.search(f"[{_SEPARATORS}]", lines[0].partition("::")[0])
        if len(counts) == 1 and min(counts) > (gap is _COLONS) and not rival:
            return gap
    return None


def is_table(text: str) -> bool:
    """Whether the start of a file that need not hold a table does."""
    gap = _odd_separator(text)
    return find_separator(gap.sub("\t", text) if gap else text, certain=False) is not None


def _separator_within(rows: Rows) -> str | None:
    """A spreadsheet that expects another separator saves each whole line as one cell."""
    if len(rows) < 2 or any(any(row[1:]) or "\n" in str(row[0]) for row in rows):
        return None
    inner = find_separator("\n".join(str(row[0]) for row in rows[:_SAMPLE_ROWS]), certain=False)
    header = str(rows[0][0])
    if inner in (None, " ") or f"{inner} " in header or shape_of(header) != "text":
        return None
    return inner if inner and inner in header else None


def _is_one_column(rows: Rows, numbers: Sequence[int]) -> bool:
    """Whether the commas belong to the cells, under a header that has none."""
    if len(rows) < 3 or len(rows[0]) > 1 or numbers[1] > numbers[0] + 1:
        return False
    header = str(rows[0][0])
    decimals = all(_DECIMAL.fullmatch(",".join(map(str, row))) for row in islice(rows, 1, None))
    ragged = len(header.split()) == 1 and any(len(row) == 1 for row in islice(rows, 1, None))
    short = len(header.split()) <= 2 and header[0].isalpha()
    return (decimals and short) or (ragged and has_header_word(header))


def find_separator(text: str, certain: bool) -> str | None:
    """The separator that gives most lines the same number of cells.

    Unless it is `certain` that the text is a table, nearly all lines must agree.
    """
    sample = text[:_SAMPLE_CHARACTERS]
    scores = {separator: _agreement(sample, separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=lambda separator: scores[separator])
    if scores[best][0] >= (0.5 if certain else 0.75):
        return best
    if not certain:
        return " " if _agreement(sample, " ")[0] == 1 else None
    return best if best in sample.lstrip().partition("\n")[0] else ","


def _agreement(sample: str, separator: str) -> tuple[float, int]:
    """The share of rows that have the commonest width above one, and that width."""
    quote = None if separator == "\t" and '"\t' not in sample else '"'
    lines = io.StringIO(sample, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar=quote)
    with _cell_limit():
        rows = [row for row in islice(reader, _SAMPLE_ROWS) if "".join(row).strip()]
    rows = [row for row in rows if not RULE.fullmatch("".join(row))]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (separator == " " and len(rows) < 3):
        return 0, 0
    width, count = widths.most_common(1)[0]
    # A quote left inside a cell shows that the split was made in the wrong place.
    torn = sum(any(cell.endswith('"') and cell.count('"') == 1 for cell in row) for row in rows)
    return (count - torn / 2) / len(rows), width


@contextmanager
def _cell_limit() -> Iterator[None]:
    previous = csv.field_size_limit(MAX_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(previous)


def _read_rows(where: str, blocks: Blocks, separator: str) -> tuple[Rows, Sequence[int]]:
    """Parse with standard quoting, or else in the one other way that writers of such files use."""
    try:
        rows, numbers, multiline = _parse(where, blocks, delimiter=separator, strict=True)
        # A tab-separated file may never quote, and a lone quote would then swallow whole rows.
        if separator != "\t" or not multiline or not _swallowed(rows):
            return rows, numbers
        del rows
    except InputError:
        if separator != "\t":
            escape = "\\" if any('\\"' in block for block in blocks()) else None
            rows, numbers, multiline = _parse(where, blocks, delimiter=separator, escapechar=escape)
            if multiline and not escape:
                raise
            return rows, numbers
    return _parse(where, blocks, delimiter=separator, quoting=csv.QUOTE_NONE)[:2]


def _swallowed(rows: Rows) -> bool:
    return any("\t" in str(cell) and "\n" in str(cell) for row in rows for cell in row)


def _parse(where: str, blocks: Blocks, **dialect: Any) -> tuple[Rows, Sequence[int], bool]:
    """The rows that are not empty, their numbers, and whether any spans several lines."""

    def start() -> Any:
        # The added line lets an unclosed quote on the last one show as a row of several lines.
        texts = (io.StringIO(block, newline="") for block in chain(blocks(), ["\n"]))
        return csv.reader(chain.from_iterable(texts), skipinitialspace=True, **dialect)

    reader, rows, numbers = start(), Rows(), array("q")
    done = 0

    def batches() -> Iterator[list[list[str]]]:
        nonlocal done
        while batch := list(islice(reader, _BATCH)):
            numbered: Sequence[int] = range(done + 1, done + len(batch) + 1)
            done += len(batch)
            if not (all(batch) and all(map(str.strip, map(itemgetter(0), batch)))):
                filled = ["".join(row).strip() for row in batch]
                batch, numbered = [*compress(batch, filled)], [*compress(numbered, filled)]
            check_padding(where, rows.width * len(batch), sum(map(len, batch)))
            numbers.extend(numbered)
            yield batch

    with _cell_limit():
        try:
            rows.read(batches())
        except UnicodeEncodeError:
            raise InputError(f"{where}: text holds half a character; remove it") from None
        except csv.Error as error:
            place = f"{where} line {_failing_line(start())}"
            if "field limit" in str(error):
                raise too_long(place) from None
            raise InputError(
                f'{place}: a quote is not closed; write a " inside a cell as ""'
            ) from None
    return rows, numbers, reader.line_num > done


def _failing_line(reader: Any) -> int:
    """Where the row that cannot be read begins."""
    line = 0
    with suppress(csv.Error):
        for _ in reader:
            line = reader.line_num
    return line + 1
