"""The notes of the last derivation, read as a patch needs them and amended as it goes."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from askfacts.ingest.notes import FOOTING, Footing, Mark, TableNote, as_note, ruling_key
from askfacts.ingest.rulings import Ruling
from askfacts.store import Store


class Rederive(Exception):
    """This change could alter what was inferred."""


def require(condition: object) -> None:
    if not condition:
        raise Rederive


class Notes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.amended: dict[str, str | None] = {}
        self._foreseen: dict[str, bool] = {}
        self._rulings: dict[str, Ruling | None] = {}
        footing = self.read(FOOTING, _footing)
        if footing is None:
            raise Rederive
        self.footing = footing
        self.tabular = set(footing.tabular)

    def read[Note](self, key: str, make: Callable[[Any], Note]) -> Note | None:
        """A derivation writes every note again, so one that is damaged only calls for that."""
        text = self._store.notes([key]).get(key)
        try:
            return None if text is None else make(json.loads(text))
        except (ValueError, TypeError, KeyError) as error:
            raise Rederive from error

    def has(self, mark: Mark, *texts: str) -> bool:
        """Whether any of them has the mark."""
        keys = [mark.on(text) for text in texts]
        self.foresee(keys)
        return any(key in self.amended or self._foreseen[key] for key in keys)

    def foresee(self, keys: Iterable[str]) -> None:
        """Find out, in one call, which of these marks there are."""
        if wanted := [key for key in keys if key not in self._foreseen]:
            found = self._store.notes(wanted)
            self._foreseen |= {key: key in found for key in wanted}

    def mark(self, mark: Mark, text: str) -> None:
        self.amended[mark.on(text)] = ""

    def ruling(self, predicate: str) -> Ruling | None:
        if predicate not in self._rulings:
            stored = self.read(ruling_key(predicate), lambda fields: Ruling(**fields))
            self._rulings[predicate] = stored
        return self._rulings[predicate]

    def rule(self, predicate: str, ruling: Ruling | None) -> None:
        self._rulings[predicate] = ruling
        self.amended[ruling_key(predicate)] = as_note(ruling) if ruling else None

    def finish(self) -> dict[str, str | None]:
        return self.amended | {FOOTING: as_note(self.footing)}


def _footing(fields: dict[str, Any]) -> Footing:
    fields["tables"] = [TableNote(**table) for table in fields["tables"]]
    return Footing(**fields)
