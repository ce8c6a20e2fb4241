"""Decide which tables hold the same kind of thing, and what to call it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath

from askfacts.facts import UNTYPED
from askfacts.formats.content import Cell
from askfacts.formats.headers import text_of, unique_headers, usual_shape
from askfacts.ingest.frames import Part, field_of
from askfacts.ingest.mapping import Mapping
from askfacts.ingest.words import WORDS, noun_of, says, terms, topic_of
from askfacts.text import words_of

_ROWS_COMPARED = 2000


class _Profile:
    def __init__(self, part: Part) -> None:
        self.part = part
        self.table = table = part.table
        self.fields = frozenset(map(field_of, table.headers))
        self.own_fields = self.fields - {field_of(c) for link in table.links for c in link.columns}
        self.topic = topic_of(table.name)
        # (id, name) heads lists of anything, and so says nothing of what this one lists.
        self.generic = table.headless or all(
            not noun_of(header) or says(header, "description") for header in table.headers
        )
        self._texts: dict[str, set[str]] | None = None

    def texts(self) -> dict[str, set[str]]:
        """The values of each field that is mostly distinct and not a mere numbering."""
        if self._texts is None:
            self._texts = {}
            for header, cells in zip(self.table.headers, self.table.columns, strict=True):
                first = cells[:_ROWS_COMPARED]
                texts = {text for text in map(text_of, first) if text and not text.isdecimal()}
                if len(texts) > 0.8 * len(first):
                    self._texts[field_of(header)] = texts
        return self._texts

    def shares_rows(self, other: _Profile) -> bool:
        mine, theirs = self.texts(), other.texts()
        common = mine.keys() & theirs.keys()
        alike = [len(mine[f] & theirs[f]) > min(len(mine[f]), len(theirs[f])) / 2 for f in common]
        return 2 * sum(alike) > len(alike)

    def shares_only_dates(self, other: _Profile) -> bool:
        """As two series do that cover the same days."""
        common = (texts for field, texts in self.texts().items() if field in other.texts())
        if any(usual_shape(sorted(texts)) == "text" for texts in common):
            return False
        mine, theirs = (set(map(_cells, each.first_rows())) for each in (self, other))
        return 2 * len(mine & theirs) <= min(len(mine), len(theirs))

    def first_rows(self) -> Iterator[tuple[Cell, ...]]:
        return islice(zip(*self.table.columns, strict=True), _ROWS_COMPARED)


def _cells(row: Sequence[Cell]) -> frozenset[str]:
    return frozenset(map(text_of, row))


def group_tables(parts: Sequence[Part], mapping: Mapping) -> dict[str, list[Part]]:
    """The parts of each kind, by its key. Only the set of parts matters, not their order."""
    profiles = [_Profile(p) for p in sorted(parts, key=lambda part: (part.source, part.table.name))]
    referrers = defaultdict(set)  # a noun → the headers of the tables that have a column for it
    for profile in profiles:
        for header in profile.table.headers:
            referrers[noun_of(header)].add(profile.fields)
    groups: list[list[_Profile]] = []
    for profile in profiles:
        for group in groups:
            pair = (group[0], profile)
            if _same_kind(*pair, referrers) and not any(
                mapping.kind(one.table.name).separate for one in pair
            ):
                group.append(profile)
                break
        else:
            groups.append([profile])
    names = unique_headers([UNTYPED, *map(_kind_name, groups)])[1:]
    return {name: [p.part for p in group] for name, group in zip(names, groups, strict=True)}


def _same_kind(
    one: _Profile, other: _Profile, referrers: dict[tuple[str, ...], set[frozenset[str]]]
) -> bool:
    if one.table.role != other.table.role:
        return False
    if one.table.role != "rows":
        return one.table.name == other.table.name
    nested = one.part.source == other.part.source and one.table.links and other.table.links
    if nested and one.topic == other.topic and one.own_fields == other.own_fields:
        return True  # the levels of a tree
    common = len(one.fields & other.fields) / max(1, len(one.fields | other.fields))
    if common < 0.5:
        return False
    if one.topic == other.topic:
        return common == 1 or not one.table.headless
    declared = any(p.table.key or p.table.links for p in (one, other))
    if declared and one.part.source == other.part.source:
        return False  # a database, or a nested file, has already told its tables apart
    if common < 0.75:
        return False
    if one.shares_rows(other) and (common == 1 or len(one.fields & other.fields) > 3):
        return True
    # "More orders" are orders, but customers and suppliers are not one for having one header.
    is_part = {*one.topic} < {*other.topic} or {*other.topic} < {*one.topic}
    referred_to = not is_part and any(
        referrers.get(p.topic, set()) - {one.fields} for p in (one, other)
    )
    return common == 1 and not one.generic and not referred_to


def _kind_name(group: list[_Profile]) -> str:
    names = [profile.table.name for profile in group]
    if len(set(names)) == 1:
        return names[0]
    first, *others = (words_of(name).split() for name in names)
    common = [word for word in first if all(word in other for other in others)]
    if any(word not in WORDS.set("table_noise") and not word.isdecimal() for word in common):
        return " ".join(common)
    stems = [PurePath(profile.part.source).name.partition(".")[0] for profile in group]
    if all(group[0].shares_rows(p) and not group[0].shares_only_dates(p) for p in group[1:]):
        # A name inside a file, such as a JSON key, says more than the file's own.
        return next((n for n, stem in zip(names, stems, strict=True) if n != stem), names[0])
    if len(set(stems)) == 1 and stems[0]:
        return stems[0]
    header = next(iter(group[0].table.headers), "")
    noun = noun_of(header)
    return " ".join(noun) if noun and noun != terms(header) else "records"


def is_subkind(name: str, kind: str, names: set[str]) -> bool:
    """Whether a part's own name says something: "North" or "sales 2023" does, "Sheet2" does not."""
    telling = re.search(r"(?<!\d)(?:19|20)\d\d", name) or len(set(map(topic_of, names))) > 1
    return name != kind and bool(telling)


def merged_names(mapping: Mapping, parts: Sequence[Part]) -> dict[str, str]:
    """Settings for "sales jan" still apply once "sales feb" has made it part of "sales"."""
    if not mapping.kinds and not mapping.relations:
        return {}
    groups = group_tables(parts, mapping)
    merged = {part.table.name: kind for kind, group in groups.items() for part in group}
    return {name: kind for name, kind in merged.items() if name not in groups}
