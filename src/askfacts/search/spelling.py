"""Match a query's terms to texts by their letters and characters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from askfacts.index.keys import is_han, name_words
from askfacts.search.query import Query
from askfacts.search.vectors import Floats, Lists
from askfacts.text import Encoder, normalise, stem

LONGEST_TEXT = 5000  # characters; the rest of a cell is not searched
_SAME_STEM, _TYPO, _PART, _LONE_CHARACTER = 0.92, 0.8, 0.7, 0.45
_SHORTEST_PART = 4


class Spellings:
    """The texts that hold each word, Chinese character and pair of characters."""

    def __init__(self, texts: Sequence[str], encoder: Encoder) -> None:
        self._encoder = encoder
        self._numbers: dict[str, int] = defaultdict(lambda: len(self._numbers))
        units = Lists.of([[self._numbers[unit] for unit in _units(text)] for text in texts])
        self._numbers = dict(self._numbers)
        self._holders = Lists.grouped(units.items, units.owners(), len(self._numbers))
        self._sizes = np.maximum(np.diff(units.starts), 1).astype(np.float32)
        self._words = [unit for unit in self._numbers if unit.isalpha() and not is_han(unit)]

    def match(self, query: Query) -> tuple[Floats, Floats]:
        """(texts, terms) from 0 to 1, and (texts,): the share of each that the query spells."""
        scores = np.zeros((len(self._sizes), len(query.tokens)), np.float32)
        spelt: dict[int, float] = {}
        for terms, unit, score in self._found(query):
            if (number := self._numbers.get(unit)) is not None:
                holders = self._holders.at(number)
                scores[holders, terms] = np.maximum(scores[holders, terms], score)
                spelt[number] = max(spelt.get(number, 0), 1 if is_han(unit) else score)
        shares = np.zeros_like(self._sizes)
        for number, score in spelt.items():
            shares[self._holders.at(number)] += score
        return scores, shares / self._sizes

    def _found(self, query: Query) -> Iterator[tuple[slice, str, float]]:
        tokens = query.tokens
        alone = {word.start for word in query.words if word.stop == word.start + 1}
        for at, token in enumerate(tokens):
            own, pair = slice(at, at + 1), slice(at, at + 2)
            if token.kind == "han":
                yield own, token.norm, _PART if at in alone else _LONE_CHARACTER
            elif token.kind != "mark":
                for word in name_words(token.norm):
                    yield own, word, 1.0
                    if query.content[at] and word.isalpha():
                        yield from ((own, *like) for like in self._like(word))
            if at + 1 < len(tokens):  # two characters, or "data base" for "database"
                yield pair, token.norm + tokens[at + 1].norm, 1.0

    def _like(self, word: str) -> Iterator[tuple[str, float]]:
        root = stem(word)
        for other in self._words:
            if other[:2] == word[:2] and stem(other) == root:
                yield other, _SAME_STEM
            elif len(word) >= _SHORTEST_PART and (other.startswith(word) or other.endswith(word)):
                yield other, _PART * (len(word) / len(other)) ** 0.5
        if len(word) >= _SHORTEST_PART and word not in self._numbers:
            # An everyday word is seldom a slip for another.
            score = _TYPO / (1 + self._encoder.knows(word))
            slips = 1 + (len(word) > 7)
            near = extract(word, self._words, scorer=OSA.distance, score_cutoff=slips, limit=20)
            yield from ((other, score * 0.85 ** (distance - 1)) for other, distance, _ in near)


def _units(text: str) -> set[str]:
    words = name_words(normalise(text[:LONGEST_TEXT]))
    if text.isascii():
        return set(words)
    units: set[str] = set()
    for word in words:
        if is_han(word):
            units.update(word, map(str.__add__, word, word[1:], strict=False))
        else:
            units.add(word)
    return units
