from dataclasses import replace

import numpy as np
import pytest
import torch

from askfacts import AskFactsError, Memory
from askfacts.learn.facts import forest as growing
from askfacts.learn.facts.errors import subject_chances
from askfacts.learn.stacking import TorchOperations, trainable
from askfacts.store import SqliteStore
from askfacts.text import Encoder
from askfacts.verify.evidence import Evidence
from askfacts.verify.forest import Forest, with_odds
from askfacts.verify.graph import Graph, Triples
from askfacts.verify.meanings import Meanings
from askfacts.verify.model import folds_of
from askfacts.verify.packing import distrusting, pack, unpack
from askfacts.verify.rmen import NUMPY, RMeN
from askfacts.verify.stack import Stack

SMALL = RMeN(inputs=6, heads=2, head_size=4, filters=5)


def by_the_paper(network, weights, triple):
    """One triple, with torch's own attention, layer norm and convolution."""
    functional = torch.nn.functional

    def linear(name, x):
        return functional.linear(x, weights[name], weights[f"{name} bias"])

    def norm(name, x):
        return functional.layer_norm(
            x, x.shape[-1:], weights[f"{name} gain"], weights[f"{name} shift"]
        )

    def heads(x):
        return x.reshape(len(x), network.heads, -1).transpose(0, 1)

    memory, outputs = torch.eye(network.slots, network.width), []
    for vector, position in zip(triple, weights["positions"], strict=True):
        x = linear("input", vector + position)[None]
        keys, values = linear("key and value", torch.cat([memory, x])).chunk(2, dim=1)
        read = functional.scaled_dot_product_attention(
            *map(heads, (linear("query", memory), keys, values))
        )
        attended = norm("attended", memory + read.transpose(0, 1).flatten(1))
        proposed = norm("thought", attended + linear("layer 1", linear("layer 0", attended).relu()))
        forget, admit = (linear("input gates", x) + linear("memory gates", memory.tanh())).chunk(
            2, 1
        )
        memory = (forget + 1).sigmoid() * memory + admit.sigmoid() * proposed.tanh()
        outputs.append(memory.flatten())
    image = torch.stack(outputs, dim=1)[None, None]
    maps = functional.conv2d(image, weights["filters"][:, None, None], weights["filters bias"])
    return linear("score", maps.relu().amax(dim=(0, 2, 3))).item()


def inputs_for(network):
    rng = np.random.default_rng(0)
    weights = {
        n: w + 0.2 * rng.standard_normal(w.shape, np.float32) for n, w in network.start(rng).items()
    }
    return weights, list(rng.standard_normal((3, 7, network.inputs), np.float32))


@pytest.mark.parametrize("slots", [1, 3])
def test_rmen_follows_the_paper_in_numpy_and_in_torch(slots):
    network, xp = replace(SMALL, slots=slots), TorchOperations()
    xp.training = False
    weights, triple = inputs_for(network)
    tensors = [torch.from_numpy(part) for part in triple]
    wanted = [by_the_paper(network, trainable(weights), one) for one in zip(*tensors, strict=True)]
    assert network.score(NUMPY, weights, triple) == pytest.approx(wanted, abs=1e-4)
    assert network.score(xp, trainable(weights), tensors).tolist() == pytest.approx(
        wanted, abs=1e-4
    )


@pytest.mark.parametrize(("switch", "weight"), [("positions", "positions"), ("memory", "query")])
def test_an_ablation_leaves_its_part_out(switch, weight):
    weights, triple = inputs_for(SMALL)
    changed = weights | {weight: -weights[weight]}
    for network, same in ((SMALL, False), (replace(SMALL, **{switch: False}), True)):
        assert np.allclose(*(network.score(NUMPY, w, triple) for w in (weights, changed))) == same


def test_bernoulli_sampling_replaces_the_end_that_is_one():
    one_to_three = Triples(np.array([0, 0, 0]), np.array([0, 0, 0]), np.array([1, 2, 3]))
    assert subject_chances(one_to_three, 1) == pytest.approx([0.75])


def read(path, facts):
    with Memory(path) as memory:
        memory.add(facts, name="graph")
    with SqliteStore(path) as store:
        return Graph.read(store)


@pytest.mark.parametrize("seed", range(3))
def test_a_hidden_fact_leaves_no_trace_in_the_evidence(tmp_path, seed):
    """Its evidence is the same whichever object it had."""
    rng = np.random.default_rng(seed)
    draws = rng.integers(25, size=(200, 3)).tolist()
    facts = [(f"e{s}", f"r{r % 4}", f"e{o}") for s, r, o in draws if s != 0 or r % 4]
    found = []
    for end in ("e1", "e2"):
        graph = read(tmp_path / f"{end}.db", [*facts, ("e0", "r0", end)])
        number = {each.text: at for at, each in enumerate(graph.nodes.ends)}
        hidden = (graph.facts.subjects == number["e0"]) & (graph.facts.relations == 0)
        meanings = np.random.default_rng(0).standard_normal((len(graph.nodes), 8), np.float32)
        claim = Triples(*np.array([[number["e0"]], [0], [number["e1"]]]))
        found.append(Evidence(graph, meanings, hidden).gather(graph.nodes, meanings, claim))
    assert hidden.sum() == 1
    np.testing.assert_equal(*found)


def test_entailed_facts_are_not_judged_and_both_directions_share_a_fold(tmp_path):
    facts = [(f"p{n}", "parent", f"p{n + 1}") for n in range(30)] + [("p40", "child", "p41")]
    graph = read(tmp_path / "family.db", facts)
    assert graph.facts.size == len(facts)
    folds = folds_of(graph.nodes, graph.facts)
    assert len(set(folds)) > 1
    assert (folds == folds_of(graph.nodes, Triples(*graph.facts[::-1]))).all()


def test_another_encoder_is_noticed():
    encoder = Encoder()
    meanings = Meanings.learn(["tea", "coffee", "bread"], encoder)
    assert meanings.of(["cake", ""], encoder).any(axis=1).tolist() == [True, False]
    with pytest.raises(AskFactsError, match="another encoder"):
        replace(meanings, probe=meanings.probe[::-1]).of(["cake"], encoder)


@pytest.mark.parametrize(
    "fault", [{"centre": np.zeros(3)}, {"scale": np.full(2, np.nan)}, {"weights": {}}]
)
def test_a_foreign_model_with_a_good_checksum_is_refused(fault):
    features, groups = {"a": np.arange(4.0), "b": np.arange(4.0) % 2}, np.zeros(4, int)
    stack = Stack.untrained(features, 1, 2, 4, np.random.default_rng(0))
    assert (
        unpack(Stack, pack(stack)).logits(features, groups) == stack.logits(features, groups)
    ).all()
    with pytest.raises(AskFactsError, match="damaged"), distrusting("it", "learn again"):
        unpack(Stack, pack(replace(stack, **fault))).logits(features, groups)


def test_stored_trees_predict_as_scikit_learn_does(monkeypatch):
    rng, boosters = np.random.default_rng(0), []
    inputs, relations = rng.standard_normal((300, 6), np.float32), rng.integers(3, size=300)
    truths = (inputs[:, 0] * inputs[:, 1] > 0) | (relations == 2)
    fit = growing.GradientBoostingClassifier.fit
    monkeypatch.setattr(
        growing.GradientBoostingClassifier, "fit", lambda *a: boosters.append(a[0]) or fit(*a)
    )
    forest = unpack(Forest, pack(growing.grow(inputs, relations, truths, 3)))
    wanted = boosters[0].decision_function(with_odds(inputs, forest.odds[relations]))
    assert forest.logits(inputs, relations) == pytest.approx(wanted)
