"""Find the rows of a table that only sum up others, and would be counted twice."""

import re
from collections.abc import Iterator
from itertools import accumulate
from math import isclose

from askfacts.formats.content import Cell
from askfacts.formats.headers import filled_in, shape_of, text_of, texts_of
from askfacts.formats.rows import Rows
from askfacts.formats.words import WORDS

_LABEL_COLUMNS = 3  # a total's label is in one of the first few
_BATCH = 200  # rows searched at once for a label
_LAST_ROWS = 10  # among which a grand total may stand
_ROUNDING = 0.001  # the share by which a total may differ from the sum of rounded figures
_AMOUNT = re.compile(r"([-−(]?)[^\d\s]{0,3} ?(-?)(\d[\d.,' \u00a0\u202f]*)[^\d]{0,4}")


def find_totals(rows: Rows, decimal: str | None) -> set[int]:
    """The indexes of the totals. A company may be called Total, so the figures must bear it out."""
    figures = _Figures(rows, decimal)
    labelled = _labelled(rows)
    totals: set[int] = set()
    categories = set()  # labels already seen on a row of data
    for previous, (index, column), following in zip(
        [-1, *labelled], labelled.items(), [*labelled, len(rows)][1:], strict=False
    ):
        label = _label(rows[index][column])
        own = figures.of(index, after=column)
        runs = [range(previous + 1, index), range(index + 1, following)]
        wordless = all(shape_of(cell) != "text" for cell in rows[index][column + 1 :])
        if WORDS.pattern("subtotal").fullmatch(label):
            total = bool(own)
        elif WORDS.pattern("total").fullmatch(label):
            last = wordless and index >= max(1, len(rows) - 2) and label not in categories
            last = last and figures.may_be_total(own, index)
            total = last or figures.match(own, runs, totals, index, 1)
        else:  # "North total", or a title such as "Total Recall"
            sparser = len(filled_in(rows[index])) < len(filled_in(rows[index - 1]))
            runs = [run for run in runs if len(run) > 1 or (sparser and run.stop == index)]
            needed = 1 if sparser or wordless else len(own)
            total = figures.match(own, runs, totals, index, max(1, needed, len(own) / 2))
        if total:
            totals.add(index)
        else:
            categories.add(label)
    if len(rows) > 3 and _is_bare_total(rows, figures, totals):
        totals.add(len(rows) - 1)
    return totals | _statistics(rows, totals) if len(totals) < len(rows) else set()


def _label(cell: Cell) -> str:
    return text_of(cell).lower().rstrip(":： ")


def _labelled(rows: Rows) -> dict[int, int]:
    """For each row with a word like "total" near its start, in order, the column of that word."""
    found: dict[int, int] = {}
    pattern = WORDS.pattern("total_word")
    for column in reversed(range(_LABEL_COLUMNS)):
        whole = rows.column(column).tolist()
        for start in range(0, len(rows), _BATCH):
            cells = whole[start : start + _BATCH]
            # One search clears the usual batch, which has no such word.
            if pattern.search("\n".join(texts_of(cells)).lower()):
                labels = {cell for cell in set(cells) if pattern.search(_label(cell))}
                found.update((n, column) for n, cell in enumerate(cells, start) if cell in labels)
    return dict(sorted(found.items()))


def _is_bare_total(rows: Rows, figures: _Figures, totals: set[int]) -> bool:
    """A last row with no label, whose every figure is the sum of those above."""
    last = len(rows) - 1
    filled = filled_in(rows[last])
    if filled[0] <= filled_in(rows[last - 1])[0]:
        return False
    own = figures.of(last, after=-1)
    return len(own) == len(filled) and figures.match(own, [], totals, last, len(own))


def _statistics(rows: Rows, totals: set[int]) -> set[int]:
    """The rows such as "Average" and "Max" that end a table. Alone, Max is a person."""
    block, telling = set(), False
    for index in reversed(range(1, len(rows))):
        first, *others = (rows[index][column] for column in filled_in(rows[index]))
        average = WORDS.pattern("average").fullmatch(_label(first))
        named = average or WORDS.pattern("statistic").fullmatch(_label(first))
        if index not in totals and not (named and others and "text" not in map(shape_of, others)):
            break
        block.add(index)
        telling |= bool(average) or (index in totals and len(block) > 1)
    return block if telling else set()


class _Figures:
    """A rough reading of the table's numbers, enough to check a sum."""

    def __init__(self, rows: Rows, decimal: str | None) -> None:
        self._rows = rows
        self._mark = "," if decimal == "," else "."
        self._running: dict[int, list[float]] = {}

    def of(self, index: int, after: int) -> dict[int, float]:
        """A row's numbers by their column, to the right of the column `after`."""
        amounts = enumerate(map(self._amount, self._rows[index]))
        return {c: amount for c, amount in amounts if c > after and amount is not None}

    def match(
        self, own: dict[int, float], runs: list[range], totals: set[int], at: int, needed: float
    ) -> bool:
        """Whether enough of a row's figures are the sum of one run of rows, or of all above it."""
        untried = [(column, figure) for column, figure in own.items() if figure]
        while 0 < needed <= len(untried):  # each column tried must be read from top to bottom
            column, figure = untried.pop()
            sums = self._sums(column, runs, totals, at)
            needed -= any(isclose(s, figure, rel_tol=_ROUNDING) for s in sums)
        return needed <= 0

    def may_be_total(self, own: dict[int, float], at: int) -> bool:
        """Whether some figure is as large as any above it, as the total of more rows would be."""
        return any(
            abs(figure) >= max(map(abs, self._column(column)[:at]), default=0)
            for column, figure in own.items()
        )

    def _sums(self, column: int, runs: list[range], totals: set[int], at: int) -> Iterator[float]:
        if column not in self._running:
            self._running[column] = list(accumulate(self._column(column), initial=0))
        running = self._running[column]
        yield from (running[run.stop] - running[run.start] for run in runs)
        if at > max(1, len(self._rows) - _LAST_ROWS):
            yield running[at] - sum(running[index + 1] - running[index] for index in totals)

    def _column(self, column: int) -> list[float]:
        return [self._amount(cell) or 0 for cell in self._rows.column(column)]

    def _amount(self, cell: Cell) -> float | None:
        text = text_of(cell)
        if len(text) > 64:
            return None
        if (text.replace(".", "", 1) if self._mark == "." else text).isdecimal() and text[0] != ".":
            return float(text)
        if not (found := _AMOUNT.fullmatch(text)):
            return None
        digits = re.sub(r"[^\d.,]", "", found[3])
        mark = "." if isinstance(cell, float) else self._mark
        whole, _, fraction = (
            digits.rpartition(mark) if digits.count(mark) == 1 else (digits, "", "")
        )
        amount = float("{}.{}".format(*(re.sub(r"\D", "", part) for part in (whole, fraction))))
        return -amount if found[1] or found[2] else amount
