"""Word lists, kept in a package as one TOML file for each language."""

import builtins
import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _languages(package: str) -> list[dict[str, Any]]:
    found = sorted(files(package).iterdir(), key=lambda file: file.name)
    return [tomllib.loads(file.read_text("utf-8")) for file in found if file.name.endswith(".toml")]


class Words:
    """The entries of all of a package's languages, merged by key."""

    def __init__(self, package: str | None) -> None:
        self._package = str(package)
        self.list = cache(self._list)
        self.set = cache(self._set)
        self.table = cache(self._table)
        self.pattern = cache(self._pattern)

    def _list(self, key: str) -> builtins.list[Any]:
        return [entry for words in _languages(self._package) for entry in words.get(key, ())]

    def _set(self, key: str) -> frozenset[str]:
        return frozenset(self._list(key))

    def _table(self, key: str) -> dict[str, int]:
        return {k: v for words in _languages(self._package) for k, v in words.get(key, {}).items()}

    def _pattern(self, key: str) -> re.Pattern[str]:
        return re.compile("|".join(self._list(key)))


WORDS = Words(__package__)


def plain_header(header: str) -> str:
    """A header's words in lower case, without a bracketed note: "unitPrice ($)" → "unit price"."""
    header = re.sub(r"[(\[（][^()\[\]（）]*[)\]）]\s*$", "", header)
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()))
