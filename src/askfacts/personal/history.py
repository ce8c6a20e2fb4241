"""Searches and their clicks. Each user's are kept under one key, so that they can be removed."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from askfacts.checksums import checksummed, verified
from askfacts.facts import InputError
from askfacts.verify.results import Result

TOPIC = "clicks"
MODEL_KEY = "model"
REQUEST = '{"user": "…", "query": "…", "results": ["id", "id"]}'
SEARCH = REQUEST[:-1] + ', "clicked": ["id"]}'
MOST_RESULTS = 1000
_USER_PREFIX = "user "
_LONGEST = 2000  # characters of a user, a query or an id


class Search(NamedTuple):
    user: str
    query: str
    results: tuple[str, ...]  # in the engine's order
    clicked: tuple[str, ...] = ()
    time: float | None = None  # seconds since 1970


@dataclass(frozen=True)
class Ranked(Result):
    results: list[Any]  # as they were given, best first
    scores: list[float]  # each one's share of the next click


@dataclass(frozen=True)
class RankingScore:
    """The mean reciprocal rank of the first click, on searches that were not trained on."""

    searches: int
    mrr: float
    engine_mrr: float


@dataclass(frozen=True)
class LearnedClicks(Result):
    searches: int  # in the whole history
    users: int
    added: int
    held_out: RankingScore | None  # None while there are too few clicks to train on
    dev: RankingScore | None


def request_of(record: Mapping[str, Any]) -> Search:
    results = _ids(record.get("results"), "results")
    return Search(
        text_of(record.get("user"), "user"), text_of(record.get("query"), "query"), results
    )


def search_of(record: Mapping[str, Any]) -> Search:
    request, clicked = request_of(record), _ids(record.get("clicked"), "clicked")
    if strays := set(clicked) - set(request.results):
        raise InputError(f'"{min(strays)}" is clicked but is not among the results; list it there')
    return request._replace(clicked=tuple(sorted(set(clicked))), time=_time(record.get("time")))


def text_of(given: object, what: str) -> str:
    """A whole number is the same as its digits."""
    if type(given) is int and given.bit_length() < _LONGEST:
        return str(given)
    if not isinstance(given, str) or len(given) > _LONGEST:
        raise InputError(f"give the {what} as text of up to {_LONGEST:,} characters")
    return given


def _ids(given: object, what: str) -> tuple[str, ...]:
    if not isinstance(given, list | tuple) or len(given) > MOST_RESULTS:
        raise InputError(f'give "{what}" as a list of up to {MOST_RESULTS:,} ids')
    return tuple(text_of(each, f'ids in "{what}"') for each in given)


def _time(given: object) -> float | None:
    if given is None:
        return None
    with suppress(ValueError, OverflowError):
        if isinstance(given, str):
            given = datetime.fromisoformat(given)
        if isinstance(given, datetime):
            return given.replace(tzinfo=given.tzinfo or UTC).timestamp()
        if isinstance(given, int | float) and math.isfinite(given):
            return given / 1000 if given > 1e11 else float(given)  # 1e11 s is in the year 5138
    raise InputError('give "time" as seconds since 1970, or as in "2024-03-31T09:30:00Z"')


def key_of(user: str) -> str:
    return _USER_PREFIX + hashlib.sha256(user.encode(errors="surrogatepass")).hexdigest()


def user_keys(kept: Iterable[str]) -> set[str]:
    return {key for key in kept if key.startswith(_USER_PREFIX)}


def stored_searches(kept: Mapping[str, bytes]) -> list[Search]:
    """Call this inside `distrusting`."""
    rows = (row for key in user_keys(kept) for row in json.loads(verified(kept[key])))
    try:
        return in_order(search_of(dict(row)) for row in rows)
    except InputError as error:
        raise ValueError(error) from error


def merged(old: Iterable[Search], new: Iterable[Search]) -> list[Search]:
    """Learning a file twice, or a log that has grown, counts no search twice."""
    return in_order((Counter(old) | Counter(new)).elements())


def in_order(searches: Iterable[Search]) -> list[Search]:
    """An order that owes nothing to the order of a file's lines."""
    return sorted(searches, key=lambda search: (*search[:4], search.time or 0))


def respelled(searches: Iterable[Search], spelling: Callable[[str], str]) -> list[Search]:
    """The searches, with their results under other ids."""
    return [
        search._replace(
            results=tuple(map(spelling, search.results)),
            clicked=tuple(map(spelling, search.clicked)),
        )
        for search in searches
    ]


def to_keep(searches: Iterable[Search], users: set[str]) -> dict[str, bytes]:
    rows: dict[str, list[dict[str, Any]]] = {user: [] for user in users}
    for search in searches:
        if search.user in users:
            rows[search.user].append(search._asdict())
    return {key_of(user): checksummed(json.dumps(theirs).encode()) for user, theirs in rows.items()}
