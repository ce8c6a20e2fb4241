"""Labels, units and names, as they are worked out from headers and file names."""

import pytest
from ingesting import Held


@pytest.fixture
def held(tmp_path):
    return Held(tmp_path)


def column(held, header):
    held.add({"t.csv": f"name,{header}\nAnn,12\nBob,37\nCat,41\n"})
    return held.relations[f"t.{header}"]


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("Milliseconds", "milliseconds"),
        ("bytes", "bytes"),
        ("kWh", "kwh"),
        ("usage_kWh", "kwh"),
        ("runtime_minutes", "minutes"),
        ("length km", "km"),
        ("area_sq_mi", "sq mi"),
        ("max_temp_f", "°F"),
        ("speed_km_h", "km/h"),
        ("miles per hour", "mph"),
        ("HoursPerWeek", "hours"),
        ("时长分钟", "分钟"),
        ("请假天数", "天"),
        ("公里数", "公里"),
        *((header, None) for header in ("year", "min", "second", "HR", "FT", "Mg", "vitamin_c")),
        *((header, None) for header in ("price_per_kg", "sales_last_30_days", "nitrate_mg_l")),
        *((header, None) for header in ("小时", "单元", "每小时", "近24小时")),
    ],
)
def test_a_header_states_a_unit_without_brackets(held, header, unit):
    assert column(held, header).unit == unit


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("waterbill", "water bill"),
        ("unitcost", "unit cost"),
        ("avgsalary", "average salary"),
        ("totalsalesamount", "total sales amount"),
        ("maint_cost", "maintenance cost"),
        ("bdy_type", "body type"),
        ("usage_kWh", "usage kwh"),
        ("Custom field (Team Size)", "team size"),
        ("Fix Version/s", "fix version"),
        *((word, word) for word in ("carpet", "template", "tonnage", "lieutenant", "diagram")),
        *((word, word) for word in ("password", "overflow", "readability", "apprenticeships")),
    ],
)
def test_a_header_is_labelled_in_words(held, header, label):
    assert column(held, header).label == label


def test_a_typed_literal_takes_its_predicates_unit(held):
    held.add({"g.ttl": "@prefix : <http://e.org/> . :a :lengthKm 4.5 ; :energy_kWh 7 ."})
    units = {relation.label: relation.unit for relation in held.relations.values()}
    assert units == {"length km": "km", "energy kwh": "kwh"}


PEOPLE = "Ann,Lee,Ann B. Lee\nBob,Ray,Bob Ray\nCat,Fox,Cat Fox\nDan,Orr,Dan Orr\n"


@pytest.mark.parametrize("full", ["player_full", "player full name", "name_full", "Full Name"])
def test_a_full_name_is_shown_and_its_parts_find_it(held, full):
    held.add({"players.csv": f"player_first,player_last,{full}\n{PEOPLE}"})
    assert held.names("players")[0] == "Ann B. Lee"
    assert held.called("Ann Lee") == ["Ann B. Lee"]
    assert held.links() == {}


def test_a_copy_of_a_rows_own_name_is_no_link(held):
    held.add({"players.csv": f"first name,last name,shown as\n{PEOPLE}Eve,Poe,Eve Poe\n"})
    assert held.links() == {}


def test_a_contacts_name_does_not_call_up_the_row(held):
    held.add({"shops.csv": "name,first name,last name\nAcme,Ann,Lee\nBolt,Bob,Ray\n"})
    assert held.called("Acme") == ["Acme"]
    assert held.called("Ann Lee") == []


def test_a_list_under_a_number_is_called_after_its_members_or_its_file(held):
    countries = ["Peru", "Chad", "Iran", "Mali", "Cuba", "Togo", "Fiji", "Oman"]
    held.add(
        {
            "std100.json": {"100": [{"name": name, "size": 5} for name in countries]},
            "form200.json": {"200": [{"name": "Ash", "age": 3}, {"name": "Elm", "age": 4}]},
        }
    )
    assert [held.kinds[key].label for key in ("100", "200")] == ["country", "form 200"]


@pytest.mark.parametrize("relation", ["字", "号", "绰号", "nickname", "pen name"])
def test_another_name_finds_its_bearer(held, relation):
    held.add({"g.csv": f"subject,relation,object\n李白,{relation},太白\n李白,朋友,杜甫\n"})
    assert held.called("太白") == ["李白"]
    assert held.pairs(relation) == [("李白", "太白")]


def test_a_number_is_no_pen_name(held):
    held.add({"g.csv": "subject,relation,object\n甲,号,23\n乙,号,7\n"})
    assert held.total("号") == 30


def test_an_alternative_label_is_a_synonym(held):
    skos = "@prefix s: <http://www.w3.org/2004/02/skos/core#> ."
    held.add({"g.ttl": f'{skos} <http://e.org/1> s:prefLabel "Car" ; s:altLabel "Auto" .'})
    assert "synonym" in held.labelled("alt label").synonyms
    assert "synonym" not in held.labelled("pref label").synonyms


def series(*names):
    return {
        f"{name}.csv": f"date,level\n2024-01-01,{10 + n}\n2024-01-02,{20 + n}\n"
        for n, name in enumerate(names)
    }


@pytest.mark.parametrize(
    ("names", "key", "label", "values"),
    [
        (("NVDA", "ORCL"), "records.source", "source", ["NVDA", "ORCL"]),
        (("prices_NVDA", "prices_ORCL"), "prices.source", "source", ["NVDA", "ORCL"]),
        (("rain-Paris", "rain-Tokyo"), "rain.source", "city", ["Paris", "Tokyo"]),
        (("北京", "成都"), "records.source", "city", ["北京", "成都"]),
    ],
)
def test_the_file_of_a_series_is_a_value_of_its_rows(held, names, key, label, values):
    held.add(series(*names), f'[relations."{key}"]\nsynonyms = ["series"]')
    assert sorted(value for _, value in held.pairs(key)) == sorted(values * 2)
    assert (held.relations[key].label, held.relations[key].synonyms) == (label, ("series",))
    assert len(held.kinds) == 1


@pytest.mark.parametrize("names", [("income", "expenses"), ("North", "South"), ("x jan", "x feb")])
def test_files_of_sorts_or_periods_are_subkinds(held, names):
    held.add(series(*names))
    assert sum(bool(kind.parents) for kind in held.kinds.values()) == 2
    assert len(held.relations) == 2
