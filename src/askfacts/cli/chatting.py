"""The chat command."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from askfacts.answer import Answer
from askfacts.cli import options
from askfacts.cli.asking import print_answer
from askfacts.cli.screen import note, safe, say, say_json
from askfacts.cli.storing import print_warnings
from askfacts.facts import InputError

if TYPE_CHECKING:
    from askfacts.memory import Memory

COMMANDS = {
    "/why": "what the last answer was about, and the facts behind it",
    "/new": "forget what was said",
    "/help": "this list",
    "/quit": "leave; so does Ctrl-D",
}
_MOST_COMPLETIONS = 50


@click.command()
@click.argument("more", nargs=-1, metavar="")
@options.from_files
@options.answering
@options.reading_files
@options.common
def chat(
    more: tuple[str, ...],
    paths: tuple[str, ...],
    min_confidence: float | None,
    model: Path | None,
    mapping: Path | None,
    encoding: str | None,
    db: Path,
    as_json: bool,
) -> None:
    """Hold a conversation, with follow-ups.

    Ask one question on each line. Tab completes names. /why explains the last answer, and /new
    starts afresh.
    """
    if not paths and (more or mapping or encoding):
        raise click.UsageError("Files, --mapping and --encoding go with --from.")
    with options.opened(None if paths else db, model) as memory:
        if paths:
            print_warnings(memory.add(*paths, *more, mapping=mapping, encoding=encoding), err=True)
        memory.sources()  # a missing memory is an error before anything is typed
        conversation, last = memory.chat(), None
        for line in _lines(memory):
            if line == "/quit":
                break
            if line == "/new":
                conversation.new()
                last = None
            elif line == "/why":
                _explain(last, as_json)
            elif line.startswith("/") and line[1:].isalpha():
                for name, meaning in COMMANDS.items():
                    note(name, meaning, err=True)
            else:
                try:
                    last = conversation.ask(line, min_confidence=min_confidence)
                except InputError as error:
                    last = Answer("unknown", reason=str(error))
                say_json(last) if as_json else print_answer(last)


def completions(line: str, memory: Memory) -> list[str]:
    """The ways to finish the line. Each begins as it does, or readline would cut what was typed."""
    if line.startswith("/"):
        return [command for command in COMMANDS if command.startswith(line)]
    offered = memory.complete(line, limit=_MOST_COMPLETIONS)
    lines = (line[: each.start] + safe(each.name) for each in offered)
    return [each for each in lines if each.casefold().startswith(line.casefold())]


def _lines(memory: Memory) -> Iterator[str]:
    if not sys.stdin.isatty():
        lines = (raw.decode("utf-8-sig", "replace").strip() for raw in sys.stdin.buffer)
        yield from filter(None, lines)
        return
    _complete_names(memory)
    say("Ask a question. Tab completes names; /help lists the commands.", dim=True, err=True)
    while True:
        try:
            line = input("> ").strip()
        except KeyboardInterrupt:  # drops the line, as in a shell
            say()
            continue
        except EOFError:
            return say()
        if line:
            yield line


def _complete_names(memory: Memory) -> None:
    """Importing readline also gives `input` its line editing and history. Windows has its own."""
    with suppress(ImportError):
        import readline

        found: list[str] = []

        def complete(line: str, state: int) -> str | None:
            if state == 0:
                found[:] = completions(line, memory)
            return found[state] if state < len(found) else None

        readline.set_completer_delims("")  # a name may have spaces, so the whole line is completed
        readline.set_completer(complete)
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")


def _explain(answer: Answer | None, as_json: bool) -> None:
    if answer is None:
        return say("Nothing has been asked yet.", err=True)
    if as_json:
        return say_json(answer)
    print_answer(answer, with_facts=True)
    for at, focus in enumerate(answer.focus):
        note(
            "" if at else "about",
            f"{focus.name or 'nothing said before'}  ({focus.probability:.0%})",
        )
