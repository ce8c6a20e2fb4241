"""Order results for one user."""

from pathlib import Path
from typing import IO, Any

import click

from askfacts.cli import options
from askfacts.cli.batches import batch_of, reply_to_each
from askfacts.cli.checking import seeded
from askfacts.cli.screen import counted, note, progress_bar, say, say_json, table
from askfacts.facts import InputError
from askfacts.personal.history import REQUEST, RankingScore, request_of
from askfacts.questions import parse

_LINES_AT_ONCE = 512


@click.command()
@click.argument("results", nargs=-1, metavar="ID…")
@click.option("--user", metavar="NAME", help="Whom the results are for.")
@click.option("--query", metavar="TEXT", default="", help="What they searched for.")
@batch_of('{"user", "query", "results"}')
@options.encoder
@options.common
def rerank(
    results: tuple[str, ...],
    user: str | None,
    query: str,
    batch: IO[bytes] | None,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Reorder a search engine's results for one user. Give their ids, best first.

    \b
      askfacts rerank --user ada --query tea products/1 products/2 products/43
    """
    if not (results and user is not None) if batch is None else (results or user or query):
        raise click.UsageError("Give either --user and the results' ids, or --batch FILE.")
    with options.opened(db, model) as memory:
        if batch is not None:
            memory.sources()  # a missing memory is an error even for an empty batch
            return reply_to_each(batch, _request_in, memory.rerank_all, _refusal, _LINES_AT_ONCE)
        ranked = memory.rerank(user or "", query, results)
    if as_json:
        return say_json(ranked)
    table(["result", "score"], list(zip(ranked.results, ranked.scores, strict=True)))


@click.command("forget-user")
@click.argument("user")
@options.common
def forget_user(user: str, db: Path, as_json: bool) -> None:
    """Erase one user's searches and clicks."""
    with options.opened(db) as memory:
        if not memory.forget_user(user):
            raise InputError(f'there is no history for "{user}"; check the spelling and --db')
    if as_json:
        return say_json({"forgotten": user})
    say(f"Erased the history of {user}.")


@click.command("clicks")
@click.argument("file", type=options.PATH)
@click.option(
    "--dev",
    type=options.PATH,
    metavar="FILE",
    help="Later searches to tune and score on. They are not kept.",
)
@seeded
@options.encoder
@options.common
def learn_clicks(
    file: Path, dev: Path | None, seed: int, model: Path | None, db: Path, as_json: bool
) -> None:
    """Add searches and their clicks to the history, and train `rerank` on it.

    FILE has one JSON object on each line. "time" is optional.

    \b
      {"user": "ada", "query": "tea", "results": ["a", "b"], "clicked": ["b"]}
    """
    with options.opened(db, model) as memory, progress_bar() as progress:
        learned = memory.learn_clicks(file, dev=dev, seed=seed, progress=progress)
    if as_json:
        return say_json(learned)
    users = counted(learned.users, "user")
    say(f"Searches kept: {learned.searches:,} by {users}, {learned.added:,} new.", bold=True)
    few = "too few searches to train on, so results are ranked by counting clicks"
    note("held out", _scored(learned.held_out) if learned.held_out else few)
    if learned.dev:
        note("dev", _scored(learned.dev))


def _request_in(line: bytes) -> tuple[str, str, list[Any]]:
    request = request_of(record := parse(line, REQUEST))
    return request.user, request.query, record["results"]  # ids come back as they were given


def _refusal(reason: str) -> dict[str, Any]:
    return {"results": [], "scores": []}


def _scored(score: RankingScore) -> str:
    return f"mean reciprocal rank {score.mrr:.3f}, against the engine's {score.engine_mrr:.3f}"


COMMANDS: list[click.Command] = [rerank, forget_user]
LEARN_COMMANDS: list[click.Command] = [learn_clicks]
