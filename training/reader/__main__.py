"""Rebuild the shipped reader: `python -m training.reader DATA WORK`.

DATA holds the public data sets; WORK is a folder for caches and the new weights.
"""

import json
import os

# Each process has a core to itself. This must be set before NumPy loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import multiprocessing
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

from askfacts.reader.model import SHIPPED, numbered
from training.reader import lessons
from training.reader.assess import assess
from training.reader.contrasts import contrasts
from training.reader.prepare import lessons_path, prepare
from training.reader.splits import members

STAGES = ("prepare", "fit", "adapt", "calibrate", "assess", "ship")
CHECKED = 1000  # lessons of each origin that are scored after every epoch
PROOFREAD = 130_000  # questions that the adapters learn from, counting repeats
FORKS = multiprocessing.get_context("fork")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--stage", "stages", type=click.Choice(STAGES), multiple=True, default=STAGES)
@click.option("--epochs", default=12, show_default=True)
@click.option("--networks", default=3, show_default=True, help="Their scores are averaged.")
@click.option("--jobs", default=os.cpu_count(), help="Processes to run at once.")
@click.option("--warm", is_flag=True, help="Go on from the shipped weights and their words.")
def main(
    data: Path,
    work: Path,
    stages: tuple[str, ...],
    epochs: int,
    networks: int,
    jobs: int,
    warm: bool,
) -> None:
    weights = work / "weights"
    weights.mkdir(parents=True, exist_ok=True)
    train, judge, held_out = (members(split, data) for split in ("train", "judge", "held out"))

    def each(job: Callable, collections: list[tuple[str, str]]) -> dict[str, list]:
        with FORKS.Pool(jobs) as pool:
            done = pool.starmap(job, [(*member, data, work) for member in collections], 1)
        by_origin = defaultdict(list)
        for (origin, _), outcome in zip(collections, done, strict=True):
            by_origin[origin].append(outcome)
        return by_origin

    if "prepare" in stages:
        new = [member for member in train + judge if not lessons_path(work, *member).exists()]
        for origin, tallies in each(prepare, new).items():
            print(origin, sum(tallies, Counter()).most_common(), flush=True)
    if "fit" in stages:
        _fit(train, judge, work, epochs, networks, jobs, warm)
    if "adapt" in stages:
        from training.reader.adapt import adapt, shuffled

        pooled = [one for lists in each(contrasts, train).values() for own in lists for one in own]
        start = SHIPPED / "adapters.npz" if warm else None
        adapt(shuffled(pooled), PROOFREAD, weights / "adapters.npz", start)
    if "calibrate" in stages:
        from training.reader.calibrate import fit_judge, trials

        found = [trial for lists in each(trials, judge).values() for own in lists for trial in own]
        fit_judge(found, weights / "judge.npz")
    if "assess" in stages:
        outcomes = each(assess, held_out)
        misses = [line for own in outcomes.values() for _, lines in own for line in lines]
        (work / "misses.txt").write_text("\n".join(misses), "utf-8")
        for origin, own in outcomes.items():
            _report(origin, len(own), sum((tally for tally, _ in own), Counter()))
    if "ship" in stages:
        shutil.rmtree(SHIPPED, ignore_errors=True)
        shutil.copytree(weights, SHIPPED)


def _fit(
    train: list, judge: list, work: Path, epochs: int, networks: int, jobs: int, warm: bool
) -> None:
    from training.reader.fit import common_words, fit

    loaded, tables, size = {}, [], 0
    for member in train + judge:
        if lessons_path(work, *member).exists():
            loaded[member], vectors = lessons.load(lessons_path(work, *member), size)
            tables.append(vectors)
            size += len(vectors)
    taught, checks = defaultdict(list), defaultdict(list)
    for member in train:
        taught[member[0]] += loaded.get(member, [])
    for member in judge:
        checks[member[0]] += loaded.get(member, [])
    checks = {origin: own[:: 1 + len(own) // CHECKED] for origin, own in checks.items() if own}
    if warm:
        words = json.loads((SHIPPED / "vocabulary.json").read_text("utf-8"))
    else:
        words = common_words([loaded[member] for member in train if member in loaded])
    weights = work / "weights"
    for stale in weights.glob("network-*"):
        stale.unlink()
    (weights / "vocabulary.json").write_text(json.dumps(words, ensure_ascii=False), "utf-8")
    shared = taught, checks, np.concatenate(tables), numbered(words)
    print({origin: len(own) for origin, own in taught.items()}, len(words), "words", flush=True)

    def one(seed: int) -> None:
        name = f"network-{seed}.npz"
        fit(*shared, epochs, seed, weights / name, SHIPPED / name if warm else None)

    for first in range(0, networks, jobs):
        runs = [FORKS.Process(target=one, args=(seed,)) for seed in range(networks)[first:][:jobs]]
        for run in runs:
            run.start()
        for run in runs:
            run.join()
        if any(run.exitcode for run in runs):
            raise click.ClickException("training failed")


def _report(origin: str, schemas: int, tally: Counter) -> None:
    of_all = (f"{name} {tally[name] / tally['asked']:.1%}" for name in ("right", "wrong"))
    ranks = (f"{name} {tally[name] / tally['answerable']:.1%}" for name in ("first", "proposed"))
    print(f"{origin}, {schemas} schemas, {tally['asked']} questions:", *of_all, end="; ")
    print("of the answerable, the right answer was", *ranks, flush=True)


if __name__ == "__main__":
    main()
