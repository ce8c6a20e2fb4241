"""Kill `add`, `remove`, `teach` and `learn` at random moments, and see what is left.

    python benchmarks/kills.py --kills 200
    python benchmarks/kills.py --kills 50 --full-disk

After each kill, every table and index of the memory must be exactly as it was before the command
or as the finished command leaves it, and the next write must succeed. Each command runs in a fork
made after the imports, which are most of a short command's time. The encoder's threads would not
survive a fork, so each command loads its own.

With `--full-disk` a command is not killed: its files may not grow past a random size, and it must
fail with a message.
"""

import argparse
import hashlib
import io
import json
import multiprocessing
import random
import resource
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Collection
from contextlib import closing, redirect_stderr, redirect_stdout, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from askfacts import AskFactsError, Memory, cli
from askfacts.ingest.update import PATCHED_FROM

NOTHING = "no facts"
COMMANDS = ("add", "remove", "teach", "learn")
_COMMIT_SECONDS = 0.002
_TOLD_OF_DISK = 28  # an exit status


class Case(NamedTuple):
    name: str
    arguments: list[str]
    original: Path | None
    is_patch: bool = False


class Kill(NamedTuple):
    case: str
    outcome: str  # "before", "after", or the harm
    in_write: bool  # it left a journal
    in_commit: bool  # and had begun to change the file itself


def write_table(path: Path, rows: int, seed: int) -> None:
    chance = random.Random(seed)
    lines = (f"{n},{path.stem} {n},{chance.randrange(1000)}\n" for n in range(rows))
    path.write_text(f"{path.stem}_id,name,{path.stem} size\n{''.join(lines)}", "utf-8")


def write_lines(path: Path, records: list[dict[str, object]]) -> str:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), "utf-8")
    return str(path)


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
        # Times and random tokens differ between runs. Neither update is committed.
        connection.execute("UPDATE sources SET added = ''")
        connection.execute("UPDATE settings SET value = '' WHERE key LIKE 'kept %'")
        layout = connection.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
        tables = (name for kind, name, _ in layout if kind == "table")
        rows = (f"{t} {row}" for t in tables for row in connection.execute(f"SELECT * FROM {t}"))
        return hashlib.sha256(repr(sorted([*map(repr, layout), *rows])).encode()).hexdigest()


def is_restored(db: Path, original: Path) -> bool:
    """Whether opening the memory leaves every byte as it was, which is far quicker to check."""
    with suppress(AskFactsError), Memory(db) as memory:
        memory.sources()
    return db.read_bytes() == original.read_bytes() and not journal_of(db).exists()


def storing_cases(folder: Path) -> list[Case]:
    bolts, nuts, gears = (folder / f"{name}.csv" for name in ("bolts", "nuts", "gears"))
    for number, table in enumerate((bolts, nuts, gears)):
        write_table(table, PATCHED_FROM // 5, number)  # two of them are enough to be patched
    old, new = (
        write_lines(
            folder / f"{name}.jsonl",
            [{"subject": f"{name} {n}", "relation": "note", "object": f"t{n}"} for n in range(60)],
        )
        for name in ("old", "new")
    )
    original = folder / "stored.db"
    with Memory(original) as memory:
        memory.add(bolts, nuts, old, facts=[("bolts 1", "remark", "kept nowhere else")])
    write_table(nuts, PATCHED_FROM // 5, seed=3)
    return [
        Case("add a table", ["add", str(gears)], original),
        Case("add a changed table", ["add", str(nuts)], original),
        Case("add to a new memory", ["add", str(gears)], None),
        Case("add as a patch", ["add", new], original, is_patch=True),
        Case("remove a table", ["remove", str(bolts)], original),
        Case("remove as a patch", ["remove", old], original, is_patch=True),
    ]


def learning_cases(folder: Path, commands: Collection[str]) -> list[Case]:
    """On a memory that has been taught and has learned before, so that there is work to lose."""
    boats = {"Brativa": 20, "Kelzana": 27, "Mordroa": 34, "Fenlusa": 41, "Zankela": 48}
    pairs = [{"question": f"how chunky is {boat}", "answers": [n]} for boat, n in boats.items()]
    original, (first, *_, last) = folder / "learned.db", boats
    ports = [{"name": f"quay {n}", "port": f"P{n % 5}", "coast": f"C{n % 5}"} for n in range(30)]
    clicks = [
        {"user": user, "query": "boat", "results": [*boats], "clicked": [last]} for user in "ab"
    ]
    with Memory(original) as memory:
        memory.add([{"name": boat, "gt": tons} for boat, tons in boats.items()], name="boats")
        memory.add(ports, name="quays")
        memory.teach(f"heft of {first}", boats[first])
        if "learn" in commands:
            memory.learn_questions(pairs[:2])
            memory.learn_clicks(clicks[:1])
    more = write_lines(folder / "pairs.jsonl", pairs[2:4])
    log = write_lines(folder / "clicks.jsonl", clicks[1:])
    return [
        Case("teach", ["teach", f"burden of {last}", str(boats[last])], original),
        Case("learn questions", ["learn", "questions", more], original),
        Case("learn facts", ["learn", "facts"], original),
        Case("learn clicks", ["learn", "clicks", log], original),
    ]


def prepare(case: Case, db: Path) -> None:
    for leftover in db.parent.glob(f"{db.name}*"):
        leftover.unlink()
    if case.original:
        shutil.copyfile(case.original, db)


def execute(case: Case, db: Path, room: int | None) -> None:
    if room is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        try:
            cli.main([*case.arguments, "--db", str(db)])
        except SystemExit as stop:
            sys.exit(_TOLD_OF_DISK if "disk space" in said.getvalue() else stop.code)


def start(case: Case, db: Path, room: int | None = None) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=execute, args=(case, db, room))
    process.start()
    return process


def journal_of(db: Path) -> Path:
    return db.with_name(f"{db.name}-journal")


def changed_at(db: Path) -> int:
    return db.stat().st_mtime_ns if db.exists() and db.stat().st_size else 0


class Target:
    """A command, timed and recorded by a run that is left alone."""

    def __init__(self, case: Case, db: Path) -> None:
        self.case, self._db = case, db
        prepare(case, db)
        self._states = {state_of(db): "before"}
        started, process, written = time.monotonic(), start(case, db), []
        while process.is_alive():
            written += [time.monotonic()] * journal_of(db).exists()
            time.sleep(0.0002)
        self._seconds = time.monotonic() - started
        self._writing_seconds = written[-1] - written[0] if written else _COMMIT_SECONDS
        self._states[state_of(db)] = "after"
        self._size = max(path.stat().st_size for path in (db, case.original or db))
        with closing(sqlite3.connect(db)) as connection:
            is_patch = bool(connection.execute("SELECT 1 FROM changes").fetchall())
        if process.exitcode or len(self._states) < 2 or is_patch != case.is_patch:
            raise RuntimeError(f'"{case.name}" does not do its work even when left alone')

    def kill(self, chance: random.Random) -> Kill | None:
        """None if the command finished first."""
        case, db, journal = self.case, self._db, journal_of(self._db)
        prepare(case, db)
        at_first, process = changed_at(db), start(case, db)
        # The write is the riskiest part and may be the shortest, so half the kills aim at it.
        anywhere = (lambda: True, self._seconds)
        write = (journal.exists, self._writing_seconds)
        commit = (lambda: changed_at(db) != at_first, _COMMIT_SECONDS)
        has_begun, seconds = chance.choice([anywhere, anywhere, write, commit])
        while process.is_alive() and not has_begun():
            time.sleep(0.0002)
        process.join(chance.uniform(0, seconds))
        process.kill()
        process.join()
        if process.exitcode == 0:
            self._seconds *= 0.8  # it was timed when the machine was busier
            self._writing_seconds *= 0.8
            return None
        if process.exitcode != -signal.SIGKILL:
            raise RuntimeError(f'"{case.name}" failed before it was killed')
        return self._aftermath(at_first)

    def starve(self, chance: random.Random) -> Kill | None:
        """None if there was room enough."""
        prepare(self.case, self._db)
        at_first = changed_at(self._db)
        process = start(self.case, self._db, chance.randrange(self._size))
        process.join()
        if process.exitcode not in (0, _TOLD_OF_DISK):
            raise RuntimeError(f'"{self.case.name}" did not say that the disk is full')
        return self._aftermath(at_first) if process.exitcode else None

    def _aftermath(self, at_first: int) -> Kill:
        case, db = self.case, self._db
        in_write = journal_of(db).exists()
        in_commit = in_write and changed_at(db) != at_first
        if case.original and is_restored(db, case.original):
            return Kill(case.name, "before", in_write, in_commit)
        if (state := state_of(db)) in self._states:
            with Memory(db) as memory:
                memory.add(facts=[("bolts 2", "remark", "written after the kill")])
        return Kill(case.name, self._states.get(state, f"HARMED: {state}"), in_write, in_commit)


def run(folder: Path, kills: int, commands: Collection[str], seed: int, full: bool) -> list[Kill]:
    cases = storing_cases(folder)
    if {"teach", "learn"} & set(commands):
        cases += learning_cases(folder, commands)
    chosen = [case for case in cases if case.arguments[0] in commands]
    targets = [Target(case, folder / "memory.db") for case in chosen]
    chance, done = random.Random(seed), list[Kill]()
    while len(done) < kills:
        target = targets[len(done) % len(targets)]
        if kill := target.starve(chance) if full else target.kill(chance):
            done.append(kill)
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--full-disk", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # A pool of threads would not survive a fork.
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        kills = run(Path(folder), options.kills, options.commands, options.seed, options.full_disk)
    print(f"{'':20} before  after  in write  in commit")
    for case in [*dict.fromkeys(kill.case for kill in kills), "all"]:
        own = [kill for kill in kills if case in (kill.case, "all")]
        outcomes = Counter(kill.outcome for kill in own)
        writing, committing = sum(k.in_write for k in own), sum(k.in_commit for k in own)
        print(f"{case:20} {outcomes['before']:6} {outcomes['after']:6} {writing:9} {committing:10}")
    harmed = [f"{k.case}: {k.outcome}" for k in kills if k.outcome not in ("before", "after")]
    sys.exit("\n".join(harmed) or None)


if __name__ == "__main__":
    main()
