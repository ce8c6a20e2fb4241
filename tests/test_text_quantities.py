from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfacts.text import convert, quantities, split

TODAY = date(2025, 6, 15)
seeded = settings(max_examples=200, derandomize=True, deadline=None)


def readings(text):
    """The readings that cover all of the text."""
    tokens = split(text)
    return [q for q in quantities(tokens, TODAY) if (q.start, q.end) == (0, len(tokens))]


def values(text):
    return [each.value for each in quantities(split(text), TODAY)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,200.5", 1200.5),
        ("1.200.000", 1_200_000),
        ("-3", -3),
        ("minus four", -4),
        (".5", 0.5),
        ("1.1 million", 1_100_000),
        ("10k", 10_000),
        ("$1.2bn", 1_200_000_000),
        ("２０％", 20),
        ("a dozen", 12),
        ("twenty-five", 25),
        ("one hundred and five", 105),
        ("two hundred thousand and ten", 200_010),
        ("half a million", 500_000),
        ("two and a half", 2.5),
        ("one point five million", 1_500_000),
        ("两", 2),
        ("十五", 15),
        ("一百零五", 105),
        ("一万五", 15_000),
        ("3万", 30_000),
        ("1.5亿", 150_000_000),
        ("两亿三千万", 230_000_000),
        ("十二点五", 12.5),
        ("百分之二十", 20),
        ("零下五", -5),
    ],
)
def test_numbers(text, value):
    reading = readings(text)[0]
    assert (reading.value, type(reading.value), reading.ordinal) == (value, type(value), False)


@pytest.mark.parametrize(
    ("text", "value"), [("second", 2), ("3rd", 3), ("twenty-first", 21), ("第二", 2), ("第10", 10)]
)
def test_ordinals(text, value):
    assert [(each.value, each.ordinal) for each in readings(text)] == [(value, True)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5-10", [5, 10]),
        ("ZT-220", [220]),
        ("between five and ten", [5, 10]),
        ("between one hundred and two hundred", [100, 200]),
        ("一共有哪一些百货", []),
        ("三四个", [3, 4]),
        ("someone often", []),
    ],
)
def test_what_is_not_one_number(text, expected):
    assert values(text) == expected


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("1997", "1997-01-01", "1998-01-01"),
        ("一九九七年", "1997-01-01", "1998-01-01"),
        ("December 1997", "1997-12-01", "1998-01-01"),
        ("1997年3月", "1997-03-01", "1997-04-01"),
        ("4th of March 1997", "1997-03-04", "1997-03-05"),
        ("一九九七年十二月三十一日", "1997-12-31", "1998-01-01"),
        ("Q2 1997", "1997-04-01", "1997-07-01"),
        ("last quarter of 1997", "1997-10-01", "1998-01-01"),
        ("1997年第三季度", "1997-07-01", "1997-10-01"),
        ("2020年下半年", "2020-07-01", "2021-01-01"),
        ("1990s", "1990-01-01", "2000-01-01"),
        ("90s", "1990-01-01", "2000-01-01"),
        ("nineties", "1990-01-01", "2000-01-01"),
        ("上世纪九十年代", "1990-01-01", "2000-01-01"),
        ("19th century", "1800-01-01", "1900-01-01"),
        ("last year", "2024-01-01", "2025-01-01"),
        ("去年3月", "2024-03-01", "2024-04-01"),
        ("上个月", "2025-05-01", "2025-06-01"),
        ("this week", "2025-06-09", "2025-06-16"),
        ("today", "2025-06-15", "2025-06-16"),
        ("past 3 months", "2025-03-15", "2025-06-16"),
    ],
)
def test_periods(text, start, end):
    assert [each.period for each in readings(text)] == [(start, end)]


def test_doubtful_spellings_give_each_reading():
    assert {each.period.start for each in readings("03/04/2024")} == {"2024-03-04", "2024-04-03"}
    assert [(each.value, each.unit) for each in readings("20%")] == [(20, "%"), (0.2, "fraction")]
    assert [each.value for each in readings("1997年")] == [1997]


def test_a_day_that_does_not_exist_is_no_date():
    assert readings("2023-02-31") == readings("February 30, 2023") == []


@pytest.mark.parametrize(
    ("text", "unit"),
    [("3 miles", "mi"), ("5千米", "km"), ("20°C", "°C"), ("$20", "USD"), ("5 in France", None)],
)
def test_units(text, unit):
    assert [each.unit for each in quantities(split(text))] == [unit]


def test_convert():
    assert convert(1.1, "km", "Metres") == 1100
    assert convert(212, "°F", "摄氏度") == 100
    assert convert(0, "celsius", "K") == 273.15
    assert convert(90, "minutes", "h") == 1.5
    assert convert(1, "lb", "g") == 453.59237
    assert convert(1, "kg", "m") is convert(1, "USD", "EUR") is None


@seeded
@given(
    st.dates(date(1000, 1, 1), date(2999, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%d/%m/%Y", "%Y年%m月%d日"]),
)
def test_any_day_reads_back(day, spelling):
    period = (day.isoformat(), (day + timedelta(1)).isoformat())
    assert period in [each.period for each in readings(day.strftime(spelling))]


def in_chinese(number):
    for size, word in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if number >= size:
            high, low = divmod(number, size)
            gap = "零" if 0 < low < size // 10 else ""
            return in_chinese(high) + word + gap + (in_chinese(low) if low else "")
    return "零一二三四五六七八九"[number]


@seeded
@given(st.integers(0, 10**12))
def test_any_number_reads_back(number):
    assert readings(f"{number:,}")[0].value == number
    assert readings(in_chinese(number))[0].value == number


PIECES = "0 1 12 1997 9999 . , - / $ % s e k half a and point hundred first last year ago century"
HAN = "一 零 十 百 万 亿 点 第 负 年 月 日 年代 世纪 上 半 季度 最近 前 ½ ² ٣"


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from([*PIECES.split(), *HAN.split(), " ", " "]), max_size=8))
def test_any_text_gives_sound_readings(pieces):
    tokens = split("".join(pieces))
    for each in quantities(tokens, TODAY):
        assert 0 <= each.start < each.end <= len(tokens)
        assert each.value is not None or each.period.start < each.period.end
