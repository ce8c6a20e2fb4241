"""Categories that a word only resembles: "foggy" for fog, or "beagles" for "Beagle puppy"."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from rapidfuzz.distance import Prefix

from askfacts.facts import Name
from askfacts.index import Mention
from askfacts.index.meaning import short_lists
from askfacts.index.translations import synonyms_of
from askfacts.index.vocabulary import vocabulary_of
from askfacts.store.interface import FactReader
from askfacts.text import Token, is_function_word, split, stem
from askfacts.text.language import word_set

MOST_LISTS = 40
MOST_WORDS = 3  # in a category
SCORE = 0.7
_HEAD = 3  # letters by which a word is filed


class Categories:
    def __init__(self, store: FactReader) -> None:
        self._store = store
        self._filed: dict[str, list[tuple[str, Name]]] = defaultdict(list)
        lists = (names for names in short_lists(store) if names and names[0].relation)
        for names in islice(lists, MOST_LISTS):
            words = {name: _words(name.text) for name in names}
            counts = Counter(word for own in words.values() for word in own)
            for name, own in words.items():
                # Only a word that tells this category from the others of its column.
                for word in (w for w in own if counts[w] == 1 and len(own) <= MOST_WORDS):
                    self._filed[word[:_HEAD]].append((word, name))

    def resembled(self, tokens: Sequence[Token], known: Sequence[Mention]) -> Iterator[Mention]:
        """Mentions for the words that name nothing else."""
        taken = {at for m in known if m.score >= SCORE for at in range(m.start, m.end)}
        taken |= vocabulary_of(self._store).words_among([token.norm for token in tokens])
        found = {(m.start, m.relation, value) for m in known for value in m.values}
        for start, end, text in _spans(tokens, taken):
            names = {
                name
                for word in (text, *synonyms_of(text))
                for stored, name in self._filed.get(word[:_HEAD], ())
                if _resembles(word, stored)
            }
            if len(names) == 1 and (start, (name := names.pop()).relation, name.text) not in found:
                value = name.relation, (name.text,), name.text
                yield Mention(start, end, (), None, *value, "translated", SCORE, False)


def _words(text: str) -> set[str]:
    words = (token.norm for token in split(text) if token.kind == "word")
    return {word for word in words if len(word) >= _HEAD and not is_function_word(word)}


def _spans(tokens: Sequence[Token], taken: set[int]) -> Iterator[tuple[int, int, str]]:
    """Free English words in lower case, and runs of two to four Chinese characters."""
    for at, token in enumerate(tokens):
        is_plain = token.kind == "word" and (token.text.islower() or not at)
        is_common = is_function_word(token.norm) or token.norm in word_set("common_words")
        if is_plain and not is_common and at not in taken:
            yield at, at + 1, token.norm
        for end in range(at + 2, min(at + 4, len(tokens)) + 1):
            if all(tokens[i].kind == "han" and i not in taken for i in range(at, end)):
                yield at, end, "".join(token.norm for token in tokens[at:end])


def _resembles(word: str, stored: str) -> bool:
    """One stem, or a longer form, as "demonstration" is demo and "foggy" fog."""
    shared = Prefix.similarity(word, stored)
    if stem(word) == stem(stored) or word in (f"{stored}y", f"{stored}{stored[-1]}y"):
        return True
    is_clipped = shared == len(stored) >= 4 and stored[-1] in "aiou"
    return is_clipped or (shared >= 6 and shared >= max(len(word), len(stored)) - 2)
