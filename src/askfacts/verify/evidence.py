"""All that the graph says of a claim, as named numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from askfacts.verify.amounts import Amounts
from askfacts.verify.counts import Counts
from askfacts.verify.graph import Graph, Triples
from askfacts.verify.links import Links
from askfacts.verify.nearness import Nearness
from askfacts.verify.nodes import Nodes
from askfacts.verify.paths import Found, Paths
from askfacts.verify.peers import Peers
from askfacts.verify.vectorised import Features, Flags, Floats, batches, prefixed

_BATCH = 4096


class Gathered(NamedTuple):
    features: Features
    paths: Found

    @staticmethod
    def joined(parts: Sequence[Gathered]) -> Gathered:
        names = list(parts[0].features)
        starts = np.cumsum([0, *(len(part.features[names[0]]) for part in parts)])
        paths = [
            part.paths._replace(claims=part.paths.claims + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        return Gathered(
            {n: np.concatenate([p.features[n] for p in parts], dtype=np.float32) for n in names},
            Found(*map(np.concatenate, zip(*paths, strict=True))),
        )


class Evidence:
    """The graph without its `hidden` facts. It is asked only about claims that it lacks."""

    def __init__(self, graph: Graph, meanings: Floats, hidden: Flags | None = None) -> None:
        self.links = links = Links(graph, hidden)
        self.counts, self.peers, self.paths = Counts(links), Peers(links), Paths(links)
        self.amounts, self._nearness = Amounts(links), Nearness(links, meanings)

    def gather(self, nodes: Nodes, meanings: Floats, claims: Triples) -> Gathered:
        """`nodes` and `meanings` are the graph's, followed by those of any strangers."""
        parts = map(claims.take, batches(claims.size, _BATCH))
        return Gathered.joined([self._gather(nodes, meanings, part) for part in parts])

    def _gather(self, nodes: Nodes, meanings: Floats, claims: Triples) -> Gathered:
        subjects, relations, objects = claims
        features = self._nearness.features(nodes, meanings, claims)
        features |= self.amounts.features(nodes, claims)
        features["misspelt"] = self.counts.misspelling(nodes, claims)[0]
        features["loop"] = subjects == objects
        for side, ends, steps, others in (
            ("subject", subjects, 2 * relations, objects),
            ("object", objects, 2 * relations + 1, subjects),
        ):
            features |= prefixed(side, self.counts.features(nodes, ends, steps))
            features |= prefixed(side, self.peers.features(nodes, ends, steps, others))
        return Gathered(features, self.paths.found(claims))
