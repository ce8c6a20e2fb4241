"""Tables whose headers say that they hold triples."""

from collections.abc import Iterator, Sequence
from itertools import chain
from types import NoneType
from typing import cast

from askfacts.formats.content import Graph, Literal, Scalar, Table, Triple, Triples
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
    starts, links, ends = (table.columns[index] for index in order)
    subjects, relations = texts_of(starts), texts_of(links)
    classes = set(map(type, chain(starts, links, ends)))
    if classes.isdisjoint((list, NoneType)) and all(subjects) and all(relations) and "" not in ends:
        objects = cast("list[Scalar | Literal]", ends)
        return Graph(Triples(subjects, relations, objects, table.rows), False, table.sheet, skipped)

    def stated() -> Iterator[Triple]:
        for at, (end, row) in enumerate(zip(ends, table.rows, strict=True)):
            if not subjects[at] or not relations[at] or end is None or end == "":
                skipped.append((row, "a triple needs a subject, a relation and an object"))
            elif isinstance(starts[at], list) or isinstance(links[at], list):
                skipped.append((row, "only the object of a triple may be a list"))
            else:
                for item in end if isinstance(end, list) else (end,):
                    yield Triple(subjects[at], relations[at], item, row)

    return Graph(Triples.of(stated()), False, table.sheet, skipped)
