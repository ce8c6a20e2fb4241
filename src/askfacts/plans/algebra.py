"""The query algebra: a plan is a small typed tree over sets of things or values.

Every node is frozen and hashable. A *set* plan gives members; a *measure* gives each member its
values; a *condition* keeps or drops a member; the remaining plans end in a number, a table or a
yes or no.
"""

from dataclasses import dataclass
from typing import Literal

from askfacts.facts import Period, Step, ThingId, Value

type Path = tuple[Step, ...]
# An alias without `type` is also used at run time, by `get_args` or `isinstance`.
Function = Literal["count", "distinct", "sum", "mean", "median", "min", "max"]
Comparison = Literal["=", "<", "<=", ">", ">="]
Operator = Literal["+", "-", "*", "/"]


@dataclass(frozen=True, slots=True)
class Things:
    """Named things, or an earlier answer."""

    ids: tuple[ThingId, ...]


@dataclass(frozen=True, slots=True)
class All:
    """Every member of a kind and of its subkinds."""

    kind: str


@dataclass(frozen=True, slots=True)
class Follow:
    """The distinct things or values one step away; if `transitive`, one or more steps.

    A chain from named things that goes out and comes back the same way ("who acted with X")
    leaves those things out, at the step that returns.
    """

    source: SetPlan
    step: Step
    transitive: bool = False


@dataclass(frozen=True, slots=True)
class Where:
    source: SetPlan
    condition: Condition


@dataclass(frozen=True, slots=True)
class Combine:
    operator: Literal["and", "or", "without"]
    left: SetPlan
    right: SetPlan


@dataclass(frozen=True, slots=True)
class Top:
    """The first `k` members by a measure, keeping ties; with no `k`, all of them sorted.

    With `only_last`, just the members at rank `k` ("the second largest"). A member with several
    values ranks by its best. One with none is left out of a top k and comes last in a sort.
    """

    source: SetPlan
    measure: Measure
    descending: bool = True
    k: int | None = 1
    only_last: bool = False


@dataclass(frozen=True, slots=True)
class Each:
    """A ranking that is made once among the members that share each value of `key`."""

    ranking: Top
    key: Path


@dataclass(frozen=True, slots=True)
class Group:
    """The things or values that `key` reaches from the source, each with the rows that reach it.

    Until the next `Follow`, a `Summary` with `over_group` runs over a member's rows. With `by`,
    dates are cut down to their year or month.
    """

    source: SetPlan
    key: Path
    by: Literal["year", "month"] | None = None


@dataclass(frozen=True, slots=True)
class Attribute:
    """What a path reaches from a member. The empty path gives the member itself."""

    path: Path = ()


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Two measures of one member, combined. The difference of two dates is in days."""

    operator: Operator
    left: Measure
    right: Measure


@dataclass(frozen=True, slots=True)
class Summary:
    """An aggregate for each member, over what `path` reaches from it or from its group's rows.

    `count` counts the distinct things reached, or the (row, value) pairs if the path ends in
    values; `distinct` counts different values. The others run over (row, value) pairs, of `of` if
    it is given and else of the path's last step. A count of nothing is 0; the others have no value.
    """

    function: Function
    path: Path = ()
    of: Measure | None = None
    over_group: bool = False


@dataclass(frozen=True, slots=True)
class Compare:
    """Some value of the measure stands in this relation to the operand.

    A plan as operand gives "=" any of its results, and the other comparisons all of them. A
    measure as operand is taken of the same member. A date, or a year held as a number, "equals"
    a period that it lies in, is "<" one that it precedes and ">" one that it follows. Text is
    equal whatever its letter case. "=" with the same attribute of named things ("the same
    director as X") leaves those things out.
    """

    measure: Measure
    comparison: Comparison
    operand: Value | Period | Plan | Measure


@dataclass(frozen=True, slots=True)
class Between:
    """Both ends are included."""

    measure: Measure
    low: Value | Period
    high: Value | Period


@dataclass(frozen=True, slots=True)
class Contains:
    """Text, or a thing's name, holds these characters, whatever their case and accents."""

    path: Path
    text: str
    place: Literal["anywhere", "start", "end"] = "anywhere"


@dataclass(frozen=True, slots=True)
class Has:
    """The path leads somewhere. `Not(Has(...))` is "lacks"."""

    path: Path


@dataclass(frozen=True, slots=True)
class OfKind:
    kind: str


@dataclass(frozen=True, slots=True)
class ValidAt:
    """The span from `start` to `end` overlaps the period (today, if None). No end means ongoing."""

    start: Step
    end: Step
    period: Period | None = None


@dataclass(frozen=True, slots=True)
class Not:
    condition: Condition


@dataclass(frozen=True, slots=True)
class Either:
    left: Condition
    right: Condition


@dataclass(frozen=True, slots=True)
class Total:
    """One aggregate over a whole set, by the rules of `Summary`.

    `count` with the empty attribute is the number of members.
    """

    function: Function
    source: SetPlan
    measure: Measure = Attribute()


@dataclass(frozen=True, slots=True)
class Calculate:
    """Arithmetic on two plans that each give one number or date. "-" is the absolute difference.

    "<", "=" and ">" give yes or no. "%" is the left as a percentage of the right.
    """

    operator: Operator | Literal["<", "=", ">", "%"]
    left: Plan
    right: Plan


@dataclass(frozen=True, slots=True)
class InUnit:
    """A plan's numbers, converted from one unit to another of the same dimension."""

    source: Plan
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Tabulate:
    """A row for each member and a column for each measure; several values give several rows."""

    source: SetPlan
    measures: tuple[Measure, ...]


@dataclass(frozen=True, slots=True)
class Figures:
    """Several aggregates side by side, as one row."""

    totals: tuple[Total, ...]


@dataclass(frozen=True, slots=True)
class Exists:
    """Yes or no: the set has a member."""

    source: SetPlan


@dataclass(frozen=True, slots=True)
class Related:
    """How two things are related: the labels of the shortest chains of relations between them."""

    left: SetPlan
    right: SetPlan


SetPlan = Things | All | Follow | Where | Combine | Top | Each | Group
Measure = Attribute | Arithmetic | Summary
Condition = Compare | Between | Contains | Has | OfKind | ValidAt | Not | Either
Plan = SetPlan | Total | Calculate | InUnit | Tabulate | Figures | Exists | Related
