"""How far a number or date is from what its column, its group and its row lead one to expect."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from askfacts.facts import ValueType
from askfacts.verify.graph import Triples
from askfacts.verify.links import Links
from askfacts.verify.nodes import Nodes
from askfacts.verify.vectorised import Features, Floats, Ints, find, pick, runs

MEASURED = (ValueType.NUMBER, ValueType.DATE)
BASES = ("column", "group", "row")
_MOST_ROWS = 20_000
_MOST_COLUMNS = 64
_LEAST_ROWS = 4
_MOST_TERMS = 3
_ROWS_PER_TERM = 6


class Forecast(NamedTuple):
    """One way to predict a relation's values, on a plain or logarithmic scale."""

    base: str
    logarithmic: bool
    misses: Floats  # how far it is out, for the stated facts
    expected: Floats  # for the claims, on its scale; NaN where it has nothing to go on
    columns: tuple[int, ...] = ()  # what it goes by, as `Amounts._columns` numbers them

    @property
    def spread(self) -> float:
        return float(np.quantile(self.misses, 0.8, method="higher"))


class Surprise(NamedTuple):
    forecast: Forecast
    sharpness: float  # log of how much narrower it is than the whole column
    distances: Floats  # of the claims, in spreads
    tails: Floats  # the share of the stated facts that it misses by as much


class Amounts:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._single = links.among(links.fans == 1)
        self._numbers = np.r_[links.graph.nodes.numbers, np.nan]

    def features(self, nodes: Nodes, claims: Triples) -> Features:
        names = [f"{base} {name}" for base in BASES for name in ("distance", "tail", "sharpness")]
        features = {name: np.zeros(claims.size) for name in names}
        for relation in np.unique(claims.relations):
            at = np.flatnonzero(claims.relations == relation)
            found = self.surprises(relation, claims.subjects[at], nodes.numbers[claims.objects[at]])
            for base, (_, sharpness, distances, tails) in found.items():
                judged = np.isfinite(distances)
                features[f"{base} distance"][at[judged]] = np.log1p(distances[judged]).clip(max=6)
                features[f"{base} tail"][at[judged]] = -np.log(tails[judged])
                features[f"{base} sharpness"][at[judged]] = sharpness
        return features

    def surprises(self, relation: int, subjects: Ints, claimed: Floats) -> dict[str, Surprise]:
        """The sharpest forecast on each base, and how the claims fare against it."""
        links = self._links
        if links.graph.relations[relation].type not in MEASURED:
            return {}
        stated = (links.steps == 2 * relation) & np.isfinite(self._numbers[links.targets])
        edges = np.flatnonzero(stated)[:_MOST_ROWS]
        if len(edges) < _LEAST_ROWS:
            return {}
        values = self._numbers[links.targets[edges]]
        names, cells = self._columns(links.sources[edges], links.known(subjects), relation)
        scales = [False]
        if links.graph.relations[relation].type is ValueType.NUMBER and np.mean(values > 0) > 0.95:
            # The scale on which the column is more even comes first.
            even = _skew(_scaled(values, True)) < _skew(values)
            scales = [even, not even]
        best: dict[str, Surprise] = {}
        for logarithmic in scales:
            known, asked = _scaled(values, logarithmic), _scaled(claimed, logarithmic)
            middle = np.median(known)
            whole = Forecast(
                "column", logarithmic, abs(known - middle), np.full(len(asked), middle)
            )
            floor = 0.01 * (whole.spread or whole.misses.mean() or abs(middle) or 1)
            numbers = _scaled(self._numbers[cells], logarithmic)
            forecasts = list(_by_row(whole, known, numbers, names, floor))
            if logarithmic == scales[0]:
                forecasts += [whole, *_by_group(whole, known, cells, names)]
            for forecast in forecasts:
                spread = forecast.spread + floor
                sharpness = float(np.log((whole.spread + floor) / spread))
                if forecast.base not in best or sharpness > best[forecast.base].sharpness:
                    misses, out = np.sort(forecast.misses), abs(asked - forecast.expected)
                    beyond = len(misses) - np.searchsorted(misses, out - 1e-3 * floor)
                    tails = (beyond + 1) / (len(misses) + 1)
                    best[forecast.base] = Surprise(forecast, sharpness, out / spread, tails)
        return best

    def _columns(self, stated: Ints, asked: Ints, relation: int) -> tuple[Ints, Ints]:
        """What most stated rows lead to by one step or two: (columns,) and (rows, columns).

        A column's number is its step, or (first step + 1) * steps + second. -1 is a gap.
        """
        links, rows = self._links, np.r_[stated, asked]
        owners, edges = self._single.leaving(rows)
        other = links.steps[edges] != 2 * relation
        owners, edges = owners[other], edges[other]
        through = np.flatnonzero(links.graph.kinds[links.targets[edges]] >= 0)
        which, onward = self._single.leaving(links.targets[edges[through]])
        first = through[which]
        steps = np.r_[
            links.steps[edges],
            (links.steps[edges[first]] + 1) * links.step_count + links.steps[onward],
        ]
        owners, targets = np.r_[owners, owners[first]], links.targets[np.r_[edges, onward]]
        # Claims take no part in the choice, so that none affects another.
        names, counts = np.unique(steps[owners < len(stated)], return_counts=True)
        names = names[counts >= 0.5 * len(stated)][:_MOST_COLUMNS]
        cells, at = np.full((len(rows), len(names)), -1), find(names, steps)
        cells[owners[at >= 0], at[at >= 0]] = targets[at >= 0]
        return names, cells


def _scaled(values: Floats, logarithmic: bool) -> Floats:
    """Zero and below are far out on a logarithmic scale."""
    return np.log(np.maximum(values, 1e-9)) if logarithmic else values.clip(-1e100, 1e100)


def _skew(values: Floats) -> float:
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return float(abs(high + low - 2 * middle) / (high - low + 1e-12))


def _by_group(whole: Forecast, known: Floats, cells: Ints, names: Ints) -> Iterator[Forecast]:
    """The median of the other rows that have the same cell in one column."""
    by_value = known.argsort(kind="stable")
    for name, column in zip(names, cells.T, strict=True):
        groups, asked = column[: len(known)], column[len(known) :]
        order = by_value[groups[by_value].argsort(kind="stable")]
        order = order[groups[order] >= 0]
        groups, values = groups[order], known[order]
        ranks, sizes = runs(groups)
        starts, shared = np.arange(len(order)) - ranks, sizes > 1
        if shared.sum() < max(_LEAST_ROWS, 0.4 * len(known)):
            continue
        middle = (sizes - 1) // 2
        others = values[(starts + middle + (ranks == middle))[shared]]
        heads = ranks == 0
        at = find(groups[heads], asked)
        expected = np.where(at >= 0, pick(values[(starts + middle)[heads]], at), np.nan)
        yield Forecast("group", whole.logarithmic, abs(values[shared] - others), expected, (name,))


def _by_row(
    whole: Forecast, known: Floats, numbers: Floats, names: Ints, floor: float
) -> Iterator[Forecast]:
    """A robust regression on a few of the row's other numbers, chosen greedily.

    On the logarithmic scale, it finds products: a total that is quantity times price.
    """
    rows, asked = numbers[: len(known)], numbers[len(known) :]
    usable = np.flatnonzero(np.isfinite(rows).mean(axis=0) > 0.8)
    if not len(usable):
        return
    rows, asked, names = rows[:, usable], asked[:, usable], names[usable]
    centre, middle = np.nanmedian(rows, axis=0), np.median(known)
    rows, asked, known = np.nan_to_num(rows - centre), asked - centre, known - middle
    sizes = abs(rows).mean(axis=0) + 1e-12
    rows, asked = np.c_[np.ones(len(rows)), rows / sizes], np.c_[np.ones(len(asked)), asked / sizes]
    chosen, left, spread = [0], known, whole.spread + floor
    for _ in range(min(_MOST_TERMS, len(usable), len(known) // _ROWS_PER_TERM)):
        bounded, bound = rows[:, 1:].clip(-4, 4), np.quantile(abs(left), 0.9)
        bounded = bounded - bounded.mean(axis=0)
        fits = abs(left.clip(-bound, bound) @ bounded) / (np.linalg.norm(bounded, axis=0) + 1e-9)
        fits[np.array(chosen[1:], int) - 1] = -1
        chosen.append(1 + int(fits.argmax()))
        terms = rows[:, chosen]
        weights = 1 / np.maximum(abs(terms).max(axis=1), 3) ** 2  # a wild row must not pull
        for _ in range(5):  # reweighted least squares, with Cauchy's loss
            weighted = terms.T * weights
            slopes = np.linalg.lstsq(weighted @ terms, weighted @ known)[0]
            left = known - terms @ slopes
            weights = 1 / (1 + (left / (2 * np.median(abs(left)) + 0.01 * floor)) ** 2)
        misses = abs(left) * (len(known) + len(chosen)) / (len(known) - len(chosen))
        forecast = Forecast("row", whole.logarithmic, misses, middle + asked[:, chosen] @ slopes)
        if forecast.spread + floor < 0.9 * spread:
            spread = forecast.spread + floor
            yield forecast._replace(columns=tuple(names[np.array(chosen[1:]) - 1]))
