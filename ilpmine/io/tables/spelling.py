"""What a user says about how their files are written. The rest is read from each file."""

import codecs
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.io.tables.zones import named_zone

Result = TypeVar("Result")

_ARGUMENTS_DOC = """

    `encoding` is that of the text files, and `time_zone` that of times written without one.
    """


@dataclass(frozen=True)
class Spelling:
    """The encoding, decimal mark, missing-value markers and time zone, where they were given."""

    encoding: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    time_zone: str | None = None


_stated: ContextVar[Spelling | None] = ContextVar("spelling", default=None)


def stated_spelling() -> Spelling:
    """Return what holds for the files of the running command."""
    return _stated.get() or Spelling()


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    """Read every table inside the block in this way."""
    token = _stated.set(spelling)
    try:
        yield
    finally:
        _stated.reset(token)


def stating(encoding: str | None, time_zone: str | None) -> Spelling:
    """Check a command's options, and return them with whatever else has been stated."""
    if time_zone:
        named_zone(time_zone)
    outer = stated_spelling()
    name = codec_name(encoding) if encoding else outer.encoding
    return Spelling(name, outer.decimal, outer.missing, time_zone or outer.time_zone)


def reads_files(function: Callable[..., Result]) -> Callable[..., Result]:
    """Give a function the keywords `encoding` and `time_zone`, which hold for all that it reads."""

    @functools.wraps(function)
    def reading(
        *args: Any, encoding: str | None = None, time_zone: str | None = None, **keywords: Any
    ) -> Result:
        with spelled(stating(encoding, time_zone)):
            return function(*args, **keywords)

    own = inspect.signature(function)
    added = inspect.signature(reading, follow_wrapped=False).parameters
    merged = [*own.parameters.values(), added["encoding"], added["time_zone"]]
    ordered = sorted(merged, key=lambda parameter: parameter.kind)
    reading.__signature__ = own.replace(parameters=ordered)  # type: ignore[attr-defined]
    reading.__doc__ = (function.__doc__ or "").rstrip() + _ARGUMENTS_DOC
    return reading


def codec_name(encoding: str) -> str:
    """Return Python's name for an encoding, or for the superset that programs really write."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f'{quoted(encoding)} is not an encoding. Name one like "utf-8", "cp1252" or "cp932".'
        ) from None
    known = codecs.lookup(encoding).name
    return {"utf-8-sig": "utf-8", "shift_jis": "cp932"}.get(known, known)
