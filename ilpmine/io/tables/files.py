"""Finding users' files and getting their bytes or text."""

import codecs
import gzip
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import chardet

from ilpmine.core.errors import InputError
from ilpmine.core.prose import readable
from ilpmine.io import limits

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".trc", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)

# Tables hold too little prose to tell all the world's code pages apart.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "cp932", "euc-jp")


def format_suffix(path: Path) -> str:
    """Return the suffix that tells the format, in lower case and ignoring `.gz`."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122 (faster)


def bare_name(path: Path) -> str:
    """Return the file's name without its format suffix and `.gz`."""
    name = re.sub(r"(?i)\.gz$", "", path.name)
    # macOS stores accents and Japanese voicing marks apart from their letters.
    return unicodedata.normalize("NFC", readable(Path(name).stem))


def is_litter(path: Path) -> bool:
    """Tell hidden files and the lock files of office programs from data."""
    return path.name.startswith((".", "~$")) or path.name == "__MACOSX"


def table_files(folder: Path, only: str | None = None) -> dict[str, Path]:
    """Return the tables in a folder by bare name, refusing two with the same name."""
    found: dict[str, Path] = {}
    for path in entries(folder):
        name = bare_name(path).casefold() if only else bare_name(path)
        is_wanted = format_suffix(path) in TABLE_SUFFIXES and only in (None, name)
        if is_wanted and found.setdefault(name, path) != path:
            raise InputError(same_name_problem(found[name], path))
    return found


def find_table(folder: Path, name: str) -> Path | None:
    """Return the table with this lower-case name, in any format and letter case."""
    return table_files(folder, only=name).get(name)


def find_file(folder: Path, name: str) -> Path | None:
    """Return an optional file of the folder, in any letter case."""
    found = {path.name.casefold(): path for path in entries(folder)}
    # Notepad and TextEdit add a suffix that the file browser then hides.
    stray = found.get(f"{name}.txt") or found.get(f"{name}.rtf")
    if stray and name not in found:
        raise InputError(f"{stray}: rename this to {name}, saved as plain text.")
    return found.get(name)


def same_name_problem(first: Path, second: Path) -> str:
    """Word the problem of two files that stand for the same thing."""
    return f"{first} and {second} stand for the same data. Move the one not to be used elsewhere."


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked if it is `.gz`, within the size limit."""
    try:
        require_size(path, path.stat().st_size)
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        with gzip.open(path) as packed:
            blocks, size = [], 0
            while block := packed.read(1 << 22):
                size += len(block)
                require_size(path, size)
                blocks.append(block)
        return b"".join(blocks)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder. Give the path of a file.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read ({error}). Copy or export it again.") from None


@dataclass(frozen=True)
class Decoding:
    """A file that holds more than ASCII, with a name from it by which to judge its encoding."""

    file: str
    encoding: str
    example: str


_decodings: ContextVar[list[Decoding] | None] = ContextVar("decodings", default=None)


@contextmanager
def noting_decodings(seen: list[Decoding]) -> Iterator[None]:
    """Add to `seen` how the files that are read inside the block were decoded."""
    token = _decodings.set(seen)
    try:
        yield
    finally:
        _decodings.reset(token)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text, in the encoding that its mark, the user or its bytes tell."""
    data = read_bytes(path)
    if not encoding or data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16)):
        written = data.rstrip(b"\0\x1a")  # Less the tail that a crash leaves.
        found = chardet.detect(written, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise InputError(
            f"{path}: this is not {encoding} text. Save it as UTF-8, or state its encoding."
        ) from None
    if (seen := _decodings.get()) is not None and not text.isascii():
        seen.append(Decoding(readable(path.name), encoding, _first_name(text)))
    return text


def _first_name(text: str) -> str:
    at = next(re.finditer(r"[^\0-\x7f]", text)).start()
    parts = re.findall(r'[^,;|"\t\r\n]+', text[max(at - 25, 0) : at + 25])
    return next(part.strip() for part in parts if not part.isascii())


def require_size(path: Path, n_bytes: int) -> None:
    """Refuse a file that is, or unpacks to, more than the limit."""
    if n_bytes > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{path}: holds more than the limit of {limits.MAX_FILE_BYTES / 2**20:,.0f} MB. "
            "Split it, or drop the columns that are not needed."
        )


def entries(folder: Path) -> list[Path]:
    """Return what a folder holds, in order and without litter."""
    try:
        return sorted(path for path in folder.iterdir() if not is_litter(path))
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be opened as a folder ({error.strerror}). Check the path."
        ) from None
