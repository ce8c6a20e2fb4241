"""The index of a large memory: built from the store, saved beside it, and kept in step with it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from askfacts.facts import Step, ThingId
from askfacts.facts.progress import report
from askfacts.search.centres import Centres
from askfacts.search.clusters import SKETCH_BYTES, Clusters, Effort
from askfacts.search.folder import CHANGES, CLUSTERS, Arrays, Folder, digest_of
from askfacts.search.keys import Keys, step_of
from askfacts.search.learned import TOPIC, is_marked_by, mark_of
from askfacts.search.live import Live
from askfacts.search.rows import Rows, read_rows
from askfacts.search.steps import Steps, Worths
from askfacts.search.tidying import changed_since
from askfacts.search.vectors import Lists
from askfacts.store import FactReader
from askfacts.text.model_files import PIECE_DIMENSIONS

VERSION = 1
_GONE = ""  # in place of the key of a relation that the memory no longer has


class Group(NamedTuple):
    """The facts that one step takes from one thing, and the log-odds that they are meant."""

    thing: ThingId
    step: Step
    score: float


class Index:
    """Good for one state of what has been learned."""

    def __init__(self, store: FactReader, keys: Keys, folder: Folder) -> None:
        self._store, self._keys, self._folder = store, keys, folder
        self._live: Live | None = None
        self._revision = ""
        self._relations: list[str] = []  # they give the steps their numbers, so none is dropped
        self._labels: list[tuple[str, ...]] = []
        self._steps = Steps(keys.steps([]))

    def nearest(
        self, text: str, most: int, build: bool = True, effort: Effort | None = None
    ) -> list[Group]:
        """Without `build`, there are none unless an index is at hand or can catch up."""
        live = self._current(build)
        if live is None:
            return []
        probe = self._keys.probe(text)
        found = live.search(self._keys, probe, Worths(self._steps, probe.step), most, effort)
        scores: dict[tuple[ThingId, Step], float] = {}  # a thing may have several rows
        for thing, step, score in zip(*(column.tolist() for column in found), strict=True):
            scores.setdefault((thing, step_of(step, self._relations)), score)
        return [Group(thing, step, score) for (thing, step), score in scores.items()]

    def _current(self, build: bool) -> Live | None:
        revision = self._store.revision()
        if self._live is None or self._revision != revision:
            changed = self._store.changes(self._revision) if self._live else None
            if self._live and changed is not None:
                live: Live | None = self._caught_up(self._live, changed)
            else:
                live = self._opened()
            self._live = live or (self._built() if build else None)
            self._revision = revision
        return self._live

    def _caught_up(self, live: Live, changed: set[ThingId]) -> Live:
        self._number_steps()
        if not changed:
            return live
        rows = Rows.joined([*self._read(changed)])
        updated = live.updated(np.array([*changed]), rows, self._keys)
        return updated if updated.clusters is live.clusters else self._saved(updated)

    def _built(self) -> Live:
        self._folder.drop(CLUSTERS)
        self._relations = []
        self._number_steps()
        return self._saved(Live.of(Clusters.of(Rows.joined([*self._read(None)]), self._keys)))

    def _read(self, things: Collection[ThingId] | None) -> Iterator[Rows]:
        total = self._store.totals(None, (), None).pairs if things is None else 0
        for done, rows in read_rows(self._store, self._keys, self._relations, things):
            if total:
                report("Reading names", done, total)
            yield rows

    def _number_steps(self) -> None:
        relations = self._store.schema().relations
        self._relations = [key if key in relations else _GONE for key in self._relations]
        known = set(self._relations)
        self._relations += [key for key in relations if key not in known]
        own = [relations.get(key) for key in self._relations]
        labels = [(r.key, r.label, *r.synonyms) if r else () for r in own]
        if labels != self._labels:
            self._labels, self._steps = labels, Steps(self._keys.steps(own))

    def _saved(self, live: Live) -> Live:
        about = {
            "version": VERSION,
            "revision": self._store.revision(),
            "learned": self._store.kept_revision(TOPIC),
            "drift": live.drift,
        }
        digests = np.array([digest_of(key) for key in self._relations], np.int64)
        arrays = {**live.clusters.arrays(), "relations": digests}
        arrays["encoder"] = mark_of(self._keys.encoder)
        self._folder.drop(CHANGES)
        # Mapped arrays cost no RAM.
        return (self._folder.save(CLUSTERS, about, arrays) and self._opened()) or live

    def _opened(self) -> Live | None:
        saved = self._folder.load(CLUSTERS)
        if saved is None:
            return None
        about, arrays = saved
        try:
            if (about["version"], about["learned"]) != (VERSION, self._store.kept_revision(TOPIC)):
                return None
            changed = changed_since(str(about["revision"]), self._store, self._folder)
            if changed is None or not is_marked_by(self._keys.encoder, arrays["encoder"]):
                return None
            live = Live.of(_checked(arrays, len(self._keys.table)), int(about["drift"]))
            keys = {digest_of(key): key for key in self._store.schema().relations}
            relations = [keys.get(digest, _GONE) for digest in arrays["relations"].tolist()]
        except KeyError, TypeError, ValueError:
            return None
        self._relations, rows = relations, live.clusters.rows
        return self._caught_up(live, changed.union(rows.things[rows.scales == 0].tolist()))


def _checked(arrays: Arrays, pieces: int) -> Clusters:
    """Raises `ValueError` for anything that could lead a search out of bounds."""
    size, width = len(arrays["things"]), len(arrays["branches"])
    layouts = {
        "branches": ("f", (width, PIECE_DIMENSIONS)),
        "leaves": ("f", (width, width, PIECE_DIMENSIONS)),
        "scales": ("f", (size,)),
        "things": ("i", (size,)),
        "sketches": ("u", (size, SKETCH_BYTES)),
    }
    if not width or any((arrays[k].dtype.kind, arrays[k].shape) != v for k, v in layouts.items()):
        raise ValueError("shapes")
    if not all(np.isfinite(arrays[name]).all() for name in ("branches", "leaves", "scales")):
        raise ValueError("numbers")

    def starts(name: str, count: int, end: int, least: int) -> np.ndarray:
        own = arrays[name]
        fits = own.dtype.kind == "i" and own.shape == (count + 1,) and own[0] == 0
        if not fits or own[-1] != end or own.min() < 0 or (np.diff(own) < least).any():
            raise ValueError(name)
        return own

    def lists(name: str, count: int, bound: int, least: int) -> Lists:
        items = arrays[name]
        if items.dtype.kind != "i" or items.ndim != 1:
            raise ValueError(name)
        if len(items) and not 0 <= items.min() <= items.max() < bound:
            raise ValueError(name)
        return Lists(starts(f"{name} starts", count, len(items), least), items)

    steps = lists("steps", size, 2 * len(arrays["relations"]), 1)
    return Clusters(
        Centres(arrays["branches"], arrays["leaves"]),
        starts("starts", width * width, size, 0),
        Rows(lists("pieces", size, pieces, 1), arrays["scales"], arrays["things"], steps),
        arrays["sketches"],
        lists("holders", max(len(arrays["holders starts"]) - 1, 0), size, 0),
    )
