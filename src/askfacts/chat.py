"""The public `Chat`."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from askfacts.answer import Answer, Focus
from askfacts.citing import answer_of
from askfacts.dialog import Conversation, Listener, Referent
from askfacts.dialog.conversation import Reply
from askfacts.dialog.intents import Intent, Move
from askfacts.dialog.remembering import turn_of
from askfacts.reader import Reader, Verdict
from askfacts.store import FactReader

# Checks a question and its options, and holds the memory still while it is answered.
type Listening = Callable[[str, float | None, int], AbstractContextManager[Listener]]
# Turns a declined question into a choice, if its words may mean something in the memory.
type Guessing = Callable[[Verdict, str, float | None, Reader], Verdict]

LEAST_FOCUS = 0.005


class Chat:
    """A conversation with a memory. Get one from `Memory.chat()`."""

    def __init__(
        self,
        listening: Listening,
        guessing: Guessing,
        spelling: Callable[[Verdict], Verdict],
        state: dict[str, Any] | None = None,
    ) -> None:
        self._listening, self._guessing, self._spelling = listening, guessing, spelling
        self._conversation = Conversation(state)
        self._turn = threading.Lock()

    def ask(
        self, question: str, *, min_confidence: float | None = None, evidence: int = 100
    ) -> Answer:
        """As `Memory.ask`, but the question may lean on earlier ones and on their answers."""
        with self._turn, self._listening(question, min_confidence, evidence) as listener:
            reply = self._reply(listener, question, min_confidence)
            answer = answer_of(self._spelling(reply.verdict), listener.store, evidence)
            likely = [pair for pair in reply.focus if pair[1] >= LEAST_FOCUS]
            return replace(answer, focus=[_focus(*pair, listener.store) for pair in likely])

    def new(self) -> None:
        """Forget what was said."""
        with self._turn:
            self._conversation = Conversation()

    def state(self) -> dict[str, Any]:
        """The last few turns, fit for `json.dumps`. `Memory.chat(state)` carries on from them."""
        with self._turn:
            return self._conversation.state()

    def _reply(self, listener: Listener, question: str, least: float | None) -> Reply:
        conversation = self._conversation
        said = [each.turn for each in conversation.history]
        is_offered = bool(said) and len(said[-1].choices) == 1 and not said[-1].answered
        if is_offered and _agrees(listener, question):
            question = "1"
        reply = conversation.reply(listener, question, least)
        if reply.verdict.status != "unknown" or listener.reader.unreadable(question):
            return reply
        utterance, _ = listener.hear(question)
        if utterance.dangles:
            return reply
        verdict = self._guessing(reply.verdict, question, least, listener.reader)
        if verdict is reply.verdict:
            return reply
        from askfacts.search.guessing import DOUBT

        history = conversation.history
        if history and not any(history[-1].turn is turn for turn in said):
            history.pop()  # the choice takes the place of the declined turn
        choices = tuple(reading.plan for reading in verdict.readings)
        # With no plan, nothing builds on a guess. Once it is chosen, only the reading is in doubt.
        sure = min(sum(reading.confidence for reading in verdict.readings) / DOUBT, 1)
        turn = turn_of(utterance, Intent(Move.NEW), None, sure, False, history, choices)
        conversation.remember(turn, listener.store, verdict.executor)
        return Reply(verdict)


def _agrees(listener: Listener, question: str) -> bool:
    return not listener.reader.unreadable(question) and listener.hear(question)[0].only_agrees


def _focus(referent: Referent | None, probability: float, store: FactReader) -> Focus:
    if referent is None:
        return Focus(None, round(probability, 4))
    things = store.things(referent.things if referent.size == 1 else [])
    return Focus(referent.name, round(probability, 4), next((t.id for t in things.values()), None))
