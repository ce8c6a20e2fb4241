"""`teach`, and the shapes and bounds that corrections are made of."""

import json
import zlib
from random import Random

import pytest

from askfacts import AskFactsError, Memory
from askfacts.examples.keeping import CORRECTIONS
from askfacts.examples.variations import roundest
from askfacts.store import SqliteStore


@pytest.fixture
def memory(shop, tmp_path):
    with Memory(tmp_path / "askfacts.db") as opened:
        opened.add(shop)
        yield opened


def test_a_correction_holds_at_once_for_other_things_and_other_programs(memory, cli):
    assert memory.ask("What's the damage for Roast Coffee?").status == "unknown"
    taught = cli("teach", "What's the damage for Black Tea?", "4.25", "--json").json
    assert taught == [{"wording": "What's the damage for …?", "reading": "Black Tea → price"}]
    answer = memory.ask("what's the damage for roast coffee")
    assert answer.values == [11] and answer.evidence[0].source == "products.csv"
    assert memory.ask("What's the damage for Roast Coffee in 2031?").status == "unknown"
    assert memory.ask("What's the damage for Green Valley?").status == "unknown"


def test_numbers_and_values_are_gaps_too(memory):
    memory.teach("products under 10", ["Pickled Herring", "Black Tea"])
    assert sorted(memory.ask("products under 12").values)[-1] == "Roast Coffee"
    memory.teach("our people in Kenya", "Green Valley")
    assert memory.ask("our people in Norway").values == ["Harbour Foods"]


def test_a_later_correction_replaces_an_earlier_one(memory):
    memory.teach("source of Black Tea", "Green Valley")
    memory.teach("source of Black Tea", "Kenya")
    assert memory.ask("source of Mountain Cheese").values == ["Austria"]


def test_it_can_be_taught_to_decline_until_the_data_has_more(memory):
    assert memory.ask("price of Black Tea").status == "answered"
    assert memory.teach("price of Black Tea", None).reading is None
    assert memory.ask("price of Roast Coffee").status == "unknown"
    memory.teach("which shelf is Black Tea on", None)
    memory.add(facts=[("Black Tea", "shelf", "B4")])
    assert memory.ask("which shelf is Black Tea on").values == ["B4"]
    assert "taught" in memory.ask("price of Roast Coffee").reason


def test_a_decline_follows_its_table_and_yields_to_a_new_one(memory, tmp_path):
    for question in ("price of Black Tea", "how many drivers are there"):
        memory.teach(question, None)
    (tmp_path / "spring.csv").write_text("product_id,name,supplier_id,price\n201,Wild Garlic,3,6\n")
    memory.add(tmp_path / "spring.csv")
    memory.add([{"name": "Ada Byron"}, {"name": "Bo Chen"}], name="drivers")
    assert "taught" in memory.ask("price of Wild Garlic").reason
    assert memory.ask("how many drivers are there").values == [2]


def test_a_correction_follows_its_table_when_a_like_file_comes_and_goes(memory, tmp_path):
    memory.teach("damage for Black Tea", 4.25)
    (tmp_path / "spring.csv").write_text("product_id,name,supplier_id,price\n201,Wild Garlic,3,6\n")
    memory.add(tmp_path / "spring.csv")
    assert memory.ask("damage for Wild Garlic").values == [6]
    memory.teach("outlay on Wild Garlic", 6)
    memory.remove(tmp_path / "spring.csv")
    assert memory.ask("outlay on Roast Coffee").values == [11]


def lengths(folder, table, names, first=0):
    rows = [f"{at},{name},{12 + at}\n" for at, name in enumerate(names, first)]
    (path := folder / f"{table}.csv").write_text("id,name,length\n" + "".join(rows))
    return path


@pytest.mark.parametrize("how", ["teach", "learn"])
def test_a_wording_passes_only_to_a_table_that_shares_a_row(tmp_path, how):
    boats = ["Gull", "Tern", "Skua", "Petrel"]
    pairs = [(f"How much berth does {boat} need?", [12 + at]) for at, boat in enumerate(boats)]
    with Memory(tmp_path / "askfacts.db") as memory:
        memory.add(lengths(tmp_path, "boats", boats))
        memory.teach(*pairs[0]) if how == "teach" else memory.learn_questions(pairs)
        memory.remove("boats.csv")
        memory.add(lengths(tmp_path, "rivers", ["Nile", "Rhine", "Volga"]))
        assert memory.ask("How much berth does Nile need?").status == "unknown"
        memory.add(lengths(tmp_path, "vessels", [*boats, "Puffin"]))
        assert memory.ask("How much berth does Puffin need?").values == [16]


def test_a_correction_stays_with_the_last_file_of_a_joined_table(tmp_path):
    with Memory(tmp_path / "askfacts.db") as memory:
        memory.add(lengths(tmp_path, "boats north", [f"Gull {n}" for n in range(40)]))
        memory.add(lengths(tmp_path, "boats south", ["Tern", "Skua"], first=40))
        memory.teach("How much berth does Tern need?", 52)
        memory.remove("boats north.csv")
        assert memory.ask("How much berth does Skua need?").values == [53]


def test_a_correction_as_format_2_stored_it_follows_by_headers(tmp_path):
    with Memory(tmp_path / "askfacts.db") as memory:
        memory.add(lengths(tmp_path, "boats north", ["Gull", "Tern"]))
        memory.teach("How much berth does Gull need?", 12)
        with SqliteStore(memory.path) as store:
            ((key, packed),) = store.kept(CORRECTIONS).items()
            old = [1, json.loads(zlib.decompress(packed))[1][:6]]
            store.put(CORRECTIONS, {key: zlib.compress(json.dumps(old).encode())})
        memory.add(lengths(tmp_path, "boats south", ["Skua", "Petrel"], first=2))
        assert memory.ask("How much berth does Skua need?").values == [14]


def test_a_namesake_is_still_offered_as_a_choice(memory, shop):
    memory.teach("damage for Black Tea", 4.25)
    with (shop / "products.csv").open("a") as file:
        file.write("106,Roast Coffee,3,13\n")
    memory.add(shop)
    answer = memory.ask("damage for Roast Coffee")
    assert sorted(choice.answers[0].value for choice in answer.alternatives) == [11, 13]


def test_a_path_that_comes_back_can_be_taught_to_leave_out_its_start():
    films = {"Dune Sea": ("Ana Ruiz", "Bo Lind"), "Red Fen": ("Cy Webb", "Di Park")}
    facts = [(film, "director", pair[0]) for film, pair in films.items()]
    facts += [(film, "writer", name) for film, pair in films.items() for name in pair]
    with Memory() as memory:
        memory.add(facts, name="films")
        memory.teach("who scribbles for Ana Ruiz", "Bo Lind")
        assert memory.ask("who scribbles for Cy Webb").values == ["Di Park"]


def test_answers_that_no_plan_gives_are_refused_and_nothing_is_kept(memory, cli):
    with pytest.raises(AskFactsError, match="no way to read that question"):
        memory.teach("who makes Black Tea", "Acme")
    assert cli("teach", "who makes Black Tea").status == 2
    assert memory.reset_learning() == []
    with pytest.raises(AskFactsError, match="give one of questions, facts, clicks"):
        memory.reset_learning("everything")


def test_an_inferred_bound_is_round_and_strictly_between():
    assert roundest(149_779, 151_968) == 150_000
    random = Random(0)
    for _ in range(500):
        low, high = sorted(random.uniform(-1, 1) * 10 ** random.randint(-4, 9) for _ in range(2))
        assert low < roundest(low, high) < high
