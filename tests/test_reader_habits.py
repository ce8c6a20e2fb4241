"""Tables as people keep them: units left unsaid, flags, split dates and a file for each place."""

import pytest

from askfacts import Memory

FILES = {
    "regatta/cup final.csv": """\
name,division,age,passed,penalties,duration,rebate pct,leg 1,leg 2
Ada Byron,1st,31,yes,0,95,0.1,7,12
Bo Chen,2nd,44,no,2,130,0.25,9,15
Cy Young,2nd,27,yes,0,88,0.3,4,19
Di Ray,3rd,52,no,1,160,0.05,6,11
Ed Fox,1st,36,yes,3,110,0.15,8,17
""",
    "water/meter.csv": "year,month,litres,fee\n"
    + "".join(
        f"{year},{month},{(year - 2018) * 100 + month},{month}.25\n"
        for year in (2019, 2020, 2021)
        for month in range(1, 13)
    ),
    "gauges/skarvik.csv": "day,rain,wind\n2024-01-01,3.5,12.5\n2024-01-02,0.5,9.5\n",
    "gauges/vantry.csv": "day,rain,wind\n2024-01-01,1.5,15.5\n2024-01-02,2.5,19.5\n",
    "hives/hives.csv": """\
name,breed,weight (kg),price ($),survived
Amber Hill,Buckfast,31.5,210,yes
Lime Walk,Buckfast,40,180,no
Quarry Top,Carniolan,35.5,250,yes
Long Meadow,Carniolan,20,150,no
Heather Bank,Carniolan,24,199,yes
""",
    "wallet/statement.csv": """\
date,payee,category,paid out,paid in,balance
2024-03-01,Oakum Homes,Housing,700,,1300
2024-03-03,Pellam Market,Food,40,,1260
2024-03-09,Brill Cycles,Repairs,25,,1235
2024-03-12,Corner Larder,Food,15,,1220
2024-03-20,Pellam Market,Food,30,,1190
2024-03-28,Dunlin Works,Wages,,900,2090
""",
    "works/工厂.csv": "工厂,省份,工人数,是否ISO9001\n青山厂,浙江,60,是\n白河厂,浙江,85,否\n"
    "东岭厂,福建,40,是\n南湾厂,福建,120,否\n",
    "lives/painters.csv": "name,birth year,style\nIlse Marr,1871,naive\nOtto Venn,1902,cubist\n",
    "summit/table2.csv": "name,delegates\nFrance,12\nKenya,7\nPeru,3\nJapan,9\nNorway,4\n",
}


@pytest.fixture(scope="module")
def memories(tmp_path_factory):
    root, memories = tmp_path_factory.mktemp("habits"), {}
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, "utf-8")
    for folder in root.iterdir():
        memories[folder.name] = Memory()
        memories[folder.name].add(folder)
    return memories


@pytest.mark.parametrize(
    ("folder", "question", "expected"),
    [
        ("regatta", "Who failed?", ["Bo Chen", "Di Ray"]),
        ("regatta", "Who did not pass?", ["Bo Chen", "Di Ray"]),
        ("regatta", "Who is in the third division?", ["Di Ray"]),
        ("regatta", "Who has a duration over two hours?", ["Bo Chen", "Di Ray"]),
        ("regatta", "Who has a rebate over 20%?", ["Bo Chen", "Cy Young"]),
        ("regatta", "Who has no penalties?", ["Ada Byron", "Cy Young"]),
        ("regatta", "What is the leg 2 of Cy Young?", [19]),
        ("regatta", "Who has the most penalties?", ["Ed Fox"]),
        ("water", "litres in July 2020", [207]),
        ("water", "2021年3月的 litres 是多少？", [303]),
        ("water", "total litres from 2019 through 2021", [7434]),
        ("gauges", "What was the wind at Vantry on 2 January 2024?", [19.5]),
        ("gauges", "What is the total rain?", [8]),
        ("hives", "Did all Buckfast hives survive?", [False]),
        ("hives", "Do all hives cost more than 100?", [True]),
        ("hives", "Did any Buckfast hive survive?", [True]),
        ("regatta", "Who isn't in the 1st or 2nd division?", ["Di Ray"]),
        ("wallet", "How much went on food in March?", [85]),
        ("wallet", "What was the balance on 9 March?", [1235]),
        ("wallet", "Apart from housing, which category has the highest total paid out?", ["Food"]),
        ("wallet", "total paid out, not counting Oakum Homes", [110]),
        ("hives", "Other than Quarry Top, which hive has the highest price?", ["Amber Hill"]),
        ("works", "除了南湾厂，哪个工厂的工人数最多？", ["白河厂"]),
        ("works", "工人数60以上（不含60）的工厂有几个？", [2]),
        ("works", "工人数60以上（含60）的工厂有几个？", [3]),
        ("summit", "How many countries are there?", [5]),
    ],
)
def test_it_is_read_as_its_owner_means(memories, folder, question, expected):
    assert sorted(memories[folder].ask(question).values) == expected


@pytest.mark.parametrize(
    ("folder", "question"),
    [
        ("regatta", "age of zyzzyva"),
        ("lives", "Where was Ilse Marr born?"),
        ("regatta", "Who has a duration under 2 km?"),
        ("hives", "What is the price of Amber Hill in euros?"),
        ("hives", "Which hives cost twice as much as Long Meadow?"),
        ("hives", "top 40% of hives by price"),
        ("hives", "What is the rank of Amber Hill by price?"),
        ("hives", "What is the price of three Amber Hills?"),
        ("hives", "Which hive's weight increased the most?"),
    ],
)
def test_what_cannot_be_placed_is_declined(memories, folder, question):
    assert memories[folder].ask(question).status == "unknown"


@pytest.mark.parametrize(
    ("folder", "question", "expected"),
    [
        ("regatta", "What percentage of people passed?", 60),
        ("regatta", "What fraction of the 2nd division passed?", 0.5),
        ("regatta", "What percent of those who passed are in the 1st division?", 200 / 3),
        ("hives", "survival rate of Buckfast hives", 50),
        ("regatta", "What is the rebate percentage of Bo Chen?", 0.25),
        ("hives", "What share of the hives are Buckfast?", 40),
        ("hives", "Buckfast 品种占多少比例？", 40),
        ("hives", "How much cheaper is Lime Walk than Quarry Top, in percent?", 28),
        ("hives", "How many times heavier is Lime Walk than Long Meadow?", 2),
        ("gauges", "What was the wind at Vantry the day before 2024-01-03?", 19.5),
        ("hives", "What is the weight of Amber Hill in grams?", 31_500),
        ("hives", "What is the total weight in tonnes?", 0.151),
        ("hives", "What is the weight of Amber Hill in kilos?", 31.5),
    ],
)
def test_shares_and_other_units_are_worked_out(memories, folder, question, expected):
    answer = memories[folder].ask(question)
    assert answer.values == [pytest.approx(expected)] and answer.evidence


def test_the_best_of_each_group_is_named(memories):
    answer = memories["hives"].ask("Which hive has the highest weight for each breed?")
    assert sorted(answer.rows) == [["Lime Walk", "Buckfast", 40], ["Quarry Top", "Carniolan", 35.5]]


def test_a_chat_stays_on_a_nameless_row_and_moves_between_files(memories):
    chat = memories["gauges"].chat()
    turns = [
        "What was the wind at Vantry on 2 January 2024?",
        "and the rain?",
        "what about Skarvik",
    ]
    assert [chat.ask(turn).values for turn in turns] == [[19.5], [2.5], [0.5]]


def test_how_much_is_no_count_of_rows(memories):
    chat = memories["wallet"].chat()
    assert chat.ask("Who was the payee on 9 March?").values == ["Brill Cycles"]
    assert chat.ask("how much?").values in ([25], [])


def test_the_cheapest_one_is_among_those_just_listed(memories):
    chat = memories["hives"].chat()
    assert chat.ask("list the Buckfast hives").values
    assert chat.ask("cheapest one?").values == ["Lime Walk"]


def test_those_are_not_an_older_list_when_the_last_was_declined(memories):
    chat = memories["regatta"].chat()
    assert chat.ask("Who is in the first division?").values
    assert chat.ask("Which of the friends of Bo Chen are left-handed?").status == "unknown"
    assert chat.ask("Which of those is the oldest?").status != "answered"
