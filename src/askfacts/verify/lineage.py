"""Follow a table whose key has changed since learning: "sales jan" joins "sales feb" as "sales".

A table's key opens those of its columns and subkinds, and the ids of its rows.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from askfacts.examples.renaming import tables_among
from askfacts.facts import ThingId
from askfacts.store import FactReader
from askfacts.verify.vectorised import batches, digests

TABLES_KEY = "tables"  # beside the model, under its topic
_WITNESSES = 8
_BATCH = 2000


class _Table(NamedTuple):
    headers: set[str]
    witnesses: set[int]  # of a few rows


_Tables: TypeAlias = dict[str, _Table]


def _same(text: str) -> str:
    return text


class Lineage(NamedTuple):
    """Each function takes the key of a kind or a relation, or a thing's id."""

    present: Callable[[str], str] = _same  # as the memory spells it now
    former: Callable[[str], str] = _same  # as it was spelled when the model was trained

    @staticmethod
    def read(store: FactReader, kept: Mapping[str, bytes]) -> "Lineage":
        """Call this inside a snapshot and `distrusting`."""
        now, heirs, latest = _headers(store), dict[str, str](), dict[str, str]()
        for then in _recorded(kept):
            latest = dict(_heirs(store, then, now))
            heirs |= latest
        forebears = {new: old for old, new in latest.items()}
        return Lineage(_respelling(heirs, now), _respelling(forebears, now))

    def learned(self, id: str) -> str:
        """An id of any time, as the model knows it."""
        return self.former(self.present(id))


UNCHANGED = Lineage()


def tables_to_keep(store: FactReader, kept: Mapping[str, bytes]) -> bytes:
    """The present tables, after those of earlier runs, whose ids a click log may still use."""
    now = {
        key: _Table(headers, _witnesses(store, key, store.select(key, limit=_WITNESSES)))
        for key, headers in _headers(store).items()
    }
    earlier = []
    with suppress(ValueError, TypeError, RecursionError):  # learning again is the remedy for damage
        earlier = [then for then in _recorded(kept) if then.keys() != now.keys()]
    return json.dumps([*earlier, now], default=sorted).encode()


def _recorded(kept: Mapping[str, bytes]) -> list[_Tables]:
    """The tables at each run of learning, oldest first."""
    return [
        {str(key): _Table(*map(set, table)) for key, table in dict(then).items()}
        for then in json.loads(kept.get(TABLES_KEY, b"[]"))
    ]


def _headers(store: FactReader) -> dict[str, set[str]]:
    schema = store.schema()
    return {key: set(each) for key, each in tables_among(schema.kinds, schema.relations).items()}


def _heirs(store: FactReader, then: _Tables, now: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    """A table that is gone is the one new table that has all its headers and some of its rows."""
    for old in then.keys() - now.keys():
        alike = (new for new in now.keys() - then.keys() if then[old].headers <= now[new])
        heirs = [new for new in alike if _holds_any(store, new, then[old].witnesses)]
        if len(heirs) == 1:
            yield old, heirs[0]


def _holds_any(store: FactReader, table: str, witnesses: set[int]) -> bool:
    rows = store.select(table)
    return any(witnesses & _witnesses(store, table, rows[at]) for at in batches(len(rows), _BATCH))


def _witnesses(store: FactReader, table: str, rows: list[ThingId]) -> set[int]:
    """Digests of what tells each row from others: its name or key, or else its content."""
    kind = store.schema().kinds[table]
    texts = (
        thing.name if kind.names or kind.keys else thing.id.rpartition("/")[2]
        for thing in store.things(rows).values()
    )
    return set(digests(texts).tolist())


def _respelling(changes: dict[str, str], tables: Mapping[str, object]) -> Callable[[str], str]:
    if not changes:
        return _same
    # The longest first, so that a table called "sales.eu" is not taken for a column of "sales".
    keys = sorted({*changes, *tables}, key=len, reverse=True)
    opening = re.compile(rf"^(?:{'|'.join(map(re.escape, keys))})(?=$|[./\[])")
    return lambda text: opening.sub(lambda found: changes.get(found[0], found[0]), text)
