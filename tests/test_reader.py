"""The shipped reader, on a collection that it was not trained on."""

import random

import pytest

from askfacts import Memory

FILES = {
    "beekeepers.csv": """\
keeper_id,first name,last name,village,joined,mentor_id
1,Ines,Falk,Oakby,2009-04-02,
2,Tomas,Reed,Oakby,2015-06-20,1
3,Mina,Solberg,Thornwick,2018-03-11,1
4,Paul,Adeyemi,Thornwick,2021-09-30,2
5,Paul,Adeyemi,Elmstead,2022-01-15,3
""",
    "hives.csv": """\
hive_id,name,keeper_id,breed,frames,weight_kg,price
11,Amber Hill,1,Carniolan,10,41.5,220
12,Long Meadow,1,Buckfast,12,55,310
13,Heather Bank,2,Carniolan,8,32,180
14,Mill Pond,3,Italian,10,47,260
15,Quarry Top,3,Buckfast,14,61,340
16,Lime Walk,3,Carniolan,9,38,195
17,Orchard End,4,Italian,11,50,275
""",
}


@pytest.fixture(scope="module")
def apiary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apiary")
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    with Memory() as memory:
        memory.add(folder)
        yield memory


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What breed is Mill Pond?", {"Italian"}),
        ("how much does quarry top cost", {340}),
        ("Which hives are Buckfast?", {"Long Meadow", "Quarry Top"}),
        ("Which village is the keeper of Heather Bank in?", {"Oakby"}),
        ("Who is Tomas Reed's mentor?", {"Ines Falk"}),
        ("Which Carniolan hives cost less than 200?", {"Heather Bank", "Lime Walk"}),
        ("Which hives have more than 20 frames?", set()),
        ("How many hives does Mina Solberg have?", {3}),
        ("Who joined before 2016?", {"Ines Falk", "Tomas Reed"}),
        ("What is the total weight of the Italian hives?", {97}),
        ("Which hive is the heaviest?", {"Quarry Top"}),
        ("Which beekeeper has the most hives?", {"Mina Solberg"}),
        ("Which is cheaper, Amber Hill or Lime Walk?", {"Lime Walk"}),
        ("Which hives have the same breed as Mill Pond?", {"Orchard End"}),
        ("Is Amber Hill heavier than Long Meadow?", {False}),
        ("Could you tell me the price of Heahter Bank, please?", {180}),
        ("Long Meadow 的价格是多少？", {310}),
        ("Lime Walk 有多重？", {38}),
    ],
)
def test_it_answers_and_cites(apiary, question, expected):
    answer = apiary.ask(question)
    assert (answer.status, set(answer.values)) == ("answered", expected)
    assert answer.evidence or not expected


def test_several_attributes_make_a_table(apiary):
    answer = apiary.ask("What are the breed and price of Amber Hill?")
    assert answer.rows == [["Carniolan", 220]]


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("What is Ines Falk's phone number?", "phone"),
        ("What is the price of Willow Green?", "Willow Green"),
        ("Which Carniolan hives were insured?", "insured"),
        ("What is the capital of Peru?", "Peru"),
        ("Ines Falk 的工资是多少？", "工资"),
    ],
)
def test_it_declines_and_names_what_it_could_not_place(apiary, question, word):
    answer = apiary.ask(question)
    assert (answer.status, answer.answers) == ("unknown", [])
    assert word in answer.reason


def test_namesakes_are_offered_as_a_choice(apiary):
    answer = apiary.ask("What is Paul Adeyemi's village?")
    assert answer.status == "ambiguous"
    offered = {choice.answers[0].value for choice in answer.alternatives}
    assert offered == {"Thornwick", "Elmstead"}


def test_any_heap_of_words_gets_an_answer_or_a_reason(apiary):
    words = " ".join(FILES.values()).replace(",", " ").split()
    words += ["most", "not", "or", "than", "average", "per", "how many", "的", "最", "?", '"', "\0"]
    draw = random.Random(0)
    for _ in range(150):
        answer = apiary.ask(" ".join(draw.choices(words, k=draw.randint(1, 12))), min_confidence=0)
        assert answer.reason if answer.status == "unknown" else 0 <= answer.confidence <= 1


def test_a_question_after_a_yes_or_no_one_wants_the_things(apiary):
    answer = apiary.ask("Are there any hives under 200? Which ones?", min_confidence=0)
    assert set(answer.values) == {"Heather Bank", "Lime Walk"}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who is Bo Lind's tutor?", {"Cy Marsh"}),
        ("Whose tutor is Bo Lind?", {"Al Reyes"}),
        ("Who is Al Reyes's tutor's tutor?", {"Cy Marsh"}),
        ("Is Bo Lind the tutor of Al Reyes?", {True}),
        ("Is Al Reyes the tutor of Bo Lind?", {False}),
        ("周平的师傅是谁？", {"吴山"}),
        ("周平是谁的师傅？", {"郑河"}),
        ("郑河的师傅的师傅是谁？", {"吴山"}),
        ("周平是不是吴山的师傅？", {False}),
    ],
)
def test_a_possessive_settles_which_way_a_link_runs(question, expected):
    pupils = [("Al Reyes", "tutor", "Bo Lind"), ("Bo Lind", "tutor", "Cy Marsh")]
    apprentices = [("郑河", "师傅", "周平"), ("周平", "师傅", "吴山")]
    with Memory() as memory:
        memory.add(pupils + apprentices, name="teaching")
        assert set(memory.ask(question, min_confidence=0).values) == expected


def test_a_schema_of_many_relations_is_read_like_a_small_one():
    draw = random.Random(0)
    facts = [
        (f"item {draw.randrange(300)}", f"field {letters}", f"item {draw.randrange(300)}")
        for letters in ("".join(draw.choices("bcdfgkmpvz", k=5)) for _ in range(600))
    ]
    facts += [("Salt Roads", "publisher", "Heron Press"), ("Heron Press", "city", "Leeds")]
    with Memory() as memory:
        memory.add(facts, name="catalogue")
        assert len(memory.schema().relations) > 500
        assert memory.ask("Which city is the publisher of Salt Roads in?").values == ["Leeds"]


def test_rows_that_repeat_a_name_from_year_to_year_are_answered_by_that_name():
    rows = [
        {"name": name, "year": year, "cylinders": cylinders, "weight": weight + year % 10}
        for name, cylinders, weight in [("Lark", 4, 900), ("Bison", 8, 1800), ("Otter", 6, 1200)]
        for year in (2001, 2002, 2003)
    ]
    with Memory() as memory:
        memory.add(rows, name="vans")
        assert memory.ask("Which van is the heaviest?", min_confidence=0).values == ["Bison"]
        answer = memory.ask("Which vans don't have 4 cylinders?")
        assert "Lark" not in answer.values


def test_a_typed_thing_with_no_label_is_an_answer_as_it_is():
    facts = [(book, "type", "novel") for book in ("Salt Roads", "Low Water")]
    facts += [(press, "type", "firm") for press in ("Heron Press", "Tern Books")]
    facts += [("Salt Roads", "publisher", "Heron Press"), ("Low Water", "publisher", "Tern Books")]
    with Memory() as memory:
        memory.add(facts, name="catalogue")
        assert memory.ask("Who is the publisher of Salt Roads?").values == ["Heron Press"]


@pytest.mark.parametrize(("degree", "expected"), [("most", "Kiln"), ("least", "Lathe")])
def test_what_happens_most_often_has_the_shortest_interval(degree, expected):
    days = {"Press": 30, "Kiln": 7, "Lathe": 90}
    rows = [{"machine": name, "service every (days)": gap} for name, gap in days.items()]
    with Memory() as memory:
        memory.add(rows, name="machines")
        assert memory.ask(f"Which machine needs a service {degree} often?").values == [expected]
