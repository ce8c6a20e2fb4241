"""Learn from questions and their answers."""

import click

from askfacts.cli import checking, ranking


@click.group(commands=[*checking.LEARN_COMMANDS, *ranking.LEARN_COMMANDS])
def learn() -> None:
    """Learn from example questions, from the stored facts, or from clicks."""


COMMANDS: list[click.Command] = [learn]
