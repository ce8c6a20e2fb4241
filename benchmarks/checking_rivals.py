"""Plain R-MeN, its two ablations, and PyKEEN's TransE and ComplEx, each trained for as long.

    pip install pykeen
    python -m benchmarks.checking_rivals SET --seconds 30

Each sees the graph alone, on one thread. A threshold for each relation is chosen on the dev split.
SET is as for benchmarks/checking.py.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from pykeen import losses, models, training, triples

from askfacts.learn.facts.embedding import Schedule, Trainer
from askfacts.learn.stacking import seeded
from askfacts.verify.embedding import NETWORK
from askfacts.verify.graph import Triples
from askfacts.verify.rmen import RMeN
from benchmarks.checking import graph_of, labelled

Scorer = Callable[[Triples], np.ndarray]


def rmen(network: RMeN, facts: Triples, sizes: tuple[int, int], seconds: float) -> Scorer:
    """With no text. A trial tells how many steps fit in the time."""
    keys, blank = np.arange(sizes[0]), np.zeros((sizes[0], 1), np.float32)
    trial = Schedule(starting_steps=40, steps=20, batch=512, forgetting=0)
    with seeded(0) as random:
        for _ in range(2):  # the first also warms torch up
            start = time.process_time()
            Trainer(facts, sizes[1], blank, trial, random, network).train(keys)
        times = seconds / (time.process_time() - start)
        schedule = replace(trial, starting_steps=int(40 * times), steps=int(20 * times))
        model = Trainer(facts, sizes[1], blank, schedule, random, network).train(keys)
    vectors = model.vectors(keys, blank)
    return lambda t: model.features(vectors[t.subjects], t.relations, vectors[t.objects], network)[
        "rmen"
    ]


def pykeen(name: str, facts: Triples, sizes: tuple[int, int], seconds: float) -> Scorer:
    mapped = torch.from_numpy(np.stack(facts, axis=1))
    factory = triples.CoreTriplesFactory.create(mapped, *sizes)
    loss = losses.NSSALoss(margin=6.0) if name == "TransE" else losses.CrossEntropyLoss()
    options = {"entity_initializer": "xavier_normal", "relation_initializer": "xavier_normal"}
    model = getattr(models, name)(
        triples_factory=factory,
        embedding_dim=64,
        loss=loss,
        random_seed=0,
        **(options if name == "ComplEx" else {}),
    )
    loop = training.SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=torch.optim.Adam(model.parameters(), 0.01),
        negative_sampler="bernoulli",
        negative_sampler_kwargs={"num_negs_per_pos": 8},
        automatic_memory_optimization=False,
    )
    start = time.process_time()
    train = partial(loop.train, factory, batch_size=1024, use_tqdm=False, pin_memory=False)
    train(num_epochs=3)
    epochs = int(3 * seconds / (time.process_time() - start))
    if epochs > 3:
        train(num_epochs=epochs, continue_training=True)
    return lambda t: model.predict_hrt(torch.from_numpy(np.stack(t, axis=1))).detach().numpy()[:, 0]


def threshold(scores: np.ndarray, truths: np.ndarray) -> float:
    """The cut that gets the most right."""
    order = scores.argsort()
    gains = np.r_[0, np.where(truths[order], -1, 1).cumsum()]
    edges = np.r_[-np.inf, (scores[order][1:] + scores[order][:-1]) / 2, np.inf]
    return float(edges[gains.argmax()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", type=Path)
    parser.add_argument("--seconds", type=float, default=30, help="of CPU time, for each model")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--only", default="", help="the models whose names hold this")
    args = parser.parse_args()
    torch.set_num_threads(1)
    (dev, dev_truths), (test, truths) = (labelled(args.set, s) for s in ("dev", args.split))
    parts = [sorted(set(graph_of(args.set))), dev, test]
    every = np.array([triple for part in parts for triple in part])
    things, ends = np.unique(every[:, ::2], return_inverse=True)
    names, relations = np.unique(every[:, 1], return_inverse=True)
    cuts = np.cumsum([len(part) for part in parts])[:-1]
    numbered = np.split(np.c_[ends[:, 0], relations, ends[:, 1]], cuts)
    facts, dev, test = (Triples(*part.T.copy()) for part in numbered)
    trainers = {
        "R-MeN": partial(rmen, NETWORK),
        "R-MeN, no positions": partial(rmen, replace(NETWORK, positions=False)),
        "R-MeN, no memory": partial(rmen, replace(NETWORK, memory=False)),
        "PyKEEN TransE": partial(pykeen, "TransE"),
        "PyKEEN ComplEx": partial(pykeen, "ComplEx"),
    }
    for name, train in trainers.items():
        if args.only not in name:
            continue
        start = time.process_time()
        score = train(facts, (len(things), len(names)), args.seconds)
        spent, dev_scores = time.process_time() - start, score(dev)
        bars = np.full(len(names), threshold(dev_scores, dev_truths))
        for relation in np.unique(dev.relations):
            at = dev.relations == relation
            bars[relation] = threshold(dev_scores[at], dev_truths[at])
        accuracy = np.mean((score(test) > bars[test.relations]) == truths)
        print(f"{name:22}{accuracy:.1%}  {spent:.0f} s", flush=True)


if __name__ == "__main__":
    main()
