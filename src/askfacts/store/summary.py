"""The small tables that every read needs, for one revision of a memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from askfacts.facts import Schema, Step
from askfacts.store.codec import kind_from, relation_from

KIND, RELATION = range(2)


@dataclass(frozen=True)
class Summary:
    """Never changed, so that a write which is rolled back leaves nothing behind."""

    revision: str = ""
    schema: Schema = field(default_factory=lambda: Schema({}, {}))
    numbers: dict[str, int] = field(default_factory=dict)  # of relations, by key
    kind_numbers: dict[str, int] = field(default_factory=dict)
    steps: dict[int, Step] = field(default_factory=dict)  # by number, or ~number going back
    kindsets: list[tuple[str, ...]] = field(default_factory=list)
    kindsets_with: dict[str, list[int]] = field(default_factory=dict)  # by kind

    def updated(
        self,
        revision: str,
        entries: Iterable[tuple[int, int, dict[str, Any]]],
        kindsets: list[tuple[str, ...]],
    ) -> Summary:
        """With these further kindsets, and entries: (KIND or RELATION, number, fields).

        An entry with no fields has been deleted.
        """
        kinds, relations = dict(self.schema.kinds), dict(self.schema.relations)
        numbers, kind_numbers, steps = dict(self.numbers), dict(self.kind_numbers), dict(self.steps)
        for part, number, fields in entries:
            if part == KIND and fields:
                kinds[fields["key"]], kind_numbers[fields["key"]] = kind_from(fields), number
            elif part == KIND:
                for key in [key for key, known in kind_numbers.items() if known == number]:
                    del kinds[key], kind_numbers[key]
            elif fields:
                key = fields["key"]
                relations[key], numbers[key] = relation_from(fields), number
                steps[number], steps[~number] = Step(key), Step(key, True)
            elif number in steps:
                key = steps.pop(number).relation
                del relations[key], numbers[key], steps[~number]
        with_kind = self.kindsets_with
        if kindsets:
            with_kind = {kind: list(found) for kind, found in with_kind.items()}
            for number, kindset in enumerate(kindsets, len(self.kindsets)):
                for kind in kindset:
                    with_kind.setdefault(kind, []).append(number)
        schema, kindsets = Schema(kinds, relations), self.kindsets + kindsets
        return Summary(revision, schema, numbers, kind_numbers, steps, kindsets, with_kind)
