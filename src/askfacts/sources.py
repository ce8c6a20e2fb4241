"""From what a user passes to `add` and `remove`, to the sources that it means."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from askfacts.facts import InputError
from askfacts.facts.progress import report
from askfacts.formats import Content, from_object, read, walk
from askfacts.ingest import BY_HAND, Skipped


def spread(given: Sequence[Any]) -> Sequence[Any]:
    """A lone list of paths, as `glob` gives, stands for those paths."""
    if len(given) != 1 or not isinstance(given[0], list | tuple | set | Iterator):
        return given
    items = list(given[0])
    return items if items and len(_paths(items)) == len(items) else [items]


def gather(
    given: Sequence[Any], name: str | None, encoding: str | None
) -> tuple[dict[str, list[Content]], list[Skipped]]:
    """Each source's contents by its name, and the files in folders that were passed over."""
    paths = _paths(given)
    if len(paths) < len(given) or name is not None:
        if len(given) != 1 or (paths and Path(paths[0]).expanduser().is_dir()):
            raise InputError("name= is for one file, frame or list at a time; add each by itself")
        # A default name would let the second frame silently replace the first.
        if not name or not name.strip() or name == BY_HAND or PurePath(name).is_absolute():
            raise InputError('say what this data holds, as in add(frame, name="orders")')
        if paths:
            return {name: read(Path(paths[0]).expanduser(), encoding, name)}, []
        return {name: from_object(given[0], name)}, []
    if "" in paths:  # as from an unset shell variable; `Path` would take it for "."
        raise InputError("a path is empty; name a file or folder")
    files, strays = walk(map(Path, paths))
    if paths and not files:
        raise InputError(
            f"{paths[0]}: no data files here; "
            "askfacts reads CSV, xlsx, Parquet, JSON, SQLite, RDF and GraphML"
        )
    skipped = [Skipped(str(path.absolute()), None, None, reason) for path, reason in strays]
    contents = {}
    for done, file in enumerate(files):
        report("reading", done, len(files))
        contents[str(file.resolve())] = read(file, encoding)
    return contents, skipped


def meant_by(given: str | os.PathLike[str], known: Collection[str]) -> list[str]:
    """The sources called this: by name, by path or folder, or else by the end of one path."""
    text = os.fspath(given)
    if text in known:
        return [text]
    files = [PurePath(source) for source in known if PurePath(source).is_absolute()]
    parts = PurePath(text).parts
    path = Path(text).expanduser().resolve()
    if text and (inside := [str(file) for file in files if file.is_relative_to(path)]):
        return inside
    # A file that is here and was never added is not its namesake in another folder.
    ending = [str(f) for f in files if f.parts[-len(parts) :] == parts and not path.exists()]
    if len(ending) > 1:
        raise InputError(f'"{text}" could be {" or ".join(ending)}; give its whole path')
    if not ending:
        raise InputError(f'"{text}" is not in this memory; `askfacts sources` lists what is')
    return ending


def vanished(given: Sequence[Any], known: Collection[str]) -> list[str]:
    """The stored files that are no longer in the folders just added."""
    folders = [
        path for each in _paths(given) if (path := Path(each).expanduser().resolve()).is_dir()
    ]
    return [
        source
        for source in known
        if any(map(PurePath(source).is_relative_to, folders)) and not os.path.exists(source)
    ]


def _paths(given: Sequence[Any]) -> list[str | os.PathLike[str]]:
    return [each for each in given if isinstance(each, str | os.PathLike)]
