"""Writing to a terminal or a pipe. Whatever is printed is text, never markup or control codes."""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from askfacts.answer import jsonable, spelled
from askfacts.facts import Value
from askfacts.facts.progress import Progress

_PATIENCE = 0.5  # seconds before a progress bar appears
# Control codes, line breaks, the marks that reorder a line, and halves of characters.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object, escaped: bool = False) -> str:
    """One line, with anything that a terminal would act on spelt out: "\\n", "\\x1b".

    With `escaped`, it is spelt as JSON and TOML read it back: "\\u001b".
    """
    if escaped:
        return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", str(text))
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: object = "", *, bold: bool = False, dim: bool = False, err: bool = False) -> None:
    click.secho(safe(text), bold=bold or None, dim=dim or None, err=err)


def note(label: str, text: str, err: bool = False) -> None:
    """An indented line under an answer: "  read as  Chai → supplier"."""
    click.echo(click.style(f"  {label:9}", dim=True) + safe(text), err=err)


def say_json(value: object) -> None:
    """One line of JSON, in UTF-8 whatever the locale."""
    text = json.dumps(jsonable(value), ensure_ascii=False)
    click.echo(safe(text, escaped=True).encode())


def table(headers: Sequence[str], rows: Sequence[Sequence[Value | None]]) -> None:
    """Aligned columns in a terminal, and tab-separated ones in a pipe."""
    if not sys.stdout.isatty():
        for row in (headers, *rows):
            click.echo("\t".join(safe(spelled(cell)) for cell in row))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for at, header in enumerate(headers):
        numbers = all(row[at] is None or type(row[at]) in (int, float) for row in rows)
        grid.add_column(Text(safe(header)), justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(safe(spelled(cell))) for cell in row))
    Console().print(grid)


def first(texts: Sequence[str], most: int) -> str:
    return ", ".join(texts[:most]) + (", …" if len(texts) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar for the present stage, in a terminal, once the wait is long enough to notice."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn())
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    task, started = bar.add_task(""), time.monotonic()

    def show(stage: str, done: int, total: int) -> None:
        # The bar's clock would stop at the end of the first stage that it saw finish.
        bar.update(task, description=stage, completed=min(done / max(total, 1), 0.99), total=1)
        if time.monotonic() - started > _PATIENCE:
            bar.start()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
