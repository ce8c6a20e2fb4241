"""Build every collection and count its questions: `python -m training.corpora DATA`."""

from pathlib import Path

import click

from training import corpora
from training.corpora import spider


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), help="Keep them here.")
@click.option("--origin", "origins", type=click.Choice(corpora.ORIGINS), multiple=True)
def main(data: Path, cache: Path | None, origins: tuple[str, ...]) -> None:
    """Count the questions of each origin. DATA is the folder of public data sets."""
    for origin in origins or corpora.ORIGINS:
        names = corpora.names(origin, data)
        examples = [e for name in names for e in corpora.load(origin, name, data, cache).examples]
        unanswerable = sum(not example.plans for example in examples)
        line = f"{origin}: {len(names)} collections, {len(examples)} questions"
        if origin == "spider":
            asked = sum(len(q.questions) for each in spider.queries(data).values() for q in each)
            line += f" of {asked}"
        click.echo(f"{line}, {unanswerable} unanswerable")


if __name__ == "__main__":
    main()
