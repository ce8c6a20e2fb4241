"""What is understood of tables: names, words, links and mediators."""

import random
import string

import pytest

from askfacts import Memory
from askfacts.facts import ValueType
from askfacts.index import keys_of
from askfacts.ingest import export
from askfacts.ingest.filing import filing_keys
from tests.ingesting import Held


@pytest.fixture
def held(tmp_path):
    return Held(tmp_path)


@pytest.mark.parametrize(
    ("file", "content", "names"),
    [
        ("books.csv", "year,title\n1999,Salt Roads\n2004,Low Tide", ["Low Tide", "Salt Roads"]),
        (
            "staff.csv",
            "id,Surname,First name,title\n1,Lind,Ada,Clerk\n2,Oke,Ben,Buyer",
            ["Ada Lind", "Ben Oke"],
        ),
        ("员工.csv", "工号,姓,名\n1,林,晓峰\n2,陈,雨桐", ["林晓峰", "陈雨桐"]),
        ("pages.csv", "id,views,slug\n1,9,oak-shelf\n2,7,pine-stool", ["oak-shelf", "pine-stool"]),
        ("hills.csv", "Rank,Summit,Height\n1,Tor,900\n2,Fell,800", ["Fell", "Tor"]),
        ("shed.csv", "Shelf,Item\nTop,Saw\nTop,Axe\nLow,Oil", ["Axe", "Oil", "Saw"]),
        ("sales.csv", "Sale ID,Customer Name,Total\n71,Ada,5\n72,Ben,9", ["71", "72"]),
        ("census.csv", "name,year,heads\nUr,2020,5\nUr,2021,6\nOz,2021,9", ["census"] * 3),
        (
            "posts.json",
            [{"id": n, "attributes": {"title": t}} for n, t in enumerate(["Go", "Hi"])],
            ["Go", "Hi"],
        ),
        ("cars.csv", "Make,Model,Price\nKo,Arc,9\nKo,Bolt,7\nLu,Cub,8", ["Arc", "Bolt", "Cub"]),
        (
            "stock.csv",
            "SKU,Description,Added\nP1,Lamp,2020-01-31\nP2,Desk,2021-05-13",
            ["Desk", "Lamp"],
        ),
        (
            "orders.csv",
            "order no,customer,placed\n71,Ada,2024-01-13\n72,Ben,2024-01-14",
            ["71", "72"],
        ),
        (
            "lands.json",
            [{"area": 5, "name": {"common": c, "official": f"{c} State"}} for c in ("Ur", "Oz")],
            ["Oz", "Ur"],
        ),
        (
            "pets.json",
            {"Rex": {"age": 3}, "Tib": {"age": 5}, "Zed": {"age": 2}},
            ["Rex", "Tib", "Zed"],
        ),
    ],
)
def test_a_row_has_the_name_people_call_it_by(held, file, content, names):
    assert held.add({file: content}).names(None) == names


def test_a_thing_is_called_up_by_its_short_name_code_alias_and_translation(held):
    held.add({
        "bands.csv": """
            id,name,code,alias,name_zh
            1,Kiln (band),KLN,The Potters,窑乐队
            2,Moss,MSS,Greens,苔藓
            """,
        "band_names.csv": "band_id,language,name\n1,de,Brennofen\n2,de,Moos\n1,fr,Le Four",
    })  # fmt: skip
    for text in ("kiln", "KLN", "the potters", "窑乐队", "Brennofen"):
        assert held.called(text) == ["Kiln (band)"]


@pytest.mark.parametrize(
    ("file", "header", "label", "synonyms"),
    [
        ("Customer list 2024 (final).csv", "name", "customer", ()),
        ("export.csv", "Supplier Name", "supplier", ()),
        ("cellar.csv", "Wine", "cellar", ("wine",)),
        ("课程表.csv", "名称", "课程", ()),
        ("book.csv", "title", "book", ()),
    ],
)
def test_a_kind_is_labelled_by_what_a_row_is(held, file, header, label, synonyms):
    (kind,) = held.add({file: f"{header},price\nAlpha,3\nBeta,4"}).kinds.values()
    assert (kind.label, kind.synonyms) == (label, synonyms)


def test_definitions_say_what_a_catalogue_lists(held):
    about = "is a hard mineral that is found in many parts of the world and cut for jewellery."
    rows = [f"{name},{name} {about}" for name in ("Beryl", "Topaz", "Zircon")]
    (kind,) = held.add({"gem_database.csv": "\n".join(["name,about", *rows])}).kinds.values()
    assert (kind.label, kind.synonyms) == ("mineral", ("gem database",))


def test_headers_are_spelled_out(held):
    held.add({
        "sites.csv": """
            name,Acct Mgr,dist,openingyear,Lot #,Fenced?,Area (ha),candidate
            Ash,Ada,5,1990,A1,yes,2.5,Bo
            Elm,Ben,7,1995,B2,no,4,Cy
            """
    })  # fmt: skip
    assert [r.label for r in held.relations.values()] == [
        "name", "account manager", "distance", "opening year", "lot number", "fenced", "area",
        "candidate",
    ]  # fmt: skip
    assert held.labelled("area").unit == "ha"


def test_columns_with_no_header_are_labelled_by_their_values(held):
    held.add({
        "shops.dat": """
            1,Ash Stores,ash@example.org,2001-03-14,51.50731,-0.12764,4 Mill Street
            2,Elm Stores,elm@example.org,2005-07-21,48.85663,102.35224,9 High Street
            3,Oak Stores,oak@example.org,2011-12-25,52.52004,13.40495,1 Bank Street
            """
    })  # fmt: skip
    labels = [r.label for r in held.relations.values()]
    assert labels == ["id", "name", "email", "date", "latitude", "longitude", "street"]


def test_values_are_typed_and_gaps_are_no_facts(held):
    held.add({
        "offices.csv": r"""
            name,country,rent,extension,open,staff,services
            Ash,NA,"$1,200.50",0230,1,\N,post; print
            Elm,NO,$900,0114,0,,post
            Oak,SE,n/a,0117,1,4,print; scan
            """
    })  # fmt: skip
    assert held.pairs("offices.country")[0] == ("Ash", "NA")
    assert held.pairs("offices.rent") == [("Ash", 1200.5), ("Elm", 900)]
    assert held.pairs("offices.extension")[0] == ("Ash", "0230")
    assert held.relations["offices.open"].type is ValueType.BOOLEAN
    assert held.pairs("offices.staff") == [("Oak", 4)]
    assert held.pairs("offices.services")[:2] == [("Ash", "post"), ("Ash", "print")]


def test_links_by_id_code_and_name_under_any_header(held):
    held.add({
        "staff.csv": "id,name,reports_to\n1,Ada Lind,\n2,Ben Oke,1\n3,Cleo Park,1",
        "carriers.csv": "code,name\nDX,Dash Express\nP1,Parcel One",
        "customers.csv": "Company,City\nKiln Ltd,Leeds\nMoss Inc,Hull",
        "orders.csv": """
            order_id,sales_rep_id,sent with,Client,boxes
            70,2,DX,Kiln Ltd,1
            71,3,P1,moss inc,3
            72,2,DX,Kiln Ltd,2
            """,
    })  # fmt: skip
    assert held.links() == {
        "staff.reports_to": "staff",
        "orders.sales_rep_id": "staff",
        "orders.sent with": "carriers",
        "orders.Client": "customers",
    }
    assert held.pairs("orders.Client")[1] == ("71", "Moss Inc")
    assert held.relations["orders.sales_rep_id"].label == "sales rep"


def test_a_link_that_only_repeats_a_key_is_labelled_by_its_target(held):
    held.add({
        "学生.csv": "学号,姓名\n2021001,王芳\n2021002,李强",
        "成绩.csv": "学号,科目,分数\n2021001,语文,88\n2021001,数学,92\n2021002,语文,75",
    })  # fmt: skip
    assert held.relations["成绩.学号"].label == "学生"


@pytest.mark.parametrize("seed", range(10))
def test_numbers_that_happen_to_be_among_some_keys_are_no_link(held, seed):
    chance = random.Random(seed)
    # Dense at first and sparse later, like the ids of a table that has lost rows.
    ids = [n for n in range(1, 3000) if chance.random() < (0.97 if n < 1000 else 0.2)]
    held.add({
        "owners.csv": "\n".join(["id,name", *(f"{n},Owner {n}" for n in ids)]),
        "huts.csv": "\n".join([
            "id,name,beds,reach",
            *(f"{n},Hut {n},{chance.randint(1, 9)},{chance.randint(1, 999)}" for n in range(300)),
        ]),
    })  # fmt: skip
    assert held.links() == {}


def test_numbers_that_hit_scattered_keys_are_a_link_under_any_header(held):
    chance = random.Random(0)
    ids = chance.sample(range(1, 5000), 40)
    held.add({
        "owners.csv": "\n".join(["id,name", *(f"{n},Owner {n}" for n in ids)]),
        "huts.csv": "\n".join(["name,kept", *(f"Hut {n},{chance.choice(ids)}" for n in range(20))]),
    })  # fmt: skip
    assert held.links() == {"huts.kept": "owners"}


def test_a_count_of_things_is_no_link_to_them(held):
    held.add({
        "rooms.csv": "id,name\n1,Hall\n2,Loft\n3,Study",
        "houses.csv": "name,rooms,number_of_rooms\nAsh,2,2\nElm,3,3\nOak,1,1",
    })  # fmt: skip
    assert held.links() == {}


def test_a_table_that_adds_fields_links_to_the_one_with_names(held):
    held.add({
        "accounts.csv": "custid,name\n1,Ada\n2,Ben",
        "savings.csv": "custid,balance,rate\n1,200,2.5\n2,50,1.5",
    })  # fmt: skip
    assert held.links() == {"savings.custid": "accounts"}


def test_a_key_that_no_row_has_is_kept_and_joins_no_kind(held):
    held.add({
        "teams.csv": "id,name\n1,Reds\n2,Blues",
        "players.csv": "name,team_id\nAda,1\nBen,2\nCleo,9",
    })  # fmt: skip
    assert held.pairs("players.team_id") == [("Ada", "Reds"), ("Ben", "Blues"), ("Cleo", "9")]
    assert held.names("teams") == ["Blues", "Reds"]


def test_a_link_by_two_columns(held):
    held.add({
        "lines.csv": "order_no,line_no,item\n1,1,Lamp\n1,2,Desk\n2,1,Lamp\n2,2,Sofa",
        "returns.csv": "order_no,line_no,reason\n1,2,scratched\n2,2,late\n2,2,torn",
    })  # fmt: skip
    items = dict(held.pairs("lines.item", "id"))
    returned = sorted(items[line] for _, line in held.pairs("returns.line_no", "id"))
    assert returned == ["Desk", "Sofa", "Sofa"]


def test_one_column_may_lead_to_several_kinds(held):
    held.add({
        "people.csv": "name,age\nAda Lind,50\nBen Oke,41",
        "firms.csv": "name,city\nKiln Ltd,Leeds\nMoss Inc,Hull",
        "plots.csv": "plot,held by\nA1,Ada Lind\nA2,Kiln Ltd\nA3,Moss Inc\nA4,Ben Oke",
    })  # fmt: skip
    assert held.relations["plots.held by"].objects == {"people": 2, "firms": 2}


def test_a_link_table_is_a_mediator_with_qualifiers(held):
    held.add({
        "films.csv": "id,title\n1,Low Tide\n2,Salt Roads",
        "actors.csv": "id,name\n1,Ada Lind\n2,Ben Oke",
        "cast.csv": "film_id,actor_id,character,fee\n1,1,Mira,10\n1,2,Ed,10\n2,1,Una,30",
    })  # fmt: skip
    assert [key for key, kind in held.kinds.items() if kind.mediator] == ["cast"]
    assert held.links() == {"cast.film_id": "films", "cast.actor_id": "actors"}
    assert held.total("cast.fee") == 50


def test_a_record_copied_into_its_owners_is_one_thing_unless_it_holds_amounts(held):
    tags = [{"id": 5, "name": "gift"}, {"id": 6, "name": "urgent"}]
    line = {"id": 1, "name": "Mug", "price": 4}
    orders = [{"id": n, "tags": tags[: 1 + n % 2], "lines": [line]} for n in range(30)]
    held.add({"orders.json": orders})
    assert held.names("tags") == ["gift", "urgent"]
    assert held.relations["tags.orders"].count == 45
    assert held.total("lines.price") == 120


def test_records_nested_in_their_own_kind_have_a_parent(held):
    leaves = [{"name": "Bolt"}, {"name": "Nut"}]
    held.add({"machines.json": [{"name": "Pump", "parts": [{"name": "Valve", "parts": leaves}]}]})
    assert held.relations["parts.parts"].label == "parent"
    assert held.pairs("parts.parts") == [("Bolt", "Valve"), ("Nut", "Valve")]


NODES = "id,name,type\n1,Ada,Person\n2,Ben,Person\n3,Kiln,Company\n4,Moss,Company"


def test_a_list_of_nodes_has_a_kind_for_each_type(held):
    edges = "source,target,type\n1,3,works_at\n2,4,works_at\n1,2,knows"
    held.add({"nodes.csv": NODES, "edges.csv": edges})
    assert held.names("nodes/Company") == ["Kiln", "Moss"]
    assert held.pairs("works_at") == [("Ada", "Kiln"), ("Ben", "Moss")]


def test_edges_with_properties_are_mediators_of_their_relation(held):
    edges = "since,source,target,type\n2010,1,3,works at\n2015,2,4,works at\n,1,2,knows"
    held.add({"nodes.csv": NODES, "edges.csv": edges})
    assert held.kinds["works at"].mediator
    assert [name for _, name in held.pairs("works at.target")] == ["Kiln", "Moss"]
    assert held.pairs("knows") == [("Ada", "Ben")]


def test_two_ends_are_a_relation_but_two_dates_or_typed_payments_are_rows(held):
    held.add({
        "follows.csv": "from,to\nAda,Ben\nBen,Cleo",
        "terms.csv": "start,end\n2024-01-08,2024-03-28\n2024-04-15,2024-07-19",
        "payments.csv": "from,to,type,amount\nX1,Y2,card,5\nY2,X1,cash,7",
    })  # fmt: skip
    assert held.pairs("follows") == [("Ada", "Ben"), ("Ben", "Cleo")]
    assert held.relations["terms.start"].type is ValueType.DATE
    assert held.total("payments.amount") == 12


def test_numbers_and_addresses_are_filed_under_the_key_that_questions_seek():
    chance = random.Random(0)
    for _ in range(500):
        word, other = (
            "".join(chance.choices(string.ascii_letters + "19._-'&+", k=5)) for _ in "12"
        )
        for text in (f"{word}@{other}.org", f"https://{word}/{other}", str(chance.getrandbits(20))):
            assert filing_keys(text) == keys_of(text)[:1]


@pytest.mark.parametrize(
    ("header", "cells", "linked"),
    [
        ("manager_id", ["", 1, 1, 2, 2], True),
        ("manager_id", [2, 1, 1, 2, 2], True),  # two heads who stand in for each other
        ("next_id", [2, 3, 4, 5, 1], True),
        ("manager_id", [3, 1, 2, 2, 4], False),  # the ids of staff, whose table is not here
    ],
)
def test_a_hierarchy_does_not_go_in_circles(held, header, cells, linked):
    rows = (f"{n},Shop {n},{cell}" for n, cell in enumerate(cells, 1))
    held.add({"shops.csv": "\n".join([f"id,name,{header}", *rows])})
    assert held.links() == ({f"shops.{header}": "shops"} if linked else {})


def test_a_role_that_a_table_is_named_after_links_to_people(held):
    held.add({
        "people.csv": "name,age,city\nAda,50,Hull\nBen,41,Bath\nCleo,33,Ely\nDev,29,Rye",
        "pen_friends.csv": "name,friend\nAda,Ben\nAda,Cleo\nBen,Dev\nCleo,Ada",
    })  # fmt: skip
    assert held.links() == {"pen_friends.name": "people", "pen_friends.friend": "people"}


def test_lists_of_balances_link_to_the_table_with_names(held):
    held.add({
        "accounts.csv": "custid,name\n1,Ada\n2,Ben",
        "checking.csv": "custid,balance\n1,7\n2,90",
        "savings.csv": "custid,balance\n1,200\n2,50",
    })  # fmt: skip
    assert held.links() == {"cust.custid": "accounts"}


@pytest.mark.parametrize(
    "files",
    [
        {"pupils.csv": "name,scores\nAda,5|5|2\nBen,5"},
        {"pupils.json": [{"name": "Ada", "scores": [5, 5, 2]}, {"name": "Ben", "scores": [5]}]},
    ],
)
def test_a_number_that_a_cell_lists_twice_counts_twice(held, files):
    held.add(files)
    assert held.total("pupils.scores") == 17
    assert held.kinds["pupils[scores]"].mediator
    items = [("2", "Ada"), ("5", "Ada"), ("5", "Ada"), ("5", "Ben")]
    assert held.pairs("pupils[scores].row") == items
    held.add({f"copy of {name}": content for name, content in files.items()})
    assert held.total(held.labelled("scores").key) == 17


@pytest.mark.parametrize("ending", ["csv", "jsonl", "nt"])
def test_a_table_links_to_an_export_as_it_would_to_its_sources(held, tmp_path, ending):
    held.add({
        "teams.csv": "id,name\n1,Reds\n2,Blues",
        "grounds.csv": "name,seats\nAsh Park,900\nElm Road,400",
    })  # fmt: skip
    export(held.store, tmp_path / f"all.{ending}")
    later = {"players.csv": "name,team_id,trains at\nAda,2,Ash Park\nBen,1,Elm Road"}
    restored = Held(tmp_path).add_paths([tmp_path / f"all.{ending}"]).add(later)
    assert restored.links() == {"players.team_id": "teams", "players.trains at": "grounds"}
    assert restored.everything() == held.add(later).everything()


def test_a_flag_whose_header_ends_like_an_id_stays_a_flag():
    memory = Memory()
    memory.add([{"name": "A", "firstAid": "yes"}, {"name": "B", "firstAid": "no"}], name="huts")
    assert memory.schema().relations["huts.firstAid"].type == "boolean"
