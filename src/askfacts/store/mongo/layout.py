"""The collections of a memory.

| Collection | A document | Sharded by |
|---|---|---|
| askfacts | The head: which writes have been committed, and who is writing | |
| readers | The version that a long read is holding | |
| catalogue | part, key, about: a source, the mapping, a kind, relation, place or patch, as JSON | |
| blobs | topic, key, piece, data: what was learned or, with no topic, a source's cells | _id |
| things_G | thing, id, name, kindset, shape, steps | thing |
| facts_G | r, s, o, place, row: a fact with its first origin. With ~r, a further origin | s |
| names_G | key, spelling, rank, target, text; `listed` on one key of each name of a thing | key |
| notes_G | key, value | key |

Each full derivation is a generation G, with collections of its own. Any other document has `born`
and, once it is replaced, `gone`: the serial numbers of the writes that did so.
"""

import re
from typing import NamedTuple

from askfacts.store.mongo.connection import Connection, Document

FORMAT = 1
HEAD, READERS, CATALOGUE, BLOBS = "askfacts", "readers", "catalogue", "blobs"
THINGS, FACTS, NAMES, NOTES = GENERATED = ("things", "facts", "names", "notes")
# The catalogue's parts, after `summary.KIND` and `summary.RELATION`.
KINDSET, PLACE, CHANGE, SOURCE, MAPPING = range(2, 7)

FORWARD, BACKWARD = ("r", "s", "o"), ("r", "o", "s")
BY_KIND = ("kindset", "thing")
LISTED = ("spelling", "rank", "target")
FILED = ("key", *LISTED)
CHANGED = ("gone", "born")


class Table(NamedTuple):
    shard_key: str | None
    indexes: tuple[tuple[str, ...], ...]


TABLES = {
    CATALOGUE: Table(None, (("part", "key"), ("part", "born"))),
    BLOBS: Table("_id", (("topic", "key"),)),
    THINGS: Table("thing", (("thing",), ("id",), BY_KIND)),
    FACTS: Table("s", (FORWARD, BACKWARD)),
    NAMES: Table("key", (FILED, LISTED)),
    NOTES: Table("key", ()),
}
# These two indexes leave out nearly every document.
_OPTIONS: dict[tuple[str, ...], Document] = {
    LISTED: {"partialFilterExpression": {"listed": True}},
    CHANGED: {"sparse": True},
}
_GENERATED = re.compile(rf"(?:{'|'.join(GENERATED)})_((\d+)_\d+)")


def collection_name(table: str, generation: str) -> str:
    return f"{table}_{generation}" if table in GENERATED else table


def generation_of(name: str) -> tuple[str, int] | None:
    """The generation that a collection belongs to, and the serial number of its write."""
    match = _GENERATED.fullmatch(name)
    return (match[1], int(match[2])) if match else None


def index(fields: tuple[str, ...]) -> list[tuple[str, int]]:
    return [(field, 1) for field in fields]


def lay_out(connection: Connection, table: str, generation: str = "") -> None:
    """An empty collection with a hashed key starts out spread evenly over the shards."""
    name, (shard_key, indexes) = collection_name(table, generation), TABLES[table]
    specified = [
        {"key": dict(index(fields)), "name": "_".join(fields), **_OPTIONS.get(fields, {})}
        for fields in (*indexes, CHANGED)
    ]
    if shard_key:
        specified.append({"key": {shard_key: "hashed"}, "name": f"{shard_key}_hashed"})
        connection.shard(name, shard_key)
    connection.create_indexes(name, specified)
