"""Choose a reader for each file, and find the readable files in folders."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from askfacts.facts import InputError
from askfacts.formats.content import Content, Table
from askfacts.formats.delimited import is_table
from askfacts.formats.objects import read_object
from askfacts.formats.property_graph import split_property_graph
from askfacts.formats.source import Source, detect_encoding
from askfacts.formats.sqlite import MAGIC, is_memory
from askfacts.formats.triples import as_graph
from askfacts.formats.words import WORDS

# "module.function", imported on first use because some of their libraries are slow to load.
_SUFFIXES = {
    "delimited.read_delimited": ".csv .tsv .tab .psv .txt .dat",
    "json_text.read_json": ".json .jsonl .ndjson .jsonld .geojson",
    "xlsx.read_xlsx": ".xlsx .xlsm",
    "parquet.read_parquet": ".parquet .pq",
    "rdf.read_rdf": ".ttl .n3 .trig .nt .nq",
    "rdf.read_rdf_xml": ".rdf .rdfs .owl",
    "graphml.read_graphml": ".graphml",
}
_READERS = {suffix: reader for reader, line in _SUFFIXES.items() for suffix in line.split()}
_XML_ROOTS = {rb"<(?:\w+:)?RDF\b": "rdf.read_rdf_xml", rb"<graphml\b": "graphml.read_graphml"}
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_PEEK = 2**16  # bytes


def read(path: Path, encoding: str | None = None, name: str | None = None) -> list[Content]:
    """The tables or triples in one file. An `InputError` names the file and, if known, the line."""
    source = Source(Path(path), encoding, name)
    try:
        reader_name = _reader_name(source)
        if reader_name is None:
            raise InputError(f"{source}: {_unknown_format(source)}")
        module, function = reader_name.split(".")
        reader: Callable[[Source], Sequence[Content]]
        reader = getattr(import_module(f"{__package__}.{module}"), function)
        return _interpret(reader(source))
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}; check the path") from None


def from_object(data: Any, name: str) -> list[Content]:
    """The tables or triples in a pandas or polars frame, or an iterable of dicts or triples."""
    return _interpret(read_object(data, name))


def walk(paths: Iterable[Path | str]) -> tuple[list[Path], list[tuple[Path, str]]]:
    """The files to read, and the files in folders that are skipped, each with the reason."""
    files: dict[Path, Path] = {}
    skipped: list[tuple[Path, str]] = []
    for path in (Path(given).expanduser() for given in paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder; check the path")
        for found, reason in _survey(path) if path.is_dir() else [(path, None)]:
            if reason:
                skipped.append((found, reason))
            else:
                files.setdefault(found.resolve(), found)
    return list(files.values()), skipped


def _interpret(contents: Iterable[Content]) -> list[Content]:
    """Recognise the tables whose headers say that they are triples, nodes or edges."""
    found: list[Content] = []
    for content in contents:
        if not isinstance(content, Table) or content.links or content.role != "rows":
            found.append(content)
        elif graph := as_graph(content):
            found.append(graph)
        elif (tables := split_property_graph(content)) is not None:
            found += tables
        elif content.headers:
            found.append(content)
    return found


def _reader_name(source: Source) -> str | None:
    if source.path.exists() and not source.path.is_file():
        raise InputError(f"{source}: not a regular file; save its content to a file and add that")
    start = source.bytes(_PEEK)
    if start.startswith(MAGIC):
        return "sqlite.read_sqlite"
    if source.suffix == ".xml":
        return next((name for root, name in _XML_ROOTS.items() if re.search(root, start)), None)
    if source.suffix == ".owl" and re.search(rb"(?im)^(?:@prefix|@base|prefix) ", start):
        return "rdf.read_rdf"
    if source.suffix == ".csv" and start.startswith(b"PK\3\4"):  # a workbook, renamed
        return "xlsx.read_xlsx"
    if source.suffix == ".txt" and re.match(rb'\s*(?:\[\s*)?\{\s*"', start):
        return "json_text.read_json"
    return _READERS.get(source.suffix)


def _unknown_format(source: Source) -> str:
    if source.suffix in _OTHER_SPREADSHEETS:
        return "this kind of spreadsheet is not read; save it as .xlsx or .csv"
    return "not a known format; use CSV, xlsx, Parquet, JSON, SQLite, RDF or GraphML"


def _survey(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each entry under a folder, with the reason to skip it if there is one."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; check its permissions") from None
    for entry in entries:
        if entry.name.startswith((".", "~$", "__")):
            yield entry, "hidden or temporary"
        elif not entry.is_dir():
            yield entry, _reason_to_skip(Source(entry))
        elif entry.is_symlink():
            yield entry, "a link to a folder; add it by name"
        else:
            yield from _survey(entry)


def _reason_to_skip(source: Source) -> str | None:
    if not source.path.is_file():
        return "not a regular file"
    if not os.access(source.path, os.R_OK):
        return "no permission to read it"
    try:
        start = source.bytes(_PEEK)
    except InputError:  # damaged: reading it says so, if it was meant as data
        return None if source.suffix in _READERS else "not a known format"
    if _reader_name(source) is None:
        spreadsheet = source.suffix in _OTHER_SPREADSHEETS
        return _unknown_format(source) if spreadsheet else "not a known format"
    if not start.strip():
        return "empty"
    if is_memory(start):
        return "an askfacts memory"
    if source.suffix in (".txt", ".dat") and _reader_name(source) == _READERS[".txt"]:
        if len(start) == _PEEK and b"\0" not in start:
            start = start.rpartition(b"\n")[0]  # so that no character is cut in half
        text = start.decode(detect_encoding(start) or "ascii", "replace")
        paperwork = WORDS.pattern("paperwork").match(source.stem.lower())
        if paperwork or "\0" in text or len(text.strip().splitlines()) < 2:
            return "not a table"
        return None if is_table(text) else "not a table"
    return None
