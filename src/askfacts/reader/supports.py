"""Find the plans that give an example's answers: in the store, from the reader, or near those."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from askfacts.examples import variations
from askfacts.examples.expected import Expected
from askfacts.examples.frames import NAME, Asked, Filler, Frame
from askfacts.examples.running import attempt
from askfacts.examples.shapes import Nothing, Shape, abstracted, along, filled, path_of, symbols_of
from askfacts.examples.walks import MOST_HOPS, steps_from, walk
from askfacts.facts import Step, ThingId, Undecided, ValueType
from askfacts.plans import (
    All,
    Attribute,
    Compare,
    Executor,
    Plan,
    Result,
    SetPlan,
    Things,
    Where,
    describe,
)
from askfacts.reader.clues import Clues
from askfacts.reader.judge import run_all
from askfacts.reader.reading import Reader

MOST_ANCHORS = 4
MOST_VARIATIONS = 600
_EFFORT = 500  # plans run from the likeliest topic; a third as many from each other
_MOST_RIVALS = 4
_MOST_KINDS = 12  # in a larger schema, no plan is guessed to start from a whole kind


class Support(NamedTuple):
    frame: Frame
    shape: Shape
    f1: float
    # For a path that comes back to its start, whether the answers leave that out.
    leaves_start: bool | None = None


class Seeker:
    """Looks for the supports of one example."""

    def __init__(
        self, reader: Reader, clues: Clues, expected: Expected, executor: Executor
    ) -> None:
        self._reader, self._clues, self._executor = reader, clues, executor
        self.asked = Asked(clues.tokens, clues.mentions, clues.quantities, executor.store)
        self.expected = expected
        self.hops = 0  # that the shortest exact path took
        self._proposed: list[Plan] = []
        self._near: list[SetPlan] = []  # one hop from a name

    def declined(self) -> Support:
        """For a question that should be declined, whatever it names."""
        sure = [f for f in self.asked.fillers if f.score >= 0.8 and not f.nested]
        frame = self.asked.frame(sure[:1])
        assert frame is not None
        return Support(frame, Nothing.within(self._executor.store.schema()), 1.0)

    def tried(self, frame: Frame, shape: Shape) -> Support:
        if isinstance(shape, Nothing):
            return Support(frame, shape, 0.0)
        result = attempt(filled(shape, frame.fillers), self._executor)
        if result is None:
            return Support(frame, shape, 0.0)
        start = frame.fillers[0].things if len(path_of(shape) or ()) > 1 else ()
        return Support(frame, shape, *self._f1(result, start))

    def proposed(self) -> list[Support]:
        """Those of the shipped reader's plans that are exact, its likeliest first."""
        proposals = self._reader.propose(self._clues)
        with suppress(Undecided):
            self._proposed = [each.proposal.plan for each in run_all(proposals, self._executor)]
        self._proposed = [*dict.fromkeys([*self._proposed, *(p.plan for p in proposals.plans)])]
        return [self.tried(each.frame, each.shape) for each in self._exact(self._proposed)]

    def walked(self, least_hops: int = MOST_HOPS) -> list[Support]:
        """The best paths from one name, shortest first.

        Past `least_hops`, the search ends with the first exact one.
        """
        best: list[tuple[Plan, float]] = []
        anchors = [f for f in self.asked.fillers if f.gap == NAME][:MOST_ANCHORS]
        for rank, filler in enumerate(anchors if self.expected.size else ()):
            start = self._start(filler)
            effort = _EFFORT // (3 if rank else 1)
            found = self._scored([] if filler.things else [start])
            for hop, reached in enumerate(walk(start, self.expected, self._executor, effort), 1):
                self._near += [plan for plan, _ in reached] if hop == 1 else []
                # One step that gives all the answers and more may have been sampled from.
                found += [
                    (plan, f1)
                    for plan, result in reached
                    if (f1 := self._f1(result, filler.things if hop > 1 else ())[0]) >= 0.5
                    or (hop == 1 and self.expected.recall(result) == 1)
                ]
                if any(f1 == 1 for _, f1 in found):
                    self.hops = self.hops or hop
                    if hop >= least_hops:
                        break
            top = max((f1 for _, f1 in found), default=0)
            if top > (best[0][1] if best else 0):
                best = [pair for pair in found if pair[1] == top]
            if top == 1:
                break
        return [self.tried(support.frame, support.shape) for support in self._supports(best)]

    def varied(self) -> list[Support]:
        """Exact plans a small change away from those met so far, the likest in wording first."""
        if not self.expected.size:
            return []
        supports = self._exact(islice(self._variations(), MOST_VARIATIONS))
        return self.likeliest(supports)

    def likeliest(self, supports: list[Support]) -> list[Support]:
        """Those that use more of the question's names first; then the short, and the like."""
        if len(supports) < 2:
            return supports
        supports, store = supports[:50], self._executor.store
        plans = [(s.shape, s.frame.fillers) for s in supports if not isinstance(s.shape, Nothing)]
        texts = [describe(filled(*plan), store) for plan in plans]
        vectors = self._reader.meanings.of([self._clues.question, *texts])
        scores = [
            sum(filler.promise - 1 for filler in support.frame.fillers)
            - 0.15 * len(symbols_of(support.shape))
            + float(likeness)
            for support, likeness in zip(supports, vectors[1:] @ vectors[0], strict=True)
        ]
        return [supports[at] for at in sorted(range(len(scores)), key=lambda at: -scores[at])]

    def rivals(self, support: Support, random: Random) -> list[tuple[Shape, Result]]:
        """A few of the question's other candidates: plans that run, and give something else."""
        fillers, path = support.frame.fillers, path_of(support.shape)
        found = (abstracted(plan, self.asked) for plan in self._proposed[:_MOST_RIVALS])
        shapes = [pair[1] for pair in found if pair and pair[0] == support.frame]
        for before in [path[: random.randrange(len(path))]] if path else []:
            steps = steps_from(self._executor.run(filled(along(before), fillers)), self._executor)
            chosen = random.sample(steps, min(len(steps), _MOST_RIVALS))
            shapes += [along((*before, step)) for step in chosen]
        results = ((shape, attempt(filled(shape, fillers), self._executor)) for shape in shapes)
        return [(s, result) for s, result in results if result and self.expected.f1(result) < 0.5]

    def _f1(self, result: Result, start: Sequence[ThingId]) -> tuple[float, bool | None]:
        back = set(start).intersection(result.members) if result.type is ValueType.THING else ()
        if not back or any(thing in self.expected.things for thing in back):
            return self.expected.f1(result), False if back else None
        others = [member for member in result.members if member not in back]
        return self.expected.f1(replace(result, members=others)), True

    def _variations(self) -> Iterator[Plan]:
        schema = self._executor.store.schema()
        likely = self._proposed[:4]
        starts = [self._start(f) for f in self.asked.fillers[:MOST_ANCHORS] if f.gap == NAME]
        kinds = [All(key) for key in schema.kinds] if len(schema.kinds) <= _MOST_KINDS else []
        # A plan that ignores a plain name would answer an easier question.
        named = any(f.score >= 0.9 and f.gap == NAME for f in self.asked.fillers)
        sets = chain(*map(variations.sets_in, likely), starts, self._near, [] if named else kinds)
        for plan in dict.fromkeys(sets):
            if (result := attempt(plan, self._executor)) is not None:
                yield plan
                yield from variations.endings(plan, result, self.expected, self._executor)
        for proposed in likely:
            yield from variations.edits(proposed, schema)

    def _start(self, filler: Filler) -> SetPlan:
        """The things named, or those that have the value."""
        if filler.things:
            return Things(filler.things)
        relation = self._executor.store.schema().relations[filler.sort.partition(":")[2]]
        kind = max(relation.subjects, key=lambda key: relation.subjects[key])
        return Where(All(kind), Compare(Attribute((Step(relation.key),)), "=", filler.values[0]))

    def _scored(self, plans: Iterable[Plan]) -> list[tuple[Plan, float]]:
        results = ((plan, attempt(plan, self._executor)) for plan in dict.fromkeys(plans))
        scores = ((plan, self.expected.f1(result)) for plan, result in results if result)
        return [(plan, f1) for plan, f1 in scores if f1 == 1]

    def _exact(self, plans: Iterable[Plan]) -> list[Support]:
        return self._supports(self._scored(plans))

    def _supports(self, scored: list[tuple[Plan, float]]) -> list[Support]:
        found = ((abstracted(plan, self.asked), f1) for plan, f1 in scored)
        return list(dict.fromkeys(Support(*pair, f1) for pair, f1 in found if pair))
