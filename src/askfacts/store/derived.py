"""What `ingest` works out from the cells and hands to a store."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from askfacts.facts import Kind, Node, Relation, ThingId

NOWHERE = -1  # the place of a fact that is only entailed


@dataclass(slots=True)
class Statements:
    """Every statement of one relation, as parallel lists. A fact may be stated many times."""

    relation: Relation  # the store fills in its counts, kinds, examples and range
    subjects: list[ThingId] = field(default_factory=list)
    objects: list[Node] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # positions in `Derived.places`
    rows: list[int | None] = field(default_factory=list)

    def add(self, subject: ThingId, node: Node, place: int, row: int | None) -> None:
        self.subjects.append(subject)
        self.objects.append(node)
        self.places.append(place)
        self.rows.append(row)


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
