"""The network's view of a question: its tokens, its items, and how each pair of them match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import Kind, Schema, Step, ValueType
from askfacts.index.translations import holds_only
from askfacts.reader.actions import Action, Options
from askfacts.reader.amounts import operand_of
from askfacts.reader.atlas import Atlas
from askfacts.reader.clues import Clues
from askfacts.reader.concepts import ASKS, BACK, HIGH, IS, LOW, OTHER
from askfacts.reader.glossary import (
    CONTEXT,
    EXACT,
    EXAMPLES,
    PHRASE,
    SPELLING,
    STEM,
    WORD,
    Floats,
    Glossary,
    Matches,
    Meanings,
)
from askfacts.reader.traits import has_unit, holds_years, schema_traits, span_traits
from askfacts.text import Quantity, is_function_word
from askfacts.text.clocks import clock_count, is_clock
from askfacts.text.yearless import MONTH_NUMBER, YEARLESS

# The columns of `Features.pairs`. The first EXPLAINING say how far choosing the item accounts
# for the token.
IN_SPAN, SPELT, MEANT, BEST_MEANT, KIND_SPELT, KIND_MEANT, LISTED, KIND_LISTED = range(8)
EXPLAINING = 8
_OWN = slice(8, 12)  # the glossary's exact, stem, word and context
_BEST_IN_CONTEXT, _KIND_IN_CONTEXT, _LIKE_EXAMPLES, _ARRIVES = range(12, 16)
# Spelt, meant, listed and arrives: one and two steps on.
_AHEAD, _FURTHER = slice(16, 20), slice(20, 24)
_BEFORE_SPAN, _AFTER_SPAN = 24, 25
# What the lexicon says: the token names this step or its reverse, or means a high or low value.
NAMES, NAMES_REVERSE, MORE, LESS, NAMES_OTHER, _WHOLE_LABEL = range(26, 32)
PAIR_WIDTH = 32
TOKEN_WIDTH = 45
NAMES_ANYTHING = TOKEN_WIDTH - 6 + IS  # a column of `Features.tokens`
OPTION_WIDTH = 7
MOST_KINDS = 4  # whose labels speak for one item
_NOUNS = ("country", "state", "city", "language", "currency", "element")  # classes of equivalents


@dataclass(frozen=True)
class Features:
    words: Sequence[str]  # (tokens,)
    in_context: Floats  # (tokens, 384)
    alone: Floats  # (tokens, 384)
    tokens: Floats  # (tokens, TOKEN_WIDTH)
    traits: Floats  # (items, TRAITS)
    texts: NDArray[np.int64]  # (items, 3) rows of `Glossary.vectors`: label, kind, examples
    pairs: Floats  # (items, tokens, PAIR_WIDTH)

    def relevance(self, clues: Clues) -> list[float]:
        """For each step and kind, its best match with the question, here or a step further on."""
        columns = [SPELT, MEANT, LISTED, KIND_SPELT, _ARRIVES, _AHEAD.start]
        best = self.pairs[1 : clues.first_mention][:, :, columns].max(axis=1)
        return list((best @ np.array([1, 1, 1, 0.5, 0.5, 0.3])).tolist())


class Describer:
    """Holds the part of the features that depends on the schema alone."""

    def __init__(self, atlas: Atlas, meanings: Meanings) -> None:
        self.atlas = atlas
        classes = [_by_members(atlas.schema.kinds[key], atlas.schema) for key in atlas.kinds]
        self.glossary = Glossary([*atlas.relations, *classes], meanings)
        self._traits = schema_traits(atlas)
        relations = {relation.key: i for i, relation in enumerate(atlas.relations)}
        self._kinds = {key: len(relations) + i for i, key in enumerate(atlas.kinds)}
        self._relations = relations
        # For each item, the glossary entries of its own label and of its kinds; -1 is none.
        self._entries = [(-1, *self._kind_entries(()))]
        for i, step in enumerate(atlas.steps):
            kinds = atlas.usual_kinds(i) or atlas.after[i].kinds
            self._entries.append((relations[step.relation], *self._kind_entries(kinds)))
        for kind in classes:
            self._entries.append((self._name_entry(kind.names), *self._kind_entries([kind.key])))
        types = [*(r.type for r in atlas.relations), *[None] * len(atlas.kinds)]
        self._of_type = np.array([[t is wanted for t in types] for wanted in (*ValueType, None)])

    def describe(self, clues: Clues, matches: Matches) -> Features:
        entries = np.array(self._entries + self._span_entries(clues))
        own, kinds = entries[:, 0], entries[:, 1:]
        # A last row of zeros stands for no entry.
        scores = np.concatenate([matches.tokens, matches.listed], axis=2)
        scores = np.concatenate([scores, np.zeros_like(scores[:1])])
        scores[[self._relations[key] for key in clues.hidden]] = 0
        whole = np.concatenate([matches.whole, np.zeros_like(matches.whole[:1])])
        traits = np.concatenate([self._traits, span_traits(clues)])
        for item, mention in enumerate(clues.mentions, clues.first_mention):
            if mention.relation:
                traits[item] += traits[1 + self.atlas.number[Step(mention.relation)]]
        traits[:, :3], traits[:, 3:6] = whole[own], whole[kinds].max(axis=1)
        examples = np.where(own >= 0, own + 1 + self.glossary.size, 0)
        return Features(
            [token.norm for token in clues.tokens],
            matches.in_context,
            matches.alone,
            np.concatenate([self._tokens(clues, scores[:-1]), matches.general], axis=1),
            traits,
            np.stack([own + 1, kinds[:, 0] + 1, examples], axis=1),
            self._pairs(clues, scores, whole[:, 0], own, kinds),
        )

    def _kind_entries(self, kinds: Sequence[str]) -> list[int]:
        known = [self._kinds.get(key, -1) for key in kinds[:MOST_KINDS]]
        return known + [-1] * (MOST_KINDS - len(known))

    def _name_entry(self, names: Sequence[str]) -> int:
        return self._relations.get(names[0], -1) if names else -1

    def _span_entries(self, clues: Clues) -> list[tuple[int, ...]]:
        entries = []
        for mention, scope in zip(clues.mentions, clues.scopes, strict=True):
            if mention.relation:
                own = self._relations[mention.relation]
            elif kind := self.atlas.schema.kinds.get(mention.kind or ""):
                own = self._name_entry(kind.keys if mention.match == "key" else kind.names)
            else:
                own = -1
            entries.append((own, *self._kind_entries(scope.kinds)))
        return entries + self._entries[:1] * (len(clues.spans) - len(entries))

    def _pairs(
        self,
        clues: Clues,
        scores: Floats,
        spelt: Floats,
        own: NDArray[np.int64],
        kinds: NDArray[np.int64],
    ) -> Floats:
        """`spelt` is how much of each entry's label the question spells."""
        length = len(clues.tokens)
        pairs = np.zeros((clues.size, length, PAIR_WIDTH), np.float32)
        meant = (scores[:, :, WORD] + scores[:, :, PHRASE]) / 2
        context = scores[:, :, CONTEXT]
        pairs[:, :, SPELT], pairs[:, :, MEANT] = scores[own, :, SPELLING], meant[own]
        pairs[:, :, KIND_SPELT] = scores[kinds, :, SPELLING].max(axis=1)
        pairs[:, :, KIND_MEANT] = meant[kinds].max(axis=1)
        pairs[:, :, _OWN] = scores[:, :, [EXACT, STEM, WORD, CONTEXT]][own]
        pairs[:, :, _WHOLE_LABEL] = pairs[:, :, SPELT] * spelt[own, None] ** 2
        tags, listed = scores[:, :, EXAMPLES + 1 :], _listed(scores)
        pairs[:, :, LISTED], pairs[:, :, KIND_LISTED] = listed[own], listed[kinds].max(axis=1)
        pairs[:, :, NAMES : NAMES_OTHER + 1] = tags[:, :, [IS, BACK, HIGH, LOW, OTHER]][own]
        inverse = pairs[1 + len(self._relations) : clues.first_kind]
        inverse[:, :, [NAMES, NAMES_REVERSE]] = inverse[:, :, [NAMES_REVERSE, NAMES]]
        pairs[:, :, BEST_MEANT] = _near_best(meant)[own]
        pairs[:, :, _BEST_IN_CONTEXT] = _near_best(context)[own]
        pairs[:, :, _KIND_IN_CONTEXT] = context[kinds].max(axis=1)
        pairs[:, :, _LIKE_EXAMPLES] = scores[own, :, EXAMPLES]

        starts, ends = (
            np.array([(s.start, s.end) for s in clues.spans]).reshape(-1, 2).T[:, :, None]
        )
        at = np.arange(length)[None]
        spans = pairs[clues.first_mention :]
        spans[:, :, IN_SPAN] = inside = (starts <= at) & (at < ends)
        spans[:, :, _BEFORE_SPAN] = (at < starts) / np.maximum(starts - at, 1)
        spans[:, :, _AFTER_SPAN] = (at >= ends) / np.maximum(at - ends + 1, 1)

        steps = pairs[1 : clues.first_kind]
        for i, mention in enumerate(clues.mentions):
            reached = np.outer(clues.distances[i] == 1, inside[i] * mention.score)
            steps[:, :, _ARRIVES] = np.maximum(steps[:, :, _ARRIVES], reached)
        for i, quantity in enumerate(clues.quantities, len(clues.mentions)):
            reached = np.outer(self._in_range(quantity) & clues.visible, inside[i])
            steps[:, :, _ARRIVES] = np.maximum(steps[:, :, _ARRIVES], reached)
        self._look_ahead(clues, pairs)
        return pairs

    def _look_ahead(self, clues: Clues, pairs: Floats) -> None:
        """Credit each item with the best matches of the steps that can come after it."""
        atlas = self.atlas
        steps = pairs[1 : clues.first_kind]
        links = (slice(None), None, None)
        is_link = np.isin(np.arange(len(steps)), atlas.links)[links]
        here = np.maximum(
            steps[:, :, [SPELT, MEANT, LISTED, _ARRIVES]],
            steps[:, :, [KIND_SPELT, KIND_MEANT, KIND_LISTED, _ARRIVES]] * is_link,
        )
        here[~clues.visible] = 0
        items = np.concatenate([atlas.links + 1, np.arange(clues.first_kind, clues.first_quantity)])
        masks = np.concatenate([atlas.onward, atlas.from_kind, atlas.masks(clues.scopes)])
        masks &= clues.visible
        # Going straight back shows nothing new.
        masks[np.arange(len(atlas.links)), np.array(atlas.reverse, np.int64)[atlas.links]] = False
        rows, columns = np.nonzero(masks)
        led, starts = np.unique(rows, return_index=True)
        if len(led):
            pairs[items[led], :, _AHEAD] = np.maximum.reduceat(here[columns], starts)
            pairs[items[led], :, _FURTHER] = np.maximum.reduceat(steps[columns, :, _AHEAD], starts)

    def _in_range(self, quantity: Quantity) -> NDArray[np.bool_]:
        """(steps,): whether the quantity lies among the relation's values."""
        found = np.zeros(len(self.atlas.steps), np.bool_)
        value, period = quantity.value, quantity.period
        for i, relation in enumerate(self.atlas.relations):
            low, high = relation.low, relation.high
            if quantity.unit in (YEARLESS, MONTH_NUMBER):
                is_ordered = relation.type in (ValueType.DATE, ValueType.NUMBER)
                found[i] = is_ordered and operand_of(quantity, relation.type, relation) is not None
            elif period and (relation.type is ValueType.DATE or holds_years(relation)):
                found[i] = str(low) < period.end and period.start[:4] <= str(high)
            elif (
                value is not None and isinstance(low, int | float) and isinstance(high, int | float)
            ):
                unit = relation.unit or ""
                count = clock_count(value, quantity.unit, unit, high) if is_clock(unit) else value
                found[i] = count is not None and low <= count <= high
        return found

    def _tokens(self, clues: Clues, scores: Floats) -> Floats:
        tokens = clues.tokens
        shapes = [
            (
                *(token.kind == kind for kind in ("word", "han", "number", "mark")),
                is_function_word(token.norm),
                i > 0 and token.text[0].isupper(),
                len(token.text) > 1 and token.text.isupper(),
                i == 0,
                i == len(tokens) - 1,
                i / len(tokens),
            )
            for i, token in enumerate(tokens)
        ]
        marks = np.zeros((len(tokens), 10), np.float32)
        for m in clues.mentions:
            marked = marks[m.start : m.end]
            column = int(m.relation is not None)
            marked[:, column] = np.maximum(marked[:, column], m.score)
            marked[:, 2 if m.match in ("exact", "alias") else 3] = 1
            marks[m.start, 4] = 1
        for q in clues.quantities:
            flags = q.value is not None, q.period is not None, q.ordinal, has_unit(q)
            marks[q.start : q.end, 5:9] = np.maximum(marks[q.start : q.end, 5:9], flags)
        for phrase in clues.phrases:
            marks[phrase.start : phrase.end, 9] += phrase.quoted
        fits = np.stack([scores[:, :, SPELLING], scores[:, :, PHRASE], _listed(scores)], axis=2)
        best = [fits[among].max(axis=0, initial=0) for among in self._of_type]
        in_context = scores[:, :, CONTEXT].max(axis=0)[:, None]
        return np.concatenate(
            [np.array(shapes), marks, *best, in_context], axis=1, dtype=np.float32
        )


def _by_members(kind: Kind, schema: Schema) -> Kind:
    """A table of countries is asked about as "countries", whatever it is called."""
    names = [schema.relations[key] for key in kind.names[:1] if key in schema.relations]
    found = (noun for noun in _NOUNS for name in names if holds_only(name, noun))
    return replace(kind, synonyms=(*kind.synonyms, *found))


def describe_options(atlas: Atlas, options: Options, chosen: Sequence[Action]) -> Floats:
    """(options, OPTION_WIDTH): what the grammar, and the choices so far, say of each option."""
    items = [action.item for action in options]
    share, nearness = (
        np.fromiter(chain.from_iterable(options.values()), np.float32).reshape(-1, 2).T
    )
    steps = [a.item for a in chosen if 0 < a.item <= len(atlas.steps)]
    back = [atlas.reverse[item - 1] + 1 or -1 for item in steps]
    earlier = (steps, back, back[-1:])
    repeats = [[item in those for item in items] for those in earlier]
    columns = [np.maximum(share, 0), np.maximum(-share, 0), share < 0, nearness, *repeats]
    return np.array(columns, np.float32).T


def _listed(scores: Floats) -> Floats:
    """(entries, tokens): how closely the lexicon ties the two, in any way."""
    tags = scores[:, :, EXAMPLES + 1 :]
    loosely = tags[:, :, [ASKS, HIGH, LOW, BACK]].max(axis=2)
    listed: Floats = np.maximum(tags[:, :, IS], 0.75 * loosely)
    return listed


def _near_best(scores: Floats) -> Floats:
    """1 for the entry that matches a token best, falling quickly for the others."""
    near: Floats = np.exp(8 * (scores - scores.max(axis=0))) * (scores > 0)
    return near
