"""Tables whose headers say that they hold triples."""

from array import array
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from askfacts.formats.coded import Coded
from askfacts.formats.content import Cell, Graph, Table, Triples
from askfacts.formats.headers import texts_of
from askfacts.formats.words import WORDS, plain_header


def triple_columns(headers: Sequence[str]) -> list[int] | None:
    """Where the subject, relation and object are, if these are the only headers."""
    if len(headers) != 3:
        return None
    names = [plain_header(header) for header in headers]
    found = [
        [index for index, name in enumerate(names) if name in WORDS.set(part)]
        for part in ("subject", "relation", "object")
    ]
    return [indexes[0] for indexes in found] if all(found) else None


def as_graph(table: Table) -> Graph | None:
    order = triple_columns(table.headers)
    if order is None:
        return None
    return graph_of(table, order, table.skipped)


def graph_of(table: Table, order: Sequence[int], skipped: list[tuple[int | None, str]]) -> Graph:
    """The triples in three columns. The rows that hold none are added to `skipped`."""
    starts, links, ends = (Coded.of(table.columns[index]) for index in order)
    subjects, relations, ends = starts.edited(texts_of), links.edited(texts_of), ends.compact()
    triples = Triples(subjects, relations, ends, table.rows)
    filled = subjects.where(bool) & relations.where(bool) & ends.where(_is_filled)
    skipped += [
        (table.rows[at], "a triple needs a subject, a relation and an object")
        for at in np.flatnonzero(~filled).tolist()
    ]
    if any(list in map(type, column.compact().values) for column in (starts, links, ends)):
        listed = filled & (starts.where(_is_list) | links.where(_is_list))
        skipped += [
            (table.rows[at], "only the object of a triple may be a list")
            for at in np.flatnonzero(listed).tolist()
        ]
        triples = Triples.of(
            triple._replace(object=item)
            for triple in compress(triples, filled & ~listed)
            for item in (triple.object if isinstance(triple.object, list) else [triple.object])
        )
    elif not filled.all():
        kept: Any = compress(table.rows, filled)
        rows = array("q", kept) if isinstance(table.rows, range | array) else list(kept)
        triples = Triples(subjects[filled], relations[filled], ends[filled], rows)
    return Graph(triples, False, table.sheet, skipped)


def _is_filled(cell: Cell) -> bool:
    return cell is not None and cell != ""


def _is_list(cell: Cell) -> bool:
    return isinstance(cell, list)
