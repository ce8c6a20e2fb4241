"""RDF's roundabout ways of stating a simple fact: collections, and OWL restrictions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from askfacts.formats.content import Graph, Triple, Triples
from askfacts.ingest.blanks import BLANK

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_FIRST, _REST = _RDF + "first", _RDF + "rest"
_SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
_OWL = "http://www.w3.org/2002/07/owl#"
_ON_PROPERTY = _OWL + "onProperty"
_FILLERS = (_OWL + "someValuesFrom", _OWL + "hasValue")


def simplified(graph: Graph) -> Graph:
    used = set(Triples.of(graph.triples).relations) if graph.rdf else set()
    triples = graph.triples
    if _FIRST in used:
        triples = _without_collections(triples)
    if _ON_PROPERTY in used:
        triples = [*triples, *_restrictions(triples)]
    return replace(graph, triples=triples)


def _without_collections(triples: Sequence[Triple]) -> list[Triple]:
    """`:book :authors (:a :b)` states each author."""
    links = [triple for triple in triples if triple.relation in (_FIRST, _REST)]
    firsts = {s: end for s, relation, end, _ in links if relation == _FIRST}
    rests = {s: end for s, relation, end, _ in links if relation == _REST}
    uses = Counter(triple.object for triple in triples)
    statements = Counter(triple.subject for triple in triples)

    def cells_from(node: object) -> list[str]:
        """The cells of a plain list. One that is shared, annotated or endless has none."""
        cells = []
        while isinstance(node, str) and node.startswith(BLANK) and node in firsts:
            if uses[node] != 1 or statements[node] != 2:
                return []
            cells.append(node)
            node = rests.get(node)
        return cells if node == _RDF + "nil" else []

    kept, gone = [], set()
    for triple in triples:
        cells = [] if triple.relation in (_FIRST, _REST) else cells_from(triple.object)
        kept += [triple._replace(object=firsts[cell]) for cell in cells] or [triple]
        gone.update(cells)
    return [triple for triple in kept if triple.subject not in gone]


def _restrictions(triples: Sequence[Triple]) -> Iterator[Triple]:
    """A class within "has some X for P" has X for P."""
    properties = {s: end for s, relation, end, _ in triples if relation == _ON_PROPERTY}
    fillers = {s: end for s, relation, end, _ in triples if relation in _FILLERS}
    for subject, relation, end, row in triples:
        if relation == _SUBCLASS and isinstance(end, str) and end in properties and end in fillers:
            about, filler = properties[end], fillers[end]
            if isinstance(about, str) and BLANK not in (about[:2], str(filler)[:2]):
                yield Triple(subject, about, filler, row)
