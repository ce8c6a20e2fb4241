"""JSON, frames, databases and graphs."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from askfacts import Memory
from askfacts.facts import InputError
from askfacts.formats import Graph, Link, Literal, Triple, from_object, read, walk

RECORDS = [{"name": "Ada", "age": 36}, {"name": "Ben", "age": 41}]
COLUMNS = {"name": ["Ada", "Ben"], "age": [36, 41]}
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:x:"'


def loaded(folder, content, name="people.json"):
    data = (content if isinstance(content, str) else json.dumps(content)).encode()
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return read(folder / name)


def cells(table):
    return dict(zip(table.headers, table.columns, strict=True))


@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        "\n\n".join(map(json.dumps, RECORDS)),
        {"count": 2, "data": {"results": RECORDS}},
        {"Ada": {"age": 36}, "Ben": {"age": 41}},
        COLUMNS,
        {"name": {"0": "Ada", "1": "Ben"}, "age": {"0": 36, "1": 41}},
        {"schema": {"fields": [{"name": "name"}, {"name": "age"}]}, "data": RECORDS},
        {"columns": ["name", "age"], "data": [["Ada", 36], ["Ben", 41]]},
        [["name", "age"], ["Ada", 36], ["Ben", 41]],
    ],
)
def test_the_usual_shapes_of_json_give_one_table(tmp_path, document):
    (table,) = loaded(tmp_path, document)
    assert (table.name, cells(table)) == ("people", COLUMNS)


def test_columns_by_row_label(tmp_path):
    (table,) = loaded(tmp_path, {"name": {"3": "Ada", "7": "Ben"}, "age": {"3": 36, "7": 41}})
    assert cells(table) == {"key": ["3", "7"], **COLUMNS}


def test_nested_json(tmp_path):
    people, pets, scores = loaded(
        tmp_path,
        [
            {"name": "Ada", "home": {"city": "Oslo"}, "tags": ["a", "b"], "pets": []},
            {"name": "Ben", "pets": [{"name": "Rex"}], "scores": {"2023": 4, "2024": 5}},
        ],
    )
    assert cells(people) == {
        "name": ["Ada", "Ben"],
        "home.city": ["Oslo", None],
        "tags": [["a", "b"], None],
    }
    assert (cells(pets), list(pets.rows)) == ({"name": ["Rex"], "people": ["Ben"]}, [2])
    assert pets.links == [Link(("people",), "people", ("name",))]
    assert cells(scores) == {"key": ["2023", "2024"], "value": [4, 5], "people": ["Ben", "Ben"]}


def test_children_of_namesakes_keep_their_own_parent(tmp_path):
    people, pets = loaded(tmp_path, [{"name": "Sam", "pets": [{"name": n}]} for n in "ab"])
    assert cells(pets)["people"] == cells(people)[pets.links[0].target[0]] == [1, 2]


def test_json_lines_of_triples(tmp_path):
    line = {"object": [1, "b"], "subject": "a", "predicate": "r"}
    assert loaded(tmp_path, line, "g.jsonl") == [Graph([Triple("a", "r", o, 1) for o in (1, "b")])]


def test_bad_json_is_refused_with_its_position(tmp_path):
    with pytest.raises(InputError, match="line 2, column 7"):
        loaded(tmp_path, '{"a": 1}\n{"a": }', "x.jsonl")
    with pytest.raises(InputError, match="row 1: text holds half a character"):
        loaded(tmp_path, r'[{"a": "\ud800"}]')


def test_frames_and_iterables():
    import pandas as pd
    import polars as pl

    frames = [pd.DataFrame(RECORDS), pd.DataFrame(RECORDS).set_index("name"), pl.DataFrame(RECORDS)]
    for data in [*frames, iter(RECORDS), COLUMNS, frames[0].itertuples(index=False)]:
        assert cells(from_object(data, "people")[0]) == COLUMNS
    gaps = pd.DataFrame({"on": pd.to_datetime(["2024-01-31", None]), "n": [1.5, None]})
    assert from_object(gaps, "x")[0].columns == [["2024-01-31", None], [1.5, None]]
    for narrow in (
        pd.DataFrame([0.1], dtype="float32"),
        pl.Series([0.1], dtype=pl.Float32).to_frame(),
    ):
        assert from_object(narrow, "x")[0].columns == [[0.1]]
    assert from_object([("a", "r", 2)], "x") == [Graph([Triple("a", "r", 2, 1)])]
    with pytest.raises(InputError, match="item 2: not a triple"):
        from_object([("a", "r", 2), ("a", "r")], "x")


def test_sqlite_gives_its_keys(tmp_path):
    path = tmp_path / "a shop?.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            CREATE TABLE "Odd ""name" (Id INTEGER PRIMARY KEY, photo BLOB);
            CREATE TABLE parts (a, b REFERENCES "odd ""name", c REFERENCES absent,
                                PRIMARY KEY (b, a)) WITHOUT ROWID;
            CREATE VIEW again AS SELECT * FROM parts;
            INSERT INTO "Odd ""name" VALUES (7, x'00');
            INSERT INTO parts VALUES ('x', 7, NULL);
        """)
    odd, parts = read(path)
    assert (cells(odd), odd.rows, odd.key) == ({"Id": [7], "photo": [None]}, [7], ("Id",))
    assert (parts.key, parts.rows) == (("b", "a"), [None])
    assert parts.links == [Link(("b",), 'Odd "name', ("Id",))]
    (tmp_path / "shop.db.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read(tmp_path / "shop.db.gz") == [odd, parts]


def test_a_memory_in_a_folder_is_not_read_as_data(tmp_path):
    from askfacts.store import SqliteStore

    SqliteStore(tmp_path / "askfacts.db", create=True).close()
    assert walk([tmp_path]) == ([], [(tmp_path / "askfacts.db", "an askfacts memory")])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.ttl.gz", '@prefix : <urn:x:> . :a :p "é"@fr .'),
        ("g.nt", '<urn:x:a> <urn:x:p> "é"@fr .'),
        ("g.nq", '<urn:x:a> <urn:x:p> "é"@fr <urn:x:g> .'),
        ("g.trig", '<urn:x:g> { <urn:x:a> <urn:x:p> "é"@fr }'),
        ("g.json", '{"@context": {"p": "urn:x:p", "@language": "fr"}, "@id": "urn:x:a", "p": "é"}'),
        (
            "g.xml",
            f'<!DOCTYPE r [<!ENTITY x "urn:x:">]><rdf:RDF {RDF}><rdf:Description rdf:about="&x;a">'
            '<p xml:lang="fr">é</p></rdf:Description></rdf:RDF>',
        ),
    ],
)
def test_every_rdf_syntax(tmp_path, name, text):
    triple = Triple("urn:x:a", "urn:x:p", Literal("é", None, "fr"))
    assert loaded(tmp_path, text, name) == [Graph([triple], rdf=True)]


def test_blank_nodes_read_the_same_each_time(tmp_path):
    text = "[] <urn:x:p> [ <urn:x:q> 1 ] ."
    assert loaded(tmp_path, text, "g.ttl") == loaded(tmp_path, text, "g.ttl")


def test_bad_turtle_is_refused_with_its_position(tmp_path):
    with pytest.raises(InputError, match=r"g\.ttl line 2, column \d+"):
        loaded(tmp_path, "<urn:a> <urn:b> 1 .\n<urn:a> <urn:b> .", "g.ttl")


def test_bad_rdf_xml_is_refused_with_its_line(tmp_path):
    text = f'<rdf:RDF {RDF}>\n\n<rdf:Description rdf:about="a b"/>\n\n</rdf:RDF>'
    with pytest.raises(InputError, match=r"g\.rdf line 3: "):
        loaded(tmp_path, text, "g.rdf")


def test_a_file_that_names_another_is_refused(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"@context": {"p": "urn:x:p"}}')
    for context in (other.as_uri(), {"@import": other.as_uri()}):
        with pytest.raises(InputError, match="never fetched"):
            loaded(tmp_path, {"@context": context, "p": 1})
    for name in ("g.rdf", "g.graphml"):
        with pytest.raises(InputError, match="never opened"):
            loaded(
                tmp_path, f'<!DOCTYPE r [<!ENTITY x SYSTEM "{other.as_uri()}">]><r>&x;</r>', name
            )


def test_neo4j_files(tmp_path):
    text = "no:ID(P),name,born:int,skills:string[],x:IGNORE,:LABEL\n"
    text += "1,Ada,1815,a;b,x,Poet;Person\n2,Ben,,,x,Person\n3,Oslo,,,x,City\n"
    person, city = loaded(tmp_path, text, "nodes.csv")
    assert (person.name, person.role, person.key) == ("Person", "nodes", ("id",))
    assert cells(person)["type"] == [["Poet"], None]
    assert (cells(person)["skills"][0], person.types) == (["a", "b"], {"born": "number"})
    assert (cells(city), city.rows) == ({"id": ["P:3"], "no": ["3"], "name": ["Oslo"]}, [4])
    (edges,) = loaded(tmp_path, ":START_ID(P),:END_ID(P),:TYPE\n1,3,LIVES_IN\n", "edges.csv")
    assert (edges.name, cells(edges)) == ("LIVES_IN", {"from": ["P:1"], "to": ["P:3"]})


def test_an_apoc_export(tmp_path):
    text = "_id,_labels,name,_start,_end,_type\n0,:Person,Ada,,,\n1,:City,Oslo,,,\n,,,0,1,IN\n"
    person, city, edges = loaded(tmp_path, text, "all.csv")
    assert (person.name, cells(person), city.name) == (
        "Person",
        {"id": ["0"], "name": ["Ada"]},
        "City",
    )
    assert (edges.name, cells(edges), edges.rows) == ("IN", {"from": ["0"], "to": ["1"]}, [4])


def test_graphml_gives_what_gremlin_files_give(tmp_path):
    graphml = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="v" for="node" attr.name="labelV"/><key id="e" for="edge" attr.name="labelE"/>
        <key id="d" for="edge" attr.name="dist" attr.type="int"><default>5</default></key>
        <graph><node id="a"><data key="v">port</data></node>
        <edge source="a" target="a"><data key="e">route</data></edge></graph></graphml>"""
    gremlin = loaded(tmp_path, "~id,~label\na,port\n", "n.csv")
    gremlin += loaded(tmp_path, "~id,~from,~to,~label,dist:Int\n1,a,a,route,5\n", "e.csv")
    for table in gremlin:
        table.rows = [None]
    assert loaded(tmp_path, graphml, "g.graphml") == gremlin
    assert gremlin[1].links == [Link(("from",), None), Link(("to",), None)]


def test_public_files_all_read(shared):
    files, skipped = walk([shared / "data/userfiles"])
    assert {path.name for path, _ in skipped} == {"LICENSES.txt", "SOURCE.md"}
    contents = {path.name: read(path) for path in files}
    assert [len(table.rows) for table in contents["deaths.xlsx"]] == [10, 10]
    assert contents["relation.txt"][0].headless and contents["routes.dat"][0].headless
    physh = [contents[f"physh.{kind}.gz"][0].triples for kind in ("nt", "rdf", "json")]
    assert set(physh[0]) == set(physh[1]) == set(physh[2])


def test_a_grid_keeps_its_rows_of_zeros(tmp_path):
    (tmp_path / "games.json").write_text('[["goals", "fouls"], [0, 0], [1, 2], [3, 4]]')
    with Memory() as memory:
        memory.add(tmp_path / "games.json")
        assert memory.run([{"all": "games"}, {"count": []}]).values == [3]
