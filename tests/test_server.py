"""The HTTP API of a real server."""

import json
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from askfacts import Memory
from tests.serving import STORE, served, write_store

TOKEN = "a-token-for-the-tests"
PRICE = {"question": "What is the price of Black Tea?"}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with Memory(folder / "store.db") as memory:
        memory.add(*write_store(folder))
    return folder / "store.db"


@pytest.fixture(scope="module")
def api(db):
    options = ["--workers", "2", "--max-upload", "3"]
    with served(db, *options) as address, httpx.Client(base_url=address, timeout=300) as client:
        yield client


@pytest.fixture(scope="module")
def replica(db):
    """A second server on the same memory: read-only, and with a token."""
    headers = {"authorization": f"Bearer {TOKEN}"}
    with (
        served(db, "--workers", "1", "--read-only", "--token", TOKEN) as address,
        httpx.Client(base_url=address, timeout=300, headers=headers) as client,
    ):
        yield client


def got(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


def refusal(reply):
    return reply.status_code, reply.json()["error"]


def upload(api, files, **options):
    return api.post("/add", files=[("files", each) for each in files.items()], **options)


def test_the_json_is_the_commands(api, db, cli):
    claim = {"subject": "Black Tea", "relation": "supplier", "object": "Harbour Foods"}
    ranking = {"user": "ada", "query": "tea", "results": ["a", "b"]}
    answer = got(api.post("/ask", json=PRICE))
    assert answer.pop("state") and answer["answers"] == [{"value": 4.25}]
    replies = {
        ("ask", PRICE["question"]): answer,
        ("schema",): got(api.get("/schema")),
        ("sources",): got(api.get("/sources")),
        ("show", "Alpine Dairy"): got(api.get("/show", params={"name": "Alpine Dairy"})),
        ("search", "fish"): got(api.post("/search", json={"text": "fish"})),
        ("check", *claim.values()): got(api.post("/check", json=claim)),
        ("rerank", "--user=ada", "--query=tea", "a", "b"): got(api.post("/rerank", json=ranking)),
    }
    for arguments, reply in replies.items():
        assert cli(*arguments, "--json", "--db", db).json == [reply]


def test_every_verb_of_a_memory_has_a_route(api):
    paths = {
        path[1:].replace("/", "_").replace("-", "_")
        for path in got(api.get("/openapi.json"))["paths"]
    }
    served_as = {
        "chat": "ask",
        "add_folder": "add",
        "create": "add",
        "reset_learning": "learn_reset",
    }
    unserved = ("close", "copy")  # a client must not make the server write to another address
    verbs = [name for name in dir(Memory) if not name.startswith("_") and name not in unserved]
    assert [v for v in verbs if served_as.get(v, v.replace("_all", "_batch")) not in paths] == []


def test_another_replica_can_serve_a_follow_up(api, replica):
    state = got(api.post("/ask", json=PRICE))["state"]
    answer = got(
        replica.post("/ask", json={"question": "what about Roast Coffee?", "state": state})
    )
    assert answer["answers"] == [{"value": 11}]
    status, error = refusal(api.post("/ask", json={**PRICE, "state": {"version": 1}}))
    assert (status, error[:26]) == (422, "that is not a chat's state")


def test_batches(api):
    lines = [PRICE, {"turns": [PRICE["question"], "what about Roast Coffee?"]}, {"question": "?"}]
    one, chat, declined = got(api.post("/ask/batch", json={"lines": lines}))
    assert [a["answers"][0]["value"] for a in (one, *chat["turns"])] == [4.25, 4.25, 11]
    assert declined["status"] == "unknown"
    claims = [{"subject": "Black Tea", "relation": "price", "object": p} for p in (4.25, 9)]
    checks = got(api.post("/check/batch", json={"lines": claims}))
    assert [check["verdict"] for check in checks] == ["stated", "contradicted"]
    assert got(api.post("/eval", json={"lines": [{**PRICE, "answers": [4.25]}]}))["right"] == 1


def test_a_plan_and_an_export(api, tmp_path):
    plan = [{"all": "products"}, {"max": "price"}]
    assert got(api.post("/run", json={"plan": plan}))["answers"] == [{"value": 24.5}]
    assert refusal(api.post("/run", json={"plan": [{"all": "x"}]}))[0] == 422
    (tmp_path / "facts.csv").write_bytes(text := api.get("/export").content)
    assert b"'=HYPERLINK" in text and b'"=HYPERLINK' not in text
    with Memory() as copy:
        copy.add(tmp_path / "facts.csv")
        assert copy.run(plan).values == [24.5]


def test_teaching_reaches_every_replica(api, replica):
    question = {"question": "Zorp Black Tea"}
    assert got(api.post("/teach", json={**question, "answers": ["Kenya"]}))["wording"] == "Zorp …"
    other = {"question": "Zorp Smoked Salmon"}
    assert got(replica.post("/ask", json=other))["answers"] == [{"value": "Norway"}]
    assert got(api.post("/learn/reset", json={})) == {"reset": ["questions"]}
    assert got(replica.post("/ask", json=other))["answers"] == []


def test_an_upload_is_whole_or_nothing_and_leaves_no_file(api):
    scratch = set(Path(tempfile.gettempdir()).glob("askfacts-*/files/宠物.csv"))
    before, pets = got(api.get("/sources")), "name,age\nBiscuit,3\nPepper,11\n"
    status, error = refusal(upload(api, {"宠物.csv": pets, "broken.json": '{"a": '}))
    assert status == 422 and error.startswith("broken.json")
    assert got(api.get("/sources")) == before
    summary = got(upload(api, {"宠物.csv": pets, "logo.png": b"\x89PNG"}))
    assert summary["sources"] == ["宠物.csv"]
    assert [skip["source"] for skip in summary["skipped"]] == ["logo.png"]
    got(api.post("/remove", json={"sources": ["宠物.csv"]}))
    assert got(api.get("/sources")) == before
    assert set(Path(tempfile.gettempdir()).glob("askfacts-*/files/宠物.csv")) == scratch


def test_questions_carry_on_during_an_add_and_see_all_of_it_or_none(api):
    rows = "".join(f"{1000 + n},Item {n}x,{1 + n % 4},{n % 90}.5\n" for n in range(12_000))
    header = STORE["products.csv"].partition("\n")[0]
    job = upload(api, {"more products.csv": f"{header}\n{rows}"}, params={"wait": False})
    assert job.status_code == 202
    counts, stages = [], set()

    def count(_):
        plan = [{"all": "suppliers"}, {"count": "^supplier"}]
        return got(api.post("/run", json={"plan": plan, "evidence": 0}))["answers"][0]["value"]

    with ThreadPoolExecutor(4) as clients:
        while (state := got(api.get(job.headers["location"])))["status"] in ("waiting", "running"):
            stages.add(state["stage"])
            counts += clients.map(count, range(4))
            time.sleep(0.1)
    assert state["result"]["sources"] == ["more products.csv"] and stages - {None}
    assert counts[0] == 7 and {*counts, count(0)} == {7, 12_007}
    got(api.post("/remove", json={"sources": ["more products.csv"]}))


def test_no_request_names_a_path(api, db):
    before, file = got(api.get("/sources")), str(db.with_name("products.csv"))
    for name in (file, "../outside.csv", "a/../../b.csv", "C:x.csv"):
        assert refusal(upload(api, {name: "a,b\n1,2\n"}))[0] == 422
    for folder in (str(db.parent), "/", "products.csv"):
        assert refusal(api.post("/remove", json={"sources": [folder]}))[0] == 404
    for path in ("/eval", "/learn/questions", "/learn/clicks"):
        assert refusal(api.post(path, json={"lines": file}))[0] == 422
    assert refusal(api.post("/learn/facts", json={"dev": file}))[0] == 422
    assert refusal(api.post("/add", data={"files": file}))[0] == 422
    assert api.get("/static/%2e%2e/app.py").status_code == 404
    assert got(api.get("/sources")) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_write(api, headers):
    assert refusal(api.get("/schema", headers=headers))[0] == 403
    assert refusal(upload(api, {"x.csv": "a,b\n1,2\n"}, headers=headers))[0] == 403
    assert "access-control-allow-origin" not in api.options("/ask", headers=headers).headers


def test_a_token_guards_all_that_is_about_the_memory(api, replica):
    paths = got(api.get("/openapi.json"))["paths"]
    for path, methods in paths.items():
        for header in ("", f"Bearer {TOKEN}x", TOKEN):
            reply = replica.request(next(iter(methods)), path, headers={"authorization": header})
            assert reply.status_code == (200 if path == "/health" else 401)
    assert got(replica.get("/sources", headers={"host": "facts.example"}))


def test_read_only_refuses_every_write(api, replica):
    paths = got(api.get("/openapi.json"))["paths"]
    writes = [path for path in paths if paths[path].get("post", {}).get("tags") == ["Writing"]]
    assert len(writes) == 9
    for path in (*writes, "/%61dd"):
        assert refusal(replica.post(path, json={}))[0] == 403


def test_limits(api):
    assert refusal(api.post("/ask", json={"question": "x" * 2001}))[0] == 422
    assert refusal(api.post("/ask/batch", json={"lines": [PRICE] * 1001}))[0] == 422
    assert refusal(api.post("/ask", json={"question": "x" * 2**21}))[0] == 413
    assert refusal(upload(api, {"big.csv": "a\n" * 2**21})) == (
        413,
        "the request is over 3 MB; send less at a time",
    )
    json_type = {"content-type": "application/json"}
    unmeasured = (b" " * 2**16 for _ in range(33))
    assert refusal(api.post("/ask", content=unmeasured, headers=json_type))[0] == 413
    for depth in (600, 100_000):
        deep = '{"plan": ' + "[" * depth + "]" * depth + "}"
        assert refusal(api.post("/run", content=deep, headers=json_type))[0] in (400, 422)
    assert "Content-Type" in refusal(api.post("/ask", data={json.dumps(PRICE): ""}))[1]


def test_what_stops_it_from_starting(cli, db, monkeypatch):
    monkeypatch.delenv("ASKFACTS_TOKEN", raising=False)
    monkeypatch.setattr("uvicorn.Server", None)  # so that nothing is served even if a check fails
    assert "needs a token" in cli("serve", "--host", "0.0.0.0", "--port", 0, "--db", db).err
    assert "16 or more" in cli("serve", "--token", "short", "--port", 0, "--db", db).err
    assert "no memory at" in cli("serve", "--read-only", "--port", 0).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another with --port" in cli("serve", "--port", taken.getsockname()[1]).err
    assert not Path("askfacts.db").exists()
    missing = ("uvicorn", "mcp")
    monkeypatch.setattr(
        "askfacts.cli.serving.find_spec", lambda m: None if m in missing else find_spec(m)
    )
    for extra in ("serve", "mcp"):
        assert f'pip install ".[{extra}]"' in cli(extra).err


@pytest.mark.parametrize("mode", GenerationMode)
def test_generated_requests_cause_no_server_error(api, mode):
    """Last, as these requests change the memory."""
    document = schemathesis.openapi.from_url(str(api.base_url.join("/openapi.json")))
    statuses = set()
    # Nearly any body would start a whole training run; the page's test has one.
    for found in document.exclude(path="/learn/facts").get_all_operations():
        operation = found.ok()
        if mode is GenerationMode.NEGATIVE and not operation.body and not operation.query:
            continue

        @settings(
            max_examples=5,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            reply = case.call(timeout=300)
            case.validate_response(reply, checks=[not_a_server_error, response_schema_conformance])
            statuses.add(reply.status_code)

        send()
    assert (200 if mode is GenerationMode.POSITIVE else 422) in statuses
