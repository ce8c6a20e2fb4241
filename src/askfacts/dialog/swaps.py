"""Ask an earlier question again with another name, value, number or date."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple, cast

from askfacts.dialog.graph import Node
from askfacts.dialog.history import Role, Spoken, Turn, spine
from askfacts.dialog.likeness import stems_of
from askfacts.dialog.utterance import FRAMING, Given, Utterance
from askfacts.dialog.words import words
from askfacts.facts import Period, Step, ThingId, Value, ValueType
from askfacts.index import Mention
from askfacts.plans import Attribute, Between, Compare, Either, Plan, Things, Top, ValidAt
from askfacts.plans.trees import parts, parts_of_type, swapped
from askfacts.reader.amounts import operand_of
from askfacts.reader.atlas import Atlas
from askfacts.reader.conditions import equal_to
from askfacts.reader.namesakes import MOST_CHOICES
from askfacts.text import Quantity
from askfacts.text.periods import whole_year

_MOST_SWAPS = 4


class Swap(NamedTuple):
    plans: tuple[Plan, ...]  # one for each namesake of the new name
    old: object
    same_lead: float
    same_kind: float
    score: float


class _Change(NamedTuple):
    part: object
    new: Sequence[object]
    old: Things | Value | Period
    same_kind: bool = True
    score: float = 1.0


def swaps(utterance: Utterance, said: Spoken, picked: Node | None, atlas: Atlas) -> list[Swap]:
    """Every way to place all that the turn gives, provided that it says nothing else."""
    turn, plan = said.turn, said.turn.plan
    if plan is None or utterance.asks or not only_gives(utterance, turn, atlas):
        return []
    if utterance.seeks_a_value:
        return []
    if picked:
        places = _for_things(plan, picked.referent.things, 1.0, atlas)
        return [_swap(plan, [each], 0) for each in places if each.same_kind]
    if utterance.has("year_before", "year_after"):
        years = _for_year(plan, 1 if utterance.has("year_after") else -1)
        return [_swap(plan, [change], 0) for change in years]
    if (pointer := utterance.pointer) and pointer.name not in ("ones", "those", "then"):
        # After the name, "that" can only be the name itself: "no, I meant Chang, try that".
        repeats = pointer.name == "that" and pointer.end > utterance.core[-1]
        if not (repeats and utterance.has("about")):
            return []
    given, leads = utterance.given, dict(turn.leads)
    options = [list(_changes(plan, span, utterance, leads, atlas)) for span in given]
    if len(given) == 1 and not options[0]:
        options = [list(_for_described(said, given[0]))]
    found = []
    for changes in islice(product(*options), 64) if given else ():
        if (merged := _merged(changes)) is not None:
            pairs = [
                (utterance.lead(s.start), leads.get(c.old))
                for s, c in zip(given, changes, strict=True)
            ]
            alike = [1 if new == old else -1 for new, old in pairs if new and old is not None]
            found.append(_swap(plan, merged, min(alike, default=0)))
    found += [_swap(plan, [change], 0) for change in _for_range(plan, given, atlas)]
    found.sort(key=lambda swap: (-swap.same_kind, -swap.same_lead, -swap.score))
    return list({swap.plans: swap for swap in reversed(found[:_MOST_SWAPS])}.values())


def leads_in(utterance: Utterance, plan: Plan) -> dict[Things | Value | Period, str]:
    """The word that stood before each of the plan's constants."""
    constants, leads = set(parts(plan)), {}
    for span in utterance.given:
        readings: list[Things | Value | Period | None] = []
        for mention in span.mentions:
            readings += [
                Things(mention.things),
                *(Things((t,)) for t in mention.things[:MOST_CHOICES]),
            ]
            readings += mention.values
        readings += [
            each for quantity in span.quantities for each in (quantity.value, quantity.period)
        ]
        for each in readings:
            if each is not None and each in constants:
                leads[each] = utterance.lead(span.start)
    return leads


def only_gives(utterance: Utterance, turn: Turn, atlas: Atlas) -> bool:
    """Whether each other word was in the earlier question, or only says what the name is."""
    schema, known = atlas.schema, {*turn.stems, *stems_of(*words("any_thing"))}
    for mention in (mention for span in utterance.given for mention in span.mentions):
        if mention.kind in schema.kinds or mention.relation:
            entry = schema.relations[mention.relation] if mention.relation else None
            known |= stems_of((entry or schema.kinds[str(mention.kind)]).label)
    known |= stems_of(*(schema.relations[s.relation].label for s in parts_of_type(turn.plan, Step)))
    harmless = {*FRAMING, "ones", "those", "then", "back", "another", "former", "latter", "last"}
    harmless |= {"year_before", "year_after", "that"}
    cued = [at for cue in utterance.cues if cue.name not in harmless for at in range(*cue[:2])]
    return utterance.stems([*utterance.content, *cued]) <= known


def _changes(
    plan: Plan,
    span: Given,
    utterance: Utterance,
    leads: dict[Things | Value | Period, str],
    atlas: Atlas,
) -> Iterator[_Change]:
    for mention in span.mentions:
        if mention.things:
            yield from _for_things(plan, mention.things, mention.score, atlas)
        else:
            yield from _for_value(plan, mention, atlas)
    lead = utterance.lead(span.start)
    for quantity in span.quantities[:2]:
        for change in _for_quantity(plan, quantity, atlas):
            # "Before 1997", then "and in 1998?", changes the comparison too.
            is_bound = isinstance(change.part, Compare) and change.part.comparison != "="
            if not (is_bound and lead and lead != leads.get(change.old)):
                yield change


def _for_things(
    plan: Plan, things: Sequence[ThingId], score: float, atlas: Atlas
) -> Iterator[_Change]:
    def kinds(ids: Sequence[ThingId]) -> set[str]:
        return {kind for thing in atlas.store.things(ids).values() for kind in thing.kinds}

    things = things[:MOST_CHOICES]
    for old in dict.fromkeys(parts_of_type(plan, Things)):
        alike = not kinds(old.ids[:3]).isdisjoint(kinds(things))
        # In a graph, things of different types may still have the relation that was asked for.
        used = {step.relation for step in parts_of_type(plan, Step)}
        shared = atlas.store.steps(things).keys() & atlas.store.steps(old.ids[:3]).keys()
        fits = any(step.relation in used for step in shared)
        if alike or fits:
            yield _Change(old, [Things((thing,)) for thing in things], old, alike and fits, score)


def _for_described(said: Spoken, span: Given) -> Iterator[_Change]:
    """A name in place of a description: "the price of the cheapest product", "and of Chai?"."""
    for role, each in said.referents:
        for mention in span.mentions if role is Role.SUBJECT and each.size == 1 else ():
            if mention.kind in each.kinds and each.plan in spine(said.turn.plan or each.plan):
                new = [Things((thing,)) for thing in mention.things[:MOST_CHOICES]]
                yield _Change(each.plan, new, each.name, True, mention.score)


def _for_value(plan: Plan, mention: Mention, atlas: Atlas) -> Iterator[_Change]:
    relations = atlas.schema.relations
    for test in dict.fromkeys(parts_of_type(plan, Compare)):
        if isinstance(test.operand, str) and isinstance(test.measure, Attribute):
            path = test.measure.path
            same = bool(path) and path[-1].relation == mention.relation
            labels = [
                relations[key].label
                for key in (str(mention.relation), *(s.relation for s in path[-1:]))
            ]
            if same or (path and not stems_of(labels[0]).isdisjoint(stems_of(labels[1]))):
                yield _Change(test, [equal_to(mention, path)], test.operand, same, mention.score)


def _for_quantity(plan: Plan, quantity: Quantity, atlas: Atlas) -> Iterator[_Change]:
    for part in dict.fromkeys(parts(plan)):
        match part:
            case Compare(operand=int() | float() | Period() as old) if not isinstance(old, bool):
                new = _operand(quantity, part, old, atlas)
                if new is not None and not quantity.ordinal:
                    alike = _is_time(old) == (quantity.period is not None)
                    yield _Change(part, [replace(part, operand=new)], old, alike)
            case ValidAt(period=period) if quantity.period:
                yield _Change(part, [replace(part, period=quantity.period)], period or "")
            case Top(k=int(k), only_last=False) if k > 1 and not quantity.period:
                if isinstance(quantity.value, int) and quantity.value > 0 and not quantity.ordinal:
                    yield _Change(part, [replace(part, k=quantity.value)], k)


def _for_range(plan: Plan, given: Sequence[Given], atlas: Atlas) -> Iterator[_Change]:
    if len(given) == 2 and all(span.quantities for span in given):
        for part in parts_of_type(plan, Between):
            low, high = (_operand(span.quantities[0], part, part.low, atlas) for span in given)
            if low is not None and high is not None:
                yield _Change(part, [replace(part, low=low, high=high)], part.low)


def _for_year(plan: Plan, years: int) -> Iterator[_Change]:
    for test in dict.fromkeys(parts_of_type(plan, Compare)):
        old = test.operand
        if isinstance(old, Period) and old == whole_year(int(old.start[:4])):
            yield _Change(
                test, [replace(test, operand=whole_year(int(old.start[:4]) + years))], old
            )
        elif isinstance(old, int) and _is_time(old):
            yield _Change(test, [replace(test, operand=old + years)], old)


def _operand(
    quantity: Quantity, test: Compare | Between, old: Value | Period, atlas: Atlas
) -> Value | Period | None:
    path = test.measure.path if isinstance(test.measure, Attribute) else ()
    if not path:
        return quantity.period if isinstance(old, Period) else quantity.value
    relation = atlas.schema.relations[path[-1].relation]
    is_date = relation.type is ValueType.DATE
    return operand_of(quantity, relation.type if is_date else ValueType.NUMBER, relation)


def _is_time(value: object) -> bool:
    return isinstance(value, Period) or (isinstance(value, int) and 1000 <= value < 2200)


def _merged(changes: Sequence[_Change]) -> list[_Change] | None:
    """Two names for one place stand there together: "and Chai and Chang?"."""
    merged: dict[object, _Change] = {}
    for change in changes:
        if (earlier := merged.get(change.part)) is not None:
            both = [*earlier.new, *change.new]
            if len(both) != 2:
                return None
            if all(isinstance(each, Compare) and each.comparison == "=" for each in both):
                change = change._replace(new=[Either(*cast(list[Compare], both))])
            elif isinstance(change.part, Things):
                ids = (thing for each in parts_of_type(tuple(both), Things) for thing in each.ids)
                change = change._replace(new=[Things(tuple(ids))])
            else:
                return None
        merged[change.part] = change
    return list(merged.values())


def _swap(plan: Plan, changes: Sequence[_Change], same_lead: float) -> Swap:
    plans = []
    for new in islice(product(*(change.new for change in changes)), MOST_CHOICES):
        changed = plan
        # A ranking holds the other parts, so it is changed first.
        pairs = zip(changes, new, strict=True)
        together = {change.part: part for change, part in pairs}
        for outer in (True, False):
            changed = swapped(
                changed, {k: v for k, v in together.items() if isinstance(k, Top) is outer}
            )
        plans.append(changed)
    same_kind = all(change.same_kind for change in changes)
    return Swap(tuple(plans), changes[0].old, same_lead, same_kind, min(c.score for c in changes))
