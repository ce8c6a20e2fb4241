"""The examples in the docs run and print what they show, and the links lead somewhere.

Each page starts in a folder with the tutorial's `shop/` and the checkout's `src/`. Unless the page
adds files of its own first, `askfacts.db` holds the shop. Python has `memory`, open on that file.

`sh` and `python` blocks must succeed. In `console` and `pycon` blocks the output is compared too,
but for spacing, confidences and timings. `…` stands for any text, and `read as` and `from` lines
may be left out.
"""

import doctest
import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple
from urllib.parse import unquote

import pytest

from askfacts import Memory

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "benchmarks/**/*.md", "training/**/*.md", "src/**/*.md")
    for path in ROOT.glob(pattern)
)

# A block that matches one of these is left out whole, since its commands build on each other.
BLOCKS_NOT_RUN = {
    r"\bDATA\b": "needs public data",
    r"mongodb(\+srv)?://|cluster-test": "needs a database server",
}
# A command or Python block that matches one of these is not run.
NOT_RUN = {
    r"^(python[\d.]* -m venv|source|pip install|ruff) ": "installs or lints, as .ci/run does",
    r"python (-m )?(benchmarks|training|scripts)\b|from training|^make ": "takes minutes",
    r"^askfacts (serve|mcp)\b|^curl ": "never ends; see test_server.py and test_mcp.py",
}

BLOCK = re.compile(r"(?ms)^( *)```(\w*)\n(.*?)^\1```$")
COMMAND = re.compile(r"(?m)^[^#\s](?:.*<<'EOF'\n(?s:.*?)^EOF$|(?:.*\\\n)*.*)")
SHIFTING = re.compile(
    r"[\d.]+(?=% (sure|true)| m?s\b)|(?<=\"confidence\": )[\d.]+|(?<=\"probability\": )[\d.]+"
)


class Example(NamedTuple):
    language: str  # "sh", "python", or "pycon" for one statement at the prompt
    source: str
    shown: str = ""
    typed: str = ""  # on standard input


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def examples_in(text):
    for _, language, body in BLOCK.findall(text):
        if any(re.search(pattern, body) for pattern in BLOCKS_NOT_RUN):
            continue
        body = dedent(body)
        if language in ("sh", "bash"):
            yield from (Example("sh", command) for command in COMMAND.findall(body))
        elif language == "console":
            for session in re.split(r"(?m)^\$ ", body)[1:]:
                command = COMMAND.match(session)[0]
                lines = session[len(command) :].splitlines(keepends=True)
                typed = "".join(line[2:] for line in lines if line.startswith("> "))
                shown = "".join(line for line in lines if not line.startswith("> "))
                yield Example("sh", command, shown.strip(), typed)
        elif language == "pycon":
            for each in doctest.DocTestParser().get_examples(body):
                yield Example("pycon", each.source, each.want)
        elif language == "python":
            yield Example("python", body)


def runnable(page):
    examples = examples_in(text_of(page))
    return [each for each in examples if not any(re.search(p, each.source) for p in NOT_RUN)]


def agrees(shown, printed):
    for label in ("read as", "from"):
        if not re.search(rf"(?m)^  {label} ", shown):
            printed = re.sub(rf"(?m)^  {label} .*\n(?: {{11}}.*\n)*", "", printed)
    shown, printed = (
        " ".join(SHIFTING.sub("0", text).replace("─", "").replace("…", "...").split())
        for text in (shown, printed)
    )
    return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)


def in_shell(command):
    assert command.split()[0] in ("askfacts", "mkdir", "cat", "echo"), f"not in NOT_RUN: {command}"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command],
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert ran.returncode == 0, f"{command}\n{ran.stderr}"
    return ran.stdout


@pytest.fixture
def run(cli, monkeypatch):
    """Run an example in the temporary folder, and return what it prints."""

    def run_command(example):
        words = shlex.split(example.source.replace("\\\n", "").split("\n")[0], comments=True)
        if words[0] != "askfacts" or {"|", "<", ">", "&&"}.intersection(words):
            return in_shell(example.source)
        # In this process, since a new one would import the libraries again.
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(example.typed.encode())))
        ran = cli(*words[1:])
        assert ran.status == 0, f"{example.source}\n{ran.err}"
        return ran.out

    def run_python(example):
        mode = "single" if example.language == "pycon" else "exec"
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(example.source, "<docs>", mode), names)
        return printed.getvalue()

    with Memory("askfacts.db") as memory:
        names = {"memory": memory}
        yield lambda example: (run_command if example.language == "sh" else run_python)(example)


def prepare(page, examples):
    Path("src").symlink_to(ROOT / "src")
    if page == "docs/tutorial.md":
        return
    for example in runnable("docs/tutorial.md"):
        if re.match(r"(mkdir|cat >) shop", example.source):
            in_shell(example.source)
    Path("shop/logo.png").write_bytes(b"\x89PNG")  # a stray file, as real folders have
    commands = (each.source for each in examples if each.source.startswith("askfacts "))
    if not re.match(r"askfacts add [^-]", next(commands, "")):
        with Memory("askfacts.db") as memory:
            memory.add("shop")


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_examples_print_what_they_show(page, run):
    examples, differences = runnable(page), []
    prepare(page, examples)
    for example in examples:
        printed = run(example)
        if example.shown and not agrees(example.shown, printed):
            differences.append(f"{example.source}\nshows\n{example.shown}\nbut prints\n{printed}")
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize(
    ("shown", "same"),
    [
        ("Oslo\n  read as  Ada → city  (71% sure)", True),
        ("Oslo", True),
        ("…\n  from  a.csv row 2", True),
        ("Lima", False),
        ("Osl", False),
        ("Oslo\n  read as  Ada → town  (98% sure)", False),
        ("Oslo\n  from  a.csv row 3", False),
    ],
)
def test_only_confidences_may_differ(shown, same):
    printed = "Oslo\n  read as  Ada → city  (98% sure)\n  from     a.csv row 2\n"
    assert agrees(shown, printed) is same


@pytest.mark.parametrize("page", PAGES)
def test_the_scripts_that_a_page_names_exist(page):
    found = re.findall(r"python (?:-m )?((?:benchmarks|training|scripts)[\w./]*\w)", text_of(page))
    paths = [ROOT / name.removesuffix(".py").replace(".", "/") for name in found]
    named = [path for path in paths if path.name != "NAME"]
    assert [p for p in named if not (p.is_dir() or p.with_suffix(".py").is_file())] == []


def anchors_in(path):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", path.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", BLOCK.sub("", text_of(page))):
        name, _, anchor = unquote(link).partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append(link)
    assert broken == []
