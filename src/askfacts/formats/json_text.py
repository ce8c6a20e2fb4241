"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from askfacts.facts import InputError
from askfacts.formats.content import Content
from askfacts.formats.grid import tables_in
from askfacts.formats.headers import Row
from askfacts.formats.limits import MAX_DEPTH, check_cells, too_deep
from askfacts.formats.records import Flattener, keyed_record
from askfacts.formats.source import Source
from askfacts.formats.words import WORDS

_SPACE = re.compile(r"\s*")
_FIELD_NAME = re.compile(r"[a-z_$@].*")


def read_json(source: Source) -> Sequence[Content]:
    values = _values(source)
    first = list(islice(values, 2))
    if not first:
        raise InputError(f"{source}: the file is empty; add records, or leave it out")
    several = len(first) > 1 or source.suffix in (".jsonl", ".ndjson")
    if _is_linked_data(first[0]):
        from askfacts.formats.rdf import read_json_ld

        return read_json_ld(source, [*first, *values] if several else first[0])
    flattener = Flattener(str(source))
    if several and isinstance(first[0], dict):
        flattener.add_records(source.stem, map(_as_record, chain(first, values)))
    else:
        document = [*first, *values] if len(first) > 1 else first[0]
        _Document(source, flattener).add(source.stem, document, 1)
    return flattener.tables


def _values(source: Source) -> Iterator[Any]:
    """Each JSON value in the file: one, or one on every line."""
    blocks, decoder = source.blocks()(), json.JSONDecoder(strict=False)
    above = 0  # lines in earlier blocks
    for text in blocks:
        position = 0
        while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            try:
                value, position = decoder.raw_decode(text, position)
            except json.JSONDecodeError as error:
                if rest := "".join(blocks):  # the value may only run on past its block
                    text += rest
                    continue
                raise InputError(
                    f"{source} line {above + error.lineno}, column {error.colno}: "
                    f"{error.msg.removesuffix(' at')}; correct the JSON there"
                ) from None
            except (RecursionError, ValueError) as error:
                line = above + text.count("\n", 0, position) + 1
                if isinstance(error, RecursionError):
                    raise too_deep(f"{source} line {line}") from None
                raise InputError(f"{source} line {line}: a number is too long; quote it") from None
            yield value
        above += text.count("\n")


def _is_linked_data(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return False
    marked = "@id" in first or any("://" in key for key in first)
    expanded = marked and all(key.startswith("@") or ":" in key for key in first)
    return expanded or "@context" in first or "@graph" in first


def _as_record(value: Any) -> dict[str, Any] | None:
    return value if isinstance(value, dict) or value is None else {"value": value}


def _is_flat(values: Any) -> bool:
    return not any(isinstance(value, dict | list) for value in values)


def _is_keyed(node: dict[str, Any]) -> bool:
    """Whether an object's keys name its entries, as in {"France": {…}, "Peru": {…}}."""
    entries = list(node.values())
    if len(entries) < 2:
        return False
    if all(isinstance(entry, dict) for entry in entries):
        keys = {key for entry in entries for key in entry}
        shared = sum(map(len, entries)) > len(keys) * max(1, len(entries) / 4)
        if shared:
            return True
    fields = any(_FIELD_NAME.fullmatch(k) or k.lower() in WORDS.set("header") for k in node)
    classes = {float if type(entry) is int else type(entry) for entry in entries} - {type(None)}
    lists_of_records = any(_holds_records(entry) for entry in entries if isinstance(entry, list))
    return len(classes) == 1 and not lists_of_records and (not fields or len(entries) > 100)


def _holds_records(node: Any, depth: int = 1) -> bool:
    if isinstance(node, list):
        return not _is_flat(node)
    if not isinstance(node, dict) or depth > MAX_DEPTH:
        return False
    keyed = not _is_flat(node.values()) and _is_keyed(node)
    return keyed or any(_holds_records(value, depth + 1) for value in node.values())


class _Document:
    """Finds the collections of records in one JSON value."""

    def __init__(self, source: Source, flattener: Flattener) -> None:
        self._source = source
        self._flattener = flattener

    def add(self, name: str, node: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise too_deep(str(self._source))
        if isinstance(node, dict):
            self._add_object(name, node, depth)
        elif not isinstance(node, list):
            raise InputError(f"{self._source}: holds a single value; give a list of records")
        elif node and all(isinstance(row, list) and _is_flat(row) for row in node):
            self._add_grid(name, node)
        elif _is_flat(node):
            self._flattener.add_records(name, ({name: value} for value in node))
        else:
            self._flattener.add_records(name, map(_as_record, node))

    def _add_grid(self, name: str, grid: list[list[Any]]) -> None:
        numbers = [
            n for n, row in enumerate(grid, 1) if any(c is not None and str(c).strip() for c in row)
        ]
        rows: list[Row] = [grid[number - 1] for number in numbers]
        for number, row in zip(numbers, rows, strict=True):
            check_cells(str(self._source), [row], [number])
        self._flattener.tables += tables_in(name, rows, numbers)

    def _add_object(self, name: str, node: dict[str, Any], depth: int) -> None:
        if columns := _as_columns(node):
            count = len(next(iter(columns.values())))
            self._flattener.add(name, columns, range(1, count + 1))
        elif node.get("type") == "FeatureCollection" and "features" in node:
            self.add(name, node["features"], depth + 1)
        elif isinstance(node.get("schema"), dict) and "data" in node:  # a frame with its types
            self.add(name, node["data"], depth + 1)
        elif _is_keyed(node):
            self._flattener.add_records(name, (keyed_record(*entry) for entry in node.items()))
        elif (parts := [key for key in node if _holds_records(node[key])]) and not any(
            key.lower() in ("name", "id") for key in node
        ):
            before = len(self._flattener.tables)
            for key in parts:
                self.add(name if key.lower() in WORDS.set("wrapper") else key, node[key], depth + 1)
            if rest := [key for key in node if key not in parts and node[key] not in (None, [])]:
                fields = ascii(", ".join(rest)[:200])
                for table in self._flattener.tables[before : before + 1]:
                    table.skipped.append((None, f"fields outside any record: {fields}"))
        else:
            self._flattener.add_records(name, [node])


def _are_columns(node: dict[str, dict[str, Any]]) -> bool:
    """Whether objects that share their keys are columns by row label, rather than records."""
    classes = [
        {float if type(value) is int else type(value) for value in entry.values()} - {type(None)}
        for entry in node.values()
    ]
    if any(len(found) > 1 or found & {dict, list} for found in classes):
        return False
    labels = next(iter(node.values()))
    named = all(map(_FIELD_NAME.fullmatch, node)) and all(label[:1].isupper() for label in labels)
    return named or len(set().union(*classes)) > 1


def _as_columns(node: dict[str, Any]) -> dict[str, list[Any]] | None:
    """The columns of a table saved the ways that data frames save them."""
    names, rows = node.get("columns"), node.get("data")
    if isinstance(names, list) and isinstance(rows, list) and names and _is_flat(names):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return {str(name): [row[i] for row in rows] for i, name in enumerate(names)}
        return None
    entries = list(node.values())
    if len(entries) < 2 or not isinstance(entries[0], dict | list) or len(entries[0]) < 2:
        return None
    positions = [str(position) for position in range(len(entries[0]))]
    labels = list(entries[0])
    alike = all(isinstance(entry, dict) and list(entry) == labels for entry in entries)
    if alike and (labels == positions or _are_columns(node)):
        columns = {key: list(entry.values()) for key, entry in node.items()}
        index = "key" if "name" in columns or labels[0].isdecimal() else "name"
        return columns if labels == positions else {index: labels, **columns}
    even = all(isinstance(e, list) and len(e) == len(positions) and _is_flat(e) for e in entries)
    return node if even and not _is_keyed(node) else None
