"""The one document that says which version of a memory is current. Changing it is the commit.

Each write takes a lease and a serial number, which is void until the write commits. What a write
has stored is marked with its number, so no reader sees any of it before then, however much there
is. A writer that dies or loses its lease leaves its number void for good.
"""

import json
import secrets
import time
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from pymongo import ReadPreference, ReturnDocument
from pymongo.client_session import ClientSession
from pymongo.errors import DuplicateKeyError

from askfacts.facts import StoreError
from askfacts.facts.progress import report
from askfacts.store.database import damaged
from askfacts.store.mongo.connection import Connection, Document
from askfacts.store.mongo.layout import FORMAT, HEAD

LEASE = 30  # seconds by the server's clock. A writer renews it as it goes
_POLL = 0.2


@dataclass
class State:
    """What a write changes besides documents."""

    generation: str = ""
    revision: str = ""
    digest: str = ""  # of the sources and mapping that the facts were derived from
    things: int = 0
    patches: int = 0
    counters: dict[str, int] = field(default_factory=dict)  # the next number of each sort
    kept: dict[str, str] = field(default_factory=dict)  # each topic's revision

    def take(self, counter: str) -> int:
        number = self.counters.get(counter, 0)
        self.counters[counter] = number + 1
        return number


class Version(NamedTuple):
    memory: str  # tells a memory from one made later under the same name
    serial: int  # of the last write that committed
    void: list[int]
    writer: int | None
    floor: int  # versions before this one may have been swept away
    state: State


class Head:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._patiently = connection, connection.patiently
        self._collection = connection.database.get_collection(
            HEAD, read_preference=ReadPreference.PRIMARY
        )

    def open(self, create: bool) -> None:
        """A database that holds anything else is refused and left as it is."""
        address = self._connection.address
        if self._find() is None:
            others = set(self._connection.collections()) - {HEAD}
            # Another process may have made the memory between those two reads.
            if self._find() is None:
                if others:
                    raise StoreError(
                        f"{address} is not an askfacts memory; name a database of its own for it"
                    )
                if create:
                    self._patiently(self._create)
        self.read()

    def _create(self) -> None:
        first = {"format": FORMAT, "memory": secrets.token_hex(8), "state": "{}", "writer": None}
        first |= {"serial": 0, "last": 0, "floor": 0, "void": []}
        try:
            self._collection.update_one({"_id": HEAD}, {"$setOnInsert": first}, upsert=True)
        except DuplicateKeyError:  # another process came first
            return

    def _find(self, session: ClientSession | None = None) -> Document | None:
        return self._patiently(lambda: self._collection.find_one(HEAD, session=session))

    def read(self, session: ClientSession | None = None) -> Version:
        return self._version(self._find(session))

    def _version(self, head: Document | None) -> Version:
        address = self._connection.address
        if head is None:
            raise StoreError(f"there is no memory at {address}; make one with `askfacts add`")
        try:
            if head["format"] > FORMAT:
                raise StoreError(
                    f"{address} has format {head['format']}, and this release reads {FORMAT}; "
                    "upgrade askfacts"
                )
            serial, void = int(head["serial"]), [int(each) for each in head["void"]]
            state = State(**json.loads(head["state"]))
            return Version(head["memory"], serial, void, head["writer"], head["floor"], state)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(address, "its head cannot be read") from error

    def lease(self, session: ClientSession) -> Version:
        """Wait for any other writer to finish, or for its lease to run out."""
        holder, serial = secrets.token_hex(8), {"$add": ["$last", 1]}
        # Our own token matches if the reply to an earlier try was lost.
        free = [{"writer": None}, {"holder": holder}, {"$expr": {"$lt": ["$until", "$$NOW"]}}]
        taken = {"last": serial, "writer": serial, "holder": holder, "until": lease_end()}
        taken["void"] = {"$concatArrays": ["$void", [serial]]}

        def take() -> Document | None:
            return self._collection.find_one_and_update(
                {"_id": HEAD, "format": FORMAT, "$or": free},
                [{"$set": taken}],
                return_document=ReturnDocument.AFTER,
                session=session,
            )

        while (head := self._patiently(take)) is None:
            self.read()  # raises if there is nothing to wait for
            report("waiting for another writer", 0, 1)
            time.sleep(_POLL)
        return self._version(head)

    def renew(self, leased: Version) -> bool:
        renewal = [{"$set": {"until": lease_end()}}]
        return bool(self._collection.update_one(_held(leased), renewal).matched_count)

    def commit(self, leased: Version) -> None:
        address, serial = self._connection.address, leased.writer
        change = {
            "$set": {"serial": serial, "writer": None, "state": json.dumps(asdict(leased.state))},
            "$pull": {"void": serial},
        }
        try:
            done = self._patiently(lambda: self._collection.update_one(_held(leased), change), True)
            # If a reply was lost, the retry matched nothing although the first try committed.
            now = None if done.matched_count else self.read()
        except StoreError as error:
            raise StoreError(f"the change may or may not have been stored: {error}") from error
        if now and (now.memory != leased.memory or serial in now.void):
            raise lost_lease(address)

    def release(self, leased: Version, wrote: bool) -> None:
        """One try, as the lease runs out anyway."""
        change = {"$set": {"writer": None}} | ({} if wrote else {"$pull": {"void": leased.writer}})
        self._collection.update_one(_held(leased), change)

    def raise_floor(self, version: Version) -> None:
        self._amend(version, {"$max": {"floor": version.serial}})

    def forget_void(self, version: Version, serials: list[int]) -> None:
        self._amend(version, {"$pullAll": {"void": serials}})

    def _amend(self, version: Version, change: Document) -> None:
        ours = {"_id": HEAD, "memory": version.memory}
        self._patiently(lambda: self._collection.update_one(ours, change))


def lease_end() -> Document:
    return {"$add": ["$$NOW", LEASE * 1000]}


def lost_lease(address: object) -> StoreError:
    return StoreError(
        f"another writer took over {address} while this one was stalled; nothing has changed, "
        "so try again"
    )


def _held(leased: Version) -> Document:
    return {"_id": HEAD, "memory": leased.memory, "writer": leased.writer}
