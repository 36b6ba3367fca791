"""Keep the clock from passing for a change: rates that vary, and gaps in a trend."""

import numpy as np

from ilpmine.changes.search import Track
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows

#: A step this many times the usual one is a gap, and says nothing about the rate.
_GAP_STEPS = 3
_RATE_ROWS, _MOST_RATES = 64, 512
#: Rates within this ratio of each other count as one.
_SAME_RATE = 1.15


def on_even_clock(track: Track, time: Floats | None) -> Track:
    """Thin a track whose rate varies, to the samples nearest the ticks of its slow rate.

    Averaging or interpolating would calm the noise more in some parts than in others. Each chosen
    sample is only moved to its tick, along the gentler of the slopes on its two sides.
    """
    if time is None and track.rows is None:
        return track
    rows = track.rows_at(np.arange(len(track.values)))
    clock = rows.astype(float) if time is None else time if track.rows is None else time[rows]
    if not (step := _slow_step(clock)):
        return track
    ticks = (clock - clock[0]) / step
    late = ticks - np.round(ticks)
    order = np.lexsort((np.abs(late), np.round(ticks)))
    kept = order[np.diff(np.round(ticks)[order], prepend=-1) > 0]
    beside = np.clip([kept - 2, kept + 2], 0, len(rows) - 1)
    spans = np.maximum(np.abs(ticks[beside] - ticks[kept]), 0.5) * [[-1], [1]]
    slopes = (track.values[beside] - track.values[kept]) / spans
    slope = np.median([*slopes, np.zeros(len(kept))], axis=0)
    return Track(track.values[kept] - slope * late[kept], rows[kept], track.column)


def _slow_step(clock: Floats) -> float:
    """Return a step that the slowest tenth of the time can fill, or 0 if the rate is steady."""
    length = min(_RATE_ROWS, len(clock) // 4)
    if length < 8:
        return 0.0
    blocks = Windows.fixed(len(clock), length, max(length, len(clock) // _MOST_RATES))
    steps = np.sort(np.diff(blocks.frames(clock)))
    if (steps[:, length // 4] <= 0).any():  # The clock is coarser than the samples.
        return 0.0
    usual = steps <= _GAP_STEPS * steps[:, 3 * length // 4, None]
    means = (steps * usual).sum(axis=1) / usual.sum(axis=1)
    order = np.argsort(means)
    slow = order[np.searchsorted(np.cumsum(means[order]), 0.9 * means.sum())]
    if means[slow] <= _SAME_RATE * means[order[len(means) // 10]]:
        return 0.0
    return float(np.quantile(steps[slow, usual[slow]], 0.9))


def is_gap_in_trend(track: Track, bounds: Ints, time: Floats | None, threshold: float) -> bool:
    """Tell whether a change lies at a gap, and one line on the true clock fits both its sides."""
    if time is None and track.rows is None:
        return False
    start, split, stop = track.places(bounds)
    rows = track.rows_at(np.arange(start, stop))
    clock = rows.astype(float) if time is None else time[rows]
    steps, split = np.diff(clock), split - start
    if min(split, len(rows) - split) < 2:
        return False
    if steps[max(0, split - 4) : split + 3].max() <= _GAP_STEPS * steps[:split].mean():
        return False
    values = track.values[start:stop]
    apart = sum(_off_line(clock[side], values[side]) for side in (np.s_[:split], np.s_[split:]))
    return bool(len(rows) * np.log(_off_line(clock, values) / apart) < threshold / 2)


def _off_line(clock: Floats, values: Floats) -> float:
    clock, values = clock - clock.mean(), values - values.mean()
    rest = values - clock * (clock @ values) / (clock @ clock or 1.0)
    return float(rest @ rest + 1e-12 * len(rest))
