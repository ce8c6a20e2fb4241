"""How a plan is built: start from a thing, value or kind, change that set, and end."""

from collections.abc import Sequence
from typing import Literal, cast

from askfacts.facts import ValueType
from askfacts.plans.algebra import (
    All,
    Calculate,
    Either,
    Exists,
    Figures,
    Follow,
    Group,
    Measure,
    Plan,
    Related,
    SetPlan,
    Tabulate,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import swapped
from askfacts.reader.actions import TOTALS, Action, Hint, Op, Options, plain_options
from askfacts.reader.conditions import Conditions, value_of
from askfacts.reader.paths import ANY, NUMBERS, ORDERED, SORTABLE, WIDEST_CHOICE, Place, Rule

_ORDERS = (Op.HIGHEST, Op.LOWEST, Op.DESCENDING, Op.ASCENDING)
CONTRASTS: dict[Op, Literal["-", "/", ">", "<"]] = {
    Op.DIFFERENCE: "-",
    Op.RATIO: "/",
    Op.ABOVE: ">",
    Op.BELOW: "<",
}
_ENDINGS = {Op.LIST, Op.EXISTS, Op.SHOW, Op.RELATED, *CONTRASTS, *TOTALS}


class Grammar(Conditions):
    def replay(self, actions: Sequence[Action]) -> Options | Plan:
        """The options open after these choices, or the plan that they complete."""
        self.used, self.instead, self._chosen = set(), {}, ()
        rule = self._plan()
        options = next(rule)
        try:
            for action in actions:
                self._chosen += (action,)
                options = rule.send(action)
        except StopIteration as finished:
            return cast(Plan, finished.value)
        return options

    def _plan(self) -> Rule[Plan]:
        plan, place = yield from self._start()
        while True:
            if self._chosen not in self._offered:  # every replay passes its earlier choices again
                self._offered[self._chosen] = self._options(plan, place)
            action = yield self._offered[self._chosen]
            if action.op in _ENDINGS:
                return (yield from self._ending(action, plan, place))
            plan, place = yield from self._change(action, plan, place)

    def _start(self) -> Rule[tuple[SetPlan, Place]]:
        clues = self.clues
        options = plain_options(Op.MISSING)
        for item, mention in enumerate(clues.mentions, clues.first_mention):
            options[Action(Op.VALUE if mention.relation else Op.THING, item)] = Hint()
        kinds = range(clues.first_kind, clues.first_mention)
        kinds_first = sorted(kinds, key=lambda item: -self.relevance[item - 1])[:WIDEST_CHOICE]
        action = yield options | {Action(Op.KIND, item): Hint() for item in kinds_first}
        if action.op is Op.KIND:
            kind = self.atlas.kinds[action.item - clues.first_kind]
            return All(kind), Place(self.atlas.of_kinds((kind,)))
        self.take(action.item)
        scope = clues.scopes[action.item - clues.first_mention]
        return self._replaceable(action.item, self.named), Place(scope)

    def _options(self, plan: SetPlan, place: Place) -> Options:
        options = plain_options(Op.MISSING, Op.LIST)
        scope = place.scope
        if scope.type is not ValueType.THING and not place.rows:
            return options
        options |= plain_options(Op.EXISTS, Op.SHOW, Op.RANK, *TOTALS)
        options |= self.steps(Op.FOLLOW, scope) | self.condition_options(place)
        if not place.rows:
            options[Action(Op.GROUP)] = Hint()
        if isinstance(plan, Where):
            options[Action(Op.OR)] = Hint()
        repeats = isinstance(plan, Follow) and not plan.transitive
        if repeats and self.atlas.number[cast(Follow, plan).step] in scope.steps:
            options[Action(Op.REPEAT)] = Hint()
        if not isinstance(plan, Things):
            peers = (item for item in self.instead if self.used.isdisjoint(self.clues.span(item)))
            is_plain = not place.rows and not isinstance(plan, Top)
            options |= {Action(op, i): Hint(1) for i in peers if is_plain for op in CONTRASTS}
        else:
            for item in self.free(self.clues.first_mention, self.clues.first_quantity):
                if self.clues.mention(item).things:
                    alike = self.is_among(item, scope)
                    ops = [Op.RELATED, *[Op.ALSO, Op.DIFFERENCE, Op.RATIO] * alike]
                    options |= {Action(op, item): Hint(alike) for op in ops}
        return options

    def _change(self, action: Action, plan: SetPlan, place: Place) -> Rule[tuple[SetPlan, Place]]:
        match action.op, plan:
            case Op.FOLLOW, _:
                step = action.item - 1
                return Follow(plan, self.atlas.steps[step]), Place(self.atlas.after[step])
            case Op.REPEAT, Follow(source, repeated):
                return Follow(source, repeated, transitive=True), place
            case Op.ALSO, Things(ids):
                self.take(action.item)
                more = self.clues.mention(action.item).things
                return Things(tuple(dict.fromkeys(ids + more))), place
            case Op.OR, Where(source, left):
                first = yield self.condition_options(place) | plain_options(Op.MISSING)
                return Where(source, Either(left, (yield from self.condition(first, place)))), place
            case Op.GROUP, _:
                key, end = yield from self.path(place.scope, ANY)
                return Group(plan, key), Place(end, rows=place.scope)
            case Op.RANK, _:
                return (yield from self._rank(plan, place)), place
        return Where(plan, (yield from self.condition(action, place))), place

    def _rank(self, plan: SetPlan, place: Place) -> Rule[SetPlan]:
        measure = (yield from self.measure(place, SORTABLE, empty=True)).measure
        order = (yield plain_options(*_ORDERS)).op
        descending = order in (Op.HIGHEST, Op.DESCENDING)
        if order in (Op.DESCENDING, Op.ASCENDING):
            return Top(plan, measure, descending, k=None)
        ranks = {
            item: int(value)
            for item in self.free(self.clues.first_quantity, self.clues.first_phrase)
            if (value := self.clues.quantity(item).value) and value > 1 and value == int(value)
        }
        options = {Action(op, item): Hint() for item in ranks for op in (Op.FIRST, Op.NTH)}
        action = yield options | plain_options(Op.ONLY)
        self.take(action.item)
        return Top(plan, measure, descending, ranks.get(action.item, 1), action.op is Op.NTH)

    def _ending(self, action: Action, plan: SetPlan, place: Place) -> Rule[Plan]:
        self.take(action.item)
        match action.op:
            case Op.LIST:
                return plan
            case Op.EXISTS:
                return Exists(plan)
            case Op.RELATED:
                return Related(plan, self.named(action.item))
            case Op.SHOW:
                return Tabulate(plan, (yield from self._columns(place)))
            case _ if action.op in CONTRASTS and not isinstance(plan, Things):
                figure = yield plain_options(Op.MISSING, *TOTALS)
                ours = yield from self._total(figure.op, plan, place)
                theirs = swapped(ours, dict([self.instead[action.item]]))
                return Calculate(CONTRASTS[action.op], ours, theirs)
            case Op.DIFFERENCE | Op.RATIO:
                divides = action.op is Op.RATIO
                measured = yield from self.measure(place, NUMBERS if divides else ORDERED)
                sides = (value_of(s, measured.measure) for s in (plan, self.named(action.item)))
                return Calculate("/" if divides else "-", *sides)
        totals = []
        while action.op is not Op.END:
            totals.append((yield from self._total(action.op, plan, place)))
            action = yield plain_options(Op.END, Op.MISSING, *TOTALS)
        return totals[0] if len(totals) == 1 else Figures(tuple(totals))

    def _total(self, op: Op, plan: SetPlan, place: Place) -> Rule[Total]:
        if op is Op.HOW_MANY:
            return Total("count", plan)
        types = {Op.HOW_VARIED: ANY, Op.LEAST: ORDERED, Op.GREATEST: ORDERED}.get(op, NUMBERS)
        return Total(TOTALS[op], plan, (yield from self.measure(place, types)).measure)

    def _columns(self, place: Place) -> Rule[tuple[Measure, ...]]:
        """END as a column is the member itself, and LIST closes the table."""
        columns: list[Measure] = []
        while True:
            options = self.measure_options(place, ANY, empty=True)
            action = yield options | plain_options(*[Op.LIST] * bool(columns))
            if action.op is Op.LIST:
                return tuple(columns)
            columns.append((yield from self.measure(place, ANY, first=action)).measure)
