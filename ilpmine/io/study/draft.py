"""A first study.toml, drafted from the files that a folder holds."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.resample import typical_rate
from ilpmine.io.problems import counted, listed
from ilpmine.io.store.ownership import MANIFEST
from ilpmine.io.study.drafting import Draft, DraftSection, draft_track, offer_labels
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.formats import (
    CodingFormat,
    CodingSource,
    LayoutFormat,
    coding_format,
    coding_suffixes,
    find_layout,
    formats,
    log_suffixes,
)
from ilpmine.io.study.formats.event_table import EVENT_TABLE
from ilpmine.io.study.logs import open_log
from ilpmine.io.study.patterns import find_files, guess_pattern
from ilpmine.io.study.positions import points_in
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import NAMES, open_subtasks
from ilpmine.io.study.timing import likely_unit
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.files import TABLE_SUFFIXES, bare_name, entries, format_suffix
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES
from ilpmine.io.tables.table import Table
from ilpmine.io.tables.timeline import TIME_NAMES

_DEFAULTS = StudySettings()
_DEEPEST = 5
_COLUMN_HINTS = {
    "participant": r"particip|subject|person|patient|^(id|pid|user|vp)$",
    "session": "session|visit|recording",
    "micro_error": "error|mistake|slip|fehler|エラー",
    "subtask": "subtask|step|action|activity|phase|trial|task|作業",
    "start": "start|begin|onset|^from$",
    "end": "^end|end$|stop|offset|^to$",
}


@dataclass
class _Inventory:
    """A folder's files by what they seem to hold."""

    logs: list[Path] = field(default_factory=list)
    subtasks: list[Path] = field(default_factory=list)
    codings: list[tuple[CodingFormat, CodingFile]] = field(default_factory=list)
    offsets: list[Path] = field(default_factory=list)
    only_participants: set[str] = field(default_factory=set)
    longest_subtask_s: float = 0.0


def draft_settings(folder: Path) -> str:
    """Return the text of a study.toml for a folder. Guesses and open choices are commented."""
    layout, recorded = find_layout(folder)
    skip = {path.parent for path in recorded} - {folder}
    skip |= {path.parent / name for path in recorded if layout for name in layout.subfolders}
    found = _Inventory()
    for path in _walk(folder, skip | set(recorded)):
        with suppress(InputError):
            _classify(path, found)
    draft = Draft(bool(found.subtasks), bool(found.codings))
    if layout:
        layout.draft(recorded, draft)
    elif found.logs:
        _draft_subtasks(folder, found, draft)
        _draft_traces(folder, found, draft)
    else:
        layouts = " or ".join(each.name for each in formats(LayoutFormat))
        raise InputError(
            f"{folder}: found no tracker logs: no table with a time and x and y columns, and no "
            f"{layouts} folders. Give the folder that holds them."
        )
    _draft_codings(folder, found, draft)
    draft.signal.set("smoothing", "0.25s", "Width of the moving average.", sure=False)
    draft.signal.set("sensors", ["grip_force"], "Further columns of the logs to use.", sure=False)
    return draft.text()


def _walk(folder: Path, skip: set[Path], depth: int = 0) -> Iterable[Path]:
    for path in entries(folder):
        if path.is_dir():
            if depth < _DEEPEST and path not in skip and not (path / MANIFEST).exists():
                yield from _walk(path, skip, depth + 1)
        elif format_suffix(path) in coding_suffixes() | log_suffixes() and path not in skip:
            yield path


def _classify(path: Path, found: _Inventory) -> None:
    source = CodingSource(path, _DEFAULTS)
    table = None
    if format_suffix(path) in log_suffixes():
        table = open_log(path, _DEFAULTS, expected=[*START_NAMES, *END_NAMES, "offset"])
        if points_in(table) and _time_header(table):
            return found.logs.append(path)
        if table.find("offset") and not table.find(*START_NAMES):
            return found.offsets.append(path)
    kind = coding_format(source)
    if table and kind in (None, EVENT_TABLE) and _is_subtask_table(path, table):
        found.subtasks.append(path)
    elif kind:
        found.codings.append((kind, kind.read(source)))
    return None


def _is_subtask_table(path: Path, table: Table) -> bool:
    guessed = _guess_columns(table)
    return {"subtask", "start", "end"} <= set(guessed) or bare_name(path).casefold() == "subtasks"


def _time_header(table: Table) -> str | None:
    return table.find(*TIME_NAMES) or next((c for c in table.columns if "time" in key_of(c)), None)


def _guess_columns(table: Table) -> dict[str, str]:
    known = {column: table.find(*names) for column, names in NAMES.items()}
    guessed = {column: header for column, header in known.items() if header}
    for column, hint in _COLUMN_HINTS.items():
        free = [header for header in table.columns if header not in guessed.values()]
        if column not in guessed and (fits := [h for h in free if re.search(hint, key_of(h))]):
            guessed[column] = fits[0]
    if "subtask" not in guessed and "task" in guessed:
        guessed["subtask"] = guessed.pop("task")
    return guessed


def _draft_subtasks(folder: Path, found: _Inventory, draft: Draft) -> None:
    if not found.subtasks:
        return
    section = draft.subtasks
    path = min(found.subtasks, key=lambda each: bare_name(each).casefold() != "subtasks")
    table = open_subtasks(path, _DEFAULTS)
    guessed = _guess_columns(table)
    if len(found.subtasks) > 1 and "participant" not in guessed:
        pattern = guess_pattern(folder, found.subtasks, TABLE_SUFFIXES, (), "{participant}")
        section.set("file", pattern)
        draft.sessions = {each.key() for each in find_files(folder, pattern, TABLE_SUFFIXES)}
    else:
        section.set("file", path.relative_to(folder).as_posix())
    if "micro_error" in guessed:
        found.codings = [(kind, file) for kind, file in found.codings if not file.is_plain]
    _draft_columns(table, guessed, section)
    ids = [table.text(guessed[c]) for c in ("participant", "session") if c in guessed]
    draft.sessions |= {name for column in ids for name in column}
    found.only_participants = set(ids[0]) - set(ids[-1]) if ids else set()
    draft.sessions |= {"_".join(pair) for pair in zip(*ids, strict=True)}
    with suppress(InputError, KeyError):
        start, end = (table.times(guessed[column]).seconds() for column in ("start", "end"))
        found.longest_subtask_s = float(np.fmax.reduce(end - start))


def _draft_columns(table: Table, guessed: dict[str, str], section: DraftSection) -> None:
    named = [header for header in table.columns if re.search("rater|coder", key_of(header))]
    raters = [header for header in named if _is_flag(table, header)]
    if len(raters) > 1:
        section.set("raters", raters, "Guessed: one column of labels for each rater.")
    for column, header in guessed.items():
        if header != table.find(*NAMES[column]) and not (len(raters) > 1 and header in raters):
            section.set(column, header, "Guessed from the header.")
    for column in ("participant", "subtask", "start", "end"):
        if column not in guessed:
            section.set(column, "?", f"One of {listed(table.columns)}.", sure=False)


def _is_flag(table: Table, header: str) -> bool:
    with suppress(InputError):
        return not np.isnan(table.flags(header)).all()
    return False


def _draft_traces(folder: Path, found: _Inventory, draft: Draft) -> None:
    subtasks, section = draft.subtasks, draft.traces
    pattern = guess_pattern(folder, found.logs, log_suffixes(), draft.sessions, "{participant}")
    keys = {log.key() for log in find_files(folder, pattern, log_suffixes())}
    if keys & found.only_participants and "{participant}" not in pattern:
        pattern = pattern.replace("{session}", "{participant}")
    section.set("files", pattern, f"Found {counted(len(found.logs), 'tracker log')}.")
    draft.sessions |= keys
    table = open_log(found.logs[0], _DEFAULTS)
    header = _time_header(table) or "time"
    section.set("time", header)
    time = table.times(header).seconds()
    time = time[~np.isnan(time)]
    rate = typical_rate(time)
    if len(time) > 1 and (unit := likely_unit(rate)):
        note = f"Guessed: it makes the rate {rate / SECONDS_IN[unit]:.3g} Hz."
        section.set("time_unit", unit, note)
        if found.longest_subtask_s > 2 * np.ptp(time) * SECONDS_IN[unit] + 100:
            subtasks.set("time_unit", unit, "Guessed: as seconds, these would outlast the logs.")
    draft_track(list(points_in(table)), draft)
    if not found.subtasks and (column := table.find("subtask", "step", "phase", "trial")):
        subtasks.set("from_trace", column, "Each run of one value in this column is a subtask.")
        offer_labels(table, draft)


def _draft_codings(folder: Path, found: _Inventory, draft: Draft) -> None:
    if not found.codings:
        return
    kind = min((kind for kind, _ in found.codings), key=lambda kind: kind.rank)
    files, section = [file for own, file in found.codings if own is kind], draft.codings
    paths = [each.path for each in files]
    if len(files) == 1 and any(event.session for event in files[0].events):
        section.set("files", paths[0].relative_to(folder).as_posix(), f"Read as: {kind.name}.")
    else:
        pattern = guess_pattern(folder, paths, coding_suffixes(), draft.sessions, "{rater}")
        section.set("files", _without_session(pattern, files, draft), f"Read as: {kind.name}.")
    kind.draft(files, draft)
    note = "Video time minus tracker time, in seconds: a table of session and offset."
    table = found.offsets[0].relative_to(folder).as_posix() if found.offsets else "offsets.csv"
    section.set("offsets", table, note, sure=bool(found.offsets))
    section.set("consensus", "majority", 'Or "any", "all", or a rater\'s name.', sure=False)


def _without_session(pattern: str, files: list[CodingFile], draft: Draft) -> str:
    """Where the cells name the sessions, the file's name is not one."""
    named = [{event.session for event in file.events} - {""} for file in files]
    if not any(len(sessions) > 1 or sessions & draft.sessions for sessions in named):
        return pattern
    repeated = sum(map(len, named)) > len(set().union(*named))
    return pattern.replace("{session}", "{rater}" if repeated and "{rater}" not in pattern else "*")
