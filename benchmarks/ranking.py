"""Score `rerank` on a log of clicks, by the mean reciprocal rank of the first click.

    python -m benchmarks.ranking SET [--split dev]

SET is a folder with train.jsonl.gz, dev.jsonl.gz and test.jsonl.gz, and perhaps graph.tsv.gz and
names.tsv.gz about the results. Only the train split is learned. Times are CPU seconds.
"""

import argparse
import gzip
import json
import tempfile
import time
from pathlib import Path

from askfacts import Memory
from askfacts.personal.history import search_of
from askfacts.personal.model import prior
from askfacts.personal.ranker import Ranker, scored
from askfacts.personal.showings import Catalogue, Showings
from askfacts.store import SqliteStore
from askfacts.text import Encoder
from benchmarks.checking import graph_of, wording_of


def log(folder: Path, split: str) -> list[dict]:
    with gzip.open(folder / f"{split}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", type=Path)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    args = parser.parse_args()
    searches = list(map(search_of, log(args.set, args.split)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "memory.db"
        with Memory(path) as memory:
            if facts := graph_of(args.set) + wording_of(args.set):
                memory.add(facts, name="graph")
            start = time.process_time()
            memory.learn_clicks(log(args.set, "train"))
            print(f"{len(searches)} searches; {time.process_time() - start:.0f} s to learn")
        with SqliteStore(path) as store:
            ranker, catalogue = Ranker.read(store, Encoder()), Catalogue.read(store, searches)
    shown = Showings.of(searches)
    unseen = [search._replace(clicked=(), time=None) for search in searches]
    _, logits, features = ranker.judged(unseen, catalogue)
    rows = {
        "the engine's order": -features["rank"],
        "R-MeN alone": features["rmen"],
        "counted clicks, untrained": prior(features),
        "trained, with no weight for returning": logits,
        "askfacts": ranker.shares(unseen, catalogue),
    }
    for name, scores in rows.items():
        print(f"{name:40}{scored(shown, scores).mrr:.3f}")


if __name__ == "__main__":
    main()
