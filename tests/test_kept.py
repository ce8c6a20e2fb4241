"""What was learned or taught travels in the one file, and its damage spoils nothing else."""

import json
import pickle
import shutil
import zlib
from pathlib import Path
from random import Random

import numpy as np
import pytest

from askfacts import AskFactsError, Memory
from askfacts.examples.keeping import CORRECTIONS, EXAMPLES, MODEL, load_examples
from askfacts.facts import Step
from askfacts.learn.retrieval import Example, learn_retrieval
from askfacts.reader.model import load_model
from askfacts.store import SqliteStore
from askfacts.text import Encoder

SYLLABLES = ["Bra", "Kel", "Mor", "Tiv", "Zan", "Dro", "Fen"]
BOATS = [f"{a}{b.lower()}a" for a in SYLLABLES for b in SYLLABLES if a != b]
PORTS = ["Skarvik", "Vantry", "Ellery"]
ROWS = [
    {"name": boat, "port": PORTS[at % 3], "flag": "ABC"[at % 3] * 3, "gt": 20 + 7 * at}
    for at, boat in enumerate(BOATS)
]
PAIRS = [(f"how chunky is {row['name']}", [row["gt"]]) for row in ROWS[:3]]
TAUGHT = f"where does {BOATS[1]} kip"
USES = {
    "facts": lambda memory: memory.check("Newcomer", "port", "Vantry"),
    "clicks": lambda memory: memory.rerank("user 1", "a new wish", ["x", "y", "z"]),
    "retrieval": lambda memory: memory.search(f"berth of {BOATS[5]}"),
    EXAMPLES: lambda memory: memory.learn_questions(),
}


def clicks(ids):
    chance = Random(0)
    for number in range(60):
        results = chance.sample(ids, 4)
        query, user = f"wish {number % 5}", f"user {number % 2}"
        yield {"user": user, "query": query, "results": results, "clicked": [max(results)]}


def replies(memory):
    asked = [memory.ask(question) for question in (TAUGHT, f"how chunky is {BOATS[9]}")]
    return [*asked, *(USES[topic](memory) for topic in ("facts", "clicks", "retrieval"))]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """A memory with something under every topic, and its replies."""
    path = tmp_path_factory.mktemp("kept") / "fleet.db"
    with Memory(path) as memory, SqliteStore(path, create=True) as store:
        memory.add([*ROWS, {"name": "Newcomer", "flag": "BBB"}], name="boats")
        memory.learn_questions(PAIRS)
        memory.teach(f"where does {BOATS[0]} kip", PORTS[0])
        memory.learn_facts()
        ids = {boat: memory.show(boat)[0].id for boat in BOATS[:6]}
        assert memory.learn_clicks(clicks(list(ids.values()))).held_out
        berths = [Example(f"berth of {boat}", ids[boat], Step("boats.port")) for boat in ids]
        assert learn_retrieval(store, Encoder(), berths) == len(ids)
        return path, replies(memory)


@pytest.fixture
def copy(learned, tmp_path):
    return shutil.copy(learned[0], tmp_path / "copy.db")


class Trap:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def harms(sound, trap):
    header = json.dumps({"a": {"dtype": "F32", "shape": [2**40], "data_offsets": [0, 4]}}).encode()
    foreign = [b"[" * 100_000, b"[1, [[7]]]", b'{"version": 1}', pickle.dumps(Trap(trap))]
    flipped = bytearray(sound)
    flipped[len(sound) * 2 // 3] ^= 1
    return [
        bytes(flipped),
        *(b"", sound[: len(sound) // 2], Random(0).randbytes(200)),
        len(header).to_bytes(8, "little") + header + bytes(4),  # safetensors that claim 4 TB
        *foreign,
        *map(zlib.compress, foreign),
    ]


def spoiled(path, topic, trap):
    """Pauses with each of the topic's values harmed in each way."""
    with SqliteStore(path) as store:
        values = store.kept(topic)
        assert values
        for key, sound in values.items():
            for harmed in harms(sound, trap):
                store.put(topic, {**values, key: harmed})
                yield
    assert not trap.exists()


def test_a_copy_of_the_one_file_gives_the_same_replies(learned, copy):
    with Memory(copy) as memory:
        taught, chunky, check, *_ = again = replies(memory)
    assert again == learned[1]
    assert (taught.values, chunky.values) == ([PORTS[1]], [ROWS[9]["gt"]])
    assert check.probability != 0.5
    with SqliteStore(copy) as store:
        assert sorted(each.question for each in load_examples(store)) == sorted(dict(PAIRS))


def test_nothing_kept_is_touched_by_adding_and_removing(copy):
    def kept():
        with SqliteStore(copy) as store:
            return [store.kept(topic) for topic in (*USES, MODEL, CORRECTIONS)]

    before = kept()
    with Memory(copy) as memory:
        memory.add(facts=[("Ada", "likes", "tea")])
        memory.remove("boats", facts=[("Ada", "likes", "tea")])
    assert all(before) and kept() == before


@pytest.mark.parametrize("topic", USES)
def test_harmed_bytes_are_named_run_nothing_and_do_not_stop_a_question(copy, tmp_path, topic):
    with Memory(copy) as memory:
        for _ in spoiled(copy, topic, tmp_path / "ran"):
            with pytest.raises(AskFactsError, match=r"damaged.*askfacts learn"):
                USES[topic](memory)
        assert memory.ask(TAUGHT).values == [PORTS[1]]
        assert memory.ask("who built the lighthouse").status == "unknown"  # it tries a search too
        assert memory.add(facts=[("Ada", "likes", "tea")]).changed


@pytest.fixture
def another_encoder(monkeypatch):
    for name in ("encode", "piece_vectors"):
        own = getattr(Encoder, name)
        monkeypatch.setattr(Encoder, name, lambda *given, own=own: np.roll(own(*given), 1, axis=1))


def test_another_encoder_is_noticed_and_the_memory_opens_whole(copy, another_encoder):
    before = copy.read_bytes()
    with Memory(copy) as memory:
        for topic in ("clicks", "retrieval"):
            with pytest.raises(AskFactsError, match="another encoder"):
                USES[topic](memory)
        assert copy.read_bytes() == before
        memory.add([{"name": "Latecomer", "port": "Vantry"}], name="more boats")
        with pytest.raises(AskFactsError, match="another encoder"):
            USES["facts"](memory)
        assert len(memory.show(BOATS[0])[0].facts) >= 3


@pytest.mark.parametrize("topic", [MODEL, CORRECTIONS])
def test_a_question_warns_of_harmed_learning_and_goes_on(copy, tmp_path, caplog, topic):
    spared = (TAUGHT, [PORTS[1]]) if topic == MODEL else PAIRS[0]
    with Memory(copy) as memory:
        for _ in spoiled(copy, topic, tmp_path / "ran"):
            caplog.clear()
            assert memory.ask(spared[0]).values == spared[1]
            assert "damaged" in caplog.text


def test_a_damaged_correction_spares_the_others_and_is_mended_by_teaching(copy, caplog):
    with Memory(copy) as memory, SqliteStore(copy) as store:
        (first,) = store.kept(CORRECTIONS)
        store.put(CORRECTIONS, {first: b"cut"})
        memory.teach(f"heft of {BOATS[0]}", ROWS[0]["gt"])
        assert memory.ask(f"heft of {BOATS[2]}").values == [ROWS[2]["gt"]]
        memory.teach(f"where does {BOATS[0]} kip", PORTS[0])
        caplog.clear()
        assert memory.ask(TAUGHT).values == [PORTS[1]] and not caplog.text


def test_a_question_warns_of_another_encoder_and_goes_on(copy, another_encoder, caplog):
    with Memory(copy) as memory:
        assert memory.ask(TAUGHT).values == [PORTS[1]]
    assert "another encoder" in caplog.text


def test_another_shipped_reader_is_noticed_and_what_was_learned_holds(copy, caplog, monkeypatch):
    for is_other in (False, True):
        if is_other:
            monkeypatch.setitem(vars(load_model()), "mark", "of a later release")
        with Memory(copy) as memory:
            assert memory.ask(f"how chunky is {BOATS[9]}").values == [ROWS[9]["gt"]]
        assert ("another release's reader" in caplog.text) == is_other


def test_what_another_program_writes_during_learning_is_not_lost(copy):
    def learn_while(write):
        writes = [write]
        with Memory(copy) as memory, Memory(copy) as other:
            memory.learn_questions(more, progress=lambda *_: writes and writes.pop()(other))

    more = [(f"burden of {ROWS[0]['name']}", [ROWS[0]["gt"]])]
    with pytest.raises(AskFactsError, match="learn again"):
        learn_while(lambda other: other.add(facts=[("Ada", "likes", "tea")]))
    learn_while(lambda other: other.teach(f"heft of {BOATS[0]}", ROWS[0]["gt"]))
    with Memory(copy) as memory, SqliteStore(copy) as store:
        assert memory.show("Ada") and len(load_examples(store)) == len(PAIRS) + 1
        assert memory.ask(f"heft of {BOATS[2]}").values == [ROWS[2]["gt"]]
