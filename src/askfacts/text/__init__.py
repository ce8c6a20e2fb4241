"""Input: normalise and split text, read its numbers and dates, and encode its meaning."""

from askfacts.text.encoder import Encoder
from askfacts.text.quantities import Quantity, quantities
from askfacts.text.tokens import Token, normalise, split, text_of
from askfacts.text.units import convert
from askfacts.text.words import is_function_word, singular, stem, words_of

__all__ = [
    "Encoder",
    "Quantity",
    "Token",
    "convert",
    "is_function_word",
    "normalise",
    "quantities",
    "singular",
    "split",
    "stem",
    "text_of",
    "words_of",
]
