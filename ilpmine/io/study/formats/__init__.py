"""Input formats. Each is one file of this package, and is found by what it defines.

A file may define several: a program's folders, its logs and its codings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.plugins import defined_in
from ilpmine.io.problems import Problems
from ilpmine.io.study.drafting import Draft, draft_names
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.records import TraceSource
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.tables.files import TABLE_SUFFIXES, format_suffix
from ilpmine.io.tables.table import Table, read_table


@dataclass(frozen=True)
class CodingSource:
    """A file that may hold codings. Formats that are tables share one reading of it."""

    path: Path
    settings: StudySettings

    @cached_property
    def table(self) -> Table:
        """The file as a table, under the header that best fits some format."""
        expected = [header for each in formats(CodingFormat) for header in each.headers]
        return read_table(self.path, expected, spelling=self.settings.spelling())

    @cached_property
    def cells(self) -> Table:
        """The file as a table in which every row is data."""
        return read_table(self.path, spelling=self.settings.spelling(), has_header=False)


@dataclass(frozen=True)
class CodingFormat:
    """A file of events, coded on video.

    `draft` adds what study.toml needs for these files, and `headers` tell a table's header from a
    preamble. Of several formats that fit a file or a folder, the lowest `rank` is taken.
    """

    name: str
    detect: Callable[[CodingSource], bool]
    read: Callable[[CodingSource], CodingFile]
    draft: Callable[[list[CodingFile], Draft], None] = draft_names
    suffixes: Sequence[str] = TABLE_SUFFIXES
    headers: Sequence[str] = ()
    rank: int = 50


@dataclass(frozen=True)
class LogFormat:
    """A tracker log that is no plain table. It is read as one, and drafted like any other."""

    name: str
    detect: Callable[[Path], bool]
    read: Callable[[Path, StudySettings], Table]
    suffixes: Sequence[str] = ()


class RecordedSession(NamedTuple):
    """One session of a layout, with its subtasks as `read_subtasks` gives them, if it has any."""

    participant: str
    name: str
    trace: TraceSource
    segments: pd.DataFrame | None


@dataclass(frozen=True)
class LayoutFormat:
    """A program's folders of sessions, tried when a study has no traces of its own.

    `detect` finds one file for each session, which `read` then takes. What lies beside that file,
    or in the `subfolders` there, is the layout's own and is not searched for codings.
    """

    name: str
    detect: Callable[[Path], list[Path]]
    read: Callable[[Path, StudySettings, Problems], RecordedSession]
    draft: Callable[[list[Path], Draft], None]
    subfolders: Sequence[str] = ()


Format = TypeVar("Format", CodingFormat, LogFormat, LayoutFormat)


@cache
def formats(kind: type[Format]) -> list[Format]:
    """Return the formats of one kind."""
    return defined_in(__name__, kind)


def coding_suffixes() -> set[str]:
    """Return the suffixes that a coding file may have."""
    return {suffix for each in formats(CodingFormat) for suffix in each.suffixes}


def log_suffixes() -> set[str]:
    """Return the suffixes that a tracker log may have."""
    return {*TABLE_SUFFIXES, *(suffix for each in formats(LogFormat) for suffix in each.suffixes)}


def find_layout(folder: Path) -> tuple[LayoutFormat | None, list[Path]]:
    """Return the layout that a folder has, if any, and the file of each of its sessions."""
    found = ((each, each.detect(folder)) for each in formats(LayoutFormat))
    return next(((each, paths) for each, paths in found if paths), (None, []))


def coding_format(source: CodingSource) -> CodingFormat | None:
    """Return the format of a coding file, if it has one."""
    ranked = sorted(formats(CodingFormat), key=lambda each: each.rank)
    suffix = format_suffix(source.path)
    return next((each for each in ranked if suffix in each.suffixes and each.detect(source)), None)


def read_coding_file(path: Path, settings: StudySettings | None = None) -> CodingFile:
    """Read a coding file of any format."""
    source = CodingSource(path, settings or StudySettings())
    if found := coding_format(source):
        return found.read(source)
    raise InputError(
        f"{path}: this is not a coding that ilpmine knows. An event table needs a header with a "
        "time column, or start and end. An export needs its begin and end times."
    )
