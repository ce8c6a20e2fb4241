"""Identify blank nodes by what is said about them, so that a graph read twice counts once."""

from collections import Counter, defaultdict
from hashlib import blake2b

from askfacts.formats.content import Graph, Triples

BLANK = "_:"
_ROUNDS = 4  # how far a node's neighbourhood reaches into other blank nodes


def blank_identities(graph: Graph) -> dict[str, str]:
    """A lasting identity for each blank node, by colour refinement (Weisfeiler and Leman)."""
    edges: dict[str, set[tuple[bool, str, object]]] = defaultdict(set)
    triples = Triples.of(graph.triples if graph.rdf else ())
    for subject, relation, end in zip(
        triples.subjects, triples.relations, triples.objects, strict=True
    ):
        if subject.startswith(BLANK):
            edges[subject].add((True, relation, end))
        if isinstance(end, str) and end.startswith(BLANK):
            edges[end].add((False, relation, subject))
    colours: dict[object, str] = dict.fromkeys(edges, "")
    for _ in range(_ROUNDS):
        colours = {
            node: _digest([repr((out, r, colours.get(end, end))) for out, r, end in around])
            for node, around in edges.items()
        }
    seen: Counter[str] = Counter()
    identities = {}
    for node in edges:
        seen[colours[node]] += 1
        identities[node] = f"{BLANK}b{colours[node]}n{seen[colours[node]]}"
    return identities


def _digest(descriptions: list[str]) -> str:
    return blake2b("\n".join(sorted(descriptions)).encode(), digest_size=8).hexdigest()
