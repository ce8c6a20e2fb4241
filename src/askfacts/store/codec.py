"""Cells and the schema summary as JSON."""

import gzip
import io
import json
import zlib
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np

from askfacts.facts import Kind, Relation, ValueType
from askfacts.formats.coded import Coded, objects
from askfacts.formats.content import Content, Graph, Link, Literal, Table, Triple, Triples

PIECE = 2**23  # bytes, roughly
_CELLS_PER_LINE = 50_000
_CODE = "<i4"
_GZIP = 31  # zlib's `wbits` for it
_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def pack(contents: Sequence[Content]) -> Iterator[bytes]:
    """Gzipped JSON Lines, in pieces: a line about each table or graph, and then its columns.

    A coded column has its values, and then its codes in Base64.
    """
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
    columns = [c.compact() if isinstance(c, Coded) else c for c in columns]
    values = [len(column.values) if isinstance(column, Coded) else None for column in columns]
    about |= {"length": len(rows), "first row": first, "cells per line": _CELLS_PER_LINE}
    yield about | {"values": values}
    for column in [rows] * (first is None) + columns:
        if isinstance(column, Coded):
            yield from map(list, _cut(column.values))
            yield from (b64encode(part.astype(_CODE)).decode() for part in _cut(column.codes))
        else:
            yield from map(list, _cut(column))


def _cut(cells: Any) -> Iterator[Any]:
    return (cells[at : at + _CELLS_PER_LINE] for at in range(0, len(cells), _CELLS_PER_LINE))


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
            rows, (subjects, relations, ends) = _columns(about, lines, 3)
            if about["rdf"]:
                ends = list(map(_node, ends))
            contents.append(Graph(Triples(subjects, relations, ends, rows), **about))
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
    per_line, values = about.pop("cells per line"), about.pop("values", [None] * width)
    pool: dict[str, str] = {}  # equal texts share one string

    def lines_for(cells: int) -> Iterator[Any]:
        return islice(lines, len(range(0, cells, per_line)))

    def listed(size: int) -> list[Any]:
        cells: list[Any] = []
        for line in lines_for(size):
            cells += [pool.setdefault(cell, cell) if type(cell) is str else cell for cell in line]
        return cells

    def column(size: int | None) -> Any:
        cells: Sequence[Any] = listed(length if size is None else size)
        if size is not None:
            codes = np.frombuffer(b"".join(map(b64decode, lines_for(length))), _CODE)
            if len(codes) and not 0 <= codes.min() <= codes.max() < len(cells):
                raise ValueError("a code has no value")
            cells = Coded(objects(cells), codes)
        if len(cells) != length:
            raise ValueError("a column is short")
        return cells

    rows = column(None) if first is None else range(first, first + length)
    if isinstance(rows, list) and length > per_line and None not in rows:
        rows = array("q", rows)
    return rows, list(map(column, values))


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
