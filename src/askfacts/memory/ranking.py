"""Order results for one user."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from askfacts.facts import InputError, StoreError
from askfacts.facts.progress import Progress, reporting_to
from askfacts.learn.extra import needing_extra
from askfacts.memory.core import Core
from askfacts.personal import history
from askfacts.personal.history import MODEL_KEY, TOPIC, LearnedClicks, Ranked
from askfacts.questions import Records, read_all

if TYPE_CHECKING:
    from askfacts.personal.ranker import Ranker


class Ranking(Core):
    _ranker: tuple[tuple[str, str], Ranker] | None = None  # with the revisions it was made for

    def learn_clicks(
        self,
        searches: Records,
        *,
        dev: Records | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> LearnedClicks:
        """Add searches to the history, and train on all of it.

        Each has "user", "query", "results" and "clicked", and may have "time". They are a JSON
        Lines file, or dicts. Those of `dev` are later ones, which are not kept: they set how much
        an earlier click counts when a search is repeated, and are then scored.
        """
        from askfacts.personal.ranker import Ranker, distrusting_clicks, scored
        from askfacts.personal.showings import Catalogue, Showings
        from askfacts.verify.lineage import TABLES_KEY, Lineage, tables_to_keep
        from askfacts.verify.packing import pack

        new = read_all(searches, history.search_of, history.SEARCH)
        trial = [] if dev is None else read_all(dev, history.search_of, history.SEARCH)
        if dev is not None and not any(search.clicked for search in trial):
            raise InputError("no search in dev has a click; give some that do, or no dev")
        with needing_extra():
            from askfacts.learn.clicks import learn, tuned
        store = self._open(create=bool(new))
        with store.snapshot(), distrusting_clicks():
            revision, kept = store.kept_revision(TOPIC), store.kept(TOPIC)
            old, tables = history.stored_searches(kept), tables_to_keep(store, kept)
            # The history keeps ids as they were logged, so that a log learned again counts once.
            logged = history.merged(old, new)
            present = Lineage.read(store, {TABLES_KEY: tables}).present
            whole, trial = (history.respelled(each, present) for each in (logged, trial))
            catalogue, tried = Catalogue.read(store, whole), Catalogue.read(store, trial)
        if not whole:
            raise InputError(f"there are no searches; give some such as {history.SEARCH}")
        with reporting_to(progress):
            model, score = learn(whole, catalogue, self._encoder, seed) or (None, None)
        dev_score = None
        if trial:
            if model:
                model = tuned(model, Ranker(whole, catalogue, model, self._encoder), trial, tried)
            shares = Ranker(whole, catalogue, model, self._encoder).shares(trial, tried)
            dev_score = scored(Showings.of(trial), shares)
        values = history.to_keep(logged, {search.user for search in new}) | {TABLES_KEY: tables}
        with store.transaction():
            # Otherwise a user who was forgotten meanwhile would come back.
            if store.kept_revision(TOPIC) != revision:
                raise StoreError("the click history changed during learning; learn again")
            store.put(TOPIC, {**values, MODEL_KEY: pack(model) if model else None})
        users = len({search.user for search in whole})
        return LearnedClicks(len(whole), users, len(whole) - len(old), score, dev_score)

    def rerank(self, user: str, query: str, results: Sequence[Any]) -> Ranked:
        """An engine's result ids, given best first, in the order that suits this user.

        With no clicks learned, the order stays. An id that is a thing's brings its facts to bear.
        """
        return self.rerank_all([(user, query, results)])[0]

    def rerank_all(self, requests: Iterable[tuple[str, str, Sequence[Any]]]) -> list[Ranked]:
        """`rerank` for many requests, far faster. No request affects another."""
        import numpy as np

        from askfacts.personal.ranker import Ranker, distrusting_clicks

        given = [{"user": u, "query": q, "results": results} for u, q, results in requests]
        searches = list(map(history.request_of, given))
        store, shares = self._open(), np.zeros(0)
        with store.snapshot(), distrusting_clicks():
            revisions = (store.revision(), store.kept_revision(TOPIC))
            if self._ranker is None or self._ranker[0] != revisions:
                self._ranker = (revisions, Ranker.read(store, self._encoder))
            if any(search.results for search in searches):
                shares = self._ranker[1].shares_in(store, searches)
        ranked, start = [], 0
        for request in given:
            own = shares[start : (start := start + len(request["results"]))]
            order = np.argsort(-own, kind="stable")
            scores = own[order].round(4).tolist()
            ranked.append(Ranked([request["results"][at] for at in order.tolist()], scores))
        return ranked

    def forget_user(self, user: str) -> bool:
        """Erase one user's searches and clicks, and say whether there were any.

        They are then ranked for as a new user. The weights that all users share stay as trained
        until the next `learn_clicks`, or until no user is left.
        """
        key, store = history.key_of(history.text_of(user, "user")), self._open()
        with store.transaction():
            keys = history.user_keys(store.kept(TOPIC))
            if key not in keys:
                return False
            if keys == {key}:
                store.drop(TOPIC)
            else:
                store.put(TOPIC, {key: None})
            self._ranker = None
        return True
