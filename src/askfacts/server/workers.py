"""Processes that each hold a `Memory`.

Threads would share one interpreter lock, so that a large add would starve every question.
"""

import asyncio
import json
import multiprocessing
import signal
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from askfacts.answer import jsonable
from askfacts.facts import AskFactsError, ModelError, StoreError
from askfacts.facts.progress import Progress
from askfacts.memory import Memory

# Both cross to another process, so each is a module's function, or a `partial` of one.
type Opener = Callable[[], Memory]
type Task = Callable[..., object]  # takes a memory and, if it is a job, `progress=`

MOST_WAITING = 256  # requests
_REPORT_SECONDS = 0.1


class Refusal(Exception):
    """An HTTP status, and one line for the user."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


class Worker:
    """One process, started on first use and again after it dies. It takes one call at a time."""

    def __init__(self, opener: Opener) -> None:
        self._opener = opener
        self._started: tuple[BaseProcess, Connection] | None = None
        self._thread = ThreadPoolExecutor(1)  # the calls queue here, and none can be cut short
        self._closed = False

    def call(self, task: Task, progress: Progress | None = None) -> asyncio.Future[bytes]:
        """The task's result, as JSON."""
        if self._closed:
            raise Refusal(503, "the server is stopping")
        return asyncio.wrap_future(self._thread.submit(self._call, task, progress))

    def close(self) -> None:
        """A write that is under way is rolled back, as after any crash."""
        self._closed = True
        if started := self._started:
            started[0].kill()
        self._thread.shutdown()
        self._stop()

    def _call(self, task: Task, progress: Progress | None) -> bytes:
        if self._closed:
            raise Refusal(503, "the server is stopping")
        if self._started is None or not self._started[0].is_alive():
            self._stop()
            self._started = _start(self._opener)
        pipe = self._started[1]
        try:
            pipe.send((task, progress is not None))
            while isinstance(reply := pipe.recv(), tuple):
                if progress:
                    progress(*reply)
        except EOFError, OSError:
            self._stop()
            raise Refusal(
                503, "the worker was stopped, perhaps for lack of RAM; try again"
            ) from None
        except RecursionError:
            raise Refusal(422, "the request is nested too deeply; flatten it") from None
        if isinstance(reply, Refusal):
            raise reply
        return bytes(reply)

    def _stop(self) -> None:
        if self._started:
            (process, pipe), self._started = self._started, None
            process.kill()
            process.join()
            pipe.close()


class Pool:
    """Workers for quick reads. The first idle one is taken, so that one user warms only one."""

    def __init__(self, opener: Opener, size: int) -> None:
        self._workers = [Worker(opener) for _ in range(size)]
        self._idle: asyncio.PriorityQueue[int] = asyncio.PriorityQueue()
        self._turn = asyncio.Lock()  # fair, where the queue lets a newcomer overtake
        self._waiting = 0
        for number in range(size):
            self._idle.put_nowait(number)

    async def call(self, task: Task) -> bytes:
        if self._waiting >= MOST_WAITING:
            raise Refusal(429, f"{MOST_WAITING} requests are waiting; try again in a moment")
        self._waiting += 1
        try:
            async with self._turn:
                number = await self._idle.get()
        finally:
            self._waiting -= 1
        try:
            return await self._workers[number].call(task)
        finally:
            self._idle.put_nowait(number)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def encoded(result: object) -> bytes:
    """What the command prints with --json. Half a character is spelt as its JSON escape."""
    return json.dumps(jsonable(result), ensure_ascii=False).encode(errors="backslashreplace")


def _start(opener: Opener) -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(opener, theirs), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _work(opener: Opener, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us
    last: list[Any] = ["", 0.0]

    def report(stage: str, done: int, total: int) -> None:
        if stage != last[0] or time.monotonic() > last[1] + _REPORT_SECONDS:
            last[:] = stage, time.monotonic()
            pipe.send((stage, int(done), int(total)))

    def run_job(task: Task) -> object:
        # Closing frees a job's RAM, and clears removed facts from the search index.
        with opener() as own:
            return task(own, progress=report)

    with opener() as memory, suppress(EOFError, OSError):  # the server has gone
        while True:
            task, is_job = pipe.recv()
            last[0] = ""
            pipe.send(_attempt(partial(run_job, task) if is_job else partial(task, memory)))


def _attempt(work: Callable[[], object]) -> bytes | Refusal:
    try:
        return encoded(work())
    except Refusal as refusal:
        return refusal
    except (StoreError, ModelError) as error:
        return Refusal(503, str(error))
    except AskFactsError as error:
        return Refusal(422, str(error))
    except MemoryError:
        return Refusal(503, "out of RAM; close other programs, or keep fewer sources in one memory")
    except Exception:
        traceback.print_exc()
        return Refusal(500, "internal error; the server's log has the details, so please report it")
