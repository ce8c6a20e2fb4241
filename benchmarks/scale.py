"""Time questions and single facts on a large memory, beside MetaQA's graph alone (Linux only).

    python benchmarks/big_graph.py DATA big.tsv
    python benchmarks/load.py big.tsv --keep big.db --rows
    python benchmarks/scale.py DATA big.db [--questions 50] [--facts 20] [--search]

Each memory is opened in a process of its own. The facts that are added are removed again.
"""

import argparse
import gzip
import json
import random
import resource
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from askfacts import Memory
from askfacts.search.folder import CLUSTERS, Folder
from askfacts.store import SqliteStore


class Clock:
    def __init__(self) -> None:
        self._times: dict[str, list[tuple[float, float]]] = defaultdict(list)

    @contextmanager
    def timing(self, what: str) -> Iterator[None]:
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        self._times[what].append((time.process_time() - cpu, time.perf_counter() - wall))

    def report(self) -> None:
        for what, times in self._times.items():
            (cpu, wall), (slow, _) = 1000 * np.percentile(times, (50, 95), axis=0)
            print(
                f"  {what} ({len(times)}): median {cpu:,.1f} ms CPU ({wall:,.1f} wall), "
                f"95th percentile {slow:,.1f} ms CPU",
                flush=True,
            )


def questions_in(data: Path, count: int) -> list[dict]:
    """The first of the development questions of each number of hops."""
    found = []
    for hops in (1, 2, 3):
        with gzip.open(data / "metaqa" / f"{hops}hop" / "dev.jsonl.gz") as lines:
            found += map(json.loads, islice(lines, count))
    return found


def ask(db: Path, questions: list[dict]) -> None:
    clock, outcomes, most = Clock(), Counter(), 0
    with Memory(db) as memory:
        with clock.timing("the first question, with loading"):
            memory.ask("Who directed The Prowler?")
        for line in questions:
            with clock.timing("a question"):
                answer = memory.ask(line["question"])
            right = {str(each.value) for each in answer.answers} == set(line["answers"])
            outcomes["right" if right else answer.status.replace("answered", "wrong")] += 1
            status = Path("/proc/self/status").read_text()
            most = max(most, int(status.split("RssAnon:")[1].split()[0]))
    clock.report()
    print(f"  {dict(outcomes)}; at most {most * 1024 / 1e6:,.0f} MB, mapped files apart")


def change(db: Path, count: int) -> None:
    """Add facts of several sorts, one at a time, ask about the first sort, and take them back."""
    chance, clock, answered = random.Random(0), Clock(), 0
    with Memory(db) as memory, SqliteStore(db) as store:
        revision = store.revision()
        widest = sorted(store.schema().relations.values(), key=lambda relation: -relation.count)
        link = next(relation.key for relation in widest if relation.objects)
        things = store.totals(None, (), None).pairs
        memory.ask("Who directed The Prowler?")
        for number in range(count):
            one, other = (e.id for e in next(store.outlines(chance.sample(range(things), 2))))
            director, new = f"Quillon Vantreese {number}", f"m.1new{number}"
            sorts = {
                "a film's new director": [("The Prowler", "directed_by", director)],
                "a link in the largest relation": [(one, link, other)],
                "a new thing with a label": [(new, "label", director), (new, link, other)],
                "a fact of a new relation": [(one, "shelf", "upper left")],
            }
            for sort, facts in sorts.items():
                with clock.timing(f"add {sort}"):
                    memory.add(facts=facts)
                if facts[0][1] == "directed_by":
                    for turn in ("the question after that", "the same question again"):
                        with clock.timing(turn):
                            answer = memory.ask("Who directed The Prowler?")
                    answered += director in [each.value for each in answer.answers]
                with clock.timing("remove any of those"):
                    memory.remove(facts=facts)
        clock.report()
        print(f"  {answered} of {count} new directors were in the answer")
        if store.changes(revision) is None:
            print("  some change was derived afresh")


def search(db: Path) -> None:
    """Build the search index afresh, and search with it."""
    clock = Clock()
    Folder(db).drop(CLUSTERS)
    with Memory(db) as memory:
        with clock.timing("the first search, which builds the index"):
            memory.search("who directed Blade Runner")
        for text in ("Tom Hanks films", "release year of the matrix", "runner blade writer"):
            with clock.timing("a later search"):
                hits = memory.search(text)
            print(f"  {text}: {hits[0]}")
    clock.report()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    saved = sum(file.stat().st_size for file in Folder(db).path.iterdir())
    print(f"  peak memory {peak / 1e6:,.0f} MB; {saved / 1e6:,.0f} MB saved")


def apart(job: Callable[..., None], *arguments: object) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(job, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("db", type=Path)
    parser.add_argument("--questions", type=int, default=50, help="of each number of hops")
    parser.add_argument("--facts", type=int, default=20, help="of each sort")
    parser.add_argument("--search", action="store_true", help="also build the search index")
    given = parser.parse_args()
    if questions := questions_in(given.data, given.questions):
        with tempfile.TemporaryDirectory() as folder:
            with Memory(Path(folder, "metaqa.db")) as alone:
                alone.add(given.data / "metaqa" / "graph.tsv.gz")
            for db in (alone.path, given.db):
                print(db.name, flush=True)
                apart(ask, db, questions)
    if given.facts:
        apart(change, given.db, given.facts)
    if given.search:
        apart(search, given.db)


if __name__ == "__main__":
    main()
