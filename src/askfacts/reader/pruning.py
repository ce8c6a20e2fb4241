"""Settle what the mentions of one question say about one another."""

import re
from collections.abc import Sequence
from dataclasses import replace

from askfacts.facts import Node, Step, ValueType
from askfacts.index import Mention
from askfacts.reader.atlas import Atlas
from askfacts.store.interface import FactReader
from askfacts.text import Quantity, Token
from askfacts.text.periods import length_of
from askfacts.text.units import unit_spellings
from askfacts.text.yearless import MONTH_NUMBER, YEARLESS

MOST_OWNERS = 200
_CODE = re.compile(r"\d{3,}")


def without_units(
    mentions: Sequence[Mention], quantities: Sequence[Quantity], tokens: Sequence[Token]
) -> list[Mention]:
    """The K of "3000 K" and the km of "5 square km" name nothing."""
    units = {(q.end, q.end + 1, q.unit) for q in quantities}
    spelt = [
        range(q.end, q.end + 2)
        for q in quantities
        if q.unit and unit_spellings().get(" ".join(t.norm for t in tokens[q.end :][:2])) == q.unit
    ]
    return [
        m
        for m in mentions
        if (m.start, m.end, tokens[m.start].text) not in units
        and not any(m.start in unit and m.end - 1 in unit for unit in spelt)
    ]


def without_chance_keys(mentions: Sequence[Mention]) -> list[Mention]:
    """The code MOSS is not meant by a word of the name "Green Moss"."""
    names = [m for m in mentions if m.same_case and m.end - m.start > 1 and m.score >= 0.5]
    return [
        m
        for m in mentions
        if m.match != "key"
        or m.same_case
        or not any(name.start <= m.start and m.end <= name.end for name in names)
    ]


def without_idle_dates(
    quantities: Sequence[Quantity], mentions: Sequence[Mention], atlas: Atlas
) -> list[Quantity]:
    """A month's name is no date inside a stored name, nor a number where no column holds months."""

    def is_idle(quantity: Quantity) -> bool:
        if quantity.unit not in (YEARLESS, MONTH_NUMBER):
            return False
        around = (m for m in mentions if m.start <= quantity.start and quantity.end <= m.end)
        if any(m.match in ("exact", "alias") for m in around):
            return True
        return not atlas.has_months if quantity.unit == MONTH_NUMBER else not atlas.has_dates

    kept = [quantity for quantity in quantities if not is_idle(quantity)]
    return _as_year_and_month(kept) if atlas.has_months and not atlas.has_dates else kept


def without_flag_names(
    quantities: Sequence[Quantity], tokens: Sequence[Token], atlas: Atlas
) -> list[Quantity]:
    """Beside a yes-or-no column called "ISO 9001", 9001 is no amount."""
    flags = (each.label for each in atlas.relations if each.type is ValueType.BOOLEAN)
    codes = {code for label in flags for code in _CODE.findall(label)}
    return [q for q in quantities if q.period or q.unit or tokens[q.start].norm not in codes]


def _as_year_and_month(quantities: list[Quantity]) -> list[Quantity]:
    """Where those are only kept as numbers, "May 2021" is the two and no date."""
    for date in [q for q in quantities if q.period and length_of(q.period) == "month"]:
        parts = [q for q in quantities if date.start <= q.start and q.end <= date.end and q.value]
        months = [part for part in parts if not part.period]
        if len(months) == 1 < len(parts):
            month = months[0]._replace(unit=MONTH_NUMBER)
            quantities = [month if q in months else q for q in quantities if q != date]
    return quantities


def with_glosses(
    mentions: Sequence[Mention], tokens: Sequence[Token], store: FactReader
) -> list[Mention]:
    """In "Moss Inc (MSI)" both parts name one thing, so they become one mention."""

    def owners(mention: Mention) -> set[Node]:
        if not mention.relation:
            return set(mention.things)
        pairs = store.follow(mention.values, Step(mention.relation, True), MOST_OWNERS)
        return {owner for _, owner in pairs}

    merged = list(mentions)
    for gloss in sorted(mentions, key=lambda mention: -mention.score):
        if gloss not in merged or gloss.start < 2 or gloss.end == len(tokens):
            continue
        if (tokens[gloss.start - 1].norm, tokens[gloss.end].norm) != ("(", ")"):
            continue
        meant = owners(gloss)
        before = [m for m in merged if m.end == gloss.start - 1 and meant & owners(m)]
        if before:
            first = min(before, key=lambda mention: mention.start)
            narrower = gloss if len(meant) <= len(owners(first)) else first
            if len(owners(narrower)) == 1:
                whole = replace(narrower, start=first.start, end=gloss.end + 1)
                merged = [m for m in merged if m.end <= whole.start or m.start >= whole.end]
                merged.append(whole)
    return sorted(merged, key=lambda mention: (mention.start, -mention.end, -mention.score))
