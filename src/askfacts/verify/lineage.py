"""Follow a table whose key has changed since learning: "sales jan" joins "sales feb" as "sales".

A table's key opens those of its columns and subkinds, and the ids of its rows.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from askfacts.checksums import checksummed, verified
from askfacts.examples.succession import Succession, tables_in, witnesses_in
from askfacts.store import FactReader

TABLES_KEY = "tables"  # beside the model, under its topic


class _Table(NamedTuple):
    headers: set[str]
    witnesses: set[int]  # of a few rows


type _Tables = dict[str, _Table]


def _same(text: str) -> str:
    return text


class Lineage(NamedTuple):
    """Each function takes the key of a kind or a relation, or a thing's id."""

    present: Callable[[str], str] = _same  # as the memory spells it now
    former: Callable[[str], str] = _same  # as it was spelled when the model was trained

    @staticmethod
    def read(store: FactReader, kept: Mapping[str, bytes]) -> Lineage:
        """Call this inside a snapshot and `distrusting`."""
        succession, heirs, latest = Succession(store), dict[str, str](), dict[str, str]()
        for then in _recorded(kept):
            headers = {key: table.headers for key, table in then.items()}
            latest = succession.heirs(headers, {key: each.witnesses for key, each in then.items()})
            heirs |= latest
        forebears = {new: old for old, new in latest.items()}
        now = succession.tables
        return Lineage(_respelling(heirs, now), _respelling(forebears, now))

    def learned(self, id: str) -> str:
        """An id of any time, as the model knows it."""
        return self.former(self.present(id))


UNCHANGED = Lineage()


def tables_to_keep(store: FactReader, kept: Mapping[str, bytes]) -> bytes:
    """The present tables, after those of earlier runs, whose ids a click log may still use."""
    witnesses = witnesses_in(store)
    now = {key: _Table({*each}, {*witnesses[key]}) for key, each in tables_in(store).items()}
    earlier = []
    with suppress(ValueError, TypeError, RecursionError):  # learning again is the remedy for damage
        earlier = [then for then in _recorded(kept) if then.keys() != now.keys()]
    return checksummed(json.dumps([*earlier, now], default=sorted).encode())


def _recorded(kept: Mapping[str, bytes]) -> list[_Tables]:
    """The tables at each run of learning, oldest first."""
    return [
        {str(key): _Table(*map(set, table)) for key, table in dict(then).items()}
        for then in json.loads(verified(kept.get(TABLES_KEY, b"[]")))
    ]


def _respelling(changes: dict[str, str], tables: Mapping[str, object]) -> Callable[[str], str]:
    if not changes:
        return _same
    # The longest first, so that a table called "sales.eu" is not taken for a column of "sales".
    keys = sorted({*changes, *tables}, key=len, reverse=True)
    opening = re.compile(rf"^(?:{'|'.join(map(re.escape, keys))})(?=$|[./\[])")
    return lambda text: opening.sub(lambda found: changes.get(found[0], found[0]), text)
