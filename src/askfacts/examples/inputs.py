"""Wordings, symbols and things as the arrays that the network reads."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from askfacts.arrays import Array, unit_length
from askfacts.examples.frames import GAPS, NAME, NUMBER, Wording
from askfacts.examples.shapes import END, NOTHING, kind_symbol, step_of, step_symbol
from askfacts.facts import Schema, Step, Thing, ValueType
from askfacts.text import is_function_word, split, stem, words_of
from askfacts.text.model_files import DIMENSIONS

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int64]

REACH = 16  # words each side of the first gap whose places are told apart
PLACES = 2 * REACH + 2
OTHER = "other"  # stands for an operator that no example had
MOST_OBJECTS = 8
_MOST_UNITS = 14  # of a label
_STAND_INS = {NAME: "X", NUMBER: "N"}


class Encodes(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats: ...
    def encode_tokens(self, texts: Sequence[str]) -> list[Floats]: ...


class Questions(NamedTuple):
    rows: Array  # (questions, words, 3): the embeddings of a word, its stem and its bigram
    places: Array  # (questions, words)
    vectors: Array  # (questions, words, DIMENSIONS): the encoder's, at unit length
    present: Array  # (questions, words)


class Symbols(NamedTuple):
    own: Array  # (symbols,): its own embedding, or 0 if no example had it
    rows: Array  # (symbols, units): the embeddings of its label's words
    shares: Array  # (symbols, units)
    vectors: Array  # (symbols, DIMENSIONS): the encoder's, of its label
    inverse: Array  # (symbols, 1)


class Label(NamedTuple):
    short: str = ""  # "place of birth"
    full: str = ""  # "people person place of birth"


class Vocabulary:
    """Numbers the rows of the one table that embeds n-grams, symbols and things. 0 is blank."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self._numbers = {entry: number for number, entry in enumerate(self.entries, 1)}

    def __len__(self) -> int:
        return len(self.entries) + 1

    def number(self, entry: str) -> int:
        return self._numbers.get(entry, 0)

    def of_wording(self, wording: Wording, sorts: Sequence[str]) -> Ints:
        """(words, 3)"""
        numbers = [self._numbers.get(gram, 0) for gram in grams(wording, sorts)]
        return np.array(numbers, np.int64).reshape(-1, 3)

    def of_things(self, things: Sequence[Thing]) -> dict[int, float]:
        """A bag in which each of k things weighs 1/k. One that was never seen is its words."""
        bag: dict[int, float] = {}
        for thing in things:
            own = self.number(thing_entry(thing))
            rows = [own] if own else [self.number(unit) for unit in units(thing.name)]
            for row in filter(None, rows):
                bag[row] = bag.get(row, 0) + 1 / len(things) / len(rows)
        return bag


def thing_entry(thing: Thing) -> str:
    return f"thing {thing.id}"


def symbol_entry(symbol: str) -> str:
    return f"symbol {symbol}"


def grams(wording: Wording, sorts: Sequence[str]) -> list[str]:
    """Three for each word. A gap's sort takes the place of a stem."""
    left, found = iter(sorts), []
    for before, word in pairwise(("", *wording)):
        general = f"sort {next(left, '')}" if word in GAPS else f"stem {stem(word)}"
        found += [f"word {word}", general, f"pair {before} {word}"]
    return found


def units(text: str) -> list[str]:
    """The entries that a label or name shares with a question: stems, and pairs of Han."""
    tokens = [token for token in split(text[:120]) if token.kind != "mark"]
    content = [t for t in tokens if t.kind == "han" or not is_function_word(t.norm)] or tokens
    pairs = [f"pair {a.norm} {b.norm}" for a, b in pairwise(tokens) if a.kind == b.kind == "han"]
    return list(dict.fromkeys([*(f"stem {stem(token.norm)}" for token in content), *pairs]))


def vectors_of(wordings: Sequence[Wording], encoder: Encodes) -> list[NDArray[np.float16]]:
    """For each wording, the encoder's vector of each word: (words, DIMENSIONS)."""
    found = []
    for wording, raw in zip(
        wordings, encoder.encode_tokens(list(map(_spoken, wordings))), strict=True
    ):
        vectors = np.zeros((len(wording), DIMENSIONS), np.float16)
        vectors[: len(raw)] = unit_length(raw)[: len(wording)]
        found.append(vectors)
    return found


def places_of(wording: Wording) -> Ints:
    gap = next((at for at, word in enumerate(wording) if word in GAPS), None)
    if gap is None:
        return np.full(len(wording), PLACES - 1)
    return np.clip(np.arange(len(wording)) - gap, -REACH, REACH) + REACH


def stack(
    wordings: Sequence[Wording], rows: Sequence[Ints], vectors: Sequence[NDArray[np.float16]]
) -> Questions:
    size = len(wordings), max(map(len, wordings))
    batch = Questions(
        np.zeros((*size, 3), np.int64),
        np.zeros(size, np.int64),
        np.zeros((*size, DIMENSIONS), np.float16),
        np.zeros(size, np.float32),
    )
    for at, wording in enumerate(wordings):
        for array, part in zip(batch, (rows[at], places_of(wording), vectors[at], 1), strict=True):
            array[at, : len(wording)] = part
    return batch


def labels_of(schema: Schema) -> dict[str, Label]:
    """The symbol of each step and kind, with its words."""
    labels = {}
    for key, relation in schema.relations.items():
        owners = [schema.kinds[k].label for k in relation.subjects if k in schema.kinds]
        owner = owners if len(owners) == 1 and len(schema.kinds) > 1 else []
        header = words_of(relation.header)
        said = [*owner * ("." not in relation.header), header]
        said += [word for word in (relation.label, *relation.synonyms[:2]) if word not in header]
        for inverse in (False, True)[: 1 + (relation.type is ValueType.THING)]:
            labels[step_symbol(Step(key, inverse))] = Label(relation.label, " ".join(said))
    for key, kind in schema.kinds.items():
        labels[kind_symbol(key)] = Label(kind.label, " ".join((kind.label, *kind.synonyms[:2])))
    return labels


class Catalogue:
    """All the symbols that a plan may have. `known` holds label vectors, and gains the rest."""

    def __init__(
        self,
        labels: Mapping[str, Label],
        operators: Iterable[str],
        vocabulary: Vocabulary,
        encoder: Encodes,
        known: dict[Label, Floats],
    ) -> None:
        self.symbols = list(dict.fromkeys([END, NOTHING, OTHER, *labels, *operators]))
        self.number = {symbol: at for at, symbol in enumerate(self.symbols)}
        own = [labels.get(symbol, Label()) for symbol in self.symbols]
        if new := [label for label in dict.fromkeys(own) if label not in known]:
            texts = list(dict.fromkeys(text[:120] for label in new for text in label if text))
            encoded = dict(zip(texts, encoder.encode(texts), strict=True))
            blank = np.zeros(DIMENSIONS, np.float32)
            for label in new:
                known[label] = unit_length(sum((encoded.get(t[:120], blank) for t in label), blank))

        size = len(own), _MOST_UNITS
        self._unit_numbers: dict[str, int] = {}
        self._units, rows = np.zeros(size, np.int64), np.zeros(size, np.int64)
        # A unit's share of the short label, its share of the full one, and its length.
        self._shares = np.zeros((len(own), 3, _MOST_UNITS), np.float32)
        self.units: list[set[str]] = []
        split_labels = {label: (units(label.short), units(label.full)) for label in set(own)}
        for at, label in enumerate(own):
            short, full = split_labels[label]
            both = list(dict.fromkeys(short + full))[:_MOST_UNITS]
            self.units.append(set(both))
            for place, unit in enumerate(both):
                number = self._unit_numbers.setdefault(unit, len(self._unit_numbers) + 1)
                self._units[at, place], rows[at, place] = number, vocabulary.number(unit)
                is_short = unit in short
                shares = is_short / max(len(short), 1), 1 / len(both), is_short / 4
                self._shares[at, :, place] = shares
        steps = map(step_of, self.symbols)
        self.arrays = Symbols(
            np.array([vocabulary.number(symbol_entry(symbol)) for symbol in self.symbols]),
            rows,
            (self._shares[:, 0] + self._shares[:, 1]) / 2,
            np.array([known[label] for label in own], np.float32),
            np.array([[bool(step and step.inverse)] for step in steps], np.float32),
        )

    def numbers(self, symbols: Iterable[str]) -> tuple[int, ...]:
        return tuple(self.number.get(symbol, self.number[OTHER]) for symbol in symbols)

    def units_in(self, wording: Wording) -> list[int]:
        return [self._unit_numbers[g] for g in grams(wording, ()) if g in self._unit_numbers]

    def overlaps(self, said: Sequence[list[int]], among: Ints | slice) -> Floats:
        """(questions, symbols, 3): how much of each label is among each question's `units_in`."""
        present = np.zeros((len(self._unit_numbers) + 1, len(said)), np.float32)
        for at, numbers in enumerate(said):
            present[numbers, at] = 1
        return np.ascontiguousarray(
            (self._shares[among] @ present[self._units[among]]).transpose(2, 0, 1)
        )


def _spoken(wording: Wording) -> str:
    """A text that splits into as many tokens as the wording has."""
    text, is_han = "", False
    for word in wording:
        was_han, is_han = is_han, len(word) == 1 and [t.kind for t in split(word)] == ["han"]
        joins = not text or word == "'s" or was_han or is_han
        text += ("" if joins else " ") + _STAND_INS.get(word, word)
    return text
