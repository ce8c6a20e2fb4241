"""Settle an ambiguous answer: "the second", "the one in Legal"."""

from collections.abc import Sequence

from askfacts.dialog.graph import place_in
from askfacts.dialog.likeness import stems_of
from askfacts.dialog.utterance import PERSONAL, POSSESSIVE, Utterance
from askfacts.dialog.words import words
from askfacts.facts import ThingId, ValueType
from askfacts.plans import Plan, Things, describe
from askfacts.plans.trees import parts_of_type, swapped
from askfacts.store.interface import FactReader

_MOST_VALUES = 20  # of one relation, that are looked at to tell namesakes apart


def chosen(utterance: Utterance, choices: Sequence[Plan], store: FactReader) -> list[Plan]:
    """The choices that a reply picks out: none if it is no such reply, several if it fits them."""
    pointer = utterance.pointer.name if utterance.pointer else None
    if (
        utterance.asks
        or pointer in (*PERSONAL, *POSSESSIVE)
        or _names_another(utterance, choices, store)
    ):
        return []
    if not utterance.content:
        if (place := place_in(utterance)) is not None:
            return [choices[place]] if place < len(choices) else []
        if utterance.has("both") and not utterance.given and (merged := together(choices)):
            return [merged]
        numbers = [each.value for span in utterance.given for each in span.quantities[:1]]
        if len(numbers) == len(utterance.given) == 1 and numbers[0] in range(1, len(choices) + 1):
            return [choices[int(numbers[0] or 0) - 1]]
    profiles = [
        _profile(plan, own, store) for plan, own in zip(choices, _own(choices), strict=True)
    ]
    said = utterance.stems(utterance.content)
    negated = any(
        token.norm in words("negations")
        for token in map(utterance.tokens.__getitem__, utterance.core)
    )
    spans = [
        (
            stems_of(*(token.text for token in utterance.tokens[span.start : span.end])),
            [stems_of(mention.name) for mention in span.mentions if mention.match == "translated"],
        )
        for span in utterance.given
    ]

    def fits(profile: set[str]) -> bool:
        # A name says which is meant; the words around it ("who works in") need not be in the data.
        if spans and (pointer or said <= profile):
            return all(
                any(own and own <= profile for own in (typed, *other)) for typed, other in spans
            )
        return bool(said) and said <= profile

    fitting = [
        plan for plan, profile in zip(choices, profiles, strict=True) if fits(profile) != negated
    ]
    return fitting if len(fitting) < len(choices) else []


def together(choices: Sequence[Plan]) -> Plan | None:
    """One plan for all the namesakes, if that is all the choices differ in."""
    own = _own(choices)
    if not all(len(things) == 1 for things in own):
        return None
    ids = tuple(things[0] for things in own)
    holder = next(part for part in parts_of_type(choices[0], Things) if ids[0] in part.ids)
    return swapped(choices[0], {holder: Things((*ids, *(t for t in holder.ids if t != ids[0])))})


def _names_another(utterance: Utterance, choices: Sequence[Plan], store: FactReader) -> bool:
    """ "What about Ann?" asks anew, even if Ann is the manager of just one of the choices."""
    own = [thing for things in _own(choices) for thing in things]
    kinds = {kind for thing in store.things(own).values() for kind in thing.kinds}
    mentions = [mention for span in utterance.given for mention in span.mentions]
    others = [m for m in mentions if m.kind in kinds and set(m.things).isdisjoint(own)]
    return bool(others) and utterance.pointer is None and utterance.has("about", "opener")


def _own(choices: Sequence[Plan]) -> list[list[ThingId]]:
    """For each choice, the things that not all the others name too."""
    named = [[t for part in parts_of_type(plan, Things) for t in part.ids] for plan in choices]
    shared = set(named[0]).intersection(*named)
    return [[thing for thing in dict.fromkeys(own) if thing not in shared] for own in named]


def _profile(plan: Plan, things: Sequence[ThingId], store: FactReader) -> set[str]:
    """The words of a choice's reading, and of all that is stated of its own things."""
    schema, texts = store.schema(), [describe(plan, store)]
    for thing in store.things(things).values():
        texts += [thing.name, *(schema.kinds[kind].label for kind in thing.kinds)]
    for step in store.steps(things):
        ends = [end for _, end in store.follow(things, step, _MOST_VALUES)]
        texts.append(schema.relations[step.relation].label)
        if schema.type_after(step) is ValueType.THING:
            texts += [thing.name for thing in store.things([int(end) for end in ends]).values()]
        else:
            texts += map(str, ends)
    return stems_of(*texts)
