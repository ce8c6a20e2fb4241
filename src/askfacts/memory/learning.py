"""Learn from questions and their answers."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from askfacts.examples.example import Example, Learned, Taught
from askfacts.facts import InputError
from askfacts.facts.progress import Progress, reporting_to
from askfacts.learn.extra import needing_extra
from askfacts.memory.core import Core, checked
from askfacts.questions import Pairs, answers_of, examples_in, paraphrases_in

if TYPE_CHECKING:
    from askfacts.examples.spelling import Speller
    from askfacts.reader import Verdict

LEARNED = ("questions", "facts", "clicks")


class Learning(Core):
    def learn_questions(
        self,
        pairs: Pairs | None = None,
        *,
        dev: Pairs | None = None,
        paraphrases: Pairs | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> Learned:
        """Learn this memory's wording from examples, and from those it keeps from earlier runs.

        `pairs` is a JSON Lines file, or a list of its lines as dicts or as (question, answers).
        `dev` is the same, and is measured on in place of a held-out part. `paraphrases` are pairs
        of questions that mean the same. `progress` is called with (stage, done, total). If the
        result is worse than before, or anything fails, nothing changes.
        """
        if not isinstance(seed, int) or not 0 <= seed < 2**63:
            raise InputError(f"the seed is {seed!r}; give a whole number from 0")
        given, checks = ([] if each is None else examples_in(each) for each in (pairs, dev))
        alike = [] if paraphrases is None else paraphrases_in(paraphrases)
        store = self._open()
        with needing_extra():
            from askfacts.learn.questions import Course

        self._encoder.load()
        with reporting_to(progress):
            return Course(store, self._encoder, seed).run(given, checks, alike)

    def teach(self, question: str, answers: Any) -> Taught:
        """Give one question's whole answer. It holds at once, for this wording about anything.

        `answers` is a name, id or value, or a list of them. None means "decline such questions".
        """
        from askfacts.examples.keeping import load_corrections, save_correction
        from askfacts.reader.teaching import correct

        example = Example(checked(question, "question"), answers_of(answers))
        with self._listening(question, None, 0) as listener:
            earlier = load_corrections(listener.store)
            correction, taught = correct(example, earlier, listener.reader, listener.store)
        save_correction(self._open(), correction)
        return taught

    def reset_learning(self, what: str | None = None) -> list[str]:
        """Forget what was learned from "questions", "facts" or "clicks"; by default, from all.

        The examples and corrections go with "questions". Returns those that had been learned.
        """
        from askfacts.examples.keeping import TOPICS
        from askfacts.search.learned import TOPIC as SEARCH

        if what is not None and what not in LEARNED:
            raise InputError(f"nothing is learned from {what!r}; give one of {', '.join(LEARNED)}")
        store, dropped = self._open(), []
        with store.transaction():
            for name in LEARNED if what is None else [what]:
                topics = (*TOPICS, SEARCH) if name == "questions" else (name,)
                dropped += [name] * any(map(store.kept_revision, topics))
                for topic in topics:
                    store.drop(topic)
        return dropped

    def _spelling(self, verdict: Verdict) -> Verdict:
        """With the values that are shown written as this memory's examples write them."""
        shown = {"answered": 1, "ambiguous": len(verdict.readings), "unknown": 0}[verdict.status]
        spelt = [
            replace(each, result=self._speller.spelt(each.plan, each.result, verdict.executor))
            for each in verdict.readings[:shown]
        ]
        return replace(verdict, readings=[*spelt, *verdict.readings[shown:]])

    @cached_property
    def _speller(self) -> Speller:
        from askfacts.examples.spelling import Speller

        return Speller(self._open())
