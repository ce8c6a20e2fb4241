"""Questions composed from phrasebooks, with the plans that answer them."""

from contextlib import suppress
from random import Random

from askfacts.store.interface import FactReader
from training.corpora import Example
from training.generated.manner import typed
from training.generated.phrasebook import Sort
from training.generated.questions import Questions
from training.generated.restating import restate
from training.generated.voice import Unsayable

__all__ = ["compose", "restate"]

CHINESE = 0.3  # the share of questions
LONGEST = 150  # characters


def compose(seed: str, store: FactReader, sorts: list[Sort], per_entry: float) -> list[Example]:
    """About so many questions for each entry of a phrasebook."""
    wanted = int(per_entry * sum(len(sort.entries) for sort in sorts))
    random = Random(seed)
    found: dict[str, Example] = {}
    for _ in range(20 * wanted):
        voice = Questions(store, sorts, random, chinese=random.random() < CHINESE)
        with suppress(Unsayable):
            text, plan = voice.question()
            if len(text := typed(text, voice)) <= LONGEST:
                found[text] = Example(text, [plan], len(found))
        if len(found) == wanted:
            break
    return list(found.values())
