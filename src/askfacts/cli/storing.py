"""The commands that move facts in and out: add, remove, sources, export and copy."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from askfacts.cli import options
from askfacts.cli.screen import counted, first, note, progress_bar, say, say_json, table
from askfacts.facts import Schema
from askfacts.facts.address import Address

if TYPE_CHECKING:
    from askfacts.ingest import Summary

_LINES_SHOWN = 12
Facts = tuple[tuple[str, str, str], ...]


@click.command()
@click.argument("paths", nargs=-1, metavar="PATH…")
@options.single_facts
@options.reading_files
@options.common
def add(
    paths: tuple[str, ...],
    facts: Facts,
    mapping: Path | None,
    encoding: str | None,
    db: Path,
    as_json: bool,
) -> None:
    """Store files, folders or single facts.

    A file that was added before is replaced. If anything fails, nothing changes.

    \b
      askfacts add shop/ prices.xlsx
      askfacts add --fact Chai shelf B4
    """
    if not (paths or facts or mapping):
        raise click.UsageError("Give a file, a folder, --fact or --mapping.")
    with options.opened(db) as memory:
        with progress_bar() as progress:
            summary = memory.add(
                *paths, facts=facts, mapping=mapping, encoding=encoding, progress=progress
            )
        if as_json:
            return say_json(summary)
        if summary.changed:
            _print_totals(f"Added {_what(summary, facts) or 'the mapping'}", summary, db)
        else:
            _print_totals("Nothing has changed", summary, db)
        schema = memory.schema()
    kinds = sorted(schema.kinds.values(), key=lambda kind: -kind.count)
    if counts := [f"{kind.label} ({kind.count:,})" for kind in kinds]:
        note("types", first(counts, _LINES_SHOWN))
    _print_lines("links", _links(schema), "`askfacts schema` lists them")
    print_warnings(summary)


@click.command()
@click.argument("names", nargs=-1, metavar="SOURCE…")
@options.single_facts
@options.common
def remove(names: tuple[str, ...], facts: Facts, db: Path, as_json: bool) -> None:
    """Forget files, folders or single facts.

    A fact goes when its last source does. The files themselves are not touched.
    """
    if not (names or facts):
        raise click.UsageError("Give a source or --fact.")
    with options.opened(db) as memory, progress_bar() as progress:
        summary = memory.remove(*names, facts=facts, progress=progress)
    if as_json:
        return say_json(summary)
    _print_totals(f"Removed {_what(summary, facts)}", summary, db)


@click.command()
@options.common
def sources(db: Path, as_json: bool) -> None:
    """List what has been added."""
    with options.opened(db) as memory:
        stored = memory.sources()
    if as_json:
        return say_json(stored)
    table(["source", "tables", "rows", "triples", "added"], stored)


@click.command()
@click.argument("file", type=options.PATH)
@click.option(
    "--format",
    type=click.Choice(["csv", "jsonl", "nt"]),
    help="CSV, JSON Lines or N-Triples.  [default: as FILE's suffix says]",
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@options.common
def export(file: Path, format: str | None, force: bool, db: Path, as_json: bool) -> None:
    """Write every fact to a file that `add` can read back."""
    with options.opened(db) as memory:
        written = memory.export(file, format=format, force=force)
    if as_json:
        return say_json({"file": file, "facts": written})
    say(f"Wrote {counted(written, 'fact')} to {file}.")


@click.command()
@click.argument("places", nargs=-1, type=options.PLACE, metavar="[FROM] TO")
@click.option("--force", is_flag=True, help="Replace all that TO holds.")
@click.option("--salvage", is_flag=True, help="FROM is damaged: copy what can be read.")
@options.common
def copy(
    places: tuple[Path | Address, ...], force: bool, salvage: bool, db: Path, as_json: bool
) -> None:
    """Copy a memory, with all that it has learned, to another file or a cluster.

    FROM is --db if it is left out. If anything fails, nothing changes.

    \b
      askfacts copy shop.db mongodb://localhost/shop
      askfacts copy mongodb://localhost/shop backup.db
      askfacts copy --salvage damaged.db mended.db
    """
    if len(places) not in (1, 2):
        raise click.UsageError("Give the memory to copy, and where to put the copy.")
    source, target = (db, *places)[-2:]
    with options.opened(source) as memory, progress_bar() as progress:
        summary = memory.copy(target, force=force, salvage=salvage, progress=progress)
    if as_json:
        return say_json(summary)
    _print_totals(f"Copied {counted(len(summary.sources), 'source')}", summary, target)
    print_warnings(summary)


def print_warnings(summary: Summary, err: bool = False) -> None:
    """What was left out or left open, which a user must hear of to trust the answers."""
    from askfacts.citing import short_names

    short = short_names({skip.source for skip in summary.skipped})
    rows: dict[tuple[str, str], list[str]] = {}
    for source, sheet, row, reason in summary.skipped:
        place = f"{short[source]} [{sheet}]" if sheet else short[source]
        rows.setdefault((place, reason), []).extend([] if row is None else [str(row)])
    skipped = [
        f"{place} row{'s' * (len(numbers) > 1)} {first(numbers, 5)}: {reason}"
        if numbers
        else f"{place}: {reason}"
        # Lost rows matter more than stray files.
        for (place, reason), numbers in sorted(rows.items(), key=lambda item: not item[1])
    ]
    _print_lines("skipped", skipped, "`askfacts add --json` lists them", err)
    for reason in summary.undecided.values():
        note("unsure", reason, err)
    for remark in summary.notes:
        note("note", remark, err)


def _links(schema: Schema) -> list[str]:
    """Each link between the types it mostly joins, commonest first: "orders → ship via → …"."""
    links = []
    for relation in sorted(schema.relations.values(), key=lambda relation: -relation.count):
        if relation.objects and relation.stated:
            start, end = (next(iter(kinds)) for kinds in (relation.subjects, relation.objects))
            parts = (schema.kinds[start], relation, schema.kinds[end])
            links.append(" → ".join(part.label for part in parts))
    return links


def _what(summary: Summary, facts: Facts) -> str:
    from askfacts.ingest import BY_HAND

    files = [source for source in summary.sources if source != BY_HAND or not facts]
    counts = {"source": len(files), "fact": len(facts)}
    return " and ".join(counted(number, noun) for noun, number in counts.items() if number)


def _print_totals(done: str, summary: Summary, place: Path | Address) -> None:
    held = f"{counted(summary.things, 'thing')} and {counted(summary.facts, 'fact')}"
    say(f"{done}. {place} holds {held}.", bold=True)


def _print_lines(label: str, lines: list[str], remedy: str, err: bool = False) -> None:
    for at, line in enumerate(lines[:_LINES_SHOWN]):
        note("" if at else label, line, err)
    if len(lines) > _LINES_SHOWN:
        note("", f"and {len(lines) - _LINES_SHOWN:,} more; {remedy}", err)
