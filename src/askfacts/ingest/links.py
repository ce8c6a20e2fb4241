"""Find the columns that refer to the rows of a table: given, declared or inferred."""

from collections.abc import Container, Iterator, Sequence

from askfacts.facts import InputError, ValueType
from askfacts.ingest.frames import Column, Frame, Reference, token
from askfacts.ingest.link_evidence import Target, weigh
from askfacts.ingest.mapping import Mapping, suggestion
from askfacts.ingest.naming import alias_headers
from askfacts.ingest.references import joined
from askfacts.ingest.words import ends_with, noun_of, says, topic_of

_MOSTLY = 0.7  # of a column's distinct values


def find_links(frames: Sequence[Frame], exported: Sequence[Frame], mapping: Mapping) -> None:
    """Fill in `links` for every frame. Keys and names must have been chosen."""
    known = (*frames, *exported)
    targets = [target for frame in known for target in _targets(frame)]
    # A source that declares links has declared them all, as far as its own tables go.
    declaring = {p.source for f in frames for p in f.parts if p.table.links and p.table.key}
    scored = []
    for frame in frames:
        frame.links.update(_declared(frame, frames))
        for header, column in frame.columns.items():
            settings = mapping.relation(frame.relation(header))
            if settings.link:
                frame.links[header] = _given(frame, column, settings.link, known)
            elif settings.link == "" or settings.type not in (None, ValueType.THING):
                frame.links.pop(header, None)
            elif header not in frame.links and _may_refer(column):
                if frame.role == "edges" and header in list(frame.columns)[:2]:
                    frame.links.update(_edge_end(frame, column, targets))
                    continue
                wary = frame.parts[0].source in declaring or frame.role != "rows"
                weights = [(weigh(frame, column, target, wary), target) for target in targets]
                scored += [(weight, frame, column, t) for weight, t in weights if weight > 0]
    _settle(scored)
    for frame in frames:
        if frame.role == "rows" and frame.parts[0].source not in declaring:
            for column in unlinked(frame, mapping):
                if mixed := _mixed(frame, column, targets):
                    frame.links[column.header] = mixed
            for other in frames:
                frame.links.update(_compound(frame, other, mapping))


def link_to_graph(frames: Sequence[Frame], described: Container[str], mapping: Mapping) -> None:
    """Link the columns whose texts are the names or identifiers of things in a graph."""
    for frame in frames:
        for column in unlinked(frame, mapping):
            found = sum(token(value) in described for value in column.sample)
            if found >= _MOSTLY * len(column.sample):
                frame.links[column.header] = Reference((column.header,), ())


def unlinked(frame: Frame, mapping: Mapping) -> Iterator[Column]:
    """The columns of text that have no other job yet, and that the mapping leaves open."""
    for header, column in frame.columns.items():
        settings = mapping.relation(frame.relation(header))
        taken = header in (*frame.links, *frame.names, *frame.key)
        undirected = settings.link is None and settings.type in (None, ValueType.THING)
        if column.type is ValueType.TEXT and column.filled and undirected and not taken:
            yield column


def _mixed(frame: Frame, column: Column, targets: Sequence[Target]) -> Reference | None:
    """A link to the rows of several tables, each of which has some of the column's values."""
    wanted = {token(v) for v in column.sample if len(str(v)) > 1 and not str(v).isdecimal()}
    for role in ("key", "name"):
        hits = {t: wanted & t.tokens for t in targets if t.role == role and t.frame is not frame}
        hits = {target: found for target, found in hits.items() if found}
        covered = len(set().union(*hits.values()))
        apart = sum(map(len, hits.values())) <= 1.05 * covered
        if len(hits) > 1 and apart and covered >= max(3, 0.95 * len(column.sample)):
            return Reference((column.header,), tuple((t.frame, t.headers) for t in hits))
    return None


def _compound(frame: Frame, other: Frame, mapping: Mapping) -> dict[str, Reference]:
    """A link by two columns, to a table that starts with them: (order no, line no)."""
    theirs = tuple(other.columns)[:2]
    if other is frame or other.key or other.headless or len(theirs) < 2:
        return {}
    mine = tuple(filter(None, map(frame.header_for, theirs)))
    if len(mine) < 2 or any(link.leads_to(frame) for link in other.links.values()):
        return {}
    carrier, about = mine[1], topic_of(other.name)[-1:]
    if carrier in frame.links or mapping.relation(frame.relation(carrier)).link is not None:
        return {}
    if noun_of(carrier)[-1:] != about or (carrier,) in (frame.key, frame.names):
        return {}
    keys = set(joined(other, theirs))
    used = set(joined(frame, mine)) - {""}
    if len(keys) < len(other) or not used or len(used & keys) < 0.9 * len(used):
        return {}
    return {carrier: Reference(mine, ((other, theirs),))}


def _edge_end(frame: Frame, column: Column, targets: Sequence[Target]) -> dict[str, Reference]:
    """An end of an edge is a row of the table that has its values, or else a thing of its own."""
    fitting = [t for t in targets if t.role != "unique" and t.share_of(column) >= _MOSTLY]
    nodes = [t for t in fitting if says(" ".join(topic_of(t.frame.name)), "node_table")]
    if column.whole_numbers and not nodes and len(fitting) > 1:
        return {}  # the rows of any table may be numbered so
    header = column.header
    if fitting:
        best = max(nodes or fitting, key=lambda target: target.share_of(column))
        return {header: Reference((header,), ((best.frame, best.headers),))}
    is_object = header != next(iter(frame.columns)) and not frame.parts[0].table.undirected
    if column.whole_numbers and len(frame.columns) > 2 and is_object:
        return {}  # the object of a statement may be a number
    return {header: _mixed(frame, column, targets) or Reference((header,), ())}


def _may_refer(column: Column) -> bool:
    return bool(column.filled) and (column.whole_numbers or column.type is ValueType.TEXT)


def _targets(frame: Frame) -> Iterator[Target]:
    aliases = alias_headers(frame)
    if len(frame.names) > 1:
        yield Target(frame, frame.names, "name")
    for header, column in frame.columns.items():
        if not _may_refer(column) or column.has_lists:
            continue
        if (header,) == frame.key:
            yield Target(frame, frame.key, "key")
        elif (header,) == frame.names:
            if frame.uniqueness(header) > 0.75:
                yield Target(frame, frame.names, "name")
        elif header in aliases:
            yield Target(frame, (header,), "code")
        elif _may_stand_for_a_row(frame, column) and frame.uniqueness(header) == 1:
            yield Target(frame, (header,), "unique")


def _may_stand_for_a_row(frame: Frame, column: Column) -> bool:
    leads = column.header == next(iter(frame.columns))
    return leads or column.wording or ends_with(column.header, "id")


def _settle(scored: list[tuple[float, Frame, Column, Target]]) -> None:
    """Take the best-supported links first. No two columns may refer to each other."""
    scored.sort(key=lambda candidate: -candidate[0])
    for _, frame, column, target in scored:
        if column.header in frame.links or any(h in target.frame.links for h in target.headers):
            continue
        referred_to = any(
            (frame, (column.header,)) in link.targets for link in target.frame.links.values()
        )
        if not referred_to and not _repeats_a_link(frame, column, target):
            frame.links[column.header] = Reference(
                (column.header,), ((target.frame, target.headers),)
            )


def _repeats_a_link(frame: Frame, column: Column, target: Target) -> bool:
    """A customer's name or code beside the customer's id is a copy, not a second link."""
    for header, link in frame.links.items():
        other, headers = link.targets[0] if link.targets else (None, ())
        if other is target.frame and headers != target.headers and len(link.columns) == 1:
            pairs = zip(other.texts(headers), other.texts(target.headers), strict=True)
            known = {(token(a), token(b)) for a, b in pairs}
            rows = zip(frame.texts([header]), frame.texts([column.header]), strict=True)
            same = [(token(a), token(b)) in known for a, b in rows if a and b]
            if sum(same) > 0.8 * len(same):
                return True
    return False


def _declared(frame: Frame, frames: Sequence[Frame]) -> Iterator[tuple[str, Reference]]:
    declared = {(part.source, link): None for part in frame.parts for link in part.table.links}
    carried: set[str] = set()
    for source, link in sorted(declared, key=lambda entry: len(entry[1].columns)):
        columns = tuple(filter(None, map(frame.header_for, link.columns)))
        targets = []
        for other in frames:
            if link.table is None:
                named = other.role == "nodes"
            else:
                named = any((p.source, p.table.name) == (source, link.table) for p in other.parts)
            headers = tuple(filter(None, map(other.header_for, link.target))) or other.key
            fits = named and len(headers) == len(columns) == len(link.columns)
            # A column that keeps repeating is a category, whatever the database calls it.
            if fits and (len(headers) > 1 or not len(other) or other.uniqueness(headers[0]) > 0.5):
                targets.append((other, headers))
        free = [header for header in columns if header not in carried]
        if free and (targets or link.table is None):
            carrier = max(free, key=frame.uniqueness)
            carried.add(carrier)
            yield carrier, Reference(columns, tuple(targets))


def _given(frame: Frame, column: Column, link: str, frames: Sequence[Frame]) -> Reference:
    """A link from the mapping. With no column named, it goes to the one that fits best."""
    choices = []
    for other in frames:
        if link == other.name:
            options = [other.key, other.names, *((header,) for header in other.columns)]
            choices += [Target(other, headers, "key") for headers in options if headers]
        choices += [Target(other, (h,), "key") for h in other.columns if other.relation(h) == link]
    if not choices:
        known = [name for f in frames for name in (f.name, *map(f.relation, f.columns))]
        raise InputError(
            f'the mapping links "{frame.relation(column.header)}" to "{link}", which is no table '
            f"or column here; {suggestion(link, known)}"
        )
    usable = [c for c in choices if (c.frame, c.headers) != (frame, (column.header,))] or choices
    best = max(usable, key=lambda target: target.share_of(column))
    return Reference((column.header,), ((best.frame, best.headers),))
