"""`copy` carries everything, between any two places."""

import shutil

import pytest
from test_released_formats import RELEASED, assert_whole

from askfacts import Memory
from askfacts.facts import InputError
from askfacts.ingest import update

TAUGHT = "what does Roast Coffee set me back"


@pytest.fixture
def original(shop, tmp_path):
    (tmp_path / "shop.toml").write_text('[relations."products.price"]\nunit = "EUR"\n')
    with Memory(tmp_path / "shop.db") as memory:
        memory.add(shop, facts=[("Black Tea", "shelf", "B4")], mapping=tmp_path / "shop.toml")
        memory.teach("what does Black Tea set me back", 4.25)
        memory._open().put("from a later release", {"bytes": bytes(range(256))})
        shutil.rmtree(shop)
        yield memory


def everything(memory):
    store = memory._open()
    kept = {topic: store.kept(topic) for topic in store.topics()}
    return memory.sources(), memory.mapping(), memory.schema(), memory.show("Black Tea"), kept


def test_there_and_back(cli, original, place):
    assert "Copied 3 sources" in cli("copy", "shop.db", place).out
    assert cli("copy", "back.db", "--db", place, "--json").json[0]["things"] == 9
    for each in (place, "back.db"):
        with Memory(each) as copied:
            assert everything(copied) == everything(original)
            assert copied.ask(TAUGHT).values == [11]


def test_only_force_replaces_a_memory_and_a_failure_changes_nothing(original, place, monkeypatch):
    with Memory(place) as other:
        other.add([{"name": "Pepper", "age": 11}], name="pets")
        other._open().put("its own", {"key": b"1"})
        before = everything(other)
        with pytest.raises(InputError, match="is not empty"):
            original.copy(place)
        with pytest.raises(InputError, match="is this memory"):
            other.copy(place, force=True)
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            patched.setattr(update, "_derive", lambda *given: 1 / 0)
            original.copy(place, force=True)
        assert everything(other) == before
        original.copy(place, force=True)
        assert everything(other) == everything(original)


def test_a_missing_memory_makes_no_copy(cli, tmp_path):
    assert "there is no memory at" in cli("copy", "none.db", "new.db").err
    assert cli("copy").status == cli("copy", "a", "b", "c").status == 2
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_released_format_is_copied_whole(name, place, tmp_path):
    with Memory(shutil.copy(RELEASED / f"{name}.memory", tmp_path)) as old:
        old.copy(place)
    with Memory(place) as copied:
        assert_whole(copied, tmp_path)
