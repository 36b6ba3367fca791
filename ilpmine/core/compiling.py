"""numba's `njit`, with a cache that also works where the install and the home are read-only."""

import os
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba


def njit(function: Any = None, /, **options: Any) -> Any:
    """Compile as `numba.njit` does. A cache with no usual place goes in the temporary folder."""
    if function is None:
        return partial(njit, **options)
    compile_with = partial(numba.njit, function, **options)  # noqa: TID251
    with suppress(RuntimeError):  # numba has found nowhere to write.
        return compile_with()
    with suppress(OSError, RuntimeError):
        numba.config.CACHE_DIR = str(_private_folder())  # type: ignore[attr-defined]
        return compile_with()
    return compile_with(cache=False)


def _private_folder() -> Path:
    """A lasting folder that only this user can write in, since numba runs what it finds there."""
    user = os.getuid() if hasattr(os, "getuid") else None  # Windows has one for each user already.
    folder = Path(tempfile.gettempdir(), f"ilpmine-cache-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if user is not None and (found.st_uid != user or found.st_mode & 0o022 or folder.is_symlink()):
        raise PermissionError(folder)
    return folder
