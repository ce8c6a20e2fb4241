"""Which row of a table a triple's text stands for: what `Joiner` decides, read from the store."""

from collections.abc import Collection

from askfacts.facts import Name, ThingId, ValueType
from askfacts.ingest.filing import filing_keys
from askfacts.ingest.frames import token
from askfacts.ingest.joining import covers
from askfacts.ingest.notes import Footing, TableNote
from askfacts.ingest.patching.draft import Draft
from askfacts.ingest.patching.notebook import require

_ALL_NAMESAKES = 1 << 40


class Rows:
    def __init__(self, draft: Draft, footing: Footing) -> None:
        self._draft, self._footing = draft, footing
        self._found: dict[str, ThingId | None] = {}
        self._filed: dict[str, list[Name]] = {}

    def foresee(self, texts: Collection[str]) -> None:
        """Read together what `find` will need for these texts."""
        tables = self._footing.tables
        keys = [f"{table.name}/{text}" for table in tables if table.key for text in texts]
        self._draft.foresee([*texts, *keys])
        if any(table.named for table in tables):
            self._look_up([key for text in texts for key in filing_keys(text)[:1]])

    def _look_up(self, keys: Collection[str]) -> None:
        if wanted := [key for key in keys if key not in self._filed]:
            found = self._draft.store.lookup(wanted, _ALL_NAMESAKES)
            self._filed |= {key: found.get(key, []) for key in wanted}

    def table_of(self, thing: ThingId | None) -> TableNote | None:
        tables = () if thing is None else self._footing.tables
        return next((t for t in tables if thing in range(t.first, t.last + 1)), None)

    def reckon(self, come: Collection[str], gone: Collection[str]) -> None:
        """Check that these subjects leave each table's keys standing for its rows, or not."""
        for table in (table for table in self._footing.tables if table.key):
            hits, lost = (
                sum(self._by_key(table, t) is not None for t in ts) for ts in (come, gone)
            )
            if not self._footing.plain:
                table.hits, table.misses = hits, len(come) - hits
                table.keyed = covers(table.hits, table.misses)
            elif table.keyed:
                table.hits, table.misses = table.hits - lost, table.misses + len(come) - hits
                require(not table.misses or covers(table.hits, table.misses))
            else:
                table.hits += hits
                table.misses = max(0, table.misses - (len(gone) - lost))
                require(not covers(table.hits, table.misses))
        self._footing.plain |= bool(come)

    def find(self, text: str) -> ThingId | None:
        if text not in self._found:
            row = self._found[text] = self._match(text) if self._footing.tables else None
            # RDF's nodes become rows too, once a plain triple has the same text.
            require(row is None or not self._footing.rdf)
        return self._found[text]

    def _match(self, text: str) -> ThingId | None:
        tables = self._footing.tables
        if self.table_of(thing := self._draft.find(text)):
            return thing
        require(not any(text.startswith(tuple(table.former)) for table in tables))
        keyed = [table for table in tables if table.keyed]
        if len(keyed) == 1 and (thing := self._by_key(keyed[0], text)) is not None:
            return thing
        coded = (t for t in tables if t.key == ValueType.TEXT and not t.keyed)
        rows = {self._by_key(table, text) for table in coded} - {None}
        if any(table.named for table in tables):
            require(keys := filing_keys(text)[:1])
            self._look_up(keys)
            for name in self._filed[keys[0]]:
                table = self.table_of(name.thing)
                if table and table.named and name.preferred and token(name.text) == token(text):
                    rows.add(name.thing)
        return rows.pop() if len(rows) == 1 else None

    def _by_key(self, table: TableNote, text: str) -> ThingId | None:
        thing = self._draft.find(f"{table.name}/{text}")
        require(thing is None or not text.startswith("#"))  # as a row with no key is known
        return thing if self.table_of(thing) is table else None
