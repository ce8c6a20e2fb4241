"""Add small files to a real store, and read back what it holds in a user's terms."""

import json
from collections import Counter
from textwrap import dedent

from askfacts import formats, ingest
from askfacts.facts import Step, ValueType
from askfacts.index import keys_of
from askfacts.store import SqliteStore


class Held:
    """A memory over files in one folder. A file's content is text, or else data for JSON."""

    def __init__(self, folder):
        self.folder = folder
        self.store = SqliteStore(None)

    def add(self, files=(), mapping=None):
        for name, content in dict(files).items():
            text = dedent(content).lstrip() if isinstance(content, str) else json.dumps(content)
            (self.folder / name).write_text(text, "utf-8")
        return self.add_paths([self.folder / name for name in dict(files)], mapping)

    def add_paths(self, paths, mapping=None):
        sources = {str(path): formats.read(path) for path in formats.walk(paths)[0]}
        settings = None if mapping is None else ingest.parse_mapping(dedent(mapping))
        self.summary = ingest.add(self.store, sources, settings)
        return self

    def remove(self, name):
        ingest.remove(self.store, [str(self.folder / name)])

    @property
    def kinds(self):
        return self.store.schema().kinds

    @property
    def relations(self):
        return self.store.schema().relations

    def labelled(self, label):
        (relation,) = (r for r in self.relations.values() if r.label == label)
        return relation

    def links(self):
        """The kind to which each link mostly leads."""
        return {key: next(iter(r.objects)) for key, r in self.relations.items() if r.objects}

    def names(self, kind):
        return sorted(thing.name for thing in self.store.things(self.store.select(kind)).values())

    def called(self, text):
        """The names of the things that a text calls up."""
        (found,) = self.store.lookup(keys_of(text)[:1], 100).values() or [[]]
        things = self.store.things({name.thing for name in found} - {None})
        return sorted(thing.name for thing in things.values())

    def pairs(self, key, by="name"):
        """A relation's facts, with things as their names or ids."""
        things = self.store.things(self.store.select(None))
        shown = {number: getattr(thing, by) for number, thing in things.items()}
        linked = self.relations[key].type is ValueType.THING
        pairs = self.store.follow(None, Step(key))
        return sorted(((shown[s], shown[o] if linked else o) for s, o in pairs), key=repr)

    def total(self, key):
        return self.store.totals(None, (), key).sum

    def everything(self):
        """All that an answer can depend on, without the store's own numbers."""
        things = self.store.things(self.store.select(None))
        return {
            "things": set(things.values()),
            "names": Counter((n.text, things[n.thing].id, n.preferred) for n in self.store.names()),
            "kinds": dict(self.kinds),
            "relations": {
                key: (r.label, r.synonyms, r.type, r.unit, r.undecided, self.pairs(key, "id"))
                for key, r in self.relations.items()
            },
        }
