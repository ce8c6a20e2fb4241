"""Turn tables into things and facts: a row is a thing, and a column a relation."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, product, repeat
from operator import is_not
from typing import cast

import numpy as np

from askfacts.facts import Kind, Node, Relation, ThingId, ValueType
from askfacts.ingest.edges import (
    are_qualified_links,
    both_ends,
    direct_links,
    is_undirected,
    sides_of,
)
from askfacts.ingest.frames import Entry, Frame, Part, items_of, make_frame
from askfacts.ingest.grouping import group_tables, is_subkind
from askfacts.ingest.identity import identities
from askfacts.ingest.links import find_links
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.naming import (
    alias_headers,
    choose_key,
    choose_names,
    class_header,
    parts_agree,
    personal_name,
)
from askfacts.ingest.number_lists import item_statements, repeats_numbers
from askfacts.ingest.references import resolve
from askfacts.ingest.series import series_column, series_names
from askfacts.ingest.wording import kind_words, relation_of, table_label
from askfacts.ingest.words import ends_with, noun_of, terms, topic_of
from askfacts.ingest.world import World
from askfacts.store import Statements
from askfacts.store.derived import numbers, row_numbers


def understand(
    parts: Sequence[Part], mapping: Mapping, exported: Sequence[Frame] = ()
) -> list[Frame]:
    """Group the tables into kinds, and settle each kind's key, names and links.

    Links may also lead to the `exported` kinds.
    """
    groups = group_tables(parts, mapping)
    frames = [make_frame(name, group, mapping) for name, group in groups.items()]
    exported = [frame for frame in exported if frame.name not in groups]
    topics = {topic_of(frame.name) for frame in (*frames, *exported) if not _named_by_key(frame)}
    for frame in frames:
        choose_key(frame, topics, mapping)
        choose_names(frame, mapping)
    find_links(frames, exported, mapping)
    for frame in frames:
        if frame.links:
            choose_names(frame, mapping)
        if not frame.key and mapping.kind(frame.name).key is None and _names_identify(frame):
            frame.key = frame.names
    return frames


def _named_by_key(frame: Frame) -> bool:
    """Files that were only grouped under their first header have no sole claim to it."""
    topic = topic_of(frame.name)
    unsaid = all(set(topic).isdisjoint(terms(part.table.name)) for part in frame.parts)
    return unsaid and topic == noun_of(next(iter(frame.columns), ""))


def _names_identify(frame: Frame) -> bool:
    names = frame.texts(frame.names) if frame.names else [""]
    unique = all(len(set(names[span])) == len(names[span]) for span in frame.spans)
    return unique and all(names) and parts_agree(frame, frame.names)


def add_frames(world: World, frames: Sequence[Frame]) -> None:
    for frame in frames:
        if not _is_plain_edge(frame):
            _add_things(world, frame)
    for frame in frames:
        linked = {header: resolve(world, frame, header) for header in frame.links}
        world.statements.append(_statements(world, frame, linked))
        if len(linked) == 1 and ends_with(frame.name, "name_table"):
            world.calls.append(_further_names(frame, *linked.values()))


def _further_names(frame: Frame, owners: list[Entry]) -> Iterator[tuple[str, ThingId, bool]]:
    """A table of translations or aliases gives names to the rows that it refers to."""
    for header, column in frame.columns.items():
        if header not in frame.links and column.wording and ends_with(header, "name_table"):
            for entry, owner in zip(column.values, owners, strict=True):
                for text, thing in product(items_of(entry), items_of(owner)):
                    yield str(text), int(thing), False


def _is_plain_edge(frame: Frame) -> bool:
    """An edge with no properties needs no thing of its own."""
    return frame.role == "edges" and len(frame.columns) == len(frame.links) == 2


def _is_mediator(frame: Frame) -> bool:
    if frame.names or not frame.links:
        return False
    own_key = len(frame.key) == 1 and frame.key[0] not in frame.links
    only_joins = len(frame.links) == 2 and len(frame.columns) == 3
    return not own_key or only_joins


def _add_things(world: World, frame: Frame) -> None:
    label, synonyms = kind_words(frame)
    mediator = _is_mediator(frame)
    ids = identities(frame)
    part_names = {part.table.name for part in frame.parts}
    copies = len(part_names) > 1 and len(set(ids)) < 0.75 * len(ids)
    other_labels = {table_label(name) for name in part_names if copies} - {label, *synonyms}
    kind = world.kinds[frame.name] = Kind(
        frame.name,
        label,
        0,
        synonyms=(*synonyms, *sorted(other_labels)),
        mediator=mediator,
        names=tuple(frame.relation(h) for h in frame.names if frame.columns[h].filled),
        keys=tuple(frame.relation(h) for h in frame.key if frame.columns[h].filled),
    )
    names = frame.texts(frame.names)
    keys = frame.texts(() if mediator else frame.key)
    divided = not copies and not series_names(frame)
    things: list[ThingId] = []
    for (_, table), span in zip(frame.parts, frame.spans, strict=True):
        kinds = (frame.name,)
        if divided and is_subkind(table.name, frame.name, part_names):
            kinds = (_subkind(world, kind, table.name),)
        things += [
            world.thing(identity, name or key or label, kinds)
            for identity, name, key in zip(ids[span], names[span], keys[span], strict=True)
        ]
    frame.things = things
    if frame.role == "nodes":
        _add_further_labels(world, frame)
    elif header := class_header(frame):
        for thing, entry in zip(things, frame.columns[header].values, strict=True):
            stated = tuple(_subkind(world, kind, str(value)) for value in items_of(entry))
            world.thing(world.ids[thing], "", stated)
    world.calls.append(_calls(frame, names, keys))


def _subkind(world: World, parent: Kind, name: str) -> str:
    key = f"{parent.key}/{name}"
    if key not in world.kinds:
        label = table_label(name)
        world.kinds[key] = replace(parent, key=key, label=label, synonyms=(), parents=(parent.key,))
    return key


def _add_further_labels(world: World, frame: Frame) -> None:
    """A node of a property graph may have several labels."""
    column = frame.columns.get("type")
    if column and any(
        list in map(type, part.table.columns[part.table.headers.index("type")])
        for part in frame.parts
        if "type" in part.table.headers
    ):
        for thing, entry in zip(frame.things, column.values, strict=True):
            for label in map(str, items_of(entry)):
                world.kinds.setdefault(label, Kind(label, table_label(label), 0))
                world.thing(world.ids[thing], "", (label,))


def _calls(frame: Frame, names: list[str], keys: list[str]) -> Iterator[tuple[str, ThingId, bool]]:
    for thing, name in zip(frame.things, names, strict=True):
        if name:
            yield name, thing, True
    key = frame.columns[frame.key[0]] if len(frame.key) == 1 else None
    # The numbers of a graph's nodes are the database's own, and nobody asks by them.
    if (
        key
        and frame.key != frame.names
        and not (frame.role == "nodes" and frame.names and key.whole_numbers)
    ):
        own = not frame.names and key.type is ValueType.TEXT
        yield from (
            (text, thing, own) for thing, text in zip(frame.things, keys, strict=True) if text
        )
    for header in alias_headers(frame) if not _is_mediator(frame) else ():
        for thing, entry, name in zip(
            frame.things, frame.columns[header].values, names, strict=True
        ):
            yield from ((str(alias), thing, False) for alias in items_of(entry) if alias != name)
    # A full name may have a middle name or a title that the person is not asked for by.
    if len(frame.names) == 1 and (parts := personal_name(frame)):
        rows = zip(frame.things, frame.texts(parts), frame.texts(parts[1:]), names, strict=True)
        for thing, text, last, name in rows:
            if last and last in name and text != name:
                yield text, thing, False


def _statements(world: World, frame: Frame, linked: dict[str, list[Entry]]) -> Iterator[Statements]:
    places, rows = numbers(), row_numbers()
    for source, table in frame.parts:
        places += numbers([world.place(source, table.sheet)]) * len(table.rows)
        rows += row_numbers(table.rows)
    sides = sides_of(frame, linked)
    if sides and _is_plain_edge(frame):
        return iter([direct_links(frame, sides, places, rows)])
    added, folded = [], []
    if sides and is_undirected(world, frame, sides):
        added.append(both_ends(frame, sides))
        folded = list(frame.columns)[:2]
    # Without entailment, the direct links of undirected edges would run one way only.
    if sides and (world.mapping.entail if folded else are_qualified_links(world, sides)):
        world.statements.append([direct_links(frame, sides, places, rows)])
    if names := series_names(frame):
        added.append(series_column(frame, names))
    world.statements.append(
        _column_statements(relation, frame.things, entries, places, rows)
        for relation, entries in added
    )
    plain = {}
    for header, column in frame.columns.items():
        if header in folded:
            continue
        if header not in linked and repeats_numbers(column):
            world.statements.append(item_statements(world, frame, column, places, rows))
        else:
            plain[header] = column
    return (
        _column_statements(
            relation_of(frame, column),
            frame.things,
            linked.get(header, column.values),
            places,
            rows,
        )
        for header, column in plain.items()
    )


def _column_statements(
    relation: Relation,
    things: Sequence[ThingId],
    entries: list[Entry],
    places: Sequence[int],
    rows: Sequence[int],
) -> Statements:
    if list in set(map(type, entries)):
        stated = Statements(relation)
        for statement in zip(things, entries, places, rows, strict=True):
            _state(stated, *statement)
        return stated
    filled = np.fromiter(map(is_not, entries, repeat(None)), bool, len(entries))
    subjects = np.array(things, np.int32)
    return Statements(
        relation,
        array("i", subjects[filled].tobytes()),
        cast("list[Node]", entries[:] if filled.all() else [*compress(entries, filled.tolist())]),
        array("i", np.asarray(places)[filled].tobytes()),
        array("q", np.asarray(rows)[filled].tobytes()),
    )


def _state(stated: Statements, subject: ThingId, entry: Entry, place: int, row: int | None) -> None:
    for item in items_of(entry):
        stated.add(subject, item, place, row)
