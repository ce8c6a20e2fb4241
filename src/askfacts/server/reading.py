"""The routes that change nothing."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from askfacts.answer import Answer, Profile
from askfacts.evaluation import Evaluation
from askfacts.facts import Schema
from askfacts.memory.completing import MOST_COMPLETIONS, Completion
from askfacts.memory.core import LONGEST_QUESTION
from askfacts.memory.suggesting import MOST_SUGGESTIONS
from askfacts.personal.history import Ranked
from askfacts.plans.written import LANGUAGE
from askfacts.search.hits import Hit
from askfacts.server import shapes, tasks
from askfacts.server.jobs import Job
from askfacts.server.service import JOB, Wait, as_job, jobs_of, json_reply, read, result_of
from askfacts.server.tasks import keyed, long_verb, verb
from askfacts.server.workers import Refusal, encoded
from askfacts.store import Source
from askfacts.verify.results import Audit, Check

Text = Annotated[str, Query(max_length=LONGEST_QUESTION)]
_MEDIA = {"csv": "text/csv", "jsonl": "application/jsonl", "nt": "application/n-triples"}

router = APIRouter(tags=["Reading"])


@router.post("/ask", response_model=shapes.Turn)
async def ask(request: Request, body: shapes.Question) -> Response:
    """Answer a question, or say why the data cannot.

    To follow an answer up, send its `state` with the next question. The server keeps none.
    """
    return await read(request, partial(tasks.ask, **dict(body)))


@router.post("/ask/batch", response_model=list[Answer | shapes.Turns])
async def ask_batch(request: Request, body: shapes.Questions) -> Response:
    """Answer many questions or conversations, in order. No line affects another."""
    ask_line = partial(tasks.ask_line, min_confidence=body.min_confidence, evidence=body.evidence)
    lines = [{"question": None, "turns": None, **dict(line)} for line in body.lines]
    # A line at a time, so that others' questions are answered in between.
    replies = [await result_of(request, partial(ask_line, **line)) for line in lines]
    return json_reply(b"[%s]" % b", ".join(replies))


@router.post("/run", response_model=Answer, description=f"Compute a plan.\n\n```\n{LANGUAGE}\n```")
async def run(request: Request, body: shapes.Plan) -> Response:
    return await read(request, verb("run", **dict(body)))


@router.post("/search", response_model=list[Hit])
async def search(request: Request, body: shapes.Search) -> Response:
    """The facts nearest in meaning to a text."""
    return await read(request, verb("search", **dict(body)))


@router.get("/show", response_model=list[Profile])
async def show(
    request: Request, name: Text, limit: Annotated[int, Query(ge=1, le=shapes.MOST_EVIDENCE)] = 20
) -> Response:
    """Each thing with this name or id, and up to `limit` of its facts for each relation."""
    return await read(request, partial(tasks.show, name=name, limit=limit))


@router.get("/schema", response_model=Schema)
async def schema(request: Request) -> Response:
    """The types and relations that were understood."""
    return await read(request, verb("schema"))


@router.get("/mapping", response_model=dict[Literal["toml"], str])
async def mapping(request: Request) -> Response:
    """The mapping, to edit and send to /add."""
    return await read(request, keyed("toml", verb("mapping")))


@router.get("/sources", response_model=list[Source])
async def sources(request: Request) -> Response:
    """What has been added."""
    return await read(request, verb("sources"))


@router.get("/names", response_model=list[str])
async def names(request: Request) -> Response:
    """The name of every thing. On a large memory, prefer /complete."""
    return await read(request, verb("names"))


@router.get("/complete", response_model=list[Completion])
async def complete(
    request: Request, text: Text, limit: Annotated[int, Query(ge=1, le=MOST_COMPLETIONS)] = 8
) -> Response:
    """The names that the end of a text may be the beginning of."""
    return await read(request, verb("complete", text, limit=limit))


@router.get("/suggest", response_model=list[str])
async def suggest(
    request: Request,
    language: Literal["en", "zh"] = "en",
    limit: Annotated[int, Query(ge=1, le=MOST_SUGGESTIONS)] = 6,
) -> Response:
    """Example questions. Each was asked, and gave the answer it should."""
    return await read(request, verb("suggest", language=language, limit=limit))


@router.post("/check", response_model=Check)
async def check(request: Request, body: shapes.Claim) -> Response:
    """Whether a claim is stated, contradicted, likely or unlikely."""
    return await read(request, verb("check", *body.parts(), evidence=body.evidence))


@router.post("/check/batch", response_model=list[Check])
async def check_batch(request: Request, body: shapes.Claims) -> Response:
    """Check many claims, in order."""
    claims = [line.parts() for line in body.lines]
    return await read(request, verb("check_all", claims, evidence=body.evidence))


@router.post("/rerank", response_model=Ranked)
async def rerank(request: Request, body: shapes.Results) -> Response:
    """Reorder a search engine's results for one user."""
    return await read(request, verb("rerank", **dict(body)))


@router.post("/rerank/batch", response_model=list[Ranked])
async def rerank_batch(request: Request, body: shapes.ManyResults) -> Response:
    """Reorder many lists of results, in order."""
    requests = [(line.user, line.query, line.results) for line in body.lines]
    return await read(request, verb("rerank_all", requests))


@router.post("/audit", response_model=Audit, responses=JOB)
async def audit(request: Request, body: shapes.Auditing, wait: Wait = True) -> Response:
    """The stored facts most likely to be wrong. It needs /learn/facts first."""
    return await as_job(request, long_verb("audit", limit=body.limit), wait)


@router.post("/eval", response_model=Evaluation, responses=JOB)
async def evaluate(request: Request, body: shapes.Trial, wait: Wait = True) -> Response:
    """Score the memory on questions whose answers are known."""
    return await as_job(request, partial(tasks.evaluate, **dict(body)), wait)


@router.get(
    "/export",
    response_class=Response,
    responses={200: {"content": {media: {} for media in _MEDIA.values()}}},
)
async def export(request: Request, format: Literal["csv", "jsonl", "nt"] = "csv") -> Response:
    """Every fact, as a file that /add can read back."""
    file = Path(mkdtemp(prefix="askfacts-")) / f"facts.{format}"
    tidy = partial(shutil.rmtree, file.parent, ignore_errors=True)
    try:
        await as_job(request, verb("export", file), wait=True)
        opened = file.open("rb")
    finally:
        tidy()  # an open file stays readable

    def chunks() -> Iterator[bytes]:
        with opened:
            yield from iter(partial(opened.read, 2**20), b"")
        tidy()  # Windows deletes no open file

    headers = {"content-disposition": f'attachment; filename="{file.name}"'}
    return StreamingResponse(chunks(), headers=headers, media_type=_MEDIA[format])


@router.get("/jobs", response_model=list[Job])
async def jobs(request: Request) -> Response:
    """This server's latest jobs, oldest first."""
    return json_reply(encoded(list(jobs_of(request).known.values())))


@router.get("/jobs/{id}", response_model=Job)
async def job(request: Request, id: str) -> Response:
    """How far a job has come, and in the end its result."""
    if (found := jobs_of(request).known.get(id)) is None:
        raise Refusal(404, "this server knows no such job; ask the one that started it")
    return json_reply(encoded(found))
