"""What a composed conversation has spoken of, and the words that point at it."""

import re
from dataclasses import dataclass

from askfacts.dialog.history import counted_by, referent, spine
from askfacts.dialog.intents import Move
from askfacts.dialog.likeness import Likeness
from askfacts.plans import (
    All,
    Combine,
    Executor,
    Follow,
    Plan,
    SetPlan,
    Things,
    Top,
    Where,
)
from askfacts.plans.trees import parts_of_type
from training.generated.clauses import THING
from training.generated.english import with_s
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
    about: Plan | str | None = None  # things, or a text value


class Talk(Questions):
    """One conversation, in one language."""

    def begin(self, likeness: Likeness) -> None:
        self.executor, self.likeness = Executor(self.store), likeness
        self.said: list[Said] = []
        self._theys: set[tuple[int, ...]] = set()  # single things that were called "they"
        self.topics: list[list[Topic]] = []  # for each turn, its answer first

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
        sets[1:1] = filter(None, [isinstance(said.plan, Top) and counted_by(said.plan)])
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

    def _pairs(self, topics: list[Topic]) -> list[Topic]:
        """The thing that was swapped out, with the one that took its place."""
        old, new = (
            [t for t in own if isinstance(t.plan, Things)] for own in (self.topics[-1], topics)
        )
        if not (len(old) == len(new) == 1 and old[0].sort is new[0].sort):
            return []
        members = (*old[0].members, *new[0].members)
        return [Topic(Things(members), old[0].sort, members)] * (len(set(members)) == 2)

    def _is_row(self, sort: Sort) -> bool:
        return self.schema.kinds[sort.kind].mediator

    def _recent(self, single: bool) -> Topic:
        """Mostly of the last turn, and its answer rather than its subject."""
        options, weights = [], []
        for age, topics in enumerate(reversed(self.topics[-4:])):
            fitting = [topic for topic in topics if (len(topic.members) == 1) == single]
            # A whole kind is seldom pointed at, unless it was listed.
            fitting = [t for t in fitting if not isinstance(t.plan, All) or self.chance(0.3)]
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

    def _last(self) -> Plan:
        return self.one_of(said.plan for said in self.said[-1:] if said.plan)

    def _pool(self) -> Topic:
        chain = list(spine(self._last()))
        return self.one_of(
            [t for t in self.topics[-1] if len(t.members) > 1 and t.plan in chain][:1]
        )

    def _pointing(self, text: str, topic: Topic) -> str:
        """Fill the gap with a pronoun, with "that" and a noun, or with nothing."""
        plural = len(topic.members) > 1
        noun = self.noun(topic.noun) if topic.noun and self.chance(0.3) else self.member(topic.sort)
        noun = "person" if topic.sort.people and not self.chinese and self.chance(0.2) else noun
        way = self.random.choices(
            ["pronoun", "noun", "nothing"], [6, 2, 3.5 if self.chinese else 1]
        )[0]
        # Left unsaid, the subject is the last one, and not an answer of the same sort.
        rivals = [t for t in self.topics[-1] if t.sort is topic.sort and t.members != topic.members]
        if way == "nothing" and (plural or isinstance(topic.plan, Things) or not rivals):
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
                "she"
                if self.likeness.gender(referent(topic.plan, self.executor))
                + self.random.gauss(0, 0.2)
                > 0
                else "he"
            )
        if not plural and not self.chinese:
            share = 0.2 if topic.sort.people else 0.3 * bool(topic.noun)
            if self.chance(0.9 if topic.members in self._theys else share):
                self._theys.add(topic.members)
                person = "they"  # of a firm, a band, or someone not known
            elif re.search(f"(in|at|to|from) {GAP}", text) and person == "it" and self.chance(0.5):
                return re.sub(f"(?:(?:in|at|to) |(from )){GAP}", r"\1there", text).replace(
                    GAP, "it"
                )
            elif person == "it" and f"{GAP}'s" not in text and self.chance(0.15):
                return text.replace(GAP, self.say("that|that one|this one", ""))
        subject, object_, possessive, chinese = _PRONOUNS["they" if plural else person]
        if self.chinese:
            return text.replace(GAP, self.say("", chinese))
        text = re.sub(rf"{GAP}'s|^{GAP}(?= )", possessive, text)
        return re.sub(_SUBJECT, subject, text).replace(GAP, object_)
