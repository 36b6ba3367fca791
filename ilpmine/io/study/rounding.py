"""Positions written with so few digits that a steady movement looks like a row of leaps."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.io.problems import Problems

_ROWS_TRIED = 500
_MOST_LEVELS = 60
_SPAN_S = 0.25
_MOST_DIGITS_IN_A_SPAN = 4
_LONGEST_CRAWL_S = 2.0


def smallest_difference(values: Floats) -> float:
    """Return the least real difference between two values: the last digit, if they are rounded."""
    distinct = np.unique(values[np.isfinite(values)])
    gaps = np.diff(distinct)
    gaps = gaps[gaps > 1e-6 * np.abs(distinct).max(initial=0)]
    return float(gaps.min()) if len(gaps) else 0.0


def unrounded(
    time: Floats, positions: dict[str, Floats], max_gap_s: float, problems: Problems
) -> dict[str, Floats]:
    """Where rounding would swamp speed, draw each path through its crossings between two values.

    At such a moment the true position is known: half way between them.
    """
    sample = np.hstack([each[:: len(time) // _ROWS_TRIED + 1] for each in positions.values()])
    if len(np.unique(sample[:, 0])) > _MOST_LEVELS:
        return positions
    together, digit = np.hstack(list(positions.values())), smallest_difference(sample)
    if not digit or not _is_coarse(time, together, digit):
        return positions
    problems.warn(
        f"Positions are rounded to {digit:.3g}, which is coarse for these movements. Paths are "
        "estimated between the roundings, and short pauses and corrections are lost. Export more "
        'decimals if you can, or set rounding = "keep" under [traces] if the steps are real.'
    )
    return {point: _redrawn(time, each, max_gap_s) for point, each in positions.items()}


def _is_coarse(time: Floats, position: Floats, digit: float) -> bool:
    """Fast movement crosses only a few values within a smoothing window, and one at a time."""
    steps = np.abs(np.diff(position, axis=0)) / digit
    moves = steps[steps > 0]
    extent = np.fmax.reduce(np.fmax.reduce(position) - np.fmin.reduce(position)) / digit
    if len(moves) < 10 or not 1.5 < extent <= _MOST_LEVELS or (moves < 1.5).mean() < 0.9:
        return False
    if not np.allclose(moves, np.round(moves), atol=0.01) or (steps > 0).any(axis=1).mean() > 0.6:
        return False
    later = np.minimum(np.searchsorted(time, time + _SPAN_S), len(time) - 1)
    crossed = np.fmax.reduce(np.abs(position[later] - position), axis=1) / digit
    return bool(np.quantile(crossed[crossed > 0], 0.9) < _MOST_DIGITS_IN_A_SPAN)


def _redrawn(time: Floats, position: Floats, max_gap_s: float) -> Floats:
    redrawn = position.copy()
    is_tracked = ~np.isnan(position[:, 0])
    joined = is_tracked[1:] & is_tracked[:-1] & (np.diff(time) <= max_gap_s)
    for steps in Windows.runs(joined).slices():
        rows = slice(steps.start, steps.stop + 1)
        for axis in range(position.shape[1]):
            redrawn[rows, axis] = _through_crossings(time[rows], position[rows, axis])
    return redrawn


def _through_crossings(time: Floats, values: Floats) -> Floats:
    from scipy.interpolate import PchipInterpolator

    at = np.flatnonzero(np.diff(values))
    if not len(at):
        return values
    moments, levels = (time[at] + time[at + 1]) / 2, (values[at] + values[at + 1]) / 2
    # A long stay at one value is a rest there, reached and left within a short time.
    edges = np.r_[time[0] - _LONGEST_CRAWL_S / 2, moments, time[-1] + _LONGEST_CRAWL_S / 2]
    stays = np.flatnonzero(np.diff(edges) > _LONGEST_CRAWL_S + 1e-3)
    rests = np.r_[edges[stays] + _LONGEST_CRAWL_S / 2, edges[stays + 1] - _LONGEST_CRAWL_S / 2]
    held = values[np.r_[0, at + 1]]
    knots = np.r_[edges[[0, -1]], moments, rests]
    knots, order = np.unique(knots, return_index=True)
    heights = np.r_[held[[0, -1]], levels, held[stays], held[stays]][order]
    return np.asarray(PchipInterpolator(knots, heights)(time))
