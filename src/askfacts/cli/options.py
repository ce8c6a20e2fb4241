"""The options that commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from askfacts.facts.address import Address, is_address

if TYPE_CHECKING:
    from askfacts.memory import Memory

PATH = click.Path(path_type=Path)


class _Place(click.Path):
    """A memory's file, or its address, which from here on is never shown whole."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and is_address(value):
            return Address(value.strip())
        return value if isinstance(value, Address) else super().convert(value, param, ctx)


PLACE = _Place(path_type=Path)


def _together[Command: Callable[..., None]](
    *options: Callable[[Command], Command],
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def common[Command: Callable[..., None]](command: Command) -> Command:
    return _together(
        click.option(
            "--db",
            type=PLACE,
            default="askfacts.db",
            envvar="ASKFACTS_DB",
            help="The memory's file or mongodb:// address.  [default: $ASKFACTS_DB or askfacts.db]",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
    )(command)


def from_files[Command: Callable[..., None]](command: Command) -> Command:
    return click.option(
        "--from",
        "paths",
        multiple=True,
        metavar="PATH…",
        help="Answer from these files or folders, with no stored memory.",
    )(command)


def reading_files[Command: Callable[..., None]](command: Command) -> Command:
    return _together(
        click.option("--mapping", type=PATH, help="A TOML file that corrects how data is read."),
        click.option("--encoding", metavar="NAME", help="The files' encoding, such as cp1250."),
    )(command)


def encoder[Command: Callable[..., None]](command: Command) -> Command:
    return click.option(
        "--model",
        type=PATH,
        metavar="DIR",
        envvar="ASKFACTS_MODEL",
        help="A local folder with the encoder, in place of the download.",
    )(command)


def answering[Command: Callable[..., None]](command: Command) -> Command:
    return _together(
        click.option(
            "--min-confidence",
            type=click.FloatRange(0, 1),
            help="Decline when less sure than this. At 0, always give the best reading.",
        ),
        encoder,
    )(command)


def single_facts[Command: Callable[..., None]](command: Command) -> Command:
    return click.option(
        "--fact",
        "facts",
        nargs=3,
        multiple=True,
        metavar="SUBJECT RELATION OBJECT",
        help="A single fact. May be repeated.",
    )(command)


def opened(db: Path | Address | None, model: Path | None = None) -> Memory:
    from askfacts.memory import Memory  # here, so that --help loads nothing heavy

    return Memory(db, model=model)
