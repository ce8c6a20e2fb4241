"""The small network that weighs the evidence. It has one member for each fold of the examples."""

from dataclasses import dataclass

import numpy as np

from askfacts.arrays import Array
from askfacts.verify.rmen import NUMPY, Operations, Weights
from askfacts.verify.vectorised import Features, Floats, Ints, batches

_WIDEST = 6  # standard deviations
_THRESHOLD_PACE = 8  # a threshold has further to move in training than a weight has
_BATCH = 8192


def weigh(xp: Operations, weights: Weights, inputs: Array, groups: Array) -> Array:
    """(cases, features) → (members, cases) logits.

    A group, which is a relation or an engine's rank, has its own view of the inputs and its own
    threshold.
    """
    own = xp.take(weights["groups"], groups).swapaxes(0, 1)  # (members, cases, hidden + 1)
    hidden = xp.relu(inputs @ weights["first"] + weights["first bias"] + own[..., 1:])
    hidden = xp.relu(xp.drop(hidden, 0.1) @ weights["second"] + weights["second bias"])
    logits = hidden @ weights["last"] + inputs @ weights["direct"] + weights["bias"]
    return logits[..., 0] + _THRESHOLD_PACE * own[..., 0]


@dataclass(frozen=True)
class Stack:
    centre: Floats
    scale: Floats
    weights: dict[str, Floats]

    @staticmethod
    def untrained(
        features: Features, groups: int, members: int, hidden: int, random: np.random.Generator
    ) -> Stack:
        size = len(features)
        weights = {
            "groups": np.zeros((groups, members, hidden + 1)),
            "first": random.normal(0, 0.5 * size**-0.5, (members, size, hidden)),
            "first bias": np.zeros((members, 1, hidden)),
            "second": random.normal(0, hidden**-0.5, (members, hidden, hidden // 2)),
            "second bias": np.zeros((members, 1, hidden // 2)),
            "last": random.normal(0, 0.1 * hidden**-0.5, (members, hidden // 2, 1)),
            "direct": np.zeros((members, size, 1)),
            "bias": np.zeros((members, 1, 1)),
        }
        columns = _matrix(features)
        spread = columns.std(axis=0)
        # An input that never varied in training must not sway a later case.
        scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.02), 0)
        weights = {name: array.astype(np.float32) for name, array in weights.items()}
        return Stack(columns.mean(axis=0), scale.astype(np.float32), weights)

    def inputs(self, features: Features) -> Floats:
        return np.asarray(((_matrix(features) - self.centre) * self.scale).clip(-_WIDEST, _WIDEST))

    def logits(self, features: Features, groups: Ints) -> Floats:
        """(members, cases)"""
        inputs = self.inputs(features)
        parts = batches(len(groups), _BATCH)
        return np.hstack([weigh(NUMPY, self.weights, inputs[at], groups[at]) for at in parts])


def _matrix(features: Features) -> Floats:
    return np.stack([features[name] for name in sorted(features)], axis=1, dtype=np.float32)
