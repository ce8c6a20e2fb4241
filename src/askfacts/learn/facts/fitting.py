"""Fit the weighing of evidence to true and false claims, and calibrate it on those held out."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from askfacts.learn.extra import needing_extra
from askfacts.learn.stacking import Batch, Examples, Pace, fit, tempered
from askfacts.verify.forest import inputs_of
from askfacts.verify.graph import Triples
from askfacts.verify.model import FOLDS, FactModel, Woods
from askfacts.verify.nodes import Nodes
from askfacts.verify.results import Score
from askfacts.verify.rmen import NUMPY
from askfacts.verify.stack import Stack
from askfacts.verify.vectorised import Features, Flags, Floats, Ints, total

_TUNED_MEMBERS = 3 * FOLDS
_LEAST_FOR_TREES = 50  # true claims, and false ones, in each fold


class Labelled(NamedTuple):
    """Claims that the graph lacks, and whether each is true."""

    nodes: Nodes
    claims: Triples
    truths: Flags


def fitted(
    stack: Stack,
    features: Features,
    relations: Ints,
    truths: Flags,
    shares: Floats,
    folds: Ints,
    pace: Pace,
    random: np.random.Generator,
) -> tuple[Stack, Floats]:
    """With each claim's logit from the member that held it out."""
    signs = torch.from_numpy(np.where(truths, -1, 1).astype(np.float32))
    weights = torch.from_numpy(shares.astype(np.float32))

    def batch(chosen: Ints) -> Batch:
        def losses(logits: Tensor) -> tuple[Tensor, Tensor]:
            return functional.softplus(signs[chosen] * logits), weights[chosen]

        return Batch(chosen, losses)

    stack = fit(stack, Examples(stack.inputs(features), relations, folds, batch), pace, random)
    logits = stack.logits(features, relations)[folds, np.arange(len(folds))]
    # The second term keeps a few lucky claims from making the model sure of itself.
    factor = min(
        np.geomspace(0.3, 1.3, 31).tolist(),
        key=lambda f: _losses(f * logits, truths) @ shares + 5 * np.log(f) ** 2,
    )
    return tempered(stack, factor), factor * logits


def tuned(
    model: FactModel, features: Features, dev: Labelled, random: np.random.Generator
) -> tuple[FactModel, Score]:
    """The model, trained on. Its errors were made up, and these are the user's own."""
    weights = {
        name: np.repeat(array, _TUNED_MEMBERS // FOLDS, axis=int(name == "groups"))
        for name, array in model.stack.weights.items()
    }
    # Claims about one subject stay together, since a true one and its false twin are alike.
    folds = (dev.nodes.keys[dev.claims.subjects] % _TUNED_MEMBERS).astype(np.int64)
    relations, truths, shares = dev.claims.relations, dev.truths, np.ones(dev.claims.size)
    pace = Pace(min(max(len(truths) // 8, 100), 1500), 128, 0.003, 0.1)
    start, woods = replace(model.stack, weights=weights), None
    stack, logits = fitted(start, features, relations, truths, shares, folds, pace, random)
    if np.bincount(2 * (folds % FOLDS) + truths, minlength=2 * FOLDS).min() >= _LEAST_FOR_TREES:
        woods, logits = _wooded(model, features, relations, truths, folds % FOLDS, logits)
    return replace(model, tuned=stack, woods=woods), scored(logits, truths, shares)


def _wooded(
    model: FactModel,
    features: Features,
    relations: Ints,
    truths: Flags,
    folds: Ints,
    logits: Floats,
) -> tuple[Woods, Floats]:
    """Trees to stand beside the tuned stack, whose held-out `logits` these are."""
    with needing_extra():
        from askfacts.learn.facts.forest import grow  # slow to import

    inputs, count = inputs_of(model.stack, features, relations), len(model.inputs.relations)
    forests, both = [], np.c_[logits, logits]
    for held in (folds == fold for fold in range(FOLDS)):
        forests.append(grow(inputs[~held], relations[~held], truths[~held], count))
        both[held, 1] = forests[-1].logits(inputs[held], relations[held])
    blends = np.array(list(product(np.linspace(0, 1, 21), repeat=2)))
    blend = min(blends, key=lambda weights: _losses(both @ weights, truths).sum())
    return Woods(forests, blend), both @ blend


def _losses(logits: Floats, truths: Flags) -> Floats:
    return np.asarray(np.logaddexp(0, np.where(truths, -logits, logits)))


def scored(logits: Floats, truths: Flags, shares: Floats) -> Score:
    chances = NUMPY.sigmoid(logits)
    accuracy = float(((chances >= 0.5) == truths) @ shares / shares.sum())
    bins = total(np.minimum(chances * 10, 9).astype(np.int64), (chances - truths) * shares, 10)
    return Score(len(truths), round(accuracy, 4), round(float(abs(bins).sum() / shares.sum()), 4))
