"""Data that is already in Python: data frames, records and triples."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

from askfacts.facts import InputError
from askfacts.formats.content import Table
from askfacts.formats.headers import unique_headers
from askfacts.formats.records import Fields, Flattener

_ACCEPTED = "give a path, a pandas or polars frame, dicts, or (subject, relation, object) triples"


def read_object(data: Any, name: str) -> list[Table]:
    flattener = Flattener(name)
    if (fields := _frame_fields(data)) is not None:
        flattener.add(name, fields, range(1, len(next(iter(fields.values()), ())) + 1))
    elif isinstance(data, Mapping):
        flattener.add_records(name, [data])
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        items = map(_named, data)
        first = list(islice(items, 1))
        keyed = bool(first) and isinstance(first[0], Mapping)
        numbered = enumerate(chain(first, items), 1)
        flattener.add_records(name, (_record(item, keyed, name, n) for n, item in numbered))
    else:
        raise InputError(f"{name}: cannot read a {type(data).__name__}; {_ACCEPTED}")
    return flattener.tables


def _named(item: Any) -> Any:
    """A named tuple is a record, and one of three fields is no triple unless they say so."""
    return item._asdict() if hasattr(item, "_asdict") else item


def _record(item: Any, keyed: bool, name: str, position: int) -> Mapping[str, Any]:
    if keyed and isinstance(item, Mapping):
        return item
    if not keyed and isinstance(item, tuple | list) and len(item) == 3:
        return dict(zip(("subject", "relation", "object"), item, strict=True))
    raise InputError(f"{name} item {position}: not a {'dict' if keyed else 'triple'}; {_ACCEPTED}")


def _frame_fields(data: Any) -> Fields | None:
    """A frame's columns. Frames are known by their methods, so neither library is imported."""
    if hasattr(data, "collect_schema"):  # polars
        frame = data.lazy().collect()
        names, columns = frame.columns, [_widened(s.to_list(), s) for s in frame.get_columns()]
    elif hasattr(data, "iloc") and hasattr(data, "columns"):  # pandas
        if any(data.index.names) or data.index.dtype.kind != "i":
            data = data.reset_index(allow_duplicates=True)
        names = [" ".join(map(str, n)) if isinstance(n, tuple) else n for n in data.columns]
        columns = [
            _widened(s.astype(object).where(s.notna(), None).tolist(), s) for _, s in data.items()
        ]
    elif isinstance(data, Mapping) and _are_columns(list(data.values())):
        names, columns = list(data), list(data.values())
    else:
        return None
    return dict(zip(unique_headers(names), columns, strict=True))


def _are_columns(values: list[Any]) -> bool:
    return all(isinstance(v, list) for v in values) and len(set(map(len, values))) == 1


def _widened(values: list[Any], series: Any) -> list[Any]:
    """Widened directly, a 32-bit 0.1 would be 0.10000000149."""
    if str(series.dtype).lower() != "float32":
        return values
    import numpy as np

    return [None if value is None else float(str(np.float32(value))) for value in values]
