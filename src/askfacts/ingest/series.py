"""One file or sheet for each series: the name of each is a value of its rows."""

import re

from askfacts.facts import Relation, ValueType
from askfacts.index.translations import groups_of, key_of
from askfacts.ingest.frames import SOURCE, Entry, Frame, token
from askfacts.ingest.shorthand import is_ordinary
from askfacts.ingest.words import WORDS, period_of, terms, topic_of
from askfacts.text import words_of


def series_names(frame: Frame) -> dict[str, str]:
    """By table, the proper name that tells it from the others: "AAPL" for "prices AAPL".

    There are none if the rows have names, or the tables are called after periods or sorts.
    """
    tables = {part.table.name for part in frame.parts}
    if frame.role != "rows" or frame.names or len(set(map(topic_of, tables))) < 2:
        return {}
    own = {table: _own_part(table, frame.name) for table in tables}
    if not all(own.values()) or any(map(period_of, tables)):
        return {}
    proper = _place_class(own) or 2 * sum(map(_is_proper, own.values())) > len(own)
    names = set(map(token, own.values()))
    texts = (column for column in frame.columns.values() if column.type is ValueType.TEXT)
    return own if proper and not any(names <= column.sample_tokens for column in texts) else {}


def series_column(frame: Frame, names: dict[str, str]) -> tuple[Relation, list[Entry]]:
    """The relation that holds those names, and each row's."""
    key = frame.added_relation(SOURCE)
    header = key.removeprefix(frame.relation(""))
    label = _place_class(names).lower() or words_of(header)
    values: list[Entry] = [names[table.name] for _, table in frame.parts for _ in table.rows]
    return Relation(key, header, label, ValueType.TEXT, 0, 0, 0), values


def _own_part(table: str, kind: str) -> str:
    """A table's name, as it is spelled, without the words of its kind's."""
    shared = set(words_of(kind).split())
    return " ".join(w for w in re.findall(r"[^\s_-]+", table) if w.lower() not in shared)


def _is_proper(name: str) -> bool:
    words = [word for word in terms(name) if word.isalpha()]
    return name.isascii() and not all(
        is_ordinary(w) or w in WORDS.set("label_noise") for w in words
    )


def _place_class(names: dict[str, str]) -> str:
    classes = set.intersection(*(groups_of(key_of(name), codes=False) for name in names.values()))
    return next((group for group in WORDS.list("place_class") if group in classes), "")
