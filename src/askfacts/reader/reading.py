"""Read a question: answer it, offer a choice, or decline."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import ThreadpoolController

from askfacts.arrays import NumPyBackend
from askfacts.facts import Undecided
from askfacts.plans import Executor, Plan, Result
from askfacts.reader.clues import Clues
from askfacts.reader.glossary import Meanings
from askfacts.reader.judge import Candidate, answer_key, run_all, signs, weigh
from askfacts.reader.model import Model, load_model
from askfacts.reader.namesakes import readings_by_namesake
from askfacts.reader.proposer import Proposals, Proposer
from askfacts.reader.reasons import unplaced, unrecorded
from askfacts.store.interface import FactReader
from askfacts.text import Encoder, split

MIN_CONFIDENCE = 0.6
# Two readings are offered as a choice if the second has this much confidence, and together they
# would be answered.
RIVAL = 0.25
MOST_TOKENS = 100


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


class Reader:
    def __init__(self, store: FactReader, encoder: Encoder, model: Model | None = None) -> None:
        self._store, self.meanings, self._model = store, Meanings(encoder), model or load_model()
        self._proposer: Proposer | None = None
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
        executor = Executor(self._store)
        # The matrices are too small to gain from threads, which only spin on a busy machine.
        with self._threads.limit(limits=1, user_api="blas"):
            proposals = self._current_proposer().propose(clues, self._model)
        least = MIN_CONFIDENCE if min_confidence is None else min_confidence
        try:
            return self._decide(proposals, executor, least)
        except Undecided as undecided:
            return Verdict("unknown", [], str(undecided), executor)

    def _current_proposer(self) -> Proposer:
        if self._proposer is None or self._proposer.atlas.schema is not self._store.schema():
            self._proposer = Proposer(self._store, self.meanings)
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

    def _decide(self, proposals: Proposals, executor: Executor, least: float) -> Verdict:
        ranked = self._ranked(proposals, run_all(proposals, executor))
        readings = [Reading(c.proposal.plan, c.result, confidence) for c, confidence in ranked]
        if not readings:
            return Verdict("unknown", [], unplaced(proposals), executor)
        best = readings[0]
        if least <= 0:
            return Verdict("answered", readings, None, executor)
        if best.confidence < least:
            rivals = [reading for reading in readings if reading.confidence >= RIVAL]
            if len(rivals) > 1 and sum(rival.confidence for rival in rivals) >= least:
                return Verdict("ambiguous", rivals, "that can be read in two ways.", executor)
            return Verdict("unknown", readings, unplaced(proposals), executor)

        plans = readings_by_namesake(proposals.clues, ranked[0][0].proposal, executor)
        choices = [Reading(p, executor.run(p), best.confidence / len(plans)) for p in plans]
        if len({answer_key(choice.result, self._store) for choice in choices}) > 1:
            return Verdict("ambiguous", choices, "that name fits more than one thing.", executor)
        if len(choices) == 1:
            best = choices[0]
        elif answer_key(choices[0].result, self._store) != answer_key(best.result, self._store):
            # Each namesake gives one figure, but added together they would give another.
            best = Reading(choices[0].plan, choices[0].result, best.confidence)
        if reason := unrecorded(best.plan, best.result, proposals.clues.atlas):
            return Verdict("unknown", [best], reason, executor)
        return Verdict("answered", [best, *readings[1:]], None, executor)

    def _ranked(
        self, proposals: Proposals, candidates: list[Candidate]
    ) -> list[tuple[Candidate, float]]:
        if not candidates:
            return []
        xp, evidence = NumPyBackend(), signs(proposals, candidates, self._model.vocabulary)
        # Such mistakes are too rare in training for the judge to learn what they cost.
        penalties = np.array([candidate.proposal.penalty for candidate in candidates])
        odds = weigh(self._model.judge, xp, evidence) - penalties / 2
        confidences = xp.softmax(np.append(odds, 0.0))[:-1]
        return sorted(zip(candidates, confidences.tolist(), strict=True), key=lambda pair: -pair[1])
