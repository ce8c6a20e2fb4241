"""Split text into the encoder's pieces.

Loading all 250,000 is a third of the time to a first answer. Text in Latin letters can use only
those in Latin letters, so a splitter with just these serves until other text comes.
"""

import re
import threading
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PIECES_FILE = "sentencepiece.bpe.model"
_NUMBERS_FILE = "numbers.npy"  # each Latin piece's number among all the pieces
_OTHER_LETTER = re.compile(r"[^\W\x00-\xff]")
_PIECE_FIELD = 0x0A  # how protobuf starts each piece in a model's file


class Splitter:
    def __init__(self, folder: Path, latin: Path | None) -> None:
        """`latin` is a folder that `save_latin` has filled."""
        self._folder, self._latin = folder, latin
        self._loading = threading.Lock()
        self._whole: Any = None
        self._part: tuple[Any, Sequence[int]] | None = None

    def split(self, text: str) -> dict[str, list[Any]]:
        """The pieces' "ids" and "offsets"."""
        if self._whole is None and self._latin and not _OTHER_LETTER.search(text):
            processor, numbers = self._latin_part(self._latin)
            if not _OTHER_LETTER.search(processor.normalize(text)):  # "µ" becomes Greek
                found = processor.encode_as_offset_mapping(text)
                return {"ids": [numbers[at] for at in found["ids"]], "offsets": found["offsets"]}
        found = self.whole().encode_as_offset_mapping(text)
        return {"ids": found["ids"], "offsets": found["offsets"]}

    def whole(self) -> Any:
        with self._loading:
            if self._whole is None:
                self._part, self._whole = None, _processor(self._folder)
            return self._whole

    def _latin_part(self, folder: Path) -> tuple[Any, Sequence[int]]:
        import numpy as np

        with self._loading:
            if self._part is None:
                numbers = array("i", np.load(folder / _NUMBERS_FILE).tolist())
                self._part = _processor(folder), numbers
            return self._part


def save_latin(source: Path, target: Path) -> None:
    """Copy a model's pieces, less those with a letter that Latin-1 lacks."""
    import numpy as np

    processor, data = _processor(source), (source / PIECES_FILE).read_bytes()
    spellings = processor.id_to_piece(list(range(processor.get_piece_size())))
    scores = processor.get_score(list(range(len(spellings))))
    rarest = scores.index(min(scores))  # an unknown character's score follows from its
    kept, at = {}, 0
    for number, spelling in enumerate(spellings):
        # The pieces come first, each with its length in one byte as none is 128 bytes long.
        if data[at] != _PIECE_FIELD or data[at + 1] > 127:
            raise ValueError("its pieces are not laid out as expected")
        end = at + 2 + data[at + 1]
        if number == rarest or not _OTHER_LETTER.search(spelling):
            kept[number] = data[at:end]
        at = end
    (target / PIECES_FILE).write_bytes(b"".join(kept.values()) + data[at:])
    np.save(target / _NUMBERS_FILE, np.array(list(kept), np.int32))


def _processor(folder: Path) -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_file=str(folder / PIECES_FILE))
