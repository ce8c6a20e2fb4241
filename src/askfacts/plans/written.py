"""Read a plan that a person or an agent wrote as JSON, and check it against the schema."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from importlib.resources import files
from typing import Any, cast, get_args

from askfacts.facts import InputError, Period, ValueType
from askfacts.plans import algebra as a
from askfacts.plans.executor import Executor
from askfacts.plans.scalars import is_number, span
from askfacts.plans.terms import LONGEST_PATH, Scope, Terms
from askfacts.plans.trees import parts
from askfacts.plans.units import unit_of
from askfacts.plans.wording import describe
from askfacts.store import FactReader
from askfacts.text.units import convert

MOST_PARTS = 300
MOST_STEPS = 20
MOST_DEPTH = 16
MOST_ROWS = 1_000_000
LONGEST_TEXT = 2000

LANGUAGE = (
    f"{files(__package__).joinpath('written.txt').read_text('utf-8')}\n"
    f"Limits: {MOST_STEPS} steps in a list, {LONGEST_PATH} relations in a path, {MOST_PARTS} JSON "
    f"values nested {MOST_DEPTH} deep, and a table of about {MOST_ROWS:,} rows."
)

_FUNCTIONS = get_args(a.Function)
_ARITHMETIC = get_args(a.Operator)
_CALCULATIONS = {"+": "+", "*": "*", "/": "/", "difference": "-", "percent_of": "%"}
_PLACES = {"contains": "anywhere", "starts_with": "start", "ends_with": "end"}
_TESTS = (*get_args(a.Comparison), "!=", "in", "between", *_PLACES)
_STEPS = ("follow", "where", "and", "or", "without", "top", "sort", "group", *_FUNCTIONS)
_STEPS += ("table", "exists", "related", "convert", *_CALCULATIONS)
_OPTIONS = {
    "thing": ["type"],
    "follow": ["transitive"],
    "top": ["by", "order", "each"],
    "sort": ["order"],
}
_OPTIONS |= {"group": ["by"], "valid": ["at"], "value": list(_TESTS)}
_COMPARABLE = ({ValueType.DATE, ValueType.NUMBER}, {ValueType.THING, ValueType.TEXT})
_NUMBER = Scope(ValueType.NUMBER)


def read_plan(given: object, store: FactReader) -> a.Plan:
    """The plan that `LANGUAGE` describes. Call this, and run the plan, within one snapshot."""
    _check_size(given)
    return _Reader(store).plan(given)[0]


class _Reader:
    def __init__(self, store: FactReader) -> None:
        self.store, self.terms = store, Terms(store)

    def plan(self, steps: Any) -> tuple[a.Plan, Scope]:
        if not isinstance(steps, list) or not 0 < len(steps) <= MOST_STEPS:
            raise InputError(
                f'a plan is a list of 1 to {MOST_STEPS} steps; start one with [{{"all": TYPE}}]'
            )
        number = 1
        try:
            plan, scope = self._start(steps[0])
            for step in steps[1:]:
                number += 1
                plan, scope = self._step(step, plan, scope)
        except InputError as error:
            raise InputError(f"step {number}: {error}") from None
        return plan, scope

    def _start(self, step: Any) -> tuple[a.Plan, Scope]:
        word, given = _opened(step, ("all", "thing"), "a first step")
        if word == "all":
            kind = self.terms.kind(given)
            return a.All(kind), Scope(ValueType.THING, frozenset([kind]))
        kinds = [self.terms.kind(step["type"])] if "type" in step else []
        ids, scope = self.terms.things(given, kinds)
        return a.Things(tuple(ids)), scope._replace(kinds=scope.kinds.union(kinds))

    def _step(self, step: Any, plan: a.Plan, scope: Scope) -> tuple[a.Plan, Scope]:
        word, given = _opened(step, _STEPS, "a step")
        if word in _CALCULATIONS:
            other, theirs = self.plan(given)
            operator = cast(a.Operator, _CALCULATIONS[word])
            _check_arithmetic(operator, scope, theirs)
            return a.Calculate(operator, plan, other), _NUMBER
        if word == "convert":
            old = unit_of(plan, self.store.schema())
            if not (old and isinstance(given, str) and convert(1, old, given) is not None):
                raise InputError(f'"convert" takes a unit like the numbers\' own: {old or "none"}')
            return a.InUnit(plan, old, given), _NUMBER
        source = _as_set(plan)
        if word in _FUNCTIONS:
            what, values = self._measure(given, scope)
            return a.Total(cast(a.Function, word), source, what), _after(word, values)
        match word:
            case "follow":
                path, scope = self.terms.path(given, scope)
                transitive = step.get("transitive", False)
                if not isinstance(transitive, bool) or (transitive and len(path) != 1):
                    raise InputError('"transitive" is true or false, for one relation at a time')
                for each in path:
                    source = a.Follow(source, each, transitive)
                return source, scope
            case "where":
                for condition in self._conditions(given, scope):
                    source = a.Where(source, condition)
                return source, scope
            case "and" | "or" | "without":
                other, theirs = self.plan(given)
                if theirs.type is not scope.type:
                    raise InputError(f'"{word}" joins like with like, not {_pair(scope, theirs)}')
                combined = a.Combine(word, source, _as_set(other))
                return combined, scope._replace(kinds=scope.kinds | theirs.kinds)
            case "top" | "sort":
                ranked = self._ranked(step, source, scope)
                if "each" in step:
                    return a.Each(ranked, self.terms.path(step["each"], scope)[0]), scope
                return ranked, scope
            case "group":
                path, keys = self.terms.path(given, scope)
                if (by := step.get("by")) not in (None, "year", "month") or (
                    by and keys.type is not ValueType.DATE
                ):
                    raise InputError('"group" takes "by": "year" or "month", with a path to dates')
                return a.Group(source, path, by), keys._replace(rows=scope._replace(rows=None))
            case "table":
                columns = [self._measure(each, scope)[0] for each in _several(given, "table")]
                return a.Tabulate(source, tuple(columns)), Scope(ValueType.TEXT)
            case "related":
                return a.Related(source, _as_set(self.plan(given)[0])), Scope(ValueType.TEXT)
        if given is not True:
            raise InputError('write {"exists": true}')
        return a.Exists(source), Scope(ValueType.BOOLEAN)

    def _ranked(self, step: dict[str, Any], source: a.SetPlan, scope: Scope) -> a.Top:
        k = step.get("top")
        if "top" in step and (type(k) is not int or k < 1 or "by" not in step):
            raise InputError('write {"top": K, "by": MEASURE}, with a K of 1 or more')
        if (order := step.get("order", "desc" if k else "asc")) not in ("asc", "desc"):
            raise InputError('"order" is "asc" or "desc"')
        return a.Top(
            source, self._measure(step["by" if k else "sort"], scope)[0], order == "desc", k
        )

    def _measure(self, given: Any, scope: Scope) -> tuple[a.Measure, Scope]:
        if not isinstance(given, dict):
            path, end = self.terms.path(given, scope)
            return a.Attribute(path), end
        word, inner = _opened(given, (*_FUNCTIONS, *_ARITHMETIC), "a measure")
        if word in _ARITHMETIC:
            (left, ours), (right, theirs) = (self._measure(e, scope) for e in _two(inner, word))
            _check_arithmetic(word, ours, theirs)
            return a.Arithmetic(cast(a.Operator, word), left, right), _NUMBER
        over, rows = self.terms.path(given.get("over", []), scope.rows or scope)
        of, values = self._measure(inner, rows)
        function, grouped = cast(a.Function, word), scope.rows is not None
        if isinstance(of, a.Attribute):
            return a.Summary(function, over + of.path, None, grouped), _after(word, values)
        return a.Summary(function, over, of, grouped), _after(word, values)

    def _conditions(self, given: Any, scope: Scope) -> list[a.Condition]:
        """Conditions that must all hold."""
        words = ("value", "has", "type", "not", "any", "all", "valid")
        word, inner = _opened(given, words, "a condition")
        match word:
            case "has":
                return [a.Has(self.terms.path(inner, scope)[0])]
            case "type":
                return [a.OfKind(self.terms.kind(inner))]
            case "not":
                return [a.Not(_every(self._conditions(inner, scope)))]
            case "any":
                return [_any([_every(self._conditions(e, scope)) for e in _several(inner, word)])]
            case "all":
                return [c for each in _several(inner, word) for c in self._conditions(each, scope)]
            case "valid":
                start, end = (self.terms.path([each], scope)[0][0] for each in _two(inner, word))
                return [a.ValidAt(start, end, _period(given["at"]) if "at" in given else None)]
        what, values = self._measure(inner, scope)
        if not (tests := [test for test in given if test != "value"]):
            raise InputError(f'"value" needs a test beside it: one of {", ".join(_TESTS)}')
        return [self._test(what, values, test, given[test], scope) for test in tests]

    def _test(
        self, what: a.Measure, values: Scope, test: str, given: Any, scope: Scope
    ) -> a.Condition:
        if test in _PLACES:
            if not isinstance(what, a.Attribute) or not isinstance(given, str):
                raise InputError(f'"{test}" takes text, and a path as its "value"')
            return a.Contains(what.path, given, cast(Any, _PLACES[test]))
        if test == "in":
            return _any([self._test(what, values, "=", e, scope) for e in _several(given, test)])
        if test == "!=":
            return a.Not(self._test(what, values, "=", given, scope))
        if values.type is ValueType.THING and test != "=":
            raise InputError(f'things have no order, so "{test}" needs one of their values')
        if test == "between":
            return a.Between(what, *(_constant(each, values) for each in _two(given, test)))
        operand: Any
        if isinstance(given, dict):
            if len(given) != 1 or not given.keys() & {"plan", "value"}:
                raise InputError('an operand is a constant, {"plan": PLAN} or {"value": MEASURE}')
            operand, theirs = (
                self.plan(given["plan"])
                if "plan" in given
                else self._measure(given["value"], scope)
            )
            if {values.type, theirs.type} not in _COMPARABLE and values.type is not theirs.type:
                raise InputError(f"that compares {_pair(values, theirs)}; compare like with like")
        elif values.type is ValueType.THING:
            operand = a.Things(tuple(self.terms.things(given, values.kinds)[0]))
        else:
            operand = _constant(given, values)
        return a.Compare(what, cast(a.Comparison, test), operand)


def check_sizes(plan: a.Plan, executor: Executor) -> None:
    """Run the inner parts first, and refuse what they make too large or leave without meaning."""
    for part in reversed([*parts(plan)]):
        if isinstance(part, a.Tabulate):
            _check_rows(part, len(executor.run(part.source).members), executor.store)
        elif isinstance(part, a.Calculate):
            for side in (part.left, part.right):
                if (size := len(executor.run(side).members)) > 1:
                    raise InputError(
                        f'arithmetic needs one value, but "{describe(side, executor.store)}" '
                        f"gives {size}; sum them, or use arithmetic in a measure"
                    )


def _check_rows(table: a.Tabulate, members: int, store: FactReader) -> None:
    """Columns with several values each multiply a member's rows."""
    relations, rows = store.schema().relations, float(members)
    paths = [what.path for what in table.measures if isinstance(what, a.Attribute)]
    for *_, step in {path[: end + 1] for path in paths for end in range(len(path))}:
        each = relations[step.relation]
        rows *= each.count / max(each.object_count if step.inverse else each.subject_count, 1)
    if rows > MOST_ROWS:
        raise InputError(
            f"that table would have about {rows:,.0f} rows, and the limit is {MOST_ROWS:,}; "
            "filter it first, or leave out columns that have several values"
        )


def _check_size(plan: object) -> None:
    level, size = [plan], 0
    for _ in range(MOST_DEPTH + 1):
        if (size := size + len(level)) > MOST_PARTS:
            raise InputError(f"the plan has more than {MOST_PARTS} JSON values; split it")
        if any(isinstance(part, str) and len(part) > LONGEST_TEXT for part in level):
            raise InputError(f"a text in the plan is over {LONGEST_TEXT:,} characters; shorten it")
        inner = (part.values() if isinstance(part, dict) else part for part in level)
        level = [item for each in inner if not isinstance(each, str) for item in _items(each)]
    if level:
        raise InputError(f"the plan is nested more than {MOST_DEPTH} deep; split it")


def _items(part: object) -> Collection[Any]:
    return part if isinstance(part, Collection) else ()


def _opened(given: Any, words: Sequence[str], what: str) -> tuple[str, Any]:
    """The one word that says what an object is, and that word's value."""
    found = [word for word in words if isinstance(given, dict) and word in given]
    if len(found) != 1:
        raise InputError(f"{given!r:.80} is not {what}; give one key of: {', '.join(words)}")
    (word,) = found
    allowed = ["over"] if what == "a measure" and word in _FUNCTIONS else _OPTIONS.get(word, [])
    for key in given.keys() - {word, *allowed}:
        remedy = f"it takes {', '.join(allowed)}" if allowed else "leave that out"
        raise InputError(f'"{word}" has no option "{key!s:.40}"; {remedy}')
    return word, given[word]


def _several(given: Any, word: str) -> list[Any]:
    if not isinstance(given, list) or not given:
        raise InputError(f'"{word}" takes a list of one or more')
    return given


def _two(given: Any, word: str) -> list[Any]:
    if not isinstance(given, list) or len(given) != 2:
        raise InputError(f'"{word}" takes a list of two')
    return given


def _as_set(plan: a.Plan) -> a.SetPlan:
    if not isinstance(plan, a.SetPlan):
        raise InputError("that needs a set, but is given a figure, a table or a yes or no")
    return plan


def _any(conditions: list[a.Condition]) -> a.Condition:
    """Balanced, so that a long list makes no deep tree."""
    half = len(conditions) // 2
    return a.Either(_any(conditions[:half]), _any(conditions[half:])) if half else conditions[0]


def _every(conditions: list[a.Condition]) -> a.Condition:
    return a.Not(_any([*map(a.Not, conditions)])) if conditions[1:] else conditions[0]


def _after(function: str, values: Scope) -> Scope:
    if function in ("sum", "mean", "median") and values.type not in (
        ValueType.NUMBER,
        ValueType.BOOLEAN,
    ):
        raise InputError(f'"{function}" needs numbers, but each of these is a {values.type}')
    return values._replace(rows=None) if function in ("min", "max") else _NUMBER


def _check_arithmetic(operator: str, left: Scope, right: Scope) -> None:
    allowed = [ValueType.NUMBER, *[ValueType.DATE] * (operator == "-")]
    if left.type is not right.type or left.type not in allowed:
        raise InputError(f"arithmetic needs two numbers, not {_pair(left, right)}")


def _pair(left: Scope, right: Scope) -> str:
    return f"a {left.type} with a {right.type}"


def _constant(given: Any, values: Scope) -> Any:
    if is_number(given) and not abs(given) < 1e300:
        raise InputError("a number in the plan is too large; give a smaller one")
    fits = {
        ValueType.NUMBER: is_number(given),
        ValueType.BOOLEAN: isinstance(given, bool),
        ValueType.TEXT: isinstance(given, str),
        ValueType.DATE: isinstance(given, str | int) and span(str(given)) is not None,
    }
    if not fits[values.type]:
        hint = ' such as "1997-03-04"' * (values.type is ValueType.DATE)
        raise InputError(
            f"{given!r:.60} is compared with a {values.type}; give a {values.type}{hint}"
        )
    return str(given) if values.type is ValueType.DATE else given


def _period(given: Any) -> Period:
    """The year, month or day."""
    start = str(given)
    try:
        first = date.fromisoformat(start + "0000-01-01"[len(start) :])
        longest = {4: 366, 7: 31, 10: 1}[len(start)]
        return Period(start, (first + timedelta(longest)).isoformat()[: len(start)])
    except ValueError, KeyError, OverflowError:
        raise InputError(f'"at" is {given!r:.40}; give a date such as "1997-03-04"') from None
