"""A memory written by each released format opens whole. Never rewrite the files in `released/`."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from askfacts import Memory
from askfacts.facts import Step
from askfacts.store import SqliteStore
from askfacts.store.database import FORMAT_VERSION

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(params=sorted(RELEASED.glob("*.memory")), ids=lambda path: path.stem)
def old(request, tmp_path):
    return Path(shutil.copy(request.param, tmp_path / "old.db"))


def assert_whole(memory, folder):
    memory.export(folder / "facts.jsonl", force=True)
    found, wanted = (
        set((place / "facts.jsonl").read_text("utf-8").splitlines()) for place in (folder, RELEASED)
    )
    assert found >= wanted
    for line in (RELEASED / "questions.jsonl").read_text("utf-8").splitlines():
        pair = json.loads(line)
        answer = memory.ask(pair["question"])
        assert [each.value for each in answer.answers] == pair["answers"]
        assert answer.evidence
    assert 'unit = "EUR"' in memory.mapping()


def test_reading_leaves_an_old_memory_unchanged(old, tmp_path):
    before = old.read_bytes()
    with Memory(old) as memory:
        assert_whole(memory, tmp_path)
    assert old.read_bytes() == before


def test_an_old_memory_takes_new_facts_and_keeps_its_own(old, tmp_path):
    with Memory(old) as memory:
        memory.add(facts=[("Roast Coffee", "shelf", "C1")])
    with Memory(old) as memory:
        assert_whole(memory, tmp_path)
        assert memory.ask("Which shelf is Roast Coffee on?").answers[0].value == "C1"


def test_the_first_write_of_any_sort_brings_it_to_the_present_format(old, tmp_path):
    with SqliteStore(old) as store:
        store.put("later", {"key": b"value"})
    with closing(sqlite3.connect(old)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
    with Memory(old) as memory:
        assert_whole(memory, tmp_path)
        memory.remove("rivers.ttl")
        assert memory.show("Black Tea") and not memory.show("Rhine")
    with SqliteStore(old) as store:
        assert store.kept("later") == {"key": b"value"}


def test_format_2_has_its_patch_and_what_was_kept(tmp_path):
    with SqliteStore(shutil.copy(RELEASED / "format-2.memory", tmp_path)) as store:
        assert store.kept("sample") == {"bytes": bytes(range(256))}
        (thing,) = store.identify(["Spare Tins"]).values()
        assert store.steps([thing]) == {Step("shelf"): 1}
