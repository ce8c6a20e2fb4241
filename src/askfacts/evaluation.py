"""Score a memory on questions whose answers are known."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from askfacts.answer import Answer, Item, spelled
from askfacts.facts import InputError
from askfacts.questions import lines_of, parse, turns_of

Outcome = Literal["right", "wrong", "declined"]


@dataclass(frozen=True, slots=True)
class Miss:
    line: int
    question: str
    expected: Any
    outcome: Outcome
    answer: Answer


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`right` includes the questions that have no answer and were declined."""

    questions: int
    right: int
    wrong: int
    declined: int
    skipped: list[int]  # the lines that hold no question
    misses: list[Miss]


def evaluate(start: Callable[[bool], Callable[[str], Answer]], path: Path) -> Evaluation:
    """`start` is told whether a line is a conversation, and gives the way to ask its questions."""
    skipped: list[int] = []
    # The whole file is checked first, so that a fault on its last line wastes no time.
    cases = list(_cases(path, skipped))
    if not cases:
        raise InputError(f'{path}: no questions; write lines of {{"question": …, "answers": […]}}')
    misses = []
    asking: dict[int, Callable[[str], Answer]] = {}
    for line, is_chat, case in cases:
        asking = asking if line in asking else {line: start(is_chat)}
        try:
            answer = asking[line](case["question"])
        except InputError as error:
            answer = Answer("unknown", reason=str(error))
        expected = case.get("rows", case.get("answers"))
        if (outcome := judge(answer, expected, "rows" in case)) != "right":
            misses.append(Miss(line, case["question"], expected, outcome, answer))
    wrong = sum(miss.outcome == "wrong" for miss in misses)
    right = len(cases) - len(misses)
    return Evaluation(len(cases), right, wrong, len(misses) - wrong, skipped, misses)


def judge(answer: Answer, expected: Any, table: bool = False) -> Outcome:
    """Right only if the answer has everything expected and nothing else, in any order."""
    if answer.status != "answered":
        return "right" if expected is None else "declined"
    if expected is None:
        return "wrong"
    items = [_listed(item) for item in _listed(expected)]
    if table:
        rows: Sequence[Sequence[Any]] = answer.rows or [[value] for value in answer.values]
        return _match(rows, items, _holds)
    return _match(answer.answers, items, _is_one_of)


def _cases(path: Path, skipped: list[int]) -> Iterator[tuple[int, bool, dict[str, Any]]]:
    for number, line in lines_of(path):
        try:
            record = parse(line)
            if not record.keys() & {"question", "turns", "answers", "rows"}:
                skipped.append(number)
                continue
            for turn in turns_of(record):
                if not turn.keys() & {"answers", "rows"}:
                    raise InputError('no "answers"; give a list, or null if it should be declined')
                yield number, "turns" in record, turn
        except InputError as error:
            raise InputError(f"{path} line {number}: {error}") from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _match[Given](
    given: Sequence[Given], wanted: list[list[Any]], fits: Callable[[Given, list[Any]], bool]
) -> Outcome:
    found = all(any(fits(one, item) for one in given) for item in wanted)
    exact = found and all(any(fits(one, item) for item in wanted) for one in given)
    return "right" if exact else "wrong"


def _is_one_of(item: Item, spellings: list[Any]) -> bool:
    return any(_same(item.value, s) or (item.id is not None and item.id == s) for s in spellings)


def _holds(row: Sequence[Any], cells: list[Any]) -> bool:
    return all(any(_same(given, cell) for given in row) for cell in cells if cell is not None)


def _same(given: Any, wanted: Any) -> bool:
    if type(given) in (int, float) and not isinstance(wanted, bool):
        with suppress(TypeError, ValueError, OverflowError):
            number = float(wanted)
            # An expected average is usually written rounded.
            return math.isclose(given, number, rel_tol=0 if number.is_integer() else 1e-4)
    return spelled(given).casefold().split() == spelled(wanted).casefold().split()
