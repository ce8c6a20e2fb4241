"""Run plans that no grammar has vouched for."""

from askfacts.facts import Undecided
from askfacts.plans import Executor, Plan, Result


def attempt(plan: Plan, executor: Executor) -> Result | None:
    """None if it reads an unsettled column, or is ill-typed: a column may have changed its type."""
    try:
        return executor.run(plan)
    except Undecided, AttributeError, LookupError, TypeError, ValueError:
        return None
