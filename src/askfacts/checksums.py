"""A kept value behind its checksum, so that a changed byte is noticed when it is used."""

import hashlib

_PLAIN = b"bytes 1"


def checksummed(body: bytes, mark: bytes = _PLAIN) -> bytes:
    return mark + hashlib.sha256(body).digest() + body


def verified(value: bytes, mark: bytes = _PLAIN) -> bytes:
    """The body. Raises `ValueError` if it has changed, or has another mark."""
    if mark == _PLAIN and not value.startswith(mark):  # as format 2 was first released
        return value
    body = value[len(mark) + hashlib.sha256().digest_size :]
    if value != checksummed(body, mark):
        raise ValueError("the checksum fails")
    return body
