"""Load a full derivation into a new generation of collections."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from askfacts.facts import Schema
from askfacts.facts.progress import report
from askfacts.store.batches import Batches
from askfacts.store.codec import to_json
from askfacts.store.database import VALUE
from askfacts.store.derived import Derived
from askfacts.store.interface import KeysOf
from askfacts.store.mongo.connection import Document
from askfacts.store.mongo.layout import (
    CATALOGUE,
    CHANGE,
    FACTS,
    GENERATED,
    KINDSET,
    NAMES,
    NOTES,
    PLACE,
    THINGS,
    lay_out,
)
from askfacts.store.mongo.view import View, plain
from askfacts.store.summary import KIND, RELATION


def load(view: View, derived: Derived, keys_of: KeysOf) -> Schema:
    state = view.state
    view.begin_writing()
    view.replaced |= bool(state.generation)
    state.generation = f"{view.serial}_{state.take('generations')}"
    for table in GENERATED:
        lay_out(view.connection, table, state.generation)
    view.retire(CATALOGUE, {"part": {"$in": [KIND, RELATION, KINDSET, PLACE, CHANGE]}})

    # Names are stored under each of their keys, so there is no table of postings to make.
    batches = Batches(derived, lambda text: [])
    with view.filling() as fill:
        entries, spellings = _fill(fill, batches, keys_of)
    schema = batches.schema()
    for part, described in ((KIND, schema.kinds), (RELATION, schema.relations)):
        entries += (entry(part, *each) for each in enumerate(map(to_json, described.values())))
    view.insert(CATALOGUE, entries)
    state.things = len(derived.ids)
    state.counters |= {"kinds": len(schema.kinds), "relations": len(schema.relations)}
    state.counters |= {"places": len(derived.places), "spellings": spellings}
    return schema


def _fill(
    fill: Callable[[str, Iterable[Document]], None], batches: Batches, keys_of: KeysOf
) -> tuple[list[Document], int]:
    """Returns the entries for the catalogue, and the number of spellings."""
    entries: list[Document] = []
    held: dict[str, list[Iterable[Any]]] = {"things": [], "shapes": []}
    spellings = 0
    for table, columns in batches:
        rows = zip(*columns, strict=True)
        if table in held:  # a thing is stored with its steps, and those come later
            held[table].append(rows)
        elif table in ("facts", "repeats"):
            fill(FACTS, (fact_document(table == "facts", *row) for row in rows))
        elif table == "names":
            fill(NAMES, _names(rows, keys_of))
            spellings = columns[0][-1] + 1
        elif table == "notes":
            fill(NOTES, ({"key": key, "value": value} for key, value in rows))
        elif table == "kindsets":
            entries += (entry(KINDSET, number, kinds) for number, kinds in rows)
        elif table == "places":
            entries += (entry(PLACE, number, json.dumps(place)) for number, *place in rows)
    steps = dict(chain.from_iterable(held["shapes"]))
    for done, things in enumerate(held["things"]):
        report("storing things", done, len(held["things"]))
        fill(THINGS, (thing_document(steps[row[-1]], *row) for row in things))
    report("storing things", 1, 1)
    return entries, spellings


def entry(part: int, key: int | str, about: str) -> Document:
    return {"part": part, "key": key, "about": about}


def fact_document(
    is_first: bool, relation: int, subject: int, end: Any, place: int, row: int | None
) -> Document:
    relation = relation if is_first else ~relation
    return {"r": relation, "s": subject, "o": plain(end), "place": place, "row": row}


def thing_document(
    steps: str, thing: int, identity: str, name: str, kindset: int, shape: int
) -> Document:
    numbers = {"thing": thing, "kindset": kindset, "shape": shape}
    return numbers | {"id": identity, "name": name, "steps": steps}


def name_documents(
    spelling: int, rank: int, target: int | None, text: str, keys: list[str]
) -> Iterator[Document]:
    """A name that has no key is filed under the empty one, which `lookup` never reads."""
    for position, key in enumerate(dict.fromkeys(keys or [""])):
        filed = {"key": key, "spelling": spelling, "rank": rank, "target": target, "text": text}
        yield filed if position or rank == VALUE else filed | {"listed": True}


def _names(rows: Iterable[tuple[int, int, int, str]], keys_of: KeysOf) -> Iterator[Document]:
    last, keys = None, []
    for row in rows:
        if last is None or row[0] != last[0]:
            keys = keys_of(row[3])
        if row != last:
            yield from name_documents(*row, keys)
        last = row
