"""Why a predicate's objects were read as they were, and how many changes that can take.

A predicate with a clear majority on one side keeps only the two counts. Any other keeps a tally of
its objects, which a patch types again with the code that typed them first.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from askfacts.facts import ValueType
from askfacts.formats.content import Literal, Scalar
from askfacts.ingest.cells import Typed, is_wording
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.objects import PROSE, declared_type
from askfacts.ingest.vocabulary import (
    NAMES_TRIED,
    NAMING_ROLES,
    Predicate,
    is_opaque,
    language_rank,
    spoken,
    text_in,
)
from askfacts.ingest.words import mentions

_CLEAR = 100  # the lead that makes a tally not worth keeping


class Rule(StrEnum):
    """What `Ruling.good` and `Ruling.bad` count."""

    DECLARED = "declared"  # nothing: the mapping or a role says that the objects are things
    RDF = "rdf"  # triples whose object is a node, and the others
    SUBJECTS = "subjects"  # distinct objects that are subjects too and not numbers, and the others
    NUMBERED = "numbered"  # the same, but numbers are good
    WORDING = "wording"  # triples whose object can only be a name, and the others
    NAMING = "naming"  # all triples of a naming predicate, and those which may not be text
    TALLY = "tally"  # nothing: see `Ruling.tally`


@dataclass
class Ruling:
    label: str
    rdf: bool = False
    fixed: bool = False  # a change to its triples can reach further than its own facts
    rule: str = Rule.TALLY
    good: int = 0  # at least
    bad: int = 0  # at most
    # [object, triples, whether its text is a subject]. A `Literal` is stored as a list.
    tally: list[list[Any]] = field(default_factory=list)

    def count(self, node: Scalar, is_subject: bool, change: int) -> None:
        """Take account of triples that come, or if `change` is negative go."""
        text = text_in(node)
        match self.rule:
            case Rule.SUBJECTS | Rule.NUMBERED:
                if change < 0:  # it may have been the last with this object
                    self.good -= 1
                elif not is_subject or (self.rule == Rule.SUBJECTS and text.isdecimal()):
                    self.bad += 1
            case Rule.NAMING:
                # When one goes, another takes its place among the first.
                unseen = change < 0 and self.good > NAMES_TRIED
                self.bad += abs(change) * (unseen or (change > 0 and is_opaque(text)))
                self.good += change
            case Rule.RDF | Rule.WORDING:
                is_good = isinstance(node, str) if self.rule == Rule.RDF else _is_name(text)
                self.good += change * is_good
                self.bad += change * (not is_good)
            case Rule.TALLY:
                same = (e for e in self.tally if e[0] == node and type(e[0]) is type(node))
                if (entry := next(same, None)) is None:
                    self.tally.append(entry := [node, 0, is_subject])
                entry[1] += change
                if not entry[1]:
                    self.tally = [other for other in self.tally if other is not entry]

    def lose_subject(self, text: str) -> None:
        """One of its objects is a subject no longer."""
        if self.rule in (Rule.SUBJECTS, Rule.NUMBERED):
            self.good, self.bad = self.good - 1, self.bad + 1
        for entry in self.tally:
            entry[2] = entry[2] and text_in(node_of(entry[0])) != text

    def holds(self) -> bool:
        """Whether the counts still settle it."""
        if self.rule == Rule.NAMING:
            return 2 * self.bad <= min(self.good, NAMES_TRIED)
        weight = 9 if self.rule == Rule.NUMBERED else 1
        return self.rule in (Rule.DECLARED, Rule.TALLY) or self.good > weight * self.bad


def node_of(stored: Any) -> Scalar | Literal:
    return Literal(*stored) if isinstance(stored, list) else stored


def ruling_on(
    predicate: Predicate, label: str, typed: Typed, subjects: Container[str], mapping: Mapping
) -> Ruling:
    ruling = Ruling(label, predicate.rdf)
    if declared_type(predicate, mapping) == ValueType.THING:
        ruling.rule, ruling.fixed = Rule.DECLARED, predicate.role in NAMING_ROLES
    elif predicate.role in NAMING_ROLES:
        texts = spoken(predicate)[1]
        ruling.rule, ruling.good = Rule.NAMING, len(predicate.objects)
        ruling.bad = ruling.good - len(texts)
        ruling.bad += sum(is_opaque(text_in(node)) for node in texts[:NAMES_TRIED])
    elif typed.type is ValueType.THING and (
        clear := _majority(predicate, label, subjects, mapping)
    ):
        ruling.rule, ruling.good, ruling.bad = clear
    elif predicate.rdf and any(map(language_rank, predicate.objects)):
        ruling.fixed = True  # which translation is kept depends on the subject's others
    else:
        counts = Counter(zip(map(type, predicate.objects), predicate.objects, strict=True))
        ruling.tally = [[node, n, text_in(node) in subjects] for (_, node), n in counts.items()]
    return ruling


def _majority(
    predicate: Predicate, label: str, subjects: Container[str], mapping: Mapping
) -> tuple[Rule, int, int] | None:
    """A rule by which the objects are things whatever a few more of them are."""
    size = len(predicate.objects)
    if size <= _CLEAR:
        return None
    if predicate.rdf:
        nodes = sum(isinstance(node, str) for node in predicate.objects)
        return (Rule.RDF, nodes, size - nodes) if 2 * nodes - size > _CLEAR else None
    texts = Counter(predicate.texts())
    known = list(filter(subjects.__contains__, texts))
    good = len(known) - sum(map(str.isdecimal, known))
    if 2 * good - len(texts) > _CLEAR:
        return Rule.SUBJECTS, good, len(texts) - good
    if 10 * len(known) - 9 * len(texts) > _CLEAR and not mentions(label, "measure"):
        return Rule.NUMBERED, len(known), len(texts) - len(known)
    names = sum(count for text, count in texts.items() if _is_name(text))
    if 2 * names - size > _CLEAR and mapping.relation(predicate.key).link != "":
        return Rule.WORDING, names, size - names
    return None


def _is_name(text: str) -> bool:
    return len(text) <= PROSE and is_wording(text)
