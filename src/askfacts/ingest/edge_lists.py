"""Tables that are really lists of triples, or of edges with properties."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, permutations
from typing import cast

from askfacts.facts import InputError
from askfacts.formats.content import Cell, Content, Graph, Table, Triple, Triples
from askfacts.formats.headers import text_of, texts_of, usual_shape
from askfacts.formats.triples import graph_of
from askfacts.ingest.mapping import Mapping, suggestion
from askfacts.ingest.words import WORDS, ends_with, noun_of, says, topic_of

_SAMPLE = 20_000
_MOST_RELATIONS = 200  # each becomes a kind


def interpreted(content: Content, mapping: Mapping) -> Content:
    """A table that holds triples as a graph, and anything else as it is."""
    return (as_triples(content, mapping) if isinstance(content, Table) else None) or content


def as_triples(table: Table, mapping: Mapping) -> Graph | None:
    """The table's triples, if it holds a subject, a relation and an object in each row."""
    given = mapping.kind(table.name).triples
    if given == () or (not given and (table.key or table.links or len(table.headers) < 3)):
        return None
    order = (
        _given_order(table, given)
        if given
        else _headless_order(table)
        if table.headless
        else _headed_order(table)
    )
    if order is None:
        return None
    columns = list(map(texts_of, table.columns))
    extras = [position for position in range(len(columns)) if position not in order]
    owners = {extra: _owner(columns, extra, order) for extra in extras}
    if not given and None in owners.values():
        return None  # the extra columns are about the edge, so its rows must stay rows
    graph = graph_of(replace(table, columns=cast("list[list[Cell]]", columns)), order, [])
    further: list[Triple] = []
    for extra, owner in owners.items():
        # One attribute given for both ends is one relation.
        twin = next(
            e
            for e in extras
            if e == extra or (owners[e] != owner and _overlap(columns[e], columns[extra]) > 0.5)
        )
        cells = zip(
            columns[order[0] if owner is None else owner], columns[extra], table.rows, strict=True
        )
        further += [Triple(s, table.headers[twin], o, row) for s, o, row in cells if s and o]
    return replace(graph, triples=Triples.of(chain(graph.triples, further))) if further else graph


def _given_order(table: Table, given: Sequence[str]) -> list[int]:
    for header in given:
        if header not in table.headers:
            raise InputError(
                f'the mapping has "{header}" in the triples of "{table.name}", which has no such '
                f"column; {suggestion(header, table.headers)}"
            )
    return [table.headers.index(header) for header in given]


def _headed_order(table: Table) -> list[int] | None:
    if len(table.headers) != 3 or any(list in map(type, column) for column in table.columns):
        return None
    if _without_direction(table) is not table:
        return None
    for order in permutations(range(3)):
        start, relation, end = (table.headers[position] for position in order)
        if says(relation, "relation") and _is_end(start, "start") and _is_end(end, "end"):
            return list(order)
    return None


def _is_end(header: str, which: str) -> bool:
    return says(header, which) or says(" ".join(noun_of(header)), which)


def as_edges(table: Table, mapping: Mapping) -> list[Table] | None:
    """A table for each relation in a list of edges, with the two ends as its first columns."""
    if table.key or table.links or table.role != "rows" or mapping.kind(table.name).triples == ():
        return None
    table = _without_direction(table)
    headers = table.headers
    ends = [next((h for h in headers if _is_end(h, which)), "") for which in ("start", "end")]
    if not all(ends):
        return None
    columns = dict(zip(headers, table.columns, strict=True))
    if len(headers) == 2:
        spans = usual_shape([text_of(cell) for cell in columns[ends[0]][:200]]) != "text"
        if spans and not (_lists_edges(table) or table.undirected):
            return None  # the start and end of a period, or of a range
        return [replace(table, headers=ends, columns=[columns[h] for h in ends], role="edges")]
    sure = "relation" if _lists_edges(table) else "sure_relation"
    relation = next((header for header in headers if says(header, sure)), None)
    if relation is None:
        order = [*ends, *(header for header in headers if header not in ends)]
        edges = replace(table, headers=order, columns=[columns[h] for h in order], role="edges")
        return [edges] if table.undirected else None
    members = defaultdict(list)
    for index, cell in enumerate(columns[relation]):
        members[text_of(cell) or table.name].append(index)
    if len(members) > _MOST_RELATIONS or usual_shape(list(members)) != "text":
        return None
    tables = []
    for name, indexes in members.items():
        own = {h: [columns[h][i] for i in indexes] for h in (*ends, *headers) if h != relation}
        own = {h: cells for h, cells in own.items() if h in ends or any(map(text_of, cells))}
        rows = [table.rows[index] for index in indexes]
        edges = replace(table, name=name, headers=[*own], columns=[*own.values()], rows=rows)
        tables.append(replace(edges, role="edges"))
    return tables


def _without_direction(table: Table) -> Table:
    """Gephi's lists have a column that says "Undirected" in every row."""
    for at, (header, cells) in enumerate(zip(table.headers, table.columns, strict=True)):
        texts = (text_of(cell).lower() for cell in cells)
        if cells and says(header, "relation") and all(t in WORDS.set("undirected") for t in texts):
            headers = table.headers[:at] + table.headers[at + 1 :]
            columns = table.columns[:at] + table.columns[at + 1 :]
            return replace(table, headers=headers, columns=columns, undirected=True)
    return table


def _lists_edges(table: Table) -> bool:
    return ends_with(" ".join(topic_of(table.name)), "edge_table")


def _headless_order(table: Table) -> list[int] | None:
    """The relation is the second or third column: few distinct words, none of them a subject."""
    if len(table.headers) > 5 or len(table.rows) < 3:
        return None
    columns = [[text_of(cell) for cell in column[:_SAMPLE]] for column in table.columns[:3]]
    first = columns[0]
    for relation, other in sorted(((1, 2), (2, 1)), key=lambda pair: len(set(columns[pair[0]]))):
        words = columns[relation]
        if usual_shape(words[:200]) != "text" or len(set(words)) > 0.8 * len(words):
            continue
        if _overlap(words, first) > 0.2:
            continue
        chained = _overlap(first, columns[other]) >= 0.1 and usual_shape(first[:200]) == "text"
        # Or things with several attributes each, whose values need not be things.
        attributes = relation == 1 and len(table.headers) == 3 and _are_attributes(*columns)
        if relation == 1 and (chained or attributes):
            return [0, 1, 2]
        if chained:
            return [1, 2, 0] if _names_the_head(first, words, columns[1]) else [0, 2, 1]
    return None


def _are_attributes(subjects: list[str], relations: list[str], objects: list[str]) -> bool:
    """Subjects recur, and each relation has values of its own, unlike a log of measurements."""
    homes = defaultdict(set)
    for relation, value in zip(relations, objects, strict=True):
        homes[value].add(relation)
    own = sum(len(found) == 1 for found in homes.values()) >= 0.6 * len(homes)
    wordy = usual_shape(objects[:: max(1, len(objects) // 200)]) == "text"
    return own and wordy and len(set(subjects)) < 0.9 * len(subjects) and len(set(relations)) > 1


def _names_the_head(heads: list[str], relations: list[str], tails: list[str]) -> bool:
    """Whether "A,B,father" says that A is B's father, rather than that A's father is B.

    A relation's name describes its object. So whoever is a father is never also a mother or a
    daughter, while whoever has a father often has a mother too: the subjects are the end whose
    members take part in more different relations, and in each of them fewer times.
    """

    def variety(ends: list[str]) -> float:
        return len(set(zip(ends, relations, strict=True))) / len(set(ends))

    return variety(tails) > variety(heads)


def _overlap(one: Sequence[str], other: Sequence[str]) -> float:
    first, second = set(one) - {""}, set(other) - {""}
    return len(first & second) / max(1, min(len(first), len(second)))


def _owner(columns: list[list[str]], extra: int, order: list[int]) -> int | None:
    """The end whose attribute a further column is: the one that settles its value."""

    def errors(end: int) -> float:
        pairs = Counter(zip(columns[end], columns[extra], strict=True))
        things = len(set(columns[end]))
        return (len(pairs) - things) / max(1, len(columns[end]) - things)

    best = min((order[0], order[2]), key=errors)
    return best if errors(best) <= 0.2 else None
