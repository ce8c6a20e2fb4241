"""Everything in one question that a plan can be built from."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Step
from askfacts.index import Mention
from askfacts.reader.atlas import Atlas, Scope
from askfacts.text import Quantity, Token, is_function_word
from askfacts.text.language import word_set

LONGEST_PATH = 4
UNREACHABLE = 99
_QUOTED = re.compile(
    r"""(?<![A-Za-z0-9])["'“‘「《]([^"“”「」《》]{1,60}?)["'”’」》](?![A-Za-z0-9])"""
)


class Phrase(NamedTuple):
    """Characters that a text might be asked to contain."""

    start: int
    end: int
    text: str
    quoted: bool


@dataclass(eq=False)
class Clues:
    """Items are numbered: 0 for none, then steps, kinds, mentions, quantities and phrases."""

    atlas: Atlas
    question: str
    tokens: Sequence[Token]
    mentions: Sequence[Mention]
    quantities: Sequence[Quantity]
    hidden: frozenset[str] = field(default_factory=frozenset)  # relations to do without

    def __post_init__(self) -> None:
        self.phrases = _phrases(self.question, self.tokens)
        self.first_kind = 1 + len(self.atlas.steps)
        self.first_mention = self.first_kind + len(self.atlas.kinds)
        self.first_quantity = self.first_mention + len(self.mentions)
        self.first_phrase = self.first_quantity + len(self.quantities)
        self.spans: list[Mention | Quantity | Phrase] = [
            *self.mentions,
            *self.quantities,
            *self.phrases,
        ]
        self.size = self.first_mention + len(self.spans)

    def span(self, item: int) -> range:
        """The tokens that an item takes up: none for a step or a kind."""
        if item < self.first_mention:
            return range(0)
        found = self.spans[item - self.first_mention]
        return range(found.start, found.end)

    def mention(self, item: int) -> Mention:
        return self.mentions[item - self.first_mention]

    def quantity(self, item: int) -> Quantity:
        return self.quantities[item - self.first_quantity]

    def says(self, words: str, among: Collection[int] | None = None) -> bool:
        """Whether the question, or these tokens of it, has a word (or two_words) from that list."""
        free = (t for at, t in enumerate(self.tokens) if among is None or at in among)
        norms = [token.norm for token in free]
        english, chinese = {*norms, *map("_".join, pairwise(norms))}, "".join(norms)
        return any(w in (english if w.isascii() else chinese) for w in word_set(words))

    @cached_property
    def visible(self) -> NDArray[np.bool_]:
        """(steps,)"""
        return np.array([s.relation not in self.hidden for s in self.atlas.steps], dtype=np.bool_)

    @cached_property
    def scopes(self) -> list[Scope]:
        """For each mention, the things it names or that have its value."""
        # "Did A buy B?" has an answer even if A has only ever been bought.
        two_names = len({m.start for m in self.mentions if m.things and m.score > 0.9}) > 1
        return [
            self.atlas.of_subjects(m.relation)
            if m.relation
            else self.atlas.of_things(m.things, m.kind, two_names)
            for m in self.mentions
        ]

    @cached_property
    def distances(self) -> NDArray[np.int64]:
        """(mentions, steps): the length of the shortest path to the mention that starts so."""
        atlas = self.atlas
        distances = np.full((len(self.mentions), len(atlas.steps)), UNREACHABLE)
        for row, mention, scope in zip(distances, self.mentions, self.scopes, strict=True):
            if mention.relation:
                row[atlas.number[Step(mention.relation)]] = 1
            else:
                row[[atlas.reverse[s] for s in scope.steps if atlas.reverse[s] >= 0]] = 1
        distances[:, ~self.visible] = UNREACHABLE
        for length in range(2, LONGEST_PATH + 1):
            leads_on = ((distances < length) @ atlas.onward.T) & self.visible[atlas.links]
            known = distances[:, atlas.links]
            distances[:, atlas.links] = np.where(leads_on, np.minimum(known, length), known)
        return distances


def _phrases(question: str, tokens: Sequence[Token]) -> list[Phrase]:
    found = []
    for match in _QUOTED.finditer(question):
        inside = [
            i for i, t in enumerate(tokens) if t.start < match.end(1) and t.end > match.start(1)
        ]
        if inside:
            found.append(Phrase(inside[0], inside[-1] + 1, match[1], True))
    quoted = {i for phrase in found for i in range(phrase.start, phrase.end)}
    for i, token in enumerate(tokens):
        if i in quoted or token.kind == "mark":
            continue
        if len(token.text) == 1 or not is_function_word(token.norm):
            found.append(Phrase(i, i + 1, token.text, False))
        following = tokens[i + 1] if i + 1 < len(tokens) else None
        if following and token.kind == following.kind == "han":
            found.append(Phrase(i, i + 2, token.text + following.text, False))
    return found
