"""The shipped weights."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from askfacts.arrays import NumPyBackend
from askfacts.dialog.features import UNKNOWN_WORD
from askfacts.dialog.network import Predictor
from askfacts.facts import ModelError
from askfacts.reader.glossary import Floats
from askfacts.reader.model import load_arrays

SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Model:
    vocabulary: Mapping[str, int]
    predictor: Predictor
    picker: Mapping[str, Floats]


@cache
def load_model(folder: Path = SHIPPED, kind: type[Predictor] = Predictor) -> Model:
    try:
        words = json.loads((folder / "vocabulary.json").read_text("utf-8"))
        predictor = kind(load_arrays(folder / "predictor.npz"), NumPyBackend())
        picker = load_arrays(folder / "picker.npz")
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read the weights in {folder}; install askfacts again") from error
    return Model(numbered(words), predictor, picker)


def numbered(words: list[str]) -> dict[str, int]:
    return {word: i for i, word in enumerate(words, UNKNOWN_WORD + 1)}
