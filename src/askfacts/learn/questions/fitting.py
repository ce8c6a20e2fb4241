"""Train the network: the hops by marginal likelihood, and the bags by a margin."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from askfacts.examples.frames import Wording
from askfacts.examples.inputs import (
    Catalogue,
    Encodes,
    Floats,
    Ints,
    Label,
    Questions,
    Symbols,
    stack,
    vectors_of,
)
from askfacts.examples.model import Model, Symbolic, priors
from askfacts.examples.network import Hop, Network, Read, State, cosine, sizes
from askfacts.examples.ranking import ALONE, JOINTLY
from askfacts.examples.shapes import step_of
from askfacts.facts.progress import report
from askfacts.learn.backend import SparseBackend
from askfacts.learn.questions.lessons import Grounds, Lesson, uses_in, vocabulary_of

MARGIN = 0.1  # γ of Bordes et al.
MOST_ROUNDS = 16
_PATIENCE = 3  # rounds with no gain; each halves the learning rate
_LEAST_STEPS = 30  # in a round
_RATE, _TABLE_RATE = 2e-3, 1e-2
_MOST_SYMBOLS = 768  # in one softmax; past that, the rarer ones are sampled
_CORRUPTIONS, _RIVALS = 3, 3  # negatives for each part of a fact, and from the other candidates
_BAG_WEIGHT = 5.0
_FORGET_WORD, _FORGET_SYMBOL = 0.15, 0.3
_CHUNK = 512


@dataclass(frozen=True)
class Recipe:
    """The parts of training. They are turned off only to measure what each is worth."""

    hops: bool = True
    bags: bool = True
    corrupted: bool = True
    rivals: bool = True


class _Prepared(NamedTuple):
    lesson: Lesson
    rows: Ints
    vectors: NDArray[np.float16]
    units: list[int]
    meanings: list[tuple[tuple[int, ...], float]]


@contextmanager
def repeatably(seed: int) -> Iterator[None]:
    """Sums depend on the number of threads, and these matrices are too small to gain from more."""
    threads = torch.get_num_threads()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


class Trainer:
    """Use it within `repeatably`. It is made with every lesson that it will ever be given."""

    def __init__(
        self,
        lessons: Sequence[Lesson],
        paraphrases: Sequence[tuple[Wording, Wording]],
        labels: Mapping[str, Label],
        encoder: Encodes,
        seed: int,
        recipe: Recipe | None = None,
    ) -> None:
        self._recipe, self._random = recipe or Recipe(), np.random.default_rng(seed)
        said = [wording for pair in paraphrases for wording in pair]
        self._vocabulary = vocabulary = vocabulary_of(lessons, said, labels)
        self._paraphrases = [[vocabulary.of_wording(w, ()) for w in pair] for pair in paraphrases]
        self._label_vectors: dict[Label, Floats] = {}
        self._catalogue = catalogue = Catalogue(
            labels, uses_in(lessons), vocabulary, encoder, self._label_vectors
        )
        self._is_step = np.array([step_of(symbol) is not None for symbol in catalogue.symbols])

        wordings = list(dict.fromkeys(lesson.wording for lesson in lessons))
        vectors: dict[Wording, NDArray[np.float16]] = {}
        for start in range(0, len(wordings), 4 * _CHUNK):
            report("encoding", start, len(wordings))
            chunk = wordings[start : start + 4 * _CHUNK]
            vectors.update(zip(chunk, vectors_of(chunk, encoder), strict=True))
        report("encoding", len(wordings), len(wordings))
        self._prepared = {
            lesson: _Prepared(
                lesson,
                vocabulary.of_wording(lesson.wording, lesson.sorts),
                vectors[lesson.wording],
                catalogue.units_in(lesson.wording),
                [(catalogue.numbers(s), prior) for s, prior in lesson.meanings.items()],
            )
            for lesson in lessons
        }

        self._xp = SparseBackend()
        self._weights = {
            name: _initial(name, size).to(self._xp.device).requires_grad_()
            for name, size in sizes(len(vocabulary)).items()
        }
        self._xp.table = self._weights["table"]
        self._network = Network(self._weights, self._xp)
        dense = [weight for name, weight in self._weights.items() if name != "table"]
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(dense, _RATE, weight_decay=0.05, fused=True),
            torch.optim.SparseAdam([self._weights["table"]], _TABLE_RATE),
        ]
        self._count([])

    def fit(self, lessons: Sequence[Lesson], held_out: Sequence[Lesson]) -> None:
        """Train until the held-out lessons stop gaining, and keep the best weights."""
        self._count(lessons)
        best, kept, pace, stalls = math.inf, self._copy(), 1.0, 0
        rounds = MOST_ROUNDS if held_out else 4
        for done in range(rounds):
            report("training", done, rounds)
            self._round(lessons, pace)
            loss = self.loss(held_out) if held_out else -done
            # A gain too small to matter is kept, but is no reason to go on.
            if loss > best * 0.98 - 0.003:
                pace, stalls = pace / 2, stalls + 1
            if loss < best:
                best, kept = loss, self._copy()
            if stalls == _PATIENCE:
                break
        with torch.no_grad():
            for name, weight in self._weights.items():
                weight.copy_(kept[name])
        report("training", rounds, rounds)

    def polish(self, lessons: Sequence[Lesson]) -> None:
        """Take in the lessons that were held out, as the learning rate falls away."""
        self._count(lessons)
        paces = (0.4, 0.1) if len(lessons) > 5000 else (0.5, 0.3, 0.1)
        for done, pace in enumerate(paces):
            report("finishing", done, len(paces))
            self._round(lessons, pace)
        report("finishing", len(paces), len(paces))

    def loss(self, lessons: Sequence[Lesson]) -> float:
        """The mean for a lesson. No one mislabelled lesson may count for too much."""
        losses = [
            (-logs).clamp(max=8) if self._recipe.hops else margins
            for _, _, logs, margins in self._assessed(lessons)
        ]
        return float(torch.cat(losses).mean())

    def likeliest(self, lessons: Sequence[Lesson]) -> dict[Lesson, Symbolic]:
        """Which of its meanings the network takes each lesson to have."""
        found = {lesson: next(iter(lesson.meanings)) for lesson in lessons}
        for batch, each, _, _ in self._assessed([a for a in lessons if len(a.meanings) > 1]):
            for lesson, at in zip(batch, each.argmax(1).tolist(), strict=True):
                found[lesson] = list(lesson.meanings)[at]
        return found

    def model(self) -> Model:
        """With the precision that it is stored in, and with nothing calibrated yet."""
        weights = {name: w.half().float().cpu().numpy() for name, w in self._copy().items()}
        longest = max((len(s) - 1 for s in self._sequences if all(map(step_of, s[:-1]))), default=1)
        vocabulary, vectors = self._vocabulary, self._label_vectors
        return Model(vocabulary, weights, self._uses, vectors, (), longest, ALONE, JOINTLY, 0)

    def _count(self, lessons: Sequence[Lesson]) -> None:
        real = [lesson for lesson in lessons if not lesson.is_generated]
        self._uses = dict.fromkeys(self._catalogue.symbols, 0.0) | uses_in(real)
        self._sequences = {min(lesson.meanings, key=len) for lesson in real}
        self._priors = priors(self._catalogue.symbols, self._uses)
        self._commonest = np.argsort(-self._priors, kind="stable")[: _MOST_SYMBOLS // 3]

    def _copy(self) -> dict[str, Tensor]:
        return {name: weight.detach().clone() for name, weight in self._weights.items()}

    def _assessed(
        self, lessons: Sequence[Lesson]
    ) -> Iterator[tuple[Sequence[Lesson], Tensor, Tensor, Tensor]]:
        # The same symbols and negatives are sampled each time, so that losses can be compared.
        random, self._random, self._xp.training = self._random, np.random.default_rng(0), False
        try:
            for start in range(0, len(lessons), _CHUNK // 4):
                batch = lessons[start : start + _CHUNK // 4]
                with torch.no_grad():
                    each, margins = self._forward([self._prepared[lesson] for lesson in batch])
                yield batch, each, each.logsumexp(1), margins
        finally:
            self._random, self._xp.training = random, True

    def _round(self, lessons: Sequence[Lesson], pace: float) -> None:
        real = [self._prepared[lesson] for lesson in lessons if not lesson.is_generated]
        made = [self._prepared[lesson] for lesson in lessons if lesson.is_generated]
        size = min(len(real), 32 if len(real) < 2000 else 64 if len(real) < 10_000 else 128)
        batches: list[list[_Prepared]] = []
        while len(batches) < _LEAST_STEPS:
            order = [real[at] for at in self._random.permutation(len(real))]
            # Wordings of like length share a batch, to save on padding.
            for start in range(0, len(order), 8 * size):
                chunk = sorted(order[start : start + 8 * size], key=lambda each: len(each.rows))
                batches += [chunk[at : at + size] for at in range(0, len(chunk), size)]
        for optimiser, rate in zip(self._optimisers, (_RATE, _TABLE_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace
        for step, at in enumerate(self._random.permutation(len(batches))):
            extra = self._random.integers(len(made), size=max(size // 6, 4)) if made else ()
            batch = batches[at] + [made[index] for index in extra]
            each, margins = self._forward(batch)
            counts = self._xp.constant(np.sqrt([each.lesson.examples for each in batch]))
            losses = _BAG_WEIGHT * margins - each.logsumexp(1)
            loss = (losses * counts).sum() / counts.sum()
            if self._paraphrases and step % 5 == 0:  # a fifth of the steps, as in the paper
                loss = loss + _BAG_WEIGHT * self._paraphrase_loss(4 * size)
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(self._optimisers[0].param_groups[0]["params"], 5.0)
            for optimiser in self._optimisers:
                optimiser.step()
                optimiser.zero_grad()

    def _forward(self, batch: Sequence[_Prepared]) -> tuple[Tensor, Tensor]:
        """The log-probability of each meaning, (lessons, meanings), and each margin loss."""
        xp, random, catalogue = self._xp, self._random, self._catalogue
        grounds = [
            each.lesson.grounds[random.integers(len(each.lesson.grounds))]
            if each.lesson.grounds
            else Grounds()
            for each in batch
        ]
        grounds = [
            g._replace(
                rivals=[g.rivals[int(at)] for at in random.permutation(len(g.rivals))[:_RIVALS]]
            )
            for g in grounds
        ]
        among = self._sample_symbols(batch, grounds)
        local = np.zeros(len(catalogue.symbols), np.int64)
        local[among] = np.arange(len(among))

        arrays = Symbols(*(array[among] for array in catalogue.arrays))
        questions = stack(
            *zip(*((e.lesson.wording, e.rows, e.vectors) for e in batch), strict=True)
        )
        if xp.training:
            # Forgetting some teaches the network to get by on the words of labels, and on the
            # encoder, as it must for relations and words that no example had.
            arrays.own[self._is_step[among] & (random.random(len(among)) < _FORGET_SYMBOL)] = 0
            questions.rows[random.random(questions.places.shape) < _FORGET_WORD] = 0
        tensors = Symbols(*map(xp.constant, arrays))
        symbols = self._network.symbols(tensors)
        read, state = self._network.read(Questions(*map(xp.constant, questions)))

        each = margins = read.bag.new_zeros(len(batch), 1)
        if self._recipe.hops:
            each = self._hops(batch, read, state, symbols, tensors.vectors, among, local)
        if self._recipe.bags:
            meant = [
                e.meanings[at][0] for e, at in zip(batch, each.argmax(1).tolist(), strict=True)
            ]
            margins = self._margins(read.bag, symbols, meant, grounds, local)
        return each, margins.reshape(-1)

    def _sample_symbols(self, batch: Sequence[_Prepared], grounds: Sequence[Grounds]) -> Ints:
        count = len(self._catalogue.symbols)
        if count <= _MOST_SYMBOLS:
            return np.arange(count)
        needed = [number for each in batch for numbers, _ in each.meanings for number in numbers]
        needed += [n for g in grounds for s, _ in g.rivals for n in self._catalogue.numbers(s)]
        drawn = self._random.integers(count, size=_MOST_SYMBOLS // 2)
        return np.unique(np.concatenate([needed, self._commonest, drawn]))

    def _hops(
        self,
        batch: Sequence[_Prepared],
        read: Read,
        state: State,
        symbols: Tensor,
        labels: Tensor,
        among: Ints,
        local: Ints,
    ) -> Tensor:
        xp = self._xp
        # The longest come first, so that those still going on are always a prefix of the rows.
        rows = sorted(
            (
                (owner, place, local[list(numbers)], prior)
                for owner, each in enumerate(batch)
                for place, (numbers, prior) in enumerate(each.meanings)
            ),
            key=lambda row: -len(row[2]),
        )
        owners, places = (xp.constant(np.array([row[at] for row in rows])) for at in (0, 1))
        overlaps = xp.constant(self._catalogue.overlaps([e.units for e in batch], among))[owners]
        # Generated questions ask for each relation alike.
        is_real = np.array([[not batch[row[0]].lesson.is_generated] for row in rows])
        offsets = xp.constant(np.where(is_real | ~self._is_step[among], self._priors[among], 0))
        read = Read(*(xp.take(part, owners) for part in read))
        state = State(*(xp.take(part, owners) for part in state))
        totals = xp.constant(np.array([row[3] for row in rows]))
        for at in range(len(rows[0][2])):
            chosen = xp.constant(np.array([row[2][at] for row in rows if len(row[2]) > at]))
            size = len(chosen)
            read, state = Read(*(p[:size] for p in read)), State(*(p[:size] for p in state))
            hop: Hop = self._network.hop(read, state, symbols, labels, overlaps[:size])
            logs = (hop.scores + offsets[:size]).log_softmax(1).gather(1, chosen[:, None])[:, 0]
            totals = totals + torch.nn.functional.pad(logs, (0, len(rows) - size))
            state = self._network.advance(state, hop, xp.take(symbols, chosen))
        table = totals.new_full((len(batch), max(len(each.meanings) for each in batch)), -1e4)
        return table.index_put((owners, places), totals)

    def _margins(
        self,
        questions: Tensor,
        symbols: Tensor,
        meant: Sequence[tuple[int, ...]],
        grounds: Sequence[Grounds],
        local: Ints,
    ) -> Tensor:
        """[γ − cos(q, y) + cos(q, y′)]+, where a fact y is subject + relation + objects."""
        size, of_things = len(meant), self._vocabulary.of_things
        rivals = [(at, *rival) for at, each in enumerate(grounds) for rival in each.rivals]
        sequences = [*meant, *(self._catalogue.numbers(sequence) for _, sequence, _ in rivals)]
        counts = np.zeros((len(sequences), len(symbols)), np.float32)
        for row, numbers in zip(counts, sequences, strict=True):
            for number in numbers[:-1]:
                row[local[number]] += 1
        relations = self._xp.constant(counts) @ symbols
        subjects = self._bags([of_things(each.subjects) for each in grounds])
        ends = [*(each.objects for each in grounds), *(things for _, _, things in rivals)]
        objects = self._bags(list(map(of_things, ends)))

        questions = questions + subjects  # a name is one entry of the question's bag
        fact = [subjects, relations[:size], objects[:size]]
        whole = fact[0] + fact[1] + fact[2]
        right = cosine(questions, whole)
        losses = right * 0
        if self._recipe.corrupted:
            others = self._xp.constant(self._random.integers(size, size=(_CORRUPTIONS, size)))
            wrong = torch.cat([whole - part + self._xp.take(part, others) for part in fact])
            losses = losses + (MARGIN - right + cosine(questions, wrong)).relu().mean(0)
        if self._recipe.rivals and rivals:
            owners = self._xp.constant(np.array([at for at, _, _ in rivals]))
            wrong = self._xp.take(subjects, owners) + relations[size:] + objects[size:]
            closeness = cosine(self._xp.take(questions, owners), wrong)
            violations = (MARGIN - self._xp.take(right, owners) + closeness).relu()
            losses = losses.index_add(0, owners, violations / _RIVALS)
        return losses  # type: ignore[no-any-return]

    def _paraphrase_loss(self, size: int) -> Tensor:
        """The same margin, for a paraphrase against a random question."""
        pairs = [
            self._paraphrases[at] for at in self._random.integers(len(self._paraphrases), size=size)
        ]
        left, right = (
            self._bags([dict.fromkeys(pair[side].ravel().tolist(), 1.0) for pair in pairs])
            for side in (0, 1)
        )
        loss: Tensor = (MARGIN - cosine(left, right) + cosine(left, right.roll(1, 0))).relu().mean()
        return loss

    def _bags(self, bags: Sequence[Mapping[int, float]]) -> Tensor:
        size = len(bags), max(1, *map(len, bags))
        rows, shares = np.zeros(size, np.int64), np.zeros(size, np.float32)
        for at, bag in enumerate(bags):
            rows[at, : len(bag)], shares[at, : len(bag)] = list(bag), list(bag.values())
        summed: Tensor = self._network.bag(self._xp.constant(rows), self._xp.constant(shares))
        return summed


def _initial(name: str, size: tuple[int, ...]) -> Tensor:
    if name.endswith(".bias") or name == "trust":
        return torch.zeros(size)
    if name == "table":
        return torch.randn(size) * 0.05 * (torch.arange(size[0]) > 0)[:, None]
    return torch.randn(size) * (0.3 if name == "places" else 0.5 * size[1] ** -0.5)
