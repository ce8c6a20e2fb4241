"""The wordings that a memory has been shown, and what each turned out to mean."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from askfacts.examples.frames import GAPS, Asked, Frame, Wording, openings_of
from askfacts.examples.shapes import END, Shape, bare, step_of, symbols_of
from askfacts.examples.words import idle_words

# A wording is sure once it has meant one thing for this many different names, and seldom another.
LEAST_EXAMPLES, LEAST_SHARE = 3, 0.8
_WIDESPREAD = 8  # a word seen with this many shapes goes with any


class Entry(NamedTuple):
    wording: Wording
    sorts: tuple[str, ...]
    shape: Shape
    right: int  # the examples of this wording whose answers the shape gives exactly
    seen: int

    @property
    def is_sure(self) -> bool:
        enough = LEAST_EXAMPLES if self.sorts else 1
        return self.right >= max(enough, LEAST_SHARE * self.seen)

    @property
    def confidence(self) -> float:
        """The share right, counting two more examples that are 90% so."""
        return (self.right + 1.8) / (self.seen + 2)


class _Usage(NamedTuple):
    needs: dict[str, float]  # for each part of a shape, the share of the word's uses that have it
    shapes: int


class Phrasebook:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: list[Entry] = []
        self._by_wording: dict[Wording, list[Entry]] = defaultdict(list)
        self._openings: set[Wording] = set()
        self._usage = lru_cache(maxsize=None)(self._usage_of)
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        """Only before the words are looked into, as their usage is remembered."""
        self.entries.append(entry)
        self._by_wording[entry.wording].append(entry)
        self._openings.update(openings_of(entry.wording))

    def matches(self, asked: Asked) -> Iterator[tuple[Frame, Entry]]:
        """The entries with this very wording, whatever sorts of name they were seen with."""
        for frame in asked.frames_among(self._openings):
            for entry in self._by_wording.get(frame.wording, ()):
                yield frame, entry

    def share(self, frame: Frame, shape: Shape) -> float:
        """How often this wording has meant this shape."""
        entries = self._by_wording.get(frame.wording, ())
        return max((e.right / e.seen for e in entries if bare(e.shape) == bare(shape)), default=0.0)

    def commonness(self, words: Wording) -> float:
        """From 0 to 1: how ordinary a part of questions even the rarest of these words is."""
        rarest = min((self._uses[word] for word in words), default=0)
        return math.log1p(rarest) / math.log(2 + len(self.entries))

    def unexplained(self, wording: Wording, shape: Shape, spelt: Sequence[bool]) -> list[float]:
        """For each word, from 0 to 1, how much it asks for that the shape does not give.

        A word that came with some part of a plan in all the examples needs that part. One that no
        example has is unexplained, unless it is `spelt` in a label that the shape uses.
        """
        given, found = _parts(shape), []
        for word, key, in_label in zip(wording, _keys(wording), spelt, strict=True):
            if word in GAPS or word in idle_words():
                found.append(0.0)
            elif key not in self._shapes_with:
                # Seen on the other side of the name, it may well ask for the other direction.
                moved = self._usage((word, not key[1], 1)).needs
                turns = not given.isdisjoint(part for part in moved if part.startswith("~"))
                found.append(0.0 if in_label and not turns and key[2] == 1 else 1.0)
            else:
                usage = self._usage(key)
                # The likeliest parts come first.
                lacks = next((n for part, n in usage.needs.items() if part not in given), 0.0)
                if given.isdisjoint(usage.needs):
                    lacks = 0.0 if in_label else max(lacks, 0.8 * (usage.shapes < _WIDESPREAD))
                found.append(lacks)
        return found

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(word for entry in self.entries for word in set(entry.wording))

    @cached_property
    def _shapes_with(self) -> dict[tuple[str, bool, int], list[Shape]]:
        found = defaultdict(list)
        for entry in self.entries:
            for key in _keys(entry.wording):
                found[key].append(entry.shape)
        return dict(found)

    def _usage_of(self, key: tuple[str, bool, int]) -> _Usage:
        shapes = Counter(self._shapes_with.get(key, ()))
        counts: Counter[str] = Counter()
        for shape, count in shapes.items():
            counts.update(dict.fromkeys(_parts(shape), count))
        total = shapes.total()
        return _Usage({part: n / total for part, n in counts.most_common()}, len(shapes))


def _keys(wording: Wording) -> Iterator[tuple[str, bool, int]]:
    """Each word, whether it follows the first gap, and how often it has been said on that side.

    So "the father of the father of X" has a word that "the father of X" has not.
    """
    said: Counter[tuple[str, bool]] = Counter()
    is_after = False
    for word in wording:
        said[word, is_after] += 1
        yield word, is_after, said[word, is_after]
        is_after = is_after or word in GAPS


def _parts(shape: Shape) -> set[str]:
    """Its symbols, and its relations whichever way they are followed."""
    symbols = {s for s in symbols_of(shape) if s != END and not s.startswith("slot ")}
    return symbols | {f"~{step.relation}" for step in map(step_of, symbols) if step}
