"""Finding a study's subtasks, traces and codings in its folder, however it is laid out."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.problems import Problems, quoted
from ilpmine.io.study import codings
from ilpmine.io.study.formats import uxf
from ilpmine.io.study.offsets import read_offsets
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.study.sessions import name_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import open_subtasks, read_subtasks, subtasks_from_trace
from ilpmine.io.study.traces import TraceSource, open_log, time_column
from ilpmine.io.tables.files import TABLE_SUFFIXES, find_table, same_name_problem

TRACES = "traces/{session}"
_UXF_FOLDER = "its UXF folder"


@dataclass
class Layout:
    """A study before its traces are read. `segments` is None if they cannot be read."""

    traces: dict[str, TraceSource]
    trace_pattern: str
    segments: pd.DataFrame | None = None
    participants: dict[str, str] = field(default_factory=dict)
    video_offsets: dict[str, float] = field(default_factory=dict)


def read_layout(folder: Path, settings: StudySettings, problems: Problems) -> Layout:
    """Read the subtasks and codings, and find the traces."""
    pattern = settings.traces.files or TRACES
    layout = Layout({}, str(folder / (settings.traces.files or f"{TRACES}.csv")))
    with problems.gather():
        logs = find_files(folder, pattern, TABLE_SUFFIXES)
        trials = [] if logs or settings.traces.files else uxf.trial_tables(folder)
        if trials:
            _add_uxf(layout, trials, settings, problems)
        else:
            _add_logs(layout, logs, problems)
    coded = codings.read_codings(folder, settings, problems)
    with problems.gather():
        if settings.codings.subtasks:
            layout.segments = None
            layout.segments = coded.subtasks(layout.participants, problems) if coded else None
        else:
            _add_subtasks(layout, folder, settings, problems)
    if layout.segments is not None:
        name_sessions(layout.segments, layout.traces, problems)
        with problems.gather():
            _add_labels(layout, coded, folder, settings, problems)
    return layout


def _add_labels(
    layout: Layout,
    coded: codings.Codings | None,
    folder: Path,
    settings: StudySettings,
    problems: Problems,
) -> None:
    segments = layout.segments
    assert segments is not None
    if settings.codings.subtasks:
        layout.segments = None  # Without offsets, they would be checked on the wrong clock.
    sessions = {part.session for part in coded.parts} if coded else set()
    layout.video_offsets = read_offsets(folder, settings, segments, sessions)
    if coded and settings.codings.offsets is None:
        problems.warn(
            "No offsets are given, so the codings are taken to be on the tracker's clock. If they "
            "come from video, set offsets under [codings] in study.toml; 0 says the clocks agree."
        )
    if coded:
        layout.segments = coded.applied(segments, layout.video_offsets, problems)


def _add_logs(layout: Layout, logs: list[FoundFile], problems: Problems) -> None:
    if not logs:
        raise InputError(
            f"{layout.trace_pattern}: there are no such traces. Put each session's tracker log "
            "there, or run `ilpmine init` on the folder to describe another layout."
        )
    for log in logs:
        if not log.key():
            raise InputError(
                "study.toml: [traces] files does not say whose each file is. "
                'Put {session} or {participant} in it, as in "logs/{session}.csv".'
            )
        first = layout.traces.setdefault(log.key(), log.path)
        if first is not log.path and isinstance(first, Path):
            problems.add(same_name_problem(first, log.path))
        layout.participants[log.key()] = log.participant


def _add_uxf(
    layout: Layout, trials: list[Path], settings: StudySettings, problems: Problems
) -> None:
    parts = []
    seen: dict[str, Path] = {}
    for path in trials:
        with problems.gather():
            segments, logs = uxf.read_uxf_session(path, settings, problems)
            session = segments["session"].iloc[0]
            if session in seen:
                raise InputError(
                    f"{seen[session]} and {path} are both session {quoted(session)}. "
                    "Give the folder of one experiment, with each session in it once."
                )
            seen[session], layout.traces[session] = path, logs
            layout.participants[session] = segments["participant"].iloc[0]
            parts.append(segments)
    layout.trace_pattern = _UXF_FOLDER
    if parts:
        layout.segments = _concatenated(parts)


def _concatenated(parts: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(parts, ignore_index=True)
    return joined.fillna(dict.fromkeys(joined.select_dtypes(exclude="number").columns, ""))


def _add_subtasks(
    layout: Layout, folder: Path, settings: StudySettings, problems: Problems
) -> None:
    section = settings.subtasks
    if section.from_trace:
        layout.segments = _segments_in_traces(layout, settings, problems)
    elif section.file and "{" in section.file:
        found = find_files(folder, section.file, TABLE_SUFFIXES)
        if not found:
            raise InputError(f"{folder / section.file}: there are no such files. Check study.toml.")
        layout.segments = _concatenated([_session_table(f, settings, problems) for f in found])
    elif path := (folder / section.file if section.file else find_table(folder, "subtasks")):
        layout.segments = read_subtasks(open_subtasks(path, settings), settings, problems)
    elif layout.trace_pattern != _UXF_FOLDER:
        raise InputError(
            f"{folder / 'subtasks.csv'}: there is no such file. Add it, with participant, session, "
            "subtask, start, end and micro_error, or run `ilpmine init` on the folder."
        )


def _session_table(found: FoundFile, settings: StudySettings, problems: Problems) -> pd.DataFrame:
    table = open_subtasks(found.path, settings)
    given = {"session": found.key()}
    if found.participant or not table.find(settings.subtasks.participant or "participant"):
        given["participant"] = found.participant or _own_participant(found.key(), problems)
    return read_subtasks(table, settings, problems, given)


def _segments_in_traces(
    layout: Layout, settings: StudySettings, problems: Problems
) -> pd.DataFrame | None:
    parts = []
    for session, source in layout.traces.items():
        if not isinstance(source, Path):
            raise InputError("study.toml: from_trace does not apply to UXF folders. Remove it.")
        with problems.gather():
            table = open_log(source, settings)
            table.keep(table.rows != table.cut_row)
            time = table.times(time_column(table, settings)).seconds(
                settings.unit_s(settings.traces)
            )
            participant = layout.participants[session] or _own_participant(session, problems)
            ids = {"participant": participant, "session": session}
            parts.append(subtasks_from_trace(table, time, ids, settings))
    if parts and not any(map(len, parts)):
        raise InputError("The column that from_trace names is empty. Correct it in study.toml.")
    return _concatenated(parts) if parts else None


def _own_participant(session: str, problems: Problems) -> str:
    problems.warn(codings.UNKNOWN_PARTICIPANTS)
    return session
