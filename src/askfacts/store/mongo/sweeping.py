"""Delete what no reader can see any more: replaced versions, and writes that never committed."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from pymongo.errors import PyMongoError

from askfacts.facts import StoreError
from askfacts.store.mongo.connection import Connection, Document
from askfacts.store.mongo.head import Head, Version, lease_end
from askfacts.store.mongo.layout import (
    CHANGED,
    READERS,
    TABLES,
    collection_name,
    generation_of,
    index,
)

GRACE = 3.0  # seconds for which a replaced version stays, though no reader has asked
READER_WAIT = 10  # further seconds for those that have. After that it is left to the next write
RENEWAL = 5
_VOID_REMEMBERED = 100  # in case a writer that was given up for dead stores something more
_POLL = 0.2


@contextmanager
def repeating(
    action: Callable[[], object], first: float, undo: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """In another thread, if the block takes over `first` seconds. A failure waits its next turn."""
    ended = threading.Event()

    def repeat() -> None:
        if ended.wait(first):
            return
        while not ended.is_set():
            with suppress(PyMongoError):
                action()
            ended.wait(RENEWAL)
        with suppress(PyMongoError):
            undo()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join(GRACE)


@contextmanager
def holding(connection: Connection, version: Version) -> Iterator[None]:
    """Ask sweepers to spare a version for as long as it is read. A quick read writes nothing."""
    readers, ours = connection.database[READERS], {"_id": secrets.token_hex(8)}
    hold = [{"$set": {"serial": version.serial, "until": lease_end()}}]
    with repeating(
        lambda: readers.update_one(ours, hold, upsert=True),
        GRACE / 3,
        lambda: readers.delete_one(ours),
    ):
        yield


class Sweeper:
    """Sweeps in a thread, which neither a write nor `close` waits for, but a program's end does."""

    def __init__(self, connection: Connection, head: Head) -> None:
        self._connection, self._head = connection, head
        self._lock = threading.Lock()
        self._is_due = self._is_closing = False
        self._thread: threading.Thread | None = None

    def soon(self) -> None:
        with self._lock:
            self._is_due = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="sweeper", daemon=False)
                self._thread.start()

    def wait(self) -> None:
        if thread := self._thread:
            thread.join()

    def close(self) -> None:
        """Close the connection, once it has served any sweep that is due."""
        with self._lock:
            self._is_closing = True
            if self._thread is None:
                self._connection.close()

    def _run(self) -> None:
        while self._take_turn():
            with suppress(StoreError):  # the next write sweeps what this one could not
                self._sweep()

    def _take_turn(self) -> bool:
        with self._lock:
            was_due, self._is_due = self._is_due, False
            if not was_due:
                self._thread = None
                if self._is_closing:
                    self._connection.close()
            return was_due

    def _sweep(self) -> None:
        version = self._head.read()
        dead = [serial for serial in version.void if serial != version.writer]
        time.sleep(GRACE)
        is_unread = self._is_unread_before(version.serial)
        if self._head.read().memory != version.memory:
            return
        if is_unread:
            self._head.raise_floor(version)
        floor = version.serial if is_unread else -1
        database, names = self._connection.database, self._connection.collections()
        for name in names:
            generation, serial = generation_of(name) or (version.state.generation, 0)
            if generation != version.state.generation and (serial in dead or serial <= floor):
                self._connection.patiently(partial(database.drop_collection, name))
        for table in TABLES:
            if (name := collection_name(table, version.state.generation)) in names:
                self._connection.patiently(partial(self._clear, name, floor, dead))
        if len(dead) > _VOID_REMEMBERED:
            self._head.forget_void(version, dead[:-_VOID_REMEMBERED])

    def _clear(self, name: str, floor: int, dead: list[int]) -> None:
        collection, changed = self._connection.database[name], index(CHANGED)
        replaced: Document = {"gone": {"$elemMatch": {"$lte": floor, "$nin": dead}}}
        collection.delete_many(replaced, hint=changed)
        if dead:
            collection.delete_many({"born": {"$in": dead}}, hint=changed)
            spared = {"$pullAll": {"gone": dead}}
            collection.update_many({"gone": {"$in": dead}}, spared, hint=changed)

    def _is_unread_before(self, serial: int) -> bool:
        readers, patiently = self._connection.database[READERS], self._connection.patiently
        deadline = time.monotonic() + READER_WAIT
        while True:
            patiently(lambda: readers.delete_many({"$expr": {"$lt": ["$until", "$$NOW"]}}))
            if not patiently(lambda: readers.find_one({"serial": {"$lt": serial}})):
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL)
