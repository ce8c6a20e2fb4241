"""What the packages above rely on in a store, beyond its answers to plans."""

import gzip
import sys

import pytest
from test_patches import held

from askfacts import Memory
from askfacts.cli import screen
from askfacts.facts import InputError, Step, StoreError
from askfacts.formats import coded, delimited, read, source
from askfacts.store import SqliteStore, batches, codec
from benchmarks.kills import write_table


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


def test_a_terminal_is_shown_a_progress_bar(cli, shop, monkeypatch):
    monkeypatch.setattr(screen, "_PATIENCE", -1)
    assert cli("add", shop / "products.csv").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    ran = cli("add", shop, "--json")
    assert "reading" in ran.err
    assert ran.json[0]["things"] == 8


ROWS = "".join(f'{n},"Zoë\r\nNo. {n}",{n % 7}\r\n' + "\r\n" * (n == 20) for n in range(60))
LONG = {
    "report.csv": f"\ufeffSales\r\nid,name,size\r\n{ROWS}7,x,1,extra\r\n9,y\r\nTotal,,174\x1a",
    "triples.tsv": "s\tp\to\nno\tobject\n" + "".join(f"{n} \tto\té{n % 9}\n" for n in range(60)),
    "hinted.csv.gz": "sep=;\nname;size\n" + "李娜;1,5\n" * 90,
    "lines.jsonl": "".join(f'{{"s": "é{n}", "p": "to", "o": {n}}}\n' for n in range(60)),
    "spread.json": "[\n" + ",\n".join(f'{{"id":\n{n}}}' for n in range(60)) + "\n]",
    "graph.nt": "".join(f'_:n{n % 9} <urn:p> "é{n}"@fr .\n' for n in range(60)),
}


@pytest.mark.parametrize("name", LONG)
def test_a_file_reads_the_same_in_blocks_of_any_size(tmp_path, monkeypatch, name):
    path, data = tmp_path / name, LONG[name].encode()
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    whole = read(path)
    monkeypatch.setattr(delimited, "_BATCH", 7)
    monkeypatch.setattr(coded, "_FEW", 5)
    monkeypatch.setattr(coded, "_BATCHES_AT_ONCE", 3)
    for size in (211, 257, 300):
        monkeypatch.setattr(source, "_CHUNK", size)
        assert read(path) == whole


@pytest.mark.parametrize(
    ("name", "line", "bad"), [("a.csv", "1,2\n", '3,"4\n'), ("a.jsonl", '{"a": 1}\n', "{a}\n")]
)
def test_an_error_in_a_later_block_has_its_line(tmp_path, monkeypatch, name, line, bad):
    monkeypatch.setattr(source, "_CHUNK", 100)
    monkeypatch.setattr(delimited, "_BATCH", 7)
    (tmp_path / name).write_text(line * 80 + bad + line * 80)
    with pytest.raises(InputError, match=r"line 81\b"):
        read(tmp_path / name)


def test_cells_in_many_pieces_give_the_same_memory(shop, tmp_path, monkeypatch):
    write_table(shop / "bolts.csv", rows=6000, seed=0)
    for name in LONG.keys() - {"hinted.csv.gz"}:
        (shop / name).write_bytes(LONG[name].encode())
    with Memory() as plain:
        plain.add(shop)
        wanted = held(plain._open())
    monkeypatch.setattr(codec, "PIECE", 1000)
    monkeypatch.setattr(codec, "_CELLS_PER_LINE", 25)
    monkeypatch.setattr(batches, "_BATCH", 999)
    with Memory(tmp_path / "cut.db") as memory:
        memory.add([{"name": "spare"}], name="spare")
        memory.add(shop)
        memory.remove("spare")  # so that the others are derived from their stored cells
        store = memory._open()
        assert held(store) == wanted
        assert store._rows("DELETE FROM pieces WHERE piece = 1 RETURNING source")
        with pytest.raises(StoreError, match=r"the cells of .*bolts\.csv"):
            memory.add([{"name": "spare"}], name="spare")
        memory.remove("bolts.csv")
        assert store._rows("SELECT * FROM pieces") == []
