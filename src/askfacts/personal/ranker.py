"""Rank results with a history of clicks and, if there is one, a model trained on it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np

from askfacts.personal.history import (
    MODEL_KEY,
    TOPIC,
    RankingScore,
    Search,
    respelled,
    stored_searches,
)
from askfacts.personal.model import (
    RETURNING,
    ClickModel,
    prior,
    query_vectors,
    result_vectors,
    shares,
)
from askfacts.personal.showings import Catalogue, Showings, words_in
from askfacts.personal.signals import DEEPEST, Asked, Signals
from askfacts.store import FactReader
from askfacts.text import Encoder
from askfacts.verify.lineage import UNCHANGED, Lineage
from askfacts.verify.meanings import DIMENSIONS, Meanings
from askfacts.verify.packing import distrusting, unpack
from askfacts.verify.vectorised import Features, Floats, Ints, highest, total


def distrusting_clicks() -> AbstractContextManager[None]:
    remedy = "run `askfacts learn clicks` again or, failing that, `askfacts learn --reset`"
    return distrusting("what `learn clicks` stored", remedy)


def asked_of(
    searches: Sequence[Search], catalogue: Catalogue, texts: Meanings | None, encoder: Encoder
) -> Asked:
    queries = [search.query for search in searches]
    meanings = _meanings(catalogue.wordings + queries, texts, encoder)
    results, of_queries = np.split(meanings, [len(catalogue.keys)])
    return Asked(Showings.of(searches), catalogue, results, of_queries, words_in(queries))


def _meanings(wordings: list[str], texts: Meanings | None, encoder: Encoder) -> Floats:
    """Where no result had a name, a query's meaning has nothing to be compared with."""
    if texts is None or not len(texts.keys):
        return np.zeros((len(wordings), DIMENSIONS), np.float32)
    return texts.of(wordings, encoder)


def triple_of(asked: Asked, signals: Signals, vectors: Floats, past: Floats) -> list[Floats]:
    """R-MeN's inputs, given the `result_vectors` of these searches and of the history."""
    shown = asked.showings
    return [
        query_vectors(asked.query_meanings)[shown.searches],
        signals.clicked_by(shown.users, past).astype(np.float32),
        vectors[asked.catalogue.rows(shown.results)],
    ]


class Ranker:
    def __init__(
        self,
        history: Sequence[Search],
        catalogue: Catalogue,
        model: ClickModel | None,
        encoder: Encoder,
        lineage: Lineage = UNCHANGED,
    ) -> None:
        self._model, self._encoder, self._lineage = model, encoder, lineage
        meanings = _meanings(catalogue.wordings, model.meanings if model else None, encoder)
        self._signals = Signals(Showings.of(history), catalogue, meanings)
        if model:
            self._vectors = result_vectors(catalogue, meanings, model.traits)

    @staticmethod
    def read(store: FactReader, encoder: Encoder) -> Ranker:
        """Call this inside a snapshot and `distrusting_clicks`."""
        kept = store.kept(TOPIC)
        lineage = Lineage.read(store, kept)
        history = respelled(stored_searches(kept), lineage.learned)
        model = unpack(ClickModel, kept[MODEL_KEY]) if MODEL_KEY in kept else None
        return Ranker(history, Catalogue.read(store, history, lineage), model, encoder, lineage)

    def shares_in(self, store: FactReader, searches: Sequence[Search]) -> Floats:
        """`shares`, for searches as a user gives them."""
        searches = respelled(searches, self._lineage.learned)
        return self.shares(searches, Catalogue.read(store, searches, self._lineage))

    def shares(self, searches: Sequence[Search], catalogue: Catalogue) -> Floats:
        """One for each result of each search, in order. There must be a result."""
        returning = self._model.returning.item() if self._model else RETURNING
        return shares(*self.judged(searches, catalogue), returning)

    def judged(
        self, searches: Sequence[Search], catalogue: Catalogue
    ) -> tuple[Ints, Floats, Features]:
        """Each result's search, logit and features."""
        model = self._model
        asked = asked_of(searches, catalogue, model.meanings if model else None, self._encoder)
        features = self._signals.features(asked)
        if model is None:
            return asked.showings.searches, prior(features), features
        vectors = result_vectors(catalogue, asked.meanings, model.traits)
        triple = triple_of(asked, self._signals, vectors, self._vectors)
        features["rmen"] = np.mean([network.scores(triple) for network in model.networks], axis=0)
        learned = model.stack.logits(features, np.minimum(asked.showings.ranks, DEEPEST))
        return asked.showings.searches, prior(features) + learned.mean(axis=0), features


def scored(shown: Showings, scores: Floats) -> RankingScore:
    """Searches with no click are left out."""
    order = np.lexsort((-scores, shown.searches))
    count = shown.searches.max() + 1
    clicked = total(shown.searches, shown.clicks, count) > 0

    def mrr(clicks: Ints) -> float:
        best = highest(shown.searches, clicks / (1 + shown.ranks), count)
        return round(float(best[clicked].mean()), 4)

    return RankingScore(int(clicked.sum()), mrr(shown.clicks[order]), mrr(shown.clicks))
