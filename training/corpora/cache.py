"""Keep a converted collection on disk: its store, and its examples as JSON."""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from askfacts.facts import Period, Step
from askfacts.plans import algebra
from askfacts.store import SqliteStore
from training.corpora.collection import Collection, Example

_RECORDS: dict[str, Any] = {
    name: record for name, record in vars(algebra).items() if is_dataclass(record)
} | {"Step": Step, "Period": Period, "Example": Example}


def to_json(node: Any) -> Any:
    if is_dataclass(node):
        return {type(node).__name__: [to_json(getattr(node, f.name)) for f in fields(node)]}
    if isinstance(node, tuple):
        return {type(node).__name__: list(map(to_json, node))}
    return list(map(to_json, node)) if isinstance(node, list) else node


def from_json(node: Any) -> Any:
    if isinstance(node, dict):
        ((name, parts),) = node.items()
        return tuple(from_json(parts)) if name == "tuple" else _RECORDS[name](*from_json(parts))
    return list(map(from_json, node)) if isinstance(node, list) else node


def cached(
    folder: Path, origin: str, name: str, build: Callable[[Path | None], Collection]
) -> Collection:
    """Plans hold the store's own numbers for things, so the two are kept and rebuilt together."""
    store, examples = (folder / origin / f"{name}.{suffix}" for suffix in ("db", "json"))
    if store.exists() and examples.exists():
        kept = from_json(json.loads(examples.read_text("utf-8")))
        return Collection(name, origin, SqliteStore(store), kept)
    store.parent.mkdir(parents=True, exist_ok=True)
    for stale in store.parent.glob(f"{name}.*"):
        stale.unlink()
    collection = build(store)
    unfinished = examples.with_suffix(".part")
    unfinished.write_text(json.dumps(to_json(collection.examples), ensure_ascii=False), "utf-8")
    unfinished.replace(examples)
    return collection
