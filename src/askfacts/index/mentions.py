"""Turn the names that spans could be into a short list of mentions for the reader."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from askfacts.facts import Schema, Thing, ThingId, Value
from askfacts.index.candidates import Found, find_candidates
from askfacts.index.question import Candidate, Match, Question, Span, is_numeral
from askfacts.index.translations import groups_of, holds_only, key_of
from askfacts.index.vocabulary import vocabulary_of
from askfacts.store.interface import FactReader
from askfacts.text import Encoder, Token, normalise, split
from askfacts.text.language import word_set

MOST_MENTIONS = 24
_MOST_NEAR = 6  # partial and typo mentions of one span
_LEAST_SCORE = 0.1
_LONGEST_NAME = 6  # words
_NEAR = ("partial", "typo")
# Of the things of one kind that a span could be, only those of the first rank present are kept.
_RANKS: dict[Match, int] = {
    "exact": 0,
    "alias": 1,
    "key": 1,
    "translated": 2,
    "inflected": 3,
    "partial": 4,
    "typo": 5,
}


@dataclass(frozen=True, slots=True)
class Mention:
    """What the tokens from `start` up to `end` may name: things, or else a relation's values."""

    start: int
    end: int
    things: tuple[ThingId, ...]  # of one kind: namesakes, or all that a partial name fits
    kind: str | None
    relation: str | None
    values: tuple[Value, ...]
    name: str  # the stored name that fits best
    match: Match
    score: float  # 0 to 1
    same_case: bool  # typed in the stored name's letter case


class _Slot(NamedTuple):
    """One span read as one kind of thing, or as one relation's value."""

    span: Span
    kind: str | None
    relation: str | None


def find_mentions(
    store: FactReader, tokens: Sequence[Token], encoder: Encoder | None = None
) -> list[Mention]:
    """The things and text values that spans of a question may name, in order. They may overlap.

    With an encoder, Chinese words also match English categories by meaning, and everyday words
    are not taken for typos.
    """
    question = Question(tokens)
    schema = store.schema()
    found = find_candidates(store, question, encoder)
    candidates = [each for each in found.candidates if not _is_outdone(each, found)]
    wanted = [each.name.thing for each in candidates + [coded for coded, _ in found.coded]]
    things = store.things({thing for thing in wanted if thing is not None})
    candidates += [each for each, group in found.coded if _is_of(group, each, things, schema)]

    kinds = vocabulary_of(store).kinds
    candidates = [each for each in candidates if not _restates_schema(each, things, store, kinds)]
    slots = _best_of_each(candidates, things)
    scored = [
        (slot, _mention(question, found, slot, members, _is_overshadowed(slot, slots, schema)))
        for slot, members in slots.items()
        if not _is_redundant(slot, slots, schema)
    ]
    return sorted(_shortlist(scored), key=lambda each: (each.start, -each.end, -each.score))


def _is_outdone(candidate: Candidate, found: Found) -> bool:
    """Whether a near match gives way to a whole name typed in the same place, or to a label."""
    if candidate.match not in _NEAR:
        return False
    if candidate.match == "typo" and candidate.span in found.sure:
        return True
    return _is_padded(candidate.span, found) or any(s.holds(candidate.span) for s in found.sure)


def _is_padded(span: Span, found: Found) -> bool:
    """Whether it is another name and a label: "Holt novels", though one is "Holt (novel)"."""
    own = set(range(*span)) - found.in_schema
    return len(own) < span.last - span.first and any(own == set(range(*s)) for s in found.sure)


def _restates_schema(
    candidate: Candidate,
    things: Mapping[ThingId, Thing],
    store: FactReader,
    kinds: Mapping[str, list[str]],
) -> bool:
    """Whether the name is only a class or a property, or a cell that repeats its row's kind."""
    name, schema = candidate.name, store.schema()
    if name.thing is not None:
        # A subject with facts of its own is a thing, even if some relation is spelt like it.
        is_relation = things[name.thing].id in schema.relations
        return is_relation and all(step.inverse for step in store.steps([name.thing]))
    owners = schema.relations[name.relation or ""].subjects
    return any(key in owners for key in kinds.get(name.text.casefold(), ()))


def _is_of(group: str, coded: Candidate, things: Mapping[ThingId, Thing], schema: Schema) -> bool:
    """Whether a match through a code is to a country, say, rather than to an airport."""
    name = coded.name
    if name.thing is None:
        return name.relation is not None and holds_only(schema.relations[name.relation], group)
    thing = things[name.thing]
    if group in groups_of(key_of(thing.name), codes=False):
        return True
    kind = schema.kinds[thing.kinds[0]]
    naming = kind.names or kind.keys
    return thing.name == name.text and any(holds_only(schema.relations[r], group) for r in naming)


def _best_of_each(
    candidates: Sequence[Candidate], things: Mapping[ThingId, Thing]
) -> dict[_Slot, list[Candidate]]:
    slots = defaultdict(list)
    for candidate in candidates:
        name, kind = candidate.name, None
        if name.thing is not None:
            thing = things[name.thing]
            kind = thing.kinds[0]
            if candidate.match in ("exact", "alias") and _is_key(candidate, thing):
                # Any count or year could be a key as well.
                doubt = 0.7 if name.text.isdigit() and len(name.text) <= 4 else 1.0
                candidate = candidate._replace(match="key", score=candidate.score * doubt)
        slots[_Slot(candidate.span, kind, name.relation)].append(candidate)
    for slot, members in slots.items():
        best = min(map(_rank, members))
        kept = [each for each in members if _rank(each) == best]
        slots[slot] = sorted(kept, key=lambda each: (-each.score, each.name.text))
    return slots


def _rank(candidate: Candidate) -> int:
    # "Heat (1995 film)" is a namesake of "Heat", not a worse match.
    if candidate.match == "alias" and candidate.name.preferred:
        return _RANKS["exact"]
    return _RANKS[candidate.match]


def _is_key(candidate: Candidate, thing: Thing) -> bool:
    name = candidate.name
    identifies = thing.id == name.text or thing.id.endswith(f"/{name.text}")
    if name.text.isdigit():
        return not name.preferred or (identifies and thing.id != name.text)
    return identifies and not name.preferred


def _is_redundant(slot: _Slot, slots: Mapping[_Slot, list[Candidate]], schema: Schema) -> bool:
    if slot.relation is not None:
        # A thing's name is also a value of the column that names it.
        for key in schema.relations[slot.relation].subjects:
            kind, own = schema.kinds[key], slots.get(_Slot(slot.span, key, None))
            names_it = (slot.relation,) in (kind.names, kind.keys)
            if own and names_it and (own[0].match in _NEAR) <= (slots[slot][0].match in _NEAR):
                return True
    return slots[slot][0].match in (*_NEAR, "translated") and any(
        other[1:] == slot[1:] and other.span.holds(slot.span) and members[0].match != "typo"
        for other, members in slots.items()
    )


def _is_overshadowed(slot: _Slot, slots: Mapping[_Slot, list[Candidate]], schema: Schema) -> bool:
    """Whether the span is the whole name of something else. A given name is not something else."""
    naming = () if slot.kind is None else schema.kinds[slot.kind].names
    whole = [
        other.relation
        for other, members in slots.items()
        if other.span == slot.span and members[0].match in ("exact", "alias")
    ]
    return bool(whole) and set(naming).isdisjoint(whole)


def _mention(
    question: Question, found: Found, slot: _Slot, members: list[Candidate], overshadowed: bool
) -> Mention:
    best = members[0]
    score = best.score * _trust_in_edges(question, found, best)
    if best.match in _NEAR:
        fitting = {normalise(each.name.text) for each in members}
        score /= 1 + 0.15 * math.log2(len(fitting))
        content = {at for at in range(*slot.span) if not question.words[at].function}
        if slot.relation is not None and _is_sentence(best.name.text):
            score *= 0.4  # a few words of a sentence do not name it
        if content <= found.in_schema:
            score *= 0.5  # "city" is more likely the column than Kansas City
        elif len(content) == 1 and content <= found.everyday and slot.kind is not None:
            score *= 0.75
        if overshadowed:
            score *= 0.8
    elif best.match != "exact" and _is_padded(slot.span, found):
        score *= 0.5
    elif best.name.text in found.labels and question.typed(slot.span) == best.name.text:
        score *= 0.4  # a vocabulary's own "date" is less likely meant than the column
    things = sorted({each.name.thing for each in members if each.name.thing is not None})
    values = () if things else tuple(dict.fromkeys(each.name.text for each in members))
    start, end = question.token_span(slot.span)
    same_case = best.match != "translated" and any(
        _is_same_case(question.tokens[start:end], text)
        for text in {each.name.text for each in members}
    )
    return Mention(
        start,
        end,
        tuple(things),
        slot.kind,
        slot.relation,
        values,
        best.name.text,
        best.match,
        round(score, 3),
        same_case,
    )


def _is_sentence(text: str) -> bool:
    return len(text.split()) > _LONGEST_NAME / (1 + text.endswith("."))


def _trust_in_edges(question: Question, found: Found, candidate: Candidate) -> float:
    """Less than 1 if the name typed seems to go on: "Nancy Smith", "Rocky V", "KX-411"."""
    span, near = candidate.span, candidate.match in _NEAR
    trust = 1.0
    for at, link in question.neighbours(span):
        norm = question.norms[at]
        inner = span.first if at < span.first else span.last - 1
        if question.words[at].han or question.words[inner].han or at in found.in_schema:
            continue
        if link == "-" and is_numeral(norm) != is_numeral(question.norms[inner]):
            trust *= 0.4
        elif is_numeral(norm):
            is_sequel = at == span.last and (norm.isalpha() or len(norm) <= 2)
            trust *= 0.7 if is_sequel and not is_numeral(question.norms[inner]) else 1.0
        elif norm in word_set("honorifics") or is_numeral(question.norms[inner]):
            continue
        elif at in found.proper and question.is_capitalised(at) == question.is_capitalised(inner):
            # A capital typed inside the question is the surest sign.
            is_plain = at > 0 and question.is_capitalised(at)
            if near:
                trust *= 0.45 if is_plain else 0.6
            elif at not in found.named and inner in found.proper:
                trust *= 0.7 if is_plain else 0.85
    return trust


def _is_same_case(typed: Sequence[Token], name: str) -> bool:
    def case_of(text: str) -> tuple[bool, bool]:
        return text[0].isupper(), text.isupper()

    stored = [token for token in split(name) if token.kind == "word"]
    for token in typed:
        alike = [each for each in stored if each.norm == token.norm]
        alike = alike or [each for each in stored if each.norm[:1] == token.norm[:1]]
        if alike and all(case_of(each.text) != case_of(token.text) for each in alike):
            return False
    return True


def _shortlist(scored: list[tuple[_Slot, Mention]]) -> list[Mention]:
    """The best and longest, but every span's best reading before any span's fifth."""
    scored.sort(key=lambda each: (-each[1].score, each[0].kind or "", each[0].relation or ""))
    readings: dict[Span, int] = defaultdict(int)
    ranked = []
    for slot, mention in scored:
        earlier = readings[slot.span]
        if mention.score >= _LEAST_SCORE and (mention.match not in _NEAR or earlier < _MOST_NEAR):
            readings[slot.span] += 1
            length = math.log2(slot.span.last - slot.span.first)
            ranked.append((mention.score + 0.15 * length - 0.05 * earlier, mention))
    ranked.sort(key=lambda each: -each[0])
    return [mention for _, mention in ranked[:MOST_MENTIONS]]
