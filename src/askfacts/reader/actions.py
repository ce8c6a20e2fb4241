"""The choices from which a plan is built, one at a time."""

from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

from askfacts.plans.algebra import Comparison, Function, Operator


class Op(IntEnum):
    """The shipped weights are indexed by these numbers: add new ones at the end."""

    MISSING = 0  # the question needs something that the memory lacks
    END = auto()
    # Where a plan starts
    THING = auto()
    VALUE = auto()
    KIND = auto()
    ALSO = auto()
    # What is done to the set so far
    FOLLOW = auto()
    REPEAT = auto()
    RANK = auto()
    GROUP = auto()
    # Conditions
    MATCH = auto()
    BOUND = auto()
    VERSUS = auto()
    TEST = auto()
    HAS = auto()
    OF_KIND = auto()
    DURING = auto()
    CURRENT = auto()
    CONTAINS = auto()
    STARTS = auto()
    ENDS = auto()
    NOT = auto()
    OR = auto()
    EQUAL = auto()
    BELOW = auto()
    AT_MOST = auto()
    ABOVE = auto()
    AT_LEAST = auto()
    BETWEEN = auto()
    TRUE = auto()
    FALSE = auto()
    ZERO = auto()
    ONE = auto()
    NOW = auto()
    COLUMN = auto()
    PHRASE = auto()
    # Measures
    STEP = auto()
    COUNT = auto()
    DISTINCT = auto()
    SUM = auto()
    MEAN = auto()
    MIN = auto()
    MAX = auto()
    PLUS = auto()
    MINUS = auto()
    TIMES = auto()
    OVER = auto()
    # Orders
    HIGHEST = auto()
    LOWEST = auto()
    DESCENDING = auto()
    ASCENDING = auto()
    ONLY = auto()
    FIRST = auto()
    NTH = auto()
    # Endings
    LIST = auto()
    EXISTS = auto()
    SHOW = auto()
    RELATED = auto()
    DIFFERENCE = auto()
    RATIO = auto()
    HOW_MANY = auto()
    HOW_VARIED = auto()
    TOTAL = auto()
    AVERAGE = auto()
    LEAST = auto()
    GREATEST = auto()


class Action(NamedTuple):
    op: Op
    item: int = 0  # a step, kind, mention, quantity or phrase, as `Clues` numbers them; 0 is none


class Hint(NamedTuple):
    """What the grammar knows about one option."""

    share: float = 0.0  # as in `Scope.steps`
    nearness: float = 0.0  # 1 / the number of steps still needed to reach what is sought


type Options = dict[Action, Hint]

COMPARISONS: dict[Op, Comparison] = {
    Op.EQUAL: "=",
    Op.BELOW: "<",
    Op.AT_MOST: "<=",
    Op.ABOVE: ">",
    Op.AT_LEAST: ">=",
}
OPERATORS: dict[Op, Operator] = {Op.PLUS: "+", Op.MINUS: "-", Op.TIMES: "*", Op.OVER: "/"}
# An aggregate for each member, and one over the whole set.
SUMMARIES: dict[Op, Function] = {
    Op.COUNT: "count",
    Op.DISTINCT: "distinct",
    Op.SUM: "sum",
    Op.MEAN: "mean",
    Op.MIN: "min",
    Op.MAX: "max",
}
TOTALS: dict[Op, Function] = {
    Op.HOW_MANY: "count",
    Op.HOW_VARIED: "distinct",
    Op.TOTAL: "sum",
    Op.AVERAGE: "mean",
    Op.LEAST: "min",
    Op.GREATEST: "max",
}


def plain_options(*ops: Op) -> Options:
    return _plain_options(ops).copy()


@cache
def _plain_options(ops: tuple[Op, ...]) -> Options:
    return {Action(op): Hint() for op in ops}
