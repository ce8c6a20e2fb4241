"""Match Chinese words to English categories by meaning: 饮料 for "Beverages".

The encoder puts one city close to another, so this is kept to short lists of categories, and to
a word whose nearest category stands well clear of every other and of the schema's own words.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import accumulate, groupby, pairwise, takewhile
from typing import TYPE_CHECKING

from askfacts.facts import Name, Step, ValueType
from askfacts.index.question import Candidate, Question, Span
from askfacts.index.translations import groups_of, key_of
from askfacts.index.vocabulary import Vocabulary, vocabulary_of
from askfacts.store.interface import FactReader
from askfacts.text import Encoder, normalise
from askfacts.text.language import language

if TYPE_CHECKING:
    from askfacts.text.encoder import Vectors

# The least cosine and the least lead over the runner-up; either pair will do.
_BARS = ((0.85, 0.08), (0.79, 0.25))
_VAGUEST = 0.67  # cosine with the mean function word
_MOST_MEMBERS = 30  # of one relation or kind
_MOST_TEXTS = 400  # in all, and of labels: encoding takes about 2 ms for each
_MOST_ROWS = 20_000  # read to find one relation's values
_MOST_WORDS = 3
_LONGEST_SPAN = 5  # characters
_MOST_SPANS = 16
_MOST_PIECES = 3
# Classes that the table of equivalents covers, and the encoder confuses within.
_TABLED = {"country", "continent", "state", "city", "language", "weekday", "month"}


class Categories:
    """A memory's short English category names, and their vectors."""

    def __init__(self, store: FactReader, vocabulary: Vocabulary, encoder: Encoder) -> None:
        names: dict[str, list[Name]] = defaultdict(list)
        for members in sorted(short_lists(store), key=len):
            if len(names) + len(members) <= _MOST_TEXTS:
                for name in filter(_is_plain_english, members):
                    names[normalise(name.text)].append(name)
        self.names = list(names.values())
        labels = [label for label in vocabulary.labels if names and label not in names]
        # (categories + labels, 384): a word nearer to a label is about the schema instead.
        self.vectors = _sharpened(encoder, [*names, *labels[:_MOST_TEXTS]]) if names else None


def matches_by_meaning(
    store: FactReader, question: Question, encoder: Encoder, taken: Collection[int]
) -> Iterator[Candidate]:
    """Matches for the Chinese words of a question that are not among those `taken`."""
    spans = _chinese_words(question, encoder, taken)
    if not spans:
        return
    vocabulary = vocabulary_of(store)
    if vocabulary.categories is None:
        vocabulary.categories = Categories(store, vocabulary, encoder)
    categories = vocabulary.categories
    if categories.vectors is None:
        return
    cosines = (categories.vectors @ _vector(encoder, text) for text in spans.values())
    found: dict[int, tuple[float, Span]] = {}  # for each category, its best span
    for span, row in zip(spans, cosines, strict=True):
        nearest, *others = row.argsort()[::-1][:2]
        cosine = float(row[nearest])
        lead = cosine - max(row[others], default=0.0)
        clear = any(cosine >= least and lead >= margin for least, margin in _BARS)
        if clear and nearest < len(categories.names):
            found[nearest] = max(found.get(nearest, (0.0, span)), (cosine, span))
    for nearest, (cosine, span) in found.items():
        for name in categories.names[nearest]:
            yield Candidate(span, name, "translated", min(cosine, 1.0))


@lru_cache(maxsize=1 << 14)
def _vector(encoder: Encoder, text: str) -> Vectors:
    return _sharpened(encoder, [text]).ravel()


def _sharpened(encoder: Encoder, texts: list[str]) -> Vectors:
    """Unit vectors without the direction that all vague texts share; zero for a vague text.

    A name that the encoder has never met lands among the function words, and would otherwise
    seem to translate any word of little meaning.
    """
    vague = _vague_direction(encoder)
    vectors = encoder.encode(texts)
    vagueness = (vectors @ vague)[:, None]  # (texts, 1)
    vectors -= vagueness * vague
    vectors *= (vagueness <= _VAGUEST) / (1 - vagueness.clip(max=_VAGUEST) ** 2) ** 0.5
    return vectors


@lru_cache(maxsize=4)
def _vague_direction(encoder: Encoder) -> Vectors:
    mean: Vectors = encoder.encode(language("zh")["function_words"].split()).mean(axis=0)
    mean /= (mean @ mean) ** 0.5
    return mean


def _chinese_words(question: Question, encoder: Encoder, taken: Collection[int]) -> dict[Span, str]:
    """The shortest runs of the encoder's pieces that hold no function word."""
    spans = {}
    positions = range(len(question.words))
    for free, group in groupby(positions, lambda at: question.words[at].han and at not in taken):
        pieces = _pieces(question, encoder, list(group)) if free else []
        for place, (first, _) in enumerate(pieces):
            content = takewhile(lambda p: not question.is_empty(p), pieces[place:][:_MOST_PIECES])
            for _, last in content:
                text = "".join(question.norms[first:last])
                is_word = 2 <= len(text) <= _LONGEST_SPAN and not question.is_empty(
                    Span(first, last)
                )
                if is_word and not groups_of(text) & _TABLED:
                    spans[Span(first, last)] = text
    return dict(sorted(spans.items(), key=lambda item: len(item[1]))[:_MOST_SPANS])


def _pieces(question: Question, encoder: Encoder, run: list[int]) -> list[Span]:
    ends = set(encoder.word_ends("".join(question.norms[at] for at in run)))
    offsets = accumulate(len(question.norms[at]) for at in run)
    cuts = [at + 1 for at, offset in zip(run, offsets, strict=True) if offset in ends]
    return [Span(*pair) for pair in pairwise([run[0], *cuts])]


def short_lists(store: FactReader) -> Iterator[list[Name]]:
    schema = store.schema()
    naming = {relation for kind in schema.kinds.values() for relation in kind.names}
    for key, relation in schema.relations.items():
        repeats = relation.object_count <= _MOST_MEMBERS and relation.count > relation.object_count
        if relation.type is ValueType.TEXT and repeats and key not in naming:
            values = list(relation.examples)
            if len(values) < relation.object_count:
                values += [value for _, value in store.follow(None, Step(key), _MOST_ROWS)]
            yield [Name(str(value), None, key, False) for value in dict.fromkeys(values)]
    for key, kind in schema.kinds.items():
        if kind.count <= _MOST_MEMBERS and not kind.mediator and len(kind.names) <= 1:
            things = store.things(store.select(key))
            yield [Name(thing.name, number, None, True) for number, thing in things.items()]


def _is_plain_english(name: Name) -> bool:
    text = name.text
    is_short = len(text) > 2 and len(text.split()) <= _MOST_WORDS
    is_words = text.isascii() and not any(map(str.isdigit, text))
    return is_short and is_words and not groups_of(key_of(text)) & _TABLED
