"""What `learn questions` adds to the vectors of facts and questions, and how it is stored."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from askfacts.checksums import checksummed, verified
from askfacts.facts import Step, StoreError
from askfacts.search.vectors import Floats
from askfacts.store import FactReader
from askfacts.text import Encoder

TOPIC = "retrieval"
VERSION = 1
SLOTS = 7  # a word, its two neighbours, and the four pairs from two before it to two after
STEP_DIMENSIONS = 64
_LARGEST = 1000  # no trained weight comes near this
_REMEDY = "run `askfacts learn questions` again, or `askfacts learn --reset`"


@dataclass(frozen=True)
class Learned:
    """All zeros changes nothing. Gram 0 is any that is not listed."""

    grams: list[str]
    steps: list[Step]
    weights: dict[str, Floats]

    @classmethod
    def blank(
        cls, pieces: int, grams: list[str] | None = None, steps: list[Step] | None = None
    ) -> Self:
        grams, steps = grams or [], steps or []
        shapes = {
            "pieces": (pieces,),  # how much each counts in a name
            "gates": ((1 + len(grams)) * SLOTS,),  # what a gram says of the words near it
            "grams": (1 + len(grams), STEP_DIMENSIONS),
            "steps": (len(steps), STEP_DIMENSIONS),
            "worths": (2,),
        }
        return cls(grams, steps, {k: np.zeros(shape, np.float32) for k, shape in shapes.items()})

    def stored(self, encoder: Encoder) -> dict[str, bytes]:
        about = {"version": VERSION, "grams": self.grams, "steps": self.steps}
        arrays = {name: array.astype(np.float16) for name, array in self.weights.items()}
        return {
            "about": checksummed(json.dumps(about).encode()),
            "weights": checksummed(save({**arrays, "encoder": mark_of(encoder)})),
        }


def mark_of(encoder: Encoder) -> Floats:
    """A few of the encoder's vectors, by which to tell it from another."""
    return encoder.piece_vectors()[1000:1016].astype(np.float32)


def is_marked_by(encoder: Encoder, mark: Floats) -> bool:
    own = mark_of(encoder)
    # Two machines may round a conversion differently.
    return mark.shape == own.shape and bool((np.abs(mark - own) <= 1).all())


def load_learned(store: FactReader, encoder: Encoder) -> Learned | None:
    if not (kept := store.kept(TOPIC)):
        return None
    try:
        about, arrays = json.loads(verified(kept["about"])), load(verified(kept["weights"]))
        if about["version"] != VERSION:
            raise StoreError(f"search was trained by another release; upgrade, or {_REMEDY}")
        if not is_marked_by(encoder, arrays["encoder"]):
            raise StoreError(f"search was trained with another encoder; use that one, or {_REMEDY}")
        steps = [Step(str(relation), bool(inverse)) for relation, inverse in about["steps"]]
        learned = Learned.blank(len(encoder.piece_vectors()), [*map(str, about["grams"])], steps)
        for name, array in learned.weights.items():
            largest = 8 if name == "worths" else _LARGEST  # they are exponents
            if arrays[name].shape != array.shape or not (np.abs(arrays[name]) <= largest).all():
                raise ValueError(name)
            array[...] = arrays[name]
    except (KeyError, TypeError, ValueError, RecursionError, SafetensorError) as error:
        raise StoreError(f"what search has learned is damaged; {_REMEDY}") from error
    return learned
