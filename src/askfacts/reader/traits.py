"""What the network is told about an item, whatever words the question uses for it.

Nothing here identifies a relation: only its type, shape and range, so the weights fit any schema.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

import numpy as np

from askfacts.facts import UNTYPED, Kind, Relation, ValueType
from askfacts.index import Mention
from askfacts.reader.atlas import Atlas
from askfacts.reader.clues import Clues, Phrase
from askfacts.reader.glossary import MOST_REMEMBERED, Floats
from askfacts.text import Quantity, is_function_word, split
from askfacts.text.language import word_table
from askfacts.text.words import singular
from askfacts.text.yearless import MONTH_NUMBER, YEARLESS

MATCHES = ("exact", "alias", "key", "inflected", "partial", "typo", "translated")
MOST_OWNERS = 40  # of the kinds at one end of a relation, which in a graph can be thousands
VOICES = ("noun", "by", "of", "preposition", "past", "s")
# fmt: off
TRAITS = (
    "label spelt", "label meant", "sentence", "kind spelt", "kind meant", "kind sentence",
    *(f"gives {type_}" for type_ in ValueType),
    *(f"label {voice}" for voice in VOICES), "to doer", "from doer", "label words",
    "inverse", "one each", "one source each", "few values", "same kind", "is name", "is key",
    "years", "negatives", "zeros", "has unit", "has twin", "first twin", "from mediator",
    "mediator", "nameless", "untyped", "size", "is kind",
    "names things", "names value", *(f"by {match}" for match in MATCHES), "score", "same case",
    "several", "length", "inside longer", "rivals", "best rival",
    "number", "period", "ordinal", "small", "is one", "unit", "inside name", "quoted", "letter",
)
# fmt: on
_COLUMN = {name: i for i, name in enumerate(TRAITS)}


def schema_traits(atlas: Atlas) -> Floats:
    """(1 + steps + kinds, TRAITS)"""
    twins: Counter[object] = Counter(map(_twin_key, atlas.relations))
    first = {_twin_key(r): r.key for r in reversed(atlas.relations)}
    rows: list[Mapping[str, float]] = [{}]
    for i in range(len(atlas.steps)):
        relation = atlas.relation(i)
        has_twin = twins[_twin_key(relation)] > 1
        order = {
            "has twin": has_twin,
            "first twin": has_twin and first[_twin_key(relation)] == relation.key,
        }
        rows.append(_step(atlas, i) | order)
    rows += [_kind(atlas.schema.kinds[key]) | {"is kind": 1} for key in atlas.kinds]
    return _table(rows)


def span_traits(clues: Clues) -> Floats:
    """(mentions + quantities + phrases, TRAITS)"""
    rows = [_mention(clues, mention) for mention in clues.mentions]
    rows += [_quantity(clues, quantity) for quantity in clues.quantities]
    rows += [_phrase(phrase) for phrase in clues.phrases]
    return _table(rows)


def has_unit(quantity: Quantity) -> bool:
    return quantity.unit not in (None, YEARLESS, MONTH_NUMBER)


def holds_years(relation: Relation) -> bool:
    low, high = relation.low, relation.high
    return isinstance(low, int) and isinstance(high, int) and 1000 <= low <= high <= 2100


def _twin_key(relation: Relation) -> object:
    """Twins are columns told apart by their words and order alone: from and to, start and end."""
    return relation.type, tuple(relation.subjects), tuple(relation.objects), holds_years(relation)


def _step(atlas: Atlas, step: int) -> dict[str, float]:
    relation, inverse, after = atlas.relation(step), atlas.steps[step].inverse, atlas.after[step]
    kinds = atlas.schema.kinds
    owners = [kinds[key] for key in islice(relation.subjects, MOST_OWNERS) if key in kinds]
    ends_at = (kinds[key] for key in islice(relation.objects, MOST_OWNERS) if key in kinds)
    sources = list(ends_at) if inverse else owners
    counts = relation.subject_count, relation.object_count
    starts, ends = reversed(counts) if inverse else counts
    low = relation.low if isinstance(relation.low, int | float) else 1
    voice = voice_of(relation.label) if after.type is ValueType.THING else "noun"
    # "Manager" and "managed by" lead to the one who manages; "manager of" and "manages", away.
    towards = (voice in ("noun", "by")) != inverse
    return {
        f"label {voice}": 1,
        "to doer" if towards else "from doer": after.type is ValueType.THING,
        "label words": min(1.0, len(split(relation.label)) / 4),
        f"gives {after.type}": 1,
        "inverse": inverse,
        "one each": starts / max(relation.count, 1),
        "one source each": ends / max(relation.count, 1),
        "few values": ends <= 2,
        "same kind": not relation.subjects.keys().isdisjoint(set(relation.objects) - {UNTYPED}),
        "is name": any(relation.key in kind.names for kind in owners),
        "is key": any(relation.key in kind.keys for kind in owners),
        "years": holds_years(relation),
        "negatives": low < 0,
        "zeros": low == 0,
        "has unit": relation.unit is not None,
        "from mediator": bool(sources) and all(kind.mediator for kind in sources),
    } | (_kind(kinds[after.kinds[0]]) if after.kinds else {})


@lru_cache(maxsize=MOST_REMEMBERED)
def voice_of(label: str) -> str:
    """How an English label is put, as far as its spelling shows."""
    words = [token.norm for token in split(label)] or [""]
    last = words[-1]
    if last in ("by", "of"):
        return last
    if len(words) > 1:
        return "preposition" if last.isascii() and is_function_word(last) else "noun"
    if last.endswith("ed") or last in word_table("irregular_verbs"):
        return "past"
    return "s" if singular(last) != last else "noun"


def _kind(kind: Kind) -> dict[str, float]:
    return {
        "mediator": kind.mediator,
        "nameless": not kind.names,
        "untyped": kind.key == UNTYPED,
        # Capped, as the collections trained on are far smaller than people's own.
        "size": min(1.0, math.log1p(kind.count) / 3),
    }


def _mention(clues: Clues, mention: Mention) -> dict[str, float]:
    span = mention.start, mention.end
    rivals = [m for m in clues.mentions if (m.start, m.end) == span and m is not mention]
    around = [m for m in clues.mentions if m.start <= mention.start and mention.end <= m.end]
    kind = clues.atlas.schema.kinds.get(mention.kind or "")
    return {
        "names value" if mention.relation else "names things": 1,
        f"by {mention.match}": 1,
        "score": mention.score,
        "same case": mention.same_case,
        "several": len(mention.things) > 1,
        "length": min(1.0, (mention.end - mention.start) / 4),
        "inside longer": max((m.score for m in around if (m.start, m.end) != span), default=0),
        "rivals": min(1.0, len(rivals) / 3),
        "best rival": max((m.score for m in rivals), default=0),
    } | (_kind(kind) if kind else {})


def _quantity(clues: Clues, quantity: Quantity) -> dict[str, float]:
    start, end, value = quantity.start, quantity.end, quantity.value

    def holds(other: Mention | Quantity) -> bool:
        return other.start <= start and end <= other.end and other.end - other.start > end - start

    return {
        "number": value is not None,
        "period": quantity.period is not None,
        "ordinal": quantity.ordinal,
        "small": value is not None and 0 < value <= 10,
        "is one": value == 1,
        "unit": has_unit(quantity),
        "length": min(1.0, (end - start) / 4),
        "inside longer": any(map(holds, clues.quantities)),
        "inside name": max((m.score for m in clues.mentions if holds(m)), default=0),
    }


def _phrase(phrase: Phrase) -> dict[str, float]:
    length = min(1.0, (phrase.end - phrase.start) / 4)
    return {"quoted": phrase.quoted, "letter": len(phrase.text) == 1, "length": length}


def _table(rows: list[Mapping[str, float]] | list[dict[str, float]]) -> Floats:
    table = np.zeros((len(rows), len(TRAITS)), np.float32)
    for i, row in enumerate(rows):
        for name, value in row.items():
            table[i, _COLUMN[name]] = value
    return table
