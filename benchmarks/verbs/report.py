"""The results as Markdown tables, and as a plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.verbs.meter import Cost
from benchmarks.verbs.peer import HOPS, LEARNED, QUESTIONS
from benchmarks.verbs.ways import Timing


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{float(f'{seconds:.3g}'):,g} s"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([next(lines), "|---" * len(header) + "|", *lines])


def _both(cost: Cost | None) -> str:
    return f"{duration(cost.cpu)} ({duration(cost.wall)})" if cost else "not timed"


def _ratio(above: float, below: float) -> str:
    ratio = above / below
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×"


def _pairs(peer: dict[str, Any]) -> Iterator[tuple[str, Cost | None, Cost | None]]:
    ours, theirs = peer["askfacts"], peer["txtai"]
    yield "Add the graph", ours["add"], theirs.get("add")
    for side, when in ((ours, ""), (peer[LEARNED], ", after learning")):
        yield f"Start to first answer{when}", side["start"], theirs["start"]
        yield f"A warm question{when}", side["question"], theirs["question"]


def peer_table(peer: dict[str, Any]) -> str:
    rows = [
        [name, _both(ours), _both(theirs), _ratio(theirs.cpu, ours.cpu) if ours and theirs else ""]
        for name, ours, theirs in _pairs(peer)
    ]
    limit = peer["txtai"]["question"].megabytes
    for side, when in (("askfacts", ""), (LEARNED, ", after learning")):
        peak = peer[side]["question"].megabytes
        sizes = (f"{size:,.0f} MB" for size in (peak, limit))
        rows.append([f"Peak memory, answering{when}", *sizes, _ratio(limit, peak)])
    by_hops = [
        [
            side,
            *(duration(median(found["each"][n * QUESTIONS :][:QUESTIONS])) for n in range(3)),
            f"{found['right']} of {len(found['each'])}" if "right" in found else "",
        ]
        for side, found in peer.items()
    ]
    return "\n\n".join(
        [
            _table(["CPU time (wall time)", "askfacts", "txtai", "txtai ÷ askfacts"], rows),
            _table(["Median CPU time", *(f"{n}-hop" for n in HOPS), "Right"], by_hops),
        ]
    )


def sums_table(sums: dict[str, dict[str, Cost]]) -> str:
    rows = [
        [name, *map(_both, (c["first"], c["askfacts"], c["SQL"]))]
        + [_ratio(c[run].cpu, c["SQL"].cpu) for run in ("first", "askfacts")]
        for name, c in sums.items()
        if name != "add"
    ]
    header = ["Filter", "askfacts, first", "askfacts, median", "SQL", "First ÷ SQL", "Median ÷ SQL"]
    adding = sums["add"]["askfacts"]
    return f"{_table(header, rows)}\n\nAdding it: {_both(adding)}, {adding.megabytes:,.0f} MB."


def verb_table(timings: Sequence[Timing]) -> str:
    """For one size of input."""

    def cell(timing: Timing) -> str:
        first, later = timing.first, timing.later
        times = duration(first.cpu) + (f", then {duration(later.cpu)}" if later else "")
        return f"{times}; {(later or first).megabytes:,.0f} MB"

    cells: dict[str, dict[str, str]] = {}
    for timing in timings:
        cells.setdefault(timing.verb, {})[timing.way] = cell(timing)
    header = [f"{timings[0].rows:,} rows", *next(iter(cells.values()))]
    return _table(header, [[verb, *own.values()] for verb, own in cells.items()])


def plot(peer: dict[str, Any], sums: dict[str, dict[str, Cost]], path: Path) -> None:
    from matplotlib import pyplot

    pairs = [pair for pair in _pairs(peer) if None not in pair]
    pairs += [(f"Sum for {n}", c["askfacts"], c["SQL"]) for n, c in sums.items() if n != "add"]
    names, ours, theirs = zip(*pairs, strict=True)
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(8, 4.2), layout="constrained")
    sides = {"askfacts": (ours, -0.2, "#1f6fb2"), "txtai, or SQL for sums": (theirs, 0.2, "#999")}
    for label, (costs, shift, colour) in sides.items():
        places, seconds = [n + shift for n in range(len(names))], [cost.cpu for cost in costs]
        bars = axes.barh(places, seconds, 0.4, label=label, color=colour)
        axes.bar_label(bars, list(map(duration, seconds)), padding=3, fontsize=8)
    axes.set_yticks(range(len(names)), names)
    axes.set(xscale="log", xlabel="CPU seconds on one thread (shorter is better)", xmargin=0.12)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, metadata={"Date": None})
