import json
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import polars
import pytest

import askfacts
from askfacts import AskFactsError, Memory
from askfacts.answer import Answer, Citation, Item
from askfacts.evaluation import judge
from askfacts.facts import InputError, StoreError

PETS = {"name": ["Biscuit", "Pepper"], "age": [3, 11]}
PRICE = "What is the price of Black Tea?"


@pytest.fixture
def memory(shop):
    with Memory() as memory:
        memory.add(shop)
        yield memory


def facts_of(memory, name):
    (profile,) = memory.show(name)
    return {fact.relation: fact.object for fact in profile.facts if fact.subject == profile.name}


def names_in(memory):
    return [source.name for source in memory.sources()]


def test_the_package_exports_what_it_lists():
    assert [getattr(askfacts, name).__name__ for name in dir(askfacts)] == askfacts.__all__


def test_adding_a_folder_links_its_tables_and_lists_stray_files(shop):
    (shop / "logo.png").write_bytes(b"\x89PNG")
    summary = Memory().add(shop)
    assert (summary.things, summary.facts, summary.changed) == (8, 29, True)
    assert summary.links == {"products.supplier_id": "suppliers"}
    assert [skip.source for skip in summary.skipped] == [str(shop / "logo.png")]


def test_a_file_is_one_source_however_its_path_is_spelt(memory, shop, monkeypatch):
    monkeypatch.chdir(shop)
    (shop.parent / "products.csv").symlink_to(shop / "products.csv")
    assert not memory.add("../shop/products.csv").changed
    assert not memory.add("../products.csv").changed
    assert len(memory.sources()) == 2


def test_a_changed_file_replaces_what_it_gave(memory, shop):
    (shop / "products.csv").write_text("product_id,name,price\n103,Black Tea,5\n104,Rye Bread,3\n")
    memory.add(shop)
    assert facts_of(memory, "Black Tea")["price"] == 5
    assert memory.show("Smoked Salmon") == []


def test_a_file_gone_from_its_folder_is_kept_and_pointed_out(memory, shop):
    (shop / "suppliers.csv").unlink()
    (note,) = memory.add(shop).notes
    assert "suppliers.csv is gone" in note
    assert facts_of(memory, "Green Valley")["country"] == "Kenya"


@pytest.mark.parametrize(
    "data",
    [
        pandas.DataFrame(PETS),
        polars.DataFrame(PETS),
        [{"name": "Biscuit", "age": 3}, {"name": "Pepper", "age": 11}],
        iter([("Biscuit", "age", 3), ("Pepper", "age", 11)]),
    ],
    ids=["pandas", "polars", "dicts", "triples"],
)
def test_data_from_python_is_added_and_removed_by_name(data):
    memory = Memory()
    memory.add(data, name="pets")
    assert facts_of(memory, "Pepper")["age"] == 11
    assert memory.remove("pets").facts == 0


def test_a_list_of_paths_is_added_like_the_paths(memory, shop):
    assert Memory().add(shop.glob("*.csv")).facts == memory.add(shop).facts


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.add(), "nothing to add"),
        (lambda m: m.add(""), "path is empty"),
        (lambda m: m.add("no such file.csv"), "no such file"),
        (lambda m: m.add(pandas.DataFrame(PETS)), "name="),
        (lambda m: m.add("a.csv", "b.csv", name="pets"), "name="),
        (lambda m: m.add(5, name="pets"), "cannot read"),
        (lambda m: m.add(facts=("Ada", "age", "old")), "list of triples"),
        (lambda m: m.add(facts=[("Ada", "age")]), "not a fact"),
        (lambda m: m.remove(), "nothing to remove"),
        (lambda m: m.remove(""), "not in this memory"),
        (lambda m: m.remove("products.csv", "other.csv"), "not in this memory"),
        (lambda m: m.remove(facts=[("Black Tea", "price", 4.25)]), "not added by hand"),
        (lambda m: m.show("Black Tea", limit=0), "1 or more"),
        (lambda m: m.ask(None), "as text"),
        (lambda m: m.ask("why " * 10_000), "shorten it"),
        (lambda m: m.ask(PRICE, min_confidence=60), "from 0 to 1"),
        (lambda m: m.ask(PRICE, min_confidence=float("nan")), "from 0 to 1"),
        (lambda m: m.ask(PRICE, evidence=-1), "0 or more"),
    ],
)
def test_a_mistaken_call_is_explained_and_changes_nothing(memory, call, message):
    before = memory.sources(), memory.schema()
    with pytest.raises(InputError, match=message):
        call(memory)
    assert (memory.sources(), memory.schema()) == before


def test_a_failed_first_add_creates_no_file(shop, tmp_path):
    (shop / "broken.json").write_text('[{"name": "a"},\n{"name": ]')
    with pytest.raises(InputError, match=r"broken\.json line 2"):
        Memory(tmp_path / "new.db").add(shop)
    assert not (tmp_path / "new.db").exists()


def test_single_facts_accumulate_and_attach_to_rows(memory):
    memory.add(facts=[("Black Tea", "shelf", "B4")])
    memory.add(facts=[("Black Tea", "weight", 250)])
    assert facts_of(memory, "Black Tea").items() >= {"shelf": "B4", "weight": 250}.items()
    memory.remove(facts=[("Black Tea", "shelf", "B4")])
    assert facts_of(memory, "Black Tea").keys() & {"shelf", "weight", "price"} == {
        "weight",
        "price",
    }


def test_a_source_is_removed_by_path_folder_or_unique_ending(memory, shop, tmp_path, monkeypatch):
    old = shutil.copytree(shop, shop.parent / "archive" / "old")
    memory.add(old)
    with pytest.raises(InputError, match="give its whole path"):
        memory.remove("products.csv")
    memory.remove("old/products.csv")
    memory.remove(shop)
    assert names_in(memory) == [str(old / "suppliers.csv")]
    monkeypatch.chdir(shop)
    with pytest.raises(InputError, match="not in this memory"):
        memory.remove("suppliers.csv")  # the one here, which is not the one stored
    assert (shop / "products.csv").exists()


def test_a_fact_cites_every_source_and_goes_with_the_last(memory, shop):
    memory.add(shutil.copytree(shop, shop.parent / "copy") / "suppliers.csv")
    (fact,) = [f for f in memory.show("Alpine Dairy")[0].facts if f.relation == "country"]
    assert (fact.source, fact.row) == ("copy/suppliers.csv", 4)
    assert fact.also == (("shop/suppliers.csv", None, 4),)
    memory.remove("copy/suppliers.csv")
    assert facts_of(memory, "Alpine Dairy")["country"] == "Austria"
    memory.remove(shop / "suppliers.csv")
    assert memory.show("Alpine Dairy") == []


@pytest.mark.parametrize("name", ["Green Valley", "green valley", "Gren Valley", "suppliers/2"])
def test_show_finds_a_thing_by_name_or_id(memory, name):
    (profile,) = memory.show(name)
    assert (profile.id, profile.types, profile.complete) == ("suppliers/2", ["suppliers"], True)
    assert Citation("Black Tea", "supplier", "Green Valley", "products.csv", 4) in profile.facts


def test_show_lists_namesakes_and_says_when_it_stops_short(memory):
    assert not memory.show("Green Valley", limit=1)[0].complete
    assert (
        memory.show("Green Valley Farms of Ohio") == memory.show("") == memory.show("\udce9") == []
    )
    memory.add([{"id": 1, "name": "Ada Byron"}, {"id": 2, "name": "Ada Byron"}], name="staff")
    assert [profile.id for profile in memory.show("Ada Byron")] == ["staff/1", "staff/2"]


def test_a_memory_stays_where_it_was_opened(shop, monkeypatch):
    monkeypatch.chdir(shop.parent)
    with Memory("shop.db") as memory:
        monkeypatch.chdir(shop)
        memory.add(".")
    assert len(Memory(shop.parent / "shop.db").sources()) == 2
    with pytest.raises(StoreError, match="closed"):
        memory.sources()


def test_an_answer_has_its_value_reading_and_evidence(memory):
    answer = memory.ask("Who is the supplier of Black Tea?")
    assert answer.answers == [Item("Green Valley", "suppliers/2")]
    assert answer.evidence == [Citation("Black Tea", "supplier", "Green Valley", "products.csv", 4)]
    assert "Black Tea" in answer.reading
    assert 0 < answer.confidence <= 1
    assert str(answer) == "Green Valley"


def test_evidence_is_cut_to_what_is_asked_for(memory):
    answer = memory.ask("What is the total price of all products?", evidence=2, min_confidence=0)
    assert (answer.values, len(answer.evidence), answer.evidence_total) == ([62.75], 2, 5)


def test_what_the_data_lacks_is_declined(memory):
    answer = memory.ask("Who wrote Pride and Prejudice?")
    assert (answer.status, answer.answers, answer.evidence) == ("unknown", [], [])
    assert str(answer).startswith("I don't know: ")


def test_namesakes_are_offered_with_what_tells_them_apart():
    staff = [
        (1, "Ada Byron", "Sales", 31),
        (2, "Ada Byron", "Legal", 58),
        (3, "Bo Chen", "Legal", 44),
    ]
    memory = Memory()
    memory.add(pandas.DataFrame(staff, columns=["id", "name", "department", "age"]), name="staff")
    answer = memory.ask("What is the age of Ada Byron?")
    assert (answer.status, answer.answers) == ("ambiguous", [])
    ages = {choice.answers[0].value: choice.reading for choice in answer.alternatives}
    assert "Sales" in ages[31]
    assert "Legal" in ages[58]


def test_changes_by_another_program_are_answerable_at_once(shop, tmp_path):
    with Memory(tmp_path / "shop.db") as writer, Memory(tmp_path / "shop.db") as reader:
        writer.add(shop)
        assert reader.ask(PRICE).values == [4.25]
        products = shop / "products.csv"
        products.write_text(products.read_text().replace("4.25", "6"))
        writer.add(products)
        assert reader.ask(PRICE).values == [6]
        writer.remove(shop)
        assert reader.ask(PRICE).status == "unknown"


def test_threads_share_a_memory(memory):
    prices = {"Black Tea": 4.25, "Roast Coffee": 11, "Smoked Salmon": 24.5}
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(memory.ask, [f"What is the price of {name}?" for name in prices])
        assert [answer.values for answer in answers] == [[price] for price in prices.values()]


def test_no_text_as_a_question_crashes_or_changes_the_memory(memory):
    pieces = [
        *("Black Tea", "price", "how many", "average", "not", "top 0", "between", "per", "Kenya"),
        *("9" * 400, "1e999", "-0", "31/02/2024", "year 0", "50%", "多少", "最高的", "三千万"),
        *("'; DROP TABLE facts; --", "<b>", "[/]", "{0}", "%s", "\0", "\x1b[2J", "\n", "\udce9"),
        *("\u202e", "e\u0301\u0301", "مرحبا", "😀", "?", "'s", ""),
    ]
    chance, before = random.Random(0), memory.schema()
    for _ in range(60):
        question = chance.choice([" ", ""]).join(chance.choices(pieces, k=chance.randrange(7)))
        answer = memory.ask(question, min_confidence=chance.choice([0, None]))
        assert json.loads(json.dumps(answer.to_dict(), allow_nan=False))["status"] == answer.status
    assert memory.schema() == before


def test_eval_counts_right_wrong_and_declined(memory, tmp_path):
    lines = [
        {"files": ["a note, not a question"]},
        {"question": PRICE, "answers": 4.25},
        {"question": PRICE, "answers": [5]},
        {"turns": [{"question": "?", "answers": None}, {"question": "?", "answers": ["Kenya"]}]},
    ]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    score = memory.eval(tmp_path / "questions.jsonl")
    assert (score.questions, score.right, score.wrong, score.declined) == (4, 2, 1, 1)
    assert [(miss.line, miss.outcome) for miss in score.misses] == [(3, "wrong"), (4, "declined")]
    assert score.skipped == [1]


@pytest.mark.parametrize(
    ("given", "expected", "outcome"),
    [
        ([Item("Oslo"), Item("Bergen")], ["bergen", "Oslo"], "right"),
        ([Item("Oslo"), Item("Bergen")], ["Oslo"], "wrong"),
        ([Item("Oslo")], ["Oslo", "Bergen"], "wrong"),
        ([Item("Oslo", "cities/1")], [["Christiania", "cities/1"]], "right"),
        ([Item(10 / 3)], 3.3333, "right"),
        ([Item(1_000_001)], 1_000_000, "wrong"),
        ([Item("0230")], 230, "wrong"),
        ([Item(True)], "yes", "right"),
        ([Item(1)], True, "wrong"),
        ([], [], "right"),
        ([], None, "wrong"),
    ],
)
def test_an_answer_is_right_only_if_it_has_just_what_is_expected(given, expected, outcome):
    assert judge(Answer("answered", given), expected) == outcome


def test_export_replaces_a_file_only_by_force_and_never_the_memory(shop, tmp_path):
    target = tmp_path / "facts.jsonl"
    target.write_text("my notes")
    with Memory(tmp_path / "shop.db") as memory:
        memory.add(shop)
        with pytest.raises(InputError, match="--force"):
            memory.export(target)
        assert target.read_text() == "my notes"
        with pytest.raises(AskFactsError):
            memory.export(memory.path, format="csv", force=True)
        assert memory.export(target, force=True) == 29
        copy = Memory()
        copy.add(target)
        assert facts_of(copy, "Black Tea") == facts_of(memory, "Black Tea")


def test_the_example_in_the_manual_runs(shop, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "usage.md").read_text("utf-8")
    (example,) = re.findall(r"(?s)```python\n(.*?)```", page)
    monkeypatch.chdir(shop.parent)
    exec(example, {})
    assert names_in(Memory("shop.db"))[-2:] == ["added by hand", "pets"]
