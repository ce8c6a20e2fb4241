"""What `learn clicks` trains. It holds nothing for any one user: that comes from their history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askfacts.arrays import Array
from askfacts.personal.showings import Catalogue
from askfacts.verify.meanings import Meanings
from askfacts.verify.rmen import NUMPY, Operations, RMeN, Weights
from askfacts.verify.stack import Stack
from askfacts.verify.vectorised import Features, Floats, Ints, batches, mix, total

NETWORK = RMeN(inputs=32)
RETURNING = 1.0  # chosen on SEARCH17's development split
PARTS = ("query", "user", "result")
_MEANING = 48  # the leading dimensions that R-MeN sees
_SKETCH = 32
_BATCH = 8192


def prior(features: Features) -> Floats:
    """A logit that serves until there is enough to train on, and that the stack then corrects."""
    own = features["own ratio"] + features["own query ratio"]
    shared = features["result steady ratio"] + features["query steady ratio"]
    return np.asarray(own + 0.5 * shared - 0.5 * features["rank"])


def shares(searches: Ints, logits: Floats, features: Features, returning: float) -> Floats:
    """Each result's share of its search's next click.

    Someone who repeats a search often wants the result that they chose before.
    Searches hidden at random from a log understate this, so it has a weight of its own.
    """
    powers = np.exp(logits.clip(-40, 40))
    chosen = np.expm1(features["clicked in like searches"])
    mixed = powers / total(searches, powers, 0)[searches] + returning * chosen / (chosen + 0.2)
    return np.asarray(mixed / total(searches, mixed, 0)[searches])


def result_vectors(catalogue: Catalogue, meanings: Floats, traits: Ints) -> Floats:
    """A result's meaning, its commonest traits, and a random sketch of its id."""
    bits = mix(catalogue.keys[:, None], np.arange(_SKETCH)) & 1
    sketch = (2.0 * bits - 1) * _SKETCH**-0.5
    parts = [meanings[:, :_MEANING], 0.4 * catalogue.traits[:, traits].toarray(), sketch]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def query_vectors(meanings: Floats) -> Floats:
    return meanings[:, :_MEANING]


def rmen_scores(xp: Operations, weights: Weights, triple: Sequence[Array]) -> Array:
    """For (query, user, result) vectors, which stay frozen as in the paper."""
    inputs = [part @ weights[f"from {name}"] for name, part in zip(PARTS, triple, strict=True)]
    return NETWORK.score(xp, weights, inputs)


@dataclass(frozen=True)
class Network:
    weights: dict[str, Floats]

    def scores(self, triple: Sequence[Floats]) -> Floats:
        parts = ([part[at] for part in triple] for at in batches(len(triple[0]), _BATCH))
        return np.concatenate([rmen_scores(NUMPY, self.weights, each) for each in parts])


@dataclass(frozen=True)
class ClickModel:
    meanings: Meanings  # of results only, so that no query outlives its user's history
    traits: Ints
    networks: list[Network]  # one for each fold
    stack: Stack
    returning: Floats  # one number: see `shares`
