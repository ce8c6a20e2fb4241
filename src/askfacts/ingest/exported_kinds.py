"""Show the kinds of an export as frames of keys and names, so that tables can link to them."""

from collections.abc import Sequence
from itertools import chain

from askfacts.facts import Kind, ThingId, ValueType
from askfacts.formats.content import Graph, Table
from askfacts.ingest.frames import Column, Frame, Part
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.restore import add_exports
from askfacts.ingest.world import World


class ExportedKinds:
    """Reads the exports into a world of its own, as tables come first in the real one."""

    def __init__(self, graphs: Sequence[tuple[str, Graph]], mapping: Mapping) -> None:
        self._world = World(mapping)
        add_exports(self._world, graphs)
        self._stated = {s.relation.key: s for s in chain.from_iterable(self._world.statements)}
        # The classes of a graph share its naming relations; a table's kind has its own.
        kinds = (
            kind
            for kind in self._world.kinds.values()
            if all(key.startswith(f"{kind.key}.") for key in (*kind.keys, *kind.names))
        )
        self.frames = [frame for kind in kinds if (frame := self._frame(kind)) is not None]

    def _frame(self, kind: Kind) -> Frame | None:
        stated = {r: self._stated[r] for r in (*kind.keys, *kind.names) if r in self._stated}
        stated = {r: s for r, s in stated.items() if s.relation.type is not ValueType.THING}
        members: list[ThingId] = sorted({thing for s in stated.values() for thing in s.subjects})
        if not members:
            return None
        columns = {}
        for one in stated.values():
            header, cells = one.relation.header, dict(zip(one.subjects, one.objects, strict=True))
            columns[header] = Column(header, one.relation.type, list(map(cells.get, members)))
        key, names = (
            tuple(stated[r].relation.header for r in keys) if stated.keys() >= set(keys) else ()
            for keys in (kind.keys, kind.names)
        )
        part = Part("", Table(kind.key, list(columns), [], range(len(members))))
        return Frame(kind.key, [part], columns, key, names=names, things=members)

    def lend(self, world: World, frames: Sequence[Frame]) -> None:
        """Make, in the real world, the things of the kinds that these frames link to."""
        ids, names = self._world.ids, self._world.names
        for kind in self.frames:
            if any(link.leads_to(kind) for frame in frames for link in frame.links.values()):
                kind.things = [world.thing(ids[thing], names[thing]) for thing in kind.things]
