"""False claims to learn from, made by spoiling facts in the ways that data goes wrong."""

from contextlib import suppress
from datetime import date

import numpy as np

from askfacts.facts import ValueType
from askfacts.verify.graph import Graph, Triples
from askfacts.verify.nodes import End, Nodes
from askfacts.verify.vectorised import Flags, Floats, Ints

# How often each way is taken. A link: another fact's end, another end that the relation has had,
# a thing of the same kind, any thing.
_LINK_WAYS = (0.3, 0.35, 0.2, 0.15)
# A value: another row's, another distinct one, one from elsewhere in the row, a slip in typing.
_VALUE_WAYS = (0.4, 0.2, 0.1, 0.3)


class Pools:
    """Items in groups, to be drawn at random from a given group."""

    def __init__(self, groups: Ints, items: Ints, distinct: bool = False) -> None:
        if distinct:
            size = items.max(initial=0) + 1
            groups, items = np.divmod(np.unique(groups * size + items), size)
        order = groups.argsort(kind="stable")
        self._groups, self._items = groups[order], items[order]

    def draw(self, groups: Ints, random: np.random.Generator) -> Ints:
        """Every group asked for must have an item."""
        starts, ends = (np.searchsorted(self._groups, groups, side) for side in ("left", "right"))
        return np.asarray(self._items[random.integers(starts, ends)])


def subject_chances(facts: Triples, relations: int) -> Floats:
    """Bernoulli sampling: how often to replace each relation's subject.

    It is a / (a + b), with a objects for each subject and b subjects for each object.
    """
    subjects, objects = (
        np.bincount(np.unique(ends * relations + facts.relations) % relations, minlength=relations)
        for ends in (facts.subjects, facts.objects)
    )
    return np.asarray(objects / np.maximum(subjects + objects, 1))


class Spoiler:
    def __init__(self, graph: Graph, random: np.random.Generator) -> None:
        self._graph, self._random = graph, random
        subjects, relations, objects = graph.facts
        steps, ends = np.r_[2 * relations, 2 * relations + 1], np.r_[objects, subjects]
        self._links = np.array([relation.type is ValueType.THING for relation in graph.relations])
        self._stated, self._distinct = Pools(steps, ends), Pools(steps, ends, distinct=True)
        nodes, valued = np.arange(len(graph.nodes)), ~self._links[relations]
        self._kin = Pools(graph.kinds, nodes)
        self._things = nodes[graph.kinds >= 0]
        self._rows = Pools(subjects[valued], objects[valued])
        # A wrong value is the usual error, so subjects are replaced half as often as in R-MeN.
        self._backward = 0.5 * subject_chances(graph.facts, len(graph.relations)) * self._links

    def spoil(self, facts: Triples) -> tuple[Nodes, Triples, Flags]:
        """A claim for each fact, the nodes that they number, and whether each is really false."""
        graph, random = self._graph, self._random
        links = self._links[facts.relations]
        back = random.random(facts.size) < self._backward[facts.relations]
        steps, old = 2 * facts.relations + back, np.where(back, facts.subjects, facts.objects)
        ways = np.where(
            links, *(random.choice(4, facts.size, p=p) for p in (_LINK_WAYS, _VALUE_WAYS))
        )
        new = np.where(
            ways == 0, self._stated.draw(steps, random), self._distinct.draw(steps, random)
        )
        kin, anything, astray, slipped = (
            (links == link) & (ways == way) for link in (True, False) for way in (2, 3)
        )
        new[kin] = self._kin.draw(graph.kinds[old[kin]], random)
        new[anything] = random.choice(self._things, anything.sum())
        new[astray] = self._rows.draw(facts.subjects[astray], random)
        nodes, new[slipped] = graph.place([self._slip(graph.nodes.ends[n]) for n in old[slipped]])
        subjects, objects = np.where(back, new, facts.subjects), np.where(back, facts.objects, new)
        claims = Triples(subjects, facts.relations, objects)
        return nodes, claims, ~graph.holds(claims)

    def _slip(self, end: End) -> End:
        random = self._random
        if end.identity.startswith("date "):
            years = random.choice([-100, -10, -1, 1, 10, 100])
            with suppress(ValueError, OverflowError):  # past the calendar's end
                day = date.fromordinal(int(end.number + 365 * years)).isoformat()
                spelling = end.identity.removeprefix("date ")
                return End.value((day + spelling[10:])[: len(spelling)], ValueType.DATE)
        elif np.isfinite(end.number):
            factor = float(random.choice([-1, 0.01, 0.1, 0.1, 10, 10, 100, 1000]))
            return End.value(float(f"{end.number * factor:.12g}"), ValueType.NUMBER)
        elif len(text := end.text) > 2:
            at = random.integers(1, len(text) - 1)
            head, this, following, rest = text[:at], text[at], text[at + 1], text[at + 2 :]
            middles = (following, this + this + following, following + this)
            return End.value(head + middles[random.integers(3)] + rest, ValueType.TEXT)
        return end
