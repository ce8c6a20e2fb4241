"""Bring the summaries of relations and kinds up to date with a draft, without reading them all."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from askfacts.facts import UNTYPED, Fact, Kind, Name, Node, Relation, Step, ThingId, ValueType
from askfacts.ingest.mapping import Mapping as Settings
from askfacts.ingest.patching.draft import Draft
from askfacts.ingest.patching.notebook import Notes, require
from askfacts.ingest.rulings import Rule
from askfacts.ingest.world import kind_as_mapped
from askfacts.store import Outline, Patch
from askfacts.store.profiles import COMMONEST, EXAMPLES, commonest_key, is_filed, with_values


class Counts:
    """`patch` must have its things already."""

    def __init__(self, draft: Draft, notes: Notes, patch: Patch) -> None:
        self._draft, self._notes, self._patch = draft, notes, patch

    def of_kinds(self, mapping: Settings) -> None:
        draft, patch = self._draft, self._patch
        growth: Counter[str] = Counter()
        for thing, outline in patch.things.items():
            if change := (thing in draft.made) - (outline is None):
                patch.growth += change
                growth.update(dict.fromkeys(self._outline(thing).kinds, change))
        for key, change in growth.items():
            kind = draft.schema.kinds.get(key) or kind_as_mapped(Kind(key, key, 0), mapping)
            kind = replace(kind, count=kind.count + change)
            require(kind.count or key == UNTYPED)
            patch.kinds[key] = kind if kind.count else None

    def of_relations(self) -> None:
        draft, patch = self._draft, self._patch
        changes: dict[str, dict[Fact, int]] = defaultdict(dict)
        for fact, origins in draft.after.items():
            if origins != draft.before[fact]:
                patch.facts[fact] = origins
            if change := bool(origins) - bool(draft.before[fact]):
                changes[fact.relation][fact] = change
        for thing, outline in patch.things.items():
            if outline and outline.name != draft.stored(thing).name:  # it may be an example
                for key in (key for key, inverse in outline.steps if inverse):
                    changes.setdefault(key, {})
        for key, facts in changes.items():
            old = draft.relation(key)
            patch.relations[key] = new = self._counted(old, facts)
            ruling = self._notes.ruling(key)
            # Only a relation that its tally accounts for may go, and a kind keeps its labels.
            require(new or (ruling is None and key not in self._notes.tabular))
            if new and ruling and ruling.rule == Rule.NAMING:
                require(new.subjects.keys() >= old.subjects.keys())

    def _outline(self, thing: ThingId) -> Outline:
        return self._patch.things.get(thing) or self._draft.stored(thing)

    def _counted(self, old: Relation, facts: Mapping[Fact, int]) -> Relation | None:
        key, linked = old.key, old.type is ValueType.THING
        starts: Counter[Node] = Counter()
        ends: Counter[Node] = Counter()
        for (subject, _, end), change in facts.items():
            starts[subject] += change
            ends[end] += change
        listed = self._notes.read(commonest_key(key), lambda pairs: Counter(dict(pairs)))
        listed = listed or Counter()
        # A value that gains facts may join the commonest, so those are counted, in one read.
        rising = [value for value, change in ends.items() if change > 0 and value not in listed]
        had = Counter(dict.fromkeys(rising, 0))
        had.update(value for value, _ in self._draft.store.follow(rising, Step(key, True)))
        holders = self._turnover(starts, Step(key), {})
        values = self._turnover(ends, Step(key, True), had)
        if old.type is ValueType.TEXT:
            self._patch.names |= {
                Name(str(value), None, key, False): change > 0
                for value, change in values.items()
                if is_filed(value)
            }
        new = replace(
            old,
            count=old.count + starts.total(),
            subject_count=old.subject_count + sum(holders.values()),
            object_count=old.object_count + sum(values.values()),
            subjects=self._by_kind(old.subjects, starts),
            objects=self._by_kind(old.objects, ends) if linked else {},
        )
        if not new.count:
            self._notes.amended[commonest_key(key)] = None
            return None
        commonest = _commonest(old, listed, had, ends)
        ranged = [old.low, old.high, *(value for value, change in values.items() if change > 0)]
        shrunk = any(values.get(limit, 0) < 0 for limit in (old.low, old.high) if limit is not None)
        if shrunk or len(commonest) < min(EXAMPLES, new.object_count):
            counts = Counter(end for _, end in self._draft.store.follow(None, Step(key)))
            counts.update(ends)
            commonest, ranged = (+counts).most_common(COMMONEST), [*+counts]
        self._notes.amended[commonest_key(key)] = json.dumps(commonest)
        return with_values(new, commonest, ranged, lambda thing: self._outline(thing).name)

    def _turnover(
        self, changes: Mapping[Node, int], step: Step, had: Mapping[Node, int]
    ) -> dict[Node, int]:
        """1 for each node that the step starts to lead from, and -1 where it ceases to.

        `had` has the number of stored facts for some of the nodes.
        """
        draft = self._draft

        def turn(node: Node) -> int:
            before = bool(had[node]) if node in had else draft.had_end(node, step)
            return bool(draft.ends(node, step, 1)) - before

        found = {node: turn(node) for node, change in changes.items() if change}
        return {node: change for node, change in found.items() if change}

    def _by_kind(self, old: Mapping[str, int], changes: Mapping[Node, int]) -> dict[str, int]:
        counts = Counter(old)
        for thing, change in changes.items():
            counts.update(dict.fromkeys(self._outline(int(thing)).kinds, change))
        return dict((+counts).most_common())


def _commonest(
    old: Relation, counts: Counter[Node], had: Counter[Node], changes: Mapping[Node, int]
) -> list[tuple[Node, int]]:
    """Values that no other is commoner than, though perhaps too few of them.

    `counts` are those that were, and `had` has the stored facts of any other value that gains some.
    """
    # No value that is not listed has more facts than this.
    floor = 0 if len(counts) == old.object_count else min(counts.values(), default=old.count)
    for value, change in changes.items():
        if value in counts or change > 0:
            counts[value] += had[value] + change
    return [(value, n) for value, n in counts.most_common(COMMONEST) if n >= max(floor, 1)]
