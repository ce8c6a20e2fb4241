"""The frozen encoder with its vectors kept on disk, as the same texts are read many times."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from askfacts.reader.glossary import WIDTH, Floats
from askfacts.text import Encoder


class KeptEncoder(Encoder):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._kept = sqlite3.connect(path, timeout=120)
        self._kept.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS kept (how, text, vectors, UNIQUE (how, text))"
        )

    def encode(self, texts: Sequence[str]) -> Floats:
        found = self._recall("whole", texts, super().encode)
        return np.array(found, np.float32).reshape(-1, WIDTH)

    def encode_tokens(self, texts: Sequence[str]) -> list[Floats]:
        return self._recall("tokens", texts, super().encode_tokens)

    def _recall(self, how: str, texts: Sequence[str], encode: Callable) -> list[Floats]:
        query = "SELECT vectors FROM kept WHERE how = ? AND text = ?"
        rows = {text: self._kept.execute(query, (how, text)).fetchone() for text in texts}
        if new := [text for text, row in rows.items() if row is None]:
            for text, vectors in zip(new, encode(new), strict=True):
                rows[text] = (vectors.astype(np.float16).tobytes(),)
            with self._kept:
                self._kept.executemany(
                    "INSERT OR IGNORE INTO kept VALUES (?, ?, ?)",
                    [(how, text, rows[text][0]) for text in new],
                )
        kept = (np.frombuffer(rows[text][0], np.float16) for text in texts)
        return [vectors.astype(np.float32).reshape(-1, WIDTH) for vectors in kept]
