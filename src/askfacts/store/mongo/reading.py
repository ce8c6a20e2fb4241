"""`FactReader` over MongoDB. It gives the rows that SQLite would, in the same order."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count, islice
from operator import itemgetter

from askfacts.facts import Fact, Name, Node, Origin, Step, Thing, ThingId, ValueType
from askfacts.store import reads
from askfacts.store.database import VALUE
from askfacts.store.derived import Outline
from askfacts.store.interface import Source, Test, Totals
from askfacts.store.mongo.cache import Record
from askfacts.store.mongo.connection import Document
from askfacts.store.mongo.fetching import SMALL, Fetcher
from askfacts.store.mongo.layout import (
    BLOBS,
    FACTS,
    FILED,
    FORWARD,
    LISTED,
    NAMES,
    PLACE,
    SOURCE,
    THINGS,
)
from askfacts.store.mongo.neighbourhoods import (
    RECORD,
    STATEMENT,
    in_order,
    record_from,
    stated_by,
    statements,
)
from askfacts.store.mongo.selecting import Selection
from askfacts.store.mongo.versions import Versions
from askfacts.store.mongo.view import plain, portions

_NAMES_READ = 10_000
_FACTS_AT_ONCE = 5000
_LONG_TEXT = 200  # characters


class MongoReader(Versions):
    @property
    def _fetcher(self) -> Fetcher:
        return Fetcher(self._view, self._cache, self._summary)

    @property
    def _is_empty(self) -> bool:
        """Whether there are no collections of facts yet."""
        return not self._view.state.generation

    def sources(self) -> list[Source]:
        with self.snapshot():
            listed = self._listing(SOURCE)
            return [Source(name, *listed[name]["source"]) for name in sorted(listed)]

    def topics(self) -> list[str]:
        with self.snapshot():
            return sorted(self._view.state.kept)

    def kept(self, topic: str) -> dict[str, bytes]:
        with self.snapshot():
            return self._blobs({"topic": topic}) if self.kept_revision(topic) else {}

    def kept_revision(self, topic: str) -> str:
        with self.snapshot():
            return self._view.state.kept.get(topic, "")

    def _blobs(self, wanted: Document) -> dict[str, bytes]:
        pieces = defaultdict(list)
        found = self._view.find(BLOBS, wanted, ("key", "piece", "data"))
        for each in sorted(found, key=itemgetter("key", "piece")):
            pieces[each["key"]].append(each["data"])
        return {key: b"".join(data) for key, data in pieces.items()}

    def select(
        self, kind: str | None, tests: Sequence[Test] = (), limit: int | None = None
    ) -> list[ThingId]:
        with self.snapshot():
            if not self._may_select(kind, tests) or (limit is not None and limit <= 0):
                return []
            if tests:
                things = Selection(self._view, self._summary, kind, tests).things(limit)
            else:
                every = list(range(len(self._summary.kindsets)))
                kindsets = every if kind is None else self._summary.kindsets_with[kind]
                things = sorted(self._fetcher.members(kindsets, self._size(kind), limit))
            self._fetcher.expect(things)
            return things

    def totals(self, kind: str | None, tests: Sequence[Test], relation: str | None) -> Totals:
        with self.snapshot():
            about = self._summary.schema.relations.get(relation or "")
            if not self._may_select(kind, tests) or (relation is not None and about is None):
                return Totals(0, None, None, None)
            selection = Selection(self._view, self._summary, kind, tests)
            if about is not None:
                return selection.totals(about)
            return Totals(selection.count() if tests else self._size(kind), None, None, None)

    def _may_select(self, kind: str | None, tests: Sequence[Test]) -> bool:
        summary = self._summary
        known = kind is None or (kind in summary.schema.kinds and kind in summary.kindsets_with)
        return known and not self._is_empty and all(t.relation in summary.numbers for t in tests)

    def _size(self, kind: str | None) -> int:
        return self._view.state.things if kind is None else self._summary.schema.kinds[kind].count

    def follow(
        self, nodes: Collection[Node] | None, step: Step, limit: int | None = None
    ) -> list[tuple[Node, Node]]:
        with self.snapshot():
            relation = self._summary.schema.relations.get(step.relation)
            if relation is None or (limit is not None and limit <= 0):
                return []
            number = self._summary.numbers[step.relation]
            walk = self._walk(nodes, ~number if step.inverse else number, relation.count, limit)
            pairs = list(islice(walk, limit))
            if nodes is not None and (step.inverse or relation.type is ValueType.THING):
                self._fetcher.expect(end for _, end in pairs)
            if nodes is not None and relation.type is ValueType.THING:
                self._cache.follow(number)
        if relation.type is not ValueType.BOOLEAN:
            return pairs
        return [(reads.flag(a), b) if step.inverse else (a, reads.flag(b)) for a, b in pairs]

    def _walk(
        self, nodes: Collection[Node] | None, step: int, size: int, limit: int | None
    ) -> Iterator[tuple[Node, Node]]:
        fetcher = self._fetcher
        if nodes is None:  # whichever way the step goes, its facts are in order of object
            back = min(step, ~step)
            if limit is None or size <= max(limit, SMALL) or self._cache.has_whole(back):
                edges = fetcher.whole(back)
            else:
                edges = fetcher.first_pairs(back, limit)
            pairs = ((node, subject) for node, subjects in edges.items() for subject in subjects)
            yield from pairs if step == back else (pair[::-1] for pair in pairs)
            return
        runs = [sorted(map(plain, chunk), key=in_order) for chunk in reads.chunks(nodes)]
        # With a limit, the first run may well be enough.
        for starts in runs if limit else [[start for run in runs for start in run]]:
            edges = fetcher.ends(step, starts, size, limit)
            yield from ((start, end) for start in starts for end in edges.get(start, ()))

    def _records(self, things: Collection[ThingId]) -> list[list[tuple[ThingId, Record]]]:
        """Those that exist, in runs that are each in order."""
        runs = [] if self._is_empty else [sorted(chunk) for chunk in reads.chunks(things)]
        found = self._fetcher.records([thing for run in runs for thing in run])
        return [[(thing, found[thing]) for thing in run if thing in found] for run in runs]

    def steps(self, things: Collection[ThingId]) -> dict[Step, int]:
        counts: Counter[int] = Counter()
        with self.snapshot():
            for run in self._records(things):
                shapes = {record.shape: record.steps for _, record in run}
                sizes = Counter(record.shape for _, record in run)
                reads.count_steps(counts, sorted(sizes.items()), shapes)
            return {self._summary.steps[number]: size for number, size in counts.items()}

    def _steps(self, numbered: tuple[int, ...]) -> tuple[Step, ...]:
        return tuple(map(self._summary.steps.__getitem__, numbered))

    def things(self, things: Collection[ThingId]) -> dict[ThingId, Thing]:
        with self.snapshot():
            kindsets = self._summary.kindsets
            return {
                thing: Thing(record.id, record.name, kindsets[record.kindset])
                for run in self._records(things)
                for thing, record in run
            }

    def outlines(
        self, things: Collection[ThingId] | None = None, batch: int = 10_000
    ) -> Iterator[list[Outline]]:
        wanted, last = sorted(set(things or ())), -1
        for start in count(0, batch) if things is None else range(0, len(wanted), batch):
            with self.snapshot():
                if things is not None:
                    rows = [r for run in self._records(wanted[start : start + batch]) for r in run]
                elif not (rows := self._records_after(last, batch)):
                    return
                kindsets = self._summary.kindsets
                shapes = {steps: self._steps(steps) for steps in {r.steps for _, r in rows}}
                found = [
                    Outline(thing, r.id, r.name, kindsets[r.kindset], shapes[r.steps])
                    for thing, r in rows
                ]
            if found:
                last = found[-1].thing
                yield found

    def _records_after(self, last: ThingId, most: int) -> list[tuple[ThingId, Record]]:
        if self._is_empty:
            return []
        found = self._view.find(THINGS, {"thing": {"$gt": last}}, RECORD, ("thing",), most)
        return [(each["thing"], record_from(each)) for each in found]

    def identify(self, ids: Collection[str]) -> dict[str, ThingId]:
        runs = [sorted(chunk) for chunk in reads.chunks(ids)]
        found: dict[str, ThingId] = {}
        with self.snapshot():
            for portion in () if self._is_empty else portions(i for run in runs for i in run):
                documents = self._view.find(THINGS, {"id": {"$in": portion}}, RECORD)
                records = self._fetcher.near.remember(documents)
                found |= {record.id: thing for thing, record in records.items()}
        return {identity: found[identity] for run in runs for identity in run if identity in found}

    def about(self, thing: ThingId, limit: int | None = None) -> list[Fact]:
        return reads.facts_about(self, thing, limit)

    def origins(self, facts: Sequence[Fact]) -> list[list[Origin]]:
        with self.snapshot():
            numbers = self._summary.numbers
            wanted = [(numbers.get(r, -1), s, plain(reads.storable(o))) for s, r, o in facts]
            near = self._fetcher.near
            stated = {fact: near.stated(*fact) for fact in wanted if fact[0] >= 0}
            read = self._statements([fact for fact, known in stated.items() if known is None])
            stated |= {fact: stated_by(documents) for fact, documents in read.items()}
            places = self._listing(PLACE) if any(stated.values()) else {}
            return [
                [
                    Origin._make([*places[place], row])
                    for place, row in stated.get(fact) or ()
                    if place in places  # an entailed fact has none
                ]
                for fact in wanted
            ]

    def _statements(
        self, facts: Sequence[tuple[int, ThingId, Node]]
    ) -> dict[tuple[int, ThingId, Node], list[Document]]:
        """The documents of each (relation's number, subject, object), first origin first."""
        stated: dict[tuple[int, ThingId, Node], list[Document]] = {}
        distinct = list(dict.fromkeys(facts))
        for start in range(0, len(distinct), _FACTS_AT_ONCE):
            asked = set(distinct[start : start + _FACTS_AT_ONCE])
            by_relation = defaultdict(list)
            for number, subject, end in asked:
                by_relation[number].append((subject, end))
            wanted = {"$or": [_stating(number, pairs) for number, pairs in by_relation.items()]}
            found = statements(self._view.find(FACTS, wanted, STATEMENT, FORWARD))
            stated |= {fact: found[fact] for fact in asked.intersection(found)}
        return stated

    def lookup(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        """Keys under which nothing is filed are left out."""
        wanted = [key for key in dict.fromkeys(keys) if key and reads.storable(key) is key]
        with self.snapshot():
            if self._is_empty:
                return {}
            filed, steps = self._fetcher.filed(wanted, max(limit, 1)), self._summary.steps
            found = {key: filed[key][:limit] for key in wanted if filed[key]}
            rarest = sorted(found.values(), key=len)
            self._fetcher.expect(t for names in rarest for _, rank, t in names if rank != VALUE)
        return {key: [reads.name_from(*n, steps) for n in names] for key, names in found.items()}

    def keys(self, prefix: str, limit: int) -> list[str]:
        found = [prefix]
        if reads.storable(prefix) is not prefix or "\0" in prefix:
            return found
        with self.snapshot():
            most = 20 * limit  # a common word may be filed a million times, so it is skipped over
            while len(found) < limit and not self._is_empty:
                after = {"key": {"$gt": found[-1], "$regex": f"^{re.escape(prefix)}"}}
                rows = self._view.find(NAMES, after, ["key"], FILED, most)
                found += dict.fromkeys(row["key"] for row in rows)
                if len(rows) < most:
                    break
        return found[: max(limit, 1)]

    def names(self) -> Iterator[Name]:
        spelling, rank, target = -1, 0, 0
        while True:
            # The first bound lets the index skip ahead. The others part one spelling's names.
            after: Document = {"listed": True, "spelling": {"$gte": spelling}}
            after["$nor"] = [
                {"spelling": spelling, "rank": {"$lt": rank}},
                {"spelling": spelling, "rank": rank, "target": {"$lte": target}},
            ]
            with self.snapshot():
                most = 0 if self._is_empty else _NAMES_READ
                rows = self._view.find(NAMES, after, (*LISTED, "text"), LISTED, most)
            yield from (reads.name_from(r["text"], r["rank"], r["target"], {}) for r in rows)
            if len(rows) < _NAMES_READ:
                return
            spelling, rank, target = itemgetter(*LISTED)(rows[-1])


def _stating(number: int, pairs: Sequence[tuple[ThingId, Node]]) -> Document:
    """A filter for these facts' documents, and perhaps others of the same subjects."""
    subjects, ends = (list(set(column)) for column in zip(*pairs, strict=True))
    wanted = {"r": {"$in": [number, ~number]}, "s": {"$in": subjects}}
    is_long = any(isinstance(end, str) and len(end) > _LONG_TEXT for end in ends)
    return wanted if is_long else wanted | {"o": {"$in": ends}}
