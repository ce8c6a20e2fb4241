"""What helps a person to ask and to read: completion, examples, notebooks and frames."""

import pytest

from askfacts import Answer, AskFactsError, Memory
from askfacts.answer import Alternative, Item
from tests.serving import MARKUP, write_store


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory() as memory:
        memory.add(*write_store(tmp_path_factory.mktemp("store")))
        memory.add(
            [{"姓名": "林黛玉", "住处": "潇湘馆"}, {"姓名": "林如海", "住处": "扬州"}], name="人物"
        )
        yield memory


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("price of smo", ["price of Smoked Salmon"]),
        ("price of black t", ["price of Black Tea"]),
        ("who makes CHEE", ["who makes Mountain Cheese"]),
        ("suppliers in Nor", ["suppliers in Norway"]),
        ("is Black Tea from gre", ["is Black Tea from Green Valley"]),
        ("谁是林", ["谁是林如海", "谁是林黛玉"]),
        ("林黛玉住在潇", ["林黛玉住在潇湘馆"]),
        ("what is the", []),
        ("bl ack", []),
        ("\ud800?", []),
        ("", []),
    ],
)
def test_completion(memory, typed, completed):
    assert [typed[: each.start] + each.name for each in memory.complete(typed)] == completed


@pytest.mark.parametrize("language", ["en", "zh"])
def test_examples_are_about_this_memory_and_are_answered(memory, language):
    questions = memory.suggest(language=language, limit=4)
    assert len(set(questions)) == 4
    assert all(question.endswith("？") == (language == "zh") for question in questions)
    assert all(memory.ask(question).answers for question in questions)


def test_an_example_that_is_misread_is_not_offered(shop):
    with Memory() as memory:
        memory.add(shop)
        before = memory.suggest(limit=12)
        question = next(each for each in before if each.startswith("How many products are"))
        memory.teach(question, [3])  # the number of suppliers
        assert memory.ask(question).values == [3]
        assert question not in memory.suggest(limit=12)


def test_a_notebook_shows_cells_as_text(memory):
    page = memory.run([{"all": "products"}, {"table": [[], "price"]}])._repr_html_()
    assert "<th>products</th><th>price</th>" in page and "<td>products.csv</td>" in page
    choice = Alternative(MARKUP, 0.5, [Item(MARKUP)], None, None)
    others = Answer("unknown", reason=MARKUP), Answer("ambiguous", alternatives=[choice])
    for each in (page, *(answer._repr_html_() for answer in others)):
        assert "<img" not in each and "&lt;img" in each


def test_frames(memory):
    table = memory.run([{"thing": "Black Tea"}, {"table": [[], "price", "price"]}])
    columns = {"name": ["Black Tea"], "price": [4.25], "price (2)": [4.25]}
    assert (
        table.to_pandas().to_dict("list") == table.to_polars().to_dict(as_series=False) == columns
    )
    things = memory.run([{"thing": "Black Tea"}, {"follow": "supplier"}])
    assert things.to_polars().rows() == [("Green Valley", "suppliers/2")]
    mixed = Answer("answered", [Item(5), Item("about 7")])
    assert mixed.to_polars()["value"].to_list() == ["5", "about 7"]
    assert Answer("answered").to_pandas().empty
    with pytest.raises(AskFactsError, match="no answer"):
        Answer("unknown", reason="why").to_pandas()
