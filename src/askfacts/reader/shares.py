"""Shares of a whole: "what percentage of…?" is read as "how many…?", and that is then divided."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from askfacts.facts import Period, Schema, Step, ValueType
from askfacts.plans import (
    All,
    Calculate,
    Compare,
    Condition,
    Executor,
    Exists,
    Follow,
    Plan,
    SetPlan,
    Things,
    Total,
    Where,
)
from askfacts.plans.trees import parts, parts_of_type
from askfacts.reader.clues import Clues
from askfacts.reader.features import LISTED, MEANT, SPELT
from askfacts.reader.judge import Candidate
from askfacts.reader.proposer import Proposals
from askfacts.reader.rewording import reworded
from askfacts.text.language import LANGUAGES, language, word_set


class Share(NamedTuple):
    clues: Clues  # of the question as one of how many
    is_rate: bool  # "the pass rate", which only a flag can give
    is_fraction: bool


class _Limit(NamedTuple):
    """One thing that narrows the rows, and the last token that says it."""

    at: int
    test: Condition | None  # None for the named thing that the plan starts from


def share_words(question: str) -> tuple[re.Match[str], str] | None:
    """The words that may ask for a share, and those that ask for the count in their place."""
    forms = (form for code in LANGUAGES for form in language(code)["shares"]["forms"])
    for pattern, wording in forms:
        if found := re.search(pattern, question, re.IGNORECASE):
            return found, wording
    return None


def share_asked(clues: Clues, proposals: Proposals, best: Candidate | None) -> Share | None:
    """`best` is the question's reading as it stands, which holds if a column has the share."""
    if not (words := share_words(clues.question)):
        return None
    found, wording = words
    is_rate = "rate" in found.groupdict()
    if best and _reads_a_stated_share(best, found, proposals):
        return None
    if is_rate and not (best and any(map(_is_flag, parts(best.proposal.plan)))):
        return None
    is_fraction = not word_set("fraction_words").isdisjoint(found[0].lower().split())
    return Share(reworded(clues, *found.span(), wording), is_rate, is_fraction)


def _reads_a_stated_share(best: Candidate, found: re.Match[str], proposals: Proposals) -> bool:
    plan, result = best.proposal.plan, best.result
    is_figure = result.type is ValueType.NUMBER and len(result.members) <= 1
    if "asks" in found.groupdict() and not (is_figure or result.rows):
        return False
    tokens = enumerate(proposals.clues.tokens)
    words = [at for at, token in tokens if found.start() <= token.start < found.end()]
    chosen = proposals.features.pairs[[item for _, item in best.proposal.actions]]
    is_tally = isinstance(plan, Total) and plan.function in ("count", "distinct", "sum")
    # A near spelling must be near in meaning too: "fraction" looks like "duration".
    spelt, meant = chosen[:, words, SPELT], chosen[:, words][:, :, [MEANT, LISTED]].max(axis=2)
    if ((spelt > 0.9) | ((spelt > 0.7) & (meant > 0.4))).any():
        return True
    if isinstance(plan, Follow) and is_figure:  # some other word must ask for that column
        own = proposals.features.pairs[1 + proposals.clues.atlas.number.get(plan.step, -1)]
        return bool(np.delete(own, words, 0)[:, [SPELT, MEANT, LISTED]].max(initial=0) > 0.55)
    return not (is_tally or isinstance(plan, Where))


def as_share(
    candidate: Candidate, share: Share, proposals: Proposals, executor: Executor
) -> Plan | None:
    """None unless it is plain which of the conditions gives the part."""
    part = candidate.proposal.plan
    part = Total("count", part) if isinstance(part, Where) else part
    if not isinstance(part, Total) or part.function not in ("count", "sum"):
        return None
    if part.function == "sum" and proposals.clues.says("doing_words"):
        return None  # "what share of the bill do they tip?" divides two columns
    limits = _limits(part.source, candidate, proposals)
    chosen = [*_asked_of_the_whole(limits, share, proposals.clues)]
    whole = _without(part.source, chosen, executor)
    if whole is None:
        return None
    return Calculate("/" if share.is_fraction else "%", part, replace(part, source=whole))


def asks_of_all(plan: Plan, clues: Clues) -> bool:
    """Whether it is "are all of them…?", which one of them does not settle."""
    named = {at for m in clues.mentions if m.score > 0.8 for at in range(m.start, m.end)}
    text = " ".join("NAME" if at in named else t.norm for at, t in enumerate(clues.tokens))
    patterns = (language(code)["shares"]["all"] for code in LANGUAGES)
    return isinstance(plan, Exists) and any(re.search(pattern, text) for pattern in patterns)


def of_all(candidate: Candidate, proposals: Proposals, executor: Executor) -> Plan | None:
    """As many pass the last condition as were put to it."""
    plan = cast(Exists, candidate.proposal.plan)
    limits = sorted(_limits(plan.source, candidate, proposals), key=lambda limit: limit.at)
    whole = _without(plan.source, limits[-1:], executor) if len(limits) < 3 else None
    return whole and Calculate("=", Total("count", plan.source), Total("count", whole))


def _start_and_tests(rows: SetPlan) -> tuple[SetPlan, list[Condition]]:
    tests: list[Condition] = []
    while isinstance(rows, Where):
        tests.insert(0, rows.condition)
        rows = rows.source
    return rows, tests


def _limits(rows: SetPlan, candidate: Candidate, proposals: Proposals) -> list[_Limit]:
    start, tests = _start_and_tests(rows)
    limits = [_Limit(_place(test, candidate, proposals), test) for test in tests]
    if parts_of_type(start, Things):
        limits.append(_Limit(_place(start, candidate, proposals), None))
    return limits


def _without(rows: SetPlan, dropped: list[_Limit], executor: Executor) -> SetPlan | None:
    """None unless just one limit is dropped, and several things are then left."""
    if len(dropped) != 1:
        return None
    start, tests = _start_and_tests(rows)
    if dropped[0].test is None:
        kinds = _kinds_reached(start, executor.store.schema())
        if len(kinds) != 1:
            return None
        start = All(*kinds)
    whole = reduce(Where, (test for test in tests if test != dropped[0].test), start)
    result = executor.run(whole)
    return whole if result.type is ValueType.THING and len(result.members) > 1 else None


def _is_flag(test: object) -> bool:
    return isinstance(test, Compare) and isinstance(test.operand, bool)


def _asked_of_the_whole(limits: list[_Limit], share: Share, clues: Clues) -> Iterator[_Limit]:
    """Those that the question puts after its verb. The others say what the whole is."""
    flags = [limit for limit in limits if _is_flag(limit.test)]
    if share.is_rate or len(limits) < 2:
        yield from flags if share.is_rate else limits
        return
    norms = [token.norm for token in clues.tokens]
    verbs = [at for at, norm in enumerate(norms) if norm in word_set("share_verbs")]
    owners = [at for at, norm in enumerate(norms) if norm in word_set("share_owners")]
    if owners and any(limit.at > owners[0] for limit in limits):  # the whole comes second
        said = [limit for limit in limits if limit.at < owners[0]]
    elif verbs and verbs[-1] > min(limit.at for limit in limits):
        said = [limit for limit in limits if limit.at > verbs[-1]]
    elif verbs and verbs[-1] > 2:  # past "what is the"
        said = limits
    else:
        said = [limit for limit in flags if limit == max(limits, key=lambda each: each.at)]
    # In "were late in 2020", the year is that of the whole.
    undated = [limit for limit in said if not _is_dated(limit, clues)]
    yield from undated or said


def _is_dated(limit: _Limit, clues: Clues) -> bool:
    return any(each.period and each.start <= limit.at < each.end for each in clues.quantities)


def _place(limit: Condition | SetPlan, candidate: Candidate, proposals: Proposals) -> int:
    clues, own = proposals.clues, [*parts(limit)]
    things = {thing for each in parts_of_type(limit, Things) for thing in each.ids}
    values = {each for each in own if type(each) in (str, int, float, Period)}
    ends = []
    for _, item in candidate.proposal.actions:
        if clues.first_mention <= item < clues.first_quantity:
            mention = clues.mention(item)
            ends += [mention.end] * bool(things & {*mention.things} or values & {*mention.values})
        elif clues.first_quantity <= item < clues.first_phrase:
            quantity = clues.quantity(item)
            ends += [quantity.end] * bool(values & {quantity.value, quantity.period})
    if ends:
        return max(ends) - 1
    steps = [1 + clues.atlas.number.get(step, -1) for step in parts_of_type(limit, Step)]
    matches = proposals.features.pairs[steps or [0]][:, :, [SPELT, LISTED]]
    return int(matches.max(axis=(0, 2)).argmax())


def _kinds_reached(plan: SetPlan, schema: Schema) -> set[str]:
    if not isinstance(plan, Follow):
        return set()
    relation = schema.relations[plan.step.relation]
    reached = relation.subjects if plan.step.inverse else relation.objects
    return {schema.kinds[key].table for key in reached}
