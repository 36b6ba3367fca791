"""A folder's files, sorted by what they seem to hold."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.io.store.ownership import MANIFEST
from ilpmine.io.study.drafting import HAND_WORDS
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.formats import (
    CodingFormat,
    CodingSource,
    coding_format,
    coding_suffixes,
    log_suffixes,
)
from ilpmine.io.study.formats.event_table import EVENT_TABLE
from ilpmine.io.study.logs import open_log
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.files import TABLE_SUFFIXES, bare_name, entries, format_suffix
from ilpmine.io.tables.headers import NUMBER_LIKE, key_of
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES, span_headers
from ilpmine.io.tables.points import points_in
from ilpmine.io.tables.table import Table

_DEFAULTS = StudySettings()
_DEEPEST = 5
_FEWEST_SAMPLES = 20
_PROSE = re.compile(r"(?i)read.?me|licen[cs]e|changes|changelog|citation|codebook|requirements")
_PLAIN_SUFFIXES = ("", ".log", ".dat")
_COLUMN_HINTS = {
    "participant": r"particip|subject|person|patient|^(id|pid|user|vp)$",
    "session": "session|visit|recording",
    "micro_error": "error|mistake|slip|fehler|エラー",
    "subtask": "subtask|step|action|activity|phase|trial|task|作業",
    "start": "start|begin|onset|^from$",
    "end": "^end|end$|stop|offset|^to$",
}


@dataclass
class Inventory:
    """`logs` has each log's points, or none if it has no header. `unread` has the problems."""

    logs: dict[Path, frozenset[str]] = field(default_factory=dict)
    subtasks: list[Path] = field(default_factory=list)
    codings: list[tuple[CodingFormat, CodingFile]] = field(default_factory=list)
    offsets: list[Path] = field(default_factory=list)
    objects: list[Path] = field(default_factory=list)
    prose: list[Path] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    def main_logs(self) -> list[Path]:
        """Return the logs of one kind: of hands if there are any, and else the commonest."""
        kinds = Counter(self.logs.values())
        best = max(kinds, key=lambda k: (any(map(HAND_WORDS.search, k)), bool(k), kinds[k]))
        return [path for path, points in self.logs.items() if points == best or points & best]


def take_inventory(folder: Path, skip: set[Path]) -> Inventory:
    """Open every file that could be part of a study, but for those in `skip`."""
    found, paths = Inventory(), list(_walk(folder, skip))
    found.prose = [path for path in paths if _PROSE.search(path.name)]
    known = coding_suffixes() | log_suffixes()
    for suffixes in (known, _PLAIN_SUFFIXES):
        for path in (p for p in paths if format_suffix(p) in suffixes and p not in found.prose):
            try:
                _classify(path, found)
            except InputError as error:
                found.unread += error.problems[:1] if suffixes is known else []
        if found.logs or skip:
            break
    return found


def _walk(folder: Path, skip: set[Path], depth: int = 0) -> Iterator[Path]:
    for path in (path for path in entries(folder) if path not in skip):
        if path.is_file():
            yield path
        elif path.is_dir() and depth < _DEEPEST and not (path / MANIFEST).exists():
            yield from _walk(path, skip, depth + 1)


def _classify(path: Path, found: Inventory) -> None:
    table = None
    if format_suffix(path) in (*log_suffixes(), *_PLAIN_SUFFIXES):
        table = _opened(path)
        if bare_name(path).casefold() == "participants":
            return None
        if _is_headless_log(table):
            return found.logs.update({path: frozenset()})
        if (points := points_in(table)) and not _has_intervals(table):
            is_long = len(table) >= _FEWEST_SAMPLES or table.find("time", "timestamp")
            if is_long and any(_has_numbers(table, axes[0]) for axes in points.values()):
                return found.logs.update({path: frozenset(points)})
            return found.objects.extend([path] if table.find("object", "name") else [])
        if table.find("offset") and not table.find(*START_NAMES):
            return found.offsets.append(path)
    source = CodingSource(path, _DEFAULTS)
    kind = coding_format(source)
    if table and kind in (None, EVENT_TABLE) and _is_subtask_table(path, table):
        found.subtasks.append(path)
    elif kind and (table is None or format_suffix(path) in TABLE_SUFFIXES):
        found.codings.append((kind, kind.read(source)))
    return None


def _opened(path: Path) -> Table:
    """ELAN's rows may be too ragged for a table with a header."""
    try:
        return open_log(path, _DEFAULTS, expected=[*START_NAMES, *END_NAMES, "offset"])
    except InputError:
        source = CodingSource(path, _DEFAULTS)
        if format_suffix(path) in TABLE_SUFFIXES and coding_format(source):
            return source.cells
        raise


def _is_headless_log(table: Table) -> bool:
    numbers = [bool(NUMBER_LIKE.fullmatch(header)) for header in table.columns]
    return len(table) >= _FEWEST_SAMPLES and numbers[0] and sum(numbers) > max(2, len(numbers) / 2)


def _has_numbers(table: Table, column: str) -> bool:
    index = table.columns.index(column)
    return table.is_numeric(index) and not table.is_missing(index).all()


def _has_intervals(table: Table) -> bool:
    """Trials may have a target's x and y, and each sample of a log its trial's start and end."""
    spans = span_headers(table)
    return bool(spans and spans[0] != spans[1] and len(set(table.text(spans[0]))) > len(table) / 20)


def _is_subtask_table(path: Path, table: Table) -> bool:
    guessed, name = set(guess_columns(table)), bare_name(path).casefold()
    is_named = bool(re.match("subtask|trial|segment", name))
    return name == "subtasks" or (
        {"start", "end"} <= guessed and (is_named or "subtask" in guessed)
    )


def guess_columns(table: Table) -> dict[str, str]:
    """Return the likeliest header for each column of a table of subtasks."""
    known = {column: table.find(*names) for column, names in NAMES.items()}
    if (spans := span_headers(table)) and spans[0] != spans[1]:
        known |= {"start": spans[0], "end": spans[1]}
    guessed = {column: header for column, header in known.items() if header}
    for column, hint in _COLUMN_HINTS.items():
        free = [header for header in table.columns if header not in guessed.values()]
        if column not in guessed and (fits := [h for h in free if re.search(hint, key_of(h))]):
            guessed[column] = fits[0]
    if "subtask" not in guessed and "task" in guessed:
        guessed["subtask"] = guessed.pop("task")
    return guessed
