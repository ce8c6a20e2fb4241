"""What headers and table names say. The words themselves are in one TOML file per language."""

import re
from functools import cache, lru_cache
from itertools import chain

from askfacts.formats.words import Words, plain_header
from askfacts.text import normalise, singular, words_of

WORDS = Words(__package__)

_HAN = re.compile("[\u3400-\u9fff]")
_PIECES = re.compile("[\u3400-\u9fff]+|[^\\W\\d\u3400-\u9fff]+|\\d+")
_NESTED = re.compile(r"[^\s.]+(?:\.[^\s.]+)+")
_ENDINGS = ("id", "name", "given_name", "family_name", "description", "table_noise")


@lru_cache(maxsize=1 << 14)
def terms(header: str) -> tuple[str, ...]:
    """A header's words, each in the singular: "Order_IDs" → order, id; "客户编号" → 客户, 编号."""
    header = unwrapped(header)
    pieces = _PIECES.findall(
        normalise(words_of(header) if "(" not in header else plain_header(header))
    )
    return tuple(map(singular, chain.from_iterable(map(_part_ending, pieces))))


def is_nested(header: str) -> bool:
    """Whether a header is a path, like "address.city", and not just "Avg. price"."""
    return _NESTED.fullmatch(header) is not None


def unwrapped(header: str) -> str:
    """A path without the fields that only wrap others: "attributes.title" → "title"."""
    if not is_nested(header):
        return header
    *outer, last = header.split(".")
    return ".".join([*(f for f in outer if singular(f.lower()) not in WORDS.set("wrapper")), last])


def _part_ending(word: str) -> list[str]:
    if word in _endings():
        return [word]
    for ending in _endings() if _HAN.match(word) else WORDS.list("glued_ending"):
        if word.endswith(ending) and word != ending and word not in WORDS.set("not_glued"):
            return [word.removesuffix(ending), ending]
    return [word]


@cache
def _endings() -> dict[str, None]:
    """The words that end a run of Chinese, longest first."""
    words = (word for key in _ENDINGS for word in WORDS.list(key) if _HAN.match(word))
    return dict.fromkeys(sorted(words, key=len, reverse=True))


def says(header: str, key: str) -> bool:
    """Whether the whole header is one of a list's phrases."""
    return "".join(terms(header)) in _phrases(key)


def mentions(header: str, key: str) -> bool:
    """Whether one of a list's words is in the header. Chinese is matched anywhere."""
    return any(
        term in WORDS.set(key) or (_HAN.match(term) and any(w in term for w in _han_words(key)))
        for term in terms(header)
    )


def ends_with(header: str, key: str) -> bool:
    words = [term for term in terms(header) if not term.isdecimal()]
    return bool(words) and words[-1] in WORDS.set(key)


@cache
def _phrases(key: str) -> frozenset[str]:
    return frozenset("".join(terms(phrase)) for phrase in WORDS.list(key))


@cache
def _han_words(key: str) -> list[str]:
    return [word for word in WORDS.list(key) if _HAN.match(word)]


@lru_cache(maxsize=1 << 14)
def noun_of(header: str) -> tuple[str, ...]:
    """What an identifying header is about: "supplier_id" and "Supplier name" → supplier."""
    marks = WORDS.set("id") | WORDS.set("name")
    return tuple(t for t in terms(header) if t not in marks and not t.isdecimal())


@lru_cache(maxsize=1 << 14)
def topic_of(table: str) -> tuple[str, ...]:
    """What a table is about: "tbl_Customers_2024" → customer."""
    noise = WORDS.set("table_noise")
    return tuple(t for t in terms(table) if t not in noise and not t.isdecimal()) or terms(table)


def link_label(header: str) -> str:
    """A link's words without the mark of an identifier: "supplierID" → "supplier"; "id" → ""."""
    label = words_of(header)
    for mark in sorted(WORDS.set("id") | WORDS.set("link_mark"), key=len, reverse=True):
        if _HAN.match(mark) or _HAN.match(label.removesuffix(mark)[-1:]) or mark == "id":
            glued = label not in WORDS.set("not_glued") and label.endswith(mark)
            label = label.removesuffix(mark).strip() if glued and len(mark) > 1 else label
        label = re.sub(rf"(?:^| ){mark}s?(?= \d+$|$)|^{mark} ", "", label).strip()
    return label


def period_of(table: str) -> tuple[str, ...]:
    """When a table's name says that its rows apply: "Payroll Jan 2024" → jan, 2024."""
    return tuple(WORDS.pattern("period").findall(words_of(table)))
