"""Add, replace and forget sources. Each call is one transaction."""

import gc
import math
from collections import abc
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from askfacts.facts import InputError, Schema
from askfacts.facts.progress import report
from askfacts.formats.content import Content, Graph, Scalar, Triple
from askfacts.formats.limits import check_cells
from askfacts.ingest.edge_lists import as_edges, interpreted
from askfacts.ingest.entailment import with_entailed
from askfacts.ingest.exported_kinds import ExportedKinds
from askfacts.ingest.filing import filing_keys
from askfacts.ingest.frames import Frame, Part
from askfacts.ingest.graphs import add_graphs, described
from askfacts.ingest.grouping import merged_names
from askfacts.ingest.links import link_to_graph
from askfacts.ingest.mapping import Mapping, parse_mapping, suggestion
from askfacts.ingest.notes import Notebook
from askfacts.ingest.patching import BY_HAND, Earlier, patch_for
from askfacts.ingest.restore import add_exports, spelling_of
from askfacts.ingest.tables import add_frames, understand
from askfacts.ingest.vocabulary import gather
from askfacts.ingest.world import World
from askfacts.store import Derived, Store

PATCHED_FROM = 10_000  # cells and triples: a smaller memory is quick to derive afresh


class Skipped(NamedTuple):
    source: str
    sheet: str | None
    row: int | None
    reason: str


@dataclass(frozen=True, slots=True)
class Summary:
    """The memory after a change. `sources` and `skipped` are about that change alone."""

    sources: tuple[str, ...]
    things: int
    facts: int
    links: dict[str, str]  # relation → the kind it mostly leads to
    skipped: tuple[Skipped, ...]
    undecided: dict[str, str]  # relation → why it cannot be trusted yet, and what settles it
    notes: tuple[str, ...]  # parts of the mapping that apply to nothing
    changed: bool


def add(
    store: Store,
    sources: abc.Mapping[str, list[Content]] | Iterable[tuple[str, list[Content]]],
    mapping: Mapping | None = None,
) -> Summary:
    """Store sources in place of what they gave before. A mapping replaces the remembered one.

    Sources that the caller holds no reference to are freed as soon as they have been read.
    """
    fresh = dict(sources)
    with store.transaction(), without_collection():
        earlier = Earlier(store)
        for name in fresh:
            old = earlier.read(name)
            if store.keep(name, fresh[name]):
                earlier.contents[name] = old
        if mapping is not None:
            store.remember_mapping(mapping.text)
        return _update(store, earlier, fresh, tuple(fresh), strict=mapping is not None)


def remove(store: Store, sources: Collection[str]) -> Summary:
    """Forget sources. A fact goes when its last source does."""
    with store.transaction(), without_collection():
        earlier = Earlier(store)
        for name in sources:
            if name not in earlier.sources:
                raise InputError(
                    f'"{name}" is not in this memory; `askfacts sources` lists what is'
                )
            earlier.contents[name] = earlier.read(name)
            store.forget(name)
        return _update(store, earlier, {}, tuple(sources))


def copy(source: Store, store: Store) -> Summary:
    """Put all that one memory was given or has learned in place of what another holds."""
    with store.transaction(), without_collection():
        earlier = Earlier(store)
        earlier.is_patchable = False  # so that the copy is numbered as a fresh memory would be
        with source.snapshot():
            sources = source.sources()
            for name in earlier.sources:
                store.forget(name)
            for done, each in enumerate(sources):
                report("copying", done, len(sources))
                store.keep(each.name, source.contents(each.name), each.added)
            store.remember_mapping(source.mapping())
            for topic in store.topics():
                store.drop(topic)
            for topic in source.topics():
                store.put(topic, source.kept(topic))
        return _update(store, earlier, {}, tuple(each.name for each in sources))


def add_facts(store: Store, facts: Iterable[tuple[str, str, Scalar]]) -> Summary:
    """Add (subject, relation, object) to those given by hand. A subject may name a table's row."""
    given = [_storable(fact, f"fact {at}") for at, fact in enumerate(facts, 1)]
    with store.transaction():
        triples = dict.fromkeys([*_by_hand(store), *given])
        return add(store, [(BY_HAND, [Graph(list(triples))])] if triples else [])


def remove_facts(store: Store, facts: Iterable[tuple[str, str, Scalar]]) -> Summary:
    """Take back facts that were added by hand."""
    with store.transaction():
        triples = {
            (s, r, str(o)): Triple(s, r, o)
            for s, r, o, _ in _by_hand(store)
            if isinstance(o, Scalar)
        }
        for subject, relation, end, _ in map(_triple, facts):
            if triples.pop((subject, relation, str(end)), None) is None:
                raise InputError(
                    f'"{subject} {relation} {end}" was not added by hand; '
                    "change the file that states it and add that again"
                )
        if triples:
            return add(store, [(BY_HAND, [Graph(list(triples.values()))])])
        return remove(store, [source.name for source in store.sources() if source.name == BY_HAND])


def _by_hand(store: Store) -> list[Triple]:
    return [
        t for graph in store.contents(BY_HAND) if isinstance(graph, Graph) for t in graph.triples
    ]


def _triple(fact: tuple[str, str, Scalar]) -> Triple:
    if len(fact) != 3 or not all(isinstance(part, Scalar) and str(part).strip() for part in fact):
        raise InputError(f"{fact!r} is not a fact; give a subject, a relation and an object")
    subject, relation, end = fact
    return Triple(
        str(subject).strip(), str(relation).strip(), end.strip() if isinstance(end, str) else end
    )


def _storable(fact: tuple[str, str, Scalar], where: str) -> Triple:
    """Only adding checks this, so that what an earlier release let in can be taken back."""
    triple = _triple(fact)
    check_cells(where, triple[:3], [None] * 3)
    for part in fact:
        if isinstance(part, float) and not math.isfinite(part):
            raise InputError(f"{where}: {part} is not a finite number; leave that fact out")
    return triple


def _update(
    store: Store,
    earlier: Earlier,
    fresh: dict[str, list[Content]],
    touched: tuple[str, ...],
    strict: bool = False,
) -> Summary:
    mapping = parse_mapping(store.mapping())
    skipped = [
        Skipped(source, content.sheet, *skip)
        for source, contents in fresh.items()
        for content in contents
        for skip in content.skipped
    ]
    changed = store.stale()
    if changed:
        skipped += _unread(fresh, mapping)
        if patched := patch_for(store, earlier, fresh):
            patch, mapping = patched
            store.patch(patch, filing_keys)
        else:
            derived, mapping = _derive(store, fresh, mapping, strict)
            store.rebuild(derived, filing_keys)
    schema = store.schema()
    relations = [relation for relation in schema.relations.values() if relation.stated]
    return Summary(
        touched,
        store.totals(None, (), None).pairs,
        sum(relation.stated for relation in relations),
        {r.key: next(iter(r.objects)) for r in relations if r.objects},
        tuple(skipped),
        {relation.key: relation.undecided for relation in relations if relation.undecided},
        tuple(_unused(mapping, schema)) if changed else (),
        changed,
    )


def _unread(fresh: dict[str, list[Content]], mapping: Mapping) -> list[Skipped]:
    """Put graphs in place of the tables that hold triples, and return the rows that gave none."""
    skipped = []
    for name, contents in fresh.items():
        fresh[name] = [interpreted(content, mapping) for content in contents]
        for content, read in zip(contents, fresh[name], strict=True):
            if read is not content:
                skipped += [Skipped(name, read.sheet, *skip) for skip in read.skipped]
    return skipped


def _derive(
    store: Store, fresh: dict[str, list[Content]], mapping: Mapping, strict: bool
) -> tuple[Derived, Mapping]:
    """Work everything out from all the cells, so that the order of adding cannot matter.

    `fresh` is emptied. Returns the mapping too, as it was applied.
    """
    report("understanding", 0, 1)
    parts, graphs = _parts_and_graphs(store, fresh, mapping)
    size = sum(len(table.rows) * len(table.headers) for _, table in parts)
    size += sum(len(graph.triples) for _, graph in graphs)
    renaming = merged_names(mapping, parts)
    applied = mapping.renamed(renaming)
    world = World(applied)
    exported = ExportedKinds(graphs if parts else (), applied)
    frames = understand(parts, applied, exported.frames)
    exported.lend(world, frames)
    if strict:
        _check_columns(applied, frames)
    restores = any(spelling_of(name, graph) for name, graph in graphs)
    if frames and graphs:
        plain = ((name, graph) for name, graph in graphs if not spelling_of(name, graph))
        world.described = described(plain, frames, applied)
        link_to_graph(frames, world.described, applied)
    add_frames(world, frames)
    notebook = Notebook(world, frames, renaming) if size >= PATCHED_FROM and not restores else None
    predicates = gather(world, add_exports(world, graphs))
    graphs.clear()
    add_graphs(world, predicates, frames, notebook)
    derived = replace(world.derived(), notes=notebook.notes if notebook else {}, size=size)
    return with_entailed(derived, applied), applied


def _parts_and_graphs(
    store: Store, fresh: dict[str, list[Content]], mapping: Mapping
) -> tuple[list[Part], list[tuple[str, Graph]]]:
    parts, graphs = [], []
    for name in (source.name for source in store.sources()):
        stored = () if name in fresh else store.contents(name)
        for content in fresh.pop(name, None) or (interpreted(each, mapping) for each in stored):
            if isinstance(content, Graph):
                graphs.append((name, content))
            elif content.headers:
                parts += [Part(name, table) for table in as_edges(content, mapping) or [content]]
    return parts, graphs


@contextmanager
def without_collection() -> Iterator[None]:
    """The cycle collector would walk millions of live cells again and again, and free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _check_columns(mapping: Mapping, frames: Sequence[Frame]) -> None:
    """A mistyped column is an error. An unknown table is not, as it may be added later."""
    known = [f.relation(h) for f in frames for part in f.parts for h in part.table.headers]
    known += [key for frame in frames for key in frame.added_relations]
    for key in mapping.relations.keys() - known:
        if any(key.startswith(frame.relation("")) for frame in frames):
            raise InputError(
                f'the mapping has "{key}", which is no column; {suggestion(key, known)}'
            )


def _unused(mapping: Mapping, schema: Schema) -> Iterator[str]:
    for key, kind in mapping.kinds.items():
        if key not in schema.kinds and not kind.triples and not kind.separate:
            yield f'the mapping has settings for the kind "{key}", which is not in this memory'
    for key, relation in mapping.relations.items():
        if key not in schema.relations and not relation.ignore:
            yield f'the mapping has settings for the relation "{key}", which is not in this memory'
