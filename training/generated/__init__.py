"""Questions composed from phrasebooks, with the plans that answer them."""

from contextlib import suppress
from random import Random

from askfacts.store.interface import FactReader
from training.corpora import Example
from training.generated import phrasebook
from training.generated.manner import typed
from training.generated.questions import Questions
from training.generated.voice import Unsayable

CHINESE = 0.3  # the share of questions
LONGEST = 150  # characters


def compose(name: str, store: FactReader, per_entry: float, seed: int = 0) -> list[Example]:
    """About so many questions for each entry of the collection's phrasebook, if it has one."""
    sorts = phrasebook.load(name, store)[0] if phrasebook.exists(name) else []
    wanted = int(per_entry * sum(len(sort.entries) for sort in sorts))
    random = Random(f"{name} {seed}")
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
