"""Turn triples into things, kinds and facts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, filterfalse
from typing import Any, cast

import numpy as np

from askfacts.facts import UNTYPED, Kind, Relation, ThingId, ValueType
from askfacts.facts.progress import report
from askfacts.formats.content import Graph, Literal, Scalar
from askfacts.ingest.blanks import BLANK
from askfacts.ingest.cells import Typed, header_unit
from askfacts.ingest.frames import Frame, token
from askfacts.ingest.joining import Joiner
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.notes import Notebook
from askfacts.ingest.objects import type_objects
from askfacts.ingest.plumbing import (
    DIGEST,
    PAGE_ABOUT,
    STATEMENT_CLASSES,
    UNHEADED,
    leads_to_addresses,
    may_mediate,
)
from askfacts.ingest.shorthand import spell_out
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
from askfacts.ingest.wording import label_from_values, unit_in
from askfacts.ingest.words import WORDS, says
from askfacts.ingest.world import World
from askfacts.store import Statements
from askfacts.store.derived import numbers, row_numbers

_LONGEST_CODE = 30  # characters; nobody types a longer identifier


def add_graphs(
    world: World, gathered: list[Predicate], frames: Sequence[Frame], notebook: Notebook | None
) -> None:
    """The predicates are emptied as they are read."""
    predicates = [p for p in gathered if not world.mapping.relation(p.key).ignore]
    if predicates or notebook:
        _Builder(world, predicates, frames, notebook).build()


def described(
    graphs: Iterable[tuple[str, Graph]], frames: Sequence[Frame], mapping: Mapping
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


class _Things(dict[str, ThingId]):
    """The thing for each identifier, made when it is first asked for."""

    def __init__(self, world: World, labels: dict[str, str], joiner: Joiner) -> None:
        self._world, self._labels, self._joiner = world, labels, joiner
        self._referred_to = set(world.described.values())
        self.borrowed: set[ThingId] = set()  # the rows of tables, and what an export restored

    def __missing__(self, identity: str) -> ThingId:
        world = self._world
        thing = self._joiner.row_for(identity)
        if thing is None and (identity not in world.numbers or identity in self._referred_to):
            name = self._labels.get(identity) or name_from(identity)
            thing = world.thing(identity, name)
            world.names[thing] = name
        else:
            thing = world.numbers[identity] if thing is None else thing
            self.borrowed.add(thing)
        self[identity] = thing
        return thing


class _Builder:
    def __init__(
        self,
        world: World,
        predicates: list[Predicate],
        frames: Sequence[Frame],
        notebook: Notebook | None,
    ) -> None:
        self._world = world
        self._predicates = predicates
        self._notebook = notebook
        self._vocabulary = Vocabulary(predicates, world)
        self._joiner = Joiner(world, frames, predicates)
        self._things = _Things(world, self._vocabulary.labels, self._joiner)
        self._stated: list[tuple[Predicate, Statements]] = []
        self._keys = {predicate.key for predicate in predicates}

    def build(self) -> None:
        world, notebook = self._world, self._notebook
        subjects = self._joiner.identifiers().union(*(p.subjects for p in self._predicates))
        done, total = 0, sum(len(predicate.subjects) for predicate in self._predicates)
        # What is said of a predicate is about the schema, unless it takes part in facts too.
        for predicate in sorted(self._predicates, key=lambda p: p.role in NAMING_ROLES):
            report("understanding", done, total)
            done += len(predicate.subjects)
            if (rest := self._joiner.take_columns(predicate)).subjects:
                self._stated.append((rest, self._statements(rest, subjects)))
            predicate.subjects = rest.subjects = []
            predicate.objects = rest.objects = []
        self._show_addresses_whole(subjects)
        self._add_kinds()
        self._unite_namesake_kinds()
        mediators = self._add_mediators()
        self._add_naming_relations()
        world.calls.append(self._calls(mediators | self._unsought(self._keys)))
        if notebook:
            notebook.describe(self._predicates, self._vocabulary, self._joiner, subjects)
            notebook.close(self._stated, mediators, self._things.borrowed)
        self._joiner.finish([stated for _, stated in self._stated])
        self._stated.clear()

    def _statements(self, predicate: Predicate, subjects: set[str]) -> Statements:
        labels, things = self._vocabulary.labels, self._things
        label, synonyms, description = self._vocabulary.words(predicate.key)
        typed = type_objects(
            predicate, label, subjects, lambda node: labels.get(node, node), self._world.mapping
        )
        relation = relation_of(predicate, typed, label, synonyms, description)
        if self._notebook:
            self._notebook.weigh(predicate, label, typed, subjects)
        starts, ends = predicate.subjects, cast("list[Any]", typed.values)
        places, rows = predicate.places, predicate.rows
        naming = predicate.role in NAMING_ROLES
        unmade = {k for k in self._keys if k not in things} if naming else set()
        if None in ends or (unmade and not unmade.isdisjoint(starts)):
            kept = [e is not None and s not in unmade for s, e in zip(starts, ends, strict=True)]
            starts, ends = [*compress(starts, kept)], [*compress(ends, kept)]
            places, rows = numbers(compress(places, kept)), row_numbers([*compress(rows, kept)])
        if typed.type is not ValueType.THING:
            return Statements(
                relation, numbers(map(things.__getitem__, starts)), ends, places, rows
            )
        # Things are numbered as they are met: a subject, its object, the next subject.
        met = list(map(things.__getitem__, chain.from_iterable(zip(starts, ends, strict=True))))
        return Statements(relation, numbers(met[::2]), [*met[1::2]], places, rows)

    def _show_addresses_whole(self, subjects: set[str]) -> None:
        """The last part of a home page's address is no name for it."""
        world = self._world
        for _, stated in self._stated:
            if leads_to_addresses(stated.relation):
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
        unlabelled = sorted(
            thing
            for identity, thing in self._things.items()
            if identity not in labels and thing not in self._things.borrowed
        )
        is_open = np.zeros(len(world.ids), bool)
        is_open[[t for t in unlabelled if may_mediate(world.ids[t], world.kinds_of[t])]] = True
        speaking = np.zeros(len(world.ids), bool)
        reached: dict[ThingId, Relation] = {}
        for predicate, stated in self._stated if is_open.any() else ():
            speaking[np.asarray(stated.subjects)] |= not predicate.role
            if stated.relation.type is ValueType.THING and predicate.role != "type":
                ends = np.array(stated.objects, np.int64)
                for at in np.flatnonzero(is_open[ends]).tolist():
                    subject, end = stated.subjects[at], int(ends[at])
                    plumbing = world.ids[end].startswith(BLANK) or DIGEST.search(world.ids[end])
                    if world.ids[subject] in labels or plumbing:
                        reached.setdefault(end, stated.relation)
        mediators = set()
        for thing in np.flatnonzero(is_open).tolist():
            identity, kinds = world.ids[thing], world.kinds_of[thing]
            statement = any(kind in STATEMENT_CLASSES for kind in kinds)
            between = not kinds and thing in reached and speaking[thing] and is_opaque(identity)
            digest = thing in reached and speaking[thing] and DIGEST.search(identity)
            if identity.startswith(BLANK) or statement or between or digest:
                mediators.add(thing)
                if statement or not kinds:
                    world.kinds_of[thing] = (self._mediator_kind(reached.get(thing)), *kinds)
                world.names[thing] = world.kinds[world.kinds_of[thing][0]].label
        if not mediators:
            return mediators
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
                own = filterfalse(self._things.borrowed.__contains__, stated.subjects)
                kindsets = {
                    kinds or (UNTYPED,) for kinds in set(map(world.kinds_of.__getitem__, own))
                }
                for key in {kind for kinds in kindsets for kind in kinds}:
                    if not world.kinds[key].names:
                        world.kinds[key] = replace(world.kinds[key], names=(predicate.key,))

    def _unsought(self, keys: set[str]) -> set[ThingId]:
        """Things whose names would only shadow a kind, a relation, or what a web page is about."""
        world = self._world
        classes = {kind for _, kind in self._pairs("type")}
        classes |= {self._things[key] for key in keys if key in self._things}
        for predicate, stated in self._stated if classes else ():
            if predicate.role in (None, "subclass") and stated.relation.type is ValueType.THING:
                classes -= {
                    t
                    for t in classes.intersection(chain(stated.subjects, stated.objects))
                    if not (world.ids[t] in keys and is_iri(world.ids[t]))
                }
        for predicate, stated in self._stated:
            if predicate.key in PAGE_ABOUT and stated.relation.type is ValueType.THING:
                for page, topic in zip(
                    stated.subjects, cast("list[int]", stated.objects), strict=True
                ):
                    if ".wiki" in world.ids[page] or world.names[page] == world.names[topic]:
                        classes.add(page)
            elif classes and not predicate.role:
                classes.difference_update(
                    t
                    for t in classes.intersection(stated.subjects)
                    if world.ids[t] not in keys and world.ids[t] in world.kinds
                )
        return classes

    def _calls(self, silent: set[ThingId]) -> Iterator[tuple[str, ThingId, bool]]:
        names, things, aliases = self._world.names, self._things, self._vocabulary.aliases
        unnamed = silent | things.borrowed
        yield from ((names[t], t, True) for t in things.values() if t not in unnamed)
        for identity, thing in things.items():
            if thing not in silent and (nodes := aliases(identity)):
                for text in other_names(identity, names[thing], nodes):
                    yield text, thing, False


def other_names(identity: str, name: str, aliases: Iterable[Scalar | Literal]) -> list[str]:
    """What else calls up a thing that has a label or an alias: those, and its code."""
    others = [text_in(node).strip() for node in aliases]
    if len(code := name_from(identity)) <= _LONGEST_CODE and code[:2] != BLANK:
        others.append(code)
    return [text for text in dict.fromkeys(others) if text != name]


def relation_of(
    predicate: Predicate, typed: Typed, label: str, synonyms: tuple[str, ...], description: str
) -> Relation:
    if UNHEADED.fullmatch(label):
        label = label_from_values(list(dict.fromkeys(map(text_in, predicate.objects)))) or label
    unit = typed.unit
    if typed.type is ValueType.NUMBER:
        unit = unit or unit_in(description) or header_unit(label)
    if says(label, "synonym_relation"):
        synonyms = (*synonyms, *WORDS.list("synonym_wording"))
    return Relation(
        predicate.key, last_part(predicate.key), spell_out(label, typed.type), typed.type, 0, 0, 0,
        synonyms=synonyms, description=description, unit=unit, undecided=typed.undecided,
    )  # fmt: skip
