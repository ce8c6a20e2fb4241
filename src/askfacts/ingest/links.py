"""Find the columns that refer to the rows of a table: given, declared or inferred."""

from collections.abc import Iterator, Sequence

from askfacts.facts import InputError, ValueType
from askfacts.ingest.frames import Column, Frame, Reference, token
from askfacts.ingest.link_evidence import Target, weigh
from askfacts.ingest.mapping import Mapping, suggestion
from askfacts.ingest.naming import alias_headers
from askfacts.ingest.words import ends_with


def find_links(frames: Sequence[Frame], mapping: Mapping) -> None:
    """Fill in `links` for every frame. Keys and names must have been chosen."""
    targets = [target for frame in frames for target in _targets(frame)]
    # A source that declares links has declared them all, as far as its own tables go.
    declaring = {p.source for f in frames for p in f.parts if p.table.links and p.table.key}
    scored = []
    for frame in frames:
        frame.links.update(_declared(frame, frames))
        for header, column in frame.columns.items():
            settings = mapping.relation(frame.relation(header))
            if settings.link:
                frame.links[header] = _given(frame, column, settings.link, frames)
            elif settings.link == "" or settings.type not in (None, ValueType.THING):
                frame.links.pop(header, None)
            elif header not in frame.links and _may_refer(column):
                wary = frame.parts[0].source in declaring or frame.role != "rows"
                weights = [(weigh(frame, column, target, wary), target) for target in targets]
                scored += [(weight, frame, column, t) for weight, t in weights if weight > 0]
    _settle(scored)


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
        elif (ends_with(header, "id") or column.wording) and frame.uniqueness(header) == 1:
            yield Target(frame, (header,), "unique")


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
        other, headers = link.targets[0]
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
            if named and len(headers) == len(columns) == len(link.columns):
                # A column that keeps repeating is a category, whatever the database calls it.
                if len(headers) > 1 or not len(other) or other.uniqueness(headers[0]) > 0.5:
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
