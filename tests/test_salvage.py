"""`copy --salvage` saves what a damaged memory still holds, and says what it does not."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from test_durability import alter
from test_released_formats import RELEASED, assert_whole

from askfacts import Memory
from askfacts.facts import InputError, StoreError
from askfacts.store import SqliteStore
from askfacts.store.database import DERIVED

PAGE = 4096
TAUGHT = "where does Black Tea live"


@pytest.fixture
def db(shop):
    (shop.parent / "units.toml").write_text('[relations."products.price"]\nunit = "EUR"\n')
    with Memory(shop.parent / "shop.db") as memory:
        memory.add(shop, facts=[("Black Tea", "shelf", "B4")], mapping=shop.parent / "units.toml")
        memory.teach(TAUGHT, "B4")
    shutil.rmtree(shop)
    return memory.path


def zero_pages_of(path, *names):
    with closing(sqlite3.connect(path)) as connection:
        roots = dict(connection.execute("SELECT name, rootpage FROM sqlite_master"))
    with path.open("rb+") as file:
        for name in roots.keys() & names:
            file.seek((roots[name] - 1) * PAGE)
            file.write(bytes(PAGE))


def salvage(path):
    before = path.read_bytes()
    with Memory(path) as memory:
        summary = memory.copy(path.with_name("new.db"), salvage=True, force=True)
    assert path.read_bytes() == before
    return summary.notes


def given(path):
    with SqliteStore(path) as store:
        sources = {source.name: repr(store.contents(source.name)) for source in store.sources()}
        return sources, store.mapping(), {topic: store.kept(topic) for topic in store.topics()}


def test_the_message_names_the_way_out_and_nothing_is_lost(cli, db):
    wanted = given(db)
    zero_pages_of(db, *DERIVED)
    for refused in (cli("ask", TAUGHT, "--db", db), cli("copy", db, "new.db")):
        assert refused.status == 1 and "askfacts copy --salvage" in refused.err
    ran = cli("copy", "--salvage", db, "new.db")
    assert ran.status == 0 and ran.out.count("\n") == 1
    assert given(db.with_name("new.db")) == wanted
    assert cli("ask", TAUGHT, "--db", "new.db").out.startswith("B4")


@pytest.mark.parametrize("table", ["settings", "sources", "kept"])
def test_a_damaged_index_costs_nothing(db, table):
    wanted = given(db)
    zero_pages_of(db, f"sqlite_autoindex_{table}_1")
    assert salvage(db) == ()
    assert given(db.with_name("new.db")) == wanted


def test_a_lost_source_is_named_and_the_others_are_saved(cli, db):
    alter(db, "UPDATE sources SET cells = substr(cells, 1, 40) WHERE name LIKE '%suppliers.csv'")
    assert 'suppliers.csv" is lost' in cli("copy", "--salvage", db, "new.db").out
    with Memory(db.with_name("new.db")) as memory:
        assert len(memory.sources()) == 2 and memory.ask(TAUGHT).values == ["B4"]


@pytest.mark.parametrize(
    ("names", "loss"),
    [
        (["kept"], "1 cannot be read"),
        (["kept", "sqlite_autoindex_kept_1"], "corrections or clicks may be lost"),
        (["sources", "sqlite_autoindex_sources_1"], "sources may be lost"),
        (["settings"], "the mapping is lost"),
    ],
)
def test_each_loss_is_told(db, names, loss):
    zero_pages_of(db, *names)
    assert loss in " ".join(salvage(db))


@pytest.mark.parametrize(
    ("sound", "changed", "loss"), [(b'"EUR"', b'"EUS"', "changed"), (b'"EUR"', b"'EUR)", "is lost")]
)
def test_a_changed_mapping_is_told(db, sound, changed, loss):
    db.write_bytes(db.read_bytes().replace(sound, changed))
    assert loss in " ".join(salvage(db))


def test_a_memory_whose_end_is_missing_is_saved(db):
    wanted = given(db)
    db.write_bytes(db.read_bytes()[: -5 * PAGE - 100])
    assert salvage(db) == ()
    assert given(db.with_name("new.db")) == wanted


def test_whatever_the_damage_the_facts_are_whole_or_a_loss_is_told(db):
    sound, wanted, chance, saved = db.read_bytes(), given(db)[:2], random.Random(0), 0
    used = [at for at, byte in enumerate(sound) if byte]
    for at in chance.sample(used, 100):
        db.write_bytes(sound[:at] + chance.randbytes(16) + sound[at + 16 :])
        try:
            assert salvage(db) or given(db.with_name("new.db"))[:2] == wanted, at
            saved += 1
        except StoreError as error:
            assert "nothing can be read" in str(error) or at < 100  # in the file's header
    assert saved > 70


@pytest.mark.parametrize("old", sorted(RELEASED.glob("*.memory")), ids=lambda path: path.stem)
def test_each_released_format_is_salvaged(old, tmp_path):
    path = shutil.copy(old, tmp_path / "old.db")
    zero_pages_of(path, "facts")
    assert salvage(path) == ()
    with Memory(tmp_path / "new.db") as memory:
        assert_whole(memory, tmp_path)


def test_a_strangers_sql_is_not_run(db):
    alter(db, "ALTER TABLE kept RENAME TO old; CREATE VIEW KEPT AS SELECT * FROM old")
    with pytest.raises(StoreError, match="tables have been changed"):
        salvage(db)


def test_only_a_memory_in_a_file_is_salvaged(tmp_path):
    (tmp_path / "notes.txt").write_text("no database at all")
    with pytest.raises(StoreError, match="not a"):
        salvage(tmp_path / "notes.txt")
    with pytest.raises(InputError, match="in a file"):
        Memory().copy(tmp_path / "new.db", salvage=True)
    assert not (tmp_path / "new.db").exists()
