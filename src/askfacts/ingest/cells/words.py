"""The words of every language's data file, merged."""

import re
from collections.abc import Iterable

from askfacts.formats.words import Words

WORDS = Words(__package__)


def any_of(words: Iterable[str]) -> str:
    """A pattern for these literal words, longest first."""
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
