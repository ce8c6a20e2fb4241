"""The vectors of facts and of questions.

A fact's key joins the vector of its thing's name to that of its step, and a question has a part
for each. Their inner product is therefore the sum of two, and no key need be stored whole.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from askfacts.arrays import Array, Backend, NumPyBackend, unit_length
from askfacts.facts import Relation, Step
from askfacts.search.learned import SLOTS, STEP_DIMENSIONS, Learned
from askfacts.search.vectors import Floats, Ints, Lists, starts_of
from askfacts.text import Encoder, is_function_word, normalise
from askfacts.text.model_files import PIECE_DIMENSIONS, PIECE_SCALE
from askfacts.text.tokens import COMBINING, HAN

# A Chinese character stands alone, so that a name has the same pieces in any sentence.
_WORD = re.compile(rf"[{HAN}]|(?:[^\W_{HAN}]|[{COMBINING}])+")
MOST_PIECES = 24  # of a name
# Scores are log-odds. These are what a perfect match is worth before any learning.
NAME_WORTH, LABEL_WORTH = 30.0, 8.0
_BACKWARDS = 0.9


class Probe(NamedTuple):
    """A question's vector."""

    name: Floats  # (128,)
    step: Floats  # (64,)


class Wording(NamedTuple):
    """A question as numbers. A batch has one more dimension in front, padded with zeros."""

    pieces: Array  # (pieces,)
    vectors: Array  # (pieces, 128)
    priors: Array  # (pieces,): the log-odds of being in a name, before learning
    around: Array  # (pieces, SLOTS): the words and pairs of words at and beside each piece
    grams: Array  # (grams,): all of the words and pairs


def words_in(text: str) -> list[str]:
    return _WORD.findall(normalise(text))


def grams_of(words: Sequence[str]) -> list[str]:
    """Each word and then each pair of neighbours, with marks for the start and the end."""
    marked = ["^", "^", *words, "$", "$"]
    return [*marked, *map("{} {}".format, marked, marked[1:], strict=False)]


def read(weights: Mapping[str, Array], xp: Backend, wording: Wording) -> tuple[Array, Array]:
    """The two parts of a question's vector. Words that look like a name's make the first."""
    slots = wording.around * SLOTS + xp.constant(np.arange(SLOTS))
    gates = xp.sigmoid(wording.priors + xp.take(weights["gates"], slots).sum(-1))
    sizes = gates * piece_sizes(weights, xp, wording.pieces)
    name = unit_length((sizes[..., None] * wording.vectors).sum(-2))
    spelt = unit_length(wording.vectors[..., :STEP_DIMENSIONS].sum(-2))
    learned = (xp.take(weights["grams"], wording.grams) * (wording.grams > 0)[..., None]).sum(-2)
    worths = 2 ** weights["worths"]
    return NAME_WORTH * worths[0] * name, LABEL_WORTH * worths[1] * spelt + learned


def piece_sizes(weights: Mapping[str, Array], xp: Backend, pieces: Array) -> Array:
    return 2 * xp.sigmoid(xp.take(weights["pieces"], pieces))


class Keys:
    def __init__(self, encoder: Encoder, learned: Learned | None = None) -> None:
        self.encoder, self.table = encoder, encoder.piece_vectors()
        self.learned = learned or Learned.blank(len(self.table))
        self.sizes: Floats = piece_sizes(
            self.learned.weights, NumPyBackend(), np.arange(len(self.table))
        )
        self._grams = {gram: number for number, gram in enumerate(self.learned.grams, 1)}

    def pieces(self, texts: Sequence[str]) -> Lists:
        """Those that have a vector: a space or an unknown character has none."""
        spaced = [" ".join(words_in(text)) for text in texts]
        pieces = Lists.of([own[:MOST_PIECES] for own in self.encoder.piece_ids(spaced)])
        kept = np.asarray(self.table[pieces.items, :16].any(axis=1))
        return Lists(starts_of(kept)[pieces.starts], pieces.items[kept].astype(np.int32))

    def sums(self, pieces: Lists) -> Floats:
        """(names, 128). A name's vector is its sum at unit length."""
        lengths = np.diff(pieces.starts)
        sums = np.zeros((len(lengths), PIECE_DIMENSIONS), np.float32)
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            own = pieces.items[pieces.starts[rows, None] + np.arange(length)]
            sums[rows] = (self.sizes[own][:, None] @ self.table[own].astype(np.float32))[:, 0]
        return sums

    def products(self, pieces: Lists, probe: Probe) -> Floats:
        """`sums(pieces) @ probe.name`, without the sums. Each name has a piece."""
        each = self.table.take(pieces.items, axis=0).astype(np.float32).dot(probe.name)
        each *= self.sizes.take(pieces.items)
        products: Floats = np.add.reduceat(each, pieces.starts[:-1])
        return products

    def labels(self, relations: Sequence[Relation | None]) -> Floats:
        """(steps, 64): what the labels alone give. Relation `n` has steps `2n` and `2n + 1`."""
        pieces = self.pieces([" ".join((r.label, *r.synonyms[:2])) if r else "" for r in relations])
        sums = np.zeros((len(relations), STEP_DIMENSIONS), np.float32)
        np.add.at(sums, pieces.owners(), self.table[pieces.items, :STEP_DIMENSIONS])
        both = unit_length(sums)[:, None] * np.array([[1], [_BACKWARDS]], np.float32)
        return both.reshape(-1, STEP_DIMENSIONS)

    def steps(self, relations: Sequence[Relation | None]) -> Floats:
        """As `labels`, with what was learned. `None` stands for a relation that is gone."""
        vectors = self.labels(relations)
        numbers = {relation.key: 2 * n for n, relation in enumerate(relations) if relation}
        for step, offset in zip(self.learned.steps, self.learned.weights["steps"], strict=True):
            if step.relation in numbers:
                vectors[numbers[step.relation] + step.inverse] += offset
        return vectors

    def knows(self, word: str) -> bool:
        """Whether the examples that were learned from used it."""
        return word in self._grams

    def wording(self, text: str) -> Wording:
        words = words_in(text)
        pieces = Lists.of(self.encoder.piece_ids(words))
        grams: Ints = np.array([self._grams.get(gram, 0) for gram in grams_of(words)])
        pairs = len(words) + 4  # where they start among the grams
        around = pieces.owners()[:, None] + np.r_[1:4, pairs : pairs + 4]
        priors = np.array([-2 if is_function_word(word) else 1 for word in words], np.float32)
        vectors = self.table[pieces.items] / np.float32(PIECE_SCALE)
        return Wording(pieces.items, vectors, priors[pieces.owners()], grams[around], grams)

    def probe(self, text: str) -> Probe:
        name, step = read(self.learned.weights, NumPyBackend(), self.wording(text))
        return Probe(name.astype(np.float32), step.astype(np.float32))


def step_of(number: int, relations: Sequence[str]) -> Step:
    return Step(relations[number // 2], bool(number % 2))
