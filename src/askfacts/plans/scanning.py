"""Take the first step from a large set through the store's arrays, and not a fact at a time.

Each shortcut gives what the plain code would, and leaves to it whatever it cannot do.
"""

import math
import operator
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Kind, Node, Relation, Step, ValueType
from askfacts.plans.algebra import (
    Arithmetic,
    Attribute,
    Between,
    Compare,
    Condition,
    Contains,
    Function,
    Has,
    Measure,
    Path,
    Summary,
)
from askfacts.plans.conditions import Conditions, ValueCondition, measure_of
from askfacts.plans.links import Edges, Links
from askfacts.plans.results import Members
from askfacts.plans.scalars import is_number, sort_key, tidy
from askfacts.store.columns import Column, Columnar, Ints
from askfacts.store.interface import FactReader

_COMPARE = {"=": operator.eq, "<": operator.lt, "<=": operator.le}
_COMPARE |= {">": operator.gt, ">=": operator.ge}


class Many(Sequence[Node]):
    """Things that stay in an array unless they are needed one by one."""

    def __init__(self, array: Ints) -> None:
        self.array = array

    @cached_property
    def _listed(self) -> list[Node]:
        return list(self.array.tolist())

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[Node]:
        return iter(self._listed)

    def __getitem__(self, at: Any) -> Any:
        return self.array[at].tolist()

    def __add__(self, others: Sequence[Node]) -> list[Node]:
        return [*self, *others]

    def __radd__(self, others: Sequence[Node]) -> list[Node]:
        return [*others, *self]


def many(things: Ints) -> list[Node]:
    return cast(list[Node], Many(things))  # it does all that plans ask of a list


class Scan(NamedTuple):
    """Some facts of one column, in the order of the set that they were reached from."""

    step: Step
    column: Column
    subjects: Ints
    facts: Ints  # positions in the column

    @property
    def codes(self) -> Ints:
        return np.asarray(self.column.codes.take(self.facts))

    def only(self, kept: NDArray[np.bool_]) -> Scan:
        """The facts whose value is kept. `kept` runs over the column's values."""
        at = np.flatnonzero(kept.take(self.codes))
        return self._replace(subjects=self.subjects[at], facts=self.facts[at])

    def having(self, kept: Collection[Node]) -> Scan:
        return self.only(np.array([value in kept for value in self.column.values], bool))

    def holders(self) -> Ints:
        if self.column.is_single:
            return self.subjects
        return np.asarray(self.subjects[np.diff(self.subjects, prepend=-1) != 0])

    def reached(self) -> Members:
        """The distinct values, in the order they are met."""
        values, codes = self.column.values, self.codes
        firsts = np.full(len(values), len(codes))
        np.minimum.at(firsts, codes, np.arange(len(codes)))
        met = codes[np.sort(firsts[firsts < len(codes)])]
        return Members(self.column.type, [values[code] for code in met.tolist()])


class Scanner(Links):
    """Sets of at least `large` things are scanned, and so is whatever a scan has left of one."""

    def __init__(self, store: FactReader, large: int) -> None:
        super().__init__(store)
        self._large = large

    def column(self, step: Step) -> Column | None:
        if step.inverse or not isinstance(self.store, Columnar):
            return None
        return self.store.column(self.relation(step).key)

    def scan(self, nodes: Collection[Node], start: ValueType, path: Path) -> Scan | None:
        """The facts of the path's first step."""
        is_large = start is ValueType.THING and (
            isinstance(nodes, Many) or len(nodes) >= self._large
        )
        if not (is_large and path and (column := self.column(path[0]))):
            return None
        things = nodes.array if isinstance(nodes, Many) else np.fromiter(nodes, np.intp, len(nodes))
        return Scan(path[0], column, *column.facts_of(things))

    def edges(self, nodes: Collection[Node], start: ValueType, step: Step) -> Edges:
        if step not in self._whole and (scan := self.scan(nodes, start, (step,))):
            column = scan.column
            if len(nodes) * 8 >= len(column.codes):  # else looking each up is as quick
                self._edges[step] = _as_edges(column)
                self._whole.add(step)
        return super().edges(nodes, start, step)

    def members(self, kind: str) -> list[Node]:
        if kind not in self._kinds and (column := self.roll(kind)):
            self._kinds[kind] = many(column.subjects)
        return super().members(kind)

    def roll(self, kind: str) -> Column | None:
        """A column whose subjects are exactly the members of a large kind."""
        about = self.schema.kinds[kind]
        if about.count < self._large:
            return None
        full = [r for r in self.schema.relations.values() if is_full(r, about) and not r.undecided]
        full.sort(key=lambda relation: relation.object_count)  # the quickest to load
        return next(filter(None, (self.column(Step(relation.key)) for relation in full)), None)

    def total(self, members: Members, function: Function, what: Measure) -> list[Node] | None:
        """A count, sum or mean, as `measures.total` gives it."""
        if what == Attribute() and members.type is ValueType.THING:
            return [len(members.nodes)] if function in ("count", "distinct") else None
        scan = self._scan_of(members, what) if function in ("sum", "mean") else None
        if not scan or scan.column.type is not ValueType.NUMBER:
            return None
        codes, numbers = scan.codes, scan.column.numbers
        terms = numbers.take(codes[codes < len(numbers)] if scan.column.texts else codes)
        if not len(terms):
            return []
        added, largest = math.fsum(terms.data), float(max(-terms.min(), terms.max()))
        if max(abs(added), largest) >= 1e15:  # whole numbers must then be added as such
            return None
        added = tidy(added, largest)
        return [added if function == "sum" else tidy(added / len(terms))]

    def leaders(self, members: Members, what: Measure, k: int | None, highest: bool) -> Members:
        """The members, less some that cannot be among the first k."""
        scan = self._scan_of(members, what) if k and k > 0 else None
        if not (k and scan and scan.column.type in (ValueType.NUMBER, ValueType.DATE)):
            return members
        scores = _scores(scan.column)[scan.codes] * (1 if highest else -1)
        if not scan.column.is_single:
            scores = np.fmax.reduceat(scores, np.flatnonzero(np.diff(scan.subjects, prepend=-1)))
        ranked = scores[~np.isnan(scores)]
        if len(ranked) < k:
            return members
        return members.only(scan.holders()[scores >= np.partition(ranked, -k)[-k]].tolist())

    def _scan_of(self, members: Members, what: Measure) -> Scan | None:
        if isinstance(what, Attribute) and len(what.path) == 1:
            return self.scan(members.nodes, members.type, what.path)
        return None


class ScanningConditions(Conditions):
    links: Scanner

    def passing(self, members: Members, condition: Condition) -> list[Node]:
        if found := self.scanned(members, condition):
            return many(self.passed(*found).holders())
        return super().passing(members, condition)

    def scanned(self, members: Members, condition: Condition) -> tuple[Scan, ValueCondition] | None:
        """The facts that a condition reads first, and what it then asks of their values."""
        if not isinstance(condition, Compare | Between | Contains | Has):
            return None
        operand = condition.operand if isinstance(condition, Compare) else None
        what = measure_of(condition)
        if isinstance(operand, Attribute | Arithmetic | Summary) or not isinstance(what, Attribute):
            return None
        if not (scan := self.links.scan(members.nodes, members.type, what.path)):
            return None
        if isinstance(condition, Contains | Has):
            return scan, replace(condition, path=what.path[1:])
        return scan, replace(condition, measure=Attribute(what.path[1:]))

    def passed(self, scan: Scan, onward: ValueCondition) -> Scan:
        """The facts whose values meet the condition."""
        column = scan.column
        if onward == Has(()):
            return scan
        if not (bounds := plain_bounds(column, onward)):
            return scan.having(set(self.passing(scan.reached(), onward)))
        kept = np.all([_COMPARE[sign](column.numbers, bound) for sign, bound in bounds], axis=0)
        return scan.only(np.append(kept, np.zeros(len(column.texts), bool)))


def is_full(relation: Relation, kind: Kind) -> bool:
    """Whether every member of the kind has the relation, and nothing else does."""
    is_own = relation.subjects.get(kind.key) == relation.count
    return is_own and relation.subject_count == kind.count


def plain_bounds(column: Column, condition: ValueCondition) -> list[tuple[str, Any]]:
    """The condition as comparisons of the column's own numbers with constants, if it is such."""
    bounds: list[tuple[str, Any]] = []
    if isinstance(condition, Compare):
        bounds = [(condition.comparison, condition.operand)]
    elif isinstance(condition, Between):
        bounds = [(">=", condition.low), ("<=", condition.high)]
    is_own = column.type is ValueType.NUMBER and measure_of(condition) == Attribute()
    return bounds if is_own and all(is_number(n) and abs(n) < 2**53 for _, n in bounds) else []


def _scores(column: Column) -> NDArray[np.float64]:
    """A number that orders each value, or NaN for one that does not fit the column's type."""
    if column.type is ValueType.NUMBER:
        return np.append(column.numbers, np.full(len(column.texts), np.nan))
    keys = [sort_key(value, column.type) for value in column.values]
    places = {key: place for place, key in enumerate(sorted(set(keys) - {None}))}
    return np.array([places.get(key, np.nan) for key in keys], np.float64)


def _as_edges(column: Column) -> dict[Node, Sequence[Node]]:
    values, subjects, codes = column.values, column.subjects.tolist(), column.codes.tolist()
    if column.is_single:
        alone = [(value,) for value in values]
        return dict(zip(subjects, map(alone.__getitem__, codes), strict=True))
    cells, ends = [values[code] for code in codes], column.sizes[column.sizes > 0].cumsum().tolist()
    return {s: cells[a:b] for s, a, b in zip(subjects, [0, *ends[:-1]], ends, strict=True)}
