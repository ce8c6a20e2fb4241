"""What running a plan gives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from askfacts.facts import Node, ThingId, Value, ValueType
from askfacts.store.interface import FactReader


@dataclass(frozen=True)
class Result:
    """`members` holds a set's members, the one number or yes or no, or a table's first column.

    A total of nothing has no member. Results are shared between plans: do not change them.
    """

    type: ValueType
    members: list[Node]
    columns: list[str] | None = None
    column_types: list[ValueType] | None = None
    rows: list[tuple[Node | None, ...]] | None = None


@dataclass(frozen=True, slots=True)
class Members:
    """A set, with what aggregates need to know about where its members came from."""

    type: ValueType
    nodes: list[Node]
    # For a set of values: each (row, relation, value) that gave one, so that equal values count.
    stated: list[tuple[Node, str, Node]] | None = None
    groups: Mapping[Node, Sequence[Node]] | None = None
    row_type: ValueType = ValueType.THING

    def only(self, nodes: Iterable[Node]) -> Members:
        """Some of the members, in the order given."""
        kept = list(nodes)
        if self.stated is None:
            return replace(self, nodes=kept)
        wanted = set(kept)
        return replace(self, nodes=kept, stated=[s for s in self.stated if s[2] in wanted])

    def rows_of(self, node: Node) -> Sequence[Node]:
        return (node,) if self.groups is None else self.groups.get(node, ())

    def rows(self) -> Members:
        """The rows of all the groups. An ungrouped member is its own row."""
        if self.groups is None:
            return self
        rows = dict.fromkeys(row for node in self.nodes for row in self.rows_of(node))
        return Members(self.row_type, list(rows))


class Column(NamedTuple):
    """A measure's values by member. It may lack members that have none, and hold other nodes."""

    type: ValueType
    values: Mapping[Node, Sequence[Node]]


def thing_ids(nodes: Iterable[Node | None]) -> list[ThingId]:
    return [node for node in nodes if isinstance(node, int)]


def plain(result: Result, store: FactReader) -> list[tuple[Value | None, ...]]:
    """The result as rows, with things replaced by their names."""
    rows = result.rows if result.rows is not None else [(node,) for node in result.members]
    linked = [kind is ValueType.THING for kind in result.column_types or [result.type]]
    if not any(linked):
        return list(rows)
    ids = thing_ids(cell for row in rows for cell, link in zip(row, linked, strict=True) if link)
    names: dict[Node | None, str] = {k: thing.name for k, thing in store.things(set(ids)).items()}
    return [
        tuple(names.get(cell) if link else cell for cell, link in zip(row, linked, strict=True))
        for row in rows
    ]
