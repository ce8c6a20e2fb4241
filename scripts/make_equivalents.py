"""Write the generated table of names that stand for one another.

pip install babel pycountry
python scripts/make_equivalents.py > src/askfacts/index/equivalents/generated.tsv
"""

import sys
from collections.abc import Iterator

import pycountry
from babel import Locale
from babel.core import get_cldr_version

ENGLISH = Locale("en")
CHINESE = (Locale("zh", script="Hans"), Locale("zh", script="Hant"))
CONTINENTS = ("002", "003", "005", "009", "013", "029", "142", "150", "419")  # UN M49
FEDERATIONS = ("US", "CA", "AU")  # where addresses give the state by its code

Row = tuple[str, list[str | None]]


def territory(code: str) -> list[str | None]:
    return [locale.territories.get(code) for locale in (ENGLISH, *CHINESE)]


def places() -> Iterator[Row]:
    for country in sorted(pycountry.countries, key=lambda each: each.alpha_2):
        names = [
            getattr(country, field, None) for field in ("name", "common_name", "official_name")
        ]
        codes = [f"={country.alpha_2}", f"={country.alpha_3}"]
        yield "country", [*territory(country.alpha_2), *names, *codes]
    for code in CONTINENTS:
        yield "continent", territory(code)
    for code in FEDERATIONS:
        for state in sorted(pycountry.subdivisions.get(country_code=code), key=lambda s: s.code):
            yield "state", [state.name, "=" + state.code.partition("-")[2]]
    for zone, names in sorted(CHINESE[0].time_zones.items()):
        if "city" in names and not zone.startswith(("Etc/", "Antarctica/")):
            city = ENGLISH.time_zones.get(zone, {}).get("city")
            city = city or zone.rpartition("/")[2].replace("_", " ")
            yield "city", [city, *(each.time_zones.get(zone, {}).get("city") for each in CHINESE)]


def languages() -> Iterator[Row]:
    for code, name in sorted(ENGLISH.languages.items()):
        if len(code) == 2:
            chinese = [locale.languages.get(code) for locale in CHINESE]
            yield "language", [name, *chinese, f"={code.upper()}"]


def calendar() -> Iterator[Row]:
    for group, field in (("weekday", "days"), ("month", "months")):
        english = getattr(ENGLISH, field)["format"]
        chinese = getattr(CHINESE[0], field)["format"]
        for number, name in sorted(english["wide"].items()):
            names = [chinese[width][number] for width in ("wide", "abbreviated")]
            yield group, [name, *names, "=" + english["abbreviated"][number]]


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")
    print("# Made by scripts/make_equivalents.py; add to written.tsv instead of editing this.")
    print(f"# From Unicode CLDR {get_cldr_version()} through Babel (© Unicode, Inc., Unicode-3.0),")
    print("# with ISO 3166 names and codes through pycountry.")
    for group, names in (*places(), *languages(), *calendar()):
        print(group, "|".join(dict.fromkeys(filter(None, names))), sep="\t")


if __name__ == "__main__":
    main()
