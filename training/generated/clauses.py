"""Conditions on a thing, with the words that state them."""

import calendar
import re
from dataclasses import dataclass, replace

from askfacts.facts import Period, ThingId, ValueType
from askfacts.plans.algebra import All as Every
from askfacts.plans.algebra import (
    Attribute,
    Between,
    Compare,
    Condition,
    Contains,
    Either,
    Has,
    Not,
    Summary,
    Things,
    Total,
    ValidAt,
)
from askfacts.reader.conditions import value_of
from training.generated.english import with_s
from training.generated.phrasebook import Entry, Sort, is_chinese
from training.generated.voice import Unsayable, Voice

THING, TEXT, NUMBER, DATE, BOOLEAN = ValueType
_AMOUNTS = {
    ">": (
        "(more than|over|above|greater than) {x}|(over|over|beyond|upwards of|>) {x}",
        "(超过|大于|高于|多于){x}",
    ),
    "<": ("(less than|under|below|fewer than) {x}|under {x}", "(低于|小于|不到|少于|不足){x}"),
    ">=": (
        "at least {x}|{x} or more|no less than {x}",
        "(至少|不低于|不少于){x}|{x}(及以上|或以上)",
    ),
    "<=": (
        "(at most|no more than|up to) {x}|{x} or less",
        "(不超过|最多|不高于){x}|{x}(以内|及以下)",
    ),
    "=": ("[exactly|just|only] {x}|{x}", "[正好|只有]{x}|{x}"),
}
_TIMES = {
    "=": ("(in|in|in|during) {x}", "[在]{x}"),
    "<": ("(before|before|prior to|earlier than) {x}", "[在]{x}(之前|以前|前)"),
    ">": ("(after|after|later than) {x}", "[在]{x}(之后|以后|后)"),
    ">=": ("since {x}|in {x} or later|from {x} onwards", "{x}(以来|及以后|起)"),
}


@dataclass(frozen=True)
class Clause:
    condition: Condition
    predicate: str  # a verb phrase as a phrasebook spells it, with its object filled in
    negated: bool = False
    before: str | None = None  # the same meaning, in words that stand before the noun
    head: str | None = None  # or in place of it
    after: str | None = None  # or after it


class Clauses(Voice):
    def clause(self, sort: Sort, member: ThingId | None, simple: bool = False) -> Clause:
        """Something that is true of the member, or may be. `simple` ones name a thing or value."""
        ways = {self._equal: 10.0}
        if not simple:
            ways |= {self._amount: 4, self._time: 3, self._state: 2, self._unequal: 1.2}
            ways |= {self._either: 0.6, self._versus: 1.2, self._same: 0.8, self._linked: 1.2}
            ways |= {
                self._counted: 0.5,
                self._blank: 0.3,
                self._spelt: 0.25,
                self._valid: 6,
                self._average: 0.2,
            }
        return self.any_way(ways, sort, member)

    def stated(self, entry: Entry, filler: str) -> tuple[str, str | None]:
        """The predicate that the entry's value is the filler, and a form to follow a noun."""
        verbs = self.phrases(entry, "verb")
        if entry.mirror and self.chance(0.3 if entry.end is entry.owner else 0.08):
            slots = {"n": self.noun(entry.mirror), "x": filler}
            return self.say("be (the|a) {n} of {x}|be {x}'s {n}", "是{x}的{n}", **slots), None
        if verbs and self.chance(0.7):
            return self.one_of(verbs).replace("{}", filler), None
        slots = {"n": self.noun(entry), "x": filler}
        if entry.type in (NUMBER, DATE):
            english, chinese = "have (a {n} [of]|{n}) {x}", "{n}[是]{x}"
        else:
            english, chinese = "have ({x} as [their|the] {n}|[the] {n} {x})", "{n}(是|为){x}"
        after = self.say("(whose|where [the]) {n} is {x}|with {n} {x}", "", **slots)
        return self.say(english, chinese, **slots), after if self.chance(0.6) else None

    def _equal(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, THING, TEXT)
        return self._equal_to(entry, *self._operand(entry, member))

    def _operand(self, entry: Entry, member: ThingId | None) -> tuple[Condition, str]:
        value = self.value(entry, member)
        if entry.type is TEXT:
            return Compare(Attribute(entry.path), "=", value), str(value)
        things = Things((int(value),))
        return Compare(Attribute(entry.path), "=", things), self.name(int(value), entry.end)

    def _equal_to(self, entry: Entry, condition: Condition, filler: str) -> Clause:
        uses = entry.words["use"]
        clause = Clause(condition, "", head=filler.lower() if "head" in uses else None)
        predicate, after = self.stated(entry, filler)
        if "before" in uses or (entry.end and self._only_way(entry) and self.chance(0.5)):
            owned = "{x}'s|{x}" if entry.type is THING else "{x}"
            clause = replace(clause, before=self.say(owned, "{x}[的]", x=filler))
            after = after or self.say("(of|in|from|for|on) {x}|||", "", x=filler) or None
        return replace(clause, predicate=predicate, after=after)

    def _unequal(self, sort: Sort, member: ThingId | None) -> Clause:
        clause = self._equal(sort, None)
        if self.chinese and not clause.predicate.startswith("是") and "是" in clause.predicate:
            return Clause(Not(clause.condition), clause.predicate.replace("是", "不是", 1))
        return Clause(Not(clause.condition), clause.predicate, negated=True)

    def _either(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, THING, TEXT)
        (one, a), (other, b) = self._operand(entry, member), self._operand(entry, None)
        if one == other:
            raise Unsayable
        filler = self.say("[either] {a} or {b}", "{a}(或|或者){b}", a=a, b=b)
        return Clause(Either(one, other), self.stated(entry, filler)[0])

    def _amount(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, NUMBER)
        if self.is_time(entry):
            raise Unsayable
        value = float(self.value(entry, member))
        is_step = all(isinstance(v, int) and v < 40 for own in entry.values.values() for v in own)
        comparison = self.random.choices(list(_AMOUNTS), [4, 3, 1.2, 0.6, 0.4 + 6 * is_step])[0]
        number = _whole(value if comparison == "=" else float(f"{value:.2g}"))
        unit = self.say("[ {u}]", "[{u}]", u=self.one_of(self.phrases(entry, "unit") or [""]))
        text = f"{self.numeral(number)}{' ' * (not self.chinese)}{unit}".strip()
        measure = Attribute(entry.path)
        if self.chance(0.08):
            high = _whole(float(f"{abs(number) * 2 + 1:.2g}"))
            template = "between {a} and {b}|from {a} to {b}", "在{a}(到|至|和){b}之间"
            filler = self.say(*template, a=number, b=high)
            return Clause(Between(measure, number, high), self.stated(entry, filler)[0])
        condition = Compare(measure, comparison, number)
        if comparison == "=" and is_step and self.chance(0.6):
            label = self.say("{n} {x}", "{n} {x}|第{x}{n}", n=self.noun(entry), x=number)
            inside = self.say("be (in|in|on|at) {x}", "(在|属于){x}", x=label)
            return Clause(condition, inside, before=self.say("{x}", "{x}[的]", x=label))
        tag = {">": "high", "<": "low"}.get(comparison)
        if tag and self.phrases(entry, tag) and not self.chinese and self.chance(0.3):
            return Clause(condition, f"be {self.adjective(entry, tag == 'high', 1)} than {text}")
        predicate, after = self.stated(entry, self.say(*_AMOUNTS[comparison], x=text))
        return Clause(condition, predicate, after=after)

    def _time(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, DATE, NUMBER)
        if not self.is_time(entry):
            raise Unsayable
        value = str(self.value(entry, member))
        year, measure = self.year(entry, member), Attribute(entry.path)
        text, period = self.say("{y}", "{y}年", y=year), _years(year, 1)
        comparison = self.random.choices(list(_TIMES), [5, 2, 2, 0.6])[0]
        if self.chance(0.1):
            template = "between {a} and {b}|from {a} to {b}", "[在]{a}[年](到|至){b}年(间|之间|)"
            filler = self.say(*template, a=year, b=year + 3)
            return Clause(
                Between(measure, period, _years(year + 3, 1)), self.stated(entry, filler)[0]
            )
        if comparison == "=" and self.chance(0.15):
            text, period = (
                self.say("the {y}s", "{y}年代", y=year - year % 10),
                _years(year - year % 10, 10),
            )
        elif value[4:5] == "-" and (month := int(value[5:7])) < 12 and self.chance(0.25):
            name = calendar.month_name[month]
            text = self.say("{name} {y}", "{y}年{m}月", name=name, y=year, m=month)
            period = Period(f"{year}-{month:02}-01", f"{year}-{month + 1:02}-01")
        predicate, after = self.stated(entry, self.say(*_TIMES[comparison], x=text))
        is_only = sum(self.is_time(each) for each in sort.entries) == 1
        if is_only and self.chance(0.4):
            after = self.say(*_TIMES[comparison], x=text).replace("during", "from")
        before = text if is_only and comparison == "=" and "the" not in text else None
        return Clause(Compare(measure, comparison, period), predicate, before=before, after=after)

    def _valid(self, sort: Sort, member: ThingId | None) -> Clause:
        """For rows that have a start and an end."""
        times = [e for e in sort.entries if self.is_time(e) and e not in self.spoken]
        start, end = (
            self.one_of(
                e for e in times if len(e.path) == 1 and re.search(words, e.path[0].relation)
            )
            for words in ("(?i)start|from|begin|took|开始|起", "(?i)end|to$|until|left|结束|止")
        )
        self.spoken |= {start, end}
        if self.chance(0.45):
            now = self.say("current|present|ongoing|active", "(现在|目前|当前)的|现任")
            predicate = self.say(
                "be (still|currently) (running|active|in force)", "(现在|目前)还有效"
            )
            after = self.say("now|at the moment|today|at present", "")
            return Clause(ValidAt(*start.path, *end.path), predicate, before=now, after=after)
        year = self.year(start, member) + 1
        when = self.say("(in|during|as of|back in) {y}", "[在]{y}年[时|的时候]", y=year)
        predicate = self.say("was (running|active|in force) {w}", "{w}", w=when)
        return Clause(ValidAt(*start.path, *end.path, _years(year, 1)), predicate, after=when)

    def year(self, entry: Entry, member: ThingId | None) -> int:
        text = str(self.value(entry, member))[:4]
        if not text.isdigit():
            raise Unsayable
        return int(text)

    def _state(self, sort: Sort, member: ThingId | None) -> Clause:
        tag = self.one_of(("yes", "no"))
        entry = self.entry(sort, tag=tag)
        word, negated = self.one_of(self.phrases(entry, tag)), self.chance(0.2)
        holds = (tag == "yes") != negated
        condition: Condition = Has(entry.path) if holds else Not(Has(entry.path))
        if entry.type is BOOLEAN:
            condition = Compare(Attribute(entry.path), "=", holds)
        before = None if negated else self.say("{x}", "{x}[的]", x=word)
        return Clause(condition, self.say("be {x}", "{x}", x=word), negated, before)

    def _blank(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, TEXT, NUMBER, DATE, THING, many=False)
        noun = self.noun(entry)
        if self.chance(0.25):
            predicate = self.say("have a {n} [recorded|on file]", "(有|填了){n}", n=noun)
            return Clause(Has(entry.path), predicate)
        english = "have no {n} [listed|recorded]|(lack|be missing) [a] {n}"
        predicate = self.say(english, "(没有|缺少|没填){n}|{n}(为空|是空的|未知)", n=noun)
        after = self.say("without [a] {n}|with (no|unknown) {n}", "", n=noun)
        return Clause(Not(Has(entry.path)), predicate, after=after)

    def _linked(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, THING, many=True)
        if entry.end is None:
            raise Unsayable
        lacks, nouns = self.chance(0.75), self.member(entry.end, plural=True)
        condition = Not(Has(entry.path)) if lacks else Has(entry.path)
        if self.phrases(entry, "verb") and self.chance(0.6):
            verb = self.one_of(self.phrases(entry, "verb"))
            if lacks and not self.chinese and self.chance(0.4):
                return Clause(condition, verb.replace("{}", f"no {nouns}"))
            anything = "anyone" if entry.end.people else "anything"
            filler = self.say("any {n}|{a}", "[任何]{n}", n=nouns, a=anything)
            return Clause(condition, verb.replace("{}", filler), negated=lacks)
        nouns = with_s(self.noun(entry))
        if not lacks:
            return Clause(condition, self.say("have [any|some] {n}", "有{n}", n=nouns))
        predicate = self.say("have no {n} [at all|yet]", "[还]没有[任何]{n}|一个{n}都没有", n=nouns)
        return Clause(condition, predicate, after=self.say("without [any] {n}", "", n=nouns))

    def _counted(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, THING, many=True)
        comparison, number = self.one_of([">", ">", ">=", "<", "="]), self.random.randint(1, 5)
        amount = self.say(*_AMOUNTS[comparison], x=self.numeral(number) + "个" * self.chinese)
        condition = Compare(Summary("count", entry.path), comparison, number)
        return Clause(condition, self.having(entry, amount))

    def having(self, entry: Entry, amount: str) -> str:
        """The predicate that the entry leads to so many things."""
        if entry.end and self.phrases(entry, "verb") and self.chance(0.5):
            filler = self.say("{a} {n}", "{a}{n}", a=amount, n=self.member(entry.end, plural=True))
            return self.one_of(self.phrases(entry, "verb")).replace("{}", filler)
        return self.say("have {a} {n}", "有{a}{n}", a=amount, n=with_s(self.noun(entry)))

    def _versus(self, sort: Sort, member: ThingId | None) -> Clause:
        entry, high = self.entry(sort, NUMBER, DATE, many=False), self.chance(0.55)
        other, measure = self.one_of(entry.values.keys() - {member}), Attribute(entry.path)
        name = self.name(other, sort)
        condition = Compare(measure, ">" if high else "<", value_of(Things((other,)), measure))
        if self.phrases(entry, "high" if high else "low") and self.chance(0.6):
            word = self.adjective(entry, high, 1)
            return Clause(condition, self.say("be {a} than {x}", "比{x}[更|还]{a}", a=word, x=name))
        if self.is_time(entry):
            when = self.say(*_TIMES[">" if high else "<"], x=name)
            return Clause(condition, self.stated(entry, when)[0])
        english, chinese = self.scale(high)
        template = f"have [a] {english} {{n}} than {{x}}", f"{{n}}比{{x}}{chinese}"
        return Clause(condition, self.say(*template, n=self.noun(entry), x=name))

    def scale(self, high: bool) -> tuple[str, str]:
        if high:
            return "(higher|greater|bigger|larger|more)", "(高|大|多)"
        return "(lower|smaller|less)", "(低|小|少)"

    def _same(self, sort: Sort, member: ThingId | None) -> Clause:
        entry = self.entry(sort, THING, TEXT, NUMBER)
        other, measure = self.one_of(entry.values.keys() - {member}), Attribute(entry.path)
        slots = {"n": self.noun(entry), "x": self.name(other, sort)}
        english = "have the same {n} as {x}|share (a|their) {n} with {x}|be in the same {n} as {x}"
        chinese = "(和|与|跟){x}(的{n}相同|{n}一样|是同一个{n}|同{n})|{n}(和|与|跟){x}(相同|一样)"
        predicate = self.say(english, chinese, **slots)
        if self.phrases(entry, "verb") and entry.type is not NUMBER and self.chance(0.4):
            filler = self.say("the same {n} as {x}", "和{x}相同的{n}", **slots)
            predicate = self.one_of(self.phrases(entry, "verb")).replace("{}", filler)
        return Clause(Compare(measure, "=", value_of(Things((other,)), measure)), predicate)

    def _average(self, sort: Sort, member: ThingId | None) -> Clause:
        entry, high = self.entry(sort, NUMBER, many=False), self.chance(0.6)
        measure, comparison = Attribute(entry.path), ">" if high else "<"
        filler = self.say(*_AMOUNTS[comparison], x=self.say("[the] average", "平均[值|水平]"))
        condition = Compare(measure, comparison, Total("mean", Every(sort.kind), measure))
        return Clause(condition, self.stated(entry, filler)[0])

    def _spelt(self, sort: Sort, member: ThingId | None) -> Clause:
        thing = member or self.one_of(sort.members)
        name = self.store.things([thing])[thing].name
        if not name[0].isalpha() or self.schema.kinds[sort.kind].mediator:
            raise Unsayable
        if self.chance(0.5):
            english = "(have a name starting|start|begin) with [the letter] {x}"
            predicate = self.say(english, "[名字]以{x}开头", x=name[0])
            return Clause(Contains((), name[0], "start"), predicate)
        word = name[-1] if is_chinese(name) else self.one_of(name.split())
        english = "have {x} in (the|their) (name|title)|(contain|mention) the word {x}"
        quoted = self.say('{x}|"{x}"', "{x}|“{x}”", x=word)
        predicate = self.say(english, "(名字|名称)(里|中)(有|带|包含){x}", x=quoted)
        return Clause(Contains((), word), predicate)


def _whole(number: float) -> float:
    return int(number) if number == int(number) else number


def _years(first: int, count: int) -> Period:
    return Period(f"{first}-01-01", f"{first + count}-01-01")
