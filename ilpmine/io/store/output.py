"""Write outputs whole or not at all, and replace only what ilpmine itself wrote."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.store.records import plain, to_json, write_json  # noqa: F401

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
MANIFEST = ".ilpmine-files.json"

_Moves = list[tuple[Path, Path]]
_FORMULA_START = r"^(?='*[=+\-@\t\r])(?![+-]?\d+(?:\.\d+)?$)"


def check_output_folder(folder: Path, kind: str = "output") -> None:
    """Refuse, before any work is done, a folder that this `kind` could not safely go into."""
    folder = folder.expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        found = "a file" if nearest.exists() else "a link that leads nowhere"
        raise InputError(f"{nearest} is {found}. Give a folder for the output.")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise InputError(f"You may not write in {nearest}. Choose another place for the output.")
    if (folder / MANIFEST).is_file():
        earlier = read_stored(folder / MANIFEST).get("kind")
        if earlier != kind:
            raise InputError(
                f"{folder} holds a saved {earlier}, which a {kind} would replace. "
                "Give another folder, or delete that one first."
            )
    if folder.is_dir() and not (folder / MANIFEST).exists():
        names = [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")]
        if names:
            raise InputError(
                f"{folder} holds files that ilpmine did not write, such as {min(names)}. "
                "Give a new or empty folder, or one that holds an earlier result."
            )


@contextmanager
def output_folder(folder: Path, kind: str = "output") -> Iterator[Path]:
    """Yield an empty folder to fill. It becomes `folder` only if the block ends well.

    An earlier output of this `kind` is replaced. Files that the user added stay, and any that they
    edited or whose name is now needed stay under a name that ends in `.kept`.
    """
    check_output_folder(folder, kind)
    target = folder.expanduser().resolve()
    with _scratch(target, target if target.exists() else target.parent) as scratch:
        staging = scratch / "new"
        staging.mkdir()
        yield staging
        written = {name: _digest(staging / name) for name in _files(staging)}
        manifest = {"format_version": FORMAT_VERSION, "kind": kind, "files": written}
        write_json(manifest, staging / MANIFEST)
        for name in [*written, MANIFEST]:
            _flush(staging / name)
        if target.exists():
            _replace_contents(staging, target)
        else:
            staging.rename(target)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Yield a path to write. It becomes `path` only if the block ends well."""
    path = path.expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name for the output.")
    target = path.resolve()
    with _scratch(target, target.parent) as scratch:
        yield scratch / path.name
        _flush(scratch / path.name)
        if target.exists():
            shutil.copymode(target, scratch / path.name)
        (scratch / path.name).replace(target)


@contextmanager
def _scratch(target: Path, home: Path) -> Iterator[Path]:
    """A temporary folder on the target's file system, where renaming is atomic."""
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".ilpmine-partial-", dir=home) as name:
            yield Path(name)
    except OSError as error:
        raise InputError(
            f"Could not write {target}: {error.strerror or error}. Nothing there was changed. "
            "Free some space, close programs that hold it open, or choose another place."
        ) from error


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _flush(path: Path) -> None:
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())


def _replace_contents(staging: Path, target: Path) -> None:
    """Move an output into a folder that exists, or undo every move.

    The folder itself stays, with its permissions, a shell that stands in it, or a mount on it.
    """
    # The earlier output waits under a visible name, so a kill between the moves loses nothing.
    earlier = Path(tempfile.mkdtemp(prefix="earlier-", dir=target))
    moves: _Moves = []
    try:
        leaving, kept = _make_room(staging, target, earlier)
        arriving = [(staging / name, target / name) for name in _files(staging)]
        for source, destination in leaving + kept + arriving:
            destination.parent.mkdir(parents=True, exist_ok=True)
            moves.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if not os.path.lexists(source):
                destination.rename(source)
        shutil.rmtree(earlier)
        raise
    shutil.rmtree(earlier)
    for folder in sorted({old.parent for old, _ in leaving} - {target}, reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()
    for old, new in kept:
        warn(f"Your {old.name} is kept as {new}, because the new output has a file of that name.")


def _make_room(staging: Path, target: Path, earlier: Path) -> tuple[_Moves, _Moves]:
    """Where our unchanged files go, and new names for the user's that are in the way."""
    ours = read_stored(target / MANIFEST).get("files", {}) if (target / MANIFEST).exists() else {}
    leaving, kept = [], []
    for path in target.rglob("*"):
        name = path.relative_to(target).as_posix()
        is_file = path.is_file() and not path.is_symlink()
        is_folder = path.is_dir() and not path.is_symlink()
        if is_file and (name == MANIFEST or (name in ours and ours[name] == _digest(path))):
            leaving.append((path, earlier / name))
        elif (staging / name).exists() and not (is_folder and (staging / name).is_dir()):
            free = path
            while os.path.lexists(free):
                free = free.with_name(f"{free.name}.kept")
            kept.append((path, free))
    return leaving, kept


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Write a table in which text that looks like a formula gets a leading apostrophe."""
    safe = frame.set_axis(
        frame.columns.astype(str).str.replace(_FORMULA_START, "'", regex=True), axis=1
    )
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            text = column.astype("str").str.replace(_FORMULA_START, "'", regex=True)
            safe.isetitem(position, text.array)
    # Excel reads UTF-8 only after a byte-order mark, which R's read.csv would keep in the header.
    text = safe.to_csv(index=False, lineterminator="\n")
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def read_stored(path: Path, kind: str | None = None) -> dict[str, Any]:
    """Open a JSON file that ilpmine wrote, checking its `format_version` and, if given, `kind`."""
    what = kind or "output"
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"Could not open {path}: {error.strerror}. Give the path of a saved {what}."
        ) from None
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it or make it again.") from None
    if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
        raise InputError(f"{path} was not written by ilpmine. Give the path of a saved {what}.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {stored['format_version']}, and this ilpmine reads up to "
            f"{FORMAT_VERSION}. Upgrade ilpmine to open it."
        )
    if kind and stored.get("kind") != kind:
        raise InputError(f"{path} holds a saved {stored.get('kind')}; a saved {kind} is needed.")
    return stored
