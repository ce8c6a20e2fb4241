"""Evidence from large sets: the first facts are listed, and the others only counted."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Fact, Kind, Node
from askfacts.plans.algebra import All, Attribute, Condition, Path, Plan, SetPlan, Total
from askfacts.plans.evidence import Evidence
from askfacts.plans.measures import measure
from askfacts.plans.results import Members
from askfacts.plans.scanning import Many, Scan, ScanningConditions, is_full, plain_bounds
from askfacts.store.columns import Column


class Sample(Evidence):
    """Gives the same first facts as `Evidence`, and the same number in all. Use it once."""

    def __init__(
        self, conditions: ScanningConditions, members: Callable[[SetPlan], Members], limit: int
    ) -> None:
        super().__init__(conditions, members)
        self._conditions, self._scanner, self._limit = conditions, conditions.links, limit
        self._marked: dict[str, tuple[Column, NDArray[np.bool_]]] = {}  # the facts that were met
        self._whole: set[str] = set()  # relations of which every fact was met
        self._unlisted, self._counts_kind = 0, False

    def first(self, plan: Plan) -> tuple[list[Fact], int]:
        self._counts_kind = isinstance(plan, Total) and isinstance(plan.source, All)
        facts = list(dict.fromkeys(self.of(plan)))
        counts = Counter(fact.relation for fact in facts)
        for relation, (column, marks) in self._marked.items():
            marks[_positions(column, [fact for fact in facts if fact.relation == relation])] = True
            counts[relation] = int(np.count_nonzero(marks))
        for relation in self._whole:
            counts[relation] = self.links.schema.relations[relation].count
        return facts[: self._limit], counts.total() + self._unlisted

    def _extreme(self, plan: Total, members: Members) -> list[Fact]:
        leaders = self._scanner.leaders(members, plan.measure, 1, plan.function == "max")
        return super()._extreme(plan, leaders)

    def _tested(
        self, members: Members, condition: Condition, passed: bool = False
    ) -> Iterator[Fact]:
        if not (passed and (found := self._conditions.scanned(members, condition))):
            yield from super()._tested(members, condition, passed)
            return
        scan, onward = self._conditions.passed(*found), found[1]
        yield from self._met(scan)
        if not plain_bounds(scan.column, onward):
            yield from self._tested(scan.reached(), onward, passed)

    def _trace(
        self, members: Members, path: Path, ends: Collection[Node] | None = None
    ) -> Iterator[Fact]:
        scan = self._scanner.scan(members.nodes, members.type, path)
        if not scan:
            yield from super()._trace(members, path, ends)
        elif len(path) == 1:
            yield from self._met(scan if ends is None else scan.having(ends))
        else:
            reached = scan.reached()
            onward = measure(self.links, reached, Attribute(path[1:])).values
            leading = {
                node
                for node in reached.nodes
                if any(ends is None or end in ends for end in onward.get(node, ()))
            }
            yield from self._met(scan.having(leading))
            yield from self._trace(reached, path[1:], ends)

    def _introductions(self, members: Members) -> list[Fact]:
        if not isinstance(members.nodes, Many) or not (kind := self._kind_of(members)):
            return super()._introductions(members)
        # The choice of relation rests on the first 200, however few are cited.
        listed = super()._introductions(members.only(members.nodes[: max(self._limit, 200)]))
        used = [self.links.schema.relations[key] for key in {fact.relation for fact in listed}]
        if len(used) == 1 and is_full(used[0], kind) and used[0].count == kind.count:
            self._whole.add(used[0].key)
        elif self._counts_kind:  # each member has some fact, and nothing else is cited
            self._unlisted = kind.count - len(listed)
        else:
            return super()._introductions(members)
        return listed

    def _kind_of(self, members: Members) -> Kind | None:
        """The kind that these are all of, if it has a full column."""
        kinds = (k for k in self.links.schema.kinds.values() if k.count == len(members.nodes))
        return next((k for k in kinds if members.nodes is self.links.members(k.key)), None)

    def _met(self, scan: Scan) -> Iterator[Fact]:
        relation, column = scan.step.relation, scan.column
        _, marks = self._marked.setdefault(relation, (column, np.zeros(len(column.codes), bool)))
        marks[scan.facts] = True
        shown = slice(max(self._limit, 1))  # whether there are any decides what else is cited
        codes = column.codes[scan.facts[shown]]
        for subject, code in zip(scan.subjects[shown].tolist(), codes.tolist(), strict=True):
            yield Fact(subject, relation, column.value(code))


def _positions(column: Column, facts: list[Fact]) -> list[int]:
    wanted = {(fact.subject, fact.object) for fact in facts}
    subjects, at = column.facts_of(np.array([subject for subject, _ in wanted], np.intp))
    rows = zip(subjects.tolist(), at.tolist(), column.codes[at].tolist(), strict=True)
    return [place for subject, place, code in rows if (subject, column.value(code)) in wanted]
