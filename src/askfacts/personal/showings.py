"""Searches as arrays, a row for each result shown, and what the memory knows of the results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askfacts.facts import Node, Step, ValueType
from askfacts.personal.history import Search
from askfacts.store import FactReader
from askfacts.text import normalise
from askfacts.verify.graph import descriptions_of
from askfacts.verify.lineage import UNCHANGED, Lineage
from askfacts.verify.nodes import TAGS_OF_A_SORT, End, Nodes
from askfacts.verify.vectorised import Flags, Floats, Ints, Sparse, digests, runs, table

TRAITS = 1 << 20  # a result's facts are hashed to this many


class Showings(NamedTuple):
    """Users, queries and results are their `digests`."""

    searches: Ints  # ascending
    users: Ints
    queries: Ints
    results: Ints
    ranks: Ints  # from 0
    lengths: Ints
    clicks: Flags
    times: Floats  # NaN if not known

    @staticmethod
    def of(searches: Sequence[Search]) -> Showings:
        owners = np.repeat(np.arange(len(searches)), [len(each.results) for each in searches])
        return Showings(
            owners,
            digests(each.user for each in searches)[owners],
            digests(" ".join(normalise(each.query).split()) for each in searches)[owners],
            digests(result for each in searches for result in each.results),
            *runs(owners),
            np.array([r in each.clicked for each in searches for r in each.results], bool),
            np.array([each.time for each in searches], np.float64)[owners],
        )

    def take(self, chosen: Flags) -> Showings:
        return Showings(*(part[chosen] for part in self))

    @property
    def size(self) -> int:
        return len(self.searches)


@dataclass(frozen=True)
class Catalogue:
    """The results of some searches. One that is no thing of the memory has nothing here."""

    keys: Ints  # sorted
    wordings: list[str]
    traits: Sparse  # (results, TRAITS), of ones
    words: Sparse  # (results, TAGS_OF_A_SORT): of the name, and of the facts' values

    @staticmethod
    def read(
        store: FactReader, searches: Sequence[Search], lineage: Lineage = UNCHANGED
    ) -> Catalogue:
        """The searches' ids, and the traits that come back, are spelled as the model knows them."""
        ids = list({result for search in searches for result in search.results})
        keys = digests(ids)
        ids = [lineage.present(ids[at]) for at in keys.argsort()]
        found = store.identify(ids)
        rows = {found[each]: row for row, each in enumerate(ids) if each in found}
        descriptions, wordings = descriptions_of(store, rows), [""] * len(ids)
        traits, texts = [], []
        for thing, it in store.things(rows).items():
            wordings[rows[thing]] = End.thing(it.id, it.name, descriptions.get(thing, "")).wording
            traits += [(rows[thing], f"kind {lineage.former(kind)}") for kind in it.kinds]
            texts.append((rows[thing], wordings[rows[thing]]))
        for step in store.steps(rows):
            if not step.inverse:
                for thing, trait, text in _facts(store, list(rows), step, lineage):
                    traits.append((rows[thing], trait))
                    texts.append((rows[thing], text))
        owners = np.array([row for row, _ in traits], np.int64)
        hashed = (digests(trait for _, trait in traits) % TRAITS).astype(np.int64)
        speakers = np.array([row for row, _ in texts], np.int64)
        spoken = table(speakers, np.arange(len(texts)), (len(ids), len(texts)))
        words = spoken @ words_in([text for _, text in texts])
        return Catalogue(
            np.sort(keys), wordings, table(owners, hashed, (len(ids), TRAITS)).sign(), words.sign()
        )

    def rows(self, results: Ints) -> Ints:
        return np.asarray(np.searchsorted(self.keys, results))


def words_in(texts: Sequence[str]) -> Sparse:
    """(texts, TAGS_OF_A_SORT), of ones."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    tags = Nodes.of([End("", text) for text in rows]).tags
    return tags[np.array([rows[text] for text in texts], np.int64)][:, :TAGS_OF_A_SORT]


def _facts(
    store: FactReader, things: list[int], step: Step, lineage: Lineage
) -> list[tuple[int, str, str]]:
    """(thing, trait, its words)"""
    pairs, sort = store.follow(things, step), store.schema().type_after(step)
    linked = store.things({int(end) for _, end in pairs}) if sort is ValueType.THING else {}

    def worded(end: Node) -> tuple[str, str]:
        if linked:
            return lineage.former(linked[int(end)].id), linked[int(end)].name
        if isinstance(end, str):
            return (end[:3], "") if sort is ValueType.DATE else (normalise(end), end)  # a decade
        return f"{np.sign(end)} {math.frexp(end)[1]}", ""  # within a factor of two

    found = ((int(thing), *worded(end)) for thing, end in pairs)
    relation = lineage.former(step.relation)
    return [(thing, f"{relation} {trait}", text) for thing, trait, text in found]
