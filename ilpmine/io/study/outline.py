"""Finding a study's subtasks, traces and codings in its folder, however it is laid out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted, readable, suggestion
from ilpmine.io.problems import Problems
from ilpmine.io.study import codings
from ilpmine.io.study.cutting import whole_sessions
from ilpmine.io.study.events import Answer
from ilpmine.io.study.formats import LayoutFormat, find_layout, log_suffixes
from ilpmine.io.study.logs import open_log, read_samples
from ilpmine.io.study.offsets import read_offsets
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.study.records import TraceSource
from ilpmine.io.study.session_files import SessionFiles, name_logs
from ilpmine.io.study.sessions import match_sessions, name_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import (
    check_error_values,
    open_subtasks,
    read_subtasks,
    subtasks_from_trace,
)
from ilpmine.io.tables.files import TABLE_SUFFIXES, find_table

TRACES = "traces/{session}"
CUT_ADVICE = 'To do without it, set cut = "movements" under [subtasks] in study.toml.'


@dataclass
class Outline:
    """A study before its traces are read. `segments` is None if they cannot be read.

    `trace_pattern` tells the user where a lacking trace belongs, and `has_own_subtasks` is whether
    the folder's layout gives subtasks, be they readable or not. `table` is the file of all
    subtasks, if there is one. `coded` has yet to label the segments, which may first be cut.
    """

    traces: dict[str, TraceSource]
    trace_pattern: str
    segments: pd.DataFrame | None = None
    participants: dict[str, str] = field(default_factory=dict)
    video_offsets: dict[str, float] = field(default_factory=dict)
    has_own_subtasks: bool = False
    table: str = ""
    folder: Path = Path()
    coded: codings.Codings | None = None
    answers: list[Answer] = field(default_factory=list)


def read_outline(folder: Path, settings: StudySettings, problems: Problems) -> Outline:
    """Read the subtasks and codings, and find the traces."""
    pattern = settings.traces.files or TRACES
    outline = Outline({}, str(folder / (settings.traces.files or f"{TRACES}.csv")), folder=folder)
    files = SessionFiles()
    with problems.gather():
        logs = find_files(folder, pattern, log_suffixes())
        kind, paths = (None, []) if logs or settings.traces.files else find_layout(folder)
        if kind:
            _add_recorded(outline, kind, paths, settings, problems)
        else:
            files = name_logs(logs, outline.trace_pattern, problems)
            outline.traces, outline.participants = {**files.paths}, files.participants
    gone = _leave_out_traces(outline, settings.leave_out)
    coded = codings.read_codings(folder, settings, outline.participants, problems, outline.answers)
    with problems.gather():
        if settings.codings.subtasks:
            outline.segments = None
            outline.segments = coded.subtasks(outline.participants, problems) if coded else None
        else:
            _add_subtasks(outline, folder, settings, problems)
    if outline.segments is not None:
        check_error_values(outline.segments, settings.subtasks.error_values, problems)
        files.name_segments(outline.segments, settings)
        _name_and_leave_out(outline, settings.leave_out, gone, problems)
    if outline.segments is not None:
        files.add_columns(outline.segments)
        with problems.gather():
            _add_codings(outline, coded, settings, problems)
    return outline


def outline_of_frames(
    subtasks: pd.DataFrame, traces: object, settings: StudySettings, problems: Problems
) -> Outline:
    """Read the subtasks of a study that is held in DataFrames."""
    if not isinstance(traces, Mapping) or not all(
        isinstance(trace, pd.DataFrame) for trace in traces.values()
    ):
        raise InputError("A subtasks DataFrame needs traces={session: DataFrame, ...}.")
    outline = Outline({str(name): frame for name, frame in traces.items()}, "traces['{session}']")
    if settings.codings.files or settings.subtasks.from_trace:
        problems.add("settings: [codings] files and from_trace need a folder, not DataFrames.")
    with problems.gather():
        outline.segments = read_subtasks(open_subtasks(subtasks, settings), settings, problems)
        check_error_values(outline.segments, settings.subtasks.error_values, problems)
        gone = _leave_out_traces(outline, settings.leave_out)
        _name_and_leave_out(outline, settings.leave_out, gone, problems)
    with problems.gather():
        if outline.segments is not None:
            outline.video_offsets = read_offsets(
                Path(), settings, outline.segments, (), dict.fromkeys(traces, "")
            )
    return outline


def _leave_out_traces(outline: Outline, names: list[str]) -> dict[str, str]:
    """Drop the traces of the named sessions and participants. Return whose each was."""
    owners = {session: outline.participants.get(session, "") for session in outline.traces}
    gone = {
        session: owner for session, owner in owners.items() if session in names or owner in names
    }
    for session in gone:
        del outline.traces[session]
    return gone


def _name_and_leave_out(
    outline: Outline, names: list[str], gone: dict[str, str], problems: Problems
) -> None:
    """Settle the sessions' names, and drop the segments of those that study.toml leaves out."""
    segments = outline.segments
    assert segments is not None
    name_sessions(segments, [*outline.traces, *gone], problems)
    if not names:
        return
    matched = match_sessions(segments, gone)
    out = segments["session"].isin([*names, *matched.values()]) | segments["participant"].isin(
        names
    )
    known = {*segments["session"], *segments["participant"], *gone, *gone.values()}
    problems.add_rows(
        f"study.toml: leave_out names {quoted(name)}, which is no session or participant."
        f"{suggestion(name, known) or ' Correct it.'}"
        for name in names
        if name not in known
    )
    sessions = sorted({*segments["session"][out], *(set(gone) - set(matched))})
    outline.traces = {name: trace for name, trace in outline.traces.items() if name not in sessions}
    problems.leave_out("sessions", "study.toml leaves them out", len(sessions))
    problems.warn(f"As study.toml asks, these sessions are left out: {listed(sessions, 50)}.")
    outline.segments = segments[~out].reset_index(drop=True)


def _add_codings(
    outline: Outline, coded: codings.Codings | None, settings: StudySettings, problems: Problems
) -> None:
    segments, folder = outline.segments, outline.folder
    assert segments is not None
    if settings.codings.subtasks:
        outline.segments = None  # Without offsets, they would be checked on the wrong clock.
    sessions = {part.session for part in coded.parts} if coded else set()
    outline.video_offsets = read_offsets(folder, settings, segments, sessions, outline.participants)
    if coded and settings.codings.offsets is None:
        problems.warn(
            "No offsets are given, so the codings are taken to be on the tracker's clock. If they "
            "come from video, set offsets under [codings] in study.toml; 0 says the clocks agree."
        )
    if coded:
        outline.segments = coded.on_tracker_clock(segments, outline.video_offsets)
        outline.coded = coded


def _add_recorded(
    outline: Outline,
    layout: LayoutFormat,
    paths: list[Path],
    settings: StudySettings,
    problems: Problems,
) -> None:
    parts = []
    seen: dict[str, Path] = {}
    for path in paths:
        with problems.gather():
            participant, session, trace, segments = layout.read(path, settings, problems)
            if seen.setdefault(session, path) != path:
                raise InputError(
                    f"{seen[session]} and {path} are both session {quoted(session)}. "
                    "Give the folder of one experiment, with each session in it once."
                )
            outline.traces[session], outline.participants[session] = trace, participant
            parts += [] if segments is None else [segments]
    outline.trace_pattern = f"its {layout.name} folder"
    outline.has_own_subtasks = bool(parts) or len(seen) < len(paths)
    if parts:
        outline.segments = _concatenated(parts)


def _concatenated(parts: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(parts, ignore_index=True)
    return joined.fillna(dict.fromkeys(joined.select_dtypes(exclude="number").columns, ""))


def _add_subtasks(
    outline: Outline, folder: Path, settings: StudySettings, problems: Problems
) -> None:
    section = settings.subtasks
    if section.from_events:
        outline.segments = _whole_sessions(outline, settings, problems)
    elif section.from_trace:
        outline.segments = _segments_in_traces(outline, settings, problems)
    elif section.file and "{" in section.file:
        found = find_files(folder, section.file, TABLE_SUFFIXES)
        if not found:
            raise InputError(f"{folder / section.file}: there are no such files. Check study.toml.")
        outline.segments = _concatenated([_session_table(f, settings, problems) for f in found])
    elif path := (folder / section.file if section.file else find_table(folder, "subtasks")):
        outline.table = readable(str(path))
        outline.segments = read_subtasks(open_subtasks(path, settings), settings, problems)
    elif section.cut and not outline.has_own_subtasks:
        outline.segments = _whole_sessions(outline, settings, problems)
    elif not outline.has_own_subtasks:
        raise InputError(
            f"{folder / 'subtasks.csv'}: there is no such file. Add it, with participant, session, "
            "subtask, start, end and micro_error, or run `ilpmine init` on the folder. "
            f"{CUT_ADVICE}"
        )


def _whole_sessions(outline: Outline, settings: StudySettings, problems: Problems) -> pd.DataFrame:
    people = {s: name or _own_participant(s, problems) for s, name in outline.participants.items()}
    return whole_sessions(people, settings)


def _session_table(found: FoundFile, settings: StudySettings, problems: Problems) -> pd.DataFrame:
    table = open_subtasks(found.path, settings)
    given = {**found.columns, "session": found.key()}
    if found.participant or not table.find(settings.subtasks.participant or "participant"):
        given["participant"] = found.participant or _own_participant(found.key(), problems)
    return read_subtasks(table, settings, problems, given)


def _segments_in_traces(
    outline: Outline, settings: StudySettings, problems: Problems
) -> pd.DataFrame | None:
    parts = []
    for session, source in outline.traces.items():
        if not isinstance(source, Path):
            raise InputError("study.toml: from_trace needs one log a session. Remove it.")
        with problems.gather():
            log = max(read_samples(open_log(source, settings), settings), key=lambda p: len(p.rows))
            participant = outline.participants[session] or _own_participant(session, problems)
            ids = {"participant": participant, "session": session}
            parts.append(subtasks_from_trace(log.table.part(log.rows), log.time, ids, settings))
    if parts and not any(map(len, parts)):
        raise InputError("The column that from_trace names is empty. Correct it in study.toml.")
    return _concatenated(parts) if parts else None


def _own_participant(session: str, problems: Problems) -> str:
    problems.warn(codings.UNKNOWN_PARTICIPANTS)
    return session
