"""The few words that learning needs to know, read from a data file."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _file() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "words.toml").read_text("utf-8"))


@cache
def idle_words() -> frozenset[str]:
    return frozenset(_file()["idle"].split())


def templates(language: str, inverse: bool) -> list[str]:
    return list(_file()["back" if inverse else "forward"][language])
