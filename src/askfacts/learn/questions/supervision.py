"""Distant supervision: from examples, which give only answers, to lessons and phrasebook entries.

Logs repeat a few wordings about many things. So only the first examples of a wording are searched;
the rest are checked against what those found.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import permutations
from random import Random
from typing import cast

from askfacts.examples.example import Example
from askfacts.examples.expected import Expected
from askfacts.examples.frames import Frame, Wording, openings_of
from askfacts.examples.inputs import MOST_OBJECTS
from askfacts.examples.model import Symbolic
from askfacts.examples.phrasebook import Entry
from askfacts.examples.shapes import Nothing, Shape, apart, path_of, symbols_of
from askfacts.examples.walks import MOST_HOPS
from askfacts.facts import Thing, ValueType
from askfacts.facts.progress import report
from askfacts.learn import retrieval
from askfacts.learn.questions.follow_ups import standing_alone
from askfacts.learn.questions.lessons import Grounds, Lesson
from askfacts.learn.questions.repeats import Repeats
from askfacts.plans import All, Executor, Plan
from askfacts.plans.results import thing_ids
from askfacts.plans.trees import parts_of_type
from askfacts.reader import Reader
from askfacts.reader.clues import Clues
from askfacts.reader.supports import Seeker, Support
from askfacts.store import FactReader
from askfacts.text import split

type Key = tuple[Wording, tuple[str, ...]]

SEARCHED = 3  # examples of one wording
MOST_MEANINGS = 6
_MOST_GROUNDS = 6  # of one wording
_TRIAL = 100  # examples searched in every way, to see which ways this memory needs
_RARE = 0.04
_UNPROPOSED = -2.0  # the log-prior of a plan, if the shipped reader found another
_FRESH = 500  # examples for each executor, which remembers all that it reads
_MOST_SHARED = 80  # shapes of other wordings that are tried on an example
_LARGE_KIND = 10_000  # things; a shape that reads them all is not tried on one example's word


@dataclass(eq=False)
class Solved:
    """An example, and the shapes that come nearest to its answers."""

    example: Example
    question: str  # standing alone
    frame: Frame | None = None
    shapes: dict[Shape, float] = field(default_factory=dict)  # with their log-priors
    f1: float = 0.0
    leaves_start: dict[Shape, bool] = field(default_factory=dict)
    grounds: Grounds | None = None
    leans: bool = False  # on an earlier turn, in a way that its wording does not show
    is_guessed: bool = False  # neither proposed by the reader nor a path
    may_be_fluke: bool = False
    reason: str = "no plan gives these answers"

    @property
    def key(self) -> Key:
        assert self.frame is not None
        return self.frame.wording, self.frame.sorts


class Supervisor:
    """`steady` holds the memory still. The shipped reader is run at most `reads` times."""

    def __init__(
        self,
        store: FactReader,
        reader: Reader,
        steady: Callable[[], AbstractContextManager[None]],
        reads: int,
        seed: int,
    ) -> None:
        self._store, self._reader, self._steady, self._reads = store, reader, steady, reads
        self._random = Random(seed)
        self._executor = Executor(store)
        self._votes: dict[Key, Counter[Shape]] = defaultdict(Counter)
        self._seen: Counter[Key] = Counter()
        self._openings: set[Wording] = set()
        self._hops: Counter[int] = Counter()  # of the shortest exact paths
        self._read = self._only_read = 0  # the second, where no path would have done
        self._repeats = Repeats(store)
        self._clues: Clues | None = None  # of the last question that was searched for names
        self._topics: dict[tuple[str, ...], list[str]] = {}

    def solve(self, examples: Sequence[Example]) -> list[Solved]:
        """The turns of a conversation must come in order."""
        solved = []
        for at, example in enumerate(examples):
            if at % 20 == 0:
                report("finding support", at, len(examples))
            if at % _FRESH == 0:
                self._executor = Executor(self._store)
            with self._steady():
                solved.append(self._solved(example, len(examples) <= self._reads))
        self._share(solved)
        _drop_flukes(solved)
        report("finding support", len(examples), len(examples))
        return solved

    def _seeker(self, clues: Clues, example: Example) -> Seeker:
        expected = Expected(example.answers or (), self._store)
        return Seeker(self._reader, clues, expected, self._executor)

    def _solved(self, example: Example, are_few: bool) -> Solved:
        if reason := self._reader.unreadable(example.question):
            return Solved(example, example.question, reason=reason.partition(".")[0])
        solved, seeker = self._searched(example.question, example, are_few)
        if example.earlier:
            solved.leans = True
            if example.answers is None or not (solved.frame and solved.frame.fillers):
                solved.frame, solved.f1 = None, 0.0
            for question, name in standing_alone(example.question, self._mentioned(example)):
                if solved.f1 == 1 or not example.answers or self._reader.unreadable(question):
                    break
                other, its_seeker = self._searched(question, example, are_few)
                if other.f1 > solved.f1 and name in self._named_in(other, its_seeker):
                    solved, seeker = other, its_seeker
        if solved.frame is not None:
            self._topics[example.key] = self._named_in(solved, seeker)
            if self._seen[solved.key] < _MOST_GROUNDS:
                solved.grounds = self._grounds(solved, seeker)
            if not solved.leans:
                self._seen[solved.key] += 1
                self._votes[solved.key].update(list(solved.shapes))
                self._openings.update(openings_of(solved.frame.wording))
                if self._seen[solved.key] == SEARCHED:
                    self._repeats.add(solved.frame.wording)
        return solved

    def _searched(self, question: str, example: Example, are_few: bool) -> tuple[Solved, Seeker]:
        solved, tokens = Solved(example, question), split(question)
        if example.answers and self._clues and (mentions := self._repeats.mentions(tokens)):
            clues = replace(
                self._clues, question=question, tokens=tokens, mentions=mentions, quantities=()
            )
            seeker = self._seeker(clues, example)
            if exact := [support for support in self._known(seeker) if support.f1 == 1]:
                return _with(solved, exact), seeker
        self._clues = self._reader.clues(question)
        seeker = self._seeker(self._clues, example)
        if example.answers is None:
            return _with(solved, [seeker.declined()]), seeker
        known = self._known(seeker)
        for support in known:
            seen = self._seen[support.frame.wording, support.frame.sorts]
            if seen >= (SEARCHED if support.f1 == 1 else 5 * SEARCHED):
                return _with(solved, known), seeker

        walked = seeker.walked(self._usual_hops())
        self._hops[seeker.hops] += 1
        is_path = any(support.f1 == 1 for support in walked) and seeker.expected.is_telling
        is_needed = are_few or self._read < _TRIAL or self._only_read > _RARE * self._read
        if self._read >= self._reads or (is_path and not is_needed):
            proposed = []
        else:
            proposed = seeker.proposed()
            self._read += 1
            self._only_read += is_path and any(not path_of(each.shape) for each in proposed[:1])
        supports = [*proposed, *known, *walked]
        if not seeker.expected.is_telling and not proposed and not known:
            # A yes or a small count is given by too many plans for a search to be trusted.
            supports = seeker.likeliest([*walked, *seeker.varied()])
            solved.is_guessed = True
            # A single step is seldom one, though: "the doors of X".
            solved.may_be_fluke = not any(len(path_of(s.shape) or ()) == 1 for s in supports[:1])
        elif not any(support.f1 == 1 for support in supports):
            varied = seeker.varied()
            supports, solved.is_guessed = [*varied, *supports], bool(varied)
        return _with(solved, supports, proposed), seeker

    def _known(self, seeker: Seeker) -> list[Support]:
        """What the earlier examples of this wording meant, where it comes near here too."""
        tried = (
            seeker.tried(frame, shape)
            for frame in seeker.asked.frames_among(self._openings)
            for shape in self._leading((frame.wording, frame.sorts))
        )
        return [support for support in tried if support.f1 >= 0.5]

    def _leading(self, key: Key) -> list[Shape]:
        votes = self._votes[key].most_common(MOST_MEANINGS) if key in self._votes else []
        return [shape for shape, count in votes if count + SEARCHED > 0.9 * votes[0][1]]

    def _usual_hops(self) -> int:
        """How far to look on, after an exact path is found that may be so only by chance."""
        total = self._hops.total()
        needed = [hops for hops, count in self._hops.items() if count > _RARE * total]
        return MOST_HOPS if total < _TRIAL else max(needed, default=1)

    def _share(self, solved: Sequence[Solved]) -> None:
        """Try what other examples turned out to mean on those that are in doubt.

        Each example of "large orders" leaves a gap for the bound; this finds one that suits all.
        """
        shapes: dict[tuple[str, ...], Counter[Shape]] = defaultdict(Counter)
        for each in solved:
            if each.frame and each.f1 == 1:
                plans = (s for s in each.shapes if not (path_of(s) or isinstance(s, Nothing)))
                shapes[each.frame.sorts].update(plans)
        for counts in shapes.values():
            for shape in [s for s, count in counts.items() if count == 1 and self._is_costly(s)]:
                del counts[shape]
        doubtful = [each for each in solved if each.is_guessed or each.f1 < 1]
        for each in doubtful[: 4 * self._reads] if any(shapes.values()) else ():
            if each.example.answers is None or self._reader.unreadable(each.question):
                continue
            with self._steady():
                seeker = self._seeker(self._reader.clues(each.question), each.example)
                fillers = [f for f in seeker.asked.fillers if not f.nested and f.score >= 0.8][:6]
                groups = (g for size in (3, 2, 1, 0) for g in permutations(fillers, size))
                frames = [each.frame] if each.f1 == 1 else map(seeker.asked.frame, groups)
                tried = [
                    seeker.tried(frame, shape)
                    for frame in dict.fromkeys(frames)
                    if frame
                    and frame.sorts in shapes
                    and (each.f1 == 1 or seeker.expected.is_telling)
                    for shape, _ in shapes[frame.sorts].most_common(_MOST_SHARED)
                ]
            if exact := [support for support in tried if support.f1 == 1]:
                own = [Support(each.frame, s, each.f1) for s in each.shapes] if each.frame else []
                _with(each, [*exact[: MOST_MEANINGS - 1], *own]).is_guessed = True

    def _is_costly(self, shape: Shape) -> bool:
        kinds = self._store.schema().kinds
        return any(kinds[each.kind].count > _LARGE_KIND for each in parts_of_type(shape, All))

    def _mentioned(self, example: Example) -> list[str]:
        """What a follow-up may be about: the last topic and answer, then the first, then others."""
        names: list[str] = []
        count = len(example.earlier)
        for at in list(dict.fromkeys([count - 1, 0, *reversed(range(count))]))[:4]:
            names += self._topics.get(example.key[: at + 1], [])
            answered = Expected(example.earlier[at].answers or (), self._store)
            if answered.size == 1:
                names += [thing.name for thing in self._things(list(answered.things)[:1])]
        return names

    def _named_in(self, solved: Solved, seeker: Seeker) -> list[str]:
        tokens, fillers = seeker.asked.tokens, solved.frame.fillers if solved.frame else ()
        spans = [(tokens[f.start].start, tokens[f.end - 1].end) for f in fillers if f.things]
        return [solved.question[start:end] for start, end in spans]

    def _grounds(self, solved: Solved, seeker: Seeker) -> Grounds:
        assert solved.frame is not None
        support = Support(solved.frame, next(iter(solved.shapes)), solved.f1)
        subjects = [thing for filler in solved.frame.fillers for thing in filler.things][:1]
        rivals = [
            (symbols_of(shape), self._things(thing_ids(result.members[:MOST_OBJECTS]) * is_things))
            for shape, result in seeker.rivals(support, self._random)
            for is_things in [result.type is ValueType.THING]
        ]
        return Grounds(self._things(subjects), self._things(list(seeker.expected.things)), rivals)

    def _things(self, numbers: list[int]) -> list[Thing]:
        return list(self._store.things(numbers[:MOST_OBJECTS]).values()) if numbers else []


def _with(solved: Solved, supports: list[Support], proposed: Sequence[Support] = ()) -> Solved:
    """Keep the best supports, and of those the ones that read the same names as the first."""
    if supports:
        solved.frame, _, solved.f1, _ = max(supports, key=lambda support: support.f1)
        best = [s for s in dict.fromkeys(supports) if (s.frame, s.f1) == (solved.frame, solved.f1)]
        solved.leaves_start = {s.shape: s.leaves_start for s in best if s.leaves_start is not None}
        solved.shapes = {
            support.shape: _UNPROPOSED * bool(proposed and support not in proposed)
            for support in best[: 3 * MOST_MEANINGS]
        }
    return solved


def _drop_flukes(solved: Sequence[Solved]) -> None:
    """A guess that many plans would match stands only if it suits another example too."""
    votes = Counter(shape for each in solved if each.f1 == 1 for shape in each.shapes)
    for each in solved:
        if each.may_be_fluke and each.frame is not None:
            each.shapes = {shape: prior for shape, prior in each.shapes.items() if votes[shape] > 1}
            if not each.shapes:
                each.frame, each.f1 = None, 0.0
                each.reason = "a plan may give these answers only by chance; add more like it"


def lessons_of(solved: Iterable[Solved]) -> dict[Lesson, list[Solved]]:
    """Examples with one wording and the same shapes are one lesson.

    Of an example's shapes, only those stay that the other examples of its wording bear out best.
    """
    groups: dict[Key, list[Solved]] = defaultdict(list)
    for each in solved:
        if each.frame is not None:
            groups[each.key].append(each)
    found: dict[Lesson, list[Solved]] = {}
    for key, group in groups.items():
        votes = Counter(shape for each in group for shape in each.shapes)
        lessons: dict[frozenset[Shape], Lesson] = {}
        for each in group:
            most = max(votes[shape] for shape in each.shapes)
            shapes = [shape for shape in each.shapes if votes[shape] == most][:MOST_MEANINGS]
            meanings = {symbols_of(shape): each.shapes[shape] for shape in shapes}
            lesson = lessons.setdefault(frozenset(shapes), Lesson(*key, meanings, 0))
            lesson.examples += 1
            lesson.grounds += [each.grounds] if each.grounds else []
            found.setdefault(lesson, []).append(each)
    return found


def entries_of(
    lessons: Mapping[Lesson, Sequence[Solved]], meant: Mapping[Lesson, Symbolic]
) -> list[Entry]:
    """Only exact supports count: one that is near may well answer an easier question."""
    right: dict[tuple[Key, Shape], set[object]] = defaultdict(set)
    seen: dict[Key, set[object]] = defaultdict(set)
    leaving: Counter[Shape] = Counter()
    for lesson, group in lessons.items():
        for each in (each for each in group if each.frame and not each.leans):
            assert each.frame is not None
            about = tuple(filler.things or filler.values for filler in each.frame.fillers)
            seen[each.key].add(about)
            if each.f1 == 1:
                shape = next(s for s in each.shapes if symbols_of(s) == meant[lesson])
                right[each.key, shape].add(about)
                if shape in each.leaves_start:
                    leaving[shape] += 1 if each.leaves_start[shape] else -1
    return [
        Entry(*key, apart(cast(Plan, s)) if leaving[s] > 0 else s, len(about), len(seen[key]))
        for (key, s), about in right.items()
    ]


def supported_facts(
    lessons: Mapping[Lesson, Sequence[Solved]], meant: Mapping[Lesson, Symbolic], store: FactReader
) -> Iterator[retrieval.Example]:
    """The examples that one step from one thing answers, which `search` learns from."""
    for lesson, group in lessons.items():
        for each in group:
            path = path_of(next(s for s in each.shapes if symbols_of(s) == meant[lesson])) or ()
            if each.frame and len(path) == 1 and not each.leans:
                holders = [
                    int(a) for a, _ in store.follow(each.frame.fillers[0].things, path[0], 1)
                ]
                for thing in store.things(holders).values():
                    yield retrieval.Example(each.question, thing.id, path[0])
