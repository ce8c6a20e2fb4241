"""What is kept of a turn, and for how long."""

from collections.abc import Sequence

from askfacts.dialog.choosing import together
from askfacts.dialog.history import Spoken, Turn
from askfacts.dialog.intents import Intent, Move
from askfacts.dialog.swaps import leads_in
from askfacts.dialog.trials import Trial
from askfacts.dialog.utterance import Utterance
from askfacts.plans import Plan, Things
from askfacts.plans.trees import parts, parts_of_type
from askfacts.reader import Verdict

MOST_TURNS = 8
MOST_STEMS = 30
MOST_PARTS = 400  # of one plan
LONGEST_WORD = 40
# A declined turn's best reading is kept if this likely, so that what builds on it is declined.
LEAST_GUESS = 0.25


def kept(history: list[Spoken]) -> list[Spoken]:
    """The last turns, and the one that opened the present topic."""
    recent = history[-(MOST_TURNS - 1) :]
    if len(history) <= MOST_TURNS or any(said.turn.opens for said in recent):
        return history[-MOST_TURNS:]
    return [said for said in history if said.turn.opens][-1:] + recent


def remembered(
    utterance: Utterance,
    best: Trial | None,
    confidence: float,
    verdict: Verdict,
    history: Sequence[Spoken],
) -> Turn | None:
    """None for a turn that named nothing in the memory: the next carries on from before it."""
    if best and verdict.status == "ambiguous":
        choices = tuple(reading.plan for reading in verdict.readings)
        sure = min(sum(reading.confidence for reading in verdict.readings), 1)
        is_one_reading = len(best.plans) > 1  # of a name that fits several things
        plan = (together(choices) if is_one_reading else None) or choices[0]
        return turn_of(utterance, best.intent, plan, sure, False, history, choices)
    if best and verdict.status == "answered":
        # An edit is as sure as the plan it edits, so that a run of them does not wear out.
        sure = best.confidence if best.intent.plans else confidence
        return turn_of(utterance, best.intent, best.plans[0], sure, True, history)
    if best and confidence >= LEAST_GUESS:
        return turn_of(utterance, best.intent, best.plans[0], confidence, False, history)
    if any(span.mentions for span in utterance.given) or utterance.names_a_kind:
        return turn_of(utterance, Intent(Move.NEW), None, 0.0, False, history)
    return None


def turn_of(
    utterance: Utterance,
    intent: Intent,
    plan: Plan | None,
    confidence: float,
    answered: bool,
    history: Sequence[Spoken],
    choices: tuple[Plan, ...] = (),
) -> Turn:
    if plan is not None and sum(1 for _ in parts(plan)) > MOST_PARTS:
        plan, answered = None, False
    edited = intent.edited.turn if intent.edited else None
    said = sorted(utterance.stems(range(len(utterance.tokens))))
    stems = list(dict.fromkeys([*said, *(edited.stems if edited else ())]))
    named: list[Things] = []
    leads = {}
    if plan is None or not answered:
        mentions = [span.mentions[0] for span in utterance.given if span.mentions]
        named = [Things(mention.things) for mention in mentions if len(mention.things) == 1][:2]
    if plan is not None:
        constants = set(parts(plan))
        leads = {old: word for old, word in (edited.leads if edited else ()) if old in constants}
        for constant, word in leads_in(utterance, plan).items():
            gone = [w for old, w in (edited.leads if edited else ()) if old not in constants]
            leads[constant] = word or "".join(gone[:1])
    named += _pair(plan, intent, utterance, history)
    earlier = {
        t for each in history[-2:] for _, own in each.referents if own.size == 1 for t in own.things
    }
    own = {thing for part in parts_of_type((plan, *named), Things) for thing in part.ids}
    focus = None
    if intent.node:
        about = intent.node.referent
        focus = Things(tuple(about.things)) if about.size == 1 else about.plan
    return Turn(
        tuple(symbol[:LONGEST_WORD] for symbol in utterance.symbols),
        tuple(stem[:LONGEST_WORD] for stem in stems[:MOST_STEMS]),
        plan,
        round(confidence, 4),
        answered,
        (intent.move is Move.NEW and own.isdisjoint(earlier)) or not history,
        tuple(named),
        tuple((constant, word[:LONGEST_WORD]) for constant, word in leads.items()),
        choices,
        focus,
    )


def _pair(
    plan: Plan | None, intent: Intent, utterance: Utterance, history: Sequence[Spoken]
) -> list[Things]:
    """Two things of a kind that were named one after the other can be spoken of together."""
    if not history or intent.move not in (Move.SWAP, Move.NEW):
        return []
    last = intent.edited or history[-1]
    before, after = (set(parts_of_type(each, Things)) for each in (last.turn.plan, plan))
    old, new = ([t for part in own for t in part.ids] for own in (before - after, after - before))
    if not len(old) == len(new) == 1:
        return []
    kinds = {kind for _, each in last.referents if each.things == old for kind in each.kinds}
    is_alike = any(m.kind in kinds and new[0] in m.things for m in utterance.clues.mentions)
    return [Things((*old, *new))] if is_alike or intent.move is Move.SWAP else []
