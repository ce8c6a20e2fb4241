"""Which members meet a condition."""

import operator
from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import Any

from askfacts.facts import Node, Period, Value, ValueType
from askfacts.plans.algebra import (
    Arithmetic,
    Attribute,
    Between,
    Compare,
    Comparison,
    Condition,
    Contains,
    Either,
    Has,
    Measure,
    Not,
    OfKind,
    Plan,
    Summary,
    ValidAt,
)
from askfacts.plans.links import Links
from askfacts.plans.measures import measure, sorter
from askfacts.plans.results import Column, Members, Result
from askfacts.plans.scalars import span
from askfacts.text import normalise

type Check = Callable[[Node], bool]
# A condition that holds when some value of one measure passes a check.
type ValueCondition = Compare | Between | Contains | Has

_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMERIC = {ValueType.NUMBER, ValueType.BOOLEAN}
_WORDED = {ValueType.TEXT, ValueType.THING}


def measure_of(condition: ValueCondition) -> Measure:
    if isinstance(condition, Contains | Has):
        return Attribute(condition.path)
    return condition.measure


class Conditions:
    def __init__(self, links: Links, run: Callable[[Plan], Result], today: date) -> None:
        self.links = links
        self.run = run
        self.today = today

    def passing(self, members: Members, condition: Condition) -> list[Node]:
        """The members that meet the condition, in their order."""
        nodes = members.nodes
        match condition:
            case Not(inner):
                dropped = set(self.passing(members, inner))
                return [node for node in nodes if node not in dropped]
            case Either(left, right):
                kept = {*self.passing(members, left), *self.passing(members, right)}
                return [node for node in nodes if node in kept]
            case OfKind(kind):
                if members.type is not ValueType.THING:
                    return []
                kept = self.links.of_kind(nodes, kind)
                return [node for node in nodes if node in kept]
            case ValidAt():
                return self._valid(members, condition)
            case Compare(left, comparison, Attribute() | Arithmetic() | Summary() as right):
                ours, theirs = (measure(self.links, members, side) for side in (left, right))
                for side in (ours, theirs):
                    self._load_names(members, side, ours.type is not theirs.type)
                return [
                    node
                    for node in nodes
                    if any(
                        self._check(ours.type, comparison, theirs.type, [operand])(value)
                        for operand in theirs.values.get(node, ())
                        for value in ours.values.get(node, ())
                    )
                ]
        values, passed = self.passing_values(members, condition)
        return [node for node in nodes if not passed.isdisjoint(values.get(node, ()))]

    def passing_values(self, members: Members, condition: ValueCondition) -> tuple[Any, set[Node]]:
        """The members' values of the condition's measure, and which of these values pass."""
        column = measure(self.links, members, measure_of(condition))
        kind, values = column
        distinct = {value for node in members.nodes for value in values.get(node, ())}
        checks: list[Check] = []
        match condition:
            case Contains(_, text, place):
                key, part = sorter(self.links, kind, distinct), normalise(text)
                holds = {"start": str.startswith, "end": str.endswith}.get(place, str.__contains__)
                word = key if kind is ValueType.THING else str
                checks = [lambda value: holds(normalise(word(value)), part)]
            case Between(_, low, high):
                checks = [self._constant(kind, ">=", low), self._constant(kind, "<=", high)]
            case Compare(_, comparison, str() | int() | float() | Period() as constant):
                self._load_names(members, column, isinstance(constant, str))
                checks = [self._constant(kind, comparison, constant)]
            case Compare(_, comparison, operand):
                if isinstance(operand, Attribute | Arithmetic | Summary):
                    return values, distinct  # which values pass depends on the member
                result = self.run(operand)  # type: ignore[arg-type]
                self._load_names(members, column, result.type is not kind)
                checks = [self._check(kind, comparison, result.type, result.members)]
        for check in checks:
            distinct = set(filter(check, distinct))
        return values, distinct

    def _load_names(self, members: Members, column: Column, needed: bool) -> None:
        """Read in one call the names that a comparison of things with text will want."""
        if needed and column.type is ValueType.THING:
            self.links.things(v for node in members.nodes for v in column.values.get(node, ()))

    def _constant(self, kind: ValueType, comparison: Comparison, constant: Value | Period) -> Check:
        if isinstance(constant, Period):
            return _check_dates(kind, comparison, [constant])
        if isinstance(constant, str):
            dated = kind is ValueType.DATE
            return self._check(kind, comparison, kind if dated else ValueType.TEXT, [constant])
        if kind is ValueType.TEXT and comparison == "=":  # a code such as "10248"
            return self._check(kind, comparison, kind, [str(constant)])
        other = kind if kind is ValueType.THING else ValueType.NUMBER
        return self._check(kind, comparison, other, [+constant])

    def _check(
        self, kind: ValueType, comparison: Comparison, other: ValueType, operands: Sequence[Node]
    ) -> Check:
        """Whether a value of `kind` equals any of the operands, or is beyond them all."""
        types = {kind, other}
        if types == {ValueType.THING}:
            return set(operands if comparison == "=" else ()).__contains__
        if ValueType.DATE in types and types <= {ValueType.DATE, ValueType.NUMBER}:
            return _check_dates(kind, comparison, operands)
        if not (types <= _NUMERIC or types <= _WORDED):
            return lambda value: False
        keys = {k for k in map(sorter(self.links, other, operands), operands) if k is not None}
        key = sorter(self.links, kind, ())
        if comparison == "=" or not keys:
            return lambda value: key(value) in keys
        bound, holds = (min if comparison[0] == "<" else max)(keys), _ORDER[comparison]
        return lambda value: (k := key(value)) is not None and holds(k, bound)

    def _valid(self, members: Members, condition: ValidAt) -> list[Node]:
        asked = span(condition.period or self.today.isoformat())
        starts, ends = (
            self.links.edges(members.nodes, members.type, step)
            for step in (condition.start, condition.end)
        )

        def overlaps(node: Node) -> bool:
            began = [covered[0] for value in starts.get(node, ()) if (covered := span(value))]
            ended = [covered[1] for value in ends.get(node, ()) if (covered := span(value))]
            if asked is None or not (began or ended):
                # An undated statement is current, but says nothing about another time.
                return condition.period is None
            return (not began or min(began) < asked[1]) and (not ended or max(ended) > asked[0])

        return list(filter(overlaps, members.nodes))


def _check_dates(
    kind: ValueType, comparison: Comparison, operands: Collection[Node | Period]
) -> Check:
    spans = {covered for operand in operands if (covered := span(operand))}
    if not spans or kind not in (ValueType.DATE, ValueType.NUMBER):
        return lambda value: False
    starts, ends = zip(*spans, strict=True)
    first_start, last_start, first_end, last_end = min(starts), max(starts), min(ends), max(ends)

    def check(value: Node) -> bool:
        if (kind is ValueType.NUMBER and isinstance(value, str)) or not (covered := span(value)):
            return False
        start, end = covered
        match comparison:
            case "=":
                return covered in spans or any(a <= start and end <= b for a, b in spans)
            case "<":
                return bool(end <= first_start)
            case "<=":
                return bool(end <= first_end)
            case ">":
                return bool(start >= last_end)
            case ">=":
                return bool(start >= last_start)

    return check
