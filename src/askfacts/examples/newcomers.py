"""Facts added after learning, perhaps as free text: tie them to what is known, with no training."""

import math
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from askfacts.examples.frames import Filler, sort_of
from askfacts.examples.inputs import Floats
from askfacts.examples.model import Scorer
from askfacts.examples.shapes import step_of, step_symbol
from askfacts.facts import Step, ThingId, ValueType
from askfacts.index import keys_of
from askfacts.plans.results import thing_ids
from askfacts.store import FactReader

_SAMPLE = 200  # facts of a new relation that are looked at
_MOST_PLACED = 2000  # new steps; the rarer ones past this are known by their words alone
_MOST_TWINS = 20
_SAME_ROLE, _SAME_WORDS = 0.7, 0.6


class Newcomers:
    """The steps that the memory did not have when it learned."""

    def __init__(self, store: FactReader, scorer: Scorer) -> None:
        self._store, self._uses, self._schema = store, scorer.model.uses, store.schema()
        symbols = (symbol for symbol in scorer.catalogue.symbols if symbol not in self._uses)
        self.steps = {step for step in map(step_of, symbols) if step}
        # For each new step, how much it resembles each known one, from 0 to 1.
        self.kin: dict[Step, dict[Step, float]] = {}
        self.same: dict[Step, Step] = {}  # where both its facts and its words point to one
        self._catalogue = scorer.catalogue
        commonest = sorted(self.steps, key=lambda s: (-self._schema.relations[s.relation].count, s))
        for step in commonest[:_MOST_PLACED]:
            self.kin[step] = kin = self._kin_of(step)
            for known, share in kin.items():
                if share > _SAME_ROLE and self._likeness(step, known) > _SAME_WORDS:
                    self.same[step] = known
        self._lend(scorer)

    def rival(self, known: Step, things: Collection[ThingId]) -> bool:
        """Whether new facts about these things may state more of what the known step gives."""
        steps = self.steps.intersection(self._store.steps(things)) if self.steps else ()
        return any(self.kin.get(step, {}).get(known, 0) > 0.5 for step in steps)

    def twins(self, filler: Filler) -> Iterator[Filler]:
        """The same span, as the things that share a name or alias with those it names.

        One side must be known only from new facts: "Obama" in a line of text, and the thing that
        has that alias.
        """
        if not self.steps or len(filler.things) != 1:
            return
        (own,) = filler.things
        texts = [self._store.things([own])[own].name]
        texts += [f.object for f in self._store.about(own, 8) if isinstance(f.object, str)]
        filed = self._store.lookup(
            {key for text in texts for key in keys_of(text)[:1]}, _MOST_TWINS
        )
        groups = ({name.thing for name in names} for names in filed.values())
        others = thing_ids({thing for group in groups if own in group for thing in group} - {own})
        for number, thing in sorted(self._store.things(others).items()):
            if self._is_new(own) or self._is_new(number):
                yield filler._replace(
                    things=(number,), sort=sort_of(thing.kinds[0], self._schema), mention=None
                )

    def _is_new(self, thing: ThingId) -> bool:
        return self.steps.issuperset(self._store.steps([thing]))

    def _kin_of(self, step: Step) -> dict[Step, float]:
        """A relation is represented by its neighbours: "was shot by" leads to known directors."""
        pairs = self._store.follow(None, Step(step.relation), _SAMPLE)
        subjects, objects = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        type_ = self._schema.relations[step.relation].type
        sides = [(subjects, False), (objects, True)][: 1 + (type_ is ValueType.THING)]
        votes: Counter[Step] = Counter()
        for nodes, turned in sides:
            things = set(thing_ids(nodes))
            for other, count in self._store.steps(things).items():
                if self._uses.get(step_symbol(other)):
                    votes[other.reverse() if turned else other] += count / len(things)  # type: ignore[assignment]
        votes = Counter({s: n for s, n in votes.items() if self._schema.type_after(s) is type_})
        if type_ is not ValueType.THING:
            for other in self._alike_values(type_):
                sample = objects[:20]
                shared = [v for v in sample if self._store.follow([v], other.reverse(), 1)]
                votes[other] += len(shared) / max(len(sample), 1)  # type: ignore[assignment]
        roles = {s.reverse() if step.inverse else s: n**2 for s, n in sorted(votes.items()) if n}
        evidence = sum(roles.values()) / (sum(roles.values()) + 0.01)
        # Many directors write too, so the labels' meanings help to choose between such roles.
        odds = {s: role * math.exp(4 * self._likeness(step, s)) for s, role in roles.items()}
        return {s: evidence * each / sum(odds.values()) for s, each in odds.items()}

    def _likeness(self, one: Step, other: Step) -> float:
        symbols = (step_symbol(Step(step.relation)) for step in (one, other))
        left, right = self._catalogue.arrays.vectors[list(self._catalogue.numbers(symbols))]
        return float(left @ right)

    def _alike_values(self, type_: ValueType) -> list[Step]:
        steps = (Step(key) for key, r in self._schema.relations.items() if r.type is type_)
        used = sorted(steps, key=lambda step: -self._uses.get(step_symbol(step), 0))
        return [step for step in used[:8] if self._uses.get(step_symbol(step))]

    def _lend(self, scorer: Scorer) -> None:
        """Move each new step's vector and prior toward those of the known steps it resembles."""
        number = scorer.catalogue.number
        for step, kin in self.kin.items():
            known = {number[s]: n for k, n in kin.items() if (s := step_symbol(k)) in number}
            shares: Floats = np.array(list(known.values()), np.float32) * 0.8
            at = number[step_symbol(step)]
            for table in (scorer.symbols, scorer.priors):
                table[at] = (1 - shares.sum()) * table[at] + shares @ table[list(known)]
