"""See the tables, columns and joins of one SQL SELECT as a store's kinds, steps and paths."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from askfacts.facts import Step, ValueType
from askfacts.plans.algebra import Path
from training.catalogue import Catalogue, PlanError, of_kinds, slug


class Column(NamedTuple):
    alias: str
    step: Step


def backwards(path: Path) -> Path:
    return tuple(step.reverse() for step in reversed(path))


def direct(path: Path) -> Path:
    """The path less each detour to the rows that link here and back along that same link."""
    steps: list[Step] = []
    for step in path:
        if steps and steps[-1].inverse and steps[-1].reverse() == step:
            steps.pop()
        else:
            steps.append(step)
    return tuple(steps)


def terms(node: exp.Expr | None) -> list[exp.Expr]:
    """The parts that a clause joins with AND."""
    if isinstance(node, exp.Where | exp.Having | exp.Paren):
        return terms(node.this)
    if isinstance(node, exp.And):
        return terms(node.this) + terms(node.expression)
    return [node] if node else []


class Joins:
    def __init__(self, select: exp.Select, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.kinds: dict[str, str] = {}  # alias → kind
        self._edges: dict[tuple[str, str], Path] = {}
        joins = select.args.get("joins", [])
        for clause in (select.args.get("from_"), *joins):
            table = clause and clause.this
            if not isinstance(table, exp.Table) or not (kind := catalogue.kind(table.name)):
                raise PlanError("FROM names no kind")
            self.kinds[table.alias_or_name.lower()] = kind
        clauses = [select.args.get("where"), *(join.args.get("on") for join in joins)]
        self.filters = [
            term
            for clause in clauses
            for term in terms(clause)
            if not isinstance(term, exp.Boolean) and not self._joined(term)
        ]
        self._join_the_rest()

    def column(self, node: exp.Expr) -> Column | None:
        """None for anything else, such as text in double quotes, which SQLite allows."""
        if not isinstance(node, exp.Column):
            return None
        for alias, kind in self.kinds.items():
            if node.table.lower() in ("", alias) or slug(node.table) == slug(kind):
                for relation in self.catalogue.relations(node.name):
                    if kind in relation.subjects and slug(relation.header) == slug(node.name):
                        return Column(alias, Step(relation.key))
        return None

    def columns(self, *nodes: exp.Expr) -> list[Column]:
        """The columns in these expressions, outside their subqueries."""
        inside = (n for node in nodes for n in node.dfs(prune=lambda n: isinstance(n, exp.Query)))
        return list(filter(None, map(self.column, inside)))

    def path(self, start: str, end: str) -> Path:
        path = self._paths(start).get(end)
        if path is None:
            raise PlanError("tables are not joined")
        return path

    def finest_first(self) -> list[str]:
        """The aliases, led by the one that has a row for each row of the join."""
        fan_out = {
            a: sum(s.inverse for p in self._paths(a).values() for s in p) for a in self.kinds
        }
        return sorted(self.kinds, key=fan_out.__getitem__)

    def _paths(self, start: str) -> dict[str, Path]:
        paths: dict[str, Path] = {start: ()}
        for _ in self.kinds:
            for (here, there), edge in self._edges.items():
                if here in paths and there not in paths:
                    paths[there] = paths[here] + edge
        return paths

    def _connect(self, start: str, end: str, path: Path) -> None:
        if end not in self._paths(start):
            self._edges[start, end], self._edges[end, start] = path, backwards(path)

    def _links_to(self, step: Step, alias: str) -> bool:
        return self.kinds[alias] in self.catalogue.schema.relations[step.relation].objects

    def _joined(self, term: exp.Expr) -> bool:
        """Record the term if it is a join condition."""
        if not isinstance(term, exp.EQ):
            return False
        left, right = self.column(term.this), self.column(term.expression)
        if not left or not right or left.alias == right.alias:
            return False
        type_after = self.catalogue.schema.type_after
        if self._links_to(left.step, right.alias):
            self._connect(left.alias, right.alias, (left.step,))
        elif self._links_to(right.step, left.alias):
            self._connect(right.alias, left.alias, (right.step,))
        elif type_after(left.step) is type_after(right.step):
            self._connect(left.alias, right.alias, (left.step, right.step.reverse()))
        return True

    def _join_the_rest(self) -> None:
        """A JOIN with its ON forgotten means the link between its tables."""
        for relation in self.catalogue.schema.relations.values():
            for start, kind in self.kinds.items():
                for end in self.kinds:
                    if kind in relation.subjects and self._links_to(Step(relation.key), end):
                        self._connect(start, end, (Step(relation.key),))


@dataclass(frozen=True)
class View:
    """The join as seen from one table's rows or, if `link` is set, from what they link to."""

    joins: Joins
    alias: str
    link: Step | None = None

    @property
    def kind(self) -> str:
        if self.link is None:
            return self.joins.kinds[self.alias]
        return min(self.joins.catalogue.after(of_kinds([]), (self.link,)).kinds)

    def to_rows(self, alias: str) -> Path:
        return direct(
            backwards((self.link,) if self.link else ()) + self.joins.path(self.alias, alias)
        )

    def to_cells(self, column: Column) -> Path:
        return direct((*self.to_rows(column.alias), column.step))


def view_of(joins: Joins, column: Column) -> View:
    """From the thing that a column is about: the one it links to, or else its own row."""
    linked = joins.catalogue.schema.type_after(column.step) is ValueType.THING
    return View(joins, column.alias, column.step if linked else None)
