"""A file's bytes and text, decompressed and decoded."""

import codecs
import gzip
import io
import re
import zlib
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from askfacts.facts import InputError
from askfacts.formats.limits import check_expanded, too_long

# Unrestricted, the detector takes a short Windows-1252 file for one of its many cousins.
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be"]  # every separator has a zero byte
_ENCODINGS = ["gb18030", "cp950", "cp1252"]
_OUTSIDE_A_LATIN_WORD = re.compile(rb"(?<![A-Za-z])[\x80-\xff]")
_GZIP_MAGIC = b"\x1f\x8b"
_ENDS_A_VALUE = re.compile(rb'[\n\r\t,;|"<\[{]')
_DOS_END = "\x1a"
_CHUNK = 2**22


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    encoding: str | None = None
    name: str | None = None  # stands for the path, as an upload's does for its temporary file

    def __str__(self) -> str:
        return self.name or str(self.path)

    @property
    def stem(self) -> str:
        return _unzipped(Path(str(self))).stem.strip() or "data"

    @property
    def suffix(self) -> str:
        return (_unzipped(Path(str(self))).suffix or _unzipped(self.path).suffix).lower()

    @property
    def iri(self) -> str:
        """What relative IRIs in the file are resolved against."""
        return f"file:///{quote(self.name)}" if self.name else self.path.resolve().as_uri()

    @property
    def gzipped(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == _GZIP_MAGIC

    def bytes(self, limit: int = -1) -> bytes:
        """The content, or its first `limit` bytes."""
        if not self.gzipped:
            with self.path.open("rb") as file:
                return file.read(limit)
        try:
            with gzip.open(self.path) as stream:
                if limit < 0:
                    # Measure first, so that a bomb is never held in memory.
                    packed = self.path.stat().st_size
                    while stream.read(_CHUNK):
                        check_expanded(str(self), stream.tell(), packed)
                    stream.rewind()
                return stream.read(limit)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self}: damaged gzip file ({error}); get a fresh copy") from None

    def text(self, declared: str | None = None) -> str:
        """The decoded content. `declared` is the encoding that the file itself states."""
        self._check_runs()
        data = self.bytes()
        encoding = self.encoding or declared or detect_encoding(data)
        if encoding is None:
            raise InputError(f"{self}: not text in a known encoding; name one with --encoding")
        try:
            return data.decode(encoding).removeprefix("\ufeff").removesuffix(_DOS_END)
        except LookupError:
            raise InputError(
                f'{self}: no encoding is called "{encoding}"; try utf-8, gb18030, big5 or cp1252'
            ) from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{self} line {line}: not {encoding} text; name its encoding with --encoding"
            ) from None

    def _check_runs(self) -> None:
        """Refuse a huge value before the file is loaded. Compressed files have their own limit."""
        if self.gzipped:
            return
        line = 1
        with self.path.open("rb") as file:
            while len(chunk := file.read(2 * _CHUNK)) == 2 * _CHUNK:
                if not _ENDS_A_VALUE.search(chunk):
                    raise too_long(f"{self} line {line}")
                line += chunk.count(b"\n")


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def detect_encoding(data: bytes) -> str | None:
    """UTF-8 if the bytes are valid in it, which is proof; otherwise the detector's best guess."""
    try:
        if b"\0" not in data[:4]:
            codecs.utf_8_decode(data)
            return "utf-8"
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    # The detector samples its input, and a long file may have few lines that tell it anything.
    candidates = _WIDE_ENCODINGS + _ENCODINGS
    if b"\0" not in data[:_CHUNK]:
        telling = (line for line in io.BytesIO(data) if not line.isascii())
        data = data[: data.find(b"\n") + 1] + b"".join(islice(telling, 1000))
        candidates = _ENCODINGS if _OUTSIDE_A_LATIN_WORD.search(data) else ["cp1252"]
    best = from_bytes(data, cp_isolation=candidates, threshold=1, preemptive_behaviour=False).best()
    return best.encoding if best else None
