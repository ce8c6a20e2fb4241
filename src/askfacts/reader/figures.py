"""Plans that misread a number, a unit or a date. Each fault lowers a plan's score."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from askfacts.facts import Relation, Schema, ValueType
from askfacts.plans import Plan
from askfacts.plans.algebra import (
    Arithmetic,
    Attribute,
    Follow,
    Top,
)
from askfacts.plans.scalars import is_number
from askfacts.plans.trees import parts_of_type
from askfacts.plans.units import unit_of
from askfacts.reader.actions import Op
from askfacts.reader.amounts import is_far, operand_of
from askfacts.reader.clues import Clues
from askfacts.reader.grammar import CONTRASTS
from askfacts.reader.search import Proposal
from askfacts.reader.traits import holds_years
from askfacts.text import Quantity, Token, convert
from askfacts.text.clocks import is_clock
from askfacts.text.language import word_table
from askfacts.text.units import has_size, is_currency, symbol_of
from askfacts.text.yearless import MONTH_NUMBER

_DIGITS = re.compile(r"\d+")
_PLACES = (Op.FIRST, Op.NTH)


def misread_figures(proposal: Proposal, clues: Clues, free: Collection[int]) -> int:
    """`free` holds the tokens that the plan does not account for."""
    return (
        2 * _adds_unlike_things(proposal.plan, clues.atlas.schema)
        + _ranks_numbers_as_text(proposal.plan, clues.atlas.schema)
        + _mistakes_the_scale(proposal, clues)
        + 2 * _ignores_a_unit(proposal, clues)
        + 2 * _compares_unlike_units(proposal, clues)
        + _contrasts_the_ends_of_a_range(proposal, clues)
        + 2 * _prices_one_for_several(proposal, clues, free)
        + 3 * _drops_a_factor(proposal, clues, free)
        + 2 * _gives_a_date_for_an_age(proposal.plan, clues)
        + 2 * _gives_a_time_for_a_place(proposal.plan, clues)
        + _takes_a_year_for_an_amount(proposal, clues)
        + _drops_a_date(proposal, clues, free)
    )


def _adds_unlike_things(plan: Plan, schema: Schema) -> bool:
    """A weight less a price, or a column less itself."""
    for each in parts_of_type(plan, Arithmetic):
        ours, theirs = unit_of(each.left, schema), unit_of(each.right, schema)
        differ = ours and theirs and not is_clock(ours) and convert(1, ours, theirs) != 1
        if each.operator in "+-" and (differ or each.left == each.right):
            return True
    return False


def _ranks_numbers_as_text(plan: Plan, schema: Schema) -> bool:
    """As text, "9 or so" comes after "120 at least"."""
    tops = (top.measure for top in parts_of_type(plan, Top))
    ends = (each.path[-1] for each in tops if isinstance(each, Attribute) and each.path)
    for relation in (schema.relations[step.relation] for step in ends):
        starts = [_DIGITS.match(str(value)) for value in relation.examples]
        lengths = {len(start[0]) for start in starts if start}
        if relation.type is ValueType.TEXT and all(starts) and len(lengths) > 1:
            return True
    return False


def _mistakes_the_scale(proposal: Proposal, clues: Clues) -> int:
    """ "50 million" is 50 in a column that is kept in millions, and in no other."""
    return sum(
        (0 < 1000 * ours.value <= other.value <= 10 * high)
        + 2
        * (0 < 1000 * other.value <= ours.value > 100 * high and not is_far(other.value, column))
        for ours, column, high in _bounds(proposal, clues)
        for other in clues.quantities
        if ours.value and other.value and other.start == ours.start
    )


def _ignores_a_unit(proposal: Proposal, clues: Clues) -> bool:
    """ "6 km" is not 6 in a column with no stated unit that runs from 900 to 40,000."""
    return any(
        has_size(ours.unit) and operand_of(ours, column.type, column) == ours.value
        for ours, column, _ in _bounds(proposal, clues)
        if ours.value and ours.unit and not column.unit and is_far(ours.value, column)
        if ours.unit not in ("year", "%", "fraction")  # any age or share may be asked about
    )


def _compares_unlike_units(proposal: Proposal, clues: Clues) -> bool:
    """40% is no price, and 3 km no weight. Pounds may be either."""
    return any(
        (has_size(theirs) or (is_currency(theirs) and ours.unit != "lb"))
        and convert(1, ours.unit, theirs) is None
        for ours, column, _ in _bounds(proposal, clues)
        if ours.unit and has_size(ours.unit) and not ours.period
        for theirs in [symbol_of(column.unit or "")]
    )


def _contrasts_the_ends_of_a_range(proposal: Proposal, clues: Clues) -> bool:
    """ "From 2019 through 2021" takes in the years between."""
    return any(
        op in CONTRASTS and clues.says("through_words", [clues.span(item).start - 1])
        for op, item in proposal.actions
    )


def _prices_one_for_several(proposal: Proposal, clues: Clues, free: Collection[int]) -> bool:
    """ "Three pies" and "how much would three cost?" multiply, which no plan does."""
    start, *rest = proposal.actions
    if start.op is not Op.THING or not isinstance(proposal.plan, Follow):
        return False
    name = clues.span(start.item).start
    counts = [q for q in clues.quantities if type(q.value) is int and q.value > 1 and not q.period]
    counts = [q for q in counts if not q.ordinal and not q.unit and name - 2 <= q.end <= name]
    is_supposed = clues.says("supposing_words") and any(op is Op.BOUND for op, _ in rest)
    bare = [q.start - 1 for q in counts if q.start in free and q.end == name]
    return bool(counts) and (is_supposed or clues.says("times_leads", bare))


def _drops_a_factor(proposal: Proposal, clues: Clues, free: Collection[int]) -> bool:
    """ "Twice the price" is not the price, nor is "the top 10%" the top ten."""
    ops = {op for op, _ in proposal.actions}
    named = {at for op, item in proposal.actions if op not in _PLACES for at in clues.span(item)}
    is_share = any(q.unit == "%" and q.start not in named for q in clues.quantities)
    is_scaled = clues.says("factor_words", free) and ops.isdisjoint((Op.RATIO, Op.OVER, Op.TIMES))
    return is_scaled or (is_share and Op.RANK in ops)


def _gives_a_date_for_an_age(plan: Plan, clues: Clues) -> bool:
    if not isinstance(plan, Follow) or not clues.says("age_words"):
        return False
    return clues.atlas.schema.type_after(plan.step) is ValueType.DATE


def _gives_a_time_for_a_place(plan: Plan, clues: Clues) -> bool:
    """Neither "where" nor "why" is answered by a year."""
    if not isinstance(plan, Follow) or plan.step.inverse or clues.says("time_words"):
        return False
    relation = clues.atlas.schema.relations[plan.step.relation]
    is_time = relation.type is ValueType.DATE or holds_years(relation)
    places = None if clues.tokens[0].kind == "han" else [0]  # a later "where" starts a clause
    return is_time and clues.says("timeless_words", places)


def _takes_a_year_for_an_amount(proposal: Proposal, clues: Clues) -> bool:
    """A column of years holds the number, and the one that it is compared with is far from it."""
    years = [r for r in clues.atlas.relations if holds_years(r)]
    return any(
        ours.period and ours.value and is_far(ours.value, column)
        for ours, column, _ in _bounds(proposal, clues)
        if any(str(r.low) <= str(ours.value) <= str(r.high) for r in years)
    )


def _bounds(proposal: Proposal, clues: Clues) -> Iterator[tuple[Quantity, Relation, float]]:
    """Each quantity that is compared with a column of numbers, that column, and its highest."""
    relation = None
    for at, (op, item) in enumerate(proposal.actions):
        if op is Op.BOUND:
            steps = [*takewhile(lambda a: a.op is Op.STEP, proposal.actions[at + 1 :])]
            relation = clues.atlas.relation(steps[-1].item - 1) if steps else None
        if op in (Op.BOUND, Op.BETWEEN) and relation and is_number(relation.high):
            yield clues.quantity(item), relation, relation.high


def _drops_a_date(proposal: Proposal, clues: Clues, free: Collection[int]) -> bool:
    """Some part of a date that the question gives, and that a column could hold, is left out."""
    named = {at for mention in clues.mentions for at in range(mention.start, mention.end)}
    is_dated = clues.atlas.has_dates or any(map(holds_years, clues.atlas.relations))
    dates = [q for q in clues.quantities if q.period and (is_dated or q.value is None)]
    dates += [q for q in clues.quantities if q.unit == MONTH_NUMBER]
    return any(
        at in free and at not in named
        for date in dates
        for at, token in enumerate(clues.tokens[date.start : date.end], date.start)
        if token.kind == "number" or token.norm in word_table("months") or _is_shift(token)
    )


def _is_shift(token: Token) -> bool:
    """The "last" of "last year". "This" and "today" are too often said in passing."""
    return bool(word_table("shifts").get(token.norm))
