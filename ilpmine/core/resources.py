"""Where the Prolog files and the demo study live, and the user's own temporary folder."""

import os
import tempfile
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def resource_dir(name: str) -> Path:
    """Return a bundled folder: inside the package in a wheel, beside it in a checkout."""
    bundled = _PACKAGE / name
    return bundled if bundled.is_dir() else _PACKAGE.parent / name


def private_folder() -> Path:
    """A lasting folder that only this user can write in, for compiled code and tokens."""
    user = os.getuid() if hasattr(os, "getuid") else None  # Windows has one for each user already.
    folder = Path(tempfile.gettempdir(), f"ilpmine-cache-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if user is not None and (found.st_uid != user or found.st_mode & 0o022 or folder.is_symlink()):
        raise PermissionError(folder)
    return folder
