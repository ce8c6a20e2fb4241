"""A memory in one MongoDB database, on a sharded cluster, a replica set or a single server."""

from askfacts.store.mongo.writing import MongoStore

__all__ = ["MongoStore"]
