"""For each question, the right plan and the wrong ones that a network finds likeliest, in words."""

import json
from pathlib import Path
from random import Random
from typing import NamedTuple

from askfacts.facts import Undecided
from askfacts.plans import Executor
from askfacts.reader.judge import answer_key, run_all
from askfacts.reader.model import load_model
from askfacts.reader.proofreading import statement
from askfacts.reader.refining import with_names
from training.reader.assess import right_answers
from training.reader.prepare import MOST_TOKENS, opened

QUESTIONS = {"written": 1000, "spider": 50, "relations": 70}  # at most, from one collection
MOST_WRONG = 4
# A network is sure of what it was trained on, so its rivals there are looked for further down.
REACH = 8.0


class Contrast(NamedTuple):
    question: str
    right: str | None  # none if the collection cannot answer
    wrong: list[str]
    chances: list[float]  # that the network gave each of the wrong ones


def contrasts(origin: str, name: str, data: Path, work: Path) -> list[Contrast]:
    """Kept in WORK, as they stay good for any later network."""
    path = work / "contrasts" / f"{origin}-{name}.json"
    if not path.exists():
        found = _found(origin, name, data, work) if origin in QUESTIONS else []
        path.parent.mkdir(exist_ok=True)
        path.with_suffix(".partial").write_text(json.dumps(found, ensure_ascii=False), "utf-8")
        path.with_suffix(".partial").replace(path)
    return [Contrast(*each) for each in json.loads(path.read_text("utf-8"))]


def _found(origin: str, name: str, data: Path, work: Path) -> list[Contrast]:
    collection, proposer = opened(origin, name, data, work)
    model, store = load_model(work / "weights"), collection.store
    found, count = [], min(QUESTIONS[origin], len(collection.examples))
    for example in Random(name).sample(collection.examples, count):
        clues, executor = proposer.clues(example.question), Executor(store)
        if not 0 < len(clues.tokens) <= MOST_TOKENS:
            continue
        try:
            candidates = run_all(proposer.propose(clues, model, REACH), executor, REACH)
            keys = right_answers(example, executor)
        except Undecided:
            continue
        wrong = [c for c in candidates if answer_key(c.result, store) not in keys][:MOST_WRONG]
        right = [with_names(plan, executor) for plan in example.plans[:1]]
        if wrong:
            found.append(
                Contrast(
                    example.question,
                    next((statement(plan, executor.run(plan), store) for plan in right), None),
                    [statement(c.proposal.plan, c.result, store) for c in wrong],
                    [c.chance for c in wrong],
                )
            )
    return found
