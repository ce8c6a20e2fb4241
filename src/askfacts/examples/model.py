"""What `learn questions` leaves behind, and the same made ready to score one state of a memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from askfacts.arrays import NumPyBackend
from askfacts.examples.frames import Wording
from askfacts.examples.inputs import (
    Catalogue,
    Encodes,
    Floats,
    Label,
    Vocabulary,
    stack,
    vectors_of,
)
from askfacts.examples.network import Hop, Network, Read, State, cosine
from askfacts.examples.phrasebook import Entry
from askfacts.examples.shapes import END, kind_of, step_of
from askfacts.examples.succession import Witnesses
from askfacts.facts import Thing

type Symbolic = tuple[str, ...]  # a shape's symbols, or the first few of them

BEAM = 6
HOPELESS = 9.0  # in log-probability, below the best finished reading
UNSEEN = 1.0  # the uses that each symbol is credited with before any example
_LATER = 3.0  # makes up for the low scores that the network gives to labels it has never met


@dataclass(frozen=True)
class Model:
    vocabulary: Vocabulary
    weights: Mapping[str, Floats]
    uses: Mapping[str, float]  # each symbol that the memory then had: how often examples used it
    label_vectors: dict[Label, Floats]
    entries: Sequence[Entry]
    longest: int  # the most steps that a path took
    alone: Floats  # the weights of `ranking.SIGNS` before the shipped reader is asked,
    jointly: Floats  # and after
    checked: int  # the held-out examples that those were fitted on
    reader: str = ""  # the mark of the shipped reader that `jointly` was fitted beside
    witnesses: Witnesses | None = None  # of the tables that it was learned on


def priors(symbols: Sequence[str], uses: Mapping[str, float]) -> Floats:
    """How common each symbol is. It is added to scores, so the weights need not learn it.

    A relation that was there and was never asked for is rare. Of one added since, the examples
    say nothing, so it counts as one that is often asked for.
    """
    steps = [count for symbol, count in uses.items() if step_of(symbol)]
    later = _LATER * sum(count**2 for count in steps) / max(sum(steps), 1)
    counts = [uses.get(symbol, later if step_of(symbol) else 0) for symbol in symbols]
    logs: Floats = np.log(np.array(counts, np.float32) + UNSEEN)
    return logs


class Scorer:
    def __init__(self, model: Model, labels: Mapping[str, Label], encoder: Encodes) -> None:
        self.model, self._encoder = model, encoder
        operators = [s for s in model.uses if not step_of(s) and not kind_of(s)]
        self.catalogue = Catalogue(
            labels, operators, model.vocabulary, encoder, dict(model.label_vectors)
        )
        self.network = Network(model.weights, NumPyBackend())
        self.symbols = self.network.symbols(self.catalogue.arrays)
        self.priors = priors(self.catalogue.symbols, model.uses)
        self._read = lru_cache(maxsize=64)(self._read_afresh)

    def decode(
        self,
        wording: Wording,
        sorts: Sequence[str],
        onward: Callable[[Symbolic], Iterable[str]],
        forced: Iterable[Symbolic] = (),
    ) -> dict[Symbolic, float]:
        """Log-probabilities of the likeliest sequences that `onward` allows, and of the forced."""
        read, state, overlaps = self._read(wording, tuple(sorts))
        musts: dict[Symbolic, dict[str, None]] = {}
        for sequence in forced:
            for at, symbol in enumerate(sequence):
                musts.setdefault(sequence[:at], {})[symbol] = None
        beam: list[tuple[Symbolic, float]] = [((), 0.0)]
        found: dict[Symbolic, float] = {}
        while beam:
            hop = self.network.hop(
                read, state, self.symbols, self.catalogue.arrays.vectors, overlaps
            )
            scores = hop.scores + self.priors
            scores -= scores.max(axis=1, keepdims=True)
            scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
            grown = []
            for at, (so_far, score) in enumerate(beam):
                symbols = list(dict.fromkeys([*onward(so_far), *musts.get(so_far, ())]))
                for symbol, number in zip(symbols, self.catalogue.numbers(symbols), strict=True):
                    total = score + float(scores[at, number])
                    if symbol == END:
                        found[*so_far, END] = total
                    else:
                        grown.append((total, (*so_far, symbol), at, number))
            grown.sort(reverse=True)
            least = max(found.values(), default=-np.inf) - HOPELESS
            kept = [
                each
                for rank, each in enumerate(grown)
                if each[1] in musts or (rank < BEAM and each[0] > least)
            ]
            beam = [(so_far, total) for total, so_far, _, _ in kept]
            if kept:
                owners, chosen = [each[2] for each in kept], [each[3] for each in kept]
                state = self.network.advance(
                    State(*(part[owners] for part in state)),
                    Hop(hop.scores, hop.hidden[owners], hop.attention[owners]),
                    self.symbols[chosen],
                )
        return found

    def likeness(
        self,
        wording: Wording,
        sorts: Sequence[str],
        symbols: Symbolic,
        subjects: Sequence[Thing] = (),
        objects: Sequence[Thing] = (),
    ) -> float:
        """The cosine of the question's bag of n-grams and the fact's bag of symbols."""
        subject, answer = self._bag(subjects), self._bag(objects)
        relation = self.symbols[list(self.catalogue.numbers(symbols[:-1]))].sum(axis=0)
        question = self._read(wording, tuple(sorts))[0].bag[0] + subject
        return float(cosine(question, subject + relation + answer))

    def plainness(self, wording: Wording, sorts: Sequence[str], symbols: Symbolic) -> float:
        """How like the question the labels are, by spelling and the encoder alone. About 0 ± 3."""
        read, _, overlaps = self._read(wording, tuple(sorts))
        labelled = [at for at in self.catalogue.numbers(symbols) if self.catalogue.units[at]]
        meaning = cosine(read.sentence[0], self.catalogue.arrays.vectors[labelled].sum(axis=0))
        return float(6 * meaning + overlaps[0, labelled].sum() / max(len(labelled), 1) - 3)

    def _bag(self, things: Sequence[Thing]) -> Floats:
        bag = self.model.vocabulary.of_things(things)
        rows, shares = np.array([list(bag)], np.int64), np.array([list(bag.values())], np.float32)
        vector: Floats = self.network.bag(rows, shares)[0]
        return vector

    def _read_afresh(self, wording: Wording, sorts: tuple[str, ...]) -> tuple[Read, State, Floats]:
        rows = self.model.vocabulary.of_wording(wording, sorts)
        batch = stack([wording], [rows], vectors_of([wording], self._encoder))
        read, state = self.network.read(batch._replace(vectors=batch.vectors.astype(np.float32)))
        return read, state, self.catalogue.overlaps([self.catalogue.units_in(wording)], slice(None))
