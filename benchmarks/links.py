"""Score link inference on Spider's databases, exported as bare CSV files.

    python benchmarks/links.py DATA [--misses development]

DATA is a folder holding spider/databases/*.sqlite. The declared foreign keys are the truth.
A digest of their names holds out about a quarter of the databases, on which no rule is tuned.
"""

import argparse
import csv
import sqlite3
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from askfacts import formats
from askfacts.ingest import Mapping
from askfacts.ingest.frames import Part
from askfacts.ingest.tables import understand

Column = tuple[str, str]  # (table, header), in lower case
Links = dict[Column, set[str]]  # the tables that each column refers to
SPLITS = ("development", "held-out")


def split_of(name: str) -> str:
    """Variants of one database (college_1, college_2) fall on the same side."""
    return SPLITS[sha256(name.rstrip("_0123456789").encode()).digest()[0] % 4 == 3]


def export(database: Path, folder: Path) -> tuple[Links, set[Column]]:
    """Write each table that has rows. Return the declared links, and the columns with values."""
    declared: Links = defaultdict(set)
    filled: set[Column] = set()
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as source:
        source.text_factory = lambda raw: raw.decode(errors="replace")
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        for (table,) in source.execute(listed).fetchall():
            cursor = source.execute(f'SELECT * FROM "{table}"')
            headers, rows = [about[0] for about in cursor.description], cursor.fetchall()
            if not rows:
                continue
            with (folder / f"{table}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([headers, *rows])
            for header, cells in zip(headers, zip(*rows, strict=True), strict=True):
                if any(cell not in (None, "") for cell in cells):
                    filled.add((table.lower(), header.lower()))
            keys = source.execute('SELECT "from", "table" FROM pragma_foreign_key_list(?)', [table])
            for header, target in keys:
                declared[table.lower(), header.lower()].add(target.lower())
    return declared, filled


def infer(folder: Path) -> Links:
    parts = [
        Part(str(path), table)
        for path in sorted(folder.iterdir())
        for table in formats.read(path)
        if isinstance(table, formats.Table)
    ]
    return {
        (part.table.name.lower(), column.lower()): {
            other.table.name.lower() for target, _ in link.targets for other in target.parts
        }
        for frame in understand(parts, Mapping())
        for link in frame.links.values()
        for column in link.columns
        for part in frame.parts
    }


def outcomes(database: Path) -> dict[Column, tuple[str, set[str]]]:
    """For each column with a declared or inferred link: how the two compare, and the target."""
    with tempfile.TemporaryDirectory() as scratch:
        declared, filled = export(database, Path(scratch))
        inferred = infer(Path(scratch))
    # An empty column or table leaves nothing in the files from which to infer a link.
    tables = {table for table, _ in filled}
    truth = {c: targets for c, targets in declared.items() if c in filled and targets & tables}
    found = {}
    for column in sorted(truth.keys() | inferred.keys()):
        if column not in inferred:
            found[column] = "missed", truth[column]
        elif column not in truth:
            found[column] = "undeclared", inferred[column]
        else:
            found[column] = (
                "right" if truth[column] & inferred[column] else "wrong",
                inferred[column],
            )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", choices=SPLITS, help="list the errors of one split")
    arguments = parser.parse_args()
    tallies: dict[str, Counter[str]] = {name: Counter() for name in (*SPLITS, "all")}
    for database in sorted((arguments.data / "spider" / "databases").glob("*.sqlite")):
        split = split_of(database.stem)
        for name in (split, "all"):
            tallies[name]["databases"] += 1
        for (table, header), (outcome, targets) in outcomes(database).items():
            for name in (split, "all"):
                tallies[name][outcome] += 1
            if outcome != "right" and split == arguments.misses:
                print(f"{outcome:10} {database.stem}: {table}.{header} → {', '.join(targets)}")
    for name, tally in tallies.items():
        right, wrong = tally["right"], tally["wrong"]
        precision = 100 * right / (right + wrong + tally["undeclared"])
        recall = 100 * right / (right + wrong + tally["missed"])
        print(
            f"{name}: precision {precision:.1f}, recall {recall:.1f}", dict(sorted(tally.items()))
        )


if __name__ == "__main__":
    main()
