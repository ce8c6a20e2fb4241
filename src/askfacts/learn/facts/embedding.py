"""Train R-MeN on a graph's facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from askfacts.learn.facts.errors import Pools, subject_chances
from askfacts.learn.stacking import TorchOperations, descend, trainable, trained
from askfacts.verify.embedding import NETWORK, Embedding, expected
from askfacts.verify.graph import Triples
from askfacts.verify.rmen import RMeN
from askfacts.verify.vectorised import Floats, Ints, find

_RIVALS = 256  # drawn for a whole batch, while the vectors get their start


@dataclass(frozen=True)
class Schedule:
    """As the paper starts from TransE, a cheaper score first brings the vectors into place."""

    starting_steps: int
    steps: int
    batch: int
    rate: float = 0.01
    offset_rate: float = 0.3
    forgetting: float = 0.1  # how often a node is seen by its text alone

    @staticmethod
    def suiting(facts: int) -> Schedule:
        batch = min(max(facts // 4, 16), 512)
        epoch = -(-facts // batch)
        return Schedule(min(16 * epoch, 1200), min(5 * epoch, 400), batch)


class Trainer:
    def __init__(
        self,
        facts: Triples,
        relations: int,
        meanings: Floats,
        schedule: Schedule,
        random: np.random.Generator,
        network: RMeN = NETWORK,
    ) -> None:
        self._facts, self._schedule, self._random, self._network = facts, schedule, random, network
        size, width = len(meanings), network.inputs
        self._xp, self._meanings = TorchOperations(), torch.from_numpy(meanings)
        own = {
            "text": random.normal(0, 0.3, (meanings.shape[1], width)),
            "relations": random.normal(0, 0.3, (relations, width)),
            "step scales": random.normal(0.5, 0.1, (2 * relations, width)),
            "step shifts": np.zeros((2 * relations, width)),
        }
        start = network.start(random) | {name: a.astype(np.float32) for name, a in own.items()}
        self._weights = trainable(start)
        self._ends = np.r_[facts.objects, facts.subjects]
        self._seen = np.unique(self._ends)
        self._offsets, self._squares = torch.zeros(size, width), torch.zeros(size)
        self._offsets[torch.from_numpy(self._seen)] = 0.05 * torch.randn(len(self._seen), width)
        self._ranges = Pools(np.r_[2 * facts.relations, 2 * facts.relations + 1], self._ends)
        self._subject_chances = subject_chances(facts, relations)
        self._codes = np.sort(facts.codes(size))

    def train(self, keys: Ints) -> Embedding:
        if self._facts.size:
            self._run(self._starting_loss, self._schedule.starting_steps)
            self._run(self._rmen_loss, self._schedule.steps)
        offsets = self._offsets[torch.from_numpy(self._seen)].numpy().astype(np.float16)
        return Embedding(keys[self._seen], offsets, trained(self._weights))

    def _run(self, loss_of: Callable[[Triples], Tensor], steps: int) -> None:
        schedule = self._schedule
        optimiser = torch.optim.AdamW(self._weights.values(), weight_decay=0.01, fused=True)
        for step in range(steps):
            batch = self._facts.take(self._random.integers(self._facts.size, size=schedule.batch))
            descend(optimiser, loss_of(batch), schedule.rate, step / steps)
            # Adagrad with one sum for each row, on only the rows that the batch touched.
            rows, gradient = self._touched[0], self._touched[1].grad
            assert gradient is not None
            self._squares.index_add_(0, rows, gradient.square().mean(1))
            rates = schedule.offset_rate * (1 - step / steps) / (self._squares[rows].sqrt() + 1e-6)
            self._offsets.index_add_(0, rows, gradient * -rates[:, None])

    def _vectors(self, groups: Sequence[Ints]) -> Sequence[Tensor]:
        rows = torch.from_numpy(np.concatenate(groups))
        offsets = self._offsets.index_select(0, rows).requires_grad_()
        self._touched = rows, offsets
        kept = torch.rand(len(rows), 1) >= self._schedule.forgetting
        vectors = self._meanings.index_select(0, rows) @ self._weights["text"] + offsets * kept
        return torch.split(vectors, [len(group) for group in groups])

    def _starting_loss(self, batch: Triples) -> Tensor:
        """A sampled softmax over the far end, from either end."""
        random, half = self._random, _RIVALS // 2
        rivals = np.r_[random.choice(self._ends, half), random.choice(self._seen, half)]
        back = random.random(batch.size) < 0.5
        near, far = np.where(back, [batch.objects, batch.subjects], [batch.subjects, batch.objects])
        starts, goals, others = self._vectors([near, far, rivals])
        aims = expected(
            self._weights, self._xp.drop(starts, 0.2), torch.from_numpy(2 * batch.relations + back)
        )
        wrong = (aims @ others.T).masked_fill(torch.from_numpy(far[:, None] == rivals), -30)
        logits = torch.cat([(aims * goals).sum(1, keepdim=True), wrong], 1)
        size = (starts.square() + goals.square()).sum(1).mean()
        return -logits.log_softmax(1)[:, 0].mean() + 0.01 * size

    def _rmen_loss(self, batch: Triples) -> Tensor:
        """log(1 + exp(-label * score)), with one false claim for each fact."""
        random = self._random
        back = random.random(batch.size) < self._subject_chances[batch.relations]
        # Half of the replacements are ends that the relation has had, which are harder to tell.
        likely = self._ranges.draw(2 * batch.relations + back, random)
        new = np.where(
            random.random(batch.size) < 0.5, likely, random.choice(self._seen, batch.size)
        )
        false = Triples(
            np.where(back, new, batch.subjects), batch.relations, np.where(back, batch.objects, new)
        )
        claims = Triples.joined([batch, false])
        subjects, objects = self._vectors([claims.subjects, claims.objects])
        relations = self._xp.take(self._weights["relations"], torch.from_numpy(claims.relations))
        scores = self._network.score(self._xp, self._weights, [subjects, relations, objects])
        counted = torch.from_numpy(find(self._codes, false.codes(len(self._offsets))) < 0)
        true_loss = functional.softplus(-scores[: batch.size])
        return (true_loss + counted * functional.softplus(scores[batch.size :])).mean()
