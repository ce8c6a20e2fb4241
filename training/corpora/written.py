"""The model-written collections of training/written/."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from askfacts import formats
from askfacts.facts import AskFactsError, InputError
from askfacts.formats.content import Cell, Content, Graph, Link, Table, Triple
from askfacts.plans import Executor
from askfacts.plans.algebra import Plan
from askfacts.store.interface import FactReader
from training.catalogue import Catalogue, PlanError, slug
from training.corpora.collection import Collection, Example, ingested
from training.notation import parse

FOLDER = Path(__file__).resolve().parents[1] / "written"
_OPENERS = ("table ", "file ")
Line = tuple[int, str]


@dataclass
class Entry:
    """One plan as written, with the wordings of its question."""

    line: int
    notation: str
    questions: list[str] = field(default_factory=list)


@dataclass
class Written:
    public: list[Content] = field(default_factory=list)  # read from a file of the data folder
    tables: list[Table] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    faults: list[Line] = field(default_factory=list)  # what was left out, and why

    def store(self) -> FactReader:
        # A declared link holds within one source only.
        sources: dict[str, list[Content]] = {"tables": [*self.tables]} if self.tables else {}
        if self.public:
            sources["public"] = self.public
        if self.triples:
            sources["triples"] = [Graph(self.triples)]
        return ingested(sources)


def read(path: Path, data: Path = Path()) -> Written:
    sections: list[tuple[str, list[Line]]] = []
    for number, line in enumerate(map(str.strip, path.read_text("utf-8").split("\n")), 1):
        if not line or line.startswith("# "):
            continue
        # A question may start with the word "table", so the questions run to the end of the file.
        asking = bool(sections) and sections[-1][0] == "questions"
        opens = line in ("triples", "questions") or (line.startswith(_OPENERS) and "|" not in line)
        if opens and not asking:
            sections.append((line, []))
        elif not sections:
            raise InputError(f"{path}:{number}: start with `table NAME` or `triples`")
        elif line != "questions":
            sections[-1][1].append((number, line))
    written = Written()
    for title, lines in sections:
        if title == "questions":
            _read_questions(lines, written)
        elif title == "triples":
            _read_triples(lines, written)
        elif title.startswith("file "):
            written.public += _public(title, data)
        elif lines:
            _read_table(title.removeprefix("table ").strip(), lines, written)
    _aim_links(written.tables, path)
    return written


def _public(title: str, data: Path) -> list[Content]:
    file, _, name = title.removeprefix("file ").partition(" as ")
    contents = formats.read(data / file)
    return [replace(contents[0], name=name)] if name else contents


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")]


def _read_table(name: str, lines: list[Line], written: Written) -> None:
    declared = [header.partition(">") for header in _cells(lines[0][1])]
    columns: list[list[Cell]] = [[] for _ in declared]
    for number, line in lines[1:]:
        cells = _cells(line)
        if len(cells) != len(columns):
            written.faults.append((number, f"{len(cells)} cells for {len(columns)} headers"))
            continue
        for column, cell in zip(columns, cells, strict=True):
            column.append(cell or None)
    headers = [header.strip() for header, _, _ in declared]
    links = [Link((header.strip(),), table.strip()) for header, _, table in declared if table]
    written.tables.append(Table(name, headers, columns, range(2, len(columns[0]) + 2), links=links))


def _aim_links(tables: list[Table], path: Path) -> None:
    """Point each declared link at the first column of its table."""
    by_name = {slug(table.name): table for table in tables}
    for table in tables:
        for i, link in enumerate(table.links):
            target = by_name.get(slug(link.table or ""))
            if target is None:
                raise InputError(f"{path}: {table.name} links to {link.table}: add that table")
            table.links[i] = Link(link.columns, target.name, (target.headers[0],))


def _read_triples(lines: list[Line], written: Written) -> None:
    for number, line in lines:
        cells = _cells(line)
        if len(cells) != 3 or not all(cells):
            written.faults.append((number, "a triple has three cells"))
            continue
        objects = filter(None, map(str.strip, cells[2].split(";")))
        written.triples += [Triple(cells[0], cells[1], each, number) for each in objects]


def _read_questions(lines: list[Line], written: Written) -> None:
    for number, line in lines:
        if line.startswith("="):
            written.entries.append(Entry(number, line[1:].strip()))
        elif written.entries:
            written.entries[-1].questions.append(line)
        else:
            written.faults.append((number, "a question comes after its `= PLAN`"))


def plans_of(entry: Entry, catalogue: Catalogue) -> list[Plan]:
    """The entry's plan, once it is known to run; none if the question is marked unknown."""
    if entry.notation == "unknown":
        return []
    plan = parse(entry.notation, catalogue)
    Executor(catalogue.store).run(plan)
    return [plan]


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.txt"))


def load(name: str, folder: Path = FOLDER, data: Path = Path()) -> Collection:
    """Questions whose plan cannot be read are left out: `training.check` lists them."""
    written = read(folder / f"{name}.txt", data)
    catalogue = Catalogue(written.store())
    examples = []
    for group, entry in enumerate(written.entries):
        try:
            plans = plans_of(entry, catalogue)
        except PlanError, AskFactsError:
            continue
        examples += [Example(question, plans, group) for question in entry.questions]
    return Collection(name, "written", catalogue.store, examples)
