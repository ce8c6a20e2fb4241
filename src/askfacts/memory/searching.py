"""Find facts by meaning."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from askfacts.facts import InputError, StoreError
from askfacts.facts.progress import Progress, reporting_to
from askfacts.memory.core import checked
from askfacts.memory.ranking import Ranking
from askfacts.search.hits import Hit, reordered
from askfacts.text import split

if TYPE_CHECKING:
    from askfacts.search.searcher import Searcher

MOST_RESULTS = 1000
MOST_TOKENS = 100
RERANKED = 30  # facts, at least, whose subjects are put in order for a user


class Searching(Ranking):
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

        With a `user`, the facts' subjects are in the order that `rerank` gives. The first search of
        a large memory builds its index, and calls `progress(stage, done, total)` meanwhile.
        """
        tokens = split(checked(text, "text"))
        if all(token.kind == "mark" for token in tokens):
            raise InputError("the text has no words; say what to search for")
        if len(tokens) > MOST_TOKENS:
            raise InputError(f"the text has more than {MOST_TOKENS} words; shorten it")
        if type(limit) is not int or not 1 <= limit <= MOST_RESULTS:
            raise InputError(f"limit is {limit!r}; give a number from 1 to {MOST_RESULTS:,}")
        store = self._open()
        self._encoder.load()  # a first download must not hold the memory still
        with store.snapshot(), reporting_to(progress):
            if user is None:
                return self._searching().search(text, limit)
            hits = self._searching().search(text, max(limit, RERANKED))
            ids = self.rerank(user, text, list(dict.fromkeys(hit.id for hit in hits))).results
        return reordered(hits, ids)[:limit]

    def close(self) -> None:
        self._tidy_index()
        super().close()

    def _tidy_index(self) -> None:
        """Clear what has left the memory from the folder beside it.

        A failure is left for the next call, as the write before this one has succeeded.
        """
        if self._store and self._file and Path(f"{self._file}.search").is_dir():
            from askfacts.search.folder import Folder
            from askfacts.search.tidying import tidy

            with suppress(StoreError), self._store.snapshot():
                tidy(self._store, Folder(self._file))

    def _searching(self) -> Searcher:
        from askfacts.search.searcher import Searcher  # slow to import

        self._searcher = self._searcher or Searcher(self._open(), self._encoder, self._file)
        return self._searcher
