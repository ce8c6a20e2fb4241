"""Read the plan notation of training/written/README.md. The text is parsed, never evaluated."""

import ast
import keyword
import re
from dataclasses import replace
from functools import reduce
from typing import cast, get_args

from askfacts.facts import Period, Step, Value, ValueType
from askfacts.plans import algebra as a
from training.catalogue import Catalogue, PlanError, Scope, of_kinds
from training.constants import all_of, any_of, compare, narrowed, period, typed

_NUMBER = Scope(ValueType.NUMBER)
_FUNCTIONS = get_args(a.Function)
_OPERATORS: dict[type, a.Operator] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_ORDERS: dict[type, a.Comparison] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_PLACES = {"contains": "anywhere", "starts": "start", "ends": "end"}
# A quoted text, or else a keyword used as a column without its trailing underscore.
_BARE = "|".join(sorted(set(keyword.kwlist) - {"and", "or", "not", "in", "True", "False", "None"}))
_KEYWORD = re.compile(rf"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b({_BARE})\b""")


def parse(text: str, catalogue: Catalogue) -> a.Plan:
    try:
        tree = ast.parse(_KEYWORD.sub(lambda m: m[1] or m[2] + "_", text.strip()), mode="eval")
    except SyntaxError as error:
        raise PlanError(f"not a Python expression: {error.msg}") from error
    return _Parser(catalogue).answer(tree.body)


def _call(node: ast.expr) -> tuple[str, list[ast.expr]]:
    """The name and arguments of `f(…)`; no name for anything else."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.func.id, node.args
    return "", []


def _constant(node: ast.expr) -> Value | Period | None:
    match node:
        case ast.Constant(value=str() | int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Call(func=ast.Name(id="D"), args=[ast.Constant(value=written)]):
            return period(str(written))
    return None


def _unreadable(node: ast.expr, wanted: str) -> PlanError:
    return PlanError(f"{ast.unparse(node)} is not {wanted}")


class _Parser:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def answer(self, node: ast.expr) -> a.Plan:
        """A whole plan. Asking for the names of things is asking for the things."""
        plan = self.plan(node)
        if isinstance(plan, a.Follow) and self.catalogue.is_name(plan.step):
            return plan if isinstance(plan.source, a.Things) else plan.source
        return plan

    def plan(self, node: ast.expr) -> a.Plan:
        match node:
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return a.Calculate(_OPERATORS[type(op)], self.plan(left), self.plan(right))
            case ast.Compare(left, [ast.Lt() | ast.Gt() as op], [right]):
                sign = "<" if isinstance(op, ast.Lt) else ">"
                return a.Calculate(sign, self.plan(left), self.plan(right))
            case ast.Call(ast.Name("related"), [left, right]):
                return a.Related(self.set(left)[0], self.set(right)[0])
            case ast.Call(ast.Name("abs"), [inner]):
                return self.plan(inner)
            case ast.Call(ast.Attribute(source, "exists"), []):
                return a.Exists(self.set(source)[0])
            case ast.Call(ast.Attribute(source, "show"), [_, *_] as columns):
                rows, scope = self.set(source)
                return a.Tabulate(rows, tuple(self.column(c, scope) for c in columns))
            case ast.Call(ast.Attribute(source, "figures"), [_, *_] as figures):
                return a.Figures(tuple(self.total(source, *_call(f)) for f in figures))
            case ast.Call(ast.Attribute(source, name), arguments) if name in _FUNCTIONS:
                return self.total(source, name, arguments)
            case ast.Call(ast.Name(name), [source]) if name in _FUNCTIONS:
                return self.total(source, name, [])
        return self.set(node)[0]

    def total(self, node: ast.expr, name: str, arguments: list[ast.expr]) -> a.Total:
        if name not in _FUNCTIONS or len(arguments) > 1:
            raise PlanError("a figure is count, distinct, sum, mean, min or max of one measure")
        function = cast(a.Function, name)
        source, scope = self.set(node)
        measure: a.Measure = a.Attribute()
        if arguments:
            measure, scope = self.measure(arguments[0], scope)
        elif name not in ("count", "distinct") and isinstance(source, a.Follow):
            # `S.fee.sum()` means `S.sum(fee)`: a set would keep only one of two equal fees.
            source, measure = source.source, a.Attribute((source.step,))
        self.check_aggregate(function, scope)
        return a.Total(function, source, measure)

    @staticmethod
    def check_aggregate(function: a.Function, over: Scope) -> None:
        numeric = over.type in (ValueType.NUMBER, ValueType.BOOLEAN)
        if function in ("sum", "mean") and not numeric:
            raise PlanError(f"{function} needs numbers, but its measure gives a {over.type}")

    def set(self, node: ast.expr) -> tuple[a.SetPlan, Scope]:
        match node:
            case ast.Name(word):
                if kind := self.catalogue.kind(word):
                    return a.All(kind), of_kinds([kind])
                kinds = ", ".join(self.catalogue.schema.kinds)
                raise PlanError(f"no table or kind is called {word} (there are: {kinds})")
            case ast.Call(ast.Name("T")):
                return self.things(node)
            case ast.Attribute(source, word):
                return self.follow(source, word)
            case ast.Call(ast.Attribute(source, "closure"), [ast.Name(word)]):
                return self.follow(source, word, transitive=True)
            case ast.Call(ast.Attribute(source, "where"), [_, *_] as conditions):
                plan, scope = self.set(source)
                for condition in conditions:
                    plan = reduce(a.Where, self.conditions(condition, scope), plan)
                return plan, scope
            case ast.Call(ast.Attribute(source, "group"), [key], options):
                plan, scope = self.set(source)
                path = self.nameless(self.path(key, scope))
                group = a.Group(plan, path, *(_constant(option.value) for option in options))
                return group, replace(self.catalogue.after(scope, path), rows=scope)
            case ast.Call(ast.Attribute(source, "top" | "bottom" | "sort" as name), [_, *_]):
                return self.top(source, name, node)
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
                (first, one), (second, other) = self.set(left), self.set(right)
                both = a.Combine("and" if isinstance(op, ast.BitAnd) else "or", first, second)
                return both, Scope(one.type, one.kinds | other.kinds)
        raise _unreadable(node, "a set")

    def top(self, source: ast.expr, name: str, call: ast.Call) -> tuple[a.Top, Scope]:
        plan, scope = self.set(source)
        measure = self.column(call.args[0], scope)
        options = {option.arg: _constant(option.value) for option in call.keywords}
        if name == "sort":
            return a.Top(plan, measure, descending=bool(options.get("desc")), k=None), scope
        k = _constant(call.args[1]) if call.args[1:] else options.get("nth", options.get("k", 1))
        if not isinstance(k, int) or k < 1:
            raise _unreadable(call, "a top with a whole number of members")
        return a.Top(plan, measure, name == "top", k, only_last="nth" in options and k > 1), scope

    def things(self, call: ast.Call, onward: list[Step] | None = None) -> tuple[a.SetPlan, Scope]:
        """Named things; among namesakes of several kinds, those that can take a step onward."""
        catalogue = self.catalogue
        names = [str(_constant(argument)) for argument in call.args]
        kinds = [catalogue.kind(ast.unparse(option.value)) for option in call.keywords]
        if not names or None in kinds:
            raise _unreadable(call, "a list of names with a known kind")
        ids: list[int] = []
        for name in names:
            found = catalogue.things(name)
            if kinds:
                found = narrowed(catalogue, found, of_kinds(filter(None, kinds)))
            if not found:
                return self.rows_holding(names, list(filter(None, kinds)), onward or [])
            able = [
                thing
                for thing in found
                if any(catalogue.leaves(catalogue.scope_of([thing]), s) for s in onward or [])
            ]
            ids += able or found
        return a.Things(tuple(dict.fromkeys(ids))), catalogue.scope_of(ids)

    def rows_holding(
        self, names: list[str], kinds: list[str], onward: list[Step]
    ) -> tuple[a.SetPlan, Scope]:
        """The rows meant, where the store took another column than the author did for the name."""
        catalogue = self.catalogue
        for relation in catalogue.schema.relations.values():
            scope = of_kinds(relation.subjects)
            if (
                relation.type is not ValueType.THING
                and len(scope.kinds) == 1
                and (not kinds or catalogue.overlap(kinds, scope.kinds))
                and (not onward or any(catalogue.leaves(scope, step) for step in onward))
                and all(catalogue.holders(relation.key, name) for name in names)
            ):
                column = a.Attribute((Step(relation.key),))
                tests = [
                    compare(catalogue, column, Scope(relation.type), "=", name) for name in names
                ]
                return a.Where(a.All(min(scope.kinds)), any_of(tests)), scope
        missing = [name for name in names if not catalogue.things(name)] or names
        raise PlanError(f"nothing {'of that kind ' if kinds else ''}is called {missing[0]!r}")

    def follow(
        self, node: ast.expr, word: str, transitive: bool = False
    ) -> tuple[a.SetPlan, Scope]:
        steps = self.catalogue.steps(word)
        if isinstance(node, ast.Call) and _call(node)[0] == "T":
            relations = [self.catalogue.schema.relations[s.relation] for s in steps if s.inverse]
            if len(relations) == 1 and relations[0].type is not ValueType.THING:
                # The author took a value ("France") for a thing.
                rows = of_kinds(relations[0].subjects)
                column = a.Attribute((steps[0].reverse(),))
                test = self.equals(column, Scope(relations[0].type), node, rows)
                return a.Where(a.All(min(rows.kinds)), test), rows
            source, scope = self.things(node, steps)
        else:
            source, scope = self.set(node)
        step = self.catalogue.step(scope, word)
        return a.Follow(source, step, transitive), self.catalogue.after(scope, (step,))

    def path(self, node: ast.expr, scope: Scope) -> a.Path:
        match node:
            case ast.Name("it"):
                return ()
            case ast.Name(word):
                return (self.catalogue.step(scope, word),)
            case ast.Attribute(before, word):
                path = self.path(before, scope)
                return (*path, self.catalogue.step(self.catalogue.after(scope, path), word))
        raise _unreadable(node, "a path of columns")

    def nameless(self, path: a.Path) -> a.Path:
        return path[:-1] if path and self.catalogue.is_name(path[-1]) and path[:-1] else path

    def column(self, node: ast.expr, scope: Scope) -> a.Measure:
        """A measure to show or sort by, where a thing stands for its name."""
        measure = self.measure(node, scope)[0]
        path = measure.path if isinstance(measure, a.Attribute) else ()
        return a.Attribute(path[:-1]) if path and self.catalogue.is_name(path[-1]) else measure

    def measure(self, node: ast.expr, scope: Scope) -> tuple[a.Measure, Scope]:
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            sides = self.measure(node.left, scope)[0], self.measure(node.right, scope)[0]
            return a.Arithmetic(_OPERATORS[type(node.op)], *sides), _NUMBER
        name, arguments = _call(node)
        if name not in _FUNCTIONS:
            path = self.path(node, scope)
            return a.Attribute(path), self.catalogue.after(scope, path)
        function = cast(a.Function, name)
        if scope.rows is not None:
            try:
                return self.summary(function, arguments, scope.rows, over_group=True)
            except PlanError:
                if scope.type is not ValueType.THING:
                    raise
        if not arguments:
            raise PlanError(f"{name}() needs a path, except after group(…)")
        return self.summary(function, arguments, scope, over_group=False)

    def summary(
        self, function: a.Function, arguments: list[ast.expr], scope: Scope, over_group: bool
    ) -> tuple[a.Summary, Scope]:
        path = self.path(arguments[0], scope) if len(arguments) > 1 else ()
        over = self.catalogue.after(scope, path)
        of: a.Measure | None = None
        if arguments:
            of, over = self.measure(arguments[-1], over)
            if isinstance(of, a.Attribute):
                path, of = path + of.path, None
        self.check_aggregate(function, over)
        return a.Summary(function, path, of, over_group), (
            over if function in ("min", "max") else _NUMBER
        )

    def conditions(self, node: ast.expr, scope: Scope) -> list[a.Condition]:
        """The conditions that an expression joins with "and"."""
        match node:
            case ast.BoolOp(ast.And(), parts):
                return [c for part in parts for c in self.conditions(part, scope)]
            case ast.Compare(left, operators, rights):
                pairs = zip([left, *rights], operators, rights, strict=False)
                return [self.comparison(*pair, scope) for pair in pairs]
        return [self.condition(node, scope)]

    def one_condition(self, node: ast.expr, scope: Scope) -> a.Condition:
        return all_of(self.conditions(node, scope))

    def condition(self, node: ast.expr, scope: Scope) -> a.Condition:
        match node:
            case ast.BoolOp(ast.Or(), parts):
                return any_of(self.one_condition(part, scope) for part in parts)
            case ast.UnaryOp(ast.Not(), inner):
                return a.Not(self.one_condition(inner, scope))
            case ast.Name() | ast.Attribute():
                path = self.path(node, scope)
                flag = self.catalogue.after(scope, path).type is ValueType.BOOLEAN
                return a.Compare(a.Attribute(path), "=", True) if flag else a.Has(path)
        match _call(node):
            case "has", [column]:
                return a.Has(self.path(column, scope))
            case "lacks", [column]:
                return a.Not(a.Has(self.path(column, scope)))
            case "isa", [word] if kind := self.catalogue.kind(ast.unparse(word)):
                return a.OfKind(kind)
            case name, [column, ast.Constant(text)] if name in _PLACES:
                path = self.path(column, scope)
                path = path[:-1] if path and self.catalogue.is_name(path[-1]) else path
                return a.Contains(path, str(text), _PLACES[name])  # type: ignore[arg-type]
            case "between", [measured, *ends] if len(ends) == 2:
                measure, reaches = self.measure(measured, scope)
                low, high = map(_constant, ends)
                if low is not None and high is not None:
                    return a.Between(measure, typed(low, reaches.type), typed(high, reaches.type))
            case "during", [ast.Name(start), ast.Name(end), *when]:
                steps = self.catalogue.step(scope, start), self.catalogue.step(scope, end)
                at = _constant(when[0]) if when else None
                return a.ValidAt(*steps, at if isinstance(at, Period | None) else period(str(at)))
        raise _unreadable(node, "a condition")

    def comparison(
        self, left: ast.expr, op: ast.cmpop, right: ast.expr, scope: Scope
    ) -> a.Condition:
        order = _ORDERS.get(type(op))
        if _constant(left) is not None:
            left, right = right, left
            order = order and cast(a.Comparison, order.translate(str.maketrans("<>", "><")))
        measure, reaches = self.measure(left, scope)
        if order is None:
            test = self.equals(measure, reaches, right, scope)
            return a.Not(test) if isinstance(op, ast.NotEq | ast.NotIn) else test
        if reaches.type is ValueType.THING:
            raise PlanError(f"{ast.unparse(left)} gives things, which have no order")
        if (constant := _constant(right)) is not None:
            return compare(self.catalogue, measure, reaches, order, constant)
        return a.Compare(measure, order, self.operand(right, scope))

    def equals(
        self, measure: a.Measure, reaches: Scope, node: ast.expr, scope: Scope
    ) -> a.Condition:
        if (constant := _constant(node)) is not None:
            return compare(self.catalogue, measure, reaches, "=", constant)
        if isinstance(node, ast.List | ast.Tuple) and node.elts:
            return any_of(self.equals(measure, reaches, e, scope) for e in node.elts)
        name, names = _call(node)
        if name != "T":
            return a.Compare(measure, "=", self.operand(node, scope))
        if reaches.type is not ValueType.THING:
            return self.equals(measure, reaches, ast.List(names), scope)
        operand = self.set(node)[0]
        if isinstance(operand, a.Things):
            operand = a.Things(narrowed(self.catalogue, operand.ids, reaches))
            if not operand.ids:
                raise _unreadable(node, f"one of {'/'.join(sorted(reaches.kinds))}")
        return a.Compare(measure, "=", operand)

    def operand(self, node: ast.expr, scope: Scope) -> a.Plan | a.Measure:
        """Another measure of the same member if it can be one, and else a plan."""
        try:
            return self.measure(node, scope)[0]
        except PlanError:
            return self.plan(node)
