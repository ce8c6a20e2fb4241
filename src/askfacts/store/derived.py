"""What `ingest` works out from the cells and hands to a store: a whole memory, or a patch."""

from array import array
from collections.abc import Iterable, MutableSequence, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from askfacts.facts import Fact, Kind, Name, Node, Origin, Relation, Step, ThingId

NOWHERE = -1  # the place of a fact that is only entailed
NO_ROW = -(2**63)


def numbers(items: Iterable[int] = ()) -> array[int]:
    """Numbers of things or places, in a tenth of the room that a list takes."""
    return array("i", items)


def row_numbers(rows: Sequence[int | None] = ()) -> array[int]:
    try:
        return array("q", rows)  # type: ignore[arg-type]
    except TypeError:
        return array("q", [NO_ROW if row is None else row for row in rows])


@dataclass(slots=True)
class Statements:
    """Every statement of one relation, as parallel columns. A fact may be stated many times."""

    relation: Relation  # the store fills in its counts, kinds, examples and range
    subjects: MutableSequence[ThingId] = field(default_factory=numbers)
    objects: list[Node] = field(default_factory=list)
    places: MutableSequence[int] = field(default_factory=numbers)  # positions in `Derived.places`
    rows: MutableSequence[int] = field(default_factory=row_numbers)

    def add(self, subject: ThingId, node: Node, place: int, row: int | None) -> None:
        self.subjects.append(subject)
        self.objects.append(node)
        self.places.append(place)
        self.rows.append(NO_ROW if row is None else row)


@dataclass(slots=True)
class Derived:
    """A whole memory. A `ThingId` is a position in `ids`, `names` and `kinds_of`."""

    ids: Sequence[str]
    names: Sequence[str]
    kinds_of: Sequence[tuple[str, ...]]  # most specific first, with every ancestor
    kinds: Sequence[Kind]  # the store fills in their counts
    places: Sequence[tuple[str, str | None]]  # (source, sheet)
    statements: Iterable[Statements]  # one for each relation; read once, so it may be lazy
    calls: Iterable[tuple[str, ThingId, bool]]  # (text, the thing it calls up, is its own name)
    notes: dict[str, str] = field(default_factory=dict)  # what a later patch must know
    size: int = 0  # about how many statements there are


class Outline(NamedTuple):
    """A thing with every step that leads from it. Equal tuples are often the same object."""

    thing: ThingId
    id: str
    name: str
    kinds: tuple[str, ...]
    steps: tuple[Step, ...]


@dataclass(slots=True)
class Patch:
    """A small change, with nothing left to work out. None deletes an entry."""

    touched: set[ThingId] = field(default_factory=set)  # what `changes` will give
    things: dict[ThingId, Outline | None] = field(default_factory=dict)
    facts: dict[Fact, list[Origin]] = field(default_factory=dict)  # all of its origins, or none
    names: dict[Name, bool] = field(default_factory=dict)  # whether it comes or goes
    kinds: dict[str, Kind | None] = field(default_factory=dict)
    relations: dict[str, Relation | None] = field(default_factory=dict)
    notes: dict[str, str | None] = field(default_factory=dict)
    growth: int = 0  # in the number of things
