"""Turn a plan that gives the right answer into the choices that the reader should make.

Many plans mean the same. To teach one of them, a plan is made to start from what the question
names, and its conditions follow the question's order.
"""

from collections.abc import Sequence
from functools import reduce

from askfacts.facts import AskFactsError, ValueType
from askfacts.plans import Executor
from askfacts.plans.algebra import (
    All,
    Arithmetic,
    Attribute,
    Calculate,
    Compare,
    Exists,
    Figures,
    Follow,
    Group,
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
from askfacts.reader.actions import Action, Op
from askfacts.reader.grammar import CONTRASTS, Grammar
from askfacts.reader.judge import answer_key
from askfacts.reader.repairs import by_period
from training.reader.chains import Change, Inexpressible, alternatives, backwards, unroll
from training.reader.spelling import END, TOTAL_OPS, Speller, either

Parts = list[list[Action]]  # a part for each start, change and ending
LIST = Action(Op.LIST)
CONTRAST_OPS = {operator: op for op, operator in CONTRASTS.items()}


def derive(grammar: Grammar, executor: Executor, plans: Sequence[Plan], detour: bool) -> Parts:
    """Choices that are checked to give the same answer as the plans.

    A `detour` starts from a kind where it could start from a name. The search tries that too, so
    the network must know to bring the name in later.
    """
    failure = None
    for plan in plans:
        for reroot, prefer_things in ((not detour, True), (True, False), (False, False)):
            try:
                parts = _Deriver(grammar.clues, prefer_things, reroot).plan(plan)
                built = build(grammar, [action for part in parts for action in part])
                built = by_period(built, grammar.clues)
                ours, theirs = (answer_key(executor.run(p), executor.store) for p in (built, plan))
                if ours == theirs:
                    return parts
                raise Inexpressible("another answer")
            except (Inexpressible, AskFactsError) as error:
                failure = failure or error
    raise Inexpressible(str(failure))


def build(grammar: Grammar, actions: Sequence[Action]) -> Plan:
    for i, action in enumerate(actions):
        options = grammar.replay(actions[:i])
        if not isinstance(options, dict) or action not in options:
            raise Inexpressible(f"{action.op.name} is not offered")
    plan = grammar.replay(actions)
    if isinstance(plan, dict):
        raise Inexpressible("unfinished")
    return plan


class _Deriver(Speller):
    def __init__(self, clues, prefer_things: bool, reroot: bool) -> None:
        super().__init__(clues, prefer_things)
        self.reroot = reroot

    def plan(self, plan: Plan) -> Parts:
        match plan:
            case Exists(Where(Things() as left, Compare(Attribute(path), "=", Things() as right))):
                (ours, *_), (theirs, *_) = self.things(left), self.things(right)
                self.used.clear()
                if self.reroot and self.clues.span(theirs).start < self.clues.span(ours).start:
                    plan = Exists(Where(right, Compare(Attribute(backwards(path)), "=", left)))
                return [*self.set(plan.source), [Action(Op.EXISTS)]]
            case Exists(source):
                return [*self.set(source), [Action(Op.EXISTS)]]
            case Related(left, Things() as right):
                return [*self.set(left), [Action(Op.RELATED, self.things(right)[0])]]
            case Total():
                return self._totals([plan])
            case Figures(totals):
                return self._totals(totals)
            case Tabulate(source, (Attribute(path),)):
                return self.plan(reduce(Follow, path, source))
            case Tabulate(source, measures):
                columns = [action for measure in measures for action in self.measure(measure)]
                return [*self.set(source), [Action(Op.SHOW), *columns, LIST]]
            case Calculate():
                return self._calculation(plan)
            case Related():
                raise Inexpressible("related")
        return [*self.set(plan), [LIST]]

    def set(self, plan: SetPlan) -> Parts:
        start, changes = unroll(plan)
        if isinstance(start, Things):
            parts = [self._named(self.things(start))]
        else:
            parts, changes = self._start(start, changes)
        conditions: Parts = []
        for change in [*changes, None]:
            if isinstance(change, Where) and not _is_extreme(change):
                if not self._is_named_already(change, parts + conditions):
                    conditions.append(self.condition(change.condition))
                continue
            parts += sorted(conditions, key=self._position)
            conditions = []
            if change:
                parts.append(self._change(change))
        return parts

    def _start(self, start: All, changes: list[Change]) -> tuple[Parts, list[Change]]:
        leading = []
        while len(leading) < len(changes) and isinstance(changes[len(leading)], Where):
            leading.append(changes[len(leading)])
        anchors = []
        for i, change in enumerate(leading if self.reroot else []):
            rest = changes[:i] + changes[i + 1 :]
            before = set(self.used)
            matches = self.matches(change.condition)
            self.used = before
            if matches and len({path for _, path in matches}) == 1:
                mention = self.clues.mention(matches[0][0])
                anchors.append((bool(mention.relation), mention.start, i, matches, rest))
            match change.condition:
                case Compare(Attribute(path), "=", Follow() | Where() | Top() as inner):
                    if path and self.type_of(path) is ValueType.THING:
                        return self.set(inner) + self._back(start, path), rest
        if not anchors:
            return [[self.kind(Op.KIND, start.kind)]], changes
        *_, matches, rest = min(anchors)
        items, path = [item for item, _ in matches], matches[0][1]
        self.used.update(token for item in items for token in self.clues.span(item))
        if not self.clues.mention(items[0]).relation:
            return [self._named(items), *self._back(start, path)], rest
        first = either(
            [[Action(Op.VALUE, items[0])], *(self.match(i, path[-1:]) for i in items[1:])]
        )
        scope = self.clues.scopes[items[0] - self.clues.first_mention]
        back = self._back(start, path[:-1]) if path[:-1] else self._narrowed(start, scope.kinds)
        return [first, *back], rest

    def _back(self, start: All, path: Path) -> Parts:
        steps = [self.step(Op.FOLLOW, step) for step in backwards(path)]
        kinds = self.atlas.after[steps[-1].item - 1].kinds if steps else ()
        return [[step] for step in steps] + self._narrowed(start, kinds)

    def _narrowed(self, start: All, kinds: Sequence[str]) -> Parts:
        family = self.atlas.family(start.kind)
        return [] if set(kinds) <= set(family) else [[self.kind(Op.OF_KIND, start.kind)]]

    def _named(self, items: list[int]) -> list[Action]:
        return [Action(Op.THING, items[0]), *(Action(Op.ALSO, item) for item in items[1:])]

    def _is_named_already(self, change: Where, parts: Parts) -> bool:
        """A family name adds nothing once the whole name has been read as a thing."""
        condition = change.condition
        if not (self.is_match(condition) and isinstance(condition.operand, str)):
            return False
        relation = condition.measure.path[-1].relation
        return any(
            relation in self.atlas.schema.kinds[mention.kind].names
            and condition.operand.casefold() in mention.name.casefold()
            for part in parts
            if part[0].op in (Op.THING, Op.MATCH)
            and (mention := self.clues.mention(part[0].item)).kind
        )

    def _position(self, actions: list[Action]) -> int:
        return min(
            (self.clues.span(a.item).start for a in actions if self.clues.span(a.item)), default=999
        )

    def _change(self, change: Change) -> list[Action]:
        match change:
            case Follow(_, step, transitive):
                return [self.step(Op.FOLLOW, step), *[Action(Op.REPEAT)] * transitive]
            case Group(_, key):
                return [Action(Op.GROUP), *self.path(key)]
            case Where(source, Compare(measure, _, Total(function))):
                return self._change(Top(source, measure, function == "max"))
        assert isinstance(change, Top)
        actions = [Action(Op.RANK), *self.measure(change.measure)]
        if change.k is None:
            return [*actions, Action(Op.DESCENDING if change.descending else Op.ASCENDING)]
        actions.append(Action(Op.HIGHEST if change.descending else Op.LOWEST))
        if change.k > 1:
            return [
                *actions,
                Action(Op.NTH if change.only_last else Op.FIRST, self.quantity(change.k)),
            ]
        return [*actions, Action(Op.ONLY)]

    def _totals(self, totals: Sequence[Total]) -> Parts:
        source, ending = totals[0].source, []
        for total in totals:
            function, measure = total.function, total.measure
            if total.source != totals[0].source:
                raise Inexpressible("figures of several sets")
            counts = function in ("count", "distinct")
            match total.source, measure:
                case Follow(rows, step), Attribute() if not self._gives_things((step,)):
                    source, measure = rows, Attribute((step,))
                    function = "distinct" if counts else function
                case _, Attribute(path) if counts and self._gives_things(path):
                    if len(totals) == 1 or not path:
                        source, function = reduce(Follow, path, source), "count"
            ending += [
                Action(TOTAL_OPS[function]),
                *([] if function == "count" else self.measure(measure)),
            ]
        return [*self.set(source), [*ending, END]]

    def _gives_things(self, path: Path) -> bool:
        return self.type_of(path) is ValueType.THING

    def _contrast(self, plan: Calculate) -> Parts:
        """The same figure for two sets that differ in one name, value or time."""
        left, right = _as_total(plan.left), _as_total(plan.right)
        if plan.operator not in CONTRAST_OPS:
            raise Inexpressible("calculation")
        sides = [
            _Deriver(self.clues, self.prefer_things, self.reroot)._totals([t])
            for t in (left, right)
        ]
        items = [
            {a.item for part in side for a in part if self.clues.span(a.item)} for side in sides
        ]
        ours, theirs = items[0] - items[1], items[1] - items[0]
        if len(ours) != 1 or len(theirs) != 1:
            raise Inexpressible("calculation")
        operator, first, second = plan.operator, min(ours), min(theirs)
        if operator != "/" and self.clues.span(second).start < self.clues.span(first).start:
            operator, second, sides = {"<": ">", ">": "<"}.get(operator, "-"), first, sides[::-1]
        *changes, ending = sides[0]
        return [*changes, [Action(CONTRAST_OPS[operator], second), *ending[:-1]]]

    def _calculation(self, plan: Calculate) -> Parts:
        if plan.operator in "<>" and all(map(_is_lookup, (plan.left, plan.right))):
            things, measure = _split(plan.left)
            return self.plan(Exists(Where(things, Compare(measure, plan.operator, plan.right))))
        if not all(map(_is_lookup, (plan.left, plan.right))):
            return self._contrast(plan)
        (left, ours), (right, theirs) = _split(plan.left), _split(plan.right)
        if left == right:
            return self.plan(Tabulate(left, (Arithmetic(plan.operator, ours, theirs),)))
        if ours != theirs or plan.operator == "*":
            raise Inexpressible("calculation")
        if plan.operator == "+":
            return self.plan(Total("sum", Things(left.ids + right.ids), ours))
        first, second = self.things(left)[0], self.things(right)[0]
        if plan.operator == "-":
            first, second = sorted((first, second), key=lambda item: self.clues.span(item).start)
        op = Op.DIFFERENCE if plan.operator == "-" else Op.RATIO
        return [[Action(Op.THING, first)], [Action(op, second), *self.measure(ours)]]


def _as_total(plan: Plan) -> Total:
    """One row's value is the sum over that row."""
    if isinstance(plan, Follow):
        return Total("sum", plan.source, Attribute((plan.step,)))
    if not isinstance(plan, Total):
        raise Inexpressible("calculation")
    return plan


def _is_lookup(plan: Plan) -> bool:
    return isinstance(plan, Things) or (isinstance(plan, Follow) and _is_lookup(plan.source))


def _split(plan: Plan) -> tuple[Things, Attribute]:
    start, changes = unroll(plan)
    return start, Attribute(tuple(change.step for change in changes))


def _is_extreme(change: Where) -> bool:
    """ "Equal to the largest" is a superlative."""
    match alternatives(change.condition):
        case [Compare(measure, "=", Total("min" | "max", _, other))]:
            return measure == other
    return False
