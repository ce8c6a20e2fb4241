"""Learn to rank from clicks: hide some searches, and predict their clicks from the others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from askfacts.facts.progress import report
from askfacts.learn.stacking import (
    Batch,
    Examples,
    Pace,
    TorchOperations,
    descend,
    fit,
    seeded,
    trainable,
    trained,
)
from askfacts.personal.history import RankingScore, Search
from askfacts.personal.model import (
    NETWORK,
    PARTS,
    RETURNING,
    ClickModel,
    Network,
    prior,
    result_vectors,
    rmen_scores,
    shares,
)
from askfacts.personal.ranker import Ranker, asked_of, scored, triple_of
from askfacts.personal.showings import Catalogue, Showings
from askfacts.personal.signals import DEEPEST, Signals
from askfacts.text import Encoder
from askfacts.verify.meanings import Meanings
from askfacts.verify.stack import Stack
from askfacts.verify.vectorised import Features, Flags, Floats, Ints, mix, ranges, total

LEAST_SEARCHES = 50  # with a click and a result passed over
_SLICES = 10
_FOLDS = 4
_MOST_SHOWINGS = 400_000  # that the networks train on; the signals use the whole history
_TRAITS = 96
_HIDDEN_UNITS = 32


class Lessons(NamedTuple):
    shown: Showings
    features: Features
    triple: list[Floats]


def is_telling(search: Search) -> bool:
    return 0 < len(search.clicked) < len(set(search.results))


def learn(
    history: Sequence[Search], catalogue: Catalogue, encoder: Encoder, seed: int
) -> tuple[ClickModel, RankingScore] | None:
    """None if the history is too short to train on."""
    if sum(map(is_telling, history)) < LEAST_SEARCHES:
        return None
    texts = Meanings.learn(catalogue.wordings, encoder)
    common = Counter(catalogue.traits.indices.tolist()).most_common(_TRAITS)
    traits = np.array([trait for trait, holders in common if holders > 1], np.int64)
    with seeded(seed) as random:
        shown, features, triple = _lessons(history, catalogue, texts, traits, encoder, random)
        # Folds follow the user and query, as one search may be logged once for each click.
        folds = (mix(shown.users, shown.queries) % _FOLDS).astype(np.int64)
        networks, features["rmen"] = [], np.zeros(shown.size)
        for fold in range(_FOLDS):
            report("training R-MeN", fold, _FOLDS)
            networks.append(_network(shown, triple, folds != fold, random))
            if (held := folds == fold).any():
                features["rmen"][held] = networks[-1].scores([part[held] for part in triple])
        report("weighing the signals", 0, 1)
        groups = np.minimum(shown.ranks, DEEPEST)
        stack = _stack(shown, features, groups, folds, random)
    learned = stack.logits(features, groups)[folds, np.arange(shown.size)]
    returning = RETURNING if _is_returned_to(shown, features) else 0.0
    score = scored(shown, shares(shown.searches, prior(features) + learned, features, returning))
    return ClickModel(texts, traits, networks, stack, np.array([returning])), score


def tuned(
    model: ClickModel, ranker: Ranker, dev: Sequence[Search], catalogue: Catalogue
) -> ClickModel:
    """The model with the weight of returning that makes these searches' clicks likeliest."""
    judged, clicks = ranker.judged(dev, catalogue), Showings.of(dev).clicks
    options = [model.returning.item(), 0, 0.1, 0.3, 1, 3]
    best = max(options, key=lambda weight: np.log(shares(*judged, weight)[clicks]).sum())
    return replace(model, returning=np.array([best], float))


def _is_returned_to(shown: Showings, features: Features) -> bool:
    """Whether results that a user clicked before do nearly as well as others at their ranks.

    They do not where nobody wants the same thing twice, as with news.
    """
    before = features["own clicks"] > 0
    by_rank = total(shown.ranks, shown.clicks, 0) / np.bincount(shown.ranks)
    return bool(shown.clicks[before].sum() >= 0.7 * by_rank[shown.ranks[before]].sum())


def _hidings(past: Showings, random: np.random.Generator) -> Iterator[Flags]:
    """The searches to hide and learn from, a slice at a time.

    First a user's searches for one query are hidden together, as for a query new to them. Then
    repeated ones are hidden singly, as for a query that they come back to.
    """
    _, pairs = np.unique(mix(past.users, past.queries), return_inverse=True)
    together = random.integers(_SLICES, size=past.size)[pairs]
    yield from (together == number for number in range(_SLICES))
    repeated = total(pairs, past.ranks == 0, 0)[pairs] > 1
    singly = random.integers(_SLICES, size=past.searches.max() + 1)[past.searches]
    yield from (repeated & (singly == number) for number in range(_SLICES))


def _lessons(
    history: Sequence[Search],
    catalogue: Catalogue,
    texts: Meanings,
    traits: Ints,
    encoder: Encoder,
    random: np.random.Generator,
) -> Lessons:
    asked = asked_of(history, catalogue, texts, encoder)
    past, vectors = asked.showings, result_vectors(catalogue, asked.meanings, traits)
    sampled = random.random(len(history)) < _MOST_SHOWINGS / past.size
    usable = (sampled & np.array([is_telling(search) for search in history]))[past.searches]
    parts = []
    for done, hidden in enumerate(_hidings(past, random)):
        report("gathering signals", done, 2 * _SLICES)
        if (hidden & usable).any():
            signals = Signals(past.take(~hidden), catalogue, asked.meanings)
            some = asked._replace(showings=past.take(hidden & usable))
            triple = triple_of(some, signals, vectors, vectors)
            parts.append(Lessons(some.showings, signals.features(some), triple))
    shown = Showings(*map(np.concatenate, zip(*(part.shown for part in parts), strict=True)))
    return Lessons(
        shown._replace(searches=np.cumsum(shown.ranks == 0) - 1),
        {n: np.concatenate([part.features[n] for part in parts]) for n in parts[0].features},
        [np.concatenate(each) for each in zip(*(part.triple for part in parts), strict=True)],
    )


def _network(
    shown: Showings, triple: list[Floats], allowed: Flags, random: np.random.Generator
) -> Network:
    """R-MeN, with a result that was passed over as the negative for each click."""
    start = NETWORK.start(random)
    for name, part in zip(PARTS, triple, strict=True):
        shape = (part.shape[1], NETWORK.inputs)
        start[f"from {name}"] = 0.3 * random.standard_normal(shape, np.float32)
    xp, weights = TorchOperations(), trainable(start)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.1, fused=True)
    clicks, size = np.flatnonzero(shown.clicks & allowed), 256
    steps = min(4 * len(clicks) // size, 1000)
    for step in range(steps):
        true = random.choice(clicks, size)
        false = true - shown.ranks[true] + random.integers(shown.lengths[true])
        scores = rmen_scores(xp, weights, [torch.from_numpy(p[np.r_[true, false]]) for p in triple])
        counted = torch.from_numpy(~shown.clicks[false])
        losses = functional.softplus(-scores[:size]) + functional.softplus(scores[size:])
        descend(optimiser, (counted * losses).mean(), 0.01, step / steps)
    return Network(trained(weights))


def _stack(
    shown: Showings, features: Features, groups: Ints, folds: Ints, random: np.random.Generator
) -> Stack:
    """A softmax over each search's results."""
    starts = np.flatnonzero(shown.ranks == 0)
    ends = starts + shown.lengths[starts]
    aims = shown.clicks / total(shown.searches, shown.clicks, 0)[shown.searches]
    base, targets = (torch.from_numpy(a.astype(np.float32)) for a in (prior(features), aims))

    def batch(chosen: Ints) -> Batch:
        owners, cases = ranges(starts[chosen], ends[chosen])

        def losses(logits: Tensor) -> tuple[Tensor, Tensor]:
            def summed(values: Tensor) -> Tensor:
                sums = torch.zeros(len(logits), len(chosen))
                return sums.index_add(1, torch.from_numpy(owners), values)

            logits = (logits + base[cases]).clamp(-40, 40)
            each = summed(logits.exp()).log() - summed(targets[cases] * logits)
            return each, torch.ones(len(chosen))

        return Batch(cases, losses)

    stack = Stack.untrained(features, DEEPEST + 1, _FOLDS, _HIDDEN_UNITS, random)
    examples = Examples(stack.inputs(features), groups, folds[starts], batch)
    return fit(stack, examples, Pace(min(max(len(starts) // 8, 100), 2000), 64, 0.004, 0.3), random)
