"""A store, and questions about it with the plans that answer them."""

import gzip
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askfacts.formats.content import Content
from askfacts.ingest import add, parse_mapping
from askfacts.plans.algebra import Plan
from askfacts.store import SqliteStore
from askfacts.store.interface import FactReader


@dataclass
class Example:
    question: str
    plans: list[Plan]  # those that give the right answer, best first; none if there is no answer
    group: int  # shared by the wordings of one question


@dataclass
class Collection:
    name: str
    origin: str
    store: FactReader
    examples: list[Example]


def ingested(sources: Mapping[str, list[Content]], path: Path | None = None) -> FactReader:
    """A new store, in memory unless it has a path, filled as a user's would be."""
    store = SqliteStore(path, create=True)
    # The plans that label the questions name the relations as they were written.
    add(store, sources, parse_mapping("entail = false"))
    return store


def records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)
