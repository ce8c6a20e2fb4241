"""The few batched calls through which everything above reads and writes a memory."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from askfacts.facts import Fact, Name, Node, Origin, Schema, Step, Thing, ThingId
from askfacts.formats.content import Content
from askfacts.store.derived import Derived, Outline, Patch

type KeysOf = Callable[[str], list[str]]  # the first is for the whole text


class Source(NamedTuple):
    name: str  # a resolved path, or the name given to a file or to data from Python
    tables: int
    rows: int
    triples: int
    added: str  # ISO time, UTC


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
    def snapshot(self) -> AbstractContextManager[None]:
        """Hold the memory still. Thing numbers may change with a write, so read within one."""

    def revision(self) -> str:
        """Changes whenever the facts, or the numbers of things, may have."""

    def changes(self, since: str) -> set[ThingId] | None:
        """The things made, dropped, renamed or given other facts since that revision.

        Both ends of a link count. Every other thing has kept its number. None if things have
        been numbered afresh, or the revision is too old or another memory's.
        """

    def sources(self) -> list[Source]:
        """In order of name."""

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

    def outlines(
        self, things: Collection[ThingId] | None = None, batch: int = 10_000
    ) -> Iterator[list[Outline]]:
        """These things, or all, a batch at a time in order of number. Numbers may have gaps."""

    def identify(self, ids: Collection[str]) -> dict[str, ThingId]:
        """The things that have these `Thing.id`s."""

    def about(self, thing: ThingId, limit: int | None = None) -> list[Fact]:
        """The facts with this thing at either end, at most `limit` for each step."""

    def names(self) -> Iterator[Name]:
        """Every name, alias, code and key of every thing, read a batch at a time."""

    def origins(self, facts: Sequence[Fact]) -> list[list[Origin]]:
        """For each fact, every place that states it: none, if it is only entailed."""

    def lookup(self, keys: Collection[str], limit: int) -> dict[str, list[Name]]:
        """At most `limit` names filed under each key of `askfacts.index.keys_of`."""

    def keys(self, prefix: str, limit: int) -> list[str]:
        """Up to `limit` keys for `lookup`: the prefix, and then the first that start with it."""

    def topics(self) -> list[str]:
        """Those under which something is kept, in order."""

    def kept(self, topic: str) -> dict[str, bytes]:
        """What was learned or taught under a topic, by key. It outlasts `add` and `remove`."""

    def kept_revision(self, topic: str) -> str:
        """Changes whenever the topic does, and is empty while the topic has never been kept."""


class Store(FactReader, Protocol):
    """Change one through `askfacts.ingest`, which calls the writing methods in a `transaction`."""

    def close(self) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """All of the writes inside happen, or none does. An inner one joins the outer."""

    def contents(self, source: str) -> list[Content]:
        """A source's cells as they were read; nothing if there is no such source."""

    def keep(self, source: str, contents: Sequence[Content], added: str | None = None) -> bool:
        """Store a source's cells in place of any it gave before, and say whether they differ.

        `added` is its `Source.added`, if that is not now.
        """

    def forget(self, source: str) -> None: ...

    def mapping(self) -> str:
        """The remembered mapping as TOML; empty if there is none."""

    def remember_mapping(self, toml: str) -> None: ...

    def stale(self) -> bool:
        """Whether the sources or the mapping have changed since the facts were derived."""

    def rebuild(self, derived: Derived, keys_of: KeysOf) -> Schema:
        """Replace all things, facts, names and notes. `store.batches` does most of the work."""

    def notes(self, keys: Collection[str]) -> dict[str, str]:
        """Those of the notes from `rebuild` and `patch` that have these keys."""

    def patch(self, patch: Patch, keys_of: KeysOf) -> None:
        """Write a small change, and remember for `changes` what it touched."""

    def put(self, topic: str, values: Mapping[str, bytes | None]) -> None:
        """Keep these values under a topic, beside its others. `None` deletes one."""

    def drop(self, topic: str) -> None:
        """Delete all that is kept under a topic."""
