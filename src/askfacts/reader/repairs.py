"""What single words settle about a plan, where the network has no choice for it or often slips."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from askfacts.facts import Period, Schema, Step, ValueType
from askfacts.ingest.words import says
from askfacts.plans import Executor, Plan
from askfacts.plans.algebra import (
    All,
    Attribute,
    Calculate,
    Compare,
    Either,
    Exists,
    Follow,
    Group,
    Has,
    Not,
    Summary,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.scalars import within
from askfacts.plans.trees import mapped, parts, parts_of_type, swapped
from askfacts.reader.clues import Clues
from askfacts.reader.conditions import value_of
from askfacts.reader.traits import holds_years
from askfacts.text.language import word_set
from askfacts.text.periods import length_of, whole_year

_DIGITS = re.compile(r"\d{1,9}")


def repaired(plan: Plan, clues: Clues, free: Collection[int], executor: Executor) -> Plan:
    """`free` holds the tokens that no name, number or label of the plan accounts for."""
    plan = by_period(_by_frequency(plan, clues), clues)
    if clues.says("median_words", free):
        plan = _with_medians(plan)
    if isinstance(plan, Calculate) and plan.operator == "-" and clues.says("ratio_words", free):
        plan = replace(plan, operator="/")
    if clues.says("choice_words", free):
        plan = _as_choice(plan)
    plan = _by_standing(_without_itself(plan), clues, free)
    plan = _with_neither(plan)
    plan = _by_numbered_column(_as_holder(plan, clues), clues, free)
    if not clues.says("recording_words"):
        plan = _none_as_zero(plan, clues.atlas.schema)
    if not clues.says("direct_words"):
        plan = _at_any_depth(plan, clues)
    if clues.says("adjacent_words", free) or clues.says("next_day_words"):
        plan = _nearest(plan, clues.says("next_day_words"))
    if clues.says("same_year_words"):
        plan = _in_the_same_year(plan, executor)
    for words, function in (("first_words", "min"), ("last_words", "max")):
        if clues.says(words, free) and _lists_times(plan, clues, executor):
            assert isinstance(plan, Follow)
            plan = Top(plan, Attribute(), descending=function == "max")
    return _without_sums_of_one(plan, executor)


def by_period(plan: Plan, clues: Clues) -> Plan:
    """Dates are grouped by the month or year that the question asks for."""
    dated = {at for quantity in clues.quantities for at in range(quantity.start, quantity.end)}
    free = set(range(len(clues.tokens))) - dated
    for group in parts_of_type(plan, Group):
        if group.key and clues.atlas.schema.type_after(group.key[-1]) is ValueType.DATE:
            # "Which was better, 2023 or 2024?" names the periods without the word.
            lengths = {length_of(q.period) for q in clues.quantities if q.period}
            compared = len(parts_of_type(group, Either)) == 1 == len(lengths)
            for by in ("month", "year"):
                if clues.says(f"{by}_words", free) or (compared and lengths == {by}):
                    return swapped(plan, {group: replace(group, by=by)})
    return plan


def _by_frequency(plan: Plan, clues: Clues) -> Plan:
    """What happens most often has the shortest interval."""
    pairs = pairwise(token.norm for token in clues.tokens)
    degree = next((first for first, word in pairs if word in word_set("frequency_words")), "")
    is_most = degree in word_set("upward_words")
    if not is_most and degree not in word_set("downward_words"):
        return plan
    for top in parts_of_type(plan, Top):
        if isinstance(top.measure, Attribute) and top.measure.path:
            label = clues.atlas.schema.relations[top.measure.path[-1].relation].label
            if not word_set("interval_words").isdisjoint(label.split()):
                return swapped(plan, {top: replace(top, descending=not is_most)})
    return plan


def _by_standing(plan: Plan, clues: Clues, free: Collection[int]) -> Plan:
    """The best or highest place has the lowest number."""
    is_better, is_worse = (clues.says(words, free) for words in ("better_words", "worse_words"))
    for top in parts_of_type(plan, Top) if is_better != is_worse else ():
        if isinstance(top.measure, Attribute) and top.measure.path and top.k:
            relation = clues.atlas.schema.relations[top.measure.path[-1].relation]
            if relation.low == 1 and not word_set("place_labels").isdisjoint(
                relation.label.split()
            ):
                return swapped(plan, {top: replace(top, descending=is_worse)})
    return plan


def _without_itself(plan: Plan) -> Plan:
    """ "The same as" leaves out the rows that it starts from, as it does a named thing."""
    for where in parts_of_type(plan, Where):
        match where.condition:
            case Compare(Attribute((step,)), "=", Follow(Where(All(), own), other)) if (
                step == other
            ):
                return swapped(plan, {where: Where(where, Not(own))})
    return plan


def _at_any_depth(plan: Plan, clues: Clues) -> Plan:
    """A class is a kind of everything above it."""
    match plan:
        case Exists(Where(Things() as named, Compare(Attribute((step,)), "=", Things() as other))):
            relation = clues.atlas.schema.relations[step.relation]
            if says(relation.label, "subclass_relation") or (
                clues.says("kind_of_words") and relation.label in word_set("broader_labels")
            ):
                above = Follow(named, step, transitive=True)
                return Exists(Where(above, Compare(Attribute(), "=", other)))
    return plan


def _with_neither(plan: Plan) -> Plan:
    """ "Not red or blue" is neither."""
    for where in parts_of_type(plan, Where):
        match where.condition:
            case Either(Not(Compare(one, "=") as first), Compare(other, "=") as second) if (
                one == other
            ):
                return swapped(plan, {where: Where(where.source, Not(Either(first, second)))})
    return plan


def _as_holder(plan: Plan, clues: Clues) -> Plan:
    """ "What has the most fat?" asks for the thing, and not for the fat."""
    match plan:
        case Total("max" | "min" as function, source, Attribute(path) as measure) if path:
            if clues.says("holder_openers", (0, 1)):
                return Top(source, measure, descending=function == "max")
    return plan


def _by_numbered_column(plan: Plan, clues: Clues, free: Collection[int]) -> Plan:
    """Of "week 1" and "week 2", a number that is otherwise unused picks the column."""
    said = {q.value for q in clues.quantities if q.start in free and isinstance(q.value, int)}
    for step in parts_of_type(plan, Step) if said else ():
        own = clues.atlas.schema.relations[step.relation]
        if len(digits := _DIGITS.findall(own.label)) != 1 or int(digits[0]) in said:
            continue
        wanted = {_DIGITS.sub(str(number), own.label) for number in said}
        alike = [
            other.key
            for other in clues.atlas.relations
            if other.label in wanted and other.type is own.type
            if other.subjects.keys() & own.subjects.keys()
        ]
        if len(alike) == 1:
            return swapped(plan, {step: step._replace(relation=alike[0])})
    return plan


def _none_as_zero(plan: Plan, schema: Schema) -> Plan:
    """Where every row has a number, those with "no goals" have 0."""

    def zero(part: object) -> object | None:
        match part:
            case Not(Has((step,))) if not step.inverse:
                relation = schema.relations[step.relation]
                rows = max(schema.kinds[kind].count for kind in relation.subjects)
                if relation.type is ValueType.NUMBER and relation.low == 0:
                    is_full = relation.subject_count >= rows
                    return Compare(Attribute((step,)), "=", 0) if is_full else None
        return None

    return mapped(plan, zero)


def _with_medians(plan: Plan) -> Plan:
    def median(part: object) -> object | None:
        is_mean = isinstance(part, Total | Summary) and part.function == "mean"
        return replace(part, function="median") if is_mean else None  # type: ignore[type-var]

    return mapped(plan, median)


def _as_choice(plan: Plan) -> Plan:
    """ "Is it red or blue?" asks for the colour."""
    match plan:
        case Exists(
            Where(source, Either(Compare(Attribute() as one, "="), Compare(other, "=")))
        ) if one == other and one.path and isinstance(source, Things):
            return value_of(source, one)
    return plan


def _nearest(plan: Plan, of_days: bool) -> Plan:
    """Of all that come after a thing, "the next" is the first."""
    if any(isinstance(part, Top | Total) for part in parts(plan)):
        return plan
    for where in parts_of_type(plan, Where):
        match where.condition:
            case Compare(measure, "<" | ">" as comparison, Follow() | Period() as operand) if (
                of_days or isinstance(operand, Follow)
            ):
                return swapped(plan, {where: Top(where, measure, descending=comparison == "<")})
    return plan


def _in_the_same_year(plan: Plan, executor: Executor) -> Plan:
    """ "The same year as" does not need the same day."""
    for where in parts_of_type(plan, Where):
        match where.condition:
            case Compare(measure, "=", Follow(Things() as named) as theirs):
                dates = executor.run(theirs)
                years = within(dates.members, "year") if dates.type is ValueType.DATE else []
                if len(years) == 1:
                    year = Compare(measure, "=", whole_year(int(years[0])))
                    others = Where(Where(where.source, year), Not(Compare(Attribute(), "=", named)))
                    return swapped(plan, {where: others})
    return plan


def _lists_times(plan: Plan, clues: Clues, executor: Executor) -> bool:
    if not isinstance(plan, Follow) or parts_of_type(plan, Top):
        return False
    relation = clues.atlas.schema.relations[plan.step.relation]
    is_time = relation.type is ValueType.DATE or holds_years(relation)
    return is_time and len(executor.run(plan).members) > 1


def _without_sums_of_one(plan: Plan, executor: Executor) -> Plan:
    """Two single rows are compared by their own values."""
    if not isinstance(plan, Calculate):
        return plan
    sides = [side for side in (plan.left, plan.right) if isinstance(side, Total)]
    if len(sides) == 2 and all(
        side.function in ("sum", "mean")
        and isinstance(side.measure, Attribute)
        and len(side.measure.path) == 1 == len(executor.run(side.source).members)
        and len(executor.run(value_of(side.source, side.measure)).members) == 1
        for side in sides
    ):
        return Calculate(plan.operator, *(value_of(side.source, side.measure) for side in sides))
    return plan
