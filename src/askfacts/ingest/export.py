"""Write a memory's facts to a file that gives the same answers when it is added."""

import csv
import gzip
import io
import json
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TextIO

from askfacts.facts import (
    UNTYPED,
    Fact,
    InputError,
    Kind,
    Name,
    Relation,
    Step,
    Thing,
    ThingId,
    ValueType,
)
from askfacts.formats.content import Literal, Scalar
from askfacts.formats.source import Source
from askfacts.formats.sqlite import MAGIC
from askfacts.ingest import exported
from askfacts.ingest.exported import Spelling
from askfacts.store import Store

type _Triples = Iterable[tuple[str, str, Scalar | Literal]]

_HEADERS = ("subject", "relation", "object")
_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".nt": "nt"}
# The store counts these again from the facts.
_COUNTED = {"count", "subject_count", "object_count", "subjects", "objects", "examples"}
_COUNTED |= {"low", "high", "entailed", "follows_from", "follows_from_reversed"}


def export(store: Store, path: Path | str, format: str | None = None) -> int:
    """Write every stated fact to `path`, gzipped if it ends in .gz, and return their number.

    `format` is "csv", "jsonl" or "nt", and by default what the file's ending says.
    """
    path = Path(path).expanduser()
    format = format or _SUFFIXES.get(Source(path).suffix)
    if format not in _WRITERS:
        cause = f'there is no format "{format}"' if format else "its ending names no format"
        raise InputError(f"cannot export to {path}: {cause}; use csv, jsonl or nt")
    try:
        with store.snapshot():
            _check_target(store, path)
            # Without a byte order mark, Excel takes UTF-8 for the local code page.
            with _replacing(path, "utf-8-sig" if format == "csv" else "utf-8") as file:
                _WRITERS[format](file, _triples(store, Spelling(format)))
            return sum(relation.stated for relation in store.schema().relations.values())
    except OSError as error:
        raise InputError(
            f"cannot export to {path}: {error.strerror or error}; check the folder and the disk"
        ) from None


def _check_target(store: Store, path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        cause = "it is not a regular file"
    elif any(Path(source.name) == path.resolve() for source in store.sources()):
        cause = "it is one of this memory's sources"
    else:
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                return
        cause = "it is a memory or another database"
    raise InputError(f"cannot export to {path}: {cause}; choose another name")


@contextmanager
def _replacing(path: Path, encoding: str) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = path.resolve()
    partial = target.with_name(f".askfacts-{secrets.token_hex(8)}.part")
    partial.touch(exist_ok=False)
    try:
        if target.exists():
            shutil.copymode(target, partial)
        with partial.open("wb") as raw:
            packed = path.suffix.lower() == ".gz"
            stream = gzip.GzipFile(path.name, "wb", 6, raw) if packed else raw
            with io.TextIOWrapper(stream, encoding, newline="") as file:
                yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _triples(store: Store, spelling: Spelling) -> _Triples:
    schema = store.schema()
    write = spelling.write
    yield exported.EXPORT, exported.FORMAT, write(f"{spelling.format} {exported.VERSION}")
    for kind in schema.kinds.values():
        yield exported.EXPORT, exported.HAS_KIND, write(_description(kind))
    relations = [relation for relation in schema.relations.values() if relation.stated]
    for relation in relations:
        yield exported.EXPORT, exported.HAS_RELATION, write(_description(relation))

    names: dict[ThingId | None, list[Name]] = defaultdict(list)
    for name in store.names():
        names[name.thing].append(name)
    ids: dict[object, str] = {}
    for number, thing in sorted(store.things(store.select(None)).items()):
        ids[number] = spelling.write_id(thing.id)
        for about, text in _about(thing, names.pop(number, [])):
            yield ids[number], about, write(text)

    for relation in relations:
        key, linked = spelling.write_id(relation.key), relation.type is ValueType.THING
        for subject, end in store.follow(None, Step(relation.key)):
            if relation.entailed and not store.origins([Fact(int(subject), relation.key, end)])[0]:
                continue
            yield ids[subject], key, ids[end] if linked else write(end, relation.type)


def _description(described: Kind | Relation) -> str:
    fields = {name: value for name, value in asdict(described).items() if name not in _COUNTED}
    stated = {name: value for name, value in fields.items() if value or name == "label"}
    return json.dumps(stated, ensure_ascii=False)


def _about(thing: Thing, names: list[Name]) -> Iterator[tuple[str, str]]:
    if [name.text for name in names if name.preferred] != [thing.name]:
        yield exported.CAPTION, thing.name
    for name in names:
        yield exported.NAME if name.preferred else exported.ALIAS, name.text
    yield from ((exported.KIND, kind) for kind in thing.kinds if kind != UNTYPED)


def _write_csv(file: TextIO, triples: _Triples) -> None:
    writer = csv.writer(file)
    writer.writerow(_HEADERS)
    writer.writerows(triples)


def _write_json_lines(file: TextIO, triples: _Triples) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    file.writelines(encode(dict(zip(_HEADERS, triple, strict=True))) + "\n" for triple in triples)


def _write_n_triples(file: TextIO, triples: _Triples) -> None:
    import pyoxigraph as ox

    named = cache(ox.NamedNode)
    for subject, relation, end in triples:
        term: ox.Literal | ox.NamedNode
        if isinstance(end, Literal):
            term = ox.Literal(end.text, datatype=named(end.datatype) if end.datatype else None)
        else:
            term = ox.NamedNode(str(end))
        file.write(f"<{subject}> <{relation}> {term} .\n")


_WRITERS = {"csv": _write_csv, "jsonl": _write_json_lines, "nt": _write_n_triples}
