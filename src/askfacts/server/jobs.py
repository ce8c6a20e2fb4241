"""Writes and other long work: one at a time, in a process of their own, with their progress."""

import asyncio
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from askfacts.server.workers import Opener, Refusal, Task, Worker

MOST_UNFINISHED = 16
MOST_REMEMBERED = 100


@dataclass
class Job:
    """`done` and `total` count within the `stage`. `result` is what waiting would have given."""

    id: str
    verb: str
    status: Literal["waiting", "running", "done", "failed"] = "waiting"
    stage: str | None = None
    done: int = 0
    total: int = 0
    result: Any = None
    error: str | None = None


class Jobs:
    def __init__(self, opener: Opener) -> None:
        self.known: dict[str, Job] = {}
        self._worker = Worker(opener)
        self._unfinished: set[asyncio.Task[bytes | Refusal]] = set()
        self._turn = asyncio.Lock()

    def start(
        self, verb: str, task: Task, tidy: Callable[[], None] = lambda: None
    ) -> tuple[Job, asyncio.Future[bytes | Refusal]]:
        """The job runs to its end, and then `tidy` does, whether or not anyone waits for it."""
        if len(self._unfinished) >= MOST_UNFINISHED:
            tidy()
            raise Refusal(429, f"{MOST_UNFINISHED} jobs are unfinished; wait for one of them")
        job = Job(secrets.token_hex(8), verb)
        self.known[job.id] = job
        if len(self.known) > MOST_REMEMBERED:
            del self.known[next(iter(self.known))]
        running = asyncio.create_task(self._run(job, task, tidy))
        self._unfinished.add(running)
        running.add_done_callback(self._unfinished.discard)
        return job, asyncio.shield(running)

    async def wait_for_one(self) -> bool:
        """Wait for the job that is running, and say whether there was one."""
        if not self._unfinished:
            return False
        await asyncio.wait(self._unfinished, return_when=asyncio.FIRST_COMPLETED)
        return True

    async def close(self) -> None:
        self._worker.close()
        await asyncio.gather(*self._unfinished, return_exceptions=True)

    async def _run(self, job: Job, task: Task, tidy: Callable[[], None]) -> bytes | Refusal:
        def progress(stage: str, done: int, total: int) -> None:
            job.stage, job.done, job.total = stage, done, total

        try:
            async with self._turn:
                job.status = "running"
                result = await self._worker.call(task, progress)
        except Refusal as refusal:
            job.status, job.error = "failed", refusal.message
            return refusal
        finally:
            tidy()
        job.status, job.result = "done", json.loads(result)
        return result
