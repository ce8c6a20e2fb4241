"""Choose words at random, in one language, for the things and values of one store."""

import re
from collections.abc import Callable, Iterable
from random import Random

from askfacts.facts import Node, ThingId, ValueType
from askfacts.reader.traits import holds_years
from askfacts.store.interface import FactReader
from training.generated.english import degrees, with_s
from training.generated.phrasebook import Entry, Sort, is_chinese

_CHOICE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
_SMALL = {
    False: ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
    True: list("零一两三四五六七八九十"),
}
LONGEST_NAME = 40


class Unsayable(Exception):
    """The phrasebook or the data lacks what this question needs. Another is tried."""


class Voice:
    def __init__(self, store: FactReader, sorts: list[Sort], random: Random, chinese: bool) -> None:
        self.store, self.sorts, self.random, self.chinese = store, sorts, random, chinese
        self.schema = store.schema()
        self.spoken: set[Entry | None] = set()  # a question uses each entry once

    def say(self, english: str, chinese: str, **slots: object) -> str:
        """Fill a template, in which `(a|b)` is a choice and `[a|b]` one that may be left out."""

        def choose(match: re.Match[str]) -> str:
            if match[1] is None and self.chance(0.5):
                return ""
            return self.random.choice((match[1] or match[2] or "").split("|"))

        template = f"({chinese if self.chinese else english})"
        while _CHOICE.search(template):
            template = _CHOICE.sub(choose, template)
        return " ".join(template.format(**slots).split())

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def one_of[T](self, options: Iterable[T]) -> T:
        if not (listed := list(options)):
            raise Unsayable
        return self.random.choice(listed)

    def any_way[T](self, ways: dict[Callable[..., T], float], *arguments: object) -> T:
        """What one of the ways gives, tried in a random order that follows their weights."""
        for way in sorted(ways, key=lambda way: self.random.expovariate(ways[way])):
            spoken = set(self.spoken)
            try:
                return way(*arguments)
            except Unsayable:
                self.spoken = spoken
        raise Unsayable

    def phrases(self, entry: Entry, tag: str) -> list[str]:
        return [each for each in entry.words[tag] if is_chinese(each) == self.chinese]

    def entry(
        self, sort: Sort, *types: ValueType, tag: str = "", many: bool | None = None
    ) -> Entry:
        entry = self.one_of(
            each
            for each in sort.entries
            if each not in self.spoken
            and (each.type in types or not types)
            and (self.phrases(each, tag) or not tag)
            and many in (None, each.many)
            and (ValueType.TEXT in types or each.type is not ValueType.NUMBER or _is_amount(each))
        )
        self.spoken |= {entry, entry.mirror} - {None}
        return entry

    def noun(self, entry: Entry) -> str:
        """What the entry's value is called. English headers turn up in Chinese questions too."""
        labels = entry.words["label"]
        own = self.phrases(entry, "label")
        if labels and self.chance(0.4 if own else 0.06 * self.chinese):
            return labels[0]
        nouns = self.phrases(entry, "noun") or own
        if entry.end and (not nouns or self.chance(0.15)) and self._only_way(entry):
            return self.member(entry.end)
        return self.one_of(nouns)

    def member(self, sort: Sort, plural: bool = False) -> str:
        noun = self.one_of(each for each in sort.nouns if is_chinese(each) == self.chinese)
        return with_s(noun) if plural else noun

    def adjective(self, entry: Entry, high: bool, degree: int) -> str:
        word = self.one_of(self.phrases(entry, "high" if high else "low"))
        return word if self.chinese else degrees(word)[degree]

    def name(self, thing: ThingId, sort: Sort | None) -> str:
        name = self.store.things([thing])[thing].name
        if len(name) > LONGEST_NAME or (sort and self.schema.kinds[sort.kind].mediator):
            raise Unsayable
        words = name.split()
        if len(words) > 1 and words[0].isalpha() and words[-1].isalpha() and self.chance(0.15):
            part = self.random.choice([words[0], words[-1], " ".join(words[:2])])
            name = part if len(part) > 3 else name
        if sort and (name.isdigit() or self.chance(0.08)):
            noun = self.member(sort)
            if name.isdigit():
                return self.say("{n} [#|number] {x}", "{n} {x}|{x}号{n}", n=noun, x=name)
            return self.say("[the] {n} {x}|the {x} {n}", "{n} {x}|{x} 这个{n}", n=noun, x=name)
        return name

    def value(self, entry: Entry, member: ThingId | None = None) -> Node:
        """One of the entry's values, the member's own if it has any."""
        known = entry.values
        value = self.one_of(known[member if member in known else self.one_of(known)])
        is_text = entry.type in (ValueType.TEXT, ValueType.DATE)
        if isinstance(value, str) != is_text or len(str(value)) > LONGEST_NAME:
            raise Unsayable
        return value

    def numeral(self, number: float) -> str:
        if number in range(1, 11) and self.chance(0.35):
            return _SMALL[self.chinese][int(number)]
        if self.chinese and number >= 10_000 and number % 10_000 == 0 and self.chance(0.6):
            return f"{number // 10_000:.0f}万"
        return f"{number:,}" if self.chance(0.2) and not self.chinese else str(number)

    def is_time(self, entry: Entry) -> bool:
        relation = self.schema.relations[entry.path[-1].relation]
        return entry.type is ValueType.DATE or holds_years(relation)

    def _only_way(self, entry: Entry) -> bool:
        """Whether naming what the entry leads to is enough to tell it from the others."""
        rivals = [e for e in entry.owner.entries if e.end is entry.end and e is not entry]
        return entry.end is not entry.owner and all(len(e.path) > len(entry.path) for e in rivals)


def _is_amount(entry: Entry) -> bool:
    """Whether a number is one that people compare and add, rather than a telephone number."""
    measured = any(entry.words[tag] for tag in ("high", "low", "unit"))
    return measured or all(len(str(v)) < 5 for values in entry.values.values() for v in values)
