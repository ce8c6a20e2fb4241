"""What the stores' reads must agree on, so that they give the same rows in the same order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from askfacts.facts import Fact, Name, Node, Relation, Schema, Step, ThingId, ValueType
from askfacts.store.database import ALIAS, OWN_NAME, VALUE
from askfacts.store.interface import FactReader, Test, Totals

CHUNK = 500  # Rows are in order within each run of this many of the things or values asked about.


def storable(node: Node) -> Node:
    """The nearest value that an engine takes: 64-bit integers and well-formed text."""
    if isinstance(node, str):
        mended = node if node.isascii() else node.encode(errors="replace").decode()
        return node if mended == node else mended
    if isinstance(node, int) and node.bit_length() > 63:
        return float(node) if node.bit_length() < 1024 else float("inf" if node > 0 else "-inf")
    return node


def chunks(items: Iterable[Node]) -> Iterator[list[Any]]:
    distinct = [storable(item) for item in dict.fromkeys(items)]
    return (distinct[start : start + CHUNK] for start in range(0, len(distinct), CHUNK))


def flag(stored: Any) -> Any:
    """A boolean is stored as 0 or 1."""
    return bool(stored) if isinstance(stored, int) else stored


def promise(test: Test, schema: Schema) -> float:
    """About how many facts pass."""
    relation = schema.relations[test.relation]
    if any(operator == "=" for operator, _ in test.bounds):
        return relation.count / relation.object_count
    return relation.count / (1 + len(test.bounds))


def driven(
    kind: str | None, tests: Sequence[Test], schema: Schema
) -> tuple[Test | None, list[Test]]:
    """The test that promises the fewest things, unless the kind has fewer; and the other tests."""
    ranked = sorted(tests, key=lambda test: promise(test, schema))
    if ranked and (kind is None or promise(ranked[0], schema) <= schema.kinds[kind].count):
        return ranked[0], ranked[1:]
    return None, ranked


def totals_of(relation: Relation, pairs: int, total: float, low: Any, high: Any) -> Totals:
    if relation.type is ValueType.BOOLEAN:
        low, high = flag(low), flag(high)
    summable = pairs and relation.type in (ValueType.NUMBER, ValueType.BOOLEAN)
    return Totals(pairs, total if summable else None, low, high)


def count_steps(
    counts: Counter[int], sizes: Sequence[tuple[int, int]], shapes: Mapping[int, Sequence[int]]
) -> None:
    """Add the numbered steps of each (shape, how many things have it)."""
    counts.update(chain.from_iterable(shapes[shape] for shape, size in sizes if size == 1))
    for shape, size in sizes:
        for step in shapes[shape] if size > 1 else ():
            counts[step] += size


def name_from(text: str, rank: int, target: int, steps: Mapping[int, Step]) -> Name:
    if rank == VALUE:
        return Name(text, None, steps[target].relation, False)
    return Name(text, target, None, rank == OWN_NAME)


def rank_and_target(name: Name, numbers: Mapping[str, int]) -> tuple[int, int | None]:
    if name.relation is None:
        return OWN_NAME if name.preferred else ALIAS, name.thing
    return VALUE, numbers[name.relation]


def numbered(steps: Iterable[Step], numbers: Mapping[str, int]) -> list[int]:
    """A shape: each relation's number, or ~number going back."""
    ordered = sorted((numbers[key], inverse) for key, inverse in steps)
    return [~number if inverse else number for number, inverse in ordered]


def facts_about(store: FactReader, thing: ThingId, limit: int | None) -> list[Fact]:
    with store.snapshot():
        return [
            Fact(int(end), step.relation, thing)
            if step.inverse
            else Fact(thing, step.relation, end)
            for step in sorted(store.steps([thing]), key=lambda step: step.inverse)
            for _, end in store.follow([thing], step, limit)
        ]
