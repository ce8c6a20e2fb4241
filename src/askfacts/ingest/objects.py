"""Decide whether a predicate's objects are things or values, and type the values."""

from collections import Counter
from collections.abc import Callable, Container

from askfacts.facts import Value, ValueType
from askfacts.formats.content import Cell, Literal, Scalar
from askfacts.ingest.cells import Typed, type_column, type_literal
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.vocabulary import NAMING_ROLES, Predicate, is_iri, language_rank, text_in
from askfacts.ingest.words import mentions

_PROSE = 80  # characters


def type_objects(
    predicate: Predicate,
    label: str,
    subjects: Container[str],
    name_of: Callable[[str], str],
    mapping: Mapping,
) -> Typed:
    """One value for each triple, or None to drop it. A link's values are identifiers."""
    settings = mapping.relation(predicate.key)
    declared = ValueType.THING if settings.link else settings.type
    objects = predicate.objects
    if not declared and predicate.role:
        declared = ValueType.TEXT if predicate.role in NAMING_ROLES else ValueType.THING
    if declared == ValueType.THING or (not declared and _are_nodes(predicate, label, subjects)):
        return Typed(ValueType.THING, [text_in(node).strip() or None for node in objects])
    if predicate.role in NAMING_ROLES:
        typed = Typed(ValueType.TEXT, [text_in(node).strip() or None for node in objects])
    elif not declared and any(isinstance(node, Literal) and node.datatype for node in objects):
        typed = _type_literals(objects)
    else:
        # A list of one is never split: each triple states one value.
        cells: list[Cell] = [[n.text if isinstance(n, Literal) else n] for n in objects]
        order = settings.date_order or mapping.date_order
        typed = type_column(label, cells, declared, order, settings.decimal or mapping.decimal)
    if typed.type is ValueType.TEXT:
        plain = not declared and not predicate.rdf and settings.link != ""
        if plain and _are_names(objects):
            return Typed(ValueType.THING, [text_in(node).strip() or None for node in objects])
        _keep_one_language(predicate, typed)
    for position, (node, value) in enumerate(zip(objects, typed.values, strict=True)):
        if value == node and isinstance(node, str) and node in subjects and not predicate.role:
            typed.values[position] = (
                name_of(node)
                if typed.type is not ValueType.DATE or not node[:4].isdecimal()
                else node
            )
    return typed


def _are_nodes(predicate: Predicate, label: str, subjects: Container[str]) -> bool:
    if predicate.rdf:
        return 2 * sum(isinstance(node, str) for node in predicate.objects) >= len(
            predicate.objects
        )
    texts = set(map(text_in, predicate.objects))
    known = sum(text in subjects for text in texts) / len(texts)
    if 2 * sum(text.isdecimal() for text in texts) > len(texts):
        # A year or a rating may happen to be some thing's identifier too.
        return known >= 0.9 and not mentions(label, "measure")
    return known > 0.5


def _are_names(objects: list[Scalar | Literal]) -> bool:
    texts = list(map(text_in, objects))
    return 2 * sum(len(text) > _PROSE and not is_iri(text) for text in texts) < len(texts)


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
    ranks = list(map(language_rank, predicate.objects))
    if any(ranks):
        best: dict[str, int] = {}
        for subject, rank in zip(predicate.subjects, ranks, strict=True):
            best[subject] = min(rank, best.get(subject, rank))
        for position, subject in enumerate(predicate.subjects):
            if ranks[position] > best[subject]:
                typed.values[position] = None
