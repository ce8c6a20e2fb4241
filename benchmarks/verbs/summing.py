"""Filtered sums over a large table, beside hand-written SQL on a plain SQLite table."""

import math
import os
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.verbs import inputs
from benchmarks.verbs.meter import Cost, Meter, apart, middle, run
from benchmarks.verbs.ways import COMMAND

REPEATS = 5
# Each filter as SQL and as a plan's condition, and its operand in each repeat.
FILTERS = {
    "one depot": ("depot = ?", ("depot", "="), [name for name, _ in inputs.depots()]),
    "one service": ("service = ?", ("service", "="), inputs.SERVICES),
    "the heavier half": ("weight > ?", ("weight", ">"), range(15_000, 16_000, 100)),
}


def compare(rows: int) -> dict[str, dict[str, Cost]]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        inputs.write_csv(folder / "parcels.csv", inputs.parcels(rows))
        inputs.write_sqlite(folder / "parcels.sqlite", inputs.parcels(rows))
        adding = run([*COMMAND, "add", folder / "parcels.csv", "--db", folder / "memory.db"])[0]
        return {"add": {"askfacts": adding}, **apart(timed, folder)}


def timed(folder: Path) -> dict[str, dict[str, Cost]]:
    """askfacts is timed for its whole answer, with a hundred cited facts and their number."""
    from askfacts import Memory

    meter, found = Meter(os.getpid(), time.perf_counter()), {}
    table = closing(sqlite3.connect(folder / "parcels.sqlite"))
    with Memory(folder / "memory.db") as memory, table as connection:
        meter.time(memory.schema)

        def by_hand(where: str, operand: object) -> float:
            query = f"SELECT sum(fee) FROM parcels WHERE {where}"
            return connection.execute(query, (operand,)).fetchone()[0]

        for name, (where, (column, comparison), operands) in FILTERS.items():
            ours, theirs = [], []
            for operand in operands[:REPEATS]:
                condition = {"value": column, comparison: operand}
                plan = [{"all": "parcels"}, {"where": condition}, {"sum": "fee"}]
                cost, answer = meter.time(partial(memory.run, plan))
                limit, expected = meter.time(partial(by_hand, where, operand))
                if not math.isclose(*answer.values, expected, rel_tol=1e-9):
                    raise AssertionError(f"{plan} gave {answer.values}, and the SQL {expected}")
                ours.append(cost)
                theirs.append(limit)
            found[name] = {"askfacts": middle(ours), "first": ours[0], "SQL": middle(theirs)}
    return found
