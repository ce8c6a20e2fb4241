"""Turn the terms of a SQL WHERE or HAVING clause into conditions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from sqlglot import exp

from askfacts.facts import Step, Value, ValueType
from askfacts.plans import algebra as a
from training.catalogue import PlanError, Scope, of_kinds
from training.constants import all_of, any_of, compare, negated, period, typed
from training.corpora.joins import Joins

Measurer = Callable[[exp.Expr], a.Measure]
_COMPARISONS: dict[type, a.Comparison] = {
    exp.EQ: "=",
    exp.NEQ: "=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}


class Predicates(ABC):
    def __init__(self, joins: Joins) -> None:
        self.joins = joins
        self.catalogue = joins.catalogue
        self.start = of_kinds([])  # what the members being tested or shown are

    @abstractmethod
    def subquery(self, query: exp.Expr) -> a.Plan: ...

    @abstractmethod
    def membership(self, measure: a.Measure, query: exp.Expr) -> list[a.Condition]: ...

    def identifying(self, step: Step) -> bool:
        return self.catalogue.is_key(step) or self.catalogue.is_name(step)

    def identifies(self, node: exp.Expr) -> bool:
        """Whether the column picks out a thing, by linking to it or by its name or key."""
        column = self.joins.column(node)
        linked = column and self.catalogue.schema.type_after(column.step) is ValueType.THING
        return bool(column and (linked or self.identifying(column.step)))

    def to_values(self, path: a.Path) -> a.Path:
        """SQL sees a key where the store sees a thing: go on from the thing to its key."""
        for _ in range(3):  # a key may itself be a link
            kinds = self.catalogue.after(self.start, path).kinds
            kind = self.catalogue.schema.kinds[min(kinds)] if kinds else None
            if kind is None or len(kind.keys or kind.names) != 1:
                break
            path = (*path, Step((kind.keys or kind.names)[0]))
        return path

    def nameless(self, measure: a.Measure, or_key: bool = False) -> a.Measure:
        """The thing in place of its name or, if asked, of the key that a nameless one shows."""
        if not isinstance(measure, a.Attribute) or not measure.path:
            return measure
        last = measure.path[-1]
        subjects = self.catalogue.schema.relations[last.relation].subjects
        unnamed = not any(self.catalogue.schema.kinds[kind].names for kind in subjects)
        if self.catalogue.is_name(last) or (or_key and unnamed and self.catalogue.is_key(last)):
            return a.Attribute(measure.path[:-1])
        return measure

    def reaches(self, measure: a.Measure) -> Scope:
        extreme = isinstance(measure, a.Summary) and measure.function in ("min", "max")
        if isinstance(measure, a.Attribute) or (extreme and not isinstance(measure, a.Arithmetic)):
            return self.catalogue.after(self.start, measure.path)
        return Scope(ValueType.NUMBER)

    def constant(self, node: exp.Expr) -> Value | None:
        if node.is_number:
            return node.to_py() if node.is_int else float(node.to_py())
        quoted = isinstance(node, exp.Column) and node.this.quoted
        return node.name if node.is_string or quoted else None

    def conditions(self, term: exp.Expr, measure: Measurer) -> list[a.Condition]:
        """The conditions that a term joins with AND."""
        term = term.unnest()
        if isinstance(term, exp.And):
            return self.conditions(term.this, measure) + self.conditions(term.expression, measure)
        if isinstance(term, exp.Or):
            return [any_of(all_of(self.conditions(part, measure)) for part in term.flatten())]
        if isinstance(term, exp.Not):
            return [negated(all_of(self.conditions(term.this, measure)))]
        found = self.tests(term, measure(term.this), measure)
        opposite = isinstance(term, exp.NEQ) or term.args.get("negate")
        return [negated(all_of(found))] if opposite else found

    def tests(self, term: exp.Expr, left: a.Measure, measure: Measurer) -> list[a.Condition]:
        if isinstance(term, exp.In) and (query := term.args.get("query")):
            return self.membership(left, query)
        if isinstance(term, exp.In):
            return [any_of(self.against(left, "=", self.needed(e)) for e in term.expressions)]
        if isinstance(term, exp.Between):
            left = self.plain(left)
            ends = [self.needed(term.args[end]) for end in ("low", "high")]
            return [a.Between(left, *(typed(end, self.reaches(left).type) for end in ends))]
        if isinstance(term, exp.Is) and isinstance(left, a.Attribute):
            return [a.Not(a.Has(left.path))]
        if isinstance(term, exp.Like) and isinstance(left, a.Attribute):
            return [self.like(left, str(self.needed(term.expression)))]
        if type(term) not in _COMPARISONS:
            raise PlanError(f"{type(term).__name__} is not a known condition")
        comparison, right = _COMPARISONS[type(term)], term.expression.unnest()
        if isinstance(right, exp.Query):
            figure = right.find(exp.Select).expressions[0].find(exp.AggFunc)  # type: ignore[union-attr]
            if comparison == "=" and not figure:
                return self.membership(left, right)
            return [a.Compare(self.plain(left), comparison, self.subquery(right))]
        if (constant := self.constant(right)) is None:
            return [a.Compare(left, comparison, measure(right))]
        if str(constant).lower() == "null" and isinstance(left, a.Attribute):
            return [a.Not(a.Has(left.path))]
        return [self.against(left, comparison, constant)]

    def needed(self, node: exp.Expr) -> Value:
        if (constant := self.constant(node)) is None:
            raise PlanError(f"{type(node).__name__} is not a constant")
        return constant

    def plain(self, measure: a.Measure) -> a.Measure:
        return (
            a.Attribute(self.to_values(measure.path))
            if isinstance(measure, a.Attribute)
            else measure
        )

    def against(self, left: a.Measure, comparison: a.Comparison, constant: Value) -> a.Condition:
        left = self.plain(left)
        return compare(self.catalogue, left, self.reaches(left), comparison, constant)

    def like(self, left: a.Attribute, pattern: str) -> a.Condition:
        text = pattern.strip("%")
        if text == pattern:
            return self.against(left, "=", text)
        if self.reaches(left).type is ValueType.DATE:
            with suppress(PlanError):
                return a.Compare(left, "=", period(re.sub(r"^\D+|\D+$", "", text)))
        named = self.nameless(left)
        path = named.path if isinstance(named, a.Attribute) else left.path
        if not pattern.startswith("%"):
            return a.Contains(path, text, "start")
        return a.Contains(path, text, "anywhere" if pattern.endswith("%") else "end")
