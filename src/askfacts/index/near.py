"""Match spans to part of a name, or to a name with one typo."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from askfacts.facts import Name
from askfacts.index.keys import PART, is_han, name_words, short_forms
from askfacts.index.question import Candidate, Match, Question, Span, is_numeral, spelled_out
from askfacts.text import is_function_word, normalise, stem
from askfacts.text.language import language
from askfacts.text.words import other_numbers

SHORTEST_TYPO = 4  # letters; at this length only some slips are forgiven
_SHORTEST_HAN_TYPO = 6  # characters: shorter names one character apart are different names


class _Fit(NamedTuple):
    span: Span
    match: Match
    score: float


def part_keys_at(question: Question, at: int) -> list[str]:
    """The keys of the names that may hold this word of the question."""
    word = question.words[at]
    if word.han:
        pair = Span(at, at + 2)
        is_pair = question.link(at + 1) in ("", " ") and question.words[at + 1].han
        return [PART + "".join(question.norms[at : at + 2])] * (
            is_pair and not question.is_empty(pair)
        )
    if word.function or word.norm.isdigit():
        return []
    return [PART + form for form in (word.norm, *sorted(other_numbers(word.norm)))]


def corrections(word: str) -> list[str]:
    """Every word that this one may be a typo for."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    forms = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]]
    forms += [head + letter + tail for head, tail in cuts for letter in ascii_lowercase]
    forms += [head + tail[1:] for head, tail in cuts[:-1]]
    forms += [head + new + tail[1:] for head, tail in cuts[:-1] for new in ascii_lowercase]
    return forms


class NearMatcher:
    """Lines names up with a question, starting from a word that both have."""

    def __init__(
        self,
        question: Question,
        correct: Collection[int],
        known: Collection[int],
        in_schema: Collection[int],
    ) -> None:
        """Words in `correct` are never typos; those in `known` only beside a matching word."""
        self._question = question
        self._correct = correct
        self._known = known
        self._in_schema = in_schema
        self._forms = [{norm} | other_numbers(norm) for norm in question.norms]

    def matches(self, pools: Mapping[int, Sequence[Name]]) -> Iterator[Candidate]:
        """`pools` holds the names to try at each word."""
        for at, names in pools.items():
            fits: dict[str, _Fit | None] = {}
            for name in names:
                if name.text not in fits:
                    fits[name.text] = self._fit(at, name.text)
                if fit := fits[name.text]:
                    score = fit.score if name.preferred or name.thing is None else fit.score * 0.9
                    yield Candidate(fit.span, name, fit.match, score)

    def _fit(self, at: int, text: str) -> _Fit | None:
        norm = normalise(text)
        words = [name_words(norm), *short_forms(norm)][-1]
        fit = (
            self._fit_han(at, words) if self._question.words[at].han else self._fit_words(at, words)
        )
        if fit is None or self._question.is_empty(fit.span):
            return None
        return None if self._has_other_numeral(fit.span, words) else fit

    def _fit_words(self, at: int, words: list[str]) -> _Fit | None:
        """Grow a span both ways while its words are the name's, in any order."""
        question = self._question
        unused = spelled_out(words)
        taken: dict[int, str] = {}  # position in the question → the name's word
        typo = None
        for step, here in ((1, at), (-1, at - 1)):
            while 0 <= here < len(question.words):
                if question.is_possessive(here):  # the name has it joined on, if at all
                    if not taken.get(here - 1, "s").endswith("s"):
                        break
                    here += step
                    continue
                word = next((each for each in unused if each in self._forms[here]), None)
                if word is None and taken:
                    word = next((each for each in unused if self._is_clipped(here, each)), None)
                if word is None and typo is None:
                    word = next((each for each in unused if self._is_typo(here, each)), None)
                    typo = None if word is None else here
                if word is None:
                    break
                unused.remove(word)
                taken[here] = word
                here += step
            if at not in taken:
                return None
        content = sorted(here for here in taken if not question.words[here].function)
        if not content:
            return None
        left = [word for word in unused if not is_function_word(word)]
        edges = content if unused else sorted(taken)
        span = Span(edges[0], edges[-1] + 1)
        covered = sum(len(taken[here]) for here in content)
        share = covered / (covered + sum(map(len, left)))
        score = 0.45 + 0.4 * share
        if len(content) == 1 and taken[content[0]] not in (words[0], words[-1]):
            score *= 0.85
        if any(word != question.norms[here] for here, word in taken.items() if here != typo):
            score *= 0.9
        if any(map(is_numeral, left)):
            score *= 0.8  # "Rocky" is only doubtfully "Rocky II"
        if typo is None:
            return _Fit(span, "partial", score)
        trust = self._trust_in_typo(typo, taken[typo], alone=len(content) == 1, whole=not left)
        return _Fit(span, "typo", score * trust) if trust else None

    def _is_clipped(self, at: int, word: str) -> bool:
        """Whether the word is typed cut short, as in "sales rep" and "Chris Lund"."""
        typed = self._question.words[at]
        is_start = word.startswith(typed.norm) and 3 <= len(typed.norm) < len(word) - 1
        return is_start and not (
            is_numeral(typed.norm) or self._question.is_empty(Span(at, at + 1))
        )

    def _is_typo(self, at: int, word: str) -> bool:
        typed = self._question.words[at]
        return (
            max(len(word), len(typed.norm)) >= SHORTEST_TYPO
            and OSA.distance(word, typed.norm, score_cutoff=1) == 1
            and not (typed.function or at in self._correct)
            and not (is_numeral(word) or is_numeral(typed.norm))
        )

    def _trust_in_typo(self, at: int, word: str, alone: bool, whole: bool) -> float:
        typed = self._question.norms[at]
        swapped = sorted(typed) == sorted(word)
        short = max(len(typed), len(word)) == SHORTEST_TYPO and not swapped
        if alone and (short or at in self._known or (not whole and len(word) <= SHORTEST_TYPO)):
            return 0.0
        trust = 0.85 if alone else 0.95
        if alone and not whole and stem(typed) == stem(word):
            trust *= 0.6  # "manages" is another word than "manager", and no slip
        if short or at in self._known:
            trust *= 0.7  # "Mark Hill" may well not be "Mary Hill"
        return trust if typed[0] == word[0] or swapped else trust * 0.8

    def _fit_han(self, at: int, words: list[str]) -> _Fit | None:
        """The start or the end of one of the name's runs of characters."""
        question = self._question
        pair = "".join(question.norms[at : at + 2])
        for run in filter(is_han, words):
            if run.startswith(pair):
                first, step = at, 1
            elif run.endswith(pair):
                first, step = at + 2 - len(run), -1
            else:
                continue
            beside = [
                question.norms[here] if 0 <= here < len(question.norms) else ""
                for here in range(first, first + len(run))
            ]
            wrong = [place for place, char in enumerate(run) if beside[place] != char]
            if len(words) == len(wrong) == 1 and _is_han_typo(run, wrong[0], beside[wrong[0]]):
                return _Fit(Span(first, first + len(run)), "typo", 0.55)
            if not wrong:
                span = Span(first, first + len(run))
            elif step == 1:
                span = Span(first, first + wrong[0])
            else:
                span = Span(first + wrong[-1] + 1, first + len(run))
            size = span.last - span.first
            score = 0.45 + 0.4 * size / sum(map(len, words))
            outside = span.last if step == 1 else span.first - 1
            goes_on = any(here == outside for here, _ in question.neighbours(span))
            if wrong and goes_on and question.words[outside].han and outside not in self._in_schema:
                # Another character in the place of the name's next: 南京大学 is not 北京大学.
                if len(wrong) == 1 and size > 2 and step == -1:
                    return None
                score *= 0.5 if len(wrong) == 1 else 0.8
            return _Fit(span, "partial", score)
        return None

    def _has_other_numeral(self, span: Span, words: list[str]) -> bool:
        """Whether the question goes on with a numeral where the name has another."""
        question = self._question
        unmatched = set(filter(is_numeral, words)) - set(question.norms[slice(*span)])
        return bool(unmatched) and any(
            is_numeral(question.norms[at]) and question.norms[at] not in unmatched
            for at, link in question.neighbours(span)
            if at == span.last or link != " " or is_numeral(words[0])
        )


def _is_han_typo(run: str, place: int, typed: str) -> bool:
    """The first two characters are spared: they tell 南京理工大学 from 北京理工大学."""
    numerals = {*language("zh")["digits"], *language("zh")["scales"]}
    return (
        len(run) >= _SHORTEST_HAN_TYPO
        and place >= 2
        and is_han(typed)
        and not is_function_word(typed)
        and numerals.isdisjoint((typed, run[place]))
    )
