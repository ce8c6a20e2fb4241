"""The folder beside a memory's file. It holds only arrays, all of which can be made again."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

type Arrays = Mapping[str, NDArray[Any]]

SUFFIX = ".search"
SENTENCES, CLUSTERS, CHANGES = "sentences", "clusters", "changes"  # the parts
_TYPES = {"F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I16": "<i2"}
_TYPES |= {"I8": "i1", "U8": "u1"}


class Saved(NamedTuple):
    about: dict[str, Any]
    arrays: Arrays


class Folder:
    """Each part is one safetensors file, so a reader sees all of a version or none of it.

    No failure is an error: what cannot be read is made again, and what cannot be saved is kept
    in RAM.
    """

    def __init__(self, memory: Path | None) -> None:
        self._memory = memory
        self.path = None if memory is None else memory.with_name(memory.name + SUFFIX)

    def load(self, part: str, writable: bool = False) -> Saved | None:
        """The arrays are mapped, not read."""
        if self.path is None:
            return None
        try:
            return _mapped(self.path / f"{part}.safetensors", writable)
        except OSError, SafetensorError, ValueError, KeyError, TypeError:
            return None

    def save(self, part: str, about: Mapping[str, Any], arrays: Arrays) -> bool:
        if self._memory is None or self.path is None:
            return False
        try:
            is_file = self._memory.exists()  # a memory on a cluster has a folder in the cache
            self.path.mkdir(0o777 if is_file else 0o700, parents=not is_file, exist_ok=True)
            self._drop_drafts(part)
            with tempfile.TemporaryDirectory(prefix=f"draft-{part}-", dir=self.path) as scratch:
                draft = Path(scratch) / part
                whole = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
                save_file(whole, draft, {"about": json.dumps(about)})
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
                if is_file:
                    shutil.copymode(self._memory, draft)  # as private as the memory
                draft.replace(self.path / f"{part}.safetensors")
        except OSError, SafetensorError:
            return False
        return True

    def drop(self, part: str) -> None:
        if self.path is not None:
            self._drop_drafts(part)
            with suppress(OSError):
                (self.path / f"{part}.safetensors").unlink(missing_ok=True)
                self.path.rmdir()  # if that was its last file

    def _drop_drafts(self, part: str) -> None:
        """Those of a killed process. One that is still writing merely fails to save."""
        for draft in self.path.glob(f"draft-{part}-*") if self.path else ():
            shutil.rmtree(draft, ignore_errors=True)


def digest_of(text: str) -> int:
    """What stands for a text in the folder."""
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _mapped(path: Path, writable: bool) -> Saved:
    """The library checks the file, but would copy each array that it returned."""
    with safe_open(path, "numpy") as checked:
        about = dict(json.loads(checked.metadata()["about"]))
    raw = np.asarray(np.memmap(path, np.uint8, "r+" if writable else "r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:start].tobytes())
    if json.loads(header.pop("__metadata__")["about"]) != about:
        raise ValueError("replaced while it was being opened")
    arrays = {
        name: raw[start:][slice(*entry["data_offsets"])]
        .view(_TYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in header.items()
    }
    return Saved(about, arrays)
