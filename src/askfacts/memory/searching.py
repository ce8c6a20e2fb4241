"""Find facts by meaning."""

from __future__ import annotations

from typing import TYPE_CHECKING

from askfacts.facts import InputError
from askfacts.facts.progress import Progress, reporting_to
from askfacts.memory.core import Core, checked
from askfacts.text import split

if TYPE_CHECKING:
    from askfacts.search import Hit, Searcher

MOST_RESULTS = 1000
MOST_TOKENS = 100


class Searching(Core):
    _searcher: Searcher | None = None

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        user: str | None = None,
        progress: Progress | None = None,
    ) -> list[Hit]:
        """Up to `limit` facts nearest in meaning to the text, nearest first, with their sources.

        The first search of a large memory builds its index, and calls `progress(stage, done,
        total)` meanwhile.
        """
        tokens = split(checked(text, "text"))
        if all(token.kind == "mark" for token in tokens):
            raise InputError("the text has no words; say what to search for")
        if len(tokens) > MOST_TOKENS:
            raise InputError(f"the text has more than {MOST_TOKENS} words; shorten it")
        if type(limit) is not int or not 1 <= limit <= MOST_RESULTS:
            raise InputError(f"limit is {limit!r}; give a number from 1 to {MOST_RESULTS:,}")
        if user is not None:
            raise InputError("nothing is known of any user; run `askfacts learn clicks` first")
        store = self._open()
        self._encoder.load()  # a first download must not hold the memory still
        with store.snapshot(), reporting_to(progress):
            return self._searching().search(text, limit)

    def _searching(self) -> Searcher:
        from askfacts.search import Searcher  # slow to import

        self._searcher = self._searcher or Searcher(self._open(), self._encoder, self._file)
        return self._searcher
