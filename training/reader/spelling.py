"""Spell a condition or a measure as the grammar's actions, pointing into the question."""

from datetime import date

from askfacts.facts import Period, Step, ValueType
from askfacts.plans.algebra import (
    Arithmetic,
    Attribute,
    Between,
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
    Summary,
    Things,
    Total,
    ValidAt,
    Where,
)
from askfacts.reader.actions import COMPARISONS, OPERATORS, SUMMARIES, TOTALS, Action, Op
from askfacts.reader.amounts import operand_of
from askfacts.reader.clues import Clues
from askfacts.reader.conditions import PLACES
from askfacts.text import normalise
from training.reader.chains import Inexpressible, alternatives, unroll

COMPARISON_OPS, OPERATOR_OPS, SUMMARY_OPS, TOTAL_OPS, PLACE_OPS = (
    {meaning: op for op, meaning in table.items()}
    for table in (COMPARISONS, OPERATORS, SUMMARIES, TOTALS, PLACES)
)
END = Action(Op.END)


class Speller:
    def __init__(self, clues: Clues, prefer_things: bool) -> None:
        """With `prefer_things`, a value of a name column is read as the thing that it names."""
        self.clues, self.atlas, self.prefer_things = clues, clues.atlas, prefer_things
        self.used: set[int] = set()

    def step(self, op: Op, step: Step) -> Action:
        if step not in self.atlas.number:
            raise Inexpressible("step")
        return Action(op, self.atlas.number[step] + 1)

    def kind(self, op: Op, key: str) -> Action:
        return Action(op, self.clues.first_kind + self.atlas.kinds.index(key))

    def type_of(self, path: Path) -> ValueType:
        return self.atlas.schema.type_after(path[-1]) if path else ValueType.THING

    def path(self, path: Path) -> list[Action]:
        ends_in_things = self.type_of(path) is ValueType.THING
        return [self.step(Op.STEP, step) for step in path] + [END] * ends_in_things

    def measure(self, measure: Measure) -> list[Action]:
        match measure:
            case Attribute(path):
                return self.path(path)
            case Arithmetic(operator, Attribute(left), Attribute(right)):
                return [Action(OPERATOR_OPS[operator]), *self.path(left), *self.path(right)]
            case Summary(function, path, None):
                return [Action(SUMMARY_OPS[function]), *self.path(path)]
            case Summary(function, path, Attribute(rest)):
                return [Action(SUMMARY_OPS[function]), *self.path(path + rest)]
            case Summary(function, path, Arithmetic() as of):
                steps = [self.step(Op.STEP, step) for step in path]
                return [Action(SUMMARY_OPS[function]), *steps, *self.measure(of)]
        raise Inexpressible("measure")

    def things(self, things: Things) -> list[int]:
        """The mentions that name these things, in the question's order."""
        items: list[int] = []
        for thing in things.ids:
            if not any(thing in self.clues.mention(item).things for item in items):
                items.append(self._take(self._mentions(lambda m, t=thing: t in m.things), "thing"))
        return sorted(items, key=lambda item: self.clues.span(item).start)

    def value(self, path: Path, value: object) -> tuple[int, Path]:
        """The mention of a value, and the path that reaches it."""
        wanted, relation = str(value).casefold(), path[-1].relation
        values = self._mentions(
            lambda m: m.relation == relation and wanted in (str(v).casefold() for v in m.values)
        )
        owners = [k.key for k in self.atlas.schema.kinds.values() if relation in k.names + k.keys]
        if owners and (self.prefer_things or not values):
            text = normalise(str(value))
            named = self._mentions(lambda m: m.kind in owners and text in normalise(m.name))
            if named:
                return self._take(named, "thing"), path[:-1]
        return self._take(values, "value"), path

    def matches(self, condition: Condition) -> list[tuple[int, Path]]:
        """The mentions, any of which meets the condition; none if it is no match with a mention."""
        found = []
        parts = alternatives(condition)
        if all(map(self.is_match, parts)):
            for part in parts:
                assert isinstance(part, Compare) and isinstance(part.measure, Attribute)
                if isinstance(part.operand, Things):
                    found += [(item, part.measure.path) for item in self.things(part.operand)]
                else:
                    found.append(self.value(part.measure.path, part.operand))
        return sorted(found, key=lambda match: self.clues.span(match[0]).start)

    def is_match(self, condition: Condition) -> bool:
        match condition:
            case Compare(Attribute(), "=", Things()):
                return True
            case Compare(Attribute(path), "=", str()):
                return self.type_of(path) is ValueType.TEXT
        return False

    def match(self, item: int, path: Path) -> list[Action]:
        return [Action(Op.MATCH, item), *self.path(path)]

    def condition(self, condition: Condition) -> list[Action]:
        if matches := self.matches(condition):
            return either([self.match(*match) for match in matches])
        match condition:
            case Either():
                return either([self.condition(part) for part in alternatives(condition)])
            case Not(Compare(measure, "=", bool() as flag)):
                return self.condition(Compare(measure, "=", not flag))
            case Not(inner):
                # "Neither A nor B" is two conditions.
                parts = [self.match(*match) for match in self.matches(inner)]
                parts = parts or [self.condition(part) for part in alternatives(inner)]
                return [action for part in parts for action in (Action(Op.NOT), *part)]
            case Has(path) | Compare(Summary("count", path, None, False), ">", 0):
                return [Action(Op.HAS), *self.path(path)]
            case Compare(Summary("count", path, None, False), "=", 0):
                return self.condition(Not(Has(path)))
            case OfKind(key):
                return [self.kind(Op.OF_KIND, key)]
            case Contains(path, text, place):
                return [Action(PLACE_OPS[place]), self._phrase(text), *self.path(path)]
            case ValidAt(start, end, period):
                first = Action(Op.DURING, self.quantity(period)) if period else Action(Op.CURRENT)
                return [first, self.step(Op.STEP, start), self.step(Op.STEP, end)]
            case Between(measure, low, high):
                first = Action(Op.BOUND, self.quantity(low, measure))
                last = Action(Op.BETWEEN, self.quantity(high, measure))
                return [first, *self.measure(measure), last]
        assert isinstance(condition, Compare)
        return self._comparison(condition)

    def quantity(self, operand: object, measure: Measure | None = None) -> int:
        path = measure.path if isinstance(measure, Attribute | Summary) else ()
        relation = self.atlas.schema.relations[path[-1].relation] if path else None
        dated = isinstance(operand, Period | str)
        type_ = ValueType.DATE if dated else ValueType.NUMBER
        if isinstance(operand, Period) and self.type_of(path) is ValueType.NUMBER:
            is_year = int(operand.end[:4]) - int(operand.start[:4]) == 1
            operand, type_ = int(operand.start[:4]) if is_year else operand, ValueType.NUMBER
        items = [
            item
            for item, quantity in enumerate(self.clues.quantities, self.clues.first_quantity)
            if _same(operand_of(quantity, type_, relation), operand)
            and self.used.isdisjoint(self.clues.span(item))
        ]
        return self._take(sorted(items, key=lambda i: -len(self.clues.span(i))), "quantity")

    def _comparison(self, condition: Compare) -> list[Action]:
        measure, operand = self.measure(condition.measure), condition.operand
        test = [Action(Op.TEST), *measure, Action(COMPARISON_OPS[condition.comparison])]
        match operand:
            case bool():
                return [*test[:-1], Action(Op.TRUE if operand else Op.FALSE)]
            case Attribute((step,)):
                return [*test, self.step(Op.COLUMN, step)]
            case Total(function, source) if not unroll(source)[1] and function != "count":
                if not isinstance(source, Things):
                    return [*test, Action(TOTAL_OPS[function])]
            case int() | float() | str() | Period():
                try:
                    return [Action(Op.BOUND, self.quantity(operand, condition.measure)), *test[1:]]
                except Inexpressible:
                    if operand in (0, 1):
                        return [*test, Action(Op.ONE if operand else Op.ZERO)]
                    if _is_today(operand):
                        return [*test, Action(Op.NOW)]
                    raise
        if not isinstance(operand, Total | Follow):
            raise Inexpressible("operand")
        start, changes = unroll(operand.source)
        if isinstance(start, Things):
            return [Action(Op.VERSUS, self.things(start)[0]), *test[1:]]
        if (
            changes
            and isinstance(changes[0], Where)
            and (found := self.matches(changes[0].condition))
        ):
            return [Action(Op.VERSUS, found[0][0]), *test[1:]]
        if isinstance(operand, Total):
            return [*test, Action(TOTAL_OPS[operand.function])]
        raise Inexpressible("operand")

    def _phrase(self, text: str) -> Action:
        items = [
            item
            for item, phrase in enumerate(self.clues.phrases, self.clues.first_phrase)
            if normalise(phrase.text) == normalise(text).strip()
        ]
        return Action(Op.PHRASE, self._take(items[::-1], "phrase"))

    def _mentions(self, fits) -> list[int]:
        """The free mentions that fit, best first."""
        found = [
            (-mention.score - 0.1 * (mention.end - mention.start), item)
            for item, mention in enumerate(self.clues.mentions, self.clues.first_mention)
            if fits(mention) and self.used.isdisjoint(self.clues.span(item))
        ]
        return [item for _, item in sorted(found)]

    def _take(self, items: list[int], what: str) -> int:
        if not items:
            raise Inexpressible(f"no {what} in the question")
        self.used.update(self.clues.span(items[0]))
        return items[0]


def either(parts: list[list[Action]]) -> list[Action]:
    return [action for part in parts for action in (Action(Op.OR), *part)][1:]


def _same(found: object, wanted: object) -> bool:
    if isinstance(found, Period) and isinstance(wanted, str):
        return found.start == wanted
    if isinstance(found, Period) and isinstance(wanted, Period):
        return [(end + "-01-01")[:10] for end in found] == [(e + "-01-01")[:10] for e in wanted]
    return found is not None and found == wanted


def _is_today(operand: object) -> bool:
    return isinstance(operand, Period) and operand.start == date.today().isoformat()
