"""The driver's client: waiting out an election, and explaining what cannot be waited out."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from bson.errors import BSONError
from pymongo import MongoClient, WriteConcern, errors
from pymongo.read_concern import ReadConcern

from askfacts.facts import InputError, StoreError
from askfacts.facts.address import PASSWORD_VARIABLE, Address

type Document = dict[str, Any]

PATIENCE = 60  # seconds for one call. An election takes about 12
# A busy member must catch up before it can be primary, and a long load is costly to lose.
WRITERS_PATIENCE = 600
_CONTACT_MS = 5000
_REPLICATION_MS = 20_000
_PAUSE = 0.25
# The server's error codes. Those that a failover can give are too many to list, so the lasting
# ones are listed instead.
DUPLICATE = 11000
_REFUSED = {13, 18, 8000}  # Unauthorized, AuthenticationFailed, AtlasError
_FULL = {14031}  # OutOfDiskSpace
_TOO_LARGE = {10334}  # BSONObjectTooLarge
# BadValue, FailedToParse, TypeMismatch, IllegalOperation, CommandNotFound, InvalidOptions,
# InvalidNamespace, IndexOptionsConflict, IndexKeySpecsConflict, DatabaseDifferCase
_LASTING = {2, 9, 14, 20, 59, 72, 73, 85, 86, 13297} | _REFUSED | _FULL | _TOO_LARGE


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._client = _client_for(address)
        self._reached = False
        # Whatever the address says, a write counts only once no election can undo it.
        durable = WriteConcern("majority", wtimeout=_REPLICATION_MS)
        self.database = self._client.get_database(
            address.database, write_concern=durable, read_concern=ReadConcern("majority")
        )
        self._durably: Document = {"writeConcern": durable.document}
        self.start_session = self._client.start_session

    def close(self) -> None:
        self._client.close()

    def patiently[Result](self, call: Callable[[], Result], writing: bool = False) -> Result:
        """Make a call that is safe to repeat, until it works or patience runs out."""
        deadline = time.monotonic() + (WRITERS_PATIENCE if writing else PATIENCE)
        while True:
            try:
                result = call()
            except (errors.PyMongoError, BSONError) as error:
                if not self._may_pass(error) or time.monotonic() > deadline:
                    raise self._explained(error) from error
                time.sleep(_PAUSE)
            else:
                self._reached = True
                return result

    def collections(self) -> list[str]:
        return self.patiently(self.database.list_collection_names)

    def shard(self, name: str, key: str) -> None:
        if self._is_sharded:
            command = {"shardCollection": f"{self.database.name}.{name}", "key": {key: "hashed"}}
            self.patiently(lambda: self._client.admin.command(command | self._durably), True)

    def create_indexes(self, name: str, indexes: list[Document]) -> None:
        command = {"createIndexes": name, "indexes": indexes, **self._durably}
        self.patiently(lambda: self.database.command(command), True)

    @cached_property
    def _is_sharded(self) -> bool:
        return self.patiently(lambda: self._client.is_mongos)

    def _may_pass(self, error: Exception) -> bool:
        if isinstance(error, errors.ServerSelectionTimeoutError):
            # A mistyped address fails at once; a replica set in mid-election does not.
            return self._reached or self._client.topology_description.has_known_servers
        if isinstance(error, errors.OperationFailure):
            return not codes_of(error) & _LASTING
        return isinstance(error, errors.ConnectionFailure)

    def _explained(self, error: Exception) -> StoreError | InputError:
        """The driver's own words are left out wherever they could quote the address."""
        where, codes = self.address, codes_of(error)
        if codes & _REFUSED:
            return StoreError(
                f"{where} refused this user; check the name, the password (which may be in "
                f"{PASSWORD_VARIABLE}), authSource, and the user's roles"
            )
        if codes & _FULL:
            return StoreError(f"{where} is out of disk space; free some and try again")
        if codes & _TOO_LARGE or isinstance(error, errors.DocumentTooLarge):
            return InputError("on MongoDB a single value must be under 16 MB; leave it out")
        if isinstance(error, errors.InvalidOperation):
            return StoreError(f"{where} has been closed; open it again")
        if isinstance(error, errors.ConfigurationError):
            return _unusable(where)
        failures = (each["errmsg"] for each in _failures(error) if each["code"] != DUPLICATE)
        cause = next(failures, str(error))
        cause = cause.partition(", full error")[0].partition(" (configured timeouts")[0][:300]
        if isinstance(error, errors.ConnectionFailure):
            return StoreError(
                f"cannot reach {where} ({cause}); check the address and that MongoDB is running"
            )
        return StoreError(f"{where} failed ({cause}); check the cluster's health and try again")


def codes_of(error: Exception) -> set[int | None]:
    if failures := _failures(error):
        return {each["code"] for each in failures}
    return {error.code} if isinstance(error, errors.OperationFailure) else set()


def _failures(error: Exception) -> list[Document]:
    """The parts of a write of many documents that failed."""
    if not isinstance(error, errors.BulkWriteError):
        return []
    return [*error.details["writeErrors"], *error.details["writeConcernErrors"]]


def _client_for(address: Address) -> MongoClient[Document]:
    whole = address.revealed()
    defaults: Document = {"serverSelectionTimeoutMS": _CONTACT_MS, "appname": "askfacts"}
    unset = {key: value for key, value in defaults.items() if key.lower() not in whole.lower()}
    # The driver only warns of a bad option, and would go on without the TLS that was meant.
    with warnings.catch_warnings(), suppress(errors.PyMongoError, ValueError, TypeError, Warning):
        warnings.simplefilter("error", UserWarning)
        return MongoClient(whole, retryWrites=False, **unset)  # `patiently` does the retrying
    raise _unusable(address)  # outside the `with`, so that it has no cause to print


def _unusable(address: Address) -> StoreError:
    return StoreError(
        f"cannot use {address}; check its host name and its options, that a user has a password, "
        "and that special characters are percent-encoded"
    )
