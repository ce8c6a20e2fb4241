"""From a graph to a `FactModel`: hide facts, spoil them, and learn to tell which is which."""

from typing import NamedTuple

import numpy as np

from askfacts.facts import InputError
from askfacts.facts.progress import report
from askfacts.learn.facts.embedding import Schedule, Trainer
from askfacts.learn.facts.errors import Spoiler
from askfacts.learn.facts.fitting import Labelled, fitted, scored, tuned
from askfacts.learn.stacking import Pace, seeded
from askfacts.text import Encoder
from askfacts.verify.evidence import Evidence, Gathered
from askfacts.verify.graph import SLICES, Graph, Triples, pair_keys
from askfacts.verify.meanings import Meanings
from askfacts.verify.model import FOLDS, FactModel, Inputs, folds_of
from askfacts.verify.nodes import End, Nodes
from askfacts.verify.paths import Rules
from askfacts.verify.results import Score
from askfacts.verify.stack import Stack
from askfacts.verify.vectorised import Flags, Floats, Ints

LEAST_FACTS = 20
_ENOUGH_FACTS = 45_000  # hidden in all, for the stack to learn from
_ENOUGH_ERRORS = 20_000  # a small memory's facts are each spoiled several times
_HIDDEN_UNITS = 64


class Lessons(NamedTuple):
    claims: Triples  # a stranger is numbered as the first node past the graph's
    truths: Flags
    shares: Floats  # a fact weighs as much as all the errors made from it
    folds: Ints  # an error's is its fact's
    gathered: Gathered


def learn(
    graph: Graph, dev: Labelled | None, encoder: Encoder, seed: int
) -> tuple[FactModel, Score, Score | None]:
    """The model, and its scores on the facts and on the labelled claims that it held out."""
    if (judged := int(graph.judged[graph.facts.relations].sum())) < LEAST_FACTS:
        raise InputError(
            f"learning takes {LEAST_FACTS} facts besides names and keys, and this memory has"
            f" {judged}; add more first"
        )
    wordings = [end.wording for end in graph.nodes.ends]
    texts = Meanings.learn(wordings, encoder)
    meanings, relations = texts.of(wordings, encoder), len(graph.relations)
    with seeded(seed) as random:
        folds, embeddings = folds_of(graph.nodes, graph.facts), []
        for fold in range(FOLDS):
            report("training R-MeN", fold, FOLDS)
            facts = graph.facts.take(folds != fold)
            trainer = Trainer(facts, relations, meanings, Schedule.suiting(facts.size), random)
            embeddings.append(trainer.train(graph.nodes.keys))

        lessons = _lessons(graph, meanings, random)
        claims, truths, shares, folds, gathered = lessons
        rules = Rules.counted(gathered.paths, claims.relations, truths, folds, (relations, FOLDS))
        inputs = Inputs(graph.relation_keys, texts, embeddings, rules)
        report("weighing the evidence", 0, 1)
        features = inputs.features(gathered, *_with_blank(graph.nodes, meanings), claims, folds)
        stack = Stack.untrained(features, relations, FOLDS, _HIDDEN_UNITS, random)
        pace = Pace(min(max(claims.size // 50, 200), 2500), 256, 0.005, 0.1)
        stack, logits = fitted(
            stack, features, claims.relations, truths, shares, folds, pace, random
        )
        model, dev_score = FactModel(inputs, stack, None, None), None
        if dev is not None:
            report("fitting the labelled claims", 0, 1)
            strangers = texts.of([end.wording for end in dev.nodes.ends[len(meanings) :]], encoder)
            extended = np.r_[meanings, strangers]
            gathered = Evidence(graph, meanings).gather(dev.nodes, extended, dev.claims)
            folds = folds_of(dev.nodes, dev.claims)
            features = inputs.features(gathered, dev.nodes, extended, dev.claims, folds)
            model, dev_score = tuned(model, features, dev, random)
    return model, scored(logits, truths, shares), dev_score


def _with_blank(nodes: Nodes, meanings: Floats) -> tuple[Nodes, Floats]:
    return nodes.and_then([End("")]), np.pad(meanings, ((0, 1), (0, 0)))


def _lessons(graph: Graph, meanings: Floats, random: np.random.Generator) -> Lessons:
    judged, spoiler = graph.judged[graph.facts.relations], Spoiler(graph, random)
    slices = random.permutation(SLICES)[: -(-_ENOUGH_FACTS * SLICES // int(judged.sum()))]
    copies = min(max(_ENOUGH_ERRORS // int(judged.sum()), 2), 10)
    pairs, folds = pair_keys(graph.nodes, graph.facts), folds_of(graph.nodes, graph.facts)
    parts, evidence = [], []
    for done, number in enumerate(slices):
        report("gathering evidence", done, len(slices))
        hidden = graph.slices == number
        chosen = random.permutation(np.flatnonzero(hidden & judged))[:_ENOUGH_FACTS]
        if not len(chosen):
            continue
        # A fact that is missing is often missing both ways, so a lone direction proves little.
        links = chosen[graph.kinds[graph.facts.objects[chosen]] >= 0]
        hidden |= np.isin(pairs, pairs[links[: len(links) // 2]])
        spoiled = np.repeat(chosen, copies)
        nodes, errors, false = spoiler.spoil(graph.facts.take(spoiled))
        spoiled = spoiled[false]
        chosen, owners, made = np.unique(spoiled, return_inverse=True, return_counts=True)
        if not len(chosen):
            continue
        claims = Triples.joined([graph.facts.take(chosen), errors.take(false)])
        extended = np.pad(meanings, ((0, len(nodes) - len(meanings)), (0, 0)))
        evidence.append(Evidence(graph, meanings, hidden).gather(nodes, extended, claims))
        claims = claims._replace(objects=np.minimum(claims.objects, len(meanings)))
        shares = np.r_[np.ones(len(chosen)), 1 / made[owners]]
        truths = np.arange(claims.size) < len(chosen)
        parts.append((claims, truths, shares, folds[np.r_[chosen, spoiled]]))
    if not parts:
        raise InputError("no relation here has values that differ, so there is nothing to learn")
    claims_of, *others = zip(*parts, strict=True)
    truths, shares, folds = map(np.concatenate, others)
    return Lessons(Triples.joined(claims_of), truths, shares, folds, Gathered.joined(evidence))
