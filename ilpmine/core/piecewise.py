"""Piecewise-linear compression by the sliding-window algorithm with interpolation."""

from dataclasses import dataclass

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows

SPREAD_SHARE = 0.5
NOISE_MULTIPLE = 4.0
_NORMAL_MEDIAN_DEVIATION = 0.6745
_NOISE_LAG = 2  # Central differences make neighbouring samples of a speed share their noise.


@dataclass(frozen=True, eq=False)
class Points:
    """The corners of the lines: their window, their row, and whether a line arrives at them."""

    window: Ints
    row: Ints
    joined: Bools

    def __len__(self) -> int:
        return len(self.row)


def compress(values: Floats, windows: Windows, tolerance: float) -> Points:
    """Cover each window with lines through its own samples, none further than `tolerance` off.

    A line grows from its anchor until one more sample would break the tolerance. No line
    crosses NaN. Time is linear in the number of rows.
    """
    capacity = int(windows.lengths.sum())
    row, joined = np.empty(capacity, np.int64), np.empty(capacity, np.bool_)
    counts = np.zeros(len(windows), np.int64)
    start, stop = np.ascontiguousarray(windows.start), np.ascontiguousarray(windows.stop)
    samples = np.require(values, float, ["C", "W"])
    used = _slide(samples, start, stop, float(tolerance), row, joined, counts)
    window = np.repeat(np.arange(len(windows)), counts)
    return Points(window, row[:used].copy(), joined[:used].copy())


@njit(cache=True, error_model="numpy")
def _slide(
    values: Floats,
    start: Ints,
    stop: Ints,
    tolerance: float,
    row: Ints,
    joined: Bools,
    counts: Ints,
) -> int:
    used = 0
    for window in range(len(start)):
        first, anchor, end = used, start[window], stop[window]
        arrived = False
        while anchor < end:
            if values[anchor] != values[anchor]:
                anchor += 1
                continue
            row[used], joined[used] = anchor, arrived
            used += 1
            # The slopes that keep every sample so far within tolerance form one interval.
            lowest, highest, reach = -np.inf, np.inf, anchor
            while reach + 1 < end:
                per_row = 1.0 / (reach + 1 - anchor)
                slope = (values[reach + 1] - values[anchor]) * per_row
                if not lowest <= slope <= highest:
                    break
                lowest = max(lowest, slope - tolerance * per_row)
                highest = min(highest, slope + tolerance * per_row)
                reach += 1
            arrived = reach > anchor
            anchor = reach if arrived else anchor + 1
        counts[window] = used - first
    return used


def window_scales(values: Floats, windows: Windows) -> Floats:
    """Each window's spread and noise, as standard deviations: (windows, 2)."""
    lag = _NOISE_LAG
    bends = np.abs(values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag])
    start = np.minimum(windows.start, len(bends))
    inner = Windows(start, np.clip(windows.stop - 2 * lag, start, len(bends)))
    noise = inner.statistics(bends, ["median"])["median"] / (_NORMAL_MEDIAN_DEVIATION * 6**0.5)
    return np.column_stack([windows.statistics(values, ["std"])["std"], noise])


def default_tolerance(scales: Floats, spread_share: float = SPREAD_SHARE) -> float:
    """A tolerance from the training windows' `window_scales`, in the signal's own unit.

    It is a share of the typical spread, raised where noise would otherwise make corners.
    """
    spread, noise = scales.T
    moving = spread > 1e-6 * np.max(spread, initial=0, where=~np.isnan(spread))
    if not moving.any():
        return 0.0
    typical_noise = float(np.median(np.nan_to_num(noise[moving])))
    return max(spread_share * float(np.median(spread[moving])), NOISE_MULTIPLE * typical_noise)
