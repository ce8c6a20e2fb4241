"""How well `search` finds facts in small memories.

    python -m benchmarks.search_tables DATA [--split test] [--plain] [--misses]

"lookups" are the one-step questions of training/written, whose right facts are their plans'
evidence. "meaning" is search_queries.txt. `--plain` ranks instead by the cosine between the text
and each whole fact as a sentence.
"""

import argparse
import re
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from askfacts import formats
from askfacts.citing import cite
from askfacts.demo import WORLD
from askfacts.facts import Fact, Step
from askfacts.plans import Executor
from askfacts.search.searcher import Searcher
from askfacts.text import Encoder
from training.catalogue import Catalogue
from training.corpora import written
from training.corpora.collection import ingested

ONE_STEP = re.compile(r'T\("[^"]*"\)\.\w+|\w+\.where\(\w+ == "[^"]*"\)')
COLLECTIONS = 30  # of each split


def spelt(fact):
    return f"{fact.subject} → {fact.relation} → {fact.object}"


def store_of(name, data):
    if name in written.names():
        return written.read(written.FOLDER / f"{name}.txt").store()
    path = WORLD if name == "demo" else data / name
    files = sorted(path.glob("*.csv")) if path.is_dir() else [path]
    return ingested({str(file): formats.read(file) for file in files})


def by_meaning(data, half):
    text = Path(__file__).with_name("search_queries.txt").read_text("utf-8")
    for section in text.split("\n## ")[1:]:
        name, *lines = section.strip().split("\n")
        pairs = [line.split(" | ") for line in lines[half::2]]
        yield store_of(name, data), [(q, re.compile(pattern).search) for q, pattern in pairs]


def lookups(half):
    names = [name for name in written.names() if name.startswith(("biz", "own", "ref", "graph"))]
    for name in names[half::4][:COLLECTIONS]:
        collection = written.read(written.FOLDER / f"{name}.txt")
        store, cases = collection.store(), []
        for entry in collection.entries:
            if ONE_STEP.fullmatch(entry.notation):
                (plan,) = written.plans_of(entry, Catalogue(store))
                right = set(map(spelt, cite(Executor(store).evidence(plan, 100)[0], store)))
                cases += [(question, right.__contains__) for question in entry.questions if right]
        yield store, cases


def plain_search(store, encoder):
    keys = store.schema().relations
    facts = cite([Fact(s, k, o) for k in keys for s, o in store.follow(None, Step(k))], store)
    vectors = encoder.encode([f"{f.subject} {f.relation} {f.object}" for f in facts])
    return lambda text: [facts[at] for at in np.argsort(-vectors @ encoder.encode([text])[0])[:10]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    encoder, half, ranks = Encoder(), int(options.split == "test"), defaultdict(list)
    for group, runs in (("meaning", by_meaning(options.data, half)), ("lookups", lookups(half))):
        for store, cases in runs:
            search = partial(Searcher(store, encoder, None).search, limit=10)
            search = plain_search(store, encoder) if options.plain else search
            for text, is_right in cases:
                found = list(map(spelt, search(text)))
                rank = next((at for at, fact in enumerate(found, 1) if is_right(fact)), np.inf)
                ranks[group, "English" if text.isascii() else "Chinese"].append(rank)
                if options.misses and rank > 1:
                    print(group, rank, text, "|", " | ".join(fact[:60] for fact in found[:2]))
    for key, own in sorted(ranks.items()):
        shares = [f"top {k}: {np.mean(np.array(own) <= k):.1%}" for k in (1, 3, 10)]
        print(*key, f"({len(own)})", *shares, sep="  ")


if __name__ == "__main__":
    main()
