"""Find a store's kinds, steps and things by the words a plan's author wrote."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from askfacts.facts import Relation, Step, ThingId, Value, ValueType
from askfacts.plans.algebra import Path
from askfacts.store.interface import FactReader


class PlanError(Exception):
    """A written plan or a query cannot be turned into a plan on this store."""


@dataclass(frozen=True)
class Scope:
    """What the members of a set are. `rows` is set on groups, and says what was grouped."""

    type: ValueType
    kinds: frozenset[str] = frozenset()
    rows: Scope | None = None


def slug(text: str) -> str:
    """A header as an identifier spells it: "Visit date" and `visit_date_` are the same."""
    return unicodedata.normalize("NFKC", re.sub(r"[\W_]+", "_", text)).casefold().strip("_")


def of_kinds(kinds: Iterable[str]) -> Scope:
    return Scope(ValueType.THING, frozenset(kinds))


class Catalogue:
    def __init__(self, store: FactReader) -> None:
        self.store = store
        self.schema = store.schema()

    def kind(self, word: str) -> str | None:
        kinds = self.schema.kinds.values()
        found = [k for k in kinds if slug(k.key) == slug(word)]
        found = found or [k for k in kinds if slug(k.label) == slug(word)]
        return found[0].key if found else None

    def relations(self, word: str) -> list[Relation]:
        relations = self.schema.relations.values()
        found = [r for r in relations if slug(r.header) == slug(word)]
        return found or [r for r in relations if slug(r.label) == slug(word)]

    def overlap(self, kinds: Collection[str], others: Collection[str]) -> bool:
        """Whether some member of these kinds could be of the others."""
        return bool(self._above(kinds) & set(others) or self._above(others) & set(kinds))

    def _above(self, kinds: Collection[str]) -> set[str]:
        found, waiting = set(), list(kinds)
        while waiting:
            if (kind := waiting.pop()) not in found:
                found.add(kind)
                waiting += self.schema.kinds[kind].parents
        return found

    def leaves(self, scope: Scope, step: Step) -> bool:
        """Whether the step can be taken from members of this scope."""
        relation = self.schema.relations[step.relation]
        if not step.inverse:
            return self.overlap(scope.kinds, relation.subjects)
        if relation.type is ValueType.THING:
            return self.overlap(scope.kinds, relation.objects)
        return relation.type is scope.type

    def after(self, scope: Scope, path: Path) -> Scope:
        if not path:
            return scope
        relation = self.schema.relations[path[-1].relation]
        if path[-1].inverse:
            return of_kinds(relation.subjects)
        return Scope(relation.type, frozenset(relation.objects))

    def steps(self, word: str) -> list[Step]:
        """Every step that `col`, `table__col` or `rev__relation` could mean."""
        owner, backwards, header = word.strip("_").partition("__")
        if not backwards:
            return [Step(r.key) for r in self.relations(word)]
        kind = self.kind(owner)
        return [
            Step(r.key, inverse=True)
            for r in self.relations(header)
            if owner == "rev" or (kind and self.overlap([kind], r.subjects))
        ]

    def step(self, scope: Scope, word: str) -> Step:
        named = self.steps(word)
        fitting = [step for step in named if self.leaves(scope, step)]
        if fitting:
            return fitting[0]
        start = "/".join(sorted(scope.kinds)) or f"a {scope.type} value"
        if not named:
            raise PlanError(f"no column or relation is called {word} (from {start})")
        relation = self.schema.relations[named[0].relation]
        ends = "/".join(relation.subjects), "/".join(relation.objects) or relation.type
        raise PlanError(f"{word} cannot be followed from {start}: it is {ends[0]} → {ends[1]}")

    def is_name(self, step: Step) -> bool:
        """Whether this step alone gives the names of the things it starts from."""
        subjects = self.schema.relations[step.relation].subjects
        names = [self.schema.kinds[kind].names for kind in subjects]
        return not step.inverse and bool(names) and all(n == (step.relation,) for n in names)

    def is_key(self, step: Step) -> bool:
        relation = self.schema.relations[step.relation]
        keys = [self.schema.kinds[kind].keys for kind in relation.subjects]
        plain = not step.inverse and relation.type is not ValueType.THING
        return plain and bool(keys) and all(k == (step.relation,) for k in keys)

    def holders(self, relation: str, value: Value) -> tuple[ThingId, ...]:
        """The things that have this value, whatever its letter case."""
        return tuple(sorted(self._values[relation].get(_spelling(value), ())))

    def things(self, name: str) -> tuple[ThingId, ...]:
        """Things by exact name or, failing that, by key or alias."""
        if found := self._names.get(_spelling(name)):
            return tuple(found)
        relations = self.schema.relations
        codes = [
            r for r in relations if self.is_key(Step(r)) or slug(relations[r].header) == "alias"
        ]
        return tuple(sorted({thing for r in codes for thing in self.holders(r, name)}))

    def scope_of(self, things: Collection[ThingId]) -> Scope:
        return of_kinds(k for thing in self.store.things(things).values() for k in thing.kinds)

    @cached_property
    def _names(self) -> dict[str, list[ThingId]]:
        names = defaultdict(list)
        for number, thing in sorted(self.store.things(self.store.select(None)).items()):
            for spelling in {_spelling(thing.name), _spelling(thing.id)}:
                names[spelling].append(number)
        return names

    @cached_property
    def _values(self) -> _Values:
        return _Values(self.store)


class _Values(dict[str, dict[str, list[ThingId]]]):
    """relation → value → subjects, read when a relation is first asked for."""

    def __init__(self, store: FactReader) -> None:
        self.store = store

    def __missing__(self, relation: str) -> dict[str, list[ThingId]]:
        self[relation] = defaultdict(list)
        for subject, value in self.store.follow(None, Step(relation)):
            self[relation][_spelling(value)].append(int(subject))
        return self[relation]


def _spelling(value: Value) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).casefold()
