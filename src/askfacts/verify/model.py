"""What `learn facts` leaves in a memory, and the probabilities that it gives."""

from dataclasses import dataclass

import numpy as np

from askfacts.verify.embedding import Embedding
from askfacts.verify.evidence import Gathered
from askfacts.verify.forest import Forest, inputs_of
from askfacts.verify.graph import Triples, pair_keys
from askfacts.verify.meanings import Meanings
from askfacts.verify.nodes import Nodes
from askfacts.verify.paths import Rules
from askfacts.verify.stack import Stack
from askfacts.verify.vectorised import Features, Floats, Ints

TOPIC = "facts"
FOLDS = 3


def folds_of(nodes: Nodes, triples: Triples) -> Ints:
    """The fold whose models never train on each triple, nor on another link between its ends.

    It depends on identities alone, so it holds for facts added later and for mere claims.
    """
    return (pair_keys(nodes, triples) % FOLDS).astype(np.int64)


@dataclass(frozen=True)
class Inputs:
    """The learned parts whose outputs the stack weighs, beside the graph's evidence."""

    relations: Ints  # keys; the learned parts number relations in this order
    meanings: Meanings
    embeddings: list[Embedding]  # one for each fold
    rules: Rules

    def numbers(self, keys: Ints) -> Ints:
        """The number here of each relation, or -1 for one that came after learning."""
        known = {key: number for number, key in enumerate(self.relations.tolist())}
        return np.array([known.get(key, -1) for key in keys.tolist()], np.int64)

    def features(
        self, gathered: Gathered, nodes: Nodes, meanings: Floats, claims: Triples, folds: Ints
    ) -> Features:
        """`claims` has relations by their `numbers`."""
        features = gathered.features | self.rules.features(gathered.paths, claims.relations, folds)
        for fold, embedding in enumerate(self.embeddings):
            if len(at := np.flatnonzero(folds == fold)):
                ends = (claims.subjects[at], claims.objects[at])
                subjects, objects = (embedding.vectors(nodes.keys[e], meanings[e]) for e in ends)
                scores = embedding.features(subjects, claims.relations[at], objects)
                for name, values in scores.items():
                    features.setdefault(name, np.zeros(claims.size))[at] = values
        return features


@dataclass(frozen=True)
class Woods:
    forests: list[Forest]  # one for each fold of the labelled claims
    blend: Floats  # the weights of the tuned stack's logit and of the forests'


@dataclass(frozen=True)
class FactModel:
    inputs: Inputs
    stack: Stack  # learned from hidden facts and made-up errors; one member for each fold
    tuned: Stack | None  # that stack after the user's labelled claims, if any were given
    woods: Woods | None  # if there were many

    def held_out_logits(self, features: Features, relations: Ints, folds: Ints) -> Floats:
        return np.asarray(self.stack.logits(features, relations)[folds, np.arange(len(folds))])

    def logits(self, features: Features, relations: Ints) -> Floats:
        """For claims that the memory lacks, which no member has trained on."""
        logits = (self.tuned or self.stack).logits(features, relations).mean(axis=0)
        if self.woods is None:
            return np.asarray(logits)
        inputs = inputs_of(self.stack, features, relations)
        grown = np.mean([forest.logits(inputs, relations) for forest in self.woods.forests], axis=0)
        return np.asarray(np.c_[logits, grown] @ self.woods.blend)
