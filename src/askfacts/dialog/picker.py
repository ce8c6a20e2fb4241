"""Weigh the trials of a turn against one another, and calibrate the confidence in each.

History reaches this model only through the predictor's probabilities and the plans.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from askfacts.arrays import Array, Backend
from askfacts.dialog.graph import Graph
from askfacts.dialog.intents import Move
from askfacts.dialog.trials import Trial
from askfacts.reader.glossary import Floats

PRIOR, LOG_CONFIDENCE, ODDS, ALONE, HAS_PLAN = range(5)
SIGNS = 5 + len(Move) + 6


def signs(trials: Sequence[Trial], priors: Sequence[float], graph: Graph) -> Floats:
    """(trials, SIGNS)"""
    earlier = {said.turn.plan for said in graph.history if said.turn.answered}
    rows = []
    for trial, prior in zip(trials, priors, strict=True):
        intent, confidence = trial.intent, min(max(trial.confidence, 0.02), 0.995)
        members = trial.results[0].members if trial.results else [None]
        node, was_read = intent.node, not intent.plans and intent.node is not None
        rows.append(
            [
                math.log(max(prior, 1e-6)),
                math.log(confidence) * (intent.move is not Move.NONE),
                math.log(confidence / (1 - confidence)),
                intent.move is Move.NEW,
                bool(trial.plans),
                *(intent.move is move for move in Move),
                trial.wording,
                members in ([], [0]),
                not earlier.isdisjoint(trial.plans),
                bool(was_read and node and tuple(members) == node.referent.members),
                bool(was_read and node and node.referent.is_set),
                math.log(confidence / (1 - confidence)) * was_read,
            ]
        )
    return np.array(rows, np.float32)


def weigh(weights: Mapping[str, Array], xp: Backend, evidence: Array) -> tuple[Array, Array]:
    """Each trial's chance of being what was meant, and of being right if it was.

    The weights are corrections to Bayes' rule and to the reader's own confidence. A question that
    stands alone keeps the confidence that it would have outside a conversation, and a
    follow-up is never surer than the reader was of its rewrite.
    """
    meant = evidence[..., PRIOR] + evidence[..., LOG_CONFIDENCE] + evidence @ weights["meant"]
    odds = evidence[..., ODDS] - (1 - evidence[..., ALONE]) * xp.relu(evidence @ weights["doubt"])
    return xp.softmax(meant), xp.sigmoid(odds) * evidence[..., HAS_PLAN]
