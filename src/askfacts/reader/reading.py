"""Read a question: answer it, offer a choice, or decline."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from math import inf
from typing import Literal, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from askfacts.arrays import NumPyBackend
from askfacts.examples.term import Term, Terms
from askfacts.facts import Undecided
from askfacts.plans import Executor, Plan, Result
from askfacts.reader.clues import Clues
from askfacts.reader.extending import extended
from askfacts.reader.glossary import Meanings
from askfacts.reader.judge import Candidate, answer_key, run_all, signs, weigh
from askfacts.reader.learned import Hearing, Ranked
from askfacts.reader.model import Model, load_model
from askfacts.reader.namesakes import readings_by_namesake
from askfacts.reader.ordering import stated_first
from askfacts.reader.proposer import Proposals, Proposer
from askfacts.reader.reasons import unplaced, unrecorded
from askfacts.reader.shares import as_share, share_asked
from askfacts.store.interface import FactReader
from askfacts.text import Encoder, split

MIN_CONFIDENCE = 0.6
# Two readings are offered as a choice if the second has this much confidence, and together they
# would be answered.
RIVAL = 0.25
MOST_TOKENS = 100
TAUGHT_TO_DECLINE = "this memory has been taught that its data cannot answer such a question."
_BEYOND = "I cannot work that out in one step. Ask for its parts, or in the data's own units."
_DOUBTED = "what was learned from examples leaves too much doubt about that question."


@dataclass(frozen=True)
class Reading:
    plan: Plan
    result: Result
    confidence: float


@dataclass(frozen=True)
class Verdict:
    """`readings` holds the answer first, or the choices, or the readings that were too doubtful."""

    status: Literal["answered", "ambiguous", "unknown"]
    readings: list[Reading]
    reason: str | None
    executor: Executor


class Shipped(NamedTuple):
    """What the shipped reader alone makes of a question."""

    ranked: Ranked
    reason: Callable[[], str]  # why it would be declined


class Reader:
    def __init__(self, store: FactReader, encoder: Encoder, model: Model | None = None) -> None:
        self._store, self.meanings, self._model = store, Meanings(encoder), model or load_model()
        self._proposer: Proposer | None = None
        self._revision = ""
        self.mark = self._model.mark
        self._terms = Terms(store, encoder, self.mark)
        self._threads = ThreadpoolController()

    def read(self, question: str, min_confidence: float | None = None) -> Verdict:
        """With a `min_confidence` of 0, the best reading is the answer whenever there is one."""
        if reason := self.unreadable(question):
            return Verdict("unknown", [], reason, Executor(self._store))
        return self.read_clues(self.clues(question), min_confidence)

    def clues(self, question: str) -> Clues:
        return self._current_proposer().clues(question)

    def read_clues(self, clues: Clues, min_confidence: float | None = None) -> Verdict:
        """As `read`, for a caller that has looked at the clues first or knows better ones."""
        return self.read_with(self._terms.current(), clues, min_confidence)

    def read_with(
        self,
        term: Term | None,
        clues: Clues,
        min_confidence: float | None = None,
        shipped: Shipped | None = None,
    ) -> Verdict:
        """With this term in place of the memory's own. `shipped` saves working that out again."""
        executor = Executor(self._store)
        least = MIN_CONFIDENCE if min_confidence is None else min_confidence
        hearing = Hearing(term, clues, executor) if term else None
        try:
            with self.one_thread():
                known = hearing.recalled if hearing else None
                if term and known and known.plan is None and least > 0:
                    if decline := known.found_lacking:
                        plain = self.read_with(None, clues, least, shipped)
                        is_read = plain.status != "unknown"
                        if is_read and term.is_newly_answered(decline, plain.readings[0].plan):
                            return plain
                    return Verdict("unknown", [], TAUGHT_TO_DECLINE, executor)
                if hearing and (ranked := hearing.alone()):
                    return self._decide(clues, Shipped(ranked, lambda: _DOUBTED), executor, least)
                # Past this chance of a gap, no plan could come near `least`: see `_ranked`.
                enough = inf if hearing or least <= 0 else (1 - least / 3) ** (1 / 3)
                shipped = shipped or self.shipped(clues, executor, enough)
                if hearing:
                    ranked = hearing.jointly(shipped.ranked, MIN_CONFIDENCE)
                    shipped = shipped._replace(ranked=ranked)
            return self._decide(clues, shipped, executor, least)
        except Undecided as undecided:
            return Verdict("unknown", [], str(undecided), executor)

    def propose(self, clues: Clues, enough: float = inf) -> Proposals:
        with self.one_thread():
            return self._current_proposer().propose(clues, self._model, enough=enough)

    def shipped(self, clues: Clues, executor: Executor, enough: float = inf) -> Shipped:
        """Raises `Undecided` if the best plan reads an unsettled column."""
        proposals = self.propose(clues, enough)
        ranked = self._ranked(proposals, run_all(proposals, executor))
        if share := share_asked(clues, proposals, ranked[0][0] if ranked else None):
            proposals = self.propose(share.clues, enough)
            ranked = self._ranked(proposals, run_all(proposals, executor))
            plans = [as_share(candidate, share, proposals, executor) for candidate, _ in ranked]
        else:
            plans = [extended(candidate, proposals, executor) for candidate, _ in ranked]
        if plans and plans[0] is None and ranked[0][1] >= RIVAL:
            return Shipped([], lambda: _BEYOND)
        return Shipped(_with_plans(ranked, plans, executor), lambda: unplaced(proposals))

    def one_thread(self) -> AbstractContextManager[object]:
        """The matrices are too small to gain from threads, which only spin on a busy machine."""
        limit: AbstractContextManager[object] = self._threads.limit(limits=1, user_api="blas")
        return limit

    def _current_proposer(self) -> Proposer:
        store, revision = self._store, self._store.revision()
        # After a patch that only moves counts, working out a wide schema again would gain nothing.
        if self._proposer is None or not (
            revision == self._revision
            or (
                store.changes(self._revision) is not None
                and store.schema().resembles(self._proposer.atlas.schema)
            )
        ):
            self._proposer = Proposer(store, self.meanings)
        self._revision = revision
        return self._proposer

    def unreadable(self, question: str) -> str | None:
        tokens = split(question)
        if not self._store.schema().relations:
            return "the memory holds no facts yet. Add a file first."
        if all(token.kind == "mark" for token in tokens):
            return "the question has no words."
        if len(tokens) > MOST_TOKENS:
            return f"the question has more than {MOST_TOKENS} words. Ask one thing at a time."
        return None

    def _decide(self, clues: Clues, found: Shipped, executor: Executor, least: float) -> Verdict:
        ranked = found.ranked
        readings = [Reading(c.proposal.plan, c.result, confidence) for c, confidence in ranked]
        if not readings:
            return Verdict("unknown", [], found.reason(), executor)
        best = readings[0]
        readings[0] = best = replace(best, result=stated_first(best.plan, best.result, self._store))
        if least <= 0:
            return Verdict("answered", readings, None, executor)
        if best.confidence < least:
            rivals = [reading for reading in readings if reading.confidence >= RIVAL]
            if len(rivals) > 1 and sum(rival.confidence for rival in rivals) >= least:
                return Verdict("ambiguous", rivals, "that can be read in two ways.", executor)
        # Much of the doubt about a name that fits several things goes once one is chosen.
        if best.confidence < least / 2:
            return Verdict("unknown", readings, found.reason(), executor)

        chosen = ranked[0][0]
        plans = readings_by_namesake(chosen.clues or clues, chosen.proposal, executor)
        choices = [Reading(p, executor.run(p), best.confidence / len(plans)) for p in plans]
        if len({answer_key(choice.result, self._store) for choice in choices}) > 1:
            return Verdict("ambiguous", choices, "that name fits more than one thing.", executor)
        if best.confidence < least:
            return Verdict("unknown", readings, found.reason(), executor)
        if len(choices) == 1:
            best = choices[0]
        elif answer_key(choices[0].result, self._store) != answer_key(best.result, self._store):
            # Each namesake gives one figure, but added together they would give another.
            best = Reading(choices[0].plan, choices[0].result, best.confidence)
        if reason := unrecorded(best.plan, best.result, clues.atlas):
            return Verdict("unknown", [best], reason, executor)
        return Verdict("answered", [best, *readings[1:]], None, executor)

    def _ranked(self, proposals: Proposals, candidates: list[Candidate]) -> Ranked:
        if not candidates:
            return []
        xp, evidence = NumPyBackend(), signs(proposals, candidates, self._model.vocabulary)
        # Such mistakes are too rare in training for the judge to learn what they cost.
        penalties = np.array([candidate.proposal.penalty for candidate in candidates])
        odds = weigh(self._model.judge, xp, evidence) - 0.8 * penalties
        confidences = xp.softmax(np.append(odds, 0.0))[:-1]
        # Nor has it seen enough to overrule networks that are all but sure of a gap in the memory.
        confidences *= min(1.0, (1 - min(proposals.missing, 0.999) ** 3) / confidences.sum())
        return sorted(zip(candidates, confidences.tolist(), strict=True), key=lambda pair: -pair[1])


def _with_plans(ranked: Ranked, plans: list[Plan | None], executor: Executor) -> Ranked:
    """Readings that have come to one plan pool their confidence."""
    pooled: dict[Plan, tuple[Candidate, float]] = {}
    for (old, confidence), plan in zip(ranked, plans, strict=True):
        if plan is not None:
            new = replace(old, proposal=replace(old.proposal, plan=plan), result=executor.run(plan))
            first, earlier = pooled.get(plan, (new, 0.0))
            pooled[plan] = first, earlier + confidence
    return sorted(pooled.values(), key=lambda pair: -pair[1])
