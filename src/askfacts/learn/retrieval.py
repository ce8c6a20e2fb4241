"""Train the vectors of questions and facts (Chandar et al. 2016, "Hierarchical memory networks").

The loss is a softmax over the facts that the index retrieves, with the right one forced in. In
the paper the memory is frozen, lest the index go stale. Here a step's vector is no part of the
clusters and so may move freely, and names are encoded and clustered again for each pass.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from askfacts.arrays import unit_length
from askfacts.facts import Step, ThingId
from askfacts.facts.progress import report, reporting_to
from askfacts.learn.backend import TorchBackend
from askfacts.search.clusters import Clusters, Effort
from askfacts.search.keys import (
    Keys,
    Probe,
    Wording,
    grams_of,
    piece_sizes,
    read,
    words_in,
)
from askfacts.search.learned import TOPIC, Learned
from askfacts.search.rows import Rows, read_rows
from askfacts.search.steps import Steps, Worths
from askfacts.search.vectors import Flags, Ints, Lists, batches
from askfacts.store import FactReader, Store
from askfacts.text import Encoder

RETRIEVED = 16  # K
PASSES = 3
FEWEST_UPDATES = 60
BATCH = 128
RATES = {"pieces": 0.02, "gates": 0.03, "grams": 0.02, "steps": 0.02, "worths": 0.01}
GRAM_DROPOUT = 0.15
ALL_STEPS = 0.5  # the weight of a second softmax, over every step
MOST_EXAMPLES = 50_000  # about a minute of training
MOST_GRAMS = 60_000
MOST_RIVALS = 200_000  # things beside the examples' own; a larger memory is sampled
_EFFORT = Effort(4000, 2000, 60)


class Example(NamedTuple):
    """A question, and the fact that supports its answer: a step from the thing with this id."""

    question: str
    thing: str
    step: Step


def learn_retrieval(store: Store, encoder: Encoder, examples: Sequence[Example]) -> int:
    """Train afresh and store the weights. Returns how many examples the memory could support."""
    values, used = train_retrieval(store, encoder, examples)
    if used:
        store.put(TOPIC, values)
    return used


def train_retrieval(
    store: FactReader, encoder: Encoder, examples: Sequence[Example]
) -> tuple[dict[str, bytes], int]:
    """As `learn_retrieval`, for a caller that puts the values under `TOPIC` itself."""
    if not examples:
        return {}, 0
    with threadpool_limits(1):
        with store.snapshot():
            lessons = Lessons(store, encoder, examples[:: 1 + len(examples) // MOST_EXAMPLES])
        values = lessons.fit().stored(encoder) if lessons.questions else {}
    return values, len(lessons.questions)


class Lessons:
    """All that training needs of the store, so that it need not hold the memory still."""

    def __init__(self, store: FactReader, encoder: Encoder, examples: Sequence[Example]) -> None:
        relations = store.schema().relations
        things = store.identify({example.thing for example in examples})
        blank, wanted = Keys(encoder), {*things.values(), *_rivals(store)}
        rows = Rows.joined([own for _, own in read_rows(store, blank, [*relations], wanted)])
        self._rows = rows
        self._rows_of = Lists.grouped(
            rows.things, np.arange(len(rows.things)), 1 + max(wanted, default=0)
        )
        steps = [Step(key, inverse) for key in relations for inverse in (False, True)]
        numbers = {step: number for number, step in enumerate(steps)}
        self.questions: list[str] = []
        self._right: list[tuple[ThingId, int]] = []
        for question, identity, step in examples:
            if identity in things and step in numbers and words_in(question):
                own = self._rows_of.at(things[identity])
                if len(own) and numbers[step] in rows.steps.at(own[0]):
                    self.questions.append(question)
                    self._right.append((things[identity], numbers[step]))
        self._labels = torch.from_numpy(blank.labels([*relations.values()]))
        self._learned = Learned.blank(len(blank.table), _grams(self.questions), steps)
        self._keys = Keys(encoder, self._learned)
        # The tensors share their memory with the arrays.
        arrays = self._learned.weights
        self._weights = {
            name: torch.from_numpy(own).requires_grad_() for name, own in arrays.items()
        }
        self._xp, self._random = TorchBackend(), np.random.default_rng(0)

    def fit(self) -> Learned:
        updates = math.ceil(len(self.questions) / BATCH)
        laps = math.ceil(FEWEST_UPDATES / (PASSES * updates))  # of the examples in each pass
        total = PASSES * laps * updates
        groups = [{"params": [own], "lr": RATES[name]} for name, own in self._weights.items()]
        optimiser = torch.optim.Adam(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, total)
        for _ in range(PASSES):
            index = self._refreshed()
            for batch in self._batches(laps):
                optimiser.zero_grad()
                torch.autograd.backward(self._loss(batch, index))
                optimiser.step()
                schedule.step()
                report("Training search", schedule.last_epoch, total)
        return self._learned

    def _refreshed(self) -> Clusters:
        """The index as the weights now are. In place of a thing, it gives one of `_rows`."""
        self._keys = Keys(self._keys.encoder, self._learned)
        pieces, _, things, steps = self._rows
        numbered = Rows.of(self._keys, pieces, np.arange(len(things)), steps)
        self._rows = numbered._replace(things=things)
        with reporting_to(None):
            return Clusters.of(numbered, self._keys)

    def _batches(self, laps: int) -> Iterator[Ints]:
        for _ in range(laps):
            yield from batches(self._random.permutation(len(self.questions)), BATCH)

    def _loss(self, batch: Ints, index: Clusters) -> Tensor:
        names, steps = read(self._weights, self._xp, self._wording(batch))
        vectors = self._labels + self._weights["steps"]
        by_step = steps @ vectors.T  # (batch, steps)
        probes = map(Probe, names.detach().numpy(), steps.detach().numpy(), strict=True)
        rows, taken, counted = self._retrieved(
            batch, probes, Steps(vectors.detach().numpy()), index
        )
        logits = (self._names(rows) * names[:, None]).sum(-1)
        logits = logits + by_step.gather(1, torch.from_numpy(taken))
        logits = logits.masked_fill(torch.from_numpy(~counted), -torch.inf)
        of_facts: Tensor = -logits.log_softmax(1)[:, 0].mean()
        return of_facts + ALL_STEPS * functional.cross_entropy(by_step, torch.tensor(taken[:, 0]))

    def _retrieved(
        self, batch: Ints, probes: Iterable[Probe], all_steps: Steps, index: Clusters
    ) -> tuple[Ints, Ints, Flags]:
        """(batch, 1 + K) rows and steps, the right fact first, and which of them count."""
        rows, steps = np.zeros((2, len(batch), 1 + RETRIEVED), np.int64)
        counted = np.zeros(rows.shape, np.bool_)
        for at, probe in enumerate(probes):
            thing, step = self._right[batch[at]]
            own = self._rows_of.at(thing)
            named = own[self._rows.names(self._keys, own, probe).argmax() if len(own) > 1 else 0]
            by_step = Worths(all_steps, probe.step)
            found = index.search(self._keys, probe, by_step, RETRIEVED, _EFFORT)
            wrong = (self._rows.things[found.things] != thing) | (found.steps != step)
            end = 1 + len(wrong)
            rows[at, :end], steps[at, :end] = (named, *found.things), (step, *found.steps)
            counted[at, :end] = True, *wrong
        return rows, steps, counted

    def _names(self, rows: Ints) -> Tensor:
        """Their vectors as the weights now are, which the index's only approximate."""
        pieces = self._rows.pieces.take(rows.ravel())
        vectors = torch.from_numpy(self._keys.table[pieces.items].astype(np.float32))
        sizes = piece_sizes(self._weights, self._xp, torch.from_numpy(pieces.items))
        places, firsts = torch.arange(len(vectors)), torch.from_numpy(pieces.starts[:-1])
        sums = functional.embedding_bag(
            places, vectors, firsts, mode="sum", per_sample_weights=sizes
        )
        names: Tensor = unit_length(sums).reshape(*rows.shape, -1)
        return names

    def _wording(self, batch: Ints) -> Wording:
        each = [self._keys.wording(self.questions[at]) for at in batch]
        wording = Wording(*map(_padded, zip(*each, strict=True)))
        for grams in (wording.around, wording.grams):  # as if the words were new
            grams *= self._random.random(grams.shape) > GRAM_DROPOUT
        return Wording(*map(torch.from_numpy, wording))


def _rivals(store: FactReader) -> list[int]:
    things = store.select(None)
    return things[:: 1 + len(things) // MOST_RIVALS]


def _grams(questions: Sequence[str]) -> list[str]:
    counts = Counter(gram for text in questions for gram in dict.fromkeys(grams_of(words_in(text))))
    return [gram for gram, count in counts.most_common(MOST_GRAMS) if count > 1]


def _padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    longest = max(arrays, key=len)
    padded = np.zeros((len(arrays), *longest.shape), longest.dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return padded
