"""`ask` when no name matches: a choice is offered, and what is absent stays unknown."""

import json

import pytest

from askfacts import Memory

FURNITURE = [
    {"name": "Television", "price": 900, "colour": "grey", "notes": "hangs on a wall"},
    {"name": "Bicycle", "price": 350, "colour": "red", "notes": "folds to fit under a desk"},
    {
        "name": "Refrigerator",
        "price": 600,
        "colour": "white",
        "notes": "has an ice dispenser, and replaces the old Polar Chest",
    },
    {"name": "Telephone", "price": 80, "colour": "black", "notes": "has a dial"},
    {"name": "Oak Table", "price": 400, "colour": "brown", "notes": "extends for dinner parties"},
    {"name": "Lamp LX-20", "price": 45, "colour": "white", "notes": "dimmable, with a brass base"},
]


@pytest.fixture(scope="module")
def memory():
    with Memory() as memory:
        memory.add(FURNITURE, name="products")
        yield memory


def choices(answer):
    return [(each.reading, [item.value for item in each.answers]) for each in answer.alternatives]


@pytest.mark.parametrize(
    ("question", "choice"),
    [
        ("What is the price of the tv?", ("Television → price", [900])),
        ("What colour is the phone?", ("Telephone → colour", ["black"])),
        ("What is the price of the product that makes ice cubes?", ("Refrigerator → price", [600])),
    ],
)
def test_a_name_in_other_words_is_offered_and_not_answered(memory, question, choice):
    answer = memory.ask(question)
    assert (answer.status, answer.answers, choices(answer)) == ("ambiguous", [], [choice])
    assert answer.alternatives[0].confidence <= 0.5


def test_a_listed_synonym_is_answered(memory):
    assert memory.ask("What colour is the fridge?").values == ["white"]


@pytest.mark.parametrize(
    "question",
    [
        "What is the price of the piano?",
        "What is the price of the armchair?",
        "What colour is the motorcycle?",
        "What is the price of the Pine Bookcase?",
        "What is the price of Lamp LX-21?",
        "What is the price of the Polar Chest?",
        "How heavy is the tv?",
        "洗衣机的价格是多少？",
    ],
)
def test_what_is_absent_stays_unknown(memory, question):
    assert memory.ask(question).status == "unknown"


@pytest.mark.parametrize("reply", ["yes", "1", "the first one"])
def test_a_chat_takes_up_the_choice(memory, reply):
    chat = memory.chat()
    assert chat.ask("What is the price of the tv?").status == "ambiguous"
    chat = memory.chat(json.loads(json.dumps(chat.state())))
    assert chat.ask(reply).values == [900]
    assert chat.ask("What colour is it?").values == ["grey"]


def test_a_chat_does_not_build_on_a_guess_that_was_not_taken(memory):
    chat = memory.chat()
    chat.ask("What is the price of the tv?")
    assert chat.ask("What colour is it?").status != "answered"
