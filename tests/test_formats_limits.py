"""Files past a limit, or damaged, are refused in one line and in little memory."""

import gzip
import random
import sqlite3
import tracemalloc
import zipfile
from contextlib import closing, suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from askfacts.facts import InputError
from askfacts.formats import from_object, read
from askfacts.formats.limits import MAX_CELL

LONG = "x" * (MAX_CELL + 1)
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
PAST_A_LIMIT = {
    "deep.json": ("[" * 100_000, "nested more than 64"),
    "just-deep.json": ('[{"a":' + '{"a":' * 70 + "1" + "}" * 71 + "]", "nested more than 64"),
    "deep.jsonld": ('{"urn:a":' * 70 + "1" + "}" * 70, "nested more than 64"),
    "deep.graphml": ("<a>" * 100_000, "nested more than 64"),
    "deep.ttl": ("<urn:a> <urn:b> " + "<<( <urn:a> <urn:b> " * 100_000, "nested more than 64"),
    "long.csv": (f"a,b\n1,{LONG}\n", "line 2: a value is longer"),
    "long.json": (f'[{{"a": "{LONG}"}}]', "row 1: a value is longer"),
    "long.nt": (f'<urn:a> <urn:b> "{LONG}" .', "line 1: a value is longer"),
    "long.graphml": (f"<graphml>\n<a>{LONG}</a></graphml>", "line 2: a value is longer"),
    "huge.csv": (f"a,b\n1,{LONG * 60}\n", "line 2: a value is longer"),
    "wide.csv": ("a," * 10_000 + "\n" + "1\n" * 1000, "nearly all empty"),
    "laughs.rdf": (f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r>&e9;</r>', "expands to more"),
}


def refusal(path):
    tracemalloc.start()
    try:
        with pytest.raises(InputError) as caught:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()
    assert path.name in str(caught.value) and "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_text_past_a_limit(tmp_path, name):
    text, cause = PAST_A_LIMIT[name]
    (tmp_path / name).write_text(text)
    assert cause in refusal(tmp_path / name)


def test_a_cell_at_the_limit_is_read(tmp_path):
    (tmp_path / "a.csv").write_text(f"id,name\n1,{LONG[1:]}\n")
    assert read(tmp_path / "a.csv")[0].columns[1] == [LONG[1:]]


def test_compressed_files_past_the_limit(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 2**20) * 256)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**26))
    repeated = pa.DictionaryArray.from_arrays(pa.array([0] * 5000), pa.array(["x" * 100_000]))
    pq.write_table(pa.table({"a": repeated}), tmp_path / "a.parquet", store_schema=False)
    for name in ("a.csv.gz", "a.xlsx", "a.parquet"):
        assert "expands to more than" in refusal(tmp_path / name)


def test_a_long_value_in_a_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        database.execute("CREATE TABLE t (a)").execute("INSERT INTO t VALUES (?)", [LONG * 5])
    assert "a value is longer" in refusal(tmp_path / "a.db")


def test_a_record_that_holds_itself():
    record = {}
    record["again"] = record
    with pytest.raises(InputError, match="nested"):
        from_object([record], "loop")


def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a", 1])
    book.save(tmp_path / "a.xlsx")
    pq.write_table(pa.table({"a": ["x", "y"], "b": [1, 2]}), tmp_path / "a.parquet")
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(
            "PRAGMA page_size = 512; CREATE TABLE t (a); INSERT INTO t VALUES (1)"
        )
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n", mtime=0))
    (tmp_path / "a.csv").write_text('Title\n\na,b,c\n,kg,\n1,"2",x\n\n3,4,y\nTotal,6,\n')
    (tmp_path / "a.json").write_text('{"a": [{"b": {"c": [1, {"d": 2}]}}, {"b": [[1], []]}]}')
    (tmp_path / "a.ttl").write_text('<urn:a> <urn:b> "c"@en, [ <urn:d> (1 2) ] .')
    (tmp_path / "a.graphml").write_text('<graphml><graph><node id="a"/></graph></graphml>')
    chance = random.Random(0)
    for path in sorted(tmp_path.iterdir()):
        whole = path.read_bytes()
        assert read(path)
        for _ in range(60):
            at = chance.randrange(len(whole))
            patch = chance.choice([b"", b"\0", b"\xff", b'"', b",", b"\n"])
            path.write_bytes(whole[:at] + patch + whole[at + chance.choice([1, 1, 9, 10**6]) :])
            with suppress(InputError):
                read(path)
