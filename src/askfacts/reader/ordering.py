"""Put the likeliest members of an answer first."""

from dataclasses import replace
from itertools import compress

from askfacts.facts import Fact, Node, Step
from askfacts.plans import Follow, Plan, Result, Things
from askfacts.store import FactReader

_MOST_FACTS = 200  # at one step; a longer list is not read for its first item


def stated_first(plan: Plan, result: Result, store: FactReader) -> Result:
    """What a path reaches by stated facts alone comes before what rests on an entailed one."""
    path: list[Step] = []
    while isinstance(plan, Follow) and not plan.transitive:
        path.insert(0, plan.step)
        plan = plan.source
    relations = store.schema().relations
    is_mixed = any(relations[step.relation].entailed for step in path)
    if not (is_mixed and isinstance(plan, Things) and 1 < len(result.members) <= _MOST_FACTS):
        return result
    reached: set[Node] = set(plan.ids)
    for step in path:
        pairs = store.follow(reached, step, _MOST_FACTS)
        if len(pairs) == _MOST_FACTS:
            return result
        ends = [pair[::-1] if step.inverse else pair for pair in pairs]
        origins = store.origins([Fact(int(start), step.relation, end) for start, end in ends])
        reached = {end for _, end in compress(pairs, origins)}
    return replace(result, members=sorted(result.members, key=lambda each: each not in reached))
