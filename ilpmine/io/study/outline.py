"""Finding a study's subtasks, traces and codings in its folder, however it is laid out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.problems import Problems, quoted, readable
from ilpmine.io.study import codings
from ilpmine.io.study.formats import LayoutFormat, find_layout, log_suffixes
from ilpmine.io.study.offsets import read_offsets
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.study.records import TraceSource
from ilpmine.io.study.sessions import name_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import open_subtasks, read_subtasks, subtasks_from_trace
from ilpmine.io.study.traces import open_log, time_column
from ilpmine.io.tables.files import TABLE_SUFFIXES, find_table, same_name_problem

TRACES = "traces/{session}"


@dataclass
class Outline:
    """A study before its traces are read. `segments` is None if they cannot be read.

    `trace_pattern` tells the user where a lacking trace belongs, and `has_own_subtasks` is whether
    the folder's layout gives subtasks, be they readable or not. `table` is the file of all
    subtasks, if there is one.
    """

    traces: dict[str, TraceSource]
    trace_pattern: str
    segments: pd.DataFrame | None = None
    participants: dict[str, str] = field(default_factory=dict)
    video_offsets: dict[str, float] = field(default_factory=dict)
    has_own_subtasks: bool = False
    table: str = ""


def read_outline(folder: Path, settings: StudySettings, problems: Problems) -> Outline:
    """Read the subtasks and codings, and find the traces."""
    pattern = settings.traces.files or TRACES
    outline = Outline({}, str(folder / (settings.traces.files or f"{TRACES}.csv")))
    with problems.gather():
        logs = find_files(folder, pattern, log_suffixes())
        kind, paths = (None, []) if logs or settings.traces.files else find_layout(folder)
        if kind:
            _add_recorded(outline, kind, paths, settings, problems)
        else:
            _add_logs(outline, logs, problems)
    coded = codings.read_codings(folder, settings, problems)
    with problems.gather():
        if settings.codings.subtasks:
            outline.segments = None
            outline.segments = coded.subtasks(outline.participants, problems) if coded else None
        else:
            _add_subtasks(outline, folder, settings, problems)
    if outline.segments is not None:
        name_sessions(outline.segments, outline.traces, problems)
        with problems.gather():
            _add_labels(outline, coded, folder, settings, problems)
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
        name_sessions(outline.segments, outline.traces, problems)
        outline.video_offsets = read_offsets(Path(), settings, outline.segments, coded=())
    return outline


def _add_labels(
    outline: Outline,
    coded: codings.Codings | None,
    folder: Path,
    settings: StudySettings,
    problems: Problems,
) -> None:
    segments = outline.segments
    assert segments is not None
    if settings.codings.subtasks:
        outline.segments = None  # Without offsets, they would be checked on the wrong clock.
    sessions = {part.session for part in coded.parts} if coded else set()
    outline.video_offsets = read_offsets(folder, settings, segments, sessions)
    if coded and settings.codings.offsets is None:
        problems.warn(
            "No offsets are given, so the codings are taken to be on the tracker's clock. If they "
            "come from video, set offsets under [codings] in study.toml; 0 says the clocks agree."
        )
    if coded:
        outline.segments = coded.applied(segments, outline.video_offsets, problems)


def _add_logs(outline: Outline, logs: list[FoundFile], problems: Problems) -> None:
    if not logs:
        raise InputError(
            f"{outline.trace_pattern}: there are no such traces. Put each session's tracker log "
            "there, or run `ilpmine init` on the folder to describe another layout."
        )
    for log in logs:
        if not log.key():
            raise InputError(
                "study.toml: [traces] files does not say whose each file is. "
                'Put {session} or {participant} in it, as in "logs/{session}.csv".'
            )
        first = outline.traces.setdefault(log.key(), log.path)
        if first is not log.path and isinstance(first, Path):
            problems.add(same_name_problem(first, log.path))
        outline.participants[log.key()] = log.participant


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
    if section.from_trace:
        outline.segments = _segments_in_traces(outline, settings, problems)
    elif section.file and "{" in section.file:
        found = find_files(folder, section.file, TABLE_SUFFIXES)
        if not found:
            raise InputError(f"{folder / section.file}: there are no such files. Check study.toml.")
        outline.segments = _concatenated([_session_table(f, settings, problems) for f in found])
    elif path := (folder / section.file if section.file else find_table(folder, "subtasks")):
        outline.table = readable(str(path))
        outline.segments = read_subtasks(open_subtasks(path, settings), settings, problems)
    elif not outline.has_own_subtasks:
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
    outline: Outline, settings: StudySettings, problems: Problems
) -> pd.DataFrame | None:
    parts = []
    for session, source in outline.traces.items():
        if not isinstance(source, Path):
            raise InputError("study.toml: from_trace needs one log a session. Remove it.")
        with problems.gather():
            table = open_log(source, settings)
            time = table.times(time_column(table, settings)).seconds(
                settings.unit_s(settings.traces)
            )
            participant = outline.participants[session] or _own_participant(session, problems)
            ids = {"participant": participant, "session": session}
            parts.append(subtasks_from_trace(table, time, ids, settings))
    if parts and not any(map(len, parts)):
        raise InputError("The column that from_trace names is empty. Correct it in study.toml.")
    return _concatenated(parts) if parts else None


def _own_participant(session: str, problems: Problems) -> str:
    problems.warn(codings.UNKNOWN_PARTICIPANTS)
    return session
