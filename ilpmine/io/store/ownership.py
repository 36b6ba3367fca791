"""The one test of whether a file may be replaced: is it an unedited output of the same kind?

A manifest holds an output's kind and the digests of its files. A folder has its manifest inside
it, and a single file beside it, both hidden.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.io.store.records import RecordKind

MANIFEST = ".ilpmine-files.json"
_RECORD = RecordKind("list of an output's files", "choose another place for it", named=False)
PAGE_MARKS = (" · ilpmine</title>",)
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Manifest:
    """What ilpmine wrote. `earlier` is the digest of the single file that this output replaced.

    A single file's manifest is written first, so that it fits whenever the run is killed.
    """

    kind: str
    files: dict[str, str]
    earlier: str | None = None

    @staticmethod
    def read(path: Path) -> "Manifest | None":
        """Open the manifest at `path`, if there is one."""
        return _RECORD.read(path, Manifest) if path.is_file() else None

    def write(self, path: Path) -> None:
        """Write the manifest."""
        _RECORD.write(self, path)

    def owns(self, folder: Path, name: str) -> bool:
        """Whether the file `name` in the resolved `folder` is as ilpmine wrote it."""
        path = folder / name
        is_direct = path.resolve() == path  # A link, or a name with "..", leads elsewhere.
        is_listed = name in self.files and is_direct and path.is_file()
        return is_listed and digest(path) in (self.files[name], self.earlier)


@dataclass(frozen=True)
class FileKind:
    """A kind of single-file output, such as "table of scores".

    `marks` are texts of which every such file has one near its start. A file with a mark but no
    manifest may have been edited, so it is set aside; one with neither is refused.
    """

    name: str
    marks: tuple[str, ...] = ()


def digest(path: Path) -> str:
    """The fingerprint of a file's contents."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def manifest_beside(path: Path) -> Path:
    """Where the manifest of a single-file output is."""
    return path.with_name(f".{path.name}.ilpmine")


def refuse_foreign_folder(folder: Path, kind: str) -> None:
    """Allow a folder that is empty but for hidden files, or holds an output of this `kind`."""
    manifest = Manifest.read(folder / MANIFEST)
    if manifest and manifest.kind != kind:
        raise InputError(
            f"{folder} holds a saved {manifest.kind}, which a {kind} would replace. "
            "Give another folder, or delete that one first."
        )
    names = [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")]
    if names and not manifest:
        raise InputError(
            f"{folder} holds files that ilpmine did not write, such as {min(names)}. "
            "Give a new or empty folder, or one that holds an earlier result."
        )


def must_set_aside(path: Path, kind: FileKind) -> bool:
    """Whether the file at `path` must be kept under another name; refuse what is not ours."""
    remedy = "Give another name, or remove it first."
    if path.is_dir():
        raise InputError(f"{path} is a folder, and a {kind.name} is one file. Give a file name.")
    if not path.exists():
        return False
    if not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Give a file name.")
    for folder in path.parents:
        whole = Manifest.read(folder / MANIFEST)
        if whole and path.relative_to(folder).as_posix() in whole.files:
            raise InputError(f"{path} is part of a saved {whole.kind}. Give another name.")
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    manifest = Manifest.read(manifest_beside(path))
    if not head:
        return False
    if manifest and manifest.kind == kind.name:
        if manifest.owns(path.parent, path.name):
            return False
        raise InputError(f"{path} has been changed since ilpmine wrote it. {remedy}")
    if manifest or not any(mark.encode() in head for mark in kind.marks):
        raise InputError(f"{path} exists and is not a {kind.name} from ilpmine. {remedy}")
    return True
