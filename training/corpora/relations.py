"""Small seeded graphs built round public one-relation questions, to teach how people word them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Step, ValueType
from askfacts.formats.content import Graph, Triple
from askfacts.plans import Executor
from askfacts.plans.algebra import All, Attribute, Compare, Follow, Plan, Things, Where
from askfacts.text import Encoder, is_function_word, split, stem
from training.catalogue import Catalogue, slug
from training.corpora import wordings
from training.corpora.collection import Collection, Example, ingested
from training.corpora.wordings import Slot, Source, Wording

_SOURCES = {"freebase": wordings.freebase, "wikidata": wordings.wikidata}
_COLLECTIONS = {"freebase": 95, "wikidata": 55}
_QUESTIONS = 100
_UNANSWERABLE = 12
_RUN = 20  # questions about one sort that stay together, so that a collection has few sorts
_OTHER_RELATIONS = range(4, 11)
# Cosines of two relations' labels or questions. From the first they may mean the same, so one
# cannot be missing while the other is there; from the second a subject has only one of them.
_NEAR, _SAME = 0.55, 0.8


def names() -> list[str]:
    return [f"{source}-{i:02}" for source, count in _COLLECTIONS.items() for i in range(count)]


@cache
def _stems(text: str) -> set[str]:
    return {stem(t.norm) for t in split(text) if t.kind == "word" and not is_function_word(t.norm)}


def _about(wording: Wording) -> str:
    return wording.question.casefold().replace(wording.subject.casefold(), " ")


@dataclass
class _Material:
    source: Source
    batches: list[list[Wording]]
    numbers: dict[str, int]  # relation → its row and column in `likeness`
    likeness: NDArray[np.float32]  # (relations, relations)
    aliases: dict[str, list[str]]

    def alike(self, one: str, other: str, threshold: float) -> bool:
        close = self.likeness[self.numbers[one], self.numbers[other]] >= threshold
        return bool(close or (threshold == _NEAR and _stems(one) & _stems(other)))


def _batches(source: Source, count: int) -> list[list[Wording]]:
    """Each relation gives its first question before any gives its second, which caps the common."""
    random = Random(0)
    unique = list({w.question.casefold(): w for w in source.wordings}.values())
    random.shuffle(unique)
    given: Counter[tuple[str, bool, str]] = Counter()
    turns = []
    for wording in unique:
        key = wording.slot.relation, wording.slot.inverse, wording.sort
        given[key] += 1
        turns.append((given[key], wording))
    turns.sort(key=lambda turn: turn[0])
    by_sort = defaultdict(list)
    for _, wording in random.sample(
        turns[: count * _QUESTIONS], min(len(turns), count * _QUESTIONS)
    ):
        by_sort[wording.sort].append(wording)
    runs = [each[i : i + _RUN] for each in by_sort.values() for i in range(0, len(each), _RUN)]
    random.shuffle(runs)
    ordered = [wording for run in runs for wording in run]
    return [ordered[i * _QUESTIONS : (i + 1) * _QUESTIONS] for i in range(count)]


def _asked_alike(source: Source, numbers: dict[str, int]) -> NDArray[np.float32]:
    """Cosines of TF-IDF profiles: "where is X from" asks for a birthplace and for a nationality."""
    counts: Counter[tuple[int, str]] = Counter()
    for wording in source.wordings:
        counts.update((numbers[wording.slot.relation], word) for word in _about(wording).split())
    columns = {word: i for i, word in enumerate(sorted({word for _, word in counts}))}
    profiles = np.zeros((len(numbers), len(columns)), np.float32)
    for (row, word), count in counts.items():
        profiles[row, columns[word]] = count
    profiles *= np.log(len(numbers) / np.count_nonzero(profiles, axis=0))
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
    return profiles @ profiles.T


@cache
def _material(name: str, data: Path) -> _Material:
    source, encoder = _SOURCES[name](data), Encoder()
    relations = sorted({slot.relation for slots in source.slots.values() for slot in slots})
    numbers = {relation: i for i, relation in enumerate(relations)}
    vectors = encoder.encode(relations)
    likeness = np.maximum(vectors @ vectors.T, _asked_alike(source, numbers))
    # Wikidata's aliases include narrower words ("dancer" for performer): keep the close ones.
    aliases = {}
    for relation, others in source.aliases.items():
        cosines = encoder.encode(others) @ vectors.T
        aliases[relation] = [
            alias
            for alias, row in zip(others, cosines, strict=True)
            if row.argmax() == numbers[relation] and row.max() >= _NEAR
        ]
    return _Material(source, _batches(source, _COLLECTIONS[name]), numbers, likeness, aliases)


class _Builder:
    def __init__(self, name: str, material: _Material, batch: list[Wording], typed: bool) -> None:
        self.random = Random(name)
        self.material = material
        self.typed = typed
        self.batch = list({wording.subject.casefold(): wording for wording in batch}.values())
        self.subjects = {wording.subject.casefold() for wording in self.batch}
        self.style = self.random.choice(("plain", "plain", "snake", "camel"))
        self.headers: dict[str, str] = {}
        self.triples: list[Triple] = []
        self.sorted: set[str] = set()
        self.missing = self._choose_missing()

    def _choose_missing(self) -> set[str]:
        asked = Counter(wording.slot.relation for wording in self.batch)
        missing: set[str] = set()
        for relation in self.random.sample(sorted(asked), len(asked)):
            near = {other for other in asked if self.material.alike(relation, other, _NEAR)}
            closed = all(
                other in near or not self.material.alike(one, other, _NEAR)
                for one in near
                for other in asked
            )
            if closed and sum(asked[r] for r in missing | near) <= _UNANSWERABLE + 1:
                missing |= near
        return missing

    def header(self, relation: str) -> str:
        if relation not in self.headers:
            aliases = self.material.aliases.get(relation)
            label = (
                self.random.choice(aliases) if aliases and self.random.random() < 0.4 else relation
            )
            first, *rest = words = slug(label).split("_")
            spellings = {"snake": "_".join(words), "camel": first + "".join(map(str.title, rest))}
            self.headers[relation] = spellings.get(self.style, label)
        return self.headers[relation]

    def classify(self, thing: str, sort: str | None) -> None:
        if self.typed and sort and thing not in self.sorted:
            self.sorted.add(thing)
            self.triples.append(Triple(thing, "type", sort))

    def filler(self, slot: Slot) -> str:
        if slot.fillers is None:
            return date.fromordinal(self.random.randrange(700_000, 738_000)).isoformat()
        if isinstance(slot.fillers, range):
            return str(self.random.choice(slot.fillers))
        drawn = self.random.choices(slot.fillers, k=5)
        return next((name for name in drawn if name.casefold() not in self.subjects), drawn[0])

    def state(self, subject: str, slot: Slot, other: str | None = None) -> None:
        other = other if other and other != subject else self.filler(slot)
        ends = (other, subject) if slot.inverse else (subject, other)
        self.triples.append(Triple(ends[0], self.header(slot.relation), ends[1]))
        self.classify(other, slot.sort)

    def graph(self) -> Graph:
        alike = self.material.alike
        for wording in self.batch:
            self.classify(wording.subject, wording.sort)
        for wording in self.batch:
            asked = wording.slot
            if asked.relation not in self.missing:
                self.state(wording.subject, asked, wording.answer)
                for _ in range(self.random.choice((1, 2) if asked.inverse else (0, 0, 0, 1))):
                    if asked.sort:
                        self.state(wording.subject, asked)
            others = [
                slot
                for slot in self.material.source.slots[wording.sort][: 3 * _OTHER_RELATIONS.stop]
                if not any(alike(slot.relation, gone, _NEAR) for gone in self.missing)
                and (
                    not alike(slot.relation, asked.relation, _SAME)
                    or (slot.relation == asked.relation and slot.inverse != asked.inverse)
                )
            ]
            if not any(slot.inverse for slot in others):  # Freebase: the likeliest come first
                others = others[: _OTHER_RELATIONS.stop + 2]
            count = min(self.random.choice(_OTHER_RELATIONS), len(others))
            for slot in self.random.sample(others, count):
                self.state(wording.subject, slot)
        return Graph(self.triples)

    def example(self, wording: Wording, group: int, catalogue: Catalogue) -> Example | None:
        """None where the subject was not stored by its name, or the answer is in doubt."""
        things = catalogue.things(wording.subject)
        if wording.slot.relation in self.missing:
            words = _stems(_about(wording)) - _stems(f"{wording.sort} {wording.slot.sort}")
            steps = catalogue.store.steps(things)
            labels = (catalogue.schema.relations[step.relation].label for step in steps)
            clear = things and not any(words & _stems(label) for label in labels)
            return Example(wording.question, [], group) if clear else None
        for relation in catalogue.relations(self.headers[wording.slot.relation]):
            plan: Plan = Follow(Things(things), Step(relation.key, wording.slot.inverse))
            if wording.slot.inverse and relation.type is not ValueType.THING:
                test = Compare(Attribute((Step(relation.key),)), "=", wording.subject)
                plan = Where(All(min(relation.subjects)), test)
            if Executor(catalogue.store).run(plan).members:
                return Example(wording.question, [plan], group)
        return None


def load(name: str, data: Path, store: Path | None = None) -> Collection:
    source, _, number = name.partition("-")
    material = _material(source, data)
    builder = _Builder(name, material, material.batches[int(number)], typed=int(number) % 2 == 0)
    catalogue = Catalogue(ingested({f"{name}.tsv": [builder.graph()]}, store))
    examples = (builder.example(w, group, catalogue) for group, w in enumerate(builder.batch))
    return Collection(name, "relations", catalogue.store, list(filter(None, examples)))
