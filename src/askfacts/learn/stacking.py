"""Training that facts and clicks share: torch's side of the operations, and fitting a stack."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from askfacts.facts import InputError
from askfacts.learn.backend import TorchBackend
from askfacts.verify.stack import Stack, weigh
from askfacts.verify.vectorised import Floats, Ints

_LOOKS = 20  # at the held-out loss, in one run
_MOST_HELD_OUT = 30_000  # cases looked at
_DECAYED = ("first", "second", "last", "direct", "groups")


class TorchOperations(TorchBackend):
    def tanh(self, x: Tensor) -> Tensor:
        return x.tanh()

    def peak(self, x: Tensor) -> Tensor:
        return x.max(-1).values


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Repeatable randomness, leaving torch's own as the caller had it."""
    if not isinstance(seed, int) or not 0 <= seed < 2**63:
        raise InputError(f"the seed is {seed!r}; give a whole number from 0")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def trainable(arrays: Mapping[str, Floats]) -> dict[str, Tensor]:
    return {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}


def trained(weights: Mapping[str, Tensor]) -> dict[str, Floats]:
    return {name: weight.detach().numpy().copy() for name, weight in weights.items()}


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, rate: float, done: float) -> None:
    """One step. The rate rises over the first twentieth of training, and then falls to nothing."""
    for group in optimiser.param_groups:
        group["lr"] = rate * min(20 * done + 0.05, 1 - done)
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()


class Batch(NamedTuple):
    cases: Ints
    # From (members, cases) logits to each member's loss on each example, and the examples' weights.
    losses: Callable[[Tensor], tuple[Tensor, Tensor]]


class Examples(NamedTuple):
    """An example is a claim, which is one case, or a list of results, which is several."""

    inputs: Floats  # (cases, features)
    groups: Ints  # (cases,)
    folds: Ints  # (examples,); member n never trains on fold n
    batch: Callable[[Ints], Batch]


class Pace(NamedTuple):
    steps: int
    batch: int
    rate: float
    decay: float


def fit(stack: Stack, examples: Examples, pace: Pace, random: np.random.Generator) -> Stack:
    """Train every member at once, and stop where their held-out loss is least."""
    xp, weights = TorchOperations(), trainable(stack.weights)
    members, size = len(stack.weights["bias"]), len(examples.folds)
    inputs, groups = torch.from_numpy(examples.inputs), torch.from_numpy(examples.groups)
    held_out = torch.from_numpy(examples.folds % members == np.arange(members)[:, None])
    parts = [
        {"params": [weight], "weight_decay": pace.decay * (name in _DECAYED)}
        for name, weight in weights.items()
    ]
    optimiser = torch.optim.AdamW(parts, fused=True)

    def loss(chosen: Ints) -> Tensor:
        cases, losses = examples.batch(chosen)
        each, shares = losses(weigh(xp, weights, inputs[cases], groups[cases]))
        shares = shares * (held_out[:, chosen] != xp.training)
        return (each * shares).sum() / shares.sum().clamp(min=1e-6)

    watched = random.permutation(size)[: max(1, _MOST_HELD_OUT * size // len(inputs))]
    best, least = stack, np.inf
    for step in range(pace.steps + 1):
        if step % max(pace.steps // _LOOKS, 1) == 0 or step == pace.steps:
            xp.training = False
            with torch.no_grad():
                if (now := float(loss(watched))) < least:
                    best, least = replace(stack, weights=trained(weights)), now
            xp.training = True
        if step < pace.steps:
            chosen = random.integers(size, size=pace.batch)
            descend(optimiser, loss(chosen), pace.rate, step / pace.steps)
    return best


def tempered(stack: Stack, factor: float) -> Stack:
    """The stack with its logits multiplied."""
    weights = {name: array.copy() for name, array in stack.weights.items()}
    for part in (weights["last"], weights["direct"], weights["bias"], weights["groups"][..., 0]):
        part *= factor
    return replace(stack, weights=weights)
