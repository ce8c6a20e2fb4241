"""All that a memory has learned or been taught about questions, ready to be asked."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from askfacts.examples.frames import Asked, Frame
from askfacts.examples.inputs import Encodes
from askfacts.examples.keeping import CORRECTIONS, MODEL, Correction, load_corrections, usable_model
from askfacts.examples.model import Model
from askfacts.examples.options import Offerer
from askfacts.examples.phrasebook import Entry, Phrasebook
from askfacts.examples.renaming import Renaming, tables_of
from askfacts.examples.running import attempt
from askfacts.examples.shapes import Nothing, Shape, filled, fits, path_of, stays_within, step_of
from askfacts.examples.succession import Succession
from askfacts.plans import Executor, Plan, Result
from askfacts.store import FactReader
from askfacts.text import split

TAUGHT = 0.97  # the confidence in a correction's wording
_SURE_NAME = 0.8


class Recalled(NamedTuple):
    """What this very wording has meant. With no plan, it is to be declined."""

    plan: Plan | None
    result: Result | None
    frame: Frame
    confidence: float
    found_lacking: Nothing | None = None  # if it is to be declined, but relations have been added


class Term:
    """Good for one state of a memory."""

    def __init__(
        self,
        model: Model | None,
        corrections: Sequence[Correction],
        store: FactReader,
        encoder: Encodes,
    ) -> None:
        self.schema, heirs = store.schema(), Succession(store).heirs
        model = model and Renaming(heirs(tables_of(model), model.witnesses)).model(model)
        self.model = model
        corrections = [_renamed(c, Renaming(heirs(c.tables, c.witnesses))) for c in corrections]
        self._store, self._encoder = store, encoder
        learned = model.entries if model else ()
        known = {step.relation for step in map(step_of, model.uses if model else ()) if step}
        # For each decline, the relations that were found not to answer it.
        self._lacking: dict[Shape, set[str]] = {
            **{entry.shape: known for entry in learned if isinstance(entry.shape, Nothing)},
            **{each.entry.shape: set(each.relations) for each in corrections if each.relations},
        }
        entries = [*learned, *(each.entry for each in corrections)]
        shapes = {entry.shape for entry in entries}
        usable = {shape for shape in shapes if shape in self._lacking or fits(shape, self.schema)}
        self._book = Phrasebook(entry for entry in entries if entry.shape in usable)
        self._corrections = [each for each in corrections if each.entry.shape in usable]
        self._taught = Phrasebook(each.entry for each in self._corrections)
        self._has_grown = model is not None and not known.issuperset(self.schema.relations)

    @cached_property
    def offerer(self) -> Offerer:
        assert self.model is not None
        return Offerer(self.model, self._book, self._store, self._encoder)

    def taught(self, asked: Asked, executor: Executor) -> Recalled | None:
        """By the correction of this very question, or else by the latest of its wording."""
        matches = list(self._taught.matches(asked))
        if not matches:
            return None
        said = [token.norm for token in asked.tokens]
        same = [
            each.entry
            for each in self._corrections
            if said == [token.norm for token in split(each.example.question)]
        ]
        order = [each.entry for each in self._corrections]
        matches.sort(key=lambda m: (m[1] not in same, m[0].sorts != m[1].sorts, order.index(m[1])))
        for frame, entry in matches:
            if (entry in same and frame.sorts == entry.sorts) or _is_plain(frame, 0.6):
                for found in self._recalled(frame, entry, executor, TAUGHT):
                    return found
        return None

    def learned(self, asked: Asked, executor: Executor) -> list[Recalled]:
        """By the wordings that many examples agree on."""
        found: list[Recalled] = []
        for frame, entry in self._book.matches(asked):
            if entry.is_sure and _is_plain(frame, _SURE_NAME) and not self._is_dated(frame, entry):
                found += self._recalled(frame, entry, executor, entry.confidence)
        # With no kinds to go by, a path that leads nowhere may just not be meant for this thing.
        return [
            each
            for each in found
            if each.result is None or each.result.members or "thing:thing" not in each.frame.sorts
        ]

    def is_newly_answered(self, decline: Nothing, plan: Plan) -> bool:
        """Whether the plan reads something that the memory lacked when it learned to decline."""
        earlier = [
            self.schema.relations[k] for k in self._lacking[decline] & {*self.schema.relations}
        ]
        kinds = {kind for each in earlier for kind in (*each.subjects, *each.objects)}
        return not stays_within(plan, self._lacking[decline], kinds)

    def _recalled(
        self, frame: Frame, entry: Entry, executor: Executor, confidence: float
    ) -> Iterator[Recalled]:
        same_sorts = frame.sorts == entry.sorts
        confidence *= min((filler.score for filler in frame.fillers), default=1) ** 0.25
        if isinstance(entry.shape, Nothing):
            lacking = None if fits(entry.shape, self.schema) else entry.shape
            yield from [Recalled(None, None, frame, confidence, lacking)] * same_sorts
        elif same_sorts or (path_of(entry.shape) and frame.fillers[0].things):
            plan = filled(entry.shape, frame.fillers)
            result = attempt(plan, executor)
            if result is not None and (same_sorts or result.members):
                yield Recalled(plan, result, frame, confidence)

    def _is_dated(self, frame: Frame, entry: Entry) -> bool:
        """Whether facts added since may hold more of the answer, under another relation."""
        if not self._has_grown or not (path := path_of(entry.shape)):
            return False
        return self.offerer.newcomers.rival(path[0], frame.fillers[0].things)


class Terms:
    """Keeps a memory's term up to date with its facts, and with what any program has learned."""

    def __init__(self, store: FactReader, encoder: Encodes, reader: str) -> None:
        self._store, self._encoder, self._reader = store, encoder, reader
        self._revisions = ("", "")
        self._model: Model | None = None
        self._term: Term | None = None

    def current(self) -> Term | None:
        store = self._store
        revisions = store.kept_revision(MODEL), store.kept_revision(CORRECTIONS)
        is_stale = self._term is not None and self._term.schema is not store.schema()
        if revisions != self._revisions or is_stale:
            is_same = revisions[0] == self._revisions[0]
            model = self._model if is_same else usable_model(store, self._encoder, self._reader)
            corrections = load_corrections(store)
            has_any = model is not None or bool(corrections)
            self._term = Term(model, corrections, store, self._encoder) if has_any else None
            self._model, self._revisions = model, revisions
        return self._term


def _renamed(correction: Correction, renaming: Renaming) -> Correction:
    entry, relations = renaming.entry(correction.entry), renaming.relations(correction.relations)
    return correction._replace(entry=entry, relations=relations)


def _is_plain(frame: Frame, least: float) -> bool:
    return all(filler.score >= least for filler in frame.fillers)
