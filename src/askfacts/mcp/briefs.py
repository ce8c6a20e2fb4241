"""Results cut to a size that an agent can read. Whatever is left out is counted."""

from typing import Any

from askfacts.answer import Answer
from askfacts.facts import InputError, Kind, Relation, Schema

MOST_RELATIONS = 300
MOST_TYPES = 200
_EXAMPLES = 3
_LONGEST_EXAMPLE = 60  # characters


def brief_answer(answer: Answer, limit: int) -> dict[str, Any]:
    whole = answer.to_dict()
    for part in (whole, *whole["alternatives"]):
        for key in ("answers", "rows"):
            if len(part[key] or ()) > limit:
                part[f"{key}_total"], part[key] = len(part[key]), part[key][:limit]
    return whole


def brief_schema(schema: Schema, only: str | None) -> dict[str, Any]:
    """Each type with the relations that lead from it, the largest first."""
    wanted = schema.kinds if only is None else schema.kinds_called(only)
    if only is not None and not wanted:
        raise InputError(f'there is no type "{only}"; call `schema` with none to list them')
    kinds = sorted(wanted.values(), key=lambda kind: -kind.count)
    relations = sorted(schema.relations.values(), key=lambda relation: -relation.count)
    types, room = [], MOST_RELATIONS
    for kind in kinds[:MOST_TYPES]:
        own = [relation for relation in relations if kind.key in relation.subjects]
        shown = own[: max(room // min(len(kinds), 10), 0)] if len(relations) > room else own
        types.append(_kind(kind, shown, len(own)))
        room -= len(shown) * (len(relations) > MOST_RELATIONS)
    return _stated(types=types, types_left_out=len(kinds[MOST_TYPES:])) or {"types": []}


def _kind(kind: Kind, relations: list[Relation], total: int) -> dict[str, Any]:
    return _stated(
        type=kind.key,
        label=kind.label,
        count=kind.count,
        description=kind.description,
        among=list(kind.parents),
        nameless=kind.mediator,
        relations=list(map(_relation, relations)),
        relations_left_out=total - len(relations),
    )


def _relation(relation: Relation) -> dict[str, Any]:
    examples = relation.examples[:_EXAMPLES] if relation.low is None else ()
    return _stated(
        key=relation.key,
        label=relation.label,
        holds=str(relation.type),
        leads_to=list(relation.objects)[:_EXAMPLES],
        unit=relation.unit,
        description=relation.description,
        range=relation.low is not None and [relation.low, relation.high],
        examples=[e[:_LONGEST_EXAMPLE] if isinstance(e, str) else e for e in examples],
        undecided=relation.undecided,
    )


def _stated(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
