"""From the triples that sources gain and lose, to a patch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from askfacts.facts import Fact, Origin, ThingId, ValueType
from askfacts.formats.content import Graph, Triples
from askfacts.ingest.frames import field_of
from askfacts.ingest.joining import cell_values
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.notes import Mark
from askfacts.ingest.patching.counts import Counts
from askfacts.ingest.patching.draft import Draft
from askfacts.ingest.patching.notebook import Notes, Rederive, require
from askfacts.ingest.patching.predicates import Key, Predicates
from askfacts.ingest.patching.rows import Rows
from askfacts.ingest.patching.things import Things
from askfacts.ingest.vocabulary import text_in
from askfacts.store import Patch, Store


class _Stated(NamedTuple):
    subject: str
    predicate: str
    node: Key
    origin: Origin


class Change:
    def __init__(self, store: Store, notes: Notes, mapping: Mapping) -> None:
        self._notes, self._mapping = notes, mapping
        self._draft = draft = Draft(store, notes.footing.next_thing)
        self._rows = Rows(draft, notes.footing)
        self._predicates = Predicates(draft, notes, self._rows, mapping)
        self._things = Things(draft, notes, self._rows)
        self._come: Counter[_Stated] = Counter()
        self._gone: Counter[_Stated] = Counter()
        self._beside: list[_Stated] = []  # what stays, and shares an origin with what goes

    def __len__(self) -> int:
        return len(self._come) + len(self._gone)

    def replace(self, source: str, old: Graph, new: Graph) -> None:
        def stated(counted: Counter[Any]) -> Counter[_Stated]:
            return Counter(
                {
                    _Stated(subject, key, (kind, node), Origin(source, sheet, row)): count
                    for (subject, key, kind, node, sheet, row), count in counted.items()
                }
            )

        before, after = _counted(old), _counted(new)
        gone = before - after
        self._gone += stated(gone)
        self._come += stated(after - before)
        rows = {triple[-1] for triple in gone}
        self._beside += stated(Counter(t for t in after if t[-1] in rows and t in before))

    def patch(self) -> Patch:
        draft, rows = self._draft, self._rows
        net: Counter[tuple[str, str, Key]] = Counter()
        for triples, sign in ((self._come, 1), (self._gone, -1)):
            for stated, count in triples.items():
                net[stated[:3]] += sign * count
        come, gone = ({t[0] for t, n in net.items() if n * sign > 0} for sign in (1, -1))
        texts = {text for subject, _, (_, node) in net for text in (subject, text_in(node))}
        rows.foresee(texts)
        self._notes.foresee(mark.on(text) for mark in (Mark.DELICATE, Mark.VALUE) for text in texts)
        rows.reckon(come, gone)

        # Two spellings of one fact may share an origin, so what stays is stated again.
        losers = {self._thing(stated.subject) for stated in self._gone}
        subjects = {stated.subject for stated in self._gone}
        again = [s for s in self._beside if s.subject in subjects or rows.find(s.subject) in losers]
        for fact, lost in self._statements(self._gone):
            origins = draft.origins(fact)
            require(lost in draft.before[fact])
            origins[:] = [origin for origin in origins if origin != lost]
        speakers = {stated.subject for stated in (*self._come, *again)}

        def is_subject(text: str) -> bool:
            require(not self._notes.has(Mark.DELICATE, text))
            if text in speakers or rows.find(text) is not None:
                return True
            thing = draft.find(text)
            return thing is not None and self._things.speaks(draft.steps(thing))

        changes: dict[str, Counter[Key]] = defaultdict(Counter)
        for (subject, key, node), change in net.items():
            if not self._column(subject, key):
                changes[key][node] += change
        for text in sorted(come | gone):
            for key in self._orphaned(text, is_subject(text)):
                changes.setdefault(key, Counter())
        for key in sorted(changes):
            self._predicates.settle(key, changes[key], is_subject)
        for fact, origin in self._statements([*again, *self._come]):
            self._state(fact, origin)
        return self._finished()

    def _statements(self, triples: Iterable[_Stated]) -> list[tuple[Fact, Origin]]:
        found = [(fact, stated.origin) for stated in triples for fact in self._facts(stated)]
        self._draft.foresee_origins(fact for fact, _ in found)
        return found

    def _finished(self) -> Patch:
        draft, patch = self._draft, Patch()
        self._things.finish(patch)
        counts = Counts(draft, self._notes, patch)
        counts.of_kinds(self._mapping)
        counts.of_relations()
        for thing, steps in draft.edited_steps.items():
            for step in steps:
                if step.inverse and self._notes.footing.roles.get(step.relation) == "type":
                    require(step in draft.stored(thing).steps and draft.ends(thing, step, 1))
        self._notes.footing.next_thing = draft.next_thing
        patch.notes = self._notes.finish()
        return patch

    def _orphaned(self, text: str, is_subject: bool) -> list[str]:
        """The predicates that have the text as an object, if it has ceased to be a subject."""
        thing = self._draft.find(text)
        if self._rows.find(text) is not None:
            self._things.check_unlinked(text)
            return []
        old = None if thing is None else self._draft.stored(thing)
        if is_subject == bool(old and self._things.speaks(old.steps)):
            return []
        self._things.check_unnoticed(text, old.name or text if old else text)
        keys = [key for key, inverse in old.steps if inverse] if old and not is_subject else []
        return [key for key in keys if self._predicates.lose_subject(key, text)]

    def _column(self, subject: str, key: str) -> str | None:
        """The relation that a triple fills, if it is about one of a row's own columns."""
        self._predicates.ruling(key)
        table = self._rows.table_of(self._rows.find(subject))
        has_role = key in self._notes.footing.roles
        return table.columns.get(field_of(key)) if table and not has_role else None

    def _facts(self, stated: _Stated) -> Iterator[Fact]:
        subject, key, (_, node), _ = stated
        thing = self._thing(subject)
        if filled := self._column(subject, key):
            column = self._draft.schema.relations.get(filled)
            if column is None or column.type is ValueType.THING:
                raise Rederive
            self._rows.find(text_in(node))
            for value in cell_values(column, text_in(node), self._mapping):
                yield Fact(thing, filled, value)
            return
        value = self._predicates.value(key, node)
        if self._draft.relation(key).type is not ValueType.THING:
            self._rows.find(text_in(node))
            yield Fact(thing, key, value)
        elif self._notes.footing.roles.get(key) == "type":
            yield Fact(thing, key, self._class(str(value)))
        else:
            yield Fact(thing, key, self._thing(str(value)))

    def _thing(self, text: str) -> ThingId:
        if (row := self._rows.find(text)) is not None:
            return row
        require(text not in self._draft.schema.kinds and not self._notes.has(Mark.DELICATE, text))
        return self._draft.find_or_make(text)

    def _class(self, text: str) -> ThingId:
        thing = self._draft.find(text)
        if thing is None or self._rows.find(text) is not None:
            raise Rederive
        require(text in self._draft.schema.kinds and self._notes.has(Mark.CLASS, text))
        return thing

    def _state(self, fact: Fact, origin: Origin) -> None:
        """In the order of a derivation: a table's own rows, and then triples by source and row."""
        origins = self._draft.origins(fact)
        tabled = self._notes.footing.tabled if fact.relation in self._notes.tabular else []
        rows = [one for one in origins if one.source in tabled]
        own = {origin, *(one for one in origins if one.source == origin.source)}
        others = [one for one in origins if one.source not in (*tabled, origin.source)]
        stated = others + sorted(own, key=lambda one: one.row or 0)
        origins[:] = rows + sorted(stated, key=lambda one: one.source)


def _counted(graph: Graph) -> Counter[Any]:
    triples = Triples.of(graph.triples)
    kinds, sheets = map(type, triples.objects), [graph.sheet] * len(triples)
    columns = (triples.subjects, triples.relations, kinds, triples.objects, sheets, triples.rows)
    return Counter(zip(*columns, strict=True))
