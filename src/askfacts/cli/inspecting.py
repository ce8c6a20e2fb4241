"""The commands that show what was understood: schema and show."""

from collections.abc import Sequence
from pathlib import Path

import click

from askfacts.answer import spelled
from askfacts.cli import options
from askfacts.cli.asking import places
from askfacts.cli.screen import counted, first, note, safe, say, say_json, table
from askfacts.facts import InputError, Kind, Relation, Schema, ValueType

_EXAMPLES = 3
_EXAMPLE_WIDTH = 30  # characters


@click.command()
@click.argument("types", nargs=-1, metavar="[TYPE…]")
@click.option("--toml", is_flag=True, help="Print a mapping to edit and pass to `add --mapping`.")
@options.common
def schema(types: tuple[str, ...], toml: bool, db: Path, as_json: bool) -> None:
    """Show each type's name, key, links, value types and examples."""
    if toml and (types or as_json):
        raise click.UsageError("--toml prints the whole mapping; give it no TYPE and no --json.")
    with options.opened(db) as memory:
        if toml:
            for line in memory.mapping().removesuffix("\n").split("\n"):
                click.echo(safe(line, escaped=True).encode())  # TOML is UTF-8 in any locale
            return
        whole = memory.schema()
    shown = _only(whole, types) if types else whole
    if as_json:
        return say_json(shown)
    if not shown.kinds:
        say("The memory holds no facts yet. Add a file first.")
    for at, kind in enumerate(shown.kinds.values()):
        if at:
            say()
        _print_kind(kind, whole)


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="NAME")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="List up to N facts for each relation.",
)
@options.common
def show(words: tuple[str, ...], limit: int, db: Path, as_json: bool) -> None:
    """List the facts about one thing, given its name or id."""
    name = " ".join(words)
    with options.opened(db) as memory:
        profiles = memory.show(name, limit=limit)
    if not profiles:
        raise InputError(f'nothing here is called "{name}"; `askfacts schema` has some examples')
    if as_json:
        return say_json(profiles)
    for at, profile in enumerate(profiles):
        if at:
            say()
        say(f"{profile.name}  ({', '.join(profile.types)}; id {profile.id})", bold=True)
        rows = [(f.subject, f.relation, f.object, places([f])) for f in profile.facts]
        table(["subject", "relation", "object", "from"], rows)
        if not profile.complete:
            say(f"Some relations have more than {limit}; --limit N lists more.", dim=True)


def _only(schema: Schema, types: Sequence[str]) -> Schema:
    kinds: dict[str, Kind] = {}
    for name in types:
        if not (called := schema.kinds_called(name)):
            labels = first([kind.label for kind in schema.kinds.values()], 20)
            raise InputError(f'there is no type "{name}"; use one of: {labels}')
        kinds |= called
    return Schema(kinds, {k: r for k, r in schema.relations.items() if kinds.keys() & r.subjects})


def _print_kind(kind: Kind, schema: Schema) -> None:
    spelling = "" if kind.key == kind.label else f"; {kind.key}"
    noun = "nameless row" if kind.mediator else "thing"
    say(f"{kind.label}  ({counted(kind.count, noun)}{spelling})", bold=True)
    for label, keys in (("name", kind.names), ("key", kind.keys)):
        if headers := [schema.relations[key].header for key in keys if key in schema.relations]:
            note(label, " + ".join(headers))
    if kind.parents:
        note("among", ", ".join(schema.kinds[k].label for k in kind.parents if k in schema.kinds))
    if kind.synonyms:
        note("also", ", ".join(kind.synonyms))
    own = [relation for relation in schema.relations.values() if kind.key in relation.subjects]
    rows = [(r.header, r.label, _holds(r, schema), r.subjects[kind.key], _sample(r)) for r in own]
    if rows:
        table(["field", "read as", "holds", "facts", "examples"], rows)
    for relation in own:
        if relation.undecided:
            note("unsure", relation.undecided)
        if relation.entailed:
            note("implied", _entailed(relation, schema))


def _entailed(relation: Relation, schema: Schema) -> str:
    grounds = [schema.relations[key].label for key in relation.follows_from]
    grounds += [f"{schema.relations[key].label} reversed" for key in relation.follows_from_reversed]
    facts = counted(relation.entailed, "fact") if relation.stated else "every fact"
    return f"{relation.label}: {facts}, from {first(grounds, 8)}"


def _holds(relation: Relation, schema: Schema) -> str:
    if relation.type is ValueType.THING:
        return f"→ {first([schema.kinds[kind].label for kind in relation.objects], _EXAMPLES)}"
    return f"{relation.type} ({relation.unit})" if relation.unit else str(relation.type)


def _sample(relation: Relation) -> str:
    if relation.low != relation.high:
        return f"{relation.low} to {relation.high}"
    texts = map(spelled, relation.examples[:_EXAMPLES])
    return ", ".join(t if len(t) <= _EXAMPLE_WIDTH else f"{t[:_EXAMPLE_WIDTH]}…" for t in texts)
