"""Which results are durations or times of day, and so are written like 4:32."""

from askfacts.facts import Schema, Value
from askfacts.plans.algebra import (
    Arithmetic,
    Attribute,
    Calculate,
    Combine,
    Figures,
    Follow,
    Group,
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


def column_clocks(plan: Plan, schema: Schema) -> list[str | None]:
    """The pattern of each of the result's columns that holds times."""
    match plan:
        case Tabulate(source, measures):
            return [clock_of(source if m == Attribute() else m, schema) for m in measures]
        case Figures(totals):
            return [clock_of(total, schema) for total in totals]
    return [clock_of(plan, schema)]


def clock_of(part: Plan | Measure, schema: Schema) -> str | None:
    match part:
        case Follow(_, step) | Group(_, (*_, step)) | Attribute((*_, step)):
            unit = schema.relations[step.relation].unit
            return unit if is_clock(unit) and not step.inverse else None
        case Where(source) | Top(source) | Combine(_, source):
            return clock_of(source, schema)
        case Total(function, source, measure):
            inner = clock_of(source if measure == Attribute() else measure, schema)
        case Summary(function, path, of):
            inner = clock_of(of or Attribute(path), schema)
        case Calculate("+" | "-", left, _) | Arithmetic("+" | "-", left, _):
            function, inner = "sum", clock_of(left, schema)
        case _:
            return None
    if inner is None or function in ("count", "distinct"):
        return None
    return as_duration(inner) if function == "sum" else inner
