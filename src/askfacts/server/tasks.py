"""What a worker does for a request, where that is more than one call. No client names a path."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from askfacts.answer import Answer, Profile
from askfacts.facts import AskFactsError, InputError
from askfacts.facts.progress import Progress
from askfacts.memory import Memory
from askfacts.server.workers import Refusal, Task

FILES, MAPPING = "files", "mapping.toml"  # in an upload's folder
Facts = list[tuple[str, str, Any]]


def verb(name: str, *arguments: object, **options: object) -> Task:
    return partial(_call, name, arguments, options, False)


def long_verb(name: str, *arguments: object, **options: object) -> Task:
    """A verb that reports its progress."""
    return partial(_call, name, arguments, options, True)


def keyed(key: str, task: Task) -> Task:
    return partial(_keyed, key, task)


def _call(
    name: str,
    arguments: tuple[object, ...],
    options: dict[str, object],
    reports: bool,
    memory: Memory,
    progress: Progress | None = None,
) -> object:
    return getattr(memory, name)(*arguments, **options, **{"progress": progress} if reports else {})


def _keyed(key: str, task: Task, memory: Memory, **options: object) -> object:
    return {key: task(memory, **options)}


def warm_up(memory: Memory) -> None:
    """Load the encoder and the reader before the first question. If that fails, it will say so."""
    with suppress(AskFactsError):
        memory.chat().ask("?")
        memory.ask("how many")


def ask(memory: Memory, question: str, state: dict[str, Any] | None, **options: Any) -> object:
    chat = memory.chat(state)
    return {**chat.ask(question, **options).to_dict(), "state": chat.state()}


def ask_line(memory: Memory, question: str | None, turns: list[str] | None, **how: Any) -> object:
    def attempt(put: Callable[..., Answer], text: str) -> object:
        try:
            return put(text, **how)
        except InputError as error:
            return {**Answer("unknown", reason=str(error)).to_dict(), "error": str(error)}

    if turns is None:
        return attempt(memory.ask, question or "")
    chat = memory.chat()
    return {"turns": [attempt(chat.ask, turn) for turn in turns]}


def show(memory: Memory, name: str, limit: int) -> list[Profile]:
    if not (profiles := memory.show(name, limit=limit)):
        raise Refusal(404, f'nothing here is called "{name}"')
    return profiles


def add(memory: Memory, folder: Path, encoding: str | None, progress: Progress) -> object:
    mapping = folder / MAPPING if (folder / MAPPING).exists() else None
    try:
        return memory.add_folder(
            folder / FILES, mapping=mapping, encoding=encoding, progress=progress
        )
    except InputError as error:
        raise _without(error, folder) from None


def remove(memory: Memory, sources: list[str], facts: Facts, progress: Progress) -> object:
    # `Memory.remove` would take any other text for a path, and look at the disk.
    for name in set(sources) - {source.name for source in memory.sources()}:
        raise Refusal(404, f'"{name}" is not in this memory; give a name as /sources lists it')
    return memory.remove(*sources, facts=facts, progress=progress)


def forget_user(memory: Memory, user: str, progress: Progress) -> object:
    if not memory.forget_user(user):
        raise Refusal(404, f'there is no history for "{user}"; check the spelling')
    return {"forgotten": user}


def evaluate(
    memory: Memory, lines: list[Any], min_confidence: float | None, progress: Progress
) -> object:
    with TemporaryDirectory(prefix="askfacts-") as folder:
        file = Path(folder) / "lines"
        file.write_text("\n".join(map(json.dumps, lines)), "utf-8")
        try:
            return memory.eval(file, min_confidence=min_confidence)
        except InputError as error:
            raise _without(error, Path(folder)) from None


def _without(error: InputError, folder: Path) -> InputError:
    """The client knows nothing of our temporary folder."""
    return InputError(str(error).replace(f"{folder}{os.sep}", ""))
