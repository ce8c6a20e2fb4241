"""Take in files that arrive from elsewhere, and so have names but no paths of their own."""

from dataclasses import replace
from pathlib import Path

from askfacts import ingest
from askfacts.facts import InputError
from askfacts.facts.progress import Progress, report, reporting_to
from askfacts.formats import Content, walk
from askfacts.ingest.update import without_collection
from askfacts.memory.core import AnyPath, Core
from askfacts.sources import gather


class Receiving(Core):
    def create(self) -> None:
        """Make an empty memory, if there is none yet."""
        self._open(create=True)

    def add_folder(
        self,
        folder: AnyPath,
        *,
        mapping: AnyPath | None = None,
        encoding: str | None = None,
        progress: Progress | None = None,
    ) -> ingest.Summary:
        """As `add`, but each file is known by its place in the folder, wherever that may be."""
        root = Path(folder).expanduser()
        settings = None if mapping is None else ingest.read_mapping(Path(mapping).expanduser())
        files, strays = walk([root])
        if not files and len(strays) == 1:  # meant as data, so reading it says what is wrong
            files, strays = [strays[0][0]], []
        if not files and settings is None:
            raise InputError("no data files; give CSV, xlsx, Parquet, JSON, SQLite, RDF or GraphML")
        contents: dict[str, list[Content]] = {}
        with reporting_to(progress), without_collection():
            for done, file in enumerate(files):
                report("reading", done, len(files))
                contents |= gather([file], file.relative_to(root).as_posix(), encoding)[0]
            handed = ((name, contents.pop(name)) for name in list(contents))  # freed one by one
            summary = ingest.add(self._open(create=True), handed, settings)
        passed = [
            ingest.Skipped(file.relative_to(root).as_posix(), None, None, reason)
            for file, reason in strays
        ]
        return replace(summary, skipped=(*passed, *summary.skipped))
