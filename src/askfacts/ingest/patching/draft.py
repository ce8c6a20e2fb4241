"""A store as it will be once some facts have come and gone."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from askfacts.facts import Fact, Node, Origin, Relation, Step, ThingId, ValueType
from askfacts.store import FactReader, Outline


class Draft:
    def __init__(self, store: FactReader, next_thing: ThingId) -> None:
        self.store, self.schema = store, store.schema()
        self.next_thing = next_thing
        self.made: set[ThingId] = set()
        self.created: dict[str, Relation] = {}  # the relations that are new
        self.before: dict[Fact, list[Origin]] = {}
        self.after: dict[Fact, list[Origin]] = {}
        self._numbers: dict[str, ThingId | None] = {}
        self._outlines: dict[ThingId, Outline] = {}
        self._edits: dict[tuple[Node, Step], dict[Node, Fact]] = defaultdict(dict)
        self.edited_steps: dict[ThingId, dict[Step, None]] = defaultdict(dict)

    def relation(self, key: str) -> Relation:
        return self.created.get(key) or self.schema.relations[key]

    def foresee(self, identities: Collection[str]) -> None:
        """Read these things together: on a cluster, each call of the store is a round trip."""
        found = self.store.identify(identities)
        self._numbers = {identity: found.get(identity) for identity in identities} | self._numbers
        for batch in self.store.outlines(found.values()):
            self._outlines |= {outline.thing: outline for outline in batch}

    def foresee_origins(self, facts: Iterable[Fact]) -> None:
        wanted = [fact for fact in dict.fromkeys(facts) if fact not in self.before]
        self.before |= zip(wanted, self.store.origins(wanted), strict=True)

    def find(self, identity: str) -> ThingId | None:
        if identity not in self._numbers:
            self._numbers[identity] = self.store.identify([identity]).get(identity)
        return self._numbers[identity]

    def find_or_make(self, identity: str) -> ThingId:
        if (thing := self.find(identity)) is None:
            thing = self._numbers[identity] = self.next_thing
            self.next_thing += 1
            self.made.add(thing)
            self._outlines[thing] = Outline(thing, identity, "", (), ())
        return thing

    def stored(self, thing: ThingId) -> Outline:
        """The thing as it was. One that is new has nothing but its id."""
        if thing not in self._outlines:
            ((self._outlines[thing],),) = self.store.outlines([thing])
        return self._outlines[thing]

    def origins(self, fact: Fact) -> list[Origin]:
        """A list to edit: the fact is there for as long as it has an origin."""
        if fact not in self.after:
            if fact not in self.before:
                self.foresee_origins([fact])
            self.after[fact] = list(self.before[fact])
            subject, key, end = fact
            self._edits[subject, Step(key)][end] = fact
            self._edits[end, Step(key, True)][subject] = fact
            self.edited_steps[subject][Step(key)] = None
            if self.relation(key).type is ValueType.THING:
                self.edited_steps[int(end)][Step(key, True)] = None
        return self.after[fact]

    def stored_ends(self, node: Node, step: Step, limit: int | None = None) -> list[Node]:
        outline = self._outline_at(node, step)
        if outline and step not in outline.steps:
            return []
        return [end for _, end in self.store.follow([node], step, limit)]

    def had_end(self, node: Node, step: Step) -> bool:
        outline = self._outline_at(node, step)
        return step in outline.steps if outline else bool(self.stored_ends(node, step, 1))

    def _outline_at(self, node: Node, step: Step) -> Outline | None:
        """That of a step's start, if it is a thing and has been read."""
        relation = self.created.get(step.relation) or self.schema.relations.get(step.relation)
        is_thing = not step.inverse or (relation and relation.type is ValueType.THING)
        return self._outlines.get(int(node)) if is_thing else None

    def ends(self, node: Node, step: Step, limit: int | None = None) -> list[Node]:
        """Where the step will lead: to all, or to at least `limit` if there are so many."""
        edits = self._edits.get((node, step), {})
        found = [end for end, fact in edits.items() if self.after[fact]]
        if limit is not None and len(found) >= limit:
            return found
        stored = self.stored_ends(node, step, limit and limit + len(edits))
        return [end for end in stored if end not in edits] + found

    def steps(self, thing: ThingId) -> list[Step]:
        edited = self.edited_steps.get(thing, {})
        kept = [step for step in self.stored(thing).steps if step not in edited]
        return kept + [step for step in edited if self.ends(thing, step, 1)]
