"""The TOML file in which a user corrects what was understood."""

import tomllib
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from askfacts.facts import InputError, Kind, Relation, ValueType

LARGEST_MAPPING = 10_000_000  # bytes
ROLES = ("label", "alias", "type", "description", "subclass", "none")
_CHOICES = {
    "type": tuple(map(str, ValueType)),
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": (".", ","),
    "role": ROLES,
}
_LISTS = ("name", "key", "synonyms", "triples")
_FLAGS = ("mediator", "ignore", "separate", "entail")


@dataclass(frozen=True, slots=True)
class _Wording:
    label: str | None = None
    synonyms: tuple[str, ...] = ()
    description: str | None = None

    def reword[Described: (Kind, Relation)](self, described: Described) -> Described:
        return replace(
            described,
            label=self.label or described.label,
            synonyms=tuple(dict.fromkeys((*self.synonyms, *described.synonyms))),
            description=self.description or described.description,
        )


@dataclass(frozen=True, slots=True)
class KindSettings(_Wording):
    """None leaves a choice to inference; an empty list means "there is none"."""

    name: tuple[str, ...] | None = None
    key: tuple[str, ...] | None = None
    mediator: bool | None = None
    separate: bool = False  # never one kind with another table of the same header
    triples: tuple[str, ...] | None = None  # the subject, relation and object columns


@dataclass(frozen=True, slots=True)
class RelationSettings(_Wording):
    type: str | None = None
    link: str | None = None  # "kind" or "kind.column"; "" for no link
    unit: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    role: str | None = None
    ignore: bool = False


@dataclass(frozen=True, slots=True)
class Mapping:
    text: str = ""
    date_order: str | None = None
    decimal: str | None = None
    entail: bool = True  # add the links that follow from a graph's stated ones
    kinds: dict[str, KindSettings] = field(default_factory=dict)
    relations: dict[str, RelationSettings] = field(default_factory=dict)

    def kind(self, key: str) -> KindSettings:
        return self.kinds.get(key) or KindSettings()

    def relation(self, key: str) -> RelationSettings:
        return self.relations.get(key) or RelationSettings()

    def renamed(self, kinds: dict[str, str]) -> Mapping:
        """The same settings under new keys for some kinds. Any already under a new key win."""

        def new(key: str) -> str:
            old = next((k for k in kinds if key == k or key.startswith(f"{k}.")), None)
            return key if old is None else kinds[old] + key.removeprefix(old)

        def moved[Settings](entries: dict[str, Settings]) -> dict[str, Settings]:
            ordered = sorted(entries, key=lambda key: new(key) == key)
            return {new(key): entries[key] for key in ordered}

        relinked = {k: replace(s, link=s.link and new(s.link)) for k, s in self.relations.items()}
        return replace(self, kinds=moved(self.kinds), relations=moved(relinked))


def read_mapping(path: Path) -> Mapping:
    try:
        with Path(path).open("rb") as file:
            data = file.read(LARGEST_MAPPING + 1)
        if len(data) > LARGEST_MAPPING:
            raise InputError(f"{path} is over {LARGEST_MAPPING:,} bytes; is it really a mapping?")
        return parse_mapping(data.decode("utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the mapping's path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save the mapping as UTF-8") from None


def parse_mapping(text: str, where: str = "the mapping") -> Mapping:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: {error}; correct the TOML there") from None
    sections: dict[str, Any] = {}
    for section, shape in (("kinds", KindSettings), ("relations", RelationSettings)):
        entries = document.pop(section, {})
        if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
            raise InputError(f'{where}: write each of the {section} as [{section}."its key"]')
        sections[section] = {
            key: shape(
                **_settings(entry, [*shape.__dataclass_fields__], f'{where} [{section}."{key}"]')
            )
            for key, entry in entries.items()
        }
    allowed = ["date_order", "decimal", "entail", "kinds", "relations"]
    return Mapping(text, **_settings(document, allowed, where), **sections)


def suggestion(wrong: str, known: list[str]) -> str:
    close = get_close_matches(wrong, known, 1)
    return f'did you mean "{close[0]}"?' if close else f"use one of {', '.join(known[:20])}"


def _settings(entry: dict[str, Any], allowed: list[str], where: str) -> dict[str, Any]:
    for setting, value in entry.items():
        if setting not in allowed:
            remedy = suggestion(setting, allowed)
            if isinstance(value, dict) and "unit" in allowed:
                remedy = 'put a key with a dot in quotes, as in [relations."table.column"]'
            raise InputError(f'{where}: there is no setting "{setting}"; {remedy}')
    return {setting: _value(setting, value, where) for setting, value in entry.items()}


def _value(setting: str, value: Any, where: str) -> Any:
    if setting in _CHOICES:
        fits, wanted = value in _CHOICES[setting], " or ".join(f'"{c}"' for c in _CHOICES[setting])
    elif setting in _FLAGS:
        fits, wanted = isinstance(value, bool), "true or false"
    elif setting in _LISTS:
        items = [value] if isinstance(value, str) else [] if value is False else value
        fits = isinstance(items, list) and all(isinstance(item, str) for item in items)
        wanted = 'a list of texts, such as ["a", "b"]'
        if setting == "triples":
            fits = fits and len(items) == len(set(items)) and len(items) in (0, 3)
            wanted = "the subject, relation and object columns, or false"
        if fits:
            return tuple(items)
    elif setting == "link" and value is False:
        return ""
    else:
        fits, wanted = isinstance(value, str), "text in quotes"
    if not fits:
        raise InputError(f"{where}: {setting} cannot be {value!r}; give {wanted}")
    return value
