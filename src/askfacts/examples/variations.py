"""Plans a small change away from those at hand, for answers that none of those gives.

They are how a memory comes to know that "turnover" sums one column, or what a "key account" is.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from askfacts.examples.expected import Expected
from askfacts.examples.walks import WIDEST
from askfacts.facts import Node, Schema, Step, ValueType
from askfacts.plans import (
    Attribute,
    Compare,
    Comparison,
    Condition,
    Executor,
    Follow,
    Function,
    Plan,
    Result,
    SetPlan,
    Top,
    Total,
    Where,
)
from askfacts.plans.results import thing_ids
from askfacts.plans.trees import parts, swapped

_MOST_SIBLINGS = 12
_LARGEST = 5000  # members of a set that is filtered, ranked or added up
_FUNCTIONS: tuple[Function, ...] = ("sum", "mean", "max", "min")
_ORDERED = (ValueType.NUMBER, ValueType.DATE)
# A filter is inferred only if it keeps, and drops, at least this many.
_LEAST_KEPT = 2


def edits(plan: Plan, schema: Schema) -> Iterator[Plan]:
    """The plan with one step, one order or one aggregate changed."""
    for part in dict.fromkeys(parts(plan)):
        if isinstance(part, Step):
            yield from (swapped(plan, {part: other}) for other in _siblings(part, schema))
        elif isinstance(part, Top):
            yield swapped(plan, {part: replace(part, descending=not part.descending)})
        elif isinstance(part, Total) and part.function in _FUNCTIONS:
            others = (function for function in _FUNCTIONS if function != part.function)
            yield from (swapped(plan, {part: replace(part, function=f)}) for f in others)


def endings(
    plan: SetPlan, result: Result, expected: Expected, executor: Executor
) -> Iterator[Plan]:
    """The set counted, added up, ranked, filtered or followed by one more step."""
    if result.type is not ValueType.THING or not 0 < len(result.members) <= _LARGEST:
        return
    schema, members = executor.store.schema(), thing_ids(result.members)
    steps = sorted(executor.store.steps(members[:WIDEST]))
    values = [s for s in steps if schema.type_after(s) is not ValueType.THING][: 3 * _MOST_SIBLINGS]
    ordered = [step for step in values if schema.type_after(step) in _ORDERED]
    if len(members) == 1:
        yield from (Follow(plan, step) for step in steps[: 3 * _MOST_SIBLINGS])
        return
    if expected.is_number:
        yield Total("count", plan)
        yield from (Total(f, plan, Attribute((step,))) for step in ordered for f in _FUNCTIONS)
    if expected.recall(result) == 1:
        for step in ordered if expected.size < _LEAST_KEPT + 1 else ():
            yield from (Top(plan, Attribute((step,)), down) for down in (True, False))
        wanted = expected.things.keys() & members
        if _LEAST_KEPT <= len(wanted) <= len(members) - _LEAST_KEPT:
            for step in values:
                pairs = executor.store.follow(members, step)
                inside = [value for thing, value in pairs if thing in wanted]
                outside = [value for thing, value in pairs if thing not in wanted]
                if test := _separating(step, inside, outside):
                    yield Where(plan, test)


def sets_in(plan: Plan) -> list[SetPlan]:
    """The plan itself if it is a set, and the set that it ends or narrows."""
    source = getattr(plan, "source", None)
    return [each for each in (plan, source) if isinstance(each, SetPlan)]


def _siblings(step: Step, schema: Schema) -> list[Step]:
    """Steps that start at the same kind of thing and arrive at the same type."""

    def starts(each: Step) -> set[str]:
        relation = schema.relations[each.relation]
        return set(relation.objects if each.inverse else relation.subjects)

    kinds, arrival = starts(step), schema.type_after(step)
    steps = (Step(key, inverse) for key in schema.relations for inverse in (False, True))
    found = [
        s for s in steps if s != step and schema.type_after(s) is arrival and starts(s) & kinds
    ]
    return found if len(found) <= 3 * _MOST_SIBLINGS else []


def _separating(step: Step, inside: list[Node], outside: list[Node]) -> Condition | None:
    if not inside or not outside:
        return None
    measure, first = Attribute((step,)), inside[0]
    if set(inside) == {first} and first not in outside:
        return Compare(measure, "=", first)
    if not all(type(value) in (int, float) for value in (*inside, *outside)):
        return None
    kept, dropped = list(map(float, inside)), list(map(float, outside))
    gaps: dict[Comparison, tuple[float, float]] = {
        ">": (max(dropped), min(kept)),
        "<": (max(kept), min(dropped)),
    }
    for comparison, (low, high) in gaps.items():
        if low < high and (bound := roundest(low, high)) is not None:
            return Compare(measure, comparison, bound)
    return None


def roundest(low: float, high: float) -> int | float | None:
    """The number strictly between them that a person would most likely have chosen."""
    power = math.ceil(math.log10(max(abs(low), abs(high)))) + 1
    for exponent in range(power, power - 12, -1):
        for unit in (10.0**exponent, 10.0**exponent / 2):
            bound = round(round((low + high) / 2 / unit) * unit, 1 - exponent)
            if low < bound < high:
                return int(bound) if bound.is_integer() else bound
    return None
