"""Putting the subtasks' times on their traces' clocks: across time zones, and trial by trial."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ilpmine.core.prose import listed, quoted
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import PLACE, UNTIMED, WRITTEN
from ilpmine.io.study.timing import LogClock, trial_key
from ilpmine.io.study.traces import SessionReading
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.timeline import on_clock
from ilpmine.io.tables.timescale import Timescale

SLACK_S = 0.5
"""How far a subtask or an event may lie past its trace: codings from video are not exact."""


def on_log_clock(times: Floats, written: Timescale, clock: LogClock) -> Floats:
    """Carry date-times and times of day over to a log's own clock. Other seconds stay."""
    if written.kind == "number" and not clock.scale.is_datetime:
        return times
    placed = on_clock(times, written, replace(clock.scale, unit_s=1.0), clock.time[[0, -1]])
    return times if placed is None else placed


def columns_by_key(segments: pd.DataFrame, settings: StudySettings) -> dict[str, str]:
    """Return the segments' columns under the names by which a log or a pattern may know them."""
    found = {key_of(column): column for column in segments if isinstance(column, str)}
    return found | {key_of(settings.subtasks.subtask or "subtask"): "subtask"}


def place_segments(
    segments: pd.DataFrame,
    readings: dict[str, SessionReading],
    settings: StudySettings,
    problems: Problems,
) -> pd.DataFrame:
    """Return the segments with their times on the traces' clocks."""
    if WRITTEN not in segments:
        return segments
    times, written = segments[["start", "end"]].to_numpy(copy=True), segments[WRITTEN].to_numpy()
    columns = columns_by_key(segments, settings)
    for session, rows in segments.groupby("session").indices.items():
        reading = readings.get(str(session))
        if reading is None or (clock := reading.clock) is None:
            continue
        scale = written[rows[0]]
        if isinstance(scale, Timescale):
            times[rows] = on_log_clock(times[rows], scale, clock)
        if scale == UNTIMED or clock.restarts:
            column = columns.get(key_of(clock.trial_column or ""))
            times[rows] = _in_trials(segments.iloc[rows], times[rows], column, clock, problems)
    return segments.assign(start=times[:, 0], end=times[:, 1])


def _in_trials(
    rows: pd.DataFrame, times: Floats, column: str | None, clock: LogClock, problems: Problems
) -> Floats:
    """A row with no times is its whole trial or log. Times count on the trial's own clock."""
    if column is None:
        if len(rows) == 1:
            return clock.time[[0, -1]]
        problems.add(
            f"{rows[PLACE].iloc[0]}: there is no start and end, and the log has no column of "
            "trials like this table's. Add the times, or name that column as trial under [traces] "
            "in study.toml."
        )
        return times
    placed, faults = np.full_like(times, np.nan), []
    for at, (name, place) in enumerate(rows[[column, PLACE]].to_numpy()):
        if (trial := clock.trials.get(trial_key(name))) is None:
            faults.append(
                f"{place}: the log has no trial {quoted(name)}, only {listed(clock.trials)}. "
                "Correct it, or remove the row."
            )
            continue
        placed[at] = (trial.start, trial.end) if np.isnan(times[at, 0]) else times[at] + trial.shift
        if placed[at, 0] < trial.start - SLACK_S or placed[at, 1] > trial.end + SLACK_S:
            faults.append(
                f"{place}: the log's clock restarts, and trial {quoted(name)} runs from "
                f"{trial.start - trial.shift:.10g} to {trial.end - trial.shift:.10g} s. Give times "
                "on that clock, or remove the columns start and end to use whole trials."
            )
    problems.add_rows(faults)
    return placed
