"""Turn a constant, as an author or a query spells it, into a condition on a typed measure."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import reduce

from askfacts.facts import Period, ThingId, Value, ValueType
from askfacts.plans.algebra import (
    Attribute,
    Compare,
    Comparison,
    Condition,
    Either,
    Measure,
    Not,
    Things,
)
from training.catalogue import Catalogue, PlanError, Scope

_FLAGS = dict.fromkeys(("yes", "y", "true", "t", "1", "是"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0", "否"), False
)


def period(text: str) -> Period:
    """The decade, year, month or day written "1990s", "2023", "2023-03" or "2023-03-09"."""
    match = re.fullmatch(r"(\d{3,4})(?:(s)|-(\d\d?)(?:-(\d\d?))?)?(?: 00:00:00)?", text)
    if not match:
        raise PlanError(f"{text!r} is not a decade, year, month or day")
    year, decade, month, day = match.groups()
    try:
        start = date(int(year), int(month or 1), int(day or 1))
        if day:
            end = start + timedelta(days=1)
        elif month:
            end = (start + timedelta(days=31)).replace(day=1)
        else:
            end = start.replace(year=start.year + (10 if decade else 1))
    except (ValueError, OverflowError) as error:
        raise PlanError(f"{text!r} is not a date") from error
    return Period(start.isoformat(), end.isoformat())


def typed(constant: Value | Period, wanted: ValueType) -> Value | Period:
    """The constant in the type of what it is compared with."""
    if isinstance(constant, Period):
        if wanted in (ValueType.DATE, ValueType.NUMBER):
            return constant
    elif wanted is ValueType.TEXT:
        if not isinstance(constant, bool):
            return str(constant)
    elif wanted is ValueType.DATE:
        timed = re.fullmatch(r"(\d{4}-\d\d-\d\d)[ T](?!00:00:00)(\d\d:\d\d:\d\d)", str(constant))
        return "T".join(timed.groups()) if timed else period(str(constant))
    elif wanted is ValueType.BOOLEAN:
        if (flag := _FLAGS.get(str(constant).casefold())) is not None:
            return flag
    elif wanted is ValueType.NUMBER:
        if not isinstance(constant, str):
            return int(constant) if isinstance(constant, bool) else constant
        if re.fullmatch(r"-?\d+(\.\d+)?", constant):
            return float(constant) if "." in constant else int(constant)
    raise PlanError(f"{constant!r} cannot be compared with a {wanted}")


def narrowed(catalogue: Catalogue, things: tuple[ThingId, ...], to: Scope) -> tuple[ThingId, ...]:
    """Those of the things that could be members of the scope."""
    found = catalogue.store.things(things)
    return tuple(t for t in things if catalogue.overlap(found[t].kinds, to.kinds))


def compare(
    catalogue: Catalogue,
    measure: Measure,
    reaches: Scope,
    comparison: Comparison,
    constant: Value | Period,
) -> Compare:
    """The comparison as a reader would make it: a name or key stands for its thing."""
    if comparison == "=" and isinstance(measure, Attribute) and not isinstance(constant, Period):
        path = measure.path
        if reaches.type is ValueType.THING:
            if things := narrowed(catalogue, catalogue.things(str(constant)), reaches):
                return Compare(measure, "=", Things(things))
            raise PlanError(f"no {'/'.join(sorted(reaches.kinds))} is called {constant!r}")
        identifies = path and (catalogue.is_name(path[-1]) or catalogue.is_key(path[-1]))
        if identifies and (things := catalogue.holders(path[-1].relation, constant)):
            return Compare(Attribute(path[:-1]), "=", Things(things))
    return Compare(measure, comparison, typed(constant, reaches.type))


def negated(condition: Condition) -> Condition:
    return condition.condition if isinstance(condition, Not) else Not(condition)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return reduce(Either, conditions)


def all_of(conditions: Iterable[Condition]) -> Condition:
    """One condition for several. The algebra's "and" is a chain of `Where`, which cannot nest."""
    return negated(any_of(map(negated, conditions)))
