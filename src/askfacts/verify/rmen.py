"""R-MeN (Nguyen, Nguyen and Phung 2020): a relational memory reads a triple, and a CNN scores it.

Written once against `arrays.Backend`. A triple is (subject, relation, object) for facts, and
(query, user, result) for ranking.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from askfacts.arrays import Array, Backend, NumPyBackend

Weights = Mapping[str, Array]


class Operations(Backend, Protocol):
    def tanh(self, x: Array) -> Array: ...
    def peak(self, x: Array) -> Array:
        """The largest along the last axis."""


class NumPyOperations(NumPyBackend):
    def tanh(self, x: Array) -> Array:
        return np.tanh(x)

    def peak(self, x: Array) -> Array:
        return x.max(axis=-1)


NUMPY = NumPyOperations()


@dataclass(frozen=True)
class RMeN:
    inputs: int = 64
    heads: int = 2
    head_size: int = 16
    slots: int = 1
    layers: int = 2
    filters: int = 16
    dropout: float = 0.1
    positions: bool = True  # False for the paper's first ablation
    memory: bool = True  # False for its second: the decoder reads the three vectors themselves

    @property
    def width(self) -> int:
        return self.heads * self.head_size

    def start(self, random: np.random.Generator) -> dict[str, np.ndarray]:
        """Untrained weights."""
        width = self.width
        linears = {
            "input": (width, self.inputs),
            "query": (width, width),
            "key and value": (2 * width, width),
            **{f"layer {number}": (width, width) for number in range(self.layers)},
            "input gates": (2, width),
            "memory gates": (2, width),
            "score": (1, self.filters),
        }
        weights = {
            "positions": random.normal(0, 0.1, (3, self.inputs)),
            "filters": random.normal(0, 3**-0.5, (self.filters, 3)),
            "filters bias": np.zeros(self.filters),
        }
        for name, (rows, columns) in linears.items():
            weights[name] = random.normal(0, columns**-0.5, (rows, columns))
            weights[f"{name} bias"] = np.zeros(rows)
        for name in ("attended", "thought"):
            weights[f"{name} gain"], weights[f"{name} shift"] = np.ones(width), np.zeros(width)
        return {name: array.astype(np.float32) for name, array in weights.items()}

    def score(self, xp: Operations, weights: Weights, triple: Sequence[Array]) -> Array:
        """Three of (triples, inputs) → (triples,) logits. High means true."""
        if self.positions and self.memory:
            triple = [vectors + weights["positions"][at] for at, vectors in enumerate(triple)]
        encoded = self._read(xp, weights, triple) if self.memory else triple
        columns = xp.join([each[:, None, :] for each in encoded], axis=1)  # (triples, 3, width)
        # ReLU and the bias are monotonic, so they may follow the pooling.
        pooled = xp.relu(xp.peak(weights["filters"] @ columns) + weights["filters bias"])
        return _linear(xp, weights, "score", xp.drop(pooled, self.dropout))[:, 0]

    def _read(self, xp: Operations, weights: Weights, triple: Sequence[Array]) -> list[Array]:
        # (1 and then triples, slots, width)
        memory = xp.constant(np.eye(self.slots, self.width, dtype=np.float32)[None])
        encoded = []
        for vectors in triple:
            x = _linear(xp, weights, "input", vectors)[:, None, :]
            attended = _norm(xp, weights, "attended", memory + self._attend(xp, weights, memory, x))
            thought = _linear(xp, weights, "layer 0", attended)
            for number in range(1, self.layers):
                thought = _linear(xp, weights, f"layer {number}", xp.relu(thought))
            proposed = _norm(xp, weights, "thought", attended + thought)
            gates = _linear(xp, weights, "input gates", x)
            gates = gates + _linear(xp, weights, "memory gates", xp.tanh(memory))
            kept, admitted = xp.sigmoid(gates[..., :1] + 1), xp.sigmoid(gates[..., 1:])
            memory = kept * memory + admitted * xp.tanh(proposed)
            encoded.append(memory.reshape(len(vectors), -1))
        return encoded

    def _attend(self, xp: Operations, weights: Weights, memory: Array, x: Array) -> Array:
        """Each slot attends over the slots and the input, with each head."""
        count, heads = len(x), (self.heads, self.head_size)
        queries = _linear(xp, weights, "query", memory).reshape(-1, self.slots, *heads)
        rows = [memory[:, slot] for slot in range(self.slots)] + [x[:, 0]]
        pairs = [_linear(xp, weights, "key and value", r).reshape(-1, 2, 1, *heads) for r in rows]
        logits = [(queries * pair[:, 0]).sum(-1) * self.head_size**-0.5 for pair in pairs]
        # (triples, slots, heads, slots + 1). Adding 0 broadcasts the first, shared memory.
        shares = xp.softmax(xp.join([(each + 0 * logits[-1])[..., None] for each in logits]))
        read: Array = sum(shares[..., at, None] * pair[:, 1] for at, pair in enumerate(pairs))
        return read.reshape(count, self.slots, self.width)


def _linear(xp: Operations, weights: Weights, name: str, x: Array) -> Array:
    return xp.linear(x, weights[name], weights[f"{name} bias"])


def _norm(xp: Operations, weights: Weights, name: str, x: Array) -> Array:
    return xp.normalise(x) * weights[f"{name} gain"] + weights[f"{name} shift"]
