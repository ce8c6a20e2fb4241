"""The keys a name is filed under.

A name has one key for the whole of it, one for each short form, and one for each of a few of its
words. Plurals and typos are generated from the question instead, which keeps the index small.
"""

import re
from functools import cache

from askfacts.text import normalise
from askfacts.text.language import language, word_set
from askfacts.text.tokens import COMBINING, HAN

LONGEST_NAME = 200  # characters; a longer text is prose, and is not filed
PART = "~"  # starts the key of a word, so that words never crowd out whole names
_MOST_WORDS = 12  # past this a text is found only whole
_MOST_PARTS = 6

# A sign that tells names apart stays with its word: C++, C#, A-, 1.5, -3.
_WORD = re.compile(
    rf"[{HAN}]+|[a-z]{{1,3}}-(?![^\W{HAN}]|-)"
    rf"|(?:(?<!\S)-(?=\d))?(?:[^\W_{HAN}]|[{COMBINING}]|(?<=\d)\.(?=\d))+"
    rf"(?:[+#]+(?![^\W{HAN}]))?"
)
_SIGN = re.compile("[-+#&',]")
_UNSIGNED_WORD = re.compile(r"[^\W_]+(?:(?<=\d)\.(?=\d)[^\W_]+)*", re.ASCII)  # the same, but quick
_UNSPOKEN = re.compile(r"'|(?<=\d),(?=\d{3}(?!\d))")
_APART = re.compile(r" (?<=\d )\d")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")  # all but that in "1 23", which is not "12 3"
_BRACKETED_END = re.compile(r"(?<=\S)\s*[(\[【][^()\[\]【】]*[)\]】]\s*$")
_IS_HAN = re.compile(f"[{HAN}]")


def keys_of(text: str) -> list[str]:
    """The keys to file a name or text value under; the first is for the whole of it."""
    if len(text) > LONGEST_NAME:
        return []
    norm = normalise(text)
    words = name_words(norm)
    if not words:
        return []
    short = short_forms(norm)
    keys = [whole_key(words)]
    keys += [whole_key(form) for form in short]
    if len(words) <= _MOST_WORDS:
        parts = part_keys(short[-1] if short else words)
        # The last word is often a surname.
        keys += parts if len(parts) <= _MOST_PARTS else [*parts[: _MOST_PARTS - 1], parts[-1]]
    return list(dict.fromkeys(keys))


def name_words(norm: str) -> list[str]:
    """The words of a normalised name, without punctuation. A run of CJK characters is one."""
    if norm.isascii() and norm.replace(" ", "").isalnum():
        return norm.split()
    if norm.isascii() and not _SIGN.search(norm):
        return _UNSIGNED_WORD.findall(norm)
    spoken = _UNSPOKEN.sub("", norm).replace("&", f" {language('en')['ampersand']} ")
    return _WORD.findall(spoken)


def whole_key(words: list[str]) -> str:
    """Spacing is left out, so that "KX-410" meets "kx410" and "FeedPump" meets "feed pump"."""
    joined = "".join(words)
    if len(words) == 1 or joined.isalpha() or not _APART.search(spaced := " ".join(words)):
        return joined
    return _SPACE.sub("", spaced)


def short_forms(norm: str) -> list[list[str]]:
    """The words left without a bracketed suffix, then without an article too; shortest last."""
    forms = []
    if norm.rstrip().endswith((")", "]", "】")):
        bare = _BRACKETED_END.sub("", norm)
        if bare != norm and (words := name_words(bare)):
            forms.append(words)
            norm = bare
    leading, trailing = _articles()
    if norm.endswith(trailing):  # as catalogues sort it: "Matrix, The"
        norm, _, article = norm.rpartition(", ")
        norm = f"{article} {norm}"
        forms.append(name_words(norm))
    if norm.startswith(leading) and (words := name_words(norm.partition(" ")[2])):
        forms.append(words)
    return forms


def part_keys(words: list[str]) -> list[str]:
    """A key for each content word, and for the first and last two characters of a CJK run."""
    function_words = word_set("function_words")
    keys = []
    for word in words:
        if is_han(word):
            if len(word) > 2 or (len(word) == 2 and len(words) > 1):
                keys += [PART + word[:2], PART + word[-2:]]
        elif word not in function_words and (
            (len(word) > 2 and word.isalpha()) or (len(words) > 1 and _is_code(word))
        ):
            keys.append(PART + word)
    return keys


def is_han(word: str) -> bool:
    return not word.isascii() and _IS_HAN.match(word) is not None


def _is_code(word: str) -> bool:
    """Short words ("Li") and those that mix letters with digits ("A320"), but no bare number."""
    return len(word) > 1 and any(map(str.isalpha, word))


@cache
def _articles() -> tuple[tuple[str, ...], tuple[str, ...]]:
    articles = word_set("articles")
    return tuple(f"{word} " for word in articles), tuple(f", {word}" for word in articles)
