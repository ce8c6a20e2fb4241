"""Score conversations by turn, with parts of the model taken away, and time follow-ups.

    python -m benchmarks.conversation DATA everyday [--work WORK]
    python -m benchmarks.conversation DATA convquestions|convmix [--limit 100]
    python -m benchmarks.conversation DATA time

DATA holds the public data sets. WORK is where `python -m training.dialog --stage ablate` has put
the retrained predictors. Every conversation goes on from the product's own answers.
"""

import argparse
import gzip
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from askfacts import Answer, Memory
from askfacts.citing import answer_of
from askfacts.dialog import Conversation, Listener
from askfacts.dialog.features import STANDING
from askfacts.dialog.history import Role
from askfacts.dialog.intents import Move
from askfacts.dialog.model import Model, load_model
from askfacts.dialog.network import Inputs, Predictor
from askfacts.evaluation import judge
from askfacts.reader import Reader, Verdict
from askfacts.reader.clues import Clues
from askfacts.store import SqliteStore
from askfacts.text import Encoder

ROLE, AGE, FIRST_TOPIC = (STANDING.start + at for at in (0, len(Role), len(Role) + 4))
Ask = Callable[[str], Answer]


class Fixed(Predictor):
    """Takes a follow-up to be about the node that a rule gives, if it can be read so."""

    def __init__(self, rule: Callable[[np.ndarray], np.ndarray]) -> None:
        self._rule = rule

    def predict(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        about = self._rule(inputs.owners @ inputs.nodes) * (inputs.moves == Move.ABOUT)
        scores = about + 0.05 * (inputs.moves == Move.NEW) + 1e-6
        chances = scores / scores.sum()
        return chances, (chances[:, None] @ inputs.owners)[:, 0]


def variants(work: Path | None) -> dict[str, Model | None]:
    full = load_model()
    last = Fixed(lambda nodes: nodes[..., ROLE + Role.ANSWER] * nodes[..., AGE])
    first = Fixed(lambda nodes: nodes[..., FIRST_TOPIC])
    plain = {name: np.zeros_like(weights) for name, weights in full.picker.items()}
    found = {
        "full": full,
        "no history": None,
        "always the last answer": replace(full, predictor=last, picker=plain),
        "always the first topic": replace(full, predictor=first, picker=plain),
    }
    if work:
        from training.dialog.ablations import ABLATIONS

        found |= {name: load_model(work / name, kind) for name, (kind, _) in ABLATIONS.items()}
    return found


class Rereader(Reader):
    """The variants mostly read the same rewrites, so each is read once."""

    def __init__(self, store: SqliteStore, encoder: Encoder) -> None:
        super().__init__(store, encoder)
        self.clues, self._verdicts = cache(self.clues), {}

    def read_clues(self, clues: Clues, min_confidence: float | None = None) -> Verdict:
        key = clues.question, tuple(clues.mentions), min_confidence
        if key not in self._verdicts:
            self._verdicts[key] = super().read_clues(clues, min_confidence)
        return self._verdicts[key]


def asker(own: Listener, model: Model | None, least: float | None) -> Ask:
    conversation = Conversation()

    def ask(question: str) -> Answer:
        if model is None:
            return answer_of(own.reader.read(question, least), own.store, 0)
        return answer_of(conversation.reply(own, question, least).verdict, own.store, 0)

    return ask


def lines(path: Path) -> list[str]:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return text.decode().rstrip("\n").split("\n")


def collections(data: Path, folder: Path) -> Iterator[tuple[Path, list[list[dict]]]]:
    for path in sorted((data / "everyday").glob("*.jsonl")):
        head, *cases = map(json.loads, lines(path))
        with Memory(file := folder / f"{path.stem}.db") as memory:
            memory.add(*(data / "userfiles" / name for name in head["files"]))
        yield file, [case["turns"] for case in cases if "turns" in case]


def everyday(arguments: argparse.Namespace, folder: Path) -> None:
    tallies, encoder = defaultdict(Counter), Encoder()
    for file, conversations in collections(arguments.data, folder):
        store = SqliteStore(file)
        reader = Rereader(store, encoder)
        for name, model in variants(arguments.work).items():
            listener = Listener(store, reader, model)
            for turns in conversations:
                ask, unspoilt = asker(listener, model, None), True
                for number, turn in enumerate(turns, 1):
                    outcome = judge(ask(turn["question"]), turn["answers"])
                    groups = [name] * (number > 1)
                    if name == "full":
                        groups += [f"turn {min(number, 5)}"]
                        groups += ["after right answers"] * (unspoilt and number > 1)
                    for group in groups:
                        tallies[group][outcome] += 1
                    unspoilt &= outcome == "right"
    for group, tally in sorted(tallies.items()):
        shares = (f"{each} {tally[each] / tally.total():.1%}" for each in ("right", "wrong"))
        print(f"{group:24} {tally.total():4} turns ", *shares)


def graph(arguments: argparse.Namespace, folder: Path) -> None:
    """Hits@1 on the follow-ups whose answer is one fact from the seed or an earlier answer."""
    data = arguments.data / arguments.task
    facts, named = [tuple(line.split("\t")) for line in lines(data / "graph.tsv.gz")], set()
    for key, name in (line.split("\t") for line in lines(data / "names.tsv.gz")):
        facts.append((key, "alias" if key in named else "label", name))
        named.add(key)
    with Memory(folder / "graph.db") as memory:
        memory.add(facts, name="graph")
    store = SqliteStore(folder / "graph.db")
    reader = Rereader(store, Encoder())
    every = [json.loads(line)["turns"] for line in lines(data / "test.jsonl.gz")]
    usable = [turns for turns in every if any(turn["hops"] == 1 for turn in turns[1:])]
    sample = Random(0).sample(usable, min(arguments.limit, len(usable)))
    for name, model in variants(None).items():
        listener, hits = Listener(store, reader, model), []
        for turns in sample if model else ():
            ask = asker(listener, model, 0)
            last = max(at for at, turn in enumerate(turns) if turn["hops"] == 1)
            for at, turn in enumerate(turns[: last + 1]):
                first = ask(turn["question"]).answers[:1]
                said = {
                    s for each in first for s in (each.id, str(each.value), str(each.value)[:4])
                }
                hits += [not said.isdisjoint(turn["answers"])] * (at > 0 and turn["hops"] == 1)
        if hits:
            print(f"{name:24} {len(hits):4} follow-ups  Hits@1 {mean(hits):.1%}")


def timing(arguments: argparse.Namespace, folder: Path) -> None:
    """CPU time with warm caches: the same conversations in a new chat, and in one 200 turns old."""
    seconds = defaultdict(list)
    for file, conversations in collections(arguments.data, folder):
        with Memory(file) as memory:
            questions = [[turn["question"] for turn in turns] for turns in conversations]
            old, every = memory.chat(), [question for own in questions for question in own]
            for at in range(200 if file.stem == arguments.old else len(every)):
                old.ask(every[at % len(every)])
            for own in questions:
                chats = {"new": memory.chat()} | (
                    {"old": old} if file.stem == arguments.old else {}
                )
                for age, chat in chats.items():
                    for number, question in enumerate(own, 1):
                        start = time.process_time()
                        chat.ask(question)
                        spent = time.process_time() - start
                        groups = ["follow-ups" if number > 1 else "first questions"]
                        if file.stem == arguments.old:
                            groups.append(f"{file.stem}, {groups[0]}, {age} chat")
                        groups += ["turn 5"] * (number == 5)
                        for group in groups if age == "new" else groups[1:2]:
                            seconds[group].append(spent)
            size = len(json.dumps(old.state()))
            print(f"{file.stem}: the state is {size:,} bytes")
    for group, own in sorted(seconds.items()):
        print(f"{group:40} {len(own):4} turns  {1000 * mean(own):.0f} ms")


def main() -> None:
    tasks = {"everyday": everyday, "convquestions": graph, "convmix": graph, "time": timing}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--limit", type=int, default=100, help="conversations to sample")
    parser.add_argument("--old", default="northwind", help="the collection to hold a long chat on")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tasks[arguments.task](arguments, Path(folder))


if __name__ == "__main__":
    main()
