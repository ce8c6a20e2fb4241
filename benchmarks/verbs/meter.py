"""CPU time, wall time and peak memory of other processes."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple


class Cost(NamedTuple):
    cpu: float  # seconds
    wall: float
    megabytes: float  # the peak so far


def middle(costs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak."""
    cpu, wall, megabytes = zip(*costs, strict=True)
    return Cost(median(cpu), median(wall), max(megabytes))


def run(command: Sequence[object]) -> tuple[Cost, str]:
    """What a command costs from start to exit, and what it prints."""
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    wall = time.perf_counter() - began
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / 1e6), printed


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Call in a new process. A child's peak starts at its parent's, which must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


class Meter:
    """Watches a running process and its children. The first reading counts from their start."""

    def __init__(self, process: int, began: float) -> None:
        self._process, self._began = process, began
        self._used = False

    def time(self, action: Callable[[], Any]) -> tuple[Cost, Any]:
        cpu, began = (self._read()[0], time.perf_counter()) if self._used else (0.0, self._began)
        self._used = True
        result = action()
        wall = time.perf_counter() - began
        spent, megabytes = self._read()
        return Cost(spent - cpu, wall, megabytes), result

    def _read(self) -> tuple[float, float]:
        family = _family(self._process)
        # Linux's id for a process's CPU clock, as clock_getcpuclockid(3) gives it.
        cpu = sum(time.clock_gettime(~process << 3 | 2) for process in family)
        statuses = (Path(f"/proc/{process}/status").read_text() for process in family)
        kibibytes = sum(int(peak) for s in statuses for peak in re.findall(r"VmHWM:\s*(\d+)", s))
        return cpu, kibibytes * 1024 / 1e6


def _family(process: int) -> list[int]:
    found = [process]
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        with suppress(OSError):  # that thread has just ended
            found += (each for child in listing.read_text().split() for each in _family(int(child)))
    return found
