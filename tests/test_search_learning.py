"""What examples and clicks do to a search."""

import pytest

from askfacts import AskFactsError, Memory
from askfacts.facts import Step
from askfacts.learn.retrieval import Example, learn_retrieval
from askfacts.search.learned import TOPIC
from askfacts.store import SqliteStore
from askfacts.text import Encoder

NAMES = ["Ada", "Boris", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana", "Ines", "Jonas"]
WORDINGS = {"colour": "what does {} fly", "tool": "what does {} wield", "pet": "who follows {}"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "club.db"
    with Memory(path) as memory:
        memory.add([(n, r, f"{r[0]}{len(n)}") for n in NAMES for r in WORDINGS], name="club")
        before = {r: memory.search(own.format("Jonas"))[0].relation for r, own in WORDINGS.items()}
    assert any(relation != found for relation, found in before.items())
    examples = [Example(w.format(n), n, Step(r)) for n in NAMES[:-1] for r, w in WORDINGS.items()]
    strays = [Example("who", "Nobody", Step("pet")), Example("who", "Ada", Step("pet", True))]
    with SqliteStore(path) as store:
        assert learn_retrieval(store, Encoder(), [*examples, *strays]) == len(examples)
    return path


def test_a_wording_is_learned_for_things_that_no_example_had(trained):
    with Memory(trained) as memory:
        for relation, wording in WORDINGS.items():
            hit = memory.search(wording.format("Jonas"))[0]
            assert (hit.subject, hit.relation) == ("Jonas", relation)
        assert memory.search("Jonas tool")[0].relation == "tool"


@pytest.mark.parametrize("damage", [{"weights": b"cut"}, {"about": b"[1]"}, {"about": None}])
def test_damaged_weights_are_named_and_spare_the_rest(trained, tmp_path, damage):
    path = tmp_path / "copy.db"
    path.write_bytes(trained.read_bytes())
    with SqliteStore(path) as store:
        store.put(TOPIC, damage)
    with Memory(path) as memory:
        with pytest.raises(AskFactsError, match="learn --reset"):
            memory.search("Ada")
        assert memory.show("Ada")


def test_a_user_s_clicks_bring_their_things_forward(shop):
    with Memory() as memory:
        memory.add(shop)
        plain = memory.search("fish")
        assert memory.search("fish", user="ann") == plain
        ids = list(dict.fromkeys(hit.id for hit in memory.search("fish", limit=30)))
        search = {"user": "ann", "query": "fish", "results": ids, "clicked": [ids[1]]}
        memory.learn_clicks([{**search, "time": time} for time in range(30)])
        assert memory.search("fish", user="ann")[0].id == ids[1] != plain[0].id


def test_learn_questions_trains_search_and_reset_forgets_it():
    def answer(name, relation):
        return f"{relation[0]}{NAMES.index(name)}"

    def found():
        return {r: memory.search(own.format("Jonas"))[0].relation for r, own in WORDINGS.items()}

    with Memory() as memory:
        memory.add([(n, r, answer(n, r)) for n in NAMES for r in WORDINGS], name="club")
        before = found()
        pairs = [(w.format(n), [answer(n, r)]) for n in NAMES[:5] for r, w in WORDINGS.items()]
        assert memory.learn_questions(pairs).kept
        assert found() == {relation: relation for relation in WORDINGS} != before
        memory.reset_learning("questions")
        assert found() == before
