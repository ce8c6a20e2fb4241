"""Decide whether a predicate's objects are things or values, and type the values."""

from collections import Counter
from collections.abc import Callable, Container
from operator import countOf
from typing import Any

from askfacts.facts import Value, ValueType
from askfacts.formats.content import Cell, Literal, Scalar
from askfacts.ingest.cells import Typed, type_literal, type_values
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.vocabulary import NAMING_ROLES, Predicate, is_iri, language_rank
from askfacts.ingest.words import mentions

PROSE = 80  # characters


def type_objects(
    predicate: Predicate,
    label: str,
    subjects: Container[str],
    name_of: Callable[[str], str],
    mapping: Mapping,
) -> Typed:
    """One value for each triple, or None to drop it. A link's values are identifiers."""
    settings = mapping.relation(predicate.key)
    declared = declared_type(predicate, mapping)
    objects = predicate.objects

    def as_texts(kind: ValueType) -> Typed:
        texts: list[Any] = list(map(str.strip, predicate.texts()))
        return Typed(kind, texts if all(texts) else [text or None for text in texts])

    if declared == ValueType.THING or (not declared and _are_nodes(predicate, label, subjects)):
        return as_texts(ValueType.THING)
    if predicate.role in NAMING_ROLES:
        typed = as_texts(ValueType.TEXT)
    elif not declared and any(isinstance(node, Literal) and node.datatype for node in objects):
        typed = _type_literals(objects)
    else:
        cells: list[Cell] = [n.text if isinstance(n, Literal) else n for n in objects]
        order = settings.date_order or mapping.date_order
        typed = type_values(label, cells, declared, order, settings.decimal or mapping.decimal)
    if typed.type is ValueType.TEXT:
        plain = not declared and not predicate.rdf and settings.link != ""
        if plain and _are_names(predicate.texts()):
            return as_texts(ValueType.THING)
        _keep_one_language(predicate, typed)
    for position, node in enumerate(() if predicate.role else objects):
        if typed.values[position] == node and isinstance(node, str) and node in subjects:
            typed.values[position] = (
                name_of(node)
                if typed.type is not ValueType.DATE or not node[:4].isdecimal()
                else node
            )
    return typed


def declared_type(predicate: Predicate, mapping: Mapping) -> str | None:
    """The type that the mapping or the predicate's role gives it."""
    settings = mapping.relation(predicate.key)
    declared = ValueType.THING if settings.link else settings.type
    if not declared and predicate.role:
        return ValueType.TEXT if predicate.role in NAMING_ROLES else ValueType.THING
    return declared


def _are_nodes(predicate: Predicate, label: str, subjects: Container[str]) -> bool:
    if predicate.rdf:
        return 2 * countOf(map(type, predicate.objects), str) >= len(predicate.objects)
    texts = set(predicate.texts())
    known = sum(map(subjects.__contains__, texts)) / len(texts)
    if 2 * sum(map(str.isdecimal, texts)) > len(texts):
        # A year or a rating may happen to be some thing's identifier too.
        return known >= 0.9 and not mentions(label, "measure")
    return known > 0.5


def _are_names(texts: list[str]) -> bool:
    return 2 * sum(len(text) > PROSE and not is_iri(text) for text in texts) < len(texts)


def _type_literals(objects: list[Scalar | Literal]) -> Typed:
    """The commonest stated type wins, and a literal of another type stays text."""
    literals = [node if isinstance(node, Literal) else Literal(str(node)) for node in objects]
    read = {literal: type_literal(literal) for literal in dict.fromkeys(literals)}
    counts = Counter(read[literal][0] for literal in literals)
    winner = max(counts, key=lambda found: (counts[found], found is not ValueType.TEXT))
    datatypes = Counter(literal.datatype for literal in literals if read[literal][0] is winner)
    datatype = datatypes.most_common(1)[0][0]

    def value_of(literal: Literal) -> Value:
        found, value = read[literal]
        if found is ValueType.TEXT and not literal.datatype:
            found, value = type_literal(Literal(literal.text, datatype))
        return value if found is winner else literal.text

    return Typed(winner, [value_of(literal) for literal in literals])


def _keep_one_language(predicate: Predicate, typed: Typed) -> None:
    """Translations of one text are one answer. Those of a name still call up their thing."""
    ranks = [] if predicate.is_plain else list(map(language_rank, predicate.objects))
    if any(ranks):
        best: dict[str, int] = {}
        for subject, rank in zip(predicate.subjects, ranks, strict=True):
            best[subject] = min(rank, best.get(subject, rank))
        for position, subject in enumerate(predicate.subjects):
            if ranks[position] > best[subject]:
                typed.values[position] = None
