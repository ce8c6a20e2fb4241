"""The focal predictor: which earlier thing a turn is about, and what it does with it.

After Lan and Jiang (2021), but it also sees the current question. It is written once, against
`Backend`, so that NumPy answers and torch trains. Shapes use B for conversations, T turns, L words,
N nodes, K intents and D the width.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from askfacts.arrays import Array, Backend
from askfacts.dialog.graph import EDGES
from askfacts.dialog.intents import Hints, Move

D = 48
WORD = 24
TURN_WIDTH = 26
NODE_WIDTH = 44
CONVOLUTIONS = 2
_FAR = np.array([1e4], np.float32)  # a logit this far down has no weight


class Inputs(NamedTuple):
    words: Array  # (B, T, L) numbers in the vocabulary; the last turn is the current one
    said: Array  # (B, T, L) 1 or 0
    turns: Array  # (B, T, TURN_WIDTH): the shape of each answer, and of the current question
    present: Array  # (B, T) 1 or 0
    nodes: Array  # (B, N, NODE_WIDTH)
    sources: Array  # (B, N, T) one-hot: the last turn that spoke of each node
    edges: Array  # (B, N, N, edge types): counts, into the first node from the second
    owners: Array  # (B, K, N) one-hot: each intent's node; all 0 for padding
    moves: Array  # (B, K)
    hints: Array  # (B, K, len(Hints))


def shapes(vocabulary: int) -> dict[str, tuple[int, ...]]:
    """Every weight. A linear layer is (outputs, inputs), and has a `.bias` beside it."""
    linear = {
        "window": (D + 1, 3 * WORD),
        "turn": (D, 2 * D + TURN_WIDTH),
        "history": (2 * D, 2 * D),
        "context": (D, 2 * D),
        "node": (D, NODE_WIDTH + D),
        "gate": (D, D),
        "edge": (len(EDGES), D),
        "intent": (D, 2 * D + len(Hints._fields)),
        "score": (1, D),
        "direct": (len(Move), NODE_WIDTH + len(Hints._fields)),
    }
    linear |= {f"{layer} convolve": (D, D) for layer in range(CONVOLUTIONS)}
    tables = {"words": (vocabulary, WORD), "moves": (len(Move), D)}
    return {**linear, **tables, **{f"{name}.bias": shape[:1] for name, shape in linear.items()}}


class Predictor:
    def __init__(self, weights: Mapping[str, Array], backend: Backend) -> None:
        self.weights, self.xp = weights, backend

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        """The (B, K) probability of each intent, and the (B, N) focal distribution."""
        xp = self.xp
        turns = self._turns(inputs)
        history = self._history(turns, inputs.present)
        context = xp.relu(self._linear("context", xp.join([history, turns[:, -1]])))[:, None]
        own = xp.join([inputs.nodes * 2, xp.drop(inputs.sources @ turns, 0.3)])
        nodes = xp.relu(self._linear("node", own) + self._linear("gate", context))
        nodes = self._convolved(nodes, inputs.edges, context)

        chosen = inputs.owners @ nodes
        move = xp.take(self.weights["moves"], inputs.moves)
        joined = xp.join([chosen, context * (1 + move), inputs.hints])
        hidden = xp.relu(self._linear("intent", xp.drop(joined, 0.1)) + move)
        # A linear path beside the hidden one, so that plain agreement counts in any wording.
        direct = self._linear("direct", xp.join([inputs.owners @ inputs.nodes, inputs.hints]))
        by_move = xp.take(xp.constant(np.eye(len(Move), dtype=np.float32)), inputs.moves)
        scores = self._linear("score", hidden)[..., 0] + 2 * (direct * by_move).sum(-1)
        chances = xp.softmax(scores + (inputs.owners.sum(-1) - 1) * 1e4)
        return chances, (chances[:, None] @ inputs.owners)[:, 0]

    def _turns(self, inputs: Inputs) -> Array:
        """(B, T, D): the first level of the history encoder, over each turn's words."""
        xp, said = self.xp, inputs.said[..., None]
        words = xp.drop(xp.take(self.weights["words"], inputs.words) * 4, 0.15) * said
        edge = words[:, :, :1] * 0
        window = [xp.join([edge, words[:, :, :-1]], 2), words, xp.join([words[:, :, 1:], edge], 2)]
        seen = self._linear("window", xp.join(window))
        attention = xp.softmax(seen[..., D] + (inputs.said - 1) * 1e4)[..., None]
        seen = xp.relu(seen[..., :D]) * said
        pooled = [(attention * seen).sum(2), seen.sum(2) * 0.15, inputs.turns * 2]
        return xp.relu(self._linear("turn", xp.join(pooled)))

    def _history(self, turns: Array, present: Array) -> Array:
        """(B, D): the second level, a gated recurrence over the earlier turns."""
        state = turns[:, 0] * 0
        for at in range(turns.shape[1] - 1):
            parts = self._linear("history", self.xp.join([state, turns[:, at]]))
            update = self.xp.sigmoid(parts[:, :D]) * present[:, at, None]
            state = state + update * (2 * self.xp.sigmoid(parts[:, D:]) - 1 - state)
        return self.xp.drop(state, 0.2)

    def _convolved(self, nodes: Array, edges: Array, context: Array) -> Array:
        """a_ij = softmax_j Σ_k A_ijk (w_k · c), over real edges; h_i += ReLU(Σ_j a_ij W h_j)."""
        logits = (edges * self._linear("edge", context)[:, None]).sum(-1)
        attention = self.xp.softmax(logits - (edges.sum(-1) == 0) * self.xp.constant(_FAR))
        for layer in range(CONVOLUTIONS):
            nodes = nodes + self.xp.relu(attention @ self._linear(f"{layer} convolve", nodes))
        return nodes

    def _linear(self, name: str, x: Array) -> Array:
        return self.xp.linear(x, self.weights[name], self.weights[f"{name}.bias"])
