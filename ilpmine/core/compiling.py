"""numba's `njit`, with a cache that also works where the install and the home are read-only."""

from contextlib import suppress
from functools import partial
from typing import Any

import numba

from ilpmine.core.resources import private_folder


def njit(function: Any = None, /, **options: Any) -> Any:
    """Compile as `numba.njit` does, but cached unless `cache` is False.

    A cache with no usual place goes in the temporary folder.
    """
    if function is None:
        return partial(njit, **options)
    compile_with = partial(numba.njit, function, **{"cache": True} | options)  # noqa: TID251
    with suppress(RuntimeError):  # numba has found nowhere to write.
        return compile_with()
    with suppress(OSError, RuntimeError):
        numba.config.CACHE_DIR = str(private_folder())  # type: ignore[attr-defined]
        return compile_with()
    return compile_with(cache=False)
