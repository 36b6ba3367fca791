"""The series in which changes are sought: each column on an even clock, and what it leaves over."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.changes.fits import compiled, line, moments, running_sums
from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows

_SPIKE_DEVIATIONS = 6.0
_LONG, _BLOCK = 32_768, 1024
#: A variance under this share of the signal's is rounding error.
_ROUNDING = 1e-12
#: A step this many times the usual one is a gap, and says nothing about the rate.
_GAP_STEPS = 3
_RATE_ROWS, _MOST_RATES = 64, 512
#: Rates within this ratio of each other count as one.
_SAME_RATE = 1.15


@dataclass(frozen=True, eq=False)
class Track:
    """A finite series whose level or trend may change, such as a column or its roughness.

    `rows` gives the signal's row for each value, or is None where they are the same.
    """

    values: Floats
    rows: Ints | None = None
    column: int = 0

    @cached_property
    def sums(self) -> Floats:
        """The running sum before each value, and after the last."""
        return running_sums(self.values, np.empty(len(self.values) + 1))

    @property
    def memory(self) -> float:
        """The correlation of neighbours, for values whose mean is 0."""
        return float(self.values[1:] @ self.values[:-1] / (self.values @ self.values + _ROUNDING))

    def means(self, start: int, stop: int, width: int) -> Floats:
        """The mean of each whole window of `width` values between two positions."""
        return np.diff(self.sums[max(0, start) : stop + 1 : width]) / width

    def places(self, rows: Ints) -> Ints:
        """The position of the first value at or after each of the signal's rows."""
        return rows if self.rows is None else np.searchsorted(self.rows, rows)

    def rows_at(self, places: Ints) -> Ints:
        """The signal's row for each position."""
        return places if self.rows is None else self.rows.take(places, mode="clip")

    def sides(self, bounds: Ints) -> tuple[Floats, Floats]:
        """The values of the two regimes that three of the signal's rows bound."""
        start, split, stop = self.places(bounds)
        return self.values[start:split], self.values[split:stop]

    def residual(self, changes: Ints) -> "Track":
        """What is left after taking a straight line out of every regime."""
        edges = np.concatenate([[0], self.places(changes), [len(self.values)]])
        return replace(self, values=_detrend(self.values, edges, np.empty(len(self.values))))


def as_columns(values: ArrayLike) -> Floats:
    """Return floats of shape (rows, columns), with NaN for anything that is not finite."""
    table = np.asarray(values, dtype=np.float64)
    if table.ndim not in (1, 2):
        raise InputError(f"The values have shape {table.shape}. Give a row for each sample.")
    table = np.where(np.isinf(table), np.nan, table) if np.isinf(table).any() else table
    return table[:, None] if table.ndim == 1 else table


def standardized(table: Floats) -> Floats:
    """Scale each column to mean 0 and variance 1; a constant column becomes 0."""
    if np.isnan(table).all():
        return table
    shifted = table - np.nanmin(table, axis=0)
    extent = np.nanmax(shifted, axis=0)
    shifted /= np.where(extent > 0, extent, 1.0)  # first to 0..1, so that squares cannot overflow
    spread = np.where(extent > 0, np.nanstd(shifted, axis=0), 1.0)
    return np.asarray((shifted - np.nanmean(shifted, axis=0)) / spread)


def column_tracks(table: Floats, fewest: int) -> list[Track]:
    """Return the known values of each column that varies, scaled to unit variance."""
    tracks = []
    for column, series in enumerate(table.T):
        rows = np.flatnonzero(~np.isnan(series)) if np.isnan(series).any() else None
        known = series if rows is None else series[rows]
        if len(known) >= fewest and (extent := np.ptp(known)) > 1e-14 * abs(known[0]):
            scaled = known - known.mean()
            scaled /= extent  # first, so that the squares cannot overflow
            _remove_spikes(scaled)
            scaled -= scaled.mean()
            scaled /= np.sqrt(np.einsum("i,i", scaled, scaled) / len(scaled)) or 1.0
            tracks.append(Track(scaled, rows, column))
    return tracks


def _remove_spikes(values: Floats) -> None:
    """Replace far outliers of up to three samples by the local median: they are not regimes."""
    steps = np.abs(steps := np.diff(values), out=steps)
    usual = np.quantile(steps[:: 1 + len(steps) // 4096], 0.9) / 2.33  # as for Gaussian noise
    jumps = np.flatnonzero(steps > _SPIKE_DEVIATIONS * usual)
    if len(jumps) and len(values) >= 30:
        rows = np.unique((jumps[:, None] + np.arange(-2, 4)).clip(0, len(values) - 1))
        starts = (rows - 3).clip(0, len(values) - 7)
        medians = np.median(Windows(starts, starts + 7).frames(values), axis=1)
        far = np.abs(values[rows] - medians) > _SPIKE_DEVIATIONS * usual
        values[rows[far]] = medians[far]


@compiled
def _detrend(values: Floats, edges: Ints, rest: Floats) -> Floats:
    for i in range(len(edges) - 1):
        regime, left = values[edges[i] : edges[i + 1]], rest[edges[i] : edges[i + 1]]
        mean, slope, _ = line(len(regime), *moments(regime))
        for k in range(len(regime)):
            left[k] = regime[k] - mean - slope * (k - (len(regime) - 1) / 2)
    return rest


def is_long_white_noise(rest: Track) -> bool:
    """Tell, far quicker than words could, that a long residual has one spread and no shape.

    Summed over 1, 4, 16 or 64 values, every block must have the variance of white noise.
    """
    if len(rest.values) < _LONG:
        return False
    n_blocks, z = -(-len(rest.values) // _BLOCK), []
    sums = np.append(rest.values[: (n_blocks - 1) * _BLOCK], rest.values[-_BLOCK:])
    variance = np.einsum("i,i", rest.values, rest.values) / len(rest.values)
    for count in _BLOCK // 4 ** np.arange(4):
        blocks = sums.reshape(n_blocks, count)
        ratios = np.einsum("bi,bi->b", blocks, blocks) / _BLOCK / (variance + _ROUNDING)
        z.append((np.cbrt(ratios) - 1 + 2 / (9 * count)) * np.sqrt(4.5 * count))
        sums = sums.reshape(-1, 4) @ np.ones(4)
    worst = max(np.abs(z).max(), np.sum(z, axis=1).max() / n_blocks**0.5)
    return bool(variance < _ROUNDING or worst < np.sqrt(2 * np.log(4 * n_blocks)) + 1.5)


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
    near = steps[max(0, split - 4) : split + 3]
    if min(split, len(rows) - split) < 2 or near.max() <= _GAP_STEPS * steps[:split].mean():
        return False
    values, clock = track.values[start:stop], (clock - clock.mean()) / np.ptp(clock)
    line = np.vander(clock, 2)
    rivals = line, np.hstack([line, line * (np.arange(len(rows)) >= split)[:, None]])
    one, two = (np.var(values - x @ np.linalg.lstsq(x, values)[0]) + 1e-12 for x in rivals)
    return bool(len(rows) * np.log(one / two) < threshold / 2)
