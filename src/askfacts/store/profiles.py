"""What a relation's summary says of its values, the same after a rebuild and after a patch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from askfacts.facts import Node, Relation, ThingId, ValueType

EXAMPLES = 5
COMMONEST = 16  # values counted in a note, so that a patch seldom has to count them all again
LONGEST_VALUE = 80  # characters: longer text is prose, which nobody types into a question
LONGEST_NAME = 300


def commonest_key(relation: str) -> str:
    """That of the note which lists [value, facts], commonest first."""
    return f"commonest {relation}"


def is_filed(value: Node) -> bool:
    """Whether a value of a text relation can be looked up as a name."""
    return isinstance(value, str) and len(value) <= LONGEST_VALUE


def with_values(
    relation: Relation,
    commonest: Sequence[tuple[Node, int]],
    values: Iterable[Node | None],
    name_of: Callable[[ThingId], str],
) -> Relation:
    """With examples from the `commonest`, and the range of `values`."""
    examples = [value for value, _ in commonest[:EXAMPLES]]
    ranged: list[float] | list[str] = []
    if relation.type is ValueType.THING:
        examples = [name_of(int(thing)) for thing in examples]
    elif relation.type is ValueType.NUMBER:
        ranged = [value for value in values if isinstance(value, int | float)]
    elif relation.type is ValueType.DATE:
        ranged = [v for v in values if isinstance(v, str) and v[:4].isdigit() and v[4:5] in "-"]
    return replace(
        relation,
        examples=tuple(v[:LONGEST_NAME] if isinstance(v, str) else v for v in examples),
        low=min(ranged, default=None),
        high=max(ranged, default=None),
    )
