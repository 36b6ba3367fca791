"""The application's own log of what happened, from tables or from columns of the traces."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed, quoted
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study import event_words
from ilpmine.io.study.codings import Codings
from ilpmine.io.study.logs import LogRows, open_log, read_samples
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.study.placing import SLACK_S, columns_by_key, on_log_clock
from ilpmine.io.study.records import Trace, TraceSource
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.study.traces import SessionReading
from ilpmine.io.tables.cells import MISSING, NO_WORDS
from ilpmine.io.tables.files import TABLE_SUFFIXES
from ilpmine.io.tables.headers import key_of, words_of
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES, read_spans
from ilpmine.io.tables.table import Table, read_table
from ilpmine.io.tables.timescale import Timescale

OBJECT_NAMES = ("object", "object name", "item", "target", "thing", "object id")
_COLUMNS = {
    "time": ("time", "timestamp", "event time", *START_NAMES, "t"),
    "event": ("event", "event type", "event name", "action", "type", "behavior", "behaviour"),
    "object": OBJECT_NAMES,
    "hand": ("hand", "side", "controller"),
    "subtask": NAMES["subtask"],
}
_TEXTS = ["session", "event", "object", "hand", "subtask", "place"]
_NOTHING = {*MISSING, *NO_WORDS - {"f", "n"}, "nothing", "empty", "-1"}


def read_event_log(
    folder: Path,
    sources: Mapping[str, TraceSource],
    segments: pd.DataFrame,
    readings: Mapping[str, SessionReading],
    settings: StudySettings,
    coded: Codings | None,
    problems: Problems,
) -> pd.DataFrame:
    """One row an event, in order: `session`, `time`, `end`, `event`, `kind`, `object`, `hand`,
    `subtask` and `place`. Texts may be empty, and a point in time ends where it starts."""
    parts, traces = [], {name: each.trace for name, each in readings.items() if each.trace}
    for pattern in settings.events.files:
        if not (files := find_files(folder, pattern, TABLE_SUFFIXES)):
            raise InputError(f"{folder / pattern}: there is no such log. Check [events] files.")
        for found in files:
            events, scale = _from_file(found, settings, coded, list(traces))
            parts.append(_on_clocks(events, scale, segments, readings))
    for session in match_sessions(segments, sources) if settings.events.columns else ():
        if isinstance(source := sources[session], dict):
            raise InputError("study.toml: [events] columns needs one log a session. Use files.")
        table = open_log(source, settings, f"the trace of {session}")
        for samples in read_samples(table, settings, columns_by_key(segments, settings)):
            parts += _from_trace(session, samples, settings)
    if not parts:
        raise InputError(
            'study.toml: [events] lacks files, such as "log.csv", or columns. Add one.'
        )
    events = _in_sessions(pd.concat(parts, ignore_index=True), segments, traces, problems)
    problems.add(*event_words.unknown_words(events["event"].unique().tolist(), settings.events))
    events = _without_outcomes(events, settings, coded, problems)
    events = events.sort_values(["session", "time"], kind="stable", ignore_index=True)
    return events.assign(kind=event_words.event_kinds(events, settings.events, problems))


def _from_file(
    found: FoundFile, settings: StudySettings, coded: Codings | None, sessions: list[str]
) -> tuple[pd.DataFrame, Timescale]:
    section = settings.events
    names = {
        c: [getattr(section, c)] if getattr(section, c, None) else n for c, n in _COLUMNS.items()
    }
    expected = ["session", *(name for each in names.values() for name in each)]
    table = read_table(found.path, expected, spelling=settings.spelling())
    if coded:
        table.keep(~np.isin(table.places(), list(coded.places_in(found.path))))
    headers: dict[str, str | None] = {}
    for column, accepted in names.items():
        remedy = f'Add it, or name it in study.toml: [events] {column} = "...".'
        needed = column in ("time", "event") or getattr(section, column, None)
        headers[column] = (
            table.require(*accepted, remedy=remedy) if needed else table.find(*accepted)
        )
    time, end, scale = _times(table, headers.pop("time") or "", settings)
    texts = {
        column: _names(table, header) if header else "" for column, header in headers.items()
    } | {"event": table.text(headers["event"] or "", required=True)}
    session = found.key() or _sessions(table, sessions)
    return _frame({"session": session, "place": table.places()} | texts, time, end), scale


def _on_clocks(
    events: pd.DataFrame,
    written: Timescale,
    segments: pd.DataFrame,
    readings: Mapping[str, SessionReading],
) -> pd.DataFrame:
    """Carry date-times and times of day over to each trace's own clock, as for the subtasks."""
    times = events[["time", "end"]].to_numpy(copy=True)
    rows_of = events.groupby("session").indices
    for name, session in match_sessions(segments, events["session"].unique()).items():
        if session in readings and (clock := readings[session].clock):
            times[rows_of[name]] = on_log_clock(times[rows_of[name]], written, clock)
    return events.assign(time=times[:, 0], end=times[:, 1])


def _times(table: Table, header: str, settings: StudySettings) -> tuple[Floats, Floats, Timescale]:
    faults, unit_s = Problems(), settings.unit_s(settings.events)
    spans = read_spans(
        table, (header, table.find(*END_NAMES) or header), faults, "end", unit_s=unit_s
    )
    faults.raise_any()
    time, end = (times.seconds(unit_s) for times in spans)
    table.refuse_missing(time, header)
    if duration := table.find("duration"):
        end = np.fmax(end, time + table.times(duration).seconds(unit_s))
    return time, end, replace(spans[0].scale, unit_s=1.0)


def _sessions(table: Table, sessions: list[str]) -> np.ndarray | str:
    session, person = (table.find(*NAMES[column]) for column in ("session", "participant"))
    if not session and not person and len(sessions) == 1:
        return sessions[0]
    remedy = "Add it, or put {session} in files under [events] in study.toml."
    names = table.text(session or person or table.require("session", remedy=remedy), required=True)
    if session and person:
        joined = table.text(person) + "_" + names
        return np.where(pd.Series(joined).isin(sessions), joined, names)
    return names


def _names(table: Table, header: str) -> np.ndarray:
    names = pd.Series(table.text(header), dtype="str")
    return names.mask(names.str.casefold().isin(_NOTHING), "").to_numpy()


def _frame(texts: Mapping[str, object], time: Floats, end: Floats) -> pd.DataFrame:
    table = pd.DataFrame({"time": time, "end": end})
    return table.assign(**{name: texts.get(name, "") for name in _TEXTS}).astype(  # type: ignore[arg-type]
        dict.fromkeys(_TEXTS, "str")
    )


def _from_trace(session: str, samples: LogRows, settings: StudySettings) -> list[pd.DataFrame]:
    """One event for each run of rows in which a column names the same thing, or is on."""
    timed, parts = ~np.isnan(samples.time), list[pd.DataFrame]()
    table, time = samples.table.part(samples.rows[timed]), samples.time[timed]
    point = next(iter(samples.positions)) if len(samples.positions) == 1 else ""
    labels = {key_of(name) for name in (settings.subtasks.micro_error or "", *NAMES["micro_error"])}
    for column in settings.events.columns if len(time) else ():
        header = table.require(column, remedy="Correct columns under [events] in study.toml.")
        if key_of(header) in labels:
            raise InputError(f"study.toml: [events] columns names the errors, {quoted(column)}.")
        texts = _cells_as_events(table, header, column)
        cells = texts["event"] + "\n" + texts["object"]
        first = np.flatnonzero(np.r_[True, cells[1:] != cells[:-1]])
        last = np.r_[first[1:], len(time)] - 1
        first, last = (rows[texts["event"][first] != ""] for rows in (first, last))
        sides = [word for word in words_of(column) if word in ("left", "right", "l", "r")]
        known = {"session": session, "hand": sides[0] if sides else point}
        found = {name: values[first] for name, values in texts.items()}
        places = {"place": [*map(table.place, first)]}
        parts.append(_frame(known | found | places, time[first], time[last]))
    return parts


def _cells_as_events(table: Table, header: str, name: str) -> dict[str, np.ndarray]:
    """Each row's event and object. A column holds events, objects, or a flag."""
    cells, blank = _names(table, header), np.full(len(table), "", dtype=object)
    if key_of(header) in map(key_of, (*_COLUMNS["event"], "events", "marker")):
        named = table.find(*OBJECT_NAMES)
        return {"event": cells, "object": _names(table, named) if named else blank}
    try:
        is_on, cells = table.flags(header) == 1, blank
    except InputError:
        cells = np.where(cells == "0", "", cells)
        is_on = cells != ""
    return {"event": np.where(is_on, name, blank), "object": cells}


def _in_sessions(
    events: pd.DataFrame, segments: pd.DataFrame, traces: Mapping[str, Trace], problems: Problems
) -> pd.DataFrame:
    """Name each event's session as the study does, and refuse a log on another clock."""
    sessions = events["session"].map(match_sessions(segments, events["session"].unique()))
    known = sessions.isin(list(traces))
    if not known.all():
        text = (
            f"The events of {listed(events['session'][~known].unique())} match no session. The "
            f"sessions are {listed(traces)}."
        )
        problems.leave_out("events", "the session is not in the study", int((~known).sum()))
        (problems.warn if known.any() else problems.add)(text)
    events = events[known].assign(session=sessions[known].astype("str"))
    astray, inside = [], pd.Series(True, index=events.index)
    for session, rows in events.groupby("session"):
        first, last = traces[str(session)].time[[0, -1]]
        within = inside[rows.index] = rows["time"].between(first - SLACK_S, last + SLACK_S)
        if within.mean() < 0.75 and len(rows) - within.sum() > 2:
            astray.append(_other_clock(rows[~within], len(rows), first, last))
    problems.add(*astray[:3])
    problems.leave_out("events", "the event lies outside its trace", int((~inside).sum()))
    return events[inside]


def _other_clock(outside: pd.DataFrame, n_events: int, first: float, last: float) -> str:
    remedy = "Put the log on the tracker's clock, or set time_unit under [events] in study.toml."
    if outside["time"].max() > 50 * last and first <= outside["time"].median() / 1000 <= last:
        remedy = 'If these are milliseconds, set time_unit = "ms" under [events] in study.toml.'
    row = outside.iloc[0]
    return (
        f"{row['place']}: the event at {row['time']:.10g} s lies outside the trace of "
        f"{quoted(row['session'])} ({first:.10g} to {last:.10g} s), as do {len(outside)} of its "
        f"{counted(n_events, 'event')}, so the log is on another clock. {remedy}"
    )


def _without_outcomes(
    events: pd.DataFrame, settings: StudySettings, coded: Codings | None, problems: Problems
) -> pd.DataFrame:
    """Drop what is ignored, and whatever would hand the labels to the search."""
    ignored = {key_of(word) for word in settings.events.ignore}
    stated = event_words.stated_kinds(settings.events)
    errors = {key_of(label) for label in coded.error_labels()} if coded else set()
    words = [word for word in events["event"].unique() if key_of(word) not in ignored]
    judged = [
        word
        for word in words
        if key_of(word) not in stated
        and (
            event_words.tells_outcome(word)
            or (key_of(word) in errors and event_words.usual_kind(word) == "other")
        )
    ]
    if judged:
        problems.leave_out(
            "events", "it tells the outcome", int(events["event"].isin(judged).sum())
        )
        problems.warn(
            f"The events {listed(judged)} tell the outcome, so no rule may use them. If one only "
            "says what the hand did, list it under [events] touch in study.toml."
        )
    return events[events["event"].isin(set(words) - set(judged))]
