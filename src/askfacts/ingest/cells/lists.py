"""Columns whose cells each hold several values."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection

from askfacts.formats.content import Scalar
from askfacts.formats.words import plain_header
from askfacts.ingest.cells.words import WORDS

_SEPARATORS = "|;；、,，"
_COMMAS = ",，"
_LONGEST_ITEM = 60
_LONGEST_LIST = 20_000  # characters; Python's own parser needs a bound
_BRACKETS = re.compile(r"\[[^\[\]{}]*\]")


def split_lists(header: str, texts: Collection[str]) -> dict[str, list[Scalar]] | None:
    """The items of each text, if the column clearly holds lists."""
    if all(text[0] == "[" and text[-1] == "]" for text in texts):
        parsed = {text: items for text in texts if (items := _bracketed(text)) is not None}
        return parsed if len(parsed) == len(texts) else None
    words = plain_header(header)
    if WORDS.pattern("prose_header").search(words):
        return None
    plural = header.endswith("(s)") or bool(WORDS.pattern("list_header").search(words))
    for separator in _SEPARATORS:
        if sum(separator in text for text in texts) * 10 < len(texts):
            continue
        split = {text: _split(text, separator) for text in texts}
        if _are_lists(split.values(), separator in _COMMAS, plural):
            return {text: list(items) for text, items in split.items()}
    return None


def _split(text: str, separator: str) -> list[str]:
    return [item for part in text.split(separator) if (item := part.strip())]


def _bracketed(text: str) -> list[Scalar] | None:
    """A list as JSON or Python writes it."""
    if len(text) > _LONGEST_LIST or not _BRACKETS.fullmatch(text):
        return None
    try:
        items = ast.literal_eval(text) if text.startswith("['") else json.loads(text)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return None
    items = [item for item in items if item is not None]
    return items if all(isinstance(item, Scalar) for item in items) else None


def _are_lists(cells: Collection[list[str]], comma: bool, plural: bool) -> bool:
    """Lists draw short items from one pool in any position; "Paris, France" does not."""
    several = [items for items in cells if len(items) > 1]
    counts = Counter(item for items in cells for item in items)
    if not several or any(item.count("(") != item.count(")") for item in counts):
        return False
    if sum(len(item) > _LONGEST_ITEM or "://" in item for item in counts) * 20 > len(counts):
        return False
    if comma and any(re.fullmatch(r"\D*\d{1,3}", items[0]) and re.match(r"\d{3}", items[1])
                     for items in several):  # fmt: skip
        return False  # thousands, in amounts that could not be read as one unit
    ragged = len({len(items) for items in cells}) > 1
    if plural and (ragged or not comma):
        return True
    first = {items[0] for items in cells if items}
    later = {item for items in several for item in items[1:]}
    moved = len(first & later)
    if not comma:
        return moved * 10 >= len(later) or (ragged and len(several) > 1)
    # A place and an address have a fixed form, so they come in few lengths.
    if moved >= 2 and len({len(items) for items in cells}) > 3:
        return moved * 8 >= len(later)
    reused = sum(counts[item] > 1 for items in several for item in items)
    return moved >= 2 and moved * 4 >= len(later) and reused * 2 > sum(map(len, several))
