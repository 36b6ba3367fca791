"""Write outputs whole or not at all, and replace only what ilpmine itself wrote."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.store.formulas import guarded
from ilpmine.io.store.ownership import (
    MANIFEST,
    FileKind,
    Manifest,
    digest,
    manifest_beside,
    must_set_aside,
    refuse_foreign_folder,
)
from ilpmine.io.store.swap import STAGED, flush, kept_name, swap_in
from ilpmine.io.store.workspace import sweep, workspace, writing

if TYPE_CHECKING:
    import pandas as pd


def check_output_folder(folder: Path | str | None, kind: str = "output") -> None:
    """Refuse, before any work is done, a folder that this `kind` could not safely go into.

    What a killed run left there is repaired. None stands for no output.
    """
    if folder is None:
        return
    target = _writable(Path(folder).expanduser())
    sweep(target.parent)
    if target.exists():
        with workspace(target, target):
            refuse_foreign_folder(target, kind)


@contextmanager
def output_folder(folder: Path | str, kind: str = "output") -> Iterator[Path]:
    """Yield an empty folder to fill. It becomes `folder` only if the block ends well.

    An earlier output of this `kind` is replaced. Files that the user added stay, and any that they
    edited or whose name is now needed stay under a name that ends in `.kept`.
    """
    check_output_folder(folder, kind)
    target = Path(folder).expanduser().resolve()
    with ExitStack() as stack:
        work = stack.enter_context(workspace(target, target if target.exists() else target.parent))
        staging = work / STAGED
        staging.mkdir()
        yield staging
        manifest = _seal(staging, kind)
        if not target.exists():
            staging.rename(target)
            return
        if work.parent != target:  # Another run made the folder in the meantime.
            work = stack.enter_context(workspace(target, target))
            staging.rename(work / STAGED)
        refuse_foreign_folder(target, kind)
        swap_in(work, manifest)


def check_output_file(path: Path | str | None, kind: FileKind) -> None:
    """Refuse, before any work is done, a path that this `kind` of file could not safely take."""
    if path is None:
        return
    with writing(Path(path)):
        target = Path(path).expanduser().resolve()
        must_set_aside(target, kind)
        _writable(target.parent)


@contextmanager
def output_file(path: Path | str, kind: FileKind) -> Iterator[Path]:
    """Yield a path to write. It becomes `path` only if the block ends well.

    Only an unedited earlier output of this `kind` is replaced.
    """
    check_output_file(path, kind)
    target = Path(path).expanduser().resolve()
    with edited_file(Path(path)) as staging:
        yield staging
        set_aside = must_set_aside(target, kind)
        new, earlier = digest(staging), digest(target) if target.exists() else None
        if set_aside and new != earlier:
            kept = shutil.copy2(target, kept_name(target))
            warn(f"The earlier {target.name} is kept as {kept}, because it may have been edited.")
        with edited_file(manifest_beside(target)) as record:
            Manifest(kind.name, {target.name: new}, earlier).write(record)


@contextmanager
def edited_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` if the block ends well, whoever wrote that.

    It is for a file that the user asked to have changed; results go through `output_file`.
    """
    target = path.expanduser().resolve()
    with workspace(target, target.parent) as work:
        staging = work / STAGED / path.name
        staging.parent.mkdir()
        yield staging
        flush(staging)
        if target.exists():
            shutil.copymode(target, staging)
        staging.replace(target)


def _writable(folder: Path) -> Path:
    """Resolve a folder that exists or can be made, and that the user may write in."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        found = "a file" if nearest.exists() else "a link that leads nowhere"
        raise InputError(f"{nearest} is {found}. Give a folder for the output.")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        raise InputError(f"You may not write in {nearest}. Choose another place for the output.")
    return folder.resolve()


def _seal(staging: Path, kind: str) -> Manifest:
    """Add the manifest to a finished folder, and put it all on the disk."""
    files = sorted(path for path in staging.rglob("*") if not path.is_dir())
    manifest = Manifest(
        kind, {path.relative_to(staging).as_posix(): digest(path) for path in files}
    )
    manifest.write(staging / MANIFEST)
    for path in [*files, staging / MANIFEST]:
        flush(path)
    return manifest


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Write a table in which text that looks like a formula gets a leading apostrophe."""
    safe = frame.set_axis([guarded(str(name)) for name in frame.columns], axis=1)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            safe.isetitem(position, column.astype("str").map(guarded, na_action="ignore").array)
    # Excel reads UTF-8 only after a byte-order mark, which R's read.csv would keep in the header.
    text = safe.to_csv(index=False, lineterminator="\n")
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def write_tables(folder: Path, **tables: "pd.DataFrame") -> None:
    """Write each table as NAME.csv."""
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    """Write texts by their files' names, each ending in a newline."""
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text.removesuffix("\n") + "\n", encoding="utf-8")
