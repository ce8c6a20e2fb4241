"""Just enough English inflection for composed questions. People slip too, so rules suffice."""

import re
from typing import NamedTuple

_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}


def with_s(phrase: str) -> str:
    """The plural of a noun phrase, or the third person of a verb."""
    head, of, rest = phrase.partition(" of ")
    *front, word = head.split(" ")
    if word in _PLURALS:
        word = _PLURALS[word]
    elif re.search("[^aeiou]y$", word):
        word = word[:-1] + "ies"
    elif re.search("(ss|sh|ch|x|us)$|^[gd]o$", word):
        word += "es"
    elif word.isascii() and not word.endswith("s"):
        word += "s"
    return " ".join([*front, word]) + of + rest


def degrees(adjective: str) -> list[str]:
    """Plain, comparative and superlative."""
    if adjective.count("/") == 2:
        return adjective.split("/")
    syllables = len(re.findall("[aeiouy]+", adjective.removesuffix("e")))
    if not adjective.isalpha() or syllables > 1 + adjective.endswith("y") or adjective[-2:] == "ed":
        return [adjective, f"more {adjective}", f"most {adjective}"]
    stem = re.sub("^([^aeiou]*[aeiou])([bdgmnt])$", r"\1\2\2", adjective)
    stem = re.sub("(?<=[^aeiou])y$", "i", stem).removesuffix("e")
    return [adjective, f"{stem}er", f"{stem}est"]


class Verb(NamedTuple):
    """A predicate such as "report to Ann", "write/wrote it" or "was hired in 2019"."""

    base: str
    past: str | None
    rest: str

    @classmethod
    def of(cls, phrase: str) -> Verb:
        head, _, rest = phrase.partition(" ")
        base, _, past = {"was": "be/was", "is": "be", "has": "have"}.get(head, head).partition("/")
        return cls(base, past or None, rest)

    def finite(self, plural: bool) -> str:
        if self.base == "be":
            return f"{self._helper(plural)} {self.rest}"
        third = "has" if self.base == "have" else with_s(self.base)
        return f"{self.past or (self.base if plural else third)} {self.rest}"

    def negative(self, plural: bool, short: bool) -> str:
        return self._helper(plural) + ("n't " if short else " not ") + self._after_helper()

    def inverted(self, subject: str, plural: bool = False) -> str:
        return f"{self._helper(plural)} {subject} {self._after_helper()}"

    def reduced(self) -> str:
        """As it stands straight after a noun: "hired in 2019", "reporting to Ann"."""
        if self.base in ("be", "have"):
            return self.rest if self.base == "be" else f"with {self.rest}"
        return f"{re.sub('(?<=[^e])e$', '', self.base)}ing {self.rest}"

    def _helper(self, plural: bool) -> str:
        if self.base == "be":
            return (("is", "are"), ("was", "were"))[bool(self.past)][plural]
        return "did" if self.past else "do" if plural else "does"

    def _after_helper(self) -> str:
        return self.rest if self.base == "be" else f"{self.base} {self.rest}"
