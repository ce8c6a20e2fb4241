"""Find facts by meaning."""

from pathlib import Path

import click

from askfacts.cli import options
from askfacts.cli.asking import places
from askfacts.cli.screen import progress_bar, say, say_json, table
from askfacts.facts import Value

_WIDEST = 120  # characters of a value in the table; --json has all of it


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="List up to N facts.",
)
@click.option("--user", metavar="NAME", help="Order the facts for this user; see `learn clicks`.")
@options.encoder
@options.common
def search(
    words: tuple[str, ...],
    limit: int,
    user: str | None,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """List the facts nearest in meaning to some words.

    \b
      askfacts search something to drink
      askfacts search 德国的供应商
    """
    with options.opened(db, model) as memory, progress_bar() as progress:
        hits = memory.search(" ".join(words), limit=limit, user=user, progress=progress)
    if as_json:
        say_json(hits)
    elif hits:
        rows = [
            (round(h.score, 2), h.subject, h.relation, _cut(h.object), places([h])) for h in hits
        ]
        table(["score", "subject", "relation", "object", "from"], rows)
    else:
        say("Nothing here is near that. `askfacts schema` shows what the memory holds.")


def _cut(value: Value) -> Value:
    return f"{value[:_WIDEST]}…" if isinstance(value, str) and len(value) > _WIDEST else value


COMMANDS: list[click.Command] = [search]
