"""A memory written by each released format opens whole. Never rewrite the files in `released/`."""

import json
import shutil
from pathlib import Path

import pytest

from askfacts import Memory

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
