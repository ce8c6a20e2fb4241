"""What every verb of `Memory` shares: the open store, the encoder and the reader."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from askfacts.facts import InputError, StoreError
from askfacts.facts.address import Address, located
from askfacts.store import Store, open_store
from askfacts.store.opening import local_path
from askfacts.text import Encoder

if TYPE_CHECKING:
    from askfacts.dialog import Listener

type AnyPath = str | os.PathLike[str]

LONGEST_QUESTION = 2000  # characters


class Core:
    def __init__(
        self, path: AnyPath | Address | None = None, *, model: AnyPath | None = None
    ) -> None:
        self.path = None if path is None else located(path)
        # The file is opened on first use, when the working folder may be another.
        self._file = None if self.path is None else local_path(self.path)
        self._encoder = Encoder(None if model is None else Path(model).expanduser())
        self._opening = threading.Lock()
        self._store: Store | None = None
        self._listener: Listener | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "Memory()" if self.path is None else f"Memory({str(self.path)!r})"

    def close(self) -> None:
        with self._opening:
            self._closed = True
            if self._store is not None:
                self._store.close()

    @contextmanager
    def _listening(
        self, question: str, min_confidence: float | None, evidence: int
    ) -> Iterator[Listener]:
        from askfacts.dialog import Listener  # slow to import, and only questions need them
        from askfacts.reader import Reader

        checked(question, "question")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence is {min_confidence}; give a number from 0 to 1")
        check_evidence(evidence)
        store = self._open()
        self._encoder.load()  # a first download must not hold the memory still
        with store.snapshot():
            self._listener = self._listener or Listener(store, Reader(store, self._encoder))
            yield self._listener

    def _open(self, create: bool = False) -> Store:
        with self._opening:
            if self._closed:
                raise StoreError("this memory has been closed; open it again")
            if self._store is None:
                place = self.path if isinstance(self.path, Address) else self._file
                self._store = open_store(place, create)
            return self._store


def check_evidence(evidence: int) -> None:
    if evidence < 0:
        raise InputError(f"evidence is {evidence}; give 0 or more")


def checked(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"the {what} is a {type(text).__name__}; give it as text")
    if len(text) > LONGEST_QUESTION:
        raise InputError(f"the {what} is over {LONGEST_QUESTION:,} characters; shorten it")
    return text
