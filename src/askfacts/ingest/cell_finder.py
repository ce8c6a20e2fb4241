"""Go back from a typed fact to the cell that states it: from 61800 to "61.8 km"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from askfacts.facts import Fact, Origin, Relation
from askfacts.formats.content import Content, Graph, Triples
from askfacts.store import Store

LARGEST_SOURCE = 1_000_000  # rows and triples; a source's cells can only be read all together


class CellFinder:
    """Good for one state of a memory."""

    def __init__(self, store: Store) -> None:
        self.revision, self._store = store.revision(), store
        self._small = {s.name for s in store.sources() if s.rows + s.triples <= LARGEST_SOURCE}
        self._contents = lru_cache(maxsize=2)(store.contents)
        self._column = lru_cache(maxsize=32)(self._cells_by_row)

    def texts(self, facts: Sequence[Fact]) -> list[str | None]:
        """None where no one cell of text is sure to be the fact's."""
        stated = zip(facts, self._store.origins(facts), strict=True)
        return [self._text(fact, origins[0]) if origins else None for fact, origins in stated]

    def _text(self, fact: Fact, origin: Origin) -> str | None:
        if origin.row is None or origin.source not in self._small:
            return None
        cells = self._column(origin.source, origin.sheet, fact.relation).get(origin.row, ())
        return cells[0].strip() if len(cells) == 1 and isinstance(cells[0], str) else None

    def _cells_by_row(
        self, source: str, sheet: str | None, key: str
    ) -> dict[int | None, list[object]]:
        relation, found = self._store.schema().relations[key], defaultdict(list)
        for content in self._contents(source):
            for row, cell in _cells(content, relation) if content.sheet == sheet else ():
                found[row].append(cell)
        return found


def _cells(content: Content, relation: Relation) -> Iterator[tuple[int | None, object]]:
    if isinstance(content, Graph):
        triples = Triples.of(content.triples)
        for at, key in enumerate(triples.relations):
            if key == relation.key:
                yield triples.rows[at], triples.objects[at]
    elif relation.header in content.headers:
        column = content.columns[content.headers.index(relation.header)]
        yield from zip(content.rows, column, strict=True)
