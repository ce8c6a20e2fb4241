"""Score a reader on collections that it has not seen."""

from collections import Counter
from pathlib import Path
from random import Random

from askfacts.plans import describe
from askfacts.reader import Reader
from askfacts.reader.judge import answer_key
from askfacts.reader.model import load_model
from training.reader.prepare import opened

QUESTIONS = {"written": 80, "spider": 25, "relations": 10}  # at most, from one collection


def assess(origin: str, name: str, data: Path, work: Path) -> tuple[Counter[str], list[str]]:
    """Counts of each outcome, and a line for each miss."""
    collection, proposer = opened(origin, name, data, work)
    store, examples = collection.store, collection.examples
    reader = Reader(store, proposer.encoder, load_model(work / "weights"))
    tally: Counter[str] = Counter()
    misses = []
    for example in Random(name).sample(examples, min(QUESTIONS[origin], len(examples))):
        verdict = reader.read(example.question)
        right = {answer_key(verdict.executor.run(plan), store) for plan in example.plans}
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
