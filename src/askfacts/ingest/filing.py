"""The keys under which the store files a name or a value."""

from askfacts.index.keys import LONGEST_NAME, keys_of, name_words, whole_key
from askfacts.ingest.frames import ADDRESS


def filing_keys(text: str) -> list[str]:
    """A number or an address is sought only whole. Big tables have one in every row."""
    if text.isascii() and len(text) <= LONGEST_NAME:
        if text.isdecimal():
            return [text]
        if ("@" in text or "://" in text) and ADDRESS.fullmatch(text):
            words = name_words(text.lower())
            return [whole_key(words)] if words else []
    return keys_of(text)
