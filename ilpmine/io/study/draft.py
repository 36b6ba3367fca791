"""A first study.toml, drafted from the files that a folder holds."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.resample import typical_rate
from ilpmine.io.problems import counted, listed
from ilpmine.io.signals.signal import TIME_NAMES
from ilpmine.io.store.ownership import MANIFEST
from ilpmine.io.study.coding_files import CODING_SUFFIXES, read_coding_file
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.formats import uxf
from ilpmine.io.study.formats.boris import is_boris
from ilpmine.io.study.formats.elan_export import has_export_header
from ilpmine.io.study.pattern_guess import guess_pattern
from ilpmine.io.study.patterns import find_files
from ilpmine.io.study.positions import likely_points, points_in
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import NAMES, open_subtasks
from ilpmine.io.tables.clock import likely_unit
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.files import TABLE_SUFFIXES, bare_name, entries, format_suffix
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES
from ilpmine.io.tables.table import Table, read_table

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
_ERROR_NAME = re.compile(r"(?i)^(?!.*\b(no|not|without)\b).*(error|mistake|slip|fehler|エラー)")
_SUBTASK_NAME = re.compile(r"(?i)subtask|sub-task|step|phase|^tasks?$|action|作業")


@dataclass
class _Section:
    """The lines of one section, each a setting or a comment."""

    name: str
    lines: list[str] = field(default_factory=list)

    def set(self, key: str, value: object, note: str = "", *, sure: bool = True) -> None:
        """Add a setting; one that is not sure is commented out, for the user to decide."""
        self.note(note)
        self.lines.append(f"{'' if sure else '# '}{key} = {json.dumps(value, ensure_ascii=False)}")

    def note(self, text: str) -> None:
        if text:
            self.lines.append(f"# {text}")


@dataclass
class _Inventory:
    """A folder's files by what they seem to hold."""

    trials: list[Path]
    logs: list[Path] = field(default_factory=list)
    subtasks: list[Path] = field(default_factory=list)
    codings: list[CodingFile] = field(default_factory=list)
    offsets: list[Path] = field(default_factory=list)
    sessions: set[str] = field(default_factory=set)
    only_participants: set[str] = field(default_factory=set)
    longest_subtask_s: float = 0.0


def draft_settings(folder: Path) -> str:
    """Return the text of a study.toml for a folder. Guesses and open choices are commented."""
    found = _take_inventory(folder)
    if not (found.trials or found.logs):
        raise InputError(
            f"{folder}: found no tracker logs: no table with a time and x and y columns, and no "
            "UXF trial_results.csv. Give the folder that holds them."
        )
    subtasks, traces, codings = _Section("subtasks"), _Section("traces"), _Section("codings")
    if found.trials:
        _draft_uxf(found, subtasks, traces)
    else:
        _draft_subtasks(folder, found, subtasks)
        _draft_traces(folder, found, subtasks, traces)
    _draft_codings(folder, found, codings)
    signal = _Section("signal")
    signal.set("smoothing", "0.25s", "Width of the moving average.", sure=False)
    signal.set("sensors", ["grip_force"], "Further columns of the logs to use.", sure=False)
    blocks = [
        f"[{s.name}]\n" + "\n".join(s.lines) for s in (subtasks, traces, codings, signal) if s.lines
    ]
    head = "# A draft from the files in this folder. Read it, then run `ilpmine check`."
    return "\n\n".join([head, *blocks]) + "\n"


def _walk(folder: Path, skip: set[Path], depth: int = 0) -> Iterable[Path]:
    for path in entries(folder):
        if path.is_dir():
            is_ours = (path / MANIFEST).exists()
            if depth < _DEEPEST and path not in skip and not is_ours:
                yield from _walk(path, skip, depth + 1)
        elif format_suffix(path) in CODING_SUFFIXES and folder not in skip:
            yield path


def _take_inventory(folder: Path) -> _Inventory:
    found = _Inventory(uxf.trial_tables(folder))
    recorded = {path.parent for path in found.trials if path.parent != folder}
    for path in _walk(folder, recorded | {path.parent / "trackers" for path in found.trials}):
        with suppress(InputError):
            if path not in found.trials:
                _classify(path, found)
    return found


def _classify(path: Path, found: _Inventory) -> None:
    if format_suffix(path) == ".eaf":
        found.codings.append(read_coding_file(path))
        return
    table = read_table(path, [*TIME_NAMES, *START_NAMES, *END_NAMES, "x", "y", "offset"])
    if points_in(table) and _time_header(table):
        found.logs.append(path)
    elif table.find("offset") and not table.find(*START_NAMES):
        found.offsets.append(path)
    elif _is_subtask_table(path, table) and not (is_boris(table) or has_export_header(table)):
        found.subtasks.append(path)
    else:
        found.codings.append(read_coding_file(path))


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


def _draft_subtasks(folder: Path, found: _Inventory, section: _Section) -> None:
    if not found.subtasks:
        return
    path = min(found.subtasks, key=lambda each: bare_name(each).casefold() != "subtasks")
    table = open_subtasks(path, _DEFAULTS)
    guessed = _guess_columns(table)
    if len(found.subtasks) > 1 and "participant" not in guessed:
        pattern = guess_pattern(folder, found.subtasks, TABLE_SUFFIXES, (), "{participant}")
        section.set("file", pattern)
        found.sessions = {each.key() for each in find_files(folder, pattern, TABLE_SUFFIXES)}
    else:
        section.set("file", path.relative_to(folder).as_posix())
    if "micro_error" in guessed:
        found.codings = [each for each in found.codings if each.kind != "event table"]
    _draft_columns(table, guessed, section)
    ids = [table.text(guessed[c]) for c in ("participant", "session") if c in guessed]
    found.sessions |= {name for column in ids for name in column}
    found.only_participants = set(ids[0]) - set(ids[-1]) if ids else set()
    found.sessions |= {"_".join(pair) for pair in zip(*ids, strict=True)}
    with suppress(InputError, KeyError):
        start, end = (table.times(guessed[column]).seconds() for column in ("start", "end"))
        found.longest_subtask_s = float(np.fmax.reduce(end - start))


def _draft_columns(table: Table, guessed: dict[str, str], section: _Section) -> None:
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


def _draft_traces(folder: Path, found: _Inventory, subtasks: _Section, section: _Section) -> None:
    pattern = guess_pattern(folder, found.logs, TABLE_SUFFIXES, found.sessions, "{participant}")
    keys = {log.key() for log in find_files(folder, pattern, TABLE_SUFFIXES)}
    if keys & found.only_participants and "{participant}" not in pattern:
        pattern = pattern.replace("{session}", "{participant}")
    section.set("files", pattern, f"Found {counted(len(found.logs), 'tracker log')}.")
    found.sessions |= keys
    table = read_table(found.logs[0], [*TIME_NAMES, "x", "y"])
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
    _draft_track(list(points_in(table)), section)
    if not found.subtasks and (column := table.find("subtask", "step", "phase", "trial")):
        subtasks.set("from_trace", column, "Each run of one value in this column is a subtask.")
        _offer_labels(table, subtasks)


def _draft_track(points: list[str], section: _Section) -> None:
    likely = likely_points(points)
    named = [point for point in points if point]
    if likely != [""]:
        fingers = [point for point in named if re.search("index|finger|hand", key_of(point))]
        section.set("track", likely or (fingers or named)[:1], f"The logs have {listed(named)}.")


def _offer_labels(table: Table, section: _Section) -> None:
    if not table.find(*NAMES["micro_error"]):
        note = f"If a column marks errors, name it. There are {listed(table.columns, 30)}."
        section.set("micro_error", "?", note, sure=False)


def _draft_uxf(found: _Inventory, subtasks: _Section, traces: _Section) -> None:
    table = open_subtasks(found.trials[0], _DEFAULTS)
    traces.note(f"Found {counted(len(found.trials), 'session')} of the Unity Experiment Framework.")
    _draft_track(list(uxf.tracked_objects(table)), traces)
    for path in found.trials:
        with suppress(InputError):
            found.sessions.update(uxf.session_ids(open_subtasks(path, _DEFAULTS), _DEFAULTS))
    if not found.codings:
        subtasks.set("subtask", "trial_num", "The column that names each trial.", sure=False)
        _offer_labels(table, subtasks)


def _draft_codings(folder: Path, found: _Inventory, section: _Section) -> None:
    # An export that lies beside its .eaf file says the same thing again.
    kinds = [each.kind for each in found.codings]
    kind = next((k for k in ("ELAN", "BORIS", "ELAN export", "event table") if k in kinds), None)
    files = [each for each in found.codings if each.kind == kind]
    if not files:
        return
    paths = [each.path for each in files]
    if len(files) == 1 and any(event.session for event in files[0].events):
        section.set("files", paths[0].relative_to(folder).as_posix(), f"Read as: {kind}.")
    else:
        pattern = guess_pattern(folder, paths, CODING_SUFFIXES, found.sessions, "{rater}")
        section.set("files", _without_session(pattern, files, found), f"Read as: {kind}.")
    _draft_names(files, bool(found.subtasks), section)
    note = "Video time minus tracker time, in seconds: a table of session and offset."
    table = found.offsets[0].relative_to(folder).as_posix() if found.offsets else "offsets.csv"
    section.set("offsets", table, note, sure=bool(found.offsets))
    section.set("consensus", "majority", 'Or "any", "all", or a rater\'s name.', sure=False)


def _without_session(pattern: str, files: list[CodingFile], found: _Inventory) -> str:
    """Where the cells name the sessions, the file's name is not one."""
    named = [{event.session for event in file.events} - {""} for file in files]
    if not any(len(sessions) > 1 or sessions & found.sessions for sessions in named):
        return pattern
    repeated = sum(map(len, named)) > len(set().union(*named))
    return pattern.replace("{session}", "{rater}" if repeated and "{rater}" not in pattern else "*")


def _draft_names(files: list[CodingFile], has_subtasks: bool, section: _Section) -> None:
    names = {event.tier or event.label for file in files for event in file.events}
    names = (names | {tier for file in files for tier in file.tiers or []}) - {""}
    if files[0].kind == "event table" and not any(e.tier for file in files for e in file.events):
        section.note(
            f"Every event counts as an error, unless errors names some of {listed(names)}."
        )
        return
    section.note(f"The codings have {listed(sorted(names), 30)}.")
    errors = sorted(name for name in names if _ERROR_NAME.search(name))
    steps = sorted(name for name in names - set(errors) if _SUBTASK_NAME.search(name))
    section.set("subtasks", steps[:1] or ["?"], sure=bool(steps) and not has_subtasks)
    section.set("errors", errors or ["?"], sure=bool(errors))
    if len(errors) > 1 and files[0].kind.startswith("ELAN"):
        section.note("If each of those tiers is one rater's, write instead:")
        section.note('raters = { first = "TIER", second = "TIER" }')
