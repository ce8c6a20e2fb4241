"""Grammar that settles which way a link runs: "Ada's tutor" against "whose tutor is Ada"."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from askfacts.reader.actions import Action, Op
from askfacts.reader.clues import Clues
from askfacts.reader.traits import voice_of
from askfacts.text import split
from askfacts.text.language import LANGUAGES, language
from askfacts.text.words import singular


class Possessive(NamedTuple):
    """What the wording says of the steps that leave a name."""

    step: int  # the first
    links: tuple[int, ...]  # all of them, each as its relation's forward step


@cache
def _forms(name: str) -> list[re.Pattern[str]]:
    return [re.compile(language(code)["possessives"][name]) for code in LANGUAGES]


def possessive_of(clues: Clues, item: int) -> Possessive | None:
    """For a named thing that stands in such a phrase with a link's own label, if it is a noun."""
    atlas, name = clues.atlas, clues.span(item)
    words = [singular(token.norm) if len(token.norm) > 3 else token.norm for token in clues.tokens]
    marked = [*words[: name.start], "NAME", *words[name.stop :]]
    text = f" {' '.join(marked)} "
    labels = {
        " ".join(singular(token.norm) for token in split(relation.label)): step
        for step, relation in enumerate(atlas.relations)
        if atlas.reverse[step] >= 0 and voice_of(relation.label) == "noun"
    }
    spelt = sorted((label for label in labels if f" {label} " in text), key=len, reverse=True)
    if not spelt:
        return None
    pattern = re.compile(f"(?<= )(?:{'|'.join(map(re.escape, spelt))})(?= )")
    text = pattern.sub(lambda match: f"LINK{labels[match[0]]}", text)
    for form in ("owned", "owner"):
        for match in filter(None, (each.search(text) for each in _forms(form))):
            step = int(next(number for number in match.groups() if number))
            links = tuple(map(int, re.findall(r"LINK(\d+)", match[0])))
            return Possessive(step if form == "owner" else atlas.reverse[step], links)
    return None


def departures(clues: Clues, actions: Sequence[Action]) -> Iterator[tuple[int, int]]:
    """Each named thing of a plan, as its item, with the step by which the plan leaves it."""
    for at, (op, item) in enumerate(actions):
        if op not in (Op.THING, Op.MATCH) or not clues.mention(item).things:
            continue
        if op is Op.THING:
            rest = actions[at + 1 : at + 3]
            if first := next((a for a in rest if a.op in (Op.FOLLOW, Op.STEP)), None):
                yield item, first.item - 1
            continue
        end = next(i for i in range(at + 1, len(actions)) if actions[i].op is not Op.STEP)
        if end > at + 1:
            yield item, clues.atlas.reverse[actions[end - 1].item - 1]
