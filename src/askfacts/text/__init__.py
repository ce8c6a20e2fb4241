"""Input: normalise and split text, read its numbers and dates, and encode its meaning."""

from askfacts.text.encoder import Encoder
from askfacts.text.tokens import Token, normalise, split, text_of
from askfacts.text.words import is_function_word, singular, stem, words_of

__all__ = [
    "Encoder",
    "Token",
    "is_function_word",
    "normalise",
    "singular",
    "split",
    "stem",
    "text_of",
    "words_of",
]
