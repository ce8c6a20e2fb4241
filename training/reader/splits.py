"""Which schemas train the networks, which train the judge, and which are only ever scored."""

import zlib
from pathlib import Path

from training import corpora
from training.generated import phrasebook

ORIGINS = ("written", "spider", "relations")
# Questions from a phrasebook, on the collection as it is and on one with other labels.
MADE_UP = ("composed", "restated")


def split_of(name: str) -> str:
    """Settled by the name alone, so that adding a collection moves no other."""
    # Questions written about a Spider database go where that database goes.
    place = zlib.crc32(name.removeprefix("spider-").encode()) % 100
    return "held out" if place < 20 else "judge" if place < 32 else "train"


def members(split: str, data: Path) -> list[tuple[str, str]]:
    """The (origin, name) of each collection."""
    every = [(origin, name) for origin in ORIGINS for name in corpora.names(origin, data)]
    if split == "train":
        every += [(how, name) for _, name in every if phrasebook.exists(name) for how in MADE_UP]
    return [(origin, name) for origin, name in every if split_of(name) == split]
