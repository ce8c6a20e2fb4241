"""Delimited text and workbooks, as people save them."""

import csv
import gzip
import io
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts.facts import InputError
from askfacts.formats import Triple, read, walk
from askfacts.ingest.cells import type_column

CLEAN = "name,city,price\nZoë,Köln,1249.5\nBo,Lyon,39.9\nCy,Oslo,7\n"
MEANT = {"name": ["Zoë", "Bo", "Cy"], "city": ["Köln", "Lyon", "Oslo"], "price": [1249.5, 39.9, 7]}


def saved(folder, text, name="stock.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def meaning(table):
    pairs = zip(table.headers, table.columns, strict=True)
    return {h: type_column(h, cells, decimal=table.decimal).values for h, cells in pairs}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Stock list\nExported,2024-01-31\n\n" + CLEAN,
        "Stock list, March, draft\n" + CLEAN,
        "# made by, and for, the shop\n" + CLEAN,
        CLEAN + "Total,,1296.4\n",
        CLEAN + "\nAll prices include tax\n",
        CLEAN + "Source: the till\n",
        CLEAN.replace("Bo,", "name,city,price\nBo,"),
        CLEAN.replace("Zoë,", "----,----,----\nZoë,"),
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_other_ways_of_saving_mean_the_same(tmp_path, text):
    (table,) = read(saved(tmp_path, text))
    assert meaning(table) == MEANT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "cp1252"),
        (CLEAN, "utf-16"),
        (CLEAN, "utf-16-be"),
        ("姓名,部门\n张三,销售\n", "gb18030"),
        ("姓名,部門\n張三,銷售\n", "big5"),
    ],
)
def test_encodings(tmp_path, text, encoding):
    assert read(saved(tmp_path, text, encoding=encoding)) == read(saved(tmp_path, text))


def test_a_stated_encoding_wins_or_names_the_line(tmp_path):
    path = saved(tmp_path, "name\nИван\n", encoding="cp1251")
    assert read(path, "cp1251")[0].columns == [["Иван"]]
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        read(path, "utf-8")


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    (table,) = read(saved(tmp_path, 'Stock\n\nname,n\n"two\nlines",1\n\nb,2\nc,3,4\nd,5\n'))
    assert list(table.rows) == [4, 6, 8]
    assert [row for row, _ in table.skipped] == [1, 7]


def test_sparse_rows_and_a_company_called_total_are_data(tmp_path):
    (table,) = read(saved(tmp_path, "name,city,staff\nShell,London,9\nTotal,Paris,8\nAcme,,\n"))
    assert table.columns[0] == ["Shell", "Total", "Acme"]


@pytest.mark.parametrize(
    ("text", "headless"),
    [
        ("1,Ada,4.5\n2,Ben,3\n", True),
        ("Ada\tmanages\tBen\nBen\tmanages\tCy\n", True),
        ("Ada,Ben\nBen,Cy\nCy,Di\n", True),
        ("author,birthplace\nAda,Oslo\nBen,Lima\n", False),
        ("region,2019,2020\nNorth,5,7\nSouth,6,8\n", False),
    ],
)
def test_a_missing_header_is_noticed(tmp_path, text, headless):
    (table,) = read(saved(tmp_path, text))
    assert (table.headless, table.rows[0]) == (headless, 1 if headless else 2)


@pytest.mark.parametrize(
    ("top", "headers"),
    [
        ("name,a,b\n,kg,m\n", ["name", "a (kg)", "b (m)"]),
        ("name,sales,\n,north,south\n", ["name", "sales north", "sales south"]),
        ("name,a,a\n", ["name", "a", "a 2"]),
        (",a,b\n", ["column 1", "a", "b"]),
        ("a,b\n", ["column 1", "a", "b"]),
    ],
)
def test_unusual_headers(tmp_path, top, headers):
    (table,) = read(saved(tmp_path, top + "x,1,2\ny,3,4\nz,5,6\n"))
    assert (table.headers, table.columns[0]) == (headers, ["x", "y", "z"])


def test_tables_one_below_another(tmp_path):
    first, second = read(saved(tmp_path, CLEAN + "\nshop,staff\nNorth,4\nSouth,5\n"))
    assert meaning(first) == MEANT
    assert meaning(second) == {"shop": ["North", "South"], "staff": [4, 5]}


def test_the_file_settles_or_doubts_a_decimal_mark(tmp_path):
    (table,) = read(saved(tmp_path, "name;price;stock\na;1,5;1.200\nb;2,5;7\n"))
    assert meaning(table)["stock"] == [1200, 7]
    assert read(saved(tmp_path, "name;stock\na;1.200\nb;7\n"))[0].decimal == "either"


@pytest.mark.parametrize("last", ["", "\nCy,3\n"])
def test_an_unclosed_quote_is_refused_at_its_line(tmp_path, last):
    with pytest.raises(InputError, match=r"stock\.csv line 3"):
        read(saved(tmp_path, 'name,n\nAda,1\n"Bo,2' + last))


def test_tab_separated_triples_keep_their_quotes(tmp_path):
    path = tmp_path / "facts.tsv.gz"
    path.write_bytes(gzip.compress(b'Head\tRelation\tTail\n"a\tr\t"b" c\nd\tr\t\n'))
    (graph,) = read(path)
    assert graph.triples == [Triple('"a', "r", '"b" c', 2)]
    assert [row for row, _ in graph.skipped] == [3]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.text('ab,;"\n 文', min_size=1).map("x{}".format), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_reads_back(tmp_path_factory, texts, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "name"), *enumerate(texts)])
    (table,) = read(saved(tmp_path_factory.mktemp("csv"), text.getvalue()))
    assert table.columns[1] == texts


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Staff, 2024"])
    sheet.append([])
    sheet.append(["team", "name", "extension", "share", "hired"])
    sheet.append(["Sales", "Ada", 230, 0.07, date(2020, 3, 4)])
    sheet.append([None, "Ben", 114, 0.5, date(2021, 5, 6)])
    sheet.merge_cells("A4:A5")
    for row in (4, 5):
        sheet.cell(row, 3).number_format, sheet.cell(row, 4).number_format = "0000", "0%"
    book.create_sheet("Read me").append(["Ask Ada before changing this"])
    teams = book.create_sheet("Teams")
    teams.append(["name", "size"])
    teams.append(["Sales", "=1+1"])
    book.save(tmp_path / "staff.xlsx")
    staff, teams = read(tmp_path / "staff.xlsx")
    assert (staff.name, staff.sheet, list(staff.rows), teams.name) == (
        "staff",
        "Sheet",
        [4, 5],
        "Teams",
    )
    assert meaning(staff) == {
        "team": ["Sales", "Sales"],
        "name": ["Ada", "Ben"],
        "extension": ["0230", "0114"],
        "share": [7, 50],
        "hired": ["2020-03-04", "2021-05-06"],
    }
    assert "no saved value" in teams.skipped[0][1]


def test_stray_files_in_a_folder_are_listed(tmp_path):
    (tmp_path / "more").mkdir()
    wanted = [saved(tmp_path, CLEAN, "more/b.txt"), saved(tmp_path, CLEAN)]
    strays = {"README.txt": "a, b\nc, d\n", "idea.txt": "One, two.\nThree\nFour and five\n"}
    strays |= {"logo.png": "x", ".hidden.csv": CLEAN, "empty.csv": "", "old.xls": "x"}
    for name, text in strays.items():
        saved(tmp_path, text, name)
    files, skipped = walk([tmp_path, wanted[0]])
    assert files == wanted
    assert {path.name for path, reason in skipped if reason} == strays.keys()
    with pytest.raises(InputError, match="no such file"):
        walk([tmp_path / "absent"])
