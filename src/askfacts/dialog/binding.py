"""Put an earlier thing or set into the plan that the reader found for a rewritten question.

Each function gives None if the plan has no place for it: such a plan answers another question.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from askfacts.dialog.history import Referent, Role, Spoken, spine
from askfacts.facts import Step, ThingId, ValueType
from askfacts.plans import (
    All,
    Attribute,
    Combine,
    Compare,
    Condition,
    Executor,
    Exists,
    Follow,
    Group,
    Has,
    Measure,
    Plan,
    SetPlan,
    Tabulate,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import mapped, parts, parts_of_type, swapped
from askfacts.reader.atlas import Atlas
from askfacts.reader.conditions import value_of

_MOST_PARTS = 80  # a set with a larger plan is passed on as its members


def bound(plan: Plan, each: Referent, stand_ins: Sequence[ThingId], atlas: Atlas) -> Plan | None:
    if each.type is not ValueType.THING:
        return plan if _has_value(plan, each, atlas) else None
    if not stand_ins:
        return _within(plan, each, atlas)
    holders = [part for part in parts_of_type(plan, Things) if set(stand_ins) <= set(part.ids)]
    if not holders or not each.is_set:
        return plan if holders else None
    return swapped(plan, {Things(tuple(holders[0].ids)): _as_source(each, plan)})


def narrowed(last: Plan, pool: Referent, found: Plan, keeps: bool, atlas: Atlas) -> Plan | None:
    """The last plan, over the part of its set that `found` describes.

    A new condition replaces an old one on the same attribute, unless the turn `keeps` both.
    """
    if not isinstance(found, SetPlan) or _kinds(found, atlas).isdisjoint(pool.kinds):
        return None
    old = pool.plan
    assert isinstance(old, SetPlan)
    tests = [part.condition for part in spine(found) if isinstance(part, Where)]
    rest = old if keeps else _without(old, {_first_step(test) for test in tests} - {None})
    new = _within(found, replace(pool, plan=rest), atlas)
    if new is None or isinstance(found, All):
        return None
    is_extreme = isinstance(last, Total) and last.function in ("min", "max")
    if isinstance(last, Total) and is_extreme and isinstance(found, Top) and isinstance(new, Top):
        return Total("max" if new.descending else "min", new.source, new.measure)
    ranking = next((p for p in spine(last) if isinstance(p, Top) and p.source == old), None)
    return swapped(last, {ranking if ranking and isinstance(found, Top) else old: new})


def measured(last: Plan, pool: Referent, found: Plan, atlas: Atlas) -> Plan | None:
    """The last plan, with its total or ranking over the attribute that `found` looks up."""
    chain = list(spine(found))
    start, steps = chain[-1], [part.step for part in reversed(chain) if isinstance(part, Follow)]
    if not (
        isinstance(start, All) and start.kind in pool.kinds and 0 < len(steps) == len(chain) - 1
    ):
        return None
    if atlas.schema.type_after(steps[-1]) not in (ValueType.NUMBER, ValueType.DATE):
        return None
    old = next(part for part in spine(last) if isinstance(part, Top | Total))
    if isinstance(old, Total) and old.function in ("count", "distinct"):
        return None
    return swapped(last, {old: replace(old, measure=Attribute(tuple(steps)))})


def with_columns(plan: Plan, last: Plan | None, pool: Referent) -> Plan:
    """For "also show": the columns asked for, and then those of the last answer on the same set."""
    new, old = _columns(plan, pool.plan), _columns(last, pool.plan)
    if not (new and old and pool.is_set and isinstance(pool.plan, SetPlan)):
        return plan
    return Tabulate(pool.plan, tuple(dict.fromkeys((*new, *old))))


def spelt_out(plan: Plan) -> Plan:
    """For "has he a son? who?": what there is, in place of whether there is any."""
    match plan:
        case Exists(Where(Things() as owner, Has(path))):
            return value_of(owner, Attribute(path))
        case Exists(Follow() as found):
            return found
    return plan


def _columns(plan: Plan | None, source: Plan) -> tuple[Measure, ...]:
    if isinstance(plan, Tabulate) and plan.source == source:
        return plan.measures
    path: tuple[Step, ...] = ()
    while plan != source and isinstance(plan, Follow) and not plan.transitive:
        path = (plan.step, *path)
        plan = plan.source
    return (Attribute(path),) if plan == source else ()


def without_known(plan: Plan, history: Sequence[Spoken], executor: Executor) -> Plan:
    """For "what else": less the things just spoken of, or else less the last set among them."""
    target = plan.source if isinstance(plan, Total | Exists) else plan
    if not isinstance(target, SetPlan) or executor.run(target).type is not ValueType.THING:
        return plan
    members = set(executor.run(target).members)
    for said in reversed(history[-3:]):
        inside = [
            each
            for role, each in said.referents
            if role is not Role.KIND and each.things and members.issuperset(each.things)
        ]
        known = next((each for each in inside if each.size < len(members) or each.size == 1), None)
        if known:
            left = Things(tuple(known.things)) if known.size == 1 else known.plan
            assert isinstance(left, SetPlan)
            return swapped(plan, {target: Combine("without", target, left)})
    return plan


def _within(plan: Plan, each: Referent, atlas: Atlas) -> Plan | None:
    """The plan over this set, where it ran over the set's whole kind."""
    source = _as_source(each, plan)
    for part in reversed(list(spine(plan))):
        if isinstance(part, All) and part.kind in each.kinds[:1]:
            return _on_spine(plan, part, source)
        is_found = isinstance(part, All | Follow | Group)
        if (
            is_found
            and isinstance(part, SetPlan)
            and not _kinds(part, atlas).isdisjoint(each.kinds)
        ):
            if source == All(each.kinds[0]):
                return plan
            if isinstance(part, Group):
                return swapped(plan, {part: Where(part, Compare(Attribute(), "=", source))})
            return _on_spine(plan, part, Combine("and", part, source))
    for test in parts_of_type(plan, Has):
        if test.path and not set(_arrival(test.path[-1], atlas)).isdisjoint(each.kinds):
            return swapped(plan, {test: Compare(Attribute(test.path), "=", source)})
    return None


def _on_spine(plan: Plan, old: Plan, new: Plan) -> Plan:
    """Conditions are left as they are: "above average" is still the average of the whole kind."""

    def change(part: object) -> object | None:
        return new if part == old else part if isinstance(part, Condition) else None

    return mapped(plan, change)


def _as_source(each: Referent, plan: Plan) -> SetPlan:
    """The set's own plan, which can be cited and edited later, unless that would change its use."""
    own = each.plan
    assert isinstance(own, SetPlan)
    if each.size == len(each.members):
        # A path that goes out and comes back leaves out its start; a new question must not.
        back = {part.step.reverse() for part in spine(own) if isinstance(part, Follow)}
        returns = any(isinstance(part, Follow) and part.step in back for part in spine(plan))
        is_grouped = any(isinstance(part, Group) for part in spine(own))
        if returns or is_grouped or len(list(parts(own))) > _MOST_PARTS:
            return Things(tuple(each.things))
    return own


def _has_value(plan: Plan, each: Referent, atlas: Atlas) -> bool:
    named = [thing for part in parts_of_type(plan, Things) for thing in part.ids[:3]]
    said: list[object] = [thing.name for thing in atlas.store.things(named).values()]
    said += [test.operand for test in parts_of_type(plan, Compare)]
    starts = (str(value[0] if isinstance(value, tuple) else value).casefold() for value in said)
    return any(start.startswith(each.name.casefold()[:10]) for start in starts)


def _kinds(plan: SetPlan, atlas: Atlas) -> set[str]:
    for part in spine(plan):
        match part:
            case All(kind):
                return {*atlas.family(kind), *atlas.schema.kinds[kind].parents}
            case Follow(_, step) | Group(_, (*_, step)):
                return set(_arrival(step, atlas))
            case Things(ids):
                return {kind for t in atlas.store.things(ids[:3]).values() for kind in t.kinds}
    return set()


def _arrival(step: Step, atlas: Atlas) -> tuple[str, ...]:
    return atlas.after[atlas.number[step]].kinds if step in atlas.number else ()


def _first_step(test: Condition | Measure) -> Step | None:
    return next(iter(parts_of_type(test, Step)), None)


def _without(plan: SetPlan, steps: Collection[Step | None]) -> SetPlan:
    """The set less its last conditions on these steps."""
    if not isinstance(plan, Where):
        return plan
    rest = _without(plan.source, steps)
    return rest if _first_step(plan.condition) in steps else Where(rest, plan.condition)
