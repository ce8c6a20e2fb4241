"""Write a seeded graph like FB5M, with MetaQA's real graph mixed in so that it can be questioned.

    python benchmarks/big_graph.py DATA big.tsv [--facts 20000000] [--relations 7000] [--seed 0]

There is a thing for every four facts, and each has a label beside those facts. Things fall into
hidden types, and a relation leads from one type to another, as Freebase's do. The sizes of types
and relations, and the degrees of things, follow power laws. Names are made from the words of
SimpleQuestions' names at their real frequencies, so the commonest are shared by thousands.
"""

import argparse
import csv
import gzip
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from askfacts.text import is_function_word

_DIGITS = "0123456789bcdfghjklmnpqrstvwxyz_"  # those of Freebase's identifiers
_BATCH = 200_000
_SPARE = 1.6  # facts drawn for each one wanted, as some are drawn twice


def lines_of(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def identifier(thing: int) -> str:
    return "m.0" + "".join(_DIGITS[thing >> shift & 31] for shift in range(20, -1, -5))


def names(data: Path, count: int, chance: np.random.Generator) -> Iterator[str]:
    real = [name.split() for _, name in lines_of(data / "simplequestions" / "names.tsv.gz")]
    real = [words for words in real if words]
    # A name starts and ends as some real one does, and is as long as another.
    firsts = [words[0] for words in real if len(words) > 1]
    lasts = [words[-1] for words in real if not is_function_word(words[-1].lower())]
    inner = [word for words in real for word in words[1:-1]]
    lengths = np.array([len(words) for words in real])
    for start in range(0, count, _BATCH):
        sizes = chance.choice(lengths, min(_BATCH, count - start)).tolist()
        first, last, middle = (
            iter([pool[at] for at in chance.integers(len(pool), size=sum(sizes)).tolist()])
            for pool in (firsts, lasts, inner)
        )
        for size in sizes:
            opening = [next(first), *(next(middle) for _ in range(size - 2))] if size > 1 else []
            yield " ".join([*opening, next(last)])


def relations(data: Path, count: int, chance: np.random.Generator) -> list[str]:
    """SimpleQuestions' own, and then their types with one another's properties."""
    real = sorted({fact[1] for fact in lines_of(data / "simplequestions" / "graph.tsv.gz")})
    found = dict.fromkeys(chance.permutation(real).tolist()[:count])
    while len(found) < count:
        one, other = (real[at].rpartition(".") for at in chance.integers(len(real), size=2))
        found[f"{one[0]}.{other[2]}"] = None
    return list(found)


def zipf(count: int) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1)
    return weights / weights.sum()


def links(keys: list[str], things: int, facts: int, chance: np.random.Generator) -> np.ndarray:
    """(facts, 3) distinct subjects, relations and objects, in random order."""
    types = {name: n for n, name in enumerate(dict.fromkeys(k.rpartition(".")[0] for k in keys))}
    sizes = 2 + (zipf(len(types)) * (things - 2 * len(types))).astype(int)
    starts = np.cumsum(sizes) - sizes
    ranges = chance.choice(len(types), len(keys), p=zipf(len(types)))
    drawn = []
    for number, (key, share) in enumerate(zip(keys, zipf(len(keys)), strict=True)):
        count, own, other = (
            2 + int(share * facts * _SPARE),
            types[key.rpartition(".")[0]],
            ranges[number],
        )
        subjects = starts[own] + (sizes[own] * chance.random(count) ** 1.5).astype(int)
        # Log-uniform ranks follow Zipf's law. Every third relation has few values, as genre has.
        reach = min(sizes[other], 200) if number % 3 == 0 else sizes[other]
        objects = starts[other] + ((reach + 1) ** chance.random(count)).astype(int) - 1
        pairs = np.unique(subjects << 32 | objects)
        columns = pairs >> 32, np.full(len(pairs), number), pairs & 0xFFFFFFFF
        drawn.append(np.stack(columns, axis=1).astype(np.int32))
    found = np.concatenate(drawn)
    return found[chance.permutation(len(found))[:facts]]


def write(data: Path, path: Path, facts: int, relation_count: int = 7000, seed: int = 0) -> None:
    chance, things = np.random.default_rng(seed), facts // 4
    keys = relations(data, relation_count, chance)
    ids = np.array([identifier(thing) for thing in chance.permutation(things).tolist()], object)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(("subject", "relation", "object"))
        writer.writerows(lines_of(data / "metaqa" / "graph.tsv.gz"))
        named = zip(ids, names(data, things, chance), strict=True)
        writer.writerows((thing, "label", name) for thing, name in named)
        found, spelled = links(keys, things, facts, chance), np.array(keys, object)
        for start in range(0, len(found), _BATCH):
            subjects, numbers, objects = found[start : start + _BATCH].T
            rows = zip(ids[subjects], spelled[numbers], ids[objects], strict=True)
            file.write("\n".join(map("\t".join, rows)) + "\n")
    print(
        f"{path}: {things:,} things with labels, {len(found):,} links in "
        f"{len(np.unique(found[:, 1])):,} relations, and MetaQA's graph; "
        f"the largest hub has {np.bincount(found[:, 2]).max():,} links"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("file", type=Path, help="the .tsv to write")
    parser.add_argument("--facts", type=int, default=20_000_000)
    parser.add_argument("--relations", type=int, default=7000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    write(given.data, given.file, given.facts, given.relations, given.seed)


if __name__ == "__main__":
    main()
