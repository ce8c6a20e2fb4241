"""The part of the grammar that builds paths and measures.

Each rule is a generator: it yields the options open at that point, is sent the one chosen, and
returns what it built. So one description serves both the search and the making of training labels.
"""

from collections.abc import Collection, Generator
from typing import NamedTuple

from askfacts.facts import Relation, Step, ValueType
from askfacts.plans.algebra import Arithmetic, Attribute, Measure, Path, Summary
from askfacts.reader.actions import OPERATORS, SUMMARIES, Action, Hint, Op, Options, plain_options
from askfacts.reader.atlas import Scope
from askfacts.reader.clues import LONGEST_PATH, Clues

type Rule[T] = Generator[Options, Action, T]
type Types = frozenset[ValueType]

ANY: Types = frozenset(ValueType)
NUMBERS: Types = frozenset({ValueType.NUMBER})
ORDERED: Types = NUMBERS | {ValueType.DATE}
SORTABLE: Types = ORDERED | {ValueType.TEXT, ValueType.THING}
NAMED: Types = frozenset({ValueType.TEXT, ValueType.THING})
# Past this many steps from one scope, only those that best match the question are offered.
WIDEST_CHOICE = 80


class Place(NamedTuple):
    """The members being measured and, if they are groups, the rows behind each."""

    scope: Scope
    rows: Scope | None = None


class Measured(NamedTuple):
    measure: Measure
    type: ValueType
    relation: Relation | None = None  # whose unit it has


class Paths:
    """Holds what the rules share for one question. `used` and `instead` are reset for each run."""

    def __init__(self, clues: Clues, relevance: Collection[float]) -> None:
        self.clues = clues
        self.atlas = clues.atlas
        self.relevance = list(relevance)  # for each step, its best match with the question
        self.used: set[int] = set()  # tokens taken by the mentions and quantities chosen so far
        # For an item like one that was chosen: that one's part of the plan, and its own.
        self.instead: dict[int, tuple[object, object]] = {}
        self._chosen: tuple[Action, ...] = ()
        self._offered: dict[tuple[Action, ...], Options] = {}
        self._steps: dict[tuple[Op, Scope, Types], Options] = {}
        self._conditions: dict[tuple[Scope, frozenset[int]], Options] = {}

    def take(self, item: int) -> None:
        self.used.update(self.clues.span(item))

    def free(self, start: int, stop: int) -> list[int]:
        return [i for i in range(start, stop) if self.used.isdisjoint(self.clues.span(i))]

    def steps(self, op: Op, scope: Scope, types: Types = ANY) -> Options:
        """The steps from a scope that arrive at one of these types. Shared: do not change it."""
        key = (op, scope, types)
        if key not in self._steps:
            after, visible = self.atlas.after, self.clues.visible
            steps = [s for s in scope.steps if after[s].type in types and visible[s]]
            steps = sorted(steps, key=lambda s: -self.relevance[s])[:WIDEST_CHOICE]
            self._steps[key] = {Action(op, s + 1): Hint(scope.steps[s]) for s in steps}
        return self._steps[key]

    def path(
        self, scope: Scope, types: Types, empty: bool = False, first: Action | None = None
    ) -> Rule[tuple[Path, Scope]]:
        """Steps until a value of one of these types. `first` is a choice that was already made."""
        path: Path = ()
        while scope.type is ValueType.THING:
            action = first or (yield self._onward(scope, types, len(path), empty))
            first = None
            if action.op is Op.END:
                break
            path += (self.atlas.steps[action.item - 1],)
            scope = self.atlas.after[action.item - 1]
        return path, scope

    def path_to(self, scope: Scope, item: int) -> Rule[Path]:
        """Steps that arrive at a mentioned thing or value."""
        distances = self.clues.distances[item - self.clues.first_mention]
        path: Path = ()
        arrived = self.is_among(item, scope)
        while scope.type is ValueType.THING:
            options = {
                Action(Op.STEP, step + 1): Hint(share, 1 / distances[step])
                for step, share in scope.steps.items()
                if distances[step] <= LONGEST_PATH - len(path)
            }
            if len(options) > WIDEST_CHOICE:
                best = sorted(
                    options, key=lambda a: -options[a].nearness - self.relevance[a.item - 1]
                )
                options = {action: options[action] for action in best[:WIDEST_CHOICE]}
            action = yield options | plain_options(Op.MISSING, *[Op.END] * arrived)
            if action.op is Op.END:
                break
            path += (self.atlas.steps[action.item - 1],)
            scope = self.atlas.after[action.item - 1]
            arrived = bool(distances[action.item - 1] == 1)
        return path

    def is_among(self, item: int, scope: Scope) -> bool:
        """Whether the mentioned things could be members of the scope."""
        if not self.clues.mention(item).things:
            return False
        family = self.atlas.family(*scope.kinds)
        return any(k in family for k in self.clues.scopes[item - self.clues.first_mention].kinds)

    def measure(
        self, place: Place, types: Types, empty: bool = False, first: Action | None = None
    ) -> Rule[Measured]:
        action = first or (yield self.measure_options(place, types, empty))
        if action.op in SUMMARIES:
            return (yield from self._summary(action.op, place))
        if action.op in OPERATORS:
            return (yield from self._arithmetic(action.op, place.scope))
        path, end = yield from self.path(place.scope, types, first=action)
        return Measured(Attribute(path), end.type, self._last(path))

    def measure_options(self, place: Place, types: Types, empty: bool) -> Options:
        options = self._onward(place.scope, types, 0, empty)
        if ValueType.NUMBER in types:
            options |= plain_options(*SUMMARIES, *self._operators(place.scope))
        elif ValueType.DATE in types:
            options |= plain_options(Op.MIN, Op.MAX)
        return options

    def is_earlier(self, one: Step, other: Step) -> bool:
        """Whether one column of times starts before the other does."""
        ours, theirs = (self.atlas.schema.relations[step.relation].low for step in (one, other))
        return str(ours) < str(theirs)

    def _onward(self, scope: Scope, types: Types, length: int, empty: bool) -> Options:
        options = plain_options(Op.MISSING)
        if (length and ValueType.THING in types) or (empty and not length):
            options[Action(Op.END)] = Hint()
        if length < LONGEST_PATH:
            options |= self.steps(Op.STEP, scope, types | {ValueType.THING})
        return options

    def _operators(self, scope: Scope) -> list[Op]:
        return list(OPERATORS) if self.steps(Op.STEP, scope, ORDERED) else []

    def _arithmetic(self, op: Op, scope: Scope) -> Rule[Measured]:
        left, end = yield from self.path(scope, ORDERED if op is Op.MINUS else NUMBERS)
        right, _ = yield from self.path(scope, frozenset({end.type}))
        if end.type is ValueType.DATE and self.is_earlier(left[-1], right[-1]):
            left, right = right, left
        measure = Arithmetic(OPERATORS[op], Attribute(left), Attribute(right))
        return Measured(measure, ValueType.NUMBER)

    def _summary(self, op: Op, place: Place) -> Rule[Measured]:
        function, grouped = SUMMARIES[op], place.rows is not None
        scope = place.rows or place.scope
        if op in (Op.COUNT, Op.DISTINCT):
            path, _ = yield from self.path(scope, ANY, empty=grouped and op is Op.COUNT)
            return Measured(Summary(function, path, over_group=grouped), ValueType.NUMBER)
        types = ORDERED if op in (Op.MIN, Op.MAX) else NUMBERS
        path = ()
        while scope.type is ValueType.THING:
            operators = self._operators(scope) if path or grouped else []
            action = yield self._onward(scope, types, len(path), False) | plain_options(*operators)
            if action.op in OPERATORS:
                inner = yield from self._arithmetic(action.op, scope)
                return Measured(Summary(function, path, inner.measure, grouped), inner.type)
            path += (self.atlas.steps[action.item - 1],)
            scope = self.atlas.after[action.item - 1]
        return Measured(Summary(function, path, over_group=grouped), scope.type, self._last(path))

    def _last(self, path: Path) -> Relation | None:
        return self.atlas.schema.relations[path[-1].relation] if path else None
