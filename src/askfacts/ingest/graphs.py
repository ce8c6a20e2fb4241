"""Turn triples into things, kinds and facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from askfacts.facts import Kind, Relation, ThingId, Value, ValueType
from askfacts.formats.content import Graph
from askfacts.ingest.blanks import BLANK
from askfacts.ingest.cells import Typed
from askfacts.ingest.frames import Frame, token
from askfacts.ingest.joining import Joiner
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.objects import type_objects
from askfacts.ingest.vocabulary import (
    NAMING_ROLES,
    Predicate,
    Vocabulary,
    gather,
    is_iri,
    is_opaque,
    last_part,
    name_from,
    text_in,
)
from askfacts.ingest.wording import label_from_values, spell_out, unit_in
from askfacts.ingest.words import says
from askfacts.ingest.world import UNTYPED, World
from askfacts.store import Statements

_LONGEST_CODE = 30  # characters; nobody types a longer identifier
_DIGEST = re.compile(r"^https?://\S*[\da-f]{32}$")
_UNHEADED = re.compile(r"column \d+")
_STATEMENT_CLASSES = (
    "http://wikiba.se/ontology#Statement",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#Statement",
)
_PAGE_ABOUT = ("http://schema.org/about", "https://schema.org/about")


def add_graphs(world: World, graphs: Sequence[tuple[str, Graph]], frames: Sequence[Frame]) -> None:
    predicates = [p for p in gather(world, graphs) if not world.mapping.relation(p.key).ignore]
    if predicates:
        _Builder(world, predicates, frames).build()


def described(
    graphs: Sequence[tuple[str, Graph]], frames: Sequence[Frame], mapping: Mapping
) -> dict[str, str]:
    """The subjects that are not rows, by the `token` of an identifier or an unshared name."""
    world = World(mapping)
    predicates = gather(world, graphs)
    labels = Vocabulary(predicates, world).labels
    subjects = {subject for predicate in predicates for subject in predicate.subjects}
    named = defaultdict(list)
    for subject in subjects - {predicate.key for predicate in predicates}:
        for text in {token(subject), token(labels.get(subject) or name_from(subject))}:
            named[text].append(subject)
    rows = {token(t) for f in frames for headers in (f.names, f.key) for t in f.texts(headers)}
    return {text: found[0] for text, found in named.items() if len(found) == 1 and text not in rows}


class _Builder:
    def __init__(self, world: World, predicates: list[Predicate], frames: Sequence[Frame]) -> None:
        self._world = world
        self._predicates = predicates
        self._vocabulary = Vocabulary(predicates, world)
        self._joiner = Joiner(world, frames, predicates)
        self._things: dict[str, ThingId] = {}
        self._own: set[ThingId] = set()  # neither rows of a table nor restored from an export
        self._referred_to = set(world.described.values())
        self._stated: list[tuple[Predicate, Statements]] = []

    def build(self) -> None:
        world, labels = self._world, self._vocabulary.labels
        subjects = {subject for predicate in self._predicates for subject in predicate.subjects}
        subjects |= self._joiner.identifiers()
        keys = {predicate.key for predicate in self._predicates}
        # What is said of a predicate is about the schema, unless it takes part in facts too.
        for predicate in sorted(self._predicates, key=lambda p: p.role in NAMING_ROLES):
            predicate = self._joiner.take_columns(predicate)
            if not predicate.subjects:
                continue
            label, synonyms, description = self._vocabulary.words(predicate.key)
            typed = type_objects(
                predicate, label, subjects, lambda node: labels.get(node, node), world.mapping
            )
            stated = Statements(_relation(predicate, typed, label, synonyms, description))
            naming = predicate.role in NAMING_ROLES
            values = cast("list[Value | None]", typed.values)
            for subject, value, place, row in zip(
                predicate.subjects, values, predicate.places, predicate.rows, strict=True
            ):
                if value is None or (naming and subject in keys and subject not in self._things):
                    continue
                thing = self._thing(subject)
                end = self._thing(str(value)) if typed.type is ValueType.THING else value
                stated.add(thing, end, place, row)
            self._stated.append((predicate, stated))
        self._show_addresses_whole(subjects)
        self._add_kinds()
        self._unite_namesake_kinds()
        mediators = self._add_mediators()
        self._add_naming_relations()
        world.calls.append(self._calls(mediators | self._unsought(keys)))
        self._joiner.finish([stated for _, stated in self._stated])

    def _thing(self, identity: str) -> ThingId:
        thing = self._things.get(identity)
        if thing is None:
            thing = self._joiner.row_for(identity)
            if thing is None:
                name = self._vocabulary.labels.get(identity) or name_from(identity)
                own = identity not in self._world.numbers or identity in self._referred_to
                thing = self._world.thing(identity, name)
                if own:
                    self._world.names[thing] = name
                    self._own.add(thing)
            self._things[identity] = thing
        return thing

    def _show_addresses_whole(self, subjects: set[str]) -> None:
        """The last part of a home page's address is no name for it."""
        world = self._world
        for _, stated in self._stated:
            relation = stated.relation
            if relation.type is ValueType.THING and says(relation.label, "web_relation"):
                for thing in cast("list[int]", stated.objects):
                    if world.ids[thing].startswith("http") and world.ids[thing] not in subjects:
                        world.names[thing] = world.ids[thing]

    def _unite_namesake_kinds(self) -> None:
        """Two vocabularies' "Person" mean the same: the commoner takes in the other's members."""
        kinds = self._world.kinds
        sizes = Counter(self._world.ids[end] for _, end in self._pairs("type"))
        commonest: dict[tuple[str, str], str] = {}
        for key in sorted(filter(is_iri, sizes.keys() & kinds), key=lambda k: (-sizes[k], k)):
            kind = kinds[key]
            first = commonest.setdefault((last_part(key), kind.label), key)
            if first != key and not is_opaque(key):
                site = key.partition("//")[2].removeprefix("www.").partition("/")[0]
                label = f"{kind.label} ({site})"
                kinds[key] = replace(kind, label=label, parents=(*kind.parents, first))

    def _pairs(self, *roles: str | None) -> Iterator[tuple[ThingId, ThingId]]:
        for predicate, stated in self._stated:
            if predicate.role in roles and stated.relation.type is ValueType.THING:
                yield from zip(stated.subjects, cast("list[int]", stated.objects), strict=True)

    def _add_kinds(self) -> None:
        world = self._world
        parents: dict[str, dict[str, None]] = defaultdict(dict)
        for child, parent in self._pairs("subclass"):
            if child != parent and not world.ids[parent].startswith(BLANK):
                parents[world.ids[child]][world.ids[parent]] = None
        stated: dict[ThingId, dict[str, None]] = defaultdict(dict)
        for thing, kind in self._pairs("type"):
            if not world.ids[kind].startswith(BLANK):
                stated[thing][world.ids[kind]] = None
        for thing, kinds in stated.items():
            world.thing(world.ids[thing], "", tuple(kinds))
        for key in dict.fromkeys(
            k for found in (*stated.values(), *parents.values()) for k in found
        ):
            label, synonyms, description = self._vocabulary.words(key, of_kind=True)
            known = world.kinds.get(key) or Kind(key, label, 0, synonyms, description)
            world.kinds[key] = replace(known, parents=(*known.parents, *parents.get(key, ())))

    def _add_mediators(self) -> set[ThingId]:
        """Blank nodes, statements, and unlabelled codes that stand between labelled things."""
        world, labels = self._world, self._vocabulary.labels
        speaking = {thing for p, stated in self._stated if not p.role for thing in stated.subjects}
        reached: dict[ThingId, Relation] = {}
        for predicate, stated in self._stated:
            if stated.relation.type is ValueType.THING and predicate.role != "type":
                for subject, end in zip(
                    stated.subjects, cast("list[int]", stated.objects), strict=True
                ):
                    plumbing = world.ids[end].startswith(BLANK) or _DIGEST.search(world.ids[end])
                    if world.ids[subject] in labels or plumbing:
                        reached.setdefault(end, stated.relation)
        mediators = set()
        for thing in sorted(self._own):
            identity, kinds = world.ids[thing], world.kinds_of[thing]
            if identity in labels:
                continue
            statement = any(kind in _STATEMENT_CLASSES for kind in kinds)
            between = not kinds and thing in reached and thing in speaking and is_opaque(identity)
            digest = thing in reached and thing in speaking and _DIGEST.search(identity)
            if identity.startswith(BLANK) or statement or between or digest:
                mediators.add(thing)
                if statement or not kinds:
                    world.kinds_of[thing] = (self._mediator_kind(reached.get(thing)), *kinds)
                world.names[thing] = world.kinds[world.kinds_of[thing][0]].label
        named = {
            kind
            for thing, kinds in enumerate(world.kinds_of)
            if thing not in mediators
            for kind in kinds
        }
        for key in {kind for thing in mediators for kind in world.kinds_of[thing]} - named:
            world.kinds[key] = replace(world.kinds[key], mediator=True)
        return mediators

    def _mediator_kind(self, relation: Relation | None) -> str:
        """An untyped mediator is of the kind "what this relation leads to"."""
        key, label = (f"{relation.key}#node", relation.label) if relation else ("#node", "node")
        return self._world.kinds.setdefault(key, Kind(key, label, 0)).key

    def _add_naming_relations(self) -> None:
        world = self._world
        for predicate, stated in sorted(self._stated, key=lambda pair: pair[0].rank):
            if predicate.role == "label":
                kindsets = {
                    world.kinds_of[t] or (UNTYPED,) for t in stated.subjects if t in self._own
                }
                for key in {kind for kinds in kindsets for kind in kinds}:
                    if not world.kinds[key].names:
                        world.kinds[key] = replace(world.kinds[key], names=(predicate.key,))

    def _unsought(self, keys: set[str]) -> set[ThingId]:
        """Things whose names would only shadow a kind, a relation, or what a web page is about."""
        world = self._world
        classes = {kind for _, kind in self._pairs("type")}
        classes |= {self._things[key] for key in keys if key in self._things}
        for pair in self._pairs(None, "subclass"):
            classes.difference_update(
                t for t in pair if not (world.ids[t] in keys and is_iri(world.ids[t]))
            )
        for predicate, stated in self._stated:
            if predicate.key in _PAGE_ABOUT and stated.relation.type is ValueType.THING:
                for page, topic in zip(
                    stated.subjects, cast("list[int]", stated.objects), strict=True
                ):
                    if ".wiki" in world.ids[page] or world.names[page] == world.names[topic]:
                        classes.add(page)
            elif not predicate.role:
                classes.difference_update(
                    t
                    for t in stated.subjects
                    if world.ids[t] not in keys and world.ids[t] in world.kinds
                )
        return classes

    def _calls(self, silent: set[ThingId]) -> Iterator[tuple[str, ThingId, bool]]:
        names = self._world.names
        sought = {identity: t for identity, t in self._things.items() if t not in silent}
        yield from ((names[t], t, True) for t in sought.values() if t in self._own)
        for identity, thing in sought.items():
            if identity in self._vocabulary.aliases:
                others = [text_in(node).strip() for node in self._vocabulary.aliases[identity]]
                if len(code := name_from(identity)) <= _LONGEST_CODE and code[:2] != BLANK:
                    others.append(code)
                yield from ((t, thing, False) for t in dict.fromkeys(others) if t != names[thing])


def _relation(
    predicate: Predicate, typed: Typed, label: str, synonyms: tuple[str, ...], description: str
) -> Relation:
    if _UNHEADED.fullmatch(label):
        label = label_from_values(list(dict.fromkeys(map(text_in, predicate.objects)))) or label
    unit = typed.unit or (unit_in(description) if typed.type is ValueType.NUMBER else None)
    return Relation(
        predicate.key, last_part(predicate.key), spell_out(label, typed.type), typed.type, 0, 0, 0,
        synonyms=synonyms, description=description, unit=unit, undecided=typed.undecided,
    )  # fmt: skip
