import json
import random
import shutil

import pytest

from askfacts import AskFactsError, Memory
from askfacts.store import SqliteStore

GENRES = ("jazz", "opera", "metal")
ALBUMS = {f"album-{number}": GENRES[number % 3] for number in range(90)}
UNSHOWN = ["album-87", "album-88", "album-89"]  # one of each genre


def clicks():
    """Each user clicks one genre, wherever the engine puts it."""
    rng = random.Random(0)
    for number in range(300):
        user, results = number % 15, rng.sample(list(ALBUMS)[:87], 6)
        liked = [album for album in results if ALBUMS[album] == GENRES[user % 3]]
        query = f"secret{user} wish {number}"
        yield {"user": f"user{user}", "query": query, "results": results, "clicked": liked[:1]}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    path = tmp_path_factory.mktemp("clicks") / "learned.db"
    with Memory(path) as memory:
        memory.add([(album, "genre", genre) for album, genre in ALBUMS.items()], name="albums")
        score = memory.learn_clicks(clicks()).held_out
    assert score.mrr > score.engine_mrr + 0.2
    return path


@pytest.fixture
def music(learned, tmp_path):
    with Memory(shutil.copy(learned, tmp_path / "askfacts.db")) as memory:
        yield memory


def test_facts_carry_a_taste_to_results_that_nobody_has_seen(music):
    for user in range(3):
        ranked = music.rerank(f"user{user}", "something new", UNSHOWN)
        assert ranked.results[0] == UNSHOWN[user]
        assert ranked.scores == sorted(ranked.scores, reverse=True)
        assert sum(ranked.scores) == pytest.approx(1, abs=0.001)


def test_new_users_and_results_fall_back_on_the_engine(music):
    assert music.rerank("stranger", "", ["x", "y", "z"]).results[0] == "x"
    assert music.rerank("user1", "", []).results == []
    assert sorted(music.rerank("user1", "", ["x", 7, "x"]).results, key=str) == [7, "x", "x"]


def test_with_no_clicks_the_order_stays(shop):
    with Memory() as memory:
        memory.add(shop)
        results = ["products/103", "elsewhere", "products/101"]
        assert memory.rerank("ada", "tea", results).results == results


def test_one_click_counts_and_a_missing_memory_is_created(cli, tmp_path):
    search = {"user": "ada", "query": "tea", "results": ["a", "b", "c"], "clicked": ["c"]}
    (tmp_path / "log.jsonl").write_text(json.dumps(search | {"time": "2024-03-31T09:30:00Z"}))
    assert [cli("learn", "clicks", "log.jsonl", "--json").json[0]["added"] for _ in "12"] == [1, 0]
    assert (
        cli("rerank", "--user", "ada", "--query", "tea", *"abc", "--json").json[0]["results"][0]
        == "c"
    )
    assert cli("rerank", "--user", "bo", *"abc", "--json").json[0]["results"][0] == "a"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clicked": ["z"]}, "not among the results"),
        ({"results": "a b"}, "list of up to"),
        ({"results": ["a"] * 1001}, "list of up to"),
        ({"user": None}, "the user as text"),
        ({"time": "noon"}, "seconds since"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_kept(cli, tmp_path, change, message):
    good = {"user": "ada", "query": "tea", "results": ["a", "b"], "clicked": ["a"]}
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(good)}\r\n\r\n{json.dumps(good | change)}")
    ran = cli("learn", "clicks", "log.jsonl")
    assert (ran.status, "line 3" in ran.err, message in ran.err) == (1, True, True)
    assert not (tmp_path / "askfacts.db").exists()


def test_a_batch_has_a_line_for_each_and_none_affects_another(music, cli, tmp_path):
    requests = [{"user": f"user{n}", "query": "any", "results": UNSHOWN[n:]} for n in range(4)]
    (tmp_path / "batch.jsonl").write_text("\n".join(["{}", *map(json.dumps, requests)]))
    ran = cli("rerank", "--batch", "batch.jsonl")
    assert (ran.status, ran.json[0]["error"][:6]) == (0, "line 1")
    assert ran.json[1:] == [music.rerank(**request).to_dict() for request in requests]


def test_a_forgotten_user_is_a_stranger_and_leaves_no_text(music, cli):
    assert b"secret2 " in music.path.read_bytes()
    assert music.rerank("user2", "", UNSHOWN) != music.rerank("stranger", "", UNSHOWN)
    assert cli("forget-user", "user2").status == 0
    assert music.rerank("user2", "", UNSHOWN) == music.rerank("stranger", "", UNSHOWN)
    assert music.rerank("user5", "", UNSHOWN).results[0] == UNSHOWN[2]
    assert not any(text in music.path.read_bytes() for text in (b"secret2 ", b"user2"))
    assert cli("forget-user", "user2").status == 1


def test_learning_again_is_as_if_the_user_had_never_been(music):
    music.forget_user("user2")
    assert music.learn_clicks([]).users == 14
    with Memory() as fresh:
        fresh.add([(album, "genre", genre) for album, genre in ALBUMS.items()], name="albums")
        fresh.learn_clicks([each for each in clicks() if each["user"] != "user2"][::-1])
        assert fresh.rerank("user5", "", UNSHOWN) == music.rerank("user5", "", UNSHOWN)


def test_a_user_forgotten_during_learning_does_not_come_back(music):
    with pytest.raises(AskFactsError, match="changed during learning"):
        music.learn_clicks(clicks(), progress=lambda *_: music.forget_user("user2"))
    assert not music.forget_user("user2")


def test_where_nobody_returns_an_earlier_click_is_not_put_first():
    def news():
        for day in range(120):
            stories = [f"story {day + age}" for age in (0, 1, 2, 3)]
            yield {
                "user": "ada",
                "query": f"day {day}",
                "results": stories,
                "clicked": stories[-1:],
            }

    with Memory() as memory:
        memory.learn_clicks(news())
        stories = [f"story {number}" for number in (120, 121, 122, 123)]
        assert memory.rerank("ada", "today", stories).results[0] == "story 123"


def test_a_damaged_history_is_named_and_can_be_erased(music):
    with SqliteStore(music.path) as store:
        store.put("clicks", {max(store.kept("clicks")): b'[{"user": 1.5}]'})
    with pytest.raises(AskFactsError, match="damaged"):
        music.rerank("user1", "", UNSHOWN)
    assert all(music.forget_user(f"user{number}") for number in range(15))
    assert music.rerank("user1", "", UNSHOWN).results == UNSHOWN
