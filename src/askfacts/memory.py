"""Respond: the public `Memory`."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from askfacts import ingest
from askfacts.answer import Answer, Profile
from askfacts.citing import answer_of, profiles_of
from askfacts.evaluation import Evaluation, evaluate
from askfacts.facts import InputError, Schema, StoreError
from askfacts.formats.content import Scalar
from askfacts.ingest.export import export
from askfacts.sources import gather, meant_by, spread, vanished
from askfacts.store import Source, SqliteStore
from askfacts.text import Encoder

if TYPE_CHECKING:
    from askfacts.chat import Chat
    from askfacts.dialog import Listener

AnyPath: TypeAlias = str | os.PathLike[str]
Facts: TypeAlias = Iterable[tuple[str, str, Scalar]]

LONGEST_QUESTION = 2000  # characters


class Memory:
    """Facts from your own tables and graphs, and answers from those facts.

    `path` is one SQLite file, which the first `add` creates; with none, nothing is kept on disk.
    `model` is a local folder with the encoder, in place of the download.
    Threads may share a memory: they take turns.
    """

    def __init__(self, path: AnyPath | None = None, *, model: AnyPath | None = None) -> None:
        self.path = None if path is None else Path(path).expanduser()
        # The file is opened on first use, when the working folder may be another.
        self._file = None if self.path is None else self.path.absolute()
        self._encoder = Encoder(None if model is None else Path(model).expanduser())
        self._opening = threading.Lock()
        self._store: SqliteStore | None = None
        self._listener: Listener | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "Memory()" if self.path is None else f"Memory({str(self.path)!r})"

    def close(self) -> None:
        with self._opening:
            self._closed = True
            if self._store is not None:
                self._store.close()

    def add(
        self,
        *sources: Any,
        name: str | None = None,
        facts: Facts = (),
        mapping: AnyPath | None = None,
        encoding: str | None = None,
    ) -> ingest.Summary:
        """Store files and folders, or one data frame, list of dicts or list of triples.

        Data from Python needs a `name`, which does the work of a file's. A source that was added
        before is replaced. `facts` are single (subject, relation, object) statements, which
        accumulate. `mapping` is a TOML file that corrects how data is read, and is remembered.
        If anything fails, nothing changes.
        """
        facts = _listed(facts)
        if not sources and not facts and mapping is None:
            raise InputError("nothing to add; give files, folders, facts or a mapping")
        settings = None if mapping is None else ingest.read_mapping(Path(mapping).expanduser())
        given = spread(sources)
        contents, strays = gather(given, name, encoding)
        store = self._open(create=True)
        with store.transaction():
            summaries = []
            if sources or settings:
                summaries.append(ingest.add(store, contents, settings))
            if facts:
                summaries.append(ingest.add_facts(store, facts))
            gone = vanished(given, [source.name for source in store.sources()])
        summary = _together(summaries)
        notes = [f"{file} is gone but its facts are kept; `remove` forgets them" for file in gone]
        return replace(summary, skipped=(*strays, *summary.skipped), notes=(*summary.notes, *notes))

    def remove(self, *sources: AnyPath, facts: Facts = ()) -> ingest.Summary:
        """Forget files, folders, named data or single facts. No file is deleted."""
        facts = _listed(facts)
        if not sources and not facts:
            raise InputError("nothing to remove; give sources or facts")
        store = self._open()
        with store.transaction():
            summaries = [ingest.remove_facts(store, facts)] if facts else []
            if sources:
                known = [source.name for source in store.sources()]
                names = dict.fromkeys(name for each in sources for name in meant_by(each, known))
                summaries.append(ingest.remove(store, names))
        return _together(summaries)

    def sources(self) -> list[Source]:
        return self._open().sources()

    def schema(self) -> Schema:
        """What was understood: the kinds of thing, their names and keys, links and value types."""
        return self._open().schema()

    def mapping(self) -> str:
        """The remembered mapping as TOML, with what was inferred as comments to start from."""
        return ingest.mapping_template(self._open())

    def show(self, name: str, *, limit: int | None = 20) -> list[Profile]:
        """Each thing with this name or id, and up to `limit` of its facts for each relation."""
        if limit is not None and limit < 1:
            raise InputError(f"limit is {limit}; give 1 or more, or None for every fact")
        store = self._open()
        with store.snapshot():
            return profiles_of(_checked(name, "name"), store, limit)

    def ask(
        self, question: str, *, min_confidence: float | None = None, evidence: int = 100
    ) -> Answer:
        """Answer a question and cite up to `evidence` facts, or say why the data cannot.

        At a `min_confidence` of 0, the best reading is answered whenever there is one.
        """
        with self._listening(question, min_confidence, evidence) as listener:
            verdict = listener.reader.read(question, min_confidence)
            return answer_of(verdict, listener.store, evidence)

    def chat(self, state: dict[str, Any] | None = None) -> Chat:
        """A conversation, which understands follow-ups. `state` is an earlier `Chat.state()`."""
        from askfacts.chat import Chat

        return Chat(self._listening, state)

    def names(self) -> list[str]:
        """The name of every thing, each once."""
        return sorted({name.text for name in self._open().names() if name.preferred})

    def eval(self, path: AnyPath, *, min_confidence: float | None = None) -> Evaluation:
        """Score the memory on JSON Lines of {"question": …, "answers": […]}."""

        def start(is_chat: bool) -> Callable[[str], Answer]:
            ask = self.chat().ask if is_chat else self.ask
            return partial(ask, min_confidence=min_confidence, evidence=0)

        return evaluate(start, Path(path).expanduser())

    def export(self, path: AnyPath, *, format: str | None = None, force: bool = False) -> int:
        """Write every fact as `csv`, `jsonl` or `nt`, and return how many there were.

        By default the suffix gives the format. Only `force` replaces a file that exists.
        """
        store, target = self._open(), Path(path).expanduser()
        if target.exists() and not force:
            raise InputError(f"{target} exists; choose another name, or replace it with --force")
        return export(store, target, format)

    @contextmanager
    def _listening(
        self, question: str, min_confidence: float | None, evidence: int
    ) -> Iterator[Listener]:
        from askfacts.dialog import Listener  # slow to import, and only questions need them
        from askfacts.reader import Reader

        _checked(question, "question")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence is {min_confidence}; give a number from 0 to 1")
        if evidence < 0:
            raise InputError(f"evidence is {evidence}; give 0 or more")
        store = self._open()
        self._encoder.load()  # a first download must not hold the memory still
        with store.snapshot():
            self._listener = self._listener or Listener(store, Reader(store, self._encoder))
            yield self._listener

    def _open(self, create: bool = False) -> SqliteStore:
        with self._opening:
            if self._closed:
                raise StoreError("this memory has been closed; open it again")
            if self._store is None:
                self._store = SqliteStore(self._file, create)
            return self._store


def _checked(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"the {what} is a {type(text).__name__}; give it as text")
    if len(text) > LONGEST_QUESTION:
        raise InputError(f"the {what} is over {LONGEST_QUESTION:,} characters; shorten it")
    return text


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
