"""Say why a question was declined, and what can be asked instead."""

from itertools import groupby

import numpy as np

from askfacts.facts import ValueType
from askfacts.plans import Follow, Plan, Result, Things, describe
from askfacts.reader.actions import Action, Op
from askfacts.reader.atlas import Atlas, Scope
from askfacts.reader.features import KIND_SPELT, LISTED, SPELT
from askfacts.reader.judge import explained
from askfacts.reader.proposer import Proposals
from askfacts.text import text_of
from askfacts.text.language import word_set

MOST_LISTED = 12


def unplaced(proposals: Proposals) -> str:
    """Names the words that match nothing, or else the best reading, which was too doubtful."""
    clues = proposals.clues
    placed = proposals.features.pairs[:, :, [SPELT, KIND_SPELT]].max(axis=(0, 2)) > 0.8
    if not proposals.plans:
        placed |= proposals.features.pairs[:, :, LISTED].max(axis=0) > 0.7
    for span in clues.spans[: clues.first_phrase - clues.first_mention]:
        placed[span.start : span.end] = True
    if proposals.plans and all(op is not Op.PHRASE for op, _ in proposals.plans[0].actions):
        placed |= explained(proposals, proposals.plans[0]) > 0.9
    placed |= np.array([token.kind == "mark" for token in clues.tokens])
    plain = word_set("function_words") | word_set("common_words") | word_set("working_words")
    for at, token in enumerate(clues.tokens):
        two = "".join(each.norm for each in clues.tokens[at : at + 2])
        placed[at] |= token.norm in plain
        placed[at : at + 2] |= token.kind == "han" and two in plain
    runs = groupby(zip(placed, clues.tokens, strict=True), key=lambda pair: pair[0])
    words = [f'"{text_of([token for _, token in run])}"' for known, run in runs if not known]
    if words:
        why = f"nothing here matches {' or '.join(words[:4])}."
    else:
        why = "I cannot tell how the parts of that question fit together."
    return f"{why} {_on_offer(proposals)}"


def unrecorded(plan: Plan, result: Result, atlas: Atlas) -> str | None:
    """A blank is not "none": the reason, if the plan only looks up a value that is not there."""
    if result.members or not isinstance(plan, Follow):
        return None
    if result.type is ValueType.NUMBER:  # "none" is no figure
        return f"nothing is recorded for {describe(plan, atlas.store)}."
    step = plan
    while isinstance(step.source, Follow) and not step.step.inverse:
        step = step.source
    if isinstance(step.source, Things) and not step.step.inverse:
        return f"nothing is recorded for {describe(plan, atlas.store)}."
    return None


def _on_offer(proposals: Proposals) -> str:
    clues, atlas = proposals.clues, proposals.clues.atlas
    named = (at for at, m in enumerate(clues.mentions) if m.things and m.match == "exact")
    starts = (Action(Op.THING, clues.first_mention + at) for at in named)
    first = proposals.plans[0].actions[0] if proposals.plans else next(starts, None)
    if first and first.op is Op.THING:
        scope = clues.scopes[first.item - clues.first_mention]
        return f"{clues.mention(first.item).name} has: {_labels(atlas, scope)}"
    kinds = sorted(atlas.schema.kinds.values(), key=lambda kind: (kind.mediator, -kind.count))
    if len(kinds) == 1:
        return f"You can ask about: {_labels(atlas, atlas.of_kinds((kinds[0].key,)))}"
    return f"You can ask about: {_listed([kind.label for kind in kinds])}"


def _labels(atlas: Atlas, scope: Scope) -> str:
    names = {name for key in scope.kinds for name in atlas.schema.kinds[key].names}
    labels = []
    for number in sorted(step for step, share in scope.steps.items() if share > 0):
        step, after = atlas.steps[number], atlas.after[number]
        if step.inverse and after.type is ValueType.THING and after.kinds != scope.kinds:
            labels += [atlas.schema.kinds[key].label for key in after.kinds[:1]]
        elif step.relation not in names:
            labels.append(atlas.relation(number).label)
    return _listed(labels)


def _listed(labels: list[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    return ", ".join(distinct[:MOST_LISTED]) + (", …" if len(distinct) > MOST_LISTED else ".")
