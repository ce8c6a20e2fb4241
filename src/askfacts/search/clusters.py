"""Rows in order of cluster, and the search for their facts with the largest inner products."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import faiss
import numpy as np
from numpy.typing import NDArray

from askfacts.facts.progress import report
from askfacts.search.centres import Centres
from askfacts.search.keys import Keys, Probe
from askfacts.search.rows import Found, Rows
from askfacts.search.vectors import Flags, Floats, Ints, Lists, batches, best, spans
from askfacts.text.model_files import PIECE_DIMENSIONS

Bits: TypeAlias = NDArray[np.uint8]

# A sketch rounds each part of a vector to -1, 0 or 1, as two bits whose sum is that plus one.
SKETCH_BYTES = 2 * PIECE_DIMENSIONS // 8
_CUT = 0.61 / PIECE_DIMENSIONS**0.5  # the best for normally distributed parts
# A step that more than this share of the rows have needs no list of them: enough will be among
# the nearest names.
_COMMON = 0.1
_MOST_STEPS, _STEP_MARGIN = 24, 7.0  # that are followed, and how far below the best they may be
_COSINE_PER_BIT = 0.005  # of `_distances`
_NAMED = 2  # times fewer rows are scored of those found by name, as few of them place
_STRONG = 1.2  # times the mean


class Effort(NamedTuple):
    """About how many rows a search reads."""

    by_name: int  # of the nearest leaves, judged by their sketches
    by_step: int  # of those that have the likeliest steps, judged likewise
    scored: int  # of the latter, scored exactly

    @classmethod
    def usual(cls, rows: int) -> Self:
        sketched = max(40_000, rows // 25)
        return cls(sketched, sketched, 600)


@dataclass(frozen=True)
class Clusters:
    centres: Centres
    starts: Ints  # (leaves + 1,): where each leaf's rows begin
    rows: Rows
    sketches: Bits  # (rows, 32)
    holders: Lists  # the rows that have each step

    @classmethod
    def of(cls, rows: Rows, keys: Keys) -> "Clusters":
        centres = Centres.of(rows, keys)
        return _arranged(centres, rows, *_placed(centres, rows, keys))

    def replaced(self, gone: Flags, new: Rows, keys: Keys) -> "Clusters":
        """With the same centres."""
        kept = np.flatnonzero(~gone)
        homes, sketches = _placed(self.centres, new, keys)
        homes = np.concatenate([Lists(self.starts, kept).owners()[kept], homes])
        rows = Rows.joined([self.rows.take(kept), new])
        return _arranged(self.centres, rows, homes, np.concatenate([self.sketches[kept], sketches]))

    def search(
        self,
        keys: Keys,
        probe: Probe,
        by_step: Floats,
        most: int,
        effort: Effort,
        gone: Flags | None = None,
    ) -> Found:
        """A good fact has a near name or a likely step, so the search starts from each."""
        signs = _signs(probe.name)
        named = self._by_name(probe, effort.by_name)
        named = named[_lowest(self._distances(signs, named), effort.scored // _NAMED)]
        holders, worths = self._by_step(by_step, effort.by_step)
        per_bit = _COSINE_PER_BIT * float(probe.name @ probe.name) ** 0.5 + 1e-6
        distances = self._distances(signs, holders.items)
        distances -= (
            (worths / per_bit).astype(np.int32).repeat(holders.starts[1:] - holders.starts[:-1])
        )
        rows = np.concatenate([named, holders.items[_lowest(distances, effort.scored)]])
        rows.sort()
        wanted = np.ones(len(rows), np.bool_) if gone is None else ~gone[rows]
        wanted[1:] &= rows[1:] != rows[:-1]
        rows = rows[wanted]
        return self.rows.nearest(rows, self.rows.names(keys, rows, probe), by_step, most)

    def _by_name(self, probe: Probe, most: int) -> Ints:
        leaves = self.centres.nearest(probe.name, most / max(len(self.sketches), 1))
        ends = (self.starts[1:][leaves] - self.starts[leaves]).cumsum()
        return spans(self.starts, leaves[: 1 + ends.searchsorted(most)]).items

    def _by_step(self, by_step: Floats, most: int) -> tuple[Lists, Floats]:
        starts = self.holders.starts
        by_step = by_step[: len(starts) - 1]
        steps = (by_step > by_step.max(initial=-np.inf) - _STEP_MARGIN).nonzero()[0]
        steps = steps[best(by_step[steps], _MOST_STEPS)]
        steps = steps[: 1 + (starts[1:][steps] - starts[steps]).cumsum().searchsorted(most)]
        return self.holders.take(steps), by_step[steps]

    def _distances(self, signs: Bits, rows: Ints) -> Ints:
        """Hamming distances in which the question's strong dimensions count thrice."""
        sketches, counts = self.sketches.take(rows, axis=0), np.empty((2, len(rows)), np.int32)
        pointer = faiss.swig_ptr
        faiss.hammings(  # type: ignore[attr-defined]
            pointer(signs), pointer(sketches), 2, len(rows), SKETCH_BYTES, pointer(counts)
        )
        distances: Ints = 2 * counts[0] + counts[1]
        return distances

    def arrays(self) -> dict[str, NDArray[Any]]:
        lists = {"pieces": self.rows.pieces, "steps": self.rows.steps, "holders": self.holders}
        return {
            **self.centres._asdict(),
            **{name: own.items for name, own in lists.items()},
            **{f"{name} starts": _narrow(own.starts) for name, own in lists.items()},
            "starts": self.starts,
            "scales": self.rows.scales,
            "things": self.rows.things,
            "sketches": self.sketches,
        }


def _placed(centres: Centres, rows: Rows, keys: Keys) -> tuple[Ints, Bits]:
    size = len(rows.things)
    homes, sketches = np.empty(size, np.int32), np.empty((size, SKETCH_BYTES), np.uint8)
    for own in batches(np.arange(size), 16_384):
        vectors = rows.vectors(keys, own)
        homes[own] = centres.homes(vectors)
        sketches[own] = np.packbits(np.hstack([vectors > -_CUT, vectors > _CUT]), axis=1)
        report("Clustering", int(own[-1]) + 1, size)
    return homes, sketches


def _arranged(centres: Centres, rows: Rows, homes: Ints, sketches: Bits) -> Clusters:
    starts, order = Lists.grouped(homes, np.arange(len(homes)), len(centres.branches) ** 2)
    rows = rows.take(order)
    steps = rows.steps.items
    listed = (np.bincount(steps) <= _COMMON * len(homes))[steps]
    holders = Lists.grouped(steps[listed], rows.steps.owners()[listed].astype(np.int32), 0)
    return Clusters(centres, starts, rows, sketches[order], holders)


def _signs(vector: Floats) -> Bits:
    """(2, 32): its signs twice, and the same with the weak dimensions turned over."""
    positive, sizes = vector > 0, np.abs(vector)
    turned = positive == (sizes > sizes.sum() * (_STRONG / len(vector)))
    return np.packbits(np.array([positive, positive, turned, turned])).reshape(2, SKETCH_BYTES)


def _lowest(distances: Ints, most: int) -> Ints:
    if len(distances) <= most:
        return np.arange(len(distances))
    # A sample sets the bar. Thousands of namesakes may tie at it, and they are all as good.
    stride = 1 + most // 40
    bar = np.partition(distances[::stride], most // stride - 1)[most // stride - 1]
    lowest: Ints = (distances <= bar).nonzero()[0]
    return lowest if len(lowest) < 2 * most else lowest[distances[lowest].argsort()[: 2 * most]]


def _narrow(starts: Ints) -> Ints:
    return starts.astype(np.int32) if starts[-1] < 1 << 31 else starts
