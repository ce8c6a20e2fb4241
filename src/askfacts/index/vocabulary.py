"""What matching needs to know of a whole memory, worked out once for each state of it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from askfacts.facts import Schema
from askfacts.store.interface import FactReader
from askfacts.text import split, stem

if TYPE_CHECKING:
    from askfacts.index.meaning import Categories


@dataclass(slots=True)
class Vocabulary:
    schema: Schema
    labels: list[str]  # of its kinds and relations
    stems: set[str]  # of the words in those
    categories: "Categories | None" = field(default=None)  # filled when first needed


_KNOWN: WeakKeyDictionary[FactReader, Vocabulary] = WeakKeyDictionary()


def vocabulary_of(store: FactReader) -> Vocabulary:
    schema = store.schema()
    known = _KNOWN.get(store)
    if known is None or known.schema is not schema:
        labels = {
            label
            for parts in (schema.kinds.values(), schema.relations.values())
            for part in parts
            for label in (part.label, *part.synonyms)
        }
        stems = {stem(word.norm) for text in labels for word in split(text) if word.kind == "word"}
        known = _KNOWN[store] = Vocabulary(schema, sorted(labels), stems)
    return known
