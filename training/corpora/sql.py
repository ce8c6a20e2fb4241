"""Propose the plans a person might write for a SQL query. Running them tells which are right."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Literal

from sqlglot import exp

from askfacts.plans import algebra as a
from training.catalogue import Catalogue, PlanError, of_kinds
from training.constants import all_of, negated
from training.corpora.joins import Column, Joins, View, terms, view_of
from training.corpora.predicates import Measurer, Predicates

_FUNCTIONS: dict[type, a.Function] = {
    exp.Count: "count",
    exp.Sum: "sum",
    exp.Avg: "mean",
    exp.Min: "min",
    exp.Max: "max",
}
_OPERATORS: dict[type, a.Operator] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}


@dataclass(frozen=True)
class Style:
    """The choices that SQL leaves open. The defaults give the plainest plan."""

    root: int = 0  # which table the plan starts from, by rank
    by_rows: bool = False  # `Group` and `Combine`, rather than `Summary` and conditions
    strict: bool = False  # drop the members that an inner join would drop
    cells: bool = False  # answer with a name or key column, rather than with the things


def proposals(query: exp.Expr, catalogue: Catalogue) -> Iterator[list[a.Plan]]:
    """Batches of equally natural plans, the most natural batch first."""
    failure = None
    seen: set[a.Plan] = set()
    for cells, strict in product((False, True), repeat=2):
        batch = []
        for root, by_rows in product(range(4), (False, True)):
            try:
                plan = convert(query, catalogue, Style(root, by_rows, strict, cells))
            except PlanError as error:
                failure = failure or error
                continue
            if plan not in seen:
                seen.add(plan)
                batch.append(plan)
        yield batch
    if failure and not seen:
        raise failure


def convert(query: exp.Expr, catalogue: Catalogue, style: Style) -> a.Plan:
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        with suppress(PlanError):
            if not style.by_rows:
                first, things = _things(query, catalogue, style)
                return first.present(things, first.attribute_from(first.subject()))
        sides = [convert(side, catalogue, style) for side in (query.this, query.expression)]
        if not isinstance(sides[0], a.SetPlan) or not isinstance(sides[1], a.SetPlan):
            raise PlanError("a set operation on tables")
        return a.Combine(_combination(query), sides[0], sides[1])
    if not isinstance(query, exp.Select):
        raise PlanError("not a SELECT")
    source = query.args.get("from_")
    if source and isinstance(source.this, exp.Subquery) and query.find(exp.Count):
        inner = convert(source.this, catalogue, style)
        counted = inner.source if isinstance(inner, a.Tabulate) else inner
        if isinstance(counted, a.SetPlan):
            return a.Total("count", counted)
    return _Select(query, catalogue, style).plan()


def _combination(query: exp.SetOperation) -> Literal["and", "or", "without"]:
    if isinstance(query, exp.Except):
        return "without"
    return "and" if isinstance(query, exp.Intersect) else "or"


def _things(query: exp.Expr, catalogue: Catalogue, style: Style) -> tuple[_Select, a.SetPlan]:
    """The things that a query's rows are about, with its first SELECT."""
    query = query.unnest()
    if isinstance(query, exp.Select):
        select = _Select(query, catalogue, style)
        return select, select.things(select.subject())
    if not isinstance(query, exp.SetOperation):
        raise PlanError("not a SELECT")
    first, left = _things(query.this, catalogue, style)
    second, right = _things(query.expression, catalogue, style)
    operator = _combination(query)
    if first.subject().kind != second.subject().kind:
        raise PlanError("a set operation on two kinds")
    if operator != "or" and len(first.outputs) == 1 and not first.identifies(first.outputs[0]):
        raise PlanError("different things may share the value")
    kept, others = _conditions(left), _conditions(right)
    if not others or kept is None:
        return first, a.Combine(operator, left, right)
    if operator == "or":
        either = a.Either(all_of(kept), all_of(others)) if kept else None
        return first, a.Where(a.All(first.subject().kind), either) if either else left
    others = [condition for condition in others if condition not in kept] or others
    return first, reduce(a.Where, others if operator == "and" else [negated(all_of(others))], left)


def _conditions(plan: a.SetPlan) -> list[a.Condition] | None:
    """The conditions of a plan that only filters a kind."""
    if isinstance(plan, a.Where) and (before := _conditions(plan.source)) is not None:
        return [*before, plan.condition]
    return [] if isinstance(plan, a.All) else None


def _aggregates(node: exp.Expr) -> bool:
    inside = node.dfs(prune=lambda n: isinstance(n, exp.Query))
    return any(type(part) in _FUNCTIONS for part in inside)


class _Select(Predicates):
    def __init__(self, select: exp.Select, catalogue: Catalogue, style: Style) -> None:
        super().__init__(Joins(select, catalogue))
        self.style = style
        self.outputs = [output.unalias().unnest() for output in select.expressions]
        if any(output.is_star for output in self.outputs):
            raise PlanError("SELECT *")
        group, order, limit = map(select.args.get, ("group", "order", "limit"))
        self.having = terms(select.args.get("having"))
        self.order: exp.Ordered | None = order and order.expressions[0]
        self.limit = int(limit.expression.name) if limit else None
        self.sorting = [self.order.this] if self.order else []
        self.aggregated = any(map(_aggregates, (*self.outputs, *self.having, *self.sorting)))
        # With nothing to aggregate, GROUP BY only says DISTINCT.
        self.keys = self.joins.columns(*group.expressions) if group and self.aggregated else []
        if self.limit and not self.order:
            raise PlanError("LIMIT without ORDER BY")

    def plan(self) -> a.Plan:
        if self.keys:
            return self.grouped()
        view = View(self.joins, self.root())
        rows = self.things(view)
        if self.aggregated:
            return self.figures(rows, view)
        shown = {column.alias for column in self.joins.columns(*self.outputs)}
        if len(shown) == 1:
            alias = shown.pop()
            rows, view = reduce(a.Follow, view.to_rows(alias), rows), View(self.joins, alias)
            self.start = of_kinds([view.kind])
        return self.present(rows, self.attribute_from(view))

    def root(self) -> str:
        def aliases(*nodes: exp.Expr) -> list[str]:
            return [column.alias for column in self.joins.columns(*nodes)]

        finest, shown = self.joins.finest_first(), aliases(*self.outputs)
        tested = [alias for term in self.joins.filters for alias in set(aliases(term))]
        liked = aliases(*self.sorting) if self.limit else []
        if len(set(shown)) != 1:
            liked += finest
        elif not self.aggregated:
            # Two conditions on one table must be met by one row, so its rows are filtered first.
            apart = [t for t in tested if any(s.inverse for s in self.joins.path(shown[0], t))]
            liked += [alias for alias in apart if apart.count(alias) > 1]
        return self.pick([*liked, *shown, *finest])

    def pick(self, aliases: list[str]) -> str:
        ranked = list(dict.fromkeys(aliases))
        if self.style.root >= len(ranked):
            raise PlanError("no more tables to start from")
        return ranked[self.style.root]

    def subject(self) -> View:
        """From the things that the output columns describe."""
        columns = self.joins.columns(*self.outputs)
        if not columns or any(map(_aggregates, self.outputs)):
            raise PlanError("the output describes no things")
        return (
            view_of(self.joins, columns[0])
            if len(columns) == 1
            else View(self.joins, columns[0].alias)
        )

    def things(self, view: View) -> a.SetPlan:
        """The view's things that the clauses keep, in order. Groups are these things."""
        if any(self.key_path(view, key) for key in self.keys[:1]):
            raise PlanError("the groups are not these things")
        rows = self.filtered(view)
        if not self.keys:
            return self.ranked(rows, self.attribute_from(view))
        return self.ranked(rows, self.summary_from(view))

    def filtered(self, view: View) -> a.SetPlan:
        measure = self.attribute_from(view)
        rows: a.SetPlan = a.All(view.kind)
        self.start = of_kinds([view.kind])
        extremes = []
        for term in self.joins.filters:
            if extreme := self.extreme(term, view):
                extremes.append(extreme)
            else:
                rows = reduce(a.Where, self.conditions(term, measure), rows)
        rows = reduce(a.Where, map(a.Has, self.required(view)), rows)
        for by, descending in extremes:
            rows = a.Top(rows, by, descending)
        return rows

    def extreme(self, term: exp.Expr, view: View) -> tuple[a.Measure, bool] | None:
        """`x = (SELECT max(x) …)` asks for the top."""
        if not isinstance(term, exp.EQ) or self.style.by_rows:
            return None
        inner = term.expression.unnest()
        best = inner.expressions[0] if isinstance(inner, exp.Select) else None
        if isinstance(best, exp.Max | exp.Min) and best.this.name.lower() == term.this.name.lower():
            return self.attribute_from(view)(term.this), isinstance(best, exp.Max)
        return None

    def required(self, view: View) -> list[a.Path]:
        """The joins that drop members, and that no other part of the plan takes."""
        used = list(self.joins.filters)
        if not self.style.strict:
            used += [*self.outputs, *self.sorting, *self.having]
        taken = [view.to_cells(column) for column in self.joins.columns(*used)]
        paths = {view.to_rows(alias) for alias in self.joins.kinds}
        if not self.style.strict:
            paths = {p for p in paths if any(step.inverse for step in p) and not self.aggregated}
        return sorted(
            path
            for path in paths
            if path and not any(p[: len(path)] == path for p in (*taken, *paths - {path}))
        )

    def ranked(self, members: a.SetPlan, measure: Measurer) -> a.SetPlan:
        for term in self.having:
            members = reduce(a.Where, self.conditions(term, measure), members)
        if not self.order or (self.aggregated and not self.keys):
            return members
        by = self.nameless(measure(self.order.this))
        return a.Top(members, by, bool(self.order.args.get("desc")), self.limit)

    def key_path(self, view: View, key: Column) -> a.Path:
        """The path to what is grouped: a thing, if the column names or identifies one."""
        path = view.to_cells(key)
        names = self.catalogue.schema.kinds[self.joins.kinds[key.alias]].names
        named = key.step.relation in names and set(names) <= {k.step.relation for k in self.keys}
        return path[:-1] if path and (named or self.identifying(path[-1])) else path

    def grouped(self) -> a.Plan:
        key = next((k for k in self.keys if self.catalogue.is_key(k.step)), self.keys[0])
        owner = view_of(self.joins, key)
        if not self.style.by_rows:
            if not any(map(owner.to_rows, self.joins.kinds)):
                raise PlanError("the groups are not things with rows of their own")
            if any(owner.to_rows(c.alias) for c in self.joins.columns(*self.joins.filters)):
                raise PlanError("the conditions choose the rows of each group")
            self.keys.sort(key=lambda other: other != key)
            return self.present(self.things(owner), self.summary_from(owner))
        view = View(self.joins, self.pick(self.joins.finest_first()))
        path = view.to_cells(key)
        if not self.style.cells:
            path = self.key_path(view, key) or path

        def measure(node: exp.Expr) -> a.Measure:
            if type(node) in _FUNCTIONS:
                return replace(self.summary(node, view, ()), over_group=True)
            reached = self.attribute_from(view)(node)
            if not isinstance(reached, a.Attribute) or reached.path[: len(path)] != path:
                raise PlanError("a column that varies within a group")
            return a.Attribute(reached.path[len(path) :])

        groups = a.Group(self.filtered(view), path)
        self.start = self.catalogue.after(of_kinds([view.kind]), path)
        measurer = self.with_arithmetic(measure)
        return self.present(self.ranked(groups, measurer), measurer)

    def with_arithmetic(self, simple: Measurer) -> Measurer:
        def measure(node: exp.Expr) -> a.Measure:
            node = node.unnest()
            if operator := _OPERATORS.get(type(node)):
                return a.Arithmetic(operator, measure(node.this), measure(node.expression))
            return simple(node)

        return measure

    def attribute_from(self, view: View) -> Measurer:
        def attribute(node: exp.Expr) -> a.Measure:
            if column := self.joins.column(node):
                return a.Attribute(view.to_cells(column))
            raise PlanError(f"{type(node).__name__} is not a stored column")

        return self.with_arithmetic(attribute)

    def summary_from(self, view: View) -> Measurer:
        attribute = self.attribute_from(view)

        def measure(node: exp.Expr) -> a.Measure:
            if type(node) not in _FUNCTIONS:
                return attribute(node)
            counted = self.pick([t for t in self.joins.finest_first() if view.to_rows(t)])
            return self.summary(node, view, view.to_rows(counted))

        return self.with_arithmetic(measure)

    def summary(self, node: exp.Expr, view: View, counted: a.Path) -> a.Summary:
        """An aggregate call; `counted` leads to the rows that `count(*)` counts."""
        function, argument = _FUNCTIONS[type(node)], node.this
        distinct = isinstance(argument, exp.Distinct)
        argument = (argument.expressions[0] if distinct else argument).unnest()
        if function == "count" and not distinct and (argument.is_star or not self.style.strict):
            return a.Summary("count", counted)
        columns = self.joins.columns(argument)
        if not columns:
            raise PlanError("an aggregate of no stored column")
        if not isinstance(argument, exp.Column):
            of = self.attribute_from(View(self.joins, columns[0].alias))(argument)
            return a.Summary(function, view.to_rows(columns[0].alias), of)
        path = view.to_cells(columns[0])
        if function != "count":
            return a.Summary(function, self.to_values(path))
        if distinct and not self.style.cells and not self.key_path(view, columns[0]):
            return a.Summary("count", ())
        return a.Summary("distinct" if distinct else "count", path)

    def figures(self, rows: a.SetPlan, view: View) -> a.Plan:
        def total(node: exp.Expr) -> a.Total:
            if type(node) not in _FUNCTIONS:
                raise PlanError("a column beside an aggregate")
            summary = self.summary(node, view, ())
            if summary.of is not None:
                return a.Total(summary.function, reduce(a.Follow, summary.path, rows), summary.of)
            return a.Total(summary.function, rows, a.Attribute(summary.path))

        first = self.outputs[0]
        extremes = [output for output in self.outputs if isinstance(output, exp.Max | exp.Min)]
        if len(extremes) == 1 and sum(map(_aggregates, self.outputs)) == 1 < len(self.outputs):
            # SQLite fills the other columns from the row that holds the extreme.
            measure = self.attribute_from(view)
            top = a.Top(rows, measure(extremes[0].this), isinstance(extremes[0], exp.Max))
            return self.present(top, lambda node: measure(node.this if node in extremes else node))
        if len(self.outputs) > 1:
            return a.Figures(tuple(map(total, self.outputs)))
        if operator := _OPERATORS.get(type(first)):
            return a.Calculate(operator, total(first.this), total(first.expression))
        return total(first)

    def present(self, members: a.SetPlan, measure: Measurer) -> a.Plan:
        measures = tuple(self.shown(measure(output)) for output in self.outputs)
        if len(measures) == 1 and isinstance(measures[0], a.Attribute):
            return reduce(a.Follow, measures[0].path, members)
        return a.Tabulate(members, measures)

    def shown(self, measure: a.Measure) -> a.Measure:
        if not isinstance(measure, a.Attribute):
            return measure
        cells = a.Attribute(self.to_values(measure.path))
        return cells if self.style.cells else self.nameless(cells, or_key=True)

    def subquery(self, query: exp.Expr) -> a.Plan:
        return convert(query, self.catalogue, replace(self.style, root=0, cells=True))

    def membership(self, measure: a.Measure, query: exp.Expr) -> list[a.Condition]:
        """`x IN (SELECT y …)` is about things where both columns identify the same kind."""
        if not isinstance(measure, a.Attribute):
            return [a.Compare(measure, "=", self.subquery(query))]
        path = measure.path
        path = path[:-1] if path and self.identifying(path[-1]) else path
        with suppress(PlanError):
            inner, things = _things(query, self.catalogue, replace(self.style, root=0))
            same = inner.subject().kind in self.catalogue.after(self.start, path).kinds
            if same and inner.identifies(inner.outputs[0]):
                conditions = None if path else _conditions(things)
                return conditions or [a.Compare(a.Attribute(path), "=", things)]
        return [a.Compare(a.Attribute(self.to_values(measure.path)), "=", self.subquery(query))]
