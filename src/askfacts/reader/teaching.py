"""Turn one question and its answers into a correction. No training is needed."""

from collections.abc import Sequence

from askfacts.examples.example import Example, Taught
from askfacts.examples.expected import Expected
from askfacts.examples.frames import Frame, openings_of
from askfacts.examples.keeping import Correction
from askfacts.examples.phrasebook import Entry
from askfacts.examples.shapes import Nothing, apart, filled
from askfacts.examples.succession import tables_among, witnesses_in
from askfacts.facts import InputError
from askfacts.plans import Executor, describe
from askfacts.reader.reading import Reader
from askfacts.reader.supports import Seeker, Support
from askfacts.store import FactReader

_MOST_EARLIER = 10  # corrections of the same wording that a new one is checked against


def correct(
    example: Example, earlier: Sequence[Correction], reader: Reader, store: FactReader
) -> tuple[Correction, Taught]:
    if reason := reader.unreadable(example.question):
        raise InputError(reason)
    executor = Executor(store)

    def seeker_of(each: Example) -> Seeker:
        expected = Expected(each.answers or (), store)
        return Seeker(reader, reader.clues(each.question), expected, executor)

    seeker = seeker_of(example)
    supports = [seeker.declined()] if example.answers is None else _supports(seeker)
    if not supports:
        raise InputError(
            "no way to read that question gives exactly those answers; "
            "check that they are complete, and spelt as `askfacts show` spells them"
        )

    # One example seldom settles what a wording means; its earlier corrections narrow it down.
    others = [
        (each.entry, seeker_of(each.example))
        for each in [e for e in earlier if any(_is_for(e.entry, s.frame) for s in supports)][
            :_MOST_EARLIER
        ]
        if each.example.question != example.question
    ]

    def agreement(support: Support) -> int:
        return sum(
            any(
                other.tried(frame, support.shape).f1 == 1
                for frame in other.asked.frames_among(set(openings_of(entry.wording)))
                if _is_for(entry, frame)
            )
            for entry, other in others
            if _is_for(entry, support.frame)
        )

    frame, shape, _, leaves_start = max(supports, key=agreement)
    shape = apart(shape) if leaves_start and not isinstance(shape, Nothing) else shape
    number = 1 + max((each.number for each in earlier), default=0)
    schema, entry = store.schema(), Entry(frame.wording, frame.sorts, shape, 1, 1)
    tables = tables_among(schema.kinds, schema.relations)
    relations = list(schema.relations) if isinstance(shape, Nothing) else []
    correction = Correction(example, entry, number, tables, witnesses_in(store), relations)
    reading = None if isinstance(shape, Nothing) else describe(filled(shape, frame.fillers), store)
    wording = example.question
    for filler in reversed(frame.fillers):
        tokens = seeker.asked.tokens[filler.start : filler.end]
        wording = f"{wording[: tokens[0].start]}…{wording[tokens[-1].end :]}"
    return correction, Taught(wording, reading)


def _supports(seeker: Seeker) -> list[Support]:
    proposed = seeker.proposed()
    walked = [support for support in seeker.walked() if support.f1 == 1]
    return [*proposed, *seeker.likeliest(list(dict.fromkeys([*walked[:20], *seeker.varied()])))]


def _is_for(entry: Entry, frame: Frame) -> bool:
    return (entry.wording, entry.sorts) == (frame.wording, frame.sorts)
