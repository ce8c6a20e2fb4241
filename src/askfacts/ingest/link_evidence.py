"""How strongly a column's header and values suggest that it refers to a table."""

from dataclasses import dataclass
from functools import cached_property
from math import comb, gcd
from typing import Literal

from askfacts.facts import ValueType
from askfacts.ingest.frames import Column, Entry, Frame, items_of, token
from askfacts.ingest.naming import is_about
from askfacts.ingest.words import WORDS, ends_with, mentions, noun_of, says, terms, topic_of
from askfacts.text import singular, words_of

# What a header can say about a target, from nothing to naming it outright.
SILENT, HINTS, SHORTENS, ENDS_WITH, NAMES = range(5)
_ROWS_TRIED = 5000
_SHIFTS = (-7, -3, -2, -1, 1, 2, 3, 7)


@dataclass(eq=False)
class Target:
    """Columns by which the rows of a frame might be referred to."""

    frame: Frame
    headers: tuple[str, ...]
    role: Literal["key", "name", "code", "unique"]

    @cached_property
    def tokens(self) -> frozenset[str]:
        if len(self.headers) == 1:
            return self.column.tokens
        return frozenset(map(token, self.frame.texts(self.headers)))

    @property
    def column(self) -> Column:
        return self.frame.columns[self.headers[0]]

    @cached_property
    def numbers(self) -> list[int]:
        return sorted(value for value in self.column.values if isinstance(value, int))

    @cached_property
    def stride(self) -> int:
        """The step of the numbering: 10 for 10, 20, 40."""
        return gcd(*(number - self.numbers[0] for number in self.numbers)) or 1

    def share_of(self, column: Column) -> float:
        """The share of a column's distinct values that are found here."""
        return len(column.sample_tokens & self.tokens) / max(1, len(column.sample_tokens))


def weigh(frame: Frame, column: Column, target: Target, wary: bool) -> float:
    """0 for no link, and more for better support. `wary` asks for a header that says so."""
    header = column.header
    own = target.frame is frame
    identifies = (header,) in (frame.key, frame.names)
    if own and (identifies or header in target.headers or target.role == "unique"):
        return 0
    if target.role != "unique" and target.tokens.isdisjoint(column.sample_tokens):
        return 0
    if _counts(column):
        return 0
    said = _header_evidence(frame, header, target)
    if said < (ENDS_WITH if wary or target.role == "unique" else SILENT):
        return 0
    numeric = column.digits
    if numeric and said == SILENT and not _could_be_ids(frame, column, target):
        return 0
    share = target.share_of(column)
    if not numeric and share >= 0.6:  # stray spellings are many, but each is rare
        cells = [v for entry in column.values[:_ROWS_TRIED] for v in items_of(entry)]
        share = max(share, sum(token(v) in target.tokens for v in cells) / max(1, len(cells)) - 0.1)
    if share < (0.5 if said >= ENDS_WITH else 0.9 if numeric else 0.8):
        return 0
    if own and (_mostly_equal(column, target) or _goes_in_circles(column, target)):
        return 0
    if identifies and not _extends(frame, column, target, said, numeric):
        return 0
    if said <= HINTS and not _values_tell(column, target, said, numeric):
        return 0
    coverage = min(1.0, len(column.sample) / len(target.tokens))
    rank = ("unique", "code", "name", "key").index(target.role)
    return (
        1 + 2 * said + 3 * share + 0.5 * rank + coverage + 0.1 * (len(target.frame) >= len(frame))
    )


def _counts(column: Column) -> bool:
    """One number under a plural, such as "orders" or "number of rooms", is how many there are."""
    if not column.whole_numbers or ends_with(column.header, "id"):
        return False
    last = words_of(column.header).rpartition(" ")[2]
    return singular(last) != last and not column.has_lists


def _header_evidence(frame: Frame, header: str, target: Target) -> int:
    if frame.headless:
        return SILENT
    words, noun = terms(header), noun_of(header)
    theirs = terms(target.headers[0])
    table, topic = target.frame.name, topic_of(target.frame.name)
    joined, whole = "".join(noun), "".join(topic)
    their_noun = noun_of(target.headers[0])
    if target.frame is frame and mentions(header, "superior"):
        return ENDS_WITH
    if target.role == "unique":
        # Only a column that is about its own table can stand for the row.
        about = not their_noun or is_about(their_noun, table)
        named = words == theirs if their_noun else joined == whole and words[-1:] == theirs
        unkeyed = target.frame.names and not target.frame.key
        leads = bool(unkeyed) and target.headers[0] == next(iter(target.frame.columns))
        named = (about and named) or (leads and joined == whole)
        return ENDS_WITH if named or words == (*topic, *theirs) else SILENT
    if joined == whole or "".join(words) == whole + "".join(theirs):
        return NAMES
    if their_noun and words == theirs:
        return NAMES if is_about(their_noun, table) else ENDS_WITH
    marked = noun != words
    if len(whole) > 1 and (
        noun[-len(topic) :] == topic
        or (len(whole) > 3 and joined.endswith(whole))
        or (not whole.isascii() and joined.endswith(whole))
    ):
        return ENDS_WITH if marked or not mentions(header, "measure") else SILENT
    if their_noun and (
        noun[-len(their_noun) :] == their_noun
        or (marked and noun[: len(their_noun)] == their_noun and len(noun) == len(their_noun))
    ):
        return ENDS_WITH if marked else SHORTENS
    if (
        marked
        and noun
        and (is_about(noun, table) or (len(noun[-1]) > 2 and is_about(noun[-1:], table)))
    ):
        return SHORTENS if target.frame is not frame or len(noun) > 1 else SILENT
    if mentions(header, "measure") and not mentions(header, "sure_id"):
        return SILENT
    by_a_person = mentions(header, "role") and topic[-1:] and topic[-1] in WORDS.set("people")
    shares_a_stem = any(len(word) > 3 and whole.startswith(word) for word in noun)
    if target.column.codes and target.frame is not frame and is_about(noun, table):
        return HINTS
    an_end = says(" ".join(noun), "start") or says(" ".join(noun), "end")
    return (
        HINTS if by_a_person or an_end or (shares_a_stem and target.frame is not frame) else SILENT
    )


def _could_be_ids(frame: Frame, column: Column, target: Target) -> bool:
    if target.role != "key" or column.unit:
        return False
    return ends_with(column.header, "sure_id") or not mentions(column.header, "measure")


def _mostly_equal(column: Column, target: Target) -> bool:
    own = target.frame.texts(target.headers) if len(target.headers) > 1 else target.column.values
    pairs = zip(column.values, own, strict=True)
    return 2 * sum(mine == theirs for mine, theirs in pairs if mine is not None) > column.filled


def _goes_in_circles(column: Column, target: Target) -> bool:
    """Whether many rows would be their own ancestors, as shops would by their managers' ids.

    Two rows may refer to each other, as spouses do, and a sequence may close into a ring.
    """
    if mentions(column.header, "sequence"):
        return False
    pairs = zip(target.column.values[:_ROWS_TRIED], column.values, strict=False)
    above = {key: value for key, value in pairs if not isinstance(key, list)}
    rows, circling = len(above), 0
    while above:
        key, entry = above.popitem()
        path: list[Entry] = [key]
        while entry is not None and not isinstance(entry, list) and entry in above:
            path.append(entry)
            entry = above.pop(entry)
        length = len(path) - path.index(entry) if entry in path else 0
        circling += length if length > 2 else 0
    return circling > 0.1 * rows


def _extends(frame: Frame, column: Column, target: Target, said: int, numeric: bool) -> bool:
    """Whether a table's own key or name refers to another table, to which it adds fields."""
    noun = noun_of(column.header)
    if said < ENDS_WITH and numeric:
        smaller = len(frame) < len(target.frame) and target.role == "key"
        return smaller and target.share_of(column) == 1 and _chance(column, target) < 1e-4
    if said < ENDS_WITH and (len(column.sample) < 3 or target.role == "unique"):
        return False
    # Where one key means other rows in each file, as in two lists of balances, it is borrowed.
    for borrower, lender in ((frame, target.frame), (target.frame, frame)):
        if lender.names and lender.shared_key and not (borrower.names or borrower.shared_key):
            return borrower is frame
    if "".join(noun) == "".join(topic_of(frame.name)):
        return False
    if is_about(noun, target.frame.name) and said == NAMES:
        return True
    if is_about(noun, frame.name):
        return said == HINTS and mentions(column.header, "role")  # the leader in "team leaders"
    # Of two tables about the same things, the one with names, or else the fuller, lists them.
    sizes = [(bool(f.names), len(f), len(f.columns), f.name) for f in (frame, target.frame)]
    return sizes[0] < sizes[1]


def _values_tell(column: Column, target: Target, said: int, numeric: bool) -> bool:
    """Whether the values are unlikely to be among the target's by chance."""
    distinct = len(column.sample)
    if not numeric:
        short = all(len(v) <= 2 and v.isascii() and v.isalpha() for v in map(str, column.sample))
        if short and said == SILENT:  # M and F, or grades, are among any list of initials
            return distinct >= 5 and distinct >= 0.5 * len(target.tokens)
        # One word down a long column is a constant, which some row may happen to be called.
        constant = said == SILENT and column.filled >= 10
        return distinct >= 2 or (len(str(column.sample[0])) > 3 and not constant)
    if target.column.type is ValueType.TEXT:  # codes with leading zeros
        return distinct >= 3
    mine = [value for value in column.sample if isinstance(value, int)]
    keys = target.numbers
    if not mine or not keys:
        return False
    span = keys[-1] - keys[0] + 1
    reach = (max(mine) - min(mine) + 1) / span
    if said == HINTS:
        return reach >= 0.5 or keys[0] > 50 or ends_with(column.header, "sure_id")
    # A run of keys that starts far from 1 is itself unlikely to be hit.
    far = keys[0] > 50 and distinct >= 2 and target.share_of(column) == 1
    rarity = len(keys) / keys[-1] if far else 1
    return (rarity < 0.5 and rarity ** min(distinct, 50) < 1e-4) or _chance(column, target) < 1e-4


def _chance(column: Column, target: Target) -> float:
    """The probability that as many of these numbers are keys by accident.

    The numbers, shifted a little, show how often an unrelated number of their size is a key.
    The result is the binomial tail at that rate.
    """
    mine = [value for value in column.sample if isinstance(value, int)]
    keys = target.numbers
    if not mine or not keys or keys[-1] - keys[0] == (len(keys) - 1) * target.stride:
        return 1  # within an unbroken run of keys, every number is one
    shifted = [n + shift * target.stride for n in mine for shift in _SHIFTS]
    near = [str(n) in target.tokens for n in shifted if keys[0] <= n <= keys[-1]]
    rate = (sum(near) + 1) / (len(near) + 2)
    hits, tries = sum(str(n) in target.tokens for n in mine), len(mine)
    if hits / tries < 1 - (1 - rate) / 4:  # only a little better than the neighbours
        return 1
    return sum(comb(tries, k) * rate**k * (1 - rate) ** (tries - k) for k in range(hits, tries + 1))
