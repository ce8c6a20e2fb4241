"""The routes that change the memory. Each is a job."""

import re
import shutil
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, Request, Response, UploadFile
from starlette.concurrency import run_in_threadpool

from askfacts.examples.example import Learned, Taught
from askfacts.ingest import Summary
from askfacts.personal.history import LearnedClicks
from askfacts.server import shapes, tasks
from askfacts.server.service import JOB, Wait, as_job
from askfacts.server.tasks import keyed, long_verb, verb
from askfacts.server.workers import Refusal
from askfacts.verify.results import LearnedFacts

_LONGEST_NAME = 200  # characters
# No part may climb out of the folder, or be a drive or a stream on Windows.
_NAME_PART = re.compile(r"(?![. ]+\Z)[^\\:\x00-\x1f\ud800-\udfff]+")

router = APIRouter(tags=["Writing"], responses=JOB)


@router.post("/add", response_model=Summary)
async def add(
    request: Request,
    files: Annotated[list[UploadFile] | None, File(max_length=shapes.MOST_FILES)] = None,
    mapping: Annotated[UploadFile | None, File()] = None,
    encoding: Annotated[str | None, Form(pattern=r"^[A-Za-z0-9_-]{1,40}$")] = None,
    wait: Wait = True,
) -> Response:
    """Store files under their names, in place of any with the same. All go in, or none."""
    folder = Path(mkdtemp(prefix="askfacts-"))
    tidy = partial(shutil.rmtree, folder, ignore_errors=True)
    try:
        await run_in_threadpool(_save, files or [], mapping, folder)
    except BaseException:
        tidy()
        raise
    return await as_job(request, partial(tasks.add, folder=folder, encoding=encoding), wait, tidy)


@router.post("/add/facts", response_model=Summary)
async def add_facts(request: Request, body: shapes.Facts, wait: Wait = True) -> Response:
    """Store single facts."""
    return await as_job(request, long_verb("add", facts=[f.parts() for f in body.facts]), wait)


@router.post("/remove", response_model=Summary)
async def remove(request: Request, body: shapes.Removal, wait: Wait = True) -> Response:
    """Forget sources, named exactly as /sources lists them, or single facts."""
    facts = [fact.parts() for fact in body.facts]
    return await as_job(request, partial(tasks.remove, sources=body.sources, facts=facts), wait)


@router.post("/teach", response_model=Taught)
async def teach(request: Request, body: shapes.Correction, wait: Wait = True) -> Response:
    """Correct one question. That then holds for its wording about anything."""
    return await as_job(request, verb("teach", body.question, body.answers), wait)


@router.post("/learn/questions", response_model=Learned)
async def learn_questions(request: Request, body: shapes.Examples, wait: Wait = True) -> Response:
    """Learn this memory's wording from lines of {"question", "answers"}."""
    options = {"dev": body.dev, "paraphrases": body.paraphrases, "seed": body.seed}
    return await as_job(request, long_verb("learn_questions", body.lines, **options), wait)


@router.post("/learn/facts", response_model=LearnedFacts)
async def learn_facts(request: Request, body: shapes.Training, wait: Wait = True) -> Response:
    """Train the model behind /check and /audit."""
    return await as_job(request, long_verb("learn_facts", **dict(body)), wait)


@router.post("/learn/clicks", response_model=LearnedClicks)
async def learn_clicks(request: Request, body: shapes.Clicks, wait: Wait = True) -> Response:
    """Add lines of {"user", "query", "results", "clicked"} to the history, and train /rerank."""
    task = long_verb("learn_clicks", body.lines, dev=body.dev, seed=body.seed)
    return await as_job(request, task, wait)


@router.post("/learn/reset", response_model=dict[Literal["reset"], list[str]])
async def reset(request: Request, body: shapes.Reset, wait: Wait = True) -> Response:
    """Forget what was learned or taught: one part, or by default all."""
    return await as_job(request, keyed("reset", verb("reset_learning", body.what)), wait)


@router.post("/forget-user", response_model=dict[Literal["forgotten"], str])
async def forget_user(request: Request, body: shapes.User, wait: Wait = True) -> Response:
    """Erase one user's searches and clicks."""
    return await as_job(request, partial(tasks.forget_user, user=body.user), wait)


def _save(files: list[UploadFile], mapping: UploadFile | None, folder: Path) -> None:
    (folder / tasks.FILES).mkdir()
    for file in files:
        name = file.filename or ""
        if len(name) > _LONGEST_NAME or not all(map(_NAME_PART.fullmatch, name.split("/"))):
            raise Refusal(422, f"{name!r:.80} cannot name a source; use a name such as orders.csv")
        _copy(file, folder / tasks.FILES / name)
    if mapping:
        _copy(mapping, folder / tasks.MAPPING)


def _copy(file: UploadFile, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        saved = target.open("xb")
    except FileExistsError, NotADirectoryError:
        raise Refusal(422, f"two files are called {file.filename}; rename one") from None
    except OSError as error:
        raise Refusal(422, f"{file.filename}: {error.strerror}; give it a plainer name") from None
    with saved:
        shutil.copyfileobj(file.file, saved)
