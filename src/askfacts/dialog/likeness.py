"""How well the words of a turn suit each thing that it could be about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from askfacts.dialog.history import Referent
from askfacts.dialog.utterance import Utterance
from askfacts.dialog.words import words
from askfacts.facts import UNTYPED, Kind, Relation, Step, ThingId, ValueType
from askfacts.reader.atlas import Atlas
from askfacts.reader.clues import Clues
from askfacts.reader.glossary import Floats, Meanings
from askfacts.reader.scout import is_wide
from askfacts.text import is_function_word, normalise, split, stem

_UNRELATED = 0.3  # the cosine of unrelated words with this encoder
_MOST_PROBED = 8
_CLEAR_NOUN = 0.2  # a gap in closeness
_MOST_STEPS = 100
_MOST_SPELT = 8


class Nature(NamedTuple):
    """What is known of a referent whatever is asked."""

    steps: list[int]
    nouns: list[str]
    stems: set[str]
    person: float
    place: float


class Match(NamedTuple):
    spelt: float
    meant: float


class Likeness:
    """Good for one state of a memory."""

    def __init__(self, atlas: Atlas, meanings: Meanings) -> None:
        self.atlas, self._meanings = atlas, meanings
        kinds = atlas.schema.kinds.values()
        self._kind_stems = stems_of(*(w for k in kinds for w in (k.label, *k.synonyms)))
        self._labels: list[str] = []  # for each step; encoded only when a turn comes near it
        self._step_stems: list[set[str]] = []
        self._spelling: dict[str, list[int]] = defaultdict(list)  # stem → steps
        for number in range(len(atlas.steps)):
            entry = self._called_by(number)
            self._labels.append(entry.label.lower()[:80])
            own = stems_of(entry.label, atlas.relation(number).label, *entry.synonyms)
            self._step_stems.append(own)
            for each in own:
                self._spelling[each].append(number)
        self._schema_stems = set(self._spelling)
        self.nature = lru_cache(256)(self._nature)
        self.gender = lru_cache(256)(self._gender)

    def utterance(self, clues: Clues) -> Utterance:
        ends = self._meanings.encoder.word_ends(clues.question)
        return Utterance(clues, self._schema_stems, self._kind_stems, ends)

    def asked(self, utterance: Utterance, positions: Sequence[int], near: Iterable[int]) -> Floats:
        """(steps, 2): how far these words spell each step's label, and mean it.

        In a wide schema, meaning is weighed only for the steps `near` and the best spelt.
        """
        said, found = utterance.stems(positions), np.zeros((len(self._labels), 2), np.float32)
        spelt = sorted({step for each in said for step in self._spelling.get(each, ())})
        for step in spelt:
            own = self._step_stems[step]
            found[step, 0] = len(said & own) / min(len(own), len(said))
        steps = list(range(len(found)))
        if is_wide(self.atlas):
            steps = [*near, *sorted(spelt, key=lambda step: -found[step, 0])[:_MOST_SPELT]]
        if positions:
            found[steps, 1] = self._closeness(self._vectors(steps), _units(utterance, positions))
        return found

    def steps_of(self, things: Sequence[ThingId]) -> list[int]:
        """The steps that leave these things; of a hub's, those that its schema has most of."""
        numbers = self.atlas.number
        steps = [numbers[step] for step in self.atlas.store.steps(things) if step in numbers]
        if len(steps) > _MOST_STEPS:
            steps = sorted(steps, key=lambda step: -self.atlas.relation(step).count)[:_MOST_STEPS]
        return steps

    def called(self, each: Referent, utterance: Utterance, positions: Sequence[int]) -> Match:
        """How far one of these words is a noun for the referent."""
        nature, units = self.nature(each), _units(utterance, positions)
        meant = float(self._closeness(self._meanings.of(nature.nouns), units).max(initial=0))
        if not set(units).isdisjoint(words("any_person")):
            meant = max(meant, nature.person)
        return Match(float(not nature.stems.isdisjoint(utterance.stems(positions))), meant)

    def personal_name(self, name: str) -> float:
        """From 0 to 1: how much more it is like people's names than like others."""
        people, others = (
            self._meanings.of(words(each)) for each in ("person_names", "other_names")
        )
        (vector,) = self._meanings.of([name[:80]])
        return float(np.clip(7 * vector @ (people.mean(axis=0) - others.mean(axis=0)), 0, 1))

    def personhood(self, each: Referent) -> float:
        """A text has only its spelling to go by, and a set only its kind."""
        by_kind = [self.nature(each).person] * (each.type is ValueType.THING)
        if any(noun.rpartition(" ")[2] in words("agents") for noun in each.nouns):
            by_kind = [1.0]
        elif each.things and self._is_other_than_person(self.nature(each).nouns):
            return 0.0
        by_name = [self.personal_name(each.name)] if each.size == 1 else []
        return float(np.mean([*by_kind, *by_name] or [0]))

    def _is_other_than_person(self, nouns: Sequence[str]) -> bool:
        vectors = self._meanings.of(nouns)
        person, other = (
            self._closeness(vectors, words(each)).max(initial=0)
            for each in ("person_nouns", "other_nouns")
        )
        return bool(other > person + _CLEAR_NOUN)

    def _called_by(self, number: int) -> Relation | Kind:
        """A link taken backwards is spoken of by the kind that it arrives at."""
        relation, kinds = self.atlas.relation(number), self.atlas.schema.kinds
        if not self.atlas.steps[number].inverse:
            return relation
        known = (key for key in relation.subjects if key in kinds)
        commonest = max(known, key=relation.subjects.__getitem__, default=UNTYPED)
        return relation if commonest == UNTYPED else kinds[commonest]

    def _vectors(self, steps: Sequence[int]) -> Floats:
        return self._meanings.of([self._labels[step] for step in steps])

    def _nature(self, each: Referent) -> Nature:
        kinds = [self.atlas.schema.kinds[key] for key in each.kinds[:3] if key != UNTYPED]
        nouns = [*each.nouns, *(word for kind in kinds for word in (kind.label, *kind.synonyms))]
        nouns = [noun.lower()[:80] for noun in nouns[:8]]
        steps = self.steps_of(each.things[:_MOST_PROBED]) if each.type is ValueType.THING else []
        vectors = self._meanings.of(nouns)
        own = [number for number in steps if not self.atlas.steps[number].inverse]
        by_noun = self._closeness(vectors, words("person_nouns")).max(initial=0)
        by_steps = self._closeness(self._vectors(own), words("person_attributes")).max(initial=0)
        person = (by_noun + by_steps) / (1 + bool(nouns and own))
        place = self._closeness(vectors, words("place_nouns")).max(initial=0)
        return Nature(steps, nouns, stems_of(*nouns), float(person), float(place))

    def _gender(self, each: Referent) -> float:
        """1 or -1 where the data says female or male; else a weaker guess from the name."""
        if each.size != 1 or not each.things:
            return 0.0
        for number in self.nature(each).steps:
            relation = self.atlas.relation(number)
            marked = [_stated_gender(value) for value in relation.examples]
            if not self.atlas.steps[number].inverse and 2 * sum(map(abs, marked)) > len(marked):
                pairs = self.atlas.store.follow(each.things, Step(relation.key), 1)
                values: list[object] = [end for _, end in pairs]
                if relation.type is ValueType.THING:
                    ends = self.atlas.store.things([int(end) for _, end in pairs])
                    values = [thing.name for thing in ends.values()]
                if stated := sum(map(_stated_gender, values)):
                    return float(stated)
        name, female, male = self._meanings.of([each.name[:80], "she", "he"])
        return float(np.clip(3 * name @ (female - male), -0.7, 0.7))

    def _closeness(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        """(vectors,): from 0 to 1, to the nearest of the texts."""
        cosines = (vectors @ self._meanings.of(texts).T).max(axis=1, initial=_UNRELATED)
        scaled: Floats = (cosines - _UNRELATED) / (1 - _UNRELATED)
        return scaled


def stems_of(*texts: str) -> set[str]:
    tokens = (token for text in texts for token in split(text) if token.kind != "mark")
    return {stem(token.norm) for token in tokens if not is_function_word(token.norm)}


def _units(utterance: Utterance, positions: Sequence[int]) -> list[str]:
    """The words here. In Chinese, any two characters side by side may be one."""
    tokens = utterance.tokens
    han = [at for at in positions if tokens[at].kind == "han"]
    pairs = [tokens[at].norm + tokens[at + 1].norm for at in han if at + 1 in han]
    return [*(tokens[at].norm for at in positions), *pairs]


def _stated_gender(value: object) -> int:
    word = normalise(str(value))
    return (word in words("female")) - (word in words("male"))
