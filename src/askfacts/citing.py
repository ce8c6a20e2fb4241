"""Turn plans, results and facts into what a user sees: names, labels, files and rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from askfacts.answer import Alternative, Answer, Citation, Item, Profile, spelled
from askfacts.facts import Fact, ThingId, ValueType
from askfacts.index import find_mentions
from askfacts.plans import Executor, Plan, Result, Things, describe, plain
from askfacts.plans.trees import parts_of_type
from askfacts.plans.units import column_units, shown
from askfacts.store import FactReader
from askfacts.text import split
from askfacts.text.clocks import is_clock

if TYPE_CHECKING:
    from askfacts.reader import Reading, Verdict


class Written(NamedTuple):
    """A plan that was given and not read from a question, so that there is no doubt about it."""

    plan: Plan
    result: Result
    confidence: float = 1.0


def answer_of(verdict: Verdict, store: FactReader, evidence: int) -> Answer:
    if verdict.status == "unknown":
        return Answer("unknown", reason=verdict.reason)
    if verdict.status == "ambiguous":
        plans = tuple(reading.plan for reading in verdict.readings)
        named = {thing for part in parts_of_type(plans, Things) for thing in part.ids}
        names = _told_apart(named, store)
        choices = [_worded(reading, store, names) for reading in verdict.readings]
        return Answer("ambiguous", reason=verdict.reason, alternatives=choices)
    return answered(verdict.readings[0], verdict.executor, evidence)


def answered(reading: Reading | Written, executor: Executor, evidence: int) -> Answer:
    store = executor.store
    best = _worded(reading, store, {})
    facts, total = executor.evidence(reading.plan, evidence)
    stated = as_stated(facts, store)
    return Answer(
        "answered",
        best.answers,
        best.confidence,
        best.reading,
        cite(stated, store),
        total - len(facts) + len(stated),
        best.columns,
        best.rows,
    )


def profiles_of(name: str, store: FactReader, limit: int | None) -> list[Profile]:
    """The thing with this id, and those that the whole of the text names best."""
    tokens = split(name)
    words = [at for at, token in enumerate(tokens) if token.kind != "mark"]
    whole = [
        mention
        for mention in (find_mentions(store, tokens) if words else [])
        if mention.things and mention.start <= words[0] and mention.end > words[-1]
    ]
    best = max((mention.score for mention in whole), default=0)
    named = [thing for mention in whole if mention.score == best for thing in mention.things]
    identified = list(store.identify([name]).values())
    # An id is never a typo for another thing's name, but it may be that name exactly.
    ids = identified if identified and best < 1 else list(dict.fromkeys([*identified, *named]))
    things, kinds = store.things(ids), store.schema().kinds
    profiles = []
    for thing in ids:
        facts = store.about(thing, limit)
        complete = limit is None or len(store.about(thing, limit + 1)) == len(facts)
        types = [kinds[kind].label for kind in things[thing].kinds]
        stated = as_stated(facts, store)
        cited, linked = cite(stated, store), _other_ends(thing, stated, store)
        own = things[thing]
        profiles.append(Profile(own.id, own.name, types, cited, complete, linked))
    return profiles


def _other_ends(thing: ThingId, facts: Sequence[Fact], store: FactReader) -> list[str | None]:
    relations = store.schema().relations
    ends = [
        (int(end) if subject == thing else subject) if relations[key].objects else None
        for subject, key, end in facts
    ]
    things = store.things({end for end in ends if end is not None})
    return [None if end is None else things[end].id for end in ends]


def as_stated(facts: Sequence[Fact], store: FactReader) -> list[Fact]:
    """Distinct facts, each entailed one replaced by a stated one that it follows from."""
    relations = store.schema().relations

    def ground(fact: Fact) -> Fact:
        subject, key, end = fact
        if not relations[key].entailed:
            return fact
        options = [Fact(subject, other, end) for other in (key, *relations[key].follows_from)]
        options += [Fact(int(end), r, subject) for r in relations[key].follows_from_reversed]
        return next(compress(options, store.origins(options)), fact)

    return list(dict.fromkeys(map(ground, facts)))


def cite(facts: Sequence[Fact], store: FactReader) -> list[Citation]:
    relations = store.schema().relations
    links = {fact for fact in facts if relations[fact.relation].type is ValueType.THING}
    things = store.things({fact.subject for fact in facts} | {int(f.object) for f in links})
    short = short_names([source.name for source in store.sources()])
    citations = []
    for fact, stated in zip(facts, store.origins(facts), strict=True):
        origins = [o._replace(source=short.get(o.source, o.source)) for o in stated]
        source, sheet, row = origins[0] if origins else (None, None, None)
        unit = relations[fact.relation].unit
        end = things[int(fact.object)].name if fact in links else shown(fact.object, unit)
        subject, label = things[fact.subject].name, relations[fact.relation].label
        citations.append(Citation(subject, label, end, source, row, sheet, tuple(origins[1:])))
    return citations


def short_names(sources: Collection[str]) -> dict[str, str]:
    """Each file's name, with as many of its folders as it takes to tell it from the others."""
    short = {source: source for source in sources}
    parts = {source: PurePath(source).parts for source in sources if PurePath(source).is_absolute()}
    endings = Counter(path[-size:] for path in parts.values() for size in range(1, len(path) + 1))
    for source, path in parts.items():
        size = next((n for n in range(1, len(path)) if endings[path[-n:]] == 1), len(path))
        short[source] = str(PurePath(*path[-size:]))
    return short


def _worded(
    reading: Reading | Written, store: FactReader, names: dict[ThingId, str]
) -> Alternative:
    result, units = reading.result, column_units(reading.plan, store.schema())
    if result.type is ValueType.THING:
        ids = [int(member) for member in result.members]
        things = store.things(ids)
        items = [Item(things[thing].name, things[thing].id) for thing in ids]
    else:
        items = [Item(shown(member, units[0])) for member in result.members]
    rows = None if result.rows is None else [list(row) for row in plain(result, store)]
    for row in rows if rows and any(map(is_clock, units)) else ():
        row[:] = [c if c is None else shown(c, unit) for c, unit in zip(row, units, strict=True)]
    wording = describe(reading.plan, store, names)
    unit = units[0] if len(units) == 1 and result.type is ValueType.NUMBER else None
    if unit and not is_clock(unit) and unit.lower() not in wording.split():
        wording += f", in {unit}"
    return Alternative(wording, round(reading.confidence, 4), items, result.columns, rows)


def _told_apart(ids: Collection[ThingId], store: FactReader) -> dict[ThingId, str]:
    """For each namesake, its name with something that the others do not share."""
    things, schema = store.things(ids), store.schema()
    groups: dict[str, list[ThingId]] = {}
    for thing in sorted(things):
        groups.setdefault(things[thing].name.casefold(), []).append(thing)
    keys = {key for kind in schema.kinds.values() for key in kind.keys}
    names = {}
    for group in (group for group in groups.values() if len(group) > 1):
        options: dict[str, dict[ThingId, str]] = {}
        options[""] = {t: schema.kinds[k].label for t in group for k in things[t].kinds[:1]}
        own = [f for thing in group for f in store.about(thing, 1) if f.subject == thing]
        # A department says more than a staff number: links and text first, and keys last.
        worded = (ValueType.THING, ValueType.TEXT)
        own.sort(
            key=lambda f: (f.relation in keys, schema.relations[f.relation].type not in worded)
        )
        for fact, cited in zip(own, cite(own, store), strict=True):
            note = f"{cited.relation}: {spelled(cited.object)}"
            if len(note) <= 60:
                options.setdefault(fact.relation, {})[fact.subject] = note
        telling = (notes for notes in options.values() if len(set(notes.values())) == len(group))
        notes = next(telling, {thing: things[thing].id for thing in group})
        names.update({thing: f"{things[thing].name} ({notes[thing]})" for thing in group})
    return names
