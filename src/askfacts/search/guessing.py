"""When a question names nothing that is known, find what it may mean, and offer that as a choice.

Nearness in meaning also holds between things that merely resemble each other. So a guess must
account for a whole phrase, a proper name or a number must be spelt, and no guess is ever answered.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from askfacts.facts import ModelError, Node, StoreError, ValueType
from askfacts.plans import Things
from askfacts.plans.trees import parts
from askfacts.reader import Reader, Reading, Verdict
from askfacts.reader.reading import MIN_CONFIDENCE, TAUGHT_TO_DECLINE
from askfacts.search.matching import Matches
from askfacts.search.query import Query
from askfacts.search.searcher import Searcher
from askfacts.search.sentences import Sentences
from askfacts.search.table import FactTable
from askfacts.search.vectors import Floats, Ints, best
from askfacts.text import Token, text_of

MOST_CHOICES = 3
SAME = 0.89  # the least cosine of words that say the same as a name
DESCRIBED = 0.5  # the least share of a description that a thing's texts must hold
_LABEL, _LABEL_LIKE = 0.75, 0.35  # matches of a word with the schema's own words
_NEAR, _SHORTLIST = 0.6, 12  # the names whose cosine is worth working out
_SPELT, _MOST_OF = 0.9, 0.5
_RIVAL = 0.04  # below the best guess
DOUBT = 0.5  # times its reading's confidence, so that no guess looks sure enough to answer
_MOST_RUNS = 3
_LONGEST_NAME = 100  # characters


class Guess(NamedTuple):
    """The tokens of `span` may mean this thing or value."""

    strength: float
    span: slice
    name: str
    node: Node


def with_guesses(
    verdict: Verdict, question: str, least: float | None, reader: Reader, searcher: Searcher
) -> Verdict:
    """The choices, if the question was declined for want of a name. Else the same verdict."""
    bar = MIN_CONFIDENCE if least is None else least
    if verdict.status != "unknown" or bar == 0 or verdict.reason == TAUGHT_TO_DECLINE:
        return verdict
    if reader.unreadable(question) or any(r.confidence >= bar for r in verdict.readings):
        return verdict
    query = searcher.query(question)
    try:
        glance = None if _names_something(query) else searcher.glance(query)
    except ModelError, StoreError:  # `search` explains these; a question can do without
        return verdict
    guesses = (
        _likeliest([*_Guesser(query, *glance, searcher.sentences).guesses()]) if glance else []
    )
    guesses = [g for g in guesses if g.name.casefold() != text_of(query.tokens[g.span]).casefold()]
    readings = [each for guess in guesses for each in _read(guess, query, reader, least)]
    if not readings:
        return verdict
    readings = [replace(r, confidence=r.confidence * DOUBT / len(readings)) for r in readings]
    words = text_of(query.tokens[guesses[0].span])
    reason = f'nothing here is called "{words}", but it may mean one of these.'
    return Verdict("ambiguous", readings, reason, verdict.executor)


def _names_something(query: Query) -> bool:
    """One lower-case word may be some thing's name by chance."""
    return any(
        mention.things
        and mention.match in ("exact", "alias", "key")
        and mention.score >= 0.8
        and (mention.end > mention.start + 1 or not query.tokens[mention.start].text.islower())
        for mention in query.mentions
    )


class _Guesser:
    def __init__(
        self, query: Query, table: FactTable, matches: Matches, sentences: Sentences
    ) -> None:
        self._query, self._table, self._matches, self._sentences = query, table, matches, sentences
        self._labels = np.maximum(matches.relations.max(axis=0), matches.kindsets.max(axis=0))
        self._must_be_spelt = np.array([_is_proper(t, at) for at, t in enumerate(query.tokens)])
        self._texts = np.where(self._must_be_spelt, matches.spelt == 1, matches.texts)

    def guesses(self) -> Iterator[Guess]:
        for run in self._runs()[:_MOST_RUNS]:
            # A verb beside the name need not be part of it.
            for first in range(1 + self._is_loose(run[0])):
                for last in range(len(run) - self._is_loose(run[-1]), len(run) + 1):
                    if first < last:
                        yield from self._renamed(run[first:last])
            yield from self._described(run)

    def _runs(self) -> list[list[slice]]:
        """The words that are not the schema's, parted by those that are."""
        runs: list[list[slice]] = [[]]
        for word in self._query.words:
            if self._labels[word].mean() >= _LABEL:
                runs.append([])
            else:
                runs[-1].append(word)
        return sorted(filter(None, runs), key=len, reverse=True)

    def _is_loose(self, word: slice) -> bool:
        return bool(self._labels[word].max() >= _LABEL_LIKE and not self._must_be_spelt[word].any())

    def _renamed(self, run: Sequence[slice]) -> Iterator[Guess]:
        """Names and categories that the words say in another way."""
        table, span = self._table, slice(run[0].start, run[-1].stop)
        weakest = self._texts[:, _positions(run)].min(axis=1)
        near = [at for at in best(weakest, _SHORTLIST).tolist() if weakest[at] >= _NEAR]
        names = [table.texts[at] for at in near]
        vectors = self._sentences.of([text_of(self._query.tokens[span]), *names])
        for text, name, cosine in zip(near, names, vectors[1:] @ vectors[0], strict=True):
            if cosine >= SAME and len(name) <= _LONGEST_NAME:
                things = table.things[table.name_of == text].tolist()
                is_value = not things and (table.object_of == text).any()
                for node in [name] if is_value else things[: MOST_CHOICES + 1]:
                    yield Guess(float(cosine), span, name, node)

    def _described(self, run: Sequence[slice]) -> Iterator[Guess]:
        """Things whose other texts hold the words: "the teacher who plays the oboe"."""
        table, words, terms = self._table, self._query.words, _positions(run)
        at = words.index(run[0])
        beside = words[max(at - 1, 0) : at] + words[at + len(run) :][:1]
        # Prose mentions many things that it is not about. So the words must be most of a text,
        # unless they are no name and stand beside the word for the thing's kind.
        options = []
        if len(run) > 1:
            options.append((run, self._shares_held(terms, _MOST_OF), _SPELT))
        for word in [] if self._must_be_spelt[terms].all() else beside:
            if (is_kind := self._matches.kindsets[:, word].mean(axis=1) >= _LABEL).any():
                shares = self._shares_held(terms, 0) * is_kind[table.kindset_of]
                options.append((sorted([*run, word], key=lambda w: w.start), shares, DESCRIBED))
        for whole, shares, least in options:
            span = slice(whole[0].start, whole[-1].stop)
            for thing in best(shares, MOST_CHOICES + 1).tolist():
                if shares[thing] >= least:
                    name = table.texts[table.name_of[thing]]
                    yield Guess(float(shares[thing]), span, name, int(table.things[thing]))

    def _shares_held(self, terms: Ints, least_fit: float) -> Floats:
        """(things,): how many of the terms each one's texts spell, its name apart."""
        table, spelt = self._table, self._matches.spelt[:, terms]
        spelt = spelt * (spelt >= _SPELT) * (self._matches.fits >= least_fit)[:, None]
        worded = np.array([relation.type is ValueType.TEXT for relation in table.relations])
        facts = worded[table.relation_of] & ~table.naming & (spelt.max(axis=1) > 0)[table.object_of]
        held = np.zeros((len(table.things), len(terms)), np.float32)
        np.maximum.at(held, table.subject_of[facts], spelt[table.object_of[facts]])
        fits = (held[:, self._must_be_spelt[terms]] == 1).all(axis=1) & ~table.nameless
        shares: Floats = held.mean(axis=1) * fits
        return shares


def _is_proper(token: Token, at: int) -> bool:
    """A number, a code, or a word with a capital that does not open the question."""
    is_plain = token.text.isalpha() and (token.text.islower() or not at)
    return token.kind == "number" or (token.kind == "word" and not is_plain)


def _likeliest(guesses: list[Guess]) -> list[Guess]:
    """None if many are as likely: the words then do not single anything out."""
    guesses.sort(key=lambda guess: (-guess.strength, guess.span.start - guess.span.stop))
    distinct: dict[Node, Guess] = {}
    for guess in guesses:
        if guess.strength >= guesses[0].strength - _RIVAL:
            distinct.setdefault(guess.node, guess)
    return [*distinct.values()] if len(distinct) <= MOST_CHOICES else []


def _read(guess: Guess, query: Query, reader: Reader, least: float | None) -> list[Reading]:
    """The question with the stored name put in, if the reader is then sure of it."""
    tokens, text = query.tokens[guess.span], query.text
    before, after = text[: tokens[0].start], text[tokens[-1].end :]
    verdict = reader.read(before + guess.name + after, least)
    readings = {"answered": verdict.readings[:1], "ambiguous": verdict.readings, "unknown": []}

    def is_about(part: object) -> bool:
        if isinstance(guess.node, str):
            return part == guess.node
        return isinstance(part, Things) and guess.node in part.ids

    return [r for r in readings[verdict.status] if any(map(is_about, parts(r.plan)))][:1]


def _positions(run: Sequence[slice]) -> Ints:
    return np.concatenate([np.arange(span.start, span.stop) for span in run])
