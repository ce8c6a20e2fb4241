"""Score `check` on a triple classification set.

    python -m benchmarks.checking SET [--split dev] [--no-dev]

SET is a folder with graph.tsv.gz, and dev.tsv.gz and test.tsv.gz whose fourth column is 1 or 0.
It may have names.tsv.gz, types.tsv.gz and descriptions.tsv.gz. Times are CPU seconds.
"""

import argparse
import gzip
import time
from pathlib import Path

import numpy as np

from askfacts import Memory

Triple = tuple[str, str, str]


def cells(path: Path) -> list[list[str]]:
    if not path.exists():
        return []
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def graph_of(folder: Path) -> list[Triple]:
    return [(s, r, o) for s, r, o in cells(folder / "graph.tsv.gz")]


def wording_of(folder: Path) -> list[Triple]:
    """Names, types and descriptions, as triples."""
    triples, named = [], set()
    for key, name in cells(folder / "names.tsv.gz"):
        triples.append((key, "alias" if key in named else "label", name))
        named.add(key)
    for relation in ("type", "description"):
        triples += [(s, relation, o) for s, o in cells(folder / f"{relation}s.tsv.gz")]
    return triples


def labelled(folder: Path, split: str) -> tuple[list[Triple], np.ndarray]:
    """Shuffled, because these files alternate true and false."""
    rows = cells(folder / f"{split}.tsv.gz")
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
    return [(s, r, o) for s, r, o, _ in rows], np.array([row[3] == "1" for row in rows])


def calibration_error(chances: np.ndarray, truths: np.ndarray) -> float:
    bins = np.minimum(chances * 10, 9).astype(int)
    return float(abs(np.bincount(bins, chances - truths)).sum() / len(truths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", type=Path)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--no-dev", action="store_true", help="learn with no labelled claims")
    parser.add_argument("--graph-only", action="store_true", help="add no names, types or text")
    args = parser.parse_args()
    dev = [
        {"subject": s, "relation": r, "object": o, "true": bool(truth)}
        for (s, r, o), truth in zip(*labelled(args.set, "dev"), strict=True)
    ]
    with Memory() as memory:
        wording = [] if args.graph_only else wording_of(args.set)
        memory.add(graph_of(args.set) + wording, name="graph")
        start = time.process_time()
        memory.learn_facts(dev=None if args.no_dev or args.split == "dev" else dev)
        learned = time.process_time()
        claims, truths = labelled(args.set, args.split)
        chances = np.array([check.probability for check in memory.check_all(claims)])
    print(
        f"{args.set.name} {args.split}: {len(claims)} claims,"
        f" accuracy {np.mean((chances >= 0.5) == truths):.1%},"
        f" calibration error {calibration_error(chances, truths):.3f};"
        f" {learned - start:.0f} s to learn, {time.process_time() - learned:.0f} s to check"
    )


if __name__ == "__main__":
    main()
