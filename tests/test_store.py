"""What the packages above rely on in a store, beyond its answers to plans."""

import pytest

from askfacts import Memory
from askfacts.facts import InputError, Step
from askfacts.store import SqliteStore


def test_a_file_can_be_added_under_a_plain_name(shop, tmp_path):
    upload = (shop / "products.csv").rename(tmp_path / "tmp81x2")
    with Memory() as memory:
        memory.add(upload, name="teas.csv")
        assert [source.name for source in memory.sources()] == ["teas.csv"]
        assert list(memory.schema().kinds) == ["teas"]
        assert {fact.source for fact in memory.show("Black Tea")[0].facts} == {"teas.csv"}
        upload.write_text("")
        with pytest.raises(InputError, match=r"^teas\.csv: the file is empty"):
            memory.add(upload, name="teas.csv")
        assert memory.remove("teas.csv").facts == 0


def test_adding_reports_its_progress(shop):
    heard = []
    with Memory() as memory:
        memory.add(shop, progress=lambda *told: heard.append(told))
    assert heard[0][:2] == ("reading", 0)
    assert all(0 <= done <= total for _, done, total in heard)
    assert heard[-1][1] == heard[-1][2]


def test_outlines_come_in_batches(shop):
    with Memory(shop.parent / "shop.db") as memory:
        memory.add(shop)
    with SqliteStore(memory.path) as store:
        batches = list(store.outlines(batch=3))
        assert list(map(len, batches)) == [3, 3, 2]
        (tea,) = (each for batch in batches for each in batch if each.name == "Black Tea")
        assert (tea.id, tea.kinds) == ("products/103", ("products",))
        assert Step("products.price") in tea.steps
        assert set(tea.steps) == set(store.steps([tea.thing]))
        assert list(store.outlines([tea.thing, 999])) == [[tea]]
        assert store.changes(store.revision()) == set()
        assert store.changes("another memory's") is None
