"""The part of the grammar that builds conditions."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import reduce
from typing import Literal, cast

from askfacts.facts import Period, Relation, Step, Value, ValueType
from askfacts.index import Mention
from askfacts.plans.algebra import (
    All,
    Attribute,
    Between,
    Combine,
    Compare,
    Condition,
    Contains,
    Either,
    Follow,
    Has,
    Measure,
    Not,
    OfKind,
    Path,
    Plan,
    SetPlan,
    Things,
    Total,
    ValidAt,
    Where,
)
from askfacts.reader.actions import COMPARISONS, TOTALS, Action, Hint, Op, Options, plain_options
from askfacts.reader.amounts import operand_of
from askfacts.reader.atlas import Scope
from askfacts.reader.clues import LONGEST_PATH
from askfacts.reader.paths import ANY, NAMED, NUMBERS, ORDERED, Measured, Paths, Place, Rule
from askfacts.text import Quantity

FEW_VALUES = 24
PLACES: dict[Op, Literal["anywhere", "start", "end"]] = {
    Op.CONTAINS: "anywhere",
    Op.STARTS: "start",
    Op.ENDS: "end",
}


class Conditions(Paths):
    def condition_options(self, place: Place) -> Options:
        """Shared, as each run of the grammar passes the same places: do not change it."""
        key = place.scope, frozenset(self.used)
        if key not in self._conditions:
            self._conditions[key] = self._condition_options(place)
        return self._conditions[key]

    def _condition_options(self, place: Place) -> Options:
        clues, scope = self.clues, place.scope
        options = plain_options(Op.NOT, Op.TEST)
        quantities = self.free(clues.first_quantity, clues.first_phrase)
        options |= {Action(Op.BOUND, item): Hint() for item in quantities}
        if scope.type is not ValueType.THING:
            return options
        options |= plain_options(Op.HAS, *PLACES)
        steps = list(scope.steps)
        for item in self.free(clues.first_mention, clues.first_quantity):
            distance = clues.distances[item - clues.first_mention, steps].min(initial=99)
            among = self.is_among(item, scope)
            if among or distance <= LONGEST_PATH:
                options[Action(Op.MATCH, item)] = Hint(among, 1 / distance)
            if among or (clues.mention(item).relation and distance == 1):
                options[Action(Op.VERSUS, item)] = Hint(among, 1 / distance)
        if len(self._times(scope)) > 1:
            options[Action(Op.CURRENT)] = Hint()
            options |= {
                Action(Op.DURING, i): Hint() for i in quantities if clues.quantity(i).period
            }
        return options | self._narrower_kinds(scope)

    def condition(self, action: Action, place: Place) -> Rule[Condition]:
        """The condition that starts with this choice."""
        self.take(action.item)
        match action.op:
            case Op.NOT:
                options = self.condition_options(place) | plain_options(Op.MISSING)
                del options[action]
                return Not((yield from self.condition((yield options), place)))
            case Op.MATCH:
                path = yield from self.path_to(place.scope, action.item)
                return self._replaceable(
                    action.item, lambda i: equal_to(self.clues.mention(i), path)
                )
            case Op.BOUND:
                return (yield from self._bound(action.item, place))
            case Op.VERSUS:
                return (yield from self._versus(action.item, place))
            case Op.TEST:
                return (yield from self._test(place))
            case Op.HAS:
                return Has((yield from self.path(place.scope, ANY))[0])
            case Op.OF_KIND:
                return OfKind(self.atlas.kinds[action.item - self.clues.first_kind])
            case Op.DURING | Op.CURRENT:
                return (yield from self._valid_at(action, place.scope))
        free = self.free(self.clues.first_phrase, self.clues.size)
        phrase = yield {Action(Op.PHRASE, i): Hint() for i in free} | plain_options(Op.MISSING)
        self.take(phrase.item)
        path, _ = yield from self.path(place.scope, NAMED, empty=True)
        text = self.clues.phrases[phrase.item - self.clues.first_phrase].text
        return Contains(path, text, PLACES[action.op])

    def named(self, item: int) -> SetPlan:
        """The things that a mention names, or that have its value."""
        mention = self.clues.mention(item)
        if not mention.relation:
            return Things(mention.things)
        scope = self.clues.scopes[item - self.clues.first_mention]
        return Where(everything(scope), equal_to(mention, (Step(mention.relation),)))

    def _replaceable[T](
        self, item: int, make: Callable[[int], T], peers: Sequence[int] | None = None
    ) -> T:
        """The part that an item makes, noting what its like in the question would make instead."""
        if peers is None:
            ours = self.clues.mention(item)
            peers = [
                other
                for other, theirs in enumerate(self.clues.mentions, self.clues.first_mention)
                if (ours.relation, ours.kind) == (theirs.relation, theirs.kind)
                and (ours.things, ours.values) != (theirs.things, theirs.values)
            ]
        part = make(item)
        self.instead |= {other: (part, make(other)) for other in peers}
        return part

    def _narrower_kinds(self, scope: Scope) -> Options:
        kinds = self.atlas.schema.kinds
        below = set(self.atlas.family(*scope.kinds))
        above = {parent for key in scope.kinds for parent in kinds[key].parents if parent in kinds}
        above.update(*map(self.atlas.overlapping, scope.kinds[:1]))
        if len(below | above) < 2:
            return {}
        return {
            Action(Op.OF_KIND, self.clues.first_kind + i): Hint(key in scope.kinds)
            for i, key in enumerate(self.atlas.kinds)
            if key in below or key in above
        }

    def _bound(self, item: int, place: Place) -> Rule[Condition]:
        quantity = self.clues.quantity(item)
        types = frozenset(t for t in ORDERED if operand_of(quantity, t) is not None)
        measured = yield from self.measure(place, types, empty=place.scope.type in types)
        others = self.free(self.clues.first_quantity, self.clues.first_phrase)
        ends = {
            other: end
            for other in others
            if (end := operand_of(self.clues.quantity(other), measured.type, measured.relation))
            is not None
        }
        operand = operand_of(quantity, measured.type, measured.relation)
        if operand is None:
            yield plain_options(Op.MISSING)
        assert operand is not None
        options = plain_options(*COMPARISONS) | {Action(Op.BETWEEN, i): Hint() for i in ends}
        is_cohort = self.clues.says("cohort_marks", [quantity.end - 1])
        action = yield plain_options(Op.EQUAL) if is_cohort else options
        if action.op is Op.EQUAL:
            operands = {item: operand} | ends
            peers = [i for i in ends if _are_alike(quantity, self.clues.quantity(i), measured)]
            return self._replaceable(
                item, lambda i: Compare(measured.measure, "=", operands[i]), peers
            )
        if action.op is not Op.BETWEEN:
            return Compare(measured.measure, COMPARISONS[action.op], operand)
        self.take(action.item)
        other = ends[action.item]
        if isinstance(operand, int | float) and isinstance(other, int | float) and other < operand:
            operand, other = other, operand
        return Between(measured.measure, operand, other)

    def _versus(self, item: int, place: Place) -> Rule[Condition]:
        measured = yield from self.measure(Place(place.scope), ANY)
        action = yield plain_options(*(COMPARISONS if measured.type in ORDERED else [Op.EQUAL]))
        theirs = value_of(self.named(item), measured.measure)
        return Compare(measured.measure, COMPARISONS[action.op], theirs)

    def _test(self, place: Place) -> Rule[Condition]:
        """A comparison whose operand the question does not spell as a number."""
        measured = yield from self.measure(place, ORDERED | {ValueType.BOOLEAN})
        if measured.type is ValueType.BOOLEAN:
            action = yield plain_options(Op.TRUE, Op.FALSE)
            return Compare(measured.measure, "=", action.op is Op.TRUE)
        comparison = COMPARISONS[(yield plain_options(*COMPARISONS)).op]
        return Compare(measured.measure, comparison, (yield from self._operand(measured, place)))

    def _operand(self, measured: Measured, place: Place) -> Rule[Value | Period | Plan | Measure]:
        constants = [Op.ZERO, Op.ONE] if measured.type in NUMBERS else [Op.NOW]
        totals = [Op.AVERAGE, Op.LEAST, Op.GREATEST] if place.scope.kinds and not place.rows else []
        columns = self.steps(Op.COLUMN, place.scope, frozenset({measured.type}))
        action = yield plain_options(Op.MISSING, *constants, *totals) | columns
        if action.op is Op.COLUMN:
            return Attribute((self.atlas.steps[action.item - 1],))
        if action.op in TOTALS:
            return Total(TOTALS[action.op], everything(place.scope), measured.measure)
        if action.op is Op.NOW:
            today = date.today()
            return Period(today.isoformat(), (today + timedelta(days=1)).isoformat())
        return int(action.op is Op.ONE)

    def _times(self, scope: Scope) -> Options:
        """The steps to dates, or to numbers that can be years."""
        return {
            action: hint
            for action, hint in self.steps(Op.STEP, scope, ORDERED).items()
            if (relation := self.atlas.relation(action.item - 1)).type is ValueType.DATE
            or _may_be_years(relation)
        }

    def _valid_at(self, action: Action, scope: Scope) -> Rule[Condition]:
        times = self._times(scope)
        start = yield times | plain_options(Op.MISSING)
        ends = self.steps(Op.STEP, scope, frozenset({self.atlas.after[start.item - 1].type}))
        ends = {a: hint for a, hint in ends.items() if a != start and a in times}
        end = yield ends | plain_options(Op.MISSING)
        period = None
        if action.item:
            relation = self.atlas.relation(start.item - 1)
            dated = operand_of(self.clues.quantity(action.item), ValueType.DATE, relation)
            if not isinstance(dated, Period):
                yield plain_options(Op.MISSING)
            period = cast(Period, dated)
        first, last = self.atlas.steps[start.item - 1], self.atlas.steps[end.item - 1]
        return ValidAt(*((last, first) if self.is_earlier(last, first) else (first, last)), period)


def _are_alike(one: Quantity, other: Quantity, measured: Measured) -> bool:
    """Two times, or two values of a column that has few."""
    if one.period or other.period:
        return bool(one.period and other.period)
    return measured.relation is not None and measured.relation.object_count <= FEW_VALUES


def _may_be_years(relation: Relation) -> bool:
    low, high = relation.low, relation.high
    if not (isinstance(low, int) and isinstance(high, int)):
        return False
    return (low < 0 or high > 200) and (high < 2500 or high == 9999)  # or "no end yet"


def everything(scope: Scope) -> SetPlan:
    return _union(scope.kinds)


def _union(kinds: tuple[str, ...]) -> SetPlan:
    """Balanced, as a large graph's relation may belong to thousands of kinds."""
    half = len(kinds) // 2
    return Combine("or", _union(kinds[:half]), _union(kinds[half:])) if half else All(kinds[0])


def equal_to(mention: Mention, path: Path) -> Condition:
    if not mention.relation:
        return Compare(Attribute(path), "=", Things(mention.things))
    # Text is equal whatever its case, so one spelling stands for all that differ only in that.
    spellings = {str(value).casefold(): value for value in mention.values}
    tests: list[Condition] = [Compare(Attribute(path), "=", value) for value in spellings.values()]
    return reduce(Either, tests)


def value_of(source: SetPlan, measure: Measure) -> Plan:
    if isinstance(measure, Attribute):
        return reduce(Follow, measure.path, source)
    return Total("max", source, measure)
