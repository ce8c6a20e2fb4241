"""Composed follow-ups that ask the last question again with a change."""

from dataclasses import replace

from askfacts.dialog.history import counted_by, spine
from askfacts.dialog.intents import Move
from askfacts.facts import Period
from askfacts.plans import (
    Attribute,
    Combine,
    Compare,
    Follow,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import parts_of_type, swapped
from askfacts.reader.conditions import value_of
from askfacts.text.periods import whole_year
from training.dialog.talk import Said, Talk
from training.generated.clauses import NUMBER
from training.generated.voice import Unsayable

_INSTEAD = (
    "(what about|what about|how about|and|and|and what about|and how about|and for|same for|now"
    "|ok[,] and|same question for|[and] [also] tell me about|no, I meant) {x}"
    "|{x}|[and] {x} instead",
    "[那|那么]{x}呢|[那]{x}呢|(换成|改成){x}[呢]|[那]{x}的呢|如果是{x}呢|{x}",
)
_FUNCTIONS = {
    "sum": ("the total|in total|the sum|altogether", "总共|合计|加起来"),
    "mean": ("the average|on average|the mean", "平均[值]"),
    "max": ("the (maximum|highest|max)", "最(高|大)[的]"),
    "min": ("the (minimum|lowest|min)", "最(低|小)[的]"),
}


class Edits(Talk):
    def _swap(self) -> Said:
        last = self._last()
        described = [t for t in self.topics[-1] if isinstance(t.plan, Top) and len(t.members) == 1]
        for topic in described[: (not parts_of_type(last, Things))]:
            if topic.plan != last and topic.plan in spine(last):
                new = self._named(topic.sort, self.one_of(topic.sort.members))
                plan = swapped(last, {topic.plan: new.plan})
                return Said(self.say(*_INSTEAD, x=new.text), plan, Move.SWAP)
        old = self.one_of([*parts_of_type(last, Things), *parts_of_type(last, Compare)])
        if isinstance(old, Things):
            sort = self.one_of(sort for sort in self.sorts if old.ids[0] in sort.members)
            thing = self.one_of(set(sort.members) - set(old.ids) if len(old.ids) == 1 else ())
            new, text = Things((thing,)), self.name(thing, sort)
        elif isinstance(old.operand, Period) and old.operand == whole_year(
            int(old.operand.start[:4])
        ):
            year = int(old.operand.start[:4]) + self.one_of([-2, -1, 1, 2])
            new = replace(old, operand=whole_year(year))
            text = self.say("[in] {y}" if old.comparison == "=" else "{y}", "{y}年", y=year)
        elif isinstance(old.operand, str):
            entry = self.one_of(
                e for s in self.sorts for e in s.entries if Attribute(e.path) == old.measure
            )
            new = replace(old, operand=self.value(entry))
            text = self.say("[in|for|from] {v}|{v}|{v}|the {v} ones", "{v}", v=new.operand)
        elif type(old.operand) is int:
            new = replace(old, operand=old.operand * 2 + 1)
            text = str(new.operand)
        else:
            raise Unsayable
        return Said(self.say(*_INSTEAD, x=text), swapped(last, {old: new}), Move.SWAP)

    def _narrow(self) -> Said:
        pool, last = self._pool(), self._last()
        used = parts_of_type(pool.plan, Attribute)
        self.spoken = {entry for entry in pool.sort.entries if Attribute(entry.path) in used}
        if self.chance(0.08):
            left = self._named(pool.sort, self.one_of(pool.members))
            template = "[and] (excluding|except|without|apart from) {x}", "(不算|除了|去掉){x}[呢]"
            plan = swapped(last, {pool.plan: Combine("without", pool.plan, left.plan)})
            return Said(self.say(*template, x=left.text), plan, Move.NARROW, pool.plan)
        clause = self.clause(pool.sort, self.one_of(pool.members))
        if clause.before and not clause.before.endswith("'s") and self.chance(0.6):
            phrase = self.say("the {b} ones|{b} ones", "{b}的", b=clause.before.removesuffix("的"))
        elif clause.before and not self.chinese and self.chance(0.5):
            phrase = self.say("[for] {b} {n}", "", b=clause.before, n=self.member(pool.sort, True))
        elif clause.after and self.chance(0.6):
            phrase = clause.after
        else:
            phrase = self.say(
                "(those|the ones) {r}", "{r}的", r=self._relative(clause, pool.sort, True)
            )
        english = (
            "(only|only|just|and|what about|how about|now only|but only|and just) {x}|{x} only"
        )
        english += "|{x}" * (phrase == clause.after)
        text = self.say(english, "(只看|只要|只算){x}|[那]{x}呢", x=phrase)
        plan = swapped(last, {pool.plan: Where(pool.plan, clause.condition)})
        return Said(text, plan, Move.NARROW, pool.plan)

    def _measure(self) -> Said:
        pool, last = self._pool(), self._last()
        old = self.one_of(
            p for p in spine(last) if isinstance(p, Top | Total) and p.source == pool.plan
        )
        entry = self.entry(pool.sort, NUMBER, many=False)
        if old.measure in (Attribute(), Attribute(entry.path)):
            raise Unsayable
        ranks = isinstance(old, Top)
        template = (
            ("(and|what about|how about) by {n}", "[那]按{n}呢")
            if ranks
            else ("(and|what about) [the|for] {n}", "[那]{n}呢")
        )
        plan = swapped(last, {old: replace(old, measure=Attribute(entry.path))})
        return Said(self.say(*template, n=self.noun(entry)), plan, Move.MEASURE, pool.plan)

    def _turn(self) -> Said:
        last = self._last()
        top = next((part for part in spine(last) if isinstance(part, Top)), None)
        if isinstance(last, Total) and last.function in _FUNCTIONS:
            function = self.one_of(_FUNCTIONS.keys() - {last.function})
            text, plan = self.say(*_FUNCTIONS[function]), replace(last, function=function)
        elif isinstance(last, Follow) and self.schema.type_after(last.step) is NUMBER and not top:
            function = self.one_of(_FUNCTIONS if len(self.executor.run(last).members) > 1 else ())
            text, plan = (
                self.say(*_FUNCTIONS[function]),
                Total(function, last.source, Attribute((last.step,))),
            )
        elif top and top.k == 1 and self.said[-1].move is not Move.TURN:
            low = ("the (lowest|least|fewest|smallest)", "最(低|少|小)的")
            ways = [
                (
                    low if top.descending else _FUNCTIONS["max"],
                    replace(top, descending=not top.descending),
                ),
                (
                    ("[the] second|the next [one]|the runner-up", "第二[名]"),
                    replace(top, k=2, only_last=True),
                ),
                (("the top (3|three)", "最高的三个"), replace(top, k=3)),
            ]
            words, new = self.random.choices(ways, [3, 1.5, 0.5])[0]
            text, plan = self.say(*words), swapped(last, {top: new})
        else:
            raise Unsayable
        template = (
            "(and|and|what about|how about|what is|and what's) {x}|{x}",
            "[那]{x}(呢|呢|是多少)",
        )
        return Said(self.say(*template, x=text), plan, Move.TURN)

    def _size(self) -> Said:
        topic = self._recent(single=False)
        if any(said.plan == Total("count", topic.plan) for said in self.said):
            raise Unsayable
        english = (
            "[and|so] how many (is that|are there|of them are there|in total|are they"
            "|altogether|)|count them|how many {n} is that"
        )
        text = self.say(
            english, "[一共|总共]有(多少|几个|多少个)|[那]是几个", n=self.member(topic.sort, True)
        )
        return Said(text, Total("count", topic.plan), Move.COUNT, topic.plan)

    def _margin(self) -> Said:
        """ "Who has the most orders?", then "how many is that?"."""
        top = self._last()
        if not (isinstance(top, Top) and top.k == 1 and len(self.executor.run(top).members) == 1):
            raise Unsayable
        counted = counted_by(top)
        plan = Total("count", counted) if counted else value_of(top, top.measure)
        if self.executor.run(plan).type is not NUMBER:
            raise Unsayable
        english = "[and] how many [is that|exactly]" if counted else "[and] how much [is that]"
        return Said(self.say(english, "[那][有|是]多少"), plan, Move.COUNT, counted or top)

    def _which(self) -> Said:
        last = self._last()
        if not (isinstance(last, Total) and last.function == "count"):
            raise Unsayable
        english = (
            "which ones|which are they|(list|name|show) them|(who|what) are they"
            "|what are their names|what are they called"
        )
        text = self.say(english, "[都|分别](是|有)哪些|是哪几个|列出来|都是谁")
        return Said(text, last.source, Move.LIST, last.source)
