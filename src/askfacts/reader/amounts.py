"""A number or date of the question, as a value of the column that it is compared with."""

from askfacts.facts import Period, Relation, Value, ValueType
from askfacts.plans.scalars import is_number, tidy
from askfacts.reader.atlas import holds_months
from askfacts.text import Quantity, convert
from askfacts.text.clocks import clock_count, is_clock
from askfacts.text.yearless import MONTH_NUMBER, YEARLESS, settled

_DURATIONS = ("ms", "s", "min", "h")
_FAR = 3  # times beyond a column's range
_LEAST_PERCENT = 5  # a smaller one may well be meant of a column of small percentages


def operand_of(
    quantity: Quantity, type_: ValueType, relation: Relation | None = None
) -> Value | Period | None:
    """The quantity as a value of this type in the relation's unit, if it can be one."""
    period, unit = quantity.period, relation.unit if relation else None
    if quantity.unit == YEARLESS and period:
        if type_ is not ValueType.DATE:
            return None
        return settled(period, str(relation.low), str(relation.high)) if relation else period
    if type_ is ValueType.DATE:
        return period
    if quantity.unit == MONTH_NUMBER and relation and not holds_months(relation):
        return None
    if quantity.value is None:
        whole_years = period and all(end[4:] in ("", "-01", "-01-01") for end in period)
        return period if whole_years else None
    if relation and unit and is_clock(unit):
        typical = relation.high if isinstance(relation.high, int | float) else 0
        return clock_count(quantity.value, quantity.unit, unit, typical)
    if relation and quantity.unit:
        unit = _unit_by_range(quantity.value, quantity.unit, relation) or unit
    converted = convert(quantity.value, quantity.unit, unit) if quantity.unit and unit else None
    return quantity.value if converted is None else tidy(converted)


def is_far(value: float, relation: Relation) -> bool:
    """Whether it is of another order than the relation's positive numbers."""
    low, high = relation.low, relation.high
    return is_number(low) and is_number(high) and not low / _FAR <= value <= high * _FAR


def _unit_by_range(value: float, unit: str, relation: Relation) -> str | None:
    """Values of 80 to 180 beside "two hours" are minutes, and 0.3 beside 20% is a share."""
    low, high = relation.low, relation.high
    if not (is_number(low) and is_number(high)):
        return None
    if unit in ("%", "fraction") and convert(1, relation.unit or "%", "%") == 1:
        percent = value if unit == "%" else 100 * value
        return "fraction" if 0 <= low <= high <= 1 and percent >= _LEAST_PERCENT else None
    if relation.unit or unit not in _DURATIONS or not is_far(value, relation):
        return None
    fitting = [to for to in _DURATIONS if low <= (convert(value, unit, to) or 0) <= high]
    return fitting[0] if len(fitting) == 1 else None
