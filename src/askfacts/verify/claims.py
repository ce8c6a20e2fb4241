"""Read a claim's words, and settle it if the stated facts do."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from askfacts.answer import spelled
from askfacts.citing import as_stated, cite
from askfacts.facts import Fact, Node, Relation, Step, Thing, ThingId, Value, ValueType
from askfacts.index import Mention, find_mentions
from askfacts.ingest.cells import type_column
from askfacts.store import FactReader
from askfacts.text import convert, normalise, singular, split, words_of
from askfacts.text.clocks import is_clock
from askfacts.verify.graph import is_column
from askfacts.verify.nodes import End
from askfacts.verify.results import NO_IDEA, Check

_NEAR = ("partial", "typo")
_LEAST_SUBJECTS = 10  # before a graph's link is taken to have one value
_MOST_LISTED = 5
_MOST_CITED = 20


class Unclear(Exception):
    """A claim's words have no reading, or several."""


class Claim(NamedTuple):
    """One that the facts neither state nor contradict."""

    subject: End
    relation: Relation
    object: End
    note: str | None  # that the memory has no such thing


class _Reading(NamedTuple):
    """`None` stands for a thing that the memory lacks."""

    subject: ThingId | None
    relation: Relation
    object: Node | None


class ClaimReader:
    """Use one within a snapshot."""

    def __init__(self, store: FactReader) -> None:
        self._store, self._schema = store, store.schema()
        self._relations, self._mentions = cache(self._find_relations), cache(self._find_mentions)
        self._named, self._thing = cache(self._find_things), cache(self._find_thing)

    def read(self, subject: str, relation: str, object: Value) -> Check | Claim:
        try:
            readings = list(self._readings(subject, relation, object))
            held = [self._values(reading) for reading in readings]
            for reading, values in zip(readings, held, strict=True):
                if stating := [value for value in values if _is_stated_by(reading, value)]:
                    return self._stated(reading, stating, {r.subject for r in readings})
            if len(readings) > 1:
                raise Unclear(self._choices(readings))
            return self._unstated(readings[0], held[0], subject, object)
        except Unclear as doubt:
            return Check("unknown", NO_IDEA, str(doubt))

    def _readings(self, subject: str, wording: str, object: Value) -> Iterator[_Reading]:
        relations = self._relations(wording)
        if not relations:
            raise Unclear(f'no relation is called "{wording}"; `askfacts schema` lists them')
        kinds = tuple(kind for relation in relations for kind in relation.subjects)
        subjects: list[ThingId | None] = [*self._named(subject, kinds)]
        pairs = list(product(subjects or [None], relations))
        fitting = [(t, r) for t, r in pairs if t is not None and self._is_among(t, r.subjects)]
        for thing, relation in fitting or pairs:
            objects: list[Node | None]
            if relation.type is ValueType.THING:
                objects = [*self._named(spelled(object), tuple(relation.objects))]
            else:
                objects = [self._value(relation, object, thing)]
            yield from (_Reading(thing, relation, end) for end in objects or [None])

    def _find_relations(self, wording: str) -> list[Relation]:
        if wording in self._schema.relations:
            return [self._schema.relations[wording]]
        wanted, relations = _plain(wording), self._schema.relations.values()
        named = [r for r in relations if wanted in map(_plain, (r.key, r.header, r.label))]
        return (
            (named or [r for r in relations if wanted in map(_plain, r.synonyms)]) if wanted else []
        )

    def _find_things(self, text: str, kinds: tuple[str, ...]) -> list[ThingId]:
        """By id; else by name, those of the kinds before others; else by a table's key."""
        if found := self._store.identify([text]):
            return list(found.values())
        sure = [m for m in self._mentions(text) if m.match not in _NEAR]
        fitting = [(m, t) for m in sure for t in m.things if self._is_among(t, kinds)]
        keyed = [] if fitting else self._store.identify([f"{k}/{text}" for k in kinds]).values()
        options = fitting or [(m, t) for m in sure for t in m.things]
        best = max((mention.score for mention, _ in options), default=0)
        return sorted(set(keyed) or {thing for m, thing in options if m.score == best})

    def _find_mentions(self, text: str) -> list[Mention]:
        """What the whole of the text may name."""
        tokens = split(text)
        words = [at for at, token in enumerate(tokens) if token.kind != "mark"]
        found = find_mentions(self._store, tokens) if words else []
        return [m for m in found if m.start <= words[0] and m.end > words[-1]]

    def _find_thing(self, thing: ThingId) -> Thing:
        return self._store.things([thing])[thing]

    def _is_among(self, thing: ThingId, kinds: Collection[str]) -> bool:
        return any(kind in kinds for kind in self._thing(thing).kinds)

    def _value(self, relation: Relation, given: Value, subject: ThingId | None) -> Value:
        """The object as its relation's column would have stored it."""
        text = spelled(given).strip()
        held = self._values(_Reading(subject, relation, None))
        for stored in held:
            if isinstance(stored, str) and normalise(stored) == normalise(text):
                return stored
        if relation.type is ValueType.TEXT:
            mentions = (m for m in self._mentions(text) if m.relation == relation.key)
            values = [value for m in mentions if m.match not in _NEAR for value in m.values]
            return next(iter([value for value in values if value in held] or values), text)
        cell = given if isinstance(given, float) else text
        typed = type_column("", [cell], relation.type.value)
        value = typed.values[0]
        if value is None or isinstance(value, list) or typed.undecided:
            raise Unclear(f'"{text}" has no one reading; write it as 1234.5 or 2024-03-31')
        if End.value(value, relation.type).text:
            raise Unclear(f'"{text}" is not a {relation.type}, and {relation.label} is one')
        differs = typed.unit != relation.unit and not is_clock(relation.unit)
        if typed.unit and differs and (relation.unit or value not in held):
            converted = convert(float(value), typed.unit, relation.unit or "")
            if converted is None:
                unit = f"in {relation.unit}" if relation.unit else "kept with no unit"
                raise Unclear(f"{relation.label} is {unit}, not {typed.unit}; give a bare number")
            return converted
        return value

    def _values(self, reading: _Reading) -> list[Node]:
        subjects = [] if reading.subject is None else [reading.subject]
        return [end for _, end in self._store.follow(subjects, Step(reading.relation.key))]

    def _stated(self, reading: _Reading, values: list[Node], meant: set[ThingId | None]) -> Check:
        assert reading.subject is not None
        facts = [Fact(reading.subject, reading.relation.key, value) for value in values]
        grounds = as_stated(facts[:_MOST_CITED], self._store)
        reason = None if set(grounds) <= set(facts) else "it follows from a stated fact"
        if len(meant) > 1:
            reason = (
                f"of {len(meant)} things so named, it holds of {self._thing(reading.subject).id}"
            )
        return Check("stated", 1.0, reason, cite(grounds, self._store))

    def _choices(self, readings: list[_Reading]) -> str:
        subjects, relations, objects = zip(*readings, strict=True)
        options = {relation.key for relation in relations}
        if len(things := set(subjects)) > 1 or len(options) == 1:
            things = things if len(things) > 1 else set(objects)
            options = {self._thing(thing).id for thing in things}
        return f"it could mean {_listed(sorted(options))}; give one of these in place of the name"

    def _unstated(
        self, reading: _Reading, held: list[Node], subject: str, object: Value
    ) -> Check | Claim:
        relation, store = reading.relation, self._store
        linked = relation.type is ValueType.THING
        if relation.undecided:
            raise Unclear(relation.undecided)
        for thing, text in ((reading.subject, subject), (reading.object, spelled(object))):
            near = (m.name for m in self._mentions(text) if m.things) if thing is None else ()
            if names := sorted(set(near)):
                raise Unclear(f'nothing is called "{text}"; did you mean {_listed(names)}?')
        if close := [value for value in held if self._may_be(reading, spelled(object), value)]:
            raise Unclear(f'{relation.label} is given as "{close[0]}", which may mean the same')
        if reading.subject is not None and held and _has_one_value(relation):
            facts = [Fact(reading.subject, relation.key, value) for value in held[:_MOST_CITED]]
            reason = f"{relation.label} has one value, and here it is another"
            return Check("contradicted", 0.0, reason, cite(as_stated(facts, store), store))
        new = [subject] * (reading.subject is None) + [spelled(object)] * (reading.object is None)
        note = f'nothing here is called "{new[0]}", so only its name is judged' if new else None
        if linked or reading.object is None:
            end = self._end(
                None if reading.object is None else int(reading.object), spelled(object)
            )
        else:
            end = End.value(reading.object, relation.type)
        return Claim(self._end(reading.subject, subject), relation, end, note)

    def _may_be(self, reading: _Reading, text: str, value: Node) -> bool:
        """Whether a stored value is a vaguer date than the one claimed, or is text much like it."""
        if reading.relation.type is ValueType.DATE:
            return str(reading.object).startswith(str(value))
        if reading.relation.type is not ValueType.TEXT:
            return False
        mentions = [m for m in self._mentions(text) if m.relation == reading.relation.key]
        is_new = all(m.match in _NEAR for m in mentions)
        return is_new and any(value in m.values for m in mentions)

    def _end(self, thing: ThingId | None, text: str) -> End:
        if thing is None:
            return End.thing(text, text)
        return End.thing(self._thing(thing).id, self._thing(thing).name)


def _is_stated_by(reading: _Reading, value: Node) -> bool:
    """The date 1997-03-04 also states the year 1997."""
    claimed = reading.object
    if reading.relation.type is ValueType.DATE and isinstance(claimed, str):
        return str(value).startswith(claimed)
    return value == claimed


def _has_one_value(relation: Relation) -> bool:
    """A few facts of a graph do not show it: Ada may yet know a second person."""
    if relation.subject_count >= _LEAST_SUBJECTS:
        return relation.count <= 1.002 * relation.subject_count
    measured = relation.type not in (ValueType.THING, ValueType.TEXT)
    return relation.count == relation.subject_count and (measured or is_column(relation))


def _plain(wording: str) -> str:
    return "".join(map(singular, normalise(words_of(wording)).split()))


def _listed(names: list[str]) -> str:
    return " or ".join(names[:_MOST_LISTED]) + (" or …" if len(names) > _MOST_LISTED else "")
