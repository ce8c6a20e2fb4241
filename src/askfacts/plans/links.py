"""Batched, remembered reads of a store."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from askfacts.facts import Node, Relation, Step, Thing, Undecided, ValueType
from askfacts.plans.algebra import Path
from askfacts.plans.results import thing_ids
from askfacts.store.interface import FactReader

type Edges = Mapping[Node, Sequence[Node]]


class Links:
    """Asks the store for each (node, step) at most once."""

    def __init__(self, store: FactReader) -> None:
        self.store = store
        self.schema = store.schema()
        self._edges: dict[Step, dict[Node, Sequence[Node]]] = {}
        self._whole: set[Step] = set()
        self._things: dict[Node, Thing] = {}
        self._kinds: dict[str, list[Node]] = {}

    def relation(self, step: Step) -> Relation:
        relation = self.schema.relations[step.relation]
        if relation.undecided:
            raise Undecided(relation.undecided)
        return relation

    def type_after(self, start: ValueType, path: Path) -> ValueType:
        return self.schema.type_after(path[-1]) if path else start

    def edges(self, nodes: Collection[Node], start: ValueType, step: Step) -> Edges:
        """Where the step leads from these nodes, and from any others already read."""
        relation = self.relation(step)
        # Without this, the number 7 could be followed as if it were thing 7.
        if start is not (relation.type if step.inverse else ValueType.THING):
            return {}
        known = self._edges.setdefault(step, {})
        if step in self._whole:
            return known
        missing = [node for node in nodes if node not in known]
        if not missing:
            return known
        sources = relation.object_count if step.inverse else relation.subject_count
        # For most of a relation, one scan is cheaper than many look-ups.
        whole = len(missing) > max(sources // 2, 16)
        found: dict[Node, list[Node]] = {}
        for node, target in self.store.follow(None if whole else missing, step):
            found.setdefault(node, []).append(target)
        for targets in found.values():
            if len(targets) > 1:
                targets.sort(key=lambda target: (isinstance(target, str), target))
        if whole:
            self._whole.add(step)
        else:
            known.update(dict.fromkeys(missing, ()))
        known.update(found)
        return known

    def along(self, nodes: Collection[Node], start: ValueType, path: Path) -> list[Edges]:
        """The edges of each step of a path, for `reach`."""
        route: list[Edges] = []
        for step in path:
            nodes = reach(nodes, route[-1:])
            route.append(self.edges(nodes, start, step))
            start = self.schema.type_after(step)
        return route

    def closure(self, nodes: Collection[Node], start: ValueType, step: Step) -> list[Node]:
        """Everything one or more steps away, nearest first."""
        seen: dict[Node, None] = {}
        while True:
            reached = reach(nodes, [self.edges(nodes, start, step)])
            nodes = [node for node in reached if node not in seen]
            if not nodes:
                return list(seen)
            seen.update(dict.fromkeys(nodes))
            start = self.schema.type_after(step)

    def things(self, nodes: Iterable[Node]) -> Mapping[Node, Thing]:
        if missing := thing_ids({node for node in nodes if node not in self._things}):
            self._things.update(self.store.things(missing).items())
        return self._things

    def members(self, kind: str) -> list[Node]:
        if kind not in self._kinds:
            self._kinds[kind] = [*sorted(self.store.select(kind))]
        return self._kinds[kind]

    def of_kind(self, nodes: Collection[Node], kind: str) -> set[Node]:
        kinds = self.schema.kinds
        if kind in self._kinds or kinds[kind].count < 10 * len(nodes):
            return set(self.members(kind)).intersection(nodes)
        family, things = set(self.schema.family(kind)), self.things(nodes)
        return {n for n in nodes if n in things and family.intersection(things[n].kinds)}


def reach(nodes: Collection[Node], route: Iterable[Edges]) -> Collection[Node]:
    """The distinct nodes at the end of a route, in the order they are met."""
    for edges in route:
        nodes = {target: None for node in nodes for target in edges.get(node, ())}
    return nodes
