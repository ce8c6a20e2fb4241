"""What matching needs to know of a whole memory, worked out once for each state of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from askfacts.facts import Name, Schema, Step
from askfacts.store.interface import FactReader
from askfacts.text import split, stem

if TYPE_CHECKING:
    from askfacts.index.meaning import Categories


@dataclass(slots=True)
class Vocabulary:
    schema: Schema
    labels: list[str]  # of its kinds and relations
    stems: set[str]  # of the words in those
    pairs: set[tuple[str, str]]  # of CJK characters in those
    kinds: dict[str, list[str]]  # the keys of its kinds, by their labels in lower case
    naming: set[str]  # the relations that alone give some kind its names
    # These are filled when first needed.
    categories: Categories | None = None
    crowded: bool | None = None
    holders: dict[str, dict[Step | None, list[Name]]] = field(default_factory=dict)

    def words_among(self, norms: Sequence[str]) -> set[int]:
        """The positions of the words that some label has too."""
        found = {at for at, norm in enumerate(norms) if stem(norm) in self.stems}
        for at, pair in enumerate(pairwise(norms)):
            if pair in self.pairs:
                found |= {at, at + 1}
        return found


_KNOWN: WeakKeyDictionary[FactReader, Vocabulary] = WeakKeyDictionary()


def vocabulary_of(store: FactReader) -> Vocabulary:
    schema = store.schema()
    known = _KNOWN.get(store)
    if known and known.schema is not schema and schema.resembles(known.schema):
        known.schema, known.categories, known.holders = schema, None, {}
    if known is None or known.schema is not schema:
        labels = {
            label
            for parts in (schema.kinds.values(), schema.relations.values())
            for part in parts
            for label in (part.label, *part.synonyms)
        }
        texts = [split(label) for label in labels]
        stems = {stem(word.norm) for text in texts for word in text if word.kind == "word"}
        pairs = {
            (first.norm, second.norm)
            for text in texts
            for first, second in pairwise(text)
            if first.kind == second.kind == "han"
        }
        kinds: dict[str, list[str]] = {}
        for kind in schema.kinds.values():
            kinds.setdefault(kind.label.casefold(), []).append(kind.key)
        naming = {kind.names[0] for kind in schema.kinds.values() if len(kind.names) == 1}
        known = _KNOWN[store] = Vocabulary(schema, sorted(labels), stems, pairs, kinds, naming)
    return known
