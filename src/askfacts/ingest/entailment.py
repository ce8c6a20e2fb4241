"""Add the links that strictly follow from one that a graph states: a son is a child.

An entailed fact has no place of its own. Its relation names the relations that it follows from,
which is how a citation finds the stated fact and its row.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import cast

from askfacts.facts import UNTYPED, Relation, Step, ThingId, ValueType
from askfacts.ingest.blanks import BLANK
from askfacts.ingest.mapping import ROLES, Mapping
from askfacts.ingest.meanings import Idea, Meaning, Rules, meaning_of
from askfacts.ingest.vocabulary import last_part
from askfacts.ingest.words import says
from askfacts.store import Derived, Statements
from askfacts.store.derived import NOWHERE
from askfacts.text import words_of

type Pairs = set[tuple[ThingId, ThingId]]

_OWL = "http://www.w3.org/2002/07/owl#"
_SUBPROPERTY = "http://www.w3.org/2000/01/rdf-schema#subPropertyOf"
_INVERSE, _EQUIVALENT = _OWL + "inverseOf", _OWL + "equivalentProperty"
DECLARING = (_SUBPROPERTY, _INVERSE, _EQUIVALENT)
SYMMETRIC = _OWL + "SymmetricProperty"
_SLIPS = 0.1  # of a relation's facts, may be backwards by mistake


def with_entailed(derived: Derived, mapping: Mapping) -> Derived:
    if not mapping.entail:
        return derived
    return replace(derived, statements=_completed(derived, mapping))


def _completed(derived: Derived, mapping: Mapping) -> Iterator[Statements]:
    """Columns pass straight through. A graph's relations can wait, being in memory already."""
    graph = {}
    for stated in derived.statements:
        relation = stated.relation
        if stated.subjects and relation.header == last_part(relation.key):
            graph[relation.key] = stated
        else:
            yield stated
    created = _Entailer(derived, mapping, graph).complete() if graph else []
    for key in list(graph):
        yield graph.pop(key)
    yield from created


def meaning_in(relation: Relation) -> tuple[Meaning, bool] | None:
    # In people.person.parents and organization.parent, the path is part of the meaning.
    path = relation.header.count(".") + relation.header.count("/") > 1
    return None if path else meaning_of(relation.label)


def _ends(stated: Statements) -> Iterator[tuple[ThingId, ThingId]]:
    return zip(stated.subjects, cast("list[ThingId]", stated.objects), strict=True)


def _describes(label: str) -> bool:
    """Names and classes are settled before this, so more facts about them would disagree."""
    return any(says(label, f"{role}_relation") for role in ROLES)


def _with_synonyms(relation: Relation, meaning: Meaning, reverse: bool) -> Relation:
    """So that "dad" finds "father" sooner than it finds a created "parent"."""
    words = [] if reverse else meaning.words(chinese=not relation.label.isascii())
    synonyms = dict.fromkeys(w for w in (*relation.synonyms, *words) if w != relation.label)
    return replace(relation, synonyms=tuple(synonyms))


class _Entailer:
    def __init__(self, derived: Derived, mapping: Mapping, graph: dict[str, Statements]) -> None:
        self._derived = derived
        self._mapping = mapping
        self._graph = graph
        self._links = {k: s for k, s in graph.items() if s.relation.type is ValueType.THING}
        self._rules = Rules()
        self._meanings: dict[str, tuple[Meaning, bool]] = {}
        self._declared: dict[str, str] = {}  # the properties that an ontology relates → labels
        self._unusable: set[Idea] = set()  # stated, but not as a direct link
        self._read_declarations()
        self._read_labels()

    def _read_declarations(self) -> None:
        derived, rules = self._derived, self._rules

        def declared(thing: ThingId) -> str:
            self._declared[derived.ids[thing]] = words_of(derived.names[thing])
            return derived.ids[thing]

        for key in DECLARING:
            relate = rules.imply if key == _SUBPROPERTY else rules.equate
            for one, other in _ends(self._links[key]) if key in self._links else ():
                relate(declared(one), declared(other), key == _INVERSE)
        if any(kind.key == SYMMETRIC for kind in derived.kinds):
            for thing, kinds in enumerate(derived.kinds_of):
                if SYMMETRIC in kinds:
                    rules.imply(declared(thing), declared(thing), True)

    def _read_labels(self) -> None:
        for key, label in self._declared.items():
            if key not in self._graph and (found := meaning_of(label)):
                self._rules.equate(key, *found)
        for key, stated in self._graph.items():
            relation = stated.relation
            found = meaning_in(relation)
            if found and key in self._links and not self._is_mediated(stated):
                self._meanings[key] = found
                self._rules.equate(key, *found)
                stated.relation = _with_synonyms(relation, *found)
            elif found:
                self._unusable.add(found[0])
            elif relation.undirected and self._kinds(stated.subjects) & self._kinds(stated.objects):
                self._rules.imply(key, key, True)

    def _kinds(self, things: Iterable[object]) -> set[str]:
        kindsets = set(map(self._derived.kinds_of.__getitem__, cast("list[ThingId]", things)))
        return {kind for kinds in kindsets for kind in kinds}

    def _is_mediated(self, stated: Statements) -> bool:
        """Wikidata's "spouse" also leads to a statement, and from it; neither is a marriage."""
        mediators = {kind.key for kind in self._derived.kinds if kind.mediator}
        kinds_of = self._derived.kinds_of
        return bool(mediators) and len(stated.subjects) < 2 * sum(
            kinds_of[start][0] in mediators or kinds_of[end][0] in mediators
            for start, end in _ends(stated)
        )

    def complete(self) -> list[Statements]:
        """Add to the stated relations, and return the wider ones that were made."""
        feeders: dict[Idea, list[Step]] = defaultdict(list)
        for key in sorted(self._links):
            for idea, reverse in self._rules.implied(key):
                feeders[idea].append(Step(key, reverse))
        targets: dict[Idea, Statements] = {
            key: stated
            for key, stated in self._links.items()
            if len(feeders[key]) > 1 and not _describes(stated.relation.label)
        }
        # An ontology's own property comes before the built-in meaning that it stands for.
        for idea in sorted(feeders, key=lambda idea: isinstance(idea, Meaning)):
            if relation := self._created(idea, feeders[idea], targets):
                targets[idea] = Statements(relation)
        # Only stated facts may feed a relation, so nothing is added until all have been read.
        additions = {idea: self._additions(idea, feeders[idea]) for idea in targets}
        for idea, target in targets.items():
            _extend(target, additions.pop(idea))
        return [target for idea, target in targets.items() if idea not in self._links]

    def _created(
        self, idea: Idea, steps: list[Step], made: dict[Idea, Statements]
    ) -> Relation | None:
        # Synonyms feed it as one.
        senses = {
            (meaning, reverse != step.inverse)
            for step in steps
            for meaning, reverse in [self._meanings.get(step.relation, (step.relation, False))]
        }
        if len(senses) < 2 or idea in self._graph:
            return None
        if isinstance(idea, Meaning):
            if not idea.created:
                return None
            foreign = sum(not self._links[s.relation].relation.label.isascii() for s in steps)
            label, *synonyms = idea.words(chinese=2 * foreign > len(steps))
            key, header = f"{label} (entailed)", label
        else:
            key, header, label, synonyms = idea, last_part(idea), self._declared[idea], []
            if key.startswith((BLANK, _OWL)) or _describes(label):
                return None
        taken = {*self._graph, *made, *self._unusable}
        settings = self._mapping.relation(key)
        if settings.ignore or key in taken or self._rules.equivalents(idea) & taken:
            return None
        return settings.reword(
            Relation(key, header, label, ValueType.THING, 0, 0, 0, synonyms=tuple(synonyms))
        )

    def _additions(self, idea: Idea, steps: list[Step]) -> dict[Step, Pairs]:
        """What each feeding relation adds, the right way round for `idea`."""
        if self._at_odds(steps):
            return {}
        given = {step: self._pairs(step, steps) for step in steps}
        own = (idea, False) if isinstance(idea, Meaning) else self._meanings.get(idea)
        if own and (sex := own[0].object_sex()):
            # Whoever has a wife need not be a husband.
            others, end = self._of_sex["female" if sex == "male" else "male"], int(not own[1])
            for step, pairs in given.items():
                meaning, _ = self._meanings.get(step.relation, own)
                if meaning.object_sex() != sex:
                    given[step] = {pair for pair in pairs if pair[end] not in others}
        return given

    def _pairs(self, step: Step, steps: list[Step]) -> Pairs:
        stated = self._links[step.relation]
        ends: Iterable[tuple[ThingId, ThingId]] = _ends(stated)
        if not step.inverse:
            return set(ends)
        if self._is_role(step.relation):
            # A course has a teacher, but is nobody's student.
            if self._is_roster(step, steps):
                return set()
            kinds_of, kinds = self._derived.kinds_of, self._kinds(self._people)
            if kinds != {UNTYPED}:
                ends = (p for p in ends if not {UNTYPED, *kinds}.isdisjoint(kinds_of[p[0]]))
        return {(end, start) for start, end in ends}

    def _is_role(self, key: str) -> bool:
        """Whether its label alone says that its object is a person, and not that its subject is."""
        meaning, reverse = self._meanings.get(key, (None, False))
        if meaning is None or reverse or key in self._declared:
            return False
        return meaning.personal and not meaning.symmetric

    def _is_roster(self, step: Step, steps: list[Step]) -> bool:
        """Whether its subjects list both sides, as a family record has a husband and a wife."""
        subjects = set(self._links[step.relation].subjects)
        opposite = [s.relation for s in steps if not s.inverse and s.relation != step.relation]
        both = subjects & {t for key in opposite for t in self._links[key].subjects}
        return len(both) > max(1, len(subjects) / 2) and subjects.isdisjoint(self._people)

    def _at_odds(self, steps: list[Step]) -> bool:
        """Whether two relations mostly contradict each other: one is written backwards."""
        if any(step.reverse() in steps for step in steps):
            return False
        given = [
            {pair[::-1] if step.inverse else pair for pair in _ends(self._links[step.relation])}
            for step in steps
            if step.relation in self._personal
        ]
        return any(
            sum(pair[::-1] in other for pair in one)
            > max(len(one & other), _SLIPS * min(len(one), len(other)))
            for one, other in combinations(given, 2)
        )

    @cached_property
    def _personal(self) -> dict[str, tuple[Meaning, list[ThingId]]]:
        """For each relation between people, its meaning and those whom its noun describes."""
        return {
            key: (meaning, cast("list[ThingId]", stated.subjects if reverse else stated.objects))
            for key, (meaning, reverse) in self._meanings.items()
            for stated in [self._links[key]]
            if meaning.personal
        }

    @cached_property
    def _people(self) -> set[ThingId]:
        return {thing for _, things in self._personal.values() for thing in things}

    @cached_property
    def _of_sex(self) -> dict[str | None, set[ThingId]]:
        found: dict[str | None, set[ThingId]] = defaultdict(set)
        for meaning, things in self._personal.values():
            found[meaning.object_sex()].update(things)
        return found


def _extend(target: Statements, additions: dict[Step, Pairs]) -> None:
    known = set(_ends(target))
    count = len(known)
    grounds = []
    for step, pairs in additions.items():
        if fresh := sorted(pairs - known):
            grounds.append(step)
            known.update(fresh)
            for start, end in fresh:
                target.add(start, end, NOWHERE, None)
    target.relation = replace(
        target.relation,
        entailed=len(known) - count,
        follows_from=tuple(step.relation for step in grounds if not step.inverse),
        follows_from_reversed=tuple(step.relation for step in grounds if step.inverse),
    )
