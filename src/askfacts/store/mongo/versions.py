"""Snapshots and transactions, and the summary that belongs to the version in hand."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from pymongo.errors import PyMongoError

from askfacts.facts import Schema, StoreError, ThingId
from askfacts.facts.address import Address
from askfacts.store.database import damaged
from askfacts.store.mongo import sweeping
from askfacts.store.mongo.cache import Cache
from askfacts.store.mongo.connection import Connection, Document
from askfacts.store.mongo.head import Head
from askfacts.store.mongo.layout import (
    BLOBS,
    CATALOGUE,
    CHANGE,
    GENERATED,
    KINDSET,
    MAPPING,
    PLACE,
    SOURCE,
    lay_out,
)
from askfacts.store.mongo.view import View
from askfacts.store.summary import KIND, RELATION, Summary


class Versions:
    """Threads may share one: they take turns."""

    _view: View  # within a snapshot or transaction

    def __init__(self, address: Address, create: bool = False) -> None:
        self.address = address
        self._connection = Connection(address)
        self._head = Head(self._connection)
        self._sweeper = sweeping.Sweeper(self._connection, self._head)
        self._lock = threading.RLock()
        self._depth, self._closed = 0, False
        self._cache = Cache()
        self._forget()
        try:
            self._head.open(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._sweeper.close()

    def _forget(self) -> None:
        self._summary = Summary()
        self._generation = ("", "")  # with its memory's id
        self._serial = self._patches = 0  # of the version that the summary was last brought to
        self._listed: dict[int, dict[Any, Any]] | None = None
        self._cache.clear()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._lock:
            if self._depth:
                yield
            else:
                with self._viewing(False) as view, sweeping.holding(self._connection, view.version):
                    self._refresh()
                    self._cache.expect_nothing()
                    yield

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside happen, or none does. Readers never wait for it."""
        with self._lock:
            outer = self._view if self._depth else None
            if outer and outer.writing:
                yield
                return
            try:
                with self._viewing(True) as view, self._committing(view):
                    if outer and outer.state.revision != view.state.revision:
                        raise outer.overtaken()
                    if not view.version.serial:
                        lay_out(self._connection, CATALOGUE)
                        lay_out(self._connection, BLOBS)
                    self._refresh()
                    yield
                if outer:  # the snapshot goes on, and sees its own write
                    outer.renew()
                    if outer.state.revision != view.state.revision:
                        raise outer.overtaken()
            finally:
                if outer:
                    self._view = outer
                    self._refresh()

    @contextmanager
    def _viewing(self, writing: bool) -> Iterator[View]:
        if self._closed:
            raise StoreError(f"{self.address} has been closed; open it again")
        with self._connection.patiently(self._connection.start_session) as session:
            self._view = View(self._connection, self._head, session, writing)
            self._depth += 1
            try:
                yield self._view
            finally:
                self._depth -= 1

    @contextmanager
    def _committing(self, view: View) -> Iterator[None]:
        def renew() -> None:
            view.lost = not self._head.renew(view.version)

        committed = False
        try:
            with sweeping.repeating(renew, sweeping.RENEWAL):
                yield
                if view.wrote:
                    self._head.commit(view.version)
                    committed = True
        finally:
            if not committed:
                if view.wrote:
                    self._forget()
                self._serial = min(self._serial, view.version.serial)
                with suppress(PyMongoError):
                    self._head.release(view.version, view.wrote)
            # A void number between the last commit and this write is a writer's that died.
            follows_failure = view.serial - 1 in view.version.void
            if view.replaced or follows_failure or (view.wrote and not committed):
                self._sweeper.soon()

    def _refresh(self) -> None:
        """Bring what is held locally to the version in hand."""
        view, state = self._view, self._view.state
        if self._generation != (view.version.memory, state.generation) or (
            view.serial < self._serial
        ):
            self._forget()
        if view.serial != self._serial:
            self._listed = None
        if state.revision != self._summary.revision:
            try:
                self._read_summary()
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise damaged(self.address, "its summary cannot be read") from error
        self._generation = view.version.memory, state.generation
        self._serial, self._patches = view.serial, state.patches

    def _read_summary(self) -> None:
        view, known = self._view, self._summary
        wanted: Document = {"part": {"$in": [KIND, RELATION, KINDSET]}}
        if known.revision:
            wanted = {"part": {"$in": [KIND, RELATION, KINDSET, CHANGE]}}
            wanted["born"] = {"$gte": self._serial}
        entries = self._entries(wanted)
        if known.revision:
            patches = [about for part, key, about in entries if part == CHANGE]
            if len(patches) < view.state.patches - self._patches:  # the oldest have been dropped
                self._cache.clear()
            self._cache.drop(
                {thing for patch in patches for thing in patch["outlines"]},
                {relation for patch in patches for relation in patch["relations"]},
            )
        elif missing := set(map(view.name, GENERATED)) - set(self._connection.collections()):
            view.confirm()  # they may have been swept away
            raise damaged(self.address, f"its collection {min(missing)} is missing")
        self._summary = known.updated(
            view.state.revision,
            (entry for entry in entries if entry[0] in (KIND, RELATION)),
            [tuple(kinds) for p, n, kinds in entries if p == KINDSET and n >= len(known.kindsets)],
        )

    def _entries(self, wanted: Document) -> list[tuple[int, Any, Any]]:
        """(part, key, about) from the catalogue, in order."""
        found = self._view.find(CATALOGUE, wanted, ("part", "key", "about"))
        try:
            found.sort(key=lambda each: (each["part"], each["key"]))
            return [(each["part"], each["key"], json.loads(each["about"])) for each in found]
        except (ValueError, TypeError, KeyError) as error:
            raise damaged(self.address, "its catalogue cannot be read") from error

    def _listing(self, part: int) -> dict[Any, Any]:
        """The sources, the places or the mapping, by key."""
        if self._listed is None:
            listed: dict[int, dict[Any, Any]] = {SOURCE: {}, PLACE: {}, MAPPING: {}}
            for each, key, about in self._entries({"part": {"$in": list(listed)}}):
                listed[each][key] = about
            self._listed = listed
        return self._listed[part]

    def revision(self) -> str:
        with self.snapshot():
            return self._summary.revision

    def schema(self) -> Schema:
        with self.snapshot():
            return self._summary.schema

    def changes(self, since: str) -> set[ThingId] | None:
        with self.snapshot():
            if since == self._summary.revision:
                return set()
            if not (first := self._view.find(CATALOGUE, {"part": CHANGE, "since": since}, ["key"])):
                return None
            later = self._entries({"part": CHANGE, "key": {"$gte": first[0]["key"]}})
        return {thing for _, _, patch in later for thing in patch["touched"]}
