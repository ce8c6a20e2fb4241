"""What a history of clicks says of each result of a new search.

Clicks are always set against those expected, since a high rank draws clicks by itself.
"""

from typing import NamedTuple

import numpy as np

from askfacts.arrays import unit_length
from askfacts.personal.showings import TRAITS, Catalogue, Showings
from askfacts.verify.vectorised import (
    Cells,
    Features,
    Floats,
    Ints,
    Sparse,
    damped,
    dots,
    find,
    highest,
    mix,
    pick,
    prefixed,
    sparse,
    table,
    total,
)

DEEPEST = 30  # ranks from here on are alike
_HALF_LIFE = 180 * 86_400  # seconds, of a click's weight
_TASTES = 12
_COMMON = 0.02  # the share of results that have a common trait


class Asked(NamedTuple):
    """Searches to be ranked."""

    showings: Showings
    catalogue: Catalogue
    meanings: Floats  # of the catalogue's results
    query_meanings: Floats  # for each search
    query_words: Sparse


class Tally:
    """Sums for each distinct key."""

    def __init__(self, keys: Ints, *columns: Floats) -> None:
        self.keys, self.rows = np.unique(keys, return_inverse=True)
        self._sums = np.stack([total(self.rows, c, len(self.keys)) for c in columns], axis=1)

    def of(self, keys: Ints) -> Floats:
        """(columns, keys)"""
        return pick(self._sums, find(self.keys, keys)).T


def _keys(shown: Showings) -> dict[str, Ints]:
    users, queries, results = shown.users, shown.queries, shown.results
    return {
        "result": results,
        "own": mix(users, results),
        "query": mix(queries, results),
        "own query": mix(mix(users, queries), results),
        "habit": mix(users, np.minimum(shown.ranks, DEEPEST)),
    }


def _shared_out(past: Showings, shares: Floats) -> Floats:
    """Each search's clicks, spread over its results in proportion to `shares`."""
    clicks, whole = (total(past.searches, v, 0)[past.searches] for v in (past.clicks, shares))
    return np.asarray(clicks * shares / whole)


def _ratio(clicks: Floats, expected: Floats, doubt: float) -> Floats:
    return np.asarray(np.log((clicks + doubt) / (expected + doubt)))


class Signals:
    def __init__(self, past: Showings, catalogue: Catalogue, meanings: Floats) -> None:
        clicks = past.clicks.astype(np.float64)
        ranks = np.minimum(past.ranks, DEEPEST)
        by_rank = (total(ranks, clicks, DEEPEST + 1) + 3 / np.arange(1, DEEPEST + 2)) / (
            np.bincount(ranks, minlength=DEEPEST + 1) + 10
        )
        expected = _shared_out(past, by_rank[ranks])
        ages = np.nan_to_num(np.nanmax(past.times, initial=0) - past.times)
        weights = 0.5 ** np.minimum(ages / _HALF_LIFE, 4)
        last = highest(past.searches, past.ranks * clicks, past.searches.max(initial=0) + 1)
        passed = ~past.clicks & (past.ranks < last[past.searches])
        columns = [weights * each for each in (clicks, expected, passed, past.ranks)]
        self._tallies = {name: Tally(keys, weights, *columns) for name, keys in _keys(past).items()}
        self._users = Tally(past.users, past.ranks == 0, clicks)
        self._queries = Tally(past.queries, past.ranks == 0)

        # A user's taste is what is left once rank and popularity have had their share.
        popularity = self._popularity(past.results)
        left = weights * (clicks - _shared_out(past, by_rank[ranks] * np.exp(popularity)))
        rows, count = catalogue.rows(past.results), len(catalogue.keys)
        shape = (len(self._users.keys) + 1, count)  # the last user is a new one
        liked = table(self._users.rows, rows, shape, left)
        self._catalogue = catalogue
        self._holders = np.bincount(catalogue.traits.indices, minlength=TRAITS)
        self._tastes = _tastes(liked)
        sides = self._sides(catalogue, meanings)
        self._profiles = {name: liked @ side for name, side in sides.items()}
        self._clicked = table(self._users.rows, rows, shape, weights * clicks)
        self._likings = {name: self._clicked @ side for name, side in sides.items()}
        surplus = clicks - expected
        by_query = table(self._queries.rows, rows, (len(self._queries.keys) + 1, count), left)
        self._query_traits = (by_query @ catalogue.traits).tocsr()
        self._trait_surplus = catalogue.traits.T @ total(rows, surplus, count)
        self._trait_expected = catalogue.traits.T @ total(rows, expected, count)
        self._own_sums = total(rows, surplus, count), total(rows, expected, count)
        own = self._tallies["own"]
        shape = (past.searches.max(initial=0) + 1, len(own.keys))
        self._lists = [table(past.searches, own.rows, shape, v) for v in (1.0, clicks, passed)]

    def _popularity(self, results: Ints) -> Floats:
        _, clicks, expected, *_ = self._tallies["result"].of(results)
        return _ratio(clicks, expected, 3)

    def _sides(self, catalogue: Catalogue, meanings: Floats) -> dict[str, Floats | Sparse]:
        """Each way in which two results may be alike, as vectors whose product measures it."""
        count, sides = len(self._catalogue.keys), {}
        holders = self._holders[catalogue.traits.indices]
        for name, chosen in (
            ("common", holders > _COMMON * count),
            ("rare", holders <= _COMMON * count),
        ):
            side = catalogue.traits.copy()
            side.data = (chosen * (holders > 1) * np.log((count + 1) / (holders + 1))).astype(
                np.float32
            )
            side.eliminate_zeros()
            sides[name] = sparse.diags_array(1 / np.sqrt(dots(side, side) + 1)) @ side
        tastes = pick(self._tastes, find(self._catalogue.keys, catalogue.keys))
        popularity = self._popularity(catalogue.keys)[:, None]
        return sides | {"meaning": meanings, "taste": tastes, "popularity": popularity}

    def features(self, asked: Asked) -> Features:
        shown = asked.showings
        features = {"rank": np.log1p(shown.ranks), "length": np.log(shown.lengths)}
        for name, keys in _keys(shown).items():
            times, clicks, expected, passed, ranks = self._tallies[name].of(keys)
            counts = {
                "shown": np.log1p(times),
                "clicks": np.log1p(clicks),
                "ratio": _ratio(clicks, expected, 0.5),
                "steady ratio": _ratio(clicks, expected, 4),
                "passed": passed / (times + 1),
                "risen": damped((ranks - times * shown.ranks) / (times + 0.5)),
            }
            features |= prefixed(name, counts)
        searches, clicks = self._users.of(shown.users)
        features |= {
            "searches": np.log1p(searches),
            "eagerness": np.log1p(clicks / (searches + 0.5)),
        }
        features |= self._likeness(asked, searches, clicks) | self._like_searches(shown)
        for name in ("own clicks", "own shown", "own query shown", "result clicks", "result shown"):
            means = total(shown.searches, features[name], 0)[shown.searches] / shown.lengths
            features[f"{name} of all"] = means
        return features

    def _likeness(self, asked: Asked, searches: Floats, clicks: Floats) -> Features:
        shown, catalogue = asked.showings, asked.catalogue
        rows, users = catalogue.rows(shown.results), find(self._users.keys, shown.users)
        features = {}
        for name, side in self._sides(catalogue, asked.meanings).items():
            features[f"{name} profile"] = damped(_products(self._profiles[name], users, side[rows]))
            features[f"{name} liking"] = _products(self._likings[name], users, side[rows]) / (
                clicks + 1
            )
        traits = catalogue.traits[rows]
        queries = find(self._queries.keys, shown.queries)
        features["query traits"] = damped(_products(self._query_traits, queries, traits))
        # How other results with each of its traits have fared.
        owners, held = traits.tocoo().coords
        known = find(self._catalogue.keys, shown.results)
        surplus, expected = (pick(sums, known)[owners] for sums in self._own_sums)
        fared = (self._trait_surplus[held] - surplus) / (
            abs(self._trait_expected[held] - expected) + 15
        )
        features["traits fared"] = total(owners, fared, shown.size)
        features["best trait"] = highest(owners, fared, shown.size)
        features["traits"] = np.log1p(np.bincount(owners, minlength=shown.size))
        features["query meaning"] = dots(asked.query_meanings[shown.searches], asked.meanings[rows])
        words = asked.query_words[shown.searches]
        features["query words"] = dots(words, catalogue.words[rows]) / (words.sum(axis=1) + 0.5)
        return features

    def _like_searches(self, shown: Showings) -> Features:
        """What the user did in earlier searches that had many of these results."""
        lists, clicks, passed = self._lists
        own = find(self._tallies["own"].keys, _keys(shown)["own"])
        known, count = own >= 0, shown.searches.max() + 1
        alike = (
            table(shown.searches[known], own[known], (count, lists.shape[1])) @ lists.T
        ).tocoo()
        now, then = alike.coords
        both = np.bincount(shown.searches)[now] + lists.sum(axis=1)[then]
        alike.data = (alike.data / np.maximum(both - alike.data, alike.data)) ** 2  # Jaccard's
        features = {"likest search": highest(now, alike.data, count)[shown.searches]}
        for name, part in (("shown", lists), ("clicked", clicks), ("passed", passed)):
            sums = Cells((alike @ part).tocsr()).at(
                np.where(known, shown.searches, -1), own.clip(0)
            )
            features[f"{name} in like searches"] = np.log1p(4 * sums)
        return features

    def clicked_by(self, users: Ints, vectors: Floats) -> Floats:
        """The direction of each user's clicks, given a vector for each result of the history."""
        return np.asarray(unit_length(self._clicked @ vectors)[find(self._users.keys, users)])


def _products(profiles: Floats | Sparse, owners: Ints, vectors: Floats | Sparse) -> Floats:
    """Each vector's product with its owner's profile. Owner -1 has an empty one."""
    if isinstance(profiles, np.ndarray):
        return dots(profiles[owners], vectors)
    cells = sparse.coo_array(vectors)
    rows, columns = cells.coords
    return total(rows, cells.data * Cells(profiles).at(owners[rows], columns), len(owners))


def _tastes(liked: Sparse) -> Floats:
    """(results, _TASTES): those that the same users like are near. A randomised SVD."""
    vectors = np.random.default_rng(0).normal(size=(liked.shape[1], _TASTES))
    for _ in range(6):
        vectors = np.linalg.qr(liked.T @ (liked @ vectors))[0]
    return np.asarray(vectors * np.sqrt(np.linalg.norm(liked @ vectors, axis=0)))
