"""Time each verb through Python, the command and HTTP, always in new processes."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.verbs import inputs
from benchmarks.verbs.calls import verbs
from benchmarks.verbs.meter import Cost, Meter, apart, middle, run

COMMAND = (sys.executable, "-m", "askfacts")


class Timing(NamedTuple):
    verb: str
    rows: int
    way: str
    first: Cost  # from the start of the process
    later: Cost | None  # the median of a quick verb's other calls


def _in_python(verb: str, folder: Path, db: Path, began: float) -> list[Cost]:
    from askfacts import Memory

    meter = Meter(os.getpid(), began)
    with Memory(db) as memory:
        return [meter.time(call.python(memory))[0] for call in verbs(folder, db.parent)[verb].calls]


def _python(verb: str, folder: Path, db: Path) -> list[Cost]:
    return apart(_in_python, verb, folder, db, time.perf_counter())


def _cli(verb: str, folder: Path, db: Path) -> list[Cost]:
    arguments = verbs(folder, db.parent)[verb].calls[0].cli
    return [run([*COMMAND, *arguments, "--db", db, "--json"])[0]]


def _http(verb: str, folder: Path, db: Path) -> list[Cost]:
    """What the server and its workers use. The client's own work shows only in the wall time."""
    import httpx

    command = [*COMMAND, "serve", "--db", db, "--port", "0", "--workers", "1", "--json"]
    began, hooks = time.perf_counter(), {"response": [httpx.Response.raise_for_status]}
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            meter, calls = Meter(server.pid, began), verbs(folder, db.parent)[verb].calls
            address = json.loads(server.stdout.readline())["address"]
            with httpx.Client(base_url=address, timeout=None, event_hooks=hooks) as client:
                return [meter.time(call.http(client))[0] for call in calls]
        finally:
            server.send_signal(signal.SIGINT)


WAYS = {"Python": _python, "CLI": _cli, "HTTP": _http}


def time_verbs(rows: int, ways: Collection[str], wanted: Collection[str]) -> Iterator[Timing]:
    """Those verbs whose names start with one of `wanted`, or all of them."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve() / "inputs"
        apart(inputs.write_all, folder, rows)
        for way in ways:
            scratch = folder.with_name(way)
            scratch.mkdir()
            shared = scratch / "memory.db"
            run([*COMMAND, "add", folder / "parcels.csv", folder / "depots.csv", "--db", shared])
            for name, verb in verbs(folder, scratch).items():
                if not wanted or name.startswith(tuple(wanted)):
                    db = scratch / f"{name}.db" if verb.on_empty else shared
                    first, *later = WAYS[way](name, folder, db)
                    yield Timing(name, rows, way, first, middle(later) if later else None)
