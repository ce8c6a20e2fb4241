"""Add, remove and export facts."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from askfacts import ingest
from askfacts.facts import InputError
from askfacts.facts.address import Address
from askfacts.facts.progress import Progress, reporting_to
from askfacts.formats.content import Scalar
from askfacts.ingest.export import export
from askfacts.ingest.mapping import parse_mapping
from askfacts.ingest.update import copy, without_collection
from askfacts.memory.core import AnyPath, Core
from askfacts.sources import gather, meant_by, spread, vanished
from askfacts.store import Source, Store
from askfacts.store.salvage import salvaged

type Facts = Iterable[tuple[str, str, Scalar]]


class Storing(Core):
    _tidy_index: Callable[[], None]  # from `Searching`

    def add(
        self,
        *sources: Any,
        name: str | None = None,
        facts: Facts = (),
        mapping: AnyPath | None = None,
        encoding: str | None = None,
        progress: Progress | None = None,
    ) -> ingest.Summary:
        """Store files and folders, or one data frame, list of dicts or list of triples.

        Data from Python needs a `name`, which does the work of a file's. One file may have a
        `name` too, which then stands for its path. A source that was added before is replaced.
        `facts` are single (subject, relation, object) statements, which accumulate. `mapping` is
        a TOML file that corrects how data is read, and is remembered. `progress` is called now
        and then with (stage, done, total). If anything fails, nothing changes.
        """
        facts = _listed(facts)
        if not sources and not facts and mapping is None:
            raise InputError("nothing to add; give files, folders, facts or a mapping")
        settings = None if mapping is None else ingest.read_mapping(Path(mapping).expanduser())
        given = spread(sources)
        with reporting_to(progress), without_collection():
            contents, strays = gather(given, name, encoding)
        store = self._open(create=True)
        with reporting_to(progress), store.transaction():
            summaries = []
            if sources or settings:
                handed = ((source, contents.pop(source)) for source in list(contents))
                summaries.append(ingest.add(store, handed, settings))
            if facts:
                summaries.append(ingest.add_facts(store, facts))
            gone = vanished(given, [source.name for source in store.sources()])
        if sources:  # a changed file takes facts away
            self._tidy_index()
        summary = _together(summaries)
        notes = [f"{file} is gone but its facts are kept; `remove` forgets them" for file in gone]
        return replace(summary, skipped=(*strays, *summary.skipped), notes=(*summary.notes, *notes))

    def remove(
        self, *sources: AnyPath, facts: Facts = (), progress: Progress | None = None
    ) -> ingest.Summary:
        """Forget files, folders, named data or single facts. No file is deleted."""
        facts = _listed(facts)
        if not sources and not facts:
            raise InputError("nothing to remove; give sources or facts")
        store = self._open()
        with reporting_to(progress), store.transaction():
            summaries = [ingest.remove_facts(store, facts)] if facts else []
            if sources:
                known = [source.name for source in store.sources()]
                names = dict.fromkeys(name for each in sources for name in meant_by(each, known))
                summaries.append(ingest.remove(store, names))
        self._tidy_index()
        return _together(summaries)

    def sources(self) -> list[Source]:
        return self._open().sources()

    def export(self, path: AnyPath, *, format: str | None = None, force: bool = False) -> int:
        """Write every fact as `csv`, `jsonl` or `nt`, and return how many there were.

        By default the suffix gives the format. Only `force` replaces a file that exists.
        """
        store, target = self._open(), Path(path).expanduser()
        if target.exists() and not force:
            raise InputError(f"{target} exists; choose another name, or replace it with --force")
        return export(store, target, format)

    def copy(
        self,
        to: AnyPath | Address,
        *,
        force: bool = False,
        salvage: bool = False,
        progress: Progress | None = None,
    ) -> ingest.Summary:
        """Copy the sources, the mapping and all that was learned to another file or address.

        Only `force` replaces what a memory there holds. If anything fails, nothing changes.
        `salvage` copies what can be read of a damaged file, and the notes say what could not.
        """
        with ExitStack() as stack:
            store, losses = self._salvaged(stack) if salvage else (self._open(), [])
            target = stack.enter_context(type(self)(to))
            if target._file and self._file and target._file.resolve() == self._file.resolve():
                raise InputError(f"{target.path} is this memory; copy it to another place")
            copied = target._open(create=True)
            with reporting_to(progress), copied.transaction():
                if not force and (copied.sources() or copied.topics() or copied.mapping()):
                    raise InputError(
                        f"{target.path} is not empty; choose another, or replace it with --force"
                    )
                summary = copy(store, copied)
        return replace(summary, notes=(*losses, *summary.notes))

    def _salvaged(self, stack: ExitStack) -> tuple[Store, list[str]]:
        if self._file is None or isinstance(self.path, Address):
            raise InputError("only a memory in a file can be salvaged; copy this one as it is")
        store, losses = salvaged(self._file)
        stack.enter_context(store)
        try:
            parse_mapping(store.mapping())
        except InputError:
            store.remember_mapping("")
            losses.append("the mapping is lost; add it again")
        return store, losses


def _listed(facts: Facts) -> list[tuple[str, str, Scalar]]:
    listed = list(facts)
    if not all(isinstance(fact, tuple | list) for fact in listed):  # "Ada" would be three parts
        raise InputError('facts are a list of triples, as in facts=[("Chai", "shelf", "B4")]')
    return listed


def _together(summaries: list[ingest.Summary]) -> ingest.Summary:
    """The memory as the last step left it, with what every step touched."""
    return replace(
        summaries[-1],
        sources=tuple(dict.fromkeys(name for each in summaries for name in each.sources)),
        skipped=tuple(skip for each in summaries for skip in each.skipped),
        changed=any(each.changed for each in summaries),
    )
