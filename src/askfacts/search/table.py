"""Facts laid out in RAM for scoring: all of a small memory, or the candidates from a large one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from askfacts.facts import Fact, Kind, Node, Relation, ThingId, ValueType
from askfacts.reader.concepts import Concepts
from askfacts.search.sentences import cost_of, is_worded
from askfacts.search.spelling import Spellings
from askfacts.search.vectors import Ints, Lists
from askfacts.store import FactReader
from askfacts.text import Encoder, words_of

MOST_SYNONYMS = 6


class FactTable:
    """Things, relations, kinds and texts are numbered from 0 within the table."""

    def __init__(
        self, pairs: Mapping[str, Sequence[tuple[Node, Node]]], store: FactReader, encoder: Encoder
    ) -> None:
        """`pairs` holds the subjects and objects of each relation."""
        schema = store.schema()
        self.relations = [schema.relations[key] for key in pairs]
        self.relation_of = np.arange(len(pairs)).repeat(np.fromiter(map(len, pairs.values()), int))
        self._nodes = [node for own in pairs.values() for _, node in own]
        subjects = np.array([subject for own in pairs.values() for subject, _ in own], np.int64)
        links = np.array([r.type is ValueType.THING for r in self.relations], np.bool_)
        self.links = np.flatnonzero(links[self.relation_of])
        ends = np.array([self._nodes[at] for at in self.links.tolist()], np.int64)
        self.things, numbers = np.unique(np.concatenate([subjects, ends]), return_inverse=True)
        self.subject_of, self.linked = numbers[: len(subjects)], numbers[len(subjects) :]

        found = store.things(self.things.tolist())
        things = [found[thing] for thing in self.things.tolist()]
        kindsets: dict[tuple[str, ...], int] = defaultdict(lambda: len(kindsets))
        self.kindset_of = np.array([kindsets[thing.kinds] for thing in things], np.int64)
        kinds: dict[str, int] = defaultdict(lambda: len(kinds))
        self.kindsets = Lists.of([[kinds[key] for key in own] for own in kindsets])
        self.kinds = [schema.kinds[key] for key in kinds]
        nameless = [schema.kinds[own[0]].mediator for own in kindsets]
        self.nameless = np.array(nameless, np.bool_)[self.kindset_of]

        texts: dict[str, int] = defaultdict(lambda: len(texts))
        # Entries are the relations, then the kinds.
        self._phrases = [*map(_phrases, self.relations), *map(_phrases, self.kinds)]
        self.labels = Lists.of([[texts[phrase] for phrase in own] for own in self._phrases])
        self.label_count = len(texts)
        names = ("" if no else t.name for t, no in zip(things, self.nameless, strict=True))
        self.name_of = np.array([texts[name] for name in names], np.int64)
        self.object_of = np.zeros(len(subjects), np.int64)
        self.object_of[self.links] = self.name_of[self.linked]
        values = np.flatnonzero(~links[self.relation_of]).tolist()
        self.object_of[values] = [texts[_text_of(self._nodes[at])] for at in values]
        naming = {key for kind in self.kinds for key in kind.names}
        self.naming = np.array([key in naming for key in pairs], np.bool_)[self.relation_of]
        self.naming &= ~self.nameless[self.subject_of]
        self.text_numbers = dict(texts)
        self.texts = list(texts)
        self.spellings = Spellings(self.texts, encoder)

    def fact(self, at: int) -> Fact:
        relation = self.relations[self.relation_of[at]]
        return Fact(int(self.things[self.subject_of[at]]), relation.key, self._nodes[at])

    def numbers_of(self, things: Sequence[ThingId]) -> Ints:
        """The table's numbers for those of these things that it has."""
        return np.intersect1d(self.things, things, return_indices=True)[1]

    @cached_property
    def concepts(self) -> Concepts:
        return Concepts(self._phrases)

    @cached_property
    def _by_worth(self) -> tuple[Ints, Ints]:
        worded = np.flatnonzero([is_worded(text) for text in self.texts])
        costs = np.array([cost_of(self.texts[at]) for at in worded.tolist()], np.int64)
        uses = np.bincount(self.object_of, minlength=len(self.texts)).astype(np.float64)
        uses[self.name_of] += 2
        uses[: self.label_count] = np.inf
        order = np.argsort(-uses[worded] / costs, kind="stable")
        return worded[order], costs[order].cumsum()

    def worth_encoding(self, pieces: int) -> Ints:
        """The labels, names and commonest short texts, up to this cost."""
        texts, costs = self._by_worth
        return texts[costs <= pieces]


def _text_of(value: Node) -> str:
    """A yes or no means nothing without its column, and "no" is also short for "number"."""
    return "" if isinstance(value, bool) else str(value)


def _phrases(entry: Relation | Kind) -> list[str]:
    header = [words_of(entry.header)] if isinstance(entry, Relation) else []
    return list(dict.fromkeys((entry.label, *header, *entry.synonyms[:MOST_SYNONYMS])))
