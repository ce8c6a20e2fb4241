"""Plain words for kinds and relations, from table names, headers and, failing those, values."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import PurePath

from askfacts.facts import Relation, Value, ValueType
from askfacts.index.translations import groups_of, key_of
from askfacts.ingest.frames import Column, Frame, field_of
from askfacts.ingest.naming import is_about
from askfacts.ingest.shorthand import spell_out
from askfacts.ingest.words import (
    WORDS,
    ends_with,
    is_nested,
    link_label,
    mentions,
    noun_of,
    says,
    terms,
    unwrapped,
)
from askfacts.text import is_function_word, singular, words_of
from askfacts.text.units import unit_spellings

_MOST = 0.6  # of some values, for what they share to describe them all
_MANY = 8  # names, for them not to be of one class by chance
_VERSION = re.compile(r"v?\d+(?:\.\d+)*")
_PERSONAL_NAME = re.compile(r"(?:[A-Z]\S* ){1,3}[A-Z]\S+")
_SHAPES = {
    "email": re.compile(r"\S+@\S+\.\w+"),
    "website": re.compile(r"https?://\S+"),
    "code": re.compile(r"(?=.*[A-Z])[A-Z\d-]{2,12}"),
}


def unit_in(description: str) -> str | None:
    """The unit that a sentence gives for a number: "The weight of a parcel, in grams"."""
    words = re.findall(r"\bin (\w{3,})(?= ?[.,;)]|$)", description.lower())
    return next((word for word in words if word in unit_spellings()), None)


def table_label(table: str) -> str:
    words = words_of(table).split()
    kept = [word for word in words if word not in WORDS.set("file_format")]
    return " ".join(kept or words) or table


def kind_words(frame: Frame) -> tuple[str, tuple[str, ...]]:
    """The label and synonyms of a frame's kind: what one of its rows is."""
    whole = table_label(frame.name)
    if frame.role == "edges" and says(whole, "vague_edge"):
        label, *others = WORDS.list("edge_noun")
        return label, tuple(others)
    label = _without_noise(whole)
    header = next(iter(frame.names[-1:] or frame.key[:1]), "")
    unsaid = frame.headless or header in frame.links or len(frame.names) > 1
    noun = "" if unsaid else _noun_in(header)
    defined = _defined_as(frame)
    if not label or says(label, "vague_table") or ends_with(label, "standard"):
        defined = defined or _class_of_names(frame)
        label = noun or defined or (label if says(label, "vague_table") else _with_file(frame))
    elif defined and ends_with(label, "collection"):
        label = defined
    others = [defined]
    if (frame.names or ends_with(header, "sure_id")) and not is_about(terms(noun), frame.name):
        others.append(noun)
    if _lists_people(frame):
        others.append("people")
    if not set(terms(label)) & set(terms(whole)):
        others.append(_without_noise(whole))
    synonyms = {terms(words): words for words in others if words}
    synonyms.pop(terms(label), None)
    return label, tuple(synonyms.values())


def _with_file(frame: Frame) -> str:
    """A list under a key that is only a number is told by its file's name, if that has the key."""
    label = table_label(frame.name)
    stem = table_label(PurePath(frame.parts[0].source).name.partition(".")[0])
    return stem if len(frame.parts) == 1 and stem.endswith(label) else label


def _class_of_names(frame: Frame) -> str:
    """What the rows are, if their names are those of a closed class such as the countries."""
    if len(frame.names) != 1 or len(names := frame.columns[frame.names[0]].sample) < _MANY:
        return ""
    keyed = frame.columns[frame.key[0]].sample if len(frame.key) == 1 else ()
    counts = Counter(g for name in names for g in groups_of(key_of(str(name)), codes=False))
    for group, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:1]:
        coded = sum(group in groups_of(key_of(str(key))) for key in keyed)
        # Only the better known members of some classes are listed; names and codes then agree.
        if count > _MOST * len(names) or min(count, coded) >= _MANY:
            return group
    return ""


def _without_noise(label: str) -> str:
    """What is left of "customer list 2024 final", or of "课程表"."""
    words = [word for word in label.split() if not _VERSION.fullmatch(word)]
    if len(words) == 1 == len(label.split()) and words[0] in WORDS.set("noise_if_numbered"):
        return label
    kept = " ".join(word for word in words if word not in WORDS.set("label_noise"))
    if not kept.isascii() and ends_with(kept, "table_noise"):
        stem = kept.removesuffix(terms(kept)[-1]).strip()
        return stem if len(stem) > 1 else kept
    return kept


def _noun_in(header: str) -> str:
    """What a header of names or keys says its rows are: "Peak", "productName", "Order No"."""
    own = header.rpartition(".")[2] if is_nested(header) else header
    silent = ("description", "slug", "whole_name", "given_name", "family_name", "alias")
    if any(says(own, key) for key in silent) or mentions(own, "language"):
        return ""
    marks = WORDS.set("description") | WORDS.set("full")
    noun = " ".join(word for word in noun_of(own) if word not in marks)
    return spell_out(noun, ValueType.THING) if len(noun) > (2 if noun.isascii() else 1) else ""


def _defined_as(frame: Frame) -> str:
    """The noun in a column of definitions, most of which start "… is a chemical element"."""
    for column in frame.columns.values():
        if column.type is ValueType.TEXT and not column.wording and len(column.sample) > 2:
            matches = (WORDS.pattern("definition").match(str(text)) for text in column.sample)
            phrases = [
                list(takewhile(lambda word: not is_function_word(word), found[1].lower().split()))
                for found in matches
                if found
            ]
            heads = Counter(phrase[-1] for phrase in phrases if phrase)
            for head, count in heads.most_common(1):
                if count >= _MOST * len(column.sample):
                    return head
    return ""


def _lists_people(frame: Frame) -> bool:
    if frame.names and ends_with(_without_noise(table_label(frame.name)), "persons"):
        return True
    if len(frame.names) != 1:
        return len(frame.names) == 2 and mentions(frame.names[0], "name")
    born = any(mentions(header, "birth") for header in frame.columns)
    return born and _most(frame.columns[frame.names[0]].sample, _PERSONAL_NAME)


def _most(values: Sequence[Value], pattern: re.Pattern[str]) -> bool:
    return sum(bool(pattern.fullmatch(str(value))) for value in values) > _MOST * len(values)


def relation_of(frame: Frame, column: Column) -> Relation:
    header = column.header
    key = frame.relation(header)
    if header in frame.links:
        return Relation(key, header, _link_label(frame, header), ValueType.THING, 0, 0, 0)
    label = _unheaded_label(frame, column) if frame.headless else _header_label(column)
    synonyms = []
    if (header,) == frame.names and says(header, "description"):
        synonyms.append("name")
    elif is_nested(header) and says(header.rpartition(".")[2], "name"):
        synonyms += [label.rpartition(" ")[0]] if " " in label else []  # customer.name
    elif label == "value" and "key" in frame.columns:  # an object whose keys are data
        synonyms.append(member_label(frame))
    elif label == "number":
        nouns = (member_label(frame), *kind_words(frame)[1])
        synonyms += [f"{noun} number" for noun in nouns if noun.replace(" ", "").isalpha()]
    return Relation(
        key, header, label, column.type, 0, 0, 0,
        synonyms=tuple(synonyms), unit=column.unit, undecided=column.undecided,
    )  # fmt: skip


def _header_label(column: Column) -> str:
    header = column.header
    if column.unit:
        header = re.sub(rf"[(\[（]{re.escape(column.unit)}[)\]）]", "", header).strip() or header
    header = unwrapped(WORDS.pattern("header_noise").sub("", header) or header)
    outer, _, inner = header.partition(".")
    if outer == "name" and inner:
        header = f"{inner} {outer}"
    return spell_out(words_of(header), column.type) or column.header


def _unheaded_label(frame: Frame, column: Column) -> str:
    if (column.header,) in (frame.names, frame.key):
        return "name" if (column.header,) == frame.names else "id"
    for first, second in pairwise(frame.columns.values()):
        if column in (first, second) and _are_angles(first, 90) and _are_angles(second, 180):
            return "latitude" if column is first else "longitude"
    if column.type is ValueType.DATE:
        return "date"
    text = column.type is ValueType.TEXT
    return (label_from_values(column.sample) if text else None) or words_of(column.header)


def _are_angles(column: Column, limit: int) -> bool:
    """Within the limit, and with the many decimals of a position on the map."""
    numbers = [value for value in column.sample if not isinstance(value, str)]
    precise = sum(round(number, 3) != number for number in numbers)
    return precise > _MOST * len(column.sample) and max(map(abs, numbers)) <= limit


def label_from_values(texts: Sequence[Value]) -> str | None:
    """Words for distinct texts that have no header: their shape, or the word that most share."""
    for label, pattern in _SHAPES.items():
        if _most(texts, pattern):
            return label
    shared: Counter[str] = Counter()
    for text in map(str, texts):
        characters = re.findall("[\u3400-\u9fff]", text[1:])
        shared.update(dict.fromkeys(characters or text.lower().split()[1:][-1:], 1))
    common = (word for word, count in shared.most_common(1) if count > max(2, _MOST * len(texts)))
    return next(filter(str.isalpha, common), None)


def member_label(frame: Frame) -> str:
    *first, last = kind_words(frame)[0].split()
    return " ".join([*first, singular(last)])


def _link_label(frame: Frame, header: str) -> str:
    """A header that only points at its target ("id", "StuID") takes the target's name."""
    targets = frame.links[header].targets
    label = "" if frame.headless else spell_out(link_label(header), ValueType.THING)
    if len(targets) != 1 or frame.role == "edges":
        return label or header
    other, headers = targets[0]
    if frame.headless:
        twins = [h for h in frame.columns if h in frame.links and frame.links[h].leads_to(other)]
        if len(twins) == 2:
            return f"{('from', 'to')[twins.index(header)]} {member_label(other)}"
    # Records nested in records of their own kind refer up to them, under the name of the list.
    if frame.name in frame.links and header in (frame.name, other.name):
        nested = any(part.table.links and not part.table.key for part in frame.parts)
        if nested and frame.links[frame.name].leads_to(frame):
            return "parent"
    same = field_of(header) in (field_of(headers[0]), field_of(other.name))
    shortens = not label.isascii() or is_about(terms(label), other.name)
    if (len(label) <= 1 and label.isascii()) or (same and shortens):
        return member_label(other)
    return label
