"""What the labels of relations and an ontology's declarations say about which implies which."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import chain, zip_longest

from askfacts.ingest.words import WORDS
from askfacts.text import normalise, singular, words_of


@dataclass(frozen=True, eq=False)
class Meaning:
    """An entry of words/meanings.toml, which explains the fields."""

    en: list[str]
    zh: list[str]
    personal: bool
    within: str | None = None
    inverse: str | None = None
    symmetric: bool = False
    created: bool = False
    sex: str | None = None

    def words(self, chinese: bool) -> list[str]:
        """The two languages by turns, as the reader looks at the first few synonyms only."""
        turns = zip_longest(self.zh, self.en) if chinese else zip_longest(self.en, self.zh)
        return [word for word in chain.from_iterable(turns) if word]

    def object_sex(self) -> str | None:
        return self.sex or (_meanings()[self.within].object_sex() if self.within else None)


type Idea = Meaning | str  # or the key of a relation


@cache
def _meanings() -> dict[str, Meaning]:
    return {
        entry["en"][0]: Meaning(**entry, personal=key != "meaning")
        for key in ("personal_meaning", "meaning")
        for entry in WORDS.list(key)
    }


def _spelling(label: str) -> str:
    return "".join(map(singular, normalise(words_of(label)).split()))


@cache
def _by_spelling() -> dict[str, tuple[Meaning, bool]]:
    found: dict[str, tuple[Meaning, bool]] = {}
    for key in ("forward_wording", "backward_wording"):
        for before, after in WORDS.list(key):
            for meaning in _meanings().values():
                for word in meaning.en if before or after else meaning.en + meaning.zh:
                    spelling = _spelling(f"{before} {word} {after}")
                    found.setdefault(spelling, (meaning, key == "backward_wording"))
    return found


def meaning_of(label: str) -> tuple[Meaning, bool] | None:
    """What a whole label means, and whether it runs the other way, as "father of" does."""
    return _by_spelling().get(_spelling(label))


class Rules:
    """Which idea implies which, each either in the same direction or reversed."""

    def __init__(self) -> None:
        self._next: dict[Idea, list[tuple[Idea, bool]]] = defaultdict(list)
        meanings = _meanings()
        for meaning in meanings.values():
            if meaning.within:
                self.imply(meaning, meanings[meaning.within])
            if meaning.inverse:
                self.equate(meaning, meanings[meaning.inverse], True)
            if meaning.symmetric:
                self.imply(meaning, meaning, True)

    def imply(self, narrow: Idea, wide: Idea, reverse: bool = False) -> None:
        self._next[narrow].append((wide, reverse))

    def equate(self, one: Idea, other: Idea, reverse: bool = False) -> None:
        self.imply(one, other, reverse)
        self.imply(other, one, reverse)

    def implied(self, start: Idea) -> list[tuple[Idea, bool]]:
        """Everything that follows, with whether it is reversed; first of all the idea itself."""
        found = [(start, False)]
        seen = set(found)
        for idea, reverse in found:
            for wide, turn in self._next.get(idea, ()):
                if (step := (wide, reverse != turn)) not in seen:
                    seen.add(step)
                    found.append(step)
        return found

    def equivalents(self, idea: Idea) -> set[Idea]:
        wider = (wide for wide, reverse in self.implied(idea) if not reverse)
        return {wide for wide in wider if (idea, False) in self.implied(wide)}
