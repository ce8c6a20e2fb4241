"""The answers that an example expects, and how nearly a result gives them."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from askfacts.facts import Node, Schema, Step, ThingId, Value, ValueType
from askfacts.index import keys_of
from askfacts.ingest.cells import type_values
from askfacts.plans import Result
from askfacts.store import FactReader
from askfacts.text import normalise, quantities, split
from askfacts.text.units import convert

_MOST_NAMESAKES = 200
_ROUNDING = 1e-4  # an average is usually written rounded
_FEW = 20
_LONGEST_VALUE = 40  # characters of a number or a date


class Expected:
    """Each answer is a list of its spellings: ids, names or values."""

    def __init__(self, answers: Sequence[Sequence[Value]], store: FactReader) -> None:
        self._answers, self._store = answers, store
        self.size = len(answers)
        texts = {str(spelling): at for at, item in enumerate(answers) for spelling in item}
        identified = store.identify(list(texts))
        self.things: dict[ThingId, int] = {n: texts[text] for text, n in identified.items()}
        keys = {k: at for t, at in texts.items() if t not in identified for k in keys_of(t)[:1]}
        for key, names in (store.lookup(keys, _MOST_NAMESAKES) if keys else {}).items():
            self.things |= {name.thing: keys[key] for name in names if name.thing is not None}

    @cached_property
    def arrivals(self) -> set[Step]:
        """The steps that lead to one of the things."""
        return {step.reverse() for step in self._store.steps(list(self.things)[:50])}

    @cached_property
    def _values(self) -> dict[Hashable, int]:
        spellings = ((at, each) for at, item in enumerate(self._answers) for each in item)
        return {key: at for at, each in spellings for key in _readings(each, self._store.schema())}

    @property
    def is_telling(self) -> bool:
        """False for none, a yes or no and a small count, which many wrong plans give by chance."""
        common = {"yes", "no", *map(float, range(_FEW))}
        return self.size > 1 or (self.size == 1 and common.isdisjoint(self._values))

    @property
    def is_number(self) -> bool:
        return self.size == 1 and any(isinstance(key, float) for key in self._values)

    def recall(self, result: Result) -> float:
        return len(set(self._found(result))) / max(self.size, 1)

    def f1(self, result: Result) -> float:
        """1 only if the result has every answer and nothing else."""
        if not self.size or not result.members:
            return float(not self.size and not result.members)
        found = self._found(result)
        precision, recall = len(found) / len(result.members), len(set(found)) / self.size
        return 2 * precision * recall / (precision + recall) if found else 0.0

    def _found(self, result: Result) -> list[int]:
        if result.type is ValueType.THING:
            return [self.things[m] for m in result.members if m in self.things]  # type: ignore[index]
        found = (self._place(member, result.type) for member in result.members)
        return [at for at in found if at is not None]

    def _place(self, member: Node, type_: ValueType) -> int | None:
        at = self._values.get(_key(member))
        if at is None and type_ is ValueType.DATE and str(member)[:4].isdecimal():
            return self._values.get(float(str(member)[:4]))
        if at is None and isinstance(member, float) and self.size <= _FEW:
            for key, place in self._values.items():
                is_fraction = isinstance(key, float) and not key.is_integer()
                if is_fraction and math.isclose(member, key, rel_tol=_ROUNDING):  # type: ignore[arg-type]
                    return place
        return at


def _key(value: Value) -> Hashable:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(normalise(value).split()) if isinstance(value, str) else float(value)


def _readings(spelling: Value, schema: Schema) -> Iterator[Hashable]:
    """A text is also the number, date or flag that it spells: "1,200", "20 kg", "March 4, 1997"."""
    yield _key(spelling)
    if not isinstance(spelling, str) or len(spelling) > _LONGEST_VALUE:
        return
    has_digits = any(map(str.isdigit, spelling))
    cell = type_values("", [spelling], None if has_digits else ValueType.BOOLEAN)
    if isinstance(value := cell.values[0], str | int | float):
        yield _key(value)
    if cell.unit and isinstance(value, int | float):
        # A column is stored in one unit, whichever each of its cells was written in.
        units = {relation.unit for relation in schema.relations.values()}
        yield from filter(None, (convert(value, cell.unit, unit) for unit in units if unit))
    tokens = split(spelling) if has_digits else []
    for each in quantities(tokens):
        if each.start == 0 and each.end >= len(tokens) - bool(each.unit):
            if each.value is not None:
                yield float(each.value)
            elif each.period:
                yield from (each.period.start, each.period.start.removesuffix("-01"))
