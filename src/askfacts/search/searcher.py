"""Find the facts nearest to a text."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from askfacts.citing import as_stated
from askfacts.facts import Fact, Node, Step
from askfacts.index import find_mentions
from askfacts.search.folder import Folder
from askfacts.search.hits import Hit, hits_of
from askfacts.search.matching import Encoded, match
from askfacts.search.query import Query
from askfacts.search.scoring import score
from askfacts.search.sentences import Sentences
from askfacts.search.table import FactTable
from askfacts.store import FactReader
from askfacts.text import Encoder, split

MOST_SCANNED = 200_000  # facts: a memory of more is large
MOST_PIECES = 200_000  # of a small memory's texts that the encoder reads, once
CANDIDATE_PIECES = 1500
LEAST_SCORE = 0.12


class Searcher:
    """Call it within one snapshot of the store."""

    def __init__(self, store: FactReader, encoder: Encoder, file: Path | None) -> None:
        self.store, self.encoder = store, encoder
        self._sentences = Sentences(encoder, Folder(file))
        self._revision: str | None = None
        self._whole: tuple[FactTable, Encoded] | None = None

    def search(self, text: str, limit: int) -> list[Hit]:
        tokens = split(text)
        mentions = find_mentions(self.store, tokens, self.encoder)
        query = Query(text, tokens, mentions, self.encoder)
        table, encoded = self._table(query, limit)
        if not table.relations:
            return []
        scores = score(query, table, match(query, table, self._sentences, encoded))
        found: dict[Fact, float] = {}
        for at in np.argsort(-scores, kind="stable"):
            if scores[at] < LEAST_SCORE or len(found) == limit:
                break
            found.setdefault(as_stated([table.fact(at)], self.store)[0], float(scores[at]))
        return hits_of(list(found.items()), self.store)

    def _table(self, query: Query, limit: int) -> tuple[FactTable, Encoded]:
        store = self.store
        relations = store.schema().relations
        if sum(relation.count for relation in relations.values()) > MOST_SCANNED:
            pairs: dict[str, dict[tuple[Node, Node], None]] = defaultdict(dict)
            for mention in query.mentions:
                for thing in mention.things[:limit]:
                    for subject, key, end in store.about(thing, limit):
                        pairs[key][subject, end] = None
                if key := mention.relation or "":
                    for end, holder in store.follow(mention.values, Step(key, True), limit):
                        pairs[key][holder, end] = None
            table = FactTable({key: list(own) for key, own in pairs.items()}, store, self.encoder)
            texts = table.worth_encoding(CANDIDATE_PIECES)
            return table, Encoded(texts, self._sentences.of([table.texts[at] for at in texts]))
        if self._whole is None or self._revision != store.revision():
            table = FactTable(
                {k: store.follow(None, Step(k)) for k in relations}, store, self.encoder
            )
            texts = table.worth_encoding(MOST_PIECES)
            vectors = self._sentences.keep([table.texts[at] for at in texts])
            self._whole, self._revision = (table, Encoded(texts, vectors)), store.revision()
        return self._whole
