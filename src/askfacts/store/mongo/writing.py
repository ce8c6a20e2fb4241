"""`Store` over MongoDB."""

import json
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from askfacts.facts import Fact, Kind, Name, Origin, Relation, Schema, ThingId
from askfacts.formats.content import Content
from askfacts.store import given, reads
from askfacts.store.codec import to_json
from askfacts.store.database import damaged
from askfacts.store.derived import Derived, Outline, Patch
from askfacts.store.interface import KeysOf
from askfacts.store.mongo import loading
from askfacts.store.mongo.connection import Document
from askfacts.store.mongo.layout import (
    BLOBS,
    CATALOGUE,
    CHANGE,
    FACTS,
    KINDSET,
    LISTED,
    MAPPING,
    NAMES,
    NOTES,
    PLACE,
    SOURCE,
    THINGS,
)
from askfacts.store.mongo.reading import MongoReader
from askfacts.store.mongo.view import plain, portions
from askfacts.store.patches import REMEMBERED
from askfacts.store.summary import KIND, RELATION

PIECE = 2**22  # bytes of a blob in one document


class MongoStore(MongoReader):
    def contents(self, source: str) -> list[Content]:
        with self.snapshot():
            if source not in self._listing(SOURCE):
                return []
            pieces = self._blobs({"topic": None, "key": source}).values()
        if_damaged = damaged(self.address, f"the cells of {source} cannot be read")
        if not pieces:
            raise if_damaged
        return given.unpacked(pieces, if_damaged)

    def keep(self, source: str, contents: Sequence[Content], added: str | None = None) -> bool:
        about, digest, pieces = given.packed(source, contents, added)
        with self.transaction():
            if self._listing(SOURCE).get(source, {}).get("digest") == digest:
                return False
            self.forget(source)
            self._view.insert(BLOBS, _blob(None, source, pieces))
            self._list(SOURCE, {source: {"source": about[1:], "digest": digest}})
        return True

    def forget(self, source: str) -> None:
        with self.transaction():
            if source in self._listing(SOURCE):
                self._view.retire(BLOBS, {"topic": None, "key": source})
                self._list(SOURCE, {source: None})

    def mapping(self) -> str:
        with self.snapshot():
            return str(self._listing(MAPPING).get(0, ""))

    def remember_mapping(self, toml: str) -> None:
        with self.transaction():
            if toml != self.mapping():
                self._list(MAPPING, {0: toml})

    def _list(self, part: int, entries: Mapping[Any, object]) -> None:
        """Change entries of a `_listing`. None deletes one."""
        listed = self._listing(part)
        if known := [key for key in entries if key in listed]:
            self._view.retire(CATALOGUE, {"part": part, "key": {"$in": known}})
        new = {key: about for key, about in entries.items() if about is not None}
        self._view.insert(CATALOGUE, (loading.entry(part, k, json.dumps(new[k])) for k in new))
        for key in known:
            del listed[key]
        listed |= new

    def put(self, topic: str, values: Mapping[str, bytes | None]) -> None:
        with self.transaction():
            view = self._view
            view.begin_writing()
            for keys in portions(values):
                view.retire(BLOBS, {"topic": topic, "key": {"$in": keys}})
            new = ((key, value) for key, value in values.items() if value is not None)
            view.insert(BLOBS, (piece for key, v in new for piece in _blob(topic, key, [v])))
            view.state.kept[topic] = secrets.token_hex(8)

    def drop(self, topic: str) -> None:
        with self.transaction():
            if self._view.state.kept.pop(topic, None):
                self._view.begin_writing()
                self._view.retire(BLOBS, {"topic": topic})

    def stale(self) -> bool:
        with self.snapshot():
            return self._digest() != self._view.state.digest

    def _digest(self) -> str:
        sources = sorted((name, about["digest"]) for name, about in self._listing(SOURCE).items())
        return given.digest_of(self.mapping(), sources)

    def rebuild(self, derived: Derived, keys_of: KeysOf) -> Schema:
        with self.transaction():
            loading.load(self._view, derived, keys_of)
            self._settle(self._digest())
            return self._summary.schema

    def _settle(self, revision: str) -> None:
        self._view.state.digest, self._view.state.revision = self._digest(), revision
        self._refresh()

    def notes(self, keys: Collection[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        with self.snapshot():
            for portion in () if self._is_empty else portions(map(reads.storable, set(keys))):
                notes = self._view.find(NOTES, {"key": {"$in": portion}}, ("key", "value"))
                found |= {note["key"]: note["value"] for note in notes}
        return found

    def patch(self, patch: Patch, keys_of: KeysOf) -> None:
        with self.transaction():
            view, summary = self._view, self._summary
            numbers = self._describe(RELATION, "relations", summary.numbers, patch.relations)
            self._describe(KIND, "kinds", summary.kind_numbers, patch.kinds)
            self._patch_things(patch.things, numbers)
            self._patch_facts(patch.facts, numbers)
            self._patch_names(patch.names, numbers, keys_of)
            notes = ({"key": k, "value": v} for k, v in patch.notes.items() if v is not None)
            self._replace(NOTES, "key", patch.notes, notes)
            self._log(patch, numbers)
            view.state.things += patch.growth
            self._settle(given.patched_revision(summary.revision, self._digest()))

    def _replace(
        self, table: str, field: str, values: Iterable[object], documents: Iterable[Document]
    ) -> None:
        for portion in portions(values):
            self._view.retire(table, {field: {"$in": portion}})
        self._view.insert(table, documents)

    def _log(self, patch: Patch, numbers: Mapping[str, int]) -> None:
        """For `changes`, and so that each process drops no more of its cache than it must."""
        view = self._view
        about = {
            "touched": sorted(patch.touched),
            "outlines": sorted({*patch.things, *(fact.subject for fact in patch.facts)}),
            "relations": sorted({numbers[fact.relation] for fact in patch.facts}),
        }
        view.state.patches += 1
        logged = loading.entry(CHANGE, view.state.patches, json.dumps(about))
        view.insert(CATALOGUE, [logged | {"since": self._summary.revision}])
        view.retire(CATALOGUE, {"part": CHANGE, "key": {"$lte": view.state.patches - REMEMBERED}})

    def _describe(
        self,
        part: int,
        counter: str,
        known: Mapping[str, int],
        entries: Mapping[str, Kind | Relation | None],
    ) -> dict[str, int]:
        """Returns every key's number. A deleted entry stays, empty, for others to learn of it."""
        view = self._view
        numbers = {**known, **{k: view.state.take(counter) for k in entries if k not in known}}
        if entries:
            view.retire(CATALOGUE, {"part": part, "key": {"$in": [numbers[k] for k in entries]}})
        abouts = {numbers[key]: to_json(entry) if entry else "{}" for key, entry in entries.items()}
        view.insert(CATALOGUE, (loading.entry(part, *each) for each in abouts.items()))
        return numbers

    def _patch_things(
        self, things: Mapping[ThingId, Outline | None], numbers: Mapping[str, int]
    ) -> None:
        """As in SQLite, a patched thing has a shape of its own: ~thing."""
        kindsets = {kinds: number for number, kinds in enumerate(self._summary.kindsets)}
        documents = []
        for thing, identity, name, kinds, steps in filter(None, things.values()):
            if kinds not in kindsets:
                kindsets[kinds] = number = len(kindsets)
                self._view.insert(CATALOGUE, [loading.entry(KINDSET, number, json.dumps(kinds))])
            row = thing, identity, name, kindsets[kinds], ~thing
            shape = json.dumps(reads.numbered(steps, numbers))
            documents.append(loading.thing_document(shape, *row))
        self._replace(THINGS, "thing", things, documents)

    def _patch_facts(self, facts: Mapping[Fact, list[Origin]], numbers: Mapping[str, int]) -> None:
        view, known = self._view, self._listing(PLACE)
        places = {tuple(place): number for number, place in known.items()}
        named = dict.fromkeys(origin[:2] for origins in facts.values() for origin in origins)
        new = {place: view.state.take("places") for place in named if place not in places}
        gone = {n: None for n, (source, _) in known.items() if source not in self._listing(SOURCE)}
        self._list(PLACE, {**gone, **{number: place for place, number in new.items()}})
        places |= new

        stored = {(numbers[r], s, plain(o)): origins for (s, r, o), origins in facts.items()}
        old = self._statements(list(stored)).values()
        view.retire_found(FACTS, (each for documents in old for each in documents))
        documents = (
            loading.fact_document(not position, *fact, places[origin[:2]], origin.row)
            for fact, origins in stored.items()
            for position, origin in enumerate(origins)
        )
        view.insert(FACTS, documents)

    def _patch_names(
        self, names: Mapping[Name, bool], numbers: Mapping[str, int], keys_of: KeysOf
    ) -> None:
        view, keys = self._view, {name.text: keys_of(name.text) for name in names}
        rows = {(name.text, *reads.rank_and_target(name, numbers)): name for name in names}
        spellings, old = {}, []
        for texts in portions(keys):
            filed = list({key for text in texts for key in keys[text] or [""]})
            wanted = {"key": {"$in": filed}, "text": {"$in": texts}}
            for each in view.find(NAMES, wanted, ("_id", "key", "text", *LISTED)):
                spellings[each["text"]] = each["spelling"]
                old += [each] * ((each["text"], each["rank"], each["target"]) in rows)
        view.retire_found(NAMES, old)
        documents: list[Document] = []
        for (text, rank, target), name in rows.items():
            if names[name]:
                if text not in spellings:
                    spellings[text] = view.state.take("spellings")
                documents += loading.name_documents(spellings[text], rank, target, text, keys[text])
        view.insert(NAMES, documents)


def _blob(topic: str | None, key: str, pieces: Iterable[bytes]) -> Iterator[Document]:
    cut = (data[at : at + PIECE] for data in pieces for at in range(0, len(data) or 1, PIECE))
    for number, data in enumerate(cut):
        yield {"topic": topic, "key": key, "piece": number, "data": data}
