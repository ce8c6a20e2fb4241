"""Ask the store, in a few batches, for every name that a span of the question could be."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from askfacts.facts import Name
from askfacts.index import near, translations, whole
from askfacts.index.crowd import ALL_NAMESAKES, is_crowded, thinned
from askfacts.index.keys import PART, whole_key
from askfacts.index.meaning import matches_by_meaning
from askfacts.index.question import Candidate, Question, Span, is_numeral
from askfacts.index.vocabulary import vocabulary_of
from askfacts.store.interface import FactReader
from askfacts.text import Encoder

_SURE = 0.8  # a whole match this good accounts for its words
_DOUBTED = 0.4  # of its score is left to a name that may be there by chance
_CROWDED = 100  # a word in this many names picks out none of them
_MOST_TYPOS = 4  # words corrected in one question
_LONGEST_TYPO = 24  # letters
_REACH = 3  # words each side of a corrected one


@dataclass(slots=True)
class Found:
    candidates: list[Candidate]
    coded: list[tuple[Candidate, str]]  # each holds only in a column of that closed class
    sure: set[Span]  # the spans that are a whole name
    named: set[int]  # the words of the question in those spans
    labels: list[str]  # of the kinds and relations
    in_schema: set[int]  # those that a kind or relation has in its label
    everyday: set[int]  # those that are common words, typed with no capital
    proper: set[int]  # those typed with a capital, or commonly written with one


def find_candidates(store: FactReader, question: Question, encoder: Encoder | None) -> Found:
    spans = list(question.spans())
    inflected = list(whole.inflected_keys(question, spans))
    translated = translations.translations(question, spans)
    parts = {at: near.part_keys_at(question, at) for at in range(len(question.words))}
    keyed = spans + inflected + [(each.span, each.target.key) for each in translated]
    everyday, proper = _word_classes(question, encoder)
    if encoder is not None and is_crowded(store):
        filed, wording, doubted = thinned(store, question, encoder, keyed, proper)
        parts |= {at: [] for at in wording}
        filed |= store.lookup({key for keys in parts.values() for key in keys}, _CROWDED)
    else:
        wording, doubted, whole_keys = set(), set(), {key for _, key in keyed}
        filed = store.lookup(whole_keys.union(*parts.values()), _CROWDED)
        if shared := [key for key in filed if key in whole_keys and len(filed[key]) >= _CROWDED]:
            filed |= store.lookup(shared, ALL_NAMESAKES)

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
    candidates = [
        each._replace(score=each.score * _DOUBTED)
        if each.span in doubted and each.name.thing is not None
        else each
        for each in candidates
    ]
    sure = {each.span for each in candidates if each.score >= _SURE}
    found = Found(
        candidates,
        coded,
        sure,
        {at for span in sure for at in range(*span)},
        vocabulary_of(store).labels,
        vocabulary_of(store).words_among(question.norms),
        everyday,
        proper,
    )
    # A real country or month is never a slip for another: Gambia is not Zambia.
    tabled = {at for each in translated if not each.source.code for at in range(*each.span)}
    correct = tabled | found.in_schema | wording
    candidates += _near_matches(store, question, found, parts, filed, correct)
    if encoder is not None:
        candidates += matches_by_meaning(store, question, encoder, found.named)
    return found


def _near_matches(
    store: FactReader,
    question: Question,
    found: Found,
    parts: Mapping[int, list[str]],
    filed: Mapping[str, list[Name]],
    correct: set[int],
) -> Iterator[Candidate]:
    pools = {at: _uncrowded(keys, filed) for at, keys in parts.items()}
    for span in sorted(found.sure):
        # A name that holds all of this one is filed under each of its words: one list will do.
        listed = [at for at in range(*span) if pools[at] and not question.words[at].han]
        for at in sorted(listed, key=lambda at: len(pools[at]))[1:]:
            pools[at] = []

    known = found.named | {at for at, keys in parts.items() if any(key in filed for key in keys)}
    beside = {
        at
        for at, keys in parts.items()
        if not question.words[at].han
        and (is_numeral(question.norms[at]) or (keys and len(filed.get(keys[0], ())) >= _CROWDED))
    }
    settled = found.named | found.everyday | correct | beside
    suspects = [at for at in parts if at not in settled and _may_be_typo(question, at)]
    corrections = {
        at: set(_correction_keys(question, at, at not in known, beside))
        for at in sorted(suspects, key=lambda at: at not in found.proper)[:_MOST_TYPOS]
    }
    for at, names in _corrected(store, corrections).items():
        pools[at] += names
    return near.NearMatcher(question, correct, known, found.in_schema).matches(pools)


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


def _correction_keys(question: Question, at: int, alone: bool, beside: set[int]) -> Iterator[str]:
    """The keys of the names that hold a word one slip away from this one.

    The words in `beside` are in too many names to list, so whole names are tried with them.
    """
    norms = question.norms
    first, last = at, at + 1
    while first - 1 in beside and at - first < _REACH:
        first -= 1
    while last in beside and last - at <= _REACH:
        last += 1
    runs = {(first, last), (max(first, at - 1), at + 1), (at, min(last, at + 2))} - {(at, at + 1)}
    for form in near.corrections(norms[at]) if alone or runs else ():
        if alone:
            yield PART + form
        for start, end in runs:
            yield whole_key([*norms[start:at], form, *norms[at + 1 : end]])


def _corrected(store: FactReader, keys: Mapping[int, set[str]]) -> dict[int, list[Name]]:
    wanted = set().union(*keys.values())
    filed = store.lookup(wanted, _CROWDED) if wanted else {}
    short = {key: names for key, names in filed.items() if len(names) < _CROWDED}
    return {
        at: [name for key in sorted(each.intersection(short)) for name in short[key]]
        for at, each in keys.items()
    }
