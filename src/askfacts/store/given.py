"""What the user gave, in the form that every store keeps it."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from askfacts.facts import InputError, StoreError
from askfacts.formats.content import Content, Graph, Table
from askfacts.store.codec import pack, unpack
from askfacts.store.interface import Source

_UNREADABLE = (OSError, EOFError, zlib.error, ValueError, TypeError, KeyError, StopIteration)


class Packed(NamedTuple):
    source: Source
    digest: str
    pieces: list[bytes]


def packed(source: str, contents: Sequence[Content], added: str | None) -> Packed:
    try:
        source.encode()
        pieces = list(pack(contents))
    except UnicodeEncodeError as error:
        raise InputError(
            f"{source!r} has broken Unicode in its name or text; save it again as UTF-8"
        ) from error
    tables = [content for content in contents if isinstance(content, Table)]
    rows = sum(len(table.rows) for table in tables)
    triples = sum(len(content.triples) for content in contents if isinstance(content, Graph))
    added = added or datetime.now(UTC).isoformat(timespec="seconds")
    hashed = hashlib.sha256()
    for piece in pieces:
        hashed.update(piece)
    return Packed(Source(source, len(tables), rows, triples, added), hashed.hexdigest(), pieces)


def unpacked(pieces: Iterable[bytes], if_damaged: StoreError) -> list[Content]:
    try:
        return unpack(pieces)
    except _UNREADABLE as error:
        raise if_damaged from error


def digest_of(mapping: str, sources: Sequence[tuple[str, str]]) -> str:
    """Of all that facts are derived from. `sources` are (name, digest), in order of name."""
    return hashlib.sha256(json.dumps([mapping, sources]).encode()).hexdigest()


def patched_revision(revision: str, digest: str) -> str:
    """After a patch the numbers of things depend on the history, so the revision must too."""
    return hashlib.sha256(f"{revision} {digest}".encode()).hexdigest()
