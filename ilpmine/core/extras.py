"""Libraries that only an extra of the package installs."""

from importlib import import_module
from types import ModuleType

from ilpmine.core.errors import InputError


def optional_library(name: str, need: str, extra: str) -> ModuleType:
    """Import a library, or say what to install. `need` is like "XDF files need pyxdf"."""
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f'{need}. In the ilpmine folder, run: pip install ".[{extra}]"') from None
