"""Open the store that a place calls for."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from askfacts.facts import StoreError
from askfacts.facts.address import Address
from askfacts.store.interface import Store
from askfacts.store.sqlite import SqliteStore
from askfacts.text.model_files import cache_folder


def open_store(place: Path | Address | None, create: bool = False) -> Store:
    if not isinstance(place, Address):
        return SqliteStore(place, create)
    for module in ("pymongo", "cachetools"):
        if find_spec(module) is None:
            raise StoreError(
                f'a memory on MongoDB needs {module}; in a checkout, run: pip install ".[mongodb]"'
            )
    from askfacts.store.mongo import MongoStore

    return MongoStore(place, create)


def local_path(place: Path | Address) -> Path:
    """What this machine's files about a memory lie beside. For a cluster, there is no such file."""
    if isinstance(place, Path):
        return place.absolute()
    name = f"{place.database}-{hashlib.sha256(str(place).encode()).hexdigest()[:16]}"
    return cache_folder().absolute() / "memories" / name
