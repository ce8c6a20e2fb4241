"""The few batched calls through which everything above reads a memory."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, Protocol

from askfacts.facts import Fact, Name, Node, Origin, Schema, Step, Thing, ThingId


class Test(NamedTuple):
    """A thing passes if one of its values of `relation` satisfies every bound.

    A number is compared with numbers only and text with text; no bounds means "has a value".
    """

    relation: str
    bounds: tuple[tuple[Literal["=", "<", "<=", ">", ">="], Node], ...] = ()


class Totals(NamedTuple):
    """A summary of (thing, value) pairs, so that equal values all count."""

    pairs: int
    sum: float | None
    low: Node | None
    high: Node | None


class FactReader(Protocol):
    def schema(self) -> Schema:
        """The summary. The same object comes back until the memory changes."""

    def select(
        self, kind: str | None, tests: Sequence[Test] = (), limit: int | None = None
    ) -> list[ThingId]:
        """The members of a kind and its subkinds (of any, if None) that pass every test."""

    def totals(self, kind: str | None, tests: Sequence[Test], relation: str | None) -> Totals:
        """Summarise the selected things' values inside the engine; with no relation, count them."""

    def follow(
        self, nodes: Collection[Node] | None, step: Step, limit: int | None = None
    ) -> list[tuple[Node, Node]]:
        """(from, to) for each fact that the step takes from these nodes, or from any if None."""

    def steps(self, things: Collection[ThingId]) -> dict[Step, int]:
        """Every step that leads somewhere from these things, with how many of them it leaves."""

    def things(self, things: Collection[ThingId]) -> dict[ThingId, Thing]:
        """The identity, name and kinds of each."""

    def origins(self, facts: Sequence[Fact]) -> list[list[Origin]]:
        """For each fact, every place that states it: none, if it is only entailed."""

    def lookup(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        """At most `limit` names filed under each key of `askfacts.index.keys_of`."""

    def kept(self, topic: str) -> dict[str, bytes]:
        """What was learned or taught under a topic, by key. It outlasts `add` and `remove`."""

    def kept_revision(self, topic: str) -> str:
        """Changes whenever the topic does, and is empty while the topic has never been kept."""
