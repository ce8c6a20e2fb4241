"""The memory network of one memory, written once for NumPy and for torch.

Bags (Bordes et al. 2015) score a whole fact by a cosine. Hops (Sukhbaatar et al. 2015) choose a
plan one symbol at a time, each attending over the question given the symbols before it.
"""

from collections.abc import Mapping
from typing import NamedTuple

from askfacts.arrays import Array, Backend, unit_length
from askfacts.examples.inputs import PLACES, Questions, Symbols
from askfacts.text.model_files import DIMENSIONS

WIDTH = 128
# Each linear layer's outputs and inputs.
_LAYERS = {
    "context": (WIDTH, DIMENSIONS),
    "near": (WIDTH, 3 * WIDTH),
    "start": (WIDTH, WIDTH),
    "query": (WIDTH + 1, WIDTH),
    "hidden": (WIDTH, 2 * WIDTH),
    "choice": (WIDTH, WIDTH),
    "trust": (5, WIDTH),
    "advance": (WIDTH, 2 * WIDTH),
    "label": (WIDTH, DIMENSIONS),
    "back": (WIDTH, WIDTH),
}
_DROPOUT = 0.2
# The encoder's vectors have unit length, and layers expect entries of about one.
_SCALE = DIMENSIONS**0.5 / 2


def sizes(entries: int) -> dict[str, tuple[int, ...]]:
    """The size of each array of weights, for a vocabulary of this many entries."""
    biases = {f"{name}.bias": (outputs,) for name, (outputs, _) in _LAYERS.items()}
    return {"table": (entries, WIDTH), "places": (PLACES, WIDTH), **_LAYERS, **biases}


class Read(NamedTuple):
    words: Array  # (questions, words, WIDTH)
    vectors: Array  # (questions, words, DIMENSIONS)
    absent: Array  # (questions, words): very negative for padding
    sentence: Array  # (questions, DIMENSIONS)
    bag: Array  # (questions, WIDTH)


class State(NamedTuple):
    memory: Array  # (readings, WIDTH)
    covered: Array  # (readings, words): the attention that each word has had


class Hop(NamedTuple):
    scores: Array  # (readings, symbols)
    hidden: Array
    attention: Array


class Network:
    def __init__(self, weights: Mapping[str, Array], xp: Backend) -> None:
        self.weights, self.xp = weights, xp

    def _layer(self, name: str, x: Array) -> Array:
        return self.xp.linear(x, self.weights[name], self.weights[f"{name}.bias"])

    def embed(self, rows: Array) -> Array:
        return self.xp.take(self.weights["table"], rows)

    def bag(self, rows: Array, shares: Array) -> Array:
        """(bags, entries) → (bags, WIDTH)"""
        return (shares[:, None] @ self.embed(rows))[:, 0]

    def symbols(self, symbols: Symbols) -> Array:
        """(symbols, WIDTH). A relation that no example had is known by its words alone."""
        worded = self.bag(symbols.rows, symbols.shares)
        worded = worded + self._layer("label", self.xp.drop(symbols.vectors * _SCALE, _DROPOUT))
        return self.embed(symbols.own) + worded + symbols.inverse * self._layer("back", worded)

    def read(self, questions: Questions) -> tuple[Read, State]:
        xp, present = self.xp, questions.present[..., None]
        grams = self.embed(questions.rows).sum(2)
        context = self._layer("context", xp.drop(questions.vectors * _SCALE, _DROPOUT))
        x = xp.drop(grams + context, _DROPOUT) + xp.take(self.weights["places"], questions.places)
        x = x * present
        edge = x[:, :1] * 0
        near = xp.join([xp.join([edge, x[:, :-1]], 1), x, xp.join([x[:, 1:], edge], 1)])
        x = xp.normalise(x + xp.relu(self._layer("near", near))) * present
        read = Read(
            x,
            questions.vectors,
            (questions.present - 1) * 1e4,
            unit_length(questions.vectors.sum(1)),
            grams.sum(1),
        )
        memory = xp.normalise(self._layer("start", x.sum(1) / present.sum(1)))
        return read, State(memory, questions.present * 0)

    def hop(self, read: Read, state: State, symbols: Array, labels: Array, overlaps: Array) -> Hop:
        """`read` is of one question or of one for each reading; so is `overlaps`."""
        xp = self.xp
        query = self._layer("query", state.memory)
        keys = (read.words @ query[:, :WIDTH, None])[..., 0] / WIDTH**0.5
        attention = xp.softmax(keys + (query[:, WIDTH:] - 2) * state.covered + read.absent)
        found = (attention[:, None] @ read.words)[:, 0]
        hidden = xp.relu(self._layer("hidden", xp.join([state.memory, found]))) + found
        dropped = xp.drop(hidden, _DROPOUT)
        # Before any training, a label is scored by its spelling and by the encoder alone.
        trust = 1 + self._layer("trust", dropped) / 4
        meant = unit_length((attention[:, None] @ read.vectors)[:, 0])
        meant = 3 * (trust[:, :1] * meant + trust[:, 1:2] * read.sentence)
        scores = self._layer("choice", dropped) @ symbols.T / WIDTH**0.5 + meant @ labels.T
        return Hop(scores + (overlaps @ trust[:, 2:, None])[..., 0], hidden, attention)

    def advance(self, state: State, hop: Hop, chosen: Array) -> State:
        change = self._layer("advance", self.xp.join([hop.hidden, chosen]))
        return State(self.xp.normalise(state.memory + change), state.covered + hop.attention)


def cosine(x: Array, y: Array) -> Array:
    return (unit_length(x) * unit_length(y)).sum(-1)
