"""Which steps lead on from where: the shape of a memory, worked out once for each schema."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import UNTYPED, Relation, Step, ThingId, ValueType
from askfacts.store.interface import FactReader
from askfacts.text import split
from askfacts.text.language import word_set

# Things with no type show what they are only by the relations they have, so some are looked at.
PROBE_SIZE = 400
USUAL = 0.2
FAINT = 0.05


@dataclass(frozen=True, eq=False, slots=True)
class Scope:
    """What a set holds, as far as can be told without running its plan."""

    type: ValueType
    kinds: tuple[str, ...]  # the commonest first
    # Step number → the share of members that have it. For named things that lack a step which
    # their like have, the share of those, negated.
    steps: Mapping[int, float]


class _Arrivals(dict[int, Scope]):
    """The scope after each step, worked out when first needed: that may read the store."""

    def __init__(self, arrival: Callable[[int], Scope]) -> None:
        self._arrival = arrival

    def __missing__(self, step: int) -> Scope:
        return self.setdefault(step, self._arrival(step))


class Atlas:
    """Numbers every step and kind, and knows the scope that each leads to."""

    def __init__(self, store: FactReader) -> None:
        self.store, self.schema = store, store.schema()
        self._number(list(self.schema.relations.values()), list(self.schema.kinds))
        self._leaving: dict[str, dict[int, float]] = defaultdict(dict)
        for i, step in enumerate(self.steps):
            relation = self.relation(i)
            distinct = relation.object_count if step.inverse else relation.subject_count
            for key, facts in (relation.objects if step.inverse else relation.subjects).items():
                self._leaving[key][i] = facts * distinct / max(relation.count, 1)
        self._scopes: dict[tuple[str, ...], Scope] = {}
        self._owners: dict[str, Scope] = {}
        self._overlaps: dict[str, set[str]] = {}
        self._families: dict[tuple[str, ...], dict[str, None]] = {}

    def _number(self, relations: Sequence[Relation], kinds: Sequence[str]) -> None:
        self.relations, self.kinds = relations, kinds
        self.steps = [Step(r.key) for r in relations]
        self.steps += [Step(r.key, True) for r in relations if _is_link(r)]
        self.number = {step: i for i, step in enumerate(self.steps)}
        self.reverse = [self.number.get(step.reverse(), -1) for step in self.steps]
        self.links = np.flatnonzero([back >= 0 for back in self.reverse])
        self.after = _Arrivals(self._arrival)

    @cached_property
    def onward(self) -> NDArray[np.bool_]:
        """(links, steps): whether the step can follow the link."""
        return self.masks(self.after[i] for i in self.links.tolist())

    @cached_property
    def from_kind(self) -> NDArray[np.bool_]:
        """(kinds, steps)"""
        return self.masks(self.of_kinds((key,)) for key in self.kinds)

    @cached_property
    def has_dates(self) -> bool:
        return any(relation.type is ValueType.DATE for relation in self.relations)

    @cached_property
    def has_months(self) -> bool:
        return any(map(holds_months, self.relations))

    def relation(self, step: int) -> Relation:
        return self.schema.relations[self.steps[step].relation]

    def masks(self, scopes: Iterable[Scope]) -> NDArray[np.bool_]:
        """(scopes, steps): whether the step leaves the scope."""
        rows = list(scopes)
        masks = np.zeros((len(rows), len(self.steps)), dtype=np.bool_)
        for mask, scope in zip(masks, rows, strict=True):
            mask[list(scope.steps)] = True
        return masks

    def family(self, *keys: str) -> Collection[str]:
        """These kinds and all their subkinds."""
        if keys not in self._families:
            self._families[keys] = dict.fromkeys(self.schema.family(*keys))
        return self._families[keys]

    def overlapping(self, key: str) -> Collection[str]:
        """The kinds that members of this one have too, as far as a sample shows."""
        if key not in self._overlaps:
            members = self.store.things(self.store.select(key, limit=PROBE_SIZE)).values()
            self._overlaps[key] = {kind for thing in members for kind in thing.kinds}
        return self._overlaps[key]

    def usual_kinds(self, step: int) -> list[str]:
        """The kinds that a fair share of a link's ends have, or the kinds that have a value."""
        relation = self.relation(step)
        counts = relation.objects if self.after[step].kinds else relation.subjects
        counts = relation.subjects if self.steps[step].inverse else counts
        usual = [key for key in counts if counts[key] > USUAL * relation.count]
        return sorted((key for key in usual if key in self.schema.kinds), key=lambda k: -counts[k])

    def of_kinds(self, kinds: tuple[str, ...]) -> Scope:
        if kinds not in self._scopes:
            size = max(sum(self.schema.kinds[key].count for key in kinds), 1)
            shares: dict[int, float] = defaultdict(float)
            for key in self.family(*kinds):
                for step, members in self._leaving[key].items():
                    shares[step] = min(1.0, shares[step] + members / size)
            self._scopes[kinds] = Scope(ValueType.THING, kinds, dict(shares))
        return self._scopes[kinds]

    def of_subjects(self, relation: str) -> Scope:
        """The things that have a value of this relation."""
        back = self.number.get(Step(relation, True))
        if back is None and relation not in self._owners:
            self._owners[relation] = self._end_of(Step(relation, True))
        return self._owners[relation] if back is None else self.after[back]

    def of_things(self, things: Collection[ThingId], kind: str | None, either_way: bool) -> Scope:
        """With `either_way`, a link between things of one kind may be asked about backwards."""
        sample = list(things)[:PROBE_SIZE]
        stated = self._probe(sample)
        others = [key for thing in self.store.things(sample[:3]).values() for key in thing.kinds]
        kinds = tuple(
            key for key in dict.fromkeys([kind or "", *others]) if key in self.schema.kinds
        )
        if kinds and kind != UNTYPED:
            peers = [self.of_kinds(kinds)]
        else:
            peers = [self.after[self.reverse[s]] for s in stated if self.reverse[s] >= 0]
            peers = peers or [self.of_kinds(kinds)]
        lacking: dict[int, float] = {}
        for step in stated if either_way else ():
            if self.reverse[step] >= 0 and not set(kinds).isdisjoint(self.after[step].kinds):
                lacking[self.reverse[step]] = -FAINT
        for peer in peers:
            for step, share in peer.steps.items():
                lacking[step] = min(lacking.get(step, 0.0), -share)
        return Scope(ValueType.THING, kinds, lacking | stated)

    def _arrival(self, step: int) -> Scope:
        arrives_at = self.schema.type_after(self.steps[step])
        if arrives_at is not ValueType.THING:
            return Scope(arrives_at, (), {})
        return self._end_of(self.steps[step])

    def _end_of(self, step: Step) -> Scope:
        relation = self.schema.relations[step.relation]
        counts = relation.subjects if step.inverse else relation.objects
        kinds = tuple(
            sorted((k for k in counts if k in self.schema.kinds), key=lambda k: -counts[k])
        )
        if kinds and UNTYPED not in kinds:
            return self.of_kinds(kinds)
        pairs = self.store.follow(None, Step(step.relation), PROBE_SIZE)
        sample = {cast(ThingId, pair[0 if step.inverse else 1]) for pair in pairs}
        return Scope(ValueType.THING, kinds, self._probe(sample))

    def _probe(self, things: Collection[ThingId]) -> dict[int, float]:
        found = self.store.steps(things)
        return {
            self.number[step]: min(1.0, count / len(things))
            for step, count in found.items()
            if step in self.number
        }


class Region(Atlas):
    """A few of an atlas's relations and kinds, numbered afresh. Its scopes keep all their kinds."""

    def __init__(self, whole: Atlas, relations: Sequence[Relation], kinds: Sequence[str]) -> None:
        self.store, self.schema = whole.store, whole.schema
        self._number(relations, kinds)
        self._whole = whole
        self._cut: dict[Scope, Scope] = {}
        self._own = {whole.number[step]: i for i, step in enumerate(self.steps)}

    def family(self, *keys: str) -> Collection[str]:
        return self._whole.family(*keys)

    def overlapping(self, key: str) -> Collection[str]:
        return self._whole.overlapping(key)

    def usual_kinds(self, step: int) -> list[str]:
        return self._whole.usual_kinds(self._in_whole(step))

    def of_kinds(self, kinds: tuple[str, ...]) -> Scope:
        return self._within(self._whole.of_kinds(kinds))

    def of_subjects(self, relation: str) -> Scope:
        return self._within(self._whole.of_subjects(relation))

    def _arrival(self, step: int) -> Scope:
        return self._within(self._whole.after[self._in_whole(step)])

    def _in_whole(self, step: int) -> int:
        return self._whole.number[self.steps[step]]

    def _within(self, scope: Scope) -> Scope:
        if scope not in self._cut:
            kept = sorted(self._own.keys() & scope.steps.keys())
            self._cut[scope] = replace(scope, steps={self._own[s]: scope.steps[s] for s in kept})
        return self._cut[scope]


def holds_months(relation: Relation) -> bool:
    low, high = relation.low, relation.high
    if not (isinstance(low, int) and isinstance(high, int) and 1 <= low <= high <= 12):
        return False
    return any(token.norm in word_set("month_words") for token in split(relation.label))


def _is_link(relation: Relation) -> bool:
    return relation.type is ValueType.THING
