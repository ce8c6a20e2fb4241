"""Judge a plan's rows against a recorded answer, as the project's acceptance scoring does."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from askfacts.facts import Value

Row = Sequence[Value | None]
Spelling = str | float | datetime
_NUMBER = re.compile(r"[$€£]?-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?(e[-+]\d+)?")
_DATES = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%Y/%m/%d")
# Rows that do not match exactly are compared pair by pair, so only this many are.
_MOST_INEXACT = 200


@lru_cache(maxsize=200_000, typed=True)
def _spelling(value: Value) -> Spelling:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    if _NUMBER.fullmatch(text):
        return float(text.lstrip("$€£").replace(",", ""))
    if re.match(r"\d{4}-", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
    for pattern in _DATES if re.search(r"\d{4}", text) else ():
        with suppress(ValueError):
            return datetime.strptime(text, pattern)
    return text


def _cells(rows: Sequence[Row]) -> set[frozenset[Spelling]]:
    found = (frozenset(_spelling(c) for c in row if c is not None and c != "") for row in rows)
    return set(filter(None, found))


def _holds(row: frozenset[Spelling], wanted: frozenset[Spelling]) -> bool:
    numbers = [cell for cell in row if isinstance(cell, float)]
    return all(
        isinstance(cell, float)
        and not cell.is_integer()  # only an average may be rounded
        and any(math.isclose(cell, number, rel_tol=1e-4) for number in numbers)
        for cell in wanted - row
    )


def agrees(rows: Sequence[Row], gold: Sequence[Row], tie: bool = False) -> bool:
    """Order and repeats do not matter. Where SQL cut through a tie, further rows are allowed."""
    given, wanted = _cells(rows), _cells(gold)
    missing, extra = wanted - given, set() if tie else given - wanted
    return (
        len(missing) + len(extra) <= 2 * _MOST_INEXACT
        and all(any(_holds(row, each) for row in given) for each in missing)
        and all(any(_holds(row, each) for each in wanted) for row in extra)
    )
