"""Rewrite a plan as the reader would build it: a start, then one change after another."""

from dataclasses import replace
from functools import reduce

from askfacts.plans.algebra import (
    All,
    Attribute,
    Between,
    Combine,
    Compare,
    Condition,
    Contains,
    Either,
    Follow,
    Group,
    Has,
    Not,
    Path,
    SetPlan,
    Things,
    Top,
    Where,
)

Change = Follow | Where | Top | Group


class Inexpressible(Exception):
    """The grammar cannot build this plan from this question."""


def unroll(plan: SetPlan) -> tuple[Things | All, list[Change]]:
    match plan:
        case Things() | All():
            return plan, []
        case Combine():
            return unroll(_uncombined(plan))
        case Follow() | Where() | Top() | Group():
            start, changes = unroll(plan.source)
            return start, [*changes, plan]
    raise Inexpressible("not a set")


def backwards(path: Path) -> Path:
    return tuple(step.reverse() for step in reversed(path))


def alternatives(condition: Condition) -> list[Condition]:
    if isinstance(condition, Either):
        return alternatives(condition.left) + alternatives(condition.right)
    return [condition]


def _uncombined(plan: Combine) -> SetPlan:
    match plan.operator, plan.left, plan.right:
        case "or", Things(left), Things(right):
            return Things(left + right)
        case "or", Where(source, left), Where(other, right) if source == other:
            return Where(source, Either(left, right))
        case "or", Follow(left, step, False), Follow(right, other, False) if step == other:
            return Follow(Combine("or", left, right), step)
        case "and", left, right:
            return reduce(Where, _as_conditions(right), left)
        case "without", left, right:
            conditions = _as_conditions(right)
            if len(conditions) == 1:
                return Where(left, Not(conditions[0]))
    raise Inexpressible("combination")


def _as_conditions(plan: SetPlan) -> list[Condition]:
    """What makes a thing a member of the set."""
    start, changes = unroll(plan)
    conditions: list[Condition] = []
    if isinstance(start, Things):
        conditions.append(Compare(Attribute(), "=", start))
    for change in changes:
        if isinstance(change, Where):
            conditions.append(change.condition)
        elif isinstance(change, Follow) and not change.transitive and len(conditions) < 2:
            back = (change.step.reverse(),)
            conditions = [_through(back, conditions[0]) if conditions else Has(back)]
        else:
            raise Inexpressible("combination")
    return conditions


def _through(path: Path, condition: Condition) -> Condition:
    match condition:
        case Compare(Attribute(rest)) | Between(Attribute(rest)):
            return replace(condition, measure=Attribute(path + rest))
        case Has(rest) | Contains(rest):
            return replace(condition, path=path + rest)
        case Either(left, right):
            return Either(_through(path, left), _through(path, right))
    raise Inexpressible("combination")
