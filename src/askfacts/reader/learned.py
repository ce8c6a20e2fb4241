"""Add a memory's own term to what the shipped reader makes of a question."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property

import numpy as np

from askfacts.examples.frames import Asked, Frame
from askfacts.examples.inputs import Floats
from askfacts.examples.options import with_reader
from askfacts.examples.ranking import Option, confidences, distinct
from askfacts.examples.term import Recalled, Term
from askfacts.plans import Executor, Follow, Plan, Result, Things, Top, Total
from askfacts.plans.trees import parts_of_type
from askfacts.reader.actions import Action, Op
from askfacts.reader.clues import Clues
from askfacts.reader.judge import Candidate, answer_key
from askfacts.reader.search import Proposal

type Ranked = list[tuple[Candidate, float]]  # each answer and its confidence, best first

# The shipped reader is not asked if the term is this sure, and was checked on enough examples.
SURE, LEAST_CHECKED = 0.93, 40
# On a wording that was not learned, the term overrules a sure reader only below this confidence.
_OVERRULED = 0.1
_MOST_JUDGED = 6


class Hearing:
    """One question, as the term hears it."""

    def __init__(self, term: Term, clues: Clues, executor: Executor) -> None:
        self._term, self._clues, self._executor = term, clues, executor
        self.asked = Asked(clues.tokens, clues.mentions, clues.quantities, executor.store)

    @cached_property
    def recalled(self) -> Recalled | None:
        """What this very wording is known to mean."""
        if taught := self._term.taught(self.asked, self._executor):
            return taught
        found = self._term.learned(self.asked, self._executor)
        found = [each for each in found if not any(f.nested for f in each.frame.fillers)] or found
        # A name may fit two kinds of thing, with an answer for each.
        if len(found) > 1 and len({each.result and self._key(each.result) for each in found}) > 1:
            return None
        return found[0] if found else None

    def alone(self) -> Ranked:
        """The answers, if the term is sure without the shipped reader; else nothing."""
        if (known := self.recalled) and known.plan is not None and known.result is not None:
            return [(self._candidate(known.plan, known.result, known.frame), known.confidence)]
        model = self._term.model
        if model is None or model.checked < LEAST_CHECKED:
            return []
        if not self.is_sure(model.alone):
            return []
        ranked = _by_confidence(self.own_options, model.alone)
        return [(self._candidate(o.plan, o.result, o.frame), chance) for o, chance in ranked]

    def is_sure(self, weights: Floats) -> bool:
        """Whether the term's own options, so weighed, leave no need for the shipped reader."""
        best = _by_confidence(self.own_options, weights)[:1]
        return any(chance >= SURE and not option.is_strange for option, chance in best)

    def jointly(self, ranked: Ranked, threshold: float) -> Ranked:
        """The shipped reader's answers and the term's, weighed together.

        Examples say nothing of questions unlike them. So where the best plan leaves a word
        unexplained, the term may choose among doubtful readings, but never makes one surer.
        """
        if self._term.model is None or not (options := self.all_options(ranked)):
            return ranked
        weighed = _by_confidence(options, self._term.model.jointly)
        restated = self._restated(ranked)
        theirs = {self._key(each.result): (each, sure) for each, sure in reversed(restated)}
        is_strange = weighed[0][0].is_strange
        if is_strange and ranked and ranked[0][1] >= threshold:
            best = self._key(restated[0][0].result)
            chance = next((c for option, c in weighed if self._key(option.result) == best), 0)
            if chance >= _OVERRULED or self._judged(restated)[0].is_new:
                return ranked
        # Until it has been checked on many questions, the term alone cannot make an answer certain.
        earned = 1 - 0.25 / (1 + self._term.model.checked / 10)
        blended: Ranked = []
        for option, chance in weighed:
            candidate, sure = theirs.get(self._key(option.result), (None, 0.0))
            if candidate is None or candidate.proposal.plan != option.plan:
                candidate = self._candidate(option.plan, option.result, option.frame)
            # Too little for two such readings to be offered as a choice, either.
            limit = max(sure, threshold / 3 if is_strange or option.is_strange else earned)
            blended.append((candidate, min(chance, limit, *(c for _, c in blended[-1:]))))
        return blended

    @cached_property
    def own_options(self) -> list[Option]:
        """The best of the term's own options for each answer."""
        assert self._term.model is not None
        return self._distinct(self._offered, self._term.model.alone)

    def all_options(self, ranked: Ranked) -> list[Option]:
        """The same, with the shipped reader's plans and with its confidence in each answer."""
        assert self._term.model is not None
        ranked = self._restated(ranked)
        sure = {self._key(each.result): confidence for each, confidence in reversed(ranked)}
        options = [
            with_reader(option, sure.get(self._key(option.result), 0.0))
            for option in (*self._judged(ranked), *self._offered)
        ]
        if any(option.is_later and option.result.members for option in options):
            # Finding nothing under the known relation is no answer, if later facts may hold one.
            options = [o for o in options if o.result.members or not isinstance(o.plan, Follow)]
        return self._distinct(options, self._term.model.jointly)

    @cached_property
    def _offered(self) -> list[Option]:
        return self._term.offerer.own(self.asked, self._executor)

    def _restated(self, ranked: Ranked) -> Ranked:
        found = []
        for candidate, sure in ranked[:_MOST_JUDGED]:
            plan = self._term.offerer.restated(candidate.proposal.plan, self.asked)
            proposal = replace(candidate.proposal, plan=plan)
            found.append(
                (replace(candidate, proposal=proposal, result=self._executor.run(plan)), sure)
            )
        return found

    def _judged(self, ranked: Ranked) -> list[Option]:
        judged = self._term.offerer.judged
        return [judged(c.proposal.plan, c.result, self.asked) for c, _ in ranked]

    def _distinct(self, options: list[Option], weights: Floats) -> list[Option]:
        keys = [self._key(option.result) for option in options]
        return [options[at] for at in distinct(options, keys, weights)]

    def _key(self, result: Result) -> Hashable:
        return answer_key(result, self._executor.store)

    def _candidate(self, plan: Plan, result: Result, frame: Frame) -> Candidate:
        """With just enough of the choices that would build the plan for namesakes to be noticed."""
        named = [f.mention for f in frame.fillers if f.things and f.mention is not None]
        actions = [Action(Op.THING, self._clues.first_mention + mention) for mention in named]
        wholes: list[Top | Total] = [*parts_of_type(plan, Top), *parts_of_type(plan, Total)]
        if any(isinstance(whole.source, Things) for whole in wholes):
            actions.append(Action(Op.RANK))
        nothing = np.zeros(len(self._clues.tokens), np.float32)
        return Candidate(Proposal(plan, tuple(actions), (), (), (), nothing), result, 1.0)


def _by_confidence(options: list[Option], weights: Floats) -> list[tuple[Option, float]]:
    pairs = zip(options, confidences(options, weights), strict=True)
    return sorted(pairs, key=lambda pair: -pair[1])
