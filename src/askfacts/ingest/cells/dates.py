"""Dates in their usual spellings, with day and month order settled for a whole column."""

import re
import unicodedata
from collections.abc import Collection
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from askfacts.ingest.cells.words import WORDS
from askfacts.text.language import any_of

_LONGEST_DATE = 64
_ISO = re.compile(
    r"([0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"(?:[T ]((?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9])(?:\.[0-9]+)?(?:Z|[-+][0-9:]{2,5})?)?"
)
_DIGIT = re.compile(r"\d")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]) ?(\d{1,2})\2 ?(\d{1,2})\.?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})")
_YEAR_MONTH = re.compile(r"(?P<year>[12]\d{3})(?:-(?=\d\d)|/)(?P<month>\d{1,2})")
_MONTH_YEAR = re.compile(r"(?P<month>\d{1,2})[/-](?P<year>(?:19|20)\d\d)")
_SEASON = re.compile(r"\d\d(\d\d)[-/](\d\d)")
_UNIX_DAY = re.compile(r"-?[0-9]{8,13}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)


class Dates(NamedTuple):
    values: dict[str, str]
    doubtful: list[str]  # dates whose day and month order is not settled; not in `values`


def read_dates(texts: Collection[str], order: str | None, past: bool = False) -> Dates:
    """Read the texts that are dates, as ISO text. A time keeps its clock and loses its zone.

    With `past`, as for dates of birth, a two-digit year is never one still to come.
    """
    values: dict[str, str] = {}
    twofold: dict[str, dict[str, str]] = {}
    seen: set[str] = set()
    for text in texts:
        if iso := _ISO.fullmatch(text):
            try:
                date.fromisoformat(iso[1])
            except ValueError:
                continue
            values[text] = iso[1] if iso[2] in (None, "00:00:00") else f"{iso[1]}T{iso[2]}"
            continue
        readings = _readings(text, order) if len(text) <= _LONGEST_DATE else {}
        if len(set(readings.values())) > 1:
            twofold[text] = readings
        elif readings:
            values[text] = next(iter(readings.values()))
            if len(readings) == 1:
                seen.update(readings.keys() - {"any"})
    if values and all(map(_is_season, values)):
        return Dates({}, [])
    if len(seen) == 1:
        order = next(iter(seen))
    elif order is None and not seen and all(text[:3].count(".") for text in twofold):
        order = "dmy"  # the places that put the month first do not write dates with dots
    values.update((text, both[order]) for text, both in twofold.items() if order in both)
    this_year = str(date.today().year)
    for text, read in values.items() if past else ():
        if read[:4] > this_year and read[:4] not in text and text.isascii():
            values[text] = "19" + read[2:]
    return Dates(values, sorted(twofold.keys() - values.keys()))


def read_numeric_date(text: str) -> str | None:
    """A date that looks like a number: 20240131, a spreadsheet's 45322 or Unix time."""
    if re.fullmatch(r"[12][0-9]{7}", text):
        return _iso(text[:4], text[4:6], text[6:])
    if re.fullmatch(r"[1-6][0-9]{4}(?:\.[0-9]+)?", text):
        moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    elif is_unix_day(text) or re.fullmatch(r"1[0-9]{12}", text):  # any time from 2001 to 2033
        moment = _UNIX_EPOCH + timedelta(seconds=int(text) // 1000)
    elif re.fullmatch(r"1[0-9]{9}", text):
        moment = _UNIX_EPOCH + timedelta(seconds=int(text))
    else:
        return None
    return moment.isoformat().removesuffix("T00:00:00")


def is_recent_day(cell: object) -> bool:
    """Whether this may be a spreadsheet's count of days for a date from 2009 to 2036."""
    return re.fullmatch(r"4[0-9]{4}", str(cell)) is not None


def is_unix_day(cell: object) -> bool:
    """Whether this is a midnight in milliseconds, as pandas writes a date to JSON."""
    return bool(_UNIX_DAY.fullmatch(text := str(cell))) and int(text) % 86_400_000 == 0


def read_numeric_months(texts: Collection[str]) -> dict[str, str]:
    """The months that look like numbers: 202401 and 2024.01."""
    padded = any(text[4:6] == ".0" for text in texts)  # beside 1990.03, 1990.1 has lost a zero
    whole = {text: f"{text}0" if padded and text[4:] == ".1" else text for text in texts}
    return {
        text: iso
        for text, digits in whole.items()
        if re.fullmatch(r"(?:19|20)[0-9]{2}\.?[01][0-9]", digits)
        and (iso := _iso(digits[:4], digits[-2:], None))
    }


def _is_season(text: str) -> bool:
    """Whether this may be two years, as 2010-11 is."""
    found = _SEASON.fullmatch(text)
    return found is not None and int(found[1]) + 1 == int(found[2])


@cache
def _time_pattern() -> re.Pattern[str]:
    half = any_of(WORDS.set("morning") | WORDS.set("afternoon"))
    return re.compile(
        rf"(?:(?P<before>{half}) ?|(?<=\d)t|(?<![\d:]))"
        r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
        rf" ?(?P<after>{half})? ?(?:z|utc|gmt|[a-z]{{1,2}}[sd]?t\b)? ?(?:[-+]\d\d:?(?:\d\d)?)?"
    )


@cache
def _months() -> dict[str, int]:
    lines = WORDS.list("months")
    return {name: index % 12 + 1 for index, line in enumerate(lines) for name in line.split()}


def _readings(text: str, order: str | None) -> dict[str, str]:
    """Each order in which the text is a date, "any" if order plays no part, with that date."""
    text = WORDS.pattern("date_filler").sub(" ", unicodedata.normalize("NFKC", text).lower())
    if not text.isascii():
        for numeral, digit in WORDS.list("date_numerals"):
            text = re.sub(numeral, digit, text)
    if not _DIGIT.search(text):
        return {}
    clock = (0, 0, 0)
    if time := _time_pattern().search(text):
        hour = int(time["hour"])
        if half := time["before"] or time["after"]:
            hour = hour % 12 + 12 * (half in WORDS.set("afternoon"))
        clock = (hour, int(time["minute"]), int(time["second"] or 0))
        text = f"{text[: time.start()]} {text[time.end() :]}"
    found = {
        name: _iso(*parts, clock=clock) for name, parts in _parts(text.strip(" ,"), order).items()
    }
    return {name: iso for name, iso in found.items() if iso}


def _parts(text: str, order: str | None) -> dict[str, tuple[str, str | None, str | None]]:
    """(year, month, day) for each order that the spelling allows."""
    if found := _YEAR_FIRST.fullmatch(text):
        return {"any": (found[1], found[3], found[4])}
    if found := _YEAR_LAST.fullmatch(text):
        first, mark, second, last = found.groups()
        if len(last) == 2 and mark != "/" and len(first + second) < 4:
            return {}  # a version or a score: 1.2.10, 9-3-12
        if len(last) == 2 and order == "ymd":
            return {"any": (first, second, last)}
        return {"dmy": (last, second, first), "mdy": (last, first, second)}
    if found := _YEAR_MONTH.fullmatch(text) or _MONTH_YEAR.fullmatch(text):
        return {"any": (found["year"], found["month"], None)}
    if found := WORDS.pattern("date_pattern").fullmatch(text):
        return {"any": (found[1], found[2], found[3])}
    words = re.findall(r"\d+|[^\d\s,./'-]+", text)
    numbers = [word for word in words if word.isdecimal()]
    names = [word for word in words if not word.isdecimal()]
    if len(names) != 1 or names[0] not in _months():
        return {}
    month = str(_months()[names[0]])
    match [len(number) for number in numbers]:
        case [4]:
            return {"any": (numbers[0], month, None)}
        case [2] if text == f"{names[0]}-{numbers[0]}":  # a spreadsheet's Jan-24; a day is 24-Jan
            return {"any": (numbers[0], month, None)}
        case [4, 1 | 2]:
            return {"any": (numbers[0], month, numbers[1])}
        case [1 | 2, 2 | 4]:
            return {"any": (numbers[1], month, numbers[0])}
    return {}


def _iso(
    year: str, month: str | None, day: str | None, clock: tuple[int, int, int] = (0, 0, 0)
) -> str | None:
    number = int(year)
    if len(year) == 2:
        number += 1900 if number >= 50 else 2000  # the rule of RFC 5280
    try:
        text = datetime(number, int(month or 1), int(day or 1), *clock).isoformat()
    except ValueError:
        return None
    return text.removesuffix("T00:00:00") if day else text[: 7 if month else 4]
