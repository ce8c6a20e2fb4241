"""Pick the region of a wide schema that one question can be about, without the encoder.

The reader's work grows with the labels it sees, so this keeps it level however many there are.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from askfacts.facts import UNTYPED, Kind, Relation, Step
from askfacts.index import Mention
from askfacts.index.crowd import is_crowded
from askfacts.reader.atlas import PROBE_SIZE, Atlas, Region
from askfacts.reader.clues import Clues
from askfacts.reader.concepts import OTHER, Concepts
from askfacts.reader.glossary import Floats, phrases_of, stems_of
from askfacts.text import is_function_word, stem

WIDE = 300  # relations and kinds together
NEGLIGIBLE = 0.15  # of the best relation's score
FURTHER = 0.45  # what a relation's nearness keeps from one step to the next
_SURE = 0.8  # a mention's score
_BEST_BEARERS = 2  # of one name, whose steps count whatever the others have


class Bounds(NamedTuple):
    """How much a region may hold."""

    relations: int
    distant: int  # of those, that lead on from nothing that is named
    twins: int  # of those, with one label
    kinds: int  # that the question words
    least_worded: float  # of such a kind's label
    leads: int  # links that are looked beyond


USUAL = Bounds(relations=64, distant=64, twins=64, kinds=8, least_worded=0.0, leads=12)
# Where any name has dozens of bearers, their relations would push out the ones that are meant.
CROWDED = Bounds(relations=12, distant=2, twins=3, kinds=3, least_worded=0.75, leads=6)


def is_wide(atlas: Atlas) -> bool:
    return len(atlas.relations) + len(atlas.kinds) > WIDE


class Scout:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._crowded = is_crowded(atlas.store)
        self._bounds = CROWDED if self._crowded else USUAL
        entries: list[Relation | Kind] = [*atlas.relations, *atlas.schema.kinds.values()]
        phrases = [phrases_of(entry) for entry in entries]
        self._concepts = Concepts(phrases)
        self._sizes = np.log1p([entry.count for entry in entries], dtype=np.float32)
        self._spelt: dict[str, dict[int, float]] = defaultdict(dict)  # stem → entry → its share
        for entry, own in enumerate(phrases):
            for stems in map(stems_of, reversed(own)):
                for each in stems:
                    self._spelt[each][entry] = 1 / len(stems)
        position = {relation.key: i for i, relation in enumerate(atlas.relations)}
        self._relation_of = np.array([position[step.relation] for step in atlas.steps])

    def region(self, clues: Clues) -> Region:
        atlas, bounds, count = self._atlas, self._bounds, len(self._atlas.relations)
        by_token = self._worded(clues)
        worded = by_token.max(axis=0)
        named = worded[count:] * (worded[count:] >= bounds.least_worded)
        kinds = [atlas.kinds[i] for i in _best(named, bounds.kinds, self._sizes[count:])]
        # A plan can then start at the name. One that started at everything would read millions.
        anchored = self._crowded and any(_is_anchor(m, clues, by_token) for m in clues.mentions)
        near = self._nearness(clues, [] if anchored else kinds, by_token)
        chosen = set(self._relations(near, worded[:count]))
        chosen |= {atlas.number[Step(m.relation)] for m in clues.mentions if m.relation}
        relations = [atlas.relations[i] for i in sorted(chosen)]
        if self._crowded:
            # Encoding new labels is most of a slow question, and a synonym repeats the header.
            relations = [replace(r, header=r.label) if r.synonyms else r for r in relations]
        kinds += [mention.kind for mention in clues.mentions if mention.kind]
        for relation in relations:
            for counts in (relation.subjects, relation.objects):
                kinds += [max(counts, key=counts.__getitem__)] if counts else []
        kinds = [k for k in kinds if k in atlas.schema.kinds and not (anchored and k == UNTYPED)]
        return Region(atlas, relations, list(dict.fromkeys(kinds)))

    def _worded(self, clues: Clues) -> Floats:
        """(tokens, entries): how much of each label is spelt or meant, at the words that do so."""
        words = [token.norm for token in clues.tokens]
        tags = self._concepts.match(words)[0].T[:OTHER]
        found: Floats = np.maximum.reduce(np.ascontiguousarray(tags)) * 0.8
        spelt = np.zeros_like(found)
        places = {stem(word): at for at, word in enumerate(words) if not is_function_word(word)}
        for each, at in places.items():
            shares = self._spelt.get(each, {})
            spelt[at, list(shares)] = list(shares.values())
        worded: Floats = np.maximum(found, np.minimum(spelt.sum(axis=0), 1) * (spelt > 0))
        return worded

    def _relations(self, near: Floats, worded: Floats) -> list[int]:
        """The positions of those that are nearest and best worded."""
        bounds, relations = self._bounds, self._atlas.relations
        nearness = np.zeros(len(relations), np.float32)
        np.maximum.at(nearness, self._relation_of, near)
        scores = (nearness + 0.1) * (worded + 0.25)
        scores[scores < NEGLIGIBLE * scores.max()] = 0
        sizes = self._sizes[: len(relations)]
        distant = scores * (nearness == 0) * near.any()
        kept = _best(distant, bounds.distant, sizes)
        distant[kept] = 0
        # A thing with very many relations needs room for more of them.
        most = int(np.clip(np.count_nonzero(nearness > FURTHER), bounds.relations, USUAL.relations))
        chosen: list[int] = []
        labels: Counter[str] = Counter()
        for at in _best(scores - distant, 8 * most, sizes):
            labels[relations[at].label] += 1
            chosen += [at] * (labels[relations[at].label] <= bounds.twins)
        return chosen[:most]

    def _nearness(self, clues: Clues, kinds: list[str], by_token: Floats) -> Floats:
        """(steps,): 1 for those that leave what is surely named, and less for each step further."""
        atlas, worded = self._atlas, by_token.max(axis=0)
        near = np.zeros(len(atlas.steps), np.float32)

        def reach(shares: Mapping[int, float], weight: float) -> None:
            steps = list(shares)
            near[steps] = np.maximum(near[steps], weight * np.sqrt(list(shares.values())))

        best = max((mention.score for mention in clues.mentions), default=0.0)
        doubted = []
        for mention in clues.mentions:
            weight = _sureness(mention, clues)
            if mention.relation:
                reach(atlas.of_subjects(mention.relation).steps, weight)
            elif not self._crowded:
                reach(dict.fromkeys(self._steps_of(mention), 1.0), weight)
            elif mention.score > best / 2:
                for steps, fit in self._bearers(mention, by_token):
                    reach(dict.fromkeys(steps, 1.0), weight * fit)
            else:
                doubted.append(mention)
        for kind in kinds[:3]:
            reach(atlas.of_kinds((kind,)).steps, 0.7)
        passed: set[int] = set()
        for _ in range(2):
            promise = (near * (worded[self._relation_of] + 0.25))[atlas.links]
            leads = set(atlas.links[_best(promise, self._bounds.leads)].tolist()) - passed
            for step in sorted(leads):
                reach(atlas.after[step].steps, float(near[step]) * FURTHER)
            passed |= leads
        # A doubted name brings in no relation of its own, but speaks for those that lead to it.
        for mention in doubted:
            arriving = (atlas.reverse[step] for step in self._steps_of(mention))
            reach({step: 1.0 for step in arriving if step >= 0 and near[step] > 0.2}, 0.8)
        return near

    def _steps_of(self, mention: Mention) -> list[int]:
        number = self._atlas.number
        stated = self._atlas.store.steps(mention.things[:PROBE_SIZE])
        return [number[step] for step in stated if step in number]

    def _bearers(self, mention: Mention, by_token: Floats) -> list[tuple[list[int], float]]:
        """The steps of the namesakes that account for most of the other words, and how well."""
        atlas = self._atlas
        others = np.delete(by_token, slice(mention.start, mention.end), axis=0)
        shapes = {o.steps for batch in atlas.store.outlines(mention.things) for o in batch}
        steps = sorted([atlas.number[s] for s in shape if s in atlas.number] for shape in shapes)
        # (shapes, other tokens)
        found = np.array([others[:, self._relation_of[own]].max(1, initial=0) for own in steps])
        fits = (1 + found.sum(axis=1)) / (1 + found.sum(axis=1).max())
        order = _best(fits, len(steps), np.log1p([len(own) for own in steps]))
        # Also the first that accounts for each word, so that a rival reading is seen.
        chosen = order[:_BEST_BEARERS] + [order[at] for at in found[order].argmax(axis=0).tolist()]
        return [(steps[i], float(fits[i]) ** 2) for i in dict.fromkeys(chosen)]


def _sureness(mention: Mention, clues: Clues) -> float:
    """Among millions of names, most words of a question are one, or part of a longer one."""
    tokens = clues.tokens[mention.start : mention.end]
    is_part = any(
        m.start <= mention.start and mention.end <= m.end and m.end - m.start > len(tokens)
        for m in clues.mentions
        if m.score >= mention.score
    )
    is_plain_word = len(tokens) == 1 and not mention.same_case
    return mention.score**2 * (0.3 if is_part else 0.6 if is_plain_word else 1.0)


def _is_anchor(mention: Mention, clues: Clues, by_token: Floats) -> bool:
    """Whether it is surely a thing's name, and not a plain word that some label has too."""
    has_capital = any(t.text[0].isupper() for t in clues.tokens[mention.start or 1 : mention.end])
    worded = by_token[mention.start : mention.end].max(axis=1)
    is_wording = len(worded) == 1 and worded[0] > 0.5
    return bool(mention.things) and mention.score >= _SURE and (has_capital or not is_wording)


def _best(scores: Floats, most: int, sizes: NDArray[np.floating] | float = 0.0) -> list[int]:
    """The positions of the highest scores above 0. Between equals, the larger comes first."""
    above = np.flatnonzero(scores > 0)
    order: list[int] = above[np.argsort(-(scores + 1e-4 * sizes)[above], kind="stable")].tolist()
    return order[:most]
