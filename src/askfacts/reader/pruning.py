"""Settle what the mentions of one question say about one another."""

from collections.abc import Sequence
from dataclasses import replace

from askfacts.facts import Node, Step
from askfacts.index import Mention
from askfacts.store.interface import FactReader
from askfacts.text import Quantity, Token

MOST_OWNERS = 200


def without_units(
    mentions: Sequence[Mention], quantities: Sequence[Quantity], tokens: Sequence[Token]
) -> list[Mention]:
    """The K of "3000 K" names nothing."""
    units = {(q.end, q.end + 1, q.unit) for q in quantities}
    return [m for m in mentions if (m.start, m.end, tokens[m.start].text) not in units]


def with_glosses(
    mentions: Sequence[Mention], tokens: Sequence[Token], store: FactReader
) -> list[Mention]:
    """In "Moss Inc (MSI)" both parts name one thing, so they become one mention."""

    def owners(mention: Mention) -> set[Node]:
        if not mention.relation:
            return set(mention.things)
        pairs = store.follow(mention.values, Step(mention.relation, True), MOST_OWNERS)
        return {owner for _, owner in pairs}

    merged = list(mentions)
    for gloss in sorted(mentions, key=lambda mention: -mention.score):
        if gloss not in merged or gloss.start < 2 or gloss.end == len(tokens):
            continue
        if (tokens[gloss.start - 1].norm, tokens[gloss.end].norm) != ("(", ")"):
            continue
        meant = owners(gloss)
        before = [m for m in merged if m.end == gloss.start - 1 and meant & owners(m)]
        if before:
            first = min(before, key=lambda mention: mention.start)
            narrower = gloss if len(meant) <= len(owners(first)) else first
            if len(owners(narrower)) == 1:
                whole = replace(narrower, start=first.start, end=gloss.end + 1)
                merged = [m for m in merged if m.end <= whole.start or m.start >= whole.end]
                merged.append(whole)
    return sorted(merged, key=lambda mention: (mention.start, -mention.end, -mention.score))
