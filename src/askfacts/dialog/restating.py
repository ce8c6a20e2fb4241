"""Turns that say outright what they lean on, and so can be put in full with no prediction."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from askfacts.dialog.history import Frame, Referent, Role, Spoken
from askfacts.dialog.likeness import Likeness, stems_of
from askfacts.dialog.remembering import MOST_TURNS
from askfacts.dialog.swaps import only_gives, swaps
from askfacts.dialog.utterance import Utterance
from askfacts.dialog.words import form, pattern, words
from askfacts.facts import Period, ThingId, Undecided, ValueType
from askfacts.plans import Compare, Executor, Follow, Plan
from askfacts.plans.trees import parts_of_type
from askfacts.reader.reading import MIN_CONFIDENCE

_YEARS_BACK = 3  # turns
_YEAR = re.compile(r"(1[5-9]\d\d|20\d\d)(-\d\d.*)?")  # alone, or opening an ISO date


class Return(NamedTuple):
    """A thing that a turn puts in focus before it asks, and the question that is left."""

    thing: ThingId | None  # None if the question names it
    rest: str  # empty if what is meant is no longer remembered


def named_first(utterance: Utterance, history: Sequence[Spoken]) -> Return | None:
    """ "Back to Chai: who supplies it?", "what about Chai, who supplies it?"."""
    span, pointer = next(iter(utterance.given), None), utterance.pointer
    if span is None or not (rest := utterance.after(span.end)):
        return None
    is_set_off = utterance.tokens[span.end].kind == "mark" and pointer and pointer.start > span.end
    cue = utterance.opening("back")
    if is_set_off and not cue and not _only_asks_again(utterance):
        cue = utterance.opening("about")
    if not (cue and 0 <= span.start - cue.end < 3):
        return None
    named = [mention.things for mention in span.mentions if mention.things]
    earlier = {t for said in history for _, each in said.referents for t in each.things}
    meant = [thing for things in named for thing in things if thing in earlier]
    meant = meant or [thing for things in named[:1] for thing in things]
    return Return(meant[0], rest) if len(meant) == 1 else None


def _only_asks_again(utterance: Utterance) -> bool:
    """As "give me the answer for that" does."""
    return utterance.stems(utterance.content) <= stems_of(*words("any_thing"))


def recalled(utterance: Utterance, history: Sequence[Spoken], likeness: Likeness) -> Return | None:
    """Talk of the conversation itself: "the book we began with", "that city you mentioned"."""
    found = pattern(utterance.language, "recall").search(utterance.text) if history else None
    if found is None:
        return None
    groups = {name for name, text in found.groupdict().items() if text}
    is_first = any(name.startswith("first") for name in groups)
    noun = stems_of(found["noun"]) - stems_of(*words("any_thing"), *words("any_person"))
    roles = (Role.ANSWER,) if "told" in groups else (Role.NAMED,)
    spoken: list[Referent] = [
        each
        for said in (history if is_first else reversed(history))
        for role, each in said.referents
        if role in roles and len(each.things) == each.size == 1
    ]
    called = [each for each in spoken if noun & likeness.nature(each).stems]
    is_kind = any(
        utterance.is_kind_word(at) for at in utterance.content if utterance.stems([at]) <= noun
    )
    meant = called if is_kind else called or spoken
    before, after = utterance.text[: found.start()], utterance.text[found.end() :]
    if not meant or (is_first and len(history) >= MOST_TURNS):
        return Return(None, "")
    if utterance.has("about") and not utterance.asks and _is_last(utterance, found.end()):
        return Return(None, before + meant[0].name[:80] + after)  # the last question, of that thing
    aside = re.match(r"\s*[,:，：-]\s*", after)
    if (
        aside
        and utterance.pointer
        and utterance.tokens[utterance.pointer.start].start >= found.end()
    ):
        rest = after[aside.end() :]
    else:
        rest = before + form(utterance.language, "recalled", noun=found["noun"]) + after
    return Return(meant[0].things[0], rest)


def _is_last(utterance: Utterance, end: int) -> bool:
    return all(utterance.tokens[at].start < end for at in utterance.core)


def without_same(utterance: Utterance) -> str | None:
    """A swap keeps all else anyway: "and Lyon, for the same month?"."""
    found = pattern(utterance.language, "unchanged").search(utterance.text)
    if found is None or utterance.asks or not utterance.given:
        return None
    is_last = utterance.tokens[utterance.given[-1].end - 1].end <= found.start()
    return utterance.text[: found.start()] + utterance.text[found.end() :] if is_last else None


def with_year(utterance: Utterance, history: Sequence[Spoken]) -> str | None:
    """ "What did she write that year?" points twice, so the year is written out."""
    found = pattern(utterance.language, "same_year").search(utterance.text)
    if found is None or not (utterance.asks or utterance.content):
        return None
    for said in reversed(history[-_YEARS_BACK:]):
        if years := _years(said):
            if not said.turn.answered or len(years) > 1:
                return None
            year = form(utterance.language, "year", x=years.pop())
            return utterance.text[: found.start()] + year + utterance.text[found.end() :]
    return None


def lacks_year(utterance: Utterance) -> bool:
    """Whether "that year" is still there beside a pronoun. The reader would pass over it."""
    found, pointer = (
        pattern(utterance.language, "same_year").search(utterance.text),
        utterance.pointer,
    )
    if found is None or pointer is None:
        return False
    return not found.start() <= utterance.tokens[pointer.start].start < found.end()


def _years(said: Spoken) -> set[str]:
    """That of a turn's answer, or else those that it asked about."""
    values = [
        each.members[0]
        for role, each in said.referents
        if role is Role.ANSWER and each.size == 1 and not each.things
        if each.type is ValueType.DATE or isinstance(each.plan, Follow)  # not a count
    ]
    asked = [
        test.operand for test in parts_of_type(said.turn.plan, Compare) if test.comparison == "="
    ]
    for own in (values, asked):
        texts = [each.start if isinstance(each, Period) else each for each in own]
        found = [_YEAR.fullmatch(str(text)) for text in texts if isinstance(text, str | int)]
        if years := {match[1] for match in found if match}:
            return years
    return set()


def with_answer(utterance: Utterance, last: Spoken) -> str | None:
    """In "is Chang one too?", "one" is what Chai was just said to be."""
    end, tokens = utterance.core[-1] if utterance.core else 0, utterance.tokens
    names = [span for span in utterance.given if span.mentions and span.end == end]
    if not (names and utterance.asks and tokens[end].norm in words("ones") and last.turn.answered):
        return None
    answers = [each for role, each in last.referents if role is Role.ANSWER and each.size == 1]
    if not answers or answers[0].type not in (ValueType.TEXT, ValueType.THING):
        return None
    return f"{utterance.text[: tokens[end].start]}{answers[0].name[:80]}?"


def asked_again(
    utterance: Utterance, last: Spoken, likeness: Likeness, executor: Executor
) -> str | None:
    """The last question's words around a new name, where its plan will not do for that name."""
    turn, frame, pointer = last.turn, last.turn.frame, utterance.pointer
    if frame is None or len(utterance.given) != 1 or utterance.asks or utterance.has("only"):
        return None
    (span,), tokens = utterance.given, utterance.tokens
    if not (span.mentions and only_gives(utterance, turn, likeness.atlas)):
        return None
    if pointer and not (pointer.name == "that" and pointer.end > utterance.core[-1]):
        return None
    edits = [each for each in swaps(utterance, last, None, likeness.atlas) if each.same_kind]
    if any(each.old != frame.subject for each in edits):
        return None  # the name may be meant for another place
    if edits and max(turn.sureness, turn.read) >= MIN_CONFIDENCE:
        if not _is_blank(edits[0].plans[0], executor):
            return None
    elif not (edits or _takes_the_place(utterance, last, frame)):
        return None
    name = utterance.text[tokens[span.start].start : tokens[span.end - 1].end]
    return frame.before + name + frame.after


def _is_blank(plan: Plan, executor: Executor) -> bool:
    """The new thing may have under another relation what the old one had under this."""
    try:
        return isinstance(plan, Follow) and not executor.run(plan).members
    except Undecided:
        return False


def _takes_the_place(utterance: Utterance, last: Spoken, frame: Frame) -> bool:
    """Whether the one name that is given corrects the last subject, or is another of its kind."""
    (span,) = utterance.given
    if not span.mentions[0].things:
        return False
    if any(token.norm in words("corrections") for token in utterance.tokens[: span.start]):
        return True
    kinds = {k for _, each in last.referents if each.plan == frame.subject for k in each.kinds}
    lead = utterance.lead(span.start)
    adds = lead in words("prepositions") and frame.before.lower().split()[-1:] != [lead]
    return span.mentions[0].kind in kinds and not adds
