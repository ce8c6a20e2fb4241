"""How well the words of a turn suit each thing that it could be about."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from askfacts.dialog.history import Referent
from askfacts.dialog.utterance import Utterance
from askfacts.dialog.words import words
from askfacts.facts import Kind, Relation, Step, ValueType
from askfacts.reader.atlas import UNTYPED, Atlas
from askfacts.reader.clues import Clues
from askfacts.reader.glossary import Floats, Meanings
from askfacts.text import is_function_word, normalise, split, stem

_UNRELATED = 0.3  # the cosine of unrelated words with this encoder
_MOST_PROBED = 8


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
        kinds = atlas.schema.kinds
        entries: list[Relation | Kind] = []
        for number, step in enumerate(atlas.steps):
            arrival = [kinds[key] for key in atlas.after[number].kinds[:1] if key != UNTYPED]
            entries.append(arrival[0] if step.inverse and arrival else atlas.relation(number))
        self._step_stems = [
            stems_of(entry.label, atlas.relation(number).label, *entry.synonyms)
            for number, entry in enumerate(entries)
        ]
        self._step_vectors = meanings.of([entry.label.lower()[:80] for entry in entries])
        self._personal = self._closeness(self._step_vectors, words("person_attributes"))
        self._kind_stems = stems_of(*(w for k in kinds.values() for w in (k.label, *k.synonyms)))
        self._schema_stems = set().union(*self._step_stems)
        self.nature = lru_cache(256)(self._nature)
        self.gender = lru_cache(256)(self._gender)

    def utterance(self, clues: Clues) -> Utterance:
        ends = self._meanings.encoder.word_ends(clues.question)
        return Utterance(clues, self._schema_stems, self._kind_stems, ends)

    def asked(self, utterance: Utterance, positions: Sequence[int]) -> Floats:
        """(steps, 2): how far these words spell each step's label, and mean it."""
        said = utterance.stems(positions)
        spelt = [len(said & own) / max(min(len(own), len(said)), 1) for own in self._step_stems]
        meant = self._closeness(self._step_vectors, utterance.units(positions))
        return np.stack([np.array(spelt, np.float32), meant], axis=1)

    def called(self, each: Referent, utterance: Utterance, positions: Sequence[int]) -> Match:
        """How far one of these words is a noun for the referent."""
        nature, units = self.nature(each), utterance.units(positions)
        meant = self._closeness(self._meanings.of(nature.nouns), units).max(initial=0)
        if not set(units).isdisjoint(words("any_person")):
            meant = max(meant, nature.person)
        return Match(float(not nature.stems.isdisjoint(utterance.stems(positions))), float(meant))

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
        by_name = [self.personal_name(each.name)] if each.size == 1 else []
        return float(np.mean([*by_kind, *by_name] or [0]))

    def _nature(self, each: Referent) -> Nature:
        kinds = [self.atlas.schema.kinds[key] for key in each.kinds[:3] if key != UNTYPED]
        nouns = [*each.nouns, *(word for kind in kinds for word in (kind.label, *kind.synonyms))]
        nouns = [noun.lower()[:80] for noun in nouns[:8]]
        steps: list[int] = []
        if each.type is ValueType.THING:
            found = self.atlas.store.steps(each.things[:_MOST_PROBED])
            steps = [self.atlas.number[step] for step in found if step in self.atlas.number]
        vectors = self._meanings.of(nouns)
        own = [number for number in steps if not self.atlas.steps[number].inverse]
        by_noun = self._closeness(vectors, words("person_nouns")).max(initial=0)
        person = (by_noun + self._personal[own].max(initial=0)) / (1 + bool(nouns and own))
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


def _stated_gender(value: object) -> int:
    word = normalise(str(value))
    return (word in words("female")) - (word in words("male"))
