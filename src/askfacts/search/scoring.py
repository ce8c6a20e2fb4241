"""Score each fact of a table by how much of the query it accounts for."""

from itertools import compress

import numpy as np

from askfacts.search.keys import Keys
from askfacts.search.matching import Matches
from askfacts.search.query import Query
from askfacts.search.table import FactTable
from askfacts.search.vectors import Flags, Floats, Ints

# What a term counts for when it is matched not by the fact but by its subject's kind, by another
# fact of its subject, or by the name of something that links to its subject.
BY_KIND, BY_ROW, BY_NEIGHBOUR = 0.95, 0.8, 0.55
COVERAGE, FIT, GIST = 0.78, 0.12, 0.1  # the parts of a score
_ADDS = 0.04  # the least share of the query that a part must account for, to be said to matter
_BACKWARDS, _NAMING = 0.9, 0.99  # which settle ties between the facts of one thing
_LEARNED = 0.35  # the most that learning can take from a score
_REPEATED = 0.6  # what is left of the score of the last of many facts that match for one reason


def score(query: Query, table: FactTable, matches: Matches, learned: Floats | None) -> Floats:
    """(facts,) from 0 to 1. `learned` is what `preferences` gives."""
    # Each is (facts, terms).
    subject = matches.things[table.subject_of]
    kind = BY_KIND * matches.kindsets[table.kindset_of[table.subject_of]]
    relation = matches.relations[table.relation_of]
    end = matches.texts[table.object_of]
    end[table.links] = matches.things[table.linked]
    rows = np.zeros_like(matches.things)
    _raise(rows, table.linked, BY_NEIGHBOUR * subject[table.links])
    _raise(rows, table.subject_of, BY_ROW * end)

    about = np.maximum(np.maximum(subject, kind), rows[table.subject_of])
    own = np.maximum(relation, end)
    weights = _weights(query, np.maximum(np.maximum(subject, kind), own))
    coverage = np.maximum(about, own) @ weights
    names = table.name_of[table.subject_of]
    # "Tea" is nearer to a text that is just that word than to a longer one.
    end_fits = _BACKWARDS * matches.fits[table.object_of]
    end_fits[table.naming] = np.minimum(end_fits, matches.fits[names])[table.naming]
    fit = subject * matches.fits[names, None]
    np.maximum(fit, end * end_fits[:, None], out=fit)
    np.maximum(fit, relation * matches.relation_fits[table.relation_of, None], out=fit)
    gist = np.maximum(matches.gist[names], matches.gist[table.object_of] * ~table.naming)
    scores: Floats = COVERAGE * coverage + FIT * (fit @ weights) + GIST * gist
    scores[table.naming] *= _NAMING
    if learned is not None:
        scores *= learned

    # One thing's twenty facts, or the hundred that link to it, must not hide the next thing.
    by_subject = coverage - about @ weights < _ADDS * coverage
    by_object = coverage - end @ weights < 4 * _ADDS * coverage
    reasons = np.where(by_subject, ~table.subject_of, table.object_of)
    repeats = _repeats(scores, reasons, table, by_subject | by_object)
    scores *= _REPEATED + (1 - _REPEATED) / (1 + repeats)
    return scores


def preferences(query: Query, table: FactTable, matches: Matches, keys: Keys) -> Floats:
    """(facts,): 1 for a thing's step that examples say is asked for, and less for its others."""
    by_step = (keys.steps(table.relations) @ keys.probe(query.text).step).reshape(-1, 2)
    things, scores = table.subject_of.copy(), by_step[table.relation_of, 0]
    named = matches.things @ query.weights
    back = named[table.linked] > named[things[table.links]]
    things[table.links[back]] = table.linked[back]
    scores[table.links[back]] = by_step[table.relation_of[table.links[back]], 1]
    highest = np.full(len(table.things), -np.inf, np.float32)
    np.maximum.at(highest, things, scores)
    # Examples say nothing of words that they never used.
    unnamed = query.content & (matches.things.max(axis=0) < 1)
    known = [keys.knows(token.norm) for token in compress(query.tokens, unnamed)]
    trust = _LEARNED * sum(known) / max(len(known), 1)
    shares: Floats = 1 - trust * (1 - np.exp((scores - highest[things]) / 2))
    return shares


def _raise(highest: Floats, rows: Ints, scores: Floats) -> None:
    for term in range(scores.shape[1]):  # NumPy is quick at this only in one dimension
        np.maximum.at(highest[:, term], rows, scores[:, term])


def _weights(query: Query, matched: Floats) -> Floats:
    """(terms,) that sum to 1. A term that few facts match tells more, unless none matches well."""
    highest = matched.max(axis=0)
    holders = (matched >= 0.85 * highest).sum(axis=0)
    rarity = 2 + np.log((len(matched) + 1) / holders)
    weights = query.weights * rarity * (0.4 + 0.6 * highest)
    return np.asarray(weights / weights.sum(), np.float32)


def _repeats(scores: Floats, reasons: Ints, table: FactTable, among: Flags) -> Ints:
    """For each of some facts, how many with its reason come first. Relations take turns."""
    repeats = np.zeros(len(scores), np.int64)
    chosen = np.flatnonzero(among & (scores > 0.1 * scores.max()))
    order = chosen[np.argsort(-scores[chosen].round(3), kind="stable")]
    turns = _earlier(reasons[order] * len(table.relations) + table.relation_of[order])
    order = order[np.argsort(turns, kind="stable")]
    repeats[order] = _earlier(reasons[order])
    return repeats


def _earlier(keys: Ints) -> Ints:
    """How often each key has come before."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
