"""Spell out a header's shortened and run-together words."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

from askfacts.facts import ValueType
from askfacts.ingest.cells import header_unit, with_whole_units
from askfacts.ingest.words import WORDS
from askfacts.text import is_function_word, singular, stem

_SHORTEST_PART = 3
_FEWEST_LEADERS = 2
_LONGEST_RUN = 30  # letters


class _Lexicon:
    """The English of the reader's lexicon, which is the only dictionary that askfacts has."""

    def __init__(self) -> None:
        folder = files("askfacts") / "reader" / "lexicon"
        texts = (file.read_text("utf-8") for file in folder.iterdir() if file.name[-4:] == ".txt")
        text = "\n".join(texts)
        self.words = set(re.findall("[a-z]+", text))
        listed = (found.split(", ") for found in re.findall(r"(?m)^is: (.*?)(?: \||$)", text))
        # What columns are called, as against the words that ask about them.
        self.names = {name for names in listed for name in names if name.isascii()}
        self.named = {word for name in self.names for word in name.split()}
        # By a name with one word left out, the words that fit there.
        self.gaps: dict[tuple[str, str], set[str]] = defaultdict(set)
        for first, _, last in (name.partition(" ") for name in self.names if name.count(" ") == 1):
            self.gaps["", singular(last)].add(first)
            self.gaps[first, ""].add(last)

    def has(self, word: str) -> bool:
        """Whether a word is listed, or is a listed one with a regular ending."""
        return not self.words.isdisjoint((word, singular(word), stem(word), stem(word) + "e"))


_lexicon = cache(_Lexicon)


def is_ordinary(word: str) -> bool:
    """Whether an English word is one that tables and questions commonly use, and so no name."""
    return _lexicon().has(word)


@cache
def _long_forms(value_type: ValueType) -> dict[str, str]:
    return dict(WORDS.list("shortened") + WORDS.list(f"shortened_{value_type}"))


@lru_cache(maxsize=1 << 14)
def spell_out(words: str, value_type: ValueType) -> str:
    """Lower-case words without shorthand: "order qty" and "releaseyear", as people say them."""
    text = re.sub(r"(?<=km) (?=2\b)", "", with_whole_units(words))
    text = text.replace("#", " number ").rstrip("?*")
    parts = [part for word in text.split() for part in _parts(word, value_type)]
    spelled = [_long_forms(value_type).get(part, part) for part in parts]
    if len(spelled) == 2 and spelled[-1] not in WORDS.set("id"):  # anything may have an id
        first, last = spelled
        spelled = [_completed(first, ("", singular(last))), _completed(last, (first, ""))]
    return " ".join(spelled) or words


def _parts(word: str, value_type: ValueType) -> list[str]:
    """The words that one runs together, or itself."""
    shortened = _long_forms(value_type)
    if word in WORDS.set("not_glued") or word in shortened:
        return [word]
    if ending := next((e for e in WORDS.list("glued_word") if word[3:].endswith(e)), None):
        return [*_parts(word.removesuffix(ending), value_type), ending]
    plain = word.isascii() and word.isalpha() and word.islower()
    if not plain or not 2 * _SHORTEST_PART <= len(word) <= _LONGEST_RUN:
        return [word]
    lexicon = _lexicon()
    if lexicon.has(word) or header_unit(word):
        return [word]

    def may_lead(part: str) -> bool:
        forms = {part, singular(part)}
        known = part in shortened or not forms.isdisjoint(lexicon.named)
        return known and not is_function_word(part) and forms.isdisjoint(WORDS.set("affix"))

    def may_end(part: str) -> bool:
        """Whether it ends the names of several other columns, as "bill" and "rate" do."""
        leaders = lexicon.gaps.get(("", singular(shortened.get(part, part))), ())
        return may_lead(part) and len(leaders) >= _FEWEST_LEADERS

    def cuts(text: str) -> list[tuple[str, str]]:
        places = range(_SHORTEST_PART, len(text) - _SHORTEST_PART + 1)
        return [(text[:at], text[at:]) for at in places if may_lead(text[:at])]

    pairs = [[first, rest] for first, rest in cuts(word) if may_end(rest)]
    found = pairs or [[a, b, c] for a, rest in cuts(word) for b, c in cuts(rest) if may_end(c)]
    # Two short words turn up in a longer one by chance: "car pet", "leg end".
    found = [p for p in found if max(map(len, p)) > 3 or " ".join(p) in lexicon.names]
    return max(found, key=lambda p: (" ".join(p) in lexicon.names, len(p[-1])), default=[word])


def _completed(short: str, gap: tuple[str, str]) -> str:
    """The one word that a short one can stand for beside its neighbour: "bdy" before "style"."""
    if not (3 <= len(short) <= 5 and short.isascii() and short.isalpha()):
        return short
    lexicon = _lexicon()
    if lexicon.has(short) or is_function_word(short) or header_unit(short):
        return short
    fitting = [word for word in lexicon.gaps.get(gap, ()) if _shortens(short, word)]
    return fitting[0] if len(fitting) == 1 else short


def _shortens(short: str, word: str) -> bool:
    """By cutting its end, or by dropping its vowels."""
    return word.startswith(short) or (word[0] + re.sub("[aeiou]", "", word[1:])).startswith(short)
