"""Finishing touches to a plan that need no learning."""

from dataclasses import replace

from askfacts.facts import ValueType
from askfacts.plans import Executor, Plan
from askfacts.plans.algebra import Attribute, Follow, Group, OfKind, Tabulate, Top, Total, Where
from askfacts.reader.features import IN_SPAN, KIND_SPELT, SPELT
from askfacts.reader.proposer import Proposals
from askfacts.reader.search import Proposal
from askfacts.reader.traits import TRAITS

_SPELT = 0.9
MOST_CHECKED = 2000  # members whose kinds are looked up


def with_names(plan: Plan, executor: Executor) -> Plan:
    """A table about several things says which thing each row is about."""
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


def narrowed(proposal: Proposal, proposals: Proposals, executor: Executor) -> Plan:
    """Where a step leads to several kinds and the question names one, only that one is meant."""
    plan, clues, features = proposal.plan, proposals.clues, proposals.features
    found = plan.source if isinstance(plan, Total) and plan.measure == Attribute() else plan
    if not isinstance(found, Follow):
        return plan
    result = executor.run(found)
    if result.type is not ValueType.THING or not 1 < len(result.members) <= MOST_CHECKED:
        return plan
    items = [action.item for action in proposal.actions if action.item]
    taken = features.pairs[items][:, :, [IN_SPAN, SPELT]].max(axis=(0, 2)) > _SPELT
    taken |= features.pairs[items[1:-1], :, KIND_SPELT].max(axis=0, initial=0) > _SPELT
    kinds = slice(clues.first_kind, clues.first_mention)
    named = (features.pairs[kinds][:, ~taken, KIND_SPELT] > _SPELT).any(axis=1)
    named &= features.traits[kinds, TRAITS.index("kind spelt")] > _SPELT
    fewer = [
        narrower
        for key, is_named in zip(clues.atlas.kinds, named, strict=True)
        if is_named and executor.run(narrower := Where(found, OfKind(key))).members
    ]
    if len(fewer) != 1 or len(executor.run(fewer[0]).members) == len(result.members):
        return plan
    return replace(plan, source=fewer[0]) if isinstance(plan, Total) else fewer[0]
