"""The entity transition graph (Lan and Jiang, 2021), over the turns that are remembered."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from askfacts.dialog.history import Referent, Role, Spoken, Turn, referent
from askfacts.dialog.likeness import stems_of
from askfacts.dialog.utterance import SINGULAR, Utterance
from askfacts.dialog.words import words
from askfacts.facts import UNTYPED, ThingId, ValueType
from askfacts.plans import Executor, Things
from askfacts.reader.glossary import Floats

MOST_NODES = 16
_ECLIPSED = 0.5
EDGES = SELF, FORWARD, BACKWARD, HOME = range(4)


@dataclass(eq=False)
class Node:
    referent: Referent
    role: Role  # in the last turn that spoke of it
    age: int  # turns since then: 0 for the last
    source: Spoken  # that turn
    turns: list[int] = field(default_factory=list)  # the ages of all that did
    first_topic: bool = False
    eclipsed: bool = (
        False  # whether the last turn was declined, and its answer could be meant instead
    )

    @property
    def answers_who(self) -> bool:
        return self.role is Role.ANSWER and not set(self.source.turn.symbols).isdisjoint(
            words("who")
        )

    @property
    def trust(self) -> float:
        """How sure it is that this is what the user was told, or meant."""
        turn = self.source.turn
        # A blank is not "none", so there is nothing to count or to ask about.
        is_blank = self.role is Role.ANSWER and not turn.answered and not self.referent.size
        if self.eclipsed or is_blank:
            return _ECLIPSED
        if self.role in (Role.NAMED, Role.KIND, Role.PAIR):
            return 1.0
        # An answer that the user saw and built on is likelier right than it seemed at the time.
        return float(turn.confidence**0.3 if turn.answered else turn.sureness)


class Graph:
    """Nodes are earlier answers and the things of earlier questions, the most recent first."""

    def __init__(self, history: Sequence[Spoken], utterance: Utterance, executor: Executor) -> None:
        self.history = history
        self._by_key: dict[object, Node] = {}
        self._members: list[list[tuple[Role, Node]]] = []  # for each turn, the most recent first
        for age, said in enumerate(reversed(history)):
            nodes = [(role, self._node(role, each, age, said)) for role, each in said.referents]
            self._members.append(nodes)
        opening = next((age for age, said in enumerate(reversed(history)) if said.turn.opens), -1)
        own = self._members[opening] if history else []
        topics = [node for role, node in own if role is Role.NAMED]
        topics = topics or [node for role, node in own if role is Role.SUBJECT][:1]
        for node in topics:
            node.first_topic = True
        self._opening = opening
        sought = _sought(history[-1].turn) if history else None
        would_pick = bool(history) and _would_pick(history[-1].turn)
        means_one = utterance.pointer is not None and utterance.pointer.name in SINGULAR
        for node in self._by_key.values():
            each = node.referent
            node.eclipsed = sought == ("<kinds>" if each.is_set else "<kind>")
            node.eclipsed |= would_pick and node.age > 0 and (each.size == 1 or means_one)
        self.picked = self._pick(utterance, executor)
        nodes_by_need = sorted(self._by_key.values(), key=lambda node: not node.first_topic)
        kept = {*nodes_by_need[: MOST_NODES - 1]}
        self.nodes = [node for node in self._by_key.values() if node in kept]
        self.nodes += [self.picked] if self.picked else []

    def of_turn(self, age: int) -> list[tuple[Role, Node]]:
        return [(role, node) for role, node in self._members[age] if node in self.nodes]

    def nodes_of(self, age: int) -> list[Node | None]:
        """One for each of the turn's referents, or None where there was no room for it."""
        return [node if node in self.nodes else None for _, node in self._members[age]]

    def edges(self) -> Floats:
        """(edge types, nodes, nodes): the links into the first node from the second."""
        number = {node: i for i, node in enumerate(self.nodes)}
        edges = np.zeros((len(EDGES), len(number), len(number)), np.float32)
        edges[SELF] = np.eye(len(number))
        for age in range(len(self.history)):
            members = self.of_turn(age)
            for answer in (number[node] for role, node in members if role is Role.ANSWER):
                for other in (number[node] for role, node in members if role is not Role.ANSWER):
                    edges[FORWARD, answer, other] += 1
                    edges[BACKWARD, other, answer] += 1
                if age <= self._opening:
                    edges[HOME, [node.first_topic for node in self.nodes], answer] += 1
        return edges

    def _node(self, role: Role, each: Referent, age: int, said: Spoken) -> Node:
        key = role is Role.COLUMN and each.nouns, each.key
        node = self._by_key.setdefault(key, Node(each, role, age, said))
        node.turns.append(age)
        return node

    def _pick(self, utterance: Utterance, executor: Executor) -> Node | None:
        """The member of a recent list that is meant by its place or kind, or as "the other one"."""
        things = [n for n in self._by_key.values() if n.referent.type is ValueType.THING]
        lists = [n for n in things if 1 < n.referent.size == len(n.referent.members)]
        place = place_in(utterance)
        if utterance.has("another"):
            for pair in (node for node in lists if node.referent.size == 2):
                ids = pair.referent.things
                seen = (n.referent.things[0] for n in things if n.referent.size == 1)
                if (known := next((thing for thing in seen if thing in ids), None)) is not None:
                    return self._member(pair, 1 - ids.index(known), executor)
        elif place is not None:
            shown = (n for n in lists if n.role in (Role.ANSWER, Role.NAMED, Role.PAIR))
            last = next(shown, None)
            # After "how many are there?", "which was the first?" is one of those counted.
            is_stale = last and last.age and any(n.role is Role.SUBJECT for n in lists[:1])
            if last and place < last.referent.size and not (is_stale and utterance.has("list")):
                return self._member(last, place, executor)
        elif (pointer := utterance.pointer) and pointer.name == "that":
            noun = utterance.stems(utterance.noun_after(pointer)[:1])
            for mixed in (node for node in lists if node.role is Role.ANSWER and not node.age):
                singles = [n.referent.things for n in things if n.referent.size == 1 and not n.age]
                ids = [*mixed.referent.things, *(own[0] for own in singles)]
                called = _of_kind(ids, noun, executor) if noun else []
                if len(called) == 1 and called[0] in mixed.referent.things:
                    return self._member(mixed, ids.index(called[0]), executor)
        return None

    def _member(self, owner: Node, place: int, executor: Executor) -> Node:
        member = referent(Things((owner.referent.things[place],)), executor)
        return Node(member, Role.PICKED, owner.age, owner.source, [owner.age])


def _of_kind(ids: Sequence[ThingId], noun: set[str], executor: Executor) -> list[ThingId]:
    kinds = executor.store.schema().kinds
    return [
        number
        for number, thing in executor.store.things(ids).items()
        if any(noun <= stems_of(kinds[key].label) for key in thing.kinds if key != UNTYPED)
    ]


def _would_pick(turn: Turn) -> bool:
    """Whether it was a declined "which of them…?", whose missing answer is what "it" then means."""
    is_of_one = isinstance(turn.focus, Things) and len(turn.focus.ids) == 1
    if turn.answered or turn.focus is None or is_of_one:
        return False
    return turn.plan is None or not set(turn.symbols).isdisjoint(words("which"))


def _sought(turn: Turn) -> str | None:
    """Whether a turn that was not understood asked for one thing of a kind, or for several."""
    if turn.plan is None:
        for symbol in turn.symbols:
            if symbol in ("<kind>", "<kinds>"):
                return symbol
            if symbol in ("<that>", "<those>", "<thing>"):
                break
    return None


def place_span(utterance: Utterance) -> tuple[int, int, int] | None:
    """The tokens of "second one" or "the latter", and that place from 0; -1 is the last."""
    for cue in utterance.cues:
        if cue.name in ("former", "latter"):
            return cue.start, cue.end, int(cue.name == "latter")
    places = [(cue.start, cue.end, -1) for cue in utterance.cues if cue.name == "last"]
    for span in utterance.given:
        ranks = [int(each.value) for each in span.quantities if each.ordinal and each.value]
        places += [(span.start, span.end, rank - 1) for rank in ranks[:1] if rank > 0]
    for start, end, place in places:
        following = "".join(token.norm for token in utterance.tokens[end : end + 1])
        if following in words("counters"):
            return start, end + 1, place
        is_noun = start <= utterance.core[0] or utterance.tokens[start - 1].norm in words(
            "articles"
        )
        if (end > utterance.core[-1] and is_noun and not utterance.chooses) or (
            place < 0 and utterance.language == "zh"
        ):
            return start, end, place
    return None


def place_in(utterance: Utterance) -> int | None:
    return found[2] if (found := place_span(utterance)) else None
