"""Vectors for names, descriptions and queries: the encoder's, cut to their main directions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askfacts.arrays import unit_length
from askfacts.facts import ModelError
from askfacts.facts.progress import report
from askfacts.text import Encoder
from askfacts.verify.vectorised import Floats, Ints, digests, find, pick

DIMENSIONS = 128
_BATCH = 4096
_PROBE = "The same words must give the same vector."


@dataclass(frozen=True)
class Meanings:
    keys: Ints  # of the texts met in learning, sorted
    vectors: Ints  # (texts, DIMENSIONS), as bytes
    centre: Floats
    axes: Floats  # (the encoder's dimensions, DIMENSIONS)
    probe: Floats  # tells whether an encoder is the one that made these

    @staticmethod
    def learn(texts: Sequence[str], encoder: Encoder) -> Meanings:
        distinct = list(set(texts) - {""})
        keys = digests(distinct)
        order = keys.argsort()
        distinct = [distinct[at] for at in order]
        probe = encoder.encode([_PROBE])
        parts = [probe[:0]]
        for start in range(0, len(distinct), _BATCH):
            report("reading names", start, len(distinct))
            parts.append(encoder.encode(distinct[start : start + _BATCH]))
        full = np.concatenate(parts)
        centre = full.sum(axis=0) / (len(full) + 1)
        full -= centre
        axes = np.linalg.eigh(full.T @ full)[1][:, ::-1][:, :DIMENSIONS].astype(np.float32)
        return Meanings(keys[order], _as_bytes(full @ axes), centre, axes, probe[0])

    def of(self, texts: Sequence[str], encoder: Encoder) -> Floats:
        """A unit vector for each text, and zeros for an empty one. Only new texts are encoded."""
        at = find(self.keys, digests(texts))
        vectors = pick(self.vectors, at)
        if new := [position for position in np.flatnonzero(at < 0).tolist() if texts[position]]:
            distinct = {text: row for row, text in enumerate({texts[p]: None for p in new})}
            full = encoder.encode([*distinct, _PROBE])
            if full[-1] @ self.probe < 0.98:
                raise ModelError(
                    "this memory learned with another encoder; give it as --model, or learn again"
                )
            rows = [distinct[texts[position]] for position in new]
            vectors[new] = _as_bytes((full[rows] - self.centre) @ self.axes)
        return vectors.astype(np.float32) / 127


def _as_bytes(vectors: Floats) -> Ints:
    return np.asarray(np.rint(127 * unit_length(vectors)), np.int8)
