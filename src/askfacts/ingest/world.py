"""The things, kinds and names of a memory while they are being worked out."""

from collections import abc
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from askfacts.facts import UNTYPED, Kind, Relation, ThingId
from askfacts.ingest.mapping import Mapping
from askfacts.store import Derived, Statements


class World:
    def __init__(self, mapping: Mapping) -> None:
        self.mapping = mapping
        self.ids: list[str] = []
        self.names: list[str] = []
        self.kinds_of: list[tuple[str, ...]] = []  # as stated, without ancestors
        self.numbers: dict[str, ThingId] = {}
        self.kinds: dict[str, Kind] = {UNTYPED: Kind(UNTYPED, UNTYPED, 0)}
        # Lazy, so that a big table's facts and names are never all in memory at once.
        self.calls: list[Iterable[tuple[str, ThingId, bool]]] = []
        self.statements: list[Iterable[Statements]] = []
        # The things of graphs that a table may refer to: their identities, by `token`.
        self.described: dict[str, str] = {}
        self._places: dict[tuple[str, str | None], int] = {}

    def place(self, source: str, sheet: str | None) -> int:
        return self._places.setdefault((source, sheet), len(self._places))

    def thing(self, identity: str, name: str, kinds: tuple[str, ...] = ()) -> ThingId:
        """The thing with this identity, made if it is new."""
        number = self.numbers.setdefault(identity, len(self.ids))
        if number == len(self.ids):
            self.ids.append(identity)
            self.names.append(name)
            self.kinds_of.append(kinds)
        elif kinds and kinds != self.kinds_of[number]:
            self.kinds_of[number] = tuple(dict.fromkeys(self.kinds_of[number] + kinds))
        return number

    def merge(self, more: Iterable[Statements], origin: str) -> None:
        """Add statements to those of the same relation, or under a new key if its type differs."""
        earlier = chain.from_iterable(self.statements)
        self.statements = [_merged(earlier, {s.relation.key: s for s in more}, origin)]

    def derived(self) -> Derived:
        lineages = {kinds: lineage(kinds, self.kinds) for kinds in set(self.kinds_of)}
        used = set(chain.from_iterable(lineages.values()))
        self.numbers.clear()
        return Derived(
            self.ids,
            self.names,
            list(map(lineages.__getitem__, self.kinds_of)),
            [kind_as_mapped(kind, self.mapping) for key, kind in self.kinds.items() if key in used],
            list(self._places),
            self._reworded(),
            chain.from_iterable(self.calls),
        )

    def _reworded(self) -> Iterator[Statements]:
        while self.statements:
            for statements in self.statements.pop(0):
                statements.relation = relation_as_mapped(statements.relation, self.mapping)
                if not self.mapping.relation(statements.relation.key).ignore:
                    yield statements


def kind_as_mapped(kind: Kind, mapping: Mapping) -> Kind:
    settings = mapping.kind(kind.key)
    if settings.mediator is not None:
        kind = replace(kind, mediator=settings.mediator)
    return settings.reword(kind)


def relation_as_mapped(relation: Relation, mapping: Mapping) -> Relation:
    settings = mapping.relation(relation.key)
    return replace(settings.reword(relation), unit=settings.unit or relation.unit)


def lineage(stated: tuple[str, ...], kinds: abc.Mapping[str, Kind]) -> tuple[str, ...]:
    """The kinds and all their ancestors, each before its own ancestors."""
    ancestors = {kind: _ancestors(kind, kinds) for kind in stated}
    found = dict.fromkeys(chain(stated, *ancestors.values()))
    implied = set(chain.from_iterable(ancestors.values()))
    depth = {kind: len(ancestors[kind]) for kind in stated if kind in implied}
    return tuple(sorted(found, key=lambda k: (k in implied, -depth.get(k, 0)))) or (UNTYPED,)


def _ancestors(kind: str, kinds: abc.Mapping[str, Kind]) -> list[str]:
    """Nearest first. A cycle of subclasses ends where it closes."""
    found, seen = [kind], {kind}
    for known in found:
        fresh = [parent for parent in kinds[known].parents if parent not in seen]
        seen.update(fresh)
        found += fresh
    return found[1:]


def _merged(
    earlier: Iterable[Statements], later: dict[str, Statements], origin: str
) -> Iterator[Statements]:
    for stated in earlier:
        key = stated.relation.key
        more = later.pop(key, None)
        if more and more.relation.type is stated.relation.type:
            for statement in zip(more.subjects, more.objects, more.places, more.rows, strict=True):
                stated.add(*statement)
        elif more:
            more.relation = replace(more.relation, key=f"{key} ({origin})")
            yield more
        yield stated
    for key in list(later):
        yield later.pop(key)
