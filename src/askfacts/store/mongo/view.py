"""One version of a memory's documents: a committed one, or the one that a write is making."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, islice
from typing import Any

from pymongo import ReadPreference, UpdateOne
from pymongo.client_session import ClientSession
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError

from askfacts.facts import StoreError
from askfacts.store.mongo import sweeping
from askfacts.store.mongo.connection import DUPLICATE, Connection, Document, codes_of
from askfacts.store.mongo.head import Head, lost_lease
from askfacts.store.mongo.layout import TABLES, collection_name, index

_WHOLE_REPLY = 2**30  # documents. By default the first reply has only 101
_AT_ONCE = 10_000  # values in a query
_TEXT_AT_ONCE = 2_000_000  # characters in a query, which may have 16 MB
# A member has to apply all of these before it can take over from a primary that has failed.
_UNDER_WAY, _WRITTEN_AT_ONCE = 3, 4000  # writes, and documents in each
_ID_BITS = 36  # of an `_id`, below the write's serial number


class View:
    """The session makes every read at least as recent as the head's, on whichever member."""

    def __init__(
        self, connection: Connection, head: Head, session: ClientSession, writing: bool
    ) -> None:
        self.connection, self._head, self._session = connection, head, session
        self.writing, self.wrote, self.replaced, self.lost = writing, False, False, False
        self.renew()
        self._ids = count(self.serial << _ID_BITS)

    def renew(self) -> None:
        """Move on to the latest version."""
        self._confirmed, head = time.monotonic(), self._head
        self.version = head.lease(self._session) if self.writing else head.read(self._session)
        self.state = self.version.state
        self.serial = int(self.version.writer or 0) if self.writing else self.version.serial
        void = [serial for serial in self.version.void if serial != self.serial]
        self._visible = {
            "born": {"$not": {"$gt": self.serial}, "$nin": void},
            "gone": {"$not": {"$elemMatch": {"$lte": self.serial, "$nin": void}}},
        }

    def name(self, table: str) -> str:
        return collection_name(table, self.state.generation)

    def _collection(self, table: str) -> Collection[Document]:
        """A writer reads from primaries, whatever the address says, to see its own writes."""
        member = ReadPreference.PRIMARY if self.writing else None
        return self.connection.database.get_collection(self.name(table), read_preference=member)

    def matching(self, wanted: Document) -> Document:
        """A pipeline's first stage."""
        return {"$match": {"$and": [wanted, self._visible]}}

    def find(
        self,
        table: str,
        wanted: Document,
        fields: Sequence[str],
        by: tuple[str, ...] | None = None,
        limit: int | None = None,
    ) -> list[Document]:
        """`by` is the index to use. With a limit, the documents are the first in its order."""
        if limit is not None and limit <= 0:
            return []
        order = by and index(by)

        def read() -> list[Document]:
            return self._collection(table).find(
                {"$and": [wanted, self._visible]},
                {"_id": False} | dict.fromkeys(fields, True),
                sort=order if limit else None,
                hint=order,
                limit=min(limit or 0, _WHOLE_REPLY - 1),
                batch_size=_WHOLE_REPLY,
                session=self._session,
            ).to_list()  # fmt: skip

        return self._checked(self.connection.patiently(read, self.writing))

    def aggregate(
        self, table: str, pipeline: list[Document], by: tuple[str, ...] | None = None
    ) -> list[Document]:
        hint: Document = {"hint": dict(index(by))} if by else {}

        def read() -> list[Document]:
            return self._collection(table).aggregate(
                pipeline, self._session, batchSize=_WHOLE_REPLY, allowDiskUse=True, **hint
            ).to_list()  # fmt: skip

        return self._checked(self.connection.patiently(read, self.writing))

    def _checked(self, found: list[Document]) -> list[Document]:
        self.confirm()
        return found

    def confirm(self) -> None:
        """A version that has been swept away reads as empty, which must not pass for an answer.

        None is swept until `GRACE` after it was current, so a quick read needs no check.
        """
        now = time.monotonic()
        if not self.writing and now - self._confirmed > 0.9 * sweeping.GRACE:
            current = self._head.read(self._session)
            if current.memory != self.version.memory or current.floor > self.serial:
                raise self.overtaken()
            if current.serial == self.serial:
                self._confirmed = now

    def overtaken(self) -> StoreError:
        return StoreError(
            f"{self.connection.address} was changed while it was being read; try again"
        )

    def insert(self, table: str, documents: Iterable[Document]) -> None:
        marked = (document | {"born": self.serial} for document in documents)
        while batch := list(islice(marked, _WRITTEN_AT_ONCE)):
            self._write(table, self._numbered(batch))

    @contextmanager
    def filling(self) -> Iterator[Callable[[str, Iterable[Document]], None]]:
        """An `insert` for a new generation, whose documents need no mark as no reader knows of it.

        Each write waits for a majority, so they are made large, and a few are under way at once.
        """
        waiting: dict[str, list[Document]] = defaultdict(list)
        under_way: deque[Future[None]] = deque()

        def send(table: str) -> None:
            if len(under_way) >= _UNDER_WAY:
                under_way.popleft().result()
            under_way.append(threads.submit(self._write, table, self._numbered(waiting.pop(table))))

        def fill(table: str, documents: Iterable[Document]) -> None:
            for document in documents:
                waiting[table].append(document)
                if len(waiting[table]) >= _WRITTEN_AT_ONCE:
                    send(table)

        with ThreadPoolExecutor(_UNDER_WAY) as threads:
            yield fill
            for table in list(waiting):
                send(table)
            for write in under_way:
                write.result()

    def _numbered(self, batch: list[Document]) -> list[Document]:
        for document, number in zip(batch, self._ids, strict=False):
            document["_id"] = number  # so that a retry cannot store it twice
        return batch

    def _write(self, table: str, batch: list[Document]) -> None:
        def write() -> None:
            self.begin_writing()
            try:
                self._collection(table).insert_many(batch, ordered=False)
            except BulkWriteError as error:
                if codes_of(error) != {DUPLICATE}:
                    raise

        self.connection.patiently(write, writing=True)

    def retire(self, table: str, wanted: Document) -> None:
        self.retire_found(table, self.find(table, wanted, self.locating(table)))

    def locating(self, table: str) -> list[str]:
        """The fields that `retire_found` needs."""
        return ["_id", TABLES[table].shard_key or "_id"]

    def retire_found(self, table: str, found: Iterable[Document]) -> None:
        """One by one, because `updateMany` can miss a document that is moving between shards."""
        gone, fields = {"$addToSet": {"gone": self.serial}}, self.locating(table)
        updates = [UpdateOne({field: each[field] for field in fields}, gone) for each in found]

        def write() -> None:
            self.begin_writing()
            self._collection(table).bulk_write(updates, ordered=False)

        if updates:
            self.replaced = True
            self.connection.patiently(write, writing=True)

    def begin_writing(self) -> None:
        if self.lost:
            raise lost_lease(self.connection.address)
        self.wrote = True


def portions[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """As many values as one query can name."""
    portion: list[Item] = []
    size = 0
    for item in items:
        portion.append(item)
        size += len(item) if isinstance(item, str) else 0
        if len(portion) >= _AT_ONCE or size > _TEXT_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def plain(value: Any) -> Any:
    """As SQLite would hold it: no `bool` going in, and no `bson.Int64` coming out."""
    return int(value) if isinstance(value, int) else value
