"""A memory written by each released format opens whole. Never rewrite the files in `released/`."""

import json
import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from askfacts import Memory
from askfacts.examples.keeping import load_examples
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


@pytest.mark.parametrize("is_changed", [False, True], ids=["as it is", "after a write"])
def test_what_an_earlier_release_learned_and_was_taught_holds(tmp_path, caplog, is_changed):
    """The table is `ROWS` of test_kept.py."""
    path = tmp_path / "old.db"
    path.write_bytes(lzma.decompress((RELEASED / "format-2-learned.memory.xz").read_bytes()))
    with Memory(path) as memory:
        if is_changed:
            memory.add(facts=[("Bramora", "berth", "Q8")])
        assert memory.ask("What is the berth of Brakela?").values == ["Q7"]
        assert memory.ask("how chunky is Keldroa").values == [90]
        assert "another release's reader" in caplog.text
        assert memory.ask("where does Bramora kip").values == ["Vantry"]
        assert "taught" in memory.ask("which port is the favourite of Bramora").reason
        likely, unlikely = (memory.check("Newcomer", "port", port) for port in ("Vantry", "Ellery"))
        assert likely.probability > 0.9 > 0.1 > unlikely.probability
        boats = ["boats/Brakela", "boats/Brazana", "boats/Bradroa"]
        firsts = [memory.rerank(f"user {n}", "wish 1", boats).results[0] for n in range(2)]
        assert firsts == boats[1:]
        assert memory.search("mooring of Keldroa")[0].relation == "port"
    with SqliteStore(path) as store:
        assert len(load_examples(store)) == 3
