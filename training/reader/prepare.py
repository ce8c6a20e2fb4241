"""Turn one collection into lessons."""

from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random

from askfacts.plans import Executor
from askfacts.reader.clues import Clues
from askfacts.reader.glossary import Matches, Meanings
from askfacts.reader.grammar import Grammar
from askfacts.reader.proposer import Proposer
from training import corpora
from training.corpora import Collection, Example
from training.generated import compose, phrasebook, restate
from training.reader import lessons
from training.reader.chains import Inexpressible
from training.reader.decoys import with_decoys
from training.reader.derive import derive
from training.reader.lessons import Lesson, lesson
from training.reader.masking import MISSING, masked
from training.reader.splits import MADE_UP
from training.reader.vectors import KeptEncoder

# The share of answerable questions that are also taught with something they need hidden.
MASKED = {"written": 0.2, "spider": 0.08, "relations": 0.0, "composed": 0.12, "restated": 0.12}
DECOYED = 0.5  # the share that get false mentions
# Questions composed for each entry of a phrasebook.
COMPOSED = {"written": 14, "spider": 8}
DETOURS = 0.12
MOST_TOKENS = 48
UNFOUND_VALUE = "no value in the question"


@cache
def meanings(work: Path) -> Meanings:
    return Meanings(KeptEncoder(work / "vectors.db"))


def opened(origin: str, name: str, data: Path, work: Path) -> tuple[Collection, Proposer]:
    base = origin
    if origin in MADE_UP:
        base = "written" if name in corpora.names("written", data) else "spider"
    collection = corpora.load(base, name, data, work / "corpora")
    if origin in MADE_UP:
        sorts = phrasebook.load(name, collection.store)[0]
        if origin == "restated":
            collection.store, sorts = restate(name, collection.store, sorts)
        collection.examples = compose(f"{origin} {name}", collection.store, sorts, COMPOSED[base])
    words = meanings(work)
    # The encoder is faster on many texts at once.
    words.encoder.encode_tokens([example.question for example in collection.examples])
    return collection, Proposer(collection.store, words)


def prepare(origin: str, name: str, data: Path, work: Path) -> Counter[str]:
    """Write the collection's lessons, and count those made and the reasons for the rest."""
    collection, proposer = opened(origin, name, data, work)
    random, executor = Random(name), Executor(collection.store)
    made: list[Lesson] = []
    tally: Counter[str] = Counter()
    for example in collection.examples:
        clues = proposer.clues(example.question)
        if not 0 < len(clues.tokens) <= MOST_TOKENS:
            continue
        if random.random() < DECOYED:
            clues = with_decoys(clues, random)
        matches = proposer.describer.glossary.match(clues.question, clues.tokens)
        try:
            mask = random if random.random() < MASKED[origin] else None
            detour = random.random() < DETOURS
            made += _lessons(example, clues, matches, proposer, executor, mask, detour)
            tally["taught"] += 1
        except Inexpressible as reason:
            tally[str(reason)] += 1
    lessons.save(lessons_path(work, origin, name), made, proposer.describer.glossary.vectors)
    return tally


def lessons_path(work: Path, origin: str, name: str) -> Path:
    (work / "lessons").mkdir(exist_ok=True)
    return work / "lessons" / f"{origin}-{name}.npz"


def _lessons(
    example: Example,
    clues: Clues,
    matches: Matches,
    proposer: Proposer,
    executor: Executor,
    mask: Random | None,
    detour: bool,
) -> list[Lesson]:
    def described(clues: Clues):
        features = proposer.describer.describe(clues, matches)
        return Grammar(clues, features.relevance(clues)), features

    grammar, features = described(clues)
    if not example.plans:
        return [lesson(grammar, features, [MISSING])]
    try:
        parts = derive(grammar, executor, example.plans, detour)
    except Inexpressible as reason:
        if str(reason) != UNFOUND_VALUE:
            raise
        # Answering without the condition would be wrong.
        return [lesson(grammar, features, [MISSING])]
    made = [lesson(grammar, features, [action for part in parts for action in part])]
    if mask and (variant := masked(clues, parts, mask)):
        with suppress(Inexpressible):  # what is left of the plan may need the hidden item too
            made.append(lesson(*described(variant[0]), variant[1]))
    return made
