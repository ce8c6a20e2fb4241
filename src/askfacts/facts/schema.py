"""The summary of a memory: its kinds of thing and its relations."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from askfacts.facts.values import Value

UNTYPED = "thing"  # the key of the kind of things that have no other


class ValueType(StrEnum):
    THING = "thing"
    TEXT = "text"
    NUMBER = "number"
    DATE = "date"
    BOOLEAN = "boolean"


class Step(NamedTuple):
    """One relation, followed from subject to object or, if `inverse`, back."""

    relation: str
    inverse: bool = False

    def reverse(self) -> Step:
        return Step(self.relation, not self.inverse)


@dataclass(frozen=True, slots=True)
class Kind:
    """A class of things: a table, a stated type, or `thing` for those that have neither."""

    key: str
    label: str  # plain words: "order details"
    count: int
    synonyms: tuple[str, ...] = ()
    description: str = ""
    parents: tuple[str, ...] = ()  # a member of a kind is a member of its parents too
    mediator: bool = False  # its members have no name, and only join or qualify other things
    names: tuple[str, ...] = ()  # the relations whose values, joined, name a member
    keys: tuple[str, ...] = ()  # the relations whose values identify a member

    @property
    def table(self) -> str:
        """The key of the kind that this is one sheet or file of; or else its own."""
        return next((key for key in self.parents if self.key.startswith(f"{key}/")), self.key)


@dataclass(frozen=True, slots=True)
class Relation:
    """A column ("products.unitPrice") or a predicate (its IRI or text)."""

    key: str
    header: str  # as the file spells it: "supplierID", or an IRI's last part
    label: str  # plain words: "supplier"
    type: ValueType  # a stray cell that does not fit a literal type stays text
    count: int  # facts
    subject_count: int  # distinct subjects
    object_count: int  # distinct objects
    subjects: Mapping[str, int] = field(default_factory=dict)  # kind key → facts
    objects: Mapping[str, int] = field(default_factory=dict)  # the same, for links only
    examples: tuple[Value, ...] = ()  # the commonest values, or names of the things linked to
    low: Value | None = None  # the range of numbers and dates
    high: Value | None = None
    synonyms: tuple[str, ...] = ()
    description: str = ""
    unit: str | None = None
    undecided: str | None = None  # why its values cannot be trusted yet, and what settles it
    undirected: bool = False  # its source says that its edges have no direction
    entailed: int = 0  # of its facts, those that no source states; all, if ingest created it
    follows_from: tuple[str, ...] = ()  # the relations that state what those follow from
    follows_from_reversed: tuple[str, ...] = ()  # the same, with subject and object swapped

    @property
    def stated(self) -> int:
        return self.count - self.entailed


@dataclass(frozen=True)
class Schema:
    kinds: Mapping[str, Kind]
    relations: Mapping[str, Relation]

    def type_after(self, step: Step) -> ValueType:
        return ValueType.THING if step.inverse else self.relations[step.relation].type

    def family(self, *keys: str) -> list[str]:
        """These kinds and all their subkinds, the nearest first."""
        found, seen = list(keys), set(keys)
        for key in found:
            children = self._children.get(key, ())
            found += [child for child in children if child not in seen]
            seen.update(children)
        return found

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for kind in self.kinds.values():
            for parent in kind.parents:
                children.setdefault(parent, []).append(kind.key)
        return children

    def kinds_called(self, name: str) -> dict[str, Kind]:
        """Those with this key or label, in any letter case."""
        return {
            key: kind
            for key, kind in self.kinds.items()
            if name.casefold() in (key.casefold(), kind.label.casefold())
        }

    def resembles(self, other: Schema) -> bool:
        """Whether only counts, ranges and examples differ, as after most small changes."""
        pairs = ((self.kinds, other.kinds), (self.relations, other.relations))
        return all(
            list(mine) == list(theirs)
            and all(mine[k] is theirs[k] or _bare(mine[k]) == _bare(theirs[k]) for k in mine)
            for mine, theirs in pairs
        )


def _bare(entry: Kind | Relation) -> Kind | Relation:
    if isinstance(entry, Kind):
        return replace(entry, count=0)
    subjects, objects = dict.fromkeys(entry.subjects, 0), dict.fromkeys(entry.objects, 0)
    return replace(
        entry, count=0, subject_count=0, object_count=0, subjects=subjects, objects=objects,
        examples=(), low=None, high=None,
    )  # fmt: skip
