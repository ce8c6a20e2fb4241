"""The present understanding of a memory, as a mapping to start from."""

import json
import re
from dataclasses import fields

from askfacts.facts import Kind, Relation, Schema, ValueType
from askfacts.ingest.mapping import KindSettings, RelationSettings, parse_mapping
from askfacts.store import Store

_PREFACE = """\
# What askfacts understood. To change a setting, remove its "#" and edit it, then run
#   askfacts add --mapping THIS_FILE
"""


def mapping_template(store: Store) -> str:
    """The remembered settings, with everything that was inferred beside them as comments."""
    with store.snapshot():
        schema, mapping = store.schema(), parse_mapping(store.mapping())
    defaults = {"date_order": mapping.date_order, "decimal": mapping.decimal}
    lines = [_PREFACE, *(f"{k} = {_toml(v)}" for k, v in defaults.items() if v)]
    if not mapping.entail:
        lines.append("entail = false")
    for key in {**schema.kinds, **mapping.kinds}:
        inferred = _of_kind(schema.kinds[key], schema) if key in schema.kinds else {}
        lines += _section("kinds", key, inferred, mapping.kind(key))
    for key in {**schema.relations, **mapping.relations}:
        inferred = _of_relation(schema.relations[key], schema) if key in schema.relations else {}
        lines += _section("relations", key, inferred, mapping.relation(key))
    return "\n".join(lines) + "\n"


def _is_column(relation: Relation) -> bool:
    return any(relation.key == f"{kind}.{relation.header}" for kind in relation.subjects)


def _is_table(kind: str, schema: Schema) -> bool:
    return any(r.key == f"{kind}.{r.header}" for r in schema.relations.values())


def _of_kind(kind: Kind, schema: Schema) -> dict[str, object]:
    inferred: dict[str, object] = {"label": kind.label, "synonyms": kind.synonyms}
    if _is_table(kind.key, schema):
        for setting, keys in (("name", kind.names), ("key", kind.keys)):
            inferred[setting] = [key.removeprefix(f"{kind.key}.") for key in keys]
    return inferred | {"mediator": kind.mediator}


def _of_relation(relation: Relation, schema: Schema) -> dict[str, object]:
    inferred: dict[str, object] = {"label": relation.label, "synonyms": relation.synonyms}
    if relation.type is ValueType.THING and _is_column(relation):
        tables = [kind for kind in relation.objects if _is_table(kind, schema)]
        return inferred | ({"link": tables[0]} if len(tables) == 1 else {})
    # Cells that are declared to be text are not split into lists.
    if relation.type is not ValueType.TEXT or relation.count == relation.subject_count:
        inferred["type"] = str(relation.type)
    if relation.type is ValueType.NUMBER:
        inferred["unit"] = relation.unit or ""
    if relation.undecided and relation.type is ValueType.DATE:
        inferred["date_order"] = "dmy"
    elif relation.undecided:
        inferred["decimal"] = "."
    return inferred


def _section(
    section: str, key: str, inferred: dict[str, object], given: KindSettings | RelationSettings
) -> list[str]:
    settings = {
        f.name: getattr(given, f.name) for f in fields(given) if getattr(given, f.name) != f.default
    }
    return [
        f"\n[{section}.{_toml(key)}]",
        *(f"{setting} = {_toml(value)}" for setting, value in settings.items()),
        *(f"# {name} = {_toml(value)}" for name, value in inferred.items() if name not in settings),
    ]


def _toml(value: object) -> str:
    """JSON's strings, lists and flags are TOML's, but for the control characters it leaves bare."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)
