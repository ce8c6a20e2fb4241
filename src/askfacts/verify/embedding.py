"""R-MeN over a graph: a node's vector is made from its text, plus what its facts taught."""

from dataclasses import dataclass

import numpy as np

from askfacts.arrays import Array
from askfacts.verify.rmen import NUMPY, RMeN, Weights
from askfacts.verify.vectorised import Features, Floats, Ints, batches, find, pick

NETWORK = RMeN()
_BATCH = 8192


def expected(weights: Weights, vectors: Array, steps: Array) -> Array:
    """Where each step leads from each vector. R-MeN's vectors are first trained to fit this."""
    return vectors * weights["step scales"][steps] + weights["step shifts"][steps]


@dataclass(frozen=True)
class Embedding:
    """One fold's model. A node that it never met has only its text."""

    keys: Ints  # sorted
    offsets: Floats  # (nodes, inputs)
    weights: dict[str, Floats]

    def vectors(self, keys: Ints, meanings: Floats) -> Floats:
        offsets = pick(self.offsets, find(self.keys, keys))
        return np.asarray(meanings @ self.weights["text"] + offsets, np.float32)

    def features(
        self, subjects: Floats, relations: Ints, objects: Floats, network: RMeN = NETWORK
    ) -> Features:
        weights = self.weights
        triple = (subjects, weights["relations"][relations], objects)
        parts = ([part[at] for part in triple] for at in batches(len(relations), _BATCH))
        return {
            "rmen": np.concatenate([network.score(NUMPY, weights, each) for each in parts]),
            "start forward": (expected(weights, subjects, 2 * relations) * objects).sum(axis=1),
            "start back": (expected(weights, objects, 2 * relations + 1) * subjects).sum(axis=1),
        }
