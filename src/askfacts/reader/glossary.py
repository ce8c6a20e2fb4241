"""The words of a schema, and how closely each token of a question matches them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cdist

from askfacts.arrays import unit_length
from askfacts.facts import Kind, Relation, ValueType
from askfacts.reader.concepts import Concepts
from askfacts.text import Encoder, Token, is_function_word, split, stem, words_of

type Floats = NDArray[np.float32]

WIDTH = 384
# The columns of `Matches.tokens`.
EXACT, STEM, SPELLING, WORD, PHRASE, CONTEXT, EXAMPLES = range(7)
MOST_SYNONYMS = 6
MOST_REMEMBERED = 50_000


class Meanings:
    """The encoder, remembering the vectors of short texts."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._known: dict[str, Floats] = {}

    def of(self, texts: Sequence[str]) -> Floats:
        """(texts, WIDTH) unit vectors; the empty text has no meaning, and is all zeros."""
        if len(self._known) > MOST_REMEMBERED:
            self._known = {}
        known = self._known
        known[""] = np.zeros(WIDTH, np.float32)
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self.encoder.encode(new), strict=True))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, WIDTH)


@dataclass(frozen=True)
class Matches:
    """One question against every entry of a glossary."""

    tokens: Floats  # (entries, tokens, 7), each from 0 to 1
    whole: Floats  # (entries, 3): how much of the label is spelt, is meant; the sentence's cosine
    in_context: Floats  # (tokens, WIDTH)
    alone: Floats  # (tokens, WIDTH)
    listed: Floats  # (entries, tokens, 6), and
    general: Floats  # (tokens, 6), as `Concepts.match` gives them


class Glossary:
    def __init__(self, entries: Sequence[Relation | Kind], meanings: Meanings) -> None:
        self.meanings = meanings
        phrases = [phrases_of(entry) for entry in entries]
        words = [list(dict.fromkeys(w for p in own for w in _words(p))) or [""] for own in phrases]
        self._concepts = Concepts(phrases)
        self._phrase_starts, self._word_starts = _starts(phrases), _starts(words)
        self._phrase_vectors = meanings.of([phrase for own in phrases for phrase in own])
        flat = [word for own in words for word in own]
        self._words = list(dict.fromkeys(flat))
        position = {word: i for i, word in enumerate(self._words)}
        self._word_numbers = np.array([position[word] for word in flat], np.int64)
        self._word_vectors = meanings.of(self._words)
        self._spelt = np.array(self._words, np.str_)
        self._stems = np.array([stem(word) for word in self._words], np.str_)
        # Only the first phrase is the label whose words should all be found in a question.
        self._label_weights = np.array(
            [
                (0.2 if is_function_word(word) else 1.0) * (word in label) + 1e-3
                for own, label in zip(words, (_words(p[0]) for p in phrases), strict=True)
                for word in own
            ],
            np.float32,
        )
        self._examples = meanings.of([_examples(entry) for entry in entries])
        # Row 0 is no text; then each entry's label; then each entry's examples.
        self.vectors: Floats = np.concatenate(
            [meanings.of([""]), self._phrase_vectors[self._phrase_starts], self._examples]
        )
        self.size = len(entries)

    def match(self, question: str, tokens: Sequence[Token]) -> Matches:
        units = [unit for i in range(len(tokens)) for unit in _units(tokens, i)]
        distinct = list(dict.fromkeys(units))
        views = np.array([distinct.index(unit) for unit in units]).reshape(-1, 3)
        vectors = self.meanings.of(distinct)
        raw = self.meanings.encoder.encode_tokens([question])[0]
        in_context = unit_length(raw)

        def by_token(scores: Floats) -> Floats:  # (texts, distinct) → (texts, tokens)
            best: Floats = scores[:, views].max(axis=2)
            return best

        by_word = np.stack(
            [
                *map(by_token, self._spellings(distinct)),
                by_token(_closeness(self._word_vectors, vectors)),
            ],
            axis=2,
        )[self._word_numbers]
        by_phrase = np.stack(
            [
                by_token(_closeness(self._phrase_vectors, vectors)),
                np.clip(1.4 * self._phrase_vectors @ in_context.T, 0, 1),
            ],
            axis=2,
        )
        scores = [
            np.maximum.reduceat(by_word, self._word_starts),
            np.maximum.reduceat(by_phrase, self._phrase_starts),
            by_token(_closeness(self._examples, vectors))[:, :, None],
        ]
        found = by_word.max(axis=1)[:, [SPELLING, WORD]] * self._label_weights[:, None]
        weights = np.add.reduceat(self._label_weights, self._word_starts)[:, None]
        gist: Floats = unit_length(raw.mean(axis=0, keepdims=True))
        sentence = self.vectors[1 : 1 + self.size] @ gist.T
        shares = np.add.reduceat(found, self._word_starts) / weights
        whole = np.concatenate([shares, sentence], 1, dtype=np.float32)
        alone = unit_length(vectors[views].sum(axis=1))
        listed = self._concepts.match([token.norm for token in tokens])
        return Matches(np.concatenate(scores, axis=2), whole, in_context, alone, *listed)

    def _spellings(self, units: list[str]) -> list[Floats]:
        """Three (words, units) arrays, each more forgiving than the last."""
        lengths = np.char.str_len(self._spelt)[:, None], np.array([len(u) for u in units])[None]
        shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
        # One Chinese character in common says less than a word in common.
        weight = np.where(shorter > 1, 1.0, 0.5 * (shorter > 0))
        exact = (self._spelt[:, None] == np.array(units)[None]) * weight
        stems = (self._stems[:, None] == np.array([stem(u) for u in units])[None]) * weight
        typo = cdist(self._words, units, scorer=Indel.normalized_similarity, score_cutoff=0.75)
        shared = cdist(self._words, units, scorer=Prefix.similarity)
        # "dep" abbreviates "department"; "supplies" and "supplier" share most of their length.
        prefix = ((shared >= 5) | ((shared == shorter) & (shared >= 3))) * (
            0.4 + 0.5 * shared / np.maximum(longer, 1)
        )
        loose = np.maximum(stems, np.maximum(typo * (shorter > 3), prefix))
        return [a.astype(np.float32) for a in (exact, stems, loose)]


def phrases_of(entry: Relation | Kind) -> list[str]:
    header = [words_of(entry.header)] if isinstance(entry, Relation) else []
    found = (entry.label, *header, *entry.synonyms[:MOST_SYNONYMS])
    return list(dict.fromkeys(phrase.lower()[:80] for phrase in found))


@lru_cache(maxsize=MOST_REMEMBERED)
def stems_of(phrase: str) -> list[str]:
    return [stem(token.norm) for token in split(phrase) if not is_function_word(token.norm)]


def _examples(entry: Relation | Kind) -> str:
    if isinstance(entry, Kind) or entry.type not in (ValueType.TEXT, ValueType.THING):
        return ""
    return ", ".join(str(value)[:20] for value in entry.examples[:3])


@lru_cache(maxsize=MOST_REMEMBERED)
def _words(phrase: str) -> list[str]:
    tokens = split(phrase)
    return [unit for i in range(len(tokens)) for unit in dict.fromkeys(_units(tokens, i)) if unit]


def _units(tokens: Sequence[Token], i: int) -> tuple[str, str, str]:
    """Three views of a token: a Chinese character is also seen with each of its neighbours."""
    token = tokens[i]
    if token.kind != "han":
        word = token.norm if token.kind == "word" else ""
        return word, word, word
    before = tokens[i - 1].norm if i and tokens[i - 1].kind == "han" else ""
    after = tokens[i + 1].norm if i + 1 < len(tokens) and tokens[i + 1].kind == "han" else ""
    return token.norm, before + token.norm, token.norm + after


def _starts(groups: Sequence[Sequence[str]]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, groups)])[:-1]


def _closeness(left: Floats, right: Floats) -> Floats:
    """Unrelated words have a cosine of about 0.3 with this encoder."""
    cosines: Floats = left @ right.T
    return np.clip((cosines - 0.3) / 0.7, 0, 1).astype(np.float32)
