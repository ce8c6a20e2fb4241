"""What a process remembers of the facts it has read, so that a question takes few round trips."""

from collections.abc import Collection, Hashable, Iterable
from itertools import islice
from typing import Any, NamedTuple

from cachetools import LRUCache

from askfacts.facts import ThingId

MOST_BYTES = 64_000_000
_ROW_BYTES = 120  # of Python's objects for one row, beside its text; measured with tracemalloc
_MOST_EXPECTED = 2000

# The sorts of entry. Each is filed under (sort, which one, ...).
THING = "thing"  # a `Record`
OWN = "own"  # a thing's own facts, as {relation's number: values}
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

    def get(self, *key: Hashable) -> Any:
        entry = self._entries.get(key)
        return entry and entry[0]

    def put(self, key: tuple[Hashable, ...], value: Any, rows: int, texts: Iterable[Any]) -> None:
        size = (rows + 4) * _ROW_BYTES + sum(t.__sizeof__() for t in texts if type(t) is str)
        if size <= self._entries.maxsize // 4:
            self._entries[key] = value, size

    def expect(self, things: Iterable[ThingId]) -> None:
        """These have been given to the caller, who is likely to ask about them next."""
        for thing in things:
            self._expected.pop(thing, None)
            self._expected[thing] = None
        for thing in list(islice(self._expected, max(0, len(self._expected) - _MOST_EXPECTED))):
            del self._expected[thing]

    def expected(self, sort: str, most: int) -> list[ThingId]:
        """The latest of those, that have no entry of this sort yet."""
        lacking = (t for t in reversed(self._expected) if (sort, t) not in self._entries)
        return list(islice(lacking, most))

    def drop(self, things: Collection[ThingId], relations: Collection[int]) -> None:
        """Whatever a patch of these things' outlines or facts, and these relations, may alter."""
        for key in list(self._entries):
            sort, which = key[:2]
            if sort in (ENDS, WHOLE):
                is_stale = which in relations or ~which in relations
            else:
                is_stale = sort in (KEY, MEMBERS) or which in things
            if is_stale:
                del self._entries[key]

    def clear(self) -> None:
        self._entries.clear()
        self._expected.clear()
