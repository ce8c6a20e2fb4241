"""Say what most bears on a claim, in words and in facts. The probability comes from far more."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np

from askfacts.answer import spelled
from askfacts.facts import ValueType
from askfacts.verify.evidence import Evidence
from askfacts.verify.graph import Triples
from askfacts.verify.nodes import Nodes
from askfacts.verify.paths import Rules
from askfacts.verify.vectorised import Ints

_FAR = 4  # spreads from what was expected
_PEERS_CITED = 2
_OWN_CITED = 3
_LEAST_STRENGTH = 0.7
_TELLING_ABSENCE = 1.5  # among a thing's many traits, some are against any claim by chance


class Reason(NamedTuple):
    strength: float  # roughly the log of a likelihood ratio
    text: str
    facts: list[int]  # positions in the graph


class Reasons:
    """For one claim, numbered as in the graph."""

    def __init__(self, evidence: Evidence, rules: Rules, nodes: Nodes, claim: Triples) -> None:
        self._evidence, self._rules, self._nodes, self._claim = evidence, rules, nodes, claim
        self._links, self._graph = evidence.links, evidence.links.graph
        self._subject, self._relation, self._object = (int(part[0]) for part in claim)
        self._step = 2 * self._relation
        self._label = self._graph.relations[self._relation].label

    def best(self, believed: bool) -> Reason:
        """The strongest reason on the side taken, and then what the subject has already."""
        if believed:
            found = [*self._paths(), *self._peers(1)]
            vague = Reason(_LEAST_STRENGTH, "it is like the stated facts", [])
        else:
            found = [*self._peers(-1), *self._amounts(), *self._oddities()]
            vague = Reason(_LEAST_STRENGTH, "little in the other facts supports it", [])
        best = max([vague, *found], key=lambda reason: reason.strength)
        own = self._links.facts[self._edges(self._subject, self._step)][:_OWN_CITED]
        return best._replace(facts=list(dict.fromkeys([*best.facts, *own.tolist()])))

    def _edges(self, node: int, step: int) -> Ints:
        start, end = np.searchsorted(self._links.sources, [node, node + 1])
        return np.asarray(start + np.flatnonzero(self._links.steps[start:end] == step))

    def _name(self, node: int) -> str:
        end = self._nodes.ends[node]
        sort, _, spelling = end.identity.partition(" ")
        if sort == "number":
            return f"{end.number:.12g}"
        return end.text or (spelled(spelling == "True") if sort == "flag" else spelling)

    def _worded(self, step: int) -> str:
        return self._graph.relations[step // 2].label + " of" * (step % 2)

    def _paths(self) -> Iterator[Reason]:
        links = self._links
        for _, edges, rules in self._evidence.paths.walks(self._claim):
            if len(rules):
                weights = self._rules.weigh(rules, np.zeros(len(rules), np.int64))[0]
                path = edges[weights.argmax()]
                steps = (
                    f"{self._worded(links.steps[e])} → {self._name(links.targets[e])}" for e in path
                )
                way = " → ".join([self._name(links.sources[path[0]]), *steps])
                yield Reason(
                    weights.max(), f"the two are linked: {way}", links.facts[path].tolist()
                )

    def _peers(self, side: int) -> Iterator[Reason]:
        links, peers, claim = self._links, self._evidence.peers, self._claim
        votes = peers.votes(self._nodes, claim.subjects, 2 * claim.relations, claim.objects)
        factual = np.flatnonzero(votes.traits < len(peers.codes))
        if not len(factual):
            return
        at = factual[(side * votes.lift[factual]).argmax()]
        step, shared = divmod(int(peers.codes[votes.traits[at]]), links.size)
        holding = self._edges(shared, step ^ 1)
        others = holding[links.targets[holding] != self._subject]
        theirs = np.flatnonzero(
            (links.steps == self._step) & np.isin(links.sources, links.targets[others])
        )
        if not len(theirs):
            return
        value = self._object if side > 0 else int(np.bincount(links.targets[theirs]).argmax())
        among, having = len(set(links.sources[theirs])), theirs[links.targets[theirs] == value]
        # What most others have tells against the claim only if there is room for one value.
        relation = self._graph.relations[self._relation]
        rivalled = 2 * len(having) > among and relation.count < 1.1 * relation.subject_count
        if side < 0 and (not rivalled or step == self._step):
            if votes.lift[at] > -_TELLING_ABSENCE or np.isfinite(self._nodes.numbers[self._object]):
                return
            value, having = self._object, theirs[links.targets[theirs] == self._object]
        who = f"{len(having):,} of the {among:,} others" if among > 1 else "the other one"
        verb = "have" if among > 1 else "has" if len(having) else "does not have"
        trait = f"{self._worded(step)} {self._name(shared)}"
        text = f"{who} with {trait} {verb} {self._label} {self._name(value)}"
        cited = np.r_[np.setdiff1d(holding, others), having[:_PEERS_CITED]]
        yield Reason(side * votes.lift[at], text, links.facts[cited].tolist())

    def _amounts(self) -> Iterator[Reason]:
        claim, count = self._claim, self._links.step_count
        claimed = self._nodes.numbers[claim.objects]
        found = self._evidence.amounts.surprises(self._relation, claim.subjects, claimed)
        for forecast, sharpness, distances, _ in found.values():
            if not distances[0] > _FAR:
                continue
            expected = float(
                np.exp(forecast.expected[0]) if forecast.logarithmic else forecast.expected[0]
            )
            ways = [[c // count - 1, c % count] if c >= count else [c] for c in forecast.columns]
            basis = " and ".join(" → ".join(map(self._worded, way)) for way in ways)
            text = f"going by {basis}, it would be" if ways else f"a typical {self._label} is"
            cited = [self._links.facts[self._edges(self._subject, way[0])] for way in ways]
            strength = 1 + np.log(min(distances[0], 50)) + 0.2 * sharpness
            facts = [int(fact) for each in cited for fact in each]
            yield Reason(strength, f"{text} about {self._amount(expected)}", facts)

    def _amount(self, number: float) -> str:
        if self._graph.relations[self._relation].type is ValueType.DATE:
            return date.fromordinal(int(np.clip(number, 1, date.max.toordinal()))).isoformat()
        return f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}"

    def _oddities(self) -> Iterator[Reason]:
        links, claim, counts = self._links, self._claim, self._evidence.counts
        name = self._name(self._object)
        likeness, meant = counts.misspelling(self._nodes, claim)
        if likeness[0] >= 0.8:
            facts = links.facts[self._edges(meant[0], self._step + 1)][:_PEERS_CITED].tolist()
            yield Reason(10, f"it may be a misspelling of {self._name(meant[0])}", facts)
        fit = counts.features(self._nodes, claim.objects, 2 * claim.relations + 1)
        if not fit["none"][0]:
            return
        if (rarity := -fit["shape"][0]) > 3.5:
            yield Reason(rarity - 2, f"{name} is not written like the other values", [])
        uses = np.flatnonzero((links.sources == self._object) & (links.steps % 2 == 1))
        if len(uses) and not np.isfinite(self._nodes.numbers[self._object]):
            step = int(np.bincount(links.steps[uses]).argmax())
            text = (
                f"elsewhere {name} is a value of {self._worded(step - 1)}, never of {self._label}"
            )
            if self._worded(step - 1) != self._label:
                facts = links.facts[self._edges(self._object, step)][:_PEERS_CITED].tolist()
                yield Reason(1 - fit["singles"][0], text, facts)
