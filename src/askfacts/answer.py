"""Answers, and the cited facts they come with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from askfacts.facts import Origin, Value


@dataclass(frozen=True, slots=True)
class Item:
    """One value of an answer. A thing's value is its name, and it has an `id` too."""

    value: Value
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Citation:
    """A fact and the first place that states it; `also` holds the other places."""

    subject: str
    relation: str
    object: Value
    source: str | None
    row: int | None
    sheet: str | None = None
    also: tuple[Origin, ...] = ()


@dataclass(frozen=True, slots=True)
class Alternative:
    """One of the things that an ambiguous question may mean, with its answer."""

    reading: str
    confidence: float
    answers: list[Item]
    columns: list[str] | None
    rows: list[list[Value | None]] | None


@dataclass(frozen=True, slots=True)
class Focus:
    """An earlier thing, value or set that a follow-up may be about; with no `name`, none."""

    name: str | None
    probability: float
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """Only the status `answered` fills `answers`, and then an empty list means "none"."""

    status: Literal["answered", "ambiguous", "unknown"]
    answers: list[Item] = field(default_factory=list)
    confidence: float = 0.0
    reading: str | None = None
    evidence: list[Citation] = field(default_factory=list)
    evidence_total: int = 0
    columns: list[str] | None = None
    rows: list[list[Value | None]] | None = None
    reason: str | None = None
    alternatives: list[Alternative] = field(default_factory=list)
    focus: list[Focus] = field(default_factory=list)  # of a follow-up, likeliest first

    @property
    def values(self) -> list[Value]:
        return [item.value for item in self.answers]

    def to_dict(self) -> dict[str, Any]:
        """What `askfacts ask --json` prints."""
        return dict(jsonable(self))

    def __str__(self) -> str:
        if self.status == "unknown":
            return f"I don't know: {self.reason}"
        if self.status == "ambiguous":
            return f"Which do you mean: {'; '.join(a.reading for a in self.alternatives)}?"
        if self.rows:
            return "\n".join(", ".join(map(spelled, row)) for row in self.rows)
        return ", ".join(map(spelled, self.values)) or "None"


@dataclass(frozen=True, slots=True)
class Profile:
    """One thing and the facts that have it at either end."""

    id: str
    name: str
    types: list[str]
    facts: list[Citation]
    complete: bool  # False if some relation has more facts than were asked for


def spelled(value: Value | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


# Left out of JSON when empty, because most items, citations and answers have none.
_OPTIONAL = {
    (Item, "id"),
    (Focus, "id"),
    (Citation, "sheet"),
    (Citation, "also"),
    (Answer, "focus"),
}


def jsonable(value: Any) -> Any:
    """Any result of a `Memory`, as the dicts and lists that JSON holds."""
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        return {name: jsonable(item) for name, item in _fields_of(value)}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    return list(map(jsonable, value)) if isinstance(value, list | tuple) else str(value)


def _fields_of(record: Any) -> Iterator[tuple[str, Any]]:
    for name in (each.name for each in fields(record)):
        if (item := getattr(record, name)) or (type(record), name) not in _OPTIONAL:
            yield name, item
