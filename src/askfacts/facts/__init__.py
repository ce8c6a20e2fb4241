"""The shared words: things, relations, facts, sources and errors."""

from askfacts.facts.errors import AskFactsError, InputError, ModelError, StoreError, Undecided
from askfacts.facts.schema import Kind, Relation, Schema, Step, ValueType
from askfacts.facts.values import Fact, Name, Node, Origin, Period, Thing, ThingId, Value

__all__ = [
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
