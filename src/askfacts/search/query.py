"""The text that is searched for, cut into terms and phrases."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from askfacts.index import Mention
from askfacts.text import Encoder, Token, is_function_word, quantities, text_of
from askfacts.text.language import word_set

LONGEST_PHRASE = 4  # words
MOST_PHRASES = 60
_FUNCTION_WEIGHT = 0.08
_CHARACTER_WEIGHT = 0.55  # most Chinese words have two


class Query:
    """Each token is a term. A word is one token, or several Chinese characters."""

    def __init__(
        self, text: str, tokens: Sequence[Token], mentions: Sequence[Mention], encoder: Encoder
    ) -> None:
        self.text, self.tokens, self.mentions = text, tokens, mentions
        self.quantities = quantities(tokens)
        words = _words(text, tokens, encoder)
        self.words = [word for word in words if _has_content(tokens[word])] or words
        self.weights = np.array([_FUNCTION_WEIGHT * (t.kind != "mark") for t in tokens], np.float32)
        self.content = np.zeros(len(tokens), np.bool_)
        for word in self.words:
            self.content[word] = True
            self.weights[word] = _CHARACTER_WEIGHT if tokens[word.start].kind == "han" else 1

    def phrases(self) -> dict[str, list[slice]]:
        """Runs of words that may have a meaning of their own, and where each stands."""
        words = self.words
        runs = [
            slice(first.start, last.stop)
            for size in range(LONGEST_PHRASE)
            for first, last in zip(words, words[size:], strict=False)
        ]
        found: dict[str, list[slice]] = {}
        for run in [*runs[:MOST_PHRASES], slice(words[0].start, words[-1].stop)]:
            if any(token.kind in ("word", "han") for token in self.tokens[run]):
                found.setdefault(text_of(self.tokens[run]), []).append(run)
        return found


def _words(text: str, tokens: Sequence[Token], encoder: Encoder) -> list[slice]:
    has_han = any(token.kind == "han" for token in tokens)
    ends = set(encoder.word_ends(text)) if has_han else set()
    cuts = [
        at + 1
        for at, (token, following) in enumerate(pairwise(tokens))
        if token.end in ends or not token.kind == following.kind == "han"
    ]
    spans = pairwise([0, *cuts, len(tokens)])
    return [slice(start, end) for start, end in spans if tokens[start].kind != "mark"]


def _has_content(word: Sequence[Token]) -> bool:
    norm = "".join(token.norm for token in word)
    is_empty = is_function_word(norm) or all(is_function_word(token.norm) for token in word)
    return not is_empty and norm not in word_set("openers")
