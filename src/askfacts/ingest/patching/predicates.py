"""Read a changed triple's object as the rest of its predicate is read, and keep that so."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NoReturn

from askfacts.facts import Value, ValueType
from askfacts.formats.content import Scalar
from askfacts.ingest import exported
from askfacts.ingest.blanks import BLANK
from askfacts.ingest.cells import Typed
from askfacts.ingest.graphs import relation_of
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.notes import Mark, reaches_far
from askfacts.ingest.objects import type_objects
from askfacts.ingest.patching.draft import Draft
from askfacts.ingest.patching.notebook import Notes, Rederive, require
from askfacts.ingest.patching.rows import Rows
from askfacts.ingest.plumbing import leads_to_addresses
from askfacts.ingest.rulings import Rule, Ruling, node_of
from askfacts.ingest.vocabulary import Predicate, Vocabulary, is_iri, is_opaque, may_name, text_in
from askfacts.ingest.world import World, relation_as_mapped

Key = tuple[type, Any]  # an object with its type, for 1 is not True
_WEIGHING_SUBJECTS = (Rule.TALLY, Rule.SUBJECTS, Rule.NUMBERED)


class Predicates:
    def __init__(self, draft: Draft, notes: Notes, rows: Rows, mapping: Mapping) -> None:
        self._draft, self._notes, self._rows, self._mapping = draft, notes, rows, mapping
        self._values: dict[str, dict[Key, Any]] = {}  # of each tally that has been typed
        self._units: dict[str, str | None] = {}
        self._ordinary: dict[str, Vocabulary] = {}

    def ruling(self, key: str) -> Ruling | None:
        """That on a predicate whose triples change; None if it is new, or only fills columns."""
        footing, ruling = self._notes.footing, self._notes.ruling(key)
        require(not self._mapping.relation(key).ignore)
        if ruling is None:
            self._check_ordinary(key)
            self._notes.mark(Mark.DELICATE, key)
        else:
            require(not ruling.fixed and not (ruling.rdf and footing.tables))
            require(ruling.rule != Rule.NAMING or footing.naming)
        return ruling

    def _check_ordinary(self, key: str) -> Vocabulary:
        """That nothing is said of a predicate, and that its coming or going is all that changes."""
        if key not in self._ordinary:
            predicate = Predicate(key, [key], [key])
            self._ordinary[key] = Vocabulary([predicate], World(self._mapping))
            require(not (predicate.role or predicate.weighed or is_opaque(key) or may_name(key)))
            require(key not in self._notes.footing.roles and not key.startswith(exported.PREFIX))
            require(self._draft.find(key) is None and self._rows.find(key) is None)
            require(not self._notes.has(Mark.DESCRIBED, key))
        return self._ordinary[key]

    def value(self, key: str, node: Scalar) -> Value:
        """What an object is read as: a value, or a thing's identifier."""
        ruling, text = self.ruling(key), text_in(node)
        known = key in self._draft.schema.relations or key in self._draft.created
        if ruling is None or not known or text.strip() != text:
            raise Rederive
        if ruling.rule != Rule.TALLY:
            require(ruling.rule != Rule.NAMING or not (is_iri(text) or text.startswith(BLANK)))
            return text
        if key not in self._values:
            self._retype(key, ruling)
        value: Value | None = self._values[key].get((type(node), node))
        if value is None:  # a gap gives no fact, but its subject is one all the same
            raise Rederive
        return value

    def lose_subject(self, key: str, text: str) -> bool:
        """Whether it matters to a predicate that one of its objects is a subject no longer."""
        ruling = self._notes.ruling(key)
        if not ruling or ruling.rdf or ruling.rule not in _WEIGHING_SUBJECTS:
            return False
        if ruling.rule == Rule.TALLY and key not in self._values:
            self._retype(key, ruling)
        ruling.lose_subject(text)
        return True

    def settle(self, key: str, changes: Counter[Key], is_subject: Callable[[str], bool]) -> None:
        """Count the objects that come and go, and check that the others are read as before."""
        if (ruling := self._notes.ruling(key)) is None:
            require(key not in self._draft.schema.relations and key not in self._notes.tabular)
            ruling = Ruling(self._check_ordinary(key).words(key)[0])
        elif ruling.rule == Rule.TALLY and key not in self._values:
            self._retype(key, ruling)
        weighs_subjects = ruling.rule in _WEIGHING_SUBJECTS
        for (_, node), change in changes.items():
            if change:
                ruling.count(node, weighs_subjects and is_subject(text_in(node)), change)
        require(ruling.holds())
        if ruling.rule == Rule.TALLY and not ruling.tally:
            self._check_ordinary(key)
            require(not ruling.rdf)
            return self._notes.rule(key, None)
        self._notes.rule(key, ruling)
        if ruling.rule == Rule.TALLY:
            self._retype(key, ruling)
        if self._draft.relation(key).type is not ValueType.THING and ruling.rule != Rule.NAMING:
            for _, node in changes:
                self._notes.mark(Mark.VALUE, text_in(node))

    def _retype(self, key: str, ruling: Ruling) -> None:
        predicate = Predicate(key, rdf=ruling.rdf)
        firsts: dict[Key, int] = {}
        for stored, count, _ in ruling.tally:
            node = node_of(stored)
            firsts[type(node), node] = len(predicate.objects)
            predicate.objects += [node] * count
        subjects = {text_in(node_of(stored)) for stored, _, known in ruling.tally if known}
        typed = type_objects(predicate, ruling.label, subjects, _unnamed, self._mapping)
        values = {node: typed.values[at] for node, at in firsts.items()}
        earlier = self._values.get(key, {})
        require(
            all(repr(earlier.get(node, value)) == repr(value) for node, value in values.items())
        )
        self._values[key] = values
        if key in self._draft.schema.relations:
            self._check_same(key, typed)
        else:
            require(not earlier)
            self._create(key, predicate, typed)

    def _check_same(self, key: str, typed: Typed) -> None:
        relation = self._draft.schema.relations[key]
        require(typed.type is relation.type and not typed.undecided and not relation.undecided)
        require(self._units.setdefault(key, typed.unit) == typed.unit)

    def _create(self, key: str, predicate: Predicate, typed: Typed) -> None:
        words = self._check_ordinary(key).words(key)
        relation = relation_of(predicate, typed, *words)
        require(not typed.undecided and not leads_to_addresses(relation))
        require(not reaches_far(predicate, words[0], relation, self._mapping))
        self._draft.created[key] = relation_as_mapped(relation, self._mapping)


def _unnamed(identity: str) -> NoReturn:
    """A value that is also a subject is shown by that subject's label."""
    raise Rederive
