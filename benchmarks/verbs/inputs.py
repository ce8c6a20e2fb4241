"""A generated courier's records, in every format, with questions, claims and clicks about them."""

import csv
import json
import random
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

SERVICES = ("express", "standard", "economy", "overnight", "freight")
DEPOTS = 40
_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


class Parcel(NamedTuple):
    id: int
    name: str
    depot: str
    service: str
    sent: str
    weight: int
    fee: float


def depots() -> list[tuple[str, str]]:
    chance = random.Random(1)
    regions = ("Highlands", "Coast", "Valley", "Plains")
    return [(_word(chance, 4), chance.choice(regions)) for _ in range(DEPOTS)]


def parcels(count: int) -> Iterator[Parcel]:
    """Any count starts with the same parcels."""
    chance, places = random.Random(2), depots()
    for number in range(1, count + 1):
        yield Parcel(
            number,
            f"{_word(chance, 2)} {_word(chance, 3)}",
            chance.choice(places)[0],
            chance.choice(SERVICES),
            str(date(2019, 1, 1) + timedelta(chance.randrange(2000))),
            chance.randrange(50, 30_000),
            round(chance.uniform(2, 400), 2),
        )


def _word(chance: random.Random, syllables: int) -> str:
    return "".join(chance.choices(_SYLLABLES, k=syllables)).title()


def write_csv(path: Path, rows: Iterable[tuple], header: tuple = Parcel._fields) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def write_sqlite(path: Path, rows: Iterable[Parcel]) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(
            "CREATE TABLE parcels(id INTEGER PRIMARY KEY, name TEXT, depot TEXT, service TEXT,"
            " sent TEXT, weight INTEGER, fee REAL)"
        )
        connection.executemany("INSERT INTO parcels VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def _write_xlsx(path: Path, rows: list[Parcel]) -> None:
    from openpyxl import Workbook

    book = Workbook()
    book.active.title = "parcels"
    for row in (Parcel._fields, *rows):
        book.active.append(row)
    book.save(path)


def _write_parquet(path: Path, rows: list[Parcel]) -> None:
    from pyarrow import Table, parquet

    parquet.write_table(Table.from_pylist([row._asdict() for row in rows]), path)


def _write_triples(path: Path, rows: list[Parcel]) -> None:
    cells = ((row.name, field, getattr(row, field)) for row in rows for field in Parcel._fields[2:])
    path.write_text("".join(f"{name}\t{field}\t{cell}\n" for name, field, cell in cells))


def _write_turtle(path: Path, rows: list[Parcel]) -> None:
    statements = (
        f':p{row.id} a :Parcel; rdfs:label "{row.name}"; :depot :{row.depot};'
        f' :service "{row.service}"; :sent "{row.sent}"; :weight {row.weight}; :fee {row.fee} .\n'
        for row in rows
    )
    path.write_text(
        "@prefix : <http://example.org/> .\n"
        f"@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n{''.join(statements)}"
    )


def _write_graphml(path: Path, rows: list[Parcel]) -> None:
    types = {"name": "string", "service": "string", "sent": "string"}
    types |= {"weight": "int", "fee": "double"}
    parts = ['<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    parts += (f'<key id="{k}" for="node" attr.name="{k}" attr.type="{types[k]}"/>' for k in types)
    parts += ['<graph edgedefault="directed">']
    parts += (f'<node id="{name}"><data key="name">{name}</data></node>' for name, _ in depots())
    for row in rows:
        cells = "".join(f'<data key="{k}">{escape(str(getattr(row, k)))}</data>' for k in types)
        parts += [f'<node id="p{row.id}">{cells}</node>']
        parts += [f'<edge source="p{row.id}" target="{row.depot}"/>']
    path.write_text("\n".join([*parts, "</graph></graphml>"]))


# Each format's file, and what writes it.
FORMATS = {
    "CSV": ("parcels.csv", write_csv),
    "xlsx": ("parcels.xlsx", _write_xlsx),
    "Parquet": ("parcels.parquet", _write_parquet),
    "JSON": ("parcels.json", lambda p, rows: p.write_text(json.dumps([r._asdict() for r in rows]))),
    "JSON Lines": ("parcels.jsonl", lambda p, rows: write_lines(p, map(Parcel._asdict, rows))),
    "SQLite": ("parcels.sqlite", write_sqlite),
    "triples": ("parcels.tsv", _write_triples),
    "Turtle": ("parcels.ttl", _write_turtle),
    "GraphML": ("parcels.graphml", _write_graphml),
}


def questions(count: int) -> list[str]:
    """Look-ups, links, counts, totals and ranks, each about something else."""
    wordings = (
        "What is the weight of {name}?",
        "Which region is the depot of {name} in?",
        "How many parcels does {depot} have?",
        "What is the total fee of {service} parcels?",
        "Which parcel of {depot} has the highest fee?",
    )
    return [wordings[row.id % len(wordings)].format(**row._asdict()) for row in parcels(count)]


def examples(count: int) -> Iterator[dict[str, Any]]:
    """Questions in a courier's own words, with their answers."""
    regions = dict(depots())
    for row in parcels(count):
        question, answer = (
            (f"where is {row.name} shelved", row.depot),
            (f"what did we bill for {row.name}", row.fee),
            (f"which patch covers {row.name}", regions[row.depot]),
        )[row.id % 3]
        yield {"question": question, "answers": [answer]}


def searches(count: int, rows: int) -> Iterator[dict[str, Any]]:
    """Each user mostly clicks the parcels of one service."""
    chance, listed = random.Random(3), list(parcels(rows))
    for _ in range(count):
        user, shown = chance.randrange(50), chance.sample(listed, 10)
        liked = [row for row in shown if row.service == SERVICES[user % len(SERVICES)]] or shown
        yield {
            "user": f"user {user}",
            "query": shown[0].depot,
            "results": [f"parcels/{row.id}" for row in shown],
            "clicked": [f"parcels/{liked[0].id}"],
        }


def write_all(folder: Path, rows: int) -> None:
    folder.mkdir()
    listed = list(parcels(rows))
    for name, write in FORMATS.values():
        write(folder / name, listed)
    write_csv(folder / "depots.csv", depots(), ("name", "region"))
    write_lines(folder / "examples.jsonl", examples(min(rows // 10, 300)))
    write_lines(folder / "searches.jsonl", searches(min(rows // 2, 2000), rows))
