"""How fast the HTTP API answers, and whether it stays right while a large file is added.

    python benchmarks/serving.py speed NORTHWIND QUESTIONS.jsonl
    python benchmarks/serving.py soak NORTHWIND

CPU time is read from /proc, so this needs Linux.
"""

import argparse
import csv
import io
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from askfacts import Memory

CLIENTS = 32
# The added orders change each answer but the last.
SOAK_QUESTIONS = [
    "How many orders are there?",
    "How many orders did Nancy Davolio take?",
    "What is the total freight of all orders?",
    "Which country is the supplier of Chai in?",
]


@contextmanager
def served(folder):
    """Gives a memory of the folder, a client of a server on that memory, and the server's id."""
    with TemporaryDirectory() as scratch, Memory(Path(scratch) / "served.db") as memory:
        memory.add(folder)
        command = [sys.executable, "-m", "askfacts", "serve", "--db", memory.path, "--port", "0"]
        with subprocess.Popen(
            [*command, "--workers=2", "--json"], stdout=subprocess.PIPE
        ) as server:
            try:
                address = json.loads(server.stdout.readline())["address"]
                limits = httpx.Limits(max_keepalive_connections=CLIENTS + 1, keepalive_expiry=2)
                with httpx.Client(base_url=address, timeout=300, limits=limits) as client:
                    yield memory, client, server.pid
            finally:
                server.send_signal(signal.SIGINT)


def cpu_seconds(server):
    """Of the server and its workers."""
    ticks = 0
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            fields = (folder / "stat").read_text().rpartition(")")[2].split()
        except OSError:  # it has just ended
            continue
        if server in (int(folder.name), int(fields[1])):
            ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def ask(client, question):
    return client.post("/ask", json={"question": question}).raise_for_status().json()


def speed(folder, file, rounds):
    lines = map(json.loads, file.read_text("utf-8").splitlines())
    questions = [line["question"] for line in lines if "question" in line]
    with served(folder) as (memory, client, server), ThreadPoolExecutor(8) as clients:
        ways = {
            "Python": lambda some: [memory.ask(q).to_dict() for q in some],
            "HTTP, 1 client": lambda some: [ask(client, q) for q in some],
            "HTTP, 8 clients": lambda some: list(clients.map(lambda q: ask(client, q), some)),
        }
        # This pass also warms every worker.
        own, remote = ways["Python"](questions), ways["HTTP, 8 clients"](questions)
        same = sum(a["answers"] == b["answers"] for a, b in zip(own, remote, strict=True))
        print(f"{same} of {len(questions)} questions have the same answers both ways")
        wall, cpu = Counter(), Counter()
        for number in range(2 * rounds):  # interleaved, so that other load falls on each alike
            for name, way in ways.items():
                clock = time.process_time if name == "Python" else lambda: cpu_seconds(server)
                used, began = clock(), time.perf_counter()
                way(questions[number % 2 :: 2])
                wall[name] += time.perf_counter() - began
                cpu[name] += clock() - used
    asked = rounds * len(questions)
    for name in ways:
        print(
            f"{name:16}{asked / wall[name]:6.1f} questions/s  {wall['Python'] / wall[name]:.2f}x"
            f"  {1000 * cpu[name] / asked:.1f} ms of CPU each"
        )


def more_orders(folder, count):
    with (folder / "orders.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    text = io.StringIO()
    copies = ([100_000 + n, *row[1:]] for n, row in enumerate(islice(cycle(rows), count)))
    csv.writer(text).writerows([header, *copies])
    return text.getvalue().encode()


def soak(folder, seconds, orders):
    def gist(question):
        answer = ask(client, question)
        return json.dumps([answer[key] for key in ("status", "answers", "evidence_total")])

    def keep_asking(first):
        heard = []
        for question in islice(cycle(SOAK_QUESTIONS), first, None):
            if time.monotonic() > end:
                return heard
            began = time.monotonic()
            try:
                heard.append((question, gist(question), time.monotonic() - began))
            except httpx.HTTPError as error:
                errors.append(error)

    upload, errors, end = more_orders(folder, orders), [], float("inf")
    with served(folder) as (_, client, _), ThreadPoolExecutor(CLIENTS) as clients:
        before = {question: gist(question) for question in SOAK_QUESTIONS}
        began = time.monotonic()
        asking = clients.map(keep_asking, range(CLIENTS))
        try:
            time.sleep(5)
            added = client.post("/add", files={"files": ("new/orders.csv", upload)})
            took = time.monotonic() - began - 5
        finally:
            end = max(began + seconds, time.monotonic() + 10)
        heard = [each for one_client in asking for each in one_client]
        after = {question: gist(question) for question in SOAK_QUESTIONS}
    changed = [question for question in SOAK_QUESTIONS if before[question] != after[question]]
    tally = Counter(
        "between" if got not in (before[question], after[question])
        else "either" if question not in changed
        else "before" if got == before[question]
        else "after"
        for question, got, _ in heard
    )  # fmt: skip
    waits = [wait for _, _, wait in heard]
    facts = added.raise_for_status().json()["facts"]
    print(f"added {len(upload) / 2**20:.1f} MB in {took:.0f} s, making {facts:,} facts")
    print(f"{len(heard):,} answers in {end - began:.0f} s: {dict(tally)}; {len(errors)} errors")
    print(f"wait: median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s")
    if errors or tally["between"] or not (tally["before"] and tally["after"]):
        sys.exit(f"failed {errors[:3]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "soak"])
    parser.add_argument("folder", type=Path, help="Northwind's CSV files")
    parser.add_argument("questions", type=Path, nargs="?", help='JSON Lines with "question"')
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--orders", type=int, default=40_000, help="rows in the added file")
    given = parser.parse_args()
    if given.what == "speed":
        speed(given.folder, given.questions, given.rounds)
    else:
        soak(given.folder, given.seconds, given.orders)
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
