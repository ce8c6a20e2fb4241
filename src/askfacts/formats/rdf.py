"""RDF: Turtle, TriG, N-Triples, N-Quads, RDF/XML and JSON-LD. Named graphs are merged."""

import io
import json
import re
from collections import deque
from contextlib import suppress
from typing import IO, Any, cast

import pyoxigraph as ox

from askfacts.facts import InputError
from askfacts.formats.content import Graph, Literal, Scalar, Triples
from askfacts.formats.limits import MAX_CELL, MAX_DEPTH, too_deep, too_long
from askfacts.formats.markup import xml_text
from askfacts.formats.source import Blocks, Source, blocks_of

_TEXT_FORMATS = {
    ".ttl": ox.RdfFormat.TURTLE,
    ".trig": ox.RdfFormat.TRIG,
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
}
_PLAIN = "http://www.w3.org/2001/XMLSchema#string"
_SCHEMA_ORG = re.compile(r"https?://schema\.org(?:/|/docs/jsonldcontext\.json(?:ld)?)?")
# All that schema.org's context says which matters here, so that it need not be fetched.
_SCHEMA_ORG_CONTEXT = {"@vocab": "http://schema.org/", "id": "@id", "type": "@type"}
# Quoted-triple brackets, and the strings, IRIs and comments in which they do not count.
_QUOTING = re.compile(
    r"""<<|>>|<[^<>\s]*+>|#.*|(\"\"\"|'''|"|')(?:\\[\s\S]|(?!\1)[^\\])*+(?:\1|\\?\Z)|\\."""
)


def read_rdf(source: Source) -> list[Graph]:
    blocks = source.blocks()
    if sum(block.count("<<") for block in blocks()) > MAX_DEPTH:
        _check_quoting(source, "".join(blocks()))
    return [_parse(source, blocks, _TEXT_FORMATS.get(source.suffix, ox.RdfFormat.TURTLE))]


def read_rdf_xml(source: Source) -> list[Graph]:
    return [_parse(source, blocks_of(xml_text(source)), ox.RdfFormat.RDF_XML)]


def read_json_ld(source: Source, document: Any) -> list[Graph]:
    _localise_contexts(source, document, 1)
    return [_parse(source, blocks_of(json.dumps(document)), ox.RdfFormat.JSON_LD)]


def _check_quoting(source: Source, text: str) -> None:
    """Triples quoted within triples are built recursively, and would overflow the stack."""
    depth = 0
    for token in _QUOTING.finditer(text):
        depth += (token[0] == "<<") - (token[0] == ">>")
        if depth > MAX_DEPTH:
            line = text.count("\n", 0, token.start()) + 1
            raise too_deep(f"{source} line {line}")


def _localise_contexts(source: Source, node: Any, depth: int) -> None:
    if not isinstance(node, dict | list):
        return
    if depth > MAX_DEPTH:
        raise too_deep(str(source))
    if isinstance(node, dict) and "@context" in node:
        contexts = node["@context"] if isinstance(node["@context"], list) else [node["@context"]]
        for stated in contexts:
            context = stated.get("@import") if isinstance(stated, dict) else stated
            if isinstance(context, str) and not (
                context is stated and _SCHEMA_ORG.fullmatch(context)
            ):
                raise InputError(
                    f"{source}: its context is at {context[:200]!r}, which is never fetched; "
                    'put that context\'s content in "@context"'
                )
        node["@context"] = [_SCHEMA_ORG_CONTEXT if isinstance(c, str) else c for c in contexts]
    for child in node.values() if isinstance(node, dict) else node:
        _localise_contexts(source, child, depth + 1)


def _long_line(source: Source, blocks: Blocks) -> str | None:
    text = "".join(blocks())
    found = re.search(rf"(?m)^.{{{MAX_CELL}}}", text)
    if not found or source.suffix in (".json", ".jsonld"):  # parsed from a rewritten copy
        return None
    line = text.count("\n", 0, found.start()) + 1
    return f"{source} line {line}"


class _LineByLine(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)


def _failing_line(source: Source, text: str) -> int:
    """The RDF/XML parser gives no position, so see how far it reads when fed single lines."""
    stream = _LineByLine(text.encode())
    with suppress(SyntaxError):
        deque(ox.parse(stream, ox.RdfFormat.RDF_XML, base_iri=source.iri), 0)
    return stream.getvalue().count(b"\n", 0, max(0, stream.tell() - 1)) + 1


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._block = blocks(), io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        if not (data := self._block.read(size)):
            self._block = io.BytesIO(next(self._blocks, "").encode())
        return data or self._block.read(size)


def _parse(source: Source, blocks: Blocks, syntax: ox.RdfFormat) -> Graph:
    subjects: list[str] = []
    relations: list[str] = []
    objects: list[Scalar | Literal] = []
    names: dict[object, str] = {}  # equal terms share one string

    def name_of(term: Any) -> str:
        if isinstance(term, ox.BlankNode):
            # The parser names anonymous nodes at random; one file must always read the same.
            return names.setdefault(term, f"_:b{len(names)}")
        name = term.value
        return names.setdefault(name, name)

    quoted = 0
    try:
        for quad in ox.parse(cast("IO[bytes]", _Stream(blocks)), syntax, base_iri=source.iri):
            term = quad.object
            end: str | Literal
            if isinstance(term, ox.Literal):
                language = term.language
                datatype = None if language else name_of(term.datatype)
                end = Literal(term.value, None if datatype == _PLAIN else datatype, language)
                if len(end.text) > MAX_CELL:
                    raise too_long(_long_line(source, blocks) or f"{source}, at {quad.subject}")
            elif isinstance(term, ox.Triple):
                quoted += 1
                continue
            else:
                end = name_of(term)
            subjects.append(name_of(quad.subject))
            relations.append(name_of(quad.predicate))
            objects.append(end)
    except SyntaxError as error:
        # JSON-LD was parsed from a rewritten copy, whose positions are not the file's.
        placed = error.lineno and syntax != ox.RdfFormat.JSON_LD
        place = f" line {error.lineno}, column {error.offset}" if placed else ""
        if not placed and syntax == ox.RdfFormat.RDF_XML:
            place = f" line {_failing_line(source, ''.join(blocks()))}"
        cause = " ".join(re.sub(r"^Parser error [^:]*: ", "", error.msg).split())[:200]
        raise InputError(f"{source}{place}: {cause}; correct the {syntax.name} there") from None
    except MemoryError:  # how the parser reports a token that outgrows its buffer
        raise too_long(_long_line(source, blocks) or str(source)) from None
    graph = Graph(Triples(subjects, relations, objects, [None] * len(subjects)), rdf=True)
    if quoted:
        graph.skipped.append((None, f"{quoted} statements about quoted triples"))
    return graph
