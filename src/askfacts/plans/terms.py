"""Find the types, relations and things that a written plan names. Nothing is guessed."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import NamedTuple

from askfacts.facts import InputError, Relation, Step, ThingId, ValueType
from askfacts.index import keys_of
from askfacts.plans.algebra import Path
from askfacts.store import FactReader

LONGEST_PATH = 8
BACK = "^"  # before a relation, as in SPARQL's property paths
_MOST_LISTED = 25
_MOST_NAMESAKES = 1000


class Scope(NamedTuple):
    """What the members of a set, or the values of a measure, may be."""

    type: ValueType
    kinds: frozenset[str] = frozenset()
    rows: Scope | None = None  # if the members are groups, what their rows are


class Terms:
    def __init__(self, store: FactReader) -> None:
        self.store, self.schema = store, store.schema()

    def kind(self, given: object) -> str:
        name, kinds = _text(given, "a type"), self.schema.kinds
        if name in kinds:
            return name
        found = list(self.schema.kinds_called(name))
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f'"{name}" fits several types; use one of: {_listed(found)}')
        raise InputError(f'there is no type "{name}"; use one of: {_nearest(name, kinds)}')

    def things(self, given: object, kinds: Collection[str] = ()) -> tuple[list[ThingId], Scope]:
        """One thing for each id or whole name; if there are `kinds`, of one of those."""
        names = given if isinstance(given, list) and given else [given]
        ids = [self._thing(_text(name, "a thing's name or id"), kinds) for name in names]
        found = self.store.things(ids).values()
        return ids, Scope(ValueType.THING, frozenset(k for thing in found for k in thing.kinds[:1]))

    def path(self, given: object, scope: Scope) -> tuple[Path, Scope]:
        names = given if isinstance(given, list) else [given]
        if len(names) > LONGEST_PATH:
            raise InputError(f"a path has more than {LONGEST_PATH} relations; shorten it")
        steps = []
        for name in names:
            steps.append(step := self._step(_text(name, "a relation"), scope))
            relation = self.schema.relations[step.relation]
            ends = relation.subjects if step.inverse else relation.objects
            scope = Scope(self.schema.type_after(step), frozenset(ends))
        return tuple(steps), scope

    def _thing(self, name: str, kinds: Collection[str]) -> ThingId:
        ids = list(self.store.identify([name]).values())
        ranks = dict.fromkeys(ids, 0)
        filed = self.store.lookup(keys_of(name)[:1], _MOST_NAMESAKES)
        for each in (each for names in filed.values() for each in names):
            if each.thing is not None:
                rank = 1 + 2 * (each.text.casefold() != name.casefold()) + (not each.preferred)
                ranks[each.thing] = min(rank, ranks.get(each.thing, rank))
        family = self._family(kinds)
        fitting = {
            number: thing
            for number, thing in self.store.things(ranks).items()
            if not kinds or family.intersection(thing.kinds)
        }
        if not fitting:
            among = f" among {_listed(kinds)}" if kinds else ""
            raise InputError(f'nothing{among} has the name or id "{name}"; find it with `search`')
        best = [n for n in fitting if ranks[n] == min(map(ranks.__getitem__, fitting))]
        if len(best) > 1:
            choices = _listed([fitting[number].id for number in best])
            raise InputError(f'"{name}" names {len(best)} things; use one of their ids: {choices}')
        return best[0]

    def _step(self, name: str, scope: Scope) -> Step:
        inverse = name.startswith(BACK) and name not in self.schema.relations
        bare, family = name[inverse:], self._family(scope.kinds)

        def leads(relation: Relation, back: bool) -> bool:
            if back and scope.type is not ValueType.THING:
                return relation.type is scope.type
            return not family.isdisjoint(relation.objects if back else relation.subjects)

        relations = self.schema.relations.values()
        usable = [relation for relation in relations if leads(relation, inverse)]
        found = [r.key for r in usable if r.key == bare] or [
            r.key for r in usable if bare.casefold() in (r.label.casefold(), r.header.casefold())
        ]
        if len(found) == 1:
            return Step(found[0], inverse)
        if found:
            keys = _listed([BACK * inverse + key for key in found])
            raise InputError(f'"{name}" fits several relations; use one of: {keys}')
        offered = [
            BACK * back + r.key for back in (False, True) for r in relations if leads(r, back)
        ]
        start = _listed(scope.kinds) or f"a {scope.type}"
        raise InputError(f'no "{name}" leads from {start}; use one of: {_nearest(name, offered)}')

    def _family(self, kinds: Collection[str]) -> set[str]:
        """These kinds with those below them, and then all that are above any of these."""
        every, family = self.schema.kinds, set(self.schema.family(*kinds))
        while more := {p for k in family & every.keys() for p in every[k].parents} - family:
            family |= more
        return family


def _text(given: object, what: str) -> str:
    if not isinstance(given, str):
        raise InputError(f"{given!r:.60} stands where {what} belongs; give that as text")
    return given


def _listed(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:_MOST_LISTED]) + ", …" * (len(names) > _MOST_LISTED)


def _nearest(name: str, names: Iterable[str]) -> str:
    return ", ".join(get_close_matches(name[:100], list(names), _MOST_LISTED, 0)) or "(none)"
