"""The nodes and predicates of a graph that are not taken at face value."""

import re

from askfacts.facts import Relation, ValueType
from askfacts.ingest.blanks import BLANK
from askfacts.ingest.vocabulary import is_opaque
from askfacts.ingest.words import says

DIGEST = re.compile(r"^https?://\S*[\da-f]{32}$")
UNHEADED = re.compile(r"column \d+")
STATEMENT_CLASSES = (
    "http://wikiba.se/ontology#Statement",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#Statement",
)
PAGE_ABOUT = ("http://schema.org/about", "https://schema.org/about")


def may_mediate(identity: str, stated_kinds: tuple[str, ...]) -> bool:
    """Whether a node with no label is a mediator, or would be if it stood between things."""
    if identity.startswith(BLANK) or DIGEST.search(identity):
        return True
    return (
        any(k in STATEMENT_CLASSES for k in stated_kinds) if stated_kinds else is_opaque(identity)
    )


def leads_to_addresses(relation: Relation) -> bool:
    return relation.type is ValueType.THING and says(relation.label, "web_relation")
