from pathlib import Path

import numpy as np
import pytest

from askfacts.reader.model import load_model, stack
from askfacts.reader.network import Network
from training import corpora
from training.generated import compose, phrasebook
from training.reader import lessons
from training.reader.prepare import lessons_path, opened, prepare

NO_DATA = Path("nowhere")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


def test_composed_questions_are_the_same_each_time_and_in_both_languages():
    store = corpora.load("written", "biz-gym-club", NO_DATA).store
    sorts, faults = phrasebook.load("biz-gym-club", store)
    assert faults == []
    first, second = (compose("seed", store, sorts, 3) for _ in range(2))
    assert first == second
    assert {phrasebook.is_chinese(example.question) for example in first} == {True, False}


@pytest.mark.parametrize("origin", ["written", "composed", "restated"])
def test_the_grammar_can_build_nearly_every_plan(origin, work):
    tally = prepare(origin, "graph-novels", NO_DATA, work)
    assert tally["taught"] > 0.9 * tally.total() > 100


def test_torch_and_numpy_compute_the_same_network(work):
    torch = pytest.importorskip("torch")
    from askfacts.learn.backend import TorchBackend

    _, proposer = opened("written", "graph-novels", NO_DATA, work)
    model = load_model()
    features = proposer.propose(proposer.clues("Who wrote Low Tide?"), model).features
    inputs = stack([features], proposer.describer.glossary.vectors, model.vocabulary)
    ours, backend = model.networks[0], TorchBackend()
    backend.training = False
    theirs = Network({name: torch.from_numpy(w) for name, w in ours.weights.items()}, backend)
    expected = ours.view(*ours.read(inputs))
    found = theirs.view(*theirs.read(type(inputs)(*map(torch.from_numpy, inputs))))
    for a, b in zip(expected, found, strict=True):
        np.testing.assert_allclose(a, b.numpy(), atol=1e-3)


def test_training_lowers_the_loss(work):
    torch = pytest.importorskip("torch")
    from askfacts.learn.backend import TorchBackend
    from askfacts.reader.model import load_arrays
    from training.reader.fit import fit, losses

    prepare("written", "biz-gym-club", NO_DATA, work)
    taught, vectors = lessons.load(lessons_path(work, "written", "biz-gym-club"), 0)

    def loss_after(epochs, start=None):
        fit({"written": taught}, {}, vectors, {}, epochs, 0, work / "network.npz", start)
        weights = {n: torch.from_numpy(w) for n, w in load_arrays(work / "network.npz").items()}
        return losses(Network(weights, TorchBackend()), taught[:64], vectors, {})[0].mean()

    first = loss_after(1)
    assert loss_after(8) < 0.7 * first
    assert loss_after(1, work / "network.npz") < 0.7 * first
