"""What other things with the same trait have: customers in Berlin are in Germany.

A trait is a fact with its subject left out, or a piece of a name. Among the things that share one,
a relation's values are taken to be Dirichlet-multinomial around the relation's own frequencies.
"""

from typing import NamedTuple

import numpy as np

from askfacts.verify.links import Links
from askfacts.verify.nodes import TAG_SORTS, TAGS_OF_A_SORT, Nodes
from askfacts.verify.vectorised import (
    Cells,
    Features,
    Floats,
    Ints,
    damped,
    find,
    highest,
    pick,
    sparse,
    table,
    total,
)

_MOST_PAIRS = 6_000_000  # of traits held by one node, over the whole graph
_FAN_LIMITS = (256, 128, 64, 32, 16, 8, 4, 2, 1)


class Votes(NamedTuple):
    """One row for each trait of each claim's end."""

    claims: Ints
    traits: Ints
    agreeing: Floats  # facts of the trait's other holders that have the claimed value
    voting: Floats  # all of their facts by that step
    lift: Floats  # log of how much likelier the trait makes the value
    reliance: Floats  # from 0 to 1, how far traits of this sort settle the step's values


class Peers:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._limit = limit = next((n for n in _FAN_LIMITS if self._is_affordable(n)), 1)
        sampled = links.ranks < limit
        codes = links.steps[sampled] * links.size + links.targets[sampled]
        self.codes, traits = np.unique(codes, return_inverse=True)
        edge_traits, tag_traits = len(self.codes), TAG_SORTS * TAGS_OF_A_SORT
        self._held = table(links.sources[sampled], traits, (links.size, edge_traits))
        steps = self.codes // links.size
        tag_sorts = links.step_count + np.arange(tag_traits) // TAGS_OF_A_SORT
        self._sorts = np.r_[steps, tag_sorts]

        tags = links.graph.nodes.tags.copy()
        tags.resize((links.size, tag_traits))
        shared = sparse.hstack([self._held, tags], format="csr")
        shared.data *= np.bincount(shared.indices)[shared.indices] > 1
        shared.eliminate_zeros()
        together = (self._held.T.tocsr() @ shared).tocsr()  # (traits as values, traits)
        rows = np.repeat(np.arange(edge_traits), np.diff(together.indptr))
        together.data[rows == together.indices] = 0
        self.together = together
        by_step = table(steps, np.arange(edge_traits), (links.step_count, edge_traits))
        voting = by_step @ together
        self._agreeing, self._voting = Cells(together), Cells(voting)
        self._holders = np.bincount(traits, minlength=edge_traits).astype(np.float64)
        self._facts = total(steps, self._holders, links.step_count)
        squares = total(steps, self._holders * (self._holders - 1), links.step_count)
        by_chance = squares / np.maximum(self._facts * (self._facts - 1), 1)
        pairs = together.copy()
        pairs.data *= pairs.data - 1
        self._reliance = self._correlations(by_step @ pairs, voting, by_chance)

    def _is_affordable(self, limit: int) -> bool:
        held = np.bincount(self._links.sources[self._links.ranks < limit])
        return bool(held @ held <= _MOST_PAIRS)

    def _correlations(
        self, pairs: sparse.csr_array, voting: sparse.csr_array, by_chance: Floats
    ) -> Cells:
        """For each step and sort of trait, how often two holders agree beyond chance."""
        cells = voting.tocoo()
        steps, traits, sizes = (part[cells.data > 1] for part in (*cells.coords, cells.data))
        steps = steps.astype(np.int64)
        agreed = Cells(pairs).at(steps, traits) / (sizes - 1) - by_chance[steps] * sizes
        shape = (self._links.step_count, self._links.step_count + TAG_SORTS)
        found = table(steps, self._sorts[traits], shape, agreed)
        most = table(steps, self._sorts[traits], shape, (1 - by_chance[steps]) * sizes)
        found.data /= most.data + 2  # two facts' worth of doubt
        return Cells(found)

    def votes(self, nodes: Nodes, ends: Ints, steps: Ints, others: Ints) -> Votes:
        """On the claims that `ends` lead by `steps` to `others`."""
        links = self._links
        values = find(self.codes, steps * links.size + links.known(others))
        prior = (pick(self._holders, values) + 0.5) / (self._facts[steps] + 1)
        held = sparse.hstack([self._held[links.known(ends)], nodes.tags[ends]], format="coo")
        claims, traits = (part.astype(np.int64) for part in held.coords)
        own = np.minimum(links.count(links.known(ends), steps), self._limit)[claims]
        step = steps[claims]
        agreeing = self._agreeing.at(values[claims], traits)
        voting = self._voting.at(step, traits) - own + (self._sorts[traits] == step)
        voting = np.maximum(voting, agreeing)
        reliance = self._reliance.at(step, self._sorts[traits]).clip(0.005, 0.99)
        weight = 1 / reliance - 1  # the Dirichlet's concentration
        lift = np.log((agreeing / prior[claims] + weight) / (voting + weight))
        votes = Votes(claims, traits, agreeing, voting, lift, reliance)
        return Votes(*(part[voting > 0] for part in votes))

    def features(self, nodes: Nodes, ends: Ints, steps: Ints, others: Ints) -> Features:
        votes, size = self.votes(nodes, ends, steps, others), len(ends)
        sorts = self._sorts[votes.traits]
        worded, same = sorts >= self._links.step_count, sorts == steps[votes.claims]
        features: Features = {}
        for name, chosen in (("fact", ~worded & ~same), ("sibling", same), ("word", worded)):
            claims, _, agreeing, voting, lift, reliance = (part[chosen] for part in votes)
            trust = reliance * voting / (1 + reliance * (voting - 1))
            trusted = total(claims, trust, size)
            mixed = (total(claims, trust * np.exp(lift), size) + 0.01) / (trusted + 0.01)
            features |= {
                f"{name} for": highest(claims, lift, size),
                f"{name} against": highest(claims, -lift, size),
                f"{name} sum": damped(total(claims, lift, size)),
                f"{name} mean": total(claims, trust * lift, size) / (trusted + 0.1),
                f"{name} mixture": np.log(mixed),
                f"{name} share": np.log(highest(claims, agreeing / (voting + 2), size) + 0.002),
                f"{name} backers": np.log1p(total(claims, agreeing > 0, size)),
                f"{name} trust": np.log1p(trusted),
            }
        return features
