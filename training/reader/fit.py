"""Train one network to make the right choice at each point of each plan."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from askfacts.learn.backend import TorchBackend
from askfacts.reader.features import OPTION_WIDTH
from askfacts.reader.model import BLANK_WORD, UNKNOWN_WORD, stack
from askfacts.reader.network import Inputs, Network, View, shapes
from training.reader.lessons import PAIR_SCALE, Lesson, thinned
from training.reader.weights import WARM_RATE, save_weights, saved_weights, starting_weights

BATCH = 64
AT_ONCE = 20_000
RATE = 3e-3
DECAY = 0.12
HOPELESS, RETRIED = 1e-3, 0.12
WORD_DROPOUT, TOKEN_DROPOUT, LABEL_DROPOUT = 0.15, 0.08, 0.2
# How often a lesson is seen in one epoch. Questions that were not composed by code teach more.
SHARES = {"written": 0.85, "spider": 0.7, "relations": 0.25, "composed": 0.45, "restated": 0.5}
# A word is given a vector of its own if this share of the collections use it. Such words are
# operators and everyday phrasing; the words of one subject stay with the frozen encoder.
COMMON = 0.04


def common_words(collections: Sequence[Sequence[Lesson]]) -> list[str]:
    counts: Counter[str] = Counter()
    for lessons in collections:
        counts.update(
            {w for lesson in lessons for w in lesson.features.words if not w[:1].isdigit()}
        )
    return sorted(
        word for word, count in counts.items() if count >= max(3, COMMON * len(collections))
    )


def batches(lessons: Sequence[Lesson], random: np.random.Generator) -> Iterator[list[Lesson]]:
    """Questions of a like size go together, so that little of a batch is padding."""
    order = random.permutation(len(lessons))
    made = []
    for start in range(0, len(order), BATCH * 128):
        pool = sorted((lessons[i] for i in order[start : start + BATCH * 128]), key=_tokens)
        for first in range(0, len(pool), BATCH * 12):
            band = sorted(pool[first : first + BATCH * 12], key=lambda each: len(each.options))
            made += [band[i : i + BATCH] for i in range(0, len(band), BATCH)]
    for i in random.permutation(len(made)):
        yield made[i]


def _tokens(lesson: Lesson) -> int:
    return len(lesson.features.words)


def _blank_some(arrays: Inputs) -> None:
    """Hide some words and labels, so that the network relies on how they match."""
    worded = arrays.words != BLANK_WORD
    arrays.words[(np.random.random(worded.shape) < WORD_DROPOUT) & worded] = UNKNOWN_WORD
    hidden = (np.random.random(worded.shape) < TOKEN_DROPOUT) & worded
    arrays.in_context[hidden] = arrays.alone[hidden] = 0
    arrays.vectors[np.random.random(len(arrays.vectors)) < LABEL_DROPOUT] = 0


def losses(
    network: Network, batch: Sequence[Lesson], vectors: np.ndarray, vocabulary: Mapping[str, int]
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """For each lesson: its loss, whether every right choice came first, each option's chance."""
    xp, size = network.xp, len(batch)
    arrays = stack([lesson.features for lesson in batch], vectors, vocabulary)
    np.multiply(arrays.pairs, 1 / PAIR_SCALE, out=arrays.pairs)
    if xp.training:
        _blank_some(arrays)
    inputs = Inputs(*map(torch.from_numpy, arrays))
    width, depth = max(len(each.options) for each in batch), max(len(each.right) for each in batch)
    table = np.zeros((size, width, 3), np.int64)
    hints = np.zeros((size, width, OPTION_WIDTH), np.float32)
    right = np.zeros((size, depth), np.int64)
    offered, asked = np.zeros((size, width), np.bool_), np.zeros((size, depth), np.bool_)
    for i, lesson in enumerate(batch):
        count, choices = len(lesson.options), len(lesson.right)
        table[i, :count], hints[i, :count], offered[i, :count] = lesson.options, lesson.hints, True
        right[i, :choices], asked[i, :choices] = lesson.right, True
    rows = np.arange(size)[:, None]
    choice, ops, items = table.transpose(2, 0, 1)
    items = items + rows * arrays.pairs.shape[1]

    # First follow the right choices to get each state; then score every option in one pass.
    question, state = network.read(inputs._replace(vectors=inputs.vectors.float()))
    taken = [torch.from_numpy(a[rows, right]) for a in (ops, items, hints)]
    views = [network.view(question, state)]
    for i in range(depth - 1):
        meaning, attention = network.consider(
            question, views[-1], *(a[:, i : i + 1] for a in taken)
        )
        state = network.advance(question, state, meaning[:, 0], attention[:, 0], taken[1][:, i])
        views.append(network.view(question, state))
    owners = torch.from_numpy(choice + rows * depth)
    spread = View(
        *(xp.take(torch.cat(p, 1).flatten(0, 1), owners) for p in zip(*views, strict=True))
    )
    options = (torch.from_numpy(np.ascontiguousarray(a)) for a in (ops, items, hints))
    scores = network.score(network.consider(question, spread, *options)[0])

    belongs = (choice[:, None] == np.arange(depth)[None, :, None]) & offered[:, None]
    by_choice = scores[:, None].masked_fill(~torch.from_numpy(belongs), -1e4)  # (B, choices, K)
    wanted, real = torch.from_numpy(right), torch.from_numpy(asked)
    logs = by_choice.log_softmax(-1)
    loss = -(logs.gather(2, wanted[..., None])[..., 0] * real).sum(1)
    chances = (logs.detach().exp() * real[..., None]).sum(1)
    return loss, ((by_choice.argmax(-1) == wanted) | ~real).all(1), chances


class Rivals:
    """Most options are soon hopeless. Leaving most of those out saves a third of the time."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._chances: dict[Lesson, np.ndarray] = {}  # of each option, when it was last offered
        self._drawn: dict[Lesson, tuple[Lesson, np.ndarray]] = {}

    def thin(self, lesson: Lesson) -> Lesson:
        chances = self._chances.setdefault(lesson, np.ones(len(lesson.options), np.float16))
        keep = (chances > HOPELESS) | (self._random.random(len(chances)) < RETRIED)
        keep[lesson.right] = True
        kept = np.flatnonzero(keep)
        thin = thinned(lesson, kept)
        self._drawn[thin] = lesson, kept
        return thin

    def note(self, batch: Sequence[Lesson], chances: np.ndarray) -> None:
        for thin, row in zip(batch, chances, strict=True):
            lesson, kept = self._drawn.pop(thin)
            self._chances[lesson][kept] = row[: len(kept)]


def _optimisers(weights: Mapping[str, torch.Tensor]) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, which it trains in far fewer steps, and AdamW for the rest."""
    hidden = {n for n, w in weights.items() if f"{n}.bias" in weights and min(w.shape) >= 24}
    matrices, rest = ([w for n, w in weights.items() if (n in hidden) == x] for x in (True, False))
    return [
        torch.optim.Muon(matrices, RATE, DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, RATE, (0.9, 0.98), weight_decay=DECAY, fused=True),
    ]


def fit(
    lessons: Mapping[str, Sequence[Lesson]],
    checks: Mapping[str, Sequence[Lesson]],
    vectors: np.ndarray,
    vocabulary: Mapping[str, int],
    epochs: int,
    seed: int,
    path: Path,
    start: Path | None = None,
) -> None:
    """Saves the weights after each epoch, and prints how they do on the lessons in `checks`."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    np.random.seed(seed)
    random = np.random.default_rng(seed)
    weights = saved_weights(start) if start else starting_weights(shapes(len(vocabulary) + 2))
    peak = RATE * (WARM_RATE if start else 1)
    network = Network(weights, TorchBackend())
    optimisers, rivals = _optimisers(weights), Rivals(random)
    sizes = {origin: int(SHARES[origin] * len(own)) for origin, own in lessons.items()}
    rounds = {origin: cycle(random.permutation(len(own))) for origin, own in lessons.items()}
    steps, step, started = epochs * sum(sizes.values()) / BATCH, 0, time.monotonic()
    for epoch in range(epochs):
        network.xp.training, seen = True, []
        drawn = [lessons[o][i] for o, size in sizes.items() for i in islice(rounds[o], size)]
        # Thinning copies a lesson, so it is done to one part of them at a time.
        parts = np.array_split(random.permutation(len(drawn)), 1 + len(drawn) // AT_ONCE)
        thin = ([rivals.thin(drawn[i]) for i in part] for part in parts)
        for batch in (batch for part in thin for batch in batches(part, random)):
            step += 1
            rate = peak * min(step / min(100, steps / 10), 1, max(0.01, (1 - step / steps) / 0.7))
            each, _, chances = losses(network, batch, vectors, vocabulary)
            rivals.note(batch, chances.numpy())
            loss = each.sum() / BATCH
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 3.0, foreach=True)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()
            seen.append(loss.item())
        save_weights(path, weights)
        report = f"seed {seed} epoch {epoch + 1} {time.monotonic() - started:.0f}s"
        report += f" loss {np.mean(seen):.3f}"
        network.xp.training = False
        for name, held in checks.items():
            with torch.no_grad():
                parts = [losses(network, b, vectors, vocabulary)[:2] for b in batches(held, random)]
            loss, exact = (torch.cat(p).float().mean() for p in zip(*parts, strict=True))
            report += f" | {name} {loss:.3f} {exact:.1%}"
        print(report, flush=True)
