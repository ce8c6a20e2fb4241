"""The shared words: things, relations, facts, sources and errors."""

from askfacts.facts.errors import AskFactsError, InputError, ModelError, StoreError, Undecided
from askfacts.facts.schema import UNTYPED, Kind, Relation, Schema, Step, ValueType
from askfacts.facts.values import Fact, Name, Node, Origin, Period, Thing, ThingId, Value

__all__ = [
    "UNTYPED",
    "AskFactsError",
    "Fact",
    "InputError",
    "Kind",
    "ModelError",
    "Name",
    "Node",
    "Origin",
    "Period",
    "Relation",
    "Schema",
    "Step",
    "StoreError",
    "Thing",
    "ThingId",
    "Undecided",
    "Value",
    "ValueType",
]
