"""A conversation's turns as JSON. Things are saved by identity, which outlasts any change."""

from collections.abc import Mapping, Sequence
from typing import Any

from askfacts.dialog.history import Frame, Turn
from askfacts.facts import InputError, ThingId
from askfacts.plans import Things
from askfacts.plans.trees import RECORDS, from_json, mapped, parts, parts_of_type, to_json

VERSION = 1
_MOST_PARTS = 20_000


def things_in(turns: Sequence[Turn]) -> set[ThingId]:
    return {thing for part in parts_of_type(tuple(turns), Things) for thing in part.ids}


def to_state(turns: Sequence[Turn], identities: Mapping[ThingId, str]) -> dict[str, Any]:
    things = {str(thing): identities[thing] for thing in sorted(things_in(turns))}
    return {"version": VERSION, "turns": to_json(list(turns)), "things": things}


def from_state(state: Any) -> tuple[list[Turn], dict[ThingId, str]]:
    try:
        if state["version"] != VERSION:
            raise InputError("that chat was saved by another release; start a new one")
        turns = from_json(state["turns"], {**RECORDS, "Turn": Turn, "Frame": Frame})
        identities = {int(thing): str(identity) for thing, identity in state["things"].items()}
        hash(tuple(turns))  # a list where a tuple belongs
        is_whole = things_in(turns) <= identities.keys() and all(map(_is_turn, turns))
        if is_whole and sum(1 for _ in parts(tuple(turns))) <= _MOST_PARTS:
            return list(turns), identities
    except AttributeError, KeyError, RecursionError, TypeError, ValueError:
        pass
    raise InputError("that is not a chat's state; give what `Chat.state()` returned")


def renumbered(turn: Turn, numbers: Mapping[ThingId, ThingId]) -> Turn | None:
    """None if one of its things is gone."""
    if not things_in([turn]) <= numbers.keys():
        return None

    def change(part: object) -> Things | None:
        return Things(tuple(numbers[t] for t in part.ids)) if isinstance(part, Things) else None

    return mapped(turn, change)


def _is_turn(turn: object) -> bool:
    return (
        isinstance(turn, Turn)
        and 0 <= turn.confidence <= 1
        and all(isinstance(word, str) for word in (*turn.symbols, *turn.stems))
        and all(isinstance(word, str) for word in dict(turn.leads).values())
        and all(isinstance(things, Things) for things in turn.named)
        and 0 <= turn.read <= 1
        and (turn.frame is None or type(turn.frame.before) is type(turn.frame.after) is str)
    )
