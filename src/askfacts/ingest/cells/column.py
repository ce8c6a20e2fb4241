"""Give a whole column one type. Each distinct cell is read once."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, cast

from askfacts.facts import InputError, Value, ValueType
from askfacts.formats.content import Cell
from askfacts.formats.headers import unpadded
from askfacts.formats.words import plain_header
from askfacts.ingest.cells.dates import (
    is_recent_day,
    is_unix_day,
    read_dates,
    read_numeric_date,
    read_numeric_months,
)
from askfacts.ingest.cells.lists import split_lists
from askfacts.ingest.cells.numbers import is_code, read_numbers, read_plain_numbers, tidy
from askfacts.ingest.cells.units import header_unit
from askfacts.ingest.cells.words import WORDS
from askfacts.text.clocks import read_clocks

_FITTING_SHARE = 0.7  # of a column's cells, for it to take their type
_SAMPLE = 200  # distinct cells tried before a whole column is read as one type
_DIGIT = re.compile(r"\d")
_NUMBERS = re.compile(r"\d\w*(?:(?:, |[;|、，] ?)\d\w*)+")
# How exports keep a spreadsheet from dropping zeros: ="0230" and '0230.
_GUARDED = re.compile(r"""="([^"]*)"|'(0\d+|\d{12,})""")


@dataclass(slots=True)
class Typed:
    type: ValueType
    values: list[Value | list[Value] | None]  # one for each cell
    unit: str | None = None
    undecided: str | None = None  # why some cells were left as text, and what settles it


class _Reading(NamedTuple):
    type: ValueType
    values: Mapping[str, Value]
    unit: str | None = None
    undecided: str | None = None


def type_column(
    header: str,
    cells: Sequence[Cell],
    declared: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> Typed:
    """Type a column's cells. A gap becomes None, and a stray cell that does not fit stays text.

    `declared` is a `ValueType` that overrides the guess; cells declared text are never split.
    `date_order` ("dmy", "mdy", "ymd") and `decimal` ("." or ",") settle cells with two readings.
    """
    return _column(header, declared, date_order, decimal).type(cells, may_split=True)


def type_values(
    header: str,
    values: Sequence[Cell],
    declared: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> Typed:
    """As `type_column`, for single values in no order: none is split into a list."""
    column = _column(header, declared, date_order, decimal)
    return replace(column, unordered=True).type(values, may_split=False)


def is_wording(text: str) -> bool:
    """Whether no column could take this for a number, a date, a flag or a gap."""
    text = clean(text)
    bare = text.replace("-", "", 1).strip()
    return bool(bare) and not (
        _DIGIT.search(text)
        or text in WORDS.set("missing")
        or any(text.lower() in WORDS.set(key) for key in ("vague", "true", "false"))
        or bare in WORDS.set("currencies")
    )


def _column(
    header: str, declared: str | None, date_order: str | None, decimal: str | None
) -> _Column:
    if date_order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f'"{header}" has date_order = "{date_order}"; use "dmy", "mdy" or "ymd"')
    if decimal not in (None, ".", ",", "point", "comma", "either"):
        raise InputError(f'"{header}" has decimal = "{decimal}"; use "." or ","')
    stated = ValueType(declared) if declared and declared != ValueType.THING else None
    return _Column(header, stated, date_order, decimal)


@dataclass(frozen=True, slots=True)
class _Column:
    header: str
    declared: ValueType | None
    date_order: str | None
    decimal: str | None
    unordered: bool = False  # so the sample of its cells must not depend on their order

    def type(self, cells: Sequence[Cell], may_split: bool) -> Typed:
        classes = set(map(type, cells)) - {type(None)}
        if list in classes:
            return self._type_lists(cells)
        if self.declared in (None, ValueType.NUMBER) and (plain := self._plain(cells, classes)):
            return Typed(ValueType.NUMBER, list(map(plain.get, cells)), header_unit(self.header))
        # Among text, a number that its format typed is never read again: 1.234 is no thousand.
        exact: dict[str, Value] = {}
        if float in classes:
            exact = {str(tidy(c)): tidy(c) for c in set(cells) if isinstance(c, float)}
        if not classes <= {str}:
            cells = [_as_text(cell) for cell in cells]
        counts, spellings = _count(cast("Sequence[str | None]", cells))
        reading = (replace(self, decimal=".") if exact else self)._read(counts)
        if exact and reading.type is ValueType.NUMBER:
            reading = reading._replace(values={**reading.values, **exact})
        # Where most cells hold one number, those that hold several are no strays.
        strays = (text for text in counts if text not in reading.values)
        may_list = reading.type is ValueType.TEXT or (
            reading.type is ValueType.NUMBER and any(map(_NUMBERS.fullmatch, strays))
        )
        if may_list and may_split and counts and self.declared is None:
            lists = split_lists(self.header, counts.keys())
            if lists:
                return self._type_lists([lists.get(spellings.get(cell, "")) for cell in cells])
        gaps = _gaps(counts, reading)
        final: dict[object, Value] = {
            cell: reading.values.get(text, text)
            for cell, text in spellings.items()
            if text not in gaps
        }
        return Typed(reading.type, list(map(final.get, cells)), reading.unit, reading.undecided)

    def _type_lists(self, cells: Sequence[Cell]) -> Typed:
        lists = [cell if isinstance(cell, list) else [cell] for cell in cells]
        typed = self.type([item for items in lists for item in items], may_split=False)
        flat = cast("Iterator[Value | None]", iter(typed.values))
        kept = ([v for v in islice(flat, len(items)) if v is not None] for items in lists)
        values = [items[0] if len(items) == 1 else items or None for items in kept]
        return Typed(typed.type, values, typed.unit, typed.undecided)

    def _plain(self, cells: Sequence[Any], classes: Collection[object]) -> dict[Any, Value]:
        """The fast path: each cell's value, if all are plain numbers and not flags or dates."""
        if self._header_is("date_header") or self._header_is("month_header") or bool in classes:
            return {}
        distinct = set(cells) - {None, ""}
        if not self.declared and self._are_day_counts(distinct):
            return {}
        numbers: dict[Any, Any] = {}
        if str not in classes:
            if not any(isinstance(cell, int) and abs(cell) >= 10**18 for cell in distinct):
                numbers = {cell: tidy(cell) for cell in distinct if math.isfinite(cell)}
        elif len(classes) == 1 and not self._are_codes(distinct):
            numbers = read_plain_numbers(distinct, self.decimal)
        return {} if all(number in (0, 1) for number in numbers.values()) else numbers

    def _are_day_counts(self, cells: Collection[object]) -> bool:
        """Whether numbers are dates though no header says so. One or two may be chance."""
        recent = self._header_is("event_header") and all(map(is_recent_day, cells))
        return len(cells) > 2 and (recent or all(map(is_unix_day, cells)))

    def _are_codes(self, texts: Collection[str]) -> bool:
        """Version 1.10 is not 1.1."""
        if not self._header_is("code_header"):
            return False
        parts = {text.partition(".")[2] for text in texts if "." in text}
        return len(set(map(len, parts))) > 1 and any(part.endswith("0") for part in parts)

    def _header_is(self, pattern: str) -> bool:
        return WORDS.pattern(pattern).search(plain_header(self.header)) is not None

    def _read(self, counts: Mapping[str, int]) -> _Reading:
        text = _Reading(ValueType.TEXT, {})
        readers = {
            ValueType.BOOLEAN: self._read_flags,
            ValueType.DATE: self._read_dates,
            ValueType.NUMBER: self._read_numbers,
        }
        vague = WORDS.set("vague") - WORDS.set("false")
        texts = [cell for cell in counts if cell.lower() not in vague]
        if self.declared:
            return readers[self.declared](texts) if self.declared in readers else text
        stride = len(texts) // _SAMPLE
        sample = (sorted(texts) if self.unordered and stride > 1 else texts)[:: stride or 1]
        for reader in readers.values():
            if len(texts) > _SAMPLE and not reader(sample).values:
                continue
            reading = reader(texts)
            if reading.values and _fits(reading, texts, counts):
                return reading
        return text

    def _read_flags(self, texts: Collection[str]) -> _Reading:
        words = dict.fromkeys(WORDS.set("true"), True) | dict.fromkeys(WORDS.set("false"), False)
        flags = {text: words[text.lower()] for text in texts if text.lower() in words}
        digits = {text: text[0] == "1" for text in texts if text in ("0", "1", "0.0", "1.0")}
        named = self._header_is("flag_header")
        if self.declared:
            return _Reading(ValueType.BOOLEAN, flags | digits)
        both = len({*flags.values(), *digits.values()}) == 2
        if flags:
            # A lone F, N or NO is a sex, a direction or Norway.
            plain = both or named or any(len(text) > 1 and text != "NO" for text in flags)
        else:
            plain = named or (both and not self._header_is("amount_header"))
        strays = [text for text in texts if text not in flags and text not in digits]
        if not plain or any(text.lower() not in WORDS.set("vague") for text in strays):
            return _Reading(ValueType.BOOLEAN, {})
        return _Reading(ValueType.BOOLEAN, flags | digits)

    def _read_dates(self, texts: Collection[str]) -> _Reading:
        numeric = {text for text in texts if text.removeprefix("-").replace(".", "", 1).isdecimal()}
        spelled = [text for text in texts if text not in numeric]
        values, doubtful = read_dates(spelled, self.date_order, self._header_is("past_header"))
        dated = self.declared or self._header_is("date_header") or self._are_day_counts(numeric)
        if dated or values:
            days = (text for text in numeric if dated or len(text) == 8)
            values.update((text, iso) for text in days if (iso := read_numeric_date(text)))
        if dated or self._header_is("month_header"):
            months = read_numeric_months(numeric)
            values |= months if values or len(months) == len(numeric) else {}
        digits = filter(str.isdecimal, numeric)
        if values or doubtful or self.declared:
            values.update((text, text) for text in digits if len(text) == 4 and text[0] in "12")
        undecided = None
        if doubtful:
            values.update((text, text) for text in doubtful)
            undecided = (
                f'"{self.header}" has dates like {doubtful[0]} that may put the day or the month '
                'first; set date_order = "dmy" or "mdy" for this column in a mapping (--mapping)'
            )
        return _Reading(ValueType.DATE, values, None, undecided)

    def _read_numbers(self, texts: Collection[str]) -> _Reading:
        if not self.declared and (any(map(is_code, texts)) or self._are_codes(texts)):
            return _Reading(ValueType.NUMBER, {})
        counts, pattern = read_clocks([text for text in texts if ":" in text])
        if 2 * len(counts) > len(texts) and (self.declared or not self._header_is("pair_header")):
            return _Reading(ValueType.NUMBER, {t: tidy(c) for t, c in counts.items()}, pattern)
        numbers, unit, doubtful = read_numbers(texts, self.decimal)
        if not self.declared and self._header_is("code_header") and len(numbers) < len(texts):
            return _Reading(ValueType.NUMBER, {})  # 224 and 224B are both room numbers
        values = cast("dict[str, Value]", numbers)
        undecided = None
        if doubtful:
            values.update((text, text) for text in doubtful)
            undecided = (
                f'"{self.header}" has numbers like {doubtful[0]} whose mark may start decimals or '
                'group thousands; set decimal = "." or "," for this column in a mapping (--mapping)'
            )
        return _Reading(ValueType.NUMBER, values, unit or header_unit(self.header), undecided)


def _as_text(cell: Cell) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int):
        return str(cell)
    number = cast("float", cell)
    if not math.isfinite(number):
        return None
    return str(tidy(number))


def clean(text: str) -> str:
    """Text without the differences that no one can see."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\u00a0", " ").strip("\ufeff\u200b")
        text = unpadded(text.strip())
    text = text.strip().rstrip("\0")
    if text[:1] in "='" and (guarded := _GUARDED.fullmatch(text)):
        return guarded[2] or guarded[1].strip()
    return text


def _count(cells: Sequence[str | None]) -> tuple[dict[str, int], dict[object, str]]:
    """How often each trimmed text occurs, and the trimmed text of each cell that is not a gap."""
    missing = WORDS.set("missing")
    counts: dict[str, int] = {}
    spellings: dict[object, str] = {}
    for cell, count in Counter(cells).items():
        if cell and (text := clean(cell)) and text not in missing:
            spellings[cell] = text
            counts[text] = counts.get(text, 0) + count
    return counts, spellings


def _fits(reading: _Reading, texts: Collection[str], counts: Mapping[str, int]) -> bool:
    vague = WORDS.set("vague")
    strays = [text for text in texts if text not in reading.values and text.lower() not in vague]
    fitting = sum(counts[text] for text in reading.values)
    stray_cells = sum(counts[text] for text in strays)
    if len(strays) == 1 and len(reading.values) > 1:  # one word for a gap: "free", "pending"
        return fitting >= stray_cells
    return fitting >= _FITTING_SHARE * (fitting + stray_cells)


def _gaps(texts: Collection[str], reading: _Reading) -> set[str]:
    """The texts that mean "no value" in this column, though they may not in another."""
    if reading.type is not ValueType.TEXT:
        vague = WORDS.set("vague")
        return {text for text in texts if text not in reading.values and text.lower() in vague}
    gaps = {text for text in WORDS.set("missing_code") if text in texts}
    if "+" in texts:
        gaps.discard("-")
    if "NA" in gaps and 2 * sum(len(text) <= 5 and text.isupper() for text in texts) > len(texts):
        gaps.discard("NA")  # Namibia, or North America
    return gaps
