"""The index of a large memory. "Large" is made small here, so that the tests are quick."""

import random
import shutil

import numpy as np
import pytest

from askfacts import Memory
from askfacts.ingest import update
from askfacts.search import folder, index, live, sentences, tidying
from askfacts.search.clusters import Clusters, Effort
from askfacts.search.keys import Keys
from askfacts.search.live import Live
from askfacts.search.rows import Rows
from askfacts.search.steps import Steps, Worths
from askfacts.search.vectors import Lists
from askfacts.text import Encoder

FIRST = "amber birch cedar delta ember frost garnet hazel indigo juniper kestrel linden"
LAST = "abbey bridge castle dock estate forge garden harbour island junction keep lodge mill"
PLACES = [f"{a} {b}".title() for a in FIRST.split() for b in LAST.split()]
SECRET = ("Amber Abbey", "motto", "zanzibar marmalade")


@pytest.fixture(scope="module")
def keys():
    return Keys(Encoder())


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A large memory whose index has been saved."""
    monkeypatch.setattr(tidying, "MOST_SCANNED", 100)
    monkeypatch.setattr(update, "PATCHED_FROM", 0)
    facts = [(name, "founded", 1500 + n) for n, name in enumerate(PLACES)]
    facts += [(name, "near", PLACES[n - 1]) for n, name in enumerate(PLACES)]
    facts += [(name, "sells", ("cheese", "timber")[n % 2]) for n, name in enumerate(PLACES)]
    with Memory(tmp_path / "big.db") as memory:
        memory.add(facts, name="places", facts=[SECRET, ("Birch Dock", "motto", "ever onward")])
        memory.search("abbey")
    return tmp_path / "big.db"


@pytest.fixture
def builds(path, monkeypatch):
    """Counts the times that the whole memory is read again."""
    calls, build = [], index.Index._built
    monkeypatch.setattr(index.Index, "_built", lambda self: calls.append(1) or build(self))
    return calls


def first(path, text):
    with Memory(path) as memory:
        return str(memory.search(text)[0])


def saved(path):
    return path.with_name("big.db.search") / "clusters.safetensors"


def holds(path, keys, text):
    pieces = folder.Folder(path).load(folder.CLUSTERS)
    return pieces is not None and np.isin(keys.pieces([text]).items, pieces.arrays["pieces"]).all()


def test_the_saved_index_is_used(path, builds):
    assert first(path, "when was cedar abbey founded") == "Cedar Abbey → founded → 1526"
    assert first(path, "marmalade of zanzibar") == " → ".join(SECRET)
    assert first(path, "奶酪").endswith("sells → cheese")
    assert builds == []


def test_single_facts_show_at_once_with_no_rebuild(path, builds):
    with Memory(path) as memory:
        memory.search("abbey")
        memory.add(facts=[("Frost Mill", "motto", "grind slowly but surely")])
        assert memory.search("surely grind")[0].subject == "Frost Mill"
    assert first(path, "surely grind").startswith("Frost Mill → motto")
    assert builds == []


def test_a_removed_fact_leaves_the_folder(path, keys):
    assert holds(path, keys, SECRET[2])
    with Memory(path) as memory:
        memory.remove(facts=[SECRET])
    assert not holds(path, keys, SECRET[2])
    assert first(path, "amber abbey founded") == "Amber Abbey → founded → 1500"


def test_a_removed_source_leaves_the_folder(path, keys):
    with Memory(path) as memory:
        memory.remove("places")
    assert not holds(path, keys, "juniper junction")


def test_a_memory_restored_from_a_copy_is_searched_as_it_was(path):
    copy = shutil.copy(path, path.with_name("copy"))
    with Memory(path) as memory:
        memory.remove(facts=[SECRET])
    shutil.copy(copy, path)
    assert first(path, "marmalade of zanzibar") == " → ".join(SECRET)


def test_another_memory_s_index_is_not_trusted(path, builds):
    path.unlink()
    with Memory(path) as memory:
        memory.add([(f"{name} Works", "motto", f"{name} lasts") for name in PLACES[::-1]], name="w")
    assert first(path, "hazel forge motto").startswith("Hazel Forge Works")
    assert builds == [1]


@pytest.mark.parametrize("name", ["pieces", "steps starts", "holders", "sketches", None])
def test_a_damaged_index_is_built_again(path, builds, name):
    if name is None:
        saved(path).write_bytes(saved(path).read_bytes()[:2000])
    else:
        about, arrays = folder.Folder(path).load(folder.CLUSTERS)
        wrong = arrays[name][1:] if name == "sketches" else arrays[name] + np.int32(1 << 20)
        folder.Folder(path).save(folder.CLUSTERS, about, {**arrays, name: wrong})
    assert first(path, "cedar abbey founded") == "Cedar Abbey → founded → 1526"
    assert builds == [1]


def test_a_folder_that_cannot_be_written_does_not_stop_a_search(path):
    shutil.rmtree(saved(path).parent)
    saved(path).parent.write_text("in the way")  # permissions would not stop root
    assert first(path, "cedar abbey founded") == "Cedar Abbey → founded → 1526"
    assert saved(path).parent.read_text() == "in the way"


def test_a_small_memory_keeps_the_vectors_of_just_its_own_texts(tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "WORTH_SAVING", 0)
    path = tmp_path / "small.db"

    def digests():
        return folder.Folder(path).load(folder.SENTENCES).arrays["digests"].tolist()

    with Memory(path) as memory:
        memory.add(facts=[SECRET, ("Birch Dock", "motto", "ever onward")])
        fresh = memory.search("onward")
    assert folder.digest_of(SECRET[2]) in digests()
    with Memory(path) as memory:
        assert memory.search("onward") == fresh
        memory.remove(facts=[SECRET])
    assert folder.digest_of(SECRET[2]) not in digests()
    assert folder.digest_of("ever onward") in digests()


def test_live_clusters_agree_with_a_scan_through_any_changes(keys, monkeypatch):
    monkeypatch.setattr(live, "MOST_UNSETTLED", 150)
    chance, words = random.Random(0), f"{FIRST} {LAST}".split()
    steps = Steps(np.random.default_rng(0).normal(0, 0.4, (40, 64)).astype(np.float32))
    known = {}

    def rows_of(things):
        steps = Lists.of([known[thing][1] for thing in things])
        pieces = keys.pieces([known[thing][0] for thing in things])
        return Rows.of(keys, pieces, np.array(things, np.int32), steps)

    def made_up(things):
        for thing in things:
            known[thing] = " ".join(chance.sample(words, 3)), chance.sample(range(40), 3)
        return rows_of(things)

    current, drifts = Live.of(Clusters.of(made_up(range(1500)), keys)), set()
    for _ in range(12):
        changed = chance.sample(range(2000), 60)
        for thing in changed[:20]:
            known.pop(thing, None)
        current = current.updated(np.array(changed), made_up(changed[20:]), keys)
        drifts.add((current.drift > 0, len(current.new.things) > 0))
        whole, probe = rows_of([*known]), keys.probe(" ".join(chance.sample(words, 2)))
        names = whole.vectors(keys, np.arange(len(known))) @ probe.name
        by_step, worths = Worths(steps, probe.step), steps.vectors @ probe.step
        true = np.sort(names[whole.steps.owners()] + worths[whole.steps.items])[::-1][:10]
        found = current.search(keys, probe, by_step, 10, Effort(2000, 2000, 4000))
        np.testing.assert_allclose(found.scores, true, atol=1e-3)
        assert all(s in known[t][1] for t, s in zip(found.things, found.steps, strict=True))
        lean = current.search(keys, probe, by_step, 10, Effort(300, 300, 60))
        assert np.count_nonzero(lean.scores >= true[-1] - 1e-3) >= 7
    assert len(drifts) == 4  # scanned, merged and clustered afresh


@pytest.mark.parametrize("count", [0, 3, 6000])
def test_the_likeliest_steps_are_found_and_scored_exactly(count):
    chance = np.random.default_rng(0)
    steps = Steps(chance.normal(size=(count, 64)).astype(np.float32))
    for asked in chance.normal(size=(20, 64)).astype(np.float32):
        worths, true = Worths(steps, asked), steps.vectors @ asked
        likeliest = np.array([step for _, step in worths.likeliest(16)], np.int16)
        assert len(likeliest) == min(count, 16)
        assert np.isin(np.argsort(-true)[:3], likeliest).all()
        np.testing.assert_allclose(worths.of(likeliest), true[likeliest], atol=1e-4)


def test_a_large_memory_with_no_names_can_be_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(tidying, "MOST_SCANNED", 100)
    log = [{"level": n % 7 + 0.5, "state": ("stopped", "running")[n % 2]} for n in range(80)]
    with Memory(tmp_path / "log.db") as memory:
        memory.add(log, name="readings")
        assert memory.search("stopped")[0].object == "stopped"
        for odd in ("½", "the", "\U00020000", "caf\udce9", "'; DROP TABLE facts; --"):
            assert all(hit.source == "readings" for hit in memory.search(odd))
