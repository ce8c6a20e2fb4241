"""Dates typed without their year, or a range's end without its month: "in March", "1 to 5 May"."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from askfacts.facts import Period
from askfacts.text.periods import Dated, interval

YEARLESS = "yearless"  # the unit of a date whose year the data has to settle
MONTH_NUMBER = "month number"  # the unit of "June" read as 6
_NEAR = 12  # characters between the ends of a range


def completed(found: Sequence[Dated], today: date) -> list[Dated]:
    """Each partial date filled in from the nearest fuller one, or else put in the latest year."""
    outer = [each for each in found if not (each.lacks and any(_holds(o, each) for o in found))]
    done = [each for each in outer if not each.lacks]
    for lacks in ("year", "month"):
        donors = [each for each in done if each.form in ("day", "month", "year")]
        for each in (each for each in outer if each.lacks == lacks):
            donor = min(donors, key=lambda other: _gap(each, other), default=None)
            with suppress(ValueError):  # 29 February, or the 31st of a short month
                done += _filled(each, donor, today)
    return done


def _holds(outer: Dated, inner: Dated) -> bool:
    is_longer = outer.end - outer.start > inner.end - inner.start
    return is_longer and outer.start <= inner.start and inner.end <= outer.end


def _gap(one: Dated, other: Dated) -> int:
    return max(one.start - other.end, other.start - one.end)


def _filled(partial: Dated, donor: Dated | None, today: date) -> list[Dated]:
    day = date.fromisoformat(partial.period.start)
    if donor is None:
        if partial.lacks == "month":
            return []
        day, lacks = day.replace(year=today.year), "year"
    else:
        given, lacks = date.fromisoformat(donor.period.start), donor.lacks
        if partial.lacks == "month":
            if donor.form != "day" or not 0 <= _gap(partial, donor) <= _NEAR:
                return []
            day = day.replace(month=given.month)
        day = day.replace(year=given.year)
        # "From November to February 2025" starts in the year before.
        if donor.form != "year" and 0 <= _gap(partial, donor) <= _NEAR and partial.lacks == "year":
            is_first = partial.start < donor.start
            if day.month != given.month and is_first == (day > given):
                day = day.replace(year=given.year + (-1 if is_first else 1))
    return [partial._replace(period=interval(partial.form, day), lacks=lacks)]


def settled(period: Period, low: str, high: str) -> Period | None:
    """A yearless date in the one year that dates from `low` to `high` allow."""
    first, end = map(date.fromisoformat, period)
    form = "day" if (end - first).days == 1 else "month"
    try:
        years = range(int(low[:4]), int(high[:4]) + 1)
        periods = [interval(form, first.replace(year=year)) for year in years]
    except ValueError:
        return None
    within = [each for each in periods if low < each.end and each.start <= high]
    fitting = within or periods
    return fitting[0] if len(fitting) == 1 else None
