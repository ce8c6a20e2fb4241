"""Keep the folder from holding on to what has left the memory. None of this needs the encoder."""

import numpy as np

from askfacts.facts import Schema, Step, ThingId, ValueType
from askfacts.search.folder import CHANGES, CLUSTERS, SENTENCES, Folder, digest_of
from askfacts.store import FactReader

MOST_SCANNED = 300_000  # facts: a memory of more is large


def size_of(schema: Schema) -> int:
    return sum(relation.count for relation in schema.relations.values())


def is_large(schema: Schema) -> bool:
    return size_of(schema) > MOST_SCANNED


def tidy(store: FactReader, folder: Folder) -> None:
    """Call it within a snapshot."""
    _tidy_clusters(store, folder)
    _tidy_sentences(store, folder)


def changed_since(base: str, store: FactReader, folder: Folder) -> set[ThingId] | None:
    """As `store.changes`, but reaching back past what the store remembers."""
    noted = folder.load(CHANGES)
    if noted and noted.about.get("base") == base and "things" in noted.arrays:
        later = store.changes(str(noted.about.get("revision")))
        if later is not None and noted.arrays["things"].dtype == np.int64:
            return later.union(noted.arrays["things"].ravel().tolist())
    return store.changes(base)


def _tidy_clusters(store: FactReader, folder: Folder) -> None:
    """Blank the rows of things that have changed, in place: writing them all would take seconds.

    A blank row marks its thing as one to read again, so the index is right at every moment, even
    if the memory is then restored from a copy.
    """
    saved, noted = folder.load(CLUSTERS, writable=True), folder.load(CHANGES)
    base = str(saved.about.get("revision")) if saved else ""
    about = {"base": base, "revision": store.revision()}
    if noted and noted.about == about:
        return
    changed = changed_since(base, store, folder) if saved else None
    if saved and changed:
        arrays, things = saved.arrays, np.array([*changed], np.int64)
        try:
            rows = np.flatnonzero(np.isin(arrays["things"], things))
            arrays["scales"][rows] = 0
            arrays["sketches"][rows] = 0
            for start, end in arrays["pieces starts"][rows[:, None] + np.arange(2)].tolist():
                arrays["pieces"][start:end] = 0
        except LookupError, TypeError, ValueError:
            changed = None
        else:
            folder.save(CHANGES, about, {"things": things})
    if changed is None and (saved or folder.load(CLUSTERS) is None):  # not merely read-only
        folder.drop(CHANGES)
        folder.drop(CLUSTERS)


def _tidy_sentences(store: FactReader, folder: Folder) -> None:
    saved, schema = folder.load(SENTENCES), store.schema()
    if saved is None or saved.about.get("revision") == store.revision():
        return
    if not is_large(schema):  # a large memory keeps few, and has too many texts to read
        texts = {outline.name for batch in store.outlines() for outline in batch}
        for key, relation in schema.relations.items():
            if relation.type is ValueType.TEXT:
                texts.update(str(value) for _, value in store.follow(None, Step(key)))
        try:
            kept = np.isin(saved.arrays["digests"], np.array([*map(digest_of, texts)], np.int64))
            left = {name: saved.arrays[name][kept] for name in ("digests", "vectors")}
        except LookupError:
            kept, left = np.zeros(0, np.bool_), {}
        about = {"revision": store.revision()}
        if kept.any() and folder.save(SENTENCES, about, {**saved.arrays, **left}):
            return
    folder.drop(SENTENCES)
