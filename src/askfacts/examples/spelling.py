"""Give stored values as their files write them, if the examples' answers are written so.

Whoever expects "7.62 mm" would count the number 7.62 as a miss, and so does `askfacts eval`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from askfacts.examples.example import Answers
from askfacts.examples.keeping import SPELLING, load_spelling
from askfacts.facts import Fact, Node, ValueType
from askfacts.ingest.cell_finder import CellFinder
from askfacts.plans import Attribute, Compare, Executor, Exists, Follow, Plan, Result, Things, Where
from askfacts.plans.results import thing_ids
from askfacts.store import Store
from askfacts.text import normalise

TYPED = (ValueType.NUMBER, ValueType.DATE, ValueType.BOOLEAN)
LEAST_VOTES, LEAST_SHARE = 3, 0.8
_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Speller:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._learned: tuple[str, frozenset[ValueType]] = "", frozenset()
        self._finder: CellFinder | None = None

    def spelt(self, plan: Plan, result: Result, executor: Executor) -> Result:
        """The result as the examples would write it. It is for showing, not for computing."""
        if result.type not in TYPED:
            return result
        if (revision := self._store.kept_revision(SPELLING)) != self._learned[0]:
            self._learned = revision, load_spelling(self._store)
        if result.type not in self._learned[1]:
            return result
        if not (cells := self._cells(_as_lookup(plan), executor)):
            return result
        return Result(ValueType.TEXT, [cells.get(member, member) for member in result.members])

    def preferred(self, examples: Iterable[tuple[Plan, Answers]]) -> frozenset[ValueType]:
        """The types of value that the examples give as the files do, where that is not plain."""
        executor = Executor(self._store)
        votes: dict[ValueType, Counter[bool]] = defaultdict(Counter)
        for plan, answers in examples:
            given = {_squeezed(spelling) for answer in answers or () for spelling in answer}
            if cells := set(map(_squeezed, self._cells(plan, executor).values())):
                votes[executor.run(plan).type][cells <= given] += 1
        return frozenset(
            type_
            for type_, count in votes.items()
            if count[True] >= max(LEAST_VOTES, LEAST_SHARE * count.total())
        )

    def _cells(self, plan: Plan, executor: Executor) -> dict[Node, str]:
        """The cell of each value that a plan looks up, unless it is the value plainly written."""
        if not isinstance(plan, Follow) or executor.run(plan).type not in TYPED:
            return {}
        if self._finder is None or self._finder.revision != self._store.revision():
            self._finder = CellFinder(self._store)
        pairs = self._store.follow(thing_ids(executor.run(plan.source).members), plan.step)
        facts = [Fact(int(subject), plan.step.relation, value) for subject, value in pairs]
        found = [*zip(facts, self._finder.texts(facts), strict=True)]
        # A cell that lists several values is no spelling of one of them.
        shared = Counter((fact.subject, text) for fact, text in found)
        return {
            fact.object: text
            for fact, text in reversed(found)
            if text and shared[fact.subject, text] == 1 and not _is_plain(text, fact.object)
        }


def _as_lookup(plan: Plan) -> Plan:
    """To ask whether one thing's flag is set is to look that flag up."""
    match plan:
        case Exists(Where(Things((_,)) as thing, Compare(Attribute((step,)), "=", True))):
            return Follow(thing, step)
    return plan


def _is_plain(text: str, value: Node) -> bool:
    return _squeezed(text) == _squeezed(value) or (
        type(value) in (int, float) and _NUMERAL.fullmatch(text) is not None
    )


def _squeezed(value: Node) -> str:
    text = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    return "".join(normalise(text).split())
