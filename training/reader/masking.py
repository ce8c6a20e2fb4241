"""Make an answerable question unanswerable, by hiding a relation or a name that it needs."""

from dataclasses import replace
from random import Random

from askfacts.facts import ValueType
from askfacts.reader.actions import Action, Op
from askfacts.reader.clues import Clues
from training.reader.derive import Parts

MISSING = Action(Op.MISSING)
_CONDITIONS = {Op.MATCH, Op.NOT, Op.TEST, Op.HAS, Op.BOUND}


def masked(clues: Clues, parts: Parts, random: Random) -> tuple[Clues, list[Action]] | None:
    """The clues less one thing that the plan uses, and the choices that end in declining."""
    items = [action.item for part in parts for action in part]
    relations = [r for item in items if (r := _hideable(clues, item, items))]
    names = [item for item in items if clues.first_mention <= item < clues.first_quantity]
    if relations and (not names or random.random() < 0.75):
        hidden = frozenset({random.choice(relations)})
        covered = {
            token
            for item in names
            if clues.mention(item).relation in hidden
            for token in clues.span(item)
        }
    elif names:
        hidden, covered = frozenset(), set(clues.span(random.choice(names)))
    else:
        return None
    gone = {
        item
        for item, mention in enumerate(clues.mentions, clues.first_mention)
        if mention.relation in hidden or not covered.isdisjoint(clues.span(item))
    }
    mentions = [m for i, m in enumerate(clues.mentions, clues.first_mention) if i not in gone]
    steps = {i + 1 for i, step in enumerate(clues.atlas.steps) if step.relation in hidden}
    actions = _declining(parts, gone | steps, random)
    renumbered = [Action(op, item - sum(g < item for g in gone)) for op, item in actions]
    return replace(clues, mentions=mentions, hidden=hidden), renumbered


def _hideable(clues: Clues, item: int, items: list[int]) -> str | None:
    """The item's relation, if nothing else in the schema would obviously stand in for it."""
    atlas = clues.atlas
    if 0 < item < clues.first_kind:
        relation = atlas.relation(item - 1)
    elif clues.first_mention <= item < clues.first_quantity and clues.mention(item).relation:
        relation = atlas.schema.relations[clues.mention(item).relation]
    else:
        return None
    kinds = atlas.schema.kinds
    if any(relation.key in kind.names + kind.keys for kind in kinds.values()):
        return None
    if relation.type is ValueType.THING and any(kinds[k].mediator for k in relation.subjects):
        return None
    return relation.key


def _declining(parts: Parts, gone: set[int], random: Random) -> list[Action]:
    """Stop where the hidden item was needed or, if it was only a condition, at the very end."""
    actions: list[Action] = []
    for part in parts:
        lost = next((i for i, action in enumerate(part) if action.item in gone), None)
        if lost is None:
            actions += part
        elif part[0].op not in _CONDITIONS or (lost and random.random() < 0.6):
            return [*actions, *part[:lost], MISSING]
    return [*actions[:-1], MISSING]
