"""Finishing touches to a plan that need no learning."""

from dataclasses import replace
from functools import reduce
from itertools import compress
from typing import cast

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import UNTYPED, Step, ValueType
from askfacts.plans import Executor, Plan
from askfacts.plans.algebra import (
    All,
    Attribute,
    Compare,
    Exists,
    Follow,
    Group,
    Has,
    Not,
    OfKind,
    SetPlan,
    Tabulate,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import parts_of_type, swapped
from askfacts.reader.absurdities import is_tautology
from askfacts.reader.actions import Op
from askfacts.reader.clues import Clues
from askfacts.reader.conditions import value_of
from askfacts.reader.exclusions import without_exceptions
from askfacts.reader.features import IN_SPAN, KIND_LISTED, KIND_SPELT, LESS, MORE, NAMES, SPELT
from askfacts.reader.proposer import Proposals
from askfacts.reader.repairs import repaired
from askfacts.reader.search import Proposal
from askfacts.reader.traits import TRAITS
from askfacts.text.language import word_set

type Flags = NDArray[np.bool_]

_SPELT = 0.9
MOST_COLUMNS = 12
MOST_CHECKED = 2000  # members whose kinds are looked up


def with_names(plan: Plan, executor: Executor) -> Plan:
    """A table about several things says which each row is about, and a nameless row is shown."""
    if isinstance(plan, Where | Top | Follow):
        return _spelled_out(plan, executor)
    if not isinstance(plan, Tabulate) or len(plan.measures) < 2 or Attribute() in plan.measures:
        return plan
    rows = plan.source
    while isinstance(rows, Where | Top):
        rows = rows.source
    members = executor.run(plan.source)
    if isinstance(rows, Group) or members.type is not ValueType.THING or len(members.members) < 2:
        return plan
    (first,) = executor.store.things([int(members.members[0])]).values()
    if executor.store.schema().kinds[first.kinds[0]].mediator:
        return plan
    return replace(plan, measures=(Attribute(), *plan.measures))


def _spelled_out(rows: SetPlan, executor: Executor) -> Plan:
    """Rows with neither name nor key as a table, led by their date if they have one."""
    result, schema = executor.run(rows), executor.store.schema()
    if result.type is not ValueType.THING or not result.members:
        return rows
    (first,) = executor.store.things([int(result.members[0])]).values()
    kind = schema.kinds[first.kinds[0]]
    if kind.names or kind.keys or first.name != kind.label:
        return rows
    own = [r for r in schema.relations.values() if kind.key in r.subjects][:MOST_COLUMNS]
    own = [r for r in own if r.count == r.subject_count and not r.undecided]
    dated = [r for r in own if r.type is ValueType.DATE][:1]
    steps = dict.fromkeys(Step(relation.key) for relation in dated + own)
    return Tabulate(rows, tuple(Attribute((step,)) for step in steps)) if steps else rows


def refined(proposal: Proposal, proposals: Proposals, executor: Executor) -> Plan:
    items = [action.item for action in proposal.actions if action.item]
    pairs = proposals.features.pairs
    taken = pairs[items][:, :, [IN_SPAN, SPELT]].max(axis=(0, 2), initial=0) > _SPELT
    taken |= pairs[items[1:-1], :, KIND_SPELT].max(axis=0, initial=0) > _SPELT
    plan = _by_opposites(_in_named_part(proposal, proposals), proposals)
    plan = repaired(plan, proposals.clues, np.flatnonzero(~taken).tolist(), executor)
    plan = without_exceptions(plan, proposals.clues, executor)
    if isinstance(plan, Exists) and _asks_further(proposals.clues):
        plan = _witnesses(plan)
    plan = _completed(plan, proposals, ~taken, executor)
    plan = _narrowed(plan, proposals, ~taken, executor)
    return with_names(_without_blanks(plan, executor), executor)


def _without_blanks(plan: Plan, executor: Executor) -> Plan:
    """Beside named things, an ontology's nameless restrictions are no part of the answer."""
    kinds = executor.store.schema().kinds
    if not isinstance(plan, Follow) or plan.step.inverse:
        return plan
    reached = executor.store.schema().relations[plan.step.relation].objects
    blank = [key for key in reached if key in kinds and kinds[key].mediator]
    if not blank or len(blank) == len(reached):
        return plan
    named = reduce(Where, (Not(OfKind(key)) for key in blank), cast(SetPlan, plan))
    is_mixed = 0 < len(executor.run(named).members) < len(executor.run(plan).members)
    return named if is_mixed else plan


def _witnesses(plan: Exists) -> Plan:
    """What makes the answer yes: for "has it any parts?", the parts."""
    match plan.source:
        case Where(Things() as named, Has(path)):
            return value_of(named, Attribute(path))
    return plan.source


def _asks_further(clues: Clues) -> bool:
    """Whether a question word follows the first question, as in "Is anything left? What?"."""
    words = [token.norm for token in clues.tokens]
    later = words[words.index("?") + 1 :] if "?" in words else []
    return not (word_set("question_words") | word_set("request_words")).isdisjoint(later[:2])


def _spelt(proposals: Proposals, items: slice, column: int, trait: str, free: Flags) -> Flags:
    """Which of the items have their whole label spelt, in part by the free tokens."""
    features = proposals.features
    is_whole = features.traits[items, TRAITS.index(trait)] > _SPELT
    found: Flags = (features.pairs[items][:, free, column] > _SPELT).any(axis=1) & is_whole
    return found


def _completed(plan: Plan, proposals: Proposals, free: Flags, executor: Executor) -> Plan:
    """Rows with neither name nor key are no answer, if one of their columns is plainly meant.

    That is the one that the question names; or a name that recurs, as it does from year to year;
    or else the far end of a row that joins two things.
    """
    if not isinstance(plan, Where | Top | Follow):
        return plan
    result, atlas = executor.run(plan), proposals.clues.atlas
    if result.type is not ValueType.THING or not result.members:
        return plan
    (first,) = executor.store.things([int(result.members[0])]).values()
    kind = atlas.schema.kinds[first.kinds[0]]
    if kind.names or kind.keys or kind.key == UNTYPED:
        return plan
    named = _spelt(proposals, slice(1, proposals.clues.first_kind), SPELT, "label spelt", free)
    columns = atlas.of_kinds((kind.key,)).steps
    steps = [s for s in columns if named[s] and not is_tautology(Follow(plan, atlas.steps[s]))]
    # A graph's things go by their ids, where a row with no name goes by its table's.
    if not steps and not kind.mediator and first.name != kind.label:
        return plan
    steps = steps or [s for s in columns if atlas.relation(s).label in word_set("name_labels")]
    rows = plan
    while isinstance(rows, Where | Top) and isinstance(rows.source, Where | Top | Follow):
        rows = rows.source
    ends = [step for step in columns if atlas.reverse[step] > step]  # links from the row
    if not steps and isinstance(rows, Follow) and len(ends) == 2:
        steps = [step for step in ends if atlas.steps[step] != rows.step.reverse()]
    return Follow(plan, atlas.steps[steps[0]]) if len(steps) == 1 else plan


def _by_opposites(plan: Plan, proposals: Proposals) -> Plan:
    """Those who "failed" have no for "passed"."""
    clues, pairs = proposals.clues, proposals.features.pairs
    for test in parts_of_type(plan, Compare):
        if test.operand is True and isinstance(test.measure, Attribute) and test.measure.path:
            item = 1 + clues.atlas.number.get(test.measure.path[-1], -1)
            opposite = pairs[item, :, LESS] > 0.75
            is_affirmed = pairs[item][~opposite][:, [SPELT, NAMES, MORE]].max(initial=0) > 0.75
            is_negated = (
                clues.says("negations") or clues.says("denials") or parts_of_type(plan, Not)
            )
            if opposite.any() and not is_affirmed and not is_negated:
                return swapped(plan, {test: replace(test, operand=False)})
    return plan


def _in_named_part(proposal: Proposal, proposals: Proposals) -> Plan:
    """Of the sheets or files that make up one table, one alone is meant if, and only if, named."""
    clues, start = proposals.clues, proposal.actions[0]
    if start.op is not Op.KIND:
        return proposal.plan
    atlas = clues.atlas
    part = atlas.schema.kinds[atlas.kinds[start.item - clues.first_kind]]
    spans = proposals.features.pairs[[item for _, item in proposal.actions], :, IN_SPAN]
    kinds = slice(clues.first_kind, clues.first_mention)
    spelt = _spelt(proposals, kinds, KIND_SPELT, "kind spelt", spans.max(axis=0) == 0)
    said = compress(atlas.kinds, spelt)
    named = [key for key in said if key != atlas.schema.kinds[key].table == part.table]
    if len(named) == 1:
        return swapped(proposal.plan, {All(part.key): All(named[0])})
    is_said = proposals.features.pairs[start.item][:, [KIND_SPELT, KIND_LISTED]].max() > 0.5
    return proposal.plan if is_said else swapped(proposal.plan, {All(part.key): All(part.table)})


def _narrowed(plan: Plan, proposals: Proposals, free: Flags, executor: Executor) -> Plan:
    """Where a step leads to several kinds and the question names one, only that one is meant."""
    clues = proposals.clues
    found = plan.source if isinstance(plan, Total) and plan.measure == Attribute() else plan
    if not isinstance(found, Follow):
        return plan
    result = executor.run(found)
    if result.type is not ValueType.THING or not 1 < len(result.members) <= MOST_CHECKED:
        return plan
    kinds = slice(clues.first_kind, clues.first_mention)
    named = _spelt(proposals, kinds, KIND_SPELT, "kind spelt", free)
    fewer = [
        narrower
        for key, is_named in zip(clues.atlas.kinds, named, strict=True)
        if is_named and executor.run(narrower := Where(found, OfKind(key))).members
    ]
    if len(fewer) != 1 or len(executor.run(fewer[0]).members) == len(result.members):
        return plan
    return replace(plan, source=fewer[0]) if isinstance(plan, Total) else fewer[0]
