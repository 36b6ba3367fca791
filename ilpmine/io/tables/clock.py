"""The one repair of a clock whose timestamps stray or go back, for signals and traces."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats, Ints

Locate = Callable[[int], str]
"""Gives the file and row of a sample, for messages."""

SAME_FRAME = 0.75
"""Samples of different points belong together if they are less than this many steps apart."""

_STRAY_STEPS = 5
_STRAY_END_LAGS = 600


class RepairedClock(NamedTuple):
    """Times that never decrease: a `stray` or `late` row has the latest sound time."""

    time: Floats
    stray: Bools
    late: Bools


def repair(
    time: Floats,
    locate: Locate,
    most_faulty: float,
    longest_lag: float = np.inf,
    show: Callable[[float], object] = "{:.10g} s".format,
) -> RepairedClock:
    """Repair a clock, unless over `most_faulty` of its rows need it or one lags too far."""
    stray = _strays(time, longest_lag)
    if not stray.any() and (time[1:] >= time[:-1]).all():
        return RepairedClock(time, stray, stray)
    # Sorting would weave together two stretches of a clock that was put back a little.
    latest = np.maximum.accumulate(np.where(stray, time[~stray][:1], time))
    late = (time < latest) & ~stray
    reset = late & (time < latest - longest_lag)
    if reset.any() or (late | stray).sum() > most_faulty * len(time):
        at = int(np.argmax(reset if reset.any() else np.diff(time, prepend=time[0]) < 0))
        raise InputError(
            f"{locate(at)}: time goes back from {show(max(latest[at], time[at - 1]))} to "
            f"{show(time[at])}, as when a clock is reset. Split the file there, use a clock that "
            "runs on, or sort the rows if they were shuffled."
        )
    return RepairedClock(latest, stray, late)


def _strays(time: Floats, longest_lag: float) -> Bools:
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
    far = max(_STRAY_END_LAGS * longest_lag, abs(time[-2] - time[1]))
    stray[0] = steps[0] > far or (steps[0] < -longest_lag and not stray[1])
    stray[-1] = steps[-1] > far or (steps[-1] < -longest_lag and not stray[-2])
    stray[0] &= not stray[1]
    stray[-1] &= not stray[-2]
    return stray


def common_times(clocks: Sequence[Floats], step: float) -> Floats:
    """Return the times of the fullest of several clocks, and those of the others in its gaps."""
    time = max(clocks, key=len)
    for other in clocks:
        alone = np.abs(time[nearest_rows(time, other)] - other) > SAME_FRAME * step
        time = np.sort(np.r_[time, other[alone]])
    return time


def nearest_rows(time: Floats, moments: Floats) -> Ints:
    """Return the row that is nearest to each moment."""
    return np.searchsorted((time[1:] + time[:-1]) / 2, moments)
