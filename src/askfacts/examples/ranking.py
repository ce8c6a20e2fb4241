"""Weigh all that speaks for and against each answer, and against there being one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from askfacts.examples.frames import Frame
from askfacts.examples.inputs import Floats
from askfacts.plans import Plan, Result

# Each sign's weight before any held-out example: without the shipped reader, and with it.
SIGNS = {
    "always": (2.0, 2.2),
    "log chance": (0.8, 0.45),  # of the plan, by the hops
    "chance": (1.0, 1.0),
    "likeness": (0.5, 0.5),  # of the bags
    "plainness": (0.3, 0.1),  # of the labels, with no training
    "same wording": (2.0, 3.0),
    "should decline": (-4.0, -6.0),
    "worst word": (-1.5, -1.0),  # how far the plan leaves it unexplained
    "words left": (-0.7, -0.5),
    "weak name": (-4.0, -2.0),
    "ordinary name": (-2.0, -1.0),
    "nested name": (-2.0, -1.0),
    "other case": (-0.5, -0.3),
    "long name": (0.3, 0.2),
    "empty": (-1.5, -0.7),
    "own answer": (-1.0, -0.7),
    "not a path": (0.0, 0.0),
    "reader's log confidence": (0.0, 0.45),
    "reader's confidence": (0.0, 1.5),
}
ALONE, JOINTLY = np.array(list(SIGNS.values()), np.float32).T
STRANGE = 0.75  # a word this far unexplained makes a wording one that was not learned


@dataclass(frozen=True)
class Option:
    plan: Plan
    result: Result
    frame: Frame
    signs: Floats
    is_new: bool = False  # it has a relation or operator that no example had
    is_later: bool = False  # it has a step that was added since, and resembles a known one

    @property
    def is_strange(self) -> bool:
        return bool(self.signs[list(SIGNS).index("worst word")] >= STRANGE)


def distinct(options: Sequence[Option], keys: Sequence[Hashable], weights: Floats) -> list[int]:
    """The place of the best option for each answer."""
    best: dict[Hashable, int] = {}
    for at in sorted(range(len(options)), key=lambda at: -float(options[at].signs @ weights)):
        best.setdefault(keys[at], at)
    return list(best.values())


def confidences(options: Sequence[Option], weights: Floats) -> list[float]:
    """They add up to less than 1: the rest is the chance that none is right."""
    odds = np.array([*(option.signs @ weights for option in options), 0.0])
    powers = np.exp(odds - odds.max())
    return list(map(float, powers[:-1] / powers.sum()))
