"""`learn questions`, through `Memory` and the command, on a small made-up fleet."""

import json
import shutil
import sqlite3
import subprocess
import sys
from random import Random

import pytest

from askfacts import AskFactsError, Memory
from askfacts.store import SqliteStore

pytest.importorskip("torch")

SYLLABLES = ["Bra", "Kel", "Mor", "Tiv", "Zan", "Dro", "Fen", "Lus"]
BOATS = [f"{a}{b.lower()}a" for a in SYLLABLES for b in SYLLABLES if a != b][:48]
SKIPPERS = ["Ada Quill", "Bo Marsh", "Cy Tanner", "Di Voss", "Ed Lomax", "Flo Reyes"]
PORTS = ["Skarvik", "Port Ellery", "Vantry"]
_random = Random(0)
SKIPPER = {boat: SKIPPERS[at % 6] for at, boat in enumerate(BOATS)}
TONS = dict(zip(BOATS, _random.sample([*range(20, 90), *range(110, 180)], 48), strict=True))
PORT = {name: PORTS[at % 3] for at, name in enumerate(SKIPPERS)}


def fleet(name):
    return [boat for boat in BOATS if SKIPPER[boat] == name]


def whoppers(name):
    return [boat for boat in fleet(name) if TONS[boat] > 100]


# The headers are terse and the wording is the harbour's own, so the shipped reader is lost.
PAIRS = [
    *((f"who's at the wheel on {boat}?", [SKIPPER[boat]]) for boat in BOATS[:10]),
    *((f"how chunky is {boat}", [TONS[boat]]) for boat in BOATS[10:20]),
    *((f"{boat}在哪儿落脚？", [PORT[SKIPPER[boat]]]) for boat in BOATS[20:30]),
    *((f"whoppers of {name}", whoppers(name)) for name in SKIPPERS[:5]),
    *((f"total heft for {name}", [sum(map(TONS.get, fleet(name)))]) for name in SKIPPERS[:5]),
]
CHATS = [
    {
        "turns": [
            {"question": f"who's at the wheel on {boat}?", "answers": [SKIPPER[boat]]},
            {"question": "and where does it kip?", "answers": [PORT[SKIPPER[boat]]]},
        ]
    }
    for boat in BOATS[30:35]
]
IMPOSSIBLE = (f"who painted {BOATS[0]}", ["Nobody Known"])
UNSEEN = BOATS[-1]
# Stored in metres, the commoner unit.
ROPE = {b: f"{TONS[b]}m" if at % 3 < 2 else f"{TONS[b] / 100} km" for at, b in enumerate(BOATS)}


def write_fleet(folder):
    folder.mkdir(exist_ok=True)
    crew = [f"{at},{name},{PORT[name]}" for at, name in enumerate(SKIPPERS, 1)]
    (folder / "skippers.csv").write_text("\n".join(["skipper_id,name,hp", *crew]))
    boats = [
        f"{b},{SKIPPERS.index(SKIPPER[b]) + 1},{TONS[b]},{900 + 7 * at}"
        for at, b in enumerate(BOATS)
    ]
    (folder / "boats.csv").write_text("\n".join(["name,skipper_id,gt,kw", *boats]))
    return folder


def write_moorings(folder):
    path = folder / "moorings.csv"
    path.write_text("\n".join(["name,line", *(f"{boat},{ROPE[boat]}" for boat in BOATS)]))
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learn")
    stages = []
    with Memory(folder / "fleet.db") as memory:
        memory.add(write_fleet(folder / "fleet"))
        shutil.copy(folder / "fleet.db", folder / "plain.db")
        report = memory.learn_questions(
            [*PAIRS, *CHATS, IMPOSSIBLE],
            paraphrases=[("how chunky is it", "how heavy is it")] * 4,
            progress=lambda *call: stages.append(call),
        )
    return folder, report, stages


@pytest.fixture(scope="module")
def learned(trained):
    """For tests that change nothing."""
    with Memory(trained[0] / "fleet.db") as memory:
        yield memory


@pytest.fixture(scope="module")
def plain(trained):
    with Memory(trained[0] / "plain.db") as memory:
        yield memory


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copy(trained[0] / "fleet.db", tmp_path / "askfacts.db")


def kept(path):
    with SqliteStore(path) as store:
        return [store.kept(topic) for topic in ("questions", "questions/examples")]


def test_the_report_shows_the_gain_and_what_no_plan_answers(trained):
    _, report, stages = trained
    assert report.kept and report.examples == len(PAIRS) + 2 * len(CHATS) + 1
    assert report.after.right > report.before.right and report.after.wrong == 0
    (left,) = report.to_dict()["unexplained"]
    assert (left["line"], left["question"]) == (len(PAIRS) + len(CHATS) + 1, IMPOSSIBLE[0])
    assert {"finding support", "training"} <= {stage for stage, _, _ in stages}
    assert all(0 <= done <= total for _, done, total in stages)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        (f"Who's at the wheel on {UNSEEN}", [SKIPPER[UNSEEN]]),
        (f"how chunky is {UNSEEN}?", [TONS[UNSEEN]]),
        (f"{UNSEEN}在哪儿落脚", [PORT[SKIPPER[UNSEEN]]]),
        (f"whoppers of {SKIPPERS[5]}", whoppers(SKIPPERS[5])),
        (f"total heft for {SKIPPERS[5]}", [sum(map(TONS.get, fleet(SKIPPERS[5])))]),
        (f"please tell me how chunky {UNSEEN} is", [TONS[UNSEEN]]),  # no example is worded so
    ],
)
def test_learned_wording_carries_over_to_other_things(learned, question, answers):
    answer = learned.ask(question)
    assert sorted(answer.values) == sorted(answers)
    assert answer.evidence


def test_a_follow_up_is_learned_from_conversations(learned):
    chat = learned.chat()
    chat.ask(f"who's at the wheel on {UNSEEN}?")
    assert chat.ask("and where does it kip?").values == [PORT[SKIPPER[UNSEEN]]]


@pytest.mark.parametrize(
    "question",
    [
        f"how rusty is {UNSEEN}",
        f"who's at the bar on {UNSEEN}?",
        f"who's not at the wheel on {UNSEEN} on Sundays?",
        "how chunky is Queen Mary",
        f"how chunky is the anchor of {UNSEEN}",
        f"total insurance for {SKIPPERS[5]}",
    ],
)
def test_a_near_wording_that_asks_something_else_is_no_surer_than_before(learned, plain, question):
    assert learned.ask(question).confidence <= plain.ask(question).confidence


def test_questions_unlike_the_examples_are_answered_as_before(learned):
    assert learned.ask("How many boats are there?").values == [len(BOATS)]
    assert learned.ask(f"How many boats does {SKIPPERS[0]} have?").values == [8]


def test_it_survives_add_and_remove_and_is_undone_by_reset(copy, trained, tmp_path, cli):
    more = tmp_path / "more.csv"
    more.write_text("name,skipper_id,gt,kw\nAardvark,2,555,100\n")
    with Memory(copy) as memory:
        memory.add(more)
        assert memory.ask("how chunky is Aardvark").values == [555]
        memory.remove(trained[0] / "fleet" / "skippers.csv")
        assert memory.ask("how chunky is Aardvark").values == [555]
        assert memory.ask("Aardvark在哪儿落脚").status == "unknown"
        assert cli("learn", "--reset", "--json").json == [{"reset": ["questions"]}]
        assert memory.ask("how chunky is Aardvark").values != [555]
    assert kept(copy) == [{}, {}]


def test_answering_needs_no_torch(copy):
    script = (
        "import sys; sys.modules['torch'] = None; from askfacts import Memory, AskFactsError\n"
        f"memory = Memory({str(copy)!r})\n"
        f"print(memory.ask('tell me how chunky {UNSEEN} is'))\n"
        f"print(memory.teach('how zippy is {BOATS[1]}', 907).reading)\n"
        "try: memory.learn_questions()\n"
        "except AskFactsError as error: print(error)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    answer, reading, error = ran.stdout.splitlines()
    assert (answer, reading[-2:]) == (str(TONS[UNSEEN]), "kw") and 'pip install ".[train]"' in error


def test_an_interrupted_run_leaves_the_earlier_model(copy):
    def interrupt(stage, done, total):
        if stage == "training":
            raise KeyboardInterrupt

    before = kept(copy)
    with Memory(copy) as memory, pytest.raises(KeyboardInterrupt):
        memory.learn_questions([(f"how zippy is {BOATS[1]}", [907])], progress=interrupt)
    assert kept(copy) == before


def test_the_same_seed_gives_the_same_bytes_and_kept_examples_suffice(trained, tmp_path, cli):
    path = shutil.copy(trained[0] / "plain.db", tmp_path / "askfacts.db")
    lines = (json.dumps({"question": q, "answers": a}) for q, a in PAIRS[8:13])
    (tmp_path / "pairs.jsonl").write_text("\n".join(lines))
    assert "2 wordings from 5 examples" in cli("learn", "questions", "pairs.jsonl").out
    first = kept(path)
    assert cli("learn", "questions", "--json").json[0]["kept"]
    assert kept(path) == first


def test_learning_that_makes_the_dev_questions_worse_is_not_kept(trained, tmp_path):
    path = shutil.copy(trained[0] / "plain.db", tmp_path / "askfacts.db")
    misleading = [(f"what is the kw of {boat}", [TONS[boat]]) for boat in BOATS[:6]]
    dev = [(f"what is the kw of {BOATS[at]}", [900 + 7 * at]) for at in range(10, 14)]
    with Memory(path) as memory:
        report = memory.learn_questions(misleading, dev=dev)
    assert (report.kept, report.before.right, report.after.wrong) == (False, 4, 4)
    assert kept(path) == [{}, {}]


@pytest.mark.parametrize("key", ["arrays", "settings"])
def test_damaged_learning_is_reported_and_spoils_no_fact(copy, key, caplog):
    with sqlite3.connect(copy) as connection:
        connection.execute("UPDATE kept SET value = substr(value, 1, 99) WHERE key = ?", (key,))
    connection.close()
    with Memory(copy) as memory:
        assert memory.ask("how many boats are there").values == [len(BOATS)]
        assert "damaged" in caplog.text and "askfacts learn questions" in caplog.text
        assert memory.show(UNSEEN)
        memory.reset_learning("questions")
        assert memory.ask("how many boats are there").values == [len(BOATS)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "no examples"),
        (b'{"question": "a", "answers": []}\n{"question": "b"}', 'line 2: no "answers"'),
        (b'{"question": "a", "answers": [{"x": 1}]}', "line 1: .* is no answer"),
        (b'{"question": "a", "answers": [NaN]}', "is no answer"),
        (b'{"turns": 3}', "no question"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_by_its_line(learned, tmp_path, text, message):
    (tmp_path / "pairs.jsonl").write_bytes(text)
    with pytest.raises(AskFactsError, match=message):
        learned.learn_questions(tmp_path / "pairs.jsonl")


def test_free_text_added_later_is_reached_by_alias_and_by_its_words():
    people = [f"{boat} Smith" for boat in BOATS[:12]]
    facts = [(f"p{at}", "label", name) for at, name in enumerate(people)]
    facts += [(f"p{at}", "birthplace", PORTS[at % 3]) for at in range(11)]
    facts += [(f"p{at}", "employer", f"{SYLLABLES[at % 4]} Works") for at in range(12)]
    pairs = [(f"where does {people[at]} hail from", [PORTS[at % 3]]) for at in range(6)]
    pairs += [(f"who pays {people[at]}", [f"{SYLLABLES[at % 4]} Works"]) for at in range(6)]
    with Memory() as memory:
        memory.add([*facts, ("p11", "alias", "Smithy")], name="graph")
        memory.learn_questions(pairs)
        text = [("Smithy", "was also born in", "Vantry"), ("Smithy", "once rowed for", "Oxbridge")]
        memory.add(text, name="text")
        answer = memory.ask(f"where does {people[11]} hail from", min_confidence=0)
    assert answer.values == ["Vantry"]


def test_answers_with_units_support_a_column_in_any_unit(tmp_path):
    with Memory() as memory:
        memory.add(write_moorings(tmp_path))
        report = memory.learn_questions([(f"how much rope for {b}", [ROPE[b]]) for b in BOATS[:8]])
        assert report.kept and not report.unexplained
        assert memory.ask(f"how much rope for {UNSEEN}").reading.endswith("line")
