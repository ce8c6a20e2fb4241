"""Dates and spans of time, found by each language's patterns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from askfacts.facts import Period
from askfacts.text.language import LANGUAGES, any_of, language, word_table
from askfacts.text.numerals import small_numeral, whole_number

_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12, "decade": 120, "century": 1200}
_LEAP = 2000  # stands in for a year that is not given
_FIELD = re.compile(r"\{([a-z_]+)\}")


class Dated(NamedTuple):
    start: int  # character offsets, half-open
    end: int
    form: str  # the key of the pattern in a language's `periods` table
    period: Period
    lacks: str = ""  # "year" or "month", if the period has only a stand-in for that


def periods_in(text: str, today: date) -> Iterator[Dated]:
    """Every reading of every period in normalised text."""
    for code in LANGUAGES:
        if text.isascii() and not any(map(str.isascii, language(code)["intervals"])):
            continue
        for form, pattern in _patterns(code):
            for found in pattern.finditer(text):
                # Not every match is a date: 31 February, or the 14th month.
                with suppress(ValueError, OverflowError):
                    own, _, lacks = form.partition("_without_")
                    for period in _read(own, found.groupdict(), today):
                        yield Dated(*found.span(), own, period, lacks)


def whole_year(year: int) -> Period:
    return interval("year", date(year, 1, 1))


@cache
def _patterns(code: str) -> list[tuple[str, re.Pattern[str]]]:
    words = language(code)
    digit = rf"[\d{''.join(words.get('digits', ''))}]"
    small = small_numeral(code)
    this_or_that_year = [
        *(word for word, (unit, _) in words["relative_periods"].items() if unit == "year"),
        *(f"{shift} {word}" for shift in words["shifts"] for word in _words_for("year", code)),
    ]
    fields = {
        "year": rf"{digit}{{4}}|{any_of(this_or_that_year)}",
        "short_year": rf"{digit}{{2}}" if code == "en" else small,
        "early_year": rf"{digit}{{1,4}}",
        "month": small,
        "month_name": any_of(words.get("months", ())),
        "day": small,
        "part": rf"{small}|{any_of(words['period_parts'])}",
        "decade_name": any_of(words.get("decades", ())),
        "century": small,
        "count": rf"\d{{1,4}}|{small}",
        "shift": any_of(words["shifts"]),
        "interval": any_of(words["intervals"]),
        "name": any_of(words["relative_periods"]),
        "holiday": any_of(words["holidays"]),
    }
    return [
        (form, re.compile(rf"(?<![a-z])(?<!{digit})(?:{body})(?!(?<=[a-z\d])[a-z\d])"))
        for form, templates in (words["periods"] | {"named": ["{name}"]}).items()
        for template in templates
        for body in [_FIELD.sub(lambda field: f"(?P<{field[1]}>{fields[field[1]]})", template)]
    ]


def _words_for(unit: str, code: str) -> list[str]:
    return [word for word, meaning in language(code)["intervals"].items() if meaning == unit]


def _read(form: str, fields: dict[str, str], today: date) -> Iterator[Period]:
    if "name" in fields:
        unit, shift = word_table("relative_periods")[fields["name"]]
        yield interval(unit, today, shift)
    elif "interval" in fields:
        yield _relative(form, fields, today)
    elif form == "century":
        # As most people mean it: the 20th century is the 1900s.
        yield interval(form, date(max((_number(fields["century"]) - 1) * 100, 1), 1, 1))
    elif form == "decade":
        for year in _years(fields, today, either_century=True):
            if year % 10 == 0:
                yield interval(form, date(year, 1, 1))
            if year % 100 == 0 and "year" in fields:
                yield interval("century", date(year, 1, 1))
    else:
        named = word_table("holidays").get(fields.get("holiday", ""))
        month, day = named or (_month(form, fields), _number(fields.get("day", "1")))
        is_dated = not fields.keys().isdisjoint(("year", "early_year", "short_year"))
        yield interval(form, date(_years(fields, today)[0] if is_dated else _LEAP, month, day))


def _relative(form: str, fields: dict[str, str], today: date) -> Period:
    unit = word_table("intervals")[fields["interval"]]
    if form == "shifted":
        return interval(unit, today, word_table("shifts")[fields["shift"]])
    count = _number(fields.get("count", "1"))
    if form == "ago":
        return interval(unit, today, -count)
    first, last = sorted([today, _moved(today, unit, count if form == "coming" else -count)])
    return Period(first.isoformat(), (last + timedelta(1)).isoformat())


def _years(fields: dict[str, str], today: date, either_century: bool = False) -> list[int]:
    if written := fields.get("year") or fields.get("early_year"):
        if written in word_table("relative_periods"):
            return [today.year + word_table("relative_periods")[written][1]]
        shift = word_table("shifts").get(written.partition(" ")[0])
        return [_number(written) if shift is None else today.year + shift]
    if "decade_name" in fields:
        short = word_table("decades")[fields["decade_name"]]
    else:
        short = _number(fields["short_year"])
    if "century" in fields:
        return [(_number(fields["century"]) - 1) * 100 + short]
    if "shift" in fields:
        return [(today.year // 100 + word_table("shifts")[fields["shift"]]) * 100 + short]
    latest = today.year - (today.year - short) % 100
    # "The twenties" are the last century's as often as this one's.
    return [latest, latest - 100] if either_century and today.year - latest < 10 else [latest]


def _month(form: str, fields: dict[str, str]) -> int:
    if "month_name" in fields:
        return int(word_table("months")[fields["month_name"]])
    if "part" in fields:
        part = word_table("period_parts").get(fields["part"]) or _number(fields["part"])
        return 13 - _MONTHS[form] if part == -1 else (part - 1) * _MONTHS[form] + 1
    return _number(fields.get("month", "1"))


def _number(text: str) -> int:
    number = whole_number(text)
    if number is None:
        raise ValueError(f"{text} is not a whole number")
    return number


def interval(unit: str, within: date, shift: int = 0) -> Period:
    """The calendar day, week, month… that holds a date, or the one `shift` on from that."""
    if unit in _DAYS:
        first = within - timedelta(within.weekday() if unit == "week" else 0)
        start, end = (_moved(first, unit, count) for count in (shift, shift + 1))
    else:
        size = _MONTHS[unit]
        number = (within.year * 12 + within.month - 1) // size + shift
        start, end = (_first_of(max(each * size, 12)) for each in (number, number + 1))
    return Period(start.isoformat(), end.isoformat())


def _moved(day: date, unit: str, count: int) -> date:
    if unit in _DAYS:
        return day + timedelta(_DAYS[unit] * count)
    month = day.year * 12 + day.month - 1 + _MONTHS[unit] * count
    return min(_first_of(month) + timedelta(day.day - 1), _first_of(month + 1) - timedelta(1))


def _first_of(month: int) -> date:
    """The first day of a month counted from the year 0."""
    return date(month // 12, month % 12 + 1, 1)


def length_of(period: Period) -> str:
    """ "month" or "year" if it is one of the calendar's, or else nothing."""
    start, end = period
    if not start[8:] == end[8:] == "01":
        return ""
    months = 12 * (int(end[:4]) - int(start[:4])) + int(end[5:7]) - int(start[5:7])
    return {1: "month", 12: "year"}.get(months, "")
