"""Things and values alike, as the ends of facts."""

import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from askfacts.facts import Value, ValueType
from askfacts.text import normalise
from askfacts.text.tokens import HAN
from askfacts.verify.vectorised import Floats, Ints, Sparse, digests, sparse, table

# A tag is a hashed piece of a node's text. Each sort of piece has a range of its own.
WORD, FIRST_WORD, LAST_WORD, FIRST_ENDING, LAST_ENDING, OPENING, DESCRIBED = range(7)
TAG_SORTS = 7
TAGS_OF_A_SORT = 1 << 18
_MOST_WORDS = 12
_LONGEST_TEXT = 200  # characters that are read of a name, a description or a value
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")
_SHAPES = [
    (re.compile(pattern), mark)
    for pattern, mark in ((rf"[^\W\d_{HAN}]+(?:[ .'-]+[^\W\d_{HAN}]+)*", "a"), (f"[{HAN}]+", "h"))
]
_DIGIT = re.compile(r"\d")


class End(NamedTuple):
    """One node. Equal values are one node, whichever relations have them."""

    identity: str
    text: str = ""
    description: str = ""
    number: float = math.nan  # a date's is its day

    @staticmethod
    def thing(id: str, name: str, description: str = "") -> End:
        return End(f"thing {id}", name[:_LONGEST_TEXT], description[:_LONGEST_TEXT])

    @staticmethod
    def value(value: Value, type: ValueType) -> End:
        if isinstance(value, bool):
            return End(f"flag {value}")
        if not isinstance(value, str):
            return End(f"number {float(value)}", number=float(value))
        if type is ValueType.DATE:
            with suppress(ValueError):  # a stray cell stays text
                moment = datetime.fromisoformat(value + "0000-01-01"[len(value) :])
                day = moment.toordinal() + moment.hour / 24 + moment.minute / 1440
                return End(f"date {value}", number=day)
        return End(f"text {normalise(value)}", value[:_LONGEST_TEXT])

    @property
    def is_thing(self) -> bool:
        return self.identity.startswith("thing ")

    @property
    def wording(self) -> str:
        """What the encoder reads: nothing, unless this is a thing with words to its name."""
        text = f"{self.text}, {self.description}" if self.description else self.text
        return text if self.is_thing and any(map(str.isalpha, text)) else ""

    def respelled(self, spelling: Callable[[str], str]) -> End:
        """A thing under another id, or the same value."""
        sort, _, id = self.identity.partition(" ")
        return self._replace(identity=f"{sort} {spelling(id)}") if self.is_thing else self

    def shape(self) -> str:
        """How a value is written: "030-0074321" is "text 999-9999999"."""
        sort, _, spelling = self.identity.partition(" ")
        if sort == "number":
            return f"number {np.sign(self.number)} {self.number.is_integer()}"
        if sort != "text":
            return f"date {len(spelling)}" if sort == "date" else sort
        shape = self.text
        for pattern, mark in _SHAPES:
            shape = pattern.sub(mark, shape)
        return f"text {_DIGIT.sub('9', shape)}"

    def tags(self) -> Iterator[tuple[int, str]]:
        if words := _WORD.findall(normalise(self.text))[:_MOST_WORDS]:
            yield from ((WORD, word) for word in words)
            yield from ((FIRST_WORD, words[0]), (LAST_WORD, words[-1]), (OPENING, words[0][:3]))
            yield from ((FIRST_ENDING, words[0][-2:]), (LAST_ENDING, words[-1][-3:]))
        for word in _WORD.findall(normalise(self.description))[:_MOST_WORDS]:
            yield DESCRIBED, word


@dataclass(frozen=True)
class Nodes:
    """What is known of each node without looking at its facts."""

    ends: list[End]
    keys: Ints
    numbers: Floats
    shapes: Ints
    tags: Sparse  # (nodes, TAG_SORTS * TAGS_OF_A_SORT), of ones

    @staticmethod
    def of(ends: Sequence[End]) -> Nodes:
        tags = [
            {sort * TAGS_OF_A_SORT + _hash(text) % TAGS_OF_A_SORT for sort, text in end.tags()}
            for end in ends
        ]
        owners = np.repeat(np.arange(len(ends)), [len(each) for each in tags])
        columns = np.fromiter((tag for each in tags for tag in each), np.int64)
        return Nodes(
            list(ends),
            digests(end.identity for end in ends),
            np.array([end.number for end in ends], np.float64),
            np.array([_hash(end.shape()) for end in ends], np.int64),
            table(owners, columns, (len(ends), TAG_SORTS * TAGS_OF_A_SORT)),
        )

    def __len__(self) -> int:
        return len(self.ends)

    def and_then(self, strangers: Sequence[End]) -> Nodes:
        """These nodes, followed by some that the memory lacks."""
        if not strangers:
            return self
        more = Nodes.of(strangers)
        return Nodes(
            self.ends + more.ends,
            np.r_[self.keys, more.keys],
            np.r_[self.numbers, more.numbers],
            np.r_[self.shapes, more.shapes],
            sparse.vstack([self.tags, more.tags], format="csr"),
        )


def _hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))
