"""Give a memory generated questions and cells, and count crashes and slow cases.

    python benchmarks/fuzz.py --questions 100000 --cells 100000

A refusal is an `AskFactsError`; any other exception is a crash. Times are CPU time. Cells are added
a small table at a time, so a table's time is a bound on that of each of its cells. A case depends
only on the seed and its number, so `--first` repeats one.
"""

import argparse
import csv
import json
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from askfacts import AskFactsError, Memory
from askfacts.demo import QUESTIONS, WORLD
from askfacts.memory.core import LONGEST_QUESTION

MOST_SECONDS = 2
ROWS, COLUMNS = 20, 5
LONGEST_CELL = 100_000  # characters

BLANKS = ["", " ", "\t", "\r\n", "\u00a0", "\u3000", "\u200b", "\ufeff", "?", "？", "-", "…"]
CONTROLS = [*map(chr, range(32)), *"\x7f\x85\u2028\u202e\u200d\u0301\ufe0f\uffff", "\x1b[2J"]
# Latin, Greek and Cyrillic, Hebrew and Arabic, Indic and Thai, signs, kana, Han, Hangul,
# full-width forms, mathematical letters and digits, emoji.
SCRIPTS = [
    *((0x20, 0x250), (0x370, 0x500), (0x590, 0x700), (0x900, 0xE80), (0x2000, 0x2800)),
    *((0x3000, 0x3400), (0x4E00, 0x9FFF), (0xAC00, 0xD7A4), (0xFF00, 0xFFF0)),
    *((0x1D400, 0x1D800), (0x1F100, 0x1FA00)),
]
CODE = [
    *("'; DROP TABLE facts; --", '" OR ""="', "SELECT * FROM things", "%_%", "/* */", "NEAR(a b)"),
    *("<script>alert(1)</script>", "<b>", "</td>", "<!--", "&amp;", "&#0;", "]]>", "[a](b)"),
    *("{0}", "{", "%s%n", "${x}", "\\", "(a+)+$", "[", "=1+1", '="007"', "[1, [2]]", '{"a": 1}'),
]
# Each "#" becomes some digits.
AMOUNTS = [
    *("#", "-#", "#.#", "#,#", "#,#.#", "# #", "#e#", "#e-#", "$#", "(#)", "#%", "# kg", "#k"),
    *("#/#", "# million", "#万", "#亿#万", "百分之#", "#-#", "#; #", "#:#:#", "#°#'", "# ft # in"),
    *("#-#-#", "#/#/#", "#.#.#", "#-#-#T#:#:#+#:#", "#年#月#日", "March #, #", "Q# #", "#s"),
    *("# BC", "#th century", "last # years", "# days ago", "过去#个月", "top #", "前#名", "#th"),
]
DIGITS = ["0", "1", "2", "07", "12", "29", "31", "60", "999", "0000", "1997", "2024", "9999"]
ODD_DIGITS = ["9" * 19, "9" * 310, "1" * 4400, "٣", "²", "½", "①", "１２", "十", "两", "零", "inf"]
HEADERS = ["name", "id", "date", "price ($)", "month", "code", "tags", "is active", "born", "日期"]
WORDS = [
    *("what", "which", "who", "how many", "is", "the", "of", "in", "and", "or", "not", "'s", ","),
    *("more than", "between", "largest", "average", "total", "per", "same", "each", "before"),
    *("it", "those", "what about", "times", "divided by", "starts with", "without", "second"),
    *("what percentage of", "ratio of", "share", "for each", "in kg", "in miles", "all", "only"),
    *("country", "cities", "population", "area", "capital", "neighbour", "continent", "currency"),
    *("France", "China", "Osaka", "Africa", "Euro", "的", "哪些", "多少", "最大", "人口", "中国"),
    *("占", "比例", "每个", "几倍", "都"),
]


def amount(chance: Random, form: str | None = None) -> str:
    first, *rest = (form or chance.choice(AMOUNTS)).split("#")
    pools = chance.choices([DIGITS, ODD_DIGITS], [15, 1], k=len(rest))
    return first + "".join(chance.choice(p) + part for p, part in zip(pools, rest, strict=True))


def mixed_scripts(chance: Random) -> str:
    scripts = chance.sample(SCRIPTS, 3)
    letters = (chance.randrange(*chance.choice(scripts)) for _ in range(chance.randint(1, 12)))
    return "".join(map(chr, letters))


def fragment(chance: Random) -> str:
    if (draw := chance.random()) < 0.5:
        return amount(chance) if draw < 0.3 else mixed_scripts(chance)
    return chance.choice(chance.choice([BLANKS, CONTROLS, CODE, WORDS]))


def spoiled(chance: Random, text: str) -> str:
    at = chance.randint(0, len(text))
    gap = chance.choice(["", " "])
    return gap.join([text[:at], fragment(chance), text[at + chance.randrange(3) :]])


def repeated(chance: Random, longest: int) -> str:
    """Runs of one short text are what make a regular expression backtrack."""
    unit = "".join(fragment(chance) for _ in range(chance.randint(1, 2))) or " "
    unit = unit[: chance.choice([1, 2, 50])]
    return fragment(chance) + unit * (chance.randint(1, longest) // len(unit)) + fragment(chance)


def question(chance: Random) -> str:
    def phrase(most: int) -> str:
        words = chance.choices(WORDS, k=chance.randint(1, most))
        return " ".join(amount(chance) if chance.random() < 0.15 else word for word in words)

    makers: dict[Callable[[], str], int] = {
        lambda: "".join(chance.choices(BLANKS + CONTROLS, k=chance.randrange(4))): 10,
        lambda: repeated(chance, LONGEST_QUESTION * 2): 15,
        lambda: " ".join(fragment(chance) for _ in range(chance.randint(1, 5))): 25,
        lambda: spoiled(chance, chance.choice(QUESTIONS)): 20,
        lambda: f"countries with population {chance.choice(WORDS)} {amount(chance)}": 10,
        lambda: f"{phrase(3)}\udcff": 1,  # as an undecodable byte arrives from a command line
        lambda: phrase(10): 17,
        lambda: phrase(80): 2,
    }
    return chance.choices(list(makers), list(makers.values()))[0]()


def column(chance: Random) -> list[str]:
    """Mostly of one form, so that it takes a type and its odd cells meet that type's reader."""
    form, odd_share = chance.choice(AMOUNTS), chance.choice([0.1, 0.25, 1])

    def cell() -> str:
        if chance.random() >= odd_share:
            return amount(chance, form)
        if chance.random() < 0.02:
            return repeated(chance, chance.choice([1000, 1000, 10_000, LONGEST_CELL]))
        return chance.choice([fragment(chance), spoiled(chance, amount(chance, form))])

    return [cell() for _ in range(ROWS)]


def table(chance: Random) -> list[list[str]]:
    """With its header."""
    columns = ([header, *column(chance)] for header in chance.sample(HEADERS, COLUMNS))
    return list(map(list, zip(*columns, strict=True)))


@dataclass
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    crashes: dict[str, int] = field(default_factory=dict)  # each place, and its first case
    times: list[tuple[float, int]] = field(default_factory=list)

    def attempt(self, number: int, action: Callable[..., str], *arguments: object) -> None:
        started = time.process_time()
        try:
            outcome = action(*arguments)
        except AskFactsError:
            outcome = "refused"
        except Exception as error:
            outcome, frames = "crashed", traceback.extract_tb(error.__traceback__)[-3:]
            place = " > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames)
            self.crashes.setdefault(f"{type(error).__name__} at {place}", number)
        self.times.append((time.process_time() - started, number))
        self.outcomes[outcome] += 1

    def report(self, what: str) -> bool:
        """Whether all went well."""
        slow = sum(seconds > MOST_SECONDS for seconds, _ in self.times)
        print(f"{len(self.times):,} {what}: {dict(self.outcomes)}")
        print(f"  {self.outcomes['crashed']} crashed, {slow} took over {MOST_SECONDS} s")
        for seconds, number in sorted(self.times, reverse=True)[:5]:
            print(f"  number {number}: {seconds:.2f} s")
        for place, number in self.crashes.items():
            print(f"  number {number}: {place}")
        return not slow and not self.crashes


def fuzz_questions(numbers: range, seed: int) -> Tally:
    """A fifth are follow-ups to a sound question."""
    tally = Tally()
    with Memory() as memory:
        memory.add(WORLD)
        chat = memory.chat()
        for sound in [*QUESTIONS, "zzyzx", QUESTIONS[0], "and of Peru?"]:  # loading is not timed
            chat.ask(sound)

        def ask(text: str, is_follow_up: bool) -> str:
            answer = (memory.chat(chat.state()) if is_follow_up else memory).ask(text)
            json.dumps(answer.to_dict(), allow_nan=False)
            return answer.status

        for number in numbers:
            tally.attempt(number, ask, question(Random(f"{seed} {number}")), number % 5 == 0)
    return tally


def fuzz_cells(numbers: range, seed: int, folder: Path) -> Tally:
    """Tables take turns as CSV and as JSON, and each is exported again."""

    def add(rows: list[list[str]], path: Path) -> str:
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".csv":
                csv.writer(file).writerows(rows)
            else:
                json.dump([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], file)
        with Memory() as memory:
            memory.add(path)
            memory.export(folder / "export.jsonl", force=True)
        return "stored"

    tally = Tally()
    for number in numbers:
        path = folder / ("table.csv", "table.json")[number % 2]
        tally.attempt(number, add, table(Random(f"{seed} {number}")), path)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=0)
    parser.add_argument("--cells", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the first question's or table's")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.questions and not options.cells:
        parser.error("give --questions, --cells or both")
    first, size, passed = options.first, ROWS * COLUMNS, []
    if tables := len(range(0, options.cells, size)):
        with tempfile.TemporaryDirectory() as folder:
            tally = fuzz_cells(range(first, first + tables), options.seed, Path(folder))
        passed.append(tally.report(f"tables of {size} cells"))
    if options.questions:
        tally = fuzz_questions(range(first, first + options.questions), options.seed)
        passed.append(tally.report("questions"))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
