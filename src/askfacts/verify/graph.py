"""A memory's stated facts as arrays, numbered by identity so that row order cannot matter."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from askfacts.facts import Fact, InputError, Node, Relation, Schema, Step, ThingId, ValueType
from askfacts.ingest.words import says
from askfacts.store import FactReader
from askfacts.verify.lineage import UNCHANGED, Lineage
from askfacts.verify.nodes import End, Nodes
from askfacts.verify.vectorised import Flags, Ints, digests, find, mix, turns_of

MOST_FACTS = 2_000_000
MOST_RELATIONS = 2_000
SLICES = 20


class Triples(NamedTuple):
    """Facts or claims, by the numbers of their nodes and relations."""

    subjects: Ints
    relations: Ints
    objects: Ints

    def take(self, chosen: Ints | Flags | slice) -> Triples:
        return Triples(*(part[chosen] for part in self))

    @staticmethod
    def joined(parts: Sequence[Triples]) -> Triples:
        return Triples(*map(np.concatenate, zip(*parts, strict=True)))

    def codes(self, nodes: int) -> Ints:
        """One number for each triple, given how many nodes there are."""
        return np.asarray((self.relations * nodes + self.subjects) * nodes + self.objects)

    @property
    def size(self) -> int:
        return len(self.subjects)


@dataclass(frozen=True)
class Graph:
    nodes: Nodes
    kinds: Ints  # for each node, a number for its most specific kind; -1 for a value
    relations: list[Relation]
    judged: Flags  # for each relation: a name or key is evidence, but is not itself judged
    facts: Triples
    stored: list[Fact]  # each of `facts` as the store has it
    lineage: Lineage  # things and relations are keyed as the model that judges them knows them

    @staticmethod
    def read(store: FactReader, lineage: Lineage = UNCHANGED) -> Graph:
        """Call this inside a snapshot."""
        schema = store.schema()
        usable = (r for r in schema.relations.values() if r.stated and not _role(r, schema))
        relations = sorted(usable, key=lambda relation: lineage.former(relation.key))
        _check_size(relations)
        descriptions = descriptions_of(store, None)
        things = store.things(store.select(None))
        ends = {
            thing: End.thing(lineage.former(it.id), it.name, descriptions.get(thing, ""))
            for thing, it in things.items()
        }
        stored, subjects, objects, numbers = [], [], [], []
        for number, relation in enumerate(relations):
            facts = list(_stated(store, relation))
            stored += facts
            numbers += [number] * len(facts)
            subjects += [ends[fact.subject] for fact in facts]
            if relation.type is ValueType.THING:
                objects += [ends[int(fact.object)] for fact in facts]
            else:
                values = {v: End.value(v, relation.type) for v in {f.object for f in facts}}
                objects += [values[fact.object] for fact in facts]

        values_once = sorted({end.identity: end for end in _by_text(objects)}.values())
        distinct = [*ends.values(), *values_once]
        kind_numbers = {kind: number for number, kind in enumerate(sorted(schema.kinds))}
        kinds = [kind_numbers[it.kinds[0]] if it.kinds else -1 for it in things.values()]
        order = digests(end.identity for end in distinct).argsort()
        nodes = Nodes.of([distinct[at] for at in order])
        places = {end.identity: at for at, end in enumerate(nodes.ends)}
        triples = Triples(
            np.array([places[end.identity] for end in subjects], np.int64),
            np.array(numbers, np.int64),
            np.array([places[end.identity] for end in objects], np.int64),
        )
        _, kept = np.unique(triples.codes(len(nodes)), return_index=True)
        naming = {key for kind in schema.kinds.values() for key in (*kind.names, *kind.keys)}
        return Graph(
            nodes,
            np.array(kinds + [-1] * len(values_once), np.int64)[order],
            relations,
            np.array([r.type is ValueType.THING or r.key not in naming for r in relations], bool),
            triples.take(kept),
            [stored[at] for at in kept],
            lineage,
        )

    @cached_property
    def relation_keys(self) -> Ints:
        return digests(self.lineage.former(relation.key) for relation in self.relations)

    @cached_property
    def codes(self) -> Ints:
        return self.facts.codes(len(self.nodes))

    def holds(self, claims: Triples) -> Flags:
        known = np.maximum(claims.subjects, claims.objects) < len(self.nodes)
        return np.asarray(known & (find(self.codes, claims.codes(len(self.nodes))) >= 0))

    def place(self, ends: Sequence[End]) -> tuple[Nodes, Ints]:
        """The number of each end, among the graph's nodes followed by any that it lacks."""
        places = find(self.nodes.keys, digests(end.identity for end in ends))
        strangers = np.flatnonzero(places < 0)
        places[strangers] = len(self.nodes) + np.arange(len(strangers))
        return self.nodes.and_then([ends[at] for at in strangers.tolist()]), places

    @cached_property
    def slices(self) -> Ints:
        """Facts are hidden a slice at a time. A thing's facts are dealt to different slices."""
        subjects, relations, objects = self.facts
        keys = self.nodes.keys
        shuffle = mix(mix(keys[subjects], keys[objects]), self.relation_keys[relations])
        slices = turns_of(subjects, np.lexsort((shuffle, subjects)))
        return np.asarray((slices + (keys[subjects] % SLICES).astype(np.int64)) % SLICES)


def pair_keys(nodes: Nodes, triples: Triples) -> Ints:
    """A key for the two ends of each triple, the same whichever way they are linked."""
    subjects, objects = nodes.keys[triples.subjects], nodes.keys[triples.objects]
    return mix(np.minimum(subjects, objects), np.maximum(subjects, objects))


def _by_text(ends: list[End]) -> list[End]:
    """The values, in an order that settles which spelling stands for "UK" and "uk"."""
    return sorted((end for end in ends if not end.is_thing), key=lambda end: end.text)


def _check_size(relations: list[Relation]) -> None:
    facts = sum(relation.stated for relation in relations)
    if facts > MOST_FACTS or len(relations) > MOST_RELATIONS:
        raise InputError(
            f"this memory has {facts:,} facts of {len(relations):,} relations, and learning from"
            f" them takes {MOST_FACTS:,} of {MOST_RELATIONS:,} at most; put fewer sources in one"
        )


def is_column(relation: Relation) -> bool:
    return any(relation.key.startswith(f"{kind}.") for kind in relation.subjects)


def _role(relation: Relation, schema: Schema) -> str | None:
    """Whether a graph's predicate only gives names or descriptions, which are read as text."""
    if relation.type is not ValueType.TEXT or is_column(relation):
        return None
    if _says(relation, "description"):
        return "description"
    names = any(relation.key in schema.kinds[kind].names for kind in relation.subjects)
    return "name" if names or _says(relation, "alias") else None


def _says(relation: Relation, role: str) -> bool:
    return any(says(words, f"{role}_relation") for words in (relation.header, relation.label))


def descriptions_of(store: FactReader, things: Collection[ThingId] | None) -> dict[Node, str]:
    describing = (r for r in store.schema().relations.values() if _says(r, "description"))
    pairs = [
        (thing, text)
        for relation in describing
        if relation.type is ValueType.TEXT
        for thing, text in store.follow(things, Step(relation.key))
        if isinstance(text, str)
    ]
    return dict(sorted(pairs, key=lambda pair: pair[1], reverse=True))


def _stated(store: FactReader, relation: Relation) -> Iterator[Fact]:
    pairs = store.follow(None, Step(relation.key))
    facts = [Fact(int(subject), relation.key, end) for subject, end in pairs]
    if not relation.entailed:
        return iter(facts)
    return (fact for fact, found in zip(facts, store.origins(facts), strict=True) if found)
