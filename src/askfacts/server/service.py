"""What the routes share: the workers, and the ways to reply."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response

from askfacts.server.jobs import Job, Jobs
from askfacts.server.workers import Pool, Refusal, Task, encoded

Wait = Annotated[bool, Query(description="If false, reply at once with a job to watch.")]
JOB: dict[int | str, dict[str, Any]] = {202: {"model": Job, "description": "With `wait=false`"}}


def json_reply(body: bytes, status: int = 200) -> Response:
    return Response(body, status, media_type="application/json")


def jobs_of(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


async def result_of(request: Request, task: Task) -> bytes:
    pool: Pool = request.app.state.pool
    try:
        return await pool.call(task)
    except Refusal as refusal:
        # A very large commit can keep readers out for longer than the store waits.
        if refusal.status != 503 or not await jobs_of(request).wait_for_one():
            raise
    return await pool.call(task)


async def read(request: Request, task: Task) -> Response:
    return json_reply(await result_of(request, task))


async def as_job(
    request: Request, task: Task, wait: bool, tidy: Callable[[], None] = lambda: None
) -> Response:
    job, outcome = jobs_of(request).start(request.url.path[1:], task, tidy)
    if not wait:
        reply = json_reply(encoded(job), 202)
        reply.headers["location"] = f"/jobs/{job.id}"
        return reply
    if isinstance(result := await outcome, Refusal):
        raise result
    return json_reply(result)
