"""Faults of a tracker's clock: missing, stray, repeated and backward timestamps, wrong units."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats
from ilpmine.io import limits
from ilpmine.io.problems import Problems
from ilpmine.io.tables.durations import SECONDS_IN

Locate = Callable[[int], str]
"""Gives the file and row of a sample, for messages."""

_LATE_ROW_S = 1.0
_STRAY_STEPS = 5
_STRAY_END_S = 600.0
_SLOWEST_HZ = 2.5
_FASTEST_HZ = 4000.0
_FINER_UNITS = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def usable_rows(time: Floats, locate: Locate, problems: Problems) -> NDArray[np.intp]:
    """Return the rows to keep, in order of strictly increasing time. The rest are counted."""
    rows = np.flatnonzero(~np.isnan(time))
    problems.leave_out("rows", "no timestamp", len(time) - len(rows))
    if len(rows) > 2 and (np.diff(time[rows]) <= 0).all() and time[rows[0]] > time[rows[-1]]:
        rows = rows[::-1]
    stray = _strays(time[rows])
    problems.leave_out("rows", "stray timestamp, far from its neighbours", int(stray.sum()))
    rows = _in_order(time, rows[~stray], locate, problems)
    last_of_its_time = np.diff(time[rows], append=np.inf) > 0
    repeats = len(rows) - int(last_of_its_time.sum())
    problems.leave_out("rows", "repeated timestamp; the last row is kept", repeats)
    if repeats > len(rows) / 2:
        problems.warn(
            f"{locate(int(rows[0]))}: most rows repeat a timestamp, and only the last of each is "
            "used. Export times with more decimals, and each tracked point in columns of its own."
        )
    return rows[last_of_its_time]


def _strays(time: Floats) -> Bools:
    """Find single timestamps that leave the sequence, which then goes on as before."""
    stray = np.zeros(len(time), dtype=bool)
    if len(time) < 4:
        return stray
    steps = np.diff(time)
    if (steps < 0).any():
        leap = _STRAY_STEPS * np.median(abs(steps))
        before, after = steps[:-1], steps[1:]
        away_and_back = (before * after < 0) & (np.minimum(abs(before), abs(after)) > leap)
        stray[1:-1] = away_and_back & (before + after >= 0)
    far = max(_STRAY_END_S, abs(time[-2] - time[1]))
    stray[0] = steps[0] > far or (steps[0] < -_LATE_ROW_S and not stray[1])
    stray[-1] = steps[-1] > far or (steps[-1] < -_LATE_ROW_S and not stray[-2])
    stray[0] &= not stray[1]
    stray[-1] &= not stray[-2]
    return stray


def _in_order(
    time: Floats, rows: NDArray[np.intp], locate: Locate, problems: Problems
) -> NDArray[np.intp]:
    kept = time[rows]
    latest = np.maximum.accumulate(kept)
    late = np.flatnonzero(kept < latest)
    if not len(late):
        return rows
    reset = np.flatnonzero(kept < latest - _LATE_ROW_S)
    if len(reset) or len(late) > len(rows) / 3:
        at = (reset if len(reset) else late)[0]
        raise InputError(
            f"{locate(int(rows[at]))}: time goes back from {latest[at]:.10g} to {kept[at]:.10g} s, "
            "as when a clock is reset, and so subtasks cannot be placed. Split the file into "
            "sessions there, use a clock that runs on, or sort the rows if they were shuffled."
        )
    # Sorting would weave together two stretches of a clock that was put back a little.
    problems.leave_out("rows", "timestamp earlier than a row before it", len(late))
    return np.delete(rows, late)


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
