"""Read an export back: its things, names, kinds and value types are stated, not worked out."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from askfacts.facts import UNTYPED, InputError, Kind, Relation, ThingId, ValueType
from askfacts.formats.content import Graph, Triple, Triples
from askfacts.ingest import exported
from askfacts.ingest.cells import type_column
from askfacts.ingest.exported import Spelling
from askfacts.ingest.vocabulary import text_in
from askfacts.ingest.world import World
from askfacts.store import Statements


def add_exports(world: World, graphs: Sequence[tuple[str, Graph]]) -> list[tuple[str, Graph]]:
    """Add the graphs that are exports. Return the others, and any lines added to an export."""
    restored: set[ThingId] = set()
    rest = []
    for source, graph in graphs:
        if spelling := spelling_of(source, graph):
            restorer = _Restorer(world, source, graph, spelling)
            graph = restorer.restore()
            restored.update(restorer.things.values())
        rest.append((source, graph))
    # Other triples may call an exported thing by its name, as they may a table's row.
    namesakes = Counter(world.names[thing] for thing in restored)
    for thing in restored:
        if namesakes[world.names[thing]] == 1:
            world.numbers.setdefault(world.names[thing], thing)
    return rest


def spelling_of(source: str, graph: Graph) -> Spelling | None:
    triples = Triples.of(graph.triples)
    for subject, relation, end, _ in triples if exported.FORMAT in triples.relations else ():
        if relation == exported.FORMAT and subject == exported.EXPORT:
            format, _, version = text_in(end).partition(" ")
            if version != str(exported.VERSION):
                raise InputError(f"{source}: an export of a newer format; upgrade askfacts")
            return Spelling(format)
    return None


class _Restorer:
    def __init__(self, world: World, source: str, graph: Graph, spelling: Spelling) -> None:
        self._world = world
        self._source = source
        self._graph = graph
        self._spelling = spelling
        self._by_relation: dict[str, list[Triple]] = defaultdict(list)
        for triple in graph.triples:
            self._by_relation[triple.relation].append(triple)
        del self._by_relation[exported.FORMAT]
        self.things: dict[str, ThingId] = {}  # by the file's spelling

    def restore(self) -> Graph:
        self._add_kinds()
        self._add_things()
        relations = [self._relation(triple) for triple in self._take(exported.HAS_RELATION)]
        self._world.merge([self._statements(relation) for relation in relations], "export")
        rest = [triple for triples in self._by_relation.values() for triple in triples]
        return replace(self._graph, triples=rest)

    def _take(self, relation: str) -> list[Triple]:
        return self._by_relation.pop(relation, [])

    def _damaged(self, triple: Triple, cause: str) -> InputError:
        place = f"row {triple.row}" if triple.row else f"at <{triple.subject}>"
        return InputError(f"{self._source} {place}: {cause}; correct it, or export again")

    def _fields(self, triple: Triple, model: Kind | Relation) -> dict[str, Any]:
        """A description's fields. Each must be of the type that it has in `model`."""
        try:
            stated = json.loads(self._spelling.read_text(triple.object))
            fields = {k: tuple(v) if isinstance(v, list) else v for k, v in stated.items()}
            texts = [text for v in fields.values() if isinstance(v, tuple) for text in v]
            "".join(texts + [v for v in fields.values() if isinstance(v, str)]).encode()
            if "type" in fields:
                fields["type"] = ValueType(stated["type"])
            fitting = all(isinstance(v, type(getattr(model, k))) for k, v in fields.items())
        except ValueError, TypeError, AttributeError, RecursionError:
            fitting = False
        if not fitting or "key" not in fields:
            raise self._damaged(triple, "this description cannot be read")
        return fields

    def _add_kinds(self) -> None:
        kinds, blank = self._world.kinds, Kind("", "", 0)
        stated = [
            (t, replace(blank, **self._fields(t, blank))) for t in self._take(exported.HAS_KIND)
        ]
        for _, kind in stated:
            if kind.key == UNTYPED or kind.key not in kinds:
                kinds[kind.key] = kind
        for triple, kind in stated:
            if not all(parent in kinds for parent in kind.parents):
                raise self._damaged(triple, "a parent of this kind is not described")

    def _relation(self, triple: Triple) -> Relation:
        blank = Relation("", "", "", ValueType.TEXT, 0, 0, 0)
        return replace(blank, **self._fields(triple, replace(blank, unit="", undecided="")))

    def _add_things(self) -> None:
        world, read = self._world, self._spelling.read_text
        captions, names = self._take(exported.CAPTION), self._take(exported.NAME)
        for subject, _, text, _ in captions + names:
            self._thing(subject, read(text))
        calls = [(read(t.object), self._thing(t.subject), True) for t in names]
        calls += [
            (read(t.object), self._thing(t.subject), False) for t in self._take(exported.ALIAS)
        ]
        world.calls.append(calls)
        for triple in self._take(exported.KIND):
            if (kind := read(triple.object)) not in world.kinds:
                raise self._damaged(triple, f'the kind "{kind}" is not described')
            world.thing(world.ids[self._thing(triple.subject)], "", (kind,))

    def _thing(self, spelled: str, name: str = "") -> ThingId:
        if spelled not in self.things:
            identity = self._spelling.read_id(spelled)
            self.things[spelled] = self._world.thing(identity, name or identity)
            if not name:  # added to the file since it was written
                self._world.calls.append([(identity, self.things[spelled], True)])
        return self.things[spelled]

    def _statements(self, relation: Relation) -> Statements:
        stated = Statements(relation)
        place = self._world.place(self._source, self._graph.sheet)
        for triple in self._take(self._spelling.write_id(relation.key)):
            if relation.type is ValueType.THING:
                end = self._thing(text_in(triple.object))
                stated.add(self._thing(triple.subject), end, place, triple.row)
            elif (value := self._spelling.read(triple.object, relation.type)) is not None:
                stated.add(self._thing(triple.subject), value, place, triple.row)
            else:
                raise self._damaged(triple, f"the object is not a plain {relation.type}")
        if relation.undecided:
            self._settle(stated)
        return stated

    def _settle(self, stated: Statements) -> None:
        """Apply the setting that an undecided column was waiting for, if the mapping has it."""
        mapping, relation = self._world.mapping, stated.relation
        settings = mapping.relation(relation.key)
        order = settings.date_order or mapping.date_order
        decimal = settings.decimal or mapping.decimal
        texts = [value for value in stated.objects if isinstance(value, str)]
        if texts and {ValueType.DATE: order, ValueType.NUMBER: decimal}.get(relation.type):
            typed = type_column(relation.header, texts, relation.type, order, decimal)
            read = cast("dict[object, Any]", dict(zip(texts, typed.values, strict=True)))
            stated.objects = [v if read.get(v) is None else read[v] for v in stated.objects]
            stated.relation = replace(relation, undecided=typed.undecided)
