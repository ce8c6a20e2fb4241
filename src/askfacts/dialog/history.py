"""What a conversation remembers: its last turns, and the things and sets that they spoke of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from askfacts.facts import Period, ThingId, Value, ValueType
from askfacts.plans import (
    All,
    Attribute,
    Combine,
    Compare,
    Executor,
    Exists,
    Figures,
    Follow,
    Group,
    InUnit,
    Plan,
    SetPlan,
    Summary,
    Tabulate,
    Things,
    Top,
    Total,
    Where,
    describe,
)
from askfacts.plans.results import thing_ids
from askfacts.plans.trees import parts_of_type

MOST_KEPT = 50  # members; a larger set is known by its plan alone
_MOST_NAMED = 4


class Role(IntEnum):
    ANSWER = 0
    SUBJECT = 1  # a set that the answer was worked out from
    NAMED = 2
    KIND = 3  # the whole kind, where the question asked about part of it
    COLUMN = 4  # the rows behind an answer of several values
    PAIR = 5  # "price of Tofu", "and of Chai?": the two of them
    PICKED = 6  # "the second one", "the other one"


@dataclass(frozen=True)
class Frame:
    """A question's words on either side of its subject, so that it can be asked of another."""

    before: str
    after: str
    subject: Plan | str


@dataclass(frozen=True)
class Turn:
    """All that is saved of one turn. A declined turn keeps its best guess, if it had one."""

    symbols: tuple[str, ...]
    stems: tuple[str, ...]  # the content words of the question, with those it took over
    plan: Plan | None
    confidence: float
    answered: bool
    opens: bool  # whether it began a new topic
    named: tuple[Things, ...] = ()  # beyond those in the plan
    leads: tuple[tuple[Things | Value | Period, str], ...] = ()  # the word before each constant
    choices: tuple[Plan, ...] = ()  # if it was ambiguous
    focus: Plan | None = None  # what it was taken to be about
    frame: Frame | None = None
    read: float = 0.0  # the confidence in its plan, given its subject, if that was left unsaid

    @property
    def sureness(self) -> float:
        """Of the plan itself, which for an unsettled choice may be just one of the readings."""
        is_one_of = not self.answered and self.plan in self.choices
        return self.confidence / len(self.choices) if is_one_of else self.confidence


@dataclass(frozen=True)
class Referent:
    """Something that a later turn can point at: one thing, a set, or a value."""

    plan: Plan
    type: ValueType
    size: int
    members: tuple[Value, ...]  # in the order shown; only the first few of a large set
    name: str
    kinds: tuple[str, ...] = ()
    nouns: tuple[str, ...] = ()  # what it was reached as: "supplier", "country"

    @property
    def things(self) -> list[ThingId]:
        return thing_ids(self.members) if self.type is ValueType.THING else []

    @property
    def is_set(self) -> bool:
        return self.type is ValueType.THING and self.size != 1

    @property
    def key(self) -> object:
        """Equal for what is the same to a speaker, however it was found."""
        whole = 0 < self.size == len(self.members) and not isinstance(self.plan, All)
        return (self.type, frozenset(self.members)) if whole else self.plan


class Spoken(NamedTuple):
    turn: Turn
    referents: list[tuple[Role, Referent]]


def spine(plan: Plan) -> Iterator[Plan]:
    """The plan, then the set that it was made from, and so on back to where it starts."""
    yield plan
    match plan:
        case Figures(totals):
            yield from spine(totals[0].source)
        case Combine("and" | "without", source):
            yield from spine(source)
        case Follow() | Where() | Top() | Group() | Total() | Tabulate() | Exists() | InUnit():
            yield from spine(plan.source)


def spoken(turn: Turn, executor: Executor) -> Spoken:
    found: dict[object, tuple[Role, Referent]] = {}
    for role, plan in _plans_in(turn, executor):
        each = referent(plan, executor)
        if role is Role.COLUMN and isinstance(turn.plan, Follow):
            label = executor.store.schema().relations[turn.plan.step.relation].label
            each = replace(each, nouns=(label,), name=describe(turn.plan, executor.store))
        found.setdefault((role is Role.COLUMN, each.key), (role, each))
    schema = executor.store.schema()
    for test in parts_of_type(turn.plan, Compare):
        if isinstance(test.operand, str) and isinstance(test.measure, Attribute):
            nouns = tuple(schema.relations[step.relation].label for step in test.measure.path[-1:])
            value = Referent(
                Things(()), ValueType.TEXT, 1, (test.operand,), test.operand, (), nouns
            )
            found.setdefault((False, value.key), (Role.NAMED, value))
    return Spoken(turn, list(found.values()))


def referent(plan: Plan, executor: Executor) -> Referent:
    store, schema = executor.store, executor.store.schema()
    result = executor.run(plan.source if isinstance(plan, Tabulate) else plan)
    members = tuple(result.members[:MOST_KEPT])
    arrival = next((part for part in spine(plan) if not isinstance(part, Where | Top)), plan)
    measure = arrival.measure if isinstance(arrival, Total) else None
    path = measure.path if isinstance(measure, Attribute) else ()
    path = arrival.key if isinstance(arrival, Group) else path
    path = (arrival.step,) if isinstance(arrival, Follow) else path
    nouns = tuple(schema.relations[step.relation].label for step in path[-1:] if not step.inverse)
    kinds: tuple[str, ...] = (arrival.kind,) if isinstance(arrival, All) else ()
    name = str(members[0]) if len(result.members) == 1 else describe(plan, store)
    if result.type is ValueType.THING:
        things = list(store.things(thing_ids(members[:8])).values())
        shared = [k for t in things[:1] for k in t.kinds if all(k in o.kinds for o in things)]
        kinds = tuple(dict.fromkeys([*kinds, *shared, *(k for t in things for k in t.kinds)]))
        name = things[0].name if len(result.members) == 1 else name
    return Referent(plan, result.type, len(result.members), members, name, kinds, nouns)


def _plans_in(turn: Turn, executor: Executor) -> Iterator[tuple[Role, Plan]]:
    if (plan := turn.plan) is not None:
        yield Role.ANSWER, plan.source if isinstance(plan, Tabulate) else plan
        chain = list(spine(plan))
        if isinstance(plan, Follow):
            result = executor.run(plan)
            if result.type is not ValueType.THING and len(result.members) > 1:
                yield Role.COLUMN, plan.source
        if isinstance(plan, Top) and (counted := counted_by(plan)):
            yield Role.SUBJECT, counted
        if isinstance(plan, Total) and plan.function in ("min", "max"):
            yield Role.SUBJECT, Top(plan.source, plan.measure, plan.function == "max")
        for outer, inner in pairwise(chain):
            if isinstance(outer, Where | Combine):
                if isinstance(inner, All):
                    yield Role.KIND, inner
            elif not isinstance(inner, Things) and not _is_passage(outer, inner, executor):
                yield Role.SUBJECT, inner
    for things in parts_of_type(turn.plan, Things)[:_MOST_NAMED]:
        yield Role.NAMED, things
    for things in turn.named:
        yield Role.PAIR if len(things.ids) > 1 else Role.NAMED, things


def counted_by(top: Top) -> SetPlan | None:
    """For "the employee with the most orders", those orders."""
    match top.measure, top.source:
        case Summary("count", (), None, True), Group(rows, key, None) if top.k == 1:
            return Where(rows, Compare(Attribute(key), "=", top))
        case Summary("count", (_, *_) as path, None, False), _ if top.k == 1:
            winner: SetPlan = top
            return reduce(Follow, path, winner)
    return None


def _is_passage(outer: Plan, inner: Plan, executor: Executor) -> bool:
    """Whether the set is only link rows, which a path crosses and nobody speaks of."""
    if not (isinstance(outer, Follow) and isinstance(inner, Follow)):
        return False
    schema = executor.store.schema()
    relation = schema.relations[inner.step.relation]
    kinds = relation.subjects if inner.step.inverse else relation.objects
    onward = schema.type_after(outer.step) is ValueType.THING
    return onward and all(schema.kinds[kind].mediator for kind in kinds if kind in schema.kinds)
