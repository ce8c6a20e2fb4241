"""Recall against speed and size: the factorised index and FAISS, on one thread in one run.

    python -m benchmarks.search_speed DATA sq.db [--things 650000] [--cache DIR] [--plot recall.svg]

sq.db is the trained memory that `search_accuracy` leaves. Its graph is mixed into one from
`big_graph`, and searched with real questions, one at a time. Times are CPU times from a question's
vector to its ten facts. A fact is a hit if its exact score is that of the true tenth or more.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from askfacts.facts import Relation, ValueType
from askfacts.search.clusters import Clusters, Effort
from askfacts.search.keys import Keys
from askfacts.search.learned import load_learned
from askfacts.search.live import Live
from askfacts.search.rows import Rows, read_rows
from askfacts.search.steps import Steps, Worths
from askfacts.search.vectors import Lists, batches
from askfacts.store import SqliteStore
from askfacts.text import Encoder, words_of
from askfacts.text.model_files import PIECE_DIMENSIONS
from benchmarks import big_graph, search_rivals
from benchmarks.search_accuracy import examples_of
from benchmarks.search_rivals import K

OURS, TARGET = "askfacts", 0.95
EFFORTS = [Effort(n * 20, n * 50, n) for n in (35, 70, 100, 140, 200, 280, 560)]
# On a twentieth of the keys, a graph did best with the step's part of each key scaled by this,
# among 0.1 to 1.6, and by inner product, not by distance between padded keys.
GRAPH_BALANCE = 0.6
FINALISTS, TURNS = 3, 9
SECONDS = 0.8  # for one setting; slow ones are measured on fewer questions


def generated(data, keys, steps, first, random):
    size = len(steps.starts) - 1
    pieces = keys.pieces([*big_graph.names(data, size, random)])
    return Rows.of(keys, pieces, np.arange(first, first + size, dtype=np.int32), steps)


def memory_of(data, store, keys, things, random):
    """A row for each thing, with no label facts, and the vectors of the steps."""
    real, relations = store.schema().relations, big_graph.relations(data, 7000, random)
    subjects, numbers, objects = big_graph.links(relations, things, 4 * things, random).T.astype(
        int
    )
    groups = np.unique(np.append(subjects << 16 | 2 * numbers, objects << 16 | 2 * numbers + 1))
    owners = np.unique(groups >> 16, return_inverse=True)[1]
    steps = Lists.grouped(owners, (groups & 0xFFFF).astype(np.int16), 0)
    relations = [*dict.fromkeys([*relations, *real])]
    rows = Rows.joined([own for _, own in read_rows(store, keys, relations)])
    rows = rows.take(np.unique(rows.things, return_index=True)[1])
    links = np.array([key not in real or real[key].type is ValueType.THING for key in relations])
    kept = links[rows.steps.items // 2]
    own = Lists.grouped(rows.steps.owners()[kept], rows.steps.items[kept], len(rows.things))
    rows = Rows.joined([rows._replace(steps=own), generated(data, keys, steps, 1 << 20, random)])

    def made_up(key):
        return Relation(key, key, words_of(key.partition(".")[2]), ValueType.THING, 0, 0, 0)

    return rows, keys.steps([real.get(key) or made_up(key) for key in relations])


def tenth_scores(rows, keys, steps, probes):
    """By exact search."""
    vectors = np.concatenate(
        [rows.vectors(keys, own) for own in batches(np.arange(len(rows.things)))]
    )
    owners, bars = rows.steps.owners(), []
    for first in range(0, len(probes), 50):
        own = probes[first : first + 50]
        for probe, names in zip(own, np.array([p.name for p in own]) @ vectors.T, strict=True):
            scores = names.take(owners) + (steps @ probe.step).take(rows.steps.items)
            bars.append(np.partition(scores, -K)[-K] - 1e-3)
    return bars


@dataclass
class Trial:
    name: str
    size: int
    settings: list
    search: Callable
    queries: Sequence
    scores_of: Callable
    bars: np.ndarray
    points: list = field(default_factory=list)  # (recall, searches a second) for each setting

    def measure(self, setting):
        self.search(self.queries[0], setting)
        found, start = [], time.process_time()
        for query in self.queries:
            found.append(self.search(query, setting))
            if len(found) % 20 == 0 and time.process_time() - start > SECONDS:
                break
        speed = len(found) / (time.process_time() - start)
        hits = [(self.scores_of(at, own) >= self.bars[at]).sum() for at, own in enumerate(found)]
        recall = float(np.mean(hits) / K)
        print(f"  {setting!s:50}recall {recall:.3f} {speed:6.0f}/s on {len(found)}", flush=True)
        return recall, speed

    def swept(self):
        for setting in self.settings:
            self.points.append(self.measure(setting))
            recall, speed = self.points[-1]
            if self.name != OURS and (recall > 0.96 or speed < 100):
                break
        return self

    def speed_again(self):
        at = next((n for n, (recall, _) in enumerate(self.points) if recall >= TARGET), 0)
        return speed_at([*map(self.measure, self.settings[max(at - 1, 0) : at + 1])], TARGET)


def speed_at(points, target):
    """Interpolated between the two settings around it; None if it is never reached."""
    recalls, speeds = np.array(points).T
    if recalls.max() < target:
        return None
    return float(np.exp(np.interp(target, np.maximum.accumulate(recalls), np.log(speeds))))


def whole_keys(rows, keys, steps, probes, usual):
    """Keys and queries with the same inner products. FAISS does best where neither part of a
    query outweighs the other, so the parts are scaled to make it so for the `usual` probes."""
    names, asked = (np.array(part) for part in zip(*probes, strict=True))
    scale = np.float32(np.std([p.step for p in usual]) / np.std([p.name for p in usual]))
    whole = np.empty((len(rows.steps.items), names.shape[1] + steps.shape[1]), np.float32)
    owners = rows.steps.owners()
    for own in batches(np.arange(len(whole)), 50_000):
        whole[own] = np.hstack(
            [rows.vectors(keys, owners[own]), scale * steps[rows.steps.items[own]]]
        )
    return whole, np.hstack([names, asked / scale])


def after_replacing(live, data, keys, random):
    """A fifth of the things leave, in twenty changes, and as many new ones come."""
    rows = live.clusters.rows
    leaving = np.array_split(random.permutation(len(rows.things))[: len(rows.things) // 5], 20)
    new = generated(data, keys, rows.steps.take(np.concatenate(leaving)), 1 << 24, random)
    for old, own in zip(leaving, np.array_split(np.arange(len(new.things)), 20), strict=True):
        live = live.updated(rows.things[old], new.take(own), keys)
    return live


def plot(curves, path, title):
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7.5, 4.6), layout="constrained")
    for each in curves:
        label = f"{each.name} ({each.size / 1e6:,.0f} MB)"
        axes.plot(*zip(*each.points, strict=True), "o-", label=label, markersize=4)
    axes.axvline(TARGET, color="grey", linestyle=":")
    axes.set(xlabel="recall@10", ylabel="searches a second", yscale="log", title=title)
    axes.legend(fontsize=8)
    figure.savefig(path, metadata={"Date": None})


def ranked(curves):
    def merit(each):
        return speed_at(each.points, TARGET) or 0, max(each.points)

    return sorted(curves, key=merit, reverse=True)


def best_of_each_family(curves):
    families = {}
    for each in ranked(curves):
        families.setdefault((each.name[:3], "Refine" in each.name), each)
    return list(families.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("memory", type=Path)
    parser.add_argument("--things", type=int, default=650_000)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--lists", type=int, nargs="*", default=[2048, 4096, 8192])
    parser.add_argument("--graph", type=int, nargs="*", default=[32, 100], help="M, efConstruction")
    parser.add_argument("--cache", type=Path, help="a folder for the others' clusters and graph")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    store, encoder, random = SqliteStore(options.memory), Encoder(), np.random.default_rng(0)
    keys = Keys(encoder, load_learned(store, encoder))
    rows, steps = memory_of(options.data, store, keys, options.things, random)
    examples = examples_of(options.data, options.split)[: options.questions]
    probes = [keys.probe(example.question) for example in examples]
    title = f"{len(rows.steps.items):,} grouped facts of {len(rows.things):,} things"
    print(title)

    scanned = Steps(steps)

    def ours(live, rows):
        def search(probe, effort):
            return live.search(keys, probe, Worths(scanned, probe.step), K, effort).scores

        size = sum(array.nbytes for array in live.clusters.arrays().values())
        bars = tenth_scores(rows, keys, steps, probes)
        trial = Trial(OURS, size, EFFORTS, search, probes, lambda _, scores: scores, bars)
        trial.measure(Effort.usual(len(rows.things)))
        return trial.swept()

    start = time.process_time()
    live = Live.of(Clusters.of(rows, keys))
    print(f"clustered in {time.process_time() - start:.1f} s")
    trials = [ours(live, rows)]
    live = after_replacing(live, options.data, keys, random)
    print(f"after a fifth is replaced, with the same centres ({live.drift:,} rows merged):")
    ours(live, Rows.joined([live.clusters.rows.take(np.flatnonzero(~live.gone)), live.new]))
    usual = [keys.probe(example.question) for example in examples_of(options.data, "dev")[:400]]
    whole, queries = whole_keys(rows, keys, steps, probes, usual)

    def scores_of(at, found):
        return whole[found[found >= 0]] @ queries[at]

    def compare(rivals, asked=queries):
        for rival in rivals:
            print(rival[0])
            trials.append(Trial(*rival, asked, scores_of, trials[0].bars).swept())
            for beaten in ranked(trials[1:])[FINALISTS:]:
                beaten.search = None  # which frees its index

    if options.graph:
        balance = np.where(np.arange(whole.shape[1]) < PIECE_DIMENSIONS, 1, GRAPH_BALANCE)
        whole *= balance.astype(np.float32)
        graph = next(search_rivals.graph(whole, *options.graph, options.cache))
        whole /= balance.astype(np.float32)
        compare([graph], (queries / balance).astype(np.float32))
        del graph
    for lists in options.lists:
        compare(search_rivals.inverted_files(whole, lists, options.cache))
    for others in (search_rivals.exact, search_rivals.hashing, search_rivals.tree):
        compare(others(whole))
    leaders = best_of_each_family(trials)
    for each in leaders:
        speed = speed_at(each.points, TARGET)
        reached = f"{speed:,.0f}/s" if speed else f"best recall {max(each.points)[0]:.3f}"
        print(f"{each.name:50}{each.size / 1e6:7,.0f} MB  {reached}", flush=True)
    if options.plot:
        plot(leaders, options.plot, title)
    # A busy machine's speed wanders, so the leaders take turns.
    finalists = [trials[0], *ranked(trials[1:])[:FINALISTS]]
    turns = np.array([[each.speed_again() or np.nan for each in finalists] for _ in range(TURNS)])
    print(f"in turns, {OURS}: {np.median(turns[:, 0]):,.0f}/s")
    for each, speeds in zip(finalists[1:], turns.T[1:], strict=True):
        low, middle, high = np.percentile(turns[:, 0] / speeds, (0, 50, 100))
        ratios = f"{OURS} is {middle:.2f} times as fast ({low:.2f} to {high:.2f})"
        print(f"in turns, {each.name}: {np.median(speeds):,.0f}/s; {ratios}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
