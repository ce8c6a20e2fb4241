"""Which steps lead on from where: the shape of a memory, worked out once for each schema."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Relation, Step, ThingId, ValueType
from askfacts.store.interface import FactReader

UNTYPED = "thing"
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


class Atlas:
    """Numbers every step and kind, and knows the scope that each leads to."""

    def __init__(self, store: FactReader) -> None:
        self.store = store
        self.schema = schema = store.schema()
        self.steps = [Step(key) for key in schema.relations]
        self.steps += [Step(r.key, True) for r in schema.relations.values() if _is_link(r)]
        self.number = {step: i for i, step in enumerate(self.steps)}
        self.reverse = [self.number.get(step.reverse(), -1) for step in self.steps]
        self.kinds = list(schema.kinds)
        self._children: dict[str, list[str]] = defaultdict(list)
        for kind in schema.kinds.values():
            for parent in kind.parents:
                self._children[parent].append(kind.key)
        self._leaving: dict[str, dict[int, float]] = defaultdict(dict)
        for i, step in enumerate(self.steps):
            relation = self.relation(i)
            distinct = relation.object_count if step.inverse else relation.subject_count
            for key, facts in (relation.objects if step.inverse else relation.subjects).items():
                self._leaving[key][i] = facts * distinct / max(relation.count, 1)
        self._scopes: dict[tuple[str, ...], Scope] = {}
        self.after = [self._arrival(i) for i in range(len(self.steps))]
        self.links = np.flatnonzero([scope.type is ValueType.THING for scope in self.after])
        # (links, steps): whether the step can follow the link.
        self.onward: NDArray[np.bool_] = self.masks(self.after[i] for i in self.links)
        # (kinds, steps)
        self.from_kind = self.masks(self.of_kinds((key,)) for key in self.kinds)

    def relation(self, step: int) -> Relation:
        return self.schema.relations[self.steps[step].relation]

    def masks(self, scopes: Iterable[Scope]) -> NDArray[np.bool_]:
        """(scopes, steps): whether the step leaves the scope."""
        rows = list(scopes)
        masks = np.zeros((len(rows), len(self.steps)), dtype=np.bool_)
        for mask, scope in zip(masks, rows, strict=True):
            mask[list(scope.steps)] = True
        return masks

    def family(self, key: str) -> list[str]:
        """A kind and all its subkinds."""
        found = [key]
        for kind in found:
            found += [child for child in self._children[kind] if child not in found]
        return found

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
            for key in dict.fromkeys(member for kind in kinds for member in self.family(kind)):
                for step, members in self._leaving[key].items():
                    shares[step] = min(1.0, shares[step] + members / size)
            self._scopes[kinds] = Scope(ValueType.THING, kinds, dict(shares))
        return self._scopes[kinds]

    def of_subjects(self, relation: str) -> Scope:
        """The things that have a value of this relation."""
        return self._end_of(Step(relation, True))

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


def _is_link(relation: Relation) -> bool:
    return relation.type is ValueType.THING
