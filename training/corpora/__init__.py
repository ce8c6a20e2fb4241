"""Questions with the plans that answer them, over many schemas. See training/README.md."""

from functools import partial
from pathlib import Path

from askfacts.facts import InputError
from training.corpora import relations, spider, written
from training.corpora.cache import cached
from training.corpora.collection import Collection, Example

__all__ = [
    "ORIGINS",
    "Collection",
    "Example",
    "load",
    "names",
]

ORIGINS = ("written", "spider", "relations")


def names(origin: str, data: Path) -> list[str]:
    """The collections of an origin. `data` is the folder of public data sets."""
    if origin not in ORIGINS:
        raise InputError(f"no origin is called {origin!r}: use one of {', '.join(ORIGINS)}")
    if origin == "spider":
        return spider.names(data)
    return written.names() if origin == "written" else relations.names()


def load(origin: str, name: str, data: Path, cache: Path | None = None) -> Collection:
    """Delete the `cache` folder after a change to ingest. Written collections are never cached."""
    if name not in names(origin, data):
        raise InputError(f"{origin} has no collection {name!r}: check the name and the data folder")
    if origin == "written":
        return written.load(name, data=data)
    build = partial(spider.load if origin == "spider" else relations.load, name, data)
    return cached(cache, origin, name, build) if cache else build(None)
