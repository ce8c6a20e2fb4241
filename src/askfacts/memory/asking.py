"""Ask questions, and look at what was understood."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askfacts import ingest
from askfacts.answer import Answer, Profile
from askfacts.citing import answer_of, profiles_of
from askfacts.evaluation import Evaluation, evaluate
from askfacts.facts import InputError, Schema
from askfacts.memory.core import AnyPath, Core, checked

if TYPE_CHECKING:
    from askfacts.chat import Chat
    from askfacts.reader import Reader, Verdict
    from askfacts.search.searcher import Searcher


class Asking(Core):
    _searching: Callable[[], Searcher]  # `Searching` gives it
    _spelling: Callable[[Verdict], Verdict]  # `Learning` gives it

    def schema(self) -> Schema:
        """What was understood: the kinds of thing, their names and keys, links and value types."""
        return self._open().schema()

    def mapping(self) -> str:
        """The remembered mapping as TOML, with what was inferred as comments to start from."""
        return ingest.mapping_template(self._open())

    def show(self, name: str, *, limit: int | None = 20) -> list[Profile]:
        """Each thing with this name or id, and up to `limit` of its facts for each relation."""
        if limit is not None and limit < 1:
            raise InputError(f"limit is {limit}; give 1 or more, or None for every fact")
        store = self._open()
        with store.snapshot():
            return profiles_of(checked(name, "name"), store, limit)

    def ask(
        self, question: str, *, min_confidence: float | None = None, evidence: int = 100
    ) -> Answer:
        """Answer a question and cite up to `evidence` facts, or say why the data cannot.

        At a `min_confidence` of 0, the best reading is answered whenever there is one.
        """
        with self._listening(question, min_confidence, evidence) as listener:
            verdict = listener.reader.read(question, min_confidence)
            verdict = self._guessing(verdict, question, min_confidence, listener.reader)
            return answer_of(self._spelling(verdict), listener.store, evidence)

    def chat(self, state: dict[str, Any] | None = None) -> Chat:
        """A conversation, which understands follow-ups. `state` is an earlier `Chat.state()`."""
        from askfacts.chat import Chat

        return Chat(self._listening, self._guessing, self._spelling, state)

    def names(self) -> list[str]:
        """The name of every thing, each once."""
        return sorted({name.text for name in self._open().names() if name.preferred})

    def eval(self, path: AnyPath, *, min_confidence: float | None = None) -> Evaluation:
        """Score the memory on JSON Lines of {"question": …, "answers": […]}."""

        def start(is_chat: bool) -> Callable[[str], Answer]:
            ask = self.chat().ask if is_chat else self.ask
            return partial(ask, min_confidence=min_confidence, evidence=0)

        return evaluate(start, Path(path).expanduser())

    def _guessing(
        self, verdict: Verdict, question: str, least: float | None, reader: Reader
    ) -> Verdict:
        if verdict.status != "unknown":
            return verdict
        from askfacts.search.guessing import with_guesses  # slow to import

        return with_guesses(verdict, question, least, reader, self._searching())
