"""What every format is read into: tables and triples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, overload

# Text as the file has it, or a number or flag where the format types it. A typed date is ISO
# text. A list holds the several values of one cell.
Scalar = str | int | float | bool
type Cell = Scalar | list[Scalar] | None


class Link(NamedTuple):
    """A declared foreign key. `table` is None where it may be any node table of a graph."""

    columns: tuple[str, ...]
    table: str | None
    target: tuple[str, ...] = ()  # empty: that table's key


@dataclass(slots=True)
class Table:
    name: str  # the file's stem, the sheet, the SQL table, or a node or edge label
    headers: list[str]  # unique and never empty
    columns: list[list[Cell]]  # one list for each header
    rows: Sequence[int | None]  # the row numbers a user would see
    sheet: str | None = None
    headless: bool = False  # the headers are made up: "column 1", "column 2", …
    key: tuple[str, ...] = ()  # declared
    links: list[Link] = field(default_factory=list)  # declared
    types: dict[str, str] = field(default_factory=dict)  # declared: header → a ValueType
    # A property graph's nodes share one space of keys. Its edges have two links, from and to.
    role: str = "rows"  # or "nodes" or "edges"
    skipped: list[tuple[int | None, str]] = field(default_factory=list)  # (row, reason)
    # The decimal mark that the file as a whole shows: ".", ",", or "either" if in doubt.
    decimal: str | None = None
    undirected: bool = False  # of edges


class Literal(NamedTuple):
    """An RDF literal. `datatype` is an IRI, or None for plain text."""

    text: str
    datatype: str | None = None
    language: str | None = None


class Triple(NamedTuple):
    subject: str
    relation: str
    object: Scalar | Literal
    row: int | None = None


@dataclass(slots=True, eq=False)
class Triples(Sequence[Triple]):
    """Triples as parallel columns, which take a quarter of the room."""

    subjects: Sequence[str]
    relations: Sequence[str]
    objects: Sequence[Scalar | Literal]
    rows: Sequence[int | None]

    @classmethod
    def of(cls, triples: Iterable[Triple]) -> Triples:
        if isinstance(triples, Triples):
            return triples
        subjects, relations, objects, rows = [], [], [], []
        for subject, relation, end, row in triples:
            subjects.append(subject)
            relations.append(relation)
            objects.append(end)
            rows.append(row)
        return cls(subjects, relations, objects, rows)

    def __len__(self) -> int:
        return len(self.subjects)

    def __iter__(self) -> Iterator[Triple]:
        return map(Triple, self.subjects, self.relations, self.objects, self.rows, strict=True)

    @overload
    def __getitem__(self, at: int) -> Triple: ...
    @overload
    def __getitem__(self, at: slice) -> Triples: ...
    def __getitem__(self, at: int | slice) -> Triple | Triples:
        if isinstance(at, slice):
            return Triples(self.subjects[at], self.relations[at], self.objects[at], self.rows[at])
        return Triple(self.subjects[at], self.relations[at], self.objects[at], self.rows[at])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


@dataclass(slots=True)
class Graph:
    """Triples. In RDF a `str` is an IRI or a blank node ("_:b1"); elsewhere it is untyped text."""

    triples: Sequence[Triple]
    rdf: bool = False
    sheet: str | None = None
    skipped: list[tuple[int | None, str]] = field(default_factory=list)  # (row, reason)


type Content = Table | Graph
