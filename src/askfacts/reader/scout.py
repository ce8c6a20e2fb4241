"""Pick the region of a wide schema that one question can be about, without the encoder.

The reader's work grows with the labels it sees, so this keeps it level however many there are.
"""

from collections import defaultdict

import numpy as np

from askfacts.facts import Kind, Relation, Step
from askfacts.index import Mention
from askfacts.reader.atlas import PROBE_SIZE, Atlas, Region
from askfacts.reader.clues import Clues
from askfacts.reader.concepts import OTHER, Concepts
from askfacts.reader.glossary import Floats, phrases_of, stems_of
from askfacts.text import is_function_word, stem

WIDE = 300  # relations and kinds together
MOST_RELATIONS = 64
MOST_NAMED_KINDS = 8
NEGLIGIBLE = 0.15  # of the best relation's score
MOST_LEADS = 12  # links that are looked beyond
FURTHER = 0.45  # what a relation's nearness keeps from one step to the next


def is_wide(atlas: Atlas) -> bool:
    return len(atlas.relations) + len(atlas.kinds) > WIDE


class Scout:
    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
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
        atlas, count = self._atlas, len(self._atlas.relations)
        worded = self._worded(clues)
        kinds = [
            atlas.kinds[i] for i in _best(worded[count:], MOST_NAMED_KINDS, self._sizes[count:])
        ]
        near = self._nearness(clues, kinds, worded)
        by_relation = np.zeros(count, np.float32)
        np.maximum.at(by_relation, self._relation_of, near)
        scores = (by_relation + 0.1) * (worded[:count] + 0.25)
        scores[scores < NEGLIGIBLE * scores.max()] = 0
        chosen = set(_best(scores, MOST_RELATIONS, self._sizes[:count]))
        chosen |= {atlas.number[Step(m.relation)] for m in clues.mentions if m.relation}
        relations = [atlas.relations[i] for i in sorted(chosen)]
        kinds += [mention.kind for mention in clues.mentions if mention.kind]
        for relation in relations:
            for counts in (relation.subjects, relation.objects):
                kinds += [max(counts, key=counts.__getitem__)] if counts else []
        return Region(
            atlas, relations, [k for k in dict.fromkeys(kinds) if k in atlas.schema.kinds]
        )

    def _worded(self, clues: Clues) -> Floats:
        """(entries,): how much of each label the question spells or means."""
        words = [token.norm for token in clues.tokens]
        found: Floats = self._concepts.match(words)[0][:, :, :OTHER].max(axis=(1, 2)) * 0.8
        spelt = np.zeros_like(found)
        for each in {stem(word) for word in words if not is_function_word(word)}:
            shares = self._spelt.get(each, {})
            spelt[list(shares)] += list(shares.values())
        return np.maximum(found, np.minimum(spelt, 1))

    def _nearness(self, clues: Clues, kinds: list[str], worded: Floats) -> Floats:
        """(steps,): 1 for those that leave what is surely named, and less for each step further."""
        atlas = self._atlas
        near = np.zeros(len(atlas.steps), np.float32)

        def reach(shares: dict[int, float], weight: float) -> None:
            steps = list(shares)
            near[steps] = np.maximum(near[steps], weight * np.sqrt(list(shares.values())))

        for mention in clues.mentions:
            weight = _sureness(mention, clues)
            if mention.relation:
                reach(dict(atlas.of_subjects(mention.relation).steps), weight)
            else:
                stated = atlas.store.steps(mention.things[:PROBE_SIZE])
                reach({atlas.number[step]: 1.0 for step in stated if step in atlas.number}, weight)
        for kind in kinds[:3]:
            reach(dict(atlas.of_kinds((kind,)).steps), 0.7)
        passed: set[int] = set()
        for _ in range(2):
            promise = (near * (worded[self._relation_of] + 0.25))[atlas.links]
            leads = set(atlas.links[_best(promise, MOST_LEADS)].tolist()) - passed
            for step in sorted(leads):
                reach(dict(atlas.after[step].steps), float(near[step]) * FURTHER)
            passed |= leads
        return near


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


def _best(scores: Floats, most: int, sizes: Floats | float = 0.0) -> list[int]:
    """The positions of the highest scores above 0. Between equals, the larger comes first."""
    order = np.argsort(-(scores + 1e-4 * sizes), kind="stable")[:most]
    return [i for i in order.tolist() if scores[i] > 0]
