"""A second opinion: the encoder, tuned to read a question beside one plan and its answer.

It knows what words mean and what sort of thing an answer is, where the networks know the structure.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from askfacts.facts import UNTYPED, ValueType
from askfacts.plans import Plan, Result, describe
from askfacts.reader.glossary import Floats
from askfacts.store.interface import FactReader
from askfacts.text import Encoder
from askfacts.text.encoder import END, START

MOST_PIECES = 50  # of the question, and of the statement
LONGEST_VALUE = 20
# A piece is marked by its side, and by whether the other side has it too.
MARKS = 4
SCALE = 3  # of the score


class Pair(NamedTuple):
    pieces: list[int]
    marks: list[int]


def statement(plan: Plan, result: Result, store: FactReader) -> str:
    """The plan in words, and one of its answers."""
    words = describe(plan, store)
    # Written questions seldom have "none" for an answer, so saying it would only mislead.
    if result.rows or not result.members:
        return words
    first = result.members[0]
    if result.type is not ValueType.THING:
        shown = round(first, 1) if isinstance(first, float) else first
        return f"{words} = {str(shown)[:LONGEST_VALUE]}"
    (thing,) = store.things([int(first)]).values()
    kind = store.schema().kinds[thing.kinds[0]]
    sort = "" if kind.key == UNTYPED or words.startswith(kind.label) else f" ({kind.label})"
    return f"{words} = {thing.name[:LONGEST_VALUE]}{sort}"


def paired(question: str, stated: str, encoder: Encoder) -> Pair:
    asked, said = (encoder.spelt_pieces(text)[:MOST_PIECES] for text in (question, stated))
    pieces, marks = [START], [0]
    for side, (own, other) in enumerate([(asked, said), (said, asked)]):
        theirs = {text.casefold() for _, text in other if text}
        pieces += [*(piece for piece, _ in own), END]
        marks += [*(2 * side + (text.casefold() in theirs) for _, text in own), 2 * side]
    return Pair(pieces, marks)


@dataclass(frozen=True)
class Proofreader:
    adapters: Path
    weights: Floats  # (384,) from the mean piece to the score

    def approval(self, question: str, stated: str, encoder: Encoder) -> float:
        """The log-odds that the statement answers the question, against a plausible wrong one."""
        mean = encoder.encode_marked(self.adapters, *paired(question, stated, encoder))
        return float(mean @ self.weights * SCALE)
