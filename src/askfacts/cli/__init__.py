"""The `askfacts` command: a thin shell over `Memory`."""

import io
import sys

import click

from askfacts.cli import (
    asking,
    chatting,
    checking,
    inspecting,
    learning,
    ranking,
    searching,
    serving,
    storing,
)
from askfacts.cli.screen import say
from askfacts.facts import AskFactsError
from askfacts.facts.address import without_secrets


@click.group(
    commands=[
        storing.add,
        storing.remove,
        storing.sources,
        storing.export,
        storing.copy,
        inspecting.schema,
        inspecting.show,
        asking.ask,
        chatting.chat,
        asking.evaluate,
        asking.demo,
        *searching.COMMANDS,
        *learning.COMMANDS,
        *checking.COMMANDS,
        *ranking.COMMANDS,
        *serving.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="askfacts")
def askfacts() -> None:
    """Exact, cited answers to plain-language questions from your own tables and graphs.

    \b
      askfacts add shop/
      askfacts ask "Which supplier has the most products?"
    """


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A failure is one line on standard error, and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that has no Chinese
    try:
        askfacts.main(arguments, "askfacts", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "askfacts"
        _fail(f"{error.format_message()} See `{command} --help`.", 2)
    except (AskFactsError, click.ClickException) as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error}; check the path, its permissions and the disk's free space", 1)
    except MemoryError:
        _fail("out of RAM; close other programs, or keep fewer sources in one memory", 1)
    except click.Abort:
        sys.exit(130)


def _fail(message: str, status: int) -> None:
    say(f"error: {without_secrets(message)}", err=True)
    sys.exit(status)
