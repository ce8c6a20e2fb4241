"""Ask the last question again with another total, order, rank or sheet: "and the lowest?"."""

from dataclasses import replace

from askfacts.dialog.history import Turn, spine
from askfacts.dialog.likeness import stems_of
from askfacts.dialog.utterance import Utterance
from askfacts.dialog.words import words
from askfacts.facts import Schema, ValueType
from askfacts.plans import (
    All,
    Attribute,
    Figures,
    Follow,
    Function,
    Plan,
    Summary,
    Tabulate,
    Top,
    Total,
)
from askfacts.plans.trees import parts_of_type, swapped

_FUNCTIONS: dict[str, Function] = {"mean": "mean", "high": "max", "low": "min", "sum": "sum"}


def turned(utterance: Utterance, turn: Turn, schema: Schema) -> Plan | None:
    plan = turn.plan
    if plan and (moved := _in_another_part(plan, utterance, schema)):
        return moved
    if plan is None or not utterance.stems(utterance.content) <= set(turn.stems):
        return None
    ranks = [each for span in utterance.given for each in span.quantities[:1]]
    if len(ranks) != len(utterance.given) or len(ranks) > 1:
        return None
    functions = list(
        dict.fromkeys(_FUNCTIONS[c.name] for c in utterance.cues if c.name in _FUNCTIONS)
    )
    if len(functions) > 1:
        return None if ranks else _figures(plan, functions, utterance, schema)
    function = next(iter(functions), None)
    top = next((part for part in spine(plan) if isinstance(part, Top)), None)
    if ranks:
        k = ranks[0].value
        if not (top and isinstance(k, int) and 0 < k < 1000 and (function or ranks[0].ordinal)):
            return None
        ranked = replace(top, k=k, only_last=ranks[0].ordinal and k > 1)
        says_top = any(token.norm in words("tops") for token in utterance.tokens)
        if function in ("min", "max") and not (says_top and top.k):
            ranked = replace(ranked, descending=function == "max")
        return swapped(plan, {top: ranked})
    if top and top.k and utterance.has("next"):
        return swapped(plan, {top: replace(top, k=top.k + 1, only_last=True)})
    changed = function and _with_function(plan, function, top, utterance, schema)
    return changed if changed and changed != plan else None


def _in_another_part(plan: Plan, utterance: Utterance, schema: Schema) -> Plan | None:
    """ "And the north?", where that is a sheet or file of the table that was just asked about."""
    said = utterance.stems(utterance.content)
    if not said or utterance.asks or utterance.given:
        return None
    for start in parts_of_type(plan, All):
        for key, kind in schema.kinds.items():
            is_part = key != kind.table == schema.kinds[start.kind].table
            if is_part and key != start.kind and stems_of(kind.label) == said:
                return swapped(plan, {start: All(key)})
    return None


def _figures(
    plan: Plan, functions: list[Function], utterance: Utterance, schema: Schema
) -> Plan | None:
    """ "The lowest and the highest", but not "the highest total"."""
    joined = any(utterance.tokens[at].norm in words("joints") for at in utterance.core)
    each = [_with_function(plan, function, None, utterance, schema) for function in functions]
    totals = tuple(total for total in each if isinstance(total, Total))
    return Figures(totals) if joined and len(totals) == len(each) else None


def _with_function(
    plan: Plan, function: Function, top: Top | None, utterance: Utterance, schema: Schema
) -> Plan | None:
    extreme, wants_thing = function in ("max", "min"), utterance.has("list")
    match plan:
        case Total(old, source, measure) if old not in ("count", "distinct"):
            if extreme and wants_thing:
                return Top(source, measure, function == "max")
            return replace(plan, function=function)
        case Tabulate(source, measures) if summaries := parts_of_type(measures, Summary):
            if extreme and (wants_thing or summaries[0].function == "count"):
                return Top(source, summaries[0], function == "max")
            if summaries[0].function not in ("count", "distinct"):
                return swapped(plan, {summaries[0]: replace(summaries[0], function=function)})
        case _ if top and extreme and (top.k == 1 or not utterance.pointer):
            return swapped(plan, {top: replace(top, descending=function == "max")})
        case Follow(source, step):
            type_ = schema.type_after(step)
            if type_ is ValueType.NUMBER or (extreme and type_ is ValueType.DATE):
                if extreme and wants_thing:
                    return Top(source, Attribute((step,)), function == "max")
                return Total(function, source, Attribute((step,)))
    return None
