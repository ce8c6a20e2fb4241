"""What a search returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from askfacts.answer import Citation, jsonable, spelled
from askfacts.citing import cite
from askfacts.facts import Fact
from askfacts.store import FactReader


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit(Citation):
    """A cited fact, the `id` of its subject, and how near it is to the text, from 0 to 1."""

    id: str
    score: float

    def to_dict(self) -> dict[str, Any]:
        """One item of what `askfacts search --json` prints."""
        return dict(jsonable(self))

    def __str__(self) -> str:
        return f"{self.subject} → {self.relation} → {spelled(self.object)}"


def reordered(hits: Sequence[Hit], ids: Sequence[str]) -> list[Hit]:
    """Each subject's best fact, in the order of `ids`, where the subjects' best facts stood.

    Their other facts stay in place, unless that is before their subject's best.
    """
    firsts: dict[str, int] = {}
    for at, hit in enumerate(hits):
        firsts.setdefault(hit.id, at)
    places = dict(zip(ids, firsts.values(), strict=True))

    def place(at: int) -> tuple[int, int]:
        own = places[hits[at].id]
        return (own, -1) if firsts[hits[at].id] == at else (max(own, at), at)

    return [hits[at] for at in sorted(range(len(hits)), key=place)]


def hits_of(found: Sequence[tuple[Fact, float]], store: FactReader) -> list[Hit]:
    things = store.things({fact.subject for fact, _ in found})
    cited = cite([fact for fact, _ in found], store)
    return [
        Hit(
            *(c.subject, c.relation, c.object, c.source, c.row, c.sheet, c.also),
            id=things[fact.subject].id,
            score=round(score, 4),
        )
        for (fact, score), c in zip(found, cited, strict=True)
    ]
