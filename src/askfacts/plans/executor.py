"""Exact execution of plans."""

from dataclasses import replace
from datetime import date

from askfacts.facts import Fact, Node, ThingId, ValueType
from askfacts.plans import measures
from askfacts.plans.algebra import (
    All,
    Attribute,
    Calculate,
    Combine,
    Compare,
    Condition,
    Each,
    Exists,
    Figures,
    Follow,
    Group,
    InUnit,
    Path,
    Plan,
    Related,
    SetPlan,
    Tabulate,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.links import reach
from askfacts.plans.pushdown import Pushdown
from askfacts.plans.related import chains
from askfacts.plans.results import Members, Result
from askfacts.plans.sampling import Sample
from askfacts.plans.scalars import calculate, is_number, sort_key, tidy, within
from askfacts.plans.scanning import Many, Scanner, ScanningConditions
from askfacts.plans.wording import Wording
from askfacts.store.interface import FactReader
from askfacts.text.units import convert


class Executor:
    """Runs plans, remembering every sub-plan and read: make a new one after the store changes.

    Filters and totals over a kind with at least `large` members are worked out on the store's
    arrays, or else left to its engine.
    """

    def __init__(self, store: FactReader, today: date | None = None, large: int = 5000) -> None:
        self.store = store
        self._links = Scanner(store, large)
        self._conditions = ScanningConditions(self._links, self.run, today or date.today())
        self._pushdown = Pushdown(self._links, self.run, large)
        self._wording = Wording(store)
        self._results: dict[Plan, Result] = {}
        self._sets: dict[SetPlan, Members] = {}

    def run(self, plan: Plan) -> Result:
        """Raises `Undecided` if the plan reads a relation whose values are not settled."""
        if (result := self._results.get(plan)) is None:
            result = self._results[plan] = self._run(plan)
        return result

    def evidence(self, plan: Plan, limit: int = 100) -> tuple[list[Fact], int]:
        """The first facts that support the plan's result, in path order, and how many there are."""
        return Sample(self._conditions, self._members, limit).first(plan)

    def _run(self, plan: Plan) -> Result:
        match plan:
            case Total():
                return self._total(plan)
            case Calculate(operator, left, right):
                a, b = self.run(left), self.run(right)
                if len(a.members) != 1 or len(b.members) != 1:
                    return Result(ValueType.NUMBER, [])
                if operator == "=":
                    return Result(ValueType.BOOLEAN, [a.members == b.members])
                if operator == "<" or operator == ">":
                    keys = sort_key(a.members[0], a.type), sort_key(b.members[0], a.type)
                    low, high = keys if operator == "<" else keys[::-1]
                    return Result(ValueType.BOOLEAN, [] if None in keys else [low < high])
                number = calculate(operator, a.members[0], b.members[0], (a.type, b.type))
                if number is None:
                    return Result(ValueType.NUMBER, [])
                return Result(ValueType.NUMBER, [abs(number) if operator == "-" else number])
            case InUnit(source, old, new):
                numbers = (convert(n, old, new) for n in self.run(source).members if is_number(n))
                return Result(ValueType.NUMBER, [tidy(n) for n in numbers if n is not None])
            case Tabulate(source, columns):
                members = self._members(source)
                types, rows_of = measures.tabulate(self._links, members, columns)
                return self._table(plan, types, [r for n in members.nodes for r in rows_of(n)])
            case Figures(totals):
                results = [self.run(total) for total in totals]
                row = tuple(next(iter(result.members), None) for result in results)
                return self._table(plan, [result.type for result in results], [row])
            case Exists(source):
                return Result(ValueType.BOOLEAN, [bool(self._members(source).nodes)])
            case Related(left, right):
                ends, starts = self._members(left), self._members(right)
                if not (starts.type is ends.type is ValueType.THING):
                    return Result(ValueType.TEXT, [])
                # From right to left, so that "A is B's father" comes before "B is A's son".
                found = chains(self._links, starts.nodes, ends.nodes)
                paths = dict.fromkeys(tuple(step for _, step, _ in chain) for chain in found)
                return Result(ValueType.TEXT, [*dict.fromkeys(map(self._wording.chain, paths))])
        members = self._members(plan)
        return Result(members.type, list(members.nodes))

    def _total(self, plan: Total) -> Result:
        if (pushed := self._pushdown.total(plan)) is not None:
            return Result(ValueType.NUMBER, [pushed])
        members, function, what = self._members(plan.source), plan.function, plan.measure
        if (scanned := self._links.total(members, function, what)) is not None:
            return Result(ValueType.NUMBER, scanned)
        if function in ("min", "max"):
            members = self._links.leaders(members, what, 1, function == "max")
        return Result(*measures.total(self._links, members, function, what))

    def _table(
        self, plan: Tabulate | Figures, types: list[ValueType], rows: list[measures.Row]
    ) -> Result:
        first = [row[0] for row in rows if row[0] is not None]
        return Result(types[0], first, self._wording.columns(plan), types, rows)

    def _members(self, plan: SetPlan) -> Members:
        if (members := self._sets.get(plan)) is None:
            members = self._sets[plan] = self._find(plan)
        return members

    def _find(self, plan: SetPlan) -> Members:
        match plan:
            case Things(ids):
                return Members(ValueType.THING, [*dict.fromkeys(ids)])
            case All(kind):
                return Members(ValueType.THING, self._links.members(kind))
            case Follow():
                return self._follow(plan)
            case Where(source, condition):
                selection = self._pushdown.selection(plan)
                if not selection or not selection.tests:
                    return self._where(self._members(source), condition)
                selected = self.store.select(selection.kind, selection.tests)
                members = Members(ValueType.THING, [*sorted(selected)])
                for rest in selection.rest:
                    members = self._where(members, rest)
                return members
            case Combine(operator, left, right):
                return _combine(operator, self._members(left), self._members(right))
            case Top(source):
                if (extreme := self._pushdown.extreme(plan)) is not None:
                    return Members(ValueType.THING, extreme)
                members = self._members(source)
                members = self._links.leaders(members, plan.measure, plan.k, plan.descending)
                return members.only(measures.rank(self._links, members, plan))
            case Each(top, key):
                members, parts = self._members(top.source), self._members(Group(top.source, key))
                each = (members.only(parts.rows_of(node)) for node in parts.nodes)
                best = (node for rows in each for node in measures.rank(self._links, rows, top))
                return members.only(dict.fromkeys(best))
            case Group(source, key, by):
                rows = self._members(source)
                kind, keys = measures.measure(self._links, rows, Attribute(key))
                groups: dict[Node, list[Node]] = {}
                for row in rows.nodes:
                    values = keys.get(row, ())
                    for value in within(values, by) if by else values:
                        groups.setdefault(value, []).append(row)
                nodes = sorted(groups, key=str) if by else list(groups)
                return Members(kind, nodes, groups=groups, row_type=rows.type)

    def _follow(self, plan: Follow) -> Members:
        source, step = self._members(plan.source), plan.step
        kind = self._links.schema.type_after(step)
        edges = self._links.edges(source.nodes, source.type, step)
        if kind is not ValueType.THING:
            stated = [(n, step.relation, v) for n in source.nodes for v in edges.get(n, ())]
            return Members(kind, [*dict.fromkeys([value for _, _, value in stated])], stated)
        if plan.transitive:
            return Members(kind, self._links.closure(source.nodes, source.type, step))
        nodes = reach(source.nodes, [edges])
        named, path = _chain(plan)
        if path == tuple(step.reverse() for step in reversed(path)):
            return Members(kind, [node for node in nodes if node not in named])
        return Members(kind, list(nodes))

    def _where(self, members: Members, condition: Condition) -> Members:
        nodes = self._conditions.passing(members, condition)
        match condition:
            case Compare(Attribute(path), "=", Follow() as operand):
                named, followed = _chain(operand)
                if path == followed and members.type is ValueType.THING:
                    nodes = [node for node in nodes if node not in named]
        return replace(members, nodes=nodes) if isinstance(nodes, Many) else members.only(nodes)


def _chain(plan: SetPlan) -> tuple[frozenset[ThingId], Path]:
    """The named things that a set is reached from, if any, and the steps taken from them."""
    match plan:
        case Things(ids):
            return frozenset(ids), ()
        case Follow(source, step):
            named, path = _chain(source)
            return named, (*path, step)
        case Where(source) | Top(source) | Combine("without", source):
            return _chain(source)
        case Combine(operator, left, right):
            (ours, our_path), (theirs, their_path) = _chain(left), _chain(right)
            if our_path == their_path:
                return ours | theirs, our_path
            if operator == "and":
                return (ours, our_path) if ours else (theirs, their_path)
    return frozenset(), ()


def _combine(operator: str, left: Members, right: Members) -> Members:
    if left.type is not right.type:
        # A set holds one type, so no union of these exists, and they share no member.
        return left if operator == "without" else left.only(())
    if operator != "or":
        others, wanted = set(right.nodes), operator == "and"
        return left.only(node for node in left.nodes if (node in others) is wanted)
    nodes = [*dict.fromkeys(left.nodes + right.nodes)]
    if left.stated is not None and right.stated is not None:
        return Members(left.type, nodes, [*dict.fromkeys(left.stated + right.stated)])
    if left.groups is None or right.groups is None or left.row_type is not right.row_type:
        return Members(left.type, nodes)
    merged: dict[Node, dict[Node, None]] = {node: {} for node in nodes}
    for side in (left, right):
        for node in side.nodes:
            merged[node].update(dict.fromkeys(side.rows_of(node)))
    groups = {node: list(rows) for node, rows in merged.items()}
    return Members(left.type, nodes, groups=groups, row_type=left.row_type)
