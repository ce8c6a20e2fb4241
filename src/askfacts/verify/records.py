"""Records given as a file of JSON Lines, or as dicts from Python."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from askfacts.facts import InputError
from askfacts.questions import numbered, parse

Records: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
Read = TypeVar("Read")


def record_in(line: bytes, example: str) -> dict[str, Any]:
    try:
        return parse(line)
    except InputError:
        raise InputError(f"not a JSON object in UTF-8; write one such as {example}") from None


def read_all(given: Records, read: Callable[[Mapping[str, Any]], Read], example: str) -> list[Read]:
    """Every record, or an error that says where the first bad one is."""
    rows: Iterable[tuple[int, Any]]
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        try:
            place, rows = f"{path}, line", numbered(path.read_bytes().split(b"\n"))
        except OSError as error:
            raise InputError(f"cannot read {path} ({error.strerror}); check the path") from error
    else:
        place, rows = "record", enumerate(given, 1)
    found = []
    for number, row in rows:
        try:
            record = record_in(row, example) if isinstance(row, bytes) else row
            if not isinstance(record, Mapping):
                raise InputError(f"not a dict; give one such as {example}")
            found.append(read(record))
        except InputError as error:
            raise InputError(f"{place} {number}: {error}") from None
    return found
