"""The shortest chains of links between two sets of things."""

from collections.abc import Collection, Iterator

from askfacts.facts import Fact, Node, Step, ValueType
from askfacts.plans.links import Links
from askfacts.plans.results import thing_ids

# Longer chains join almost any two things, and explain nothing.
LONGEST_CHAIN = 4

type Hop = tuple[Node, Step, Node]
type Chain = tuple[Hop, ...]


class _Search:
    """One side of a breadth-first search from both ends."""

    def __init__(self, starts: Collection[Node]) -> None:
        self.arrivals: dict[Node, list[Hop]] = {node: [] for node in starts}
        self.frontier = list(starts)

    def grow(self, links: Links) -> None:
        fresh: dict[Node, list[Hop]] = {}
        for step in sorted(links.store.steps(thing_ids(self.frontier))):
            relation = links.schema.relations.get(step.relation)
            if relation is None or relation.type is not ValueType.THING or relation.undecided:
                continue
            if not relation.stated:
                continue
            edges = links.edges(self.frontier, ValueType.THING, step)
            for node in self.frontier:
                for target in edges.get(node, ()):
                    if target not in self.arrivals:
                        fresh.setdefault(target, []).append((node, step, target))
        self.arrivals.update(fresh)
        self.frontier = list(fresh)

    def chains_to(self, node: Node) -> Iterator[Chain]:
        if not self.arrivals[node]:
            yield ()
        for hop in self.arrivals[node]:
            yield from ((*chain, hop) for chain in self.chains_to(hop[0]))


def _is_stated(links: Links, hop: Hop) -> bool:
    start, (key, inverse), end = hop
    if not links.schema.relations[key].entailed:
        return True
    fact = Fact(int(end), key, start) if inverse else Fact(int(start), key, end)
    return bool(links.store.origins([fact])[0])


def chains(links: Links, starts: Collection[Node], ends: Collection[Node]) -> list[Chain]:
    """Every shortest chain, those with the fewest steps taken backwards first."""
    outward, inward = _Search(starts), _Search(set(ends).difference(starts))
    for _ in range(LONGEST_CHAIN):
        if not (outward.frontier and inward.frontier):
            break
        min(outward, inward, key=lambda side: len(side.frontier)).grow(links)
        found = [
            (*out, *((to, step.reverse(), node) for node, step, to in reversed(back)))
            for middle in outward.frontier
            if middle in inward.arrivals
            for out in outward.chains_to(middle)
            for back in inward.chains_to(middle)
        ]
        # Beside each entailed link is a stated one, which says it more exactly.
        found = [chain for chain in found if all(_is_stated(links, hop) for hop in chain)]
        if found:
            return sorted(found, key=lambda chain: sum(hop[1].inverse for hop in chain))
    return []
