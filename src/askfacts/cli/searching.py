"""Find facts by meaning."""

import click

COMMANDS: list[click.Command] = []
