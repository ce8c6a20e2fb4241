"""How well each text, thing, relation and kind of a table matches each term of a query."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askfacts.answer import spelled
from askfacts.reader.concepts import OTHER
from askfacts.search.query import Query
from askfacts.search.sentences import Sentences, cost_of, is_worded
from askfacts.search.table import FactTable
from askfacts.search.vectors import Floats, Ints, Lists, best

# Cosines from the first to the second become matches from 0 to `BY_MEANING`.
UNRELATED, SYNONYMOUS = 0.15, 0.85
BY_MEANING = 0.9  # a text that has the very word is the better match
SHORTLIST_PIECES = 1500  # read by the encoder for each query, beyond what it has read already
_LISTED = 0.85


class Encoded(NamedTuple):
    texts: Ints  # their numbers in a table
    vectors: Floats


@dataclass(frozen=True)
class Matches:
    """All from 0 to 1."""

    texts: Floats  # (texts, terms)
    spelt: Floats  # (texts, terms): by letters, names and numbers alone
    fits: Floats  # (texts,): how much of the text the query accounts for
    gist: Floats  # (texts,): how near the whole query is in meaning
    things: Floats  # (things, terms)
    relations: Floats  # (relations, terms)
    relation_fits: Floats  # (relations,)
    kindsets: Floats  # (kindsets, terms)


def match(query: Query, table: FactTable, sentences: Sentences, encoded: Encoded) -> Matches:
    spelt, fits = table.spellings.match(query)
    _mark_values(query, table, spelt, fits)
    numbers, vectors = _with_shortlist(query, table, spelt, fits, sentences, encoded)
    texts, gist = spelt.copy(), np.zeros_like(fits)
    phrases = query.phrases()
    cosines = vectors @ sentences.of([query.text, *phrases]).T  # (encoded, 1 + phrases)
    meant = BY_MEANING * np.clip((cosines - UNRELATED) / (SYNONYMOUS - UNRELATED), 0, 1)
    gist[numbers] = meant[:, 0]
    fits[numbers] = np.maximum(fits[numbers], meant.max(axis=1) ** 2)
    by_term = np.zeros((len(numbers), len(query.tokens)), np.float32)
    # Shortest first. A phrase counts only as far as it is nearer than its parts: "price of tea"
    # is near "tea", but that does not account for "price".
    runs = [(run, 1 + at) for at, own in enumerate(phrases.values()) for run in own]
    for run, column in sorted(runs, key=lambda each: each[0].stop - each[0].start):
        own, parts = meant[:, column], by_term[:, run].max(axis=1)
        share = np.clip(1 - 4 * (parts - own) - 0.4 * (parts > 0.6), 0, 1)
        by_term[:, run] = np.maximum(by_term[:, run], (own * share)[:, None])
    texts[numbers] = np.maximum(texts[numbers], by_term)

    things = texts[table.name_of]
    for mention in query.mentions:
        place = table.numbers_of(mention.things), slice(mention.start, mention.end)
        things[place] = np.maximum(things[place], mention.score)
    listed = table.concepts.match([token.norm for token in query.tokens])[0]
    listed = _LISTED * listed[:, :, :OTHER].max(axis=2) * (1 - 0.5 * listed[:, :, OTHER])
    entries = np.maximum(_most(texts, table.labels), listed)
    size = len(table.relations)
    label_fits = np.maximum(_most(fits, table.labels), listed.max(axis=1) ** 2)
    kindsets = _most(entries[size:], table.kindsets)
    return Matches(texts, spelt, fits, gist, things, entries[:size], label_fits[:size], kindsets)


def _mark_values(query: Query, table: FactTable, spelt: Floats, fits: Floats) -> None:
    """Values that the query gives in another form: 德国 for Germany, "5 May 1997" for its date."""
    found = [(m, spelled(value), m.score) for m in query.mentions for value in m.values]
    spans = [(slice(m.start, m.end), text, score) for m, text, score in found]
    for each in query.quantities:
        span = slice(each.start, each.end)
        if each.value is not None:
            spans.append((span, spelled(each.value), 1.0))
        if each.period is not None:
            start, end = each.period
            spans += [(span, t, 1.0) for t in table.texts if start <= t < end and t[4:5] == "-"]
    for span, text, score in spans:
        if (number := table.text_numbers.get(text)) is not None:
            spelt[number, span] = np.maximum(spelt[number, span], score)
            fits[number] = max(fits[number], score)


def _with_shortlist(
    query: Query,
    table: FactTable,
    spelt: Floats,
    fits: Floats,
    sentences: Sentences,
    encoded: Encoded,
) -> Encoded:
    """Where not every text has a vector, those nearest in spelling get one."""
    promise = spelt @ query.weights + fits
    promise[encoded.texts] = 0
    more = [at for at in best(promise, 200).tolist() if promise[at] and is_worded(table.texts[at])]
    costs = np.cumsum([cost_of(table.texts[at]) for at in more])
    more = more[: np.count_nonzero(costs <= SHORTLIST_PIECES)]
    if not more:
        return encoded
    vectors = sentences.of([table.texts[at] for at in more])
    return Encoded(np.append(encoded.texts, more), np.concatenate([encoded.vectors, vectors]))


def _most(scores: Floats, lists: Lists) -> Floats:
    """The highest score in each list. None is empty."""
    highest: Floats = np.maximum.reduceat(scores[lists.items], lists.starts[:-1])
    return highest
