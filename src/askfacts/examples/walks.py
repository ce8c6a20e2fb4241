"""Distant supervision: look in the store for the paths that lead from a thing to its answers."""

from collections.abc import Iterator

from askfacts.examples.expected import Expected
from askfacts.examples.running import attempt
from askfacts.facts import Schema, Step, ValueType
from askfacts.plans import Executor, Follow, Result, SetPlan
from askfacts.plans.results import thing_ids

MOST_HOPS = 3
WIDEST = 400  # no path goes on from a larger set
_MOST_FACTS = 20_000  # that one step may be expected to read


def is_mediated(step: Step, schema: Schema) -> bool:
    """Whether the step mostly leads to rows with no name, which only join other things."""
    relation = schema.relations[step.relation]
    ends = relation.subjects if step.inverse else relation.objects
    nameless = sum(
        n for key, n in ends.items() if key in schema.kinds and schema.kinds[key].mediator
    )
    return 2 * nameless > relation.count


def steps_from(result: Result, executor: Executor) -> list[Step]:
    if result.type is not ValueType.THING or not 0 < len(result.members) <= WIDEST:
        return []
    relations = executor.store.schema().relations

    def is_affordable(step: Step, starts: int) -> bool:
        relation = relations[step.relation]
        distinct = relation.object_count if step.inverse else relation.subject_count
        return starts * relation.count <= _MOST_FACTS * distinct

    found = executor.store.steps(thing_ids(result.members))
    return sorted(step for step, starts in found.items() if is_affordable(step, starts))


def walk(
    start: SetPlan, expected: Expected, executor: Executor, effort: int
) -> Iterator[list[tuple[SetPlan, Result]]]:
    """The plans of one hop, then of two, then of three. Crossing a mediator is one hop.

    At most `effort` plans are run. Steps that could give the answers are taken first.
    """
    schema = executor.store.schema()

    def could_end(step: Step) -> bool:
        return step in expected.arrivals or schema.type_after(step) is not ValueType.THING

    def onward(plans: list[SetPlan], ending: bool, crosses: bool) -> list[tuple[SetPlan, Result]]:
        nonlocal effort
        reached: list[tuple[SetPlan, Result]] = []
        for plan in plans:
            if effort <= 0:
                break
            for step in steps_from(executor.run(plan), executor):
                mediated = crosses and is_mediated(step, schema)
                if (could_end(step) or mediated or not ending) and effort > 0:
                    effort -= 1
                    longer = Follow(plan, step)
                    if (result := attempt(longer, executor)) and result.members:
                        reached.append((longer, result))
                        reached += onward([longer], ending, False) if mediated else []
        return reached

    frontier = [start]
    for hop in range(MOST_HOPS):
        if hop:
            wider = sorted(onward(frontier, False, True), key=lambda pair: len(pair[1].members))
            frontier = [
                plan
                for plan, _ in wider
                if not (isinstance(plan, Follow) and is_mediated(plan.step, schema))
            ]
        yield onward(frontier, True, True)
