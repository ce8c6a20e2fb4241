"""Which table has taken the place of one that is gone, as "sales" takes that of "sales jan"."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

from askfacts.arrays import digests
from askfacts.facts import ThingId
from askfacts.store import FactReader

type Tables = Mapping[str, Collection[str]]  # each table's key, and its headers
type Witnesses = Mapping[str, Collection[int]]  # and the digests of a few of its rows

_WITNESSES = 16
_DRAWN_FROM = 100_000  # rows
_BATCH = 2000


def tables_among(kinds: Iterable[str], relations: Iterable[str]) -> Tables:
    """A column's key is its table's, a dot, and its header."""
    known, tables = set(kinds), dict[str, list[str]]()
    for key in relations:
        dots = (at for at, char in enumerate(key) if char == "." and key[:at] in known)
        if (dot := max(dots, default=None)) is not None:
            tables.setdefault(key[:dot], []).append(key[dot + 1 :])
    return tables


def tables_in(store: FactReader) -> Tables:
    return tables_among(store.schema().kinds, store.schema().relations)


def witnesses_in(store: FactReader) -> Witnesses:
    """From all over each table, so that some remain when one of its files is removed."""
    found = {}
    for table in tables_in(store):
        rows = store.select(table, limit=_DRAWN_FROM)
        spread = {*rows[:: 1 + len(rows) // _WITNESSES], *rows[-1:]}
        found[table] = sorted(_digests(store, table, sorted(spread)))
    return found


class Succession:
    """Good for one state of a memory."""

    def __init__(self, store: FactReader) -> None:
        self._store, self.tables = store, tables_in(store)
        self._holds_any = cache(self._scan)

    def heirs(self, then: Tables, witnesses: Witnesses | None) -> dict[str, str]:
        """A table that is gone is the one new table that has all its headers and some of its rows.

        Format 2 recorded no rows. With no `witnesses`, the headers decide, as they did then.
        """
        found, now = {}, self.tables
        for old in then.keys() - now.keys():
            heirs = [new for new in now.keys() - then.keys() if {*then[old]} <= {*now[new]}]
            if witnesses is not None:
                known = frozenset(witnesses.get(old, ()))
                heirs = [new for new in heirs if self._holds_any(new, known)]
            if len(heirs) == 1:
                found[old] = heirs[0]
        return found

    def _scan(self, table: str, witnesses: frozenset[int]) -> bool:
        rows = self._store.select(table)
        batches = (rows[at : at + _BATCH] for at in range(0, len(rows), _BATCH))
        return any(witnesses & _digests(self._store, table, batch) for batch in batches)


def _digests(store: FactReader, table: str, rows: list[ThingId]) -> set[int]:
    """Of what tells each row from others: its name or key, or else its content."""
    kind = store.schema().kinds[table]
    texts = (
        thing.name if kind.names or kind.keys else thing.id.rpartition("/")[2]
        for thing in store.things(rows).values()
    )
    return set(digests(texts).tolist())
