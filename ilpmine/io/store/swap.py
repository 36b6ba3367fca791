"""Move a finished output into a folder that exists, by steps that can be undone after a kill.

The folder itself stays, with its permissions, a shell that stands in it, or a mount on it. The
workspace is inside it. A journal there lists the moves, and the swap is done once that is deleted.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ilpmine.core.progress import warn
from ilpmine.io.store.ownership import MANIFEST, Manifest
from ilpmine.io.store.records import RecordKind

JOURNAL = "moves.json"
STAGED = "new"
_RECORD = RecordKind("list of moves", "choose another place for the output", named=False)


@dataclass(frozen=True)
class _Journal:
    """The files, by name in the folder, that leave, that get another name, and that arrive."""

    leaving: list[str]
    kept: dict[str, str]
    arriving: Manifest

    def moves(self, work: Path) -> list[tuple[Path, Path]]:
        """Every move in order. The old files all leave first, so old and new never mix."""
        target = work.parent
        moves = [(target / name, work / "earlier" / name) for name in self.leaving]
        moves += [(target / old, target / new) for old, new in self.kept.items()]
        return moves + [
            (work / STAGED / name, target / name) for name in [*self.arriving.files, MANIFEST]
        ]


def swap_in(work: Path, manifest: Manifest) -> None:
    """Replace the output around the workspace `work` by the one staged in it."""
    target = work.parent
    journal = _plan(work, manifest)
    draft = work / "moves.draft"
    _RECORD.write(journal, draft)
    flush(draft)
    draft.replace(work / JOURNAL)
    for source, destination in journal.moves(work):
        destination.parent.mkdir(parents=True, exist_ok=True)
        source.rename(destination)
    _remove_emptied(target, journal.leaving)
    (work / JOURNAL).unlink()
    for old, new in journal.kept.items():
        warn(f"Your {old} is kept as {target / new}, because the new output has that name.")


def undo_swap(work: Path) -> None:
    """Put back the earlier output, if a swap from this workspace did not finish."""
    if not (work / JOURNAL).exists():
        return
    target, journal = work.parent, _RECORD.read(work / JOURNAL, _Journal)
    # What arrived and has been edited since is the user's, and stays.
    ours = {name for name in journal.arriving.files if journal.arriving.owns(target, name)}
    edited = {work / STAGED / name for name in journal.arriving.files.keys() - ours}
    for source, destination in reversed(journal.moves(work)):
        is_inside = _is_inside(source, target) and _is_inside(destination, target)
        if is_inside and source not in edited and os.path.lexists(destination):
            with suppress(OSError):
                source.rmdir()  # A folder that was made for arriving files.
            if not os.path.lexists(source):
                source.parent.mkdir(parents=True, exist_ok=True)
                destination.rename(source)
    _remove_emptied(target, list(journal.arriving.files))
    (work / JOURNAL).unlink()


def kept_name(path: Path) -> Path:
    """A free name for a file of the user's that is in an output's way."""
    while os.path.lexists(path):
        path = path.with_name(f"{path.name}.kept")
    return path


def flush(path: Path) -> None:
    """Make sure that a file is on the disk before anything relies on it."""
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())


def _plan(work: Path, arriving: Manifest) -> _Journal:
    target, earlier = work.parent, Manifest.read(work.parent / MANIFEST)
    ours = [name for name in earlier.files if earlier.owns(target, name)] if earlier else []
    leaving = [MANIFEST] * bool(earlier) + ours
    kept = {}
    for staged in sorted((work / STAGED).rglob("*")):
        name = staged.relative_to(work / STAGED)
        path = target / name
        is_cleared = name.as_posix() in leaving or any(up.as_posix() in kept for up in name.parents)
        is_shared = staged.is_dir() and path.is_dir() and not path.is_symlink()
        if os.path.lexists(path) and not (is_cleared or is_shared):
            kept[name.as_posix()] = kept_name(path).relative_to(target).as_posix()
    return _Journal(leaving, kept, arriving)


def _remove_emptied(target: Path, names: list[str]) -> None:
    folders = {folder for name in names for folder in Path(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        if _is_inside(target / folder, target):
            with suppress(OSError):
                (target / folder).rmdir()


def _is_inside(path: Path, target: Path) -> bool:
    """A journal may come with a folder from someone else, and must move nothing outside it."""
    return path.name != ".." and path.parent.resolve().is_relative_to(target)
