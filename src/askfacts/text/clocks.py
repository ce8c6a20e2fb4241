"""Durations and times of day, such as 4:32 and 2:30 PM.

They are kept as a count of their last part, so 4:32 is 272 whether that is seconds or minutes. The
column's unit is its pattern, as in a spreadsheet, by which a count is written back as it was read.
"""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from askfacts.text.units import convert

CLOCK = "clock"  # the unit of a question's 4:32, whose last part is minutes or seconds
_TIME = re.compile(r"(\d{1,3})((?::[0-5]\d){1,2})(?:\.(\d{1,3}))? ?(?:([ap])\.?m\.?)?", re.I)
# Hours are shown only where there are any in [0:]0:00.
_PATTERN = re.compile(r"(?P<hours>\[0:\])?(?P<first>00?)(?P<rest>(?::00){1,2})\.?(0*)( AM)?")


class _Time(NamedTuple):
    size: float
    parts: int
    padded: bool
    decimals: int
    twelve_hour: bool


def is_clock(unit: str | None) -> bool:
    return unit is not None and _PATTERN.fullmatch(unit) is not None


def _read(text: str) -> _Time | None:
    if not (found := _TIME.fullmatch(text)):
        return None
    first, rest, fraction, half = found.groups()
    count = int(first)
    if half:
        if not 1 <= count <= 12:
            return None
        count = count % 12 + 12 * (half in "pP")
    for part in rest[1:].split(":"):
        count = 60 * count + int(part)
    exact = float(f"{count}.{fraction}") if fraction else count
    padded = len(first) > 1 and first[0] == "0"
    return _Time(exact, 1 + rest.count(":"), padded, len(fraction or ""), bool(half))


def read_clocks(texts: Collection[str]) -> tuple[dict[str, float], str | None]:
    """The count for each text that is a time, and the pattern that they share."""
    times = {text: time for text in texts if (time := _read(text))}
    parts = {time.parts for time in times.values()}
    halves = {time.twelve_hour for time in times.values()}
    if not times or len(halves) > 1 or (len(parts) > 1 and True in halves):
        return {}, None
    # Beside 1:02:11, 59:30 is under an hour. Beside 09:30:15, 09:30 has only lost its seconds.
    short = [time for time in times.values() if time.parts == 2]
    if len(parts) > 1 and all(time.size < 24 * 60 and not time.decimals for time in short):
        return {}, None
    first = "00" if any(time.padded for time in short or times.values()) else "0"
    pattern = "[0:]" * (len(parts) > 1) + first + ":00" * (min(parts) - 1)
    if decimals := max(time.decimals for time in times.values()):
        pattern += "." + "0" * decimals
    return {text: time.size for text, time in times.items()}, pattern + " AM" * (True in halves)


def as_duration(unit: str) -> str:
    """The pattern for a sum or difference of such times."""
    return unit.removesuffix(" AM")


def spell_clock(count: float, unit: str) -> str:
    pattern = _PATTERN.fullmatch(unit)
    assert pattern is not None
    decimals = len(pattern[4])
    first, fraction = divmod(round(abs(count) * 10**decimals), 10**decimals)
    has_hours = bool(pattern["hours"]) and first >= 3600
    text = f".{fraction:0{decimals}}" if decimals else ""
    for _ in range(pattern["rest"].count(":") + has_hours):
        first, part = divmod(first, 60)
        text = f":{part:02}{text}"
    if pattern[5]:
        first, text = (first - 1) % 12 + 1, text + (" PM" if first % 24 >= 12 else " AM")
    return f"{'-' * (count < 0)}{first:0{1 if has_hours else len(pattern['first'])}}{text}"


def clock_count(value: float, unit: str | None, pattern: str, typical: float) -> float | None:
    """A question's number as a count for a column of times, in which `typical` is a usual count.

    The last part is minutes or seconds. That is a factor of 60, so the column's size tells which.
    """
    in_seconds = pattern.count(":") > 1 or "." in pattern
    if unit == CLOCK:
        counts = [value, value * 60] if in_seconds else [value]
    elif unit is None:
        counts = [value * 60, value * 3600] if in_seconds else [value * 60]
    elif (seconds := convert(value, unit, "s")) is None:
        return None
    else:
        counts = [seconds] if in_seconds else [seconds, seconds / 60]
    nearest = min(counts, key=lambda count: abs(math.log((abs(count) + 1) / (abs(typical) + 1))))
    return int(nearest) if nearest == int(nearest) else nearest
