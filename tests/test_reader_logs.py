"""Tables of rows with no names, and of times, which the reader was not trained on."""

import random

import pytest

from askfacts import Memory
from askfacts.text.clocks import read_clocks, spell_clock

HARVEST = """\
date,picker,crop,field,weight_kg
2024-05-03,Nuala,Rhubarb,North,12
2024-05-19,Osei,Rhubarb,South,20
2024-05-28,Nuala,Broad beans,South,7
2024-06-02,Osei,Broad beans,North,9
2024-06-11,Nuala,Rhubarb,North,15
2024-06-20,Nuala,Gooseberries,South,31
2024-07-04,Osei,Gooseberries,South,26
2024-07-15,Nuala,Gooseberries,North,18
"""
REELS = """\
title,player(s),length,starts
Swallow Tail,"Una, Piet",2:05,7:30 PM
Silver Spear,Piet,3:40,7:45 PM
Banshee,"Piet, Una, Kofi",4:32,8:00 PM
Wise Maid,"Kofi, Una",2:58,11:15 AM
"""
FAMILY = [
    ("Ada", "father", "Bram"),
    ("Bram", "father", "Cato"),
    ("Bram", "mother", "Dora"),
    ("Eli", "father", "Bram"),
    ("Ada", "mother", "Fern"),
    ("Eli", "mother", "Fern"),
]


def memory_of(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    memory = Memory()
    memory.add(folder / name)
    return memory


@pytest.fixture(scope="module")
def harvest(tmp_path_factory):
    with memory_of(tmp_path_factory.mktemp("logs"), "harvest.csv", HARVEST) as memory:
        yield memory


@pytest.fixture(scope="module")
def reels(tmp_path_factory):
    with memory_of(tmp_path_factory.mktemp("logs"), "tunes.csv", REELS) as memory:
        yield memory


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What was the total weight in June?", [55]),
        ("total weight from 11 to 20 June", [46]),
        ("7月的总重量是多少？", [44]),
        ("What is the median weight?", [16.5]),
        ("Which month had the highest total weight?", ["2024-06"]),
        ("Who picked more in total, Nuala or Osei?", ["Nuala"]),
        ("Did Nuala pick more weight than Osei in June?", [True]),
        ("How much more weight was picked in June than in May?", [16]),
    ],
)
def test_a_log_is_summed_and_compared(harvest, question, expected):
    answer = harvest.ask(question)
    assert (answer.status, answer.values) == ("answered", expected)
    assert answer.evidence


def test_a_month_without_its_year_is_declined_once_it_occurs_twice(tmp_path):
    text = HARVEST + "2025-06-09,Osei,Rhubarb,North,40\n"
    with memory_of(tmp_path, "harvest.csv", text) as memory:
        assert memory.ask("What was the total weight in June?").status != "answered"
        assert memory.ask("What was the total weight in June 2025?").values == [40]


def test_a_statistic_that_no_plan_gives_is_declined(harvest):
    assert harvest.ask("What is the standard deviation of the weight?").status != "answered"


def test_rows_with_no_name_are_shown_whole(harvest):
    answer = harvest.ask("list the harvests with a weight over 30")
    assert answer.rows == [["2024-06-20", "Nuala", "Gooseberries", "South", 31]]


def test_a_written_plan_groups_by_month(harvest):
    plan = [{"all": "harvest"}, {"group": "date", "by": "month"}, {"table": [[], {"count": []}]}]
    answer = harvest.run(plan)
    assert answer.rows == [["2024-05", 3], ["2024-06", 3], ["2024-07", 2]]
    assert answer.evidence


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is the length of Banshee?", {"4:32"}),
        ("Which tunes are shorter than 3 minutes?", {"Swallow Tail", "Wise Maid"}),
        ("Which tunes have a length over 4:30?", {"Banshee"}),
        ("What is the total length of the tunes?", {"13:15"}),
        ("Which tunes start before 1pm?", {"Wise Maid"}),
        ("Which tunes does Kofi play?", {"Banshee", "Wise Maid"}),
    ],
)
def test_times_are_compared_and_written_as_they_were(reels, question, expected):
    answer = reels.ask(question)
    assert (answer.status, set(answer.values)) == ("answered", expected)


def test_the_reading_names_the_unit_that_a_number_is_in(tmp_path):
    with memory_of(
        tmp_path, "trails.csv", "name,length\nFox,900 m\nElk,2 km\nOwl,750 m\n"
    ) as memory:
        answer = memory.ask("What is the length of Elk?")
    assert (answer.values, answer.reading) == ([2000], "Elk → length, in m")


def test_a_time_is_cited_and_exported_as_a_time(reels, tmp_path):
    reels.export(tmp_path / "all.jsonl")
    with Memory() as copy:
        copy.add(tmp_path / "all.jsonl")
        answer = copy.ask("What is the length of Banshee?")
    assert [fact.object for fact in answer.evidence] == ["4:32"]


@pytest.mark.parametrize(
    "form",
    ["{h}:{m:02}", "{h:02}:{m:02}", "{h}:{m:02}:{s:02}", "{h}:{m:02}.{s:02}", "{t}:{m:02} {half}"],
)
def test_any_column_of_times_is_written_back_as_it_was_read(form):
    draw = random.Random(form)
    texts = {
        form.format(h=h, m=draw.randrange(60), s=draw.randrange(60), t=h % 12 or 12, half=half)
        for h in [*range(24)] * 5
        for half in ["AM" if h < 12 else "PM"]
    }
    counts, pattern = read_clocks(texts)
    assert {text: spell_clock(count, pattern) for text, count in counts.items()} == {
        text: text for text in texts
    }


def test_a_relative_two_links_away_is_found_and_sex_is_not_guessed():
    with Memory() as memory:
        memory.add(FAMILY, name="family")
        assert memory.ask("Who is Ada's paternal grandmother?").values == ["Dora"]
        assert memory.ask("Who are Bram's daughters?").status != "answered"


def test_a_chinese_label_is_found_by_its_sound():
    rows = [{"姓名": "林岚", "邮箱": "lan@x.example"}, {"姓名": "高远", "邮箱": "yuan@x.example"}]
    with Memory() as memory:
        memory.add(rows, name="通讯录")
        assert memory.ask("高远的油箱是什么？").status != "answered"  # a word of its own
        assert memory.ask("高远的邮香是什么？").values == ["yuan@x.example"]


BUSES = """\
stop,routes,walk,rank
Quay,"4, 12",1.2 km (0.7 mi),3
Mill,4,0.4 km (0.2 mi),1
Green,7,10.5 km (6.5 mi),2
Ford,12,9.0 km (5.6 mi),4
Kirk,9,2.0 km (1.2 mi),5
Weir,"4, 7, 9",3.0 km (1.9 mi),6
Holt,15,4.0 km (2.5 mi),7
Lees,16,5.0 km (3.1 mi),8
"""


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which stops are on route 4?", {"Quay", "Mill", "Weir"}),
        ("Which stop has the longest walk?", {"Green"}),
        ("Which stop has the worst rank?", {"Lees"}),
    ],
)
def test_numbers_in_lists_with_conversions_and_as_places(tmp_path, question, expected):
    with memory_of(tmp_path, "stops.csv", BUSES) as memory:
        assert set(memory.ask(question).values) == expected


def test_asking_whether_anyone_remembers_asks_for_the_value():
    rows = [{"书名": "远山", "作者": "林岚"}, {"书名": "近水", "作者": "高远"}]
    with Memory() as memory:
        memory.add(rows, name="藏书")
        assert memory.ask("《近水》的作者还有人记得吗？", min_confidence=0).values == ["高远"]
