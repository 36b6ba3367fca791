"""Taking turns at a file that pages change one row at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ilpmine.core.errors import InputError

_WAIT_S = 3  # A page keeps its change, and tries again by itself.


@contextmanager
def locked_for_editing(path: Path) -> Iterator[None]:
    """Let one program at a time read `path` and replace it through `edited_file`."""
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path}: it is read-only. Make it writable.")
    try:
        with FileLock(path.with_name(f".{path.stem}.lock"), timeout=_WAIT_S):
            yield
    except Timeout:
        raise InputError(f"{path}: another program is saving it. Try again.") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be saved ({error.strerror}). Make its folder writable."
        ) from None
