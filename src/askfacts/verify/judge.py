"""A learned model applied to the memory's present facts."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np

from askfacts.answer import Citation
from askfacts.citing import cite
from askfacts.facts import StoreError
from askfacts.facts.progress import report
from askfacts.store import FactReader
from askfacts.text import Encoder
from askfacts.verify.claims import Claim
from askfacts.verify.evidence import Evidence
from askfacts.verify.graph import SLICES, Graph, Triples
from askfacts.verify.lineage import Lineage
from askfacts.verify.model import TOPIC, FactModel, folds_of
from askfacts.verify.nodes import Nodes
from askfacts.verify.packing import distrusting, unpack
from askfacts.verify.reasons import Reasons
from askfacts.verify.results import NO_IDEA, Audit, Check, Suspect, Verdict
from askfacts.verify.rmen import NUMPY
from askfacts.verify.vectorised import Features, Flags, Floats, Ints, turns_of

LIKELY, UNLIKELY = 0.6, 0.4
SUSPECT = 0.1
_SUREST = 0.9999  # a guess is never shown as a fact
_ROUNDS = 8  # of judging a subject's further suspects again


def placed(graph: Graph, claims: Sequence[Claim]) -> tuple[Nodes, Triples]:
    """Claims by the graph's numbers. A relation that it does not judge is -1."""
    numbers = {r.key: number for number, r in enumerate(graph.relations) if graph.judged[number]}
    given = (end for claim in claims for end in (claim.subject, claim.object))
    nodes, ends = graph.place([end.respelled(graph.lineage.former) for end in given])
    relations = np.array([numbers.get(claim.relation.key, -1) for claim in claims], np.int64)
    return nodes, Triples(ends[::2], relations, ends[1::2])


class Judge:
    """For the revision of the memory in whose snapshot it is made."""

    def __init__(self, store: FactReader, encoder: Encoder) -> None:
        self._store, self._encoder, self._revision = store, encoder, store.revision()
        kept = store.kept(TOPIC)
        with _distrusting():
            self._model = unpack(FactModel, kept["model"])
            lineage = Lineage.read(store, kept)
        self._graph = graph = Graph.read(store, lineage)
        with _distrusting():
            self._numbers = self._model.inputs.numbers(graph.relation_keys)
            self._meanings = self._meanings_of(graph.nodes, 0)

    def _meanings_of(self, nodes: Nodes, start: int) -> Floats:
        return self._model.inputs.meanings.of(
            [e.wording for e in nodes.ends[start:]], self._encoder
        )

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self._graph, self._meanings)

    def check(self, claims: Sequence[Claim], evidence: int) -> list[Check]:
        """With no `evidence`, reasons are left out too: they cost more than the verdict."""
        nodes, triples = placed(self._graph, claims)
        learned = np.flatnonzero(np.r_[self._numbers, -1][triples.relations] >= 0)
        checks = [
            _unlearned(claim, number >= 0)
            for claim, number in zip(claims, triples.relations, strict=True)
        ]
        if not len(learned):
            return checks
        features, relations, _ = self._features(self._evidence, nodes, triples.take(learned))
        with _distrusting():
            chances = _chances(self._model.logits(features, relations))
        for at, chance in zip(learned.tolist(), chances.tolist(), strict=True):
            verdict: Verdict = "likely" if chance >= LIKELY else "unlikely"
            reason = claims[at].note
            cited: list[Citation] = []
            if evidence:
                claim = triples.take(slice(at, at + 1))
                text, cited = self._explained(self._evidence, nodes, claim, chance >= NO_IDEA)
                reason = reason or text
            if UNLIKELY < chance < LIKELY:
                verdict, reason = "unknown", claims[at].note or "the evidence is about even"
            checks[at] = Check(verdict, chance, reason, cited[:evidence])
        return checks

    def audit(self, limit: int) -> Audit:
        graph = self._graph
        judged = (graph.judged & (self._numbers >= 0))[graph.facts.relations]
        logits = np.full(graph.facts.size, np.inf)
        for number in range(SLICES):
            report("judging facts", number, SLICES)
            hidden = graph.slices == number
            if len(facts := np.flatnonzero(hidden & judged)):
                logits[facts] = self._held_out(facts, hidden)
        worst = self._suspects(logits, limit)
        suspects = []
        # Reasons must not lean on the fact itself, nor lose another suspect of its row.
        turns = turns_of(graph.facts.subjects[worst])
        for turn in np.unique(turns):
            facts = worst[turns == turn]
            evidence = Evidence(graph, self._meanings, np.isin(np.arange(len(logits)), facts))
            for fact, cited in zip(facts, self._cited(facts.tolist()), strict=True):
                claim = graph.facts.take(slice(fact, fact + 1))
                reason = self._explained(evidence, graph.nodes, claim, believed=False)
                suspects.append(
                    (logits[fact], Suspect(cited, float(_chances(logits[fact])), *reason))
                )
        suspects.sort(key=lambda pair: pair[0])
        unlearned = np.flatnonzero(graph.judged & (self._numbers < 0))
        keys = [graph.relations[number].key for number in unlearned]
        return Audit([suspect for _, suspect in suspects], int(judged.sum()), keys)

    def _suspects(self, logits: Floats, limit: int) -> Ints:
        """One wrong cell makes its row's others look wrong, so they are judged again without it."""
        bar = np.log(SUSPECT / (1 - SUSPECT))
        worst = logits.argsort(kind="stable")[: min(3 * limit + 100, np.sum(logits < bar))]
        turns = turns_of(self._graph.facts.subjects[worst])
        blamed = np.isin(np.arange(len(logits)), worst[turns == 0])
        for turn in range(1, min(turns.max(initial=0), _ROUNDS) + 1):
            facts, hidden = worst[turns == turn], blamed.copy()
            hidden[facts] = True
            logits[facts] = np.maximum(logits[facts], self._held_out(facts, hidden))
            blamed[facts] = logits[facts] < bar
        worst = worst[logits[worst].argsort(kind="stable")]
        return np.asarray(worst[logits[worst] < bar][:limit])

    def _held_out(self, facts: Ints, hidden: Flags) -> Floats:
        evidence = Evidence(self._graph, self._meanings, hidden)
        found = self._features(evidence, self._graph.nodes, self._graph.facts.take(facts))
        with _distrusting():
            return self._model.held_out_logits(*found)

    def _features(
        self, evidence: Evidence, nodes: Nodes, claims: Triples
    ) -> tuple[Features, Ints, Ints]:
        """With the model's number for each claim's relation, and each claim's fold."""
        meanings = self._meanings
        if len(nodes) > len(meanings):
            with _distrusting():
                meanings = np.r_[meanings, self._meanings_of(nodes, len(meanings))]
        gathered, folds = evidence.gather(nodes, meanings, claims), folds_of(nodes, claims)
        claims = claims._replace(relations=self._numbers[claims.relations])
        with _distrusting():
            features = self._model.inputs.features(gathered, nodes, meanings, claims, folds)
        return features, claims.relations, folds

    def _explained(
        self, evidence: Evidence, nodes: Nodes, claim: Triples, believed: bool
    ) -> tuple[str, list[Citation]]:
        reason = Reasons(evidence, self._model.inputs.rules, nodes, claim).best(believed)
        return reason.text, self._cited(reason.facts)

    def _cited(self, facts: list[int]) -> list[Citation]:
        with self._store.snapshot():
            if self._store.revision() != self._revision:
                raise StoreError("the memory changed while its facts were judged; try again")
            return cite([self._graph.stored[fact] for fact in facts], self._store)


def _unlearned(claim: Claim, is_judged: bool) -> Check:
    label = claim.relation.label
    if is_judged:
        why = f"{label} is newer than the model; run `askfacts learn facts` again"
    else:
        why = f"{label} gives names or keys, or only follows from other facts, so is not guessed"
    return Check("unknown", NO_IDEA, f"it is not stated, and {why}")


def _chances(logits: Floats) -> Floats:
    chances = NUMPY.sigmoid(np.asarray(logits, np.float64))
    return np.asarray(chances.clip(1 - _SUREST, _SUREST).round(4))


def _distrusting() -> AbstractContextManager[None]:
    return distrusting("what `learn facts` stored", "run `askfacts learn facts` again")
