"""How near a claim's two ends are: by random walks, by meaning, and by shared words."""

from itertools import product

import numpy as np

from askfacts.arrays import unit_length
from askfacts.verify.graph import Triples
from askfacts.verify.links import Links
from askfacts.verify.nodes import TAGS_OF_A_SORT, Nodes
from askfacts.verify.vectorised import (
    Features,
    Floats,
    Ints,
    Sparse,
    dots,
    highest,
    table,
    total,
)

_HOPS = 3  # from each end
_LEAST_FLOW = 1 / 1000  # along one edge; this bounds the work for each end and hop
_SIBLINGS = 16  # of the things already at that end of the relation, those compared


class Nearness:
    def __init__(self, links: Links, meanings: Floats) -> None:
        """`meanings` has a unit vector, or zeros, for each of the graph's nodes."""
        self._links = links
        self._degrees = np.maximum(links.degrees, 1).astype(np.float32)
        shape = (links.size, links.size)
        self._walk = table(links.sources, links.targets, shape, 1 / self._degrees[links.sources])
        # A neighbour that has few others says more of a thing than a hub does.
        telling = table(links.sources, links.targets, shape, self._degrees[links.targets] ** -0.3)
        near = unit_length(telling[:, :-1] @ meanings)
        self._around = [near, unit_length(telling @ near)]
        self._sampled = links.among(links.ranks < _SIBLINGS)
        words = links.graph.nodes.tags[:, :TAGS_OF_A_SORT]
        holders = np.bincount(words.indices, minlength=TAGS_OF_A_SORT)
        self._rarity = np.log(links.size / (holders + 1)).clip(0) / np.log(links.size + 1)
        few = links.ranks < _SIBLINGS
        self._words_around = table(links.sources[few], links.targets[few], shape)[:, :-1] @ words
        self._words_around.data[:] = 1

    def features(self, nodes: Nodes, meanings: Floats, claims: Triples) -> Features:
        return self._walks(claims) | self._meanings(meanings, claims) | self._words(nodes, claims)

    def _walks(self, claims: Triples) -> Features:
        """The chance that a walk of each length joins the two, over the far end's degree."""
        subjects, objects = (self._spread(ends) for ends in (claims.subjects, claims.objects))
        features = {}
        for length in range(2, 2 * _HOPS + 1):
            meeting = subjects[length // 2 - 1] * objects[(length + 1) // 2 - 1]
            if length % 2:  # pruning makes the two ways differ
                meeting += subjects[length // 2] * objects[length // 2 - 1]
            features[f"walk {length}"] = np.log1p(1e6 * (meeting @ (1 / self._degrees)))
        return features

    def _spread(self, ends: Ints) -> list[Sparse]:
        """Where a walk from each end is after each hop. Thin flows are dropped."""
        starts, rows = np.unique(self._links.known(ends), return_inverse=True)
        mass = table(np.arange(len(starts)), starts, (len(starts), self._links.size))
        spread = []
        for _ in range(_HOPS):
            mass.data *= mass.data >= _LEAST_FLOW * self._degrees[mass.indices]
            mass.eliminate_zeros()
            mass = mass @ self._walk
            spread.append(mass[rows])
        return spread

    def _meanings(self, meanings: Floats, claims: Triples) -> Features:
        links = self._links
        subjects, objects = (
            [meanings[ends], *(around[links.known(ends)] for around in self._around)]
            for ends in (claims.subjects, claims.objects)
        )
        features = {
            f"meaning {near} {far}": dots(subjects[near], objects[far])
            for near, far in product(range(len(subjects)), repeat=2)
        }
        for back, (ends, others) in enumerate(
            ((claims.subjects, objects), (claims.objects, subjects))
        ):
            owners, edges = self._sampled.leaving(links.known(ends))
            same = links.steps[edges] == 2 * claims.relations[owners] + back
            owners, siblings = owners[same], links.targets[edges[same]]
            alike = dots(meanings[siblings], others[0][owners])
            count = np.bincount(owners, minlength=claims.size)
            features[f"nearest sibling {back}"] = highest(owners, alike, claims.size)
            features[f"mean sibling {back}"] = total(owners, alike, claims.size) / (count + 0.5)
        return features

    def _words(self, nodes: Nodes, claims: Triples) -> Features:
        subjects, objects = (
            [nodes.tags[ends][:, :TAGS_OF_A_SORT], self._words_around[self._links.known(ends)]]
            for ends in (claims.subjects, claims.objects)
        )
        features = {
            f"words {near} {far}": np.log1p((subjects[near] * objects[far]) @ self._rarity)
            for near, far in product(range(2), repeat=2)
        }
        shared = dots(nodes.tags[claims.subjects], nodes.tags[claims.objects])
        return features | {"shared tags": np.log1p(shared)}
