"""Finish a name that is being typed."""

import re
from dataclasses import dataclass

from askfacts.facts import InputError, Name
from askfacts.index.keys import PART, is_han, name_words, whole_key
from askfacts.memory.core import Core, checked
from askfacts.store import FactReader
from askfacts.text import is_function_word, normalise
from askfacts.text.tokens import HAN

MOST_COMPLETIONS = 50
_MOST_STARTS = 8  # the last words, or Chinese characters, at which the name may have begun
_KEYS_READ = 30
_LONGEST_NAME = 80  # characters; a longer text is not something that anyone would type
_START = re.compile(rf"[{HAN}]|[^\W{HAN}]+")


@dataclass(frozen=True, slots=True)
class Completion:
    """`name` replaces the text from the character at `start` to the end."""

    name: str
    start: int
    about: str  # a thing's type, or the relation that has this value


class Completing(Core):
    def complete(self, text: str, *, limit: int = 8) -> list[Completion]:
        """The names and text values that the end of the text may be the beginning of."""
        if not 1 <= limit <= MOST_COMPLETIONS:
            raise InputError(f"limit is {limit}; give a number from 1 to {MOST_COMPLETIONS}")
        starts = [word.start() for word in _START.finditer(checked(text, "text"))]
        store = self._open()
        with store.snapshot():
            for start in starts[-_MOST_STARTS:]:  # the longest match first
                if names := _beginning_with(text[start:], store):
                    return _described(names, start, store)[:limit]
        return []


def _beginning_with(typed: str, store: FactReader) -> list[Name]:
    words = name_words(normalise(typed))
    key = whole_key(words) if words else ""
    if len(key) < 2 - is_han(key) or all(map(is_function_word, words)):
        return []
    prefixes = [key, PART + key] if len(words) == 1 else [key]
    keys = [each for prefix in prefixes for each in store.keys(prefix, _KEYS_READ)]
    names = [name for filed in store.lookup(keys, _KEYS_READ).values() for name in filed]
    begun = " ".join(words) + " " * typed[-1].isspace()

    def place(name: Name) -> int:
        """Where the typed words stand in the name. Keys ignore spaces, but a typist does not."""
        spaced = " ".join(name_words(normalise(name.text)))
        return spaced.find(begun) if is_han(key) else f" {spaced}".find(f" {begun}")

    fitting = [name for name in names if len(name.text) <= _LONGEST_NAME and place(name) >= 0]
    return sorted(fitting, key=lambda n: (place(n) > 0, not n.preferred, len(n.text), n.text))


def _described(names: list[Name], start: int, store: FactReader) -> list[Completion]:
    schema = store.schema()
    things = store.things({name.thing for name in names if name.thing is not None})
    found: dict[str, Completion] = {}
    for name in names:
        if name.thing is None:
            about = schema.relations[name.relation or ""].label
        else:
            about = "".join(schema.kinds[kind].label for kind in things[name.thing].kinds[:1])
        found.setdefault(name.text, Completion(name.text, start, about))
    return list(found.values())
