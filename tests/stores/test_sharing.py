"""The whole product on a cluster, shared by several processes, some of which die."""

import os
import statistics
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from mcp import StdioServerParameters
from pymongo import MongoClient, monitoring
from serving import COMMAND, served
from test_kept import BOATS, PAIRS, PORTS, ROWS, clicks
from test_mcp import talk

from askfacts import Memory
from askfacts.search import sentences
from askfacts.store import opening
from benchmarks.cluster import Wire
from benchmarks.kills import write_table
from stores.conftest import new_place

pytestmark = pytest.mark.cluster
WIRE = Wire()
monitoring.register(WIRE)
FACTS = 3 * 6000


@pytest.fixture(autouse=True)
def local_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(sentences, "WORTH_SAVING", 0)
    return tmp_path / "cache" / "memories"


def exported(memory, folder):
    memory.export(folder / "facts.jsonl", force=True)
    return (folder / "facts.jsonl").read_text("utf-8")


@pytest.fixture(scope="module")
def survivor(request, cluster, tmp_path_factory):
    """A memory on SQLite, and the same on a cluster whose primary was killed during the load."""
    folder = tmp_path_factory.mktemp("survivor")
    write_table(folder / "bolts.csv", rows=FACTS // 3, seed=0)
    killed = []

    def kill_in_mid_load(stage, done, total):
        if stage == "storing facts" and done >= 2 * FACTS // 3 and not killed:
            # Soon, so that the kill meets an insert that is under way.
            killed.append(threading.Timer(0.05, cluster.primary().kill))
            killed[0].start()

    address = new_place(request, "sharded", None)
    with Memory(folder / "bolts.db") as local, Memory(address) as shared:
        for memory, progress in ((local, None), (shared, kill_in_mid_load)):
            memory.create()
            memory._open().put("earlier", {"key": b"acknowledged"})
            assert memory.add(folder / "bolts.csv", progress=progress).facts == FACTS
        killed[0].join()
        assert [server.process.poll() for server in cluster.sets["trio"]].count(-9) == 1
        cluster.settle()
        yield local, shared


def test_no_fact_is_lost_or_doubled_when_a_primary_dies_during_a_load(survivor, tmp_path):
    local, shared = survivor
    assert exported(shared, tmp_path) == exported(local, tmp_path)
    assert shared._open().kept("earlier") == {"key": b"acknowledged"}


def test_neither_shard_holds_most_of_the_facts(survivor):
    with MongoClient(str(survivor[1].path)) as client:
        database = client.get_database()
        (name,) = (name for name in database.list_collection_names() if name.startswith("facts"))
        counts = [
            part["count"] for part in database[name].aggregate([{"$collStats": {"count": {}}}])
        ]
    assert len(counts) == 2 and max(counts) < 0.6 * FACTS <= 0.6 * sum(counts)


def test_new_questions_have_sqlites_answers_in_few_round_trips(survivor):
    local, shared = survivor
    questions = [f"What is the size of bolts {n}?" for n in range(100, 5000, 700)]
    questions += [f"How many bolts have a size over {n}?" for n in (10, 900)]
    questions += ["Which bolts have the largest size?", "What is the average size of bolts?"]
    answers, costs = zip(*(WIRE.cost_of(shared.ask, each) for each in questions), strict=True)
    assert list(answers) == list(map(local.ask, questions))
    assert answers[0].evidence
    assert 0 < statistics.median(trips for trips, _ in costs) <= 10


def test_answers_resume_when_a_primary_dies_during_questions(survivor, cluster):
    local, shared = survivor
    shared.add(facts=[("bolts 7", "shelf", "B4")])
    local.add(facts=[("bolts 7", "shelf", "B4")])
    questions = [f"What is the size of bolts {n}?" for n in range(20, 26)]
    questions.append("Which shelf is bolts 7 on?")
    wanted, primary = list(map(local.ask, questions)), cluster.primary()
    with ThreadPoolExecutor(1) as thread:
        asked = [thread.submit(shared.ask, question) for question in questions[:-1]]
        asked[0].result()
        primary.kill()
        asked.append(thread.submit(shared.ask, questions[-1]))
        assert [each.result() for each in asked] == wanted
    assert wanted[-1].values == ["B4"]
    cluster.settle()


def test_processes_load_different_files_at_once(address, shop, tmp_path):
    write_table(shop / "bolts.csv", rows=500, seed=0)
    commands = [[*COMMAND, "add", file, "--db", address] for file in shop.iterdir()]
    with ExitStack() as stack:
        loads = [stack.enter_context(subprocess.Popen(command)) for command in commands]
        assert [load.wait() for load in loads] == [0, 0, 0]
    with Memory(address) as shared, Memory() as local:
        local.add(shop)
        assert exported(shared, tmp_path) == exported(local, tmp_path)


def test_a_killed_load_leaves_nothing(address, shop, tmp_path):
    write_table(tmp_path / "bolts.csv", rows=500, seed=0)
    program = (
        "import os, sys, askfacts, askfacts.store.mongo.head as head; head.LEASE = 1\n"
        "def progress(stage, done, total): stage == 'storing names' and os.kill(os.getpid(), 9)\n"
        "askfacts.Memory(sys.argv[1]).add(sys.argv[2], progress=progress)"
    )
    with Memory(address) as memory:
        memory.add(shop)
        before = exported(memory, tmp_path)
        killed = subprocess.run([COMMAND[0], "-c", program, address, tmp_path / "bolts.csv"])
        assert killed.returncode == -9
        assert exported(memory, tmp_path) == before
        assert memory.add(facts=[("Black Tea", "shelf", "B4")]).facts == 30


def test_servers_see_each_others_writes(address, shop):
    def post(server, verb, **body):
        return httpx.post(f"{server}/{verb}", json=body, timeout=120).raise_for_status().json()

    def values(server, question):
        return [each["value"] for each in post(server, "ask", question=question)["answers"]]

    with Memory(address) as memory:
        memory.add(shop)
    with served(address, "--workers", "1") as one, served(address, "--workers", "1") as other:
        assert values(one, "What is the price of Black Tea?") == [4.25]
        post(
            other,
            "add/facts",
            facts=[{"subject": "Black Tea", "relation": "shelf", "object": "B4"}],
        )
        assert values(one, "Which shelf is Black Tea on?") == ["B4"]
        post(one, "teach", question="what does Black Tea set me back", answers=[4.25])
        assert values(other, "what does Roast Coffee set me back") == [11]


def test_every_verb_gives_what_it_does_on_a_copy_in_sqlite(address, tmp_path, local_folder):
    def replies(memory):
        chat = memory.chat()
        return [
            memory.ask(f"where does {BOATS[1]} kip"),
            memory.ask(f"how chunky is {BOATS[9]}"),
            [chat.ask(f"Which port is {BOATS[2]} in?"), chat.ask("and its flag?")],
            memory.search(f"berth of {BOATS[5]}"),
            memory.check("Newcomer", "port", "Vantry"),
            memory.audit(limit=3),
            memory.rerank("user 1", "a new wish", ["x", "y", "z"]),
            (memory.show(BOATS[0]), memory.complete("Brak"), memory.names(), memory.suggest()),
            exported(memory, tmp_path),
        ]

    with Memory(address) as memory:
        memory.add([*ROWS, {"name": "Newcomer", "flag": "BBB"}], name="boats")
        memory.learn_questions(PAIRS)
        memory.teach(f"where does {BOATS[0]} kip", PORTS[0])
        memory.learn_facts()
        memory.learn_clicks(clicks([memory.show(boat)[0].id for boat in BOATS[:6]]))
        memory.copy(tmp_path / "copy.db")
    with Memory(address) as shared, Memory(tmp_path / "copy.db") as local:
        found = replies(shared)
        assert found == replies(local)
        assert [found[0].values, found[1].values] == [[PORTS[1]], [ROWS[9]["gt"]]]
        assert shared.reset_learning() == ["questions", "facts", "clicks"]
    (folder,) = local_folder.iterdir()
    assert folder.stat().st_mode & 0o077 == 0


def test_an_agent_can_use_it(address, shop):
    async def conversation(tools, call):
        answer = await call("ask", question="Who is the supplier of Black Tea?")
        assert answer["answers"] == [{"value": "Green Valley", "id": "suppliers/2"}]

    with Memory(address) as memory:
        memory.add(shop)
    arguments = [*COMMAND[1:], "mcp", "--db", address]
    talk(StdioServerParameters(command=COMMAND[0], args=arguments, env=os.environ), conversation)
