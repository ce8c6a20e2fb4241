"""Filters and totals that the store can work out, so that a large table stays in the engine."""

from collections.abc import Callable
from typing import NamedTuple

from askfacts.facts import Node, Period, Step, ValueType
from askfacts.index import keys_of
from askfacts.plans.algebra import (
    All,
    Attribute,
    Between,
    Compare,
    Comparison,
    Condition,
    Follow,
    Has,
    Plan,
    SetPlan,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.results import Result
from askfacts.plans.scalars import is_number, span, tidy
from askfacts.plans.scanning import Scanner
from askfacts.store.interface import Test

_MOST_NAMES = 1000
_MOST_SCANNED_VALUES = 1000


class Selection(NamedTuple):
    """A kind's members that pass the tests, which must still be checked against `rest`."""

    kind: str
    tests: tuple[Test, ...]
    rest: tuple[Condition, ...]


class Pushdown:
    def __init__(self, links: Scanner, run: Callable[[Plan], Result], large: int) -> None:
        self.links = links
        self.run = run
        self.large = large

    def selection(self, plan: SetPlan) -> Selection | None:
        """Filters on a large kind as a store's tests, unless scanning its columns is quicker."""
        found = self._as_tests(plan)
        if found and all(map(self._is_broad, found.tests)) and self.links.roll(found.kind):
            return None
        return found

    def _is_broad(self, test: Test) -> bool:
        """Whether the test has a column to scan, and too many facts pass it for an index to pay."""
        relation = self.links.relation(Step(test.relation))
        is_equality = any(comparison == "=" for comparison, _ in test.bounds)
        is_narrow = is_equality and relation.object_count > _MOST_SCANNED_VALUES
        return not is_narrow and self.links.column(Step(test.relation)) is not None

    def _as_tests(self, plan: SetPlan) -> Selection | None:
        """A small kind is faster to filter here."""
        if isinstance(plan, All):
            large = self.links.schema.kinds[plan.kind].count >= self.large
            return Selection(plan.kind, (), ()) if large else None
        if not isinstance(plan, Where) or not (inner := self._as_tests(plan.source)):
            return None
        test, exact = self._test(plan.condition)
        return Selection(
            inner.kind,
            (*inner.tests, test) if test else inner.tests,
            inner.rest if exact else (*inner.rest, plan.condition),
        )

    def total(self, plan: Total) -> Node | None:
        """The total, if the store can give it exactly."""
        source, what = plan.source, plan.measure
        if what == Attribute() and plan.function != "count" and isinstance(source, Follow):
            what, source = Attribute((source.step,)), source.source
        selection = self.selection(source)
        if not selection or selection.rest or not isinstance(what, Attribute):
            return None
        store = self.links.store
        if not what.path and plan.function in ("count", "distinct"):
            return store.totals(selection.kind, selection.tests, None).pairs
        step = _column(what)
        if not step or self.links.relation(step).type is not ValueType.NUMBER:
            return None
        if plan.function in ("count", "distinct", "median"):
            return None
        pairs, added, low, high = store.totals(selection.kind, selection.tests, step.relation)
        if not (is_number(low) and is_number(high)) or added is None:
            return None
        if plan.function in ("min", "max"):
            return low if plan.function == "min" else high
        # An engine's running sum is exact only for whole numbers that a float can hold.
        if any(n % 1 for n in (added, low, high)) or pairs * max(-low, high) >= 2**53:
            return None
        return int(added) if plan.function == "sum" else tidy(added / pairs)

    def extreme(self, plan: Top) -> list[Node] | None:
        """The members with the highest or lowest number, if the store can find them."""
        step = _column(plan.measure)
        if plan.k != 1 or not step or not (selection := self.selection(plan.source)):
            return None
        best = self.total(Total("max" if plan.descending else "min", plan.source, plan.measure))
        if best is None:
            return None
        tests = (*selection.tests, Test(step.relation, (("=", best),)))
        return [*sorted(self.links.store.select(selection.kind, tests))]

    def _test(self, condition: Condition) -> tuple[Test | None, bool]:
        """A test that every member meeting the condition passes, and whether no others do."""
        limits: list[tuple[Comparison, object]]
        match condition:
            case Has(path):
                step, limits = _column(Attribute(path)), []
            case Compare(what, comparison, operand):
                step, limits = _column(what), [(comparison, operand)]
            case Between(what, low, high):
                step, limits = _column(what), [(">=", low), ("<=", high)]
            case _:
                return None, False
        if not step:
            return None, False
        kind = self.links.relation(step).type
        bounds: list[tuple[Comparison, Node]] = []
        exact = True
        for comparison, limit in limits:
            bound = self._bound(step, comparison, limit)
            exact &= bound is not None
            if bound is not None:
                bounds.append((comparison, bound))
            elif kind is ValueType.DATE and isinstance(limit, str | int | Period):
                bounds += _years(comparison, limit)
        return (Test(step.relation, tuple(bounds)) if bounds or exact else None), exact

    def _bound(self, step: Step, comparison: Comparison, limit: object) -> Node | None:
        kind = self.links.relation(step).type
        if kind is ValueType.NUMBER:
            if isinstance(limit, Total) and (result := self.run(limit)).type is kind:
                limit = next(iter(result.members), None)
            return limit if is_number(limit) and abs(limit) < 2**63 else None
        if comparison != "=":
            return None
        if kind is ValueType.THING and isinstance(limit, Things) and len(limit.ids) == 1:
            return limit.ids[0]
        if kind is ValueType.TEXT and isinstance(limit, str):
            return self._only_spelling(step, limit)
        return limit if kind is ValueType.BOOLEAN and isinstance(limit, bool) else None

    def _only_spelling(self, step: Step, text: str) -> str | None:
        """The stored form of a text, if it has just one: a store's test minds letter case."""
        filed = self.links.store.lookup(keys_of(text)[:1], _MOST_NAMES)
        names = [name for found in filed.values() for name in found]
        spellings = {
            name.text
            for name in names
            if name.relation == step.relation and name.text.casefold() == text.casefold()
        }
        return spellings.pop() if len(spellings) == 1 and len(names) < _MOST_NAMES else None


def _column(what: object) -> Step | None:
    """The step of a measure that is one of a thing's own relations."""
    if isinstance(what, Attribute) and len(what.path) == 1 and not what.path[0].inverse:
        return what.path[0]
    return None


def _years(comparison: Comparison, limit: str | int | Period) -> list[tuple[Comparison, Node]]:
    """Bounds on a date's text, widened to whole years so that partial dates pass too."""
    covered = span(limit)
    if not covered or not 0 < covered[0][0] <= covered[1][0] <= 9999:
        return []
    bounds: list[tuple[Comparison, Node]] = []
    if comparison in ("=", ">", ">="):
        bounds.append((">=", f"{covered[0][0]:04}"))
    if comparison in ("=", "<", "<="):
        last, rest = covered[1]
        bounds.append(("<", f"{last:04}" if rest == "-01-01" else f"{last:04}~"))
    return bounds
