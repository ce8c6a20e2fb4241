"""What a turn may be doing: each move, with each earlier thing or set that it could apply to."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from askfacts.dialog.graph import Graph, Node, place_in
from askfacts.dialog.history import Referent, Role, Spoken, counted_by, spine
from askfacts.dialog.likeness import Likeness, stems_of
from askfacts.dialog.swaps import swaps
from askfacts.dialog.turning import turned
from askfacts.dialog.utterance import PERSONAL, PLURAL, Utterance
from askfacts.dialog.words import words
from askfacts.facts import UNTYPED, ValueType
from askfacts.plans import (
    All,
    Attribute,
    Compare,
    Exists,
    Follow,
    Measure,
    Plan,
    SetPlan,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.reader.conditions import value_of

_CLEARLY = 0.35  # a gap in `Likeness.personhood`
_WHO = 0.7  # the least personhood of the answer to "who?"
_REACH = 4  # only so many turns back can have their plans edited


class Move(IntEnum):
    """The shipped weights are indexed by these numbers."""

    NONE = 0  # it leans on something that is not there
    NEW = 1  # it stands alone
    ABOUT = 2  # a new question on an earlier thing or set: "where was he born?"
    NARROW = 3  # the last question, on part of its set: "only the French ones"
    MEASURE = 4  # the last question, by another attribute: "and by population?"
    SWAP = 5  # the last question, with another name or number: "what about Chang?"
    TURN = 6  # the last question, with another total or order: "and the lowest?"
    COUNT = 7  # "how many is that?"
    LIST = 8  # "which ones?"


class Hints(NamedTuple):
    """What speaks for or against an edit."""

    age: float = 0.0  # of the turn edited
    same_lead: float = 0.0  # 1 if the word before the new name stood before the old; -1 if another
    same_kind: float = 0.0
    score: float = 0.0  # of the new name's mention


@dataclass(frozen=True, eq=False)
class Intent:
    move: Move
    node: Node | None = None
    edited: Spoken | None = None
    plans: tuple[Plan, ...] = ()  # if no reading is needed: one, or one for each namesake
    hints: Hints = Hints()  # noqa: RUF009
    replaced: object = None  # what a swap takes out


def intents(utterance: Utterance, graph: Graph, likeness: Likeness) -> list[Intent]:
    found = [Intent(Move.NONE)]
    is_whole = utterance.content or utterance.asks or utterance.labels or len(utterance.given) > 1
    is_after_list = any(
        n.role is Role.ANSWER and n.referent.is_set and not n.age for n in graph.nodes
    )
    if is_whole and not (utterance.dangles or (is_after_list and utterance.asks_which_one)):
        found.append(Intent(Move.NEW))
    says_more = utterance.asks_tersely or utterance.labels or utterance.has("high", "low", "else")
    if utterance.content or utterance.given or says_more or utterance.clues.says("mass_words"):
        is_sure = utterance.has("another") or place_in(utterance) is None
        nodes = [graph.picked] if graph.picked and is_sure else graph.nodes
        nodes = [node for node in nodes if _may_be_meant(node, utterance, likeness)]
        nodes = _people(nodes, utterance, likeness) or nodes
        found += [Intent(Move.ABOUT, node) for node in _called(nodes, utterance, likeness) or nodes]
    found += _recalls(utterance, graph, likeness)
    swapped = False
    for age, said in enumerate(reversed(graph.history[-_REACH:])):
        own = [node for _, node in graph.of_turn(age)]
        if said.turn.plan is None or not own:
            if not said.turn.answered:
                break  # what was asked last is not known, so it cannot be asked again
            continue
        if not swapped:
            for swap in swaps(utterance, said, graph.picked, likeness.atlas):
                node = next(
                    (n for n in own if swap.old in (n.referent.plan, n.referent.name)), None
                )
                hints = Hints(age, swap.same_lead, swap.same_kind, swap.score)
                found.append(Intent(Move.SWAP, node or own[0], said, swap.plans, hints, swap.old))
                swapped = True
        if age == 0:
            found += _edits(utterance, graph, said, likeness)
    turns = [each for each in found if each.move is Move.TURN]
    # "How about the lowest price?", in the last question's own words, is that question again.
    is_echo = turns and utterance.has("about") and utterance.content
    return [found[0], *turns] if is_echo else found


def _may_be_meant(node: Node, utterance: Utterance, likeness: Likeness) -> bool:
    each, pointer = node.referent, utterance.pointer
    if node.role is Role.PICKED:
        return True
    if utterance.has("only") and not utterance.asks:
        return node.role is Role.ANSWER and node.age == 0
    if pointer and pointer.name in PLURAL and isinstance(each.plan, All):
        # "They" are hardly all the employees, just after one or some were picked out.
        is_outshone = node.role is Role.SUBJECT and isinstance(node.source.turn.plan, Top)
        if node.role is Role.KIND or (is_outshone and not utterance.chooses):
            return False
    if pointer and pointer.name in (*PERSONAL, "it", "its") and each.is_set:
        return node.role is Role.ANSWER and node.age == 0  # a tie, or a list where one was expected
    if utterance.chooses and not each.is_set:
        # A list may happen to have had one member.
        is_list = node.role is Role.ANSWER and node.age == 0 and isinstance(each.plan, Where)
        return is_list and each.type is ValueType.THING
    if each.type is not ValueType.THING:
        is_personal = pointer and pointer.name in PERSONAL and each.type is not ValueType.TEXT
        return each.size == 1 and each.type is not ValueType.BOOLEAN and not is_personal
    if pointer and pointer.name in PERSONAL:
        stated = likeness.gender(each) * (1 if pointer.name in ("she", "her") else -1)
        return stated > -1
    return True


def _people(nodes: list[Node], utterance: Utterance, likeness: Likeness) -> list[Node]:
    """ "He" is not what is clearly no person, if someone who clearly is one was spoken of."""
    if not utterance.is_personal:
        return []
    # Where names have capitals, what has none is a common noun: an occupation, a colour.
    nodes = [n for n in nodes if n.referent.is_set or not n.referent.name.islower()] or nodes
    scores = {n: max(likeness.personhood(n.referent), _WHO * n.answers_who) for n in nodes}
    least = max(scores.values(), default=0) - _CLEARLY
    kinds = {node.referent.kinds for node in nodes if scores[node] >= least}
    return [node for node in nodes if node.referent.kinds in kinds]


def _called(nodes: list[Node], utterance: Utterance, likeness: Likeness) -> list[Node]:
    """ "That customer" is a customer if one was spoken of, however long ago."""
    pointer, norms = utterance.pointer, [token.norm for token in utterance.tokens]
    if pointer and pointer.name in ("that", "those"):
        noun = utterance.noun_after(pointer)[: 2 if utterance.language == "zh" else 1]
    else:  # "the customer's phone"
        owners = (at for at in utterance.content if at and norms[at + 1 : at + 2] == ["'s"])
        noun = [at for at in owners if norms[at - 1] in words("articles") and not pointer][:1]
    general = stems_of(*words("any_person"), *words("any_thing"))
    if not (noun and all(map(utterance.is_kind_word, noun))) or utterance.stems(noun) & general:
        return []
    called = [node for node in nodes if likeness.called(node.referent, utterance, noun).spelt]
    # What has no stated type may be one too.
    return called and [n for n in nodes if n in called or n.referent.kinds == (UNTYPED,)]


def _recalls(utterance: Utterance, graph: Graph, likeness: Likeness) -> Iterator[Intent]:
    """Ask for an earlier set itself, or for its size."""
    if graph.picked and not utterance.content:
        yield Intent(Move.LIST, graph.picked, plans=(graph.picked.referent.plan,))
    if utterance.given or utterance.asks_tersely:
        return
    if utterance.has("high", "low", "mean", "else", "another"):
        return
    is_personal = utterance.pointer is not None and utterance.pointer.name in PERSONAL
    for node in graph.nodes:
        each = node.referent
        if not isinstance(each.plan, SetPlan) or node.role not in (
            Role.ANSWER,
            Role.SUBJECT,
            Role.PAIR,
        ):
            continue
        if not utterance.stems(utterance.content) <= likeness.nature(each).stems:
            continue
        if utterance.has("count"):
            is_backdrop = isinstance(each.plan, All) and node.role is Role.SUBJECT
            is_far = is_personal and (node.age or node.role is Role.PAIR)
            amount = _amount(each, likeness)
            is_count = isinstance(amount, Total) and amount.function in ("count", "distinct")
            if is_count and utterance.clues.says("mass_words"):
                continue
            if amount and not (is_far or (is_backdrop and not utterance.content)):
                yield Intent(Move.COUNT, node, plans=(amount,))
        elif each.type is ValueType.THING and (utterance.pointer or utterance.has("list")):
            yield Intent(Move.LIST, node, plans=(_in_fact(node) or each.plan,))


def _in_fact(node: Node) -> Plan | None:
    """After "is it a fruit?" was denied, "what is it?" asks for the value that it has instead."""
    match node.source.turn.plan:
        case Exists(Where(Things((_,)) as thing, Compare(Attribute((_, *_)) as tested, "=", _))):
            return None if node.referent.size else value_of(thing, tested)
    return None


def _amount(each: Referent, likeness: Likeness) -> Plan | None:
    """What "how many is that?" asks: a set's size, or the figure by which its one member won."""
    match each.plan:
        case Top(_, measure, _, 1) as top:
            return None if counted_by(top) else figure(top, measure, likeness)
        case Follow(source, step) if each.type is not ValueType.THING:
            is_number = each.type is ValueType.NUMBER
            return None if is_number else Total("distinct", source, Attribute((step,)))
    return Total("count", each.plan) if isinstance(each.plan, SetPlan) else None


def figure(top: Top, measure: Measure, likeness: Likeness) -> Plan | None:
    path = measure.path if isinstance(measure, Attribute) else ()
    is_number = not path or likeness.atlas.schema.type_after(path[-1]) is ValueType.NUMBER
    return value_of(top, measure) if is_number else None


def _edits(
    utterance: Utterance, graph: Graph, said: Spoken, likeness: Likeness
) -> Iterator[Intent]:
    plan, own = said.turn.plan, graph.of_turn(0)
    assert plan is not None
    if changed := turned(utterance, said.turn, likeness.atlas.schema):
        yield Intent(Move.TURN, own[0][1], said, (changed,))
    if utterance.asks or not (utterance.content or utterance.given):
        return
    chain = list(spine(plan))
    measured = [part.source for part in chain if isinstance(part, Top | Total)][:1]
    for (role, each), node in zip(said.referents, graph.nodes_of(0), strict=True):
        if node and each.is_set and role in (Role.ANSWER, Role.SUBJECT) and each.plan in chain:
            yield Intent(Move.NARROW, node, said)
            if each.plan in measured and not utterance.given:
                yield Intent(Move.MEASURE, node, said)
