"""GraphML, as node and edge tables."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from askfacts.facts import InputError
from askfacts.formats.content import Cell, Table
from askfacts.formats.limits import check_cell_count, check_cells
from askfacts.formats.markup import xml_text
from askfacts.formats.property_graph import Elements, tables_by_label
from askfacts.formats.source import Source

# Where TinkerPop, Neo4j and others keep the class. On a node, a plain "label" is its name.
_CLASS_KEYS = {
    "node": ("labelV", "labels", "type", "kind"),
    "edge": ("labelE", "label", "type", "relation", "relationship"),
}
_ENDS = {"node": {"id": "id"}, "edge": {"from": "source", "to": "target"}}


def read_graphml(source: Source) -> list[Table]:
    try:
        root = ElementTree.fromstring(xml_text(source))
    except ElementTree.ParseError as error:
        raise InputError(f"{source}: {error}; correct the XML there") from None
    if root.tag.rpartition("}")[2] != "graphml":
        raise InputError(f"{source}: its root is not <graphml>; export the graph as GraphML")
    return [
        table
        for tag, default in (("node", source.stem), ("edge", "linked to"))
        for table in tables_by_label(default, _elements(source, root, tag))
    ]


def _elements(source: Source, root: Element, tag: str) -> Elements:
    found = root.findall(f".//{{*}}{tag}")
    elements = Elements([None] * len(found))
    names: dict[str | None, str] = {}
    for key in root.iterfind("{*}key"):
        if key.get("for", "all") in (tag, "all") and not key.get("yfiles.type"):
            name = names[key.get("id")] = key.get("attr.name") or key.get("id", "")
            check_cell_count(str(source), len(names) * len(found))
            elements.properties[name] = [key.findtext("{*}default")] * len(found)
            elements.declare(name, key.get("attr.type", ""))
    for index, element in enumerate(found):
        for data in element.iterfind("{*}data"):
            # yEd keeps a drawing here, of which only the caption is data.
            caption = data.findtext(f".//{{*}}{tag.title()}Label") if len(data) else None
            name = "label" if caption else names.get(data.get("key"), data.get("key", ""))
            if text := (caption or data.text or "").strip():
                if name not in elements.properties:
                    check_cell_count(str(source), (len(elements.properties) + 1) * len(found))
                    elements.properties[name] = [None] * len(found)
                elements.properties[name][index] = text
    for column in elements.properties.values():
        check_cells(str(source), column, elements.rows)
    for role, attribute in _ENDS[tag].items():
        elements.roles[role] = [element.get(attribute) for element in found]
        if None in elements.roles[role]:
            position = elements.roles[role].index(None) + 1
            raise InputError(f'{source}: {tag} number {position} has no "{attribute}"; give it one')
    if tag == "edge":
        elements.undirected = _undirected(root, found)
    classes: list[Cell] = [element.get("labels") or element.get("label") for element in found]
    if name := next((key for key in _CLASS_KEYS[tag] if key in elements.properties), ""):
        classes = elements.properties.pop(name)
    # Neo4j writes several labels as ":Person:Actor".
    elements.roles["label"] = [
        c.replace(":", ";") if isinstance(c, str) and c.startswith(":") else c for c in classes
    ]
    return elements


def _undirected(root: Element, edges: list[Element]) -> set[int]:
    """An edge's own `directed` overrides its graph's default."""
    graphs = root.iterfind(".//{*}graph[@edgedefault='undirected']")
    by_default = {edge for graph in graphs for edge in graph.iterfind("{*}edge")}
    return {
        index
        for index, edge in enumerate(edges)
        if edge.get("directed", "false" if edge in by_default else "true") in ("false", "0")
    }
