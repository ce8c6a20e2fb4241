"""The commands that serve a memory to browsers, programs and agents."""

import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from askfacts.cli import options
from askfacts.cli.screen import note, say, say_json
from askfacts.facts import AskFactsError


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 is any."
)
@click.option(
    "--token",
    envvar="ASKFACTS_TOKEN",
    help="A secret that every request must carry.  [default: $ASKFACTS_TOKEN]",
)
@click.option("--read-only", is_flag=True, help="Refuse every change to the memory.")
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    help="The most processes that answer at once.  [default: one for each core, from 2 to 4]",
)
@click.option(
    "--max-upload",
    type=click.IntRange(1),
    default=256,
    show_default=True,
    metavar="MB",
    help="The most that one request may add.",
)
@options.encoder
@options.common
def serve(
    host: str,
    port: int,
    token: str | None,
    read_only: bool,
    workers: int | None,
    max_upload: int,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Serve the web page and the HTTP API, until Ctrl-C."""
    _require("serve", "fastapi", "uvicorn", "python_multipart")
    from askfacts.server import running
    from askfacts.server.guard import Rules

    def ready(address: str) -> None:
        if as_json:
            return say_json({"address": address})
        say(f"Open {address}", bold=True)
        note("API", f"{address}/docs")
        note("stop", "Ctrl-C")

    rules = Rules(token, read_only, max_upload)
    workers = workers or min(max(os.cpu_count() or 0, 2), 4)
    running.serve(partial(options.opened, db, model), host, port, rules, workers, ready)


@click.command()
@click.option("--allow-writes", is_flag=True, help="Let the agent add, remove and teach.")
@options.encoder
@options.common
def mcp(allow_writes: bool, model: Path | None, db: Path, as_json: bool) -> None:
    """Serve the memory to an agent, by the Model Context Protocol on standard input and output."""
    _require("mcp", "mcp")
    from askfacts.mcp import create_server

    with options.opened(db, model) as memory:
        if allow_writes:
            memory.create()
        memory.sources()  # a missing memory is an error before any agent relies on it
        create_server(memory, allow_writes).run()


def _require(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise AskFactsError(
                f'`{extra}` needs {module}; in a checkout, run: pip install ".[{extra}]"'
            )


COMMANDS: list[click.Command] = [serve, mcp]
