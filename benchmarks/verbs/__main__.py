"""Time every verb, txtai and hand-written SQL, and print the results as Markdown.

    python -m benchmarks.verbs DATA [--parts peer sums verbs] [--plot docs/speed.svg]

DATA is a folder of the public data sets; only `peer` reads it. Everything runs on one thread.
"""

import argparse
import compileall
import os
import sys
from pathlib import Path

import askfacts
from benchmarks.verbs import peer, report, summing
from benchmarks.verbs.meter import apart, middle, run
from benchmarks.verbs.ways import COMMAND, WAYS, time_verbs

PARTS = ("peer", "sums", "verbs")
_LIBRARIES = ("numpy", "sqlite3", "ctranslate2", "sentencepiece", "torch", "pyarrow", "faiss")


def time_help() -> str:
    cost = middle([run([*COMMAND, "--help"])[0] for _ in range(5)])
    script = "import sys, askfacts.cli as c; c.main(['--help']); print(*sys.modules)"
    modules = run([sys.executable, "-c", script])[1].splitlines()[-1].split()
    loaded = ", ".join(name for name in _LIBRARIES if name in modules) or "none"
    return f"`askfacts --help`: {report.duration(cost.cpu)}. Heavy libraries loaded: {loaded}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="MetaQA's")
    parser.add_argument("--peer-python", type=Path, default=sys.executable, help="one with txtai")
    parser.add_argument("--peer-index", type=Path, help="keep txtai's index here, or reuse it")
    parser.add_argument("--sum-rows", type=int, default=1_000_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 10_000], help="for the verbs")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--verbs", nargs="+", default=[], help="the starts of their names")
    parser.add_argument("--plot", type=Path, help="of the parts `peer` and `sums`")
    given = parser.parse_args()
    if given.plot and not {"peer", "sums"} <= set(given.parts):
        parser.error("--plot needs the parts peer and sums")
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"

    # As installing does. Otherwise a checkout may be compiled afresh at every start.
    compileall.compile_dir(Path(askfacts.__file__).parent, quiet=1)

    def show(text: str) -> None:
        print(text, end="\n\n", flush=True)

    show(time_help())
    if "sums" in given.parts:
        sums = summing.compare(given.sum_rows)
        show(report.sums_table(sums))
    if "peer" in given.parts:
        sides = peer.compare(
            given.data / "metaqa", given.split, given.peer_python, given.peer_index
        )
        show(report.peer_table(sides))
    if given.plot:
        apart(report.plot, sides, sums, given.plot)
    for rows in given.rows if "verbs" in given.parts else ():
        show(report.verb_table(list(time_verbs(rows, given.ways, given.verbs))))
    show(f"Load average {os.getloadavg()[2]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
