"""What counts as the same thing, whatever the order, the number of copies or the format."""

import csv
import json
import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from askfacts import ingest
from askfacts.facts import InputError, Origin
from askfacts.formats import Table
from tests.ingesting import Held


@pytest.fixture
def held(tmp_path):
    return Held(tmp_path)


def shop(seed):
    """Linked tables of typed records, with gaps, namesakes and identical rows."""
    chance = random.Random(seed)
    words = ["Ash", "Elm", "Oak", "Zoë", "茶园", "O'Neil", "Fir, Yew"]

    def maybe(value):
        return value if chance.random() < 0.8 else None

    suppliers = [
        {
            "id": n,
            "name": f"{chance.choice(words)} {n % 7}",
            "phone": f"0{chance.randint(100, 999)}",
        }
        for n in range(1, 9)
    ]
    products = [
        {
            "id": n,
            "name": f"{chance.choice(words)} tea {n}",
            "supplier_id": maybe(chance.randint(1, 8)),
            "price": maybe(chance.randint(4, 4000) / 4),
            "organic": n % 3 == 0,
        }
        for n in range(1, 21)
    ]
    sales = [
        {
            "product_id": chance.randint(1, 20),
            "sold": date(2024, 1, 1) + timedelta(chance.randrange(60)),
            "quantity": chance.randint(1, 5),
        }
        for _ in range(40)
    ]
    return {"suppliers": suppliers, "products": products, "sales": sales + sales[:3]}


def save_csv(folder, tables):
    for name, records in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([records[0], *(record.values() for record in records)])


def save_xlsx(folder, tables):
    book = openpyxl.Workbook(write_only=True)
    for name, records in tables.items():
        sheet = book.create_sheet(name)
        for row in (records[0], *(record.values() for record in records)):
            sheet.append(list(row))
    book.save(folder / "shop.xlsx")


def save_parquet(folder, tables):
    for name, records in tables.items():
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), folder / f"{name}.parquet")


def save_json(folder, tables):
    (folder / "shop.json").write_text(json.dumps(tables, default=str))


def save_json_lines(folder, tables):
    for name, records in tables.items():
        lines = (json.dumps(record, default=str) for record in records)
        (folder / f"{name}.jsonl").write_text("\n".join(lines))


def save_sqlite(folder, tables):
    declared = {
        "id": "INTEGER PRIMARY KEY",
        "supplier_id": "REFERENCES suppliers",
        "product_id": "REFERENCES products",
    }
    with closing(sqlite3.connect(folder / "shop.sqlite")) as database, database:
        for name, records in tables.items():
            columns = ", ".join(f"{header} {declared.get(header, '')}" for header in records[0])
            database.execute(f"CREATE TABLE {name} ({columns})")
            rows = [[str(v) if isinstance(v, date) else v for v in r.values()] for r in records]
            marks = ", ".join("?" * len(records[0]))
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)


def saved(folder, save, tables):
    folder.mkdir()
    save(folder, tables)
    return folder


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("save", [save_xlsx, save_parquet, save_json, save_json_lines, save_sqlite])
def test_every_format_gives_the_facts_of_csv_and_both_together_count_once(tmp_path, save, seed):
    tables = shop(seed)
    plain, other = saved(tmp_path / "a", save_csv, tables), saved(tmp_path / "b", save, tables)
    held = Held(tmp_path).add_paths([plain])
    assert held.links() == {"products.supplier_id": "suppliers", "sales.product_id": "products"}
    assert held.total("sales.quantity") == sum(sale["quantity"] for sale in tables["sales"])
    expected = held.everything()
    assert Held(tmp_path).add_paths([other]).everything() == expected
    assert held.add_paths([other]).everything() == expected


@pytest.mark.parametrize("seed", range(8))
def test_any_history_of_adding_and_removing_gives_what_one_add_does(tmp_path, seed):
    chance = random.Random(seed)
    save_csv(tmp_path, shop(seed))
    (tmp_path / "notes.tsv").write_text("subject\trelation\tobject\nproducts/1\tshelf\tB4\n")
    files = sorted(path.name for path in tmp_path.iterdir())
    held, present = Held(tmp_path), set()
    for name in chance.choices(files, k=9):
        if name in present and chance.random() < 0.6:
            held.remove(name)
            present.remove(name)
        else:
            held.add_paths([tmp_path / name])
            present.add(name)
    at_once = Held(tmp_path).add_paths([tmp_path / name for name in present])
    assert held.everything() == at_once.everything()


@pytest.mark.parametrize("seed", range(5))
def test_identity_does_not_follow_the_order_of_rows(tmp_path, seed):
    tables = shop(seed)
    shuffled = {name: random.Random(seed).sample(rows, len(rows)) for name, rows in tables.items()}
    one, other = (
        Held(tmp_path).add_paths([saved(tmp_path / name, save_csv, records)]).everything()
        for name, records in (("a", tables), ("b", shuffled))
    )
    assert one == other


def test_namesakes_stay_apart(held):
    held.add({"staff.csv": "id,name,room\n1,Sam Carter,4\n2,Sam Carter,9\n3,Rita Osei,4"})
    assert held.pairs("staff.room", "id") == [("staff/1", 4), ("staff/2", 9), ("staff/3", 4)]
    assert held.called("Sam Carter") == ["Sam Carter", "Sam Carter"]


def test_a_column_that_numbers_each_files_rows_is_no_shared_key(held):
    held.add({
        "sales jan.csv": "id,product,units\n1,Lamp,2\n2,Desk,1\n3,Lamp,4",
        "sales feb.csv": "id,product,units\n1,Chair,7\n2,Lamp,3",
    })  # fmt: skip
    assert held.total("sales.units") == 17
    assert {key: kind.count for key, kind in held.kinds.items()} == {
        "sales": 5, "sales/sales jan": 3, "sales/sales feb": 2,
    }  # fmt: skip


def test_numbered_rows_stay_apart_though_the_same_names_head_each_file(held):
    held.add({
        "sales jan.csv": "No,Name,Amount\n1,Ada,20\n2,Ben,10\n3,Cleo,40",
        "sales feb.csv": "No,Name,Amount\n1,Ada,20\n2,Ben,30\n3,Cleo,50",
    })  # fmt: skip
    assert held.total("sales.Amount") == 170


def test_each_months_payroll_counts_but_a_copy_of_one_does_not(held):
    pay = "id,name,salary\n1,Ada,30\n2,Ben,20"
    held.add(dict.fromkeys(["pay jan.csv", "pay feb.csv", "pay jan (copy).csv"], pay))
    assert held.total("pay.salary") == 100


def test_two_snapshots_of_one_list_are_the_same_things(held):
    staff = "id,name,salary\n1,Ada,30\n2,Ben,20"
    held.add({"staff 2024-01-05.csv": staff, "staff 2024-02-09.csv": staff + "\n3,Cleo,25"})
    assert held.names(None) == ["Ada", "Ben", "Cleo"]


def test_what_recurs_from_month_to_month_counts_each_time(held):
    held.add({
        "bills jan.csv": "amount,payee\n900,rent\n30,phone\n52,food\n9,food",
        "bills feb.csv": "amount,payee\n900,rent\n30,phone\n70,food\n9,food",
    })  # fmt: skip
    assert held.total("bills.amount") == 2000


def test_statements_that_cover_the_same_days_count_them_once(held):
    rows = [f"2024-01-{day:02},Shop,{day}" for day in range(1, 21)]
    held.add({
        "bank 1.csv": "\n".join(["date,payee,amount", *rows[:12]]),
        "bank 2.csv": "\n".join(["date,payee,amount", *rows[9:]]),
    })  # fmt: skip
    assert held.total("bank.amount") == sum(range(1, 21))


def test_two_shops_may_each_make_the_same_sale(held):
    held.add({
        "till north.csv": "day,item,units\n2024-01-13,Mug,1\n2024-01-14,Pen,2\n2024-01-15,Pen,3",
        "till south.csv": "day,item,units\n2024-01-13,Mug,1\n2024-01-14,Cap,4\n2024-01-15,Mug,5",
    })  # fmt: skip
    assert held.total("till.units") == 16


def test_lists_of_ids_and_names_are_not_one_kind(held):
    held.add({"colours.csv": "id,name\n1,Red\n2,Blue", "sizes.csv": "id,name\n1,Small\n2,Large"})
    assert set(held.kinds) == {"colours", "sizes"}


def test_a_file_named_after_a_linked_table_adds_to_it(held):
    header = "batch_id,flavour,litres\n"
    held.add(
        {
            "batches.csv": f"{header}1,plum,40\n2,pear,25",
            "extra batches.csv": f"{header}3,quince,10",
            "tastings.csv": "batch_id,taster,mark\n1,Ola,7\n3,Ben,9",
        }
    )
    assert held.kinds["batches"].count == 3


def test_a_fact_keeps_every_source_and_goes_with_the_last(held):
    held.add({"teas.csv": "name,price\nAssam,4\nSencha,6", "teas copy.csv": "name,price\nSencha,6"})

    def origins():
        facts = [fact for fact in held.store.facts() if fact.object == 6]
        return {origin for found in held.store.origins(facts) for origin in found}

    copy, first = (str(held.folder / name) for name in ("teas copy.csv", "teas.csv"))
    assert origins() == {Origin(first, None, 3), Origin(copy, None, 2)}
    held.remove("teas.csv")
    assert origins() == {Origin(copy, None, 2)}
    held.remove("teas copy.csv")
    assert origins() == set()


def test_a_changed_file_replaces_what_it_gave_and_an_unchanged_one_does_nothing(held):
    held.add({"teas.csv": "name,price\nAssam,4\nSencha,6"})
    held.add({"teas.csv": "name,price\nAssam,5"})
    assert held.pairs("teas.price") == [("Assam", 5)]
    assert not held.add({"teas.csv": "name,price\nAssam,5"}).summary.changed


def test_a_failed_add_changes_nothing(held):
    before = held.add({"teas.csv": "name,price\nAssam,4\nSencha,6"}).everything()
    with pytest.raises(InputError):
        held.add({"cups.csv": "name,size\nMug,3"}, mapping='kinds.cups.name = "colour"')
    assert held.everything() == before
    assert len(held.store.sources()) == 1
    assert held.store.mapping() == ""


@pytest.mark.parametrize("seed", range(20))
def test_odd_tables_load_and_leave_a_consistent_memory(tmp_path, seed):
    chance = random.Random(seed)
    headers = "id name type from to relation source target parent_id tags_id key value # a.b 编号"
    tables = ["nodes", "edges", "tags", "tag_names", "data", "2024", "jan", "表", "thing", "_"]
    cells = [None, "", 0, 1, 2, 70, 2.5, True, "Ash", "ash", "Elm", "E1", "2024-01-13", ["Ash", 1]]
    for _ in range(15):
        sources = {}
        for number in range(chance.randint(1, 4)):
            own = chance.sample(headers.split(), chance.randint(1, 5))
            rows = range(chance.choice([0, 1, 3, 8]))
            pools = [chance.sample(cells, chance.randint(1, 5)) for _ in own]
            columns = [[chance.choice(pool) for _ in rows] for pool in pools]
            headless = chance.random() < 0.1
            sources[str(number)] = [
                Table(chance.choice(tables), own, columns, rows, None, headless)
            ]
        held = Held(tmp_path)
        ingest.add(held.store, sources)
        things = held.everything()["things"]
        assert len({thing.id for thing in things}) == len(things)
        assert all(thing.name and set(thing.kinds) <= held.kinds.keys() for thing in things)
        assert all(part.label for part in (*held.kinds.values(), *held.relations.values()))
        stated = list(held.store.facts())
        assert len(stated) == sum(relation.count for relation in held.relations.values())
        assert all(held.store.origins(stated))
