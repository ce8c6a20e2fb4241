"""Answer each turn in the light of those before it."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from askfacts.arrays import NumPyBackend
from askfacts.dialog import picker, restating, saving
from askfacts.dialog.choosing import chosen
from askfacts.dialog.features import Features, features, stack
from askfacts.dialog.graph import Graph
from askfacts.dialog.history import Referent, Spoken, Turn, spoken
from askfacts.dialog.intents import Intent, Move, intents
from askfacts.dialog.likeness import Likeness
from askfacts.dialog.model import Model, load_model
from askfacts.dialog.remembering import kept, remembered
from askfacts.dialog.trials import MOST_EFFORT, Trial, Trier
from askfacts.dialog.utterance import Utterance
from askfacts.facts import AskFactsError, ThingId
from askfacts.plans import Executor, Things
from askfacts.reader import Reader, Reading, Verdict
from askfacts.reader.reading import MIN_CONFIDENCE, RIVAL
from askfacts.reader.reasons import unrecorded
from askfacts.store import FactReader
from askfacts.text import text_of

# An intent is tried only if it could come to this share of the best so far.
WORTH_TRYING = 0.1
LEAST_PRIOR = 0.01
_NO_QUESTION = "that is not a question."
_FORGOTTEN = "I cannot tell which earlier thing that is. Ask again with its name."
_NO_YEAR = "I cannot tell which year that is. Ask again with the year."
_PASSED_OVER = 0.5
_SURE_FOCUS = 0.7  # above this, a declined turn is blamed on its question, and not on its pronoun


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    # What the turn may have been about, likeliest first. None stands for nothing said before.
    focus: list[tuple[Referent | None, float]] = field(default_factory=list)


class Situation(NamedTuple):
    """A turn, before anything is read."""

    utterance: Utterance
    graph: Graph
    intents: list[Intent]
    features: Features


class Listener:
    """What the conversations over one memory share."""

    def __init__(self, store: FactReader, reader: Reader, model: Model | None = None) -> None:
        self.store, self.reader, self._model = store, reader, model
        self._likeness: Likeness | None = None

    @property
    def model(self) -> Model:
        return self._model or load_model()

    def hear(self, question: str) -> tuple[Utterance, Likeness]:
        clues = self.reader.clues(question)
        if self._likeness is None or self._likeness.atlas is not clues.atlas:
            self._likeness = Likeness(clues.atlas, self.reader.meanings)
        return self._likeness.utterance(clues), self._likeness


class Conversation:
    """Call `reply` within one snapshot of the store."""

    def __init__(self, state: Any = None) -> None:
        self.history: list[Spoken] = []
        self._identities: dict[ThingId, str] = {}
        self._revision: str | None = None  # of the store that the history's numbers belong to
        if state is not None:
            turns, self._identities = saving.from_state(state)
            self.history = kept([Spoken(turn, []) for turn in turns])

    def state(self) -> dict[str, Any]:
        return saving.to_state([said.turn for said in self.history], self._identities)

    def reply(self, listener: Listener, question: str, least: float | None = None) -> Reply:
        store = listener.store
        executor = Executor(store)
        if reason := listener.reader.unreadable(question):
            return Reply(Verdict("unknown", [], reason, executor))
        self._catch_up(store, executor)
        utterance, likeness = listener.hear(question)
        if (cue := utterance.opening("anew")) and (rest := utterance.after(cue.end)):
            utterance, likeness = listener.hear(rest)
            self.history = self.history if utterance.dangles else []
        if text := restating.without_same(utterance) or restating.with_year(
            utterance, self.history
        ):
            utterance, likeness = listener.hear(text)
        back = restating.recalled(utterance, self.history, likeness)
        if back := back or restating.named_first(utterance, self.history):
            if not back.rest:
                return Reply(Verdict("unknown", [], _FORGOTTEN, executor))
            if back.thing is not None:  # it is taken as a turn of its own, before the question
                turn = Turn(("<thing>",), (), Things((back.thing,)), 1.0, True, True)
                self.remember(turn, store, executor)
            utterance, likeness = listener.hear(back.rest)
        if restating.lacks_year(utterance) and least != 0:
            return Reply(Verdict("unknown", [], _NO_YEAR, executor))
        if utterance.only_agrees:
            return self._confirm(executor)
        if settled := self._settle(utterance, store, executor):
            return settled
        if in_full := self._in_full(utterance, likeness, executor):
            utterance, likeness = listener.hear(in_full)
        return self._answer(listener, utterance, likeness, executor, least, bool(in_full))

    def _answer(
        self,
        listener: Listener,
        utterance: Utterance,
        likeness: Likeness,
        executor: Executor,
        least: float | None,
        is_restated: bool,
    ) -> Reply:
        graph = Graph(self.history, utterance, executor)
        trier = Trier(listener.reader, likeness, utterance, graph, executor, least)
        if self.history and not is_restated:
            situation = situate(utterance, graph, likeness)
            chances, focus = predict(listener.model, situation.features)
            chances = _discounted(chances, situation)
            trials, priors = try_likeliest(situation.intents, chances, trier, least == 0)
            evidence = picker.signs(trials, priors, graph)
            meant, right = picker.weigh(listener.model.picker, NumPyBackend(), evidence)
            trusts = [_trust(trial.intent, utterance, self.history[-1].turn) for trial in trials]
            ranked = _ranked(trials, (meant * right * trusts).tolist())
            referents = [None, *(node.referent for node in graph.nodes)]
            spread = sorted(zip(referents, focus, strict=True), key=lambda pair: -pair[1])
        else:
            is_lost = utterance.dangles and least != 0 and not is_restated
            trials = [] if is_lost else [trier.attempt(Intent(Move.NEW))]
            ranked, spread = [(t, t.confidence) for t in trials if t.plans], []
        verdict = _decided(ranked, trials, trier, utterance, least, executor)
        best, confidence = ranked[0] if ranked else (None, 0.0)
        turn = remembered(utterance, best, confidence, verdict, self.history, trier.rewriter)
        if turn is not None:
            turn = replace(turn, opens=turn.opens and not is_restated)
            self.remember(turn, listener.store, verdict.executor)
        return Reply(verdict, spread)

    def remember(self, turn: Turn, store: FactReader, executor: Executor) -> None:
        self.history = kept([*self.history, spoken(turn, executor)])
        things = store.things(saving.things_in([said.turn for said in self.history]))
        self._identities = {number: thing.id for number, thing in things.items()}
        self._revision = store.revision()

    def _catch_up(self, store: FactReader, executor: Executor) -> None:
        """After a change to the memory, find the same things again under their new numbers."""
        if self._revision == store.revision():
            return
        found = store.identify(list(self._identities.values()))
        numbers = {old: found[name] for old, name in self._identities.items() if name in found}
        history: list[Spoken] = []
        for said in self.history:
            turn = saving.renumbered(said.turn, numbers)
            try:
                for plan in turn.choices if turn else ():
                    executor.run(plan)
                # Without this turn, a pronoun would fall on something said before it.
                history = [*history, spoken(turn, executor)] if turn else []
            except AskFactsError, AttributeError, LookupError, TypeError, ValueError:
                history = []  # its plan names a relation or kind that is gone, or is no plan
        self.history, self._revision = history, store.revision()
        self._identities = {number: name for name, number in found.items()}

    def _in_full(self, utterance: Utterance, likeness: Likeness, executor: Executor) -> str | None:
        if not self.history:
            return None
        last = self.history[-1]
        return restating.with_answer(utterance, last) or restating.asked_again(
            utterance, last, likeness, executor
        )

    def _confirm(self, executor: Executor) -> Reply:
        """ "Yes" asks nothing new, so the last answer stands."""
        last = self.history[-1].turn if self.history else None
        if last is None or last.plan is None or not last.answered:
            return Reply(Verdict("unknown", [], _NO_QUESTION, executor))
        reading = Reading(last.plan, executor.run(last.plan), last.confidence)
        return Reply(Verdict("answered", [reading], None, executor))

    def _settle(self, utterance: Utterance, store: FactReader, executor: Executor) -> Reply | None:
        """A reply to "which do you mean?"; then perhaps "and the other one?"."""
        last = self.history[-1].turn if self.history else None
        if last is None or not last.choices:
            return None
        others = [plan for plan in last.choices if plan != last.plan]
        if utterance.has("another") and not utterance.content and len(others) == 1:
            plans = others
        else:
            plans = chosen(utterance, last.choices, store)
        if not plans:
            return None
        share = last.confidence / len(plans)
        readings = [Reading(plan, executor.run(plan), share) for plan in plans]
        if len(plans) > 1:
            turn = replace(last, choices=tuple(plans))
            verdict = Verdict("ambiguous", readings, "that still fits more than one.", executor)
        else:
            turn = replace(last, plan=plans[0], answered=True)
            reason = unrecorded(plans[0], readings[0].result, utterance.clues.atlas)
            verdict = Verdict("unknown" if reason else "answered", readings, reason, executor)
        self.history.pop()
        self.remember(turn, store, executor)
        return Reply(verdict)


def situate(utterance: Utterance, graph: Graph, likeness: Likeness) -> Situation:
    possible = intents(utterance, graph, likeness)
    return Situation(utterance, graph, possible, features(utterance, graph, possible, likeness))


def predict(model: Model, of_turn: Features) -> tuple[list[float], list[float]]:
    """The probability of each intent, and of each node."""
    chances, focus = model.predictor.predict(stack([of_turn], model.vocabulary))
    return chances[0].tolist(), focus[0].tolist()


def _discounted(chances: list[float], situation: Situation) -> list[float]:
    """A question that could stand alone is less likely to lean on an answer that never came."""
    utterance = situation.utterance
    if utterance.pointer or not (utterance.asks and utterance.names_a_kind):
        return chances
    weighed = [
        chance * (each.node.trust if each.node and not each.node.source.turn.answered else 1)
        for each, chance in zip(situation.intents, chances, strict=True)
    ]
    return [chance / max(sum(weighed), 1e-9) for chance in weighed]


def try_likeliest(
    possible: list[Intent], chances: list[float], trier: Trier, must_answer: bool
) -> tuple[list[Trial], list[float]]:
    """Reading is what takes time, so it stops once no other intent could matter."""
    trials, priors, best = [Trial(possible[0], (), (), 0.0, None)], [chances[0]], 0.0
    for at in 1 + np.argsort(-np.array(chances[1:]), kind="stable"):
        least = max(WORTH_TRYING * best, 0 if must_answer and not best else LEAST_PRIOR)
        if chances[at] < least or trier.effort >= MOST_EFFORT:
            break
        trials.append(trier.attempt(possible[at]))
        priors.append(chances[at])
        best = max(best, chances[at] * trials[-1].confidence)
    return trials, priors


def _ranked(trials: list[Trial], chances: list[float]) -> list[tuple[Trial, float]]:
    """Each distinct answer, with the likeliest trial that gives it and the chance of them all."""
    best: dict[Hashable, Trial] = {}
    totals: dict[Hashable, float] = defaultdict(float)
    for trial, chance in sorted(zip(trials, chances, strict=True), key=lambda pair: -pair[1]):
        if trial.plans:
            best.setdefault(trial.key, trial)
            totals[trial.key] += chance
    return sorted(((best[key], totals[key]) for key in best), key=lambda pair: -pair[1])


def _trust(intent: Intent, utterance: Utterance, last: Turn) -> float:
    """A question on an earlier answer is wrong if that was. An edit's confidence has this in it."""
    if intent.plans or intent.node is None:
        return 1.0
    # "Which of those" may well mean the list that was just asked for in vain.
    passes_over = utterance.chooses and intent.node.age > 0 and not last.answered
    return intent.node.trust * (_PASSED_OVER if passes_over else 1)


def _decided(
    ranked: list[tuple[Trial, float]],
    trials: list[Trial],
    trier: Trier,
    utterance: Utterance,
    least: float | None,
    executor: Executor,
) -> Verdict:
    least = MIN_CONFIDENCE if least is None else least
    likeliest = next((trial for trial in trials if trial.intent.move is not Move.NONE), None)
    if not ranked:
        reason = likeliest.reason if likeliest and (utterance.content or utterance.given) else None
        return Verdict("unknown", [], reason or _lost(utterance, None), executor)
    best, confidence = ranked[0]
    if best.intent.move is Move.NEW and (alone := trier.alone):
        if alone.status == "unknown" or (alone.status == "ambiguous" and best.confidence < least):
            return alone
        if confidence >= least:
            scale = min(confidence / max(best.confidence, 1e-9), 1)
            readings = [replace(r, confidence=r.confidence * scale) for r in alone.readings]
            return replace(alone, readings=readings)
    if confidence < least:
        rivals = [(t, chance) for t, chance in ranked if chance >= RIVAL and len(t.plans) == 1]
        if len(rivals) > 1 and sum(chance for _, chance in rivals) >= least:
            readings = [Reading(t.plans[0], t.results[0], chance) for t, chance in rivals]
            return Verdict("ambiguous", readings, "that could mean either of two things.", executor)
        return Verdict("unknown", [], _lost(utterance, best, confidence), executor)
    share = confidence / len(best.plans)
    readings = [Reading(*pair, share) for pair in zip(best.plans, best.results, strict=True)]
    if len(readings) > 1:
        reason = best.reason or "that name fits more than one thing."
        return Verdict("ambiguous", readings, reason, executor)
    if least > 0 and (reason := unrecorded(best.plans[0], best.results[0], utterance.clues.atlas)):
        return Verdict("unknown", readings, reason, executor)
    return Verdict("answered", readings, None, executor)


def _lost(utterance: Utterance, best: Trial | None, confidence: float = 0) -> str:
    pointer, node = utterance.pointer, best.intent.node if best else None
    if not utterance.core:
        return _NO_QUESTION
    if node and not node.source.turn.answered and node.trust < 1:
        return "that builds on a question that I could not answer. Ask it in full."
    if node and best and confidence > best.confidence * _SURE_FOCUS:
        return (
            best.reason
            or f"I cannot tell what that asks about {node.referent.name}. Ask it in full."
        )
    if pointer and pointer.name != "ones":
        word = text_of(utterance.tokens[pointer.start : pointer.end])
        return f'I cannot tell what "{word}" refers to. Ask again with its name.'
    return "I cannot tell what that follows on from. Ask it in full."
