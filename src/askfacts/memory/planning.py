"""Run a plan that the caller wrote, in place of a question."""

from typing import Any

from askfacts.answer import Answer
from askfacts.citing import Written, answered
from askfacts.facts import Undecided
from askfacts.memory.core import Core, check_evidence
from askfacts.plans import Executor
from askfacts.plans.written import check_sizes, read_plan


class Planning(Core):
    def run(self, plan: list[Any], *, evidence: int = 100) -> Answer:
        """Compute a plan exactly, and cite up to `evidence` facts. It needs no encoder.

        A plan is a list of steps, such as [{"all": "products"}, {"mean": "price"}];
        `askfacts.plans.written.LANGUAGE` describes them all.
        """
        check_evidence(evidence)
        store = self._open()
        with store.snapshot():
            read, executor = read_plan(plan, store), Executor(store)
            try:
                check_sizes(read, executor)
                return answered(Written(read, executor.run(read)), executor, evidence)
            except Undecided as undecided:
                return Answer("unknown", reason=str(undecided))
