"""What `--batch` means to every command: a JSON line out for each line in, in order."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import IO, Any

import click

from askfacts.cli.screen import say_json
from askfacts.facts import InputError
from askfacts.questions import numbered


def batch_of[Command: Callable[..., None]](fields: str) -> Callable[[Command], Command]:
    return click.option(
        "--batch",
        type=click.File("rb"),
        metavar="FILE",
        help=f"JSON Lines of {fields}, or - for standard input. Prints a JSON line for each.",
    )


def reply_to_each[Request](
    batch: IO[bytes],
    read: Callable[[bytes], Request],
    reply_to_all: Callable[[list[Request]], Iterable[object]],
    refusal: Callable[[str], dict[str, Any]],
    at_once: int,
) -> None:
    """A line that cannot be read gets the `refusal` of its reason, and spoils no other."""
    lines = numbered(batch)
    while some := list(islice(lines, at_once)):
        requests, errors = [], {}
        for number, line in some:
            try:
                requests.append(read(line))
            except InputError as error:
                errors[number] = refusal(str(error)) | {"error": f"line {number}: {error}"}
        replies = iter(reply_to_all(requests))
        for number, _ in some:
            say_json(errors.get(number) or next(replies))
