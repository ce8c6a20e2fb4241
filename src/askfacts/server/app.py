"""The application: its routes, its pages, and one shape for every error."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from askfacts.server import reading, shapes, tasks, writing
from askfacts.server.guard import LARGEST_REQUEST, MB, Guard, Rules, refused
from askfacts.server.jobs import Jobs
from askfacts.server.workers import Opener, Pool, Refusal

STATIC = Path(__file__).with_name("static")
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": shapes.Failure, "description": "The request was refused"},
    503: {"model": shapes.Failure, "description": "The memory or the encoder cannot be used now"},
}


def create_app(opener: Opener, rules: Rules, workers: int = 1) -> FastAPI:
    """Each of the `workers` that answer, and the one for jobs, calls `opener` for its memory."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        pool, jobs = app.state.pool, app.state.jobs = Pool(opener, workers), Jobs(opener)
        warming = asyncio.create_task(pool.call(tasks.warm_up))
        try:
            yield
        finally:
            warming.cancel()
            pool.close()
            await jobs.close()

    app = FastAPI(
        title="askfacts",
        version=version("askfacts"),
        description=(
            "Exact, cited answers from your own tables and graphs. A request may have "
            f"{LARGEST_REQUEST // MB} MB, or {rules.max_upload} MB to add, learn or evaluate."
        ),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        responses=_FAILURES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([Refusal, HTTPException, RequestValidationError], _failed),
    )
    app.include_router(reading.router)
    app.include_router(writing.router)

    @app.get("/health", tags=["Reading"])
    async def health() -> shapes.Health:
        """Whether the server is up. It needs no token, and never waits for the memory."""
        return shapes.Health("ok", app.version, rules.read_only, rules.max_upload)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(STATIC / "docs.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    app.mount("/static", StaticFiles(directory=STATIC))
    writes = frozenset(r.path for r in writing.router.routes if isinstance(r, APIRoute))
    app.add_middleware(Guard, rules=rules, writes=writes)
    generate = app.openapi
    app.openapi = lambda: _as_served(generate(), rules)  # type: ignore[method-assign]
    return app


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:] or first["loc"]))
        if isinstance(first.get("input"), bytes):
            return refused(Refusal(422, 'send JSON, with "Content-Type: application/json"'))
        return refused(Refusal(422, f"{place:.80}: {first['msg']}"))
    if isinstance(error, HTTPException):
        reply = refused(Refusal(error.status_code, error.detail))
        reply.headers.update(error.headers or {})
        return reply
    assert isinstance(error, Refusal)
    return refused(error)


def _as_served(document: dict[str, Any], rules: Rules) -> dict[str, Any]:
    """Pydantic takes a named tuple for an array, but we write it as an object."""
    for shape in document["components"]["schemas"].values():
        if items := shape.get("prefixItems"):
            fields = {item["title"].lower(): item for item in items}
            shape.clear()
            shape.update(type="object", properties=fields, required=list(fields))
    if rules.token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return document
