"""Cells and the schema summary as JSON."""

import gzip
import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from askfacts.facts import Kind, Relation, Schema, ValueType
from askfacts.formats.content import Content, Graph, Link, Literal, Table, Triple


def pack(contents: Sequence[Content]) -> bytes:
    """Gzipped JSON Lines: for each table or graph a line about it, then a line for each column."""
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1, mtime=0) as stream:
        for content in contents:
            for line in _lines(content):
                stream.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode())
                stream.write(b"\n")
    return packed.getvalue()


def _lines(content: Content) -> Iterator[object]:
    yield _fields(content, without=("columns", "rows", "triples"))
    if isinstance(content, Table):
        yield list(content.rows)
        yield from content.columns
    else:
        yield content.triples


def unpack(packed: bytes) -> list[Content]:
    contents: list[Content] = []
    lines = map(json.loads, gzip.GzipFile(fileobj=io.BytesIO(packed)))
    for about in lines:
        about["skipped"] = [tuple(skip) for skip in about["skipped"]]
        if "headers" in about:
            about["key"] = tuple(about["key"])
            about["links"] = [Link(tuple(c), table, tuple(t)) for c, table, t in about["links"]]
            rows = next(lines)
            columns = [next(lines) for _ in about["headers"]]
            contents.append(Table(**about, rows=rows, columns=columns))
        else:
            triples = [
                Triple(s, r, Literal(*o) if isinstance(o, list) else o, row)
                for s, r, o, row in next(lines)
            ]
            contents.append(Graph(triples, **about))
    return contents


def schema_to_json(schema: Schema) -> str:
    kinds = [_fields(kind) for kind in schema.kinds.values()]
    relations = [_fields(relation) for relation in schema.relations.values()]
    return json.dumps({"kinds": kinds, "relations": relations}, ensure_ascii=False)


def schema_from_json(text: str) -> Schema:
    stored = json.loads(text)
    kinds = [Kind(**_frozen(kind)) for kind in stored["kinds"]]
    relations = [
        Relation(**{**_frozen(relation), "type": ValueType(relation["type"])})
        for relation in stored["relations"]
    ]
    return Schema({k.key: k for k in kinds}, {r.key: r for r in relations})


def _fields(record: Any, without: tuple[str, ...] = ()) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in fields(record) if f.name not in without}


def _frozen(record: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(item) if isinstance(item, list) else item for key, item in record.items()}
