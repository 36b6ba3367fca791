"""One session's tracker log, from its file or files to a checked `Trace`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.resample import default_max_gap, typical_rate
from ilpmine.core.types import Floats, Ints
from ilpmine.io.problems import Problems, quoted
from ilpmine.io.signals.signal import TIME_NAMES
from ilpmine.io.study import timing
from ilpmine.io.study.formats import LogFormat, formats
from ilpmine.io.study.positions import position_columns
from ilpmine.io.study.records import SessionSummary, Trace, TraceSource
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.tracking import mark_lost
from ilpmine.io.tables.headers import METRES_IN, parse_header
from ilpmine.io.tables.table import Table, read_table

# Unity's float.MaxValue and its like stand for "no position".
_NO_POSITION = 1e30
_EXPECTED = (*TIME_NAMES, "x", "y", "z", "pos x", "pos y", "left x", "right x")


@dataclass(frozen=True)
class SessionJob:
    """All that is needed to read one session, in this process or another."""

    session: str
    source: TraceSource
    settings: StudySettings
    starts: Floats
    ends: Floats


@dataclass
class SessionReading:
    """A session's trace, or the problems that kept it from being read.

    `tracked` is the share of each of the job's segments in which some point was tracked.
    """

    problems: Problems
    trace: Trace | None = None
    summary: SessionSummary | None = None
    tracked: Floats = field(default_factory=lambda: np.empty(0))
    ignored_columns: list[str] = field(default_factory=list)
    length_unit: str | None = None
    is_datetime: bool = False


@dataclass
class _Log:
    """The samples of one file, as they were written."""

    table: Table
    time: Floats
    positions: dict[str, Floats]
    sensors: dict[str, Floats]
    columns: list[str]
    length_unit: str | None
    is_datetime: bool


def read_session(job: SessionJob) -> SessionReading:
    """Read and clean one session. Problems are returned, so that other sessions go on."""
    reading = SessionReading(Problems())
    with reading.problems.gather():
        _read_into(reading, job)
    return reading


def open_log(
    source: Path | pd.DataFrame,
    settings: StudySettings,
    name: str = "",
    expected: Sequence[str] = (),
) -> Table:
    """Open a tracker log as a table."""
    for each in formats(LogFormat):
        if isinstance(source, Path) and each.detect(source):
            return each.read(source, settings)
    position = settings.traces.position
    named = [settings.traces.time or "time", *(position if isinstance(position, list) else [])]
    return read_table(
        source,
        [*_EXPECTED, *named, *expected],
        name=name,
        spelling=settings.spelling(),
        is_log=True,
    )


def time_column(table: Table, settings: StudySettings) -> str:
    """Return the header of a tracker log's time column."""
    names = (settings.traces.time,) if settings.traces.time else TIME_NAMES
    return table.require(*names, remedy='Name it in study.toml: [traces] time = "...".')


def _read_into(reading: SessionReading, job: SessionJob) -> None:
    logs = _logs(job, reading.problems)
    parts = [_cleaned(group, job.settings, reading.problems) for group in logs]
    trace = parts[0] if len(parts) == 1 else _merged(parts)
    first = logs[0][0]
    source = first.table.name if len(logs[0]) == 1 else str(Path(first.table.name).parent)
    if all(np.isnan(position[:, 0]).all() for position in trace.positions.values()):
        reading.problems.warn(f"{source}: tracking is lost throughout, so nothing of it is used.")
    rate = typical_rate(trace.time)
    reading.tracked, gaps, lost_s, still_s = _coverage(trace, rate, job)
    duration = round(float(trace.time[-1] - trace.time[0]), 3)
    reading.summary = SessionSummary(
        job.session, source, len(trace.time), rate, duration, gaps, lost_s, still_s, first.columns
    )
    reading.trace, reading.length_unit = trace, first.length_unit
    reading.is_datetime = first.is_datetime
    reading.ignored_columns = [c for c in first.table.columns if c and c not in first.columns]


def _logs(job: SessionJob, problems: Problems) -> list[list[_Log]]:
    if not isinstance(job.source, dict):
        table = open_log(job.source, job.settings, f"the trace of {job.session}")
        return [[_samples(table, job.settings, problems)]]
    # Here `track` has chosen the files, and each holds one point.
    traces = job.settings.traces.model_copy(update={"track": []})
    settings = job.settings.model_copy(update={"traces": traces})
    groups = []
    for point, paths in job.source.items():
        logs = [_samples(open_log(path, settings), settings, problems) for path in paths]
        for log in logs:
            log.positions = {point: next(iter(log.positions.values()))}
        groups.append(sorted(logs, key=lambda log: np.fmin.reduce(log.time[:3], initial=np.inf)))
    return groups


def _samples(table: Table, settings: StudySettings, problems: Problems) -> _Log:
    if table.cut_row:
        problems.leave_out("rows", "the file ends within the row", 1)
    faults, numbers = Problems(), {}
    points: dict[str, list[str]] = {}
    sensors: dict[str, str] = {}
    with faults.gather():
        header = time_column(table, settings)
        times = table.times(header)
    with faults.gather():
        points = position_columns(table, settings.traces)
    for name in settings.signal.sensors:
        with faults.gather():
            sensors[name] = table.require(name, remedy="Correct sensors under [signal].")
    axes = [column for columns in points.values() for column in columns]
    for column in [*axes, *sensors.values()]:
        with faults.gather():
            values = table.numbers(column)
            numbers[column] = np.where(np.abs(values) > _NO_POSITION, np.nan, values)
    if both := set(sensors) & set(points):
        faults.add(f"study.toml: the sensor {quoted(min(both))} is named like a point. Rename it.")
    faults.raise_any()
    _require_both_axes(table, points, numbers)
    unit = _in_one_unit({axis: numbers[axis] for axis in axes}, settings.length_unit)
    positions = {point: _stacked([numbers[c] for c in axes]) for point, axes in points.items()}
    named = {name: numbers[column] for name, column in sensors.items()}
    time = times.seconds(settings.unit_s(settings.traces))
    return _Log(table, time, positions, named, [header, *numbers], unit, times.kind == "datetime")


def _require_both_axes(
    table: Table, points: dict[str, list[str]], numbers: dict[str, Floats]
) -> None:
    for axes in points.values():
        empty = [axis for axis in axes[:2] if np.isnan(numbers[axis]).all()]
        if len(empty) == 1:
            raise InputError(
                f"{table.name}: the column {quoted(empty[0])} has no values. Export it again, or "
                "name the axes to use with position under [traces] in study.toml."
            )


def _in_one_unit(axes: dict[str, Floats], wanted: str | None) -> str | None:
    """Convert, in place, the axes whose header states another unit. Return the unit."""
    stated = {header: parse_header(header).unit for header in axes}
    unit = wanted or next(filter(None, stated.values()), None)
    for header, own in stated.items():
        if own in METRES_IN and unit in METRES_IN and own != unit:
            axes[header] *= METRES_IN[own] / METRES_IN[unit]
    return unit


def _stacked(axes: list[Floats]) -> Floats:
    flat = len(axes) == 3 and np.isnan(axes[2]).all() and not np.isnan(axes[0]).all()
    return np.column_stack(axes[:2] if flat else axes)


def _cleaned(logs: list[_Log], settings: StudySettings, problems: Problems) -> Trace:
    """Join consecutive files, and take out the faults of clock and tracking."""
    name = logs[0].table.name
    if len({position.shape[1] for log in logs for position in log.positions.values()}) > 1:
        raise InputError(
            f"{name}: some positions have a z and some do not. Give all the same axes."
        )
    written = np.concatenate([log.time for log in logs])
    rows = timing.usable_rows(written, lambda row: _place(logs, row), problems)
    if len(rows) < 2:
        raise InputError(
            f"{name}: there are not two samples with different times. Export it again."
        )
    time = written[rows]
    rate = typical_rate(time)
    timing.require_plausible_rate(name, rate, settings.signal.rate)
    regular_rate = settings.signal.rate or rate
    timing.require_bounded_length(time, regular_rate, lambda row: _place(logs, int(rows[row])))
    max_gap = _max_gap(settings, regular_rate)
    positions = {}
    for point in logs[0].positions:
        position = _joined([log.positions[point] for log in logs], rows)
        positions[point] = mark_lost(time, position, rate, max_gap, settings.traces, problems)
    sensors = {key: _joined([log.sensors[key] for log in logs], rows) for key in logs[0].sensors}
    return Trace(time, positions, sensors)


def _joined(parts: list[Floats], rows: Ints) -> Floats:
    return np.take(parts[0] if len(parts) == 1 else np.concatenate(parts), rows, axis=0)


def _place(logs: list[_Log], sample: int) -> str:
    for log in logs:
        if sample < len(log.time):
            break
        sample -= len(log.time)
    return log.table.place(sample)


def _max_gap(settings: StudySettings, rate: float) -> float:
    stated = settings.signal.max_gap
    return default_max_gap(rate) if stated is None else max(stated, 1.5 / rate)


def _merged(parts: list[Trace]) -> Trace:
    """Put points that were logged in files of their own on one list of times."""
    time = np.unique(np.concatenate([part.time for part in parts]))

    def spread(part: Trace, values: Floats) -> Floats:
        full = np.full((len(time), *values.shape[1:]), np.nan)
        full[np.searchsorted(time, part.time)] = values
        return full

    positions = {k: spread(part, v) for part in parts for k, v in part.positions.items()}
    return Trace(time, positions, {k: spread(parts[0], v) for k, v in parts[0].sensors.items()})


def _coverage(trace: Trace, rate: float, job: SessionJob) -> tuple[Floats, int, float, float]:
    """Return each segment's tracked share, the number of gaps, and the time lost and still."""
    signal = job.settings.signal
    max_gap = _max_gap(job.settings, signal.rate or rate)
    found = np.any([~np.isnan(position[:, 0]) for position in trace.positions.values()], axis=0)
    gaps = int((np.diff(trace.time[found]) > max_gap).sum())
    time, lost_s, still_s = trace.time[[0, -1]], 0.0, 0.0
    tracked_s = time - time[0]
    if gaps or not found.all():
        points = [trace.resampled(position, signal) for position in trace.positions.values()]
        present = np.any([~np.isnan(point.values[:, 0]) for point in points], axis=0)
        best = min(points, key=lambda point: point.lost)
        time, lost_s, still_s = best.time, round(best.lost, 3), round(best.still, 3)
        tracked_s = np.r_[0, np.cumsum(present[1:] & present[:-1])] / best.rate
    inside_s = np.interp(job.ends, time, tracked_s) - np.interp(job.starts, time, tracked_s)
    return inside_s / np.maximum(job.ends - job.starts, 1e-12), gaps, lost_s, still_s
