"""What a full derivation leaves behind, so that a patch can tell whether it would infer otherwise.

The store keeps these notes as text by key: the footing, a ruling on each predicate, and marks.
"""

import json
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import blake2b
from itertools import pairwise

from askfacts.facts import Relation, ThingId, ValueType
from askfacts.ingest.cells import Typed
from askfacts.ingest.entailment import DECLARING, SYMMETRIC, meaning_in
from askfacts.ingest.frames import Frame
from askfacts.ingest.identity import former_prefixes
from askfacts.ingest.joining import Joiner, covers
from askfacts.ingest.links import unlinked
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.plumbing import PAGE_ABOUT, STATEMENT_CLASSES, UNHEADED, leads_to_addresses
from askfacts.ingest.rulings import Ruling, ruling_on
from askfacts.ingest.vocabulary import (
    NAMING_ROLES,
    Predicate,
    Vocabulary,
    is_iri,
    is_opaque,
    last_part,
    may_name,
)
from askfacts.ingest.world import World, relation_as_mapped
from askfacts.store import Statements

# Raise the number when inference changes: notes under another key are not trusted.
FOOTING = "footing 3"
NAME_PART = "name part"  # stands among the roles for a predicate that `may_name`


class Mark(StrEnum):
    """Kept for a text, by its digest. One that is out of date only costs a full derivation."""

    DELICATE = "delicate"  # a predicate, an address, or a subject of a triple that gave no fact
    DESCRIBED = "described"  # a predicate, or a text with no thing, that is a subject
    VALUE = "value"  # an object that was read as a value, and might not be if it were a subject
    CELL = "cell"  # the `token` of a cell that would link to a subject of that name
    CLASS = "class"  # a class that can take another member with no further effect
    TWIN = "twin"  # the last part of a predicate or class that another IRI's label may stand for

    def on(self, text: str) -> str:
        return f"{self} {blake2b(text.encode(), digest_size=8).hexdigest()}"


def ruling_key(predicate: str) -> str:
    return f"ruling {predicate}"


def as_note(record: object) -> str:
    return json.dumps(record, default=vars, ensure_ascii=False, separators=(",", ":"))


@dataclass
class TableNote:
    name: str
    first: ThingId  # its rows are the things from `first` to `last`
    last: ThingId
    named: bool
    columns: dict[str, str]  # a predicate's `field_of` → the relation that it fills
    former: list[str]  # its `former_prefixes`
    key: str | None = None  # the type of its key, if one column identifies a row
    keyed: bool = False  # whether the subjects of plain triples are its keys
    # How many of those subjects are and are not, each erring against `keyed`.
    hits: int = 0
    misses: int = 0


@dataclass
class Footing:
    renaming: dict[str, str]  # of kinds, for the mapping
    first_own: ThingId  # tables made the things before it
    next_thing: ThingId = 0
    tables: list[TableNote] = field(default_factory=list)
    tabular: list[str] = field(default_factory=list)  # the keys of the tables' relations
    tabled: list[str] = field(default_factory=list)  # the sources of the tables
    roles: dict[str, str] = field(default_factory=dict)  # by predicate
    plain: bool = False  # there are triples that are not RDF
    rdf: bool = False  # and that are
    labelled: bool = False  # some thing has a label
    naming: bool = True  # a label or alias concerns its own subject only


def reaches_far(predicate: Predicate, label: str, relation: Relation, mapping: Mapping) -> bool:
    """Whether one of a predicate's triples can change names, kinds or other predicates' facts."""
    relation = relation_as_mapped(relation, mapping)
    entails = mapping.entail and (predicate.key in DECLARING or meaning_in(relation) is not None)
    return bool(
        entails
        or predicate.role == "subclass"
        or predicate.weighed
        or may_name(predicate.key)
        or predicate.key in PAGE_ABOUT
        or UNHEADED.fullmatch(label)
    )


class Notebook:
    """Made once the tables' things are, and filled while the graphs' are."""

    def __init__(self, world: World, frames: Sequence[Frame], renaming: dict[str, str]) -> None:
        self.notes: dict[str, str] = {}
        self._world, self._frames = world, frames
        self._footing = Footing(renaming, len(world.ids))
        self._rulings: dict[str, Ruling] = {}
        self._footing.tabled = sorted({part.source for frame in frames for part in frame.parts})
        for frame in frames:
            self._footing.tabular += [frame.name, *map(frame.relation, frame.columns)]
            self._footing.tabular += frame.added_relations
            self._footing.tabular += [f"{frame.name}[{header}].row" for header in frame.columns]

    def _mark(self, mark: Mark, texts: Iterable[str]) -> None:
        self.notes.update(dict.fromkeys(map(mark.on, texts), ""))

    def weigh(
        self, predicate: Predicate, label: str, typed: Typed, subjects: Container[str]
    ) -> None:
        ruling = ruling_on(predicate, label, typed, subjects, self._world.mapping)
        self._rulings[predicate.key] = ruling
        if typed.type is not ValueType.THING and not predicate.role:
            nodes = (n for n in predicate.objects if isinstance(n, str))
            self._mark(Mark.VALUE, set(nodes if predicate.rdf else predicate.texts()))
        if None in typed.values:
            pairs = list(zip(predicate.subjects, typed.values, strict=True))
            dropped = {subject for subject, value in pairs if value is None}
            if predicate.role in NAMING_ROLES:
                self._footing.naming = False
                dropped -= {subject for subject, value in pairs if value is not None}
            self._mark(Mark.DELICATE, dropped)
            self._mark(Mark.DESCRIBED, dropped)

    def describe(
        self,
        predicates: Sequence[Predicate],
        vocabulary: Vocabulary,
        joiner: Joiner,
        subjects: Container[str],
    ) -> None:
        footing = self._footing
        for predicate in predicates:
            if role := predicate.role or (may_name(predicate.key) and NAME_PART):
                footing.roles[predicate.key] = role
            footing.naming &= not predicate.weighed and predicate.key not in PAGE_ABOUT
        footing.plain = not all(predicate.rdf for predicate in predicates)
        footing.rdf = any(predicate.rdf for predicate in predicates)
        footing.labelled = bool(vocabulary.labels)
        keys = [predicate.key for predicate in predicates]
        self._mark(Mark.DELICATE, [*keys, *joiner.strays])
        self._mark(Mark.DESCRIBED, filter(subjects.__contains__, keys))
        self._mark(Mark.TWIN, map(last_part, filter(is_opaque, [*keys, *self._world.kinds])))
        for frame in self._frames:
            for column in unlinked(frame, self._world.mapping):
                self._mark(Mark.CELL, column.sample_tokens)
            for header, link in frame.links.items():
                self._mark(Mark.CELL, () if link.targets else frame.columns[header].tokens)
        for frame, columns in joiner.columns.items():
            fills = {field: frame.relation(column.header) for field, column in columns.items()}
            rows = min(frame.things), max(frame.things)
            table = TableNote(frame.name, *rows, bool(frame.names), fills, former_prefixes(frame))
            if frame in joiner.coverage:
                table.key = frame.columns[frame.key[0]].type
                table.hits, table.misses = joiner.coverage[frame]
                table.keyed = covers(table.hits, table.misses)
            footing.tables.append(table)

    def close(
        self,
        stated: Sequence[tuple[Predicate, Statements]],
        mediators: Collection[ThingId],
        borrowed: set[ThingId],
    ) -> None:
        world, footing = self._world, self._footing
        declares = SYMMETRIC in world.kinds or any(key in self._rulings for key in DECLARING)
        for predicate, statements in stated:
            key, ruling = predicate.key, self._rulings[predicate.key]
            ruling.fixed |= reaches_far(predicate, ruling.label, statements.relation, world.mapping)
            ruling.fixed |= declares and key in world.numbers
            if leads_to_addresses(statements.relation):
                ruling.fixed = True
                self._mark(Mark.DELICATE, {world.ids[int(end)] for end in statements.objects})
            if predicate.role == "label":
                footing.naming &= borrowed.isdisjoint(statements.subjects)
            self.notes[ruling_key(key)] = as_note(ruling)
        self._mark(Mark.CLASS, self._open_classes(mediators))
        footing.next_thing = len(world.ids)
        self.notes[FOOTING] = as_note(footing)
        overlap = any(one.last >= other.first for one, other in pairwise(footing.tables))
        if overlap or not self._rulings.keys().isdisjoint(footing.tabular):
            self.notes.clear()  # a thing's number, or a relation's key, would not say whose it is

    def _open_classes(self, mediators: Collection[ThingId]) -> Iterable[str]:
        world = self._world
        closed = {kind for thing in mediators for kind in world.kinds_of[thing]}
        closed |= {*STATEMENT_CLASSES, SYMMETRIC}
        # Of two vocabularies' classes of one name, the larger takes in the other.
        parts = Counter(map(last_part, filter(is_iri, world.kinds)))
        return (key for key in world.kinds if key not in closed and parts[last_part(key)] < 2)
