"""The encoder's vectors of whole texts, which are slow to make and so are kept."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from askfacts.arrays import unit_length
from askfacts.facts.progress import report
from askfacts.search.folder import SENTENCES, Arrays, Folder, digest_of
from askfacts.search.vectors import Floats
from askfacts.text import Encoder
from askfacts.text.language import language
from askfacts.text.model_files import DIMENSIONS

WORTH_SAVING = 8_000  # pieces: about a second's work
MOST_PASSING = 20_000  # texts remembered beyond those of `keep`
_BATCH = 1000
_LONGEST = 500  # characters; the encoder reads no further
_CODE = re.compile(r"\S*(\d|://|@)\S*", re.ASCII)


def is_worded(text: str) -> bool:
    """Whether the encoder could make anything of it: not a number, code or web address."""
    if not text.isascii():
        return any(map(str.isalpha, text))
    return sum(map(str.isalpha, _CODE.sub("", text[:_LONGEST]))) > 2


def cost_of(text: str) -> int:
    """About how many pieces the encoder reads."""
    return 3 + min(len(text[:_LONGEST].encode(errors="replace")) // 4, 125)


class Sentences:
    def __init__(self, encoder: Encoder, folder: Folder) -> None:
        self._encoder, self._folder = encoder, folder
        self._kept: dict[str, Floats] = {}
        self._passing: dict[str, Floats] = {}

    def of(self, texts: Sequence[str]) -> Floats:
        """(texts, 384), of length 1 or less: a text of little meaning has a short vector."""
        if len(self._passing) > MOST_PASSING:
            self._passing = {}
        kept, passing = self._kept, self._passing
        if new := [t for t in dict.fromkeys(texts) if t not in kept and t not in passing]:
            passing.update(zip(new, self._encode(new), strict=True))
        vectors = [kept[text] if text in kept else passing[text] for text in texts]
        return np.array(vectors, np.float32).reshape(-1, DIMENSIONS)

    def keep(self, texts: Sequence[str], revision: str) -> Floats:
        """As `of`, but these texts, and no others, are remembered between runs."""
        digests = [digest_of(text) for text in texts]
        saved = self._saved()
        known = {**self._passing, **self._kept}
        known |= {t: saved[d] for t, d in zip(texts, digests, strict=True) if d in saved}
        new = sorted((text for text in texts if text not in known), key=len)
        for first in range(0, len(new), _BATCH):
            batch = new[first : first + _BATCH]
            known.update(zip(batch, self._encode(batch), strict=True))
            if len(new) > _BATCH:
                report("Reading texts", first + len(batch), len(new))
        self._kept = {text: known[text] for text in texts}
        vectors = self.of(texts)
        if sum(map(cost_of, texts)) < WORTH_SAVING:
            self._folder.drop(SENTENCES)
        elif saved.keys() != set(digests):
            halved = vectors.astype(np.float16)
            arrays: Arrays = {"digests": np.array(digests), "vectors": halved, "vague": self._vague}
            self._folder.save(SENTENCES, {"revision": revision}, arrays)
        return vectors

    def _saved(self) -> dict[int, Floats]:
        saved = self._folder.load(SENTENCES)
        if saved is None or saved.arrays.keys() != {"digests", "vectors", "vague"}:
            return {}
        digests, vectors, vague = (saved.arrays[name] for name in ("digests", "vectors", "vague"))
        if digests.ndim != 1 or vectors.shape != (len(digests), DIMENSIONS):
            return {}
        # Another encoder gives the same function words another direction.
        if vague.shape != (DIMENSIONS,) or not vague @ self._vague > 0.999:
            return {}
        if not (np.abs(vectors) <= 1).all():
            return {}
        return dict(zip(digests.tolist(), vectors.astype(np.float32), strict=True))

    def _encode(self, texts: Sequence[str]) -> Floats:
        """Names that the encoder has never met land among the function words, and so near one
        another. Taking that direction out parts them."""
        vectors = self._encoder.encode([_plain(text[:_LONGEST]) for text in texts])
        vagueness = (vectors @ self._vague)[:, None]
        trust = np.clip((0.95 - vagueness) / 0.35, 0.3, 1)
        sharp: Floats = unit_length(vectors - vagueness * self._vague) * trust
        return sharp.astype(np.float16).astype(np.float32)  # the same, whether saved or not

    @cached_property
    def _vague(self) -> Floats:
        words = [w for code in ("en", "zh") for w in language(code)["function_words"].split()[::3]]
        mean: Floats = self._encoder.encode(words).mean(axis=0)
        return unit_length(mean)


def _plain(text: str) -> str:
    """The encoder knows "cheese" better than "Cheese" or "CHEESE"."""
    return text.replace("_", " ").lower()
