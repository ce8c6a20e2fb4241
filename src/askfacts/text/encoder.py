"""The multilingual sentence encoder."""

from __future__ import annotations

import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askfacts.facts import ModelError
from askfacts.text.model_files import (
    DIMENSIONS,
    PIECE_VECTORS_FILE,
    adapted_model,
    converted_model,
    latin_pieces,
)
from askfacts.text.pieces import Splitter
from askfacts.text.tokens import split

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    type Vectors = NDArray[np.float32]

# The model numbers its pieces as fairseq does: four special ones, then SentencePiece's plus one.
START, _PAD, END, _UNKNOWN = range(4)
_SENTENCE_PIECES = 126  # the length the model was trained on, less the start and the end
_MOST_PIECES = 510  # all the positions it has
_BATCH_PIECES = 1024
_LEAST_WIDTH = 8  # a pass reads every weight, so a question's words should share one
_FEW_TEXTS = 50  # SentencePiece starts a thread for each list that it is given
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoder:
    """Turns English or Chinese text into vectors. The model loads on first use."""

    def __init__(self, folder: Path | None = None, threads: int = 1) -> None:
        self._folder = None if folder is None else Path(folder)
        self._threads = threads
        self._loading = threading.Lock()
        self._splitter = Splitter(Path(), None)
        self._model: Any = None
        self._converted = Path()
        self._adapted: dict[Path, Any] = {}

    def load(self) -> None:
        """Load the model now, downloading and converting it if this is its first use."""
        with self._loading:
            if self._model is not None:
                return
            folder = self._converted = converted_model(self._folder)
            self._splitter = Splitter(folder, latin_pieces(self._folder))
            self._model = self._opened(folder)

    def load_adapted(self, adapters: Path) -> None:
        """Likewise for a copy of the model that has these adapters merged in."""
        with self._loading:
            if adapters not in self._adapted:
                self._adapted[adapters] = self._opened(adapted_model(self._folder, adapters))

    def _opened(self, folder: Path) -> Any:
        import ctranslate2

        with _undamaged(folder):
            return ctranslate2.Encoder(
                str(folder), compute_type="int8", intra_threads=self._threads
            )

    def encode_marked(self, adapters: Path, pieces: list[int], marks: list[int]) -> Vectors:
        """(384,): the adapted model's mean last state, for `spelt_pieces` and their marks."""
        import numpy as np

        self.load_adapted(adapters)
        output = self._adapted[adapters].forward_batch([pieces], token_type_ids=[marks])
        mean: Vectors = np.array(output.last_hidden_state)[0].mean(axis=0)
        return mean

    def spelt_pieces(self, text: str) -> list[tuple[int, str]]:
        """Each piece's number in the model, and its letters."""
        found = self._pieces(text)
        pairs = zip(found["ids"], found["offsets"], strict=True)
        return [(_numbered(piece), text[start:end].strip()) for piece, (start, end) in pairs]

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text: (len(texts), 384)."""
        import numpy as np

        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        pieces = [self._pieces(text)["ids"][:_SENTENCE_PIECES] for text in texts]
        for at, states in self._forward(pieces):
            vectors[at] = states.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def encode_tokens(self, texts: Sequence[str]) -> list[Vectors]:
        """For each text, a vector in context for each token of `split`: (tokens, 384).

        A token's vector is the mean of the pieces that overlap it; past 510 pieces it is zero.
        """
        import numpy as np

        pieces = [self._pieces(text) for text in texts]
        vectors = {}
        for at, states in self._forward([each["ids"][:_MOST_PIECES] for each in pieces]):
            tokens = np.array([(t.start, t.end) for t in split(texts[at])]).reshape(-1, 2)
            spans = np.array(pieces[at]["offsets"][:_MOST_PIECES]).reshape(-1, 2)
            # (tokens, pieces)
            overlap = (tokens[:, :1] < spans[:, 1]) & (spans[:, 0] < tokens[:, 1:])
            weights = overlap / np.maximum(overlap.sum(axis=1, keepdims=True), 1)
            vectors[at] = weights.astype(np.float32) @ states[1:-1]
        return [vectors[at] for at in range(len(texts))]

    def piece_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's pieces, as rows of `piece_vectors`."""
        if len(texts) < _FEW_TEXTS:
            return [self._pieces(text)["ids"] for text in texts]
        self.load()
        whole = [text if text.isascii() else _SURROGATE.sub("?", text) for text in texts]
        with _undamaged(self._converted):
            return list(self._splitter.whole().encode(whole, num_threads=self._threads))

    def piece_vectors(self) -> NDArray[np.int8]:
        """(pieces, 128), mapped from disk: a vector for each piece that needs no context."""
        import numpy as np

        self.load()
        try:
            return np.asarray(np.load(self._converted / PIECE_VECTORS_FILE, mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise ModelError(
                f"the encoder in {self._converted} has no usable {PIECE_VECTORS_FILE}; "
                "delete that folder, or copy it afresh, and try again"
            ) from error

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to be one piece, and so is unlikely to be a typo."""
        return len(self._pieces(word)["ids"]) == 1

    def word_ends(self, text: str) -> list[int]:
        """The offsets at which the text's pieces end: in Chinese, roughly its words."""
        return [end for start, end in self._pieces(text)["offsets"] if start < end]

    def _pieces(self, text: str) -> dict[str, list[Any]]:
        self.load()
        with _undamaged(self._converted):
            # Undecodable bytes on a command line arrive as surrogates, which have no UTF-8.
            return self._splitter.split(_SURROGATE.sub("?", text))

    def _forward(self, pieces: Sequence[list[int]]) -> Iterator[tuple[int, Vectors]]:
        """Each text's position and last hidden states, (pieces + 2, 384), in any order.

        A text is padded to a width that depends on it alone, so none affects another.
        """
        import numpy as np
        from ctranslate2 import StorageView

        by_width = defaultdict(list)
        for at, ids in enumerate(pieces):
            by_width[max(len(ids) + 2, _LEAST_WIDTH)].append(at)
        for width, positions in by_width.items():
            size = _BATCH_PIECES // width
            for first in range(0, len(positions), size):
                batch = positions[first : first + size]
                rows = [[START, *map(_numbered, pieces[at]), END] for at in batch]
                lengths = np.array([len(row) for row in rows], np.int32)
                padded = np.array([row + [_PAD] * (width - len(row)) for row in rows], np.int32)
                output = self._model.forward_batch(*map(StorageView.from_array, (padded, lengths)))
                states = np.array(output.last_hidden_state)
                yield from ((at, states[i, : lengths[i]]) for i, at in enumerate(batch))


def _numbered(piece: int) -> int:
    return piece + 1 if piece else _UNKNOWN


@contextmanager
def _undamaged(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, ValueError, EOFError, IndexError) as error:
        raise ModelError(
            f"the encoder in {folder} is damaged; delete that folder and try again"
        ) from error
