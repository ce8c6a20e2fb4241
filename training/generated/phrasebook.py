"""Read a phrasebook, and find what its sorts and paths hold in one store."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path as File

from askfacts.facts import InputError, Node, Step, ThingId, ValueType
from askfacts.plans.algebra import Path
from askfacts.store.interface import FactReader
from training.generated.english import Verb

FOLDER = File(__file__).parent.parent / "phrasebooks"
TAGS = ("noun", "verb", "back", "backnoun", "high", "low", "yes", "no", "ask", "unit", "use")
MOST_MEMBERS = 300  # that are looked at, of one sort
_VERBAL = re.compile(r"^(is|in) | (by|to|in|of|on|at|for|with|from)$")  # no noun: "written by"
_HAN = re.compile("[一-鿿]")


def is_chinese(text: str) -> bool:
    return bool(_HAN.search(text))


@dataclass(eq=False)
class Sort:
    """Things that people have a noun for."""

    kind: str
    nouns: list[str]
    people: bool
    members: list[ThingId]
    entries: list[Entry] = field(default_factory=list)


@dataclass(eq=False)
class Entry:
    """A path from a sort, and the words for it."""

    owner: Sort
    path: Path
    type: ValueType
    words: dict[str, list[str]]
    values: dict[ThingId, list[Node]]
    end: Sort | None = None
    mirror: Entry | None = None  # the same link, from its other end

    @property
    def many(self) -> bool:
        return any(len(values) > 1 for values in self.values.values())


def exists(name: str) -> bool:
    return (FOLDER / f"{name}.txt").exists()


def load(name: str, store: FactReader) -> tuple[list[Sort], list[str]]:
    """The sorts, and a line for each part that was left out."""
    sorts: list[Sort] = []
    faults = []
    sort = None
    for number, line in enumerate((FOLDER / f"{name}.txt").read_text("utf-8").splitlines(), 1):
        try:
            if line.startswith("["):
                sort = None
                sorts.append(sort := _sort(line, store))
            elif line.strip() and sort:
                sort.entries.append(_entry(line, sort, store))
        except InputError as error:
            faults.append(f"{name}.txt:{number}: {error}")
    mirror(sorts, store)
    return sorts, faults


def mirror(sorts: list[Sort], store: FactReader) -> None:
    """Find the sort that each link leads to, and give that sort the link's reverse."""
    for entry in [e for sort in sorts for e in sort.entries if e.type is ValueType.THING]:
        reached = {int(value) for values in entry.values.values() for value in values}
        entry.end = _sort_of(reached, sorts, store)
        if entry.end:
            back = tuple(step.reverse() for step in reversed(entry.path))
            words = {"verb": entry.words["back"], "noun": entry.words["backnoun"]}
            values = _values(entry.end.members, back, store)
            entry.mirror = Entry(
                entry.end, back, entry.type, defaultdict(list, words), values, entry.owner, entry
            )
            entry.end.entries += [entry.mirror] * bool(values)


def _sort(line: str, store: FactReader) -> Sort:
    key, _, rest = line[1:].partition("]")
    nouns, _, who = rest.partition("|")
    if key in store.schema().kinds:
        members = store.select(key)
        nouns += "" if key == "thing" else f",{store.schema().kinds[key].label}"
    elif key.startswith("has "):
        pairs = store.follow(None, _step(key[4:], store))
        members, key = sorted({int(start) for start, _ in pairs}), "thing"
    else:
        raise InputError(f"no kind {key!r}")
    return Sort(key, _phrases(nouns), bool(who.strip()), members[:MOST_MEMBERS])


def _entry(line: str, sort: Sort, store: FactReader) -> Entry:
    steps, *sections = line.split("|")
    path = tuple(_step(step, store) for step in steps.split(" > "))
    words = defaultdict(list)
    for section in sections:
        tag, _, phrases = section.strip().partition(":")
        if tag not in TAGS:
            raise InputError(f"no tag {tag!r}")
        words[tag] = _phrases(phrases)
        if tag in ("verb", "back", "ask") and any(p.count("{}") != 1 for p in words[tag]):
            raise InputError(f"each phrase of {tag!r} needs one {{}}")
    return entry_of(sort, path, words, store)


def entry_of(sort: Sort, path: Path, words: dict[str, list[str]], store: FactReader) -> Entry:
    words = defaultdict(list, words, label=[])
    if len(path) == 1 and not path[0].inverse:
        label = store.schema().relations[path[0].relation].label.removeprefix("has ")
        verbs = [Verb.of(verb).finite(False).split()[0] for verb in words["verb"] + words["back"]]
        verbs += [verb.replace("{}", "") for verb in words["verb"] + words["back"]]
        words["label"] = [] if _VERBAL.search(label) or label in verbs else [label]
    values = _values(sort.members, path, store)
    if not values:
        raise InputError(f"{path[-1].relation} is not reached from this kind")
    return Entry(sort, path, store.schema().type_after(path[-1]), words, values)


def _step(text: str, store: FactReader) -> Step:
    key = text.strip().removeprefix("~")
    if key not in store.schema().relations:
        raise InputError(f"no relation {key!r}")
    return Step(key, text.strip().startswith("~"))


def _phrases(text: str) -> list[str]:
    return [phrase.strip() for phrase in re.split("[,，]", text) if phrase.strip()]


def _values(members: list[ThingId], path: Path, store: FactReader) -> dict[ThingId, list[Node]]:
    reached: dict[ThingId, list[Node]] = {member: [member] for member in members}
    for step in path:
        onward = defaultdict(list)
        for start, end in store.follow({n for ends in reached.values() for n in ends}, step):
            onward[start].append(end)
        reached = {
            member: list(dict.fromkeys(end for node in nodes for end in onward[node]))[
                :MOST_MEMBERS
            ]
            for member, nodes in reached.items()
        }
    return {member: nodes for member, nodes in reached.items() if nodes}


def _sort_of(things: set[ThingId], sorts: list[Sort], store: FactReader) -> Sort | None:
    """The smallest sort that holds most of these things."""
    kinds = [thing.kinds for thing in store.things(things).values()]

    def share(sort: Sort) -> float:
        of_kind = sum(sort.kind in own for own in kinds) if sort.kind != "thing" else 0
        return max(of_kind, len(things.intersection(sort.members))) / len(things)

    fitting = [sort for sort in sorts if share(sort) > 0.7]
    return min(fitting, key=lambda sort: (-share(sort), len(sort.members)), default=None)
