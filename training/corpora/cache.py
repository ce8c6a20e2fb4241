"""Keep a converted collection on disk: its store, and its examples as JSON."""

import json
from collections.abc import Callable
from pathlib import Path

from askfacts.plans.trees import RECORDS, from_json, to_json
from askfacts.store import SqliteStore
from training.corpora.collection import Collection, Example

_RECORDS = {**RECORDS, "Example": Example}


def cached(
    folder: Path, origin: str, name: str, build: Callable[[Path | None], Collection]
) -> Collection:
    """Plans hold the store's own numbers for things, so the two are kept and rebuilt together."""
    store, examples = (folder / origin / f"{name}.{suffix}" for suffix in ("db", "json"))
    if store.exists() and examples.exists():
        kept = from_json(json.loads(examples.read_text("utf-8")), _RECORDS)
        return Collection(name, origin, SqliteStore(store), kept)
    store.parent.mkdir(parents=True, exist_ok=True)
    for stale in store.parent.glob(f"{name}.*"):
        stale.unlink()
    collection = build(store)
    unfinished = examples.with_suffix(".part")
    unfinished.write_text(json.dumps(to_json(collection.examples), ensure_ascii=False), "utf-8")
    unfinished.replace(examples)
    return collection
