"""Ask the store, in a few batches, for every name that a span of the question could be."""

from collections.abc import Mapping
from dataclasses import dataclass

from askfacts.facts import Name
from askfacts.index import near, translations, whole
from askfacts.index.keys import PART, whole_key
from askfacts.index.meaning import matches_by_meaning
from askfacts.index.question import Candidate, Question, Span, is_numeral
from askfacts.index.vocabulary import vocabulary_of
from askfacts.store.interface import FactReader
from askfacts.text import Encoder

SURE = 0.8  # a whole match this good accounts for its words
_CROWDED = 100  # a word in this many names picks out none of them
_ALL_NAMESAKES = 1 << 40
_MOST_TYPOS = 4  # words corrected in one question
_LONGEST_TYPO = 24  # letters
_REACH = 3  # words each side of a corrected one


@dataclass(slots=True)
class Found:
    candidates: list[Candidate]
    coded: list[tuple[Candidate, str]]  # each holds only in a column of that closed class
    named: set[int]  # the words of the question that a whole name accounts for
    in_schema: set[int]  # those that a kind or relation has in its label
    everyday: set[int]  # those that are common words, typed with no capital
    proper: set[int]  # those typed with a capital, or commonly written with one


def find_candidates(store: FactReader, question: Question, encoder: Encoder | None) -> Found:
    spans = list(question.spans())
    inflected = list(whole.inflected_keys(question, spans))
    translated = translations.translations(question, spans)
    parts = {at: near.part_keys_at(question, at) for at in range(len(question.words))}
    whole_keys = {key for _, key in spans + inflected} | {each.target.key for each in translated}
    filed = store.lookup(whole_keys.union(*parts.values()), _CROWDED)
    if crowded := [key for key in filed if key in whole_keys and len(filed[key]) >= _CROWDED]:
        filed |= store.lookup(crowded, _ALL_NAMESAKES)

    candidates = [
        *whole.whole_matches(question, spans, filed),
        *whole.whole_matches(question, inflected, filed, inflected=True),
    ]
    coded = []
    for candidate, group in translations.translated_matches(translated, filed):
        if group is None:
            candidates.append(candidate)
        else:
            coded.append((candidate, group))
    sure = {each.span for each in candidates if each.score >= SURE}
    named = {at for span in sure for at in range(*span)}
    in_schema = vocabulary_of(store).words_among(question.norms)

    # A real country or month is never a slip for another: Gambia is not Zambia.
    correct = {at for each in translated if not each.source.code for at in range(*each.span)}
    known = named | in_schema | {at for at, keys in parts.items() if any(k in filed for k in keys)}
    pools = {at: _uncrowded(keys, filed) for at, keys in parts.items()}
    for span in sorted(sure):
        # A name that holds all of this one is filed under each of its words: one list will do.
        listed = [at for at in range(*span) if pools[at] and not question.words[at].han]
        for at in sorted(listed, key=lambda at: len(pools[at]))[1:]:
            pools[at] = []
    everyday, proper = _word_classes(question, encoder)
    settled = known | correct | everyday
    suspects = [at for at in parts if at not in settled and _may_be_typo(question, at)]
    for at, names in _corrected(store, question, suspects).items():
        pools[at] += names
    candidates += near.NearMatcher(question, correct, known, in_schema).matches(pools)
    if encoder is not None:
        candidates += matches_by_meaning(store, question, encoder, named)
    return Found(candidates, coded, named, in_schema, everyday, proper)


def _uncrowded(keys: list[str], filed: Mapping[str, list[Name]]) -> list[Name]:
    """The names under these keys, or none if there are more than were read."""
    lists = [filed[key] for key in keys if key in filed]
    crowded = any(len(names) >= _CROWDED for names in lists[:1])
    return [] if crowded else [name for names in lists if len(names) < _CROWDED for name in names]


def _word_classes(question: Question, encoder: Encoder | None) -> tuple[set[int], set[int]]:
    """The everyday words and the proper nouns. The encoder's pieces serve as a dictionary."""
    everyday, proper = set(), set()
    for at, word in enumerate(question.words):
        if word.han or word.function:
            continue
        is_common = encoder is not None and encoder.knows(word.norm)
        if question.is_capitalised(at) and (at > 0 or not is_common):
            proper.add(at)
        elif is_common:
            everyday.add(at)
        elif encoder is not None and encoder.knows(word.norm.title()):
            proper.add(at)
    return everyday, proper


def _may_be_typo(question: Question, at: int) -> bool:
    norm = question.norms[at]
    is_long = near.SHORTEST_TYPO <= len(norm) <= _LONGEST_TYPO and norm.isascii()
    return is_long and not is_numeral(norm) and not question.is_empty(Span(at, at + 1))


def _corrected(store: FactReader, question: Question, suspects: list[int]) -> dict[int, list[Name]]:
    """For each suspect word, the names that hold a word one slip away from it."""
    if not suspects:
        return {}
    suspects = sorted(suspects, key=lambda at: not question.is_capitalised(at))[:_MOST_TYPOS]
    keys = {at: [PART + form for form in near.corrections(question.norms[at])] for at in suspects}
    filed = store.lookup({key for each in keys.values() for key in each}, _CROWDED)
    pools: dict[int, list[Name]] = {at: [] for at in suspects}
    phrases: dict[str, int] = {}
    for at in suspects:
        for key in sorted(filed.keys() & keys[at]):
            if len(filed[key]) < _CROWDED:
                pools[at] += filed[key]
                continue
            # Too common a word to list its names, so try it within the words beside it.
            norms = [*question.norms[:at], key.removeprefix(PART), *question.norms[at + 1 :]]
            for first in range(max(at - _REACH, 0), at + 1):
                for last in range(at + 1, at + _REACH + 2):
                    phrases[whole_key(norms[first:last])] = at
    if phrases:
        for key, names in store.lookup(phrases, _ALL_NAMESAKES).items():
            pools[phrases[key]] += names
    return pools
