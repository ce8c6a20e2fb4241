"""Each verb, as it is called in Python, on the command line and over HTTP."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.verbs import inputs

REPEATS = 16  # of a quick verb, each time about something else


class Call(NamedTuple):
    """`python` takes a `Memory`, and `http` a client. Each prepares, and gives what to time."""

    python: Callable[[Any], Callable[[], Any]]
    cli: list[object]
    http: Callable[[Any], Callable[[], Any]]


class Verb(NamedTuple):
    calls: list[Call]
    on_empty: bool = False  # the others share a memory of both tables, in the order listed


def verbs(folder: Path, scratch: Path) -> dict[str, Verb]:
    """`folder` holds what `inputs.write_all` wrote. Nothing is read from it until a call."""
    rows, depots = list(inputs.parcels(REPEATS)), inputs.depots()
    searches = inputs.searches(REPEATS, REPEATS)
    adding = {f"add {format}": _add(folder / name) for format, (name, _) in inputs.FORMATS.items()}
    others = {
        "ask": list(map(_ask, inputs.questions(REPEATS))),
        "follow-up": [_follow_up(row, scratch / f"turns-{row.id}.jsonl") for row in rows],
        "search": [_search(f"how heavy is {row.name}") for row in rows],
        "export": [_export(scratch / "export.csv")],
        "learn facts": [Call(_method("learn_facts"), ["learn", "facts"], _post("/learn/facts"))],
        "check": [_check(row.name, "depot", depots[row.id][0]) for row in rows],
        "audit": [Call(_method("audit"), ["audit"], _post("/audit"))],
        "learn clicks": [_learn("clicks", folder / "searches.jsonl")],
        "rerank": [_rerank(each["user"], each["query"], each["results"]) for each in searches],
        "learn questions": [_learn("questions", folder / "examples.jsonl")],
        "remove": [_remove(folder / "depots.csv")],
    }
    return {name: Verb([call], on_empty=True) for name, call in adding.items()} | {
        name: Verb(calls) for name, calls in others.items()
    }


def _method(name: str, *arguments: object) -> Callable[[Any], Callable[[], Any]]:
    return lambda memory: partial(getattr(memory, name), *arguments)


def _post(route: str, **body: object) -> Callable[[Any], Callable[[], Any]]:
    return lambda client: partial(client.post, route, json=body)


def _add(file: Path) -> Call:
    def upload(client):
        return partial(client.post, "/add", files={"files": (file.name, file.read_bytes())})

    return Call(_method("add", file), ["add", file], upload)


def _remove(file: Path) -> Call:
    return Call(_method("remove", file), ["remove", file], _post("/remove", sources=[str(file)]))


def _ask(question: str) -> Call:
    return Call(_method("ask", question), ["ask", question], _post("/ask", question=question))


def _follow_up(parcel: inputs.Parcel, batch: Path) -> Call:
    """A command keeps no conversation, so it is timed for both turns."""
    first, second = f"Which depot has {parcel.name}?", "What is its region?"
    inputs.write_lines(batch, [{"turns": [first, second]}])

    def in_python(memory):
        chat = memory.chat()
        chat.ask(first)
        return partial(chat.ask, second)

    def over_http(client):
        state = client.post("/ask", json={"question": first}).json()["state"]
        return _post("/ask", question=second, state=state)(client)

    return Call(in_python, ["ask", "--batch", batch], over_http)


def _search(text: str) -> Call:
    return Call(_method("search", text), ["search", text], _post("/search", text=text))


def _export(file: Path) -> Call:
    return Call(
        _method("export", file),
        ["export", file],
        lambda client: partial(client.get, "/export", params={"format": "csv"}),
    )


def _learn(what: str, file: Path) -> Call:
    def over_http(client):
        lines = list(map(json.loads, file.read_text().splitlines()))
        return _post(f"/learn/{what}", lines=lines)(client)

    return Call(_method(f"learn_{what}", file), ["learn", what, file], over_http)


def _check(subject: str, relation: str, end: str) -> Call:
    return Call(
        _method("check", subject, relation, end),
        ["check", subject, relation, end],
        _post("/check", subject=subject, relation=relation, object=end),
    )


def _rerank(user: str, query: str, results: list[str]) -> Call:
    return Call(
        _method("rerank", user, query, results),
        ["rerank", "--user", user, "--query", query, *results],
        _post("/rerank", user=user, query=query, results=results),
    )
