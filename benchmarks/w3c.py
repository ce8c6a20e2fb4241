"""Run the W3C Turtle and N-Triples suites through askfacts.

    python benchmarks/w3c.py DATA

DATA is a folder holding w3c-rdf.tar.gz, whose index.json lists each test's kind and files.
"""

import argparse
import json
import re
import tarfile
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from askfacts import formats, ingest
from askfacts.facts import InputError
from askfacts.store import SqliteStore


def outline(path: Path, base: str) -> set[tuple[object, ...]]:
    """A file's triples with blank nodes made alike, and its own folder replaced by `base`'s."""
    (graph,) = formats.read(path)
    assert isinstance(graph, formats.Graph)
    here, there = path.resolve().parent.as_uri(), base.rpartition("/")[0]

    def term(node: object) -> object:
        if not isinstance(node, str):
            return node
        return "_:" if node.startswith("_:") else node.replace(here, there)

    return {tuple(map(term, triple[:3])) for triple in graph.triples}


def failure(folder: Path, test: dict[str, str]) -> str | None:
    """What went wrong in one test, if anything did."""
    path = folder / test["input"]
    try:
        with closing(SqliteStore(None)) as store:
            ingest.add(store, {str(path): formats.read(path)})
    except InputError as error:
        if test["kind"] != "negative":
            return f"refused: {error}"
        return None if re.search(r" line \d+, column \d+", str(error)) else f"no position: {error}"
    if test["kind"] == "negative":
        return "loaded"
    if test["kind"] == "eval":
        expected = outline(folder / test["result"], test["base"])
        return None if outline(path, test["base"]) == expected else "other triples"
    return None


def run(archive: Path) -> tuple[Counter[str], dict[str, str]]:
    """How many tests there are of each kind, and each failure by the test's file."""
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive) as files:
        files.extractall(scratch, filter="data")
        folder = Path(scratch, "w3c-rdf")
        tests = json.loads((folder / "index.json").read_text("utf-8"))
        failures = {test["input"]: why for test in tests if (why := failure(folder, test))}
    return Counter(test["kind"] for test in tests), failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    kinds, failures = run(parser.parse_args().data / "w3c-rdf.tar.gz")
    for name, why in failures.items():
        print(f"{name}: {why}")
    print(f"{kinds.total() - len(failures)} of {kinds.total()} pass", dict(kinds))
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
