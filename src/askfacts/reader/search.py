"""Beam search for the likeliest plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askfacts.plans import Plan
from askfacts.reader.actions import Action, Op, Options
from askfacts.reader.features import describe_options
from askfacts.reader.glossary import Floats
from askfacts.reader.grammar import Grammar
from askfacts.reader.network import Inputs, Network, State, View

BEAM = 8
MOST_CHOICES = 26
MOST_PLANS = 10
# A reading this far in log-probability below the best finished one is given up.
HOPELESS = 6.0
# For most questions, the best plan has at least this log-probability.
_USUAL_BEST = -1.0


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    actions: tuple[Action, ...]
    chances: tuple[float, ...]  # the log-probability of each action
    doubts: tuple[float, ...]  # at each choice, the log-probability that something was missing
    quarrels: tuple[float, ...]  # how far apart the networks put each action's probability
    unexplained: Floats  # (tokens,) how far the network held each open before the last choice
    penalty: float = 0.0  # taken off its score by rules

    @property
    def score(self) -> float:
        return sum(self.chances) - self.penalty


class _Partial(NamedTuple):
    options: Options
    actions: tuple[Action, ...] = ()
    chances: tuple[float, ...] = ()
    doubts: tuple[float, ...] = ()
    quarrels: tuple[float, ...] = ()


class _Run:
    """One network's view of the beam."""

    def __init__(self, network: Network, inputs: Inputs) -> None:
        self.network = network
        self.question, self.start = network.read(inputs)
        self.state = self.start

    def chances(
        self, owners: NDArray[np.int64], actions: NDArray[np.int64], hints: Floats
    ) -> Floats:
        """The score of each option, given the partial reading that owns it."""
        view = self.network.view(self.question, self.state)
        self.unexplained = view.places[:, 0, 0, 1:]
        spread = View(view.summary[owners, 0][None], view.places[owners, 0][None])
        self._meanings, self._attention = self.network.consider(
            self.question, spread, actions[None, :, 0], actions[None, :, 1], hints[None]
        )
        scores: Floats = self.network.score(self._meanings)[0]
        return scores

    def keep(self, kept: list[int], owners: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        self.state = self.network.advance(
            self.question,
            State(*(part[owners[kept]] for part in self.state)),
            self._meanings[0, kept],
            self._attention[0, kept],
            actions[kept, 1],
        )


def search(
    grammar: Grammar, networks: Sequence[Network], inputs: Inputs, reach: float, enough: float
) -> tuple[list[Proposal], float]:
    """The best plans, best first, and the probability that the memory lacks what is asked.

    Once that probability is over `enough`, the search is given up.
    """
    runs = [_Run(network, inputs) for network in networks]
    # Until a plan is finished, nothing shows which readings are hopeless. So the usual is presumed,
    # and if that turns out too hopeful the search is made again.
    plans, missing = _search(grammar, runs, reach, _USUAL_BEST, enough)
    if missing > enough or (plans and plans[0].score >= _USUAL_BEST):
        return plans, missing
    return _search(grammar, runs, reach, -np.inf, enough)


def _search(
    grammar: Grammar, runs: Sequence[_Run], reach: float, best: float, enough: float
) -> tuple[list[Proposal], float]:
    """`best` is the least that the best plan is taken to score."""
    for run in runs:
        run.state = run.start
    first = grammar.replay(())
    assert isinstance(first, dict)
    beam = [_Partial(first)]
    found: list[Proposal] = []
    missing = 0.0
    for _ in range(MOST_CHOICES):
        options = [action for partial in beam for action in partial.options]
        sizes = [len(partial.options) for partial in beam]
        owners, starts = np.repeat(np.arange(len(beam)), sizes), np.cumsum([0, *sizes[:-1]])
        actions = np.fromiter(chain.from_iterable(options), np.int64).reshape(-1, 2)
        hints = np.concatenate(
            [describe_options(grammar.atlas, p.options, p.actions) for p in beam]
        )
        scores = np.array([run.chances(owners, actions, hints) for run in runs])
        each = np.exp(scores - np.logaddexp.reduceat(scores, starts, axis=1)[:, owners])
        chances, quarrels = np.log(each.mean(axis=0) + 1e-12), each.std(axis=0)
        totals = chances + np.array([sum(partial.chances) for partial in beam])[owners]
        declines = actions[:, 0] == Op.MISSING
        missing += float(np.exp(totals[declines]).sum())
        if missing > enough and not found:
            break
        doubt = np.maximum.reduceat(np.where(declines, chances, -20), starts)

        kept: list[int] = []
        grown: list[_Partial] = []
        for i in np.argsort(-totals)[: 3 * BEAM]:
            if len(kept) == BEAM or totals[i] < best - reach:
                break
            if declines[i]:
                continue
            owner = beam[owners[i]]
            history = (
                (*owner.actions, options[i]),
                (*owner.chances, float(chances[i])),
                (*owner.doubts, float(doubt[owners[i]])),
                (*owner.quarrels, float(quarrels[i])),
            )
            outcome = grammar.replay(history[0])
            if isinstance(outcome, dict):
                kept.append(i)
                grown.append(_Partial(outcome, *history))
            else:
                left = np.mean([run.unexplained[owners[i]] for run in runs], axis=0)
                found.append(Proposal(outcome, *history, left))
                best = max(best, totals[i])
        if not kept:
            break
        for run in runs:
            run.keep(kept, owners, actions)
        beam = grown
    found = [proposal for proposal in found if proposal.score >= best - reach]
    return sorted(found, key=lambda proposal: -proposal.score)[:MOST_PLANS], missing
