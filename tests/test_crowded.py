"""Questions to a memory in which nearly every word is some thing's name."""

from random import Random

import pytest

from askfacts import Memory
from askfacts.index import crowd, find_mentions
from askfacts.store import SqliteStore
from askfacts.text import Encoder, split, text_of
from askfacts.text.language import word_set

FILMS = [
    ("Harbour Lights", "director", "Odile Varga"),
    ("Harbour Lights", "genre", "comedy"),
    ("Salt Road", "director", "Odile Varga"),
    ("Salt Road", "genre", "drama"),
    ("Winter", "director", "Tomas Okonkwo"),
    ("Winter", "genre", "comedy"),
    ("Odile Varga", "birthplace", "Szeged"),
]
TITLES = ["The Director", "Director", "Film", "The Film", "Films", "Directed", "Born", "Comedy"]
TITLES += ["Harbour", "Lights", "Varga", "of Harbour", *["Winter"] * 40]


def songs(titles):
    """Each has a few of 400 relations, so that the schema is wide."""
    chance = Random(0)
    for number, title in enumerate(titles):
        yield f"s{number}", "label", title
        for gauge in chance.sample(range(400), 6):
            yield f"s{number}", f"gauge {gauge}", f"s{chance.randrange(len(titles))}"


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr(crowd, "MANY_THINGS", 50)


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    words = sorted(word.title() for word in word_set("function_words") if word.isascii())
    with Memory(tmp_path_factory.mktemp("crowded") / "all.db") as memory:
        memory.add([*FILMS, *songs([*TITLES, *words])], name="graph")
        yield memory


@pytest.fixture(scope="module")
def named(memory):
    """The words typed for each mention, and the ids of its things."""
    encoder = Encoder()

    def named(question):
        tokens = split(question)
        return {
            text_of(tokens[m.start : m.end]): {t.id for t in store.things(m.things).values()}
            for m in find_mentions(store, tokens, encoder)
        }

    with SqliteStore(memory.path) as store:
        yield named


@pytest.mark.parametrize("name", ["Harbour Lights", "harbour lights"])
def test_wording_and_parts_of_a_name_name_nothing(named, name):
    assert named(f"Who is the director of {name}?") == {name: {"Harbour Lights"}}


def test_a_plain_word_names_only_what_stands_near(named):
    assert named("Which comedy films did Odile Varga direct?") == {
        "comedy": {"comedy"},
        "Odile Varga": {"Odile Varga"},
    }


def test_every_bearer_of_the_name_is_kept(named):
    assert len(named("Who is the director of Winter?")["Winter"]) == 41


@pytest.mark.parametrize("typed", ["Okonkwo", "Tomas Okonkwa", "okonkwo"])
def test_a_part_or_a_slip_still_finds_a_name(named, typed):
    assert named(f"which films did {typed} direct in 2013")[typed] == {"Tomas Okonkwo"}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who is the director of the film Harbour Lights?", "Odile Varga"),
        ("Who is the director of Winter?", "Tomas Okonkwo"),
        ("What is the birthplace of the director of Salt Road?", "Szeged"),
        ("Who is the director of The Director?", None),
    ],
)
def test_answers(memory, question, expected):
    assert memory.ask(question).values == [expected] * bool(expected)


def test_a_new_link_brings_a_name_near_at_once(tmp_path):
    words = sorted(word.title() for word in word_set("function_words") if word.isascii())
    tokens, encoder = split("Which horror films did Odile Varga direct?"), Encoder()
    with Memory(tmp_path / "live.db") as memory:
        memory.add([*FILMS, *songs(["Horror", *words])], name="graph")
        with SqliteStore(memory.path) as store:
            assert [m.name for m in find_mentions(store, tokens, encoder)] == ["Odile Varga"]
            memory.add(facts=[("Salt Road", "genre", "s0")])
            found = find_mentions(store, tokens, encoder)
            assert [m.name for m in found] == ["Horror", "Odile Varga"]


def test_a_long_table_is_not_crowded(tmp_path):
    with Memory(tmp_path / "long.db") as memory:
        memory.add([*FILMS, *songs([f"Part {n}" for n in range(100)])], name="graph")
    with SqliteStore(tmp_path / "long.db") as store:
        assert not crowd.is_crowded(store)
