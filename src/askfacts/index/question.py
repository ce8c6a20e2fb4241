"""A question as the words that names are made of, and the matches found among them."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from askfacts.facts import Name
from askfacts.index.keys import is_han, name_words
from askfacts.text import Token, is_function_word, normalise, text_of
from askfacts.text.language import word_set

type Match = Literal["exact", "alias", "key", "inflected", "partial", "typo", "translated"]

_MOST_WORDS = 40  # in one name; a CJK character is a word
_SIGNS = "+#-"
_LONGEST_SIGN = 8
_ROMAN = re.compile(r"(?=.)x{0,3}(?:ix|iv|v?i{0,3})")


class Word(NamedTuple):
    norm: str  # as `name_words` spells it
    start: int  # token span, half-open
    end: int
    han: bool
    function: bool


class Span(NamedTuple):
    """The words of a question from `first` up to but not including `last`."""

    first: int
    last: int

    def holds(self, other: Span) -> bool:
        return self != other and self.first <= other.first and other.last <= self.last


class Candidate(NamedTuple):
    span: Span
    name: Name
    match: Match
    score: float


def is_numeral(norm: str) -> bool:
    """Whether a word holds a digit or is a roman numeral: the part of a name never forgiven."""
    return not norm.isalpha() or _ROMAN.fullmatch(norm) is not None


def spelled_out(words: Sequence[str]) -> list[str]:
    """A name's words as a question has them: each CJK character on its own."""
    return [part for word in words for part in (word if is_han(word) else (word,))]


class Question:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.words = list(self._words())
        self.norms = [word.norm for word in self.words]
        self._links = [None, *map(self._between, self.words, self.words[1:], strict=False), None]
        later = [self.tokens[word.start].text for word in self.words[1:] if word.function]
        # In A Question Typed Like This, a capital says nothing.
        self._capitals_tell = sum(text[0].isupper() for text in later) <= max(len(later) / 2, 1)

    def spans(self) -> Iterator[tuple[Span, str]]:
        """Every run of words that could be a name, with its `whole_key`."""
        for first in range(len(self.words)):
            if self._runs_on(first):
                continue
            key = ""
            for at, norm in enumerate(self.norms[first : first + _MOST_WORDS], first):
                key += f" {norm}" if key[-1:].isdecimal() and norm[0].isdecimal() else norm
                if not self._runs_on(at + 1) or self.is_possessive(at + 1):
                    yield Span(first, at + 1), key

    def token_span(self, span: Span) -> tuple[int, int]:
        return self.words[span.first].start, self.words[span.last - 1].end

    def typed(self, span: Span) -> str:
        return text_of(self.tokens[slice(*self.token_span(span))])

    def is_empty(self, span: Span) -> bool:
        """Whether the span is only function words, or words as common."""
        words = self.words[slice(*span)]
        common = word_set("common_words")
        joined = "".join(word.norm for word in words)
        if words[0].han and (is_function_word(joined) or joined in common):
            return True
        return all(word.function or word.norm in common for word in words)

    def is_possessive(self, at: int) -> bool:
        return at < len(self.words) and self.tokens[self.words[at].start].norm == "'s"

    def is_capitalised(self, at: int) -> bool:
        return self._capitals_tell and self.tokens[self.words[at].start].text[0].isupper()

    def link(self, at: int) -> str | None:
        """What stands between this word and the one before: "", " ", "-", ", " and so on."""
        return self._links[at]

    def neighbours(self, span: Span) -> Iterator[tuple[int, str]]:
        """The content words right beside a span, each with its link to the span."""
        for at, link in (
            (span.first - 1, self.link(span.first)),
            (span.last, self.link(span.last)),
        ):
            if link in ("", " ", "-") and not self.words[at].function:
                yield at, link or ""

    def _between(self, before: Word, after: Word) -> str:
        tokens = self.tokens[before.end - 1 : after.start + 1]
        return text_of(tokens)[len(tokens[0].text) : -len(tokens[-1].text)]

    def _runs_on(self, at: int) -> bool:
        """Whether a word is written as one with the word before, as in "3rd" and "Ann's"."""
        return self.link(at) == "" and not (self.words[at].han or self.words[at - 1].han)

    def _words(self) -> Iterator[Word]:
        tokens = self.tokens
        for at, token in enumerate(tokens):
            if token.kind == "mark" and token.norm != "&":
                continue
            norm, start, end = "".join(name_words(token.norm)), at, at + 1
            if not norm:
                continue
            following = tokens[end].norm if end < len(tokens) else " "
            if token.kind != "han" and following in _SIGNS and token.norm + following != "'s-":
                # `name_words` decides whether the sign belongs to the word, as in "C++".
                signed = name_words(normalise(text_of(tokens[at : at + _LONGEST_SIGN + 2])))[0]
                if signed.rstrip(_SIGNS) == norm:
                    norm, end = signed, end + len(signed) - len(norm)
            if token.kind == "number" and at and tokens[at - 1].norm == "-":
                lead = normalise(text_of(tokens[max(at - 2, 0) : at + 1]))
                if name_words(lead)[-1].startswith("-"):
                    norm, start = f"-{norm}", at - 1
            function = is_function_word(norm) or is_function_word(token.norm)
            yield Word(norm, start, end, token.kind == "han", function)
