"""Keep a mistyped output path from replacing a file that ilpmine did not write."""

from pathlib import Path

from ilpmine.core.errors import InputError

_HEAD_BYTES = 1 << 16


def refuse_foreign_file(path: Path, what: str, *marks: str) -> None:
    """Allow `path` if it is new, or if it opens with one of the `marks` of an earlier output."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and {what} is one file. Give a file name.")
    if not path.is_file():
        return
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}. Give another name.") from None
    if head and not any(mark.encode() in head for mark in marks):
        raise InputError(f"{path} exists and is not {what}. Give another name, or remove it first.")


def refuse_foreign_page(path: Path, what: str) -> None:
    """Allow `path` if it is new, or a page of ours."""
    refuse_foreign_file(path, what, " · ilpmine</title>")
