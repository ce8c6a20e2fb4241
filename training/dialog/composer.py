"""Conversations composed from phrasebooks: each turn with its plan, its move and its focus."""

import re
from dataclasses import dataclass, replace
from functools import reduce

from askfacts.dialog.history import spine
from askfacts.dialog.intents import Move
from askfacts.facts import Period
from askfacts.plans import (
    All,
    Attribute,
    Combine,
    Compare,
    Executor,
    Exists,
    Follow,
    Plan,
    SetPlan,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import parts_of_type, swapped
from askfacts.text.periods import whole_year
from training.generated.clauses import DATE, NUMBER, TEXT, THING
from training.generated.english import Verb, with_s
from training.generated.nouns import Phrase
from training.generated.phrasebook import Entry, Sort
from training.generated.questions import Questions
from training.generated.voice import Unsayable

GAP = "§"  # where the subject of a follow-up goes
_HELPERS = ("is", "was", "are", "were", "do", "does", "did")
_SUBJECT = "(?:^|" + "|".join(rf"(?<=\b{verb} )" for verb in _HELPERS) + f"){GAP}"
_PRONOUNS = {
    "he": ("he", "him", "his", "他"),
    "she": ("she", "her", "her", "她"),
    "it": ("it", "it", "its", "它"),
    "they": ("they", "them", "their", "(他们|它们)"),
}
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


@dataclass(frozen=True)
class Topic:
    """Things that have been spoken of."""

    plan: SetPlan
    sort: Sort
    members: tuple[int, ...]
    noun: Entry | None = None  # the link by which they were reached


@dataclass(frozen=True)
class Said:
    text: str
    plan: Plan | None  # None if it cannot be answered
    move: Move = Move.NEW
    about: Plan | None = None


class Composer(Questions):
    """One conversation, in one language. `gender` gives 1 or -1 for a female or male thing."""

    def begin(self, gender) -> None:
        self.executor, self._gender = Executor(self.store), gender
        self.said: list[Said] = []
        self.topics: list[list[Topic]] = []  # for each turn, its answer first

    def next_turn(self) -> Said:
        self.spoken, self.depth = set(), 0
        ways = {self._fresh: 4.0}
        if self.said:
            ways |= {self._about_one: 11, self._about_set: 9, self._swap: 4.5, self._narrow: 3}
            ways |= {self._turn: 5, self._size: 2, self._which: 2, self._measure: 1.5}
            ways |= {self._about_value: 1.5, self._others: 1, self._place: 1, self._lacking: 0.4}
        said = self.any_way(ways)
        topics = self._topics_of(said)
        self.said.append(said)
        self.topics.append(topics)
        return said

    def _topics_of(self, said: Said) -> list[Topic]:
        if said.plan is None:
            return self.topics[-1]
        chain = list(spine(said.plan))
        outer = [None, *chain]
        sets = [
            p
            for p, above in zip(chain, outer, strict=False)
            if not isinstance(above, Where | Combine)
        ]
        found = {}
        for plan in (*sets, *parts_of_type(said.plan, Things)):
            result = self.executor.run(plan)
            if isinstance(plan, SetPlan) and result.type is THING and result.members:
                fitting = [sort for sort in self.sorts if result.members[0] in sort.members]
                steps = [plan.step] if isinstance(plan, Follow) else []
                links = [e for s in self.sorts for e in s.entries if [e.path[-1]] == steps]
                for sort in sorted(fitting, key=lambda sort: len(sort.members))[:1]:
                    members = tuple(map(int, result.members))
                    if plan is said.plan or not isinstance(plan, Follow) or not self._is_row(sort):
                        found.setdefault(
                            members, Topic(plan, sort, members, next(iter(links), None))
                        )
        return list(found.values())

    def _is_row(self, sort: Sort) -> bool:
        return self.schema.kinds[sort.kind].mediator

    def _recent(self, single: bool) -> Topic:
        """Mostly of the last turn, and its answer rather than its subject."""
        options, weights = [], []
        for age, topics in enumerate(reversed(self.topics[-4:])):
            fitting = [topic for topic in topics if (len(topic.members) == 1) == single]
            for at, topic in enumerate(fitting):
                # Of two of a sort, only the more recent can be pointed at without a name.
                rivals = [t for t in options if t.sort is topic.sort]
                if not rivals or (single and age == 0 and self.chance(0.3)):
                    options.append(topic)
                    weights.append(
                        (0.2 if single else 0.3) ** age * (0.45 if single else 0.15) ** at
                    )
        if not options or not self.chance(sum(weights) + 0.1):
            raise Unsayable
        return self.random.choices(options, weights)[0]

    def _fresh(self) -> Said:
        sorts = [topic.sort for topics in self.topics[-1:] for topic in topics]
        sort = self.one_of(sorts if sorts and self.chance(0.4) else self.sorts)
        if self.chance(0.4 if self.said else 0.15):
            text, plan = self.question()
        else:
            self.depth = 2  # so that there is mostly a plain name to come back to
            ways = {
                self._lookup: 8.0,
                self._list: 4,
                self._count: 3,
                self._best: 3,
                self._total: 1.5,
            }
            text, plan = self.any_way(ways | {self._count_links: 1, self._choose: 0.5}, sort)
        if self.said and self.chance(0.12):
            text = self.say(
                "(and|now|ok,|also,|new question:) {x}", "(那|那么|对了，|另外，){x}", x=text
            )
        return Said(text, plan)

    def _about_one(self) -> Said:
        topic = self._recent(single=True)
        sort, member = topic.sort, topic.members[0]
        subject = Phrase(Things((member,)), GAP)
        self.spoken = {
            e for e in sort.entries if member not in e.values or self._was_asked(e, topic)
        }
        way = self.random.choices(range(6), [11, 2, 1.5, 2.2, 1, 0.7])[0]
        if way == 0:
            text, plan = self._value_of(subject, self.entry(sort, THING, TEXT, NUMBER, DATE))
        elif way == 1:
            entry = self.entry(sort, THING, TEXT, NUMBER, DATE)
            template = (
                "[and|and|what about|how about] [the] {n}[ of §]|[and|what about] §'s {n}",
                "[那][§的]{n}[呢]",
            )
            text, plan = (
                self.say(*template, n=self.noun(entry)),
                reduce(Follow, entry.path, subject.plan),
            )
        elif way == 2:
            clause = self.clause(sort, member if self.chance(0.5) else None)
            if clause.negated:
                raise Unsayable
            text = (
                f"{GAP}{clause.predicate}吗"
                if self.chinese
                else Verb.of(clause.predicate).inverted(GAP)
            )
            plan = Exists(Where(subject.plan, clause.condition))
        elif way == 3:
            entry = self.entry(sort, THING, many=True)
            front, _, nouns = self.having(entry, "{}").partition("{}")
            text = (
                f"{GAP}{front}几个{nouns}"
                if self.chinese
                else f"how many {nouns} {Verb.of(front).inverted(GAP)}"
            )
            plan = Total("count", reduce(Follow, entry.path, subject.plan))
        elif way == 4:
            link = self.entry(sort, THING, many=False)
            owned = Phrase(
                reduce(Follow, link.path, subject.plan),
                self.say("§'s {n}", "§的{n}", n=self.noun(link)),
            )
            text, plan = self._value_of(
                owned, self.entry(self.one_of(filter(None, [link.end])), TEXT, NUMBER, DATE)
            )
        else:
            link = self.entry(sort, THING, many=True)
            best = self.extreme(self.one_of(filter(None, [link.end])), [])
            text = self.say("(what|which) is §'s {x}", "§的{x}是哪个", x=best.text)
            plan = replace(best.plan, source=reduce(Follow, link.path, subject.plan))
        return Said(self._pointing(text, topic), plan, Move.ABOUT, subject.plan)

    def _was_asked(self, entry: Entry, topic: Topic) -> bool:
        plan = reduce(Follow, entry.path, Things(topic.members))
        return any(said.plan == plan for said in self.said)

    def _about_set(self) -> Said:
        topic = self._recent(single=False)
        sort, way = topic.sort, self.random.choices(range(6), [4, 3, 3, 3, 1.5, 0.5])[0]
        those = self.say(
            "(them|those|these|those {n}|these {n})",
            "(这些|那些){n}|他们|它们",
            n=self.member(sort, True),
        )
        among = self.say("", "其中|其中|{t}(中|里|当中)|这里面|", t=those)
        if way == 0:
            entry, high = self.entry(sort, NUMBER, DATE, many=False), self.chance(0.6)
            said = self.any_way(
                {self._is_utmost: 2, self._has_utmost: 2, self._does_utmost: 1}, entry, high
            )
            wh = "(who|which one|which)" if sort.people else "(which|which one)"
            english = (
                f"which of {{t}} {{p}}|which of {{t}} {{p}}"
                f"|[and] {wh} {{p}}|(of|among) {{t}}, {wh} {{p}}"
            )
            text = self.say(
                english, "{a}(哪个|哪一个" + "|谁" * sort.people + "){p}", t=those, a=among, p=said
            )
            plan: Plan = Top(topic.plan, Attribute(entry.path), high)
        elif way in (1, 2):
            clause = self.clause(sort, self.one_of(topic.members))
            plan, slots = (
                Where(topic.plan, clause.condition),
                {"t": those, "a": among, "p": self.predicate(clause, True)},
            )
            if way == 1:
                english = (
                    "which (of {t}|of {t}|ones|) {p}|(of|among) {t}, which [ones] {p}"
                    "|(show|list) (those|the ones) that {p}"
                )
                text = self.say(english, "{a}[有]哪些{p}|{a}{p}的有哪些", **slots)
            else:
                english = "[and] how many (of {t}|of {t}|) {p}|of {t}, how many {p}"
                text, plan = (
                    self.say(english, "{a}有(多少|几个){p}|{a}{p}的有(多少|几个)", **slots),
                    Total("count", plan),
                )
        elif way == 3:
            text, plan = self._value_of(
                Phrase(topic.plan, GAP, True), self.entry(sort, THING, TEXT, NUMBER, DATE)
            )
            text = self._pointing(text, topic)
        elif way == 4:
            entry, function = self.entry(sort, NUMBER, many=False), self.one_of(["sum", "mean"])
            word = self.say(
                *{"sum": ("total|combined", "总"), "mean": ("average", "平均")}[function]
            )
            english = "[and] [what is|what's] (their {w} {n}|their {w} {n}|the {w} {n} [of {t}])"
            text = self.say(
                english, "[{t}的]{w}{n}(是多少|呢)", w=word, n=self.noun(entry), t=those
            )
            plan = Total(function, topic.plan, Attribute(entry.path))
        else:
            best = self.extreme(sort, [])
            text = self.say("[and|what about] the {x}", "[那]{x}呢", x=best.text)
            plan = replace(best.plan, source=topic.plan)
        return Said(text, plan, Move.ABOUT, topic.plan)

    def _about_value(self) -> Said:
        """ "Which country is it in?", then "how many customers are in that country?"."""
        last = self.said[-1].plan
        values = self.executor.run(last).members if isinstance(last, Follow) else []
        entries = [e for s in self.sorts for e in s.entries if values and e.path == (last.step,)]
        entry = self.one_of(e for e in entries if e.type is TEXT and len(values) == 1)
        filler = self.say("(that|this) {n}", "(这个|该){n}", n=self.noun(entry))
        verb = self.one_of(self.phrases(entry, "verb"))
        said = verb.replace("in {}", "there") if self.chance(0.6) else verb
        said = said.replace("{}", filler)
        said = said if self.chinese else Verb.of(said).finite(True)
        plan: Plan = Where(All(entry.owner.kind), Compare(Attribute(entry.path), "=", values[0]))
        counts, nouns = self.chance(0.5), self.member(entry.owner, True)
        template = (
            ("how many {x} {p}", "有多少{x}{p}") if counts else ("which {x} {p}", "哪些{x}{p}")
        )
        text = self.say(*template, x=nouns, p=said)
        return Said(text, Total("count", plan) if counts else plan, Move.ABOUT, last)

    def _others(self) -> Said:
        """ "Who wrote Emma?", then "what else did she write?"."""
        topic, last = self.one_of(self.topics[-1][:1]), self.said[-1].plan
        entry = topic.noun.mirror if topic.noun and topic.plan == last else None
        if entry is None or len(topic.members) > 1 or not isinstance(last.source, Things):
            raise Unsayable
        verb, nouns = self.one_of(self.phrases(entry, "verb")), self.member(entry.end, True)
        wh = self.say("what else|(what|which) other {n}", "(哪些|什么)[别的|其他]{n}", n=nouns)
        text = (
            f"{GAP}还{verb.replace('{}', wh)}"
            if self.chinese
            else f"{wh} {Verb.of(verb.replace('{}', '')).inverted(GAP)}"
        )
        plan = Combine("without", reduce(Follow, entry.path, Things(topic.members)), last.source)
        return Said(self._pointing(text, topic), plan, Move.ABOUT, topic.plan)

    def _place(self) -> Said:
        topic = self.one_of(t for t in self.topics[-1][:1] if t.plan == self.said[-1].plan)
        if not 1 < len(topic.members) < 12:
            raise Unsayable
        at = self.one_of([0, 1, -1])
        words = [("first", "第一个"), ("second", "第二个"), ("last", "最后一个")][at]
        subject = Phrase(Things((topic.members[at],)), self.say(f"the {words[0]} one", words[1]))
        text, plan = self._value_of(subject, self.entry(topic.sort, THING, TEXT, NUMBER, DATE))
        return Said(text, plan, Move.ABOUT, subject.plan)

    def _lacking(self) -> Said:
        """Something that the memory does not hold, about the thing in focus."""
        topic = self._recent(single=True)
        noun = self.say("mascot|blood group|motto|wingspan|lucky number", "吉祥物|血型|座右铭|星座")
        text = self.say("what is §'s {n}", "§的{n}是什么", n=noun)
        return Said(self._pointing(text, topic), None, Move.ABOUT, Things(topic.members))

    def _last(self) -> Plan:
        return self.one_of(said.plan for said in self.said[-1:] if said.plan)

    def _swap(self) -> Said:
        last = self._last()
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

    def _pool(self) -> Topic:
        chain = list(spine(self._last()))
        return self.one_of(
            [t for t in self.topics[-1] if len(t.members) > 1 and t.plan in chain][:1]
        )

    def _narrow(self) -> Said:
        pool, last = self._pool(), self._last()
        used = parts_of_type(pool.plan, Attribute)
        self.spoken = {entry for entry in pool.sort.entries if Attribute(entry.path) in used}
        clause = self.clause(pool.sort, self.one_of(pool.members))
        if clause.before and not clause.before.endswith("'s") and self.chance(0.6):
            phrase = self.say("the {b} ones|{b} ones", "{b}的", b=clause.before.removesuffix("的"))
        elif clause.after and self.chance(0.4):
            phrase = clause.after
        else:
            phrase = self.say(
                "(those|the ones) {r}", "{r}的", r=self._relative(clause, pool.sort, True)
            )
        english = (
            "(only|only|just|and|what about|how about|now only|but only|and just) {x}|{x} only"
        )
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

    def _pointing(self, text: str, topic: Topic) -> str:
        """Fill the gap with a pronoun, with "that" and a noun, or with nothing."""
        plural = len(topic.members) > 1
        noun = self.noun(topic.noun) if topic.noun and self.chance(0.3) else self.member(topic.sort)
        noun = "person" if topic.sort.people and not self.chinese and self.chance(0.2) else noun
        way = self.random.choices(
            ["pronoun", "noun", "nothing"], [6, 2, 3.5 if self.chinese else 1]
        )[0]
        if way == "nothing":
            bare = re.sub(
                f"{GAP}的?" if self.chinese else rf" (of|for) {GAP}|{GAP}'s |^{GAP} ", "", text
            )
            if GAP not in bare:
                return bare
        if way == "noun":
            template = (
                ("(those|these) {n}", "(这些|那些){n}")
                if plural
                else ("(that|that|this|the) {n}", "(这个|那个|该){n}")
            )
            return text.replace(GAP, self.say(*template, n=with_s(noun) if plural else noun))
        person = "it"
        if topic.sort.people and not plural:
            person = (
                "she" if self._gender(topic.members[0]) + self.random.gauss(0, 0.2) > 0 else "he"
            )
        subject, object_, possessive, chinese = _PRONOUNS["they" if plural else person]
        if self.chinese:
            return text.replace(GAP, self.say("", chinese))
        text = re.sub(rf"{GAP}'s|^{GAP}(?= )", possessive, text)
        return re.sub(_SUBJECT, subject, text).replace(GAP, object_)
