"""A tracker's timestamps: their unit, restarts, and the rows that they leave usable."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.io import limits
from ilpmine.io.problems import Problems
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.tables.clock import Locate, repair
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.headers import key_of, parse_header
from ilpmine.io.tables.table import Table
from ilpmine.io.tables.timeline import (
    FRAME_NAMES,
    TIME_NAMES,
    counted_times,
    is_frames,
    log_times,
    time_header,
)
from ilpmine.io.tables.timescale import Timescale

TRIAL_NAMES = (
    *("trial", "trial num", "trial number", "trial no", "trial nr", "trial id", "trial index"),
    *("test", "test id", "run", "block"),
)

_RESTART_STEPS = 3
_FEWEST_ROWS_A_RESTART = 10
_BETWEEN_TRIALS_S = 2.0
_LATE_ROW_S = 1.0
_MOST_ROWS_FAULTY = 1 / 3
_SLOWEST_HZ = 2.5
_FASTEST_HZ = 4000.0
_FINER_UNITS = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


class Trial(NamedTuple):
    """One trial of a log: what was added to its times, and its start and end after that."""

    shift: float
    start: float
    end: float


@dataclass
class LogClock:
    """A log's times in seconds, the headers that gave them, and its trials by name."""

    time: Floats
    scale: Timescale
    columns: list[str]
    trial_column: str | None = None
    trials: dict[str, Trial] = field(default_factory=dict)
    restarts: int = 0


def read_clock(table: Table, settings: StudySettings) -> LogClock:
    """Read a log's time column, or count its frames."""
    section, unit_s = settings.traces, settings.unit_s(settings.traces)
    remedy = 'Name it in study.toml: [traces] time = "...", or give the rows\' frame_rate there.'
    header = table.require(section.time, remedy=remedy) if section.time else time_header(table)
    counted_rate = section.frame_rate or table.facts.rate_hz
    if not header and not counted_rate:
        header = table.find(*FRAME_NAMES) or table.require(*TIME_NAMES, remedy=remedy)
    if header and not (is_frames(header) and unit_s is None):
        times, used = log_times(table, header, unit_s)
    elif rate := counted_rate or settings.signal.rate:
        times, used = counted_times(table, rate)
    else:
        raise InputError(
            f"{table.name}: {quoted(header)} counts frames. Give the number of frames a second as "
            "frame_rate under [traces] in study.toml."
        )
    # Results are in seconds unless study.toml, or the size of the numbers, gives another unit.
    is_headed = bool(used) and parse_header(table.columns[used[0]]).unit in SECONDS_IN
    shown_s = 1.0 if times.kind != "number" else unit_s or (not is_headed and times.unit_s) or 1.0
    scale = replace(times.scale, unit_s=shown_s)
    return LogClock(times.seconds(), scale, [table.columns[index] for index in used])


def trial_key(name: str) -> str:
    """Return a trial's name in the form in which `007`, `7` and `7.0` are one."""
    return re.sub(r"^0*(\d+?)([.,]0*)?$", r"\1", name.casefold())


def run_on(
    clock: LogClock, table: Table, settings: StudySettings, known: Collection[str], is_split: bool
) -> None:
    """Note a log's trials, and where its clock restarts lay the stretches end to end.

    That is done only if the subtasks can follow: they come from the log, or have its column of
    trials among their `known` ones. A log that `is_split` among points may go back within a trial.
    """
    is_free, stated = settings.subtasks.come_from_traces, settings.traces.trial
    column = table.require(stated) if stated else None
    column = column or table.find(settings.subtasks.from_trace or "", *TRIAL_NAMES)
    if not (is_free or (column and key_of(column) in known)):
        return
    if len(rows := np.flatnonzero(~np.isnan(clock.time))) < 3:
        return
    time, names = clock.time[rows], table.text(column)[rows] if column else np.zeros(len(rows))
    is_new = np.r_[True, names[1:] != names[:-1]]
    starts = np.flatnonzero(is_new | (_resets(time) if is_free and not is_split else False))
    step = 1 / typical_rate(time)
    firsts = np.minimum.reduceat(time, starts) if is_split else time[starts]
    lasts = time[np.r_[starts[1:], len(time)] - 1]
    is_back = np.r_[False, firsts[1:] < lasts[:-1] - _RESTART_STEPS * step]
    if is_back.sum() > len(time) / _FEWEST_ROWS_A_RESTART:
        return
    shifts = np.cumsum(np.ceil(np.r_[0, lasts[:-1] - firsts[1:]] + _BETWEEN_TRIALS_S) * is_back)
    clock.time = clock.time.copy()
    clock.time[rows] += np.repeat(shifts, np.diff(starts, append=len(time)))
    clock.trial_column, clock.restarts = column, int(is_back.sum())
    ends = np.minimum(lasts + shifts + step, np.r_[(firsts + shifts)[1:], np.inf])
    for name, *trial in zip(names[starts], shifts, firsts + shifts, ends, strict=True):
        clock.trials.setdefault(trial_key(str(name)), Trial(*trial))


def _resets(time: Floats) -> Bools:
    """Find where time goes back and stays back, unlike after a stray timestamp."""
    padded = np.r_[time[0], time, time[-1]]
    before, after = np.minimum(padded[:-3], padded[1:-2]), np.maximum(padded[2:-1], padded[3:])
    return np.r_[False, after < before - _LATE_ROW_S]


def usable_rows(time: Floats, locate: Locate, problems: Problems) -> Ints:
    """Return the rows to keep, in order of strictly increasing time. The rest are counted."""
    timed = np.flatnonzero(~np.isnan(time))
    if len(timed) > 2 and time[timed[0]] > time[timed[-1]] and (np.diff(time[timed]) <= 0).all():
        timed = timed[::-1]
    clock = repair(time[timed], lambda at: locate(int(timed[at])), _MOST_ROWS_FAULTY, _LATE_ROW_S)
    rows = timed[~clock.stray & ~clock.late]
    kept = clock.time[~clock.stray & ~clock.late]
    repeated = np.append(kept[1:] == kept[:-1], False)[: len(rows)]
    for why, which in {
        "no timestamp": np.isnan(time),
        "stray timestamp, far from its neighbours": clock.stray,
        "timestamp earlier than a row before it": clock.late,
        "repeated timestamp; the last row is kept": repeated,
    }.items():
        problems.leave_out("rows", why, int(np.count_nonzero(which)))
    if repeated.sum() > len(rows) / 2:
        problems.warn(
            f"{locate(int(rows[0]))}: most rows repeat a timestamp, and only the last of each is "
            "used. Export times with more decimals, "
            'or name the column that tells points apart: [traces] point = "...".'
        )
    return rows[~repeated]


def likely_unit(rate_hz: float) -> str | None:
    """Return the unit that the times probably have, if as seconds they give too slow a rate."""
    if rate_hz >= _SLOWEST_HZ:
        return None
    return next((u for u in _FINER_UNITS if rate_hz / SECONDS_IN[u] >= _SLOWEST_HZ), "ns")


def require_plausible_rate(source: str, rate_hz: float, stated_hz: float | None) -> None:
    """Refuse a rate that no tracker has, which shows that the times are in another unit."""
    if stated_hz and 0.2 < stated_hz / rate_hz < 5:
        return
    if unit := likely_unit(rate_hz):
        raise InputError(
            f"{source}: samples are {1 / rate_hz:.3g} seconds apart, too slow for a tracker. If "
            f"the times are {_FINER_UNITS[unit]} ({rate_hz / SECONDS_IN[unit]:.3g} Hz), set "
            f'time_unit = "{unit}" in study.toml. If the rate is real, set rate = {rate_hz:.3g} '
            "under [signal]."
        )
    if rate_hz > _FASTEST_HZ:
        raise InputError(
            f"{source}: the times give {rate_hz:,.0f} samples a second, too fast for a tracker. "
            "If their unit is wrong, set time_unit under [traces] in study.toml "
            '("day" for Excel\'s day fractions). If the '
            f"rate is real, set rate = {rate_hz:.0f} under [signal]."
        )


def require_bounded_length(time: Floats, rate_hz: float, locate: Locate) -> None:
    """Refuse a session whose regular clock would be too long, naming its largest jump."""
    if (time[-1] - time[0]) * rate_hz > limits.MAX_SESSION_SAMPLES:
        at = int(np.argmax(np.diff(time))) + 1
        raise InputError(
            f"{locate(at)}: time jumps from {time[at - 1]:.10g} to {time[at]:.10g} s, and at "
            f"{rate_hz:g} Hz the session is past the limit of {limits.MAX_SESSION_SAMPLES:,} "
            "samples. Remove stray timestamps, split the session, or lower rate under [signal]."
        )
