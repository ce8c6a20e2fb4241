"""Make example questions from a memory's own types and things."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from askfacts.answer import Answer
from askfacts.facts import UNTYPED, InputError, Kind, Relation, Step, ValueType
from askfacts.memory.asking import Asking
from askfacts.memory.planning import Planning
from askfacts.store import FactReader
from askfacts.text import split

MOST_SUGGESTIONS = 12
_FORMS = ("hop", "top", "group", "value", "filter", "mean", "link", "count")
_TRIES_EACH = 3  # questions asked for each one wanted
_MOST_KINDS = 6
_LARGEST_SCANNED = 100_000  # things; a question over more would be slow to try
_LONGEST = 40  # characters of a name or value
_LEAST_CONFIDENCE = 0.75


class Draft(NamedTuple):
    form: str  # a key in suggestions.toml
    words: dict[str, str]
    plan: list[Any]


class Suggesting(Asking, Planning):
    def suggest(self, *, language: str = "en", limit: int = 6) -> list[str]:
        """Example questions in "en" or "zh". Each was asked, and gave the answer it should."""
        forms = tomllib.loads(files(__package__).joinpath("suggestions.toml").read_text("utf-8"))
        if language not in forms:
            raise InputError(f"there are no examples in {language!r}; use {' or '.join(forms)}")
        if not 1 <= limit <= MOST_SUGGESTIONS:
            raise InputError(f"limit is {limit}; give a number from 1 to {MOST_SUGGESTIONS}")
        store = self._open()
        with store.snapshot():
            drafts = _varied(store)
        found: dict[str, None] = {}
        for draft in islice(drafts, limit * _TRIES_EACH):
            question = _worded(forms[language][draft.form], draft.words)
            if len(found) < limit and self._answers(question, draft.plan):
                found[question] = None
        return list(found)

    def _answers(self, question: str, plan: list[Any]) -> bool:
        try:
            meant, got = self.run(plan, evidence=0), self.chat().ask(question, evidence=0)
        except InputError:  # too long a label, or the memory has changed meanwhile
            return False
        is_sure = got.confidence >= _LEAST_CONFIDENCE
        return bool(meant.answers) and is_sure and _content(meant, meant) == _content(got, meant)


def _content(answer: Answer, meant: Answer) -> Counter[Any]:
    return Counter(map(tuple, answer.rows or []) if meant.rows else answer.answers)


def _worded(form: str, words: dict[str, str]) -> str:
    """In a Chinese sentence, words in other scripts stand between spaces."""
    gap = " " * (not form.isascii())
    spaced = {
        slot: word if all(token.kind == "han" for token in split(word)) else f"{gap}{word}{gap}"
        for slot, word in words.items()
    }
    return " ".join(form.format_map(spaced).split()).replace(" ？", "？")


def _varied(store: FactReader) -> list[Draft]:
    """One of each form before a second of any, and about a different type where there is one."""
    kinds = [kind for kind in store.schema().kinds.values() if not kind.mediator]
    kinds.sort(key=lambda kind: (not kind.names, -kind.count))
    kinds = kinds[:_MOST_KINDS]
    # An average price is a better example than an average telephone extension.
    amounts = {r.key for kind in kinds for r in _plain(kind, store) if _is_amount(r)}
    drafts = [[*_drafts(kind, store, amounts)] for kind in kinds]
    by_form = []
    for at, form in enumerate(_FORMS):
        by_kind = [own for each in drafts if (own := [d for d in each if d.form == form])]
        first = at % max(len(by_kind), 1)
        by_form.append(_in_turn(by_kind[first:] + by_kind[:first]))
    return _in_turn(by_form)


def _in_turn(lists: list[list[Draft]]) -> list[Draft]:
    return [draft for turn in zip_longest(*lists) for draft in turn if draft]


def _drafts(kind: Kind, store: FactReader, amounts: set[str]) -> Iterator[Draft]:
    relations, every = _plain(kind, store), {"all": kind.key}
    members = store.select(kind.key, limit=200)
    things = {n: t for n, t in store.things(members).items() if len(t.name) <= _LONGEST}
    if kind.key != UNTYPED:
        yield Draft("count", {"kind": _plural(kind)}, [every, {"count": []}])
    for relation in relations:
        key, words = relation.key, {"kind": _plural(kind), "relation": relation.label}
        for number, _ in store.follow(things, Step(key), 1):
            thing = things[int(number)]
            start, named = {"thing": thing.id}, {**words, "thing": thing.name}
            yield Draft("link" if relation.objects else "value", named, [start, {"follow": key}])
            for end in islice(relation.objects, 1):
                for onward in _plain(store.schema().kinds[end], store)[:1]:
                    plan = [start, {"follow": [key, onward.key]}]
                    yield Draft("hop", {**named, "onward": onward.label}, plan)
        if kind.count > _LARGEST_SCANNED or kind.key == UNTYPED:
            continue
        if relation.type is ValueType.NUMBER and (key in amounts or not amounts):
            yield Draft("top", words, [every, {"top": 3, "by": key}])
            yield Draft("mean", words, [every, {"mean": key}])
        elif _is_category(relation):
            yield Draft("group", words, [every, {"group": key}, {"table": [[], {"count": []}]}])
            value = relation.examples[0]
            plan = [every, {"where": {"value": key, "=": value}}]
            yield Draft("filter", {**words, "value": str(value)}, plan)


def _plain(kind: Kind, store: FactReader) -> list[Relation]:
    """The relations that make a short question and a short answer: categories and links first."""
    types = {each.label.casefold() for each in store.schema().kinds.values()}
    own = [
        relation
        for relation in store.schema().relations.values()
        if kind.key in relation.subjects
        and relation.key not in (*kind.names, *kind.keys)
        and not relation.undecided
        and not types.issuperset(str(each).casefold() for each in relation.examples[:2])
        and all(len(str(text)) <= _LONGEST for text in (relation.label, *relation.examples[:3]))
    ]
    own.sort(key=lambda r: (not _is_category(r), len(r.label.split()), -r.subjects[kind.key]))
    return own[:12]


def _plural(kind: Kind) -> str:
    """A table is called after its rows already, but a graph's class after one member."""
    from askfacts.dialog.words import plural  # slow to import

    label = kind.label
    is_table = any(key.startswith(f"{kind.key}.") for key in (*kind.names, *kind.keys))
    return label if is_table or not label.isascii() or " of " in label else plural("en", label)


def _is_amount(relation: Relation) -> bool:
    has_fractions = any(isinstance(n, float) for n in (*relation.examples, relation.low))
    return relation.type is ValueType.NUMBER and bool(relation.unit or has_fractions)


def _is_category(relation: Relation) -> bool:
    is_worded = relation.type in (ValueType.TEXT, ValueType.THING) and bool(relation.examples)
    return is_worded and 1 < relation.object_count <= min(30, 0.7 * relation.count)
