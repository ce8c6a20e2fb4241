"""Check facts, and find stored ones that look wrong."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from askfacts.facts import InputError, Value
from askfacts.facts.progress import Progress, reporting_to
from askfacts.learn.extra import needing_extra
from askfacts.memory.core import Core, check_evidence, checked
from askfacts.questions import Records, read_all
from askfacts.store import Store
from askfacts.verify.results import NO_IDEA, Audit, Check, LearnedFacts

if TYPE_CHECKING:
    from askfacts.verify.judge import Judge

_LABELLED = '{"subject": "…", "relation": "…", "object": "…", "true": false}'
_LEAST_LABELLED = 10  # true claims, and false ones


class Checking(Core):
    _judge: tuple[tuple[str, str], Judge] | None = None  # with the revisions it was made for

    def learn_facts(
        self, *, dev: Records | None = None, seed: int = 0, progress: Progress | None = None
    ) -> LearnedFacts:
        """Train the model that `check` and `audit` guess with, in place of any earlier one.

        `dev` is a JSON Lines file, or dicts, of claims with "true": the probabilities are then
        fitted to claims like those. `progress` is called now and then with (stage, done, total).
        """
        import numpy as np

        from askfacts.verify.claims import Claim, ClaimReader
        from askfacts.verify.graph import Graph
        from askfacts.verify.judge import placed
        from askfacts.verify.lineage import TABLES_KEY, tables_to_keep
        from askfacts.verify.model import TOPIC
        from askfacts.verify.packing import pack

        given = [] if dev is None else read_all(dev, _labelled, _LABELLED)
        store = self._open()
        with needing_extra():
            from askfacts.learn.facts import Labelled, learn
        with store.snapshot():
            graph, reader = Graph.read(store), ClaimReader(store)
            tables = tables_to_keep(store, {})
            # Sorted, so that the order of the lines cannot tell true from false.
            read = [(reader.read(*claim), truth) for claim, truth in sorted(given, key=repr)]
        unsettled = [(claim, truth) for claim, truth in read if isinstance(claim, Claim)]
        nodes, claims = placed(graph, [claim for claim, _ in unsettled])
        usable = claims.relations >= 0
        truths = np.array([truth for _, truth in unsettled], bool)[usable]
        if dev is not None and min(truths.sum(), (~truths).sum()) < _LEAST_LABELLED:
            raise InputError(
                f"of the labelled claims, {truths.sum()} true and {(~truths).sum()} false ones are"
                f" clear and not settled by the facts; give {_LEAST_LABELLED} of each, or none"
            )
        labelled = None if dev is None else Labelled(nodes, claims.take(usable), truths)
        with reporting_to(progress):
            model, score, dev_score = learn(graph, labelled, self._encoder, seed)
        store.put(TOPIC, {"model": pack(model), TABLES_KEY: tables})
        unused = len(given) - len(truths)
        return LearnedFacts(graph.facts.size, len(graph.relations), score, dev_score, unused)

    def check(self, subject: str, relation: str, object: Value, *, evidence: int = 20) -> Check:
        """How likely a claim is, and up to `evidence` facts that bear on it.

        Things are given by name or id. Until `learn_facts`, the memory does not guess.
        """
        return self.check_all([(subject, relation, object)], evidence=evidence)[0]

    def check_all(
        self, claims: Iterable[tuple[str, str, Value]], *, evidence: int = 0
    ) -> list[Check]:
        """`check` for many claims, far faster. No claim affects another."""
        from askfacts.verify.claims import Claim, ClaimReader

        check_evidence(evidence)
        listed = [claim_of(*claim) for claim in claims]
        store = self._open()
        with store.snapshot():
            reader = ClaimReader(store)
            read = [reader.read(*claim) for claim in listed]
            unsettled = [claim for claim in read if isinstance(claim, Claim)]
            if unsettled and (judge := self._judging(store)):
                guesses = iter(judge.check(unsettled, evidence))
            else:
                how = "it is not stated; after `askfacts learn facts`, this gives a guess"
                guesses = (Check("unknown", NO_IDEA, claim.note or how) for claim in unsettled)
        # A verdict that comes from the facts always names its source.
        return [
            next(guesses)
            if isinstance(each, Claim)
            else replace(each, evidence=each.evidence[: max(evidence, 1)])
            for each in read
        ]

    def audit(self, *, limit: int = 20, progress: Progress | None = None) -> Audit:
        """The stated facts most likely to be wrong, each judged as if the memory lacked it."""
        if limit < 1:
            raise InputError(f"limit is {limit}; give 1 or more")
        store = self._open()
        with store.snapshot():
            if not (judge := self._judging(store)):
                raise InputError("an audit needs a model of the facts; run `askfacts learn facts`")
        with reporting_to(progress):  # this is long, so it leaves the memory free for others
            return judge.audit(limit)

    def _judging(self, store: Store) -> Judge | None:
        from askfacts.verify.judge import Judge
        from askfacts.verify.model import TOPIC

        revisions = (store.revision(), store.kept_revision(TOPIC))
        if self._judge is None or self._judge[0] != revisions:
            self._judge = (revisions, Judge(store, self._encoder)) if revisions[1] else None
        return self._judge[1] if self._judge else None


def claim_of(subject: object, relation: object, end: object) -> tuple[str, str, Value]:
    """The three parts, checked. An id may be a whole number."""
    if subject is None or relation is None or end is None:
        raise InputError('a claim has a "subject", a "relation" and an "object"; give all three')
    if isinstance(end, float) and not math.isfinite(end):
        raise InputError(f"the object is {end}; give a finite number")
    value: Value = end if isinstance(end, float) else _text(end, "object")
    return _text(subject, "subject"), _text(relation, "relation"), value


def claim_in(record: Mapping[str, Any]) -> tuple[str, str, Value]:
    return claim_of(*map(record.get, ("subject", "relation", "object")))


def _text(part: object, what: str) -> str:
    if isinstance(part, int):
        if part.bit_length() > 1000:
            raise InputError(f"the {what} is too large a number; give a smaller one")
        part = str(part).lower()
    if not (text := checked(part, what)).strip():
        raise InputError(f"the {what} is blank; give a name, an id or a value")
    return text


def _labelled(record: Mapping[str, Any]) -> tuple[tuple[str, str, Value], bool]:
    if not isinstance(truth := record.get("true"), bool):
        raise InputError(f'"true" must be true or false, as in {_LABELLED}')
    return claim_in(record), truth
