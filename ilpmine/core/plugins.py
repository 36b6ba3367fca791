"""Finding what the files of a package define, so that adding one edits no other."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TypeVar

Part = TypeVar("Part")


def defined_in(package: str, kind: type[Part]) -> list[Part]:
    """Every module-level instance of `kind` in a package, by file name and then as written."""
    found: dict[int, Part] = {}
    for module in iter_modules(import_module(package).__path__, f"{package}."):
        values = vars(import_module(module.name)).values()
        found |= {id(value): value for value in values if isinstance(value, kind)}
    return list(found.values())
