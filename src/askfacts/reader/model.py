"""The shipped weights, and the form in which features are fed to them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from askfacts.arrays import NumPyBackend
from askfacts.facts import ModelError
from askfacts.reader.features import PAIR_WIDTH, TOKEN_WIDTH, Features
from askfacts.reader.glossary import WIDTH, Floats
from askfacts.reader.network import Inputs, Network
from askfacts.reader.proofreading import Proofreader

SHIPPED = Path(__file__).parent / "weights"
UNKNOWN_WORD, BLANK_WORD = 0, 1


@dataclass(frozen=True)
class Model:
    """Each part is read when first used, so training can use the earlier ones to make the later."""

    folder: Path

    @cached_property
    def vocabulary(self) -> Mapping[str, int]:
        with _readable(self.folder):
            return numbered(json.loads((self.folder / "vocabulary.json").read_text("utf-8")))

    @cached_property
    def networks(self) -> Sequence[Network]:
        """Trained from different seeds; their scores are averaged."""
        with _readable(self.folder):
            paths = sorted(self.folder.glob("network-*.npz"))
            return [Network(load_arrays(path), NumPyBackend()) for path in paths]

    @cached_property
    def proofreader(self) -> Proofreader:
        path = self.folder / "adapters.npz"
        with _readable(self.folder), np.load(path) as arrays:
            return Proofreader(path, arrays["score"].astype(np.float32))

    @cached_property
    def judge(self) -> Mapping[str, Floats]:
        with _readable(self.folder):
            return load_arrays(self.folder / "judge.npz")

    @cached_property
    def mark(self) -> str:
        """Tells one reader from another: the judge is trained last, on all the other parts."""
        path = self.folder / "judge.npz"  # a reader in training has none yet
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else ""


@cache
def load_model(folder: Path = SHIPPED) -> Model:
    return Model(folder)


@contextmanager
def _readable(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read the reader in {folder}; install askfacts again") from error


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
