"""Conversations composed from phrasebooks: each turn with its plan, its move and its focus."""

from dataclasses import replace
from functools import reduce

from askfacts.dialog.history import spine
from askfacts.dialog.intents import Move
from askfacts.plans import (
    All,
    Attribute,
    Combine,
    Compare,
    Exists,
    Follow,
    Plan,
    Things,
    Top,
    Total,
    Where,
)
from askfacts.plans.trees import parts_of_type
from training.dialog.edits import Edits
from training.dialog.talk import GAP, Said, Topic
from training.generated.clauses import DATE, NUMBER, TEXT, THING
from training.generated.english import Verb
from training.generated.nouns import Phrase
from training.generated.phrasebook import Entry
from training.generated.voice import Unsayable


class Composer(Edits):
    def next_turn(self) -> Said:
        self.spoken, self.depth = set(), 0
        ways = {self._fresh: 4.0}
        if self.said:
            ways |= {self._about_one: 11, self._about_set: 9, self._swap: 4.5, self._narrow: 4}
            ways |= {self._turn: 5, self._size: 2, self._which: 2, self._measure: 5}
            ways |= {self._about_value: 3, self._others: 1, self._place: 1, self._lacking: 0.4}
            ways |= {self._another: 2, self._margin: 4, self._same_subject: 2.5, self._earlier: 1.5}
            ways |= {self._terse: 1}
        said = self.any_way(ways)
        topics = self._topics_of(said)
        if said.move is Move.SWAP:
            topics += self._pairs(topics)
        self.said.append(said)
        self.topics.append(topics)
        return said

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
            text, plan = self.any_way(
                ways | {self._count_links: 1.5, self._choose: 0.5, self._most: 1.5}, sort
            )
        if self.said and self.chance(0.06):
            entry = self.entry(sort, THING, TEXT, NUMBER, DATE)
            subject = self._named(sort, self.one_of(entry.values))
            template = "(and|what about|how about) (the {n} of {x}|{x}'s {n})", "[那]{x}的{n}呢"
            text = self.say(*template, n=self.noun(entry), x=subject.text)
            plan = reduce(Follow, entry.path, subject.plan)
        elif self.said and self.chance(0.14):
            text = self.say("(and|now|ok,|also,|and) {x}", "(那|那么|对了，|另外，){x}", x=text)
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

    def _same_subject(self) -> Said:
        """ "Who is Ann's father?", then "and mother?"."""
        start = list(spine(self._last()))[-1]
        topic = self.one_of(t for t in self.topics[-1] if t.plan == start and len(t.members) == 1)
        self.spoken = {e for e in topic.sort.entries if self._was_asked(e, topic)}
        entry = self.entry(topic.sort, THING, TEXT, NUMBER, DATE)
        text = self.say(
            "(and|and|what about|how about|) [the] {n}", "[那]{n}呢", n=self.noun(entry)
        )
        return Said(text, reduce(Follow, entry.path, start), Move.ABOUT, start)

    def _terse(self) -> Said:
        """ "When was that?", "where is it?"."""
        topic = self._recent(single=True)
        entry = self.entry(topic.sort, DATE, TEXT, THING, many=False)
        if entry.type is DATE:
            template = "[and] when|when was §", "[§是]什么时候"
        elif any(verb.endswith(" in {}") for verb in entry.words["verb"]):
            template = "[and] where|where is §|where is §", "[§]在哪[里|儿]"
        elif any(verb.endswith(" by {}") for verb in entry.words["verb"]):
            template = "who is § by|by whom", "[§]是谁的"
        else:
            raise Unsayable
        start = Things(topic.members)
        text = self._pointing(self.say(*template), topic)
        return Said(text, reduce(Follow, entry.path, start), Move.ABOUT, start)

    def _earlier(self) -> Said:
        """Back to a thing of some turns ago, by its noun."""
        latest = {
            t.sort: t for topics in self.topics[-5:] for t in topics[::-1] if len(t.members) == 1
        }
        topic = self.one_of(t for t in latest.values() if t not in self.topics[-1])
        noun = self.say("(that|that|the) {n}", "(那个|这个){n}", n=self.member(topic.sort))
        subject = Phrase(Things(topic.members), noun)
        text, plan = self._value_of(subject, self.entry(topic.sort, THING, TEXT, NUMBER, DATE))
        return Said(text, plan, Move.ABOUT, subject.plan)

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
        if len(topic.members) == 2 and self.chance(0.4):
            those = self.say("the two|those two", "这两个|两者|他们俩")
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
            if not self.chinese and self.chance(0.1):
                text = self.say("also {q}|{q} (too|as well)", "", q=text)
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
        known = []
        for plan in (said.plan for said in self.said[-2:] if said.plan):
            if isinstance(plan, Follow) and len(values := self.executor.run(plan).members) == 1:
                known += [((plan.step,), values[0])] * 3 * (plan is self.said[-1].plan)
            tests = parts_of_type(plan, Compare)
            known += [
                (t.measure.path, t.operand) for t in tests if isinstance(t.measure, Attribute)
            ]
        path, value = self.one_of(pair for pair in known if isinstance(pair[1], str))
        entry = self.one_of(
            e for s in self.sorts for e in s.entries if e.path == path and e.type is TEXT
        )
        filler = self.say("(that|this) {n}", "(这个|该){n}", n=self.noun(entry))
        if self.likeness.personal_name(value) > 0.7:
            filler = self.say("him|her|that person", "他")
        verb = self.one_of(self.phrases(entry, "verb"))
        said = verb.replace("in {}", "there") if self.chance(0.6) else verb
        said = said.replace("{}", filler)
        said = said if self.chinese else Verb.of(said).finite(True)
        plan: Plan = Where(All(entry.owner.kind), Compare(Attribute(entry.path), "=", value))
        counts, nouns = self.chance(0.5), self.member(entry.owner, True)
        template = (
            ("how many {x} {p}", "有多少{x}{p}") if counts else ("which {x} {p}", "哪些{x}{p}")
        )
        text = self.say(*template, x=nouns, p=said)
        return Said(text, Total("count", plan) if counts else plan, Move.ABOUT, value)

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

    def _another(self) -> Said:
        """ "Which is cheaper?", then "and the price of the other one?"."""
        first, *rest = self.one_of(topics for topics in self.topics[-1:] if topics)
        pair = self.one_of(
            t for t in rest if len(t.members) == 2 and set(first.members) < set(t.members)
        )
        other = Things(tuple(set(pair.members) - set(first.members)))
        subject = Phrase(other, self.say("the other [one]", "另一个|另外一个"))
        text, plan = self._value_of(subject, self.entry(pair.sort, THING, TEXT, NUMBER, DATE))
        return Said(text, plan, Move.ABOUT, other)

    def _lacking(self) -> Said:
        """Something that the memory does not hold, about the thing in focus."""
        topic = self._recent(single=True)
        noun = self.say("mascot|blood group|motto|wingspan|lucky number", "吉祥物|血型|座右铭|星座")
        text = self.say("what is §'s {n}", "§的{n}是什么", n=noun)
        return Said(self._pointing(text, topic), None, Move.ABOUT, Things(topic.members))
