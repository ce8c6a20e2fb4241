"""Match spans to whole names: as they are, in a short form, or in the other number."""

from collections.abc import Iterator, Mapping, Sequence

from askfacts.facts import Name
from askfacts.index.keys import name_words, short_forms, whole_key
from askfacts.index.question import Candidate, Match, Question, Span, is_numeral
from askfacts.text import normalise
from askfacts.text.words import other_numbers

_SCORES: dict[Match, float] = {"exact": 1.0, "alias": 0.92, "inflected": 0.85}
_LONGEST_INFLECTED = 5  # words
_SHORT_CODE = 3  # letters


def inflected_keys(
    question: Question, spans: Sequence[tuple[Span, str]]
) -> Iterator[tuple[Span, str]]:
    """The key of each short span with its last word in the other number."""
    forms = [
        set() if word.function or is_numeral(word.norm) else other_numbers(word.norm)
        for word in question.words
    ]
    for span, key in spans:
        if span.last - span.first <= _LONGEST_INFLECTED:
            for form in sorted(forms[span.last - 1]):
                yield span, key.removesuffix(question.norms[span.last - 1]) + form


def whole_matches(
    question: Question,
    spans: Sequence[tuple[Span, str]],
    filed: Mapping[str, list[Name]],
    inflected: bool = False,
) -> Iterator[Candidate]:
    for span, key in spans:
        judged: dict[str, tuple[bool, float]] = {}  # namesakes are many, and spelled alike
        for name in filed.get(key, ()):
            if name.text not in judged:
                judged[name.text] = _judge(question, span, key, name.text, inflected)
            in_full, trust = judged[name.text]
            own = in_full and (name.preferred or name.thing is None)
            match: Match = "inflected" if inflected else "exact" if own else "alias"
            if trust:
                yield Candidate(span, name, match, _SCORES[match] * trust)


def _judge(
    question: Question, span: Span, key: str, text: str, inflected: bool
) -> tuple[bool, float]:
    """Whether the span is the name in full, and how far to trust that it is the name at all."""
    norm = normalise(text)
    words = name_words(norm)
    in_full = whole_key(words) == key
    if not in_full:
        words = next((form for form in short_forms(norm) if whole_key(form) == key), words)
    typed = question.words[slice(*span)]
    if question.is_empty(span):
        return in_full, 0.0 if inflected else _trust_in_empty(question, span, text, in_full)
    if inflected and len(key) <= _SHORT_CODE and text.isupper():
        return in_full, 0.0  # "cans" is not the code CAN
    if len(typed) > 1 and _borrows_a_word(question, span, words):
        return in_full, 0.0
    if question.is_possessive(span.last - 1) and "'s" not in norm:
        return in_full, 0.5  # "William's" is seldom "Williams"
    if len(typed) == 1 and typed[0].han:
        return in_full, 0.7  # one character is often part of another word
    if len(key) <= _SHORT_CODE and text.isupper() and question.typed(span).islower():
        return in_full, 0.8
    return in_full, 1.0


def _borrows_a_word(question: Question, span: Span, words: list[str]) -> bool:
    """Whether a function word at either end is needed to spell the name, as in "is land"."""
    ends = ((span.first, span.first + 1, words[0]), (span.last - 1, span.last - 1, words[-1]))
    for at, inner, spelled in ends:
        word = question.words[at]
        stands_apart = word.function and not word.han and " " in (question.link(inner) or "")
        is_code = question.typed(Span(at, at + 1)).isupper() or not spelled.isalpha()
        if stands_apart and word.norm != spelled and not (is_code and len(word.norm) > 1):
            return True
    return False


def _trust_in_empty(question: Question, span: Span, text: str, in_full: bool) -> float:
    """Trust in a name spelled like function words: "IN", "He", "The Who"."""
    typed = question.typed(span)
    if typed == text or (not in_full and typed in text.split() and not typed.islower()):
        # A capital that starts the question, or is always there, is no sign of a name.
        telling = not typed.islower() and (span.first > 0 or (typed.isupper() and len(typed) > 1))
        return 0.8 if telling and typed.isascii() and typed != "I" else 0.3
    return 0.3 if in_full and len(typed) > _SHORT_CODE and span != (0, 1) else 0.0
