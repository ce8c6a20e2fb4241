"""Turn what was derived into columns that any store can load, profiling each relation on the way.

| Table | Columns |
|---|---|
| names | spelling, rank, target, text. Equal texts share a spelling |
| postings | key, spelling. The only table that does not come in order |
| facts | relation, subject, object, place, row: each fact with its first origin |
| repeats | the same, for its other origins |
| things | thing, id, name, kindset, shape |
| kindsets | kindset, its kinds as JSON |
| shapes | shape, its steps as JSON: a relation's number, or ~number going back |
| places | place, source, sheet |
| notes | key, value |
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Node, Relation, Schema, ValueType
from askfacts.facts.progress import report
from askfacts.store.database import ALIAS, OWN_NAME, VALUE
from askfacts.store.derived import NO_ROW, Derived, Statements, numbers
from askfacts.store.interface import KeysOf
from askfacts.store.profiles import COMMONEST, LONGEST_NAME, commonest_key, is_filed, with_values

type Ints = NDArray[np.integer[Any]]
type Batch = tuple[str, list[list[Any]]]  # a table, and some rows of it as columns
# Is given each relation with its number, and its facts as subjects, codes and the coded values.
type Watch = Callable[[int, Relation, Ints, Ints, NDArray[Any]], None]

_BATCH = 100_000  # rows


class Batches:
    """Iterate once, and then `schema` is ready. A relation's number is its position there."""

    def __init__(self, derived: Derived, keys_of: KeysOf, watch: Watch | None = None) -> None:
        self._derived, self._keys_of, self._watch = derived, keys_of, watch
        self._kindsets = _Kindsets(derived.kinds_of)
        self._shapes = _Shapes(len(derived.ids))
        self._names = _Names()
        self._relations: dict[str, Relation] = {}

    def __iter__(self) -> Iterator[Batch]:
        derived, done = self._derived, 0
        for stated in derived.statements:
            for table, columns in self._facts(stated) if stated.subjects else ():
                report("storing facts", min(done, derived.size), derived.size)
                done += len(columns[0])
                yield table, columns
        things = np.arange(len(derived.ids))
        yield from _cut(
            "things", things, derived.ids, derived.names, self._kindsets.of, self._shapes.of
        )
        yield from _of_rows("kindsets", enumerate(map(json.dumps, self._kindsets.sets)))
        yield from _of_rows("shapes", self._shapes.rows())
        del self._shapes
        yield from _of_rows("places", ((n, *place) for n, place in enumerate(derived.places)))
        yield from _of_rows("notes", sorted(derived.notes.items()))
        yield from self._names.batches(derived.calls, self._keys_of)

    def schema(self) -> Schema:
        counts = self._kindsets.count(np.arange(len(self._derived.ids)))
        kinds = {k.key: replace(k, count=counts.get(k.key, 0)) for k in self._derived.kinds}
        return Schema(kinds, self._relations)

    def _facts(self, stated: Statements) -> Iterator[Batch]:
        relation, number = stated.relation, len(self._relations)
        linked = relation.type is ValueType.THING
        subjects, places, rows = map(np.asarray, (stated.subjects, stated.places, stated.rows))
        if linked:
            objects = codes = np.array(stated.objects, np.int64)
        else:
            coded: dict[Node, int] = defaultdict(count().__next__)
            codes = np.fromiter(map(coded.__getitem__, stated.objects), np.int64, len(subjects))
            objects = np.fromiter(stated.objects, object, len(subjects))
            del coded

        def columns(at: Ints) -> Iterator[Any]:
            yield np.broadcast_to(number, len(at))
            yield from (column[at] for column in (subjects, objects, places))
            yield np.where(rows[at] == NO_ROW, None, rows[at]) if NO_ROW in rows else rows[at]

        firsts, repeats = _distinct(subjects, codes, places, rows)
        yield from _cut("facts", *columns(firsts))
        yield from _cut("repeats", *columns(repeats))

        # Of values that are equally common, the first subject's first comes first.
        if not (np.diff(firsts) > 0).all():
            firsts = firsts[np.lexsort((firsts, subjects[firsts]))]
        subjects, objects = subjects[firsts], objects[firsts]
        _, seen_at, codes, counts = np.unique_all(codes[firsts])
        top = np.lexsort((seen_at, -counts))[:COMMONEST]
        commonest = list(zip(objects[seen_at[top]].tolist(), counts[top].tolist(), strict=True))
        values = [] if linked else objects[np.sort(seen_at)].tolist()
        holders = subjects[np.diff(subjects, prepend=-1) > 0]
        self._relations[relation.key] = replace(
            with_values(relation, commonest, values, self._derived.names.__getitem__),
            count=len(subjects),
            subject_count=len(holders),
            object_count=len(counts),
            subjects=self._kindsets.count(subjects),
            objects=self._kindsets.count(objects) if linked else {},
        )
        if self._watch:
            self._watch(number, self._relations[relation.key], subjects, codes, objects[seen_at])
        self._shapes.add(holders, number)
        if linked:
            self._shapes.add(objects[seen_at], ~number)
        elif relation.type is ValueType.TEXT:
            self._names.values.append((number, list(filter(is_filed, values))))
        if self._derived.notes:
            self._derived.notes[commonest_key(relation.key)] = json.dumps(commonest)


def _distinct(subjects: Ints, codes: Ints, places: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Where each fact is first stated, in order of subject; and where it has another origin."""
    if (np.diff(subjects) > 0).all():  # the usual column: in order, and no fact can recur
        return np.arange(len(subjects)), np.arange(0)
    pairs = subjects.astype(np.int64) << 32 | codes
    order = pairs.argsort(kind="stable")
    is_first = np.diff(pairs[order], prepend=-1) > 0
    recurring = np.sort(order[~(is_first & np.append(is_first[1:], True))])
    # The sort is stable, so the first statement from each origin leads its twins.
    by_origin = recurring[np.lexsort((rows[recurring], places[recurring], pairs[recurring]))]
    is_new = np.ones(len(by_origin), bool)
    is_new[1:] = np.any([c[by_origin[1:]] != c[by_origin[:-1]] for c in (pairs, places, rows)], 0)
    return order[is_first], np.intersect1d(by_origin[is_new], order[~is_first])


def _cut(table: str, *columns: Any) -> Iterator[Batch]:
    for start in range(0, len(columns[0]), _BATCH):
        parts = (column[start : start + _BATCH] for column in columns)
        yield table, [part.tolist() if isinstance(part, np.ndarray) else part for part in parts]


def _of_rows(table: str, rows: Iterable[Sequence[object]]) -> Iterator[Batch]:
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        yield table, list(map(list, zip(*batch, strict=True)))


class _Kindsets:
    """The distinct tuples of kinds, and which one each thing has."""

    def __init__(self, kinds_of: Sequence[tuple[str, ...]]) -> None:
        self.sets = list(dict.fromkeys(kinds_of))
        known = {kinds: number for number, kinds in enumerate(self.sets)}
        self.of = np.fromiter(map(known.__getitem__, kinds_of), np.int32, len(kinds_of))

    def count(self, things: Ints) -> dict[str, int]:
        """How many of these are of each kind, commonest first."""
        counts: Counter[str] = Counter()
        found, sizes = np.unique(self.of[things], return_counts=True)
        for number, size in zip(found.tolist(), sizes.tolist(), strict=True):
            for kind in self.sets[number]:
                counts[kind] += size
        return dict(counts.most_common())


class _Shapes:
    """The set of steps that lead from each thing, so that a hub costs no more to probe than a leaf.

    Things with equal sets share a shape.
    """

    def __init__(self, things: int) -> None:
        self.of = np.zeros(things, dtype=np.int32)
        # Each shape is an earlier one and one more step. Shape 0 is empty.
        self._earlier, self._step = numbers([0]), numbers([0])

    def add(self, things: Ints, step: int) -> None:
        old, position = np.unique(self.of[things], return_inverse=True)
        self.of[things] = len(self._earlier) + position
        self._earlier.frombytes(old.tobytes())
        self._step += numbers([step]) * len(old)

    def rows(self) -> Iterator[tuple[int, str]]:
        earlier, step = self._earlier, self._step
        for shape in np.unique(self.of).tolist():
            steps, part = [], shape
            while part:
                steps.append(step[part])
                part = earlier[part]
            yield shape, str(steps[::-1]).replace(" ", "")


class _Names:
    """Names and values. Equal texts share a spelling, which is filed under its keys only once."""

    def __init__(self) -> None:
        self.values: list[tuple[int, list[str]]] = []  # a relation's number, and its texts

    def batches(self, calls: Iterable[tuple[str, int, bool]], keys_of: KeysOf) -> Iterator[Batch]:
        coded: dict[str, int] = defaultdict(count().__next__)
        spellings, ranks, targets = numbers(), numbers(), numbers()
        for text, thing, own in calls:
            if len(text) <= LONGEST_NAME:
                spellings.append(coded[text])
                ranks.append(OWN_NAME if own else ALIAS)
                targets.append(thing)
        for relation, values in self.values:
            spellings.extend(map(coded.__getitem__, values))
            ranks += numbers([VALUE]) * len(values)
            targets += numbers([relation]) * len(values)
        self.values.clear()
        texts = np.fromiter(coded, object, len(coded))
        del coded

        columns = [np.asarray(column) for column in (spellings, ranks, targets)]
        order = np.lexsort(columns[::-1])
        for start in range(0, len(order), _BATCH):
            report("storing names", start, len(order))
            batch = [column[order[start : start + _BATCH]] for column in columns]
            yield from _cut("names", *batch, texts[batch[0]])
        for start in range(0, len(texts), _BATCH):
            report("filing names", start, len(texts))
            keys = list(map(keys_of, texts[start : start + _BATCH]))
            filed = np.repeat(np.arange(start, start + len(keys)), list(map(len, keys)))
            yield from _cut("postings", list(chain.from_iterable(keys)), filed)
