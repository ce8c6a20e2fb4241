"""The commands that put questions: ask, eval and demo."""

import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, Any

import click

from askfacts.answer import Alternative, Answer, Citation, spelled, sureness
from askfacts.cli import options
from askfacts.cli.batches import batch_of
from askfacts.cli.screen import counted, first, note, say, say_json, table
from askfacts.cli.storing import print_warnings
from askfacts.facts import InputError, ModelError, StoreError
from askfacts.questions import numbered, parse, turns_of

_VALUES_SHOWN = 5
_ROWS_SHOWN = 5


@click.command()
@click.argument("words", nargs=-1, metavar="QUESTION")
@options.from_files
@batch_of('{"question": …}')
@click.option(
    "--evidence",
    type=click.IntRange(0),
    metavar="N",
    help="List up to N supporting facts.  [default: 100 in JSON, else only their rows]",
)
@options.answering
@options.reading_files
@options.common
def ask(
    words: tuple[str, ...],
    paths: tuple[str, ...],
    batch: IO[bytes] | None,
    evidence: int | None,
    min_confidence: float | None,
    model: Path | None,
    mapping: Path | None,
    encoding: str | None,
    db: Path,
    as_json: bool,
) -> None:
    """Answer a question, or say why the data cannot.

    \b
      askfacts ask "How many orders went to France in 1997?"
      askfacts ask --from shop/*.csv "What is the price of Tofu?"
    """
    if paths:
        paths, words = _paths_and_question(paths, words, batch is None)
    elif mapping or encoding:
        raise click.UsageError("--mapping and --encoding go with --from, or with `askfacts add`.")
    if bool(words) == (batch is not None):
        raise click.UsageError("Give either a question or --batch FILE.")
    with options.opened(None if paths else db, model) as memory:
        if paths:
            summary = memory.add(*paths, mapping=mapping, encoding=encoding)
            print_warnings(summary, err=True)  # a count or a sum is short of what was skipped
        most = 100 if evidence is None else evidence

        def start(is_chat: bool) -> Callable[[str], Answer]:
            put = memory.chat().ask if is_chat else memory.ask
            return partial(put, min_confidence=min_confidence, evidence=most)

        answer_to = start(False)
        if batch is not None:
            memory.sources()  # a missing memory is an error even for an empty batch
            for number, line in numbered(batch):
                say_json(_reply(start, number, line))
        elif as_json:
            say_json(answer_to(" ".join(words)))
        else:
            print_answer(answer_to(" ".join(words)), with_facts=bool(evidence))


@click.command("eval")
@click.argument("file", type=options.PATH)
@options.answering
@options.common
def evaluate(
    file: Path, min_confidence: float | None, model: Path | None, db: Path, as_json: bool
) -> None:
    """Score the memory on your own questions.

    FILE has one JSON object on each line. "answers" is null if the question should be declined.

    \b
      {"question": "Who supplies Chai?", "answers": ["Exotic Liquids"]}
    """
    with options.opened(db, model) as memory:
        score = memory.eval(file, min_confidence=min_confidence)
    if as_json:
        return say_json(score)
    for miss in score.misses:
        say(f"{miss.outcome}, line {miss.line}: {miss.question}")
        note("expected", json.dumps(miss.expected, ensure_ascii=False))
        note("got", _brief(miss.answer) if miss.outcome == "wrong" else str(miss.answer))
        if miss.answer.reading:
            note("read as", miss.answer.reading)
    if score.skipped:
        say(f"Skipped {counted(len(score.skipped), 'line')} with no question.")
    counts = {"right": score.right, "wrong": score.wrong, "declined": score.declined}
    shares = (f"{n:,} {outcome} ({n / score.questions:.0%})" for outcome, n in counts.items())
    say(f"{counted(score.questions, 'question')}: {', '.join(shares)}", bold=True)


@click.command()
@click.argument("words", nargs=-1, metavar="[QUESTION]")
@options.answering
@options.common
def demo(
    words: tuple[str, ...],
    min_confidence: float | None,
    model: Path | None,
    db: Path,
    as_json: bool,
) -> None:
    """Try it on built-in data about countries and cities. Stores nothing."""
    from askfacts.demo import CREDIT, QUESTIONS, WORLD

    with options.opened(None, model) as memory:
        memory.add(WORLD)
        if not as_json:
            say(CREDIT, dim=True)
        for question in [" ".join(words)] if words else QUESTIONS:
            answer = memory.ask(question, min_confidence=min_confidence)
            if as_json:
                say_json({"question": question, **answer.to_dict()})
            else:
                say()
                say(f"> {question}")
                print_answer(answer)
    if not (as_json or words):
        say()
        say('Ask your own:       askfacts demo "Which countries border Peru?"', dim=True)
        say('Or use your files:  askfacts ask --from PATH "…"', dim=True)


def _paths_and_question(
    paths: tuple[str, ...], words: tuple[str, ...], has_question: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Share out the arguments: in `--from *.csv`, only the first file goes to the option."""
    if not has_question or not words:
        return paths + words, ()
    others = [at for at, word in enumerate(words) if not os.path.exists(word)]
    if not others and len(words) == 1 and os.path.isdir(words[0]):
        others = [0]  # a one-word question that happens to name a folder
    if len(others) > 1:
        raise click.UsageError(f"{words[others[0]]} is not a file; put the question in quotes.")
    more = tuple(word for at, word in enumerate(words) if at not in others)
    return paths + more, tuple(words[at] for at in others)


def _reply(start: Callable[[bool], Callable[[str], Answer]], number: int, line: bytes) -> object:
    def attempt(question: str) -> object:
        try:
            return answer_to(question)
        except StoreError, ModelError:
            raise  # no other line could be answered either
        except InputError as error:
            return _error_line(number, str(error))
        except Exception as error:  # a fault of ours must not cost the rest of the batch
            return _error_line(number, f"internal error {error!r}; please report it")

    try:
        record = parse(line)
        answer_to = start("turns" in record)
        replies = [attempt(turn["question"]) for turn in turns_of(record)]
    except InputError as error:
        return _error_line(number, str(error))
    return {"turns": replies} if "turns" in record else replies[0]


def _error_line(number: int, message: str) -> dict[str, Any]:
    return Answer("unknown", reason=message).to_dict() | {"error": f"line {number}: {message}"}


def print_answer(answer: Answer, with_facts: bool = False) -> None:
    if answer.status == "unknown":
        return say(answer)
    if answer.status == "ambiguous":
        reason = answer.reason or ""
        say(f"Which do you mean? {reason[:1].upper()}{reason[1:]}")
        for number, choice in enumerate(answer.alternatives, 1):
            say(f"  {number}. {choice.reading}:  {_brief(choice)}")
        return
    if answer.columns and answer.rows:
        table(answer.columns, answer.rows)
    else:
        for value in answer.values or ["None"]:
            say(spelled(value), bold=True)
    note("read as", f"{answer.reading}  ({sureness(answer.confidence)})")
    if with_facts:
        for at, fact in enumerate(answer.evidence):
            stated = f"{fact.subject} → {fact.relation} → {spelled(fact.object)}"
            note("" if at else "from", f"{stated}  ({places([fact])})")
    elif answer.evidence:
        note("from", places(answer.evidence))
    if answer.evidence and answer.evidence_total > len(answer.evidence):
        note("", f"{counted(answer.evidence_total, 'fact')} in all; --evidence N lists them")


def places(facts: Iterable[Citation]) -> str:
    """Where facts are stated: "products.csv row 2, suppliers.csv rows 2, 5"."""
    found: dict[str, dict[int, None]] = {}
    for fact in facts:
        rows = found.setdefault(
            f"{fact.source} [{fact.sheet}]" if fact.sheet else f"{fact.source}", {}
        )
        if fact.row is not None:
            rows[fact.row] = None
    parts = []
    for place, rows in found.items():
        numbers = first([str(row) for row in sorted(rows)], _ROWS_SHOWN)
        parts.append(f"{place} row{'s' * (len(rows) > 1)} {numbers}" if rows else place)
    return ("; " if any(len(rows) > 1 for rows in found.values()) else ", ").join(parts)


def _brief(answer: Answer | Alternative) -> str:
    rows = answer.rows or [[item.value] for item in answer.answers]
    return first([" / ".join(map(spelled, row)) for row in rows], _VALUES_SHOWN) or "none"
