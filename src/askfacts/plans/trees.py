"""Plans as trees: look through them, change a part, and write them as JSON."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, cast

from askfacts.facts import Period, Step
from askfacts.plans import algebra

RECORDS: Mapping[str, Any] = {
    name: record for name, record in vars(algebra).items() if is_dataclass(record)
} | {"Step": Step, "Period": Period}


def parts(node: object) -> Iterator[object]:
    """A plan and everything inside it, down to its steps and constants."""
    yield node
    for child in _children(node):
        yield from parts(child)


def parts_of_type[T](node: object, wanted: type[T]) -> list[T]:
    return [part for part in parts(node) if isinstance(part, wanted)]


def mapped[T](node: T, change: Callable[[object], object | None]) -> T:
    """The tree with each outermost part replaced for which `change` gives something."""
    if (changed := change(node)) is not None:
        return cast(T, changed)
    children = [mapped(child, change) for child in _children(node)]
    if is_dataclass(node):
        return cast(T, cast(Any, type(node))(*children))
    return cast(T, tuple(children)) if type(node) is tuple else node


def swapped[T](node: T, changes: Mapping[Any, object]) -> T:
    return mapped(node, changes.get)


def to_json(node: Any) -> Any:
    if is_dataclass(node):
        return {type(node).__name__: list(map(to_json, _children(node)))}
    if isinstance(node, tuple):
        return {type(node).__name__: list(map(to_json, node))}
    return list(map(to_json, node)) if isinstance(node, list) else node


def from_json(node: Any, records: Mapping[str, Any] = RECORDS) -> Any:
    """Builds nothing but tuples and the `records`."""
    if isinstance(node, dict):
        ((name, children),) = node.items()
        built = from_json(children, records)
        return tuple(built) if name == "tuple" else records[name](*built)
    return [from_json(item, records) for item in node] if isinstance(node, list) else node


def _children(node: object) -> list[object]:
    if is_dataclass(node):
        return [getattr(node, field.name) for field in fields(node)]
    return list(node) if type(node) is tuple else []
