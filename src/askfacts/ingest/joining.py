"""Let triples speak of the rows of tables: "Chai, colour, red" is about the product Chai."""

from collections import defaultdict
from collections.abc import Sequence

from askfacts.facts import Relation, ThingId, Value, ValueType
from askfacts.ingest.cells import type_column
from askfacts.ingest.frames import Column, Frame, field_of, items_of, token
from askfacts.ingest.identity import former_identities, former_prefixes
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.vocabulary import Predicate, text_in
from askfacts.ingest.wording import relation_of
from askfacts.ingest.world import World
from askfacts.store import Statements


class Joiner:
    def __init__(
        self, world: World, frames: Sequence[Frame], predicates: Sequence[Predicate]
    ) -> None:
        self._world = world
        self._frames = [frame for frame in frames if frame.things]
        self._rows: dict[str, tuple[Frame, ThingId]] = {}
        self._additions: dict[str, Statements] = {}
        self.columns = {frame: _columns_by_field(frame) for frame in self._frames}
        # Of the subjects of plain triples, how many are keys of a frame, and how many are not.
        self.coverage = {f: (0, 0) for f in self._frames if len(f.key) == 1 and f.shared_key}
        self.strays: set[str] = set()  # the texts in link columns that no row has
        plain = [predicate for predicate in predicates if not predicate.rdf]
        if self._frames and plain:
            subjects = {subject for predicate in plain for subject in predicate.subjects}
            texts = subjects.union(*(predicate.texts() for predicate in plain))
            self._match(texts, subjects)

    def _match(self, texts: set[str], subjects: set[str]) -> None:
        """By identity; by a name that one row has; by key, if a table's keys cover the subjects."""
        world = self._world
        named: dict[str, set[tuple[Frame, ThingId]]] = defaultdict(set)
        wanted = set(map(token, texts))
        coded: dict[str, set[tuple[Frame, ThingId]]] = defaultdict(set)
        keyed: list[dict[str, tuple[Frame, ThingId]]] = []
        for frame in self._frames:
            for thing, name in zip(frame.things, frame.texts(frame.names), strict=True):
                if world.ids[thing] in texts:
                    self._rows[world.ids[thing]] = frame, thing
                if name and token(name) in wanted:
                    named[token(name)].add((frame, thing))
            if frame in self.coverage:
                pairs = zip(frame.texts(frame.key), frame.things, strict=True)
                found = {key: (frame, thing) for key, thing in pairs if key in texts}
                hits = len(found.keys() & subjects)
                self.coverage[frame] = hits, len(subjects) - hits
                if covers(*self.coverage[frame]):
                    keyed.append(found)
                elif frame.columns[frame.key[0]].type is ValueType.TEXT:
                    for key, row in found.items():
                        coded[key].add(row)
        self._rows |= self._by_former_identity(texts)
        if len(keyed) == 1:
            self._rows = keyed[0] | self._rows
        for text in texts:
            if len(rows := {*named.get(token(text), ()), *coded.get(text, ())}) == 1:
                self._rows.setdefault(text, next(iter(rows)))

    def _by_former_identity(self, texts: set[str]) -> dict[str, tuple[Frame, ThingId]]:
        """A row is still "boats north/1" once "boats south" has made it "boats/1"."""
        world = self._world
        found: dict[str, set[tuple[Frame, ThingId]]] = defaultdict(set)
        for frame in self._frames:
            prefixes = tuple(former_prefixes(frame))
            if prefixes and any(text.startswith(prefixes) for text in texts):
                for identity, thing in former_identities(frame, world.ids):
                    if identity in texts and identity not in world.numbers:
                        found[identity].add((frame, thing))
        return {identity: rows.pop() for identity, rows in found.items() if len(rows) == 1}

    def identifiers(self) -> set[str]:
        return set(self._rows)

    def row_for(self, identity: str) -> ThingId | None:
        return self._rows[identity][1] if identity in self._rows else None

    def take_columns(self, predicate: Predicate) -> Predicate:
        """Move the triples that fill a row's own column to that column, and return the rest."""
        if predicate.rdf or not self._rows or predicate.role:
            return predicate
        field = field_of(predicate.key)
        rest = Predicate(predicate.key)
        for subject, node, place, row in zip(
            predicate.subjects, predicate.objects, predicate.places, predicate.rows, strict=True
        ):
            frame, thing = self._rows.get(subject, (None, 0))
            if frame and (column := self.columns[frame].get(field)):
                self._fill(frame, column, thing, text_in(node), place, row)
            else:
                rest.add(subject, node, place, row)
        return rest

    def _fill(
        self, frame: Frame, column: Column, thing: ThingId, text: str, place: int, row: int | None
    ) -> None:
        relation = relation_of(frame, column)
        stated = self._additions.setdefault(relation.key, Statements(relation))
        if relation.type is ValueType.THING:
            stated.add(thing, self._target(frame, column, text), place, row)
            return
        for value in cell_values(relation, text, self._world.mapping):
            stated.add(thing, value, place, row)

    def _target(self, frame: Frame, column: Column, text: str) -> ThingId:
        for other, headers in frame.links[column.header].targets:
            if text in self._rows and self._rows[text][0] is other:
                return self._rows[text][1]
            if text in (texts := other.texts(headers)):
                return other.things[texts.index(text)]
        self.strays.add(text)
        thing = self._world.thing(text, text)
        self._world.calls.append([(text, thing, True)])
        return thing

    def finish(self, graph: list[Statements]) -> None:
        """Hand the world the graph's statements, and its columns with their additions."""
        self._world.merge(self._additions.values(), "triples")
        self._world.merge(graph, "triples")


def covers(hits: int, misses: int) -> bool:
    """Whether enough subjects are a table's keys for any of its keys to stand for a row."""
    return hits > 0 and hits >= 0.9 * (hits + misses)


def cell_values(column: Relation, text: str, mapping: Mapping) -> Sequence[Value]:
    """What a text gives as one more cell of a column."""
    settings = mapping.relation(column.key)
    order, decimal = settings.date_order or mapping.date_order, settings.decimal or mapping.decimal
    return items_of(type_column(column.header, [text], column.type, order, decimal).values[0])


def _columns_by_field(frame: Frame) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for header, column in frame.columns.items():
        for spelling in (header, frame.relation(header), relation_of(frame, column).label):
            found.setdefault(field_of(spelling), column)
    return found
