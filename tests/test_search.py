"""`search` on small memories, as a user meets it."""

import pytest

from askfacts import AskFactsError, Memory

STAFF = [
    {"姓名": "王小明", "部门": "财务部", "城市": "上海", "爱好": "打篮球和跑步"},
    {"姓名": "李华", "部门": "研发部", "城市": "北京", "爱好": "弹钢琴"},
    {"姓名": "赵敏", "部门": "研发部", "城市": "上海", "爱好": "做饭、烘焙"},
]


@pytest.fixture
def memory(shop):
    with Memory() as memory:
        memory.add(shop)
        yield memory


def first(memory, text):
    return str(memory.search(text)[0])


def test_a_hit_is_cited(memory):
    hit = memory.search("price of black tea")[0]
    assert (hit.subject, hit.relation, hit.object) == ("Black Tea", "price", 4.25)
    assert (hit.id, hit.source, hit.row) == ("products/103", "products.csv", 4)
    assert hit.to_dict()["score"] == hit.score > 0.8


def test_no_word_need_be_shared(memory):
    assert memory.search("espresso")[0].subject == "Roast Coffee"
    assert memory.search("奶酪")[0].subject == "Mountain Cheese"
    assert first(memory, "挪威的供应商") == "Harbour Foods → country → Norway"
    assert first(memory, "how much does the hering cost") == "Pickled Herring → price → 7"


def test_chinese_tables():
    memory = Memory()
    memory.add(STAFF, name="员工")
    assert first(memory, "谁喜欢音乐") == "李华 → 爱好 → 弹钢琴"
    assert first(memory, "cooking") == "赵敏 → 爱好 → 做饭、烘焙"
    assert memory.search("上海 研发")[0].subject == "赵敏"


def test_results_are_distinct_in_order_and_limited(memory):
    hits = memory.search("supplier", limit=4)
    assert len(set(map(str, hits))) == 4
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_changes_show_at_once(memory):
    memory.search("oolong")
    fact = ("Black Tea", "also sold as", "Oolong blend")
    memory.add(facts=[fact])
    assert first(memory, "oolong") == " → ".join(fact)
    memory.remove(facts=[fact])
    assert not any("Oolong" in str(hit) for hit in memory.search("oolong"))


@pytest.mark.parametrize(
    ("text", "limit", "message"),
    [
        (" ?", 10, "no words"),
        (None, 10, "give it as text"),
        ("tea " * 101, 10, "shorten"),
        ("tea", 0, "from 1 to"),
        ("tea", "3", "from 1 to"),
    ],
)
def test_bad_input_is_explained(memory, text, limit, message):
    with pytest.raises(AskFactsError, match=message):
        memory.search(text, limit=limit)


def test_an_empty_memory_has_no_hits():
    assert Memory().search("tea") == []


def test_the_command(cli, shop):
    cli("add", "shop")
    lines = cli("search", "salmon", "price", "--limit", 1).out.splitlines()
    assert lines[1].split("\t")[1:] == ["Smoked Salmon", "price", "24.5", "products.csv row 2"]
    (hits,) = cli("search", "kenya", "--json").json
    assert (hits[0]["subject"], hits[0]["row"]) == ("Green Valley", 3)
    assert "no memory" in cli("search", "tea", "--db", "other.db").err
