"""Names that stand for one another: a country's name, code, demonym and Chinese name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from askfacts.facts import Name, Relation
from askfacts.index.keys import name_words, whole_key
from askfacts.index.question import Candidate, Question, Span
from askfacts.text import normalise

_CODE = "="  # marks a code in the data files
_SCORE = 0.88
_CODE_SCORE = 0.75


class Spelling(NamedTuple):
    group: str  # "country", "weekday"
    text: str
    key: str
    code: bool  # it may as well mean something else, as "CA" and "M" may


class Translation(NamedTuple):
    span: Span
    source: Spelling
    target: Spelling


def key_of(text: str) -> str:
    return whole_key(name_words(normalise(text)))


@cache
def _equivalents() -> dict[str, list[tuple[Spelling, list[Spelling]]]]:
    """By key, each spelling with all those that mean the same.

    A line is a group, a tab, and spellings split by "|". Lines with one first spelling join.
    """
    meanings: dict[tuple[str, str], dict[str, Spelling]] = defaultdict(dict)
    for name in ("generated.tsv", "written.tsv"):
        for line in (files(__package__) / "equivalents" / name).read_text("utf-8").splitlines():
            if line and not line.startswith("#"):
                group, texts = line.split("\t")
                meaning = meanings[group, texts.partition("|")[0]]
                for marked in texts.split("|"):
                    text = marked.removeprefix(_CODE)
                    key = key_of(text)
                    if text == marked or key not in meaning:  # "USA" is a name as well as a code
                        meaning[key] = Spelling(group, text, key, text != marked)
    by_key = defaultdict(list)
    for meaning in meanings.values():
        for key, spelling in meaning.items():
            by_key[key].append((spelling, list(meaning.values())))
    return dict(by_key)


def groups_of(key: str, codes: bool = True) -> set[str]:
    """The closed classes that have a member with this key."""
    return {each.group for each, _ in _equivalents().get(key, ()) if codes or not each.code}


def synonyms_of(text: str) -> set[str]:
    """The keys of the names, codes apart, that mean the same as this one."""
    found = _equivalents().get(key_of(text), ())
    return {other.key for own, others in found for other in others if not (own.code or other.code)}


def translations(question: Question, spans: Sequence[tuple[Span, str]]) -> list[Translation]:
    found = []
    for span, key in spans:
        if key not in _equivalents() and not question.is_possessive(span.last - 1):
            key = _singular(key)
        for source, spellings in _equivalents().get(key, ()):
            if _is_meant(question, span, source):
                found += [Translation(span, source, each) for each in spellings if each.key != key]
    return found


def _is_meant(question: Question, span: Span, spelling: Spelling) -> bool:
    typed = question.typed(span)
    if question.is_empty(span) and " " not in typed:  # "IN", "US", "May"
        return typed == spelling.text and question.is_capitalised(span.first)
    if spelling.code:
        return typed.replace(".", "") == spelling.text
    # "in Dia" is not India.
    return " " not in typed or not typed.isascii() or len(name_words(spelling.text)) > 1


def translated_matches(
    wanted: Sequence[Translation], filed: Mapping[str, list[Name]]
) -> Iterator[tuple[Candidate, str | None]]:
    """Each match, with the class that its column must hold if the stored text is only a code."""
    for span, source, target in wanted:
        for name in filed.get(target.key, ()):
            if key_of(name.text) == target.key:
                score = _CODE_SCORE if source.code else _SCORE
                if len(source.key) == 1:
                    score *= 0.8  # one character is often part of another word
                group = target.group if target.code or source.code else None
                yield Candidate(span, name, "translated", score), group


def holds_only(relation: Relation, group: str) -> bool:
    """Whether a relation's commonest values are of a class: "CA" beside "TX" is not Canada."""
    counts = Counter(each for value in relation.examples for each in groups_of(key_of(str(value))))
    strays = len(relation.examples) - counts[group]
    # One stray is allowed among several members, for "Other" or "X".
    fits = strays == 0 or (strays == 1 and counts[group] > 1)
    return fits and 0 < counts[group] == max(counts.values())


def _singular(key: str) -> str:
    """For "Germans" and "Mondays", but not "as" or "cans"."""
    return key.removesuffix("s") if len(key) > 4 else key
