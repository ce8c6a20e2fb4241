"""askfacts beside txtai, on MetaQA's graph. They take turns, so other load falls on both alike."""

import gzip
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.verbs.inputs import write_lines
from benchmarks.verbs.meter import Cost, Meter, middle, run
from benchmarks.verbs.ways import COMMAND

HOPS = (1, 2, 3)
QUESTIONS, EXAMPLES = 50, 500  # for each number of hops
STARTS = 3
TURN = 10  # questions
LEARNED = "askfacts after learn questions"
_CONTESTANT = Path(__file__).with_name("contestant.py")


def compare(data: Path, split: str, python: Path, index: Path | None) -> dict[str, Any]:
    """Each side's costs. With the `index` of an earlier run, txtai's adding is not timed."""
    graph, asked = data / "graph.tsv.gz", _lines(data, split, QUESTIONS)
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        sides = {
            "askfacts": [sys.executable, _CONTESTANT, "askfacts", scratch / "memory.db"],
            "txtai": [python, _CONTESTANT, "txtai", index or scratch / "index"],
        }
        found: dict[str, Any] = {side: {} for side in (*sides, LEARNED)}
        for side, command in sides.items():
            if not command[-1].exists():
                found[side]["add"] = run([*command, graph])[0]

        sides[LEARNED] = [*sides["askfacts"][:-1], scratch / "learned.db"]
        shutil.copyfile(sides["askfacts"][-1], sides[LEARNED][-1])
        examples = scratch / "examples.jsonl"
        write_lines(examples, _lines(data, "train", EXAMPLES))
        run([*COMMAND, "learn", "questions", examples, "--db", sides[LEARNED][-1]])

        starts: dict[str, list[Cost]] = {side: [] for side in sides}
        for line in asked[: 1 + STARTS]:
            for side, command in sides.items():
                with _answering(command) as ask:
                    starts[side].append(ask(line["question"])[0])
        for side, heard in _in_turns(sides, asked).items():
            costs, answers = zip(*heard, strict=True)
            found[side]["start"] = middle(starts[side][1:])  # the first fills the caches
            found[side]["question"] = middle(costs)
            found[side]["each"] = [cost.cpu for cost in costs]
            if side != "txtai":  # it finds sentences, and does not answer
                found[side]["right"] = sum(
                    set(map(str, given)) == set(line["answers"])
                    for given, line in zip(answers, asked, strict=True)
                )
    return found


def _lines(data: Path, split: str, count: int) -> list[dict[str, Any]]:
    lines = []
    for hops in HOPS:
        with gzip.open(data / f"{hops}hop" / f"{split}.jsonl.gz") as file:
            lines += islice(map(json.loads, file), count)
    return [{key: line[key] for key in ("question", "answers")} for line in lines]


def _in_turns(sides: dict[str, list], asked: list[dict[str, Any]]) -> dict[str, list]:
    heard: dict[str, list] = {side: [] for side in sides}
    with ExitStack() as running:
        asks = {side: running.enter_context(_answering(sides[side])) for side in sides}
        for ask in asks.values():
            ask("who directed Casablanca")
        for first in range(0, len(asked), TURN):
            for side, ask in asks.items():
                heard[side] += (ask(line["question"]) for line in asked[first : first + TURN])
    return heard


@contextmanager
def _answering(command: list) -> Iterator[Callable[[str], tuple[Cost, list]]]:
    began, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        meter = Meter(process.pid, began)

        def exchange(question: str) -> list:
            print(json.dumps(question), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield lambda question: meter.time(lambda: exchange(question))
