"""The unit that a header states."""

import re
import unicodedata
from functools import cache

from askfacts.formats.words import plain_header
from askfacts.ingest.cells.words import WORDS
from askfacts.text import words_of
from askfacts.text.language import any_of
from askfacts.text.units import unit_spellings

_BRACKETED = re.compile(r"[(\[]\s*([^()\[\]]+?)\s*[)\]]\s*$")


def header_unit(header: str) -> str | None:
    """As in "Weight (kg)", "price_usd", "Growth %", "Milliseconds" and "月薪（万元）"."""
    if bracketed := _BRACKETED.search(unicodedata.normalize("NFKC", header)):
        parts = re.split(rf"[ /]|({any_of(WORDS.table('scales'))})", bracketed[1].lower())
        stated = any(part in _known() or part in WORDS.table("scales") for part in parts if part)
        return bracketed[1] if stated else None
    if sign := re.search(r"[%$€£¥]", header):
        return sign[0]
    text = with_whole_units(plain_header(header))
    if text in WORDS.set("doubtful_alone"):
        return None
    if ending := WORDS.pattern("unit_ending").search(text):
        return None if re.search(r"[\d每]$", text[: ending.start()]) else ending[1]
    words = text.split()
    per = next((at for at, word in enumerate(words) if word in WORDS.set("per")), None)
    if per is None:
        return _closing_unit(words)
    # A price per kg is not in kg.
    unit = _closing_unit(words[:per])
    return unit and (_speed(unit, " ".join(words[per + 1 :])) or unit)


def with_whole_units(words: str) -> str:
    """Mend lower-case words that were split at each capital: "k wh" was "kWh"."""
    return _split_units().sub(lambda found: found[0].replace(" ", ""), words)


@cache
def _split_units() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(words_of, WORDS.list('mixed_case_units')))})\b")


@cache
def _known() -> frozenset[str]:
    return WORDS.set("units") | WORDS.set("currencies") | set(unit_spellings())


def _closing_unit(words: list[str]) -> str | None:
    if not words:
        return None
    if len(words) > 1 and (pair := " ".join(words[-2:])) in _known():
        return pair
    *before, last = words
    if WORDS.pattern("temperature_header").search(" ".join(before)) and last in ("c", "f"):
        return unit_spellings()[last]
    doubtful = WORDS.set("doubtful_units") | WORDS.set("doubtful_in_header")
    if before and (speed := _speed(before[-1], last)):
        return speed
    if last not in _known() - doubtful:
        return None
    if not before:
        return last if len(last) > 2 or last in WORDS.set("sure_units") else None
    # A letter after a unit picks a variant of it, or divides it: "mg l".
    variant = len(last) == 1 and before[-1] in _known() - doubtful
    return None if variant or WORDS.pattern("header_quantity").search(" ".join(before)) else last


def _speed(length: str, time: str) -> str | None:
    """The unit for "km h", or for miles per hour."""
    quotient = "/".join(unit_spellings().get(word, "") for word in (length, time))
    return "mph" if quotient == "mi/h" else unit_spellings().get(quotient)
