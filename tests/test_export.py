"""An export, once added, is the same memory."""

import csv
import errno
import json
import re
from dataclasses import replace
from importlib import import_module

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts.facts import InputError, ValueType
from askfacts.formats import from_object, read
from askfacts.ingest import add, add_facts, export, parse_mapping
from askfacts.store import SqliteStore

FILES = {
    "staff.csv": "id,name,extension,weight (kg),hired,due,remote,boss,tags\n"
    "1,Ada Byron,0230,61.5,2019-03-04,03/04/2024,yes,,a; b\n"
    "2,Ben Ng,114,-3,2020-01,05/06/2024,no,1,b\n"
    "3,Ben Ng,117,about 70,2021-05-06 10:30:00,07/08/2024,no,1,c; a\n",
    "rooms.csv": "room id,name\nA1,=1+1\nB2,NULL island\n",
    "bookings.csv": "staff id,room id,hours\n1,A1,2\n1,A1,2\n2,B2,1e-7\n",
    "plant.ttl": """@prefix : <http://example.org/> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Pump rdfs:subClassOf :Machine . :feeds rdfs:label "supplies" .
        :p1 a :Pump ; rdfs:label "Main pump"@en, "主泵"@zh ; :feeds :BoilerRoom ;
            :serviced [ :by "Ada" ; :cost 12.5 ] .""",
    "odd.tsv": "subject\trelation\tobject\n-x y\taskfacts:name\t@z\n",
}
NAMES = ["all.csv", "all.jsonl", "all.nt", "all.csv.gz"]


def memory_of(*paths, mapping=None):
    store = SqliteStore(None)
    add(store, {str(path): read(path) for path in paths}, mapping and parse_mapping(mapping))
    return store


def everything(store):
    """All that a question can depend on, with ids in place of the store's own numbers."""
    schema, things = store.schema(), store.things(store.select(None))
    links = {key for key, r in schema.relations.items() if r.type is ValueType.THING}
    return {
        "kinds": dict(schema.kinds),
        # Which of equally common values are the examples is left to chance.
        "relations": {key: replace(r, examples=()) for key, r in schema.relations.items()},
        "things": {(t.id, t.name, t.kinds[0], frozenset(t.kinds)) for t in things.values()},
        "names": {(things[n.thing].id, n.text, n.preferred) for n in store.names()},
        "facts": {
            (things[s].id, r, things[o].id if r in links else repr(o)) for s, r, o in store.facts()
        },
    }


@pytest.fixture
def originals(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    return [tmp_path / name for name in FILES]


@pytest.mark.parametrize("name", NAMES)
def test_an_export_gives_the_same_memory_alone_or_beside_its_sources(originals, tmp_path, name):
    store = memory_of(*originals, mapping='[relations."staff.boss"]\nsynonyms = ["manager"]')
    before = everything(store)
    assert ("staff/1", "staff.extension", "'0230'") in before["facts"]
    assert before["kinds"]["bookings"].mediator and before["relations"]["staff.due"].undecided
    assert export(store, tmp_path / name) == len(before["facts"])
    assert everything(memory_of(tmp_path / name)) == before
    assert everything(memory_of(tmp_path / name, *originals))["facts"] == before["facts"]


TEXTS = st.text("ab =+-@'\";,\t\r\n#0.文\\%<", min_size=1, max_size=6)
CELLS = [TEXTS, st.integers(), st.floats(), st.booleans(), st.dates(), st.lists(TEXTS, max_size=3)]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.data(), st.sampled_from(NAMES[:3]))
def test_any_memory_survives_and_no_cell_is_a_formula(tmp_path_factory, data, name):
    kinds = data.draw(st.dictionaries(TEXTS, st.sampled_from(CELLS), min_size=1, max_size=4))
    record = st.fixed_dictionaries({header: cells | TEXTS for header, cells in kinds.items()})
    sources = {
        "table": from_object(data.draw(st.lists(record, max_size=8)), data.draw(TEXTS)),
        "graph": from_object(data.draw(st.lists(st.tuples(TEXTS, TEXTS, TEXTS), max_size=5)), "g"),
    }
    store, path = SqliteStore(None), tmp_path_factory.mktemp("export") / name
    add(store, sources)
    export(store, path)
    assert everything(memory_of(path)) == everything(store)
    for separator in ",;\t" if name == "all.csv" else "":
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        risky = [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
        assert all(re.match(r"-\d[\d.e+-]*(?:$|,)", cell) for cell in risky)


def test_other_programs_can_read_an_export(originals, tmp_path):
    store = memory_of(*originals)
    export(store, tmp_path / "all.nt")
    export(store, tmp_path / "all.txt", "jsonl")
    quads = list(ox.parse(path=tmp_path / "all.nt"))
    lines = list(map(json.loads, (tmp_path / "all.txt").read_text("utf-8").splitlines()))
    assert len(quads) == len(lines)
    assert {"subject": "staff/2", "relation": "staff.boss", "object": "staff/1"} in lines
    assert ox.NamedNode("http://example.org/BoilerRoom") in [quad.object for quad in quads]


def test_an_exported_memory_can_still_be_settled_and_added_to(originals, tmp_path):
    export(memory_of(*originals), tmp_path / "all.csv")
    store = memory_of(tmp_path / "all.csv", mapping='date_order = "dmy"')
    add_facts(store, [("Ada Byron", "height", 170)])
    after = everything(store)
    assert {("staff/1", "staff.due", "'2024-04-03'"), ("staff/1", "height", "170")} < after["facts"]
    assert after["relations"]["staff.due"].undecided is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2019-03-04", "3/4/2019", r"row \d+: the object is not a plain date"),
        ('""label"": ""rooms""', '""label"": 5', r"row \d+: this description"),
        ("askfacts:kind,rooms", "askfacts:kind,halls", r'row \d+: the kind "halls"'),
        ("csv 1", "csv 2", "upgrade"),
    ],
)
def test_a_damaged_export_is_refused(originals, tmp_path, old, new, cause):
    path = tmp_path / "all.csv"
    export(memory_of(*originals), path)
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(InputError, match=cause):
        memory_of(path)


def test_a_memory_and_its_sources_are_never_overwritten(originals, tmp_path):
    with SqliteStore(tmp_path / "m.db", create=True) as store:
        add(store, {str(originals[0].resolve()): read(originals[0])})
        (tmp_path / "link.csv").symlink_to(tmp_path / "m.db")
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        for name in ("m.db", "link.csv", "staff.csv", ".", "absent/all.csv"):
            with pytest.raises(InputError, match="cannot export"):
                export(store, tmp_path / name, "csv")
        with pytest.raises(InputError, match="csv, jsonl or nt"):
            export(store, tmp_path / "all.xlsx")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_export_leaves_the_earlier_file(originals, tmp_path, monkeypatch):
    def fill_the_disk(file, triples):
        file.write("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setitem(import_module("askfacts.ingest.export")._WRITERS, "csv", fill_the_disk)
    (tmp_path / "all.csv").write_text("earlier")
    with pytest.raises(InputError, match="No space"):
        export(memory_of(*originals), tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {*originals, tmp_path / "all.csv"}
