"""What no choice of the networks builds, added to a plan once it has been judged."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import cast

from askfacts.facts import Step, ValueType
from askfacts.plans import (
    Attribute,
    Calculate,
    Each,
    Executor,
    Follow,
    Group,
    InUnit,
    Measure,
    Path,
    Plan,
    Summary,
    Tabulate,
    Top,
)
from askfacts.plans.results import thing_ids
from askfacts.plans.trees import parts_of_type
from askfacts.plans.units import unit_of
from askfacts.reader.clues import Clues
from askfacts.reader.glossary import stems_of
from askfacts.reader.judge import Candidate
from askfacts.reader.proposer import Proposals
from askfacts.reader.shares import asks_of_all, of_all
from askfacts.text import convert, normalise, stem
from askfacts.text.language import any_of, word_set
from askfacts.text.units import has_size, is_currency, symbol_of, unit_spellings


def extended(candidate: Candidate, proposals: Proposals, executor: Executor) -> Plan | None:
    """None if the plan cannot give what the question asks for."""
    plan, clues = candidate.proposal.plan, proposals.clues
    if asks_of_all(plan, clues):
        return of_all(candidate, proposals, executor)
    if isinstance(plan, Calculate) and plan.operator == "-" and _wants_percent(plan, clues):
        return Calculate("%", plan, plan.right if clues.says("than_words") else plan.left)
    if clues.says("each_words") and (ranked := _for_each(plan, clues, executor)) != plan:
        return ranked
    unit = _unit_asked(clues)
    return _in_unit(plan, unit, executor) if unit else plan


def _wants_percent(difference: Calculate, clues: Clues) -> bool:
    """Unless the figures are percentages already."""
    relations = clues.atlas.schema.relations
    own = (relations[step.relation] for step in parts_of_type(difference, Step))
    said = {word for each in own for word in (*each.label.split(), each.unit)}
    return clues.says("in_percent_words") and word_set("share_labels").isdisjoint(said)


def _for_each(plan: Plan, clues: Clues, executor: Executor) -> Plan | None:
    """ "The dearest product in each category" is no one product, category or price."""
    shown: Path = ()
    match plan:
        case Top(Group(rows, key, None), Summary("sum" | "max" | "min") as by, high, k) if k:
            ranking = Top(rows, _of_one_row(by), high, k, plan.only_last)
        case Tabulate(Group(rows, key, None), (_, Summary("max" | "min") as by)) if clues.says(
            "which_words"
        ):
            ranking = Top(rows, _of_one_row(by), by.function == "max")
        case Top(k=int()) | Follow(Top(k=int())) if not parts_of_type(plan, Group):
            ranking = cast(Top, plan.source if isinstance(plan, Follow) else plan)
            key = _column_after_each(ranking, clues, executor)
            shown = (plan.step,) if isinstance(plan, Follow) and (plan.step,) != key else ()
        case _:
            is_ranked = any(top.k for top in parts_of_type(plan, Top))
            return None if is_ranked and not isinstance(plan, Tabulate) else plan
    columns = dict.fromkeys([Attribute(shown), Attribute(key), ranking.measure])
    return Tabulate(Each(ranking, key), tuple(columns)) if key else None


def _of_one_row(summary: Summary) -> Measure:
    if summary.of and summary.path:
        return replace(summary, over_group=False)
    return summary.of or Attribute(summary.path)


def _column_after_each(ranking: Top, clues: Clues, executor: Executor) -> Path:
    places = range(1, len(clues.tokens))
    at = next((at for at in places if clues.says("each_words", (at - 1, at))), 0)
    said = {stem(token.norm) for token in clues.tokens[at + 1 : at + 5]}
    result, relations = executor.run(ranking), clues.atlas.schema.relations
    things = thing_ids(result.members) if result.type is ValueType.THING else []
    found = [
        step
        for step in executor.store.steps(things)
        if not step.inverse and said >= set(stems_of(relations[step.relation].label)) != set()
    ]
    return tuple(found) if len(found) == 1 else ()


def _unit_asked(clues: Clues) -> str | None:
    """ "In feet" and "how many feet", but not "in 3 days", nor where that is a name."""
    named = {at for m in clues.mentions if m.score > 0.9 for at in range(m.start, m.end)}
    taken = {q.start for q in clues.quantities} | named
    for at in range(1, len(clues.tokens)):
        if at in taken or not clues.says("unit_leads", range(at - 2, at)):
            continue
        if clues.says("unit_leads", [at - 2]) or at - 1 in taken:  # a word stands between
            continue
        if unit := _unit_at(clues, at, taken):
            return unit
    return None


def _unit_at(clues: Clues, at: int, taken: Collection[int]) -> str | None:
    rest = normalise(clues.question[clues.tokens[at].start :])
    found = re.match(rf"{any_of(unit_spellings())}(?![a-z\d])", rest)
    is_followed = at + 1 in taken  # "in year 3"
    if not found or is_followed or found[0] in word_set("attached_units"):
        return None
    return unit_spellings()[found[0]]


def _in_unit(plan: Plan, wanted: str, executor: Executor) -> Plan | None:
    result = executor.run(plan)
    if result.type is not ValueType.NUMBER or result.rows is not None:
        return plan
    stated = unit_of(plan, executor.store.schema()) or ""
    if isinstance(plan, Calculate) and executor.run(plan.left).type is ValueType.DATE:
        stated = "day"
    own = symbol_of(stated)
    if own == wanted or wanted in ("%", "fraction"):
        return plan
    if is_currency(own):  # no rate of exchange is known
        return None if is_currency(wanted) or wanted == "lb" else plan
    if not has_size(own) or convert(1, own, wanted) is None:
        return plan
    return InUnit(plan, own, wanted)
