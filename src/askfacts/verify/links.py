"""The graph as seen with some facts hidden. Each fact is two edges, one each way."""

from functools import cached_property

import numpy as np

from askfacts.verify.graph import Graph
from askfacts.verify.vectorised import Cells, Flags, Ints, find, ranges, runs, table


class Links:
    """Edges sorted by source and step. Step 2r follows relation r, and 2r + 1 goes back."""

    def __init__(self, graph: Graph, hidden: Flags | None = None) -> None:
        self.graph = graph
        self.size = len(graph.nodes) + 1  # the last node has no edges, and stands for strangers
        self.step_count = 2 * len(graph.relations)
        subjects, relations, objects = graph.facts
        facts = np.arange(graph.facts.size) if hidden is None else np.flatnonzero(~hidden)
        sources = np.r_[subjects[facts], objects[facts]]
        targets = np.r_[objects[facts], subjects[facts]]
        steps = np.r_[2 * relations[facts], 2 * relations[facts] + 1]
        groups = sources * self.step_count + steps
        order = (groups * self.size + targets).argsort()
        self.sources, self.steps, self.targets = sources[order], steps[order], targets[order]
        self.facts = np.tile(facts, 2)[order]
        # An edge's fan is how many edges leave its source by its step.
        self.ranks, self.fans = runs(groups[order])
        self.degrees = np.bincount(sources, minlength=self.size)
        self.counts = table(sources, steps, (self.size, self.step_count))
        self.count = Cells(self.counts).at

    def known(self, nodes: Ints) -> Ints:
        return np.asarray(np.minimum(nodes, self.size - 1))

    def among(self, chosen: Flags) -> Edges:
        return Edges(np.flatnonzero(chosen), self.sources[chosen], self.size)

    def between(self, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """(which pair, edge) for each edge that joins a pair."""
        pairs, starts, order = self._pairs
        at = find(pairs, sources * self.size + targets)
        joined = np.flatnonzero(at >= 0)
        owners, edges = ranges(starts[at[joined]], starts[at[joined] + 1])
        return joined[owners], order[edges]

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Ints]:
        keys = self.sources * self.size + self.targets
        order = keys.argsort(kind="stable")
        pairs, starts = np.unique(keys[order], return_index=True)
        return pairs, np.r_[starts, len(keys)], order


class Edges:
    """Some of the edges, found by their sources."""

    def __init__(self, edges: Ints, sources: Ints, size: int) -> None:
        self._edges = edges
        self._starts = np.r_[0, np.bincount(sources, minlength=size).cumsum()]

    def leaving(self, nodes: Ints) -> tuple[Ints, Ints]:
        """(which node, edge) for each edge that leaves one."""
        owners, at = ranges(self._starts[nodes], self._starts[nodes + 1])
        return owners, self._edges[at]
