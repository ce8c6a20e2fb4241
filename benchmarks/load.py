"""Time adding a generated 10-column CSV at several sizes, and optionally other files.

    python benchmarks/load.py [--rows 100000 1000000] [--keep DB] [FILE…]

Each is added to a new memory on disk, in a process of its own so that peak memory is its alone.
With `--keep`, the last file's memory is left at DB.
"""

import argparse
import csv
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path

from askfacts import Memory

HEADER = "id,name,email,city,segment,joined,balance,visits,active,parent_id"


def write_customers(path: Path, rows: int) -> None:
    """A key, a name, a unique text, two categories, a date, two numbers, a flag and a self-link."""
    chance = random.Random(0)

    def words(count: int) -> list[str]:
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        return ["".join(chance.choices(syllables, k=3)).title() for _ in range(count)]

    given, family, cities = words(2000), words(20_000), words(1000)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER.split(","))
        for row in range(1, rows + 1):
            first, last = chance.choice(given), chance.choice(family)
            writer.writerow([
                row, f"{first} {last}", f"{first}.{last}{row}@example.org".lower(),
                chance.choice(cities), chance.choice(["retail", "trade", "public"]),
                date(2010, 1, 1) + timedelta(chance.randrange(5000)),
                round(chance.uniform(0, 10_000), 2), chance.randrange(200),
                chance.choice(["yes", "no"]), chance.randrange(1, row) if row > 1 else "",
            ])  # fmt: skip


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(path: Path, keep: Path | None) -> tuple[float, str]:
    """The CPU seconds that adding a file takes, and a line about it."""
    stages: dict[str, None] = {}

    def progress(stage: str, done: int, total: int) -> None:
        if keep and stage not in stages:
            stages[stage] = None
            spent = time.process_time() - cpu
            print(f"  {stage}: from {spent:.0f} s CPU, {peak_megabytes():,.0f} MB peak", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        db = keep or Path(scratch, "memory.db")
        wall, cpu = time.perf_counter(), time.process_time()
        with Memory(db) as memory:
            summary = memory.add(path, progress=progress)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        size = db.stat().st_size
    return cpu, (
        f"{path.name}: {summary.facts:,} facts, {wall:.1f} s wall, {cpu:.1f} s CPU, "
        f"{peak_megabytes():,.0f} MB peak, {size / 1e6:,.0f} MB on disk"
    )


def report(path: Path, keep: Path | None = None) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, line = pool.submit(measure, path, keep).result()
    print(line, flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, metavar="DB")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists; choose a new name")
    for path in arguments.files:
        report(path, arguments.keep if path == arguments.files[-1] else None)
    earlier = None
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"customers-{rows}.csv")
            write_customers(path, rows)
            seconds = report(path)
        if earlier:
            print(f"{rows / earlier[0]:g} times the rows: {seconds / earlier[1]:.1f} times the CPU")
        earlier = rows, seconds


if __name__ == "__main__":
    main()
