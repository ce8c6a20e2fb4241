"""A question as a wording with gaps, and the names and numbers that fill them."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from askfacts.facts import Period, Schema, ThingId, Value
from askfacts.index import Mention
from askfacts.store import FactReader
from askfacts.text import Quantity, Token, text_of

type Wording = tuple[str, ...]

NAME, NUMBER = "<name>", "<number>"
GAPS = (NAME, NUMBER)
_MOST_NAMESAKES = 12
_SILENT = frozenset("?!.,;:\"'`。、《》〈〉「」『』()[]【】")


class Filler(NamedTuple):
    """One reading of the tokens from `start` up to `end`."""

    start: int
    end: int
    sort: str  # "thing:<kind>", "value:<relation>", "number:<unit>" or "period:"
    things: tuple[ThingId, ...] = ()
    values: tuple[Value | Period, ...] = ()
    score: float = 1.0
    same_case: bool = True
    nested: bool = False  # inside a longer name that is as sure, or outdone by a closer one
    mention: int | None = None  # its place among the question's mentions, if it is one of them

    @property
    def gap(self) -> str:
        return NUMBER if self.sort.startswith(("number", "period")) else NAME

    @property
    def promise(self) -> float:
        """How much it looks like what a question is about."""
        length = math.log2(self.end - self.start)
        return 2 * self.score + 0.4 * length + 0.3 * self.same_case - self.nested


class Frame(NamedTuple):
    wording: Wording
    fillers: tuple[Filler, ...]  # one for each gap, in order

    @property
    def sorts(self) -> tuple[str, ...]:
        return tuple(filler.sort for filler in self.fillers)


class Asked:
    """A question's words, and all that could fill a gap in them, the most promising first."""

    def __init__(
        self,
        tokens: Sequence[Token],
        mentions: Sequence[Mention],
        quantities: Sequence[Quantity],
        store: FactReader,
    ) -> None:
        self.tokens = tokens
        named = (
            each
            for filler in _named(mentions, store.schema())
            for each in _as_typed(filler, tokens, store)
        )
        fillers = [*named, *_counted(quantities)]
        self.fillers = sorted(fillers, key=lambda filler: -filler.promise)

    def words_of(self, start: int, end: int) -> Wording:
        return words_in(self.tokens[start:end])

    def frame(self, fillers: Iterable[Filler]) -> Frame | None:
        """None if two of them overlap."""
        ordered = tuple(sorted(fillers, key=lambda filler: filler.start))
        if any(left.end > right.start for left, right in pairwise(ordered)):
            return None
        wording: Wording = ()
        at = 0
        for filler in ordered:
            wording += (*self.words_of(at, filler.start), filler.gap)
            at = filler.end
        return Frame(wording + self.words_of(at, len(self.tokens)), ordered)

    def frames_among(self, openings: Collection[Wording]) -> Iterator[Frame]:
        """Every frame whose wording is among the `openings` as far as each of its gaps."""

        def grow(said: Wording, at: int, fillers: tuple[Filler, ...]) -> Iterator[Frame]:
            yield Frame(said + self.words_of(at, len(self.tokens)), fillers)
            for filler in self.fillers:
                opening = (*said, *self.words_of(at, filler.start), filler.gap)
                if filler.start >= at and opening in openings:
                    yield from grow(opening, filler.end, (*fillers, filler))

        return grow((), 0, ())


def words_in(tokens: Sequence[Token]) -> Wording:
    return tuple(token.norm for token in tokens if token.norm not in _SILENT)


def sort_of(kind: str | None, schema: Schema) -> str:
    """The rows of one table are of one sort, whichever of its files they came from."""
    key = kind or ""
    return "thing:" + (schema.kinds[key].table if key in schema.kinds else key)


def openings_of(wording: Wording) -> Iterator[Wording]:
    return (wording[: at + 1] for at, word in enumerate(wording) if word in GAPS)


def _named(mentions: Sequence[Mention], schema: Schema) -> Iterator[Filler]:
    for at, mention in enumerate(mentions):
        start, end = mention.start, mention.end
        nested = any(
            other.start <= start
            and end <= other.end
            and other.end - other.start > end - start
            and other.score >= min(mention.score, 0.8)
            for other in mentions
        )
        sort = f"value:{mention.relation}" if mention.relation else sort_of(mention.kind, schema)
        found = mention.things, mention.values, mention.score, mention.same_case
        yield Filler(start, end, sort, *found, nested, at)


def _as_typed(filler: Filler, tokens: Sequence[Token], store: FactReader) -> Iterator[Filler]:
    """Of "Joy Ride", "joyride" and "Joyride", the one typed letter for letter is likeliest.

    "Joyride (1977)" is nearly as likely, and small letters, which people use for anything, tell
    little. Those namesakes stay together, and only the order of their answers shows the likelier.
    """
    if 1 < len(filler.things) <= _MOST_NAMESAKES:
        typed = text_of(tokens[filler.start : filler.end])
        things, question = store.things(filler.things), text_of(tokens)
        # The marks around a title may be part of the name, and are no part of the span.
        spelt = {n: len(thing.name) for n, thing in things.items() if thing.name in question}
        ordered = sorted(filler.things, key=lambda thing: -spelt.get(thing, 0))
        filler = filler._replace(things=tuple(ordered))
        alike = [thing for thing in filler.things if things[thing].name.startswith(typed)]
        if typed != typed.lower() and len(alike) == 1 and things[alike[0]].name == typed:
            yield filler._replace(things=tuple(alike), mention=None)
            filler = filler._replace(nested=True)
    yield filler


def _counted(quantities: Sequence[Quantity]) -> Iterator[Filler]:
    for each in quantities:
        if each.value is not None:
            sort = f"number:{'ordinal' if each.ordinal else each.unit or ''}"
            yield Filler(each.start, each.end, sort, (), (each.value,), 0.8)
        if each.period is not None:
            yield Filler(each.start, each.end, "period:", (), (each.period,), 0.8)
