"""RDF literals, which state their own type."""

import math

from askfacts.facts import Value, ValueType
from askfacts.formats.content import Literal
from askfacts.ingest.cells.dates import read_dates
from askfacts.ingest.cells.numbers import is_code, tidy

XSD = "http://www.w3.org/2001/XMLSchema#"
_DATES = {"date", "dateTime", "dateTimeStamp"}
_PARTIAL_DATES = {"gYear": 4, "gYearMonth": 7}
_NUMBERS = {"decimal", "double", "float", "int", "long", "short", "byte"}
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


def type_literal(literal: Literal) -> tuple[ValueType, Value]:
    """The type and value of a literal. One that does not fit its datatype is text."""
    if literal.datatype is None:
        return ValueType.TEXT, literal.text
    text = literal.text.strip()
    name = literal.datatype.removeprefix(XSD)
    if name == "boolean" and text in _FLAGS:
        return ValueType.BOOLEAN, _FLAGS[text]
    if name in _PARTIAL_DATES and text[:4].isdecimal() and not text[4:5].isdecimal():
        return ValueType.DATE, text[: _PARTIAL_DATES[name]]
    if name in _DATES:
        # Wikidata writes a sign before the year, and zeros for an unknown month or day.
        text = text.removeprefix("+")
        if text[4:10] == "-00-00" or text[7:10] == "-00":
            return ValueType.DATE, text[:10].removesuffix("-00").removesuffix("-00")
        text = text[:10] if name == "date" and text[10:11] in "Z+-" else text
        if dates := read_dates([text], None).values:
            return ValueType.DATE, dates[text]
    # A datatype from elsewhere is usually a unit, as in DBpedia's "1.8"^^:metre.
    numeric = name in _NUMBERS or name.lower().endswith("integer") or name.startswith("unsigned")
    if numeric or (name == literal.datatype and not is_code(text)):
        number = _number(text)
        if number is not None:
            return ValueType.NUMBER, number
    return ValueType.TEXT, literal.text


def _number(text: str) -> int | float | None:
    try:
        number = float(text)
        if not math.isfinite(number) or "_" in text:
            return None
        return tidy(int(text) if text.lstrip("+-").isdecimal() else number)
    except ValueError:
        return None
