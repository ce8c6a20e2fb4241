"""Turn a small change into a patch that gives the facts of a full derivation.

Only plain triples are patched. Each step checks, against the notes of the last derivation, that
nothing which was inferred could come out otherwise, and raises `Rederive` if it could.
"""

from collections import abc

from askfacts.facts import StoreError
from askfacts.formats.content import Content, Graph
from askfacts.ingest.edge_lists import interpreted
from askfacts.ingest.mapping import Mapping, parse_mapping
from askfacts.ingest.notes import FOOTING
from askfacts.ingest.patching.notebook import Notes, Rederive, require
from askfacts.ingest.patching.triples import Change
from askfacts.store import Patch, Store

BY_HAND = "added by hand"  # the source of single facts
# A patched triple takes about twenty times as long as a derived one.
_SMALL_SHARE = 0.05
_ALWAYS_SMALL, _NEVER_SMALL = 500, 100_000  # triples


class Earlier:
    """What a memory held before a write, as far as a patch needs it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.sources = {source.name: source for source in store.sources()}
        self.mapping = store.mapping()
        self.is_patchable = bool(store.notes([FOOTING])) and not store.stale()
        size = sum(source.rows + source.triples for source in self.sources.values())
        self.most = min(_NEVER_SMALL, max(_ALWAYS_SMALL, int(_SMALL_SHARE * size)))
        self.contents: dict[str, list[Content] | None] = {}  # of each source that has changed

    def read(self, name: str) -> list[Content] | None:
        """A source's contents, if they may be patched."""
        source = self.sources.get(name)
        large = source and name != BY_HAND and source.rows + source.triples > self.most
        try:
            return self._store.contents(name) if self.is_patchable and not large else None
        except StoreError:  # a damaged source can still be replaced or removed
            return None


def patch_for(
    store: Store, earlier: Earlier, fresh: abc.Mapping[str, list[Content]]
) -> tuple[Patch, Mapping] | None:
    """The patch, and the mapping as it was applied; None if everything must be derived afresh."""
    try:
        require(earlier.is_patchable and store.mapping() == earlier.mapping)
        notes, given = Notes(store), parse_mapping(earlier.mapping)
        mapping = given.renamed(notes.footing.renaming)
        change = Change(store, notes, mapping)
        for name, contents in sorted(earlier.contents.items()):
            if contents is None:
                raise Rederive
            old = _plain_graph([interpreted(content, given) for content in contents])
            new = _plain_graph(fresh.get(name, []))
            require(len(new.triples) <= len(old.triples) + earlier.most)
            change.replace(name, old, new)
        require(len(change) <= 2 * earlier.most)
        return change.patch(), mapping
    except Rederive:
        return None


def _plain_graph(contents: list[Content]) -> Graph:
    graph, *others = contents or [Graph([])]
    if others or not isinstance(graph, Graph) or graph.rdf:
        raise Rederive
    return graph
