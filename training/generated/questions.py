"""Whole questions of each type, with the plans that answer them."""

import re
from functools import reduce

from askfacts.plans.algebra import (
    Attribute,
    Calculate,
    Compare,
    Exists,
    Follow,
    Group,
    Summary,
    Tabulate,
    Things,
    Top,
    Total,
    Where,
)
from training.generated.clauses import BOOLEAN, DATE, NUMBER, TEXT, THING
from training.generated.english import Verb, with_s
from training.generated.lookups import LIST, WHAT_IS, Asked, Lookups
from training.generated.nouns import Phrase, meeting
from training.generated.phrasebook import Entry, Sort
from training.generated.voice import Unsayable

_TOTALS = {
    "sum": ("(total|total|combined|sum of [the]|overall)", "(总|总计|合计)"),
    "mean": ("(average|average|average|mean|avg)", "平均"),
    "max": ("(maximum|highest|max|largest)", "(最高|最大)"),
    "min": ("(minimum|lowest|min|smallest)", "(最低|最小)"),
}


class Questions(Lookups):
    def question(self) -> Asked:
        ways = {self._lookup: 28.0, self._chain: 9, self._list: 17, self._count: 10}
        ways |= {self._count_links: 3, self._closure: 4, self._related: 3}
        ways |= {self._distinct: 1.5, self._total: 5, self._best: 9, self._most: 3.5}
        ways |= {self._choose: 3.5, self._yes_no: 7, self._values: 4, self._table: 2.5}
        ways |= {self._per_group: 1.5, self._difference: 1, self._commonest: 1.2, self._else: 2}
        ways |= {self._both: 1, self._sorted: 0.6, self._when_last: 1.2, self._alike: 0.6}
        way = self.random.choices(list(ways), list(ways.values()))[0]
        weights = [len(sort.entries) for sort in self.sorts]
        return way(self.random.choices(self.sorts, weights)[0])

    def _list(self, sort: Sort) -> Asked:
        clauses = self.selection(sort, (0.03, 5, 4, 0.8))
        plan = meeting(sort, clauses)
        if not clauses or self.chance(0.45):
            text = self.several(sort, clauses)
            chinese = (
                "{x}(有哪些|都有哪些|是哪些|有什么)|(列出|找出|给我看看|查一下|有哪些|)[所有]{x}"
            )
            return self.say(LIST + " {x}|(which|what) are the {x}|any {x}", chinese, x=text), plan
        *others, last = clauses
        plural = self.chance(0.8)
        if sort.people and not others and self.chance(0.5):
            return self.say("who {p}", "(谁|哪些人|有谁){p}", p=self.predicate(last, False)), plan
        said = self.predicate(last, plural)
        if others and self.chance(0.35):
            first = self.predicate(others.pop(), plural)
            joint = "but" if last.negated else "and"
            said = self.say(f"{{a}} {joint} {{b}}", "{a}(而且|并且|，且|又){b}", a=first, b=said)
        chinese = (
            "(哪些|有哪些|哪几个){x}{p}|{x}[里|中](哪些|有哪些){p}" if plural else "哪个{x}{p}"
        )
        english = "(which|which|what" + "|which of (the|our)" * plural + ") {x} {p}"
        return self.say(english, chinese, x=self.several(sort, others, plural), p=said), plan

    def _count(self, sort: Sort) -> Asked:
        clauses = self.selection(sort, (0.8, 5, 3, 0.4))
        plan = Total("count", meeting(sort, clauses))
        if clauses and self.chance(0.55):
            slots = {"x": self.several(sort, clauses[:-1]), "p": self.predicate(clauses[-1], True)}
            chinese = "[一共]有(多少|几)[个]{x}{p}|{p}的{x}有(多少|几)个"
            return self.say("how many [of the] {x} {p}", chinese, **slots), plan
        english = (
            "how many {x} (are there|do we have|are there (in total|altogether)|are listed||)"
            "|[what is the|total] number of {x}|count [the|of] {x}"
        )
        chinese = (
            "{x}[一共|总共]有(多少|多少个|几个)|[一共]有(多少|几)个{x}|{x}的(数量|总数)[是多少]"
        )
        return self.say(english, chinese, x=self.several(sort, clauses)), plan

    def _count_links(self, sort: Sort) -> Asked:
        entry = self.entry(sort, THING, many=True)
        subject = self.subject(sort, entry)
        plan, extra = reduce(Follow, entry.path, subject.plan), ""
        if entry.end and not self.chinese and self.chance(0.3):
            clause = self.clause(entry.end, None)
            plan, extra = Where(plan, clause.condition), self._relative(clause, entry.end, True)
        verb = self.having(entry, "{}")
        if self.chinese:
            text = subject.text + verb.replace("{}", self.say("", "多少个|几个|多少"))
        else:
            front, _, nouns = verb.partition("{}")
            text = (
                f"how many {nouns} {Verb.of(front).inverted(subject.text, subject.plural)} {extra}"
            )
        return text, Total("count", plan)

    def _distinct(self, sort: Sort) -> Asked:
        entry, group = self.entry(sort, TEXT, THING), self.group(sort, (2, 2))
        english = (
            "how many [different|distinct] {n} "
            "(do [the] {x} (have|cover)|are there (among|for) {x})"
            "|number of (different|distinct|unique) {n} (of|among|across) {x}"
        )
        chinese = "{x}[一共](有|涉及|分布在)(多少|几)(个|种)[不同的]{n}"
        text = self.say(english, chinese, n=with_s(self.noun(entry)), x=group.text)
        return text, Total("distinct", group.plan, Attribute(entry.path))

    def _total(self, sort: Sort) -> Asked:
        entry, group = self.entry(sort, NUMBER, many=False), self.group(sort, (1.2, 4, 1))
        if self.is_time(entry):
            raise Unsayable
        function = self.random.choices(list(_TOTALS), [4, 4, 1, 0.7])[0]
        plan = Total(function, group.plan, Attribute(entry.path))
        if function in ("sum", "mean") and self.chance(0.35):
            text = self._value_of(Phrase(group.plan, self.the(group.text), True), entry)[0]
            if function == "sum":
                return self.say(
                    "{q} (in total|altogether|combined)", "加起来，{q}|{q}，总共", q=text
                ), plan
            return self.say("{q} on average|on average {q}", "平均(来看|下来)，{q}", q=text), plan
        english, chinese = _TOTALS[function]
        template = (
            f"{WHAT_IS} [the] {english} {{n}} (of|of|for|across) [the|all] {{x}}"
            + "|(add up|sum) the {n} of [all] {x}" * (function == "sum"),
            f"{{x}}的{chinese}{{n}}[是多少]|{{x}}的{{n}}{chinese}是多少",
        )
        return self.say(*template, n=self.noun(entry), x=group.text), plan

    def _best(self, sort: Sort) -> Asked:
        clauses = self.clauses(sort, (4, 5, 0.7))
        k = self.random.choice([2, 3, 3, 5, 10]) if self.chance(0.2) else 1
        if self.chance(0.5):
            best = self.extreme(sort, clauses, k)
            lead = (
                f"({LIST}|top|the)" if k > 1 else "(what|which|who) (is|was) the|what's the|||the"
            )
            lead = lead.replace("|who", "|who" * sort.people)
            chinese = (
                "{x}(是哪些|有哪些|)"
                if k > 1
                else "{x}(是哪个|是哪一个|是什么|" + "是谁" * sort.people + ")"
            )
            return self.say(f"({lead}) {{x}}", chinese, x=best.text), best.plan
        entry, high = self.entry(sort, NUMBER, DATE, many=False), self.chance(0.6) or k > 1
        plan = Top(meeting(sort, clauses), Attribute(entry.path), high, k)
        nouns = self.several(sort, clauses, k > 1)
        if k > 1:
            template = "[the] top {k} {x} by {n}", "{n}[排名]前{k}[名]的{x}[有哪些]"
            return self.say(*template, k=self.numeral(k), x=nouns, n=self.noun(entry)), plan
        said = self.any_way(
            {self._is_utmost: 2, self._has_utmost: 2, self._does_utmost: 1}, entry, high
        )
        if self.chance(0.08) and not self.chinese and "the " in said:
            said, plan = (
                said.replace("the ", "the second ", 1),
                Top(plan.source, plan.measure, high, 2, True),
            )
        if sort.people and not clauses and self.chance(0.5):
            return self.say("who {p}", "谁{p}", p=said), plan
        return self.say(
            "(which|which|what) {x} {p}", "哪个{x}{p}|{x}(里|中)哪个{p}", x=nouns, p=said
        ), plan

    def _is_utmost(self, entry: Entry, high: bool) -> str:
        return self.say("(is|is|was) [the] {a}", "最{a}", a=self.adjective(entry, high, 2))

    def _has_utmost(self, entry: Entry, high: bool) -> str:
        return self.say("(has|has|had) the {u}", "[的]{u}", u=self.utmost(entry, high))

    def _does_utmost(self, entry: Entry, high: bool) -> str:
        if self.is_time(entry):
            words = (
                ("last|most recently", "最晚|最后|最近")
                if high
                else ("first|earliest", "最早|最先")
            )
        else:
            words = ("the most", "最多") if high else ("the (least|fewest)", "最少")
        verb = self.one_of(self.phrases(entry, "verb")).replace("{}", self.say(*words))
        return verb if self.chinese else Verb.of(verb).finite(False)

    def _most(self, sort: Sort) -> Asked:
        entry, high = self.entry(sort, THING, many=True), self.chance(0.8)
        clauses = self.clauses(sort, (4, 1))
        measure = Summary("count", entry.path)
        if entry.end and self.chance(0.25):
            figure, function = self.entry(entry.end, NUMBER), self.one_of(["sum", "mean"])
            measure = Summary(function, entry.path + figure.path)
            english, chinese = _TOTALS[function]
            template = (
                f"has the {'highest' if high else 'lowest'} {english} {{n}} [across its {{m}}]",
                f"[的{{m}}]{chinese}{{n}}最{'高' if high else '低'}",
            )
            said = self.say(*template, n=self.noun(figure), m=self.member(entry.end, True))
        elif self.chinese:
            said = self.say("", "的{n}[数量]最{a}", n=self.noun(entry), a="多" if high else "少")
            said = self.having(entry, "最多的" if high else "最少的") if self.chance(0.4) else said
        else:
            amount = "the (most|most|largest number of)" if high else "the (fewest|least)"
            said = Verb.of(self.having(entry, self.say(amount, ""))).finite(False)
        who = sort.people and not clauses and self.chance(0.5)
        template = ("who {p}", "谁{p}") if who else ("(which|what|) {x} {p}", "哪个{x}{p}")
        text = self.say(*template, x=self.several(sort, clauses, False), p=said)
        return text, Top(meeting(sort, clauses), measure, high)

    def _commonest(self, sort: Sort) -> Asked:
        entry, group = self.entry(sort, TEXT, many=False), self.group(sort, (3, 1))
        english = "(which|what) {n} has the most {x}|[what is the] most common {n} (of|among) {x}"
        text = self.say(
            english, "哪个{n}的{x}最多|{x}最常见的{n}是什么", n=self.noun(entry), x=group.text
        )
        return text, Top(Group(group.plan, entry.path), Summary("count", over_group=True))

    def _pair(self, sort: Sort, entry: Entry) -> tuple[Things, dict[str, str]]:
        one = self.one_of(entry.values)
        other = self.one_of(entry.values.keys() - {one})
        return Things((one, other)), {"a": self.name(one, sort), "b": self.name(other, sort)}

    def _choose(self, sort: Sort) -> Asked:
        entry, high = self.entry(sort, NUMBER, DATE, THING), self.chance(0.65)
        pair, names = self._pair(sort, entry)
        measure = Summary("count", entry.path) if entry.type is THING else Attribute(entry.path)
        if entry.many != (entry.type is THING):
            raise Unsayable
        if entry.type is THING:
            said = self.having(entry, self.say(*(("more", "更多") if high else ("fewer", "更少"))))
        elif self.phrases(entry, "high" if high else "low") and self.chance(0.6):
            said = self.say("be {a}", "(更|比较|){a}", a=self.adjective(entry, high, 1))
        elif self.is_time(entry):
            when = ("later|more recently", "更晚|后") if high else ("first|earlier", "更早|先")
            said = self.one_of(self.phrases(entry, "verb")).replace("{}", self.say(*when))
        else:
            english, chinese = self.scale(high)
            said = self.say(
                f"have [the|a] {english} {{n}}", f"[的]{{n}}更{chinese}", n=self.noun(entry)
            )
        wh = ("who", "谁") if sort.people else ("which [one]", "哪个")
        if not self.chinese and self.chance(0.15):
            return Verb.of(said).inverted("{a} or {b}".format(**names)), Top(pair, measure, high)
        asking = wh[0] + " {p}"
        english = asking + "(,|:|) {a} or {b}|({a} (or|vs) {b}|(of|between) {a} and {b}), " + asking
        said = said if self.chinese else Verb.of(said).finite(False)
        text = self.say(english, f"{{a}}(和|跟|与){{b}}[，]{wh[1]}{{p}}", p=said, **names)
        return text, Top(pair, measure, high)

    def _difference(self, sort: Sort) -> Asked:
        entry = self.entry(sort, NUMBER, many=False)
        pair, names = self._pair(sort, entry)
        if self.phrases(entry, "high") and self.chance(0.5):
            template = "how much {w} is {a} than {b}", "{a}比{b}{w}多少"
            text = self.say(*template, w=self.adjective(entry, True, 1), **names)
        else:
            english = "[what is the] (difference in {n}|{n} (gap|difference)) between {a} and {b}"
            text = self.say(english, "{a}和{b}的{n}(相差|差)多少", n=self.noun(entry), **names)
        return text, Calculate("-", *(reduce(Follow, entry.path, Things((t,))) for t in pair.ids))

    def _yes_no(self, sort: Sort) -> Asked:
        if self.chance(0.12):
            group = self.group(sort, (0, 2, 3))
            template = "(are there|do we have) any {x}", "有没有{x}|有{x}吗"
            return self.say(*template, x=group.text), Exists(group.plan)
        member = self.one_of(sort.members)
        subject = self._named(sort, member) if self.chance(0.85) else self.subject(sort)
        clause = self.clause(sort, member if self.chance(0.5) else None)
        if clause.negated or re.search(r"\bno\b", clause.predicate):
            raise Unsayable
        plan = Exists(Where(subject.plan, clause.condition))
        if self.chinese:
            template = "{x}{p}吗|{x}(是不是|是否){p}|{x}{p}，对(吗|不对)"
            return self.say("", template, x=subject.text, p=clause.predicate).replace(
                "不是是", "不是"
            ), plan
        verb = Verb.of(f"be a {clause.head}" if clause.head else clause.predicate)
        if self.chance(0.12):
            template = "is it true that {x} {p}|{x} {p}, right|check (if|whether) {x} {p}"
            return self.say(template, "", x=subject.text, p=verb.finite(False)), plan
        return verb.inverted(subject.text, subject.plural), plan

    def _related(self, sort: Sort) -> Asked:
        """Yes or no on a link between two things of one sort, where only direction tells."""
        entry = self.one_of(e for e in sort.entries if e.end is sort)
        pair = [member := self.one_of(entry.values), int(self.value(entry, member))]
        self.random.shuffle(pair)
        name, other = (self.name(thing, None) for thing in pair)
        predicate = self.stated(entry, other)[0]
        condition = Compare(Attribute(entry.path), "=", Things((pair[1],)))
        text = self.say("", "{x}{p}吗|{x}是不是{p}", x=name, p=predicate).replace(
            "是不是是", "是不是"
        )
        text = text or Verb.of(predicate).inverted(name)
        return text, Exists(Where(Things((pair[0],)), condition))

    def _alike(self, sort: Sort) -> Asked:
        entry = self.entry(sort, THING, TEXT, NUMBER, many=False)
        pair, names = self._pair(sort, entry)
        english = "(do {a} and {b} (have|share)|are {a} and {b} in) the same {n}"
        chinese = "{a}和{b}(的{n}(一样|相同)吗|是同一个{n}吗|是不是同一个{n})"
        ours, theirs = (Things((thing,)) for thing in pair.ids)
        same = Compare(Attribute(entry.path), "=", reduce(Follow, entry.path, theirs))
        return self.say(english, chinese, n=self.noun(entry), **names), Exists(Where(ours, same))

    def _else(self, sort: Sort) -> Asked:
        """ "What else did the author of Emma write?" """
        entry = self.entry(sort, THING, TEXT)
        member, measure = self.one_of(entry.values), Attribute(entry.path)
        owner = self.say(
            "the {n} of {x}|{x}'s {n}", "{x}的{n}", n=self.noun(entry), x=self.name(member, sort)
        )
        nouns = self.member(sort, plural=True)
        wh = self.say("(what|which) [other] {n}|what else", "(哪些|什么)[其他|别的]{n}", n=nouns)
        if entry.mirror and self.phrases(entry.mirror, "verb") and self.chance(0.6):
            verb = self.one_of(self.phrases(entry.mirror, "verb"))
            if self.chinese:
                text = f"{owner}还{verb.replace('{}', wh)}"
            else:
                text = f"{wh} {Verb.of(verb.replace('{}', '')).inverted(owner)}"
        else:
            verb = self.one_of(self.phrases(entry, "verb")).replace("{}", owner)
            text = f"还有{wh}{verb}" if self.chinese else f"{wh} {Verb.of(verb).finite(True)}"
        theirs = reduce(Follow, entry.path, Things((member,)))
        return text, Where(meeting(sort, []), Compare(measure, "=", theirs))

    def _both(self, sort: Sort) -> Asked:
        entry = self.entry(sort, THING, TEXT, many=True, tag="verb")
        member = self.one_of(entry.values)
        (one, a), (other, b) = self._operand(entry, member), self._operand(entry, member)
        if one == other:
            raise Unsayable
        verb = self.one_of(self.phrases(entry, "verb"))
        said = verb.replace("{}", self.say("both {a} and {b}", "{a}和{b}", a=a, b=b))
        said = said if self.chinese else Verb.of(said).finite(True)
        text = self.say("(which|what) {x} {p}", "哪些{x}同时{p}", x=self.member(sort, True), p=said)
        return text, Where(Where(meeting(sort, []), one), other)

    def _when_last(self, sort: Sort) -> Asked:
        entry, high = self.entry(sort, DATE, many=False), self.chance(0.6)
        words = (
            ("(last|latest|most recent)", "(最近|最后)一次")
            if high
            else ("(first|earliest)", "(第一次|最早的)")
        )
        clauses = self.clauses(sort, (1, 4))
        nouns = self.several(sort, clauses, False, self.say(*words))
        if entry is not next(each for each in sort.entries if each.type is DATE):
            raise Unsayable
        plan = Top(meeting(sort, clauses), Attribute(entry.path), high)
        template = "when (was|is) {x}|date of {x}", "{x}是(什么时候|哪天)"
        return self.say(*template, x=self.the(nouns)), reduce(Follow, entry.path, plan)

    def _table(self, sort: Sort) -> Asked:
        types = TEXT, NUMBER, DATE, THING, BOOLEAN
        entries = [self.entry(sort, *types, many=False) for _ in range(2 + self.chance(0.25))]
        subject = self.subject(sort) if self.chance(0.5) else self.group(sort, (1, 3))
        *nouns, last = map(self.noun, entries)
        english = "(what are|show|give me|list|) [the] {a} and {b} (of|for) {x}"
        slots = {"a": ("、" if self.chinese else ", ").join(nouns), "b": last, "x": subject.text}
        text = self.say(english, "{x}的{a}和{b}[分别是什么|是多少]", **slots)
        return text, Tabulate(subject.plan, tuple(Attribute(entry.path) for entry in entries))

    def _per_group(self, sort: Sort) -> Asked:
        key, group = self.entry(sort, TEXT, many=False), self.group(sort, (3, 1))
        slots, measure = {"k": self.noun(key), "x": group.text}, Summary("count", over_group=True)
        template = (
            "(how many {x} [are there]|number of {x}|count [of] {x}) (per|by|in each|for each) {k}",
            "(每个|各){k}[各]有(多少|几个){x}|按{k}统计{x}的数量",
        )
        if self.chance(0.5):
            figure, function = self.entry(sort, NUMBER, many=False), self.one_of(_TOTALS)
            measure, slots["n"] = Summary(function, figure.path, None, True), self.noun(figure)
            english, chinese = _TOTALS[function]
            template = (
                f"{WHAT_IS} {english} {{n}} of {{x}} (per|by|in each|for each) {{k}}",
                f"(每个|各){{k}}的{{x}}{chinese}{{n}}[是多少]",
            )
        plan = Tabulate(Group(group.plan, key.path), (Attribute(), measure))
        return self.say(*template, **slots), plan

    def _sorted(self, sort: Sort) -> Asked:
        entry, group = self.entry(sort, NUMBER, DATE, many=False), self.group(sort, (2, 2))
        high = self.chance(0.5)
        order = ("descending|highest first|from high to low", "从高到低|降序|从大到小")
        order = order if high else ("ascending|lowest first|", "从低到高|升序|从小到大")
        template = (
            "(sort|rank|order|list) [the] {x} by {n} {o}",
            "[把]{x}按{n}{o}(排序|排列|排一下)",
        )
        text = self.say(*template, x=group.text, n=self.noun(entry), o=self.say(*order))
        return text, Top(group.plan, Attribute(entry.path), high, None)
