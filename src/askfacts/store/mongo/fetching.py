"""Read things, facts and names through the cache, taking along what is likely to be wanted next."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from askfacts.facts import Node, ThingId, ValueType
from askfacts.store.mongo.cache import ENDS, KEY, MEMBERS, THING, WHOLE, Cache, Record
from askfacts.store.mongo.layout import BACKWARD, BY_KIND, FACTS, FILED, FORWARD, NAMES, THINGS
from askfacts.store.mongo.neighbourhoods import RECORD, THINGS_AHEAD, Neighbourhoods, in_order
from askfacts.store.mongo.view import View, plain, portions
from askfacts.store.summary import Summary

type Edges = Mapping[Node, Collection[Node]]  # in order, and so is each start's ends
type Filed = tuple[str, int, int]  # a name's text, rank and target

SMALL = 4000  # facts of a relation, or members of a kind, that are read whole on first use
_NAMES_AT_ONCE = 1000
_WIDE = 300  # relations. Among more, a small one is seldom wanted twice


class Fetcher:
    """A step is a relation's number, or ~number going back."""

    def __init__(self, view: View, cache: Cache, summary: Summary) -> None:
        self._view, self._cache, self._summary = view, cache, summary
        self.near = Neighbourhoods(view, cache, summary)

    def records(self, things: Collection[ThingId]) -> dict[ThingId, Record]:
        found = {thing: known for thing in things if (known := self._cache.get(THING, thing))}
        missing = [thing for thing in things if thing not in found]
        if 0 < len(missing) <= THINGS_AHEAD:
            return found | self.near.read(missing)
        for portion in portions(missing):
            wanted = {"thing": {"$in": portion}}
            found |= self.near.remember(self._view.find(THINGS, wanted, RECORD))
        return found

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
            self.near.remember(found if is_small else ())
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
        if self._cache.has_whole(step):
            return self.whole(step)
        found = self._known(step, nodes)
        if not (missing := [node for node in nodes if node not in found]):
            return found
        is_small = size <= SMALL and not self._view.writing
        is_wide = len(self._summary.numbers) > _WIDE
        if (is_wide or not is_small) and self.near.would_take(step, missing):
            self.near.read(missing, step)
            found |= self._known(step, missing)
            missing = [node for node in missing if node not in found]
        if missing and is_small:
            return self.whole(step)
        for portion in portions(missing):
            pairs = self._read(step, portion, limit)
            found |= (edges := _edges(pairs))
            if (limit is None or len(pairs) < limit) and len(missing) <= SMALL:
                for node in portion:
                    ends = edges.get(node, [])
                    self._cache.put((ENDS, step, node), ends, len(ends) // 3, [node, *ends])
        return found

    def _known(self, step: int, nodes: Iterable[Node]) -> dict[Node, Collection[Node]]:
        relation = self._summary.schema.relations[self._summary.steps[step].relation]
        are_things = step >= 0 or relation.type is ValueType.THING
        found = {}
        for node in nodes:
            ends = self.near.ends(step, node) if are_things else None
            if ends is not None or (ends := self._cache.get(ENDS, step, node)) is not None:
                found[node] = ends
        return found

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
        self._cache.expect(reversed(list(islice(things, THINGS_AHEAD))))


def _edges(pairs: Iterable[tuple[Node, Node]]) -> dict[Node, list[Node]]:
    edges: dict[Node, list[Node]] = defaultdict(list)
    for start, end in pairs:
        edges[start].append(end)
    for ends in edges.values():
        if len(ends) > 1:
            ends.sort(key=in_order)
    return {start: edges[start] for start in sorted(edges, key=in_order)}
