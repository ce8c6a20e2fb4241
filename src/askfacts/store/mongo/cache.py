"""What a process remembers of the facts it has read, so that a question takes few round trips."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from cachetools import LRUCache

from askfacts.facts import Node, ThingId

MOST_BYTES = 64_000_000
_ROW_BYTES = 120  # of Python's objects for one row, beside its text; measured with tracemalloc
_MOST_EXPECTED = 2000
_MOST_FOLLOWED = 16  # relations

# The sorts of entry. Each is filed under (sort, which one, ...).
THING = "thing"  # a `Record`
OWN = "own"  # a `Side`: a thing's own facts
INTO = "into"  # another: those that lead to it
ENDS = "ends"  # of a step from one node
WHOLE = "whole"  # a step's {start: ends}
MEMBERS = "members"  # of a kind
KEY = "key"  # the first names filed under it, and whether they are all


class Record(NamedTuple):
    id: str
    name: str
    kindset: int
    shape: int
    steps: tuple[int, ...]


class Cache:
    """The least recently used entries go first."""

    def __init__(self) -> None:
        self._entries: LRUCache[tuple[Any, ...], tuple[Any, int]]
        self._entries = LRUCache(MOST_BYTES, getsizeof=lambda entry: entry[1])
        self._expected: dict[ThingId, None] = {}
        self._followed: dict[int, None] = {}
        self.sighted: list[
            Node
        ] = []  # a step beyond the last things read; less likely to be wanted

    def get(self, *key: Hashable) -> Any:
        entry = self._entries.get(key)
        return entry and entry[0]

    def put(self, key: tuple[Hashable, ...], value: Any, rows: int, texts: Iterable[Any]) -> None:
        size = (rows + 4) * _ROW_BYTES + sum(t.__sizeof__() for t in texts if type(t) is str)
        if size <= self._entries.maxsize // 4:
            self._entries[key] = value, size

    def expect(self, things: Iterable[ThingId]) -> None:
        """These have been given to the caller, who is likely to ask about them next."""
        _renew(self._expected, things, _MOST_EXPECTED)

    def expected(self) -> Iterator[ThingId]:
        """The latest first."""
        return reversed(self._expected)

    def expect_nothing(self) -> None:
        self._expected.clear()
        self.sighted.clear()

    def lacking(self, sort: str, things: Iterable[Any], most: int) -> list[ThingId]:
        """The first that have no entry of this sort yet."""
        lacking = (t for t in dict.fromkeys(things) if (sort, t) not in self._entries)
        return list(islice(lacking, most))

    def has_whole(self, step: int) -> bool:
        return any(self.get(WHOLE, each) is not None for each in (step, ~step))

    def follow(self, relation: int) -> None:
        """The caller has followed this link, and is likely to again from other things."""
        _renew(self._followed, [relation], _MOST_FOLLOWED)

    def followed(self) -> list[int]:
        return list(reversed(self._followed))

    def drop(self, things: Collection[ThingId], relations: Collection[int]) -> None:
        """Whatever a patch of these things' outlines or facts, and these relations, may alter."""
        for key in list(self._entries):
            sort, which = key[:2]
            if sort in (ENDS, WHOLE):
                is_stale = which in relations or ~which in relations
            else:
                is_stale = sort in (KEY, MEMBERS, INTO) or which in things
            if is_stale:
                del self._entries[key]

    def clear(self) -> None:
        self._entries.clear()
        self._followed.clear()
        self.expect_nothing()


def _renew(latest: dict[int, None], items: Iterable[int], most: int) -> None:
    """Move these to the end, and forget the earliest."""
    for item in items:
        latest.pop(item, None)
        latest[item] = None
    for item in list(islice(latest, max(0, len(latest) - most))):
        del latest[item]
