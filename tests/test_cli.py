import io
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from askfacts.answer import Answer, Citation, Item
from askfacts.cli import askfacts
from askfacts.cli.asking import print_answer
from askfacts.demo import QUESTIONS

COMMAND = [sys.executable, "-m", "askfacts"]
PRICE = "What is the price of Black Tea?"
HOSTILE = "[bold]Red[/] \x1b]0;title\x07\x1b[2J\u202e:smile:"


@pytest.fixture
def stocked(cli, shop):
    assert cli("add", shop).status == 0
    return cli


def in_terminal(*arguments):
    """What a command writes to a terminal, without the codes that only set bold or dim."""
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    settings = os.environ | {"COLUMNS": "160", "TERM": "xterm", "PYTHONUTF8": "1"}
    with subprocess.Popen([*COMMAND, *arguments], stdout=terminal, env=settings) as process:
        os.close(terminal)
        written = b""
        try:
            while chunk := os.read(screen, 4096):
                written += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(screen)
    assert process.returncode == 0
    return re.sub(r"\x1b\[[012]m", "", written.decode())


def test_help_loads_nothing_heavy():
    script = (
        "import sys; before = set(sys.modules)\n"
        "from askfacts.cli import main; main(['--help']); main(['ask', '--help'])\n"
        "print(*set(sys.modules) - before, file=sys.stderr)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = set(run.stderr.split())
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {
        "askfacts",
        "click",
    }
    assert "askfacts.memory" not in loaded


@pytest.mark.parametrize("name", askfacts.commands)
def test_every_command_and_option_is_documented(name):
    page = (Path(__file__).parents[1] / "docs" / "usage.md").read_text("utf-8")
    group = askfacts.commands[name]
    for command in getattr(group, "commands", {name: group}).values():
        options = [p.opts[0] for p in command.params if isinstance(p, click.Option)]
        assert {"--db", "--json"} <= set(options)
        assert [word for word in [name, *options] if not re.search(f"`{word}[ `]", page)] == []


def test_add_says_what_it_understood_and_skipped(cli, shop):
    (shop / "logo.png").write_bytes(b"\x89PNG")
    assert cli("add", "shop").out.splitlines() == [
        "Added 2 sources. askfacts.db holds 8 things and 29 facts.",
        "  types    products (5), suppliers (3)",
        "  links    products → supplier → suppliers",
        "  skipped  logo.png: not a known format",
    ]
    assert cli("add", "shop").out.startswith("Nothing has changed.")
    assert cli("add", "shop", "--json").json[0]["facts"] == 29


def test_sources_are_listed_and_removed(stocked, shop):
    header, *rows = (line.split("\t") for line in stocked("sources").out.splitlines())
    assert header == ["source", "tables", "rows", "triples", "added"]
    assert rows[0][:4] == [str(shop / "products.csv"), "1", "5", "0"]
    assert stocked("remove", "products.csv").out.startswith("Removed 1 source.")
    assert [source["rows"] for source in stocked("sources", "--json").json[0]] == [3]


def test_a_single_fact_is_added_shown_and_removed(stocked):
    fact = ("--fact", "Black Tea", "shelf", "B4")
    assert stocked("add", *fact).out.startswith("Added 1 fact.")
    assert "Black Tea\tshelf\tB4\tadded by hand" in stocked("show", "black", "tea").out
    assert stocked("remove", *fact).out.startswith("Removed 1 fact.")
    assert "shelf" not in stocked("show", "Black Tea", "--json").out


def test_the_memory_is_chosen_by_option_then_environment(cli, shop, monkeypatch):
    monkeypatch.setenv("ASKFACTS_DB", "my #1 memory?.db")
    cli("add", shop)
    cli("add", shop, "--db", "other.db")
    assert sorted(map(str, Path().glob("*.db"))) == ["my #1 memory?.db", "other.db"]


def test_schema_shows_names_keys_links_and_examples(stocked):
    lines = stocked("schema", "products").out.splitlines()
    assert lines[:3] == ["products  (5 things)", "  name     name", "  key      product_id"]
    assert "price\tprice\tnumber\t5\t4.25 to 24.5" in lines
    assert any(line.startswith("supplier_id\tsupplier\t→ suppliers\t5\t") for line in lines)
    assert set(stocked("schema", "--json").json[0]["kinds"]) == {"products", "suppliers"}


def test_a_printed_mapping_can_be_edited_and_is_remembered(stocked, shop):
    template = stocked("schema", "--toml").out
    heading = '[relations."products.price"]\n'
    Path("shop.toml").write_text(template.replace(heading, f'{heading}unit = "EUR"\n'), "utf-8")
    assert stocked("add", "--mapping", "shop.toml").out.startswith("Added the mapping.")
    stocked("remove", "suppliers.csv")
    assert "number (EUR)" in stocked("schema").out


def test_an_unsettled_column_is_named_with_its_setting(cli):
    Path("visits.csv").write_text("name,seen\nAda Byron,03/04/2024\nBo Chen,05/06/2024\n")
    assert re.search(r"unsure .*seen.*date_order", cli("add", "visits.csv").out)


def test_an_encoding_can_be_named(cli):
    Path("towns.csv").write_text("name,people\nŁódź,650000\nGdańsk,480000\n", "cp1250")
    cli("add", "towns.csv", "--encoding", "cp1250")
    assert cli("show", "Łódź", "--json").json[0][0]["name"] == "Łódź"


def test_export_says_what_it_wrote(stocked):
    assert stocked("export", "facts.nt").out == "Wrote 29 facts to facts.nt.\n"
    again = stocked("export", "facts.nt", "--force", "--json")
    assert again.json == [{"file": "facts.nt", "facts": 29}]


@pytest.mark.parametrize(
    "arguments",
    [
        ["ask", PRICE],
        ["ask", "--batch", os.devnull],
        ["sources"],
        ["schema"],
        ["show", "Tea"],
        ["remove", "a.csv"],
        ["export", "facts.csv"],
    ],
    ids=" ".join,
)
def test_a_missing_memory_is_an_error_and_nothing_is_created(cli, tmp_path, arguments):
    status, out, err = cli(*arguments, "--db", "typo.db")
    assert (status, out) == (1, "")
    assert re.fullmatch(r"error: there is no memory at .*typo\.db; .*askfacts add`\n", err)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "status", "remedy"),
    [
        (["add"], 2, "askfacts add --help"),
        (["asks"], 2, "askfacts --help"),
        (["ask"], 2, "a question or --batch"),
        (["ask", PRICE, "--min-confidence", "60"], 2, "0<=x<=1"),
        (["ask", PRICE, "--encoding", "big5"], 2, "go with --from"),
        (["ask", "--batch", "none.jsonl"], 2, "No such file"),
        (["ask", "--from", "shop", "price", "of", "tea"], 2, "in quotes"),
        (["ask", "--from", "nowhere", PRICE], 1, "check the path"),
        (["ask", PRICE, "--model", "shop"], 1, "pass --model a folder with"),
        (["add", "two\nlines.csv"], 1, "check the path"),
        (["add", "shop", "--db", "shop"], 1, "path of a file"),
        (["add", "shop", "--db", "shop/products.csv"], 1, "choose another --db"),
        (["add", "shop", "--db", "no/such.db"], 1, "create it first"),
        (["add", "shop", "--encoding", "klingon"], 1, "try utf-8"),
        (["add", "shop", "--mapping", "shop/products.csv"], 1, "correct the TOML"),
        (["remove", "other.csv"], 1, "askfacts sources"),
        (["schema", "prodcts"], 1, "products, suppliers"),
        (["show", "Nobody"], 1, "askfacts schema"),
        (["export", "facts.docx"], 1, "csv, jsonl or nt"),
        (["eval", "shop/products.csv"], 1, "line 1: not a JSON object"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_an_error_is_one_line_with_a_remedy(stocked, arguments, status, remedy):
    ran = stocked(*arguments)
    assert (ran.status, ran.out) == (status, "")
    assert re.fullmatch(f"error: .*{re.escape(remedy)}.*\n", ran.err)


def test_with_no_network_and_no_cache_only_asking_fails(cli, shop, tmp_path):
    empty = dict.fromkeys(["ASKFACTS_CACHE", "HF_HOME", "HF_HUB_CACHE"], str(tmp_path / "cache"))
    offline = os.environ | empty | {"HF_HUB_OFFLINE": "1"}
    subprocess.run([*COMMAND, "add", shop], env=offline, check=True)
    run = subprocess.run([*COMMAND, "ask", PRICE], env=offline, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "")
    assert re.fullmatch("error: .*connect to the internet.*--model.*", run.stderr.splitlines()[-1])


def test_cell_text_stays_text_in_a_pipe_and_in_a_terminal(cli):
    rows = [{"name": "Ada Byron", f"colour {HOSTILE}": f"{HOSTILE}\tx\ny"}, {"name": "Bo Chen"}]
    Path("paint\x1b[2J.json").write_text(json.dumps(rows))
    for show in (lambda *arguments: cli(*arguments).out, in_terminal):
        shown = [show("add", "."), show("sources"), show("schema"), show("schema", "--toml")]
        shown += [show("schema", "--json"), show("show", "Ada Byron")]
        assert not re.search("[\x1b\x07\u202e]", "".join(shown))
        assert r"[bold]Red[/] \x1b]0;title\x07\x1b[2J\u202e:smile:" in shown[-1]
    assert "─" in shown[-1]
    assert any(HOSTILE in key for key in tomllib.loads(cli("schema", "--toml").out)["relations"])
    (profile,) = cli("show", "Ada Byron", "--json").json[0]
    assert profile["facts"][-1]["object"].startswith(HOSTILE)


def test_an_answer_is_printed_with_its_reading_and_rows(capsys):
    evidence = [
        Citation("Tea", "supplier", "Acme", "products.csv", 2),
        Citation("Acme", "country", "UK", "book.xlsx", 7, "suppliers"),
    ]
    print_answer(Answer("answered", [Item("UK\x1b[2J")], 0.999, "Tea → country", evidence, 2))
    assert capsys.readouterr().out.splitlines() == [
        r"UK\x1b[2J",
        "  read as  Tea → country  (99% sure)",
        "  from     products.csv row 2, book.xlsx [suppliers] row 7",
    ]


def test_a_closed_pipe_or_a_narrow_encoding_gives_no_traceback(stocked):
    reading, writing = os.pipe()
    os.close(reading)
    closed = subprocess.run([*COMMAND, "schema"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert closed.stderr == b""
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert rb"\u2192 suppliers" in subprocess.check_output([*COMMAND, "schema"], env=narrow)


def test_ask_prints_the_answer_first(stocked):
    answer, reading, rows = stocked("ask", *PRICE.split()).out.splitlines()
    assert (answer, rows) == ("4.25", "  from     products.csv row 4")
    assert re.fullmatch(r"  read as  Black Tea .* \(\d+% sure\)", reading)
    listed = stocked("ask", PRICE, "--evidence", "5").out
    assert listed.endswith("Black Tea → price → 4.25  (products.csv row 4)\n")


def test_ask_prints_the_whole_answer_as_json(stocked):
    (answer,) = stocked("ask", "Who is the supplier of Black Tea?", "--json").json
    assert 0 < answer.pop("confidence") <= 1
    assert answer.pop("reading")
    fact = {"subject": "Black Tea", "relation": "supplier", "object": "Green Valley"}
    assert answer == {
        "status": "answered",
        "answers": [{"value": "Green Valley", "id": "suppliers/2"}],
        "evidence": [fact | {"source": "products.csv", "row": 4}],
        "evidence_total": 1,
        "columns": None,
        "rows": None,
        "reason": None,
        "alternatives": [],
    }


def test_min_confidence_sets_when_to_decline(stocked):
    doubtful = "What is the boiling point of Black Tea?"
    declined = stocked("ask", doubtful, "--min-confidence", "1")
    assert (declined.status, declined.out[:13]) == (0, "I don't know:")
    assert stocked("ask", doubtful, "--min-confidence", "0", "--json").json[0]["answers"]


def test_ask_from_files_stores_nothing(cli, shop, tmp_path):
    files = sorted(shop.iterdir(), reverse=True)
    assert cli("ask", "--from", *files, PRICE).out.startswith("4.25\n")
    (shop / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0")
    ran = cli("ask", PRICE, "--from", shop)
    assert ran.out.startswith("4.25\n")
    assert ran.err.startswith("  skipped  old.xls: ")
    assert list(tmp_path.iterdir()) == [shop]


def test_a_batch_gives_a_line_for_each_and_a_bad_line_spoils_no_other(stocked, monkeypatch):
    good = json.dumps({"question": PRICE}).encode()
    bad = [b"not json", b"\xff\xfe", b'{"question": 5}', b'{"question": "%s"}' % (b"x" * 9999)]
    turns = json.dumps({"turns": [PRICE, "?"]}).encode()
    lines = b"\r\n".join([b"\xef\xbb\xbf" + good, *bad, turns, good])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    ran = stocked("ask", "--batch", "-")
    first, *refused, conversation, last = ran.json
    assert (ran.status, first["answers"]) == (0, [{"value": 4.25}])
    assert first == last == conversation["turns"][0]
    assert conversation["turns"][1]["status"] == "unknown"
    assert [(r["status"], r["error"][:6]) for r in refused] == [
        ("unknown", f"line {number}") for number in (2, 3, 4, 5)
    ]


def test_eval_lists_the_misses_and_the_score(stocked):
    lines = [{"question": PRICE, "answers": [price]} for price in (4.25, 5)]
    Path("questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    printed = stocked("eval", "questions.jsonl").out.splitlines()
    assert printed[:3] == [f"wrong, line 2: {PRICE}", "  expected [5]", "  got      4.25"]
    assert printed[-1] == "2 questions: 1 right (50%), 1 wrong (50%), 0 declined (0%)"


def test_the_demo_answers_its_questions_and_stores_nothing(cli, tmp_path):
    replies = cli("demo", "--json").json
    assert [reply["question"] for reply in replies] == list(QUESTIONS)
    values = [[item["value"] for item in reply["answers"]] for reply in replies]
    assert values == [["Canberra"], ["Yen"], [15], ["Nigeria"], ["Ottawa"], []]
    assert replies[-1]["status"] == "unknown"
    assert "\nLima\n" in cli("demo", "What is the capital of Peru?").out
    assert list(tmp_path.iterdir()) == []
