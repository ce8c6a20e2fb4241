"""Plans in plain words."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta

from askfacts.facts import Period, Step, ThingId, Value
from askfacts.plans.algebra import (
    All,
    Arithmetic,
    Attribute,
    Between,
    Calculate,
    Combine,
    Compare,
    Condition,
    Contains,
    Each,
    Either,
    Exists,
    Figures,
    Follow,
    Group,
    Has,
    InUnit,
    Measure,
    Not,
    OfKind,
    Path,
    Plan,
    Related,
    Summary,
    Tabulate,
    Things,
    Top,
    Total,
    ValidAt,
    Where,
)
from askfacts.plans.units import shown, unit_of
from askfacts.store.interface import FactReader

_NAMES_SHOWN = 3
_FUNCTIONS = {
    "count": "number of",
    "distinct": "number of different",
    "sum": "total",
    "mean": "average",
    "median": "median",
    "min": "lowest",
    "max": "highest",
}
_COMPARISONS = {"=": "is", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_IN_TIME = {
    "=": "is in",
    "<": "is before",
    "<=": "is in or before",
    ">": "is after",
    ">=": "is in or after",
}
_PLACES = {"anywhere": "contains", "start": "starts with", "end": "ends with"}
_OPERATORS = {"+": "+", "-": "−", "*": "×", "/": "÷", "<": "<", "=": "=", ">": ">"}


def describe(plan: Plan, store: FactReader, names: Mapping[ThingId, str] | None = None) -> str:
    """What a plan computes, such as "Chai → supplier → country". `names` override things' own."""
    return Wording(store, names).plan(plan)


class Wording:
    def __init__(self, store: FactReader, names: Mapping[ThingId, str] | None = None) -> None:
        self.store = store
        self.names = names or {}
        self.schema = store.schema()

    def plan(self, plan: Plan) -> str:
        match plan:
            case Things(ids):
                things = self.store.things(ids[:_NAMES_SHOWN])
                names = ", ".join(self.names.get(t, things[t].name) for t in ids[:_NAMES_SHOWN])
                more = len(ids) - _NAMES_SHOWN
                return f"{names} and {more} more" if more > 0 else names or "nothing"
            case All(kind):
                return self.schema.kinds[kind].label
            case Follow(source, step, transitive):
                repeated = ", at any depth" if transitive else ""
                return f"{self._part(source)} → {self.step(step)}{repeated}"
            case Where(Where() as source, condition):
                return f"{self.plan(source)} and {self._condition(condition)}"
            case Where(source, condition):
                return f"{self._part(source)} where {self._condition(condition)}"
            case Combine(operator, left, right):
                sides = self._part(left), self._part(right)
                joined = {"and": "in both {} and {}", "or": "{} or {}", "without": "{} except {}"}
                return joined[operator].format(*sides)
            case Top():
                return f"{self.plan(plan.source)}, {self._ranking(plan)}"
            case Each(top, key):
                return f"{self.plan(top)} for each {self._path(key)}"
            case Group(source, key, by):
                within = f"{by} of " if by else ""
                return f"{self._part(source)} grouped by {within}{self._path(key)}"
            case Total(function, source, Attribute(())):
                return f"{_FUNCTIONS[function]} {self.plan(source)}"
            case Total(function, source, what):
                return f"{_FUNCTIONS[function]} {self._term(what)} of {self.plan(source)}"
            case Calculate("-", left, right):
                return f"difference between {self._part(left)} and {self._part(right)}"
            case Calculate("%", left, right):
                return f"({self.plan(left)}) as a % of ({self.plan(right)})"
            case InUnit(source, old, new):
                return f"{self.plan(source)}, converted from {old} to {new}"
            case Calculate(operator, left, right):
                return f"({self.plan(left)}) {_OPERATORS[operator]} ({self.plan(right)})"
            case Tabulate(source):
                return f"{self.plan(source)}: {', '.join(self.columns(plan))}"
            case Figures(totals):
                if len({total.source for total in totals}) > 1:
                    return "; ".join(map(self.plan, totals))
                return f"{self.plan(totals[0].source)}: {', '.join(self.columns(plan))}"
            case Exists(source):
                return f"is there any: {self.plan(source)}"
            case Related(left, right):
                return f"how {self._part(left)} is related to {self._part(right)}"

    def columns(self, plan: Tabulate | Figures) -> list[str]:
        if isinstance(plan, Tabulate):
            own = self._noun(plan.source)
            return [own if what == Attribute() else self._measure(what) for what in plan.measures]
        return [
            f"{_FUNCTIONS[total.function]} "
            + (
                self._noun(total.source)
                if total.measure == Attribute()
                else self._term(total.measure)
            )
            for total in plan.totals
        ]

    def step(self, step: Step) -> str:
        relation = self.schema.relations[step.relation]
        if not step.inverse:
            return relation.label
        if len(relation.subjects) == 1 and "thing" not in relation.subjects:
            (kind,) = relation.subjects
            return f"{self.schema.kinds[kind].label} with that {relation.label}"
        return f"what has it as {relation.label}"

    def chain(self, path: Path) -> str:
        """How two things are related. A direct link is its label alone, whichever way it runs."""
        return self.schema.relations[path[0].relation].label if len(path) == 1 else self._path(path)

    def _part(self, plan: Plan) -> str:
        return (
            self.plan(plan) if isinstance(plan, Things | All | Follow) else f"({self.plan(plan)})"
        )

    def _noun(self, plan: Plan) -> str:
        """What a set's members are, as a column heading."""
        match plan:
            case All():
                return self.plan(plan)
            case Group(_, _, str() as by):
                return by
            case Follow(_, step) | Group(_, (*_, step)) if not step.inverse:
                return self.step(step)
            case Where(source) | Top(source) | Each(source) | Combine(_, source):
                return self._noun(source)
        return "name"

    def _path(self, path: Path) -> str:
        return " → ".join(map(self.step, path)) or "it"

    def _term(self, what: Measure) -> str:
        return f"({self._measure(what)})" if isinstance(what, Arithmetic) else self._measure(what)

    def _measure(self, what: Measure) -> str:
        match what:
            case Attribute(path):
                return self._path(path)
            case Arithmetic(operator, left, right):
                return f"{self._term(left)} {_OPERATORS[operator]} {self._term(right)}"
            case Summary(function, path, of):
                parts = [*map(self.step, path), *([self._term(of)] if of else [])]
                return f"{_FUNCTIONS[function]} {' → '.join(parts) or 'rows'}"

    def _ranking(self, top: Top) -> str:
        by = "itself" if top.measure == Attribute() else self._measure(top.measure)
        end = "highest" if top.descending else "lowest"
        if top.k is None:
            return f"sorted by {by}, {end} first"
        if top.k == 1:
            return f"{end} by {by}"
        return f"number {top.k} by {by}, {end} first" if top.only_last else f"{top.k} {end} by {by}"

    def _condition(self, condition: Condition) -> str:
        match condition:
            case Compare(what, comparison, operand):
                words = _IN_TIME if isinstance(operand, Period) else _COMPARISONS
                return f"{self._measure(what)} {words[comparison]} {self._operand(operand, what)}"
            case Between(what, low, high):
                ends = self._operand(low, what), self._operand(high, what)
                return f"{self._measure(what)} is from {' to '.join(ends)}"
            case Contains(path, text, place):
                return f'{self._path(path)} {_PLACES[place]} "{text}"'
            case Has(path):
                return f"it has {self._path(path)}"
            case Not(Has(path)):
                return f"it has no {self._path(path)}"
            case Not(Compare(what, "=", operand)):
                within = "in " if isinstance(operand, Period) else ""
                return f"{self._measure(what)} is not {within}{self._operand(operand, what)}"
            case Not(inner):
                return f"not ({self._condition(inner)})"
            case OfKind(kind):
                return f"its type is {self.schema.kinds[kind].label}"
            case ValidAt(start, end, period):
                when = _constant(period) if period else "today"
                return f"{self.step(start)} to {self.step(end)} covers {when}"
            case Either(left, right):
                return f"({self._condition(left)} or {self._condition(right)})"

    def _operand(self, operand: Value | Period | Plan | Measure, what: Measure) -> str:
        if isinstance(operand, int | float):
            return _constant(shown(operand, unit_of(what, self.schema)))
        if isinstance(operand, str | Period):
            return _constant(operand)
        if isinstance(operand, Attribute | Arithmetic | Summary):
            return f"its {self._term(operand)}"
        return self._part(operand)


def _constant(value: Value | Period) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Period):
        return str(value)
    with suppress(ValueError, OverflowError):  # a time of day, or a year before 1
        first, end = (date.fromisoformat(d + "0000-01-01"[len(d) :]) for d in value)
        ends = [first.isoformat(), (end - timedelta(days=1)).isoformat()]
        if first.day == end.day == 1:
            ends = [day[: 4 if first.month == end.month == 1 else 7] for day in ends]
        return " to ".join(dict.fromkeys(ends))
    return f"{value.start} until {value.end}"
