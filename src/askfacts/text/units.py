"""Units of measure: their spellings, and conversion between them."""

from functools import cache

from askfacts.text.language import LANGUAGES, language
from askfacts.text.tokens import normalise

_DAY = 86_400.0
_YEAR = 365.25 * _DAY
# For each dimension, the size of each unit in a common one.
_SIZES: tuple[dict[str, float], ...] = (
    {"nm": 1e-9, "mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3}
    | {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237, "斤": 500},
    {"ms": 1e-3, "s": 1, "min": 60, "h": 3600, "day": _DAY, "week": 7 * _DAY}
    | {"month": _YEAR / 12, "year": _YEAR},
    {"m2": 1, "km2": 1e6, "ha": 1e4, "亩": 2000 / 3}
    | {"ft2": 0.3048**2, "mi2": 1609.344**2, "acre": 4046.8564224},
    {"ml": 1e-3, "l": 1, "gal": 3.785411784},
    {"km/h": 1, "mph": 1.609344, "m/s": 3.6},
    {"%": 0.01, "fraction": 1},
    {"K": 1, "°C": 1, "°F": 5 / 9},
)
_ABSOLUTE_ZERO = {"°C": -273.15, "°F": -459.67}


@cache
def unit_spellings() -> dict[str, str]:
    """The symbol for each normalised spelling."""
    return {
        normalise(spelling): symbol
        for code in LANGUAGES
        for symbol, spellings in language(code)["units"].items()
        for spelling in (symbol, *spellings)
    }


def symbol_of(unit: str) -> str:
    """ "Miles" → mi. A unit that is not known keeps its spelling."""
    spelling = normalise(unit).strip()
    return unit_spellings().get(spelling, spelling)


def has_size(symbol: str) -> bool:
    """Whether it can be converted to others."""
    return any(symbol in sizes for sizes in _SIZES)


def is_currency(symbol: str) -> bool:
    """Their symbols are the ISO codes."""
    return len(symbol) == 3 and symbol.isascii() and symbol.isalpha() and symbol.isupper()


def convert(value: float, from_unit: str, to_unit: str) -> float | None:
    """The value in another unit, or None if the two do not measure the same known thing.

    Units may be symbols or words: "km", "Miles", "公里". Currencies are never converted.
    """
    source, target = symbol_of(from_unit), symbol_of(to_unit)
    if source == target:
        return float(value)
    for sizes in _SIZES:
        if source in sizes and target in sizes:
            common = (value - _ABSOLUTE_ZERO.get(source, 0)) * sizes[source]
            converted = common / sizes[target] + _ABSOLUTE_ZERO.get(target, 0)
            if source in _ABSOLUTE_ZERO or target in _ABSOLUTE_ZERO:
                return round(converted, 9) + 0.0
            return float(f"{converted:.12g}")  # so that 1.1 km equals a stored 1100 m
    return None
