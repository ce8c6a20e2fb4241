"""Things, values and facts."""

from dataclasses import dataclass
from typing import NamedTuple

# A store's own number for a thing. It may change with any write: `Thing.id` is the identity.
type ThingId = int
# A date is ISO text: "1997-03-04", "1997-03-04T10:30:00", or "1997-03" and "1997" if that is
# all that is known. Midnight is left out.
type Value = str | int | float | bool
# Either end of a fact. The relation's type tells a thing from a whole number.
type Node = ThingId | Value


class Period(NamedTuple):
    """The dates from `start` up to but not including `end`, both ISO text."""

    start: str
    end: str


class Fact(NamedTuple):
    subject: ThingId
    relation: str
    object: Node


class Origin(NamedTuple):
    """One place that states a fact. `row` is the number a user would see there."""

    source: str
    sheet: str | None
    row: int | None


@dataclass(frozen=True, slots=True)
class Thing:
    id: str  # "suppliers/1", or an IRI or identifier as its file spells it
    name: str  # never empty: a nameless thing is shown by its key, or else by its kind
    kinds: tuple[str, ...]  # keys into `Schema.kinds`, most specific first


class Name(NamedTuple):
    """A text that calls up a thing, or else a text value of a relation."""

    text: str
    thing: ThingId | None
    relation: str | None  # set for a value, and then `text` is the value itself
    preferred: bool  # the thing's own name rather than an alias, code or key
