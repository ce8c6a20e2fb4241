"""Files of questions: JSON Lines, each line a question or a conversation."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from askfacts.facts import InputError


def numbered(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. They stay bytes, so that a bad one spoils no other."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def parse(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError('not a JSON object; write one such as {"question": "…"} on each line')
    return record


def turns_of(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A line's questions, each as a dict that has the text under "question"."""
    turns = record.get("turns", [record])
    if isinstance(turns, list):
        turns = [turn if isinstance(turn, dict) else {"question": turn} for turn in turns]
        if all(isinstance(turn.get("question"), str) for turn in turns):
            return turns
    raise InputError('no question; give {"question": "…"} or {"turns": ["…", "…"]}')
