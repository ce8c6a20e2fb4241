"""One run of `learn questions`: supervise, train, calibrate, compare, and keep or not."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from random import Random

from askfacts.examples import keeping
from askfacts.examples.example import Answers, Example, Learned, Tally, Unexplained
from askfacts.examples.expected import Expected
from askfacts.examples.inputs import Floats, labels_of
from askfacts.examples.model import Model
from askfacts.examples.ranking import ALONE, JOINTLY, Option
from askfacts.examples.shapes import filled
from askfacts.examples.spelling import TYPED, Speller
from askfacts.examples.succession import witnesses_in
from askfacts.examples.term import Term
from askfacts.facts import InputError, ModelError, StoreError, Undecided, ValueType
from askfacts.facts.progress import report
from askfacts.learn.questions.calibration import calibrated
from askfacts.learn.questions.fitting import Trainer, repeatably
from askfacts.learn.questions.lessons import Lesson, generated, wording_of
from askfacts.learn.questions.supervision import (
    Solved,
    Supervisor,
    entries_of,
    lessons_of,
    supported_facts,
)
from askfacts.learn.retrieval import train_retrieval
from askfacts.plans import Executor, Follow, Plan
from askfacts.reader import Reader
from askfacts.reader.clues import Clues
from askfacts.reader.learned import Hearing
from askfacts.reader.reading import Shipped
from askfacts.reader.scout import WIDE
from askfacts.search.learned import TOPIC as SEARCH
from askfacts.store import Store
from askfacts.text import Encoder

LEAST_TO_HOLD_OUT = 20  # examples
HELD_SHARE, MOST_HELD = 0.2, 1000
_MOST_SPELT = 100  # examples of each type of value that are compared with their cells
_HIDDEN_SHARE = 0.15  # of the wordings
_MOST_CALIBRATED = 400
_LEAST_READ = 100  # by the shipped reader, to weigh it against the term


class Course:
    """Nothing is written until the end, and the memory is held still only for moments."""

    def __init__(self, store: Store, encoder: Encoder, seed: int) -> None:
        self._store, self._encoder, self._seed, self._random = store, encoder, seed, Random(seed)
        self._reader = Reader(store, encoder)
        with store.snapshot():
            self._revision, self._schema = store.revision(), store.schema()
            self._kept_revision = store.kept_revision(keeping.EXAMPLES)
            self._earlier = keeping.load_examples(store)
            self._corrections = keeping.load_corrections(store)
        if not self._schema.relations:
            raise InputError("the memory holds no facts yet; add a file first")
        # The shipped reader's time for a question grows with the schema, until it is wide.
        self._reads = int(700 / (1 + min(len(self._schema.relations), WIDE) / 100))
        self._heard: dict[Solved, tuple[Clues, Shipped | None]] = {}

    def run(
        self,
        given: Sequence[Example],
        dev: Sequence[Example],
        paraphrases: Sequence[tuple[str, str]],
    ) -> Learned:
        examples = list({each.key: each for each in (*self._earlier, *given)}.values())
        if not examples:
            raise InputError("this memory keeps no examples yet; give a file of them")
        solved, held = self._solve(examples, dev)
        unexplained = [
            Unexplained(each.example.line, each.example.question, each.reason)
            for each in sorted(solved, key=lambda each: each.example.line or 0)
            if each.frame is None
        ]
        if len(unexplained) == len(solved):
            return Learned(False, len(examples), 0, 0, Tally(0, 0, 0), Tally(0, 0, 0), unexplained)

        is_held = set(held)
        rest, whole = lessons_of(each for each in solved if each not in is_held), lessons_of(solved)
        hidden = self._hidden(rest, held)
        first = {lesson: own for lesson, own in rest.items() if lesson.wording not in hidden}
        seen = {lesson.wording for lesson in first}
        stopping = list(lessons_of(held))
        stopping = [each for each in stopping if each.wording not in seen] or stopping
        labels = labels_of(self._schema)
        made = generated(labels, list(whole), self._random)
        pairs = [(wording_of(a)[:40], wording_of(b)[:40]) for a, b in paraphrases]

        with repeatably(self._seed), self._reader.one_thread():
            lessons = [*whole, *rest, *stopping, *made]
            trainer = Trainer(lessons, list(filter(all, pairs)), labels, self._encoder, self._seed)
            if first:
                trainer.fit([*first, *made], stopping)
            meant = trainer.likeliest(list(rest))
            model = replace(trainer.model(), entries=entries_of(first, meant))
            model = self._calibrated(model, held)
            before, after = self._compared(replace(model, entries=entries_of(rest, meant)), held)
            is_kept = after.right - after.wrong >= before.right - before.wrong
            if is_kept:
                trainer.polish([*whole, *made])
                meant = trainer.likeliest(list(whole))
                entries = entries_of(whole, meant)
                with self._steady():
                    supported = [*supported_facts(whole, meant, self._store)]
                    spelt = self._spelling(solved)
                keys, _ = train_retrieval(self._store, self._encoder, supported)
                weights = {"alone": model.alone, "jointly": model.jointly, "checked": model.checked}
                model = replace(trainer.model(), entries=entries, **weights)  # type: ignore[arg-type]
                self._save(model, examples, keys, spelt)
        wordings = len({lesson.wording for lesson in whole})
        compared = before.right + before.wrong + before.declined
        return Learned(is_kept, len(examples), wordings, compared, before, after, unexplained)

    def _solve(
        self, examples: Sequence[Example], dev: Sequence[Example]
    ) -> tuple[list[Solved], list[Solved]]:
        """The examples to learn from, and those to measure on: the dev ones, or some of those."""
        taught = {each.example.key: each.example for each in self._corrections}
        mixed = [taught.pop(each.key, each) for each in examples] + list(taught.values())
        dev = self._random.sample(dev, len(dev)) if len(dev) <= MOST_HELD else self._sample(dev)
        self._random.shuffle(mixed)
        supervisor = Supervisor(self._store, self._reader, self._steady, self._reads, self._seed)
        # A turn is read in the light of the turns before it, so those go first.
        ordered = [*sorted(mixed, key=_turn), *sorted(dev, key=_turn)]
        solved = supervisor.solve(ordered)
        solved, checks = solved[: len(mixed)], solved[len(mixed) :]
        if not dev and len(solved) >= LEAST_TO_HOLD_OUT:
            # The model to beat must not have learned from the questions that it is measured on.
            corrected = {each.example.key for each in self._corrections}
            free = [each for each in solved if each.example.key not in corrected]
            known = {each.key for each in self._earlier}
            fresh = [each for each in free if each.example.key not in known]
            pool = fresh if len(fresh) >= LEAST_TO_HOLD_OUT else free
            checks = self._random.sample(pool, min(int(HELD_SHARE * len(pool)), MOST_HELD))
        self._random.shuffle(checks)
        # A follow-up that could not be made to stand alone is no test of the reader.
        return solved, [
            e for e in checks if not e.leans and not self._reader.unreadable(e.question)
        ]

    def _sample(self, dev: Sequence[Example]) -> list[Example]:
        """Whole conversations."""
        lines = list(dict.fromkeys(each.line for each in dev))
        chosen = set(self._random.sample(lines, max(1, MOST_HELD * len(lines) // len(dev))))
        return [each for each in dev if each.line in chosen]

    def _hidden(self, lessons: Mapping[Lesson, object], held: Sequence[Solved]) -> set[object]:
        """Wordings that the network first does without, so as to be measured on new ones."""
        known = {lesson.wording for lesson in lessons}
        asked = list(dict.fromkeys(each.key[0] for each in held if each.frame))
        wanted = int(min(_HIDDEN_SHARE * len(known), len(asked) / 2))
        wanted -= sum(wording not in known for wording in asked)
        return set([wording for wording in asked if wording in known][: max(wanted, 0)])

    def _calibrated(self, model: Model, held: Sequence[Solved]) -> Model:
        with self._steady():
            term = Term(model, (), self._store, self._encoder)
        hearings: list[tuple[Solved, Hearing]] = []
        alone: list[list[tuple[Floats, bool]]] = []
        for at, each in enumerate(held):
            report("calibrating", at, len(held))
            with self._steady():
                hearing = Hearing(term, self._hear(each)[0], Executor(self._store))
                if len(alone) < _MOST_CALIBRATED and hearing.recalled is None:
                    alone.append(self._marked(hearing.own_options, each))
                    hearings.append((each, hearing))
        weights = calibrated(alone, ALONE)
        # The reader is only ever asked where the term is in doubt, so those questions come first.
        hearings.sort(key=lambda pair: pair[1].is_sure(weights))
        jointly = []
        for each, hearing in hearings[: max(self._reads // 3, _LEAST_READ)]:
            with self._steady():
                jointly.append(self._marked(hearing.all_options(self._shipped(each).ranked), each))
        # What many questions showed of the term's signs is the start for the few that are read.
        start = JOINTLY + (weights - ALONE) * 0.6
        report("calibrating", len(held), len(held))
        return replace(model, alone=weights, jointly=calibrated(jointly, start), checked=len(alone))

    def _marked(self, options: Sequence[Option], each: Solved) -> list[tuple[Floats, bool]]:
        answers = each.example.answers
        expected = Expected(answers or (), self._store)
        return [(o.signs, answers is not None and expected.f1(o.result) == 1) for o in options]

    def _compared(self, model: Model, held: Sequence[Solved]) -> tuple[Tally, Tally]:
        held = held[: self._reads // 3]
        known = {each.key for each in self._earlier}
        with self._steady():
            is_fair = not any(each.example.key in known for each in held)
            models = (self._earlier_model() if is_fair else None, model)
            terms = [Term(each, self._corrections, self._store, self._encoder) for each in models]
        tallies: list[Counter[str]] = [Counter(), Counter()]
        for at, each in enumerate(held):
            report("comparing", at, len(held))
            with self._steady():
                for term, tally in zip(terms, tallies, strict=True):
                    tally[self._outcome(term, each)] += 1
        report("comparing", len(held), len(held))
        before, after = (Tally(t["right"], t["wrong"], t["declined"]) for t in tallies)
        return before, after

    def _earlier_model(self) -> Model | None:
        try:
            return keeping.load_model(self._store, self._encoder)
        except ModelError, StoreError:  # learning again is the remedy for both
            return None

    def _outcome(self, term: Term, each: Solved) -> str:
        verdict = self._reader.read_with(term, self._hear(each)[0], None, self._shipped(each))
        answers = each.example.answers
        if verdict.status != "answered":
            return "right" if answers is None else "declined"
        is_right = answers is not None and (
            Expected(answers, self._store).f1(verdict.readings[0].result) == 1
        )
        return "right" if is_right else "wrong"

    def _hear(self, each: Solved) -> tuple[Clues, Shipped | None]:
        if each not in self._heard:
            self._heard[each] = self._reader.clues(each.question), None
        return self._heard[each]

    def _shipped(self, each: Solved) -> Shipped:
        clues, shipped = self._hear(each)
        if shipped is None:
            try:
                ranked = self._reader.shipped(clues, Executor(self._store)).ranked
            except Undecided:
                ranked = []
            shipped = Shipped(ranked, str)  # the reason would hold on to large arrays
            self._heard[each] = clues, shipped
        return shipped

    def _spelling(self, solved: Sequence[Solved]) -> frozenset[ValueType]:
        """The types of value that the examples write as the files do."""
        lookups: dict[ValueType, list[tuple[Plan, Answers]]] = {type_: [] for type_ in TYPED}
        for each in solved:
            shape = next((shape for shape in each.shapes if isinstance(shape, Follow)), None)
            if each.frame and each.f1 == 1 and shape is not None:
                own = lookups.get(self._schema.type_after(shape.step), [])
                own.append((filled(shape, each.frame.fillers), each.example.answers))
        sampled = (pair for own in lookups.values() for pair in own[:_MOST_SPELT])
        return Speller(self._store).preferred(sampled)

    def _save(
        self,
        model: Model,
        examples: Sequence[Example],
        keys: Mapping[str, bytes],
        spelt: frozenset[ValueType],
    ) -> None:
        with self._store.transaction():
            if self._store.kept_revision(keeping.EXAMPLES) != self._kept_revision:
                raise StoreError("the memory learned or was reset meanwhile; learn again")
            model = replace(model, reader=self._reader.mark, witnesses=witnesses_in(self._store))
            keeping.save_model(self._store, model, examples, self._encoder)
            keeping.save_spelling(self._store, spelt)
            self._store.drop(SEARCH)
            if keys:
                self._store.put(SEARCH, keys)

    @contextmanager
    def _steady(self) -> Iterator[None]:
        with self._store.snapshot():
            if self._store.revision() != self._revision:
                raise StoreError("the memory's facts changed while it was learning; learn again")
            yield


def _turn(example: Example) -> int:
    return len(example.earlier)
