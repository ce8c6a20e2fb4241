"""Grow boosted trees with scikit-learn, and keep them as plain arrays."""

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier  # type: ignore[import-untyped]

from askfacts.verify.forest import DEPTH, Forest, with_odds
from askfacts.verify.vectorised import Flags, Floats, Ints, total

_RATE = 0.06
_MOST_DRAWN = 4000  # claims for one tree


def grow(inputs: Floats, relations: Ints, truths: Flags, relation_count: int) -> Forest:
    true, false = (total(relations, side, relation_count) + 1 for side in (truths, ~truths))
    odds = np.log(true / false)
    booster = GradientBoostingClassifier(
        init="zero",
        n_estimators=150,
        learning_rate=_RATE,
        max_depth=DEPTH,
        min_samples_leaf=10,
        max_features=0.15,
        subsample=min(0.6, _MOST_DRAWN / len(truths)),
        random_state=0,
    ).fit(with_odds(inputs, odds[relations]), truths)
    trees = [estimator.tree_ for estimator in booster.estimators_[:, 0]]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        both = np.c_[tree.children_left, tree.children_right]
        children.append(root + np.where(both < 0, np.arange(len(both))[:, None], both))
    return Forest(
        odds,
        roots,
        np.concatenate([tree.feature.clip(0) for tree in trees]),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate(children),
        _RATE * np.concatenate([tree.value.ravel() for tree in trees]),
    )
