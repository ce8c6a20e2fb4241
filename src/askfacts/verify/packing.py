"""Learned models as bytes: dataclasses of arrays, in safetensors behind a checksum."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, cast, get_args, get_origin, get_type_hints

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from askfacts.checksums import checksummed, verified
from askfacts.facts import StoreError

_FORMAT = b"arrays 1"  # a model whose inputs change needs a new one


def pack(model: object) -> bytes:
    body = save({path: np.ascontiguousarray(array) for path, array in _flattened(model, "")})
    return checksummed(body, _FORMAT)


def unpack[Model](kind: type[Model], packed: bytes) -> Model:
    """Call this, and use what it returns, inside `distrusting`."""
    arrays = load(verified(packed, _FORMAT))
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("a weight is not a number")
    return cast(Model, _built(kind, arrays, ""))


@contextmanager
def distrusting(what: str, remedy: str) -> Iterator[None]:
    """Stored arrays may be of any shape or type: NumPy's complaint becomes one clear message."""
    try:
        yield
    except (ValueError, TypeError, LookupError, RecursionError, SafetensorError) as error:
        raise StoreError(f"{what} is damaged or from another release; {remedy}") from error


def _flattened(value: Any, path: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, np.ndarray):
        yield path, value
    elif value is not None:
        if is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in fields(value)}
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(part, f"{path}/{name}")


def _built(kind: Any, arrays: Mapping[str, np.ndarray], path: str) -> Any:
    names = {key[len(path) + 1 :].partition("/")[0] for key in arrays if key.startswith(f"{path}/")}
    if is_dataclass(kind):
        hints = get_type_hints(kind).items()
        parts = {name: _built(hint, arrays, f"{path}/{name}") for name, hint in hints}
        return cast(Any, kind)(**parts)
    if get_origin(kind) is UnionType:  # a dataclass or None
        return _built(get_args(kind)[0], arrays, path) if names else None
    if get_origin(kind) is list:
        return [_built(get_args(kind)[0], arrays, f"{path}/{at}") for at in range(len(names))]
    if get_origin(kind) is dict:
        return {name: arrays[f"{path}/{name}"] for name in names}
    return arrays[path]
