"""Single words: their stems, whether they carry content, and the words inside a header."""

import re
from collections.abc import Sequence
from functools import lru_cache

from askfacts.text.language import language, word_set, word_table

_SHORTEST_STEM = 3
_VOWEL = re.compile("[aeiouy]")
_DOUBLED = re.compile(r"(?<=..)([b-df-hj-np-rtv-z])\1$")
# unit|Price, HTTP|Server (but not I|Ds), line|2
_INNER_BOUNDARY = re.compile(
    r"(?<=[a-zß-ÿ])(?=[A-ZÀ-Þ])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])"
    r"|(?<=[a-z]{3})(?=\d)|(?<=\d)(?=[A-Z][a-z])"
)
# An acronym run into a small word, as in "EUmember": no word starts as "Nm" in "UNmember" does.
_ACRONYM = re.compile(r"(?<![A-Z])[A-Z]{2,}(?=[a-z]{3})")
_ONSET = re.compile(r"[aeiou]|.[aeiouy]|[bcfgps]l|[bcdfgptw]r|[cgpstw]h|s[ckmnpqtw]|tw|kn|ps")
_SEPARATORS = re.compile(r"(?:[\s_\-/\\:;,|()\[\]{}（）]|(?<!\d)\.|\.(?!\d))+")


def is_function_word(norm: str) -> bool:
    """Whether this is an article, pronoun, auxiliary, preposition, question word or politeness."""
    return norm in word_set("function_words")


def is_working_word(norm: str) -> bool:
    """Whether this is a function word, or one like "many" that only says how to work it out."""
    return is_function_word(norm) or norm in word_set("working_words")


def singular(norm: str) -> str:
    """An English plural's singular, by rule; any other word as it is."""
    rules = language("en")["stem"]
    if norm in word_table("irregular_plurals"):
        return str(word_table("irregular_plurals")[norm])
    return norm if norm in word_set("uninflected") else _replace_ending(norm, rules["plurals"])


def other_numbers(norm: str) -> set[str]:
    """What an English word's plural or singular may be spelled as. Not all are words."""
    if len(norm) < _SHORTEST_STEM or not (norm.isascii() and norm.isalpha()):
        return set()
    irregular = word_table("irregular_plurals")
    forms = {singular(norm), *(plural for plural, one in irregular.items() if one == norm)}
    if forms == {norm}:
        rules = language("en")["stem"]["plurals"]
        forms |= {norm.removesuffix(one) + many for many, one in rules if norm.endswith(one)}
    elif norm not in irregular and singular(norm) != norm:
        forms.add(norm[:-1])  # movies, niches
    return {form for form in forms if form != norm and not is_function_word(form)}


@lru_cache(maxsize=1 << 16)
def stem(norm: str) -> str:
    """A form shared by a word's inflections: directs, directed and director give "direct"."""
    if not (norm.isascii() and norm.isalpha()) or is_function_word(norm):
        return norm
    word = singular(norm)
    word = word_table("irregular_verbs").get(word, word)
    # Twice, so that "ordered" goes as far as "order" does.
    for _ in range(2):
        if word not in word_set("uninflected"):
            word = _replace_ending(word, language("en")["stem"]["derivations"])
    if len(word) > _SHORTEST_STEM + 1 and word.endswith("ie"):
        return word[:-2] + "y"  # "movie" meets "movies"
    if len(word) > _SHORTEST_STEM:
        word = word.removesuffix("e")
    return _DOUBLED.sub(r"\1", word)


def _replace_ending(word: str, rules: Sequence[Sequence[str]]) -> str:
    for ending, replacement in rules:
        if word.endswith(ending):
            rest = word[: -len(ending)] + replacement
            if len(rest) >= _SHORTEST_STEM and _VOWEL.search(rest):
                return rest
    return word


def words_of(header: str) -> str:
    """A header as plain words: "unitPrice", "unit_price" and "UNIT-PRICE" give "unit price"."""
    header = _ACRONYM.sub(_set_apart, header.replace("(s)", ""))
    return _SEPARATORS.sub(" ", _INNER_BOUNDARY.sub(" ", header)).strip().lower()


def _set_apart(capitals: re.Match[str]) -> str:
    rest = capitals.string[capitals.end() - 1 :].lower()
    is_whole = capitals[0].lower() in word_set("acronyms") or not _ONSET.match(rest)
    return capitals[0] + " " * is_whole
