"""One session's tracker log, from its file or files to a checked `Trace`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.resample import default_max_gap, typical_rate
from ilpmine.core.types import Floats, Ints
from ilpmine.io.problems import Problems
from ilpmine.io.study import timing
from ilpmine.io.study.logs import LogRows, open_log, read_samples
from ilpmine.io.study.records import SessionSummary, Trace, TraceSource
from ilpmine.io.study.rounding import unrounded
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.tracking import mark_lost
from ilpmine.io.tables.clock import SAME_FRAME, common_times, nearest_rows
from ilpmine.io.tables.files import Decoding, noting_decodings


@dataclass(frozen=True)
class SessionJob:
    """All that is needed to read one session, in this process or another."""

    session: str
    source: TraceSource
    settings: StudySettings
    subtask_columns: Collection[str] = ()


@dataclass
class SessionReading:
    """A session's trace, or the problems that kept it from being read.

    `coverage` has times, and the seconds for which some point had been tracked by each.
    """

    problems: Problems
    trace: Trace | None = None
    summary: SessionSummary | None = None
    clock: timing.LogClock | None = None
    coverage: Floats = field(default_factory=lambda: np.zeros((2, 1)))
    ignored_columns: list[str] = field(default_factory=list)
    length_unit: str | None = None
    decodings: list[Decoding] = field(default_factory=list)

    def tracked(self, starts: Floats, ends: Floats) -> Floats:
        """Return the share of each interval in which some point was tracked."""
        inside_s = np.interp(ends, *self.coverage) - np.interp(starts, *self.coverage)
        return inside_s / np.maximum(ends - starts, 1e-12)


def read_session(job: SessionJob) -> SessionReading:
    """Read and clean one session. Problems are returned, so that other sessions go on."""
    reading = SessionReading(Problems())
    with reading.problems.gather(), noting_decodings(reading.decodings):
        _read_into(reading, job)
    return reading


def _read_into(reading: SessionReading, job: SessionJob) -> None:
    groups, problems = _groups(job), reading.problems
    for table in {log.table for group in groups for log in group}:
        problems.leave_out("rows", "the file ends within the row", bool(table.cut_row))
    seen = [group for group in groups if len(group[0].rows)] or groups
    first = seen[0][0]
    source = first.table.name if len(seen[0]) == 1 else str(Path(first.table.name).parent)
    parts, rates = zip(*(_cleaned(group, job.settings, problems) for group in seen), strict=True)
    rate = rates[np.argmax([len(part.time) for part in parts])]
    trace = _merged(parts, rate, job.settings)
    unseen = np.full_like(next(iter(trace.positions.values())), np.nan)
    points = [point for group in groups for point in group[0].positions]
    positions = {point: trace.positions.get(point, unseen) for point in points}
    trace = Trace(trace.time, positions, trace.sensors)
    if all(np.isnan(position[:, 0]).all() for position in trace.positions.values()):
        problems.warn(f"{source}: tracking is lost throughout, so nothing of it is used.")
    if first.clock.restarts:
        problems.warn(
            "Where a log's clock starts again, its times are moved on to follow those before. "
            "Results give times on that running clock."
        )
    reading.coverage, gaps, lost_s, still_s = _coverage(trace, rate, job.settings)
    duration = round(float(trace.time[-1] - trace.time[0]), 3)
    reading.summary = SessionSummary(
        job.session, source, len(trace.time), rate, duration, gaps, lost_s, still_s, first.columns
    )
    reading.trace, reading.length_unit, reading.clock = trace, first.length_unit, first.clock
    reading.clock.time = trace.time
    reading.ignored_columns = [c for c in first.table.columns if c and c not in first.columns]


def _groups(job: SessionJob) -> list[list[LogRows]]:
    """Return, for each set of points that share their times, its samples file after file."""
    if not isinstance(job.source, dict):
        table = open_log(job.source, job.settings, f"the trace of {job.session}")
        return [[part] for part in read_samples(table, job.settings, job.subtask_columns)]
    # Here `track` has chosen the files, and each holds one point.
    traces = job.settings.traces.model_copy(update={"track": []})
    settings = job.settings.model_copy(update={"traces": traces})
    groups = []
    for point, paths in job.source.items():
        logs = [
            read_samples(open_log(path, settings), settings)[0].of_point(point) for path in paths
        ]
        groups.append(sorted(logs, key=lambda log: np.fmin.reduce(log.time[:3], initial=np.inf)))
    return groups


def _cleaned(
    logs: list[LogRows], settings: StudySettings, problems: Problems
) -> tuple[Trace, float]:
    """Join consecutive files, and take out the faults of clock and tracking. Give the rate."""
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
        flags = {
            column: _joined([log.untracked[point].get(column, log.rows < 0) for log in logs], rows)
            for column in logs[0].untracked[point]
        }
        positions[point] = mark_lost(
            time, position, flags, rate, max_gap, settings.traces, problems, len(logs[0].positions)
        )
    if settings.traces.rounding == "auto":
        positions = unrounded(time, positions, max_gap, problems)
    sensors = {key: _joined([log.sensors[key] for log in logs], rows) for key in logs[0].sensors}
    return Trace(time, positions, sensors), rate


def _joined(parts: list[np.ndarray], rows: Ints) -> np.ndarray:
    return np.take(parts[0] if len(parts) == 1 else np.concatenate(parts), rows, axis=0)


def _place(logs: list[LogRows], sample: int) -> str:
    for log in logs:
        if sample < len(log.rows):
            break
        sample -= len(log.rows)
    return log.table.place(log.rows[sample])


def _max_gap(settings: StudySettings, rate: float) -> float:
    stated = settings.signal.max_gap
    return default_max_gap(rate) if stated is None else max(stated, 1.5 / rate)


def _merged(parts: Sequence[Trace], rate: float, settings: StudySettings) -> Trace:
    """Put points with times of their own on the fullest clock, and on others' in its gaps."""
    if len(parts) == 1:
        return parts[0]
    time = common_times([part.time for part in parts], 1 / rate)

    def spread(part: Trace, values: Floats) -> Floats:
        if values.ndim > 1:
            return np.column_stack([spread(part, column) for column in values.T])
        after = np.clip(np.searchsorted(part.time, time), 1, len(part.time) - 1)
        is_bridged = (np.diff(part.time) <= _max_gap(settings, rate))[after - 1]
        is_bridged &= (part.time[0] <= time) & (time <= part.time[-1])
        apart = np.abs(part.time[nearest_rows(part.time, time)] - time)
        is_known = is_bridged | (apart < SAME_FRAME / rate)
        return np.where(is_known, np.interp(time, part.time, values), np.nan)

    positions = {k: spread(part, v) for part in parts for k, v in part.positions.items()}
    return Trace(time, positions, {k: spread(parts[0], v) for k, v in parts[0].sensors.items()})


def _coverage(
    trace: Trace, rate: float, settings: StudySettings
) -> tuple[Floats, int, float, float]:
    """Return `SessionReading.coverage`, the number of gaps, and the time lost and still."""
    signal = settings.signal
    max_gap = _max_gap(settings, signal.rate or rate)
    seen = [~np.isnan(position[:, 0]) for position in trace.positions.values()]
    gaps = int(np.count_nonzero(np.diff(trace.time[reduce(np.logical_or, seen)]) > max_gap))
    if not gaps and all(each.all() for each in seen):
        return np.array([trace.time[[0, -1]], [0, trace.time[-1] - trace.time[0]]]), 0, 0.0, 0.0
    points = [
        trace.resampled(each, signal, signal.rate or rate) for each in trace.positions.values()
    ]
    present = reduce(np.logical_or, [point.is_tracked for point in points])
    lost_s, still_s = np.mean([(each.lost, each.still) for each in points], axis=0).round(3)
    counts = present[1:] & present[:-1]
    turns = np.ones(len(present), dtype=bool)
    turns[1:-1] = counts[1:] != counts[:-1]
    tracked_s = np.append(0, np.cumsum(counts))[turns] / points[0].rate
    return np.array([points[0].time[turns], tracked_s]), gaps, float(lost_s), float(still_s)
