"""Read things from the store as rows of the index: one for each name or text that they have."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from askfacts.facts import Relation, Schema, Step, ThingId, ValueType
from askfacts.search.keys import Keys, Probe, words_in
from askfacts.search.sentences import is_worded
from askfacts.search.steps import Worths
from askfacts.search.vectors import Floats, Ints, Lists, batches, best, end_to_end, starts_of
from askfacts.store import FactReader, Outline

WINDOW = 8  # words: one word would be lost in the sum of many more
MOST_WINDOWS = 8
_SHORT = 40  # characters
_REPEATS = 4  # a column whose values occur this often holds categories


class Rows(NamedTuple):
    """A row's vector is kept as the pieces that sum to it, which take a sixth of the room."""

    pieces: Lists
    scales: Floats  # that bring each sum to unit length
    things: Ints
    steps: Lists  # of each row's thing

    @classmethod
    def of(cls, keys: Keys, pieces: Lists, things: Ints, steps: Lists) -> Rows:
        rows = np.flatnonzero(np.diff(pieces.starts))
        lengths = [np.linalg.norm(keys.sums(pieces.take(own)), axis=1) for own in batches(rows)]
        scales = 1 / np.maximum(end_to_end(lengths, np.float32), 1e-6)
        return cls(pieces.take(rows), scales, things[rows], steps.take(rows))

    @classmethod
    def joined(cls, parts: Sequence[Rows]) -> Rows:
        return cls(
            Lists.joined([part.pieces for part in parts]),
            end_to_end([part.scales for part in parts], np.float32),
            end_to_end([part.things for part in parts], np.int32),
            Lists.joined([part.steps for part in parts]),
        )

    def take(self, rows: Ints) -> Rows:
        return Rows.joined(
            [
                Rows(
                    self.pieces.take(own), self.scales[own], self.things[own], self.steps.take(own)
                )
                for own in batches(rows, 200_000)
            ]
        )

    def vectors(self, keys: Keys, rows: Ints) -> Floats:
        return keys.sums(self.pieces.take(rows)) * self.scales[rows, None]

    def names(self, keys: Keys, rows: Ints, probe: Probe) -> Floats:
        """The first part of each one's score."""
        return keys.products(self.pieces.take(rows), probe) * self.scales.take(rows)

    def nearest(self, rows: Ints, names: Floats, by_step: Worths, most: int) -> Found:
        """The best facts of these rows, scored exactly."""
        steps = self.steps.take(rows)
        scores = names.repeat(steps.starts[1:] - steps.starts[:-1]) + by_step.of(steps.items)
        top = best(scores, most)
        owners = rows.take(steps.starts[1:].searchsorted(top, "right"))
        return Found(self.things.take(owners), steps.items.take(top), scores.take(top))


class Found(NamedTuple):
    """Facts, each a thing and one of its steps, nearest first."""

    things: Ints
    steps: Ints
    scores: Floats


def is_category(relation: Relation) -> bool:
    return relation.type is ValueType.TEXT and relation.count > _REPEATS * relation.object_count


def read_rows(
    store: FactReader,
    keys: Keys,
    relations: Sequence[str],
    things: Collection[ThingId] | None = None,
) -> Iterator[tuple[int, Rows]]:
    """These things or all, in batches, each with the count so far. `relations` numbers steps."""
    schema = store.schema()
    numbers = {
        Step(key, back): 2 * n + back for n, key in enumerate(relations) for back in (False, True)
    }
    step_type = np.int16 if len(relations) < 1 << 14 else np.int32
    telling = np.array([numbers[step] for step in _telling(schema)], np.int64)
    done = 0
    for batch in store.outlines(things):
        done += len(batch)
        outlines = [outline for outline in batch if outline.steps]
        sizes = np.array([len(outline.steps) for outline in outlines], np.int64)
        flat = map(numbers.__getitem__, chain.from_iterable(o.steps for o in outlines))
        steps = Lists(starts_of(sizes), np.fromiter(flat, step_type))
        owners = [at for at, o in enumerate(outlines) if not schema.kinds[o.kinds[0]].mediator]
        texts = [outlines[at].name for at in owners]
        worded = np.isin(steps.items, telling)
        holders = Lists.grouped(steps.items[worded], steps.owners()[worded], 0)
        for number in np.unique(steps.items[worded]).tolist():
            step = Step(relations[number // 2])
            for at, text in _texts(store, step, outlines, holders.at(number).tolist()):
                owners.append(at)
                texts.append(text)
        ids = np.array([outlines[at].thing for at in owners], np.int32)
        yield done, Rows.of(keys, keys.pieces(texts), ids, steps.take(np.array(owners, np.int64)))


def _telling(schema: Schema) -> list[Step]:
    """The steps to texts that tell one thing from another, and do not just repeat its name."""
    naming = {key for kind in schema.kinds.values() for key in kind.names}
    return [
        Step(key)
        for key, r in schema.relations.items()
        if r.type is ValueType.TEXT
        and not is_category(r)
        and not (key in naming and r.count == r.subject_count)
    ]


def _texts(
    store: FactReader, step: Step, outlines: Sequence[Outline], holders: Sequence[int]
) -> Iterator[tuple[int, str]]:
    places = {outlines[at].thing: at for at in holders}
    for thing, value in store.follow(places, step):
        at, text = places[int(thing)], str(value)
        if text != outlines[at].name and is_worded(text):
            if len(text) <= _SHORT and text.isascii():
                yield at, text
            else:
                words = words_in(text)[: WINDOW * MOST_WINDOWS]
                for first in range(0, len(words), WINDOW):
                    yield at, " ".join(words[first : first + WINDOW])
