"""A turn, its history and its graph as the arrays that the predictor takes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askfacts.dialog.graph import EDGES, SELF, Graph, Node
from askfacts.dialog.history import Role, Spoken, spine
from askfacts.dialog.intents import Hints, Intent
from askfacts.dialog.likeness import Likeness
from askfacts.dialog.network import NODE_WIDTH, TURN_WIDTH, Inputs
from askfacts.dialog.utterance import PERSONAL, PLURAL, SINGULAR, Utterance
from askfacts.facts import Step, ValueType
from askfacts.plans import All, Exists, Follow, Tabulate, Things, Top, Total, Where
from askfacts.plans.trees import parts_of_type
from askfacts.reader.glossary import Floats

UNKNOWN_WORD = 0
# The columns of a node that say where it stands in the conversation, and not what it is.
STANDING = slice(1, len(Role) + 10)


@dataclass(frozen=True)
class Features:
    """Node 0 is no earlier thing: a new topic, or nothing."""

    symbols: list[tuple[str, ...]]  # for each earlier turn, and then for this one
    turns: Floats  # (turns, TURN_WIDTH)
    nodes: Floats  # (nodes, NODE_WIDTH)
    ages: NDArray[np.int64]  # (nodes,) turns since each was spoken of; 0 for this turn
    edges: Floats  # (edge types, nodes, nodes)
    intents: NDArray[np.int64]  # (intents, 2): the node and the move
    hints: Floats  # (intents, len(Hints))


def features(
    utterance: Utterance, graph: Graph, intents: Sequence[Intent], likeness: Likeness
) -> Features:
    pointer = utterance.pointer
    noun = utterance.noun_after(pointer) if pointer and pointer.name in ("that", "those") else []
    noun = noun[: 3 if utterance.language == "zh" else 2]
    named = [t for span in utterance.given for each in span.mentions for t in each.things[:1]]
    own = likeness.steps_of(named[:4])
    near = {step for node in graph.nodes for step in likeness.nature(node.referent).steps}
    said = [at for at in (*utterance.content, *utterance.labels) if at not in noun[:1]]
    asked = likeness.asked(utterance, said, near.union(own))
    fits = [
        asked[likeness.nature(node.referent).steps].max(axis=0, initial=0) for node in graph.nodes
    ]
    best = np.max([np.zeros(2), *fits], axis=0)
    nodes = np.zeros((1 + len(graph.nodes), NODE_WIDTH), np.float32)
    nodes[0, 0] = 1
    for row, node, fit in zip(nodes[1:], graph.nodes, fits, strict=True):
        row[1:] = [
            *_standing(node, graph),
            *_nature(node, likeness),
            *_agreement(node, utterance, likeness),
            *likeness.called(node.referent, utterance, noun),
            *likeness.called(node.referent, utterance, utterance.content),
            *fit,
            *(fit - best),
            _asked_again(node, utterance, asked, likeness),
        ]
    edges = np.zeros((len(EDGES), len(nodes), len(nodes)), np.float32)
    edges[:, 1:, 1:], edges[SELF, 0, 0] = graph.edges(), 1
    number: dict[Node | None, int] = {node: i for i, node in enumerate(graph.nodes, 1)}
    turns = [*map(_earlier, graph.history), _current(utterance, asked, own)]
    return Features(
        [*(said.turn.symbols for said in graph.history), utterance.symbols],
        np.array([[*row, *[0] * (TURN_WIDTH - len(row))] for row in turns], np.float32),
        nodes,
        np.array([0, *(node.age + 1 for node in graph.nodes)]),
        edges,
        np.array([(number.get(intent.node, 0), intent.move) for intent in intents]),
        np.array([intent.hints for intent in intents], np.float32),
    )


def stack(batch: Sequence[Features], vocabulary: Mapping[str, int]) -> Inputs:
    """Pad to one size. Turns are padded at the front, so that the current one is always last."""
    size, turns = len(batch), max(len(each.symbols) for each in batch)
    length = max(1, *(len(symbols) for each in batch for symbols in each.symbols))
    nodes, intents = (
        max(len(each.nodes) for each in batch),
        max(len(each.intents) for each in batch),
    )

    def zeros(*shape: int) -> Floats:
        return np.zeros((size, *shape), np.float32)

    inputs = Inputs(
        np.full((size, turns, length), UNKNOWN_WORD),
        zeros(turns, length),
        zeros(turns, TURN_WIDTH),
        zeros(turns),
        zeros(nodes, NODE_WIDTH),
        zeros(nodes, turns),
        zeros(nodes, nodes, len(EDGES)),
        zeros(intents, nodes),
        np.zeros((size, intents), np.int64),
        zeros(intents, len(Hints._fields)),
    )
    for i, each in enumerate(batch):
        first, count, options = turns - len(each.symbols), len(each.nodes), len(each.intents)
        for at, symbols in enumerate(each.symbols, first):
            inputs.words[i, at, : len(symbols)] = [vocabulary.get(s, UNKNOWN_WORD) for s in symbols]
            inputs.said[i, at, : len(symbols)] = 1
        inputs.turns[i, first:], inputs.present[i, first:] = each.turns, 1
        inputs.nodes[i, :count] = each.nodes
        inputs.sources[i, np.arange(count), turns - 1 - each.ages] = 1
        inputs.edges[i, :count, :count] = each.edges.transpose(1, 2, 0)
        inputs.owners[i, np.arange(options), each.intents[:, 0]] = 1
        inputs.moves[i, :options], inputs.hints[i, :options] = each.intents[:, 1], each.hints
    return inputs


def _earlier(said: Spoken) -> list[float]:
    turn, plan = said.turn, said.turn.plan
    answer = next((each for role, each in said.referents if role is Role.ANSWER), None)
    return [
        1,
        turn.answered,
        turn.opens,
        plan is None,
        *(isinstance(plan, shape) for shape in (Follow, Where, Top, Total, Tabulate, Exists)),
        isinstance(plan, Total) and plan.function == "count",
        bool(answer and answer.type is ValueType.THING),
        bool(answer and answer.size > 1),
    ]


def _current(utterance: Utterance, asked: Floats, own: list[int]) -> list[float]:
    """`own` holds the steps of the things that the turn names."""
    mentions = [mention for span in utterance.given for mention in span.mentions]
    return [
        *[0] * 13,
        utterance.asks,
        utterance.dangles,
        utterance.names_a_kind,
        utterance.pointer is not None,
        utterance.language == "zh",
        min(len(utterance.content), 6) / 3,
        min(len(utterance.given), 3) / 2,
        max((mention.score for mention in mentions if mention.things), default=0),
        max((mention.score for mention in mentions if not mention.things), default=0),
        *asked.max(axis=0, initial=0),
        *asked[own].max(axis=0, initial=0),
    ]


def _standing(node: Node, graph: Graph) -> list[float]:
    last = graph.history[-1].turn
    return [
        *(node.role is role for role in Role),
        *(min(node.age, 3) == age for age in range(4)),
        node.first_topic,
        min(len(node.turns), 4) / 4,
        node.age == 0 and last.focus in (node.referent.plan, Things(tuple(node.referent.things))),
        not node.source.turn.answered,
        node.referent.plan in spine(node.source.turn.plan or node.referent.plan),
    ]


def _nature(node: Node, likeness: Likeness) -> list[float]:
    each, nature = node.referent, likeness.nature(node.referent)
    return [
        *(each.type is type_ for type_ in (ValueType.THING, ValueType.TEXT, ValueType.DATE)),
        *(min(each.size, 3) == size for size in range(4)),
        isinstance(each.plan, All),
        math.log1p(len(nature.steps)) / 3,  # its degree in the memory's own graph
        _person(node, likeness),
        nature.place,
    ]


def _agreement(node: Node, utterance: Utterance, likeness: Likeness) -> list[float]:
    each, nature = node.referent, likeness.nature(node.referent)
    pointer = utterance.pointer.name if utterance.pointer else ""
    number = (pointer in PLURAL) - (pointer in SINGULAR)
    person = (pointer in PERSONAL) - (pointer in ("it", "its"))
    gender = likeness.gender(each) * (1 if pointer in ("she", "her") else -1) if person > 0 else 0
    mentions = [mention for span in utterance.given for mention in span.mentions]
    return [
        number * (1 if each.size != 1 else -1),
        person * (2 * _person(node, likeness) - 1),
        gender,
        2 * likeness.personal_name(each.name) - 1 if person > 0 and each.size == 1 else 0,
        (pointer == "there") * nature.place,
        any(each.size == 1 and each.things[:1] == list(m.things[:1]) != [] for m in mentions),
        any(mention.kind in each.kinds for mention in mentions),
    ]


def _person(node: Node, likeness: Likeness) -> float:
    """The answer to "who" is a person or a firm, whatever the data says of it."""
    return max(likeness.nature(node.referent).person, 0.7 * node.answers_who)


def _asked_again(node: Node, utterance: Utterance, asked: Floats, likeness: Likeness) -> float:
    """How far the turn asks what the node's own turn already asked of it."""
    plan, numbers = node.source.turn.plan, likeness.atlas.number
    if node.role is Role.ANSWER:
        return 0.0
    steps = [numbers[step] for step in parts_of_type(plan, Step) if step in numbers]
    said = utterance.stems(utterance.content)
    repeated = len(said.intersection(node.source.turn.stems)) / max(len(said), 1)
    return max(float(asked[steps, 0].max(initial=0)), repeated)
