"""The facts behind a result, worked out backwards from the members that are in it."""

from collections.abc import Callable, Collection, Iterator
from typing import cast

from askfacts.facts import Fact, Node, Period, Step, ThingId, ValueType
from askfacts.plans.algebra import (
    All,
    Arithmetic,
    Attribute,
    Calculate,
    Combine,
    Compare,
    Condition,
    Each,
    Either,
    Exists,
    Figures,
    Follow,
    Group,
    InUnit,
    Measure,
    Not,
    OfKind,
    Path,
    Plan,
    Related,
    SetPlan,
    Summary,
    Tabulate,
    Things,
    Top,
    Total,
    ValidAt,
    Where,
)
from askfacts.plans.conditions import Conditions, measure_of
from askfacts.plans.links import reach
from askfacts.plans.measures import measure
from askfacts.plans.related import chains
from askfacts.plans.results import Members, thing_ids


def _fact(node: Node, step: Step, target: Node) -> Fact:
    subject, value = (target, node) if step.inverse else (node, target)
    return Fact(cast(ThingId, subject), step.relation, value)


class Evidence:
    def __init__(self, conditions: Conditions, members: Callable[[SetPlan], Members]) -> None:
        self.conditions = conditions
        self.links = conditions.links
        self.members = members

    def of(self, plan: Plan) -> list[Fact]:
        """The facts in path order, perhaps with repeats."""
        match plan:
            case Total(function, source, what):
                members = self.members(source)
                if function in ("min", "max"):
                    return self._extreme(plan, members) or self.of(source)
                facts = [*self._support(source, members), *self._measured(members, what)]
                return facts or self.of(source)
            case Calculate(_, left, right):
                return self.of(left) + self.of(right)
            case Tabulate(source, columns):
                members = self.members(source)
                facts = list(self._support(source, members))
                facts += (fact for what in columns for fact in self._measured(members, what))
                return facts or self.of(source)
            case Figures(totals):
                return [fact for total in totals for fact in self.of(total)]
            case Exists(source) | InUnit(source):
                return self.of(source)
            case Related(left, right):
                starts, ends = self.members(right), self.members(left)
                if not (starts.type is ends.type is ValueType.THING):
                    return []
                found = chains(self.links, starts.nodes, ends.nodes)
                return [_fact(*hop) for chain in found for hop in chain]
        members = self.members(plan)
        if not members.nodes:
            return self._looked_at(plan)
        return list(self._support(plan, members)) or self._introductions(members)

    def _extreme(self, plan: Total, members: Members) -> list[Fact]:
        best = set(self.conditions.run(plan).members)
        values = measure(self.links, members, plan.measure).values
        holders = members.only(n for n in members.nodes if best.intersection(values.get(n, ())))
        return [*self._support(plan.source, holders), *self._measured(holders, plan.measure, best)]

    def _looked_at(self, plan: SetPlan) -> list[Fact]:
        """For an empty set, the facts about the last members that there were."""
        match plan:
            case Where(source, condition):
                members = self.members(source)
                if members.nodes:
                    facts = [*self._support(source, members), *self._tested(members, condition)]
                    return facts or self.of(source)
                return self.of(source)
            case Follow(source, step):
                # The step may have led back to the start alone, which is left out.
                return self.of(source) + list(self._trace(self.members(source), (step,)))
            case Top(source) | Group(source) | Each(Top(source)):
                return self.of(source)
            case Combine(_, left, right):
                return self.of(left) + self.of(right)
        return []

    def _support(self, plan: SetPlan, wanted: Members) -> Iterator[Fact]:
        """The facts that put these members in the set."""
        if not wanted.nodes:
            return
        match plan:
            case Things() | All():
                pass
            case Follow(source, step, transitive):
                yield from self._followed(source, step, transitive, set(wanted.nodes))
            case Where(source, condition):
                yield from self._support(source, wanted)
                yield from self._tested(wanted, condition, passed=True)
            case Combine(operator, left, right):
                for side in (left,) if operator == "without" else (left, right):
                    members = self.members(side)
                    present = set(members.nodes)
                    shared = members.only(node for node in wanted.nodes if node in present)
                    yield from self._support(side, shared)
            case Top(source, what):
                yield from self._support(source, wanted)
                yield from self._measured(wanted, what)
            case Each(top, key):
                yield from self._support(top, wanted)
                yield from self._trace(wanted, key)
            case Group(source, key, by):
                rows = self.members(source).only(wanted.rows().nodes)
                yield from self._support(source, rows)
                yield from self._trace(rows, key, None if by else set(wanted.nodes))

    def _followed(
        self, source: SetPlan, step: Step, transitive: bool, wanted: set[Node]
    ) -> Iterator[Fact]:
        starts = self.members(source)
        nodes = starts.nodes
        if transitive and self.links.relation(step).type is ValueType.THING:
            nodes = [*dict.fromkeys(nodes + self.links.closure(nodes, starts.type, step))]
            wanted |= set(self.links.closure(wanted, starts.type, step.reverse()))
        edges = self.links.edges(nodes, starts.type, step)
        hops = [(node, to) for node in nodes for to in edges.get(node, ()) if to in wanted]
        used = {node for node, _ in hops}
        yield from self._support(source, starts.only(n for n in starts.nodes if n in used))
        yield from (_fact(node, step, to) for node, to in hops)

    def _tested(
        self, members: Members, condition: Condition, passed: bool = False
    ) -> Iterator[Fact]:
        """What the condition reads of these members: if they `passed`, only what let them."""
        match condition:
            case OfKind():
                pass
            case Not(inner):
                yield from self._tested(members, inner)
            case Either(left, right):
                for side in (left, right):
                    some = members.only(self.conditions.passing(members, side))
                    yield from self._tested(some if passed else members, side, passed)
            case ValidAt(start, end):
                yield from self._trace(members, (start,))
                yield from self._trace(members, (end,))
            case _:
                ends = self.conditions.passing_values(members, condition)[1] if passed else None
                yield from self._measured(members, measure_of(condition), ends)
                if isinstance(condition, Compare) and members.nodes:
                    yield from self._operand(members, condition, ends)

    def _operand(self, members: Members, compare: Compare, ends: set[Node] | None) -> list[Fact]:
        match compare.operand:
            case str() | int() | float() | Period() | Things() | All():
                return []
            case Attribute() | Arithmetic() | Summary() as what:
                return list(self._measured(members, what))
            case Follow() | Where() | Combine() | Top() as plan if compare.comparison == "=":
                operands = self.members(plan)
                matched = operands.only(n for n in operands.nodes if n in (ends or ()))
                return list(self._support(plan, matched if matched.nodes else operands))
            case other:
                return self.of(other)

    def _measured(
        self, members: Members, what: Measure, ends: Collection[Node] | None = None
    ) -> Iterator[Fact]:
        match what:
            case Attribute(path):
                yield from self._trace(members, path, ends)
            case Arithmetic(_, left, right):
                yield from self._measured(members, left)
                yield from self._measured(members, right)
            case Summary(_, path, of, over_group):
                starts = members.rows() if over_group else members
                yield from self._trace(starts, path)
                if of is not None:
                    if path:
                        route = self.links.along(starts.nodes, starts.type, path)
                        kind = self.links.type_after(starts.type, path)
                        starts = Members(kind, list(reach(starts.nodes, route)))
                    yield from self._measured(starts, of)

    def _trace(
        self, members: Members, path: Path, ends: Collection[Node] | None = None
    ) -> Iterator[Fact]:
        """The facts on the way from the members to the path's end, or to these ends of it."""
        nodes: Collection[Node] = members.nodes
        layers = []
        for edges in self.links.along(nodes, members.type, path):
            layers.append([(node, to) for node in nodes for to in edges.get(node, ())])
            nodes = reach(nodes, [edges])
        for layer in reversed(layers):
            if ends is not None:
                layer[:] = [hop for hop in layer if hop[1] in ends]
            ends = {node for node, _ in layer}
        for step, layer in zip(path, layers, strict=True):
            yield from (_fact(node, step, to) for node, to in layer)

    def _introductions(self, members: Members) -> list[Fact]:
        """One fact about each thing, its name if it has one, to cite the row that holds it."""
        if members.type is not ValueType.THING:
            return []
        schema = self.links.schema
        naming = {key: 1 for kind in schema.kinds.values() for key in kind.keys}
        naming |= {key: 0 for kind in schema.kinds.values() for key in kind.names}
        found: dict[Node, Fact] = {}
        left = members.nodes
        while left:
            # A sample finds the relations that most of a large set shares, at little cost.
            sample = left[:200]
            steps = [
                step
                for step in self.links.store.steps(thing_ids(sample))
                if step.relation in schema.relations
                and not schema.relations[step.relation].undecided
            ]
            steps.sort(key=lambda step: (step.inverse, naming.get(step.relation, 2), step))
            for step in steps:
                edges = self.links.edges(left, ValueType.THING, step)
                found.update({n: _fact(n, step, edges[n][0]) for n in left if edges.get(n)})
                left = [node for node in left if node not in found]
            tried = set(sample)
            left = [node for node in left if node not in tried]
        return [found[node] for node in members.nodes if node in found]
