"""The plans that a learned model would consider for one question, each with its signs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, permutations
from typing import cast

import numpy as np

from askfacts.examples.frames import NAME, Asked, Filler, Frame
from askfacts.examples.inputs import MOST_OBJECTS, Encodes, grams, labels_of
from askfacts.examples.model import Model, Scorer, Symbolic
from askfacts.examples.newcomers import Newcomers
from askfacts.examples.phrasebook import Phrasebook
from askfacts.examples.ranking import SIGNS, Option
from askfacts.examples.running import attempt
from askfacts.examples.shapes import (
    END,
    NOTHING,
    Nothing,
    Shape,
    abstracted,
    along,
    apart,
    bare,
    filled,
    path_of,
    step_of,
    step_symbol,
    symbols_of,
)
from askfacts.examples.walks import is_mediated, steps_from
from askfacts.facts import Step, Thing, ValueType
from askfacts.plans import Executor, Plan, Result
from askfacts.plans.results import thing_ids
from askfacts.plans.trees import swapped
from askfacts.store import FactReader

MOST_FRAMES = 4
MOST_OPTIONS = 5  # of one frame
_LESS_PROMISING = 1.3  # a name this far below the best is not taken for the topic
_HOPELESS = 1.8  # nor for a gap that examples filled with such names
_FLOOR = -12.0  # log-probability


class Offerer:
    """Good for one state of a memory."""

    def __init__(self, model: Model, book: Phrasebook, store: FactReader, encoder: Encodes) -> None:
        self.model, self._book, self._store = model, book, store
        self._scorer = Scorer(model, labels_of(store.schema()), encoder)
        self.newcomers = Newcomers(store, self._scorer)
        # For each tuple of sorts, a trie of the shapes that examples had.
        self._next: dict[tuple[str, ...], dict[Symbolic, dict[str, None]]] = defaultdict(dict)
        self._shapes: dict[tuple[tuple[str, ...], Symbolic], Shape] = {}
        for sorts, shape in dict.fromkeys((entry.sorts, entry.shape) for entry in book.entries):
            # With no kinds to go by, only the store can tell where a path applies.
            if sorts == ("thing:thing",) and path_of(shape):
                continue
            symbols = symbols_of(shape)
            self._shapes.setdefault((sorts, symbols), shape)
            for at, symbol in enumerate(symbols):
                self._next[sorts].setdefault(symbols[:at], {})[symbol] = None
        self._sorts = Counter(entry.sorts for entry in book.entries)
        self._apart = {bare(e.shape) for e in book.entries if bare(e.shape) is not e.shape}

    def own(self, asked: Asked, executor: Executor) -> list[Option]:
        """Paths from the things that the question names, and the shapes that examples had."""
        return [o for frame in self._frames(asked) for o in self._within(frame, asked, executor)]

    def restated(self, plan: Plan, asked: Asked) -> Plan:
        """A path of the shipped reader's as the term would give it: the likeliest namesake first,
        and less its start if the examples of that path were."""
        if not (found := abstracted(plan, asked)) or not path_of(found[1]):
            return plan
        frame, shape = found
        return filled(apart(shape) if shape in self._apart else shape, frame.fillers)

    def judged(self, plan: Plan, result: Result, asked: Asked) -> Option:
        """A plan of the shipped reader's, as an option."""
        frame, shape = abstracted(plan, asked) or (cast(Frame, asked.frame(())), plan)
        symbols = symbols_of(shape)
        found = self._scorer.decode(
            frame.wording, frame.sorts, lambda _: (), [symbols, (NOTHING, END)]
        )
        return self._option(plan, result, frame, shape, found, asked)

    def _frames(self, asked: Asked) -> list[Frame]:
        def promise(filler: Filler) -> float:
            return filler.promise - 1.5 * self._commonness(filler, asked)

        def is_outdone(filler: Filler) -> bool:
            """Each frame costs a pass of the encoder, and most Chinese words name something."""
            best = next(each for each in fillers if each.sort == filler.sort)
            return promise(filler) < promise(best) - _HOPELESS

        fillers = sorted(asked.fillers, key=lambda filler: -promise(filler))
        named = [filler for filler in fillers if filler.things]
        least = promise(named[0]) - _LESS_PROMISING if named else 0
        topics = [filler for filler in named[:MOST_FRAMES] if promise(filler) >= least]
        topics += [twin for filler in topics[:2] for twin in self.newcomers.twins(filler)]
        groups: list[Sequence[Filler]] = [[filler] for filler in topics]
        likely = [filler for filler in fillers if not filler.nested][:8]
        known: list[Sequence[Filler]] = [
            group
            for size in range(4)
            if any(len(sorts) == size for sorts in self._sorts)
            for group in permutations(likely, size)
            if tuple(filler.sort for filler in group) in self._next
            and all(a.end <= b.start for a, b in pairwise(group))
            and not (size == 1 and is_outdone(group[0]))
        ]
        known.sort(key=lambda group: -sum(promise(filler) - 1 for filler in group))
        frames = [asked.frame(group) for group in (*groups, *known[:MOST_FRAMES])]
        frames += [frame for frame, e in self._book.matches(asked) if e.sorts == frame.sorts]
        return [frame for frame in dict.fromkeys(frames) if frame][: 3 * MOST_FRAMES]

    def _within(self, frame: Frame, asked: Asked, executor: Executor) -> list[Option]:
        known, schema = self._next.get(frame.sorts, {}), self._store.schema()
        walks = len(frame.fillers) == 1 and bool(frame.fillers[0].things)
        walked: dict[Symbolic, tuple[Step, ...]] = {(): ()} if walks else {}

        def onward(so_far: Symbolic) -> Iterable[str]:
            yield from known.get(so_far, ())
            if (path := walked.get(so_far)) is None:
                return
            result = attempt(filled(along(path), frame.fillers), executor)
            if result is None or not result.members:
                return
            inside = bool(path) and is_mediated(path[-1], schema)
            if path:
                yield END
            if len(path) < self.model.longest + inside:
                for step in steps_from(result, executor):
                    walked[*so_far, step_symbol(step)] = (*path, step)
                    yield step_symbol(step)

        found = self._scorer.decode(frame.wording, frame.sorts, onward, [(NOTHING, END)])
        options = []
        for symbols in sorted(found, key=lambda symbols: -found[symbols]):
            shape = self._shapes.get((frame.sorts, symbols))
            shape = shape or (along(walked[symbols[:-1]]) if symbols[:-1] in walked else None)
            if shape is None or isinstance(shape, Nothing):
                continue
            plan = filled(apart(shape) if shape in self._apart else shape, frame.fillers)
            if (result := attempt(plan, executor)) is not None:
                options.append(self._option(plan, result, frame, shape, found, asked))
            if len(options) == MOST_OPTIONS or found[symbols] < _FLOOR:
                break
        return options

    def _option(
        self,
        plan: Plan,
        result: Result,
        frame: Frame,
        shape: Plan,
        found: dict[Symbolic, float],
        asked: Asked,
    ) -> Option:
        symbols, catalogue = symbols_of(shape), self._scorer.catalogue
        labelled = set().union(*(catalogue.units[at] for at in catalogue.numbers(symbols)))
        spelt = [gram in labelled for gram in grams(frame.wording, ())[1::3]]
        as_known = swapped(shape, self.newcomers.same) if self.newcomers.same else shape
        left = self._book.unexplained(frame.wording, as_known, spelt)
        names = [filler for filler in frame.fillers if filler.gap == NAME]
        topics = [thing for filler in names[:1] for thing in filler.things]
        things = thing_ids(result.members) if result.type is ValueType.THING else []
        ends = self._things(topics[:1]), self._things(things[:MOST_OBJECTS])
        # Past the floor, the order still counts, but for little.
        chance = max(found[symbols], _FLOOR + 0.1 * (found[symbols] - _FLOOR))
        signs = {
            "always": 1,
            "log chance": chance,
            "chance": math.exp(chance),
            "likeness": self._scorer.likeness(frame.wording, frame.sorts, symbols, *ends),
            "plainness": self._scorer.plainness(frame.wording, frame.sorts, symbols),
            "same wording": self._book.share(frame, shape),
            "should decline": math.exp(found[NOTHING, END]),
            "worst word": max(left, default=0),
            "words left": min(sum(each**2 for each in left), 8),
            "weak name": max((1 - filler.score for filler in names), default=0),
            "ordinary name": max((self._commonness(filler, asked) for filler in names), default=0),
            "nested name": any(filler.nested for filler in names),
            "other case": any(not filler.same_case for filler in names),
            "long name": math.log2(max((f.end - f.start for f in names), default=1)),
            "empty": not result.members,
            "own answer": bool(things) and set(things) <= set(topics),
            "not a path": path_of(shape) is None,
        }
        is_new = not all(self.model.uses.get(symbol) for symbol in symbols)
        row = np.array([signs.get(name, 0) for name in SIGNS], np.float32)
        kin = (self.newcomers.kin.get(step) for step in map(step_of, symbols) if step)
        return Option(plan, result, frame, row, is_new, any(kin))

    def _commonness(self, filler: Filler, asked: Asked) -> float:
        return self._book.commonness(asked.words_of(filler.start, filler.end))

    def _things(self, numbers: list[int]) -> list[Thing]:
        return list(self._store.things(numbers).values()) if numbers else []


def with_reader(option: Option, confidence: float) -> Option:
    """The same, once it is known how sure the shipped reader is of its answer."""
    signs = option.signs.copy()
    signs[-2:] = math.log(confidence + 0.003), confidence
    return replace(option, signs=signs)
