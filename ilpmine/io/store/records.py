"""Stored records: dataclasses as strict JSON or npz, with a version for each kind."""

import dataclasses
import json
import math
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast
from zipfile import BadZipFile

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted, readable

Record = TypeVar("Record")
Fields = dict[str, Any]

_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_BROKEN_ARCHIVE = (BadZipFile, EOFError, NotImplementedError, zlib.error)


@dataclasses.dataclass(frozen=True)
class RecordKind:
    """One kind of stored file. `remedy` says how to make it again, as in "train the model again".

    To change what a kind stores, append to `migrations` a function from the old fields to the new:
    the first one upgrades version 1. The files of a kind that is not `named` hold no `kind` field.
    """

    name: str
    remedy: str
    migrations: tuple[Callable[[Fields], Fields], ...] = ()
    named: bool = True

    @property
    def version(self) -> int:
        """The version that is written."""
        return 1 + len(self.migrations)

    def stamp(self, record: Any) -> Fields:
        """A dataclass or dict as plain values, after its version and kind."""
        name = {"kind": self.name} if self.named else {}
        return {"format_version": self.version} | name | plain_values(record)

    def write(self, record: Any, path: Path) -> None:
        """Write a dataclass or dict as JSON."""
        write_json(self.stamp(record), path)

    def read(self, path: Path, record_type: type[Record]) -> Record:
        """Open a JSON file of any version so far, and check it against `record_type`."""
        with self.reading(path):
            stored = json.loads(path.read_bytes())
            if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
                raise InputError(
                    f"{path} was not written by ilpmine. Give the path of a saved {self.name}."
                )
            if self.named and stored.get("kind") != self.name:
                found = stored.get("kind", "output of another kind")
                raise InputError(f"{path} holds a saved {found}; a saved {self.name} is needed.")
            return rebuild(record_type, self._migrated(stored, path))

    def write_arrays(self, arrays: Fields, path: Path, compress: bool = False) -> None:
        """Write arrays, numbers and strings as an npz file."""
        save = np.savez_compressed if compress else np.savez
        with path.open("wb") as file:
            save(file, format_version=self.version, **arrays)

    def read_arrays(self, path: Path) -> Fields:
        """Open an npz file. One that states no version has the first."""
        with self.reading(path), path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return self._migrated(dict(arrays), path)

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Report what fails in the block, as stored values are put to use, as damage to `path`."""
        advice = f"Restore it, or {self.remedy}."
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Could not open {error.filename or path}: {error.strerror or error}. "
                f"Give the path of a whole saved {self.name}, or {self.remedy}."
            ) from None
        except KeyError as error:
            raise InputError(f"{path} is damaged ({error} is missing). {advice}") from None
        except (*_DAMAGE, *_BROKEN_ARCHIVE) as error:
            raise InputError(f"{path} is damaged ({error}). {advice}") from None

    def _migrated(self, stored: Fields, path: Path) -> Fields:
        version = int(stored.pop("format_version", 1))
        if version > self.version:
            raise InputError(
                f"{path} has format version {version}, and this ilpmine reads up to "
                f"{self.version}. Upgrade ilpmine to open it."
            )
        if version < 1:
            raise ValueError(f"there is no format version {version}")
        for migrate in self.migrations[version - 1 :]:
            stored = migrate(stored)
        return stored


def rebuild(record_type: type[Record], stored: Any) -> Record:
    """Check plain values against a type's annotations and build it, or raise ValueError.

    Null is NaN wherever a float is expected; `pydantic.FiniteFloat` refuses it.
    """
    from pydantic import ValidationError

    adapter = _adapter(cast(Hashable, record_type))
    try:
        return adapter.validate_python(stored)
    except ValidationError as error:
        faults = error.errors()
    nulls = [each for each in faults if each["type"] == "float_type" and each["input"] is None]
    if sum(_put_nan(stored, each["loc"]) for each in nulls):
        return rebuild(record_type, stored)
    place, found = ".".join(map(str, faults[0]["loc"])), faults[0]["input"]
    if faults[0]["type"] == "missing":
        raise ValueError(f"{place} is missing")
    value = "" if isinstance(found, dict | list) else f" is {quoted(found)}"
    reason = faults[0].get("ctx", {}).get("error", faults[0]["msg"])
    raise ValueError(f"{place}{value}: {reason}".removeprefix(": "))


@cache
def _adapter(record_type: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(record_type)


def _put_nan(stored: Any, place: tuple[int | str, ...]) -> bool:
    """Replace the null at `place`, which also names the arms of any unions on the way."""
    for step in place:
        if step in (stored if isinstance(stored, dict) else range(len(stored))):
            if stored[step] is None:
                stored[step] = math.nan
                return True
            stored = stored[step]
    return False


def plain_values(value: Any) -> Any:
    """`value` with dataclasses as dicts, numpy types as Python's, and NaN and infinity as None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): plain_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_values(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {
            each.name: plain_values(getattr(value, each.name)) for each in dataclasses.fields(value)
        }
    return str(value) if isinstance(value, datetime) else value


def to_json(value: Any) -> str:
    """Strict JSON text for `value`."""
    return readable(json.dumps(plain_values(value), indent=1, ensure_ascii=False, allow_nan=False))


def write_json(value: Any, path: Path) -> None:
    """Write `value` as strict JSON."""
    path.write_text(to_json(value) + "\n", encoding="utf-8")


def stored_kind(path: Path) -> str | None:
    """The kind that a JSON file states, or None. Reading it as some kind says what is wrong."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(path.read_bytes())["kind"])
    return None
