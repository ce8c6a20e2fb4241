"""Read things, facts and names through the cache, taking along what is likely to be wanted next."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, TypeAlias

from askfacts.facts import Node, ThingId
from askfacts.store.mongo.cache import ENDS, KEY, MEMBERS, OWN, THING, WHOLE, Cache, Record
from askfacts.store.mongo.connection import Document
from askfacts.store.mongo.layout import BACKWARD, BY_KIND, FACTS, FILED, FORWARD, NAMES, THINGS
from askfacts.store.mongo.view import View, plain, portions

Edges: TypeAlias = Mapping[Node, Sequence[Node]]  # in order, and so is each start's ends
Filed: TypeAlias = tuple[str, int, int]  # a name's text, rank and target

SMALL = 4000  # facts of a relation, or members of a kind, that are read whole on first use
_THINGS_AHEAD = 200
_NEIGHBOURHOODS = 24  # things whose own facts come with one read
_MOST_OWN = 2000  # facts in that read; if there are more, none is kept
_NAMES_AT_ONCE = 1000
RECORD = ("thing", *Record._fields)


class Fetcher:
    """A step is a relation's number, or ~number going back."""

    def __init__(self, view: View, cache: Cache) -> None:
        self._view, self._cache = view, cache

    def records(self, things: Collection[ThingId]) -> dict[ThingId, Record]:
        found = {thing: known for thing in things if (known := self._cache.get(THING, thing))}
        missing = [thing for thing in things if thing not in found]
        if 0 < len(missing) <= _NEIGHBOURHOODS:
            return found | self._neighbourhoods(missing)
        for portion in portions(missing):
            wanted = {"thing": {"$in": portion}}
            found |= self.remember(self._view.find(THINGS, wanted, RECORD))
        return found

    def remember(self, documents: Iterable[Document]) -> dict[ThingId, Record]:
        found = {each["thing"]: record_from(each) for each in documents}
        for thing, record in found.items():
            self._cache.put((THING, thing), record, 0, record[:2])
        return found

    def _neighbourhoods(self, things: Sequence[ThingId]) -> dict[ThingId, Record]:
        """In one read: these things and some that are expected, and the first few's own facts."""
        view, cache = self._view, self._cache
        ahead = [*things, *cache.expected(THING, _THINGS_AHEAD)]
        owners = list(dict.fromkeys([*things, *cache.expected(OWN, _NEIGHBOURHOODS)]))
        owners = owners[:_NEIGHBOURHOODS]
        own = [view.matching({"s": {"$in": owners}}), {"$limit": _MOST_OWN}]
        stages = [
            view.matching({"thing": {"$in": ahead}}),
            {"$unionWith": {"coll": view.name(FACTS), "pipeline": own}},
            {"$project": {"_id": False} | dict.fromkeys((*RECORD, *FORWARD), True)},
        ]
        found = view.aggregate(THINGS, stages)
        facts = [each for each in found if "r" in each]
        if len(facts) < _MOST_OWN:
            values: dict[ThingId, dict[int, list[Node]]] = {thing: {} for thing in owners}
            for fact in facts:
                values[fact["s"]].setdefault(fact["r"], []).append(plain(fact["o"]))
            for thing, held in values.items():
                held = {r: sorted(ends, key=in_order) for r, ends in held.items() if r >= 0}
                every = [end for ends in held.values() for end in ends]
                cache.put((OWN, thing), held, len(held) + len(every), every)
        return self.remember(each for each in found if "r" not in each)

    def members(self, kindsets: Sequence[int], size: int, limit: int | None) -> list[ThingId]:
        """The first of a kind's members, in order of kindset and number."""
        key = MEMBERS, tuple(kindsets)
        known: list[ThingId] = self._cache.get(*key) or []
        wanted = size if limit is None else min(size, limit)
        if len(known) < wanted:
            is_small = size <= SMALL
            fields, most = (RECORD, size) if is_small else (("thing",), wanted)
            among = {"kindset": {"$in": kindsets}}
            found = self._view.find(THINGS, among, fields, BY_KIND, most)
            self.remember(found if is_small else ())
            known = [each["thing"] for each in found]
            self._cache.put(key, known, len(known) // 3, ())
        return known[:wanted]

    def whole(self, step: int) -> Edges:
        edges: Edges | None = self._cache.get(WHOLE, step)
        if edges is None:
            if (back := self._cache.get(WHOLE, ~step)) is None:
                pairs = self._read(step, None, None)
            else:
                pairs = [(end, start) for start, ends in back.items() for end in ends]
            edges = _edges(pairs)
            texts = (node for pair in pairs for node in pair)
            self._cache.put((WHOLE, step), edges, len(edges) + len(pairs) // 2, texts)
        return edges

    def has_whole(self, step: int) -> bool:
        return any(self._cache.get(WHOLE, each) is not None for each in (step, ~step))

    def first_pairs(self, step: int, limit: int) -> Edges:
        """At least the first `limit` facts of a step."""
        edges, most = self._cache.get(ENDS, step, None) or ({}, 0)
        if most < limit:
            pairs = self._read(step, None, limit)
            edges = _edges(pairs)
            texts = (node for pair in pairs for node in pair)
            self._cache.put((ENDS, step, None), (edges, limit), 2 * len(pairs), texts)
        return edges

    def ends(self, step: int, nodes: Sequence[Node], size: int, limit: int | None) -> Edges:
        """Where a step of `size` facts leads from the nodes: at least the first `limit` facts."""
        if self.has_whole(step):
            return self.whole(step)
        found = {node: ends for node in nodes if (ends := self._known(step, node)) is not None}
        if not (missing := [node for node in nodes if node not in found]):
            return found
        if size <= SMALL and not self._view.writing:
            return self.whole(step)
        for portion in portions(missing):
            pairs = self._read(step, portion, limit)
            found |= (edges := _edges(pairs))
            if (limit is None or len(pairs) < limit) and len(missing) <= SMALL:
                for node in portion:
                    ends = edges.get(node, [])
                    self._cache.put((ENDS, step, node), ends, len(ends) // 3, [node, *ends])
        return found

    def _known(self, step: int, node: Node) -> Any:
        if step >= 0 and (own := self._cache.get(OWN, node)) is not None:
            return own.get(step, ())
        return self._cache.get(ENDS, step, node)

    def _read(
        self, step: int, nodes: Sequence[Node] | None, limit: int | None
    ) -> list[tuple[Node, Node]]:
        by = FORWARD if step >= 0 else BACKWARD
        _, start, end = by
        wanted = {"r": max(step, ~step)} | ({} if nodes is None else {start: {"$in": nodes}})
        found = self._view.find(FACTS, wanted, (start, end), by, limit)
        return [(plain(each[start]), plain(each[end])) for each in found]

    def filed(self, keys: Collection[str], limit: int) -> dict[str, list[Filed]]:
        """At least the first `limit` names under each key."""
        found: dict[str, list[Filed]] = {}
        for key in keys:
            names, is_all = self._cache.get(KEY, key) or ([], False)
            if is_all or len(names) >= limit:
                found[key] = names
        for portion in portions(sorted(set(keys) - found.keys())):
            while portion:
                settled = self._first_filed(portion, limit)
                found |= settled
                portion = portion[len(settled) :]
        return found

    def _first_filed(self, keys: Sequence[str], limit: int) -> dict[str, list[Filed]]:
        """The names under as many of the keys as one read settles, which is at least the first.

        A query has no limit for each key, and a common word may be filed a million times.
        """
        most, fields = limit + _NAMES_AT_ONCE, ("text", "rank", "target")
        rows = self._view.find(NAMES, {"key": {"$in": keys}}, ("key", *fields), FILED, most)
        names = defaultdict(list)
        for key, group in groupby(rows, itemgetter("key")):
            names[key] = list(map(itemgetter(*fields), group))
        cut = rows[-1]["key"] if len(rows) >= most else None
        if cut is not None:
            keys = keys[: keys.index(cut) + (len(names[cut]) >= limit)]
        for key in keys:
            texts = [key, *(name[0] for name in names[key])]
            self._cache.put((KEY, key), (names[key], key != cut), len(names[key]), texts)
        return {key: names[key] for key in keys}

    def expect(self, things: Iterable[Any]) -> None:
        """The first are the likeliest to be shown."""
        self._cache.expect(reversed(list(islice(things, _THINGS_AHEAD))))


def record_from(document: Document) -> Record:
    identity, name, kindset, shape, steps = (document[field] for field in Record._fields)
    return Record(identity, name, kindset, shape, _steps(steps))


@lru_cache(4096)
def _steps(stored: str) -> tuple[int, ...]:
    return tuple(json.loads(stored))


def in_order(node: Node) -> tuple[bool, Any]:
    """Both engines put every number before every text."""
    return isinstance(node, str), node


def _edges(pairs: Iterable[tuple[Node, Node]]) -> dict[Node, list[Node]]:
    edges: dict[Node, list[Node]] = defaultdict(list)
    for start, end in pairs:
        edges[start].append(end)
    for ends in edges.values():
        if len(ends) > 1:
            ends.sort(key=in_order)
    return {start: edges[start] for start in sorted(edges, key=in_order)}
