"""Find the facts nearest to a text."""

from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from askfacts.citing import as_stated
from askfacts.facts import Fact, Step
from askfacts.index import find_mentions
from askfacts.search.candidates import Categories, draw
from askfacts.search.folder import Folder
from askfacts.search.hits import Hit, hits_of
from askfacts.search.index import Index
from askfacts.search.keys import Keys
from askfacts.search.learned import TOPIC, load_learned
from askfacts.search.matching import Encoded, Matches, match
from askfacts.search.query import Query
from askfacts.search.scoring import preferences, score
from askfacts.search.sentences import Sentences
from askfacts.search.table import FactTable
from askfacts.search.tidying import is_large, size_of, tidy
from askfacts.store import FactReader
from askfacts.text import Encoder, split

LEAST_SCORE = 0.12
# What the encoder reads, in pieces: of a small memory, once; and of a large one's candidates.
MOST_PIECES, CANDIDATE_PIECES = 200_000, 2000
# `ask` only glances. It lays out a memory of this many facts, has this many pieces of it read,
# and builds the index of this many things.
GLANCED_FACTS, GLANCED_PIECES, GLANCED_THINGS = 60_000, 8000, 200_000
_GROUPS = 4  # drawn from the index for each fact that is wanted
_FEWEST_DRAWN = 10


class Searcher:
    """Call it within one snapshot of the store."""

    def __init__(self, store: FactReader, encoder: Encoder, file: Path | None) -> None:
        self.store, self._encoder, self._folder = store, encoder, Folder(file)
        self.sentences = Sentences(encoder, self._folder)
        self._threads = ThreadpoolController()
        self._standing: _Standing | None = None
        self._trained: tuple[str, Keys, Index] | None = None

    def query(self, text: str) -> Query:
        tokens = split(text)
        return Query(text, tokens, find_mentions(self.store, tokens, self._encoder), self._encoder)

    def search(self, text: str, limit: int) -> list[Hit]:
        query, standing = self.query(text), self._current()
        with self._threads.limit(limits=1):
            if is_large(self.store.schema()):
                table, encoded = self._drawn(query, max(limit, _FEWEST_DRAWN), standing)
            else:
                table, encoded = standing.table, standing.encoded
            if not table.relations:
                return []
            matches = match(query, table, self.sentences, encoded)
            learned = None
            if self.store.kept_revision(TOPIC):
                learned = preferences(query, table, matches, self._keys_and_index()[0])
            scores = score(query, table, matches, learned)
        found: dict[Fact, float] = {}
        for at in np.argsort(-scores, kind="stable"):
            if scores[at] < LEAST_SCORE or len(found) == limit:
                break
            found.setdefault(as_stated([table.fact(at)], self.store)[0], float(scores[at]))
        return hits_of(list(found.items()), self.store)

    def glance(self, query: Query) -> tuple[FactTable, Matches] | None:
        """What can be matched within a second or two."""
        standing = self._current()
        with self._threads.limit(limits=1):
            if size_of(self.store.schema()) <= GLANCED_FACTS:
                table, encoded = standing.table, standing.glanced
            else:
                table, encoded = self._drawn(query, _FEWEST_DRAWN, None)
            if not table.relations:
                return None
            return table, match(query, table, self.sentences, encoded)

    def _drawn(
        self, query: Query, limit: int, standing: _Standing | None
    ) -> tuple[FactTable, Encoded]:
        """With no `standing`, nothing slow is built."""
        kinds = self.store.schema().kinds.values()
        things = sum(kind.count for kind in kinds if not kind.parents)
        build = standing is not None or things <= GLANCED_THINGS
        groups = self._keys_and_index()[1].nearest(query.text, _GROUPS * limit, build)
        categories = standing.categories.near(query) if standing else []
        pairs = draw(self.store, query, groups, categories, limit) if groups or build else {}
        table = FactTable(pairs, self.store, self._encoder)
        return table, _encoded(table, CANDIDATE_PIECES, self.sentences)

    def _current(self) -> _Standing:
        if self._standing is None or self._standing.revision != self.store.revision():
            tidy(self.store, self._folder)
            self._standing = _Standing(self.store, self._encoder, self.sentences)
        return self._standing

    def _keys_and_index(self) -> tuple[Keys, Index]:
        revision = self.store.kept_revision(TOPIC)
        if self._trained is None or self._trained[0] != revision:
            keys = Keys(self._encoder, load_learned(self.store, self._encoder))
            self._trained = revision, keys, Index(self.store, keys, self._folder)
        return self._trained[1:]


class _Standing:
    """What serves every query while the facts stay as they are, made when first needed."""

    def __init__(self, store: FactReader, encoder: Encoder, sentences: Sentences) -> None:
        self._store, self._encoder, self._sentences = store, encoder, sentences
        self.revision = store.revision()

    @cached_property
    def table(self) -> FactTable:
        pairs = {key: self._store.follow(None, Step(key)) for key in self._store.schema().relations}
        return FactTable(pairs, self._store, self._encoder)

    @cached_property
    def encoded(self) -> Encoded:
        numbers = self.table.worth_encoding(MOST_PIECES)
        texts = [self.table.texts[at] for at in numbers]
        return Encoded(numbers, self._sentences.keep(texts, self.revision))

    @cached_property
    def glanced(self) -> Encoded:
        return _encoded(self.table, GLANCED_PIECES, self._sentences)

    @cached_property
    def categories(self) -> Categories:
        return Categories(self._store, self._sentences)


def _encoded(table: FactTable, pieces: int, sentences: Sentences) -> Encoded:
    numbers = table.worth_encoding(pieces)
    return Encoded(numbers, sentences.of([table.texts[at] for at in numbers]))
