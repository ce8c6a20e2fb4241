"""Time the refusal of files past each stated limit, and measure its peak memory (Unix only).

    python benchmarks/limits.py

Each file is made in a temporary folder and read in a fresh process, whose start counts.
"""

import gzip
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

MB = 2**20
SECONDS, MEGABYTES = 2, 500
READ = """
import sys
from askfacts.facts import InputError
from askfacts.formats import read
try:
    read(sys.argv[1])
except InputError as error:
    print(str(error).removeprefix(sys.argv[1]).strip(": "))
"""


def repeated(start: str, middle: str, size: int, end: str = "") -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write(start)
            file.writelines(middle * (MB // len(middle)) for _ in range(size))
            file.write(end)

    return write


def zeros_gzipped(path: Path) -> None:
    path.write_bytes(gzip.compress(b"a,b\n" * MB) * 1024)


def rows_gzipped(path: Path) -> None:
    """Past the absolute limit, though it shrinks no more than real data does."""
    chance = random.Random(0)
    rows = "".join(f"{chance.random()},{'x' * 300}\n" for _ in range(20_000))
    path.write_bytes(gzip.compress(rows.encode()) * 100)


def workbook(path: Path) -> None:
    archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED)
    with archive, archive.open("xl/sharedStrings.xml", "w") as member:
        member.writelines(bytes(MB) for _ in range(600))


def parquet(path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    column = pa.DictionaryArray.from_arrays(pa.array([0] * 5000), pa.array(["x" * 900_000]))
    pq.write_table(pa.table({"a": column}), path, store_schema=False)


def database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE t AS SELECT hex(zeroblob(?)) AS a", [50 * MB])


FILES = {
    "deep.json": repeated("", "[", 100),
    "deep.jsonl": repeated('{"a": 1}\n', '{"a":', 100),
    "deep.graphml": repeated("<graphml>", "<a>", 100),
    "deep.ttl": repeated("<urn:a> <urn:b> ", "<<( <urn:a> <urn:b> ", 100),
    "cell.csv": repeated("a,b\n1,", "x", 600),
    "prose.csv": repeated('a,b\n1,"', "one, two\n", 100),
    "cell.json": repeated('[{"a": "', "one, two ", 100, '"}]'),
    "cell.nt": repeated('<urn:a> <urn:b> "', "one, two ", 100, '" .'),
    "cell.rdf": repeated("<a>", "one, two\n", 100, "</a>"),
    "cell.db": database,
    "zeros.csv.gz": zeros_gzipped,
    "rows.csv.gz": rows_gzipped,
    "zeros.xlsx": workbook,
    "repeats.parquet": parquet,
}


def main() -> None:
    failed = False
    for name in FILES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            # Made in a process of its own, for a child inherits its parent's peak memory.
            subprocess.run([sys.executable, __file__, path], check=True)
            start = time.perf_counter()
            with subprocess.Popen(
                [sys.executable, "-c", READ, path], stdout=subprocess.PIPE, text=True
            ) as child:
                refusal = child.stdout.read().strip()
                usage = os.wait4(child.pid, 0)[2]
            wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        peak = usage.ru_maxrss / (MB if sys.platform == "darwin" else 1024)
        failed |= not refusal or cpu > SECONDS or peak > MEGABYTES
        print(f"{name:16} {wall:5.2f} s, {cpu:5.2f} s CPU, {peak:4.0f} MB  {refusal[:70]}")
    raise SystemExit(failed)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        FILES[Path(sys.argv[1]).name](Path(sys.argv[1]))
    else:
        main()
