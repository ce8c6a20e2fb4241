"""From a question to its clues, its features and its likeliest plans."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from askfacts.index import find_mentions
from askfacts.plans import Plan, Result
from askfacts.reader.atlas import Atlas
from askfacts.reader.bounds import with_bounds_spelt
from askfacts.reader.categories import Categories
from askfacts.reader.clues import Clues
from askfacts.reader.features import Describer, Features
from askfacts.reader.glossary import Meanings
from askfacts.reader.grammar import Grammar
from askfacts.reader.homophones import Homophones
from askfacts.reader.kinship import with_relatives_spelt
from askfacts.reader.model import Model, stack
from askfacts.reader.proofreading import statement
from askfacts.reader.pruning import (
    with_glosses,
    without_chance_keys,
    without_flag_names,
    without_idle_dates,
    without_units,
)
from askfacts.reader.scout import Scout, is_wide
from askfacts.reader.search import HOPELESS, Proposal, search
from askfacts.reader.vetoes import with_vetoes
from askfacts.store.interface import FactReader
from askfacts.text import quantities, split

MOST_QUANTITIES = 16


@dataclass(frozen=True)
class Proposals:
    clues: Clues
    features: Features
    plans: list[Proposal]
    missing: float  # the probability that the memory lacks what is asked
    approval: Callable[[Plan, Result], float]  # the proofreader's, in log-odds


class Proposer:
    """Good for one state of a memory: make another when its schema changes."""

    def __init__(self, store: FactReader, meanings: Meanings) -> None:
        self.store, self.encoder = store, meanings.encoder
        self.atlas = Atlas(store)
        self._meanings = meanings

    @cached_property
    def describer(self) -> Describer:
        return Describer(self.atlas, self._meanings)

    @cached_property
    def _scout(self) -> Scout:
        return Scout(self.atlas)

    @cached_property
    def _categories(self) -> Categories:
        return Categories(self.store)

    @cached_property
    def _homophones(self) -> Homophones:
        return Homophones(relation.label for relation in self.atlas.relations)

    def clues(self, question: str) -> Clues:
        tokens = split(question)
        mentions = without_chance_keys(find_mentions(self.store, tokens, self.encoder))
        if not is_wide(self.atlas):
            sure = (m for m in mentions if m.score > 0.8 and m.end - m.start > 1)
            named = (at for m in sure for at in range(tokens[m.start].start, tokens[m.end - 1].end))
            if (meant := self._homophones.corrected(question, named)) != question:
                question, tokens = meant, split(meant)
            mentions += self._categories.resembled(tokens, list(mentions))
        numbers = without_idle_dates(quantities(tokens), mentions, self.atlas)[:MOST_QUANTITIES]
        numbers = without_flag_names(numbers, tokens, self.atlas)
        mentions = without_units(mentions, numbers, tokens)
        mentions = with_glosses(mentions, tokens, self.store)
        return Clues(self.atlas, question, tokens, mentions, numbers)

    def propose(
        self, clues: Clues, model: Model, reach: float = HOPELESS, enough: float = inf
    ) -> Proposals:
        """The proposals have clues of their own: reworded, or for one region of a wide schema."""
        clues = with_bounds_spelt(with_relatives_spelt(clues))
        if is_wide(self.atlas):
            clues = replace(clues, atlas=self._scout.region(clues))
            describer = Describer(clues.atlas, self._meanings)
        else:
            describer = self.describer
        glossary = describer.glossary
        features = describer.describe(clues, glossary.match(clues.question, clues.tokens))
        inputs = stack([features], glossary.vectors, model.vocabulary)
        grammar = Grammar(clues, features.relevance(clues))
        plans, missing = search(grammar, model.networks, inputs, reach, enough)

        def approval(plan: Plan, result: Result) -> float:
            stated = statement(plan, result, self.store)
            return model.proofreader.approval(clues.question, stated, self.encoder)

        return Proposals(clues, features, with_vetoes(plans, clues, features), missing, approval)
