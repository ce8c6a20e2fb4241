"""Questions with the plans that answer them, over many schemas. See training/README.md."""

from pathlib import Path

from training.corpora import written
from training.corpora.collection import Collection, Example, relations_in
from training.corpora.written import removable, without

__all__ = ["Collection", "Example", "load", "names", "relations_in", "removable", "without"]


def names(origin: str, data: Path) -> list[str]:
    return written.names()


def load(origin: str, name: str, data: Path, cache: Path | None = None) -> Collection:
    return written.load(name)
