"""Keep a number that a cell lists twice. Facts are a set, so each item needs a thing of its own."""

from collections.abc import Iterator, Sequence

from askfacts.facts import Kind, Relation, ValueType
from askfacts.ingest.frames import Column, Frame, items_of
from askfacts.ingest.wording import member_label, relation_of
from askfacts.ingest.world import World
from askfacts.store import Statements


def repeats_numbers(column: Column) -> bool:
    if column.type is not ValueType.NUMBER or not column.has_lists:
        return False
    return any(isinstance(cell, list) and len(set(cell)) < len(cell) for cell in column.values)


def item_statements(
    world: World, frame: Frame, column: Column, places: Sequence[int], rows: Sequence[int | None]
) -> Iterator[Statements]:
    """Make a mediator for each item, which holds the number and links to its row."""
    relation = relation_of(frame, column)
    kind = f"{frame.name}[{column.header}]"
    world.kinds[kind] = Kind(kind, relation.label, 0, mediator=True)
    link = Relation(f"{kind}.row", "row", member_label(frame), ValueType.THING, 0, 0, 0)
    numbers, owners = Statements(relation), Statements(link)
    for owner, cell, place, row in zip(frame.things, column.values, places, rows, strict=True):
        for position, number in enumerate(items_of(cell), 1):
            identity = f"{world.ids[owner]}[{column.header}]/{position}"
            item = world.thing(identity, str(number), (kind,))
            numbers.add(item, number, place, row)
            owners.add(item, owner, place, row)
    return iter((numbers, owners))
