"""Correcting what was understood, and columns that wait for a correction."""

import re

import pytest

from askfacts import ingest
from askfacts.facts import InputError, ValueType
from tests.ingesting import Held

SHOP = {
    "bins.csv": "id,name,aisle\n1,Top,7\n2,Low,8\n3,Deep,9",
    "teas.csv": """
        id,name,trade name,kept,wt,tags,bin_id
        1,Assam,Morning,2,100,black; strong,1
        2,Sencha,Meadow,3,250,green; mild,2
        """,
}


@pytest.fixture
def held(tmp_path):
    return Held(tmp_path)


def test_a_mapping_overrides_names_keys_links_and_types_without_the_files(held):
    held.add(SHOP)
    for name in SHOP:
        (held.folder / name).unlink()
    held.add(mapping="""
        [kinds.teas]
        name = "trade name"
        key = "name"
        label = "blends"
        synonyms = ["infusions"]
        [relations."teas.kept"]
        link = "bins"
        [relations."teas.bin_id"]
        link = false
        [relations."teas.wt"]
        unit = "g"
        synonyms = ["pack size"]
        [relations."bins.aisle"]
        type = "text"
        [relations."teas.tags"]
        ignore = true
    """)  # fmt: skip
    assert held.links() == {"teas.kept": "bins"}
    assert held.pairs("teas.kept") == [("Meadow", "Deep"), ("Morning", "Low")]
    assert held.pairs("teas.wt", "id")[0] == ("teas/Assam", 100)
    assert (held.kinds["teas"].label, held.kinds["teas"].synonyms[0]) == ("blends", "infusions")
    weight = held.relations["teas.wt"]
    assert (weight.unit, weight.synonyms) == ("g", ("pack size",))
    assert held.pairs("bins.aisle")[0] == ("Deep", "9")
    assert "teas.tags" not in held.relations
    assert held.summary.notes == ()


def test_a_mapping_is_remembered_for_files_that_come_later(held):
    held.add({"bins.csv": SHOP["bins.csv"]}, mapping='relations."teas.wt".unit = "g"')
    assert "teas.wt" in held.summary.notes[0]
    assert held.add(SHOP).relations["teas.wt"].unit == "g"
    assert held.add(mapping="").relations["teas.wt"].unit is None


def test_settings_follow_a_table_that_becomes_part_of_a_longer_list(held):
    setting = 'relations."lots jan.due".date_order = "dmy"'
    held.add({"lots jan.csv": "name,due\nAsh,03/01/2024\nElm,05/01/2024"}, setting)
    held.add({"lots feb.csv": "name,due\nOak,04/02/2024"})
    assert held.pairs("lots.due")[2] == ("Oak", "2024-02-04")
    assert held.summary.notes == ()


def test_a_mapping_keeps_tables_apart_and_reads_others_as_triples(held):
    held.add(
        {
            "cats.csv": "name,age\nTib,3",
            "dogs.csv": "name,age\nRex,5",
            "log.csv": "who,did,what\nAda,wrote,Atlas",
            "tags.csv": "subject,relation,object\nAtlas,known as,The Map Book",
        },
        mapping="""
            kinds.dogs.separate = true
            kinds.log.triples = ["who", "did", "what"]
            relations."known as".role = "alias"
        """,
    )
    assert held.pairs("dogs.age") == [("Rex", 5)]
    assert held.pairs("wrote") == [("Ada", "Atlas")]
    assert held.called("The Map Book") == ["Atlas"]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ('relations."teas.wtt".unit = "g"', 'did you mean "teas.wt"'),
        ('relations."teas.wt".units = "g"', 'did you mean "unit"'),
        ('relations."teas.kept".link = "bin"', 'did you mean "bins"'),
        ('relations."teas.wt".type = "weight"', '"number"'),
        ('relations."teas.wt".type = ["number"]', '"number"'),
        ('kinds.teas.key = "idd"', 'did you mean "id"'),
        ('[relations.teas.wt]\nunit = "g"', "in quotes"),
        ("[kinds", "correct the TOML"),
    ],
)
def test_a_faulty_mapping_is_refused_with_a_remedy(held, mapping, message):
    with pytest.raises(InputError, match=message):
        held.add(SHOP, mapping)


def test_the_template_says_what_was_understood_and_keeps_what_was_set(held):
    files = SHOP | {
        "nodes.csv": "id,name,type\nn1,Ada,Person\nn2,Kiln,Company",
        "edges.csv": "source,target,type,since\nn1,n2,owns,2020",
        "facts.tsv": "subject\trelation\tobject\nOslo\tin\tNorway\nBergen\tin\tNorway",
        "trips.csv": "fare,goal\n5,Oslo\n6,Bergen\n7,Oslo",
    }
    before = held.add(files, mapping='relations."teas.wt".unit = "g"').everything()
    template = ingest.mapping_template(held.store)
    assert '# link = "bins"' in template
    assert held.add(mapping=template).everything() == before
    assert held.add(mapping=re.sub(r"(?m)^# (?=\w+ = )", "", template)).everything() == before


@pytest.mark.parametrize(
    ("cells", "setting", "value"),
    [
        (("03/04/2024", "05/06/2024"), 'date_order = "dmy"', "2024-04-03"),
        (("03/04/2024", "05/06/2024"), 'date_order = "mdy"', "2024-03-04"),
        (("1.250", "3.500"), 'decimal = ","', 1250),
    ],
)
def test_a_column_with_two_readings_waits_for_its_setting(held, cells, setting, value):
    held.add({"lots.csv": "name;boxes;due\nAsh;4;{}\nElm;5;{}".format(*cells)})
    assert list(held.summary.undecided) == ["lots.due"]
    assert setting.split()[0] in held.summary.undecided["lots.due"]
    assert held.total("lots.boxes") == 9
    held.add(mapping=f'[relations."lots.due"]\n{setting}')
    assert held.summary.undecided == {}
    assert held.pairs("lots.due")[0] == ("Ash", value)


def test_a_later_file_of_the_same_list_settles_the_order_of_dates(held):
    held.add({"lots 1.csv": "name,due\nAsh,03/04/2024\nElm,05/06/2024"})
    held.add({"lots 2.csv": "name,due\nOak,25/06/2024"})
    assert held.relations["lots.due"].type is ValueType.DATE
    assert held.pairs("lots.due")[0] == ("Ash", "2024-04-03")


def test_one_column_in_two_currencies_is_undecided(held):
    held.add({
        "fees uk.csv": "name,fee\nAsh,£4\nElm,£5",
        "fees us.csv": "name,fee\nOak,$6\nFir,$7",
    })  # fmt: skip
    assert "separate = true" in held.summary.undecided["fees.fee"]
