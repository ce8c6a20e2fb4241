"""Run the proposed plans, and turn what they leave unexplained into a calibrated confidence."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import SupportsFloat

import numpy as np

from askfacts.arrays import Array, Backend
from askfacts.facts import Undecided, ValueType
from askfacts.plans import Calculate, Executor, Result, plain
from askfacts.reader.actions import TOTALS, Op
from askfacts.reader.clues import Clues
from askfacts.reader.concepts import ASKS, IS, rivals_named
from askfacts.reader.features import (
    IN_SPAN,
    KIND_LISTED,
    KIND_MEANT,
    KIND_SPELT,
    LISTED,
    MEANT,
    NAMES,
    NAMES_ANYTHING,
    NAMES_OTHER,
    SPELT,
)
from askfacts.reader.glossary import Floats
from askfacts.reader.proposer import Proposals
from askfacts.reader.refining import refined
from askfacts.reader.search import Proposal
from askfacts.store.interface import FactReader
from askfacts.text import is_function_word
from askfacts.text.words import is_working_word

# Plans this far in log-probability below the best are not worth running.
WORTH_RUNNING = 4.5
# Of the likeliest answers, how many the proofreader sees, and the least share of the best's chance.
MOST_PROOFREAD, WORTH_PROOFREADING = 3, 0.02
# Larger results are compared as they are, without looking up their names.
MOST_NAMED = 300
_NOTED = (Op.EXISTS, Op.HOW_MANY, Op.RANK, Op.SHOW, Op.KIND, Op.CONTAINS, Op.NOT, Op.RELATED)


@dataclass
class Candidate:
    """One answer, with the best of the plans that give it."""

    proposal: Proposal
    result: Result
    chance: float  # of all those plans together
    clues: Clues | None = None  # by which its choices are numbered, if not the question's own


def answer_key(result: Result, store: FactReader) -> Hashable:
    """Equal for results that a user would call the same answer."""
    if len(result.rows or result.members) > MOST_NAMED:
        return result.type, frozenset(result.rows or result.members)
    rows = frozenset(frozenset(row) - {None} for row in plain(result, store))
    return result.type is ValueType.BOOLEAN, rows - {frozenset()}


def run_all(
    proposals: Proposals, executor: Executor, reach: float = WORTH_RUNNING
) -> list[Candidate]:
    """The distinct answers. Raises `Undecided` if the best plan reads an unsettled column."""
    found: dict[Hashable, Candidate] = {}
    for proposal in proposals.plans:
        if proposal.score < proposals.plans[0].score - reach:
            break
        try:
            plan = refined(proposal, proposals, executor)
            result = executor.run(plan)
        except Undecided:
            if not found:
                raise
            continue
        if isinstance(plan, Calculate) and not result.members:  # a side has no value, or several
            continue
        key = answer_key(result, executor.store)
        candidate = found.setdefault(
            key, Candidate(replace(proposal, plan=plan), result, 0.0, proposals.clues)
        )
        candidate.chance += math.exp(proposal.score)
    return list(found.values())


def explained(proposals: Proposals, proposal: Proposal) -> Floats:
    """(tokens,): how well each token is matched by some part of the plan."""
    chosen = proposals.features.pairs[[action.item for action in proposal.actions]]
    columns = [IN_SPAN, SPELT, MEANT, LISTED, KIND_SPELT, KIND_MEANT, KIND_LISTED]
    best: Floats = chosen[:, :, columns].max(axis=(0, 2))
    return best


def signs(proposals: Proposals, candidates: list[Candidate], known: Mapping[str, int]) -> Floats:
    """(candidates, signs): the evidence for and against each. `known` is the vocabulary."""
    total = sum(candidate.chance for candidate in candidates)
    rows = [
        [
            math.log(candidate.chance) / 3,
            math.log(candidate.chance / total) / 3,
            candidate.chance,
            candidate.chance / total,
            _logit(candidate.chance),
            _logit(proposals.missing),
            proposals.missing,
            *_of_search(candidate.proposal),
            *_of_result(proposals, candidate),
            *_of_form(proposals.clues, candidate),
            *_of_words(proposals, candidate.proposal, known),
            *_of_parts(proposals, candidate.proposal),
            *proofread,
            *_of_near_misses(proposals, candidate.proposal),
        ]
        for candidate, proofread in zip(candidates, _proofread(proposals, candidates), strict=True)
    ]
    return np.array(rows, np.float32)


def weigh(weights: Mapping[str, Array], xp: Backend, evidence: Array) -> Array:
    """Each candidate's log-odds against none being right: linear, with a small correction."""
    hidden = xp.relu(xp.linear(evidence, weights["hidden"], weights["hidden.bias"]))
    both = xp.join([evidence, xp.drop(hidden, 0.3)])
    return xp.linear(both, weights["odds"], weights["odds.bias"])[..., 0]


def _proofread(proposals: Proposals, candidates: list[Candidate]) -> list[list[float]]:
    """A candidate too unlikely to be read is taken to be as bad as the worst that was."""
    likeliest = sorted(range(len(candidates)), key=lambda i: -candidates[i].chance)
    read = {
        i: proposals.approval(candidates[i].proposal.plan, candidates[i].result)
        for i in likeliest[:MOST_PROOFREAD]
        if candidates[i].chance >= WORTH_PROOFREADING * candidates[likeliest[0]].chance
    }
    best, worst = max(read.values()), min(read.values())
    approvals = ((read.get(i, worst), i not in read) for i in range(len(candidates)))
    return [[odds / 4, (odds - best) / 4, math.tanh(odds / 3), left] for odds, left in approvals]


def _logit(chance: float) -> float:
    chance = min(max(chance, 1e-3), 1 - 1e-3)
    return math.log(chance / (1 - chance)) / 4


def _of_search(proposal: Proposal) -> list[float]:
    ops = [action.op for action in proposal.actions]
    return [
        proposal.score / 3,
        min(proposal.chances) / 3,
        max(proposal.doubts) / 6,
        max(proposal.doubts[-1], -10) / 6,
        max(proposal.quarrels) * 3,
        len(ops) / 8,
        (ops.count(Op.FOLLOW) + ops.count(Op.STEP)) / 3,
        *(op in ops for op in _NOTED),
    ]


def _of_result(proposals: Proposals, candidate: Candidate) -> list[float]:
    members, type_ = candidate.result.members, candidate.result.type
    clues, actions = proposals.clues, candidate.proposal.actions
    named = {t for a in actions if a.op is Op.THING for t in clues.mention(a.item).things}
    ranks = any(action.op is Op.RANK for action in actions)
    return [
        not members,
        len(members) == 1,
        type_ is ValueType.BOOLEAN and not any(members),
        type_ is ValueType.NUMBER and members == [0],
        type_ is ValueType.THING and not ranks and not named.isdisjoint(members),
        ranks and len(members) > 3,
    ]


def _of_form(clues: Clues, candidate: Candidate) -> list[float]:
    """How the form of the question fits that of the answer."""
    result, ops = candidate.result, {action.op for action in candidate.proposal.actions}
    asks_amount, asks_which = clues.says("amount_words"), clues.says("which_words")
    asks_whether = clues.says("whether_words", (0, len(clues.tokens) - 2, len(clues.tokens) - 1))
    is_number, is_flag = result.type is ValueType.NUMBER, result.type is ValueType.BOOLEAN
    are_bare_rows = result.rows is not None and Op.SHOW not in ops and Op.LIST in ops
    return [
        asks_amount and not is_number,
        asks_amount and len(result.members) > 1,
        asks_amount and is_number and len(result.members) == 1,
        asks_which and not asks_amount and is_number,
        asks_which and clues.says("choice_words") and not ops.isdisjoint(TOTALS),
        (asks_which or asks_amount) and is_flag,
        asks_whether and is_flag,
        is_number and len(result.members) > 1,
        are_bare_rows,
        are_bare_rows and asks_which,
        isinstance(candidate.proposal.plan, Calculate),
        Op.GROUP in ops,
    ]


def _of_words(
    proposals: Proposals, proposal: Proposal, known: Mapping[str, int]
) -> list[SupportsFloat]:
    clues = proposals.clues
    tokens, pairs = clues.tokens, proposals.features.pairs
    han = np.array([token.kind == "han" for token in tokens])
    content = np.array([t.kind != "mark" and not is_function_word(t.norm) for t in tokens])
    rare = np.array([token.norm not in known for token in tokens])
    capital = np.array([i > 0 and token.text[0].isupper() for i, token in enumerate(tokens)])
    left = content * np.clip(1.2 - 1.5 * explained(proposals, proposal), 0, 1)
    # What the token could have been taken for instead.
    label = pairs[: clues.first_mention, :, [SPELT, KIND_SPELT, NAMES]].max(axis=(0, 2))
    attribute = proposals.features.tokens[:, NAMES_ANYTHING]
    name = np.zeros(len(tokens))
    for mention in clues.mentions:
        span = slice(mention.start, mention.end)
        name[span] = np.maximum(name[span], mention.score)
    number = pairs[clues.first_quantity : clues.first_phrase, :, IN_SPAN].max(axis=0, initial=0)
    # A name left out is suspect even if it is somewhat like a label that was used.
    chosen = pairs[[action.item for action in proposal.actions]]
    skipped = chosen[:, :, [IN_SPAN, SPELT, KIND_SPELT, NAMES]].max(axis=(0, 2)) < 0.8
    weights = (~han, han / 2, rare, capital, label, attribute, name, number, proposal.unexplained)
    return [
        float(han.any()),
        math.log(len(tokens)) / 3,
        *((skipped * content * weight).max() ** 2 for weight in (name, number, label)),
        *(min((left * weight).sum(), 4) / 2 for weight in weights),
        *((left * weight).max() for weight in weights),
    ]


def _of_parts(proposals: Proposals, proposal: Proposal) -> list[SupportsFloat]:
    clues, features = proposals.clues, proposals.features
    items = [action.item for action in proposal.actions]
    steps = [item for item in items if 0 < item < clues.first_kind]
    mentions = [clues.mention(i) for i in items if clues.first_mention <= i < clues.first_quantity]
    # (steps, 6), then how much of each label was found; a plan with no step lacks no support.
    pairs = features.pairs[steps]
    support = pairs[:, :, [SPELT, MEANT, LISTED, KIND_SPELT, KIND_MEANT, KIND_LISTED]].max(axis=1)
    support = np.concatenate([support, features.traits[steps, :2]], axis=1)
    support = support if steps else np.ones((1, 8), np.float32)
    near_miss = pairs[:, :, NAMES_OTHER] * pairs[:, :, SPELT] * (1 - features.traits[steps, :1])
    # A word that the lexicon knows as an attribute matches nothing here, and a step has no word.
    found = features.pairs[:, :, [SPELT, KIND_SPELT, NAMES]].max(axis=(0, 2))
    found = np.maximum(found, features.pairs[items, :, IN_SPAN].max(axis=0))
    absent = (features.tokens[:, NAMES_ANYTHING] * (1 - found)).max() ** 2
    return [
        absent,
        absent * (1 - support[:, [0, 2, 3, 5]].max(axis=1).min()),
        *support[-1],
        support[:, :6].max(axis=1).min(),
        support[:, :6].max(axis=1).mean(),
        near_miss.max(initial=0),
        min((mention.score for mention in mentions), default=1.0),
        *(any(m.match == match for m in mentions) for match in ("partial", "typo", "translated")),
    ]


def _of_near_misses(proposals: Proposals, proposal: Proposal) -> list[SupportsFloat]:
    """Whether the last column is only what "when" or "who" suggests, and other words go unused."""
    clues, features = proposals.clues, proposals.features
    items = [action.item for action in proposal.actions]
    steps = [item for item in items if 0 < item < clues.first_kind]
    words = [token.norm for token in clues.tokens]
    content = np.array([t.kind != "mark" and not is_working_word(t.norm) for t in clues.tokens])
    used = features.pairs[items][:, :, [IN_SPAN, SPELT, LISTED, KIND_SPELT, KIND_LISTED]]
    left = content & (used.max(axis=(0, 2)) < 0.55)
    verb = (features.tokens[:, NAMES_ANYTHING - IS + ASKS] * left).max()
    asked = features.pairs[steps][:, content][:, :, [SPELT, LISTED]].max(axis=(1, 2), initial=0)
    doubt, worst = (1 - asked[-1], 1 - asked.min()) if steps else (0.0, 0.0)
    label = clues.atlas.relation(steps[-1] - 1).label if steps else ""
    rival = any(left[span].all() for span in rivals_named(words, label))
    # What a link leads to is then read in place of the thing that was named.
    detour = proposal.actions[0].op is Op.THING and len(steps) > 1 and asked[0] < 0.55
    is_bare = not steps and all(item < clues.first_mention for item in items)
    return [
        verb,
        doubt,
        worst,
        verb * doubt,
        left.any() * doubt,
        rival,
        rival * doubt,
        detour,
        is_bare * left.any(),
    ]
