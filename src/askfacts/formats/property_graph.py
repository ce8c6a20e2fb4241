"""Nodes and edges with properties, from Neo4j or Gremlin CSV, as one table for each label."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from askfacts.formats.content import Cell, Link, Scalar, Table
from askfacts.formats.headers import text_of, unique_headers

_ROLES = {
    "~id": "id", "~label": "label", "~from": "from", "~to": "to",
    "ID": "id", "LABEL": "label", "TYPE": "label", "START_ID": "from", "END_ID": "to",
    "IGNORE": "ignore",
}  # fmt: skip
_APOC = {"_id": "id", "_labels": "label", "_start": "from", "_end": "to", "_type": "label"}
# name:type(group or cardinality)[]{options}
_HEADER = re.compile(
    r"(?P<name>.*?):(?P<type>\w+)(?:\((?P<group>[^)]*)\))?(?P<list>\[\])?(?:\{.*\})?"
)
_NUMBERS = {"int", "integer", "long", "short", "byte", "float", "double"}
_OTHERS = {"string", "char", "date", "datetime", "localdatetime", "time", "duration", "point"}


@dataclass(slots=True)
class Elements:
    """Nodes, or edges, of any labels."""

    rows: Sequence[int | None]
    roles: dict[str, list[Cell]] = field(default_factory=dict)  # "id" or "from" and "to"; "label"
    properties: dict[str, list[Cell]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    undirected: set[int] = field(default_factory=set)  # positions of edges

    def declare(self, name: str, stated: str) -> None:
        # A "string" is often a date, as these formats have no better type for one.
        if stated.lower() in _NUMBERS:
            self.types[name] = "number"
        elif stated.lower() in ("bool", "boolean"):
            self.types[name] = "boolean"


def split_property_graph(table: Table) -> list[Table] | None:
    """The node or edge tables in a table with Neo4j or Gremlin headers."""
    if _APOC.keys() <= set(table.headers):
        return _split_apoc(table)
    if not any(header.startswith("~") or ":" in header for header in table.headers):
        return None
    elements = Elements(table.rows)
    for header, cells in zip(table.headers, table.columns, strict=True):
        parts = _HEADER.fullmatch(header)
        role = _ROLES.get(parts["type"].upper() if parts else header.lower())
        if role:
            # Neo4j ids are unique only within their group.
            prefix = f"{parts['group']}:" if parts and parts["group"] else ""
            elements.roles[role] = [prefix + text_of(c) if text_of(c) else None for c in cells]
            if parts and parts["name"] and role == "id":
                elements.properties[parts["name"]] = cells
        elif parts and parts["type"].lower() in _NUMBERS | _OTHERS | {"bool", "boolean"}:
            elements.properties[parts["name"]] = (
                list(map(_items, cells)) if parts["list"] else cells
            )
            elements.declare(parts["name"], parts["type"])
        else:
            elements.properties[header] = cells
    if "id" not in elements.roles and not {"from", "to"} <= elements.roles.keys():
        return None
    tables = tables_by_label(table.name, elements)
    for first in tables[:1]:
        first.skipped += table.skipped
    return tables


def _split_apoc(table: Table) -> list[Table]:
    """Neo4j's APOC export has nodes and edges in one file, each with the other's columns blank."""
    columns = dict(zip(table.headers, table.columns, strict=True))
    tables = []
    for own in (("_id", "_labels"), ("_start", "_end", "_type")):
        kept = [index for index, cell in enumerate(columns[own[0]]) if text_of(cell)]
        elements = Elements([table.rows[index] for index in kept])
        for header, column in columns.items():
            cells = [column[index] for index in kept]
            if header == "_labels":  # ":Person:Actor"
                cells = [text_of(cell).replace(":", ";") for cell in cells]
            if header in own:
                elements.roles[_APOC[header]] = cells
            elif header not in _APOC:
                elements.properties[header] = cells
        tables += tables_by_label(table.name, elements)
    for first in tables[:1]:
        first.skipped += table.skipped
    return tables


def _items(cell: Cell) -> list[Scalar]:
    parts = re.split(r"(?<!\\);", text_of(cell))
    return [item for part in parts if (item := part.replace("\\;", ";").strip())]


def tables_by_label(default: str, elements: Elements) -> list[Table]:
    """A node with several labels goes under the commonest, and has the others as its `type`."""
    stated = elements.roles.get("label") or [None] * len(elements.rows)
    counts: Counter[Scalar] = Counter()
    labels_of = {}
    for text, count in Counter(map(text_of, stated)).items():
        labels_of[text] = _items(text) or [default]
        counts.update(dict.fromkeys(labels_of[text], count))
    for labels in labels_of.values():
        labels.sort(key=lambda label: -counts[label])
    members = defaultdict(list)
    for index, cell in enumerate(stated):
        members[str(labels_of[text_of(cell)][0])].append(index)
    properties = list(elements.properties.items())
    if any(len(labels) > 1 for labels in labels_of.values()):
        properties.insert(0, ("type", [labels_of[text_of(cell)][1:] or None for cell in stated]))
    return [_table(label, indexes, elements, properties) for label, indexes in members.items()]


def _table(
    label: str, indexes: list[int], elements: Elements, properties: list[tuple[str, list[Cell]]]
) -> Table:
    edges = {"from", "to"} <= elements.roles.keys()
    fixed = ("from", "to") if edges else ("id",)
    headers = list(fixed)
    columns = [[elements.roles[role][index] for index in indexes] for role in fixed]
    for name, cells in properties:
        column = [cells[index] for index in indexes]
        if not edges and column == columns[0]:
            headers[0] = name  # the id under its own name
        elif any(cell not in (None, "", []) for cell in column):
            headers.append(name)
            columns.append(column)
    headers = unique_headers(headers)
    return Table(
        label,
        headers,
        columns,
        [elements.rows[index] for index in indexes],
        key=() if edges else (headers[0],),
        links=[Link((end,), None) for end in fixed if edges],
        types={
            name: kind for name, kind in elements.types.items() if name in headers[len(fixed) :]
        },
        role="edges" if edges else "nodes",
        decimal=".",
        undirected=elements.undirected.issuperset(indexes),
    )
