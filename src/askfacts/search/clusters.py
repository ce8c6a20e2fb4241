"""Rows in order of cluster, and the search for their facts with the largest inner products."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from askfacts.facts.progress import report
from askfacts.search.centres import Centres
from askfacts.search.keys import Keys, Probe
from askfacts.search.rows import Found, Rows
from askfacts.search.steps import Worths
from askfacts.search.vectors import Flags, Floats, Ints, Lists, batches, ranges
from askfacts.text.model_files import PIECE_DIMENSIONS

type Bits = NDArray[np.uint8]

# A sketch rounds each part of a vector to -1, 0 or 1, as two bits whose sum is that plus one.
SKETCH_BYTES = 2 * PIECE_DIMENSIONS // 8
_CUT = 0.61 / PIECE_DIMENSIONS**0.5  # the best for normally distributed parts
# A step that more than this share of the rows have needs no list of them: enough will be among
# the nearest names.
_COMMON = 0.1
_FEWEST_STEPS, _STEP_MARGIN = 16, 7.0  # that are considered, and how far below the best
_COSINE_PER_BIT = 0.0033  # of `_distances`
_NAMED = 2  # times fewer rows are scored of those found by name, as few of them place
# A question's parts are rounded to eight even levels, spaced for normally distributed parts.
_PLANES = 3
_LEVELS = np.arange(-3, 4, dtype=np.float32) * 0.586 / PIECE_DIMENSIONS**0.5
_DIGITS = np.unpackbits(np.arange(8, dtype=np.uint8)[None], axis=0)[-_PLANES:]  # (planes, levels)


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
    def of(cls, rows: Rows, keys: Keys) -> Clusters:
        centres = Centres.of(rows, keys)
        return _arranged(centres, rows, *_placed(centres, rows, keys))

    def replaced(self, gone: Flags, new: Rows, keys: Keys) -> Clusters:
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
        by_step: Worths,
        most: int,
        effort: Effort,
        gone: Flags | None = None,
    ) -> Found:
        """A good fact has a near name or a likely step, so the search starts from each."""
        # NumPy's fixed cost for a call is most of the time, so this path makes as few as it can.
        length = float(probe.name.dot(probe.name)) ** 0.5
        named = self._by_name(probe, effort.by_name)
        holders = self._by_step(by_step, effort)
        rows = np.concatenate([named, *(own for own, _ in holders)])
        distances = self._distances(_signs(probe.name, length), rows)
        first = len(named)
        for own, loss in holders:
            distances[first : first + len(own)] += int(loss / (_COSINE_PER_BIT * length + 1e-6))
            first += len(own)
        by_name = _lowest(distances[: len(named)], effort.scored // _NAMED)
        held = _lowest(distances[len(named) :], effort.scored)
        rows = np.concatenate([named.take(by_name), rows[len(named) :].take(held)])
        rows.sort()
        unwanted = np.zeros(len(rows), np.bool_) if gone is None else gone.take(rows)
        unwanted[1:] |= rows[1:] == rows[:-1]
        rows = rows[~unwanted]
        return self.rows.nearest(rows, self.rows.names(keys, rows, probe), by_step, most)

    def _by_name(self, probe: Probe, most: int) -> Ints:
        leaves = self.centres.nearest(probe.name, most / max(len(self.sketches), 1))
        ends = self.starts[1:].take(leaves)
        sizes = ends - self.starts.take(leaves)
        totals = np.add.accumulate(sizes)
        read = slice(1 + totals.searchsorted(most))
        return ranges(ends[read], sizes[read], totals[read])

    def _by_step(self, by_step: Worths, effort: Effort) -> list[tuple[Ints, float]]:
        """The rows that have each of the likeliest steps, and how far it is below the best."""
        likeliest = by_step.likeliest(max(_FEWEST_STEPS, effort.scored // _FEWEST_STEPS))
        most, found = effort.by_step, []
        for worth, step in likeliest:
            if most <= 0 or likeliest[0][0] - worth > _STEP_MARGIN:
                break
            if step < len(self.holders.starts) - 1:
                found.append((self.holders.at(step), likeliest[0][0] - worth))
                most -= len(found[-1][0])
        return found

    def _distances(self, signs: Bits, rows: Ints) -> Ints:
        """Hamming distances in which a dimension counts as much as it does in the question."""
        sketches = self.sketches.take(rows, axis=0)
        counts, pointer = np.empty((_PLANES, len(rows)), np.int32), faiss.swig_ptr
        faiss.hammings(  # type: ignore[attr-defined]
            pointer(signs), pointer(sketches), _PLANES, len(rows), SKETCH_BYTES, pointer(counts)
        )
        distances: Ints = counts[0]
        for plane in counts[1:]:
            distances += distances
            distances += plane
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


def _signs(vector: Floats, length: float) -> Bits:
    """(planes, 32): a sketch for each bit of its parts, rounded to even levels."""
    levels = (_LEVELS * length).searchsorted(vector)
    return np.packbits(_DIGITS.take(levels, axis=1), axis=1).repeat(2, axis=0)


def _lowest(distances: Ints, most: int) -> Ints:
    if len(distances) <= most:
        return np.arange(len(distances))
    parted = distances.copy()
    parted.partition(most)
    lowest: Ints = (distances <= parted[most]).nonzero()[0]
    # Thousands of namesakes may tie at the bar, and they are all as good.
    return lowest if len(lowest) < 2 * most else lowest[distances[lowest].argsort()[: 2 * most]]


def _narrow(starts: Ints) -> Ints:
    return starts.astype(np.int32) if starts[-1] < 1 << 31 else starts
