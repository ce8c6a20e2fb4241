""" "Apart from rent": what a question sets aside is left out of its plan."""

import re
from collections.abc import Iterator

from askfacts.facts import Step, ValueType
from askfacts.index import Mention
from askfacts.plans import Executor, Plan
from askfacts.plans.algebra import (
    All,
    Attribute,
    Compare,
    Condition,
    Follow,
    Not,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import parts, parts_of_type, swapped
from askfacts.reader.clues import Clues
from askfacts.reader.conditions import equal_to
from askfacts.text.language import LANGUAGES, language

_SURE = 0.8
_REACH = 6  # tokens on each side of a name in which the words are looked for


def without_exceptions(plan: Plan, clues: Clues, executor: Executor) -> Plan:
    for mention in _set_aside(clues):
        if not _is_negated(mention, plan):
            plan = _without(mention, plan, clues, executor)
    return plan


def _set_aside(clues: Clues) -> Iterator[Mention]:
    """Of the names that the same words could be, the surest."""
    words, seen = [token.norm for token in clues.tokens], set[int]()
    for mention in sorted(clues.mentions, key=lambda each: (each.start - each.end, -each.score)):
        start, end = mention.start, mention.end
        around = " ".join(["", *words[:start][-_REACH:], "NAME", *words[end:][:_REACH], ""])
        patterns = (language(code)["exception"] for code in LANGUAGES)
        is_new = mention.score >= _SURE and seen.isdisjoint(range(start, end))
        if is_new and any(re.search(pattern, around) for pattern in patterns):
            seen.update(range(start, end))
            yield mention


def _is_negated(mention: Mention, plan: Plan) -> bool:
    names = {str(value).casefold() for value in (*mention.values, mention.name)}
    return any(
        not set(part.ids).isdisjoint(mention.things)
        if isinstance(part, Things)
        else isinstance(part, str) and part.casefold() in names
        for negation in parts_of_type(plan, Not)
        for part in parts(negation)
    )


def _without(mention: Mention, plan: Plan, clues: Clues, executor: Executor) -> Plan:
    if mention.relation:
        own: Condition = equal_to(mention, (Step(mention.relation),))
        kinds = set(clues.atlas.schema.relations[mention.relation].subjects)
    else:
        own, kinds = Compare(Attribute(), "=", Things(mention.things)), {mention.kind or ""}
    if isinstance(plan, Follow) and plan.step == Step(mention.relation or ""):
        return Where(plan, Not(equal_to(mention, ())))
    tests = [where for where in parts_of_type(plan, Where) if where.condition == own]
    if tests:
        return swapped(plan, {tests[0]: Where(tests[0].source, Not(own))})
    for every in parts_of_type(plan, All):
        if every.kind in kinds:
            return swapped(plan, {every: Where(every, Not(own))})
    found = plan
    while isinstance(found, Top | Total):
        found = found.source
    if mention.things and isinstance(found, Follow | Where):
        result = executor.run(found)
        if result.type is ValueType.THING and not set(mention.things).isdisjoint(result.members):
            return swapped(plan, {found: Where(found, Not(own))})
    return plan
