"""Follow-ups, through `Memory.chat()` and the commands."""

import io
import json
import sys
import tomllib
from pathlib import Path
from random import Random

import pytest

import askfacts.dialog
from askfacts import AskFactsError, Memory
from askfacts.cli.chatting import completions
from askfacts.text import Encoder

FILES = {
    "suppliers.csv": """\
supplier_id,name,country
1,Harbour Foods,Norway
2,Green Valley,Kenya
3,Alpine Dairy,Austria
""",
    "products.csv": """\
product_id,name,supplier_id,price,weight,colour
101,Smoked Salmon,1,24.5,300,pink
102,Pickled Herring,1,7,450,silver
103,Black Tea,2,4.25,100,brown
104,Mountain Cheese,3,16,800,yellow
105,Roast Coffee,2,11,250,brown
106,Fish Cakes,1,9,600,yellow
""",
    "orders.csv": """\
order_id,product_id,order_date,city
9001,101,1997-03-04,Paris
9002,103,1997-06-11,Paris
9003,103,1997-09-30,Lyon
9004,104,1998-01-15,Paris
""",
    "employees.csv": """\
employee_id,name,department,salary
71,Sam Carter,Legal,52000
72,Sam Carter,Sales,48000
73,Ann Lee,Sales,61000
""",
    "城市.csv": "城市,省份,人口\n杭州,浙江,1200\n宁波,浙江,950\n苏州,江苏,1280\n",
}
PRICE = "What is the price of Black Tea?"
SUPPLIER = "Who is the supplier of Black Tea?"
SUPPLIED = "Which products does Harbour Foods supply?"
SALARY = "What is the salary of Sam Carter?"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk")
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture(scope="module")
def memory(folder):
    with Memory() as memory:
        memory.add(folder)
        yield memory


def last(memory, *questions):
    chat = memory.chat()
    return [chat.ask(question) for question in questions][-1]


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        ([PRICE, "What is its weight?"], {100}),
        ([PRICE, "and the weight?"], {100}),
        ([SUPPLIER, "Which country is it in?"], {"Kenya"}),
        ([SUPPLIER, "Which country is that supplier in?", "What is the product's weight?"], {100}),
        ([SUPPLIER, "Which other products do they supply?"], {"Roast Coffee"}),
        ([PRICE, "what about Roast Coffee?"], {11}),
        ([PRICE, "And Fish Cakes?", "Which of the two has the higher price?"], {"Fish Cakes"}),
        ([PRICE, "And Fish Cakes?", "What is the weight of the other one?"], {100}),
        (["How many orders were there in 1997?", "and in 1998?"], {1}),
        (["How many orders were there in 1997?", "and the year after?"], {1}),
        (["How many orders went to Paris?", "and Lyon?"], {1}),
        (["How many products have a price over 10?", "and over 20?"], {1}),
        (["How many products have a price over 10?", "only the yellow ones"], {1}),
        (["How many products have a price over 20?", "which ones?"], {"Smoked Salmon"}),
        ([SUPPLIED, "Which of them has the lowest price?"], {"Pickled Herring"}),
        ([SUPPLIED, "how many is that?"], {3}),
        (["Which products are brown?", "What percentage of them have a price over 10?"], {50}),
        ([SUPPLIED, "What are their prices?"], {24.5, 7, 9}),
        ([SUPPLIED, "only the yellow ones"], {"Fish Cakes"}),
        ([SUPPLIED, "What is the price of the second one?"], {7}),
        (["Which product has the highest price?", "and the lowest?"], {"Black Tea"}),
        (["Which product has the highest price?", "and the second?"], {"Mountain Cheese"}),
        (["Which product has the highest price?", "and by weight?"], {"Mountain Cheese"}),
        (["What is the average price of the products?", "and the maximum?"], {24.5}),
        (["Which supplier has the most products?", "how many is that?"], {3}),
        ([SUPPLIED, "What is the salary of Ann Lee?"], {61000}),
        ([SUPPLIED, "New question: which product has the lowest price?"], {"Black Tea"}),
        ([PRICE, SUPPLIED, "Back to Black Tea: what is its weight?"], {100}),
        ([PRICE, SUPPLIED, "What is the weight of the product we started with?"], {100}),
        ([SUPPLIER, SALARY, "Which country is the supplier you mentioned in?"], {"Kenya"}),
        ([PRICE, "And Fish Cakes?", "what about the product I first asked about?"], {4.25}),
        ([PRICE, "What about Fish Cakes, what is its weight?"], {600}),
        ([SUPPLIED, "What is the weight of that product?", "no, I meant Fish Cakes"], {600}),
        (["How many orders went to Paris in 1997?", "and Lyon, in the same year?"], {1}),
        (["What is the order date of order 9004?", "How many orders were there that year?"], {1}),
        (["What is the colour of Black Tea?", "Is Roast Coffee one too?"], {True}),
        (["Is Black Tea pink?", "So what is it?"], {"brown"}),
        (["Which product has the highest weight?", "how high is it?"], {800}),
        (["Which product has the highest price?", "How about the lowest price?"], {"Black Tea"}),
        ([PRICE, "it is supplied by?"], {"Green Valley"}),
        ([SUPPLIER, "Does it have any products? Which ones?"], {"Black Tea", "Roast Coffee"}),
        (["What is the wingspan of Black Tea?", "and of Fish Cakes?", "its weight?"], {600}),
        (["杭州的人口是多少？", "苏州的人口是多少？", "最开始问的那个城市在哪个省份？"], {"浙江"}),
        (["杭州的人口是多少？", "苏州呢？"], {1280}),
        (["杭州的人口是多少？", "在哪个省份？"], {"浙江"}),
        (["浙江有哪些城市？", "其中哪个人口最多？"], {"杭州"}),
    ],
)
def test_a_follow_up_is_answered(memory, questions, expected):
    answer = last(memory, *questions)
    assert (answer.status, set(answer.values)) == ("answered", expected)


@pytest.mark.parametrize(
    "question",
    ["What is its price?", "Where was he born?", "what about Black Tea?", "它的人口是多少？"],
)
def test_with_nothing_to_refer_to_it_is_declined(memory, question):
    answer = last(memory, question)
    assert answer.status == "unknown"
    assert "cannot tell" in answer.reason


@pytest.mark.parametrize("aside", ["What is its wingspan?", "Will it snow on Mars?", "?", "thanks"])
def test_a_declined_turn_does_not_spoil_the_next(memory, aside):
    assert last(memory, PRICE, aside).status == "unknown"
    assert last(memory, PRICE, aside, "What is its weight?").values == [100]


def test_what_builds_on_a_declined_turn_is_not_answered_from_an_older_one(memory):
    assert (
        last(memory, SUPPLIED, "Which products have a wingspan over 3 metres?").status == "unknown"
    )
    assert (
        last(memory, SUPPLIED, "Which products have a wingspan over 3 metres?", "how many?").status
        == "unknown"
    )


@pytest.mark.parametrize(
    "questions",
    [
        [SUPPLIED, "Which of them has the widest wingspan?", "What is the weight of that product?"],
        [PRICE, "How many orders did it have that year?"],
        [PRICE, "What is the salary of the employee we started with?"],
        [PRICE, *[SUPPLIED, "And Green Valley?"] * 5, "the weight of the product we started with?"],
    ],
)
def test_what_was_never_said_or_is_forgotten_is_not_guessed(memory, questions):
    assert last(memory, *questions).status == "unknown"


def test_a_chat_on_a_wide_graph_encodes_only_the_labels_near_it(monkeypatch):
    encoded, encode = set(), Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda *given: encoded.update(given[1]) or encode(*given)
    )
    facts = [(f"part {at}", f"gauge {at}", f"dial {at}") for at in range(1000)]
    facts += [("Emma", "author", "Jane Austen"), ("Jane Austen", "birthplace", "Steventon")]
    with Memory() as memory:
        memory.add(facts, name="graph")
        encoded.clear()
        answer = last(memory, "Who is the author of Emma?", "What is her birthplace?")
    assert answer.values == ["Steventon"]
    assert "birthplace" in encoded
    assert sum(text.startswith("gauge ") for text in encoded) < 200


def test_an_unknown_name_is_not_swapped_in(memory):
    assert last(memory, PRICE, "what about Zorblax?").status == "unknown"


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["the one in Legal"], {52000}),
        (["Sales"], {48000}),
        (["the second one"], {48000}),
        (["1"], {52000}),
        (["both"], {52000, 48000}),
        (["not the one in Legal"], {48000}),
        (["the one in Legal", "and the other one?"], {48000}),
        (["what about Ann Lee?"], {61000}),
    ],
)
def test_a_reply_settles_an_ambiguous_answer(memory, replies, expected):
    assert last(memory, SALARY).status == "ambiguous"
    assert set(last(memory, SALARY, *replies).values) == expected


def test_a_pronoun_keeps_to_the_namesake_that_was_meant(memory):
    answer = last(memory, SALARY, "the one in Legal", "What is his department?")
    assert answer.values == ["Legal"]


def test_a_namesake_in_a_follow_up_is_offered_as_a_choice(memory):
    answer = last(memory, "What is the salary of Ann Lee?", "and Sam Carter?")
    assert answer.status == "ambiguous"
    assert {choice.answers[0].value for choice in answer.alternatives} == {52000, 48000}


def test_an_answer_says_what_it_was_about(memory):
    answer = last(memory, SUPPLIER, "Which country is it in?")
    assert answer.reading == "Green Valley → country"
    assert (answer.evidence[0].source, answer.evidence[0].row) == ("suppliers.csv", 3)
    assert (answer.focus[0].name, answer.focus[0].id) == ("Green Valley", "suppliers/2")
    assert sum(each.probability for each in answer.focus) == pytest.approx(1, abs=0.05)


def test_a_first_turn_is_answered_as_a_single_question_is(memory):
    for question in (PRICE, SALARY, "What is the wingspan of Black Tea?"):
        assert memory.chat().ask(question) == memory.ask(question)


def test_chats_are_separate_and_can_start_again(memory):
    chat = memory.chat()
    chat.ask(PRICE)
    assert memory.chat().ask("What is its weight?").status == "unknown"
    chat.new()
    assert chat.ask("What is its weight?").status == "unknown"


def test_any_conversation_carries_on_the_same_from_its_saved_state(memory):
    questions = [PRICE, SUPPLIER, SUPPLIED, SALARY, "Legal", "its weight?", "and Fish Cakes?", "?"]
    questions += [
        "how many?",
        "which of them is cheapest?",
        "only the yellow ones",
        "苏州呢",
        "yes",
    ]
    questions += ["no, I meant Fish Cakes", "the product we began with", "is Ann Lee one too?"]
    questions += ["the other one", "and the lowest?", "the last one", "what else?", "and", "其中"]
    random, chat, sizes = Random(0), memory.chat(), []
    for question in random.choices(questions, k=70):
        saved = json.dumps(chat.state())
        sizes.append(len(saved))
        assert memory.chat(json.loads(saved)).ask(question) == chat.ask(question)
    assert max(sizes) < 12_000


@pytest.mark.parametrize(
    "state", [[], {}, {"version": 1, "turns": [{"Path": []}], "things": {}}, {"version": 99}]
)
def test_a_state_that_is_no_state_is_refused(memory, state):
    with pytest.raises(AskFactsError, match="chat"):
        memory.chat(state)


def test_a_chat_follows_its_things_through_changes_to_the_memory(folder):
    with Memory() as memory:
        memory.add(folder / "products.csv", folder / "suppliers.csv")
        chat = memory.chat()
        chat.ask(PRICE)
        memory.add([{"name": "Biscuit", "age": 3}, {"name": "Pepper", "age": 11}], name="animals")
        assert chat.ask("What is its weight?").values == [100]
        memory.remove(folder / "products.csv")
        assert chat.ask("What is its weight?").status == "unknown"


def test_batches_and_eval_hold_a_conversation_within_a_line_only(cli, folder, tmp_path):
    cli("add", folder)
    lines = [{"turns": [PRICE, "What is its weight?"]}, {"turns": ["What is its weight?"]}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    first, second = cli("ask", "--batch", "in.jsonl").json
    assert first["turns"][1]["answers"] == [{"value": 100}]
    assert second["turns"][0]["status"] == "unknown"

    turns = [{"question": PRICE, "answers": 4.25}, {"question": "And Fish Cakes?", "answers": 9}]
    (tmp_path / "gold.jsonl").write_text(json.dumps({"turns": turns}))
    assert cli("eval", "gold.jsonl", "--json").json[0]["right"] == 2


def test_the_chat_command(cli, folder, monkeypatch):
    typed = [PRICE, "", "What is its weight?", "/why", "x" * 3000, "/new", "What is its weight?"]
    typed += ["/quit", SUPPLIER]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(typed).encode())))
    ran = cli("chat", "--from", folder)
    assert ran.status == 0
    assert ran.out.startswith("4.25\n")
    assert "Black Tea → weight → 100  (products.csv row 4)" in ran.out
    assert "about    Black Tea" in ran.out
    assert "shorten it" in ran.out
    assert ran.out.splitlines()[-1].startswith("I don't know")


def test_the_chat_command_needs_a_memory(cli):
    ran = cli("chat")
    assert ran.status == 1
    assert "askfacts.db" in ran.err


def test_a_bare_name_is_not_tested_against_an_earlier_answer(memory):
    turns = ["Who supplies Roast Coffee?", "which country are they in?", "what about Fish Cakes?"]
    assert last(memory, *turns).values in (["Harbour Foods"], ["Norway"])


def test_names_are_completed(memory):
    assert completions("price of black t", memory) == ["price of Black Tea"]
    assert completions("那杭", memory) == ["那杭州"]
    assert completions("price of jack", memory) == []
    assert completions("/w", memory) == ["/why"]
    assert completions("price of tea", memory) == []


def test_every_language_has_every_form_since_a_turn_may_mix_them():
    files = sorted(Path(askfacts.dialog.__file__).parent.glob("words/*.toml"))
    first, *others = (set(tomllib.loads(file.read_text("utf-8"))["forms"]) for file in files)
    assert others and all(forms == first for forms in others)
