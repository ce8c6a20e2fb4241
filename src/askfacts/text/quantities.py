"""Mark the numbers and dates in a question."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import permutations
from typing import NamedTuple

from askfacts.facts import Period
from askfacts.text.clocks import CLOCK
from askfacts.text.language import any_of, word_set, word_table
from askfacts.text.numerals import numerals_at
from askfacts.text.periods import periods_in, whole_year
from askfacts.text.tokens import Token
from askfacts.text.units import unit_spellings
from askfacts.text.yearless import MONTH_NUMBER, YEARLESS, completed

_YEARS = range(1000, 2200)  # a bare number in this range may be a year
_MOST_SHARING = 8
_LARGEST_INTEGER = 2**63 - 1


class Quantity(NamedTuple):
    """One reading of the tokens from `start` up to `end`. "1997" has a value and a period."""

    start: int
    end: int
    value: int | float | None
    period: Period | None
    ordinal: bool
    unit: str | None  # a symbol that `convert` takes: "km", "%", "USD"


class _Line:
    """The tokens as one normalised text, with no spaces beside Chinese characters."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.starts: dict[int, int] = {}  # character offset → token position
        self.ends: dict[int, int] = {}
        self.text = ""
        for at, token in enumerate(tokens):
            before = tokens[at - 1]
            if at and before.end < token.start and "han" not in (before.kind, token.kind):
                self.text += " "
            self.starts[len(self.text)] = at
            self.text += token.norm
            self.ends[len(self.text)] = at + 1


def quantities(tokens: Sequence[Token], today: date | None = None) -> list[Quantity]:
    """Every reading of the numbers and dates among the tokens, in order. Readings may overlap.

    "03/04/2024" gives both days; "1.5 million" gives 1.5 too, for a column kept in millions;
    "20%" gives 20 in the unit "%", and 0.2 as a "fraction". A span takes in a currency or
    percent sign, but not a unit's name. "Last year" is counted from `today`.
    """
    line = _Line(tokens)
    times = list(_times(line))
    taken = {at for time in times for at in range(time.start, time.end)}
    numbers = [number for number in _numbers(line) if number.start not in taken] + times
    today = today or date.today()
    dated = [
        (
            each.form,
            Quantity(start, end, None, each.period, False, YEARLESS if each.lacks else None),
        )
        for each in completed([*periods_in(line.text, today)], today)
        if (start := line.starts.get(each.start)) is not None
        and (end := line.ends.get(each.end)) is not None
    ]
    found = []
    for form, quantity in dated:
        assert quantity.period is not None
        if form == "year":  # a year may be stored as a plain number
            quantity = quantity._replace(value=int(quantity.period.start[:4]))
        found.append(quantity)
    found += [*numbers, *_sharing_a_scale(numbers, tokens)]
    found = [each for each in found if not _is_fragment(each, dated)]
    for at, token in enumerate(tokens):
        month = word_table("months").get(token.norm)
        if month and any(each.start <= at < each.end for _, each in dated):
            found.append(Quantity(at, at + 1, month, None, False, MONTH_NUMBER))
    return sorted(dict.fromkeys(found), key=lambda each: (each.start, -each.end))


def _sharing_a_scale(numbers: Sequence[Quantity], tokens: Sequence[Token]) -> Iterator[Quantity]:
    """The 2 of "2 to 5 million"."""
    joined = (
        (first, whole, bare)
        for first, whole, bare in permutations(numbers[:_MOST_SHARING], 3)
        if first.end + 1 == whole.start == bare.start and bare.end < whole.end
        if tokens[first.end].norm in word_set("range_words")
    )
    for first, whole, bare in joined:
        if first.value and whole.value and bare.value and first.value < bare.value:
            scaled = Decimal(str(first.value)) * round(whole.value / bare.value)
            yield first._replace(value=_plain(scaled), period=None, unit=whole.unit)


def _is_fragment(part: Quantity, dated: list[tuple[str, Quantity]]) -> bool:
    """Whether this only spells part of a date. A year and month stay: tables split those off."""
    for form, whole in dated:
        within = whole.start <= part.start and part.end <= whole.end
        if within and part.end - part.start < whole.end - whole.start:
            is_year = part.value is not None and part.period is not None
            if form in ("decade", "century") or (form == "day" and not is_year):
                return True
            if form == "year" and part.value in _YEARS:
                return True
    return False


def _times(line: _Line) -> Iterator[Quantity]:
    """4:32, 1:02:11 and "3pm". Two parts are a count of the last, and three are seconds."""
    for found in _pattern("time").finditer(line.text):
        parts = re.findall(r"[\d.]*\d", found["digits"])
        half = found["before"] or found["after"]
        is_time = len(parts) > 1 or half or found["mark"]
        if not is_time or found.start() not in line.starts or found.end() not in line.ends:
            continue
        count = Decimal(parts[0])
        if half and count <= 12:
            count = count % 12 + 12 * (half.replace(".", "") in word_set("afternoon_words"))
        for part in parts[1:] or ["30" if found["half"] else "0"]:
            count = 60 * count + Decimal(part)
        span = line.starts[found.start()], line.ends[found.end()]
        yield Quantity(*span, _plain(count), None, False, "s" if len(parts) > 2 else CLOCK)


def _numbers(line: _Line) -> Iterator[Quantity]:
    idioms = {at for idiom in _pattern("idiom").finditer(line.text) for at in range(*idiom.span())}
    read_to = 0
    for offset in line.starts:
        if offset < read_to or offset in idioms:
            continue
        lead = _pattern("lead").match(line.text, offset)
        assert lead is not None  # every part of it is optional
        if lead["sign"] and _is_dash(line, offset):
            continue
        for end, value, ordinal in numerals_at(line.text, lead.end()):
            if end in line.ends and not _is_kelvin(line, end):
                read_to = max(read_to, end)
                yield from _readings(line, lead, end, value, ordinal)


def _is_kelvin(line: _Line, end: int) -> bool:
    """A capital K that stands apart is a unit, and no thousand."""
    return line.tokens[line.ends[end] - 1].text == "K" and line.text[end - 2] == " "


def _is_dash(line: _Line, offset: int) -> bool:
    """Whether a minus sign here joins two things instead, as in "5-10" and "KX-410"."""
    before = line.ends.get(offset) or line.ends.get(offset - 1)
    if before is None or line.text[offset] != "-":
        return False
    kind = line.tokens[before - 1].kind
    return kind == "number" or (kind == "word" and offset in line.ends)


def _readings(
    line: _Line, lead: re.Match[str], end: int, value: Decimal, ordinal: bool
) -> Iterator[Quantity]:
    written = line.text[lead.start() : end]
    symbols = unit_spellings()
    unit = "%" if lead["percent"] else symbols.get(lead["currency"])
    following = _pattern("unit").match(line.text, end)
    if unit is None and following and following.end() in line.ends and not ordinal:
        spelling = following["unit"]
        if not (following["gap"] and spelling in word_set("attached_units")):
            unit = symbols[spelling]
            if unit == "%" or not any(map(str.isalpha, spelling)):
                end = following.end()
    if lead["sign"] or lead["inner_sign"]:
        value = -value
    is_year = len(written) == 4 and written.isdigit() and int(value) in _YEARS
    period = whole_year(int(value)) if is_year and unit in (None, "year") else None
    span = line.starts[lead.start()], line.ends[end]
    yield Quantity(*span, _plain(value), period, ordinal or bool(lead["ordinal"]), unit)
    if unit == "%":
        yield Quantity(*span, _plain(value / 100), None, False, "fraction")


def _plain(value: Decimal) -> int | float:
    return int(value) if value == int(value) and abs(value) <= _LARGEST_INTEGER else float(value)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    if name == "idiom":
        return re.compile(any_of(word_set("not_numbers")))
    if name == "time":
        halves = word_set("morning_words") | word_set("afternoon_words")
        before = any_of(half for half in halves if not half.isascii())
        after = any_of(word for half in halves if half.isascii() for word in (half, ".".join(half)))
        return re.compile(
            rf"(?P<before>{before})?(?<![\d:.])(?P<digits>\d{{1,3}}(?::[0-5]\d){{0,2}}(?:\.\d+)?)"
            rf"(?![:\d])(?P<mark> ?{any_of(word_set('hour_marks'))}(?![\d一二三四五六七八九])"
            rf"(?P<half>{any_of(word_set('half_hours'))})?)?(?: ?(?P<after>{after})\b)?"
        )
    if name == "unit":
        return re.compile(rf"(?P<gap>[ -]?)(?P<unit>{any_of(unit_spellings())})(?![a-z\d])")
    signs = [spelling for spelling in unit_spellings() if re.search(r"[^\w %°/]", spelling)]
    return re.compile(
        rf"(?P<ordinal>{any_of(word_set('ordinal_starts'))})?"
        rf"(?P<sign>-|{any_of(word_set('minus_words'))} ?)?"
        rf"(?P<percent>{any_of(word_set('percent_starts'))})?"
        rf"(?:(?P<currency>{any_of(signs)}) ?(?P<inner_sign>-)?)?"
    )
