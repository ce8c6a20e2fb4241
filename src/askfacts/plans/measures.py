"""Each member's values of a measure, aggregates over them, ranks and table rows."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import product
from operator import itemgetter
from statistics import median
from typing import Any

from askfacts.facts import Node, Step, ValueType
from askfacts.plans.algebra import Arithmetic, Attribute, Function, Measure, Path, Summary, Top
from askfacts.plans.links import Edges, Links, reach
from askfacts.plans.results import Column, Members
from askfacts.plans.scalars import add_up, calculate, sort_key, tidy

type Row = tuple[Node | None, ...]


def measure(links: Links, members: Members, what: Measure) -> Column:
    match what:
        case Attribute(path):
            kind = links.type_after(members.type, path)
            route = links.along(members.nodes, members.type, path)
            if len(route) == 1:
                return Column(kind, route[0])
            return Column(kind, {node: list(reach((node,), route)) for node in members.nodes})
        case Arithmetic(operator, left, right):
            (left_type, right_type), rows = tabulate(links, members, (left, right))
            values: dict[Node, list[Node]] = {}
            for node in members.nodes:
                results = (
                    calculate(operator, a, b, (left_type, right_type))
                    for a, b in rows(node)
                    if a is not None and b is not None
                )
                values[node] = [result for result in results if result is not None]
            return Column(ValueType.NUMBER, values)
        case Summary(function, path, of, over_group):
            starts = members.rows() if over_group else members
            kind, gather = _gatherer(links, starts, path, of)
            return Column(
                _type_of(function, kind),
                {
                    node: _aggregate(
                        links,
                        function,
                        kind,
                        gather(members.rows_of(node) if over_group else [node]),
                    )
                    for node in members.nodes
                },
            )


def total(
    links: Links, members: Members, function: Function, what: Measure
) -> tuple[ValueType, list[Node]]:
    """One aggregate over a whole set: its type, and its value if it has one."""
    if what == Attribute() and members.stated is not None and function != "count":
        kind, values = members.type, [value for _, _, value in members.stated]
    else:
        path, of = (what.path, None) if isinstance(what, Attribute) else ((), what)
        kind, gather = _gatherer(links, members, path, of)
        values = gather(members.nodes)
    return _type_of(function, kind), _aggregate(links, function, kind, values)


def _gatherer(
    links: Links, starts: Members, path: Path, of: Measure | None
) -> tuple[ValueType, Callable[[Collection[Node]], list[Node]]]:
    """The type of an aggregate's input, and a function from some of the starts to that input."""
    route = links.along(starts.nodes, starts.type, path)
    kind = links.type_after(starts.type, path)
    last: Edges
    if of is not None:
        rows = Members(kind, list(reach(starts.nodes, route))) if path else starts
        kind, last = measure(links, rows, of)
    elif path and kind is not ValueType.THING:
        last = route.pop()
    else:
        return kind, lambda nodes: list(reach(nodes, route))
    return kind, lambda nodes: [v for row in reach(nodes, route) for v in last.get(row, ())]


def _type_of(function: Function, kind: ValueType) -> ValueType:
    return kind if function in ("min", "max") else ValueType.NUMBER


def _aggregate(
    links: Links, function: Function, kind: ValueType, values: Sequence[Node]
) -> list[Node]:
    if function == "count" and kind is not ValueType.THING:
        return [len(values)]
    if function in ("count", "distinct"):
        return [len(set(values))]
    if function in ("min", "max"):
        key = sorter(links, kind, values)
        fitting = [value for value in values if key(value) is not None]
        return [(min if function == "min" else max)(fitting, key=key)] if fitting else []
    if kind not in (ValueType.NUMBER, ValueType.BOOLEAN):
        return []
    numbers = [value for value in values if not isinstance(value, str)]
    if not numbers:
        return []
    if function == "median":
        return [tidy(median(numbers))]
    return [add_up(numbers) if function == "sum" else tidy(add_up(numbers) / len(numbers))]


def sorter(links: Links, kind: ValueType, values: Iterable[Node]) -> Callable[[Node], Any]:
    """A sort key for these values, giving None for a stray one. Things sort by name."""
    if kind is not ValueType.THING:
        return lambda value: sort_key(value, kind)
    things = links.things(values)
    return lambda value: things[value].name.casefold()


def rank(links: Links, members: Members, top: Top) -> list[Node]:
    kind, values = measure(links, members, top.measure)
    key = sorter(links, kind, (v for node in members.nodes for v in values.get(node, ())))
    best = max if top.descending else min
    ranked, unranked = [], []
    for node in members.nodes:
        if keys := [k for value in values.get(node, ()) if (k := key(value)) is not None]:
            ranked.append((best(keys), node))
        else:
            unranked.append(node)
    ranked.sort(key=itemgetter(0), reverse=top.descending)
    if top.k is None:
        return [node for _, node in ranked] + unranked
    if top.k < 1 or top.k > len(ranked):
        return [] if top.only_last or top.k < 1 else [node for _, node in ranked]
    cut = ranked[top.k - 1][0]
    sure = 0 if top.only_last else top.k
    return [node for place, (k, node) in enumerate(ranked) if place < sure or k == cut]


def tabulate(
    links: Links, members: Members, measures: Sequence[Measure]
) -> tuple[list[ValueType], Callable[[Node], list[Row]]]:
    """The type of each measure, and a function from a member to its rows.

    Attributes that start with the same steps take them together, as in a join: the product and
    the quantity of an order's lines stay paired.
    """
    bundles: dict[Step | int, list[int]] = {}
    for place, what in enumerate(measures):
        first = what.path[0] if isinstance(what, Attribute) and what.path else place
        bundles.setdefault(first, []).append(place)
    parts = [_bundle(links, members, [measures[p] for p in b]) for b in bundles.values()]
    places = [place for bundle in bundles.values() for place in bundle]
    order = sorted(range(len(places)), key=places.__getitem__)
    types = [kind for kinds, _ in parts for kind in kinds]

    def rows(node: Node) -> list[Row]:
        joined = (sum(cells, ()) for cells in product(*(part(node) for _, part in parts)))
        return [tuple([row[i] for i in order]) for row in joined]

    return [types[i] for i in order], rows


def _bundle(
    links: Links, members: Members, measures: Sequence[Measure]
) -> tuple[list[ValueType], Callable[[Node], list[Row]]]:
    """`tabulate` for one measure, or for attributes that share their first step."""
    blank: list[Row] = [(None,) * len(measures)]
    if len(measures) == 1:
        kind, values = measure(links, members, measures[0])
        return [kind], lambda node: [(value,) for value in values.get(node, ())] or blank
    paths = [what.path for what in measures if isinstance(what, Attribute)]
    kind, edges = measure(links, members, Attribute(paths[0][:1]))
    reached = Members(kind, list(reach(members.nodes, [edges])))
    types, rows = tabulate(links, reached, [Attribute(path[1:]) for path in paths])
    return types, lambda node: [row for to in edges.get(node, ()) for row in rows(to)] or blank
