"""The public `Chat`."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, TypeAlias

from askfacts.answer import Answer, Focus
from askfacts.citing import answer_of
from askfacts.dialog import Conversation, Listener, Referent
from askfacts.store import FactReader

# Checks a question and its options, and holds the memory still while it is answered.
Listening: TypeAlias = Callable[[str, float | None, int], AbstractContextManager[Listener]]

LEAST_FOCUS = 0.005


class Chat:
    """A conversation with a memory. Get one from `Memory.chat()`."""

    def __init__(self, listening: Listening, state: dict[str, Any] | None = None) -> None:
        self._listening = listening
        self._conversation = Conversation(state)
        self._turn = threading.Lock()

    def ask(
        self, question: str, *, min_confidence: float | None = None, evidence: int = 100
    ) -> Answer:
        """As `Memory.ask`, but the question may lean on earlier ones and on their answers."""
        with self._turn, self._listening(question, min_confidence, evidence) as listener:
            reply = self._conversation.reply(listener, question, min_confidence)
            answer = answer_of(reply.verdict, listener.store, evidence)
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


def _focus(referent: Referent | None, probability: float, store: FactReader) -> Focus:
    if referent is None:
        return Focus(None, round(probability, 4))
    things = store.things(referent.things if referent.size == 1 else [])
    return Focus(referent.name, round(probability, 4), next((t.id for t in things.values()), None))
