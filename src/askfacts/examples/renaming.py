"""Follow a table whose key has changed, as "boats" does when a second such file is added."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from askfacts.examples.inputs import Vocabulary
from askfacts.examples.model import Model
from askfacts.examples.phrasebook import Entry
from askfacts.examples.shapes import kind_of, step_of
from askfacts.examples.succession import Tables, tables_among
from askfacts.facts import Step
from askfacts.plans import All, OfKind
from askfacts.plans.trees import mapped


def tables_of(model: Model) -> Tables:
    steps = (step for step in map(step_of, model.uses) if step and not step.inverse)
    return tables_among(filter(None, map(kind_of, model.uses)), (s.relation for s in steps))


class Renaming:
    """Puts each heir's key in place of that of the table that is gone."""

    def __init__(self, heirs: Mapping[str, str]) -> None:
        self._keys = heirs
        olds = "|".join(map(re.escape, sorted(self._keys, key=len, reverse=True)))
        # A key, alone or within a symbol, a sort, a thing's id or an entry of the vocabulary.
        self._pattern = re.compile(
            rf"^((?:symbol )?[<>:]|(?:sort )?(?:thing|value):|thing |)({olds})(?=$|[./])"
        )

    def entry(self, entry: Entry) -> Entry:
        if not self._keys:
            return entry
        sorts = tuple(map(self._text, entry.sorts))
        return entry._replace(sorts=sorts, shape=mapped(entry.shape, self._part))

    def relations(self, keys: Iterable[str]) -> list[str]:
        return [self._text(key) if self._keys else key for key in keys]

    def model(self, model: Model) -> Model:
        if not self._keys:
            return model
        return replace(
            model,
            vocabulary=Vocabulary(map(self._text, model.vocabulary.entries)),
            uses={self._symbol(symbol): count for symbol, count in model.uses.items()},
            entries=list(map(self.entry, model.entries)),
        )

    def _symbol(self, symbol: str) -> str:
        return self._text(symbol) if step_of(symbol) or kind_of(symbol) else symbol

    def _text(self, text: str) -> str:
        return self._pattern.sub(lambda found: found[1] + self._keys[found[2]], text)

    def _part(self, part: object) -> object | None:
        if isinstance(part, Step):
            return Step(self._text(part.relation), part.inverse)
        return type(part)(self._text(part.kind)) if isinstance(part, All | OfKind) else None
