"""Dataclasses to plain JSON values and back, guided by their type annotations."""

import dataclasses
import types
import typing
from functools import cache
from typing import Any, TypeVar

import numpy as np

Record = TypeVar("Record")

_hints = cache(typing.get_type_hints)


def to_plain(record: Any) -> Any:
    """A dataclass, or a list of them, as nested dicts and lists."""
    if isinstance(record, list):
        return [to_plain(item) for item in record]
    return dataclasses.asdict(record) if dataclasses.is_dataclass(record) else record  # type: ignore[arg-type]


def from_plain(kind: type[Record], stored: Any) -> Record:
    """Rebuild what `to_plain` gave. JSON's null is NaN wherever a number is expected."""
    return typing.cast(Record, _rebuild(kind, stored))


def _rebuild(kind: Any, stored: Any) -> Any:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if stored is None else _rebuild(arguments[0], stored)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = _hints(kind)
        names = [field.name for field in dataclasses.fields(kind) if field.name in stored]
        return kind(**{name: _rebuild(hints[name], stored[name]) for name in names})
    if origin is np.ndarray:
        return np.array(stored, dtype=float)
    if origin is dict:
        return {key: _rebuild(arguments[1], item) for key, item in stored.items()}
    if origin in (list, tuple):
        same = origin is list or arguments[-1] is Ellipsis
        kinds = arguments[:1] * len(stored) if same else arguments
        return origin(_rebuild(each, item) for each, item in zip(kinds, stored, strict=True))
    return np.nan if kind is float and stored is None else stored
