"""Train the judge on schemas the networks have not seen, where they err as they will in use."""

from pathlib import Path
from random import Random

import numpy as np
import torch

from askfacts.facts import Undecided
from askfacts.learn.backend import TorchBackend
from askfacts.plans import Executor
from askfacts.reader.judge import answer_key, run_all, signs, weigh
from askfacts.reader.model import load_model
from askfacts.reader.reading import MOST_TOKENS
from askfacts.reader.search import MOST_PLANS
from training.reader.assess import right_answers
from training.reader.decoys import with_decoys
from training.reader.prepare import DECOYED, opened
from training.reader.weights import save_weights, starting_weights

HIDDEN = 32
QUESTIONS = {"written": 180, "spider": 30, "relations": 15}  # at most, from one collection
# The evidence for each candidate answer, and which is right: their count stands for none.
Trial = tuple[np.ndarray, int]


def trials(origin: str, name: str, data: Path, work: Path) -> list[Trial]:
    collection, proposer = opened(origin, name, data, work)
    model, store = load_model(work / "weights"), collection.store
    random = Random(name)
    examples = random.sample(collection.examples, min(QUESTIONS[origin], len(collection.examples)))
    found = []
    for example in examples:
        clues, executor = proposer.clues(example.question), Executor(store)
        if not 0 < len(clues.tokens) <= MOST_TOKENS:
            continue
        if random.random() < DECOYED:
            clues = with_decoys(clues, random)
        proposals = proposer.propose(clues, model)
        try:
            candidates = run_all(proposals, executor)
            right = right_answers(example, executor)
        except Undecided:
            continue
        if candidates:
            hits = [answer_key(candidate.result, store) in right for candidate in candidates]
            found.append(
                (signs(proposals, candidates, model.vocabulary), [*hits, True].index(True))
            )
    return found


def fit_judge(found: list[Trial], path: Path) -> None:
    torch.manual_seed(0)
    width = found[0][0].shape[1]
    evidence = torch.zeros(len(found), MOST_PLANS, width)
    absent = torch.ones(len(found), MOST_PLANS, dtype=torch.bool)
    for i, (rows, _) in enumerate(found):
        evidence[i, : len(rows)], absent[i, : len(rows)] = torch.from_numpy(rows), False
    right = torch.tensor([MOST_PLANS if at == len(rows) else at for rows, at in found])
    sizes = {"hidden": (HIDDEN, width), "odds": (1, width + HIDDEN)}
    weights = starting_weights(sizes | {f"{name}.bias": size[:1] for name, size in sizes.items()})
    optimiser, xp = torch.optim.Adam(weights.values(), 0.01), TorchBackend()
    steps = 1500
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / steps)
        batch = torch.randint(len(found), (512,))
        odds = weigh(weights, xp, evidence[batch]).masked_fill(absent[batch], -1e4)
        loss = torch.nn.functional.cross_entropy(
            torch.nn.functional.pad(odds, (0, 1)), right[batch]
        )
        penalty = weights["hidden"].square().sum() + weights["odds"].square().sum()
        optimiser.zero_grad()
        (loss + 2 / len(found) * penalty).backward()
        optimiser.step()
    save_weights(path, weights)
