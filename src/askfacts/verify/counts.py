"""Whether each end is the sort of node that the relation has there, and has room for one more."""

import numpy as np
from rapidfuzz import fuzz, process

from askfacts.facts import ValueType
from askfacts.verify.graph import Triples
from askfacts.verify.links import Links
from askfacts.verify.nodes import Nodes
from askfacts.verify.vectorised import (
    Cells,
    Features,
    Floats,
    Ints,
    find,
    highest,
    mix,
    pick,
    total,
)

_COMMON_VALUES = 300  # of a relation, those that a rare one may be a misspelling of


class Counts:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._has = links.counts.sign()
        self._both = Cells((self._has.T @ self._has).tocsr())  # (steps, steps)
        self._holders = self._has.sum(axis=0)
        self._facts = links.counts.sum(axis=0)
        self._singles = total(links.steps, links.fans == 1, links.step_count)
        shapes = mix(links.steps.astype(np.uint64), links.graph.nodes.shapes[links.sources])
        self._shapes, self._shape_counts = np.unique(shapes, return_counts=True)

    def features(self, nodes: Nodes, ends: Ints, steps: Ints) -> Features:
        links, size = self._links, len(ends)
        known = links.known(ends)
        count, facts, holders = links.count(known, steps), self._facts[steps], self._holders[steps]
        owners, theirs = (part.astype(np.int64) for part in self._has[known].tocoo().coords)
        other = theirs != steps[owners]
        owners, theirs = owners[other], theirs[other]
        # Of the nodes that take each of this node's other steps, the share that take this one.
        share = (self._both.at(theirs, steps[owners]) + 0.01) / (self._holders[theirs] + 1)
        steps_held = np.bincount(owners, minlength=size)
        shapes = find(self._shapes, mix(steps.astype(np.uint64), nodes.shapes[ends]))
        return {
            "count": np.log1p(count),
            "none": count == 0,
            "frequency": np.log((count + 0.3) * (holders + 1) / (facts + 1)),
            "elsewhere": np.log1p(links.degrees[known] - count),
            "alone": links.degrees[known] == 0,
            "other steps": np.log1p(steps_held),
            "usual count": np.log((facts + 1) / (holders + 1)),
            "singles": np.log((self._singles[steps] + 0.5) / (facts + 1)),
            "holders": np.log1p(holders),
            "best fit": highest(owners, share, size),
            "worst fit": highest(owners, -np.log(share), size),
            "mean fit": total(owners, np.log(share), size) / np.maximum(steps_held, 1),
            "shape": np.log((pick(self._shape_counts, shapes) + 0.2) / (facts + 1)),
        }

    def misspelling(self, nodes: Nodes, claims: Triples) -> tuple[Floats, Ints]:
        """For text that its relation has not had, how like it a common value is, and which."""
        links = self._links
        likeness, meant = np.zeros(claims.size), np.full(claims.size, -1)
        unseen = links.count(links.known(claims.objects), 2 * claims.relations + 1) == 0
        for relation in np.unique(claims.relations[unseen]):
            if links.graph.relations[relation].type is not ValueType.TEXT:
                continue
            counts = links.counts[:, [2 * relation + 1]].toarray().ravel()
            common = np.flatnonzero(counts > 1)
            common = common[np.argsort(-counts[common], kind="stable")[:_COMMON_VALUES]]
            if len(common):
                at = np.flatnonzero(unseen & (claims.relations == relation))
                texts = (
                    [nodes.ends[n].identity[5:] for n in g] for g in (claims.objects[at], common)
                )
                ratios = process.cdist(*texts, scorer=fuzz.ratio, score_cutoff=60) / 100
                likeness[at], meant[at] = ratios.max(axis=1), common[ratios.argmax(axis=1)]
        return likeness, meant
