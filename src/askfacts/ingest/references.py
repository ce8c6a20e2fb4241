"""Turn the cells of a link column into the things they refer to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from askfacts.facts import ThingId, Value
from askfacts.ingest.frames import Entry, Frame, items_of, token
from askfacts.ingest.world import World

_SEPARATOR = "\x1f"
_MOST_NAMESAKES = 10


class _Index:
    """The things of some frames by a key. A shared key finds them all, as a join does."""

    def __init__(self, targets: Sequence[tuple[Frame, tuple[str, ...]]], width: int) -> None:
        self._first: dict[str, ThingId] = {}
        shared = set()
        for text, thing, _ in self._entries(targets, width):
            if self._first.setdefault(token(text), thing) != thing:
                shared.add(token(text))
        self._shared: dict[str, list[tuple[str, ThingId, str]]] = defaultdict(list)
        for entry in self._entries(targets, width) if shared else ():
            if token(entry[0]) in shared:
                self._shared[token(entry[0])].append(entry)

    @staticmethod
    def _entries(
        targets: Sequence[tuple[Frame, tuple[str, ...]]], width: int
    ) -> Iterator[tuple[str, ThingId, str]]:
        for frame, headers in targets:
            texts = joined(frame, headers) if width > 1 else frame.texts(headers)
            for part, span in zip(frame.parts, frame.spans, strict=True):
                for text, thing in zip(texts[span], frame.things[span], strict=False):
                    yield text, thing, part.source

    def find(self, value: Value, source: str) -> list[ThingId]:
        key = token(value)
        if key not in self._shared:
            return [self._first[key]] if key in self._first else []
        entries = self._shared[key]
        entries = [entry for entry in entries if entry[0] == str(value)] or entries
        entries = [entry for entry in entries if entry[2] == source] or entries
        things = list(dict.fromkeys(thing for _, thing, _ in entries))
        return things if len(things) <= _MOST_NAMESAKES else []


def joined(frame: Frame, headers: Sequence[str]) -> list[str]:
    rows = zip(*(frame.texts([header]) for header in headers), strict=True)
    return [_SEPARATOR.join(row) if all(row) else "" for row in rows]


def resolve(world: World, frame: Frame, header: str) -> list[Entry]:
    """The things for each row. A value that no row has becomes a thing with only that name."""
    columns, targets = frame.links[header]
    index = _Index(targets, len(columns))
    cells: Sequence[Entry] = frame.columns[header].values
    if len(columns) > 1:
        cells = [text or None for text in joined(frame, columns)]
    prefix = f"{targets[0][0].name}/" if len(targets) == 1 else ""
    strays: list[tuple[str, ThingId, bool]] = []

    def things_for(value: Value, source: str) -> list[ThingId]:
        if found := index.find(value, source):
            return found
        name = str(value).replace(_SEPARATOR, " ")
        if not targets and token(value) in world.described:
            return [world.thing(world.described[token(value)], name)]
        stray = world.thing(f"{prefix}?{name}" if prefix else name, name)
        strays.append((name, stray, isinstance(value, str)))
        return [stray]

    entries: list[Entry] = []
    for part, span in zip(frame.parts, frame.spans, strict=True):
        known: dict[Entry, Entry] = {None: None}
        for cell in cells[span]:
            if isinstance(cell, list):
                entries.append(
                    [t for item in items_of(cell) for t in things_for(item, part.source)]
                )
                continue
            if cell is not None and cell not in known:
                things = things_for(cell, part.source)
                known[cell] = things[0] if len(things) == 1 else [*things]
            entries.append(known[cell])
    world.calls.append(strays)
    return entries
