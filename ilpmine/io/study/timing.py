"""A tracker's timestamps: which rows they leave usable, and whether their unit can be right."""

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats, Ints
from ilpmine.io import limits
from ilpmine.io.problems import Problems
from ilpmine.io.tables.clock import Locate, repair
from ilpmine.io.tables.durations import SECONDS_IN

_LATE_ROW_S = 1.0
_MOST_ROWS_FAULTY = 1 / 3
_SLOWEST_HZ = 2.5
_FASTEST_HZ = 4000.0
_FINER_UNITS = {"ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def usable_rows(time: Floats, locate: Locate, problems: Problems) -> Ints:
    """Return the rows to keep, in order of strictly increasing time. The rest are counted."""
    timed = np.flatnonzero(~np.isnan(time))
    if len(timed) > 2 and (np.diff(time[timed]) <= 0).all() and time[timed[0]] > time[timed[-1]]:
        timed = timed[::-1]
    clock = repair(time[timed], lambda at: locate(int(timed[at])), _MOST_ROWS_FAULTY, _LATE_ROW_S)
    rows = timed[~clock.stray & ~clock.late]
    repeated = np.diff(time[rows], append=np.inf) == 0
    for why, which in {
        "no timestamp": np.isnan(time),
        "stray timestamp, far from its neighbours": clock.stray,
        "timestamp earlier than a row before it": clock.late,
        "repeated timestamp; the last row is kept": repeated,
    }.items():
        problems.leave_out("rows", why, int(which.sum()))
    if repeated.sum() > len(rows) / 2:
        problems.warn(
            f"{locate(int(rows[0]))}: most rows repeat a timestamp, and only the last of each is "
            "used. Export times with more decimals, and each tracked point in columns of its own."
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
