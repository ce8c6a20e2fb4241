"""Answers, and the cited facts they come with."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from html import escape
from importlib import import_module
from typing import Any, Literal

from askfacts.facts import AskFactsError, Origin, Value

_ROWS_DISPLAYED = 50
_FACTS_DISPLAYED = 20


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

    def to_pandas(self) -> Any:
        """The table, or the values in a column called "value", beside "id" if they are things."""
        columns, rows = self._table()
        return _library("pandas").DataFrame(rows, columns=columns)

    def to_polars(self) -> Any:
        """As `to_pandas`. A column that mixes numbers and text becomes text."""
        columns, rows = self._table()
        cells = {name: [row[at] for row in rows] for at, name in enumerate(columns)}
        return _library("polars").DataFrame(cells, strict=False)

    def _table(self) -> tuple[list[str], list[list[Value | None]]]:
        if self.status != "answered":  # an empty frame would say "none"
            raise AskFactsError(f"there is no answer to make a frame of. {self}")
        if self.columns and self.rows is not None:
            seen = [self.columns[:at].count(name) for at, name in enumerate(self.columns)]
            numbered = zip(self.columns, seen, strict=True)
            return [f"{name} ({n + 1})" if n else name for name, n in numbered], self.rows
        if any(item.id is not None for item in self.answers):
            return ["value", "id"], [[item.value, item.id] for item in self.answers]
        return ["value"], [[value] for value in self.values]

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        if self.status == "unknown":
            return f"<p>{_html(str(self))}</p>"
        if self.status == "ambiguous":
            choices = [
                [each.reading, ", ".join(spelled(item.value) for item in each.answers[:5])]
                for each in self.alternatives
            ]
            return f"<p>Which do you mean?</p>{_html_table(['read as', 'answer'], choices)}"
        columns, rows = self._table()
        facts = [[f.subject, f.relation, f.object, f.source, f.row] for f in self.evidence]
        headers = ["subject", "relation", "object", "source", "row"]
        sure = f" ({sureness(self.confidence)})" if self.confidence < 1 else ""
        return (
            (_html_table(columns, rows) if rows else "<p><b>None</b></p>")
            + f"<p><small>read as {_html(self.reading)}{sure}</small></p>"
            + f"<details><summary>Evidence ({self.evidence_total:,})</summary>"
            + f"{_html_table(headers, facts, _FACTS_DISPLAYED)}</details>"
        )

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
    linked: list[str | None]  # for each fact, the id of the thing at its other end, if any


def spelled(value: Value | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def sureness(confidence: float) -> str:
    """Rounded down, so that a guess is never shown as certain."""
    return f"{min(int(confidence * 100), 99)}% sure"


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise AskFactsError(f"that needs {name}; run: pip install {name}") from error


def _html(value: Value | None) -> str:
    # Jupyter would typeset whatever stands between two dollar signs in one run of text.
    return escape(spelled(value)).replace("$", "<span>$</span>")


def _html_table(
    headers: Sequence[str], rows: Sequence[Sequence[Value | None]], most: int = _ROWS_DISPLAYED
) -> str:
    head = "".join(f"<th>{_html(header)}</th>" for header in headers)
    lines = ("".join(f"<td>{_html(cell)}</td>" for cell in row) for row in rows[:most])
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    rest = f"<p><small>and {len(rows) - most:,} more</small></p>" if len(rows) > most else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"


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
        is_optional = any((kind, name) in _OPTIONAL for kind in type(record).__mro__)
        if (item := getattr(record, name)) or not is_optional:
            yield name, item
