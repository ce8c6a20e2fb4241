"""Show a collection's schema or, if it has a phrasebook, its faults and some questions."""

from pathlib import Path

import click

from askfacts.facts import Schema
from training import corpora
from training.generated import compose, phrasebook


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("cache", type=click.Path(path_type=Path))
@click.argument("names", nargs=-1)
def main(data: Path, cache: Path, names: tuple[str, ...]) -> None:
    for name in names:
        origin = "written" if name in corpora.names("written", data) else "spider"
        store = corpora.load(origin, name, data, cache).store
        click.echo(f"# {name}")
        if phrasebook.exists(name):
            sorts, faults = phrasebook.load(name, store)
            samples = [example.question for example in compose(name, store, sorts, 0.2)]
            click.echo("\n".join(faults or samples[:3]))
        else:
            _outline(store.schema())


def _outline(schema: Schema) -> None:
    for key, kind in schema.kinds.items():
        click.echo(f"[{key}] {kind.count}{' nameless' * kind.mediator}")
        for relation in schema.relations.values():
            if key in relation.subjects and relation.key not in kind.names:
                holds = "→" + "/".join(relation.objects) if relation.objects else relation.type
                examples = "; ".join(str(value)[:18] for value in relation.examples[:2])
                click.echo(f"{relation.key} ({holds}) {examples}")


if __name__ == "__main__":
    main()
