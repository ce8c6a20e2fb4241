"""Carry out an intent: edit an earlier plan, or read a rewritten question and bind its plan."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from askfacts.dialog import binding, fitting
from askfacts.dialog.graph import Graph
from askfacts.dialog.intents import Intent, Move
from askfacts.dialog.likeness import Likeness
from askfacts.dialog.rewriting import Rewrite, Rewriter, pinned
from askfacts.dialog.utterance import Utterance
from askfacts.facts import Undecided
from askfacts.plans import Executor, Plan, Result
from askfacts.reader import Reader, Reading, Verdict
from askfacts.reader.judge import answer_key
from askfacts.reader.reading import MIN_CONFIDENCE, RIVAL
from askfacts.reader.shares import share_words

MOST_EFFORT = 4  # on one turn, in readings of a short question
_LONG_TOKENS, _LONG_CHARACTERS = 36, 240
_GOOD_ENOUGH = 0.6  # a reading this sure needs no second wording
_GOOD_FIGURE = 0.8  # the confidence in `fitting.winning_figure`
_MOST_WORDINGS = 2
_MOST_READINGS = 4
_LEAST_READING = 0.03
_SETTLED = 0.05  # with less doubt than this, the other readings are not run
_LEAST_PRIMED = 0.35  # a less likely reading may be of something that the data lacks
# Factors on the odds of a reading.
_PRIMED = 4.0  # it asks for the figure by which its subject was just picked
_BLANK = 0.25  # it finds nothing, where an answer must be given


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


def _cost_of_reading(utterance: Utterance) -> int:
    """A long turn is slow to read, though it leaves little unsaid. A share is read twice."""
    question = utterance.clues.question
    is_long = len(utterance.tokens) > _LONG_TOKENS or len(question) > _LONG_CHARACTERS
    return (3 if is_long else 1) * (2 if share_words(question) else 1)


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
        self._likeness = likeness
        self._graph, self._executor, self._least = graph, executor, least
        self.rewriter = Rewriter(utterance, likeness)
        self._read: dict[Rewrite, Verdict] = {}
        self._cost = _cost_of_reading(utterance)
        self.alone: Verdict | None = None  # on the question as it stands, once that is read

    @property
    def reads(self) -> int:
        return len(self._read) + (self.alone is not None)

    @property
    def effort(self) -> int:
        return self.reads * self._cost

    def attempt(self, intent: Intent) -> Trial:
        try:
            return self._attempt(intent)
        except Undecided as undecided:
            return Trial(intent, (), (), 0.0, None, reason=str(undecided))

    def _attempt(self, intent: Intent) -> Trial:
        if intent.move is Move.NEW:
            verdict = self._reader.read_clues(self._utterance.clues, self._least)
            if self._utterance.has("else"):
                verdict = replace(verdict, readings=[*map(self._else, verdict.readings)])
            self.alone = verdict
            readings = verdict.readings if verdict.status == "ambiguous" else verdict.readings[:1]
            plans, results = tuple(r.plan for r in readings), tuple(r.result for r in readings)
            confidence = min(sum(reading.confidence for reading in readings), 1)
            if plans and fitting.spreads_one(plans[0], self._utterance, self._graph):
                return Trial(intent, (), (), 0.0, None)
            return Trial(intent, plans, results, confidence, self._key(results), 0, verdict.reason)
        if intent.plans:
            assert intent.node
            last = intent.edited.turn if intent.edited else None
            confidence = last.sureness if last else intent.node.trust
            if last and last.focus and intent.replaced == last.focus:
                confidence = max(confidence, last.read)  # the doubt about its subject is gone
            return self._trial(intent, intent.plans, confidence)
        best = Trial(intent, (), (), 0.0, None)
        for wording, rewrite in zip(range(_MOST_WORDINGS), self._rewrites(intent), strict=False):
            trial = self._reading(intent, rewrite, wording)
            # Wordings that agree are no surer for it, as they share any word that was misread.
            best = trial if trial.per_plan > best.per_plan or not wording else best
            if best.per_plan >= _GOOD_ENOUGH or self.effort > MOST_EFFORT:
                break
        # The reader goes first, as the peak with the highest death toll has a height too.
        if best.per_plan < _GOOD_ENOUGH and (
            plan := fitting.winning_figure(intent, self._utterance, self._likeness)
        ):
            return self._trial(intent, (plan,), _GOOD_FIGURE)
        return best

    def _else(self, reading: Reading) -> Reading:
        plan = binding.without_known(reading.plan, self._graph.history, self._executor)
        return Reading(plan, self._executor.run(plan), reading.confidence)

    def _rewrites(self, intent: Intent) -> Iterator[Rewrite]:
        assert intent.node
        ways = {Move.NARROW: self.rewriter.narrowing, Move.MEASURE: self.rewriter.measuring}
        return ways.get(intent.move, self.rewriter.about)(intent.node)

    def _reading(self, intent: Intent, rewrite: Rewrite, wording: int) -> Trial:
        if rewrite not in self._read:
            clues = pinned(self._reader.clues(rewrite.text), rewrite.pins)
            self._read[rewrite] = self._reader.read_clues(clues, self._least)
        verdict = self._read[rewrite]
        readings = verdict.readings[:_MOST_READINGS]
        if verdict.status == "ambiguous" and len({r.confidence for r in verdict.readings}) == 1:
            # One reading, of a name that fits several things.
            bound = (self._bound(intent, rewrite, each.plan) for each in verdict.readings)
            kept = [(plan, readings[0].confidence) for plan in bound if plan is not None]
        else:
            kept = self._in_context(intent, rewrite, readings)
            rivals = [pair for pair in kept if pair[1] >= RIVAL]
            is_open = verdict.status == "ambiguous" and rivals and kept[0][1] < MIN_CONFIDENCE
            kept = rivals if is_open else kept[:1]
        if not kept:
            return Trial(intent, (), (), 0.0, None, wording, verdict.reason)
        plans, chances = zip(*kept, strict=True)
        return replace(self._trial(intent, plans, sum(chances), wording), reason=verdict.reason)

    def _in_context(
        self, intent: Intent, rewrite: Rewrite, readings: Sequence[Reading]
    ) -> list[tuple[Plan, float]]:
        """The distinct answers, likeliest first, given what the reader could not know."""
        plans: dict[Hashable, Plan] = {}
        chances: dict[Hashable, float] = defaultdict(float)
        total, utterance = 1.0, self._utterance
        for reading in readings:
            is_settled = total - max(chances.values(), default=0) < _SETTLED
            if plans and (is_settled or reading.confidence < _LEAST_READING):
                break
            plan = self._bound(intent, rewrite, reading.plan)
            if plan is None or not fitting.fits(
                plan, intent, utterance, self._graph, self._executor
            ):
                # A lesser rival that is ruled out leaves more for the rest. If the reader's
                # first choice is, it has misread the question, and its others gain nothing.
                total -= reading.confidence if plans else 0
                continue
            result, weight = self._executor.run(plan), reading.confidence
            if weight >= _LEAST_PRIMED and fitting.is_winning_figure(plan, intent, utterance):
                weight *= _PRIMED
            elif self._least == 0 and not result.members:
                weight *= _BLANK
            total += weight - reading.confidence
            key = answer_key(result, self._executor.store)
            # Two plans that both find nothing do not bear each other out.
            key = plan if result.members in ([], [0], [False]) else key
            plans.setdefault(key, plan)
            chances[key] += weight
        found = [(plans[key], chance / max(total, chance, 1e-9)) for key, chance in chances.items()]
        return sorted(found, key=lambda pair: -pair[1])

    def _bound(self, intent: Intent, rewrite: Rewrite, plan: Plan) -> Plan | None:
        assert intent.node
        each, utterance = intent.node.referent, self._utterance
        if intent.edited is None:
            stand_ins = [thing for pin in rewrite.pins for thing in pin.things]
            found = binding.bound(plan, each, stand_ins, self._atlas)
            if found and fitting.asks_for_names_too(utterance):
                found = binding.spelt_out(found)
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
