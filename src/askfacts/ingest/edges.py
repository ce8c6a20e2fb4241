"""The relations of edges.

An edge with properties stays one row, so that it is counted and summed once. If it has no
direction, one relation leads from it to both its ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from askfacts.facts import Relation, ThingId, ValueType
from askfacts.ingest.frames import ENDS, Entry, Frame, items_of
from askfacts.ingest.meanings import meaning_of
from askfacts.ingest.wording import member_label, table_label
from askfacts.ingest.words import WORDS, says
from askfacts.ingest.world import World
from askfacts.store import Statements

_SINGLE = 0.9  # of the edges, for there to be one between two things as a rule


class Sides(NamedTuple):
    """The things at each edge's two ends."""

    starts: list[Entry]
    stops: list[Entry]

    def pairs(self) -> Iterator[tuple[int, ThingId, ThingId]]:
        """With the position of the edge."""
        for at, (start, stop) in enumerate(zip(self.starts, self.stops, strict=True)):
            yield from ((at, int(a), int(b)) for a, b in product(items_of(start), items_of(stop)))


def sides_of(frame: Frame, linked: dict[str, list[Entry]]) -> Sides | None:
    ends = [linked[header] for header in list(frame.columns)[:2] if header in linked]
    return Sides(*ends) if frame.role == "edges" and len(ends) == 2 else None


def is_undirected(world: World, frame: Frame, sides: Sides) -> bool:
    """Whether it means nothing which end of an edge is which."""
    meaning = meaning_of(table_label(frame.name))
    if not (meaning[0].symmetric if meaning else _said_undirected(frame)):
        return False
    pairs = {pair[1:] for pair in sides.pairs()}
    if _join_two_kinds(world, pairs):
        return False
    # A list that has every marriage from both sides already answers from either.
    return _said_undirected(frame) or not all(pair[::-1] in pairs for pair in pairs)


def _said_undirected(frame: Frame) -> bool:
    return all(part.table.undirected for part in frame.parts)


def _join_two_kinds(world: World, pairs: set[tuple[ThingId, ThingId]]) -> bool:
    """As with people on one side and films on the other."""
    starts, stops = (
        {kind for pair in pairs for kind in world.kinds_of[pair[end]] or ("",)} for end in (0, 1)
    )
    return starts.isdisjoint(stops)


def are_qualified_links(world: World, sides: Sides) -> bool:
    """Whether edges say "acted in, as a role", rather than being events or journeys.

    Where two things have many, a count of the things linked would pass for one of the edges.
    """
    pairs = {pair[1:] for pair in sides.pairs()}
    return len(pairs) >= _SINGLE * len(sides.starts) and _join_two_kinds(world, pairs)


def both_ends(frame: Frame, sides: Sides) -> tuple[Relation, list[Entry]]:
    """The relation from an edge to its ends, and each edge's."""
    header, *synonyms = WORDS.list("edge_ends")
    nodes = {target for end in list(frame.columns)[:2] for target, _ in frame.links[end].targets}
    label = member_label(nodes.pop()) if len(nodes) == 1 else header
    key = frame.added_relation(ENDS)
    relation = Relation(key, header, label, ValueType.THING, 0, 0, 0, synonyms=tuple(synonyms))
    ends = zip(sides.starts, sides.stops, strict=True)
    return relation, [list(dict.fromkeys((*items_of(a), *items_of(b)))) for a, b in ends]


def direct_links(
    frame: Frame, sides: Sides, places: Sequence[int], rows: Sequence[int]
) -> Statements:
    """From the start of each edge to its end."""
    relation = Relation(frame.name, frame.name, table_label(frame.name), ValueType.THING, 0, 0, 0)
    if _said_undirected(frame):
        synonyms = WORDS.list("edge_wording") if says(relation.label, "vague_edge") else []
        relation = replace(relation, undirected=True, synonyms=tuple(synonyms))
    stated = Statements(relation)
    for at, start, stop in sides.pairs():
        stated.add(start, stop, places[at], rows[at])
    return stated
