"""What was learned from facts and clicks follows a table whose key changes."""

import random
import shutil

import pytest

from askfacts import AskFactsError, Memory
from askfacts.store import SqliteStore

GENRES = ("jazz", "opera", "metal")
LABELS = ("Blue Room", "Aria House", "Anvil")
UNSHOWN = (87, 88, 89)  # one of each genre


def write_albums(path, numbers, word="Opus"):
    """The genre gives the label away. Album 6 has none."""
    labels = {number: LABELS[number % 3] for number in numbers} | {6: ""}
    rows = [f"{n},{word} {n},{GENRES[n % 3]},{labels[n]}\n" for n in numbers]
    path.write_text("album_id,title,genre,publisher\n" + "".join(rows))
    return path


def clicks(table):
    """Each user clicks one genre, wherever the engine puts it."""
    rng = random.Random(0)
    for search in range(200):
        user, shown = search % 6, rng.sample(range(87), 6)
        results = [f"{table}/{number}" for number in shown]
        liked = [f"{table}/{number}" for number in shown if number % 3 == user % 3]
        yield {"user": user, "query": f"wish {search}", "results": results, "clicked": liked[:1]}


def favourites(memory, table):
    """Which of the albums that were never shown comes first, for a lover of each genre."""
    ids = [f"{table}/{number}" for number in UNSHOWN]
    return [ids.index(memory.rerank(str(user), "new", ids).results[0]) for user in range(3)]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("albums")
    with Memory(folder / "learned.db") as memory:
        memory.add(write_albums(folder / "albums north.csv", range(90)))
        memory.learn_facts()
        memory.learn_clicks(clicks("albums north"))
    return folder / "learned.db"


@pytest.fixture
def music(learned, tmp_path):
    with Memory(shutil.copy(learned, tmp_path / "music.db")) as memory:
        yield memory


def add_south(memory):
    memory.add(write_albums(memory.path.with_name("albums south.csv"), range(90, 93)))
    assert memory.show("Opus 6")[0].id == "albums/6"


def test_guesses_outlast_a_second_file(music):
    claims = [("Opus 6", "publisher", label) for label in LABELS]
    add_south(music)
    assert [c.verdict for c in music.check_all(claims)] == ["likely", "unlikely", "unlikely"]
    audit = music.audit()
    assert (audit.unlearned, audit.judged) == ([], 2 * 93 - 1)


def test_tastes_outlast_a_second_file_under_either_id(music):
    add_south(music)
    assert favourites(music, "albums") == favourites(music, "albums north") == [0, 1, 2]
    assert music.rerank("1", "", ["albums/90", "albums/92", "albums/91"]).results[0] == "albums/91"


def test_a_file_under_another_name_gives_the_very_same_figures(music, tmp_path):
    def figures(table):
        checks = music.check_all(("Opus 6", "publisher", label) for label in LABELS)
        ranked = music.rerank("1", "", [f"{table}/{number}" for number in range(9)])
        return [check.probability for check in checks], ranked.scores

    before = figures("albums north")
    music.remove("albums north.csv")
    music.add(write_albums(tmp_path / "discs.csv", range(90)))
    assert figures("discs") == figures("albums north") == before


def test_a_log_of_the_old_ids_is_learned_again_and_counts_once(music):
    add_south(music)
    assert music.learn_clicks(clicks("albums north")).added == 0
    assert favourites(music, "albums") == favourites(music, "albums north") == [0, 1, 2]
    music.remove("albums south.csv")
    assert favourites(music, "albums") == favourites(music, "albums north") == [0, 1, 2]


def test_other_things_under_the_same_header_inherit_nothing(music, tmp_path):
    music.remove("albums north.csv")
    music.add(write_albums(tmp_path / "singles.csv", range(90), word="Song"))
    assert "learn facts" in music.check("Song 6", "publisher", LABELS[0]).reason
    ids = [f"singles/{number}" for number in range(9)]
    assert music.rerank("1", "", ids).results[0] == music.rerank("2", "", ids).results[0]


def test_nothing_is_left_once_the_last_user_is_forgotten(music):
    assert all(music.forget_user(str(user)) for user in range(6))
    assert music.reset_learning("clicks") == []


@pytest.mark.parametrize("damage", [b"{", b"[3]", b'[{"a": [1, 2]}]', b'[{"a": [[[]], []]}]'])
def test_a_damaged_list_of_tables_is_named_and_learning_again_mends_it(music, damage):
    with SqliteStore(music.path) as store:
        for topic in ("facts", "clicks"):
            store.put(topic, {"tables": damage})
    with pytest.raises(AskFactsError, match=r"damaged.*learn facts"):
        music.audit()
    with pytest.raises(AskFactsError, match=r"damaged.*learn clicks"):
        favourites(music, "albums north")
    if damage == b"{":
        music.learn_clicks([])
        assert favourites(music, "albums north") == [0, 1, 2]
