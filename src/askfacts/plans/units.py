"""The unit of a plan's result. That of a time is its pattern, by which it is written."""

from askfacts.facts import Schema, Value
from askfacts.plans.algebra import (
    Arithmetic,
    Attribute,
    Calculate,
    Combine,
    Each,
    Figures,
    Follow,
    Group,
    InUnit,
    Measure,
    Plan,
    Summary,
    Tabulate,
    Top,
    Total,
    Where,
)
from askfacts.text.clocks import as_duration, is_clock, spell_clock


def shown(value: Value, unit: str | None) -> Value:
    is_number = isinstance(value, int | float)
    return spell_clock(float(value), unit) if unit and is_number and is_clock(unit) else value


def column_units(plan: Plan, schema: Schema) -> list[str | None]:
    """For each of the result's columns."""
    match plan:
        case Tabulate(source, measures):
            return [unit_of(source if m == Attribute() else m, schema) for m in measures]
        case Figures(totals):
            return [unit_of(total, schema) for total in totals]
    return [unit_of(plan, schema)]


def unit_of(part: Plan | Measure, schema: Schema) -> str | None:
    match part:
        case Follow(_, step) | Group(_, (*_, step)) | Attribute((*_, step)):
            return None if step.inverse else schema.relations[step.relation].unit
        case Where(source) | Top(source) | Each(source) | Combine(_, source):
            return unit_of(source, schema)
        case InUnit(new=unit):
            return unit
        case Calculate("%"):
            return "%"
        case Total(function, source, measure):
            inner = unit_of(source if measure == Attribute() else measure, schema)
        case Summary(function, path, of):
            inner = unit_of(of or Attribute(path), schema)
        case Calculate("+" | "-", left, _) | Arithmetic("+" | "-", left, _):
            function, inner = "sum", unit_of(left, schema)
        case _:
            return None
    if inner is None or function in ("count", "distinct"):
        return None
    return as_duration(inner) if function == "sum" else inner
