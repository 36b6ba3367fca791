"""Put samples on a regular clock, telling lost tracking from standing still."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats
from ilpmine.core.windows import Windows

MissingRows = Literal["auto", "still", "lost"]

MAX_SAMPLES = 50_000_000
DEFAULT_MAX_GAP = 0.25
_GAP_SAMPLES = 3.5
_ORDINARY_STEP_QUANTILE = 0.95


@dataclass(frozen=True, eq=False)
class Resampled:
    """Values on a regular clock. They are NaN where tracking was lost.

    `still` and `lost` are the time, in the clock's unit, that went to each reading of a gap.
    """

    time: Floats
    is_tracked: Bools
    rate: float
    still: float
    lost: float
    interpolate: Callable[[], Floats]

    @cached_property
    def values(self) -> Floats:
        """Worked out when first wanted, since checking a study needs only the gaps."""
        return self.interpolate()


def typical_rate(time: Floats) -> float:
    """Samples per unit of time while the logger was writing, to three significant digits."""
    steps = np.diff(time)
    steps = steps[steps > 0]
    if not len(steps):
        return 1.0
    # A mean near the median is right for clocks rounded to milliseconds (16, 17, 17 at 60 Hz).
    median = ranked(steps, (len(steps) - 1) // 2)
    usual = steps[np.abs(steps - median) < 0.45 * median]
    return float(f"{1 / usual.mean():.3g}")


def ranked(values: Floats, rank: int) -> float:
    """The value at this place in sorted order. `np.quantile` is several times slower."""
    return float(np.partition(values, rank)[rank])


def step_lengths(position: Floats) -> Floats:
    """How far each row is from the next."""
    steps = position[1:] - position[:-1]
    return np.sqrt(np.square(steps, out=steps) @ np.ones(position.shape[1]))


def default_max_gap(rate: float) -> float:
    """The longest gap to bridge: a quarter of a second, or three samples of a slower clock."""
    return max(DEFAULT_MAX_GAP, _GAP_SAMPLES / rate)


def resample(
    time: Floats,
    values: Floats,
    rate: float | None = None,
    max_gap: float | None = None,
    missing_rows: MissingRows = "auto",
) -> Resampled:
    """Interpolate `values` (rows, or rows by columns) onto a clock that starts at `time[0]`.

    `time` must increase. A row with any NaN is lost tracking, and nothing is extrapolated. Gaps
    up to `max_gap` are bridged by a straight line. A longer gap is lost if it holds NaN rows.
    If it holds no rows, `missing_rows` decides: "auto" reads it as standing still when the
    position moved no further across it than in an ordinary step.
    """
    rate = rate or typical_rate(time)
    max_gap = default_max_gap(rate) if max_gap is None else max_gap
    # Counting in samples, rounded, makes the outcome the same on a shifted clock.
    ticks = np.round((time - time[0]) * rate, 4)
    _refuse_long_clock(time, ticks[-1], rate)
    clock = np.arange(int(ticks[-1]) + 1, dtype=float)
    table = np.asarray(values, dtype=float).reshape(len(time), -1)
    tracked = np.flatnonzero(np.isfinite(table @ np.ones(table.shape[1])))
    known_ticks, known = ticks[tracked], table.take(tracked, axis=0)
    steps = np.diff(known_ticks)
    gap = steps > max(max_gap * rate, 1) + 1e-3
    still = _standing_still(known, gap, np.diff(tracked) == 1, missing_rows)
    is_tracked, lost_ticks = np.zeros(len(clock), dtype=bool), float(ticks[-1])
    if len(tracked):
        is_tracked[math.ceil(known_ticks[0]) : int(known_ticks[-1]) + 1] = True
        lost = np.flatnonzero(gap & ~still)
        first_lost = np.floor(known_ticks[lost]).astype(np.int64) + 1
        first_found = np.ceil(known_ticks[lost + 1]).astype(np.int64)
        is_tracked[Windows(first_lost, first_found).rows()] = False
        lost_ticks = float(ticks[-1] - known_ticks[-1] + known_ticks[0] + steps[lost].sum())
    interpolate = partial(
        _interpolated, is_tracked, known_ticks, known, still, np.shape(values)[1:]
    )
    still_s, lost_s = float(steps[still].sum()) / rate, lost_ticks / rate
    return Resampled(time[0] + clock / rate, is_tracked, rate, still_s, lost_s, interpolate)


def _refuse_long_clock(time: Floats, n_samples: float, rate: float) -> None:
    if n_samples > MAX_SAMPLES:
        jump = int(np.argmax(np.diff(time)))
        raise InputError(
            f"At {rate:g} Hz this recording would have {n_samples:,.0f} samples; the limit is "
            f"{MAX_SAMPLES:,}. Its largest jump is from time {time[jump]:g} to "
            f"{time[jump + 1]:g}. Remove a stray timestamp there, or split the recording."
        )


def _standing_still(known: Floats, gap: Bools, no_rows: Bools, reading: MissingRows) -> Bools:
    silent = gap & no_rows
    if reading == "still" or not silent.any():
        return silent
    if reading == "lost" or gap.all():
        return np.zeros_like(gap)
    moved = step_lengths(known)
    ordinary = ranked(moved[~gap], math.ceil(_ORDINARY_STEP_QUANTILE * ((~gap).sum() - 1)))
    return silent & (moved <= ordinary * (1 + 1e-6))


def _interpolated(
    is_tracked: Bools, ticks: Floats, known: Floats, still: Bools, row_shape: tuple[int, ...]
) -> Floats:
    out, clock = np.full((len(is_tracked), known.shape[1]), np.nan), np.arange(len(is_tracked))
    if len(ticks):
        # A still position is held until one sample before the logger wakes.
        held = np.flatnonzero(still)
        ticks = np.insert(ticks, held + 1, ticks[held + 1] - 1)
        for column, series in enumerate(known.T):
            out[:, column] = np.interp(clock, ticks, np.insert(series, held + 1, series[held]))
        out[~is_tracked] = np.nan
    return out.reshape(-1, *row_shape)
