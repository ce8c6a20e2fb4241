"""Score a reader on collections that it has not seen."""

from collections import Counter
from collections.abc import Hashable
from pathlib import Path
from random import Random

from askfacts.plans import Executor, describe
from askfacts.reader import Reader
from askfacts.reader.judge import answer_key
from askfacts.reader.model import load_model
from askfacts.reader.refining import with_names
from training.corpora import Example
from training.reader.prepare import opened

QUESTIONS = {"written": 60, "spider": 25, "relations": 10}  # at most, from one collection


def right_answers(example: Example, executor: Executor) -> set[Hashable]:
    results = (executor.run(with_names(plan, executor)) for plan in example.plans)
    return {answer_key(result, executor.store) for result in results}


def assess(origin: str, name: str, data: Path, work: Path) -> tuple[Counter[str], list[str]]:
    """Counts of each outcome, and a line for each miss."""
    collection, proposer = opened(origin, name, data, work)
    store, examples = collection.store, collection.examples
    reader = Reader(store, proposer.encoder, load_model(work / "weights"))
    tally: Counter[str] = Counter()
    misses = []
    for example in Random(name).sample(examples, min(QUESTIONS[origin], len(examples))):
        verdict = reader.read(example.question)
        right = right_answers(example, verdict.executor)
        hits = [answer_key(reading.result, store) in right for reading in verdict.readings]
        if verdict.status == "answered":
            outcome = "right" if hits[0] else "wrong"
        else:
            outcome = "declined" if right else "right"
        tally.update(["asked", outcome])
        tally.update({"answerable": bool(right), "first": any(hits[:1]), "proposed": any(hits)})
        if outcome != "right":
            ours = [f"{describe(r.plan, store)} ({r.confidence:.2f})" for r in verdict.readings[:1]]
            theirs = [describe(plan, store) for plan in example.plans[:1]]
            misses.append(f"{outcome} {name}: {example.question}\n  read {ours}\n  want {theirs}")
    return tally, misses
