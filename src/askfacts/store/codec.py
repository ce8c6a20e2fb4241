"""Cells and the schema summary as JSON."""

import gzip
import io
import json
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

from askfacts.facts import Kind, Relation, ValueType
from askfacts.formats.content import Content, Graph, Link, Literal, Table, Triple, Triples

PIECE = 2**23  # bytes, roughly
_CELLS_PER_LINE = 50_000
_GZIP = 31  # zlib's `wbits` for it
_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def pack(contents: Sequence[Content]) -> Iterator[bytes]:
    """Gzipped JSON Lines, in pieces: a line about each table or graph, and then its columns."""
    packer, piece = zlib.compressobj(1, wbits=_GZIP), bytearray()
    for content in contents:
        for line in _lines(content):
            piece += packer.compress(f"{_json(line)}\n".encode())
            if len(piece) >= PIECE:
                yield bytes(piece)
                piece.clear()
    yield bytes(piece + packer.flush())


def _lines(content: Content) -> Iterator[object]:
    columns: list[Sequence[object]]
    if isinstance(content, Table):
        rows, columns = content.rows, [*content.columns]
    else:
        triples = Triples.of(content.triples)
        rows, columns = triples.rows, [triples.subjects, triples.relations, triples.objects]
    first = rows.start if isinstance(rows, range) and rows.step == 1 else None
    about = _fields(content, without=("columns", "rows", "triples"))
    yield about | {"length": len(rows), "first row": first, "cells per line": _CELLS_PER_LINE}
    for column in [rows] * (first is None) + columns:
        for start in range(0, len(rows), _CELLS_PER_LINE):
            yield list(column[start : start + _CELLS_PER_LINE])


def unpack(pieces: Iterable[bytes]) -> list[Content]:
    contents: list[Content] = []
    lines = map(json.loads, gzip.GzipFile(fileobj=io.BytesIO(b"".join(pieces))))
    for about in lines:
        about["skipped"] = [tuple(skip) for skip in about["skipped"]]
        if "headers" in about:
            about["key"] = tuple(about["key"])
            about["links"] = [Link(tuple(c), table, tuple(t)) for c, table, t in about["links"]]
            rows, columns = _columns(about, lines, len(about["headers"]))
            contents.append(Table(**about, rows=rows, columns=columns))
        elif "length" in about:
            rows, (subjects, relations, objects) = _columns(about, lines, 3)
            if about["rdf"]:
                objects = list(map(_node, objects))
            contents.append(Graph(Triples(subjects, relations, objects, rows), **about))
        else:  # format 1 has a graph's triples on one line
            triples = (Triple(s, r, _node(o), row) for s, r, o, row in next(lines))
            contents.append(Graph(Triples.of(triples), **about))
    return contents


def _node(stored: Any) -> Any:
    return Literal(*stored) if isinstance(stored, list) else stored


def _columns(
    about: dict[str, Any], lines: Iterator[Any], width: int
) -> tuple[Sequence[int | None], list[list[Any]]]:
    if "length" not in about:  # format 1 has a line for each column
        return next(lines), [next(lines) for _ in range(width)]
    length, first = about.pop("length"), about.pop("first row")
    parts = len(range(0, length, about.pop("cells per line")))
    pool: dict[str, str] = {}  # equal texts share one string

    def column() -> list[Any]:
        cells: list[Any] = []
        for line in islice(lines, parts):
            cells += [pool.setdefault(cell, cell) if type(cell) is str else cell for cell in line]
        if len(cells) != length:
            raise ValueError("a column is short")
        return cells

    rows = column() if first is None else range(first, first + length)
    if isinstance(rows, list) and length > _CELLS_PER_LINE and None not in rows:
        return array("q", rows), [column() for _ in range(width)]
    return rows, [column() for _ in range(width)]


def to_json(entry: Kind | Relation) -> str:
    return _json(_fields(entry))


def kind_from(stored: dict[str, Any]) -> Kind:
    return Kind(**_frozen(stored))


def relation_from(stored: dict[str, Any]) -> Relation:
    return Relation(**{**_frozen(stored), "type": ValueType(stored["type"])})


def _fields(record: Any, without: tuple[str, ...] = ()) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in fields(record) if f.name not in without}


def _frozen(record: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in record.items()}
