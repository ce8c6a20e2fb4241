"""Statements, reports and local spreadsheets: tables laid out for people to read."""

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles.cell_style import StyleArray

from askfacts.facts import InputError
from askfacts.formats import read
from askfacts.ingest.cells import type_column

FRUIT = {"name": ["Red apple", "Pear", "Leek"], "price": [1.5, 2, 3]}
SALES = {"region": ["N", "N", "S", "S"], "item": ["a", "b", "a", "b"], "sold": [10, 20, 5, 7]}


def tables(folder, text, name="t.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return read(folder / name)


def meaning(table):
    pairs = zip(table.headers, table.columns, strict=True)
    return {h: type_column(h, cells, decimal=table.decimal).values for h, cells in pairs}


@pytest.mark.parametrize(
    "text",
    [
        "name,price\nRed apple,1.5\nPear,2\nLeek,3\n" + ending
        for ending in (
            ",6.5",
            "Total fruit,6.5",
            "Total,6.5\nAverage,2.17\nMax,3\nMin,1.5",
            "1) Provisional, and rounded\n[a] See annex",
            "\x1a",
        )
    ]
    + [
        "name,price\nTotal,6.5\nRed apple,1.5\nPear,2\nLeek,3",
        "name,price\nRed apple,1.5\nPage 1 of 2,\nname,price\nPear,2\nLeek,3\nPage 2 of 2,",
        "# name,price\nRed apple,1.5\nPear,2\nLeek,3",
        '"name,price"\n"Red apple,1.5"\n"Pear,2"\n"Leek,3"',
        "name,price;;\nRed apple,1.5;;\nPear,2;;\nLeek,3;;",
        "name        price\nRed apple   1.5\nPear        2\nLeek        3",
        " name | price\n------+------\n Red apple | 1.5\n Pear | 2\n Leek | 3\n(3 rows)",
    ],
)
def test_layouts_of_one_table(tmp_path, text):
    assert list(map(meaning, tables(tmp_path, text))) == [FRUIT]


@pytest.mark.parametrize(
    "body",
    [
        "N,a,10\n,b,20\nN Total,,30\nS,a,5\n,b,7\nS Total,,12\nGrand Total,,42",
        "N,a,10\nN,b,20\nN,Total,30\nS,a,5\nS,b,7\nS,Total,12",
        "N,a,10\n〃,b,20\nS,a,5\n同上,b,7\n合  计,4项,42\n制表人：小王,审核人：老李,日期：今天",
    ],
)
def test_grouped_reports(tmp_path, body):
    (table,) = tables(tmp_path, "region,item,sold\n" + body)
    assert meaning(table) == SALES
    assert len(table.rows) + len(table.skipped) == len(body.splitlines())


@pytest.mark.parametrize("last", ["Total,200", "Total Recall,119", "Max,380", "Note 10,599", ",9"])
def test_rows_that_only_look_like_totals_or_notes_are_data(tmp_path, last):
    (table,) = tables(tmp_path, f"name,worth\nShell,380\nBP,240\nEni,90\n{last}\n")
    assert (len(table.rows), table.skipped) == (4, [])


def test_total_as_a_category_is_data(tmp_path):
    (table,) = tables(tmp_path, "year,sex,born\n2021,Total,5\n2022,Total,6\n2023,Total,8\n")
    assert (len(table.rows), table.skipped) == (3, [])


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.integers(1, 10**7), min_size=2, max_size=4), min_size=1, max_size=4))
def test_subtotals_never_change_a_sum(tmp_path_factory, groups):
    def line(label, cents):
        return f"{label};{cents / 100:,.2f} €".translate(str.maketrans(",.", ".,"))

    lines = ["name;amount"]
    for group, amounts in enumerate(groups):
        lines += [line(f"item {group}{n}", cents) for n, cents in enumerate(amounts)]
        lines.append(line(f"Total shop {group}", sum(amounts)))
    (table,) = tables(tmp_path_factory.mktemp("report"), "\n".join(lines))
    assert meaning(table)["amount"] == [cents / 100 for amounts in groups for cents in amounts]


def test_a_european_statement(tmp_path):
    text = (
        '"Konto:";"DE12 3456";\n\n"Von:";"01.01.2024";\n"Bis:";"31.03.2024";\n\n'
        "Tag;Empfänger;Betrag;Gebucht\n2. März 2024;Müller;2.500,- €;WAHR\n"
        "03.01.24;Strom;-1.200 €;FALSCH\n14.02.24;Post;#NV;WAHR\nSumme;;1.300,00 €;\n"
    )
    (table,) = tables(tmp_path, text, encoding="cp1252")
    assert meaning(table) == {
        "Tag": ["2024-03-02", "2024-01-03", "2024-02-14"],
        "Empfänger": ["Müller", "Strom", "Post"],
        "Betrag": [2500, -1200, None],
        "Gebucht": [True, False, True],
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,price\nCafé,€5\nTea,€3\n", "cp1252"),
        ("name,note\nAda,it’s fine\nBen,ok\n", "cp1252"),
        ("id,city\n1,台北\n2,高雄\n", "big5"),
        ("id,city\n1,北京\n2,上海\n", "gbk"),
    ],
)
def test_short_files_in_old_encodings(tmp_path, text, encoding):
    assert tables(tmp_path, text, encoding=encoding) == tables(tmp_path, text)


@pytest.mark.parametrize(
    ("top", "headers"),
    [
        (
            "shop,2023,,2024,\n,H1,,H1,\n,n,m,n,m",
            ["shop", "2023 H1 n", "2023 H1 m", "2024 H1 n", "2024 H1 m"],
        ),
        ("pupil,1,2,3,4", ["pupil", "1", "2", "3", "4"]),
        ("姓 名,a,b,c,d\nWho?,How old?,How tall?,Why?,When?", ["姓名", "a", "b", "c", "d"]),
    ],
)
def test_headers(tmp_path, top, headers):
    (table,) = tables(tmp_path, top + "\nx,5,6,7,8\ny,6,7,8,9\nz,7,8,9,5\n")
    assert (table.headers, table.columns[0]) == (headers, ["x", "y", "z"])


def test_a_blank_corner_above_rows_with_gaps(tmp_path):
    text = ",port,yard\nAda,Oslo,\nBen,Lima,\nCy,Rome,East\nDi,Bonn,West\nEd,Graz,Old\n"
    (table,) = tables(tmp_path, text)
    assert (table.headers, table.rows[0]) == (["column 1", "port", "yard"], 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("price\n1,5\n2,25\n3\n", {"price": [1.5, 2.25, 3]}),
        ("name\nNg, Ben\nLi, Ada\nCher\n", {"name": ["Ng, Ben", "Li, Ada", "Cher"]}),
        (
            "name,Ada,Ben\nage,36,41\ncity,Oslo,Lima\n",
            {"name": ["Ada", "Ben"], "age": [36, 41], "city": ["Oslo", "Lima"]},
        ),
        (
            "name,art,law\nAda,36,41\nBen,absent,ill\nCy,5,6\n",
            {"name": ["Ada", "Ben", "Cy"], "art": [36, "absent", 5], "law": [41, "ill", 6]},
        ),
        (
            "1::Up (2009)::a|b\n2::Us::b\n3::It::a\n",
            {
                "column 1": [1, 2, 3],
                "column 2": ["Up (2009)", "Us", "It"],
                "column 3": [["a", "b"], "b", "a"],
            },
        ),
    ],
)
def test_other_shapes(tmp_path, text, expected):
    assert list(map(meaning, tables(tmp_path, text))) == [expected]


def test_several_tables_in_one_grid(tmp_path):
    shops = {"shop": ["North", "South"], "staff": [4, 5]}
    beside = "name,price,,shop,staff\nRed apple,1.5,,North,4\nPear,2,,South,5\nLeek,3,,,\n"
    assert list(map(meaning, tables(tmp_path, beside))) == [FRUIT, shops]
    first, second = tables(
        tmp_path, "name,team\nAda,Sales\nBen,Lab\n\nShops\nshop,staff\nNorth,4\nSouth,5\n"
    )
    assert (list(first.rows), second.name, meaning(second)) == ([2, 3], "Shops", shops)
    assert len(tables(tmp_path, "name,price,,shop,staff\na,1,,North,4\nb,2,,South,5\n")) == 1


def workbook(folder, rows, merged=(), formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for name, style in formats:
        if isinstance(style, int):
            book.active[name]._style = StyleArray([0, 0, 0, style, 0, 0, 0, 0, 0])
        else:
            book.active[name].number_format = style
    book.save(folder / "t.xlsx")
    return meaning(read(folder / "t.xlsx")[0])


def test_merged_cells(tmp_path):
    rows = [
        ["order", "item", None, "total"],
        [None, "name", "colour", None],
        ["A1", "cup", "red", 30],
        [None, "jug", "blue", None],
        ["A2", "pot", "red", 5],
    ]
    assert workbook(tmp_path, rows, ["A1:A2", "B1:C1", "D1:D2", "A3:A4", "D3:D4"]) == {
        "order": ["A1", "A1", "A2"],
        "item name": ["cup", "jug", "pot"],
        "item colour": ["red", "blue", "red"],
        "total": [30, None, 5],
    }


def test_cell_formats(tmp_path):
    rows = [["姓名", "入职", "转正", "paid", "worked"], ["a_x000D_b", 45322, 45323, 45323, 1.5]]
    formats = [("B2", 31), ("C2", 57), ("D2", "mmm-yy"), ("E2", "[h]:mm")]
    values = [cells[0] for cells in workbook(tmp_path, rows, formats=formats).values()]
    assert values == ["a\rb", "2024-01-31", "2024-02", "2024-02", 36 * 3600]


def test_a_web_page_saved_as_csv_is_refused(tmp_path):
    with pytest.raises(InputError, match="web page"):
        tables(tmp_path, "<!DOCTYPE html>\n<p>Sign in, please</p>\n")


CELLS = ["", "", "name", "Ada", "1", "2", "3", "1,5", "2024", "Total", "合计", "Max", "# x", "---"]
CELLS += ["Note: x", "〃", "kg", "2024-01-31", "Page 1", "9" * 400]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=12))
def test_any_grid_gives_whole_tables_and_accounts_for_its_rows(tmp_path_factory, rows):
    text = "sep=;\n" + "\n".join(map(";".join, [["x", "y"], *rows]))
    found = tables(tmp_path_factory.mktemp("grid"), text)
    for table in found:
        assert len(set(table.headers)) == len(table.columns)
        assert {len(values) for values in meaning(table).values()} == {len(table.rows)}
    if not any(None in table.rows for table in found):  # a table on its side has no row numbers
        cited = {row for t in found for row in (*t.rows, *dict(t.skipped))}
        unlisted = [n for n, row in enumerate(rows, 2) if any(row) and n not in cited]
        assert len(unlisted) <= 3 * len(found)  # the rows of each header
