"""Measure a memory on a loopback MongoDB cluster, beside the same memory on SQLite (Linux only).

    python benchmarks/cluster.py DATA [--parts everyday large] [--links 1500000] [--members 3]

| Part | Measures |
|---|---|
| everyday | Answers, round trips and bytes for the everyday questions; then kills of a primary |
| large | A load of `big_graph.py`'s graph, in which a primary is killed; its disk; its questions |

With `--members 1` no shard has a replica, so a load costs far less, and nothing is killed.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import bson
import numpy as np
from pymongo import MongoClient, monitoring

sys.path.insert(0, str(Path(__file__).parents[1]))

from askfacts import Memory
from benchmarks import big_graph
from benchmarks.scale import questions_in
from scripts import cluster as loopback

TUNED_ON = 40  # the first questions of each number of hops, which chose what a read takes along


class Wire(monitoring.CommandListener):
    """Counts the commands of every client in this process, and their BSON in both directions."""

    def __init__(self):
        self.trips = self.bytes = 0
        self.weighing = False

    def started(self, event):
        self.trips += 1
        self.bytes += len(bson.encode(event.command)) if self.weighing else 0

    def succeeded(self, event):
        self.bytes += len(bson.encode(event.reply)) if self.weighing else 0

    def failed(self, event):
        """Its `started` has counted it."""

    def cost_of(self, call, *arguments):
        """The call's result, and its (round trips, kB)."""
        self.trips, self.bytes, self.weighing = 0, 0, True
        result = call(*arguments)
        self.weighing = False
        return result, (self.trips, self.bytes / 1000)


def compared(wire, file, address, conversations, costs, cold_every=1):
    """How many answers differ in any field. Each is asked for the first time in its `Memory`."""
    differing = 0
    with Memory(file) as local, Memory(address) as warm, Memory(address) as cold:
        for number, turns in enumerate(conversations):
            own, *asks = (m.chat().ask if len(turns) > 1 else m.ask for m in (local, warm, cold))
            names = ["as it comes"] + ["cache emptied"] * (number % cold_every == 0)
            for question in turns:
                wanted, answers = own(question).to_dict(), []
                cold._open()._cache.clear()
                for name, ask in zip(names, asks, strict=False):
                    answer, cost = wire.cost_of(ask, question)
                    costs.setdefault(name, []).append(cost)
                    answers.append(answer.to_dict())
                if any(json.dumps(answer) != json.dumps(wanted) for answer in answers):
                    differing += 1
                    print(f"  differs: {question}")
    return differing


def report(costs, differing):
    for name, each in costs.items():
        (trips, size), (most_trips, most_size) = np.percentile(each, (50, 95), axis=0)
        mean_trips, mean_size = np.mean(each, axis=0)
        print(
            f"  {len(each)} questions, {name}: round trips median {trips:.0f}, mean "
            f"{mean_trips:.1f}, 95th percentile {most_trips:.0f}; kB median {size:,.0f}, mean "
            f"{mean_size:,.0f}, 95th percentile {most_size:,.0f}"
        )
    print(f"  {differing} answers differ from SQLite's", flush=True)


def everyday(given, cluster, wire, folder):
    costs, differing = {}, 0
    for path in sorted((given.data / "everyday").glob("*.jsonl")):
        first, *lines = map(json.loads, path.read_text("utf-8").splitlines())
        places = folder / f"{path.stem}.db", cluster.address(path.stem)
        for place in places:
            with Memory(place) as memory:
                memory.add(*(given.data / "userfiles" / file for file in first["files"]))
        asked = [[turn["question"] for turn in line.get("turns", [line])] for line in lines]
        differing += compared(wire, *places, asked, costs, cold_every=7)
    report(costs, differing)
    if given.members > 1:
        kill_between(cluster, *places, [turns[0] for turns in asked[: given.kills]])


def kill_between(cluster, file, address, questions):
    with Memory(file) as local, Memory(address) as shared:
        shared.ask("What is there?")  # loads the reader
        for question in questions:
            cluster.primary().kill()
            start = time.monotonic()
            answer, seconds = shared.ask(question), time.monotonic() - start
            verdict = "the same" if answer == local.ask(question) else "ANOTHER"
            print(f"  primary killed: {verdict} answer after {seconds:.1f} s", flush=True)
            cluster.settle()


def server_seconds(cluster):
    """The CPU time so far of every server that is running."""
    servers = [cluster.router, *(server for each in cluster.sets.values() for server in each)]
    running = [server.process.pid for server in servers if server.process.poll() is None]
    stats = (Path(f"/proc/{pid}/stat").read_text().split() for pid in running)
    return sum(int(stat[13]) + int(stat[14]) for stat in stats) / 100


def large(given, cluster, wire, folder):
    graph, file, address = folder / "big.tsv", folder / "big.db", cluster.address("large")
    big_graph.write(given.data, graph, given.links)
    doomed = [cluster.primary()] * (given.members > 1)  # it stays down

    def kill_in_mid_load(stage, done, total):
        if stage == "storing facts" and done > total / 4 and doomed:
            doomed.pop().kill()

    for place, progress in ((file, None), (address, kill_in_mid_load)):
        ours, theirs = time.process_time(), server_seconds(cluster)
        with Memory(place) as memory:
            facts = memory.add(graph, progress=progress).facts
        print(
            f"  {memory.path}: {facts:,} facts in {time.process_time() - ours:.0f} s of CPU, "
            f"and {server_seconds(cluster) - theirs:.0f} s in the servers",
            flush=True,
        )
    print(f"  SQLite: {file.stat().st_size / facts:.0f} bytes a fact")
    report_shards(address, facts)
    costs, questions = {}, unseen_questions(given.data, given.questions)
    theirs = server_seconds(cluster)
    report(costs, compared(wire, file, address, [[each["question"]] for each in questions], costs))
    each = (server_seconds(cluster) - theirs) / len(questions) / len(costs)
    print(f"  servers' CPU for a question, idling included: {1000 * each:.0f} ms")
    with Memory(address) as memory:
        added = [[("The Prowler", "directed_by", f"Quillon Vantreese {n}")] for n in range(9)]
        trips = [wire.cost_of(lambda new: memory.add(facts=new), new)[1][0] for new in added]
    print(f"  adding one fact: median {np.median(trips):.0f} round trips")


def unseen_questions(data, count):
    questions = questions_in(data, TUNED_ON + count)
    return [each for at, each in enumerate(questions) if at % (TUNED_ON + count) >= TUNED_ON]


def report_shards(address, facts):
    documents, disk, indexes = Counter(), Counter(), Counter()
    with MongoClient(address) as client:
        client.admin.command("fsync")
        database = client.get_database()
        for name in database.list_collection_names():
            if name.startswith("facts_"):
                stored = database[name].count_documents({"r": {"$gte": 0}})
                print(f"  {stored:,} of {facts:,} facts are there")
            for part in database[name].aggregate([{"$collStats": {"storageStats": {}}}]):
                stats, shard = part["storageStats"], part["shard"]
                documents[shard] += stats["count"] * name.startswith("facts_")
                used = stats["storageSize"] - stats["freeStorageSize"]
                indexes[shard] += stats["totalIndexSize"]
                disk[shard] += used + stats["totalIndexSize"]
    for shard in sorted(disk):
        print(
            f"  {shard}: {documents[shard] / documents.total():.1%} of the facts, "
            f"{disk[shard] / disk.total():.1%} of the bytes"
        )
    print(
        f"  on disk, for one copy: {disk.total() / facts:.0f} bytes a fact, "
        f"of which {indexes.total() / facts:.0f} are indexes",
        flush=True,
    )


def main():
    parts = {part.__name__: part for part in (everyday, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--links", type=int, default=1_500_000, help="with labels, 2M facts")
    parser.add_argument("--questions", type=int, default=50, help="of each number of hops")
    parser.add_argument("--kills", type=int, default=2, help="during questions")
    parser.add_argument("--members", type=int, choices=(1, 3), default=3, help="of one shard")
    given, wire = parser.parse_args(), Wire()
    monitoring.register(wire)
    loopback.SETS["trio"] = given.members
    for name in given.parts:
        print(name, flush=True)
        with loopback.running() as cluster, tempfile.TemporaryDirectory() as folder:
            parts[name](given, cluster, wire, Path(folder))


if __name__ == "__main__":
    main()
