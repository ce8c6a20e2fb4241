"""Order results for one user."""

import click

COMMANDS: list[click.Command] = []
LEARN_COMMANDS: list[click.Command] = []
