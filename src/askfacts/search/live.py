"""Clusters that take changes at once."""

from typing import NamedTuple

import numpy as np

from askfacts.search.clusters import Clusters, Effort
from askfacts.search.keys import Keys, Probe
from askfacts.search.rows import Found, Rows
from askfacts.search.steps import Worths
from askfacts.search.vectors import Flags, Ints, best

MOST_UNSETTLED = 20_000  # rows that are gone or new, before they are merged into the clusters
MOST_DRIFT = 0.5  # such rows as a share of all, before the centres are placed again


class Live(NamedTuple):
    """Rows that have changed are marked as gone, and new ones are scanned exactly."""

    clusters: Clusters
    gone: Flags
    new: Rows
    drift: int  # rows merged in or out since the centres were placed

    @classmethod
    def of(cls, clusters: Clusters, drift: int = 0) -> Live:
        return cls(clusters, np.zeros(len(clusters.sketches), np.bool_), Rows.joined([]), drift)

    def updated(self, things: Ints, rows: Rows, keys: Keys) -> Live:
        """With `rows` in place of all that these things had."""
        clusters = self.clusters
        gone = self.gone | np.isin(clusters.rows.things, things)
        new = Rows.joined([self.new.take(np.flatnonzero(~np.isin(self.new.things, things))), rows])
        unsettled = int(np.count_nonzero(gone)) + len(new.things)
        if unsettled <= MOST_UNSETTLED:
            return Live(clusters, gone, new, self.drift)
        if self.drift + unsettled <= MOST_DRIFT * len(gone):
            return Live.of(clusters.replaced(gone, new, keys), self.drift + unsettled)
        whole = Rows.joined([clusters.rows.take(np.flatnonzero(~gone)), new])
        return Live.of(Clusters.of(whole, keys))

    def search(
        self, keys: Keys, probe: Probe, by_step: Worths, most: int, effort: Effort | None = None
    ) -> Found:
        effort = effort or Effort.usual(len(self.gone))
        found = self.clusters.search(keys, probe, by_step, most, effort, self.gone)
        if not len(self.new.things):
            return found
        rows = np.arange(len(self.new.things))
        new = self.new.nearest(rows, self.new.names(keys, rows, probe), by_step, most)
        things, steps = np.append(found.things, new.things), np.append(found.steps, new.steps)
        scores = np.append(found.scores, new.scores)
        top = best(scores, most)
        return Found(things[top], steps[top], scores[top])
