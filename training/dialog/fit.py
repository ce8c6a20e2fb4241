"""Fit the predictor and the picker."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor

from askfacts.dialog import picker
from askfacts.dialog.conversation import predict
from askfacts.dialog.features import stack
from askfacts.dialog.model import Model
from askfacts.dialog.network import Inputs, Predictor, shapes
from askfacts.learn.backend import TorchBackend
from training.dialog.lessons import Lesson
from training.reader.weights import starting_weights

BATCH = 64
RATE = 4e-3
FORGOTTEN = 0.08  # the share of words that are hidden, so that unknown ones do no harm
MISLABELLED = 0.02  # a wrong plan can give the right answer, so no one turn may count for much
SMOOTHING = 0.015  # people are less regular than composed conversations


def common_words(collections: Sequence[Sequence[Lesson]], least: int = 8) -> list[str]:
    """Words said about many collections: those of one alone would be learned by heart."""
    counts = Counter(
        word
        for lessons in collections
        for word in {symbol for lesson in lessons for symbol in lesson.features.symbols[-1]}
    )
    return sorted(word for word, count in counts.items() if count >= least or word.startswith("<"))


def fit_predictor(
    lessons: Sequence[Lesson],
    vocabulary: Mapping[str, int],
    epochs: int,
    kind: type[Predictor] = Predictor,
    focal_loss: float = 1.0,
) -> dict[str, Tensor]:
    torch.manual_seed(0)
    random, weights = Random(0), starting_weights(shapes(len(vocabulary) + 1))
    network = kind(weights, TorchBackend())
    # Conversations of one length share a batch, which saves padding.
    ordered = sorted(
        (each for each in lessons if each.right.any()),
        key=lambda each: (len(each.features.symbols), random.random()),
    )
    batches = [_batch(ordered[at : at + BATCH], vocabulary) for at in range(0, len(ordered), BATCH)]
    optimiser = torch.optim.AdamW(weights.values(), RATE, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, total_steps=epochs * len(batches)
    )
    for _ in range(epochs):
        random.shuffle(batches)
        for inputs, right in batches:
            words = inputs.words * (torch.rand(inputs.words.shape) > FORGOTTEN)
            chances, focus = network.predict(inputs._replace(words=words))
            answer_loss = -((chances * right).sum(1) + 1e-9).log().mean()
            # The weak label: uniform over the nodes from which some intent gives the right answer.
            target = ((right[:, None] @ inputs.owners)[:, 0] > 0).float()
            target = target / target.sum(1, keepdim=True)
            divergence = (target * ((target + 1e-9).log() - (focus + 1e-9).log())).sum(1).mean()
            present = inputs.owners.sum(-1)
            spread = -((present * (chances + 1e-9).log()).sum(1) / present.sum(1)).mean()
            optimiser.zero_grad()
            (answer_loss + focal_loss * divergence + SMOOTHING * spread).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
            optimiser.step()
            schedule.step()
    return weights


def fit_picker(lessons: Sequence[Lesson], model: Model | None) -> dict[str, Tensor]:
    """The lessons must be ones that the predictor was not fitted on."""
    weights = {name: torch.zeros(picker.SIGNS) for name in ("meant", "doubt")}
    weights["doubt"][picker.HAS_PLAN] = 0.1  # at 0 the ReLU would pass no gradient
    weights = {name: each.requires_grad_() for name, each in weights.items()}
    lessons = [lesson for lesson in lessons if lesson.signs is not None]
    if not lessons:
        return weights
    most = max(len(lesson.signs) for lesson in lessons)
    evidence, right = torch.zeros(len(lessons), most, picker.SIGNS), torch.zeros(len(lessons), most)
    evidence[..., picker.PRIOR] = -30
    for i, lesson in enumerate(lessons):
        count, chances = len(lesson.signs), np.array(predict(model, lesson.features)[0])
        evidence[i, :count], right[i, :count] = (
            torch.tensor(lesson.signs),
            torch.tensor(lesson.answered),
        )
        evidence[i, :count, picker.PRIOR] = torch.tensor(chances[lesson.tried] + 1e-6).log()
    is_known = right.any(1) | torch.tensor([bool(lesson.right[0]) for lesson in lessons])
    optimiser, backend = torch.optim.Adam(weights.values(), 0.03), TorchBackend()
    for _ in range(200):
        meant, sure = picker.weigh(weights, backend, evidence)
        # An answerable turn that nothing answered shows that the reader erred, not the focus.
        meant = torch.where(is_known[:, None], meant, meant.detach())
        chances = meant * sure
        likelihood = torch.where(right.any(1), (chances * right).sum(1), 1 - chances.sum(1))
        penalty = sum((each**2).sum() for each in weights.values()) * 5 / len(lessons)
        optimiser.zero_grad()
        (penalty - (likelihood + MISLABELLED).log().mean()).backward()
        optimiser.step()
    return weights


def accuracy(lessons: Sequence[Lesson], model: Model) -> float:
    """The share of turns whose likeliest intent is a right one, of those that have one."""
    known = [lesson for lesson in lessons if lesson.right.any()]
    return float(
        np.mean([each.right[np.argmax(predict(model, each.features)[0])] for each in known])
    )


def _batch(lessons: Sequence[Lesson], vocabulary: Mapping[str, int]) -> tuple[Inputs, Tensor]:
    inputs = Inputs(*map(torch.from_numpy, stack([each.features for each in lessons], vocabulary)))
    right = torch.zeros(inputs.moves.shape)
    for row, lesson in zip(right, lessons, strict=True):
        row[: len(lesson.right)] = torch.from_numpy(lesson.right)
    return inputs, right
