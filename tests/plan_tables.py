"""Tables as a store with their types and links given, so that plans are tested without ingest."""

from askfacts.facts import Kind, Relation, ValueType
from askfacts.index import keys_of
from askfacts.store import Derived, SqliteStore, Statements


def store_of(tables, types, undecided=()):
    """`tables` maps a kind to its rows. A thing's number is its position among all the rows."""
    rows = [(kind, row) for kind, table in tables.items() for row in table]
    stated = {
        key: Statements(
            Relation(
                key,
                key,
                key,
                ValueType(kind),
                0,
                0,
                0,
                undecided=f"set the order of {key}" if key in undecided else None,
            )
        )
        for key, kind in types.items()
    }
    for thing, (_, row) in enumerate(rows):
        for key, cell in row.items():
            for value in cell if isinstance(cell, list) else [] if cell is None else [cell]:
                stated[key].subjects.append(thing)
                stated[key].objects.append(value)
                stated[key].places.append(0)
                stated[key].rows.append(thing)
    derived = Derived(
        ids=[str(thing) for thing in range(len(rows))],
        names=[row.get("name", kind) for kind, row in rows],
        kinds_of=[(kind,) for kind, _ in rows],
        kinds=[Kind(kind, kind, 0, names=("name",)) for kind in tables],
        places=[("test", None)],
        statements=stated.values(),
        calls=[],
    )
    store = SqliteStore(None)
    store.rebuild(derived, keys_of)
    return store
