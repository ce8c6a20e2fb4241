"""Whatever happens to a write, the memory is as it was before it or as it is after."""

import random
import shutil
import sqlite3
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from askfacts import Memory
from askfacts.facts import StoreError
from askfacts.store import SqliteStore, database
from benchmarks import kills

USES = {
    "sources": lambda memory: memory.sources(),
    "ask": lambda memory: memory.ask("What is the price of Black Tea?"),
    "add": lambda memory: memory.add(facts=[("Black Tea", "shelf", "B4")]),
    "remove": lambda memory: memory.remove("products.csv"),
}


@pytest.fixture
def db(shop):
    with Memory(shop.parent / "shop.db") as memory:
        memory.add(shop)
    return memory.path


def alter(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def assert_refused_untouched(path, message):
    before = files_in(path.parent)
    for use in USES.values():
        with Memory(path) as memory, pytest.raises(StoreError, match=message):
            use(memory)
    assert files_in(path.parent) == before


@pytest.mark.parametrize("content", [b"x", b"name,price\nTea,4\n", bytes(8192)], ids=len)
def test_a_file_that_is_no_database_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    assert_refused_untouched(tmp_path / "other", "not an askfacts memory")


def test_another_programs_database_is_refused_with_its_log_unapplied(tmp_path):
    (tmp_path / "copy").mkdir()
    with closing(sqlite3.connect(tmp_path / "app.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes(text)")
        for name in ("app.db", "app.db-wal"):
            shutil.copy(tmp_path / name, tmp_path / "copy")
    assert_refused_untouched(tmp_path / "app.db", "not an askfacts memory")
    assert_refused_untouched(tmp_path / "copy" / "app.db", "not an askfacts memory")


def test_a_newer_format_is_refused(db):
    alter(db, f"PRAGMA user_version = {database.FORMAT_VERSION + 1}")
    assert_refused_untouched(db, "upgrade askfacts")


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-100],
        lambda data: data[:-4096] + bytes(4096),
        lambda data: data[:200] + bytes(3000) + data[3200:],
        lambda data: b"Norwey".join(data.rsplit(b"Norway", 1)),
    ],
    ids=["halved", "cut short", "last page zeroed", "first page zeroed", "one letter changed"],
)
def test_a_damaged_memory_is_refused(db, harm):
    db.write_bytes(harm(db.read_bytes()))
    assert_refused_untouched(db, "is damaged")


def seen(memory):
    names = ("Black Tea", "Harbour Foods", "Kenya", "Mountain Cheese")
    return memory.schema(), memory.mapping(), [memory.show(name) for name in names]


def test_no_changed_bit_of_a_small_memory_changes_what_it_says(db, tmp_path):
    (tmp_path / "units.toml").write_text('[relations."products.price"]\nunit = "EUR"\n')
    with Memory(db) as memory:
        memory.add(mapping=tmp_path / "units.toml")
        wanted = seen(memory)
    sound, chance, refusals = db.read_bytes(), random.Random(0), 0
    used = [at for at, byte in enumerate(sound) if byte]
    for at in [sound.index(b"EUR"), *chance.sample(used, 500)]:
        db.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1 :])
        try:
            with Memory(db) as memory:
                assert seen(memory) == wanted, at
        except StoreError:
            refusals += 1
    assert refusals > 250


def test_a_write_by_a_release_that_kept_no_checksum_is_no_damage(db):
    alter(db, "UPDATE things SET name = upper(name)")
    assert_refused_untouched(db, "checksum")
    alter(db, "UPDATE settings SET value = 'patched' WHERE key = 'revision'")
    with Memory(db) as memory:
        assert memory.show("Black Tea")[0].name == "BLACK TEA"


def test_damage_to_a_large_memory_is_found_before_writing(db, monkeypatch):
    monkeypatch.setattr(database, "CHECKED_ON_OPENING", 0)
    data = db.read_bytes()
    # Offset 36 of the header counts the free pages, which no read looks at.
    db.write_bytes(damaged := data[:36] + (7).to_bytes(4) + data[40:])
    with Memory(db) as memory:
        assert len(memory.sources()) == 2
        with pytest.raises(StoreError, match="is damaged"):
            USES["add"](memory)
    assert db.read_bytes() == damaged


@pytest.mark.parametrize("cells", ["x'00'", "'text'", "substr(cells, 1, 40)"])
def test_damaged_cells_stop_a_write_and_can_be_removed(db, cells):
    alter(db, f"UPDATE sources SET cells = {cells} WHERE name LIKE '%products.csv'")
    before = db.read_bytes()
    with Memory(db) as memory:
        with pytest.raises(StoreError, match=r"the cells of .*products\.csv"):
            USES["add"](memory)
        assert db.read_bytes() == before
        assert USES["remove"](memory).things == 3


def test_random_damage_gives_a_store_error_or_none(db):
    sound, chance, refusals = db.read_bytes(), random.Random(0), 0
    used = [at for at, byte in enumerate(sound) if byte]
    for _ in range(150):
        at = chance.choice(used)
        db.write_bytes(sound[:at] + chance.randbytes(16) + sound[at + 16 :])
        try:
            with Memory(db) as memory:
                memory.show("Black Tea")
                memory.mapping()
                USES["add"](memory)
        except StoreError:
            refusals += 1
    assert refusals > 100


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TRIGGER spy AFTER INSERT ON sources BEGIN DELETE FROM settings; END",
        "ALTER TABLE settings RENAME TO old; CREATE VIEW settings AS SELECT * FROM old",
        "DROP TABLE places; CREATE VIRTUAL TABLE places USING fts5(place, source, sheet)",
        "ALTER TABLE sources ADD COLUMN extra AS (hex(zeroblob(10)))",
        "CREATE INDEX extra ON sources(hex(name))",
    ],
    ids=["trigger", "view", "virtual table", "generated column", "index on an expression"],
)
def test_a_strangers_memory_runs_none_of_their_sql(db, script):
    alter(db, script)
    assert_refused_untouched(db, "its tables have been changed")


def test_a_strangers_memory_makes_us_open_no_file_that_it_names(db, shop, tmp_path):
    private = tmp_path / "private.csv"
    private.write_text("name,pin\nAda Byron,1815\n")
    alter(db, f"UPDATE sources SET name = '{private}' WHERE name LIKE '%suppliers.csv'")
    with Memory(db) as memory:
        memory.add(shop)
        assert not memory.show("Ada Byron")


def test_a_strangers_journal_deletes_no_file_that_it_names(db, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    name, magic = bytes(tmp_path / "thesis.txt"), bytes.fromhex("d9d505f920a163d7")
    header = magic + struct.pack(">5I", 0, 0, db.stat().st_size // 4096, 512, 4096)
    pointer = name + struct.pack(">2I", len(name), sum(name)) + magic
    db.with_name("shop.db-journal").write_bytes(header.ljust(512, b"\0") + bytes(4) + pointer)
    assert_refused_untouched(db, "not written by askfacts")


def test_a_memory_tidied_with_sqlite_still_opens(db):
    alter(db, "ANALYZE; VACUUM")
    with Memory(db) as memory:
        assert USES["add"](memory).changed


def test_an_empty_file_is_no_memory_yet(tmp_path):
    (tmp_path / "empty.db").touch()
    with Memory(tmp_path / "empty.db") as memory:
        with pytest.raises(StoreError, match="there is no memory"):
            memory.sources()
        assert USES["add"](memory).facts == 1


def test_the_one_file_is_the_whole_memory(db, shop, tmp_path):
    with Memory(db) as memory:
        USES["add"](memory)
        copy = shutil.copy(db, tmp_path / "copy.db")  # while it is open
    shutil.rmtree(shop)
    with Memory(copy) as memory:
        memory.remove("suppliers.csv")
        facts = {(fact.relation, fact.object) for fact in memory.show("Black Tea")[0].facts}
    assert {("shelf", "B4"), ("price", 4.25)} <= facts


def test_removed_cells_do_not_linger_in_the_file(db, tmp_path):
    kills.write_table(tmp_path / "bolts.csv", rows=2000, seed=0)
    size = db.stat().st_size
    with Memory(db) as memory:
        memory.add(tmp_path / "bolts.csv")
        memory.remove("suppliers.csv", "bolts.csv")
    assert db.stat().st_size <= size
    assert b"Harbour" not in db.read_bytes()


def test_writers_that_start_together_on_a_new_memory_all_succeed(tmp_path):
    def write(path, barrier, number):
        barrier.wait()
        with Memory(path) as memory:
            memory.add(facts=[("Ada", "likes", f"colour {number}")])

    for attempt in range(15):
        path, barrier = tmp_path / f"{attempt}.db", threading.Barrier(4)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, [path] * 4, [barrier] * 4, range(4)))
        with Memory(path) as memory:
            assert memory.sources()[0].triples == 4


def test_two_processes_adding_at_once_give_what_one_would(shop, tmp_path):
    command = [sys.executable, "-m", "askfacts", "add", "--db", tmp_path / "both.db"]
    writers = [subprocess.Popen([*command, file]) for file in shop.iterdir()]
    assert [writer.wait() for writer in writers] == [0, 0]
    with Memory(tmp_path / "one.db") as memory:
        memory.add(shop)
    assert kills.state_of(tmp_path / "both.db") == kills.state_of(memory.path)


def test_during_a_large_write_readers_carry_on_and_writers_are_told(db, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with Memory(db) as reader, SqliteStore(db) as writer:
        before = reader.show("Black Tea")
        with writer.transaction():
            writer.remember_mapping("#" * 80_000_000)  # more than SQLite's cache holds
            writer.remember_mapping("")
            assert reader.show("Black Tea") == before
            with Memory(db) as newcomer:
                assert newcomer.show("Black Tea") == before
            with pytest.raises(StoreError, match="is busy"):
                USES["add"](reader)
        assert USES["add"](reader).changed


def test_a_reader_sees_each_write_whole(db):
    def write():
        with Memory(db) as memory:
            for n in range(15):
                memory.add([("Ada", "left", n), ("Ada", "right", n)], name="pair")

    with ThreadPoolExecutor(1) as pool, Memory(db) as reader:
        writing = pool.submit(write)
        while not writing.done():
            for profile in reader.show("Ada"):
                left, right = profile.facts
                assert left.object == right.object
        writing.result()
        assert [fact.object for fact in reader.show("Ada")[0].facts] == [14, 14]


def test_an_interrupted_write_changes_nothing(db, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = db.read_bytes()
    with Memory(db) as memory:
        shown = memory.show("Black Tea")
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr("askfacts.memory.storing.vanished", interrupt)  # the last step of `add`
            USES["add"](memory)
        assert memory.show("Black Tea") == shown
    assert db.read_bytes() == before


def test_a_write_that_sqlite_has_rolled_back_does_not_go_on(db):
    before = db.read_bytes()
    with SqliteStore(db) as store, pytest.raises(StoreError), store.transaction():
        store._connection.execute("PRAGMA max_page_count = 1")  # SQLite's own full disk
        with pytest.raises(StoreError, match="free some disk space"):
            store.put("large", {"key": bytes(100_000)})
        store.remember_mapping("# half of a change")
    assert db.read_bytes() == before


@pytest.mark.parametrize("room", [0.3, 1.5], ids=["for the journal", "for the commit"])
def test_a_full_disk_changes_nothing(db, tmp_path, room):
    resource = pytest.importorskip("resource")
    kills.write_table(tmp_path / "bolts.csv", rows=2000, seed=0)
    before, most = kills.state_of(db), int(db.stat().st_size * room)
    full = subprocess.run(
        [sys.executable, "-B", "-m", "askfacts", "add", tmp_path / "bolts.csv", "--db", db],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1
    assert full.stderr.endswith("free some disk space and try again\n")
    assert kills.state_of(db) == before


@pytest.mark.parametrize("harm", [[], ["--full-disk"]], ids=["killed", "out of disk"])
def test_stopped_commands_leave_the_memory_as_before_or_after(harm):
    # In a process of its own, because it forks, and this one may have threads.
    options = ["--kills", "7", "--commands", "add", "remove", "teach", *harm]
    ran = subprocess.run([sys.executable, kills.__file__, *options], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    before, after = ran.stdout.splitlines()[-1].split()[1:3]
    assert int(before) + int(after) == 7
