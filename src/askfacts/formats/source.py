"""A file's bytes and text, decompressed and decoded."""

import builtins
import codecs
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from askfacts.facts import InputError
from askfacts.facts.progress import report
from askfacts.formats.limits import check_expanded, too_long

type Blocks = Callable[[], Iterator[str]]  # each call reads a text from its start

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

    def bytes(self, limit: int = -1) -> builtins.bytes:
        """The content, or its first `limit` bytes."""
        with self._opened() as stream:
            if limit < 0 and self.gzipped:
                deque(self._chunks(), 0)  # measure first, so that a bomb is never held in memory
            return stream.read(limit)

    @contextmanager
    def _opened(self) -> Iterator[io.BufferedIOBase]:
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as stream:
                yield stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self}: damaged gzip file ({error}); get a fresh copy") from None

    def _chunks(self) -> Iterator[builtins.bytes]:
        packed = self.path.stat().st_size if self.gzipped else 0
        with self._opened() as stream:
            while chunk := stream.read(_CHUNK):
                if packed:
                    check_expanded(str(self), stream.tell(), packed)
                yield chunk

    def blocks(self) -> Blocks:
        """The text in blocks that end with a line. UTF-8 is never held in memory whole."""
        self._check_runs()
        size = None if self.encoding else self._size_as_utf8()
        if size is None:
            return blocks_of(self.text())

        def pieces() -> Iterator[str]:
            decode = codecs.getincrementaldecoder("utf-8-sig")("replace").decode
            done = 0
            for chunk in self._chunks():
                done += len(chunk)
                yield decode(chunk).removesuffix(_DOS_END if done >= size else "")
                if size > _CHUNK:
                    report("reading", min(done, size), size)

        return lambda: _at_line_ends(pieces())

    def _size_as_utf8(self) -> int | None:
        decode, size = codecs.getincrementaldecoder("utf-8")().decode, 0
        try:
            for chunk in self._chunks():
                if not size and b"\0" in chunk[:4]:
                    return None
                decode(chunk)
                size += len(chunk)
            decode(b"", True)
        except UnicodeDecodeError:
            return None
        return size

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


def blocks_of(text: str) -> Blocks:
    return lambda: _at_line_ends(text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK))


def _at_line_ends(pieces: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for piece in pieces:
        # Wait for the next piece, so that a text of one piece is one block.
        if held and (cut := piece.find("\n") + 1):
            yield "".join([*held, piece[:cut]])
            held, piece = [], piece[cut:]
        held.append(piece)
    if rest := "".join(held):
        yield rest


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
