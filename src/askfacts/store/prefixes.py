"""The keys of the name index that start with some characters."""

from askfacts.store.interface import FactReader
from askfacts.store.reading import SqliteReader


def keys_starting(store: FactReader, prefix: str, limit: int) -> list[str]:
    """Up to `limit` keys for `lookup`. A store that cannot list its keys gives just the prefix."""
    keys = [prefix]
    if isinstance(store, SqliteReader):
        with store.snapshot():
            # One seek for each key, as a common word may be filed a million times.
            query = "SELECT min(key) FROM postings WHERE key > ?"
            while len(keys) < limit:
                ((key,),) = store._rows(query, (keys[-1],))
                if key is None or not key.startswith(prefix):
                    break
                keys.append(key)
    return keys
