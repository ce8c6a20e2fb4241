"""Files of JSON Lines: questions and conversations above all, but also claims and clicks."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from askfacts.examples.example import Answers, Example
from askfacts.facts import InputError, Value

# A file, or its lines as dicts, or (question, answers) pairs.
type Pairs = str | os.PathLike[str] | Iterable[Mapping[str, Any] | tuple[str, Any]]

type Records = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
MOST_EXAMPLES = 200_000
MOST_TURNS = 100
_LONGEST = 2000  # characters of a question


def numbered(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank. They stay bytes, so that a bad one spoils no other."""
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def parse(line: bytes, example: str = '{"question": "…"}') -> dict[str, Any]:
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError("not UTF-8; save the file as UTF-8") from None
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise InputError(f"not a JSON object; write one such as {example} on each line")
    return record


def lines_of(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        return numbered(path.read_bytes().splitlines())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def read_all[Read](
    given: Records, read: Callable[[Mapping[str, Any]], Read], example: str
) -> list[Read]:
    """Every record of a file or of a list of dicts, or an error that names the first bad one."""
    found = []
    source, items = _items(given, f"dicts such as {example}", "record")
    for number, item in items:
        try:
            record = parse(item, example) if isinstance(item, bytes) else item
            if not isinstance(record, Mapping):
                raise InputError(f"not a dict; give one such as {example}")
            found.append(read(record))
        except InputError as error:
            raise InputError(f"{source} {number}: {error}") from None
    return found


def turns_of(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A line's questions, each as a dict that has the text under "question"."""
    turns = record.get("turns", [record])
    if isinstance(turns, list):
        turns = [turn if isinstance(turn, dict) else {"question": turn} for turn in turns]
        if all(isinstance(turn.get("question"), str) for turn in turns):
            return turns
    raise InputError('no question; give {"question": "…"} or {"turns": ["…", "…"]}')


def examples_in(pairs: Pairs) -> list[Example]:
    """Every question with its answers. A fault on any line is an error, which names the line."""
    examples: list[Example] = []
    source, items = _items(pairs, "pairs such as (question, answers)")
    for number, item in items:
        try:
            record = parse(item) if isinstance(item, bytes) else _record(item)
            # A line that holds no question may describe the file, and `eval` skips it too.
            if record.keys() & {"question", "turns", "answers"}:
                examples += _conversation(turns_of(record), number)
            if len(examples) > MOST_EXAMPLES:
                raise InputError(f"over {MOST_EXAMPLES:,} questions; give a sample of them")
        except InputError as error:
            raise InputError(f"{source} {number}: {error}") from None
    if not examples:
        raise InputError('no examples; write lines of {"question": "…", "answers": […]}')
    return examples


def paraphrases_in(pairs: Pairs) -> list[tuple[str, str]]:
    """Pairs of questions that mean the same. In a file, a tab parts the two on each line."""
    found = []
    source, items = _items(pairs, "pairs of questions")
    for number, item in items:
        try:
            pair = item.decode("utf-8-sig").split("\t") if isinstance(item, bytes) else item
        except UnicodeDecodeError:
            raise InputError(f"{source} {number}: not UTF-8; save the file as UTF-8") from None
        if not (isinstance(pair, list | tuple) and [type(text) for text in pair] == [str, str]):
            raise InputError(f"{source} {number}: give two questions, with a tab between them")
        found.append((pair[0][:_LONGEST], pair[1][:_LONGEST]))
        if len(found) > MOST_EXAMPLES:
            raise InputError(f"over {MOST_EXAMPLES:,} paraphrases; give a sample of them")
    return found


def answers_of(given: Any) -> Answers:
    """One answer or a list of them, where a list in the list gives one answer's spellings."""
    if given is None:
        return None
    return tuple(tuple(map(_value, _several(item))) for item in _several(given))


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | set | frozenset) else [given]


def _value(given: Any) -> Value:
    if isinstance(given, str) or (isinstance(given, int) and given.bit_length() < 1000):
        return given
    if isinstance(given, float) and math.isfinite(given):
        return given
    raise InputError(f"{given!r:.40} is no answer; give names, ids, numbers, true or false")


def _items(pairs: Pairs, wanted: str, noun: str = "pair") -> tuple[str, Iterable[tuple[int, Any]]]:
    """What to call an item in a message, and the numbered items: a file's lines, as bytes."""
    if isinstance(pairs, str | os.PathLike):
        path = Path(pairs).expanduser()
        return f"{path} line", lines_of(path)
    if not isinstance(pairs, Iterable) or isinstance(pairs, Mapping | bytes):
        raise InputError(f"give a file's path, or a list of {wanted}")
    return noun, enumerate(pairs, 1)


def _record(item: Any) -> dict[str, Any]:
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, list | tuple) and len(item) == 2:
        return {"question": item[0], "answers": item[1]}
    raise InputError('not a pair; give (question, answers) or {"question": …, "answers": […]}')


def _conversation(turns: list[dict[str, Any]], line: int) -> list[Example]:
    if len(turns) > MOST_TURNS:
        raise InputError(f"a conversation has over {MOST_TURNS} turns; split it")
    examples: list[Example] = []
    for turn in turns:
        if len(turn["question"]) > _LONGEST:
            raise InputError(f"the question is over {_LONGEST:,} characters; shorten it")
        if "answers" in turn:
            earlier = [Example(each.question, each.answers) for each in examples]
            examples.append(Example(turn["question"], answers_of(turn["answers"]), earlier, line))
        elif "rows" not in turn:  # a table, which `eval` can score, is not learned from
            raise InputError('no "answers"; give a list, or null if it should be declined')
    return examples
