"""The network that scores each next choice: one hop of attention over the question for each.

It is written once, against `Backend`, so that NumPy answers and torch trains. Shapes use B for
questions (or readings of one question), N tokens, M items, K options and D the width.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from askfacts.arrays import Array, Backend
from askfacts.reader.actions import Op
from askfacts.reader.features import EXPLAINING, OPTION_WIDTH, PAIR_WIDTH, TOKEN_WIDTH
from askfacts.reader.glossary import WIDTH
from askfacts.reader.traits import TRAITS

D = 128
LAYERS = 2
HEADS = 4  # of the question's attention to itself
LOOKS = 2  # heads with which an option attends to the question
PAIR = 16  # hidden width of a token and an item together
NEED = 24  # hidden width in judging whether a token still needs explaining
TEXT = 48  # labels pass through so narrow a gap that they cannot be learned by heart
REACH = 10  # tokens further apart than this are all just "far"
PLACES = 7  # the columns of `View.places`


class Inputs(NamedTuple):
    """`Features`, padded into a batch. Token 0 is a blank, for options that attend to nothing."""

    words: Array  # (B, N) numbers in the vocabulary
    in_context: Array  # (B, N, WIDTH)
    alone: Array  # (B, N, WIDTH)
    tokens: Array  # (B, N, TOKEN_WIDTH)
    present: Array  # (B, N) 1 or 0
    vectors: Array  # (texts, WIDTH)
    texts: Array  # (B × M, 3) rows of `vectors`
    traits: Array  # (B × M, TRAITS)
    pairs: Array  # (B, M, N, PAIR_WIDTH)


class Question(NamedTuple):
    present: Array  # (B, N)
    keys: Array  # (B, LOOKS, D / LOOKS, N)
    values: Array  # (B, LOOKS, N, D / LOOKS)
    needs: Array  # (B, N, NEED)
    leftovers: Array  # (B, N, D)
    items: Array  # (B × M, D)
    pairs: Array  # (B × M, PAIR, N)
    explains: Array  # (B × M, N, EXPLAINING)
    neighbours: Array  # (N, 4 × N) weights of the tokens just and anywhere before and after each


class State(NamedTuple):
    """What the choices so far have done."""

    memory: Array  # (B, D)
    explained: Array  # (B, N, EXPLAINING)
    attended: Array  # (B, N, 1) summed over the choices
    last: Array  # (B, N, 1) where the last choice looked


class View(NamedTuple):
    """A state as the next options see it."""

    summary: Array  # (B, K, D)
    places: Array  # (B, K, PLACES, N); the first row is how far each token is unexplained


def shapes(vocabulary: int) -> dict[str, tuple[int, ...]]:
    """Every weight. A linear layer is (outputs, inputs), and has a `.bias` beside it."""
    linear = {
        "context": (D, WIDTH),
        "alone": (D, WIDTH),
        "token": (D, TOKEN_WIDTH),
        "window": (D, 3 * D),
        "read": (3 * D + NEED + PAIR, D),
        "start": (D, D),
        "text": (TEXT, WIDTH),
        "item": (D, 3 * TEXT + len(TRAITS)),
        "pair": (2 * PAIR, PAIR_WIDTH),
        "pair out": (PAIR, 2 * PAIR),
        "need": (NEED, EXPLAINING + 1),
        "need out": (1, NEED),
        "summary": (D, 2 * D + NEED),
        "hint": (D, OPTION_WIDTH),
        "query": (D + LOOKS * (PAIR + PLACES), D),
        "merge": (D, 3 * D + LOOKS * (PAIR + PLACES) + PAIR),
        "score": (1, D),
        "update": (2 * D + LOOKS, 2 * D),
    }
    tables = {"words": (vocabulary, D), "ops": (len(Op), D)}
    for layer in range(LAYERS):
        linear |= {
            f"{layer} attend": (3 * D, D),
            f"{layer} attend out": (D, D),
            f"{layer} feed": (2 * D, D),
            f"{layer} feed out": (D, 2 * D),
        }
        tables[f"{layer} offsets"] = (2 * REACH + 1, HEADS)
    return {**linear, **tables, **{f"{name}.bias": shape[:1] for name, shape in linear.items()}}


class Network:
    def __init__(self, weights: Mapping[str, Array], backend: Backend) -> None:
        self.weights, self.xp = weights, backend

    def read(self, inputs: Inputs) -> tuple[Question, State]:
        xp, (batch, length) = self.xp, inputs.words.shape
        offsets = np.arange(length)[None] - np.arange(length)[:, None]
        tokens = self._tokens(inputs, offsets)
        parts = self._linear("read", tokens)
        keys, values = (_heads(parts[..., i * D : (i + 1) * D], LOOKS) for i in range(2))
        leftovers, needs = xp.relu(parts[..., 2 * D : 3 * D]), parts[..., 3 * D : 3 * D + NEED]

        labels = self._linear("text", xp.drop(inputs.vectors * 8, 0.15))
        texts = xp.drop(xp.take(labels, inputs.texts), 0.1).reshape(-1, 3 * TEXT)
        items = self._linear("item", xp.join([texts, inputs.traits * 2]))
        # A match counts for more or less by the token that makes it.
        pairs = self._linear("pair out", xp.relu(self._linear("pair", inputs.pairs * 2)))
        pairs = pairs * xp.sigmoid(parts[:, None, :, -PAIR:]) * inputs.present[:, None, :, None]

        near = 1 / np.maximum(np.abs(offsets), 1)
        sides = [(offsets < 0) * near, (offsets > 0) * near, offsets < 0, offsets > 0]
        question = Question(
            inputs.present,
            keys.swapaxes(2, 3),
            values,
            needs,
            leftovers,
            items,
            pairs.reshape(-1, length, PAIR).swapaxes(1, 2),
            inputs.pairs[..., :EXPLAINING].reshape(-1, length, EXPLAINING),
            xp.constant(np.concatenate(sides, axis=1, dtype=np.float32)),
        )
        nothing = xp.constant(np.zeros((batch, length, EXPLAINING), np.float32))
        start = self._linear("start", tokens[:, 0])
        return question, State(start, nothing, nothing[..., :1], nothing[..., :1])

    def view(self, question: Question, state: State) -> View:
        xp, length = self.xp, question.present.shape[1]
        history = self._linear("need", xp.join([state.explained, state.attended]) * 2)
        needs = xp.relu(history + question.needs)
        unexplained = xp.sigmoid(self._linear("need out", needs)) * question.present[..., None]
        weights = unexplained.swapaxes(1, 2)  # (B, 1, N)
        left = [weights @ question.leftovers * 0.3, weights @ needs * 0.3]
        summary = self._linear("summary", xp.join([state.memory[:, None], *left]))
        last = state.last.swapaxes(1, 2)
        around = (last @ question.neighbours).reshape(-1, 4, length)
        places = xp.join([weights, state.attended.swapaxes(1, 2), last, around], axis=1)
        return View(summary, places[:, None])

    def consider(
        self, question: Question, view: View, ops: Array, items: Array, hints: Array
    ) -> tuple[Array, Array]:
        """Each option's (B, K, D) meaning here, and its (B, K, LOOKS, N) attention.

        `ops` and `items` are (B, K); `items` are rows of the question's item tables.
        """
        xp, (batch, count) = self.xp, ops.shape
        option = xp.take(self.weights["ops"], ops) + xp.take(question.items, items)
        option = xp.relu(xp.normalise(option + self._linear("hint", hints) + view.summary))
        query = self._linear("query", option)
        by_meaning = _heads(query[..., :D], LOOKS) @ question.keys / (D / LOOKS) ** 0.5

        pairs = xp.take(question.pairs, items)  # (B, K, PAIR, N)
        gates = query[..., D:].reshape(batch, count, LOOKS, PAIR + PLACES)
        marks = xp.join([pairs, view.places], axis=2)
        absent = (question.present[:, None, None] - 1) * 1e4
        attention = xp.softmax(by_meaning.swapaxes(1, 2) + gates @ marks + absent)

        seen = (attention.swapaxes(1, 2) @ question.values).swapaxes(1, 2)
        matched = attention @ marks.swapaxes(2, 3)
        # The item's matches, summed over all tokens still unexplained.
        gain = (pairs @ view.places[:, :, 0, :, None])[..., 0]
        seen, matched = (part.reshape(batch, count, -1) for part in (seen, matched))
        # The product lets "by" in the question flip what "by" in a label says of direction.
        parts = [option, seen, option * seen, matched, gain]
        return xp.relu(self._linear("merge", xp.join(parts))), attention

    def score(self, meanings: Array) -> Array:
        return self._linear("score", meanings)[..., 0]

    def advance(
        self, question: Question, state: State, meaning: Array, attention: Array, items: Array
    ) -> State:
        """The state after one option: its (B, D) meaning, (B, LOOKS, N) attention and (B,) item."""
        xp = self.xp
        parts = self._linear("update", xp.join([state.memory, xp.drop(meaning, 0.1)]))
        keep = xp.sigmoid(parts[:, :D] + 1)
        memory = keep * state.memory + (1 - keep) * parts[:, D : 2 * D]
        explains = xp.take(question.explains, items)
        looked = (xp.sigmoid(parts[:, 2 * D :, None]) * attention).sum(1)[..., None]
        span = explains[..., :1]
        last = looked + span / (span.sum(1)[:, None] + 1e-6)
        return State(memory, xp.maximum(state.explained, explains), state.attended + looked, last)

    def _tokens(self, inputs: Inputs, offsets: np.ndarray) -> Array:
        """(B, N, D): a small transformer over the frozen encoder's vectors."""
        xp, (batch, length) = self.xp, inputs.words.shape
        x = (
            self._linear("context", xp.drop(inputs.in_context * 8, 0.15))
            + self._linear("alone", xp.drop(inputs.alone * 8, 0.15))
            + self._linear("token", inputs.tokens * 2)
            + xp.take(self.weights["words"], inputs.words)
        )
        x = xp.normalise(x) * inputs.present[..., None]
        edge = x[:, :1] * 0
        window = [xp.join([edge, x[:, :-1]], axis=1), x, xp.join([x[:, 1:], edge], axis=1)]
        x = x + xp.relu(self._linear("window", xp.join(window)))
        distances = xp.constant(np.clip(offsets, -REACH, REACH) + REACH)
        absent = (inputs.present[:, None, None] - 1) * 1e4
        for layer in range(LAYERS):
            parts = self._linear(f"{layer} attend", xp.normalise(x))
            query, key, value = (_heads(parts[..., i * D : (i + 1) * D], HEADS) for i in range(3))
            bias = xp.take(self.weights[f"{layer} offsets"], distances).swapaxes(0, 2) * 4
            attention = xp.softmax(query @ key.swapaxes(2, 3) / (D / HEADS) ** 0.5 + bias + absent)
            seen = (attention @ value).swapaxes(1, 2).reshape(batch, length, D)
            x = x + self._linear(f"{layer} attend out", seen)
            hidden = xp.relu(self._linear(f"{layer} feed", xp.normalise(x)))
            x = x + xp.drop(self._linear(f"{layer} feed out", hidden), 0.1)
        return xp.normalise(x)

    def _linear(self, name: str, x: Array) -> Array:
        return self.xp.linear(x, self.weights[name], self.weights[f"{name}.bias"])


def _heads(x: Array, heads: int) -> Array:
    """(B, K, D) → (B, heads, K, D / heads)"""
    return x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)
