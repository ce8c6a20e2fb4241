"""Kill `askfacts add` and `askfacts remove` at random moments, and see what is left.

    python benchmarks/kills.py --kills 200

After each kill, every table and index of the memory must be exactly as it was before the command
or as the finished command leaves it, and the next write must succeed.
"""

import argparse
import hashlib
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from askfacts import AskFactsError, Memory

NOTHING = "no facts"


def write_table(path: Path, rows: int, seed: int) -> None:
    chance = random.Random(seed)
    lines = (f"{n},{path.stem} {n},{chance.randrange(1000)}\n" for n in range(rows))
    path.write_text(f"{path.stem}_id,name,{path.stem} size\n{''.join(lines)}", "utf-8")


def state_of(db: Path) -> str:
    """A digest of all that is stored, once the product has opened the file."""
    try:
        with Memory(db) as memory:
            if not memory.sources() and not memory.schema().relations:
                return NOTHING
    except AskFactsError as error:
        return NOTHING if "there is no memory" in str(error) else str(error)
    with closing(sqlite3.connect(db)) as connection:
        if (verdict := connection.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            return str(verdict)
        connection.execute("UPDATE sources SET added = ''")  # a time; never committed
        return hashlib.sha256("\n".join(sorted(connection.iterdump())).encode()).hexdigest()


def start(arguments: list[str], db: Path, original: Path | None) -> subprocess.Popen[bytes]:
    for leftover in db.parent.glob(f"{db.name}*"):
        leftover.unlink()
    if original:
        shutil.copyfile(original, db)
    command = [sys.executable, "-m", "askfacts", *arguments, "--db", str(db)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def wait_for_write(process: subprocess.Popen[bytes], db: Path, committing: bool) -> None:
    """Wait until the journal appears or, with `committing`, until the file itself changes."""

    def changed() -> int:
        return db.stat().st_mtime_ns if db.exists() and db.stat().st_size else 0

    journal, at_first = db.with_name(f"{db.name}-journal"), changed()
    while process.poll() is None and (
        changed() == at_first if committing else not journal.exists()
    ):
        time.sleep(0.0002)


def run(folder: Path, kills: int, rows: int, seed: int = 0) -> Counter[str]:
    """How many kills left the memory as "before", as "after", or otherwise."""
    bolts, nuts, gears = (folder / f"{name}.csv" for name in ("bolts", "nuts", "gears"))
    original, db = folder / "original.db", folder / "memory.db"
    for number, table in enumerate((bolts, nuts, gears)):
        write_table(table, rows, number)
    with Memory(original) as memory:
        memory.add(bolts, nuts, facts=[("bolts 1", "note", "kept nowhere else")])
    write_table(nuts, rows, seed=3)

    cases = []
    for arguments, begun in (
        (["add", str(gears)], original),
        (["remove", str(bolts)], original),
        (["add", str(nuts)], original),  # a changed file
        (["add", str(gears)], None),  # a new memory
    ):
        process = start(arguments, db, begun)
        wait_for_write(process, db, committing=False)
        started = time.monotonic()
        if process.wait():
            raise RuntimeError(f"askfacts {arguments[0]} fails even when left alone")
        seconds = time.monotonic() - started
        states = {state_of(begun) if begun else NOTHING: "before", state_of(db): "after"}
        cases.append((arguments, begun, seconds, states))

    chance, outcomes = random.Random(seed), Counter[str]()
    while outcomes.total() < kills:
        arguments, begun, seconds, states = cases[outcomes.total() % len(cases)]
        # The commit is the riskiest moment and the shortest, so half the kills aim at it.
        committing = chance.random() < 0.5
        process = start(arguments, db, begun)
        wait_for_write(process, db, committing)
        time.sleep(chance.uniform(0, 0.003 if committing else seconds))
        process.kill()
        if process.wait():  # else it had finished, and this was no kill
            state = state_of(db)
            outcomes[states.get(state, f"HARMED by {arguments[0]}: {state}")] += 1
            if state in states:
                with Memory(db) as memory:
                    memory.add(facts=[("bolts 2", "note", "written after the kill")])
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--rows", type=int, default=3000, help="in each of three tables")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = run(Path(folder), options.kills, options.rows, options.seed)
    for outcome, count in outcomes.most_common():
        print(f"{count:5}  {outcome}")
    sys.exit(bool(outcomes.keys() - {"before", "after"}))


if __name__ == "__main__":
    main()
