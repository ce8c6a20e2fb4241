"""Short paths between a claim's two ends, and what each sort of path says of each relation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askfacts.verify.graph import Triples
from askfacts.verify.links import Links
from askfacts.verify.vectorised import (
    Features,
    Flags,
    Floats,
    Ints,
    damped,
    find,
    highest,
    mix,
    pick,
    total,
)

_NARROW = 4  # the widest fan that a path is grown along; its last edge may be of any
_LEAST_SEEN = 2


class Walks(NamedTuple):
    claims: Ints
    edges: Ints  # (walks, length)
    rules: Ints  # a key for the claim's relation, the end walked from, and the steps taken


class Found(NamedTuple):
    """The distinct sorts of path that each claim has."""

    claims: Ints
    rules: Ints
    lengths: Ints


class Paths:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._narrow = links.among(links.fans <= _NARROW)
        keys = np.repeat(links.graph.relation_keys, 2)
        self._step_keys = mix(keys, np.arange(len(keys)) % 2)

    def walks(self, claims: Triples) -> Iterator[Walks]:
        """Those of one edge, then of two and three from each end."""
        links, keys = self._links, self._step_keys
        subjects, objects = links.known(claims.subjects), links.known(claims.objects)
        for back, (starts, goals) in enumerate(((subjects, objects), (objects, subjects))):
            owners, at = np.arange(claims.size), starts
            edges, rules = np.empty((claims.size, 0), np.int64), keys[2 * claims.relations + back]
            for length in (1, 2, 3):
                if length > 1:
                    which, onward = self._narrow.leaving(at)
                    ahead, owner = links.targets[onward], owners[which]
                    fresh = (ahead != starts[owner]) & (ahead != goals[owner])
                    which, onward, at, owners = (a[fresh] for a in (which, onward, ahead, owner))
                    edges = np.c_[edges[which], onward]
                    rules = mix(rules[which], keys[links.steps[onward]])
                elif back:
                    continue
                which, last = links.between(at, goals[owners])
                whole = mix(rules[which], keys[links.steps[last]])
                yield Walks(owners[which], np.c_[edges[which], last], whole)

    def found(self, claims: Triples) -> Found:
        parts = []
        for walks in self.walks(claims):
            _, once = np.unique(mix(walks.rules, walks.claims), return_index=True)
            length = np.full(len(once), walks.edges.shape[1], np.int8)
            parts.append((walks.claims[once], walks.rules[once], length))
        return Found(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Rules:
    """How much more often true claims have each sort of path than false ones, for each fold."""

    keys: Ints
    weights: Floats  # (rules, folds): the log of that ratio
    needs: Floats  # (rules, folds): the same for lacking the path, negated
    greatest_needs: Floats  # (relations, folds)

    @staticmethod
    def counted(
        found: Found, relations: Ints, truths: Flags, folds: Ints, shape: tuple[int, int]
    ) -> Rules:
        """A fold's rules are counted on the other folds' claims. `shape` is (relations, folds)."""
        keys, first, rules, seen = np.unique(found.rules, True, True, True)
        kept = seen >= _LEAST_SEEN
        owners = relations[found.claims[first]][kept]
        weights, needs, greatest = [], [], []
        for fold in range(shape[1]):
            sides = [(folds != fold) & (truths == truth) for truth in (True, False)]
            having = [total(rules, side[found.claims], len(keys))[kept] for side in sides]
            among = [total(relations, side, shape[0])[owners] + 1 for side in sides]
            doubt = 2 / (among[0] + among[1])  # one claim's worth on each side
            true, false = (some / every for some, every in zip(having, among, strict=True))
            weights.append(np.log((true + doubt) / (false + doubt)))
            needs.append(np.log((1 - false + doubt) / (1 - true + doubt)).clip(0))
            greatest.append(highest(owners, needs[-1], shape[0]))
        tables = (np.stack(each, axis=1).astype(np.float32) for each in (weights, needs, greatest))
        return Rules(keys[kept], *tables)

    def weigh(self, rules: Ints, folds: Ints) -> tuple[Floats, Floats]:
        at, rows = find(self.keys, rules), np.arange(len(rules))
        return pick(self.weights, at)[rows, folds], pick(self.needs, at)[rows, folds]

    def features(self, found: Found, relations: Ints, folds: Ints) -> Features:
        size = len(relations)
        weights, needs = self.weigh(found.rules, folds[found.claims])
        met = highest(found.claims, needs, size)
        features = {"path met": met, "path missed": self.greatest_needs[relations, folds] - met}
        for length in (1, 2, 3):
            claims, weight = (part[found.lengths == length] for part in (found.claims, weights))
            features |= {
                f"path {length} for": highest(claims, weight, size),
                f"path {length} against": highest(claims, -weight, size),
                f"path {length} sum": damped(total(claims, weight, size)),
            }
        return features
