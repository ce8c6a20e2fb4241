"""Read things together with the facts at both their ends, in one round trip.

A question walks outwards from its names, and tries several steps from each place it comes to. So
it takes a round trip for each place, and not one for each step, thing and citation.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

from askfacts.facts import Node, ThingId, ValueType
from askfacts.store.mongo.cache import INTO, OWN, THING, Cache, Record
from askfacts.store.mongo.connection import Document
from askfacts.store.mongo.layout import BACKWARD, FACTS, FORWARD, THINGS, index
from askfacts.store.mongo.view import View, plain
from askfacts.store.summary import Summary

type Stated = tuple[tuple[int, int | None], ...]  # the place and row of each origin

THINGS_AHEAD = 200  # expected things whose records come with one read
CENTRES = 24  # things whose facts come with it
_MOST_FACTS = 2000  # in each direction
_MOST_RELATIONS = 48  # that are followed back
_FAN = 40  # facts for each object, on average, past which a relation is followed only on demand
RECORD = ("thing", *Record._fields)
STATEMENT = ("_id", *FORWARD, "place", "row")


class Side(NamedTuple):
    """The facts that have one thing as their subject, or as their object."""

    ends: Mapping[int, Mapping[Node, Stated]]  # by relation, and then in order
    relations: Container[int] | None  # those that were read, if not all
    is_cut: bool  # the read met a limit, and so would another


class Neighbourhoods:
    """A step is a relation's number, or ~number going back. No answer depends on what is read."""

    def __init__(self, view: View, cache: Cache, summary: Summary) -> None:
        self._view, self._cache, self._summary = view, cache, summary

    def ends(self, step: int, thing: Node) -> Collection[Node] | None:
        """Where the step leads from a thing, if its facts or its record tell."""
        relation = max(step, ~step)
        side: Side | None = self._cache.get(OWN if step >= 0 else INTO, thing)
        if side and (side.relations is None or relation in side.relations):
            return side.ends.get(relation, ())
        record: Record | None = self._cache.get(THING, thing)
        return () if record and step not in record.steps else None

    def stated(self, relation: int, subject: ThingId, end: Node) -> Stated | None:
        """A fact's origins, if they are known."""
        for sort, thing, other in ((OWN, subject, end), (INTO, end, subject)):
            side: Side | None = self._cache.get(sort, thing)
            if side and other in side.ends.get(relation, ()):
                return side.ends[relation][other]
        return None

    def would_take(self, step: int, nodes: Sequence[Node]) -> bool:
        """Whether `read` is likely to find where the step leads from these nodes."""
        if len(nodes) > CENTRES or (step < 0 and not self._is_narrow(~step)):
            return False
        sides = (self._cache.get(OWN if step >= 0 else INTO, node) for node in nodes)
        return not any(side and side.is_cut for side in sides)

    def _is_narrow(self, number: int) -> bool:
        relation = self._summary.schema.relations[self._summary.steps[number].relation]
        return relation.type is ValueType.THING and relation.count <= _FAN * relation.object_count

    def read(self, things: Sequence[Any], step: int | None = None) -> dict[ThingId, Record]:
        """These things and some that are expected, with the facts of the first few."""
        cache = self._cache
        likely = chain(things, cache.expected(), cache.sighted)
        wanted = cache.lacking(THING, likely, len(things) + THINGS_AHEAD)
        few = things if len(things) <= CENTRES else ()
        subjects = cache.lacking(OWN, chain(few, cache.expected()), CENTRES)
        objects = cache.lacking(INTO, chain(few, cache.expected()), CENTRES)
        if step is not None and step < 0:  # an earlier read of these may have left it out
            objects = list(dict.fromkeys([*few, *objects]))[:CENTRES]
        relations = self._leading_to(objects, step)
        is_cut, relations = len(relations) > _MOST_RELATIONS, relations[:_MOST_RELATIONS]
        found = self._found(wanted, subjects, objects, relations)

        cache.sighted.clear()
        if len(found[OWN]) < _MOST_FACTS:
            self._keep(OWN, subjects, found[OWN], None, False)
        else:
            self._keep(OWN, subjects, [], (), True)
        if len(found[INTO]) >= _MOST_FACTS:
            last = max(each["r"] for each in found[INTO])  # further origins came first, as ~r < 0
            is_cut, relations = True, [relation for relation in relations if relation < last]
        self._keep(INTO, objects, found[INTO], frozenset(relations), is_cut)
        return self.remember(found[THING])

    def _leading_to(self, things: Iterable[ThingId], step: int | None) -> list[int]:
        """The relations to follow back, as no index finds facts by their object alone.

        Until a thing's record has been read, the best guess is those that were followed lately.
        """
        cache = self._cache
        records = [cache.get(THING, thing) for thing in things]
        steps = chain([step or 0], *(record.steps for record in records if record))
        relations = [~each for each in steps if each < 0]
        relations += [] if all(records) else cache.followed()
        return [
            relation
            for relation in dict.fromkeys(relations)
            if relation in self._summary.steps  # a patch may have removed it
            and self._is_narrow(relation)
            and not cache.has_whole(relation)
        ]

    def _found(
        self,
        things: list[ThingId],
        subjects: list[ThingId],
        objects: list[ThingId],
        relations: list[int],
    ) -> dict[str, list[Document]]:
        """The documents for each sort of entry. Those of `INTO` are the first in order."""
        view, most = self._view, {"$limit": _MOST_FACTS}
        parts: list[tuple[str, list[Document]]] = []

        def add(sort: str, wanted: Document, *stages: Document) -> None:
            table, fields = (THINGS, RECORD) if sort == THING else (FACTS, STATEMENT)
            shown = {"_id": False, "for": {"$literal": sort}} | dict.fromkeys(fields, True)
            parts.append((table, [view.matching(wanted), *stages, {"$project": shown}]))

        if relations:  # first, as only the first part can be told which index to use
            numbers = [*relations, *(~relation for relation in relations)]
            order = {"$sort": dict(index(BACKWARD))}
            add(INTO, {"r": {"$in": numbers}, "o": {"$in": objects}}, order, most)
        if subjects:
            add(OWN, {"s": {"$in": subjects}}, most)
        if things:
            add(THING, {"thing": {"$in": things}})
        (table, stages), *others = parts
        stages += [{"$unionWith": {"coll": view.name(t), "pipeline": p}} for t, p in others]
        found = defaultdict(list)
        for each in view.aggregate(table, stages, BACKWARD if relations else None):
            found[each["for"]].append(each)
        return found

    def _keep(
        self,
        sort: str,
        things: Iterable[ThingId],
        documents: Iterable[Document],
        relations: Container[int] | None,
        is_cut: bool,
    ) -> None:
        cache, followed = self._cache, set(self._cache.followed())
        sides: dict[Node, dict[int, dict[Node, Stated]]] = {thing: {} for thing in things}
        facts = statements(documents).items()
        rows = [(s, r, o, at) if sort == OWN else (o, r, s, at) for (r, s, o), at in facts]
        for thing, relation, end, at in sorted(rows, key=lambda row: in_order(row[2])):
            if relations is None or relation in relations:
                sides[thing].setdefault(relation, {})[end] = stated_by(at)
        for thing, ends in sides.items():
            every = [end for each in ends.values() for end in each]
            side = Side(ends, relations, is_cut)
            cache.put((sort, thing), side, 2 * (len(ends) + len(every)), every)
            cache.sighted += (end for relation in ends.keys() & followed for end in ends[relation])

    def remember(self, documents: Iterable[Document]) -> dict[ThingId, Record]:
        found = {each["thing"]: record_from(each) for each in documents}
        for thing, record in found.items():
            self._cache.put((THING, thing), record, 0, record[:2])
        return found


def statements(documents: Iterable[Document]) -> dict[tuple[int, ThingId, Node], list[Document]]:
    """The documents of each (relation's number, subject, object), first origin first."""
    found = defaultdict(list)
    for each in sorted(documents, key=itemgetter("_id")):
        found[max(each["r"], ~each["r"]), each["s"], plain(each["o"])].append(each)
    return found


def stated_by(documents: Iterable[Document]) -> Stated:
    return tuple((each["place"], plain(each["row"])) for each in documents)


def record_from(document: Document) -> Record:
    identity, name, kindset, shape, steps = (document[field] for field in Record._fields)
    return Record(identity, name, kindset, shape, _steps(steps))


@lru_cache(4096)
def _steps(stored: str) -> tuple[int, ...]:
    return tuple(json.loads(stored))


def in_order(node: Node) -> tuple[bool, Node]:
    """Both engines put every number before every text."""
    return isinstance(node, str), node
