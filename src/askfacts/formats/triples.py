"""Tables whose headers say that they hold triples."""

from collections.abc import Sequence

from askfacts.formats.content import Graph, Table, Triple
from askfacts.formats.headers import text_of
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
    graph = Graph([], sheet=table.sheet, skipped=table.skipped)
    subjects, relations, objects = (table.columns[index] for index in order)
    for start, link, end, row in zip(subjects, relations, objects, table.rows, strict=True):
        subject, relation = text_of(start), text_of(link)
        if not subject or not relation or end is None or end == "":
            graph.skipped.append((row, "a triple needs a subject, a relation and an object"))
        elif isinstance(start, list) or isinstance(link, list):
            graph.skipped.append((row, "only the object of a triple may be a list"))
        elif isinstance(end, list):
            graph.triples.extend(Triple(subject, relation, item, row) for item in end)
        else:
            graph.triples.append(Triple(subject, relation, end, row))
    return graph
