"""Notice when a name fits several things and the answer depends on which is meant."""

from askfacts.facts import UNTYPED, ThingId
from askfacts.plans import Executor, Follow, Plan, Things, Where
from askfacts.plans.trees import parts_of_type, swapped
from askfacts.reader.actions import Op
from askfacts.reader.clues import Clues
from askfacts.reader.search import Proposal

MOST_CHOICES = 12
# These ask about all the things of a name together: "how many are called…", "the oldest…".
_COLLECTIVE = {Op.HOW_MANY, Op.HOW_VARIED, Op.RANK, Op.GROUP, Op.LIST}


def readings_by_namesake(clues: Clues, proposal: Proposal, executor: Executor) -> list[Plan]:
    """The plan once for each thing that its name could mean, or as it is if there is no doubt."""
    plan, actions = proposal.plan, proposal.actions
    for action in actions:
        if not clues.first_mention <= action.item < clues.first_quantity:
            continue
        mention = clues.mention(action.item)
        if len(mention.things) < 2:
            continue
        if action.op is Op.THING and _is_collective(proposal):
            continue
        holder = next((t for t in parts_of_type(plan, Things) if mention.things[0] in t.ids), None)
        if holder is None:
            continue
        others = tuple(thing for thing in holder.ids if thing not in mention.things)
        meant = _could_be_meant(plan, holder, mention.things, mention.kind == UNTYPED, executor)
        plans = [
            swapped(plan, {holder: Things((thing, *others))}) for thing in meant[:MOST_CHOICES]
        ]
        if len(plans) > 1:
            return plans
        plan = plans[0]
    return [plan]


def _is_collective(proposal: Proposal) -> bool:
    ops = [action.op for action in proposal.actions]
    first = next((op for op in ops if op in _COLLECTIVE or op in (Op.FOLLOW, Op.ALSO)), None)
    return first in _COLLECTIVE


def _could_be_meant(
    plan: Plan, holder: Things, things: tuple[ThingId, ...], untyped: bool, executor: Executor
) -> list[ThingId]:
    """Those that pass what the question says of them: "Sam Carter in Legal".

    Things with no type are told apart by their relations, so there the first step counts too.
    """
    told: Plan = holder
    parts: list[Where | Follow] = [*parts_of_type(plan, Where), *parts_of_type(plan, Follow)]
    while after := next((part for part in parts if part.source == told), None):
        if isinstance(after, Follow):
            told = after if untyped else told
            break
        told = after
    passing = [
        t for t in things[:200] if executor.run(swapped(told, {holder: Things((t,))})).members
    ]
    return passing or list(things)
