"""Tell the names that a question means from those that its wording spells by chance.

Among millions of names, nearly every word is one: some song is called "The Director". So the spans
that look most like names lead, and another counts only for things that could stand near theirs.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from askfacts.facts import Name, Step, ThingId, ValueType
from askfacts.index.near import part_keys_at
from askfacts.index.question import Question, Span
from askfacts.index.vocabulary import vocabulary_of
from askfacts.store.interface import FactReader
from askfacts.text import Encoder
from askfacts.text.language import word_set
from askfacts.text.words import singular

MANY_THINGS = 200_000
ALL_NAMESAKES = 1 << 40
_CHANCE = 1 / 3  # of the function words are names in a crowded memory, but not in a long table
# How much a word looks like part of a name: by the encoder's pieces in it, and then by its use.
_BY_PIECES = (0.0, 1.0, 1.6, 2.0)
_NUMBER, _CAPITAL, _IN_LABEL = 2.5, 3.0, 0.25
_MARGIN = 0.3  # of a span's weight: one that is lighter by this, or by a capital, is no rival
_FEW = 3  # namesakes that stand near; if more do, that says little
_MOST_LEADERS, _MOST_STEPS, _OF_EACH_STEP = 200, 40, 10  # read to see what stands near
_MOST_REMEMBERED = 2000  # keys


class Thinned(NamedTuple):
    filed: dict[str, list[Name]]
    wording: set[int]  # the words that are no name, nor a slip for one
    doubted: set[Span]  # may name things that stand near, but are likelier mere words


def is_crowded(store: FactReader) -> bool:
    vocabulary = vocabulary_of(store)
    if vocabulary.crowded is None:
        words = [word for word in word_set("function_words") if word.isascii() and word.isalpha()]
        vocabulary.crowded = store.totals(None, (), None).pairs >= MANY_THINGS and (
            len(store.lookup(words, 1)) >= _CHANCE * len(words)
        )
    return vocabulary.crowded


def thinned(
    store: FactReader,
    question: Question,
    encoder: Encoder,
    spans: Sequence[tuple[Span, str]],
    proper: Collection[int],
) -> Thinned:
    """The names filed under the spans' keys, less those of things that are there by chance."""
    in_labels = vocabulary_of(store).words_among(question.norms)
    words = _weights(question, encoder, proper, in_labels)
    # A rare word is looked up next as part of a name. A remote store reads both in one trip.
    rare = [at for at, weight in enumerate(words) if weight > _BY_PIECES[1]]
    parts = {key for at in rare for key in part_keys_at(question, at)}
    known = store.lookup(parts.union(key for _, key in spans), 1)
    spans = [(span, key) for span, key in spans if key in known]
    weights = {span: sum(words[slice(*span)]) for span, _ in spans}
    singles = {Span(at, at + 1): weight for at, weight in enumerate(words)}
    # A bare number is far more often a year or an amount than the name that is asked about.
    worded = [w for s, w in (singles | weights).items() if not question.typed(s).isdigit()]
    bar = min((1 - _MARGIN) * max(worded, default=0.0), _CAPITAL)
    standing = _standing(weights)
    leading = {span for span in standing if weights[span] >= bar or _is_phrase(words, span)}
    led_keys = {key for span, key in spans if span in leading}
    # "Director" also finds The Director, so "the director" would add nothing.
    lesser: dict[str, Span] = {}
    for span, key in spans:
        if span in standing and key not in led_keys and words[span.first] and words[span.last - 1]:
            lesser.setdefault(key, span)
    # Looked up before the leaders' things are read, so that a remote store takes theirs along.
    unsorted = _unsorted(store, lesser)
    filed = _names(store, led_keys)
    near = _steps_near(store, [name for names in filed.values() for name in names])
    _sort_by_steps(store, unsorted)
    doubted = set()
    for key, span in lesser.items():
        holders = vocabulary_of(store).holders[key]
        steps = sorted(near.intersection(holders), key=lambda step: _rarity(store, step))
        things = list(dict.fromkeys(name for step in steps for name in holders[step]))
        filed[key] = holders.get(None, []) + things[:_FEW]
        if len(things) > _FEW or in_labels.issuperset(range(*span)):
            doubted.add(span)
    led = {at for span in leading for at in range(*span)}
    # A rare word that is no whole name may be part of one, or a slip.
    plain = {
        s.first for s, w in singles.items() if w < bar and (s in weights or w <= _BY_PIECES[1])
    }
    return Thinned(filed, plain - led, doubted)


def _names(store: FactReader, keys: Collection[str]) -> dict[str, list[Name]]:
    """Without the values that only repeat a thing's name."""
    naming = vocabulary_of(store).naming
    return {
        key: [name for name in names if name.relation not in naming]
        for key, names in store.lookup(keys, ALL_NAMESAKES).items()
    }


def _weights(
    question: Question, encoder: Encoder, proper: Collection[int], in_labels: Collection[int]
) -> list[float]:
    weights = []
    for at, word in enumerate(question.words):
        if question.is_empty(Span(at, at + 1)):
            weight = 0.0
        elif not word.norm.isalpha():
            weight = _NUMBER
        else:
            pieces = min(map(len, encoder.piece_ids([word.norm, singular(word.norm)])))
            weight = _BY_PIECES[1 if word.han else min(pieces, len(_BY_PIECES) - 1)]
        # The capital that opens a question tells nothing, unless another follows it.
        tells = at in proper or (word.norm != "i" if at else not word.function and 1 in proper)
        if tells and question.is_capitalised(at):
            weights.append(weight + _CAPITAL)
        else:
            weights.append(weight * (_IN_LABEL if at in in_labels else 1.0))
    return weights


def _is_phrase(words: Sequence[float], span: Span) -> bool:
    """Several words seldom spell a name by chance, unless they are just two of the schema's."""
    own = [weight for weight in words[slice(*span)] if weight]
    return len(own) > 1 and (max(own) >= _BY_PIECES[1] or span.last - span.first > 2)


def _standing(weights: Mapping[Span, float]) -> set[Span]:
    """The spans that share no word with a much heavier one."""
    kept: set[Span] = set()
    for span in sorted(weights, key=lambda span: -weights[span]):
        best = max(
            (weights[s] for s in kept if s.first < span.last and span.first < s.last), default=0
        )
        if weights[span] > best - min(_MARGIN * best, _CAPITAL):
            kept.add(span)
    return kept


def _steps_near(store: FactReader, leaders: Sequence[Name]) -> set[Step]:
    """The steps of a thing that is like these, beside them, or a category of what is beside."""
    schema = store.schema()
    things = [name.thing for name in leaders if name.thing is not None][:_MOST_LEADERS]
    own = store.steps(things)
    links = [step for step in own if schema.type_after(step) is ValueType.THING]
    pairs = [
        pair
        for step in sorted(links, key=lambda step: -own[step])[:_MOST_STEPS]
        for pair in store.follow(things, step, _OF_EACH_STEP)
    ]
    for name in [name for name in leaders if name.relation][:_MOST_STEPS]:
        pairs += store.follow([name.text], Step(name.relation or "", True), _OF_EACH_STEP)
    beyond = store.steps({int(end) for _, end in pairs})
    return {*links, *(s.reverse() for s in links), *(s.reverse() for s in beyond if not s.inverse)}


def _rarity(store: FactReader, step: Step) -> tuple[float, Step]:
    """Least for the step from a category to its many members."""
    relation = store.schema().relations[step.relation]
    starts = relation.object_count if step.inverse else relation.subject_count
    return starts / max(relation.count, 1), step


def _unsorted(store: FactReader, keys: Collection[str]) -> dict[str, list[Name]]:
    """The names under those keys whose holders are not remembered."""
    remembered = vocabulary_of(store).holders
    if len(remembered) >= _MOST_REMEMBERED:
        remembered.clear()
    new = [key for key in keys if key not in remembered]
    return {key: [] for key in new} | _names(store, new)


def _sort_by_steps(store: FactReader, filed: Mapping[str, list[Name]]) -> None:
    """Remember each key's holders: its names, by their things' steps. Values come under None."""
    things = [name.thing for names in filed.values() for name in names if name.thing is not None]
    steps: dict[ThingId | None, Sequence[Step | None]] = {None: [None]}
    steps |= {each.thing: each.steps for batch in store.outlines(things) for each in batch}
    for key, names in filed.items():
        holders = defaultdict(list)
        for name in names:
            for step in steps[name.thing]:
                holders[step].append(name)
        vocabulary_of(store).holders[key] = holders
