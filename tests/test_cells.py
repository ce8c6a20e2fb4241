from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts.facts import InputError, ValueType
from askfacts.formats import Literal
from askfacts.ingest.cells import type_column, type_literal

XSD = "http://www.w3.org/2001/XMLSchema#"
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize(
    ("header", "cells", "values", "unit"),
    [
        ("price", ["1.249,50", "39,90", "1.200", ""], [1249.5, 39.9, 1200, None], None),
        ("月薪（元）", ["18,500", "9,800"], [18500, 9800], "元"),
        ("mass", ["1.008", "20.271"], [1.008, 20.271], None),
        ("sum", ["1 200", "1'300", "12,34,567", "−4", "１２"], [1200, 1300, 1234567, -4, 12], None),
        ("sum", ["$1.2M", "($5)", "-$3,000.50"], [1_200_000, -5, -3000.5], "$"),
        ("产值", ["3万元", "1.5亿元"], [30_000, 150_000_000], "元"),
        ("growth", ["12%", "3.5 %"], [12, 3.5], "%"),
        ("weight", ["12 kg", "3kg", "4"], [12, 3, 4], "kg"),
        ("weight_kg", ["1", "NA", "unknown", r"\N", "2e3"], [1, None, None, None, 2000], "kg"),
        ("age", ["4", "5", "6", "about 7"], [4, 5, 6, "about 7"], None),
        ("goals", ["0", "1", "1"], [0, 1, 1], None),
        ("price", [1.234, "2,5", "3,75", 18.0, float("nan")], [1.234, 2.5, 3.75, 18, None], None),
    ],
)
def test_numbers(header, cells, values, unit):
    typed = type_column(header, cells)
    assert (typed.type, typed.values, typed.unit) == (ValueType.NUMBER, values, unit)
    assert typed.undecided is None


@pytest.mark.parametrize(
    "cells",
    [
        ["0230", "114", "117"],
        ["+442071234567", "+15551234567"],
        ["1234567890123456789012", "5"],
        ["NA", "US", "DE"],
        ["Na", "K", "Null", "None", "unknown"],
        ["5 kg", "300 ml"],
        ["5 kg", "300 g", "7"],
        ["1E5", "2310009E13"],
        ["$5", "€5"],
        ["1980s", "1990s"],
        ["12A", "14B"],
        ["10²", "10³"],
        ["1.2.10", "1.3.11"],
        ["2009-10", "2010-11"],
        ["F", "F"],
        ["1984", "Dune", "Emma", "Ulysses"],
        ["Paris, France", "Lyon, France", "Rome, Italy"],
        ["Smith, John", "Jones, Mary", "Acme, Inc."],
    ],
)
def test_text_stays_as_it_is(cells):
    typed = type_column("item", cells)
    assert (typed.type, typed.values) == (ValueType.TEXT, cells)


def test_gaps_and_invisible_differences_in_text():
    cells = ["Oak\u00a0shelf ", "NULL", "NA", "n/a", " ", "Cafe\u0301"]
    assert type_column("item", cells).values == ["Oak shelf", None, None, None, None, "Café"]


@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        ("1996-07-04 00:00:00.000", "1996-07-04"),
        ("2024-03-04T10:30:00+08:00", "2024-03-04T10:30:00"),
        ("2019/3/4", "2019-03-04"),
        ("2019年3月4日 下午3:05", "2019-03-04T15:05:00"),
        ("二〇一九年十二月二十一日", "2019-12-21"),
        ("2019年3月", "2019-03"),
        ("Monday, March 4th, 2019 12:05 AM", "2019-03-04T00:05:00"),
        ("4-Mar-19", "2019-03-04"),
        ("Sept. 2019", "2019-09"),
        ("02.03.2024", "2024-03-02"),
        ("20240131", "2024-01-31"),
        ("45322", "2024-01-31"),
    ],
)
def test_dates(cell, iso):
    typed = type_column("start date", [cell])
    assert (typed.type, typed.values) == (ValueType.DATE, [iso])


def test_one_date_settles_its_column():
    assert type_column("due", ["03/04/2024", "13/04/2024"]).values[0] == "2024-04-03"
    assert type_column("due", ["03/04/2024", "04/13/2024"]).values[0] == "2024-03-04"


@pytest.mark.parametrize("others", [["05/05/2024"], ["13/04/2024", "04/13/2024"]])
def test_undecided_dates_name_the_setting(others):
    cells = ["03/04/2024", *others]
    typed = type_column("due", cells)
    assert '"due"' in typed.undecided and 'date_order = "dmy"' in typed.undecided
    assert typed.values[0] == "03/04/2024"
    settled = type_column("due", cells, date_order="mdy")
    assert (settled.values[0], settled.undecided) == ("2024-03-04", None)


def test_undecided_decimals_name_the_setting():
    assert "decimal" in type_column("price", ["1.250", "7"], decimal="either").undecided
    assert type_column("price", ["1.250", "7"], decimal=",").values == [1250, 7]
    with pytest.raises(InputError, match="decimal"):
        type_column("price", ["1"], decimal=";")


@pytest.mark.parametrize(
    "cells",
    [["1", "0", ""], ["Yes", "no", "n/a"], ["是", "否", "未知"], [True, False, None], [1, 0, None]],
)
def test_flags(cells):
    typed = type_column("organic", cells)
    assert (typed.type, typed.values) == (ValueType.BOOLEAN, [True, False, None])


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("tags", ["a; b", "c", ""], [["a", "b"], "c", None]),
        (
            "genre",
            ["War, Drama", "Drama, War", "Drama"],
            [["War", "Drama"], ["Drama", "War"], "Drama"],
        ),
        ("主演", ["甲、乙", "乙、丙、丁"], [["甲", "乙"], ["乙", "丙", "丁"]]),
        ("shell", ["[2, 1]", "[]"], [[2, 1], None]),
        ("cast", ["['A, Jr.', 'B']"], [["A, Jr.", "B"]]),
        ("size", [["2", "3"], "4", []], [[2, 3], 4, None]),
    ],
)
def test_lists(header, cells, values):
    assert type_column(header, cells).values == values


def test_codes_that_are_mostly_digits_are_text():
    assert type_column("zip code", ["94040", "10001", "M5V 2L7"]).type is ValueType.TEXT


def test_a_declared_type_wins():
    assert type_column("x", ["0230", "7"], "number").values == [230, 7]
    assert type_column("tags", [12, "a;b"], "text").values == ["12", "a;b"]
    assert type_column("x", ["1997"], "date").type is ValueType.DATE


@pytest.mark.parametrize(
    ("text", "datatype", "expected"),
    [
        ("+42", "integer", (ValueType.NUMBER, 42)),
        ("1.5E2", "double", (ValueType.NUMBER, 150)),
        ("INF", "double", (ValueType.TEXT, "INF")),
        ("1", "boolean", (ValueType.BOOLEAN, True)),
        ("1952-03-11T00:00:00Z", "dateTime", (ValueType.DATE, "1952-03-11")),
        ("1952-03-11+01:00", "date", (ValueType.DATE, "1952-03-11")),
        ("+1952-00-00T00:00:00Z", "dateTime", (ValueType.DATE, "1952")),
        ("1952", "gYear", (ValueType.DATE, "1952")),
        ("42", "string", (ValueType.TEXT, "42")),
    ],
)
def test_literals(text, datatype, expected):
    assert type_literal(Literal(text, XSD + datatype)) == expected


@quick
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_formatted_amounts_read_back(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert type_column("price", cells).values == [cent / 100 for cent in cents]


@quick
@given(
    st.lists(st.dates(date(1000, 1, 1))),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_formatted_dates_read_back(days, spelling):
    days = [*days, date(2024, 1, 31)]
    typed = type_column("due", [day.strftime(spelling) for day in days])
    assert typed.values == [day.isoformat() for day in days]


@quick
@given(
    st.lists(
        st.text("0123456789.,-/:;[]()$%e '年万²", max_size=12)
        | st.floats()
        | st.integers()
        | st.none()
    )
)
def test_any_cells_give_one_value_each(cells):
    assert len(type_column("dates", cells).values) == len(cells)


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("amount", ["300.00 DR", "2,500.00 CR"], [-300, 2500]),
        ("amount", ["300.00", "25.00 CR"], [300, -25]),
        ("rent", [" $ 1,200.00 ", " $ -   ", "$ (3.00)"], [1200, 0, -3]),
        ("people", ["67,750[2]", "1,284*", "9†"], [67750, 1284, 9]),
        ("weight", ["5 kg", "300 g", "1.2 kg"], [5, 0.3, 1.2]),
        ("stay", ["1 day", "2 days", "3 days", "1 week"], [1, 2, 3, 7]),
        ("zip", ['="02134"', "'00501", '="10001"'], ["02134", "00501", "10001"]),
        ("version", ["1.10", "1.1"], ["1.10", "1.1"]),
        ("price per room", ["120.50", "99.00"], [120.5, 99]),
        ("姓名", ["张 三", "李\u3000四", "王小五"], ["张三", "李四", "王小五"]),
        ("date of birth", ["14/03/55", "01/12/05"], ["1955-03-14", "2005-12-01"]),
        ("due", ["14/03/45"], ["2045-03-14"]),
        ("played", ["27-Jan-68"], ["1968-01-27"]),
        ("month", ["Jan-24", "févr. 2024"], ["2024-01", "2024-02"]),
        ("出生年月", [1990.03, 1985.1], ["1990-03", "1985-10"]),
        ("created at", ["1706659200", "45322.5"], ["2024-01-31", "2024-01-31T12:00:00"]),
        (
            "hired",
            [-86400000, 478742400000, 1706659200000],
            ["1969-12-31", "1985-03-04", "2024-01-31"],
        ),
        ("budget", [54 * 10**9, 432 * 10**9], [54 * 10**9, 432 * 10**9]),
        ("delivered", ["45353", "45322", "45285"], ["2024-03-02", "2024-01-31", "2023-12-25"]),
        ("delivered", ["45353", "45322", "12000"], [45353, 45322, 12000]),
        ("sales to date", ["45322", "31000"], [45322, 31000]),
        ("month", ["45322", "31000"], [45322, 31000]),
    ],
)
def test_what_spreadsheets_and_statements_write(header, cells, values):
    assert type_column(header, cells).values == values


def test_a_point_before_a_needless_zero_may_group_thousands():
    assert "decimal" in type_column("stock", ["1.200", "950"]).undecided
    assert type_column("mass", ["1.200", "950.000"]).values == [1.2, 950]
