"""Check facts, and find stored ones that look wrong."""

import click

COMMANDS: list[click.Command] = []
LEARN_COMMANDS: list[click.Command] = []
