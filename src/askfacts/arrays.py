"""The operations that networks are written in, so that NumPy answers and torch trains."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any, Protocol, cast

import numpy as np

type Array = Any  # a NumPy array or a torch tensor


def digests(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit key for each text, the same on every machine."""
    hashes = (blake2b(t.encode(errors="surrogatepass"), digest_size=8).digest() for t in texts)
    return np.frombuffer(b"".join(hashes), "<u8").astype(np.uint64)


def unit_length[Vectors](vectors: Vectors) -> Vectors:
    """Along the last axis, in NumPy or torch. A vector of zeros stays so."""
    x: Array = vectors
    return cast(Vectors, x / ((x * x).sum(-1)[..., None] + 1e-9) ** 0.5)


class Backend(Protocol):
    def constant(self, array: np.ndarray) -> Array: ...
    def linear(self, x: Array, weight: Array, bias: Array) -> Array: ...
    def take(self, table: Array, rows: Array) -> Array: ...
    def join(self, arrays: Sequence[Array], axis: int = -1) -> Array: ...
    def normalise(self, x: Array) -> Array: ...
    def softmax(self, x: Array) -> Array: ...
    def relu(self, x: Array) -> Array: ...
    def sigmoid(self, x: Array) -> Array: ...
    def maximum(self, x: Array, y: Array) -> Array: ...
    def drop(self, x: Array, share: float) -> Array: ...


class NumPyBackend:
    def constant(self, array: np.ndarray) -> Array:
        return array

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        return (x.reshape(-1, x.shape[-1]) @ weight.T + bias).reshape(*x.shape[:-1], -1)

    def take(self, table: Array, rows: Array) -> Array:
        return table[rows]

    def join(self, arrays: Sequence[Array], axis: int = -1) -> Array:
        return np.concatenate(arrays, axis=axis)

    def normalise(self, x: Array) -> Array:
        width = x.shape[-1]  # `mean` costs more than the arithmetic, on arrays this small
        centred = x - x.sum(axis=-1, keepdims=True) / width
        return centred / np.sqrt(np.vecdot(centred, centred)[..., None] / width + 1e-5)

    def softmax(self, x: Array) -> Array:
        powers = np.exp(x - x.max(axis=-1, keepdims=True))
        return powers / powers.sum(axis=-1, keepdims=True)

    def relu(self, x: Array) -> Array:
        return np.maximum(x, 0)

    def sigmoid(self, x: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(0.5 * x)

    def maximum(self, x: Array, y: Array) -> Array:
        return np.maximum(x, y)

    def drop(self, x: Array, share: float) -> Array:
        return x
