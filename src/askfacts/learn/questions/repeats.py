"""Find the name in a question whose wording is well known, without searching all its spans."""

from collections.abc import Sequence

from askfacts.examples.frames import GAPS, NAME, Wording, words_in
from askfacts.index import Mention, keys_of
from askfacts.store import FactReader
from askfacts.text import Token, text_of

_MOST_NAMESAKES = 20


class Repeats:
    """Wordings with one gap, for a name."""

    def __init__(self, store: FactReader) -> None:
        self._store = store
        self._endings: dict[Wording, dict[Wording, None]] = {}  # by the words before the gap

    def add(self, wording: Wording) -> None:
        if [word for word in wording if word in GAPS] == [NAME]:
            gap = wording.index(NAME)
            self._endings.setdefault(wording[:gap], {})[wording[gap + 1 :]] = None

    def mentions(self, tokens: Sequence[Token]) -> list[Mention]:
        """The things whose very name fills the gap of one of the wordings."""
        places = [at for at, token in enumerate(tokens) if words_in([token])]
        words, found = words_in(tokens), []
        for first in range(len(words)):
            for ending in self._endings.get(words[:first], ()):
                last = len(words) - len(ending)
                if first < last and words[last:] == ending:
                    found += self._named(tokens, places[first], places[last - 1] + 1)
        return found

    def _named(self, tokens: Sequence[Token], start: int, end: int) -> list[Mention]:
        text = text_of(tokens[start:end])
        filed = self._store.lookup(keys_of(text)[:1], _MOST_NAMESAKES).values()
        things = {
            n.thing for names in filed for n in names if n.thing is not None and n.text == text
        }
        return [
            Mention(start, end, (number,), thing.kinds[0], None, (), text, "exact", 1.0, True)
            for number, thing in (self._store.things(things) if len(things) == 1 else {}).items()
        ]
