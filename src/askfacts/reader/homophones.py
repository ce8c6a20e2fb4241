"""Chinese is typed by sound, so a slip or a variant sounds like the word: 教试 for 教室."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from askfacts.reader.concepts import are_distinct
from askfacts.text import normalise
from askfacts.text.language import word_set
from askfacts.text.tokens import HAN

_WORD = re.compile(f"(?<![{HAN}])[{HAN}]{{2,6}}(?![{HAN}])")


@cache
def _sound(character: str) -> str:
    from pypinyin import lazy_pinyin  # slow to import, and only Chinese labels need it

    return lazy_pinyin(character)[0]


class Homophones:
    def __init__(self, labels: Iterable[str]) -> None:
        self._words = {word for label in labels for word in _WORD.findall(normalise(label))}
        # A word with one character left out → that character.
        self._gaps: dict[tuple[str, str], set[str]] = defaultdict(set)
        for word in self._words:
            for at, character in enumerate(word):
                self._gaps[word[:at], word[at + 1 :]].add(character)
        self._sizes = sorted({len(word) for word in self._words}, reverse=True)

    def corrected(self, question: str, named: Iterable[int]) -> str:
        """With each label that is one like-sounding character out put right, but not in a name."""
        text, kept = list(question), set(named)
        for size in self._sizes:
            for start in range(len(text) - size + 1):
                typed = normalise("".join(text[start : start + size]))
                if typed in self._words:
                    kept.update(range(start, start + size))
                elif kept.isdisjoint(range(start, start + size)) and len(typed) == size:
                    text[start : start + size] = self._meant(typed) or text[start : start + size]
        return "".join(text)

    def _meant(self, typed: str) -> str | None:
        for at, character in enumerate(typed):
            before, after = typed[:at], typed[at + 1 :]
            others = sorted(self._gaps.get((before, after), ()))
            alike = [other for other in others if _sound(other) == _sound(character)]
            if len(alike) == 1 and typed not in word_set("common_words"):
                meant = before + alike[0] + after
                return None if are_distinct(typed, meant) else meant  # as 年纪 and 年级 are
        return None
