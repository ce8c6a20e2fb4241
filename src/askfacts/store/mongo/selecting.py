"""Pipelines that filter and total inside the cluster."""

from collections.abc import Sequence
from typing import NamedTuple

from askfacts.facts import Relation, ThingId, ValueType
from askfacts.store.interface import Test, Totals
from askfacts.store.mongo.connection import Document
from askfacts.store.mongo.layout import BACKWARD, FACTS, THINGS
from askfacts.store.mongo.view import View, plain
from askfacts.store.reads import driven, promise, storable, totals_of
from askfacts.store.summary import Summary

FEW = 10_000  # things, which are quicker to name in the next query than to match by grouping
_OPERATORS = {"=": "$eq", "<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte"}
# Stray text ("about 5") in a column of numbers or dates takes no part in a total.
_FITTING: dict[ValueType, Document] = {
    ValueType.NUMBER: {"o": {"$type": "number"}},
    ValueType.DATE: {"o": {"$regex": r"^[0-9]{4}(-|\z)"}},
}


class _Part(NamedTuple):
    """The documents of the things that meet one condition."""

    table: str
    wanted: Document
    thing: str = "s"  # the field that has the thing
    value: str = "o"  # and the one that puts things in order, where there is a limit


class Selection:
    """A kind's members that pass tests: each condition lists things, and grouping intersects them.

    The kind and the tests' relations must exist.
    """

    def __init__(self, view: View, summary: Summary, kind: str | None, tests: Sequence[Test]):
        self._view, self._summary = view, summary
        schema = summary.schema
        first, others = driven(kind, tests, schema)
        self._parts = [self._passing(test) for test in (first, *others) if test]
        implied = first and any(_only_of(kind, schema.relations[t.relation]) for t in tests)
        if not implied:
            wanted = {} if kind is None else {"kindset": {"$in": summary.kindsets_with[kind]}}
            members = _Part(THINGS, wanted, "thing", "kindset")
            self._parts.insert(len(self._parts) if first else 0, members)
        self._is_everyone = not tests
        self._kind = kind
        self._is_narrow = first is not None and promise(first, schema) <= FEW

    def _passing(self, test: Test) -> _Part:
        """As in SQLite, a number is compared only with numbers and text only with text."""
        terms = [{"o": {_OPERATORS[sign]: plain(storable(limit))}} for sign, limit in test.bounds]
        return _Part(FACTS, {"$and": [{"r": self._summary.numbers[test.relation]}, *terms]})

    def things(self, limit: int | None) -> list[ThingId]:
        first = self._parts[0]
        if len(self._parts) == 1 and first.table == FACTS:
            found = self._view.find(FACTS, first.wanted, ["s"], BACKWARD, limit)
            things = {each["s"] for each in found}
            if len(things) == len(found) or limit is None or len(found) < limit:
                return sorted(things)
        stages = self._grouped(self._parts, {"first": {"$min": _value_of(0)}})
        if limit is not None:
            stages += [{"$sort": {"first": 1, "_id": 1}}, {"$limit": limit}]
        found = self._view.aggregate(first.table, [*stages, {"$project": {"_id": True}}])
        return sorted(each["_id"] for each in found)

    def count(self) -> int:
        stages = [*self._grouped(self._parts, {}), {"$count": "things"}]
        found = self._view.aggregate(self._parts[0].table, stages)
        return int(found[0]["things"]) if found else 0

    def totals(self, relation: Relation) -> Totals:
        wanted = {"r": self._summary.numbers[relation.key]} | _FITTING.get(relation.type, {})
        if self._is_everyone and _only_of(self._kind, relation):
            table, stages = FACTS, [self._view.matching(wanted)]
        else:
            table, parts = self._parts[0].table, [*self._parts, _Part(FACTS, wanted)]
            stages = self._grouped(parts, {"o": {"$push": _value_of(len(self._parts))}})
            stages.append({"$unwind": "$o"})
        sums = {"pairs": {"$sum": 1}, "sum": {"$sum": "$o"}, "low": {"$min": "$o"}}
        stages.append({"$group": {"_id": None, **sums, "high": {"$max": "$o"}}})
        if not (found := self._view.aggregate(table, stages)):
            return Totals(0, None, None, None)
        pairs, total, low, high = (plain(found[0][name]) for name in Totals._fields)
        return totals_of(relation, pairs, float(total), low, high)

    def _grouped(self, parts: Sequence[_Part], gathered: Document) -> list[Document]:
        """Stages that give a document for each thing which every part lists."""
        few = self._narrowed() if len(parts) > 1 else None
        stages: list[Document] = []
        for number, (table, wanted, thing, value) in enumerate(parts):
            among = wanted if few is None else {"$and": [wanted, {thing: {"$in": few}}]}
            row = {"s": f"${thing}", "o": f"${value}", "part": {"$literal": number}}
            listing = [self._view.matching(among), {"$project": row}]
            union = {"$unionWith": {"coll": self._view.name(table), "pipeline": listing}}
            stages += [union] if number else listing
        stages.append({"$group": {"_id": "$s", "parts": {"$addToSet": "$part"}, **gathered}})
        return [*stages, {"$match": {"parts": {"$size": len(parts)}}}]

    def _narrowed(self) -> list[ThingId] | None:
        """The things that pass the first test, if they are few. No other part need list more."""
        if not self._is_narrow:
            return None
        found = self._view.find(FACTS, self._parts[0].wanted, ["s"], BACKWARD, FEW + 1)
        return [each["s"] for each in found] if len(found) <= FEW else None


def _only_of(kind: str | None, relation: Relation) -> bool:
    return kind is None or relation.subjects.get(kind) == relation.count


def _value_of(part: int) -> Document:
    return {"$cond": [{"$eq": ["$part", part]}, "$o", "$$REMOVE"]}
