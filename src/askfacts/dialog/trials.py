"""Carry out an intent: edit an earlier plan, or read a rewritten question and bind its plan."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from askfacts.dialog import binding
from askfacts.dialog.graph import Graph
from askfacts.dialog.intents import Intent, Move
from askfacts.dialog.likeness import Likeness
from askfacts.dialog.rewriting import Rewrite, Rewriter, pinned
from askfacts.dialog.utterance import Utterance
from askfacts.facts import Undecided
from askfacts.plans import Executor, Plan, Result
from askfacts.reader import Reader, Verdict
from askfacts.reader.judge import answer_key

_GOOD_ENOUGH = 0.6  # a reading this sure needs no second wording
_MOST_WORDINGS = 2


@dataclass(frozen=True)
class Trial:
    """What an intent came to. It has several plans if a name in the turn fits several things."""

    intent: Intent
    plans: tuple[Plan, ...]
    results: tuple[Result, ...]
    confidence: float  # the reader's, or that of the turn whose plan was edited
    key: Hashable  # equal for equal answers
    wording: int = 0  # how many rewrites were tried before this one
    reason: str | None = None  # why the reader gave no plan, or would not have answered

    @property
    def per_plan(self) -> float:
        """A wording that can be read in two ways is worth less than one that cannot."""
        return self.confidence / max(len(self.plans), 1)


class Trier:
    def __init__(
        self,
        reader: Reader,
        likeness: Likeness,
        utterance: Utterance,
        graph: Graph,
        executor: Executor,
        least: float | None,
    ) -> None:
        self._reader, self._atlas, self._utterance = reader, likeness.atlas, utterance
        self._graph, self._executor, self._least = graph, executor, least
        self._rewriter = Rewriter(utterance, likeness)
        self._read: dict[Rewrite, Verdict] = {}
        self.alone: Verdict | None = None  # on the question as it stands, once that is read

    @property
    def reads(self) -> int:
        return len(self._read) + (self.alone is not None)

    def attempt(self, intent: Intent) -> Trial:
        try:
            return self._attempt(intent)
        except Undecided as undecided:
            return Trial(intent, (), (), 0.0, None, reason=str(undecided))

    def _attempt(self, intent: Intent) -> Trial:
        if intent.move is Move.NEW:
            self.alone = verdict = self._reader.read_clues(self._utterance.clues, self._least)
            readings = verdict.readings if verdict.status == "ambiguous" else verdict.readings[:1]
            plans, results = tuple(r.plan for r in readings), tuple(r.result for r in readings)
            confidence = min(sum(reading.confidence for reading in readings), 1)
            return Trial(intent, plans, results, confidence, self._key(results), 0, verdict.reason)
        if intent.plans:
            assert intent.node
            confidence = intent.edited.turn.sureness if intent.edited else intent.node.trust
            return self._trial(intent, intent.plans, confidence)
        best = Trial(intent, (), (), 0.0, None)
        for wording, rewrite in zip(range(_MOST_WORDINGS), self._rewrites(intent), strict=False):
            trial = self._reading(intent, rewrite, wording)
            best = trial if trial.per_plan > best.per_plan or not wording else best
            if best.per_plan >= _GOOD_ENOUGH:
                break
        return best

    def _rewrites(self, intent: Intent) -> Iterator[Rewrite]:
        assert intent.node
        ways = {Move.NARROW: self._rewriter.narrowing, Move.MEASURE: self._rewriter.measuring}
        return ways.get(intent.move, self._rewriter.about)(intent.node)

    def _reading(self, intent: Intent, rewrite: Rewrite, wording: int) -> Trial:
        if rewrite not in self._read:
            clues = pinned(self._reader.clues(rewrite.text), rewrite.pins)
            self._read[rewrite] = self._reader.read_clues(clues, self._least)
        verdict = self._read[rewrite]
        is_choice = verdict.status == "ambiguous"
        groups = [verdict.readings] if is_choice else [[each] for each in verdict.readings[:3]]
        for readings in groups:
            bound = [
                (self._bound(intent, rewrite, each.plan), each.confidence) for each in readings
            ]
            if plans := tuple(plan for plan, _ in bound if plan is not None):
                confidence = sum(chance for plan, chance in bound if plan is not None)
                return replace(
                    self._trial(intent, plans, confidence, wording), reason=verdict.reason
                )
        return Trial(intent, (), (), 0.0, None, wording, verdict.reason)

    def _bound(self, intent: Intent, rewrite: Rewrite, plan: Plan) -> Plan | None:
        assert intent.node
        each, utterance = intent.node.referent, self._utterance
        if intent.edited is None:
            stand_ins = [thing for pin in rewrite.pins for thing in pin.things]
            found = binding.bound(plan, each, stand_ins, self._atlas)
            if found and utterance.has("else"):
                return binding.without_known(found, self._graph.history, self._executor)
            if found and utterance.has("also") and intent.node.age == 0:
                return binding.with_columns(found, intent.node.source.turn.plan, each)
            return found
        last = intent.edited.turn.plan
        # The node may stand for the same members, as another turn found them.
        pool = next(own for _, own in intent.edited.referents if own.key == each.key)
        assert last is not None
        if intent.move is Move.MEASURE:
            return binding.measured(last, pool, plan, self._atlas)
        return binding.narrowed(last, pool, plan, utterance.has("only"), self._atlas)

    def _trial(
        self, intent: Intent, plans: tuple[Plan, ...], confidence: float, wording: int = 0
    ) -> Trial:
        results = tuple(map(self._executor.run, plans))
        key = self._key(results)
        if len(key) == 1 or self._least == 0:
            at = next((at for at, result in enumerate(results) if result.members), 0)
            plans, results = plans[at : at + 1], results[at : at + 1]
        return Trial(intent, plans, results, min(confidence, 1), self._key(results), wording)

    def _key(self, results: tuple[Result, ...]) -> frozenset[Hashable]:
        return frozenset(answer_key(result, self._executor.store) for result in results)
