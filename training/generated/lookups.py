"""Questions that ask for a value of a thing, in each way that English and Chinese have."""

from functools import reduce

from askfacts.plans.algebra import (
    Follow,
    Has,
    Plan,
)
from training.generated.clauses import DATE, NUMBER, TEXT, THING, Clause
from training.generated.english import Verb, with_s
from training.generated.nouns import Nouns, Phrase
from training.generated.phrasebook import Entry, Sort
from training.generated.voice import Unsayable

Asked = tuple[str, Plan]
WHAT_IS = "(what is|what's|what's|what was|tell me|give me|show [me]|find|I need|)"
LIST = "(list [all] [the]|show [me] [all] [the]|name the|find|give me the|what are the|all|||)"


class Lookups(Nouns):
    def _lookup(self, sort: Sort) -> Asked:
        entry = self.entry(sort, THING, TEXT, NUMBER, DATE)
        return self._value_of(self.subject(sort, entry), entry)

    def _chain(self, sort: Sort) -> Asked:
        """Two or three steps from a named thing, which may turn back the way they came."""
        entry = self.entry(sort, THING)
        start = phrase = self._named(sort, self.one_of(entry.values))
        phrase = self._beyond(phrase, entry)
        if entry.end and entry.mirror and self.chance(0.35):
            phrase = self._and_back(start, phrase, entry, entry.mirror)
            entry = entry.mirror
        elif entry.end is sort and self.chance(0.4):
            return self._value_of(phrase, entry)
        elif entry.end and self.chance(0.25):
            entry = self.entry(entry.end, THING)
            phrase = self._beyond(phrase, entry)
        if entry.end is None:
            raise Unsayable
        if self.chance(0.3):
            self.spoken.clear()
        return self._value_of(phrase, self.entry(entry.end, THING, TEXT, NUMBER, DATE))

    def _beyond(self, phrase: Phrase, entry: Entry) -> Phrase:
        plural = entry.many or phrase.plural
        if entry.end and entry.mirror and self.phrases(entry.mirror, "verb") and self.chance(0.6):
            verb = self.one_of(self.phrases(entry.mirror, "verb")).replace("{}", phrase.text)
            text = self.the(self.several(entry.end, [Clause(Has(()), verb)], plural))
        else:
            noun = with_s(self.noun(entry)) if plural else self.noun(entry)
            english = "the {n} (of|of|for) {x}" + "|{x}'s {n}|{x} {n}" * (" of " not in phrase.text)
            text = self.say(english, "{x}的{n}", n=noun, x=phrase.text)
        return Phrase(reduce(Follow, entry.path, phrase.plan), text, plural)

    def _and_back(self, start: Phrase, middle: Phrase, entry: Entry, mirror: Entry) -> Phrase:
        returned = self._beyond(middle, mirror)
        if self.chance(0.4):
            return returned
        noun = self.noun(entry)
        slots = {"s": self.member(entry.owner, plural=True), "n": noun, "x": start.text}
        english = (
            "(that|which) share [a|the same] {n} with {x}|(with|that have) the same {n} as {x}"
        )
        if verbs := self.phrases(mirror, "verb"):
            verb = self.one_of(verbs).replace("{}", start.text)
            slots["v"] = verb if self.chinese else Verb.of(verb).finite(entry.many)
            english += "|whose {n} also {v}"
        slots["n"] = with_s(noun) if entry.many else noun
        text = self.say(
            f"[the|other] {{s}} ({english})", "(和|与|跟){x}{n}(相同|一样)的{s}", **slots
        )
        return Phrase(returned.plan, text, plural=True)

    def _values(self, sort: Sort) -> Asked:
        entry, group = self.entry(sort, THING, TEXT, NUMBER, DATE), self.group(sort, (0, 3, 1))
        text = self.the(group.text) if self.chance(0.6) else group.text
        return self._value_of(Phrase(group.plan, text, plural=True), entry)

    def _value_of(self, subject: Phrase, entry: Entry) -> Asked:
        ways = {self._by_noun: 4.0, self._by_verb: 4, self._by_idiom: 3, self._by_adjective: 1.5}
        ways |= {self._by_mirror: 3, self._by_role: 2.5 if entry.end is entry.owner else 0.7}
        return self.any_way(ways, subject, entry), reduce(Follow, entry.path, subject.plan)

    def _by_noun(self, subject: Phrase, entry: Entry) -> str:
        noun, plural = self.noun(entry), entry.many or subject.plural
        person = bool(entry.end and entry.end.people)
        lead = ("who are" if plural else "(who is|who's|who was)") if person else WHAT_IS
        lead = LIST.replace("the", "") if plural and not person else lead
        forms = [f"{lead} the {{n}} (of|of|of|for) {{x}}", "{n} (of|for) {x}"]
        if len(subject.text.split()) < 5:
            forms += [f"{lead} {{x}}'s {{n}}", "{x} {n}|{x} {n}|{n} {x}"]
        if not person:
            forms.append("(what|which) {n} (does {x} have|is {x} [in])")
        ending = "(有哪些|都有什么|是哪些)" if plural else "(是什么|是哪个|是啥|是)"
        ending = "(是谁|是哪位|叫什么|有谁)" if person else ending
        ending = {NUMBER: "(是多少|有多少|多少)", DATE: "是(什么时候|哪天)"}.get(entry.type, ending)
        chinese = f"{{x}}的{{n}}{ending}|{{x}}的{{n}}{ending}|[查一下|告诉我]{{x}}[的]{{n}}"
        noun = with_s(noun) if plural else noun
        return self.say("|".join(forms), chinese, n=noun, x=subject.text)

    def _by_verb(self, subject: Phrase, entry: Entry) -> str:
        verb = self.one_of(self.phrases(entry, "verb"))
        wh = self._question_word(entry)
        if self.chinese:
            return subject.text + verb.replace("{}", wh)
        front, _, back = verb.partition("{}")
        if entry.type is NUMBER and back.strip() and not self.is_time(entry):
            wh, back = f"how many {back.strip()}".replace("many of ", "much "), ""
        elif entry.type in (TEXT, THING) and front.endswith((" in ", " at ")) and self.chance(0.4):
            wh, front = "where", front[:-3]
        if self.chance(0.1):
            return f"{subject.text} {Verb.of(f'{front}{wh}{back}').finite(subject.plural)}"
        return f"{wh} {Verb.of(front + back).inverted(subject.text, subject.plural)}"

    def _question_word(self, entry: Entry) -> str:
        if self.is_time(entry):
            year = entry.type is NUMBER
            return self.say(
                "when" + "|[in] (what|which) year" * year, "什么时候|何时" + "|哪一年|哪年" * year
            )
        if entry.type is NUMBER:
            return self.say("how much|what", "多少")
        if entry.end and entry.end.people and self.chance(0.7):
            return self.say("who", "谁|谁|哪些人|什么人")
        if self.chance(0.3):
            return self.say("what", "什么")
        noun = self.member(entry.end) if entry.end else self.noun(entry)
        if entry.many:
            return self.say("(which|what) {n}", "(哪些|哪几个|什么){n}", n=with_s(noun))
        return self.say("(which|what) {n}", "(哪个|哪一个|什么){n}", n=noun)

    def _by_mirror(self, subject: Phrase, entry: Entry) -> str:
        if entry.mirror is None:
            raise Unsayable
        verb = self.one_of(self.phrases(entry.mirror, "verb")).replace("{}", subject.text)
        wh = self._question_word(entry)
        if self.chinese:
            return wh + verb
        return f"{wh} {Verb.of(verb).finite(entry.many and ' ' in wh)}"

    def _by_role(self, subject: Phrase, entry: Entry) -> str:
        if entry.mirror is None:
            raise Unsayable
        slots = {"n": self.noun(entry.mirror), "x": subject.text, "w": self._question_word(entry)}
        english = "whose {n} is {x}|{w} is {x} (the|a) {n} of|{x} is (the|a) {n} of {w}"
        return self.say(
            english + "|{w} has {x} as [a|their] {n}", "{x}是{w}的{n}|{w}的{n}是{x}", **slots
        )

    def _closure(self, sort: Sort) -> Asked:
        """Everything above or below a thing in a hierarchy."""
        entry = self.one_of(e for e in sort.entries if e.end is sort and len(e.path) == 1)
        start = self._named(sort, self.one_of(entry.values))
        plan = Follow(start.plan, entry.path[0], transitive=True)
        text = self._value_of(Phrase(start.plan, start.text), entry)[0]
        english = "{q}[,] (directly or indirectly|at any level|all the way (up|down)|at any depth)"
        chinese = "{q}，(直接和间接的都算|包括间接的|所有层级)|(直接或间接|各级都算)，{q}"
        return self.say(english, chinese, q=text), plan

    def _by_idiom(self, subject: Phrase, entry: Entry) -> str:
        return self.one_of(self.phrases(entry, "ask")).replace("{}", subject.text)

    def _by_adjective(self, subject: Phrase, entry: Entry) -> str:
        if entry.type is not NUMBER or self.is_time(entry):
            raise Unsayable
        word = self.adjective(entry, True, 0)
        return self.say("how {a} is {x}", "{x}[有]多{a}", a=word, x=subject.text)
