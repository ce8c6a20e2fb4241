"""Noun phrases for one thing or many, with the plans that find them."""

from dataclasses import dataclass
from functools import reduce

from askfacts.facts import UNTYPED, ThingId
from askfacts.plans.algebra import All, Attribute, Compare, Follow, Not, SetPlan, Things, Top, Where
from training.generated.clauses import DATE, NUMBER, TEXT, THING, Clause, Clauses
from training.generated.english import Verb, with_s
from training.generated.phrasebook import Entry, Sort
from training.generated.voice import Unsayable


@dataclass(frozen=True)
class Phrase:
    plan: SetPlan
    text: str
    plural: bool = False


class Nouns(Clauses):
    depth = 0  # of phrases inside phrases, so far in this question

    def clauses(self, sort: Sort, weights: tuple[float, ...]) -> list[Clause]:
        """Conditions that one member may meet. `weights` are for none, one, two and so on."""
        member = self.one_of(sort.members)
        count = self.random.choices(range(len(weights)), weights)[0]
        found = []
        for i in range(count):
            if i == 0 and self.depth < 2 and self.chance(0.14):
                found.append(self._nested(sort))
            else:
                found.append(self.clause(sort, member, simple=i == 0 and self.chance(0.45)))
        self.random.shuffle(found)
        return found

    def selection(self, sort: Sort, weights: tuple[float, ...]) -> list[Clause]:
        """Clauses that pick out the sort's members even where those have no kind."""
        found = self.clauses(sort, weights)
        if sort.kind == UNTYPED and all(isinstance(each.condition, Not) for each in found):
            raise Unsayable
        return found

    def several(
        self, sort: Sort, clauses: list[Clause], plural: bool = True, first: str = ""
    ) -> str:
        """The noun with every clause attached. `first` is an adjective that leads them."""
        noun, before, after, headed = self.member(sort, plural), [], [], False
        for clause in clauses:
            if clause.head and not headed and self.chance(0.6):
                noun, headed = with_s(clause.head) if plural else clause.head, True
            elif clause.before and not before and self.chance(0.55):
                before.append(clause.before)
            else:
                after.append(self._relative(clause, sort, plural))
        if self.chinese:
            joined = (
                self.say("", "{a}(且|、|并且|的|而且){b}", a=after[0], b=after[-1]) if after else ""
            )
            inner = {0: "", 1: "".join(after)}.get(len(after), "、".join([*after[1:-1], joined]))
            if first and (inner or before) and self.chance(0.5):
                return f"{inner}{'的' * bool(inner)}{''.join(before)}{noun}(里|中){first}".replace(
                    "(里|中)", self.say("", "里|中|里面")
                )
            return f"{inner}{'的' * bool(inner)}{''.join(before)}{first}{noun}"
        after.sort(key=lambda text: text.startswith(("that ", "which ", "who ")))
        lead = [*before, first] if before and before[0].endswith("'s") else [first, *before]
        return " ".join([*lead, noun, self.say(" | |and", "").center(5).join(after)])

    def predicate(self, clause: Clause, plural: bool) -> str:
        if self.chinese:
            negation = self.say("", "不|不是|没有|没") if clause.negated else ""
            return negation + clause.predicate
        verb = Verb.of(clause.predicate)
        return verb.negative(plural, self.chance(0.6)) if clause.negated else verb.finite(plural)

    def group(self, sort: Sort, weights: tuple[float, ...]) -> Phrase:
        clauses = self.clauses(sort, weights)
        return Phrase(meeting(sort, clauses), self.several(sort, clauses), plural=True)

    def subject(self, sort: Sort, wanted: Entry | None = None) -> Phrase:
        """One thing, by its name or by a description. It has a value for the entry wanted."""
        member = self.one_of(wanted.values if wanted else sort.members)
        ways = {self._named: 10.0, self._coded: 1.5}
        if self.depth < 2:
            ways |= {
                self._owned: 2.5,
                self._described: 2.5,
                self._winner: 1.2,
                self._qualified: 0.4,
            }
        return self.any_way(ways, sort, member)

    def extreme(self, sort: Sort, clauses: list[Clause], k: int = 1) -> Phrase:
        """ "Cheapest hotel in Rome", with no article."""
        entry, high = self.entry(sort, NUMBER, DATE, many=False), self.chance(0.6)
        plan = Top(meeting(sort, clauses), Attribute(entry.path), high, k)
        count = self.say("{k}", "{k}个", k=self.numeral(k)) if k > 1 else ""
        if self.phrases(entry, "high" if high else "low") and self.chance(0.7):
            word = self.adjective(entry, high, 2)
            first = self.say("{k} {a}", "最{a}的{k}", k=count, a=word)
            return Phrase(plan, self.several(sort, clauses, k > 1, first), k > 1)
        utmost = self.utmost(entry, high)
        if self.chinese:
            return Phrase(plan, self.several(sort, clauses, first=f"{utmost}的{count}"), k > 1)
        return Phrase(
            plan, f"{count} {self.several(sort, clauses, k > 1)} with the {utmost}", k > 1
        )

    def utmost(self, entry: Entry, high: bool) -> str:
        if self.is_time(entry):
            words = ("(latest|most recent)", "最(晚|近|新)") if high else ("earliest", "最早")
        elif high:
            words = "(highest|highest|largest|biggest|greatest|most|top|max)", "最(高|大|多)"
        else:
            words = "(lowest|lowest|smallest|least|minimum)", "最(低|小|少)"
        return self.say(words[0] + " {n}", "{n}" + words[1], n=self.noun(entry))

    def the(self, text: str) -> str:
        return text if self.chinese or "'s " in text else f"the {text}"

    def _relative(self, clause: Clause, sort: Sort, plural: bool) -> str:
        if self.chinese:
            return self.predicate(clause, plural)
        if clause.after and self.chance(0.7):
            return clause.after
        verb = Verb.of(clause.predicate)
        if self.chance(0.65 if verb.base in ("be", "have") else 0.2 * (not verb.past)):
            reduced = verb.reduced()
            return f"not {reduced}".replace("not with", "without") if clause.negated else reduced
        link = self.say("who|who|that" if sort.people else "that|that|which", "")
        return f"{link} {self.predicate(clause, plural)}"

    def _nested(self, sort: Sort) -> Clause:
        entry = self.entry(sort, THING)
        if entry.end is None:
            raise Unsayable
        self.depth += 1
        if self.chance(0.5):
            inner = self.group(entry.end, (0, 1))
        else:
            ways = {self._owned: 2.0, self._described: 2, self._winner: 0.7}
            inner = self.any_way(ways, entry.end, int(self.value(entry)))
        condition = Compare(Attribute(entry.path), "=", inner.plan)
        return Clause(condition, self.stated(entry, inner.text)[0])

    def _named(self, sort: Sort, member: ThingId) -> Phrase:
        return Phrase(Things((member,)), self.name(member, sort))

    def _coded(self, sort: Sort, member: ThingId) -> Phrase:
        """By a short value that no other member has, used as if it were the name."""
        entry = self.entry(sort, TEXT, many=False)
        value = str(self.value(entry, member))
        distinct = len({own[0] for own in entry.values.values()}) == len(entry.values) > 3
        if not distinct or len(value) > 10 or (value.istitle() and len(value) > 3):
            raise Unsayable
        return Phrase(Where(All(sort.kind), Compare(Attribute(entry.path), "=", value)), value)

    def _owned(self, sort: Sort, member: ThingId) -> Phrase:
        entry = self.one_of(
            e for s in self.sorts for e in s.entries if e.end is sort and e not in self.spoken
        )
        if entry.owner is not entry.end or self.chance(0.6):
            self.spoken |= {entry, entry.mirror}
        self.depth += 1
        noun, owner = self.noun(entry), self.subject(entry.owner, entry)
        noun = with_s(noun) if entry.many else noun
        english = "the {n} of {x}" + "|{x}'s {n}" * (len(owner.text.split()) < 5)
        text = self.say(english, "{x}的{n}", n=noun, x=owner.text)
        return Phrase(reduce(Follow, entry.path, owner.plan), text, entry.many)

    def _described(self, sort: Sort, member: ThingId) -> Phrase:
        self.depth += 1
        count = 2 if self.schema.kinds[sort.kind].mediator else 1 + self.chance(0.1)
        clauses = [self.clause(sort, member, simple=True) for _ in range(count)]
        return Phrase(meeting(sort, clauses), self.the(self.several(sort, clauses, plural=False)))

    def _winner(self, sort: Sort, member: ThingId) -> Phrase:
        self.depth += 2
        best = self.extreme(sort, self.clauses(sort, (1, 0.7)))
        return Phrase(best.plan, self.the(best.text))

    def _qualified(self, sort: Sort, member: ThingId) -> Phrase:
        """A name with something to tell it from namesakes."""
        clause, name = self.clause(sort, member, simple=True), self.name(member, None)
        said = f"{clause.before} {name}" if clause.before else None
        relative = self._relative(clause, sort, False)
        text = said or self.say("{x} {r}", "{r}的{x}", x=name, r=relative)
        return Phrase(Where(Things((member,)), clause.condition), text)


def meeting(sort: Sort, clauses: list[Clause]) -> SetPlan:
    return reduce(Where, [clause.condition for clause in clauses], All(sort.kind))
