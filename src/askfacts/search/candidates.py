"""Draw from a large memory the few facts that are worth scoring for a query."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from askfacts.facts import Node, Step, ThingId
from askfacts.search.index import Group
from askfacts.search.query import Query
from askfacts.search.rows import is_category
from askfacts.search.sentences import Sentences, cost_of, is_worded
from askfacts.search.vectors import Floats, best
from askfacts.store import FactReader, Test

MOST_STEPS = 40  # read of one thing, beyond those that the index chose
_OF_EACH_STEP = 4
_MOST_MEMBERS = 1000  # of a column of categories, or of a kind, that are matched by meaning
_ROWS_READ, _ALL_ROWS_READ = 20_000, 300_000  # to find one column's categories, and all columns'
_CATEGORY_PIECES = 20_000
_NEAR, _MOST_NEAR = 0.5, 4  # the cosine of a category that is drawn, and how many are


class Category(NamedTuple):
    """A column's value, or with no `relation` a thing of a small kind."""

    text: str
    relation: str | None
    node: Node


class Categories:
    """A large memory's few most used texts, the only ones that the encoder reads ahead."""

    def __init__(self, store: FactReader, sentences: Sentences) -> None:
        found = [each for each in _categories(store) if is_worded(each.text)]
        costs = np.cumsum([cost_of(each.text) for each in found])
        self._all = found[: np.count_nonzero(costs <= _CATEGORY_PIECES)]
        self._sentences = sentences
        self._vectors = sentences.keep([each.text for each in self._all], store.revision())

    def near(self, query: Query) -> list[Category]:
        phrases = self._sentences.of([query.text, *query.phrases()])
        cosines: Floats = (self._vectors @ phrases.T).max(axis=1)
        return [self._all[at] for at in best(cosines, _MOST_NEAR) if cosines[at] >= _NEAR]


def _categories(store: FactReader) -> Iterator[Category]:
    schema = store.schema()
    columns = [r for r in schema.relations.values() if is_category(r)]
    columns = sorted(
        (r for r in columns if r.object_count <= _MOST_MEMBERS), key=lambda r: -r.count
    )
    for relation in columns[: _ALL_ROWS_READ // _ROWS_READ]:
        pairs = store.follow(None, Step(relation.key), _ROWS_READ)
        for value in dict.fromkeys([*relation.examples, *(value for _, value in pairs)]):
            yield Category(str(value), relation.key, value)
    kinds = [k for k in schema.kinds.values() if k.count <= _MOST_MEMBERS and not k.mediator]
    for kind in sorted(kinds, key=lambda kind: -kind.count)[:20]:
        for number, thing in store.things(store.select(kind.key)).items():
            yield Category(thing.name, None, number)


def draw(
    store: FactReader,
    query: Query,
    groups: Sequence[Group],
    categories: Sequence[Category],
    limit: int,
) -> dict[str, list[tuple[Node, Node]]]:
    """The subjects and objects of each relation."""
    pairs: dict[str, dict[tuple[Node, Node], None]] = defaultdict(dict)

    def read(node: Node, step: Step, most: int) -> None:
        for start, end in store.follow([node], step, most):
            pairs[step.relation][(end, start) if step.inverse else (start, end)] = None

    for at, group in enumerate(groups):
        read(group.thing, group.step, limit if at < _OF_EACH_STEP else _OF_EACH_STEP)
    mentions = sorted(query.mentions, key=lambda m: -m.score * (m.end - m.start))
    values = [(m.relation, value) for m in mentions if m.relation for value in m.values[:2]][:6]
    values += [(each.relation, each.node) for each in categories if each.relation]
    for relation, value in values:
        read(value, Step(relation, True), limit)

    # These things are read whole, since their other facts may account for the rest of the query.
    things = [*islice(dict.fromkeys(group.thing for group in groups), limit)]
    things += [thing for mention in mentions for thing in mention.things[:3]][:6]
    things += [int(each.node) for each in categories if each.relation is None]
    things += _having_both(store, values, limit)
    for batch in store.outlines(things):
        for outline in batch:
            for step in sorted(outline.steps, key=lambda step: step.inverse)[:MOST_STEPS]:
                read(outline.thing, step, _OF_EACH_STEP)
    return {key: [*own] for key, own in pairs.items() if own}


def _having_both(store: FactReader, values: Sequence[tuple[str, Node]], most: int) -> list[ThingId]:
    tests = [Test(relation, (("=", value),)) for relation, value in values]
    both = [pair for pair in combinations(tests, 2) if pair[0].relation != pair[1].relation]
    return [thing for pair in both[:4] for thing in store.select(None, pair, most)][:most]
