"""A shape is a plan with slots where a question's names and numbers go.

It names relations and kinds by their keys and holds no thing, so it outlasts any change.
"""

import hashlib
import json
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import lru_cache, reduce
from typing import Any, cast

from askfacts.examples.frames import Asked, Filler, Frame
from askfacts.facts import Period, Schema, Step
from askfacts.plans import All, Combine, Compare, Follow, OfKind, Path, Plan, SetPlan, Things
from askfacts.plans.trees import RECORDS, from_json, mapped, parts, parts_of_type

END, NOTHING = "end", "nothing"
_FORWARD, _BACK, _KIND = ">", "<", ":"


@dataclass(frozen=True, slots=True)
class Slot:
    number: int


@dataclass(frozen=True, slots=True)
class Nothing:
    """The question should be declined, unless relations added since can answer it."""

    relations: str  # a digest of their keys

    @staticmethod
    def within(schema: Schema) -> Nothing:
        keys = json.dumps(sorted(schema.relations))
        return Nothing(hashlib.sha256(keys.encode()).hexdigest()[:16])


Shape = Plan | Nothing
TOPIC = Things(cast(Any, (Slot(0),)))


def along(path: Path) -> Plan:
    """The shape that follows a path from the thing in the first slot."""
    return reduce(Follow, path, cast(Any, TOPIC))  # type: ignore[no-any-return]


def apart(shape: Plan) -> Plan:
    """The same path without its start: to some, "who wrote the films of X" means who else."""
    return Combine("without", cast(SetPlan, shape), TOPIC)


def bare(shape: Shape) -> Shape:
    """The reverse of `apart`. The two are one to the network."""
    is_apart = isinstance(shape, Combine) and shape == apart(shape.left)
    return cast(Combine, shape).left if is_apart else shape


def path_of(shape: Shape) -> Path | None:
    """The reverse of `along`; None for any other shape."""
    path: Path = ()
    shape = bare(shape)
    while isinstance(shape, Follow) and not shape.transitive:
        path = (shape.step, *path)
        shape = shape.source
    return path if shape == TOPIC and path else None


def abstracted(plan: Plan, asked: Asked) -> tuple[Frame, Plan] | None:
    """None if the plan has a thing that the question does not name."""
    used: list[Filler] = []
    unnamed: list[int] = []

    def take(fitting: Iterator[Filler]) -> Slot | None:
        for filler in fitting:
            if filler in used or asked.frame([*used, filler]):
                used.extend([filler] * (filler not in used))
                return Slot(used.index(filler))
        return None

    def change(part: object) -> object | None:
        if isinstance(part, Things):
            left, slots = set(part.ids), []
            while left and (
                slot := take(f for f in asked.fillers if f.things and left.issuperset(f.things))
            ):
                left -= set(used[slot.number].things)
                slots.append(slot)
            unnamed.extend(left)
            return Things(cast(Any, tuple(slots)))
        if isinstance(part, Compare) and isinstance(part.operand, str):
            sorts = {f"value:{step.relation}" for step in parts_of_type(part.measure, Step)}
            slot = take(f for f in asked.fillers if f.sort in sorts and part.operand in f.values)
            return replace(part, operand=cast(Any, slot)) if slot else part
        # A 1 is more often the "top 1" of a superlative than a number that was typed.
        if isinstance(part, Period) or (type(part) in (int, float) and part != 1):
            return take(f for f in asked.fillers if f.values == (part,))
        return None

    shape = mapped(plan, change)
    frame = asked.frame(used)
    if unnamed or frame is None:
        return None
    places = [Slot(frame.fillers.index(filler)) for filler in used]
    return frame, mapped(shape, lambda p: places[p.number] if isinstance(p, Slot) else None)


def filled(shape: Plan, fillers: Sequence[Filler]) -> Plan:
    def change(part: object) -> object | None:
        if isinstance(part, Things):
            named = (fillers[slot.number].things for slot in cast(Sequence[Slot], part.ids))
            return Things(tuple(dict.fromkeys(thing for things in named for thing in things)))
        return fillers[part.number].values[0] if isinstance(part, Slot) else None

    return mapped(shape, change)


def fits(shape: Shape, schema: Schema) -> bool:
    """Whether the memory still has all that the shape names."""
    if isinstance(shape, Nothing):
        return shape == Nothing.within(schema)
    return stays_within(shape, schema.relations, schema.kinds)


def stays_within(plan: Plan, relations: Container[str], kinds: Container[str]) -> bool:
    return all(
        part.relation in relations if isinstance(part, Step) else part.kind in kinds
        for part in parts(plan)
        if isinstance(part, Step | All | OfKind)
    )


def shape_from_json(stored: Any) -> Shape:
    shape = from_json(stored, {**RECORDS, "Slot": Slot, "Nothing": Nothing})
    hash(shape)  # a list where a tuple belongs
    named = [each for part in parts_of_type(shape, Things) for each in part.ids]
    if not isinstance(shape, Shape) or not all(isinstance(each, Slot) for each in named):
        raise ValueError("not a shape")
    return shape


def step_symbol(step: Step) -> str:
    return (_BACK if step.inverse else _FORWARD) + step.relation


def step_of(symbol: str) -> Step | None:
    return Step(symbol[1:], symbol[0] == _BACK) if symbol[0] in (_FORWARD, _BACK) else None


def kind_symbol(key: str) -> str:
    return _KIND + key


def kind_of(symbol: str) -> str | None:
    return symbol[1:] if symbol[0] == _KIND else None


@lru_cache(maxsize=1 << 14)
def symbols_of(shape: Shape) -> tuple[str, ...]:
    """The parts of a shape in the order in which they are carried out. A path gives its steps."""
    if isinstance(shape, Nothing):
        return NOTHING, END
    symbols = list(_symbols(bare(shape)))
    return (*symbols[symbols[:1] == ["slot 0"] :], END)


def _symbols(part: object) -> Iterator[str]:
    if isinstance(part, Step):
        yield step_symbol(part)
    elif isinstance(part, All | OfKind):
        yield kind_symbol(part.kind)
    elif isinstance(part, Slot):
        yield f"slot {part.number}"
    elif type(part) is tuple:
        for child in part:
            yield from _symbols(child)
    elif is_dataclass(part):
        settings = []
        for field in fields(part):
            child = getattr(part, field.name)
            if is_dataclass(child) or (isinstance(child, tuple) and type(child) is not Period):
                yield from _symbols(child)
            elif child != field.default:
                settings.append(f"{field.name}={child}")
        name = type(part).__name__
        if settings or name not in ("Things", "Follow", "Attribute", "Where"):
            yield " ".join([name, *settings])
