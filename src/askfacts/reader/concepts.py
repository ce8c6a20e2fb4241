"""Match a question's words to labels through the lexicon: "cheapest" points to a price."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askfacts.text import is_function_word, split, stem
from askfacts.text.words import singular

# How a phrase bears on its concept. lexicon/README.md explains each.
TAGS = ("is", "asks", "high", "low", "back")
IS, ASKS, HIGH, LOW, BACK = range(len(TAGS))
# Another column of `Concepts.match`: the token is part of a longer name for something else.
OTHER = len(TAGS)
LONGEST = 5  # tokens in a phrase
# A label is one of a concept's names or, less surely, a verb for it such as "supplied by".
_AS_LABEL = {IS: 1.0, ASKS: 0.6, BACK: 0.8}
_REVERSED = {IS: BACK, BACK: IS}


class _Hit(NamedTuple):
    start: int
    end: int
    concept: int
    tag: int
    weight: float


@cache
def _lexicon() -> dict[tuple[str, ...], list[tuple[int, int, tuple[str, ...]]]]:
    """Stems → the concept, tag and words of each phrase that has them."""
    filed = defaultdict(list)
    files = sorted((Path(__file__).parent / "lexicon").glob("*.txt"))
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    for concept, line in enumerate(line for line in lines if line.startswith("is:")):
        for section in line.split(" | "):
            tag, _, phrases = section.partition(": ")
            for phrase in phrases.split(", "):
                words = _words(phrase)
                filed[tuple(map(stem, words))].append((concept, TAGS.index(tag), words))
    return dict(filed)


def _words(phrase: str) -> tuple[str, ...]:
    # `split` is slow for forty thousand phrases, and few of them need it.
    if phrase.isascii() and phrase.replace(" ", "").isalpha():
        return tuple(phrase.split())
    return tuple(phrase) if min(phrase) > "z" else tuple(token.norm for token in split(phrase))


def are_distinct(one: str, other: str) -> bool:
    """Whether the lexicon has both phrases, and never under one concept."""
    ours, theirs = (
        {concept for concept, _, _ in _lexicon().get(tuple(map(stem, _words(phrase))), ())}
        for phrase in (one, other)
    )
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _is_doer(words: tuple[str, ...]) -> bool:
    return words[-1].endswith(("er", "or"))


def _hits(words: Sequence[str]) -> tuple[_Hit, ...]:
    return _remembered_hits(tuple(words))


@lru_cache(maxsize=64)  # a question is looked up again for each of its plans
def _remembered_hits(words: tuple[str, ...]) -> tuple[_Hit, ...]:
    return tuple(_found_hits(words))


def _found_hits(words: Sequence[str]) -> Iterator[_Hit]:
    """Each phrase of the lexicon among the words, in the best form that its concept has."""
    stems, lexicon = tuple(map(stem, words)), _lexicon()
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST, len(words)) + 1):
            typed = tuple(words[start:end])
            spellings = typed, (*typed[:-1], singular(typed[-1]))
            found = lexicon.get(stems[start:end], ())
            # "Manage" and "manager" share a stem, but point in opposite directions.
            fits = [
                2 if listed in spellings else _is_doer(listed) == _is_doer(spellings[1])
                for _, _, listed in found
            ]
            best = {concept: fit for fit, (concept, _, _) in sorted(zip(fits, found, strict=True))}
            vague = len(typed) == 1 and (len(typed[0]) < 2 or is_function_word(typed[0]))
            for fit, (concept, tag, _) in zip(fits, found, strict=True):
                if fit == best[concept]:
                    weight = (1.0 if fit == 2 else 0.8) * (0.7 if vague else 1.0)
                    yield _Hit(start, end, concept, tag, weight)


def idle_words(words: Sequence[str]) -> set[tuple[int, int]]:
    """Where a name's first word alone means the same: its position, and that of its last word."""
    names = [hit for hit in _hits(words) if hit.tag == IS and hit.weight == 1]
    alone = {(hit.start, hit.concept) for hit in names if hit.end == hit.start + 1}
    return {
        (hit.start, hit.end - 1)
        for hit in names
        if hit.end == hit.start + 2 and (hit.start, hit.concept) in alone
    }


@cache
def _gradable() -> set[int]:
    return {concept for hits in _lexicon().values() for concept, tag, _ in hits if tag == HIGH}


def measures_named(words: Sequence[str]) -> list[slice]:
    """Where the words name something of which there can be more or less."""
    hits = (hit for hit in _hits(words) if hit.tag == IS and hit.weight == 1)
    return [slice(hit.start, hit.end) for hit in hits if hit.concept in _gradable()]


@cache
def _sorts() -> dict[int, set[str]]:
    """By concept, the last words of its longer names: a "date of birth" is no "birth place"."""
    sorts = defaultdict(set)
    for stems, hits in _lexicon().items():
        if len(stems) == 2 and stems[-1].isascii():
            for concept in (concept for concept, tag, _ in hits if tag == IS):
                sorts[concept].add(stems[-1])
    return dict(sorts)


def rivals_named(words: Sequence[str], label: str) -> list[slice]:
    """Where the words ask for something else of the label's sort: "died" beside a birth date."""
    own = {concept for (concept, _), weight in _concepts_of(label) if weight >= 0.5}
    sorts = {sort for concept in own for sort in _sorts().get(concept, ())}
    sorts |= {stem(token.norm) for token in split(label)[-1:]}
    hits = [hit for hit in _hits(words) if hit.tag in (IS, ASKS) and hit.weight >= 0.8]
    ours = {at for hit in hits if hit.concept in own for at in range(hit.start, hit.end)}
    return [
        slice(hit.start, hit.end)
        for hit in hits
        if not ours.issuperset(range(hit.start, hit.end))
        if not sorts.isdisjoint(_sorts().get(hit.concept, ()))
    ]


class Concepts:
    def __init__(self, phrases: Sequence[Sequence[str]]) -> None:
        """`phrases` holds the label and other names of each entry."""
        self._size = len(phrases)
        # A label may name its concept's reverse: "manages" for a manager.
        found: dict[tuple[int, bool], dict[int, float]] = defaultdict(dict)
        for entry, own in enumerate(phrases):
            for phrase in own:
                for concept, weight in _concepts_of(phrase):
                    found[concept][entry] = max(weight, found[concept].get(entry, 0))
        self._entries = {
            concept: (np.array(list(weights)), np.array(list(weights.values()))[:, None])
            for concept, weights in found.items()
        }

    def match(self, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """(entries, tokens, tags + 1) for each entry, and (tokens, tags + 1) for any concept."""
        scores = np.zeros((self._size, len(words), len(TAGS) + 1), np.float32)
        general = np.zeros(scores.shape[1:], np.float32)
        hits = list(_hits(words))
        names = {(hit.start, hit.end) for hit in hits if hit.tag == IS and hit.end > hit.start + 1}
        whole = np.zeros(scores.shape[:2], np.float32)
        for start, end, concept, tag, weight in hits:
            if any(a <= start and end <= b and b - a > end - start for a, b in names):
                weight /= 2
            general[start:end, tag] = np.maximum(general[start:end, tag], weight)
            for reverse in (r for r in (False, True) if (concept, r) in self._entries):
                entries, weights = self._entries[concept, reverse]
                place = entries, slice(start, end)
                column = _REVERSED.get(tag, tag) if reverse else tag
                scores[*place, column] = np.maximum(scores[*place, column], weights * weight)
                if (start, end) in names:
                    whole[place] = np.maximum(whole[place], weights)
        for start, end in names:
            general[start:end, OTHER] = 1
        scores[:, :, OTHER] = general[:, OTHER] * (1 - whole)
        return scores, general


@lru_cache(maxsize=1 << 16)
def _concepts_of(label: str) -> list[tuple[tuple[int, bool], float]]:
    return list(_named_by(label))


def _named_by(label: str) -> Iterator[tuple[tuple[int, bool], float]]:
    """The concepts that a label, or a part of it, is a name for, and whether in reverse."""
    words = [token.norm for token in split(label) if token.kind != "mark"]
    sizes = [0.2 if is_function_word(word) else 1.0 for word in words]
    hits = [hit for hit in _hits(words) if hit.tag in _AS_LABEL]
    is_known = any(h.end - h.start == len(words) and h.tag == IS and h.weight > 0.8 for h in hits)
    for start, end, concept, tag, weight in hits:
        share = sum(sizes[start:end]) / sum(sizes)
        if end - start == len(words):
            if tag == IS or not is_known:
                yield (concept, tag == BACK), _AS_LABEL[tag] * max(weight, 0.8)
        elif weight > 0.7 and (tag == IS or (share > 0.7 and not is_known)):
            part = 0.3 + 0.4 * share + 0.15 * (end == len(words))
            reverse = (tag == BACK) != (words[end:] == ["of"])
            yield (concept, reverse), _AS_LABEL[tag] * weight * part * (0.7 if is_known else 1)
