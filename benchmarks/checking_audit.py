"""Plant errors, and count how many of them `audit` lists first.

    python -m benchmarks.checking_audit graph SET [--among type|relation] [--seed N]
    python -m benchmarks.checking_audit tables FOLDER [--seed N]

`graph` swaps the objects of 1% of a set's facts (see benchmarks/checking.py) for others that have
one of their types, or that the relation has elsewhere. `tables` spoils 60 cells of a folder's CSV
files, leaving alone each file's first two columns, which tend to be keys and names.
"""

import argparse
import csv
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from askfacts import Memory
from benchmarks.checking import cells, graph_of, wording_of

CELLS = 60
WAYS = ("another row's value", "a slip", "the next column's value")


def plant_in_graph(args: argparse.Namespace, folder: Path, rng: random.Random) -> dict:
    """The way that each (file, row) was spoiled."""
    facts = graph_of(args.path)
    stated, groups, members = set(facts), defaultdict(list), defaultdict(set)
    for thing, kind in cells(args.path / "types.tsv.gz"):
        groups[thing].append(kind)
        members[kind].add(thing)
    for _, relation, end in facts:
        members[relation].add(end)
    # A swap that happens on a held-out true fact is no error.
    for split in ("dev", "test"):
        stated |= {(s, r, o) for s, r, o, t in cells(args.path / f"{split}.tsv.gz") if t == "1"}
    planted = {}
    for at in rng.sample(range(len(facts)), len(facts)):
        subject, relation, end = facts[at]
        like = set().union(
            *(members[g] for g in (groups[end] if args.among == "type" else [relation]))
        )
        others = sorted(o for o in like - {subject} if (subject, relation, o) not in stated)
        if others and len(planted) < len(facts) // 100:
            facts[at] = (subject, relation, rng.choice(others))
            planted["graph.csv", at + 2] = f"the same {args.among}"
        elif others:
            break
    write(folder / "graph.csv", [("subject", "relation", "object"), *facts, *wording_of(args.path)])
    return planted


def plant_in_tables(args: argparse.Namespace, folder: Path, rng: random.Random) -> dict:
    tables = {}
    for path in sorted(args.path.glob("*.csv")):
        with path.open(newline="", encoding="utf-8-sig") as file:
            tables[path.name] = list(csv.reader(file))
    large = [name for name, rows in tables.items() if len(rows) > 25 and len(rows[0]) > 3]
    planted = {}
    while len(planted) < CELLS:
        rows = tables[name := rng.choice(large)]
        at, way = rng.randrange(1, len(rows)), WAYS[len(planted) % len(WAYS)]
        column = rng.randrange(2, len(rows[0]))
        old, beside = rows[at][column], rows[at][column + 1 : column + 2] or [""]
        new = (rng.choice(rows[1:])[column], slipped(old, rng), beside[0])[WAYS.index(way)]
        if (name, at + 1) not in planted and len({old, new, "", "NULL"}) == 4:
            rows[at][column], planted[name, at + 1] = new, way
    for name, rows in tables.items():
        write(folder / name, rows)
    return planted


def slipped(cell: str, rng: random.Random) -> str:
    """One character typed twice."""
    at = rng.randrange(len(cell) or 1)
    return cell[: at + 1] + cell[at:]


def write(path: Path, rows: list) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sort", choices=["graph", "tables"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--among", default="type", choices=["type", "relation"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each suspect")
    args = parser.parse_args()
    plant = plant_in_graph if args.sort == "graph" else plant_in_tables
    with tempfile.TemporaryDirectory() as folder, Memory() as memory:
        planted = plant(args, Path(folder), random.Random(args.seed))
        memory.add(folder)
        start = time.process_time()
        memory.learn_facts()
        learned = time.process_time()
        audit = memory.audit(limit=100 if args.sort == "graph" else CELLS)
    places = [(suspect.fact.source, suspect.fact.row) for suspect in audit.suspects]
    for suspect, place in zip(audit.suspects, places, strict=True) if args.show else ():
        fact = suspect.fact
        print(
            planted.get(place, "-"),
            fact.subject,
            fact.relation,
            fact.object,
            suspect.reason,
            sep=" | ",
        )
    found = Counter(planted[place] for place in set(places) & planted.keys())
    print(
        f"{len(planted)} errors planted among {audit.judged:,} facts;"
        f" {sum(place in planted for place in places[:20])} of the first 20 suspects and"
        f" {found.total()} of the first {len(places)} are in their rows: {dict(found)};"
        f" {learned - start:.0f} s to learn, {time.process_time() - learned:.0f} s to audit"
    )


if __name__ == "__main__":
    main()
