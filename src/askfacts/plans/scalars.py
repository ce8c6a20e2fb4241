"""Ordering and arithmetic on single values. A cell that does not fit its type takes no part."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, TypeGuard

from askfacts.facts import Node, Period, ValueType
from askfacts.plans.algebra import Operator

# A year and the rest of an ISO date, so that years before 1 sort correctly.
type Moment = tuple[int, str]
type Span = tuple[Moment, Moment]  # the end is left out

_DATE = re.compile(r"(-?\d{4,})((?:-\d\d(?:-\d\d(?:T.+)?)?)?)")
_DIGITS = 15  # the decimal digits that a float always keeps


def is_number(value: object) -> TypeGuard[int | float]:
    return type(value) is int or type(value) is float


def span(value: Node | Period) -> Span | None:
    """The time that a period, a date or a year held as a number covers."""
    if isinstance(value, Period):
        start, end = span(value.start), span(value.end)
        return (start[0], end[0]) if start and end else None
    if isinstance(value, str):
        if not (match := _DATE.fullmatch(value)):
            return None
        year, rest = int(match[1]), match[2]
    elif is_number(value) and value % 1 == 0:
        year, rest = int(value), ""
    else:
        return None
    # "~" sorts after every character that can continue an ISO date.
    return (year, rest + "-01-01"[len(rest) :]), (year, rest + "~")


def sort_key(value: Node, kind: ValueType) -> Any:
    """What a value that is not a thing sorts by, or None if it does not fit the type."""
    if kind is ValueType.NUMBER:
        return value if is_number(value) else None
    if kind is ValueType.DATE:
        covered = span(value)
        return covered and covered[0]
    if kind is ValueType.BOOLEAN:
        return None if isinstance(value, str) else value
    return str(value).casefold()


def within(dates: Sequence[Node], by: str) -> list[Node]:
    """The years or months that these dates lie in."""
    found = filter(None, (_DATE.fullmatch(str(value)) for value in dates))
    return [*dict.fromkeys(day[1] + day[2][: 3 * (by == "month")] for day in found)]


def tidy(number: int | float, scale: float = 0.0) -> int | float:
    """Drop binary noise: the digits past the 15th of the number, or of its largest term."""
    if isinstance(number, int) or not math.isfinite(number):
        return number
    size = max(abs(number), scale)
    if size >= 10**_DIGITS:
        return number
    if size:
        number = round(number, _DIGITS - 1 - math.floor(math.log10(size)))
    return int(number) if number.is_integer() else number


def add_up(numbers: Sequence[int | float]) -> int | float:
    total = sum(numbers)
    if isinstance(total, int) or not math.isfinite(total):
        return total
    return tidy(math.fsum(numbers), max(map(abs, numbers)))


def calculate(
    operator: Operator | Literal["%"], left: Node, right: Node, types: tuple[ValueType, ValueType]
) -> int | float | None:
    if types == (ValueType.DATE, ValueType.DATE) and operator == "-":
        try:
            elapsed = datetime.fromisoformat(str(left)) - datetime.fromisoformat(str(right))
        except ValueError, TypeError:  # only a month or year is known, or only one time zone
            return None
        return tidy(elapsed.total_seconds() / 86400)
    if types != (ValueType.NUMBER, ValueType.NUMBER) or not (is_number(left) and is_number(right)):
        return None
    match operator:
        case "+":
            result = add_up((left, right))
        case "-":
            result = add_up((left, -right))
        case "*":
            result = tidy(left * right)
        case "/":
            result = tidy(left / right) if right else math.nan
        case "%":
            result = tidy(100 * left / right) if right else math.nan
    return result if math.isfinite(result) else None
