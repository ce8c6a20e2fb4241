"""The shipped weights, and the form in which features are fed to them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from askfacts.arrays import NumPyBackend
from askfacts.facts import ModelError
from askfacts.reader.features import PAIR_WIDTH, TOKEN_WIDTH, Features
from askfacts.reader.glossary import WIDTH, Floats
from askfacts.reader.network import Inputs, Network

SHIPPED = Path(__file__).parent / "weights"
UNKNOWN_WORD, BLANK_WORD = 0, 1


@dataclass(frozen=True)
class Model:
    vocabulary: Mapping[str, int]
    networks: Sequence[Network]  # trained from different seeds; their scores are averaged
    judge: Mapping[str, Floats]


@cache
def load_model(folder: Path = SHIPPED, judged: bool = True) -> Model:
    """Without `judged`, the model can propose plans but not weigh them."""
    try:
        words = json.loads((folder / "vocabulary.json").read_text("utf-8"))
        networks = [
            Network(load_arrays(path), NumPyBackend())
            for path in sorted(folder.glob("network-*.npz"))
        ]
        judge = load_arrays(folder / "judge.npz") if judged else {}
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read the reader in {folder}; install askfacts again") from error
    return Model(numbered(words), networks, judge)


def load_arrays(path: Path) -> dict[str, Floats]:
    with np.load(path) as arrays:
        return {name: arrays[name].astype(np.float32) for name in arrays.files}


def numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: i for i, word in enumerate(words, BLANK_WORD + 1)}


def stack(batch: Sequence[Features], vectors: Floats, vocabulary: Mapping[str, int]) -> Inputs:
    """Pad questions to one size. Their `texts` are rows of `vectors`; only those used are kept."""
    size = len(batch)
    length, items = 1 + max(len(f.words) for f in batch), max(len(f.traits) for f in batch)

    def zeros(*shape: int) -> Floats:
        return np.zeros((size, *shape), np.float32)

    words: NDArray[np.int64] = np.full((size, length), UNKNOWN_WORD)
    words[:, 0] = BLANK_WORD
    in_context, alone = zeros(length, WIDTH), zeros(length, WIDTH)
    tokens, present = zeros(length, TOKEN_WIDTH), zeros(length)
    traits, pairs = zeros(items, batch[0].traits.shape[1]), zeros(items, length, PAIR_WIDTH)
    texts = np.zeros((size, items, 3), np.int64)
    for i, features in enumerate(batch):
        end, count = 1 + len(features.words), len(features.traits)
        words[i, 1:end] = [vocabulary.get(word, UNKNOWN_WORD) for word in features.words]
        in_context[i, 1:end], alone[i, 1:end] = features.in_context, features.alone
        in_context[i, 0] = in_context[i, 1:end].mean(axis=0)
        tokens[i, 1:end], present[i, :end] = features.tokens, 1
        traits[i, :count], texts[i, :count] = features.traits, features.texts
        pairs[i, :count, 1:end] = features.pairs
    used, rows = np.unique(texts, return_inverse=True)
    return Inputs(
        words,
        in_context,
        alone,
        tokens,
        present,
        vectors[used],
        rows.reshape(-1, 3),
        traits.reshape(size * items, -1),
        pairs,
    )
