"""The words of each language, read from one data file per language."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

LANGUAGES = ("en", "zh")


@cache
def language(code: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "languages" / f"{code}.toml").read_text("utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    """One space-separated list, joined over all languages."""
    return frozenset(word for code in LANGUAGES for word in language(code).get(name, "").split())


@cache
def word_table(name: str) -> dict[str, Any]:
    """One table from words to their meanings, joined over all languages."""
    return {word: to for code in LANGUAGES for word, to in language(code).get(name, {}).items()}


def any_of(words: Iterable[str]) -> str:
    """A regular expression for any one of the words, trying the longest first."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=lambda w: (-len(w), w)))) + ")"
