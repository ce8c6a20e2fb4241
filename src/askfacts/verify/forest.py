"""Boosted trees, which find in a few thousand labelled claims what a network misses."""

from dataclasses import dataclass

import numpy as np

from askfacts.verify.stack import Stack
from askfacts.verify.vectorised import Features, Floats, Ints, batches

DEPTH = 5
_BATCH = 1024


def inputs_of(stack: Stack, features: Features, relations: Ints) -> Floats:
    """The untuned stack's inputs, and then its logit."""
    logits = stack.logits(features, relations).mean(axis=0)
    return np.asarray(np.c_[stack.inputs(features), logits], np.float32)


def with_odds(inputs: Floats, odds: Floats) -> Floats:
    """`odds` is the log odds that a labelled claim of each one's relation is true."""
    return np.asarray(np.c_[inputs, odds, inputs[:, -1] + odds], np.float32)


@dataclass(frozen=True)
class Forest:
    """The nodes of all its trees, in one list. A leaf is its own child."""

    odds: Floats  # for each relation
    roots: Ints
    columns: Ints
    thresholds: Floats
    children: Ints  # (nodes, 2): up to the threshold, and over it
    values: Floats

    def logits(self, inputs: Floats, relations: Ints) -> Floats:
        inputs, parts = with_odds(inputs, self.odds[relations]), []
        for rows in batches(len(inputs), _BATCH):
            batch = inputs[rows]
            at = np.tile(self.roots, (len(batch), 1))  # (cases, trees)
            for _ in range(DEPTH):
                over = np.take_along_axis(batch, self.columns[at], axis=1) > self.thresholds[at]
                at = self.children[at, over.astype(np.int8)]
            parts.append(self.values[at].sum(axis=1))
        return np.concatenate(parts)
