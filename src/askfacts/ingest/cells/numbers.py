"""Numbers as people write them: separators, decimal commas, currencies, scales and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from askfacts.ingest.cells.words import WORDS
from askfacts.text.language import any_of
from askfacts.text.units import convert

_LARGEST_INTEGER = 2**63 - 1  # what a database holds exactly
_LONGEST_NUMBER = 64
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_POINT_OR_THOUSAND = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_ROUND_THOUSAND = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{2}0")
_DIGIT = re.compile(r"\d")
# Leading zeros, a dialling prefix, more digits than a number can hold, or an E with no sign.
_CODE = re.compile(r"0[0-9]+|\+[0-9]{9,}|[0-9]{19,}|[0-9]+E[0-9]+")
_FOOTNOTE = re.compile(r" ?(?:\[\w{1,3}\]|[*†‡]+)+$")
_NO_CENTS = re.compile(r"(?<=\d)([.,])-+(?!\d)")  # 39,-
_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{3}})+"
_WHOLE = r"\d*|" + _GROUPED.format("[ '’]") + "|"
# The last choice is the Indian grouping, 12,34,567.
_WITH_POINT = re.compile(
    rf"({_WHOLE}{_GROUPED.format(',')}|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.(\d*))?"
)
_WITH_COMMA = re.compile(rf"({_WHOLE}{_GROUPED.format('[.]')})(?:,(\d+))?")
_RESTATED = re.compile(r"([^()]*[^()\s]) ?\(([^()]+)\)")
_MARKS = {".": "point", ",": "comma"}


class Numbers(NamedTuple):
    values: dict[str, int | float]
    unit: str | None
    doubtful: list[str]  # numbers whose decimal mark is not settled; they are not in `values`


class _Reading(NamedTuple):
    point: int | float | None  # the value if "." is the decimal mark
    comma: int | float | None
    unit: str | None


def tidy(number: int | float) -> int | float:
    """One spelling for one number, whatever format held it: 18.0 is 18."""
    if isinstance(number, int):
        return number if abs(number) <= _LARGEST_INTEGER else float(number)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def is_code(text: str) -> bool:
    """Whether these digits would be damaged by reading them as a number."""
    return _CODE.fullmatch(text) is not None


def read_plain_numbers(texts: Collection[str], decimal: str | None) -> dict[str, int | float]:
    """Each text's value, if all are like 12 or -3.5 and the point can only start decimals."""
    if not all(map(_PLAIN.fullmatch, texts)):
        return {}
    doubtful = _ROUND_THOUSAND if decimal is None else _POINT_OR_THOUSAND
    if decimal != "." and any(map(doubtful.fullmatch, texts)):
        return {}
    return {text: tidy(float(text)) if "." in text else int(text) for text in texts}


def read_numbers(texts: Collection[str], decimal: str | None) -> Numbers:
    """Read the texts that are numbers, with one decimal mark and one unit for them all.

    `decimal` settles numbers like 1,234 where no other shows the mark. "either" says that the
    file may come from a place that writes decimal commas, so English usage cannot be assumed.
    """
    values: dict[str, int | float] = {}
    twofold: dict[str, _Reading] = {}
    marks: set[str] = set()
    units: dict[str, str] = {}  # of each text that states one
    negative = _negative_side(texts)
    for text in texts:
        plain = _PLAIN.fullmatch(text)
        if plain and not plain[1]:
            values[text] = int(text)
        elif plain and not _POINT_OR_THOUSAND.fullmatch(text):
            values[text] = tidy(float(text))
            marks.add("point")
        elif plain:
            twofold[text] = _Reading(tidy(float(text)), int(text.replace(".", "")), None)
        elif reading := _read(text, negative):
            if reading.unit:
                units[text] = reading.unit
            if reading.point is None and reading.comma is not None:
                values[text] = reading.comma
                marks.add("comma")
            elif reading.point is not None and reading.comma in (None, reading.point):
                values[text] = reading.point
                if reading.comma is None:
                    marks.add("point")
            else:
                twofold[text] = reading
    # A program prints 1.2 beside 950, or 1.200 beside 950.000: this point groups thousands.
    if decimal is None and values and any(_ROUND_THOUSAND.fullmatch(text) for text in twofold):
        decimal = "either"
    if mark := _settle_mark(marks, _MARKS.get(decimal or "", decimal), twofold):
        values.update((text, getattr(reading, mark)) for text, reading in twofold.items())
    return _in_one_unit(values, units, [] if mark else sorted(twofold))


def _in_one_unit(
    values: dict[str, int | float], units: dict[str, str], doubtful: list[str]
) -> Numbers:
    """Convert 300 g beside 5 kg to the commonest unit. $5 beside €5 cannot be added, nor read."""
    counts = Counter(units.values())
    unit = min(counts, key=lambda unit: (-counts[unit], unit), default=None)
    same = {other: _singular(other) == _singular(unit or "") for other in counts}
    if unit and not all(same.values()):
        if doubtful or len(units) < len(values):  # a bare number might be in either
            return Numbers({}, None, [])
        for text, own in units.items():
            converted = values[text] if same[own] else convert(values[text], own, unit)
            if converted is None:
                return Numbers({}, None, [])
            values[text] = tidy(converted)
    return Numbers(values, unit, doubtful)


def _singular(unit: str) -> str:
    return unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()


def _negative_side(texts: Collection[str]) -> frozenset[str]:
    """Debits are negative. Where only some credits are marked, as on a card's bill, those are."""
    debit, credit = WORDS.set("debit"), WORDS.set("credit")
    endings = {text.rstrip(".")[-2:].lower() for text in texts}
    return credit if endings.isdisjoint(debit) and endings - credit else debit


def _settle_mark(seen: set[str], setting: str | None, twofold: Collection[str]) -> str | None:
    if len(seen) == 1:
        return next(iter(seen))
    if setting in ("point", "comma"):
        return setting
    # "1.250 €" is how the places that write decimal commas write a thousand.
    if seen or setting == "either" or any(text.endswith("€") for text in twofold):
        return None
    return "point"


@cache
def _amount_pattern() -> re.Pattern[str]:
    currency = any_of(WORDS.set("currencies"))
    unit = any_of(WORDS.set("units") - WORDS.set("doubtful_units"))
    scale = any_of(WORDS.table("scales"))
    money_scale = any_of(WORDS.table("money_scales"))
    return re.compile(
        rf"(?P<sign>[-+])? ?(?P<currency>{currency})? ?(?P<open>\()?(?P<inner_sign>[-+])?"
        r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.??)(?:e(?P<exponent>[-+]?\d{1,3}))?(?(open)\))"
        rf" ?(?P<scale>{scale}|(?(currency)(?:{money_scale})|(?!)))?"
        rf" ?(?P<unit>{currency}|{unit})?(?P<late_sign>(?<=[.,]\d\d)-)?"
        rf"(?: ?(?P<side>{any_of(WORDS.set('debit') | WORDS.set('credit'))})\.?)?",
        re.IGNORECASE,
    )


def _read(text: str, negative: Collection[str]) -> _Reading | None:
    if len(text) > _LONGEST_NUMBER:
        return None
    if not _DIGIT.search(text):  # the accounting format shows zero as "$ -"
        sign = text.replace("-", "", 1).strip()
        return _Reading(0, 0, sign) if sign != text and sign in WORDS.set("currencies") else None
    if (restated := _RESTATED.fullmatch(text)) and _is_conversion(restated, negative):
        text = restated[1]
    text = _NO_CENTS.sub(r"\g<1>00", _FOOTNOTE.sub("", text)) or text
    if not text.isascii():
        if re.search(r"\d[²³¹⁰-₉¼-¾⅐-⅞]", text):  # folding would turn 10² into 102
            return None
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    bracketed = text[0] == "(" and text[-1] == ")"  # an accountant's minus
    found = _amount_pattern().fullmatch(text[1:-1] if bracketed else text)
    if not found:
        return None
    unit = found["currency"] or found["unit"]
    if found["unit"] and len(unit) == 1 and unit.isupper():  # 5G, 12M and 3L are names or sizes
        return None
    factor = Decimal(10) ** int(found["exponent"] or 0)
    if scale := (found["scale"] or "").lower():
        factor *= WORDS.table("scales").get(scale) or WORDS.table("money_scales")[scale]
    signed = "-" in found.group("sign", "inner_sign", "late_sign")
    if signed or bracketed or found["open"] or (found["side"] or "").lower() in negative:
        factor = -factor
    point = _value(_WITH_POINT, found["digits"], factor)
    comma = _value(_WITH_COMMA, found["digits"], factor)
    return None if point is None and comma is None else _Reading(point, comma, unit)


def _is_conversion(restated: re.Match[str], negative: Collection[str]) -> bool:
    """Whether one is the other in another unit, as in "7.3 km (4.5 mi)"."""
    ours, theirs = _read(restated[1], negative), _read(restated[2], negative)
    if not (ours and theirs and ours.unit and theirs.unit) or ours.unit == theirs.unit:
        return False
    return convert(1, ours.unit, theirs.unit) is not None


def _value(pattern: re.Pattern[str], digits: str, factor: Decimal) -> int | float | None:
    found = pattern.fullmatch(digits)
    if not found:
        return None
    whole = re.sub(r"\D", "", found[1])
    exact = Decimal(f"{whole or 0}.{found[2] or 0}") * factor
    if not math.isfinite(exact):
        return None
    return tidy(int(exact) if exact == exact.to_integral_value() else float(exact))
