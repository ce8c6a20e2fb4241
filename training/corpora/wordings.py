"""Public one-relation questions, with what each sort of subject may have besides."""

import gzip
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from training.corpora.collection import records

# As a relation's name, each of these would give names or classes instead of facts.
RESERVED = frozenset({"label", "alias", "type", "name", "title", "description", "instance of"})


class Slot(NamedTuple):
    """A relation that a sort of thing takes part in, and what lies at its other end."""

    relation: str
    inverse: bool
    sort: str | None  # None where that is a literal, or of no known sort
    fillers: tuple[str, ...] | range | None  # names, numbers, or None for a date


class Wording(NamedTuple):
    question: str
    subject: str
    sort: str
    slot: Slot
    answer: str | None  # the real one, where it is known


@dataclass
class Source:
    wordings: list[Wording] = field(default_factory=list)
    slots: dict[str, list[Slot]] = field(default_factory=dict)  # by sort, likeliest first
    aliases: dict[str, list[str]] = field(default_factory=dict)  # by relation


@dataclass
class _Freebase:
    names: dict[str, list[str]]
    ends: dict[str, set[str]]  # relation → its objects; "^" and a relation → its subjects
    relations: dict[str, set[str]]  # by subject

    def fillers(self, relation: str) -> tuple[str, ...]:
        named = (self.names[thing][0] for thing in self.ends[relation] if thing in self.names)
        return tuple(sorted({name for name in named if re.search(r"[^\W\d]{2}", name)}))


def _cells(path: Path) -> Iterator[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from (line.rstrip("\n").split("\t") for line in lines)


@cache
def _freebase(data: Path) -> _Freebase:
    graph = _Freebase({}, defaultdict(set), defaultdict(set))
    for thing, name in _cells(data / "simplequestions" / "names.tsv.gz"):
        graph.names.setdefault(thing, []).append(name)
    for subject, relation, target in _cells(data / "simplequestions" / "graph.tsv.gz"):
        graph.ends[relation].add(target)
        graph.ends["^" + relation].add(subject)
        graph.relations[subject].add(relation)
    return graph


def _named_in(question: str, names: list[str]) -> str | None:
    """The longest of a subject's names that the question holds as whole words."""
    text = question.casefold()
    for name in sorted(names, key=len, reverse=True):
        before, found, after = text.partition(name.casefold())
        if found and len(name) > 2 and not (before[-1:].isalnum() or after[:1].isalnum()):
            return name
    return None


def _sort(relation: str) -> str:
    return relation.split(".")[-2].replace("_", " ")


def _label(relation: str) -> str:
    words = relation.rpartition(".")[2].removesuffix("_s").replace("_", " ")
    return f"{_sort(relation)} {words}" if words in RESERVED else words


def _commonest(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda key: (-counts[key], key))


@cache
def freebase(data: Path) -> Source:
    """SimpleQuestions' training split. A subject's sort is the type that its relation is of."""
    graph = _freebase(data)
    slots: dict[str, Slot] = {}
    beside: dict[str, Counter[str]] = defaultdict(Counter)  # sort → relations of the same subjects
    for relations in graph.relations.values():
        for sort in set(map(_sort, relations)):
            beside[sort].update(relations)
    for relation in sorted(r for r in graph.ends if not r.startswith(("^", "common.", "type."))):
        onward = (r for thing in graph.ends[relation] for r in graph.relations.get(thing, ()))
        sorts = _commonest(Counter(_sort(r) for r in onward if not r.startswith("common.")))
        if fillers := graph.fillers(relation):
            slots[relation] = Slot(_label(relation), False, next(iter(sorts), None), fillers)
    source = Source()
    for sort, counts in beside.items():
        domains = {r.rsplit(".", 2)[0] for r in counts if _sort(r) == sort}
        seen = sorted(_commonest(counts), key=lambda r: _sort(r) != sort)
        nearby = [r for r in slots if r.rsplit(".", 2)[0] in domains]
        source.slots[sort] = [slots[r] for r in dict.fromkeys(seen + nearby) if r in slots]
    for record in records(data / "simplequestions" / "train.jsonl.gz"):
        relation, question = record["path"][0], record["question"]
        subject = _named_in(question, graph.names.get(record["topic"][0], []))
        if subject and relation in slots:
            answer = next(iter(graph.names.get(record["answers"][0], [])), None)
            source.wordings.append(
                Wording(question, subject, _sort(relation), slots[relation], answer)
            )
    return source


@cache
def wikidata(data: Path) -> Source:
    """SimpleQuestions as mapped to Wikidata, and zero-shot-re, on the sorts of sorts.toml."""
    sorts = tomllib.loads(Path(__file__).with_name("sorts.toml").read_text("utf-8"))
    names = {sort: _freebase(data).fillers(about["names"]) for sort, about in sorts.items()}
    source = Source(slots={sort: [] for sort in sorts})
    # (relation, inverse) → (the sort that has the property, the sort named, the slot)
    uses: dict[tuple[str, bool], list[tuple[str, str, Slot]]] = defaultdict(list)
    for sort, about in sorts.items():
        for relation, target in about.get("has", {}).items():
            if isinstance(target, list) or target == "date":
                ends = [
                    (
                        sort,
                        Slot(relation, False, None, None if target == "date" else range(*target)),
                    )
                ]
            else:
                ends = [
                    (sort, Slot(relation, False, target, names[target])),
                    (target, Slot(relation, True, sort, names[sort])),
                ]
            for named, slot in ends:
                source.slots[named].append(slot)
                uses[relation, slot.inverse].append((sort, named, slot))
    for name in ("simplequestions-wikidata", "zero-shot-re"):
        for record in records(data / "pretrain" / f"{name}.jsonl.gz"):
            question = record["question"]
            subject = _named_in(question, record["topic_names"])
            fitting = uses[record["relations"][0], record["relation_ids"][0].startswith("^")]
            words = set(
                re.findall(r"\w+", question.casefold().replace((subject or "").casefold(), ""))
            )
            cued = [use for use in fitting if words.intersection(sorts[use[0]]["cues"].split())]
            # With no cue, a subject that may be a person is taken for one; others are left out.
            usual = [use for use in fitting if len(fitting) == 1 or use[0] == "person"]
            if subject and (cued or usual):
                _, sort, slot = (cued or usual)[0]
                source.wordings.append(Wording(question, subject, sort, slot, None))
    used = {slot.relation for slots in source.slots.values() for slot in slots}
    for record in records(data / "pretrain" / "wikidata-properties.jsonl.gz"):
        if record["label"] in used:
            plain = (alias for alias in record["aliases"] if re.fullmatch("[a-z ]+", alias))
            source.aliases[record["label"]] = [a for a in plain if a not in RESERVED | used]
    return source
