"""What is kept of a turn, and for how long."""

from collections.abc import Sequence
from dataclasses import replace

from askfacts.dialog.choosing import together
from askfacts.dialog.history import Frame, Referent, Spoken, Turn
from askfacts.dialog.intents import Intent, Move
from askfacts.dialog.rewriting import Rewriter
from askfacts.dialog.swaps import leads_in
from askfacts.dialog.trials import Trial
from askfacts.dialog.utterance import Utterance
from askfacts.index import Mention
from askfacts.plans import Compare, Plan, Things
from askfacts.plans.trees import parts, parts_of_type
from askfacts.reader import Verdict

MOST_TURNS = 8
MOST_STEMS = 30
MOST_PARTS = 400  # of one plan
LONGEST_WORD = 40
LONGEST_FRAME = 200  # characters
_CLEAR_NAME = 0.8
# A declined turn's best reading is kept if this likely, so that the next turn can build on it.
LEAST_GUESS = 0.25
# Part of the reader's doubt is that there may be no answer, and to build on one says that there is.
PRESUPPOSED = 2.0  # a factor on the odds of the reader's guess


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
    rewriter: Rewriter | None = None,
) -> Turn | None:
    """None for a turn that named nothing in the memory: the next carries on from before it."""
    turn = _outcome(utterance, best, confidence, verdict, history)
    if turn is None or rewriter is None:
        return turn
    intent = best.intent if best else Intent(Move.NEW)
    is_read = best and intent.move is Move.ABOUT and len(best.plans) == 1
    read = round(best.confidence, 4) if best and is_read else 0.0
    return replace(turn, frame=_frame(utterance, intent, turn, rewriter), read=read)


def _frame(utterance: Utterance, intent: Intent, turn: Turn, rewriter: Rewriter) -> Frame | None:
    frame = None
    if intent.move is Move.ABOUT and intent.node and (around := rewriter.frame(intent.node)):
        frame = Frame(*around, _as_focus(intent.node.referent))
    elif intent.move is Move.SWAP and intent.edited and (old := intent.edited.turn.frame):
        new = _subjects(turn.plan) - _subjects(intent.edited.turn.plan)
        if intent.replaced == old.subject and len(utterance.given) == len(new) == 1:
            frame = replace(old, subject=new.pop())
    elif intent.move is Move.NEW and not utterance.dangles:
        own = _subjects((turn.plan, *turn.named))
        used = [
            (span, subject)
            for span in utterance.given
            for subject in sorted(own, key=repr)
            if any(_is_named(subject, mention) for mention in span.mentions)
        ]
        if len({span.start for span, _ in used}) == 1:
            (span, subject), text, tokens = used[0], utterance.text, utterance.tokens
            start, end = tokens[span.start].start, tokens[span.end - 1].end
            frame = Frame(text[:start], text[end:], subject)
    return frame if frame and len(frame.before + frame.after) <= LONGEST_FRAME else None


def _subjects(plans: object) -> set[Things | str]:
    texts = (test.operand for test in parts_of_type(plans, Compare))
    return {*parts_of_type(plans, Things), *(text for text in texts if isinstance(text, str))}


def _is_named(subject: Things | str, mention: Mention) -> bool:
    if isinstance(subject, str):
        return subject in mention.values
    return set(subject.ids) <= set(mention.things)


def _as_focus(about: Referent) -> Plan:
    return Things(tuple(about.things)) if about.size == 1 else about.plan


def _outcome(
    utterance: Utterance,
    best: Trial | None,
    confidence: float,
    verdict: Verdict,
    history: Sequence[Spoken],
) -> Turn | None:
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
        # An edit has had this already, and a word that matches nothing leaves the doubt whole.
        if utterance.is_in_schema and not best.intent.plans:
            confidence = min(
                confidence * PRESUPPOSED / (1 + (PRESUPPOSED - 1) * best.confidence), 1
            )
        return turn_of(utterance, best.intent, best.plans[0], confidence, False, history)
    if best and best.intent.move in (Move.ABOUT, Move.NARROW) and utterance.chooses:
        return turn_of(utterance, best.intent, None, 0.0, False, history)
    if _names(utterance) or utterance.names_a_kind:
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
        named = [Things(each.things) for each in _names(utterance) if len(each.things) == 1][:2]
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
    focus = _as_focus(intent.node.referent) if intent.node else None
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


def _names(utterance: Utterance) -> list[Mention]:
    """A turn that has a pronoun for its subject may well name nothing, so it must do so clearly."""
    mentions = [span.mentions[0] for span in utterance.given if span.mentions]
    return [m for m in mentions if m.same_case or m.score >= _CLEAR_NAME or not utterance.pointer]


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
