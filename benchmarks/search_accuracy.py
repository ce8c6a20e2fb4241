"""SimpleQuestions with name matching switched off: the nearest key alone gives the answer.

    python -m benchmarks.search_accuracy DATA sq.db [--split test] [--limit N]

A question is right if that key has its subject and relation. The memory is made and trained on the
first run, and `search_speed` uses it too.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from askfacts import Memory
from askfacts.facts import Step
from askfacts.learn.retrieval import Example, learn_retrieval
from askfacts.search.clusters import Effort
from askfacts.search.folder import Folder
from askfacts.search.index import Index
from askfacts.search.keys import Keys, step_of
from askfacts.search.learned import TOPIC, load_learned
from askfacts.search.rows import Rows, read_rows
from askfacts.search.steps import Steps, Worths
from askfacts.store import SqliteStore
from askfacts.text import Encoder

# Far less than `search` spends, which would read a third of so small a memory.
LEAN = Effort(4000, 8000, 140)


def lines_of(data, name):
    with gzip.open(data / "simplequestions" / name, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n") for line in file]


def examples_of(data, split):
    rows = map(json.loads, lines_of(data, f"{split}.jsonl.gz"))
    return [Example(row["question"], row["topic"][0], Step(row["path"][0])) for row in rows]


def make(data, path):
    triples, named = [tuple(line.split("\t")) for line in lines_of(data, "graph.tsv.gz")], set()
    for thing, name in (line.split("\t") for line in lines_of(data, "names.tsv.gz")):
        triples.append((thing, "alias" if thing in named else "label", name))
        named.add(thing)
    with Memory(path) as memory:
        memory.add(triples, name="simplequestions")


def exact(store, keys, questions):
    relations = store.schema().relations
    rows = Rows.joined([own for _, own in read_rows(store, keys, [*relations])])
    vectors = rows.vectors(keys, np.arange(len(rows.things)))
    steps = Steps(keys.steps([*relations.values()]))
    for first in range(0, len(questions), 200):
        probes = [keys.probe(question) for question in questions[first : first + 200]]
        for probe, names in zip(
            probes, np.array([p.name for p in probes]) @ vectors.T, strict=True
        ):
            by_step, most = Worths(steps, probe.step), (steps.vectors @ probe.step).max()
            # No row that is left out could beat the best-named one.
            bar = rows.nearest(names.argmax()[None], names.max()[None], by_step, 1).scores[0]
            hopeful = np.flatnonzero(names + most >= bar - 1e-3)
            found = rows.nearest(hopeful, names[hopeful], by_step, 1)
            yield found.things[0], step_of(found.steps[0], [*relations])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("memory", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--untrained", action="store_true")
    options = parser.parse_args()
    if not options.memory.exists():
        make(options.data, options.memory)
    store, encoder = SqliteStore(options.memory), Encoder()
    if not store.kept_revision(TOPIC):
        start = time.process_time()
        count = learn_retrieval(store, encoder, examples_of(options.data, "train"))
        print(f"trained on {count:,} questions in {time.process_time() - start:.0f} s of CPU")
    examples = examples_of(options.data, options.split)[: options.limit]
    questions, things = [e.question for e in examples], store.identify([e.thing for e in examples])

    def show(title, found):
        right = [
            own == (things.get(e.thing), e.step) for e, own in zip(examples, found, strict=True)
        ]
        print(f"{title:42}{np.mean(right):.2%} of {len(right):,}")

    def clustered(keys, effort):
        index = Index(store, keys, Folder(None))
        return (index.nearest(question, 1, effort=effort)[0][:2] for question in questions)

    learned = Keys(encoder, load_learned(store, encoder))
    if options.untrained:
        show("before learning, exact", exact(store, Keys(encoder), questions))
    show("after learning, exact", exact(store, learned, questions))
    show("after learning, clustered", clustered(learned, LEAN))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
