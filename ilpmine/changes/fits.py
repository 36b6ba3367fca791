"""Least-squares fits of a stretch of samples that is split in two, and the best place to split."""

from typing import Any

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats

# What a stretch may look like. The first two have no change in them.
FLAT, LINE, STEP, SLOPED_STEP, BEND, TWO_LINES = range(6)

_CHUNK = 128

# Sums may be reordered, so that they compile to vector code.
compiled = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})


@compiled
def running_sums(values: Floats, sums: Floats) -> Floats:
    """Fill in the sum before each value, and after the last.

    Long arrays come from the caller here and elsewhere: NumPy gets fresh memory much faster.
    """
    sums[0] = total = 0.0
    for position in range(len(values)):
        total += values[position]
        sums[position + 1] = total
    return sums


@compiled
def moments(values: Floats) -> tuple[float, float]:
    """Return the sum of the values, and their sum weighted by position."""
    total = weighted = 0.0
    for position in range(len(values)):
        total += values[position]
        weighted += position * values[position]
    return total, weighted


@compiled
def line(size: Any, total: Any, weighted: Any) -> tuple[Any, Any, Any]:
    """Return the mean, slope and explained squares of one line or many, given their `moments`."""
    cross = weighted - total * (size - 1) / 2
    slope = cross / np.maximum(size * (size**2 - 1.0) / 12, 0.5)
    return total / size, slope, slope * cross


@compiled
def fit(
    model: int, size: int, split: int, whole: tuple[float, float], before: tuple[float, float]
) -> tuple[float, float, float, float, float]:
    """Fit a model, given the `moments` of the whole stretch and of the part before the split.

    Returns the sum of squares explained beyond `FLAT`, then the mean and slope of either side.
    """
    n_left, n_right = float(split), float(size - split)
    left, right = before[0] / n_left, (whole[0] - before[0]) / n_right
    cross_left = before[1] - before[0] * (n_left - 1) / 2
    cross_right = whole[1] - before[1] - (whole[0] - before[0]) * (n_left + size - 1) / 2
    span_left, span_right = n_left * (n_left**2 - 1) / 12, n_right * (n_right**2 - 1) / 12
    if model <= LINE:
        mean, slope, gain = line(size, *whole) if model == LINE else (whole[0] / size, 0.0, 0.0)
        return gain, mean - slope * n_right / 2, slope, mean + slope * n_left / 2, slope
    gain = (right - left) ** 2 * n_left * n_right / size
    if model <= SLOPED_STEP:
        span = span_left + span_right
        slope = (cross_left + cross_right) / span if model == SLOPED_STEP else 0.0
        return gain + slope**2 * span, left, slope, right, slope
    slope_left, slope_right = cross_left / span_left, cross_right / span_right
    gain += slope_left * cross_left + slope_right * cross_right
    if model == BEND:
        # Pull the two lines together until they meet at the first sample after the split.
        arm_left, arm_right = (n_left + 1) / 2, (n_right - 1) / 2
        gap = right - slope_right * arm_right - left - slope_left * arm_left
        pull = gap / (
            1 / n_left + 1 / n_right + arm_left**2 / span_left + arm_right**2 / span_right
        )
        gain -= pull * gap
        left, right = left + pull / n_left, right - pull / n_right
        slope_left += pull * arm_left / span_left
        slope_right += pull * arm_right / span_right
    return gain, left, slope_left, right, slope_right


@compiled
def best_step(sums: Floats, shortest: int) -> tuple[int, float]:
    """Return `best_split` for a `STEP`, from the running sums at a stretch's size + 1 edges."""
    size = len(sums) - 1
    mean = (sums[size] - sums[0]) / size
    best, best_gain, gains = shortest, -1.0, np.empty(_CHUNK)
    for first in range(shortest, size - shortest + 1, _CHUNK):
        chunk, better = sums[first : min(first + _CHUNK, size - shortest + 1)], 0
        for k in range(len(chunk)):  # This loop has no branch, so it compiles to vector code.
            split = float(np.int32(first + k))
            gains[k] = (chunk[k] - sums[0] - split * mean) ** 2 / (split * (size - split))
            better += gains[k] > best_gain
        for k in range(len(chunk) if better else 0):
            if gains[k] > best_gain:
                best, best_gain = first + k, gains[k]
    return best, best_gain * size


@compiled
def best_split(values: Floats, model: int, shortest: int) -> tuple[int, float]:
    """Return the split at which any model explains most, and how much it explains."""
    whole, (total, weighted) = moments(values), moments(values[:shortest])
    best, best_gain = shortest, -np.inf
    for split in range(shortest, len(values) - shortest + 1):
        gain = fit(model, len(values), split, whole, (total, weighted))[0]
        if gain > best_gain:
            best, best_gain = split, gain
        total += values[split]
        weighted += split * values[split]
    return best, best_gain
