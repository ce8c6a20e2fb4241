"""Files and Python objects → tables or triples. Nothing above this package knows the format."""

from askfacts.formats.content import Content, Graph, Link, Literal, Table, Triple
from askfacts.formats.files import from_object, read, walk

__all__ = ["Content", "Graph", "Link", "Literal", "Table", "Triple", "from_object", "read", "walk"]
