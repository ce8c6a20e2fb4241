"""The words of follow-ups, read from one data file per language."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from askfacts.text import Token, is_function_word, split
from askfacts.text.language import LANGUAGES


class Cue(NamedTuple):
    """The tokens from `start` up to `end` are a phrase of this class in the word files."""

    start: int
    end: int
    name: str


@cache
def _file(language: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{language}.toml").read_text("utf-8"))


@cache
def _phrases() -> dict[tuple[str, ...], str]:
    return {
        tuple(token.norm for token in split(phrase)): name
        for language in LANGUAGES
        for name, phrases in _file(language)["cues"].items()
        for phrase in phrases.split(", ")
    }


@cache
def words(name: str) -> tuple[str, ...]:
    """One list, joined over all languages."""
    lists = (_file(language)["words"].get(name) for language in LANGUAGES)
    return tuple(word for own in lists if own for word in own.split(", "))


def form(language: str, name: str, **slots: str) -> str:
    return str(_file(language)["forms"][name]).format(**slots)


def pattern(language: str, name: str) -> re.Pattern[str]:
    return re.compile(_file(language)["patterns"][name], re.IGNORECASE | re.VERBOSE)


def plural(language: str, noun: str) -> str:
    if is_function_word(noun.rpartition(" ")[2]):  # "written by"
        return noun
    for ending, replacement in _file(language)["forms"]["plurals"]:
        if re.search(ending, noun):
            return re.sub(ending, replacement, noun, count=1)
    return noun


def cues_in(tokens: Sequence[Token]) -> Iterator[Cue]:
    """From left to right, each time the longest phrase."""
    norms, phrases = tuple(token.norm for token in tokens), _phrases()
    longest, start = max(map(len, phrases)), 0
    while start < len(norms):
        ends = range(min(len(norms), start + longest), start, -1)
        end = next((end for end in ends if norms[start:end] in phrases), None)
        if end:
            yield Cue(start, end, phrases[norms[start:end]])
        start = end or start + 1
