"""The triples of an export: its own vocabulary, and how each format spells ids and values.

An export states what was worked out (names, kinds, types) beside the facts, so that reading it
back involves no guessing. A later release must still read what this one writes.
"""

import json
import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from askfacts.facts import Value, ValueType
from askfacts.formats.content import Literal, Scalar
from askfacts.ingest.cells.literals import XSD
from askfacts.ingest.vocabulary import text_in

VERSION = 1
PREFIX = "askfacts:"
EXPORT = f"{PREFIX}export"  # the subject of the next three
FORMAT = f"{PREFIX}format"  # "csv 1"
HAS_KIND = f"{PREFIX}hasKind"  # a `Kind` as JSON
HAS_RELATION = f"{PREFIX}hasRelation"  # a `Relation` as JSON
KIND = f"{PREFIX}kind"
NAME = f"{PREFIX}name"
ALIAS = f"{PREFIX}alias"
CAPTION = f"{PREFIX}caption"  # how a thing is shown, if not by its only name

_ENCODED = f"{PREFIX}id/"
# Where a spreadsheet would start a formula, also one that splits lines at semicolons or tabs.
# An apostrophe goes there, and before any apostrophe there, so that it can be taken out again.
_UNSAFE = re.compile(r"""\A(?=[-=+@'\s＝＋－＠])|(?<=[;\t\r\n])(?=[-=+@'"＝＋－＠])""")
_APOSTROPHE = re.compile(r"(?<![^;\t\r\n])'")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,18})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")
_DATE = re.compile(r"[0-9]{4}(?:-[0-9]{2}(?:-[0-9]{2}(?:T[0-9]{2}:[0-9]{2}:[0-9]{2})?)?)?")
_DATE_TYPES = {4: "gYear", 7: "gYearMonth", 10: "date", 19: "dateTime"}  # by length


class Spelling(NamedTuple):
    """Writes ids and values in one format, and reads them back."""

    format: str

    def write_id(self, identity: str) -> str:
        plain = identity == identity.strip() and not identity.startswith(PREFIX)
        if not plain or (self.format == "nt" and not _is_iri(identity)):
            return _ENCODED + quote(identity)
        return _as_text(identity) if self.format == "csv" else identity

    def read_id(self, node: Scalar | Literal) -> str:
        text = self.read_text(node)
        return unquote(text.removeprefix(_ENCODED)) if text.startswith(_ENCODED) else text

    def write(self, value: Value, stated: ValueType = ValueType.TEXT) -> Scalar | Literal:
        if self.format == "jsonl":
            return value
        if not isinstance(value, str):
            datatype = {bool: "boolean", int: "integer", float: "double"}[type(value)]
            text = json.dumps(value)
            return text if self.format == "csv" else Literal(text, XSD + datatype)
        dated = stated is ValueType.DATE and _DATE.fullmatch(value)
        if self.format == "nt":
            return Literal(value, XSD + _DATE_TYPES[len(value)] if dated else None)
        text = _as_text(value)
        return text if dated or stated is ValueType.TEXT or text[:1] == "'" else f"'{text}"

    def read_text(self, node: Scalar | Literal) -> str:
        text = text_in(node)
        return _APOSTROPHE.sub("", text) if self.format == "csv" and "'" in text else text

    def read(self, node: Scalar | Literal, stated: ValueType) -> Value | None:
        """The value, or None if it is not of its relation's type and not marked as text."""
        if stated is not ValueType.TEXT and not isinstance(node, str | Literal):
            return None if stated is ValueType.DATE else node
        text = self.read_text(node)
        if isinstance(node, Literal):
            marked = node.datatype is None
        else:
            marked = self.format != "csv" or text_in(node).startswith("'")
        if marked or stated is ValueType.TEXT:
            return text
        if stated is ValueType.DATE:
            return text if _DATE.fullmatch(text) else None
        if stated is ValueType.BOOLEAN:
            return {"true": True, "false": False}.get(text.lower())
        return json.loads(text) if _NUMBER.fullmatch(text) else None


def _as_text(text: str) -> str:
    return _UNSAFE.sub("'", text)


def _is_iri(text: str) -> bool:
    import pyoxigraph as ox

    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True
