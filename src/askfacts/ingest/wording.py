"""Plain words for kinds and relations, from table names, headers and, failing those, values."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, takewhile

from askfacts.facts import Relation, Value, ValueType
from askfacts.ingest.frames import Column, Frame, field_of
from askfacts.ingest.naming import is_about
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
_VERSION = re.compile(r"v?\d+(?:\.\d+)*")
_PERSONAL_NAME = re.compile(r"(?:[A-Z]\S* ){1,3}[A-Z]\S+")
_SHAPES = {
    "email": re.compile(r"\S+@\S+\.\w+"),
    "website": re.compile(r"https?://\S+"),
    "code": re.compile(r"(?=.*[A-Z])[A-Z\d-]{2,12}"),
}


@cache
def _long_forms(value_type: ValueType) -> dict[str, str]:
    return dict(WORDS.list("shortened") + WORDS.list(f"shortened_{value_type}"))


def spell_out(words: str, value_type: ValueType) -> str:
    """Lower-case words without shorthand: "order qty" and "releaseyear", as people say them."""
    spelled: list[str] = []
    for word in re.sub(r"(?<=km) (?=2\b)", "", words).replace("#", " number ").rstrip("?*").split():
        glued = word not in WORDS.set("not_glued") and word not in _long_forms(value_type)
        endings = (e for e in WORDS.list("glued_word") if glued and word[3:].endswith(e))
        ending = next(endings, "")
        spelled += [word.removesuffix(ending), ending] if ending else [word]
    return " ".join(_long_forms(value_type).get(word, word) for word in spelled) or words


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
    label = _without_noise(whole)
    header = next(iter(frame.names[-1:] or frame.key[:1]), "")
    noun = "" if frame.headless or header in frame.links else _noun_in(header)
    defined = _defined_as(frame)
    if not label or says(label, "vague_table"):
        label = noun or defined or label or whole
    elif defined and ends_with(label, "collection"):
        label = defined
    others = [defined]
    if frame.names and not is_about(terms(noun), frame.name):
        others.append(noun)
    if _lists_people(frame):
        others.append("people")
    if not set(terms(label)) & set(terms(whole)):
        others.append(_without_noise(whole))
    synonyms = {terms(words): words for words in others if words}
    synonyms.pop(terms(label), None)
    return label, tuple(synonyms.values())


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
    noun = " ".join(word for word in noun_of(own) if word not in WORDS.set("description"))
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
    header = unwrapped(header)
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
